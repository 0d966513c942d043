//! The git commands that reach a remote.

use std::ffi::OsString;
use std::process::Output;

use git2::ObjectFormat;

use super::{Fetched, Transport, TransportError};
use crate::error::{Context, Error, Result};
use crate::fs;
use crate::git::command::error_lines;
use crate::git::url::PROTOCOLS;
use crate::git::{Git, ObjectId, Objects, RemoteUrl};

/// The start of the names of the refs that a fetch writes, and removes at once.
pub const FETCHED_REFS: &str = "refs/memroute/fetched-";
/// The name of the remote for a repo that has no configuration of its own.
const BORROWED_REMOTE: &str = "memroute-borrowed";

/// Runs git between one local repo and the remote of a [`Transport`].
///
/// The local repo is the transport's own, or another one that borrows its configuration.
pub struct Connection<'a> {
    transport: &'a Transport<'a>,
    objects: &'a Objects,
    /// The URL as git knows it, without the mark of an encrypted remote.
    url: &'a str,
    is_shallow: bool,
}

/// The commits that one fetch brought.
struct Tips {
    branch: ObjectId,
    /// The commit of the remote's HEAD.
    head: Option<ObjectId>,
}

impl<'a> Connection<'a> {
    pub fn new(transport: &'a Transport<'a>, objects: &'a Objects) -> Self {
        Self {
            transport,
            objects,
            url: RemoteUrl::address(&transport.remote.url),
            is_shallow: false,
        }
    }

    /// Makes a fetch bring only the latest commit.
    #[must_use]
    pub fn shallow(self) -> Self {
        Self {
            is_shallow: true,
            ..self
        }
    }

    pub fn fetch(&self, branch: Option<&str>) -> Result<Fetched, TransportError> {
        if let Some(branch) = branch
            && let Some(tips) = self.fetch_branch(branch)?
        {
            let mut default_branch = None;
            if tips.head.is_some_and(|head| head != tips.branch) {
                default_branch = self.default_branch()?.filter(|name| name != branch);
            }
            return Ok(Fetched {
                branch: branch.to_owned(),
                tip: Some(tips.branch),
                default_branch,
            });
        }
        let (branch, tips) = match self.default_branch()? {
            Some(branch) => {
                let tips = self.fetch_branch(&branch)?;
                (branch, tips)
            }
            None => (self.unborn_branch()?, None),
        };
        Ok(Fetched {
            branch,
            tip: tips.map(|tips| tips.branch),
            default_branch: None,
        })
    }

    /// Returns `None` if the remote has no such branch.
    fn fetch_branch(&self, branch: &str) -> Result<Option<Tips>, TransportError> {
        // The fetch of a killed sync may still be running, and must not write to the same refs.
        let branch_ref = format!("{FETCHED_REFS}{}", std::process::id());
        let head_ref = format!("{branch_ref}-head");
        let git = self
            .git_fetch()
            .args(self.is_shallow.then_some("--depth=1"))
            .args(["--", self.remote_name()])
            .args([format!("+refs/heads/{branch}:{branch_ref}")])
            // As a pattern, this is no error where HEAD names a branch that does not exist.
            .args([format!("+HEAD*:{head_ref}*")]);
        let output = self.run(git)?;
        if String::from_utf8_lossy(&output.stderr).contains("couldn't find remote ref") {
            return Ok(None);
        }
        self.check(&output, "fetch from")?;
        let tip = self.objects.reference(&branch_ref);
        let head = self.objects.reference(&head_ref);
        self.objects.set_own_reference(&branch_ref, None)?;
        self.objects.set_own_reference(&head_ref, None)?;
        let branch = tip
            .ok_or("git did not store the fetched branch")
            .cannot("fetch into", &self.objects.git_dir)?;
        Ok(Some(Tips { branch, head }))
    }

    /// Asks the remote for its branches. Returns `None` if it has none.
    fn default_branch(&self) -> Result<Option<String>, TransportError> {
        let git = self
            .git()
            .args(["ls-remote", "--symref", "--", self.remote_name()])
            .args(["HEAD", "refs/heads/*"]);
        let output = self.run(git)?;
        self.check(&output, "fetch from")?;
        let listing = String::from_utf8_lossy(&output.stdout);
        let first_id = listing
            .lines()
            .find_map(|line| ObjectId::parse(line.split('\t').next()?));
        if let Some(id) = first_id {
            self.check_format(id.format())?;
        }
        Ok(choose_default_branch(&listing).map(String::from))
    }

    /// The branch that the HEAD of an empty remote names. Git tells that only to a clone.
    fn unborn_branch(&self) -> Result<String, TransportError> {
        let folder = self.objects.git_dir.join("memroute-empty");
        fs::tree::remove(&folder)?;
        let git = self
            .git_without_repo()
            .setting(self.included_config())
            .setting("init.defaultBranch=main")
            .env("GIT_DEFAULT_HASH", "sha1")
            .args(["clone", "--quiet", "--no-checkout", "--template="])
            .args(["--", self.url])
            .args([&folder]);
        self.run(git)?;
        let clone = Objects::open(&folder.join(".git")).ok();
        let found = clone.map(|clone| (clone.head_branch(), clone.format()));
        fs::tree::remove(&folder)?;
        let (branch, format) = found.unwrap_or((None, self.objects.format()));
        self.check_format(format)?;
        Ok(branch.unwrap_or_else(|| "main".into()))
    }

    /// Writes a commit that the remote will see, as memroute or with the user's git identity.
    pub fn write_commit(
        &self,
        tree: Option<ObjectId>,
        parent: Option<ObjectId>,
        message: &str,
    ) -> Result<ObjectId> {
        if self.objects.read_only || !self.transport.uses_git_identity() {
            return self.objects.write_commit(tree, parent, message);
        }
        // Unlike `git commit`, `git commit-tree` does not read this setting.
        let signing = self.git().args(["config", "--type=bool", "commit.gpgSign"]);
        let signs = signing.output(&[0, 1])?.stdout.starts_with(b"true");
        let mut git = self
            .git()
            // Otherwise git would make up an address from the name of this laptop.
            .setting("user.useConfigOnly=true")
            .args(["commit-tree"])
            .args(signs.then_some("--gpg-sign"));
        if let Some(parent) = parent {
            git = git.args(["-p", &parent.to_string()]);
        }
        let tree = self.objects.tree_or_empty(tree)?;
        let output = self.run(git.args([tree.to_string()]).input(message))?;
        ObjectId::parse(String::from_utf8_lossy(&output.stdout).trim()).ok_or_else(|| {
            let cause = error_lines(&output.stderr).pop().unwrap_or_default();
            Error::new(format!("cannot commit with your git identity: {cause}")).hint(
                "set `user.name` and `user.email` with `git config --global`, and load your \
                 signing key into its agent",
            )
        })
    }

    pub fn push(
        &self,
        branch: &str,
        commit: ObjectId,
        expected: Option<ObjectId>,
    ) -> Result<(), TransportError> {
        self.push_reference(&format!("refs/heads/{branch}"), Some(commit), expected)
    }

    /// Downloads what every ref but `branch` points to, and returns those refs. No local ref is set.
    pub fn fetch_other_references(
        &self,
        branch: &str,
    ) -> Result<Vec<(String, ObjectId)>, TransportError> {
        let output =
            self.run(
                self.git()
                    .args(["ls-remote", "--refs", "--", self.remote_name()]),
            )?;
        self.check(&output, "fetch from")?;
        let mut references = Vec::new();
        let mut wanted = String::new();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            if let Some((id, name)) = line.split_once('\t')
                && let Some(id) = ObjectId::parse(id)
                && name.starts_with("refs/")
                && git2::Reference::is_valid_name(name)
                && name.strip_prefix("refs/heads/") != Some(branch)
            {
                wanted += &format!("{name}\n");
                references.push((name.to_owned(), id));
            }
        }
        if !references.is_empty() {
            let git = self.git_fetch().args(["--stdin", "--", self.remote_name()]);
            self.check(&self.run(git.input(wanted))?, "fetch from")?;
        }
        Ok(references)
    }

    /// Sets the ref `name` to `target`, or deletes it, if it is at `expected`.
    pub fn push_reference(
        &self,
        name: &str,
        target: Option<ObjectId>,
        expected: Option<ObjectId>,
    ) -> Result<(), TransportError> {
        let target = target.map(String::from).unwrap_or_default();
        // A lease is stricter than a plain push, which would bring back any history that someone
        // has taken off the remote.
        let expected = expected.map(String::from).unwrap_or_default();
        let git = self
            .git()
            .setting("pack.threads=1")
            .args(["push", "--porcelain", "--no-verify", "--no-signed"])
            .args(["--no-follow-tags", "--recurse-submodules=no"])
            .args([format!("--force-with-lease={name}:{expected}")])
            .args(["--", self.remote_name()])
            .args([format!("{target}:{name}")]);
        let output = self.run(git)?;
        let report = String::from_utf8_lossy(&output.stdout);
        let verdict = report
            .lines()
            .find_map(|line| line.strip_prefix("!\t")?.rsplit('\t').next());
        match verdict {
            Some(verdict) if verdict.contains("rejected") => Err(TransportError::rejected(
                &self.shown_url(),
                verdict,
                &output.stderr,
                self.transport.identity_command(),
            )),
            _ => self
                .check(&output, "push to")
                .map_err(|failure| failure.with_certainty(&output.stderr)),
        }
    }

    /// `git fetch`, set to change nothing but what its refspecs name.
    fn git_fetch(&self) -> Git {
        self.git()
            .setting("fetch.writeCommitGraph=false")
            .args(["fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune"])
            .args(["--no-recurse-submodules", "--no-write-fetch-head"])
            .args(["--no-auto-gc", "--no-filter"])
    }

    fn borrows_config(&self) -> bool {
        self.objects.git_dir != self.transport.objects.git_dir
    }

    fn remote_name(&self) -> &str {
        if self.borrows_config() {
            BORROWED_REMOTE
        } else {
            &self.transport.remote.name
        }
    }

    /// The setting that applies the configuration of the transport's repo to another repo.
    fn included_config(&self) -> OsString {
        let mut setting = OsString::from("include.path=");
        setting.push(self.transport.objects.git_dir.join("config"));
        setting
    }

    fn git(&self) -> Git {
        let git = self
            .git_without_repo()
            .args(["--work-tree=.", "--git-dir"])
            .args([&self.objects.git_dir]);
        if !self.borrows_config() {
            return git;
        }
        git.setting(self.included_config())
            .setting_from_env(&format!("remote.{BORROWED_REMOTE}.url"), self.url)
    }

    fn git_without_repo(&self) -> Git {
        // Before a store exists, there is no work tree to run in.
        let mut folder = self.transport.work_tree;
        if !folder.exists() {
            folder = &self.objects.git_dir;
        }
        let git = Git::at(folder)
            .unattended()
            .limit(self.transport.time_left());
        if self.transport.trusted {
            git
        } else {
            git.env("GIT_ALLOW_PROTOCOL", PROTOCOLS)
        }
    }

    fn shown_url(&self) -> String {
        self.transport.shown_url()
    }

    fn run(&self, mut git: Git) -> Result<Output, TransportError> {
        git.run()
            .map_err(|cause| TransportError::not_run(&self.shown_url(), &cause))
    }

    /// Turns a failed command into an error that says "cannot ACTION URL".
    fn check(&self, output: &Output, action: &str) -> Result<(), TransportError> {
        if output.status.success() {
            return Ok(());
        }
        let (url, format) = (self.shown_url(), self.objects.format());
        Err(TransportError::of_git(action, &url, format, &output.stderr))
    }

    fn check_format(&self, format: ObjectFormat) -> Result<(), TransportError> {
        if format == self.objects.format() {
            Ok(())
        } else {
            Err(TransportError::other_format(&self.shown_url(), format))
        }
    }
}

/// The branch that HEAD names in the output of `git ls-remote --symref`. If that branch does not
/// exist, it is `main`, `master` or the first other one.
fn choose_default_branch(listing: &str) -> Option<&str> {
    let named = listing.lines().find_map(|line| {
        line.strip_prefix("ref: refs/heads/")?
            .strip_suffix("\tHEAD")
    });
    let branches: Vec<&str> = listing
        .lines()
        .filter_map(|line| Some(line.split_once("\trefs/heads/")?.1))
        .filter(|branch| git2::Reference::is_valid_name(&format!("refs/heads/{branch}")))
        .collect();
    named
        .into_iter()
        .chain(["main", "master"])
        .find(|branch| branches.contains(branch))
        .or(branches.first().copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_branch_is_the_one_that_head_names_or_else_a_usual_one() {
        let branches = "1\trefs/heads/a\n2\trefs/heads/master\n3\trefs/heads/trunk\n";
        let with_head = |name| format!("ref: refs/heads/{name}\tHEAD\n{branches}");
        assert_eq!(choose_default_branch(&with_head("trunk")), Some("trunk"));
        assert_eq!(choose_default_branch(&with_head("gone")), Some("master"));
        assert_eq!(choose_default_branch("1\trefs/heads/a\n"), Some("a"));
        assert_eq!(choose_default_branch("1\trefs/heads/a:b\n"), None);
    }
}
