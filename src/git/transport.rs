//! Talking to a remote, through the system's `git`, so that ssh configuration and credential helpers work.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Output;
use std::time::{Duration, Instant};

use super::config::NamedRemote;
use super::url::PROTOCOLS;
use super::{Git, ObjectId, Objects, without_credentials};
use crate::error::{Context, Error, Result};
use crate::fs::{self, path::utf8};

/// How many loose objects in one of the 256 folders make git's own threshold of 6,700 likely.
const CROWDED: usize = 27;

/// Why a remote did not do as it was asked.
#[derive(Debug)]
pub enum Trouble {
    /// It did not answer in time, so asking again would only double the wait.
    Silent(String),
    /// The connection failed. A push may have landed all the same.
    Broken(String),
    /// It turned a push down.
    Rejected(String),
    Local(Error),
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

pub struct Fetched {
    pub branch: String,
    /// `None` for an empty remote.
    pub tip: Option<ObjectId>,
}

/// A repo to fetch into where the real one must not change. It has that one's objects and configuration.
pub struct Scratch {
    pub objects: Objects,
    pub remote: NamedRemote,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn like(git_dir: &Path, url: &str) -> Result<Self> {
        let folder = tempfile::tempdir().cannot("write to", &std::env::temp_dir())?;
        let scratch = folder.path().join("git");
        Objects::create(&scratch)?;
        if git_dir.exists() {
            let line = format!("{}\n", utf8(&git_dir.join("objects"))?);
            fs::write(
                &scratch.join("objects").join("info").join("alternates"),
                line.as_bytes(),
            )?;
        }
        let (objects, included) = (Objects::open(&scratch)?, git_dir.join("config"));
        let included = utf8(&included)?;
        objects.attempt("write to", |repo| {
            repo.config()?.set_str("remote.memroute-scratch.url", url)?;
            repo.config()?.set_str("include.path", included)
        })?;
        Ok(Self {
            objects,
            remote: NamedRemote {
                name: "memroute-scratch".into(),
                url: url.into(),
            },
            _folder: folder,
        })
    }
}

pub struct Transport<'a> {
    pub objects: &'a Objects,
    /// What a relative URL is relative to.
    pub work_tree: &'a Path,
    pub remote: &'a NamedRemote,
    /// Whether the user set the URL on this laptop, so that it may name a remote helper.
    pub trusted: bool,
    /// For each command.
    pub timeout: Duration,
    pub deadline: Option<Instant>,
}

impl Transport<'_> {
    /// Fetches `branch`, or else the branch that the remote has in its stead.
    pub fn fetch(&self, branch: Option<&str>) -> Result<Fetched, Trouble> {
        if let Some(branch) = branch
            && let Some(tip) = self.fetch_branch(branch)?
        {
            return Ok(Fetched {
                branch: branch.to_owned(),
                tip: Some(tip),
            });
        }
        match self.main_branch()? {
            Some(branch) => Ok(Fetched {
                tip: self.fetch_branch(&branch)?,
                branch,
            }),
            None => Ok(Fetched {
                branch: self.unborn_branch()?,
                tip: None,
            }),
        }
    }

    fn fetch_branch(&self, branch: &str) -> Result<Option<ObjectId>, Trouble> {
        // The fetch of a killed sync may still be running, and must not write to this one's ref.
        let landing = format!("refs/memroute/fetched-{}", std::process::id());
        let options = [
            "--quiet",
            "--no-tags",
            "--no-prune",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
        ];
        let git = self
            .git()
            .args(["-c", "fetch.writeCommitGraph=false", "fetch", "--refmap="])
            .args(options);
        let output = self.run(git.args([
            "--",
            &self.remote.name,
            &format!("+refs/heads/{branch}:{landing}"),
        ]))?;
        if String::from_utf8_lossy(&output.stderr).contains("couldn't find remote ref") {
            return Ok(None);
        }
        succeeded(&output)?;
        let tip = self
            .objects
            .reference(&landing)
            .ok_or_else(|| Trouble::Broken("it sent nothing".into()))?;
        self.objects.set_own_reference(&landing, None)?;
        Ok(Some(tip))
    }

    /// The branch that the remote's HEAD names; where that does not exist, the likeliest of the others.
    fn main_branch(&self) -> Result<Option<String>, Trouble> {
        let git = self.git().args([
            "ls-remote",
            "--symref",
            "--",
            &self.remote.name,
            "HEAD",
            "refs/heads/*",
        ]);
        let listing = succeeded(&self.run(git)?)?;
        let named = listing.lines().find_map(|line| {
            line.strip_prefix("ref: refs/heads/")?
                .strip_suffix("\tHEAD")
        });
        let branches = listing
            .lines()
            .filter_map(|line| Some(line.split_once("\trefs/heads/")?.1));
        let branches = branches
            .filter(|branch| git2::Reference::is_valid_name(&format!("refs/heads/{branch}")));
        let rank = |branch: &&str| {
            (
                Some(*branch) != named,
                *branch != "main",
                *branch != "master",
            )
        };
        Ok(branches.min_by_key(rank).map(String::from))
    }

    /// Only a clone learns which branch an empty remote's HEAD is waiting for, and in older gits no bare one.
    fn unborn_branch(&self) -> Result<String, Trouble> {
        let clone = self.objects.git_dir.join("memroute-empty");
        fs::tree::remove(&clone)?;
        let git = self.limited(Git::at(self.work_tree)).args([
            "-c",
            "init.defaultBranch=main",
            "clone",
            "--quiet",
        ]);
        self.run(
            git.args(["--no-checkout", "--template=", "--", &self.remote.url])
                .args([&clone]),
        )?;
        let branch = Objects::open(&clone.join(".git"))
            .ok()
            .and_then(|clone| clone.head_branch());
        fs::tree::remove(&clone)?;
        Ok(branch.unwrap_or_else(|| "main".into()))
    }

    /// Adds `commit` to a branch that is at its parent.
    pub fn push(
        &self,
        branch: &str,
        commit: ObjectId,
        parent: Option<ObjectId>,
    ) -> Result<(), Trouble> {
        // On a child of the expected tip, the lease forces nothing and is stricter than a plain push,
        // which would bring back any history that was taken off the remote.
        let lease = format!(
            "--force-with-lease=refs/heads/{branch}:{}",
            parent.map(String::from).unwrap_or_default()
        );
        let options = [
            "--porcelain",
            "--no-verify",
            "--no-signed",
            "--no-follow-tags",
            "--recurse-submodules=no",
        ];
        let git = self
            .git()
            .args(["-c", "pack.threads=1", "push", &lease])
            .args(options);
        let output = self.run(git.args([
            "--",
            &self.remote.name,
            &format!("{commit}:refs/heads/{branch}"),
        ]))?;
        let verdicts = String::from_utf8_lossy(&output.stdout).into_owned();
        match verdicts
            .lines()
            .find_map(|line| line.strip_prefix("!\t")?.rsplit('\t').next())
        {
            Some(reason) if reason.contains("rejected") => Err(rejected(reason, &output)),
            _ => succeeded(&output).map(drop),
        }
    }

    /// Drops what killed fetches left, and packs the repo once it needs it, since no other command here does.
    pub fn tidy(&self) -> Result<()> {
        for file in fs::tree::children(&self.objects.git_dir.join("refs").join("memroute"))? {
            if file
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"fetched-"))
            {
                fs::remove(&file)?;
            }
        }
        if fs::tree::children(&self.objects.git_dir.join("objects").join("17"))?.len() > CROWDED {
            self.git()
                .args(["-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"])
                .output(&[0])?;
        }
        Ok(())
    }

    fn git(&self) -> Git {
        self.limited(Git::at(self.work_tree))
            .args(["--work-tree=.", "--git-dir"])
            .args([&self.objects.git_dir])
    }

    fn limited(&self, git: Git) -> Git {
        let git = git.unattended().limit(self.time_left());
        if self.trusted {
            git
        } else {
            git.env("GIT_ALLOW_PROTOCOL", PROTOCOLS)
        }
    }

    fn time_left(&self) -> Duration {
        let left = self
            .deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()));
        left.map_or(self.timeout, |left| left.min(self.timeout))
    }

    fn run(&self, mut git: Git) -> Result<Output, Trouble> {
        git.run().map_err(|cause| match cause.kind() {
            ErrorKind::TimedOut => Trouble::Silent(cause.to_string()),
            _ => Error::new(format!("cannot run git: {cause}"))
                .hint("install git 2.31 or later")
                .into(),
        })
    }
}

/// What git printed, or else its first complaint.
fn succeeded(output: &Output) -> Result<String, Trouble> {
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Trouble::Broken(
            complaint(output).unwrap_or_else(|| "git failed without a word".into()),
        )),
    }
}

/// The verdict alone does not say which lock is stale, or what a hook wants.
fn rejected(verdict: &str, output: &Output) -> Trouble {
    let explanation = complaint(output).filter(|it| !it.starts_with("error: failed to push"));
    Trouble::Rejected(
        explanation.map_or_else(|| verdict.to_owned(), |it| format!("{verdict}: {it}")),
    )
}

fn complaint(output: &Output) -> Option<String> {
    let complaints = String::from_utf8_lossy(&output.stderr);
    let is_remark =
        |line: &&str| line.is_empty() || line.to_ascii_lowercase().starts_with("warning");
    let lines = complaints
        .lines()
        .map(|line| line.trim_start_matches("remote:").trim());
    let mut lines = lines.filter(|line| !is_remark(line));
    let first = lines.next()?;
    let rest = lines
        .next()
        .filter(|_| first.ends_with(':'))
        .map(|cause| format!(" {cause}"))
        .unwrap_or_default();
    Some(format!(
        "{:.300}",
        without_credentials(&format!("{}{rest}", first.trim_start_matches("fatal: ")))
    ))
}
