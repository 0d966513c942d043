//! Notes in Claude Code's own folders, where no client's route finds them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Examined;
use super::state::UNCHECKED;
use crate::claude::Config;
use crate::client::import::{Past, Stranded};
use crate::doctor::Severity::{Note, Warning};
use crate::doctor::context::Context;
use crate::doctor::fix::Edit;
use crate::doctor::survey::Survey;
use crate::doctor::{Check, Concern, Finding, Fix};
use crate::error::Result;
use crate::fs::path::{argument, real, show};
use crate::fs::tree;
use crate::route::{Account, Checkout};
use crate::store::assignment::Assignment;
use crate::store::{Audience, Client, MemoryFolder, NoteFile};
use crate::text::count;

pub const CHECKS: &[&Check] = &[
    &NOTES_STRANDED,
    &NOTES_ORPHANED,
    &NOTES_OUTSIDE_REPO,
    &DEFAULT_FOLDER_SHARED,
    &SUBAGENT_MEMORY,
];

const NOTES_STRANDED: Check = Check {
    id: "notes-stranded",
    severity: Warning,
    summary: "notes lie in the default folder of a routed checkout, where they no longer load",
    explanation: "They were saved before the checkout was routed, or at a time when its route failed.\n\n\
        `--fix` moves those that were written under the current assignment, if no other path shares the folder. Older \
        ones may be a former client's: read them, then run `memroute notes import`. Those that you left there with \
        `--no-import` are only a note.",
};

const NOTES_ORPHANED: Check = Check {
    id: "notes-orphaned",
    severity: Warning,
    summary: "a default folder holds the notes of a repo that moved or is gone",
    explanation: "Claude Code names a default folder after the repo's path. Once the repo moves, the notes no longer \
        load, and whatever is next cloned to the old path gets them, whichever client's it is.\n\n\
        Read them, then give them to their client with `memroute notes import`, or delete the folder.",
};

const NOTES_OUTSIDE_REPO: Check = Check {
    id: "notes-outside-repo",
    severity: Note,
    summary: "notes were saved from the home folder, or another that is no repo and has no route",
    explanation: "They load whenever Claude Code starts in that folder, whichever client the work is for.\n\n\
        Read them. If they are one client's, `memroute notes import` moves them there.",
};

const DEFAULT_FOLDER_SHARED: Check = Check {
    id: "default-folder-shared",
    severity: Warning,
    summary: "one default folder holds the notes of two paths",
    explanation: "Claude Code turns every character of a path but letters and digits into `-`. So `a-b` and `a/b`, or \
        two Chinese names of one length, share a folder, and each loads the other's notes.\n\n\
        Assign both, so that no more notes go there. memroute cannot tell whose the present ones are, and moves none: \
        sort them by hand, then run `memroute notes import`.",
};

const SUBAGENT_MEMORY: Check = Check {
    id: "subagent-memory",
    severity: Warning,
    summary: "subagents keep memory of user scope, which spans all clients",
    explanation: "A subagent with `memory: user` keeps its notes under `agent-memory` in the config folder, and loads \
        them in every project. No route moves that folder.\n\n\
        Change the subagent to `memory: local`, and look through what it has saved. If it never sees a client's work, \
        accept the finding.",
};

/// The checkouts and assignments that each default folder is named after.
struct Namesakes<'a> {
    checkouts: HashMap<String, Vec<&'a Examined<'a>>>,
    gone: HashMap<String, &'a Assignment>,
}

pub fn check(cx: &Context, survey: &Survey, examined: &[Examined]) -> Vec<Finding> {
    let gone = cx
        .records
        .gone()
        .map(|it| (Config::slug(&it.checkout), it))
        .collect();
    let mut namesakes = Namesakes {
        checkouts: HashMap::new(),
        gone,
    };
    for it in examined {
        // Earlier versions of Claude Code gave each worktree a default folder of its own.
        for root in [it.checkout.project_root(), &it.checkout.root] {
            namesakes
                .checkouts
                .entry(Config::slug(root))
                .or_default()
                .push(it);
        }
    }
    let mut found = Vec::new();
    for account in &cx.accounts {
        let unchecked =
            |path: &Path, error| UNCHECKED.at(Concern::Unassigned, path).because(&error);
        let unchecked =
            |path: &Path, error| vec![unchecked(path, error).affecting(Some(Audience::Everyone))];
        let (projects, subagents) = (
            account.config().projects_dir(),
            account.config().dir.join("agent-memory"),
        );
        match tree::children(&projects) {
            Ok(folders) => found.par_extend(folders.par_iter().flat_map_iter(|folder| {
                of_project(cx, survey, account, &namesakes, folder)
                    .unwrap_or_else(|error| unchecked(folder, error))
            })),
            Err(error) => found.extend(unchecked(&projects, error)),
        }
        found.extend(of_subagents(&subagents).unwrap_or_else(|error| unchecked(&subagents, error)));
    }
    found
}

fn of_subagents(folder: &Path) -> Result<Vec<Finding>> {
    let finding = SUBAGENT_MEMORY.at(Concern::Machine, folder);
    let finding =
        finding.advise("give those subagents `memory: local`, and look through their notes");
    Ok(Vec::from_iter(
        (!MemoryFolder::list(folder)?.is_empty()).then_some(finding),
    ))
}

fn of_project(
    cx: &Context,
    survey: &Survey,
    account: &Account,
    namesakes: &Namesakes,
    project: &Path,
) -> Result<Vec<Finding>> {
    let slug = project.file_name().unwrap_or_default().to_string_lossy();
    if !project.is_dir() || !project.join("memory").try_exists().unwrap_or(true) {
        return Ok(Vec::new());
    }
    if let Some(checkouts) = namesakes.checkouts.get(&*slug) {
        // A checkout with a client, and then one with a route, speaks for the folder.
        let first = checkouts
            .iter()
            .min_by_key(|it| (it.client.is_none(), !it.has_route, &it.checkout.root));
        if let Some(first) =
            first.filter(|it| it.checkout.repo.is_some() || it.has_route || it.client.is_some())
        {
            let root = &first.checkout.root;
            let named_after = if Config::slug(root) == slug {
                root
            } else {
                first.checkout.project_root()
            };
            return of_checkout(cx, account, first, named_after);
        }
    }
    let is_below = |root: &PathBuf| {
        slug.strip_prefix(&Config::slug(root))
            .is_some_and(|it| it.is_empty() || it.starts_with('-') || root.parent().is_none())
    };
    if survey.is_bounded
        && !survey.roots.iter().any(is_below)
        && slug != Config::slug(&account.config().home)
    {
        return Ok(Vec::new());
    }
    without_checkout(
        cx,
        survey,
        account,
        project,
        namesakes.gone.get(&*slug).copied(),
    )
}

fn amount(folder: &MemoryFolder) -> String {
    if folder.notes.is_empty() {
        "an index".into()
    } else {
        count(folder.notes.len(), "note")
    }
}

/// The command for notes that the user must judge, and the offer where there is a likely client.
fn import(finding: Finding, folder: &MemoryFolder, client: Option<Client>) -> Finding {
    let word = client
        .as_ref()
        .map_or("CLIENT".into(), |client| client.name.argument());
    let offer = |client: Client| {
        let question = format!(
            "Move {} from {} to {}?",
            amount(folder),
            show(&folder.path),
            client.name
        );
        Fix::offered(question, Edit::Import(folder.path.clone(), client))
    };
    let mut finding = finding.advise("read them, and if they are all one client's:");
    finding.remedy.fix = client.map(offer);
    finding.run(format!(
        "memroute notes import {} {word}",
        argument(&folder.path)
    ))
}

fn of_checkout(
    cx: &Context,
    account: &Account,
    examined: &Examined,
    named_after: &Path,
) -> Result<Vec<Finding>> {
    let (checkout, client) = (
        examined.checkout,
        examined.client.as_ref().and_then(|id| cx.store.client(id)),
    );
    let worktrees = if client.is_some() {
        checkout.worktrees()?
    } else {
        Vec::new()
    };
    let mut assignments: Vec<_> = worktrees
        .iter()
        .filter_map(|it| cx.records.assignments.get(&it.root))
        .cloned()
        .collect();
    if assignments.iter().any(|it| it.client != examined.client) {
        assignments.clear();
    }
    let Some(stranded) = Stranded::find(
        named_after,
        account,
        &cx.accounts,
        &assignments,
        Past::Excluded,
    )?
    else {
        return Ok(Vec::new());
    };
    let Stranded {
        folder,
        movable,
        whole,
        shared,
    } = &stranded;
    let root = show(checkout.project_root());
    let at = |check: &'static Check| Finding {
        checkout: Some(checkout.project_root().to_owned()),
        ..check.at(examined.likely.as_ref().into(), &folder.path)
    };
    let is_routed = client.is_some() || examined.has_route;
    // Some people route a checkout by making its default folder a link.
    let target = real(&folder.path);
    if folder.path.is_symlink()
        && client
            .as_ref()
            .map_or(!is_routed, |client| client.folder == target)
    {
        return Ok(Vec::new());
    }
    if let Some(reason) = shared {
        let message = format!(
            "{} of {root} may be another path's too: {reason}",
            amount(folder)
        );
        let finding = at(&DEFAULT_FOLDER_SHARED);
        let finding = if cx.audience == Audience::Everyone {
            finding.says(message)
        } else {
            finding
        };
        return Ok(vec![import(finding, folder, None)]);
    }
    let finding = at(&NOTES_STRANDED).says(format!(
        "this routed checkout has {} in its default folder, out of reach",
        amount(folder)
    ));
    let Some(client) = client else {
        return Ok(Vec::from_iter(is_routed.then(|| {
            finding.advise("`memroute assign` in the checkout brings them along")
        })));
    };
    if !movable.is_empty() || (*whole && !assignments.is_empty()) {
        return Ok(vec![
            finding.mended_by(Fix::safe(Edit::Rescue(checkout.clone(), client))),
        ]);
    }
    let is_new = |note: &NoteFile| {
        assignments
            .iter()
            .all(|it| note.modified().is_ok_and(|time| time >= it.since))
    };
    let was_left = assignments.iter().any(|it| !it.import) && !folder.notes.iter().any(is_new);
    let may_be_foreign = assignments
        .iter()
        .any(|it| it.former_client.is_some() || !it.left_behind.is_empty());
    let finding = import(
        finding,
        folder,
        (!may_be_foreign && !was_left).then_some(client),
    );
    Ok(vec![if was_left {
        finding.lowered_to(Note)
    } else {
        finding
    }])
}

fn without_checkout(
    cx: &Context,
    survey: &Survey,
    account: &Account,
    project: &Path,
    gone: Option<&Assignment>,
) -> Result<Vec<Finding>> {
    let folder = MemoryFolder::list(&project.join("memory"))?;
    if folder.notes.is_empty() && folder.index_text()?.trim().is_empty() {
        return Ok(Vec::new());
    }
    let owners = account.projects()?.owners(project)?;
    let is_home = |path: &Path| path == account.config().home;
    if !owners.is_empty()
        && !owners
            .iter()
            .any(|path| survey.covers(path) || is_home(path))
    {
        return Ok(Vec::new());
    }
    if let Some(owner) = owners.iter().find(|path| path.is_dir()) {
        let checkout = Checkout::at(owner);
        let shared = Stranded::find(
            checkout.project_root(),
            account,
            &cx.accounts,
            &[],
            Past::Excluded,
        )?
        .and_then(|it| it.shared);
        let (check, message) = match shared {
            Some(reason) => (
                &DEFAULT_FOLDER_SHARED,
                format!("may be another path's too: {reason}"),
            ),
            None if checkout.repo.is_some() && !is_home(owner) => return Ok(Vec::new()),
            None => (
                &NOTES_OUTSIDE_REPO,
                "will load for any work started there".into(),
            ),
        };
        let message = format!("{} saved from {} {message}", amount(&folder), show(owner));
        return Ok(vec![import(
            check.at(Concern::Unassigned, &folder.path).says(message),
            &folder,
            None,
        )]);
    }
    let client = gone.and_then(|it| {
        cx.store
            .client(it.client.as_ref().filter(|_| it.left_behind.is_empty())?)
    });
    let repo = gone
        .map(|it| &it.checkout)
        .or(owners.first())
        .map_or("a repo".into(), |path| show(path));
    let finding = NOTES_ORPHANED.at(client.as_ref().map(|it| &it.id).into(), &folder.path);
    let finding = finding.says(format!(
        "{} of {repo}, which moved or is gone",
        amount(&folder)
    ));
    Ok(vec![import(
        finding,
        &folder,
        client.filter(|_| owners.len() < 2),
    )])
}
