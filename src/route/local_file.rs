//! Whether a checkout's local file is the user's alone, and so safe to hold a route.

use std::path::{Path, PathBuf};

use super::Account;
use crate::claude::LOCAL_FILE;
use crate::error::{Error, Result};
use crate::fs::path::{home, real, show};
use crate::git::Repo;
use crate::git::discover::{self, Discovered};
use crate::git::visibility;
use crate::owner::Checkout;
use crate::store::State;

#[derive(Debug, Clone)]
pub struct LocalFile {
    /// Where the bytes are, behind any link.
    pub path: PathBuf,
    /// The repo whose `git status` could show it, and its path there.
    pub seen_by: Option<(Repo, PathBuf)>,
}

impl LocalFile {
    pub fn of(checkout: &Checkout) -> Self {
        Self {
            path: real(&checkout.local_file()),
            seen_by: checkout.local_file_in_repo(),
        }
    }

    /// Fails if a route in this file would reach other people or other repos.
    pub fn check_is_private(
        &self,
        checkout: &Checkout,
        state: &State,
        accounts: &[Account],
    ) -> Result<()> {
        let named = checkout.local_file();
        let links: Vec<&Path> = named
            .ancestors()
            .take(2)
            .filter(|path| path.is_symlink())
            .collect();
        for link in &links {
            if !link.exists() {
                return Err(Error::new(format!("{} is a link to nothing", show(link)))
                    .hint("remove the link"));
            }
            if let Some(repo) = &checkout.repo {
                check_untracked(repo, link, link)?;
            }
        }
        if let Some((repo, file)) = &self.seen_by {
            check_untracked(repo, file, &named)?;
            if let Some((patterns, line)) = visibility::unignored_by(repo, file)? {
                let message = format!(
                    "git would show {}: line {line} of {} un-ignores it",
                    show(file),
                    show(&patterns)
                );
                return Err(Error::new(message).hint("remove that `!` pattern"));
            }
        }
        if !links.is_empty()
            && let Some(other) = self.sharer(checkout, state, accounts)?
        {
            let (named, target, other) = (show(&named), show(&self.path), show(&other));
            return Err(Error::new(format!(
                "{named} is a link to {target}, which {other} shares"
            ))
            .hint("replace the link with a copy of what it points to"));
        }
        Ok(())
    }

    /// A folder outside this repo whose settings are this very file. The search is slow, but it
    /// happens only for a file that is a link.
    fn sharer(
        &self,
        checkout: &Checkout,
        state: &State,
        accounts: &[Account],
    ) -> Result<Option<PathBuf>> {
        let mut folders: Vec<PathBuf> = state
            .assignments()?
            .into_iter()
            .map(|assignment| assignment.checkout)
            .collect();
        for account in accounts {
            if real(&account.config().user_settings()) == self.path {
                return Ok(Some(account.config().user_settings()));
            }
            folders.extend(account.projects()?.paths().map(real));
        }
        folders.extend(self.path.ancestors().nth(2).map(Path::to_owned));
        let siblings = checkout
            .root
            .parent()
            .filter(|parent| parent.parent().is_some());
        let mut roots = state.seen().roots;
        roots.extend(siblings.into_iter().chain([home()?]).map(Path::to_owned));
        for discovered in roots
            .iter()
            .flat_map(|root| discover::walk(root, &[state.data_dir()]))
        {
            if let Discovered::ClaudeFolder(folder) = discovered {
                folders.push(folder);
            }
        }
        let is_stranger =
            |folder: &Path| Checkout::containing(folder).project_root() != checkout.project_root();
        Ok(folders
            .into_iter()
            .find(|folder| real(&folder.join(LOCAL_FILE)) == self.path && is_stranger(folder)))
    }
}

fn check_untracked(repo: &Repo, file: &Path, named: &Path) -> Result<()> {
    if !visibility::is_tracked(repo, file)? {
        return Ok(());
    }
    let subject = if file == named {
        show(file)
    } else {
        format!("{} is a link to {}, which", show(named), show(file))
    };
    Err(Error::new(format!(
        "{subject} is tracked by {}, so a route there would be committed",
        if repo.is_jj { "jj" } else { "git" }
    ))
    .hint(format!(
        "stop tracking it: {}",
        visibility::untrack_command(repo, file)
    )))
}
