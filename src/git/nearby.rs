//! A remote that is a bare repo on this machine, such as one on a drive or a share. It needs no connection.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::time::Duration;

use super::config::NamedRemote;
use super::{Git, ObjectId, Objects, RemoteUrl, Repo, Trouble};
use crate::error::Result;
use crate::process::{in_background, no_answer};

pub struct Nearby {
    git_dir: PathBuf,
    /// Whether git's configuration leaves the remote as its URL says.
    is_plain: LazyCell<bool, Box<dyn FnOnce() -> bool + Send>>,
}

impl Nearby {
    /// `git` is asked for its configuration while the caller gets on with other work.
    pub(super) fn at(remote: &NamedRemote, git: Git) -> Option<Self> {
        let (git_dir, remote) = (
            RemoteUrl::parse(&remote.url).ok()?.local_path()?,
            remote.clone(),
        );
        let git = git.args(["config", "--null", "--get-regexp", r"^(url|remote)\."]);
        let answer = in_background(move || {
            git.output(&[0])
                .is_ok_and(|it| is_plain(&remote, &it.stdout))
        });
        Some(Self {
            git_dir,
            is_plain: LazyCell::new(Box::new(move || answer.recv().unwrap_or(false))),
        })
    }

    /// The tip of a branch, or `None` where it takes a fetch or a push to tell.
    pub(super) fn tip(&self, branch: &str, limit: Duration) -> Result<Option<ObjectId>, Trouble> {
        if !*self.is_plain {
            return Ok(None);
        }
        let (git_dir, name) = (self.git_dir.clone(), format!("refs/heads/{branch}"));
        // A share may hang.
        let tip = in_background(move || {
            Objects::open(&Repo::bare(&git_dir)?.git_dir)
                .ok()?
                .reference(&name)
        });
        tip.recv_timeout(limit)
            .map_err(|_| Trouble::Silent(no_answer(limit).to_string()))
    }

    /// The receiving half of a push, with all that the sending half would tell it. The remote's hooks and
    /// settings apply as ever, and it moves the branch only from `parent`.
    pub(super) fn receive(
        &self,
        from: &Objects,
        branch: &str,
        commit: ObjectId,
        parent: ObjectId,
    ) -> Result<Git> {
        let update = format!(
            "{parent} {commit} refs/heads/{branch}\0report-status object-format={}",
            commit.format()
        );
        let request = [
            format!("{:04x}{update}0000", update.len() + 4).into_bytes(),
            from.pack(commit)?,
        ]
        .concat();
        // git packs a repo after thousands of objects, and starts a program to count them. One push in 16 is enough.
        let skip_packing = ["-c", "receive.autogc=false"]
            .into_iter()
            .filter(|_| !commit.to_string().ends_with('0'));
        Ok(Git::at(&from.git_dir)
            .args(skip_packing)
            .args(["receive-pack", "--stateless-rpc"])
            .args([&self.git_dir])
            .input(request))
    }

    /// Why the answer to [`Self::receive`] does not confirm the push, if it does not.
    pub(super) fn refusal(answer: &str, branch: &str) -> Option<String> {
        let reason = answer
            .split_once(&format!("ng refs/heads/{branch} "))
            .and_then(|(_, rest)| rest.lines().next());
        let is_confirmed = answer.contains(&format!("ok refs/heads/{branch}\n"));
        (!is_confirmed).then(|| {
            format!(
                "[remote rejected] ({})",
                reason.unwrap_or("no reason given")
            )
        })
    }
}

/// Whether the remote has one URL, which nothing rewrites, and no setting that bears on how it is reached.
fn is_plain(remote: &NamedRemote, config: &[u8]) -> bool {
    let (config, section) = (
        String::from_utf8_lossy(config),
        format!("remote.{}.", remote.name),
    );
    let mut entries = config
        .split_terminator('\0')
        .map(|entry| entry.split_once('\n').unwrap_or((entry, "")));
    entries.all(|(key, value)| match key.strip_prefix(&section) {
        Some(key) => key == "fetch" || (key == "url" && value == remote.url),
        None => !(key.starts_with("url.") && remote.url.starts_with(value)),
    })
}
