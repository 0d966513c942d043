//! Routes and notes that git could carry to someone else.

use std::path::{Path, PathBuf};

use super::keys;
use super::state::UNCHECKED;
use super::subject::Subject;
use crate::doctor::Severity::{Error, Warning};
use crate::doctor::context::Context;
use crate::doctor::finding::Remedy;
use crate::doctor::fix::Edit;
use crate::doctor::{Advice, Check, Concern, Finding, Fix};
use crate::error::Result;
use crate::fs::path::{real, show, utf8};
use crate::fs::tree;
use crate::git::Repo;
use crate::git::visibility::{self, Verdict};
use crate::plan::Plan;
use crate::route::{Checkout, LocalFile, exclude};
use crate::store::MemoryFolder;

pub const CHECKS: &[&Check] = &[
    &LOCAL_TRACKED,
    &LOCAL_NOT_IGNORED,
    &MEMORY_TRACKED,
    &MEMORY_NOT_IGNORED,
];

const LOCAL_TRACKED: Check = Check {
    id: "local-tracked",
    severity: Error,
    summary: "git tracks the local file, whatever the ignore patterns say, so the route gets committed",
    explanation: "An ignore pattern has no effect on a file that is already tracked. The route then reaches everyone \
        who has the repo, with your paths and the client's name, and redirects their memory.\n\n\
        Stop tracking it with `git rm --cached`, and commit that. memroute changes neither git's index nor a tracked \
        local file.",
};

const LOCAL_NOT_IGNORED: Check = Check {
    id: "local-not-ignored",
    severity: Warning,
    summary: "git does not ignore the local file, so `git add .` would commit the route",
    explanation: "A route shows your paths and the client's name, and belongs to this machine alone.\n\n\
        `--fix` adds the file to `.git/info/exclude`, which changes nothing that others see. Where a `!` pattern \
        un-ignores it, that pattern has to go.",
};

const MEMORY_TRACKED: Check = Check {
    id: "memory-tracked",
    severity: Error,
    summary: "a repo tracks notes as plain files",
    explanation: "The store, or Claude Code's default memory folders, lie in a repo that has committed them. That is \
        usually a repo of dotfiles, and those are often public. A store that is a submodule is fine.\n\n\
        Stop tracking the folder, and check where the repo was pushed: its history keeps the notes. If the repo is \
        private and meant to hold them, accept the finding.",
};

const MEMORY_NOT_IGNORED: Check = Check {
    id: "memory-not-ignored",
    severity: Warning,
    summary: "notes lie in a repo that does not ignore them",
    explanation: "The store, or Claude Code's default memory folders, lie in a repo where one `git add .` would \
        commit them. That is usually a repo of dotfiles, and those are often public.\n\n\
        `--fix` adds the folder to that repo's `.git/info/exclude`.",
};

pub fn local_file(subject: &Subject, found: &mut Vec<Finding>) -> Result<()> {
    if !keys::has_any(subject.settings()) {
        return Ok(());
    }
    let Some((repo, file)) = LocalFile::of(subject.checkout).seen_by else {
        return Ok(());
    };
    let at = |check: &'static Check| check.at(subject.concern(), &subject.checkout.local_file());
    if visibility::is_tracked(&repo, &file)? {
        found.push(at(&LOCAL_TRACKED).run(visibility::untrack_command(&repo, &file)));
        return Ok(());
    }
    let verdict = visibility::verdict(&repo, &file)?;
    found.extend(unignored(
        at(&LOCAL_NOT_IGNORED),
        verdict,
        || match subject.standing.client() {
            Some(client) => subject.route_to(client),
            None => Fix::safe(Edit::Exclude(repo, file)).into(),
        },
    ));
    Ok(())
}

fn unignored(
    finding: Finding,
    verdict: Verdict,
    exclusion: impl FnOnce() -> Remedy,
) -> Option<Finding> {
    match verdict {
        Verdict::Ignored => None,
        Verdict::Unlisted => Some(finding.mended_by(exclusion())),
        Verdict::Unignored { file, line } => {
            Some(finding.advise(format!("remove the `!` pattern at {}:{line}", show(&file))))
        }
    }
}

fn tracked(subject: &Subject) -> Option<Vec<Advice>> {
    let (repo, file) = LocalFile::of(subject.checkout).seen_by?;
    let first =
        Advice::Do("git tracks the local file, so memroute leaves it alone until you run:".into());
    visibility::is_tracked(&repo, &file).ok()?.then(|| {
        vec![
            first,
            Advice::Run(visibility::untrack_command(&repo, &file)),
        ]
    })
}

pub fn unless_tracked(subject: &Subject, fix: Fix) -> Remedy {
    tracked(subject).map_or(fix.into(), |advice| Remedy { fix: None, advice })
}

/// What to do first, if the planner would refuse to write a route here.
pub fn obstacle(subject: &Subject) -> Option<Vec<Advice>> {
    let (checkout, cx) = (subject.checkout, subject.cx);
    tracked(subject).or_else(|| {
        let is_private =
            |_| LocalFile::of(checkout).check_is_private(checkout, &cx.store.state, &cx.accounts);
        let refusal = utf8(&checkout.root).and_then(is_private).err()?;
        let reason = format!("{}: {}", refusal.message, refusal.hints.join("; "));
        Some(vec![Advice::Do(reason)])
    })
}

/// Whether the line that `assign` adds to `info/exclude` is there, or none is called for.
pub fn has_own_exclusion(checkout: &Checkout) -> Result<bool> {
    Ok(exclude::add(&LocalFile::of(checkout), &mut Plan::default())?.is_none())
}

/// The store, and the default folders of each account.
pub fn memory(cx: &Context, found: &mut Vec<Finding>) {
    let store = cx
        .store
        .exists()
        .then(|| (cx.store.root.clone(), exposed_store(cx)));
    let folders = cx
        .accounts
        .iter()
        .map(|account| real(&account.config().projects_dir()));
    for (folder, outcome) in folders
        .map(|folder| (folder.clone(), exposed_defaults(&folder)))
        .chain(store)
    {
        found.extend(
            outcome.unwrap_or_else(|error| {
                Some(UNCHECKED.at(Concern::Machine, &folder).because(&error))
            }),
        );
    }
}

fn exposed_store(cx: &Context) -> Result<Option<Finding>> {
    let root = &cx.store.root;
    let Some(repo) = root.parent().and_then(Repo::containing) else {
        return Ok(None);
    };
    if is_hidden(&repo, root)?
        || repo
            .submodules()?
            .iter()
            .any(|submodule| submodule.root == *root)
    {
        return Ok(None);
    }
    let contents = cx
        .store
        .clients()
        .map(|client| client.folder)
        .chain([cx.store.manifest_file()]);
    exposure(repo, root, &contents.collect::<Vec<_>>(), "the store")
}

fn exposed_defaults(projects: &Path) -> Result<Option<Finding>> {
    let Some(repo) = Repo::containing(projects) else {
        return Ok(None);
    };
    if is_hidden(&repo, projects)? {
        return Ok(None);
    }
    let mut notes = Vec::new();
    for project in tree::children(projects)?
        .iter()
        .filter(|it| !it.is_symlink() && !it.join("memory").is_symlink())
    {
        let folder = MemoryFolder::list(&project.join("memory"))?;
        notes.extend(
            folder
                .has_index
                .then(|| folder.index_file())
                .or(folder.notes.first().map(|it| it.path.clone())),
        );
    }
    exposure(repo, projects, &notes, "Claude Code's default memory")
}

/// One answer for a whole folder, which nearly always spares one for each thing in it.
fn is_hidden(repo: &Repo, folder: &Path) -> Result<bool> {
    Ok(!visibility::is_tracked(repo, folder)?
        && visibility::verdict(repo, folder)? == Verdict::Ignored)
}

fn exposure(
    repo: Repo,
    folder: &Path,
    contents: &[PathBuf],
    what: &str,
) -> Result<Option<Finding>> {
    let root = show(&repo.root);
    for path in contents {
        if visibility::is_tracked(&repo, path)? {
            let finding = MEMORY_TRACKED.at(Concern::Machine, folder);
            return Ok(Some(
                finding
                    .says(format!("the repo {root} tracks {what}"))
                    .run(visibility::untrack_command(&repo, folder)),
            ));
        }
    }
    for path in contents {
        let message = format!("{what} lies in the repo {root}, which does not ignore it");
        let finding = MEMORY_NOT_IGNORED
            .at(Concern::Machine, folder)
            .says(message);
        let exclusion = || Fix::safe(Edit::Exclude(repo.clone(), folder.to_owned())).into();
        if let found @ Some(_) = unignored(finding, visibility::verdict(&repo, path)?, exclusion) {
            return Ok(found);
        }
    }
    Ok(None)
}
