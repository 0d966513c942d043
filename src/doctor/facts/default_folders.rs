//! Finds notes in Claude Code's default memory folders, where no client's route loads them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::CheckoutSummary;
use crate::claude::Config;
use crate::client::import::{Past, Stranded};
use crate::doctor::context::AuditContext;
use crate::doctor::discovery::Discovery;
use crate::doctor::fix::{Edit, Fix, Offer, notes_or_index};
use crate::doctor::violation::{Concern, Violation};
use crate::error::{Error, Result};
use crate::fs::path::{argument, real};
use crate::fs::spelling::same;
use crate::fs::tree;
use crate::owner::Checkout;
use crate::route::Account;
use crate::store::assignment::Assignment;
use crate::store::{Audience, Client, MemoryFolder, NoteFile};

/// A default memory folder whose notes need attention.
pub struct DefaultFolder {
    pub notes: MemoryFolder,
    pub problem: FolderProblem,
    concern: Concern,
    checkout: Option<PathBuf>,
}

pub enum FolderProblem {
    /// The folder belongs to `owner` and to another path too, as `reason` explains.
    Shared { owner: PathBuf, reason: String },
    /// The folder belongs to a checkout that is routed elsewhere.
    Stranded(Recovery),
    /// The folder belongs to `owner`, which is the home folder or is not a repo.
    OutsideRepo { owner: PathBuf },
    /// The folder belongs to a repo that moved or is gone.
    Orphaned {
        repo: Option<PathBuf>,
        client: Option<Client>,
    },
}

/// How stranded notes can reach their client.
pub enum Recovery {
    /// The checkout has a route but no client yet.
    AssignFirst,
    /// The notes were saved while the checkout was this client's, so moving them is safe.
    Move(Box<Checkout>, Client),
    /// The user must read the notes. They are probably this client's.
    Review(Option<Client>),
    /// The user left the notes there with `--no-import`.
    LeftOnPurpose,
}

impl DefaultFolder {
    /// Describes the contents, such as "3 notes".
    pub fn amount(&self) -> String {
        notes_or_index(self.notes.notes.len())
    }

    pub fn violation(&self) -> Violation {
        let mut violation = Violation::at(self.concern.clone(), &self.notes.path);
        violation.checkout = self.checkout.clone();
        violation
    }

    /// Starts a violation that advises importing the notes. With a `client`, `--fix` offers to.
    pub fn import_by_hand(&self, client: Option<&Client>) -> Violation {
        let folder = &self.notes.path;
        let mut violation = self.violation();
        let mut name = "CLIENT".to_owned();
        if let Some(client) = client {
            name = client.name.argument();
            let offer = Offer::Import {
                folder: folder.clone(),
                notes: self.notes.notes.len(),
                client: client.name.clone(),
            };
            violation = violation.fixed_by(Fix::offered(
                offer,
                Edit::Import(folder.clone(), client.clone()),
            ));
        }
        violation
            .advise("read them, and if they all belong to one client, run:")
            .suggest_command(format!("memroute notes import {} {name}", argument(folder)))
    }
}

pub fn find(
    context: &AuditContext,
    discovery: &Discovery,
    checkouts: &[CheckoutSummary],
    failures: &mut Vec<Violation>,
) -> Vec<DefaultFolder> {
    let search = FolderSearch::new(context, discovery, checkouts);
    // A folder that cannot be read may hold any client's notes.
    let mut fail = |path: &Path, error: Error| {
        failures.push(
            Violation::unchecked(Concern::Unassigned, path, &error)
                .also_affects(Audience::Everyone),
        );
    };
    let mut found = Vec::new();
    for account in &context.accounts {
        let projects_dir = account.config().projects_dir();
        let projects = tree::children(&projects_dir).unwrap_or_else(|error| {
            fail(&projects_dir, error);
            Vec::new()
        });
        let outcomes: Vec<_> = projects
            .par_iter()
            .map(|project| search.examine(account, project))
            .collect();
        for (project, outcome) in projects.iter().zip(outcomes) {
            match outcome {
                Ok(folder) => found.extend(folder),
                Err(error) => fail(project, error),
            }
        }
    }
    found
}

/// Matches default folders to checkouts by their slug: the name that Claude Code gives a path.
struct FolderSearch<'a> {
    context: &'a AuditContext,
    discovery: &'a Discovery,
    /// Each checkout with a path that names a default folder of it, by [`Config::slug_key`].
    checkouts_by_slug: HashMap<String, Vec<(&'a Path, &'a CheckoutSummary<'a>)>>,
    /// The assignments whose checkout is gone, by the same key.
    gone_by_slug: HashMap<String, Vec<&'a Assignment>>,
}

impl<'a> FolderSearch<'a> {
    fn new(
        context: &'a AuditContext,
        discovery: &'a Discovery,
        checkouts: &'a [CheckoutSummary<'a>],
    ) -> Self {
        let mut checkouts_by_slug: HashMap<_, Vec<_>> = HashMap::new();
        for summary in checkouts {
            // Earlier versions of Claude Code gave each worktree a default folder of its own.
            for root in [&summary.checkout.root, summary.checkout.project_root()] {
                checkouts_by_slug
                    .entry(Config::slug_key(root))
                    .or_default()
                    .push((root, summary));
            }
        }
        let mut gone_by_slug: HashMap<_, Vec<_>> = HashMap::new();
        for assignment in context.records.gone() {
            let key = Config::slug_key(&assignment.checkout);
            gone_by_slug.entry(key).or_default().push(assignment);
        }
        Self {
            context,
            discovery,
            checkouts_by_slug,
            gone_by_slug,
        }
    }

    /// Examines one folder of `projects/`.
    fn examine(&self, account: &Account, project: &Path) -> Result<Option<DefaultFolder>> {
        if !project.is_dir() || !project.join("memory").try_exists().unwrap_or(true) {
            return Ok(None);
        }
        let slug = project.file_name().unwrap_or_default().to_string_lossy();
        // The folder that all projects share belongs to no repo, and has a check of its own.
        let version = self.context.targets.newest();
        if account
            .surroundings
            .without_repo()
            .shared_project_name(version)
            == Some(&slug)
        {
            return Ok(None);
        }
        // Of several checkouts with this slug, prefer one with a client, then one with a route.
        let key = slug.to_ascii_lowercase();
        let alike = self.checkouts_by_slug.get(&key).into_iter().flatten();
        let candidates = alike.filter(|(root, _)| Config::is_project_dir_of(project, root));
        let best = candidates.min_by_key(|(_, summary)| {
            (
                summary.client.is_none(),
                !summary.has_route,
                &summary.checkout.root,
            )
        });
        if let Some((named_after, summary)) = best
            && (summary.checkout.repo.is_some() || summary.has_route || summary.client.is_some())
        {
            return self.of_checkout(account, summary, named_after);
        }
        let may_be_covered = !self.discovery.is_bounded
            || self
                .discovery
                .roots
                .iter()
                .any(|root| may_lie_under(project, root))
            || Config::is_project_dir_of(project, &account.config().home);
        if !may_be_covered {
            return Ok(None);
        }
        let mut alike = self.gone_by_slug.get(&key).into_iter().flatten().copied();
        let gone = alike.rfind(|record| Config::is_project_dir_of(project, &record.checkout));
        self.without_checkout(account, project, gone)
    }

    fn of_checkout(
        &self,
        account: &Account,
        summary: &CheckoutSummary,
        named_after: &Path,
    ) -> Result<Option<DefaultFolder>> {
        let checkout = summary.checkout;
        let client = summary
            .client
            .as_ref()
            .and_then(|id| self.context.store.client(id));
        let assignments = match &client {
            Some(client) => self.worktree_assignments(checkout, client)?,
            None => Vec::new(),
        };
        let Some(stranded) = Stranded::find(
            named_after,
            account,
            &self.context.accounts,
            &assignments,
            Past::Excluded,
        )?
        else {
            return Ok(None);
        };
        // Some people route a checkout by making its default folder a link.
        let is_intended_link = stranded.folder.path.is_symlink()
            && match &client {
                Some(client) => same(&client.folder, &real(&stranded.folder.path)),
                None => !summary.has_route,
            };
        if is_intended_link {
            return Ok(None);
        }
        let owner = checkout.project_root().to_owned();
        let problem = match (&stranded.shared, client) {
            (Some(reason), _) => FolderProblem::Shared {
                owner: owner.clone(),
                reason: reason.to_string(),
            },
            (None, Some(client)) => {
                FolderProblem::Stranded(recovery(&stranded, checkout, client, &assignments))
            }
            (None, None) if summary.has_route => FolderProblem::Stranded(Recovery::AssignFirst),
            (None, None) => return Ok(None),
        };
        Ok(Some(DefaultFolder {
            notes: stranded.folder,
            problem,
            concern: summary.likely_client.as_ref().into(),
            checkout: Some(owner),
        }))
    }

    /// Returns the assignments of all worktrees of the repo, which share one default folder.
    /// Returns none if one of them is not `client`'s.
    fn worktree_assignments(
        &self,
        checkout: &Checkout,
        client: &Client,
    ) -> Result<Vec<Assignment>> {
        let mut assignments = Vec::new();
        for worktree in checkout.worktrees()? {
            if let Some(assignment) = self.context.records.assignments.get(&worktree.root) {
                if assignment.client.as_ref() != Some(&client.id) {
                    return Ok(Vec::new());
                }
                assignments.push(assignment.clone());
            }
        }
        Ok(assignments)
    }

    fn without_checkout(
        &self,
        account: &Account,
        project: &Path,
        gone: Option<&Assignment>,
    ) -> Result<Option<DefaultFolder>> {
        let notes = MemoryFolder::list(&project.join("memory"))?;
        if notes.notes.is_empty() && notes.index_text()?.trim().is_empty() {
            return Ok(None);
        }
        let owners = account.projects()?.owners(project)?;
        let home = &account.config().home;
        let is_covered = |owner: &PathBuf| self.discovery.covers(owner) || owner == home;
        if !owners.is_empty() && !owners.iter().any(is_covered) {
            return Ok(None);
        }
        let mut concern = Concern::Unassigned;
        let problem = if let Some(owner) = owners.iter().find(|owner| owner.is_dir()).cloned() {
            let checkout = Checkout::at(&owner);
            let stranded = Stranded::find(
                checkout.project_root(),
                account,
                &self.context.accounts,
                &[],
                Past::Excluded,
            )?;
            match stranded.and_then(|stranded| stranded.shared) {
                Some(reason) => FolderProblem::Shared {
                    owner,
                    reason: reason.to_string(),
                },
                None if checkout.repo.is_some() && owner != *home => return Ok(None),
                None => FolderProblem::OutsideRepo { owner },
            }
        } else {
            // Notes that an earlier client left behind make the last client uncertain.
            let client = gone
                .filter(|assignment| assignment.left_behind.is_empty())
                .and_then(|assignment| self.context.store.client(assignment.client.as_ref()?));
            concern = client.as_ref().map(|client| &client.id).into();
            FolderProblem::Orphaned {
                repo: gone
                    .map(|assignment| &assignment.checkout)
                    .or(owners.first())
                    .cloned(),
                client: client.filter(|_| owners.len() < 2),
            }
        };
        Ok(Some(DefaultFolder {
            notes,
            problem,
            concern,
            checkout: None,
        }))
    }
}

fn recovery(
    stranded: &Stranded,
    checkout: &Checkout,
    client: Client,
    assignments: &[Assignment],
) -> Recovery {
    if !stranded.movable.is_empty() || (stranded.whole && !assignments.is_empty()) {
        return Recovery::Move(checkout.clone().into(), client);
    }
    let is_new = |note: &NoteFile| {
        assignments
            .iter()
            .all(|assignment| note.modified().is_ok_and(|time| time >= assignment.since))
    };
    if assignments.iter().any(|assignment| !assignment.import)
        && !stranded.folder.notes.iter().any(is_new)
    {
        return Recovery::LeftOnPurpose;
    }
    let had_other_client = assignments
        .iter()
        .any(|assignment| assignment.former_client.is_some() || !assignment.left_behind.is_empty());
    Recovery::Review((!had_other_client).then_some(client))
}

/// Returns whether a path with this folder in `projects/` can be `root`, or lie under it.
fn may_lie_under(project: &Path, root: &Path) -> bool {
    let mut slug = Config::slug(root);
    // The top of a disk is the one path that ends in a separator.
    if root.parent().is_none() {
        slug.pop();
    }
    Config::may_be_below(project, &slug)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_slug_lies_under_a_root_only_at_a_boundary() {
        let may_lie_under = |slug, root| may_lie_under(Path::new(slug), root);
        assert!(may_lie_under("-work", Path::new("/work")));
        assert!(may_lie_under("-work-api", Path::new("/work")));
        assert!(may_lie_under("-work", Path::new("/")));
        assert!(!may_lie_under("-workshop", Path::new("/work")));
    }
}
