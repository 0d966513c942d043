//! How syncing stands, as far as this laptop knows without the network.

use jiff::{SignedDuration, Timestamp};

use super::state::UNCHECKED;
use crate::doctor::Severity::{Note, Warning};
use crate::doctor::context::Context;
use crate::doctor::{Check, Concern, Finding};
use crate::store::assignment::Assignment;
use crate::sync::{self, Problem, ProblemKind, SyncStatus};
use crate::text::count;

pub const CHECKS: &[&Check] = &[
    &SYNC_FAILING,
    &SYNC_STALE,
    &NOTES_HELD,
    &NOTES_CLASH,
    &NOTES_SET_ASIDE,
    &REPO_CONTESTED,
];

const STALE_AFTER: SignedDuration = SignedDuration::from_hours(7 * 24);

const SYNC_FAILING: Check = Check {
    id: "sync-failing",
    severity: Warning,
    summary: "the last sync failed",
    explanation: "A remote was out of reach or took no push, or a file cannot be synced. No note is lost, but your \
        other laptops do not have the newest ones.\n\nRemove the cause, and run `memroute sync`.",
};

const SYNC_STALE: Check = Check {
    id: "sync-stale",
    severity: Warning,
    summary: "notes have not synced for over a week",
    explanation: "This laptop may lack what the others have learned, and they what it has.\n\n\
        Run `memroute sync`. After `memroute hooks install`, that happens by itself.",
};

pub const NOTES_HELD: Check = Check {
    id: "notes-held",
    severity: Warning,
    summary: "sync holds something back",
    explanation: "A note holds a secret, or names another client and would go to a client's own remote; most of a \
        client's notes were deleted at once; or notes would go to a remote that you have not agreed to. The rest \
        syncs.\n\nClean the note, or let it through with the command that the finding gives.",
};

const NOTES_CLASH: Check = Check {
    id: "notes-clash",
    severity: Warning,
    summary: "two laptops changed the same words of a note",
    explanation: "Both versions are in the client's folder, and Claude Code may read either.\n\n\
        Keep what is right, and settle it with `memroute notes resolve`.",
};

const NOTES_SET_ASIDE: Check = Check {
    id: "notes-set-aside",
    severity: Warning,
    summary: "a client was removed while this laptop had notes of it that never synced",
    explanation: "They were set aside in memroute's machine state, where nothing loads them.\n\n\
        Hand them over or delete them.",
};

const REPO_CONTESTED: Check = Check {
    id: "repo-contested",
    severity: Warning,
    summary: "one repo is given to two clients",
    explanation: "Each checkout keeps its route, and a new clone gets none. It is a warning where another laptop \
        disagrees with this one, and otherwise a note: two clients may well have started from one template.\n\n\
        If it is a mistake, run `memroute assign` in the checkout that has the wrong client.",
};

pub fn check(cx: &Context) -> Vec<Finding> {
    if !cx.store.exists() {
        return Vec::new();
    }
    let standing = match sync::status(&cx.store) {
        Ok(standing) => standing,
        Err(error) => {
            return vec![
                UNCHECKED
                    .at(Concern::Machine, &cx.store.root)
                    .because(&error),
            ];
        }
    };
    let told = standing
        .problems
        .iter()
        .filter_map(|problem| problem.clone().told_to(&cx.audience));
    let mut found: Vec<Finding> = told.filter_map(|problem| of_problem(cx, problem)).collect();
    if found
        .iter()
        .all(|finding| finding.check.id != SYNC_FAILING.id)
    {
        found.extend(stale(cx, &standing));
    }
    found
}

fn of_problem(cx: &Context, problem: Problem) -> Option<Finding> {
    let folder = problem
        .client
        .as_ref()
        .map_or(cx.store.root.clone(), |client| cx.store.folder(client));
    let note = problem
        .note
        .as_ref()
        .map_or(folder.clone(), |note| folder.join(note));
    let concern = problem
        .client
        .clone()
        .map_or(Concern::Machine, Concern::Client);
    let mut finding = match problem.kind {
        ProblemKind::Busy | ProblemKind::Remark => return None,
        ProblemKind::Unreachable | ProblemKind::Failed | ProblemKind::Unsyncable => {
            SYNC_FAILING.at(concern, &note)
        }
        ProblemKind::Unagreed
        | ProblemKind::Secret
        | ProblemKind::Mention
        | ProblemKind::Deletion => NOTES_HELD.at(concern, &note),
        ProblemKind::Clash => NOTES_CLASH.at(concern, &note),
        ProblemKind::SetAside => NOTES_SET_ASIDE.at(
            concern,
            &cx.store.state.removed_folder(problem.note.as_ref()?),
        ),
        ProblemKind::Contested => {
            let finding = REPO_CONTESTED.at(concern, &cx.store.manifest_file());
            if laptops_disagree(cx) {
                finding
            } else {
                finding.lowered_to(Note)
            }
        }
    };
    finding.line = problem.line;
    Some(
        finding
            .says(problem.message)
            .advise(problem.hint.unwrap_or_else(|| "run `memroute sync`".into())),
    )
}

/// Whether a repo that is assigned here is also another client's, who has no checkout of it here.
fn laptops_disagree(cx: &Context) -> bool {
    let pair = |it: &'_ Assignment| Some((it.client.clone()?, it.identity.clone()?));
    let here: std::collections::HashSet<_> =
        cx.records.assignments.values().filter_map(pair).collect();
    here.iter().any(|(_, repo)| {
        let mut owners = cx
            .store
            .manifest
            .clients
            .iter()
            .filter(|(_, entry)| !entry.removed && entry.repos.contains(repo));
        owners.any(|(owner, _)| !here.contains(&(owner.clone(), repo.clone())))
    })
}

/// One finding for each remote. A client that is newer than the last sync is not stale.
fn stale(cx: &Context, standing: &SyncStatus) -> Vec<Finding> {
    let has_synced = standing
        .clients
        .values()
        .any(|client| client.last_converged.is_some());
    let mut found: Vec<Finding> = Vec::new();
    for (id, client) in standing
        .clients
        .iter()
        .filter(|(id, it)| it.remote.is_some() && cx.audience.admits(id))
    {
        let message = match client
            .last_converged
            .map(|time| Timestamp::now().duration_since(time))
        {
            Some(age) if age > STALE_AFTER => {
                format!(
                    "the last complete sync was {} ago",
                    count((age.as_hours() / 24) as usize, "day")
                )
            }
            None if !has_synced && client.unsynced > 0 => {
                "there is a remote, but no sync has ever completed".into()
            }
            _ => continue,
        };
        let finding = match client.remote == standing.remote {
            true => SYNC_STALE.at(Concern::Machine, &cx.store.root),
            false => SYNC_STALE.at(Concern::Client(id.clone()), &cx.store.folder(id)),
        };
        if found.iter().all(|known| known.path != finding.path) {
            found.push(finding.says(message).run("memroute sync"));
        }
    }
    found
}
