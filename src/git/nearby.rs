//! A remote that is a bare repo on this machine, such as one on a drive or a share. It needs no connection.

use super::{Git, ObjectId, Objects, RemoteUrl, Repo};
use crate::error::Result;

pub struct Nearby(Objects);

impl Nearby {
    /// The repo that git would both fetch from and push to, after any `insteadOf`.
    pub fn behind(objects: &Objects, remote: &str) -> Option<Self> {
        let remote = objects.repo.find_remote(remote).ok().filter(|it| it.pushurl_bytes().is_none())?;
        let path = RemoteUrl::parse(str::from_utf8(remote.url_bytes()).ok()?).ok()?.local_path()?;
        Objects::open(&Repo::bare(&path)?.git_dir).ok().map(Self)
    }

    pub fn is_at(&self, branch: &str, tip: ObjectId) -> bool {
        self.0.reference(&format!("refs/heads/{branch}")) == Some(tip)
    }

    /// The receiving half of a push, with all that the sending half would tell it. The remote's hooks and
    /// settings apply as ever, and it moves the branch only from `parent`.
    pub fn receive(&self, from: &Objects, branch: &str, commit: ObjectId, parent: ObjectId) -> Result<Git> {
        let update = format!("{parent} {commit} refs/heads/{branch}\0report-status object-format={}", commit.format());
        let request = [format!("{:04x}{update}0000", update.len() + 4).into_bytes(), from.pack(commit)?].concat();
        Ok(Git::at(&self.0.git_dir).args(["receive-pack", "--stateless-rpc", "."]).input(request))
    }

    /// Why the answer to [`Self::receive`] does not confirm the push, if it does not.
    pub fn refusal(answer: &str, branch: &str) -> Option<String> {
        let reason = answer.split_once(&format!("ng refs/heads/{branch} ")).and_then(|(_, rest)| rest.lines().next());
        let is_confirmed = answer.contains(&format!("ok refs/heads/{branch}\n"));
        (!is_confirmed).then(|| format!("[remote rejected] ({})", reason.unwrap_or("no reason given")))
    }
}
