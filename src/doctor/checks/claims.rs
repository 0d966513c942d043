//! Checkouts whose assignment is missing, out of date or in doubt.

use std::collections::HashSet;

use super::route::{self, FOLDER_GONE};
use super::subject::Subject;
use super::{Examined, keys, state};
use crate::claude::Key;
use crate::doctor::Severity::{Error, Note, Warning};
use crate::doctor::context::Context;
use crate::doctor::fix::Edit;
use crate::doctor::standing::Standing;
use crate::doctor::survey::Survey;
use crate::doctor::{Check, Concern, Finding, Fix};
use crate::fs::path::{argument, home, real, show};
use crate::route::is_memroutes;
use crate::store::{Audience, Client, ClientId};
use crate::text::listed;

pub const CHECKS: &[&Check] = &[
    &UNROUTED,
    &CLAIMS_CONFLICT,
    &ROUTE_COPIED,
    &ROUTE_UNRECORDED,
    &ROUTE_HAND_MADE,
    &CHECKOUT_MOVED,
    &CHECKOUT_GONE,
    &CHECKOUT_REPLACED,
    &CLIENT_REMOVED,
];

const UNROUTED: Check = Check {
    id: "unrouted",
    severity: Warning,
    summary: "the checkout belongs to a client, but has no route",
    explanation: "Its remote is that of a repo which you assigned, here or on another laptop, or a rule covers it, \
        and that gives exactly one client. A checkout that you unassigned is never reported, nor is one that nothing \
        claims.\n\n\
        `--fix` routes it, with its worktrees and submodules. Notes from before that stay in the default folder \
        until you import them, since the path may have been someone else's.",
};

const CLAIMS_CONFLICT: Check = Check {
    id: "claims-conflict",
    severity: Warning,
    summary: "the checkout has no route, and more than one client has a claim on it",
    explanation: "Two clients cloned one template, a fork has one client's `origin` and another's `upstream`, or two \
        rules overlap. memroute does not guess, so nothing is routed.\n\n\
        Say whose it is with `memroute assign`, which beats every identity and rule, or narrow the rules.",
};

const ROUTE_COPIED: Check = Check {
    id: "route-copied",
    severity: Error,
    summary: "a checkout has the route of a client that it was not assigned to",
    explanation: "Starting a project by copying another one copies its `.claude` folder too, and with it the first \
        client's memory. memroute has no record of this checkout, and its remote and the rules speak for another \
        client or for none.\n\n\
        `--fix` changes nothing unasked. Say whose it is with `memroute assign`, or take the route out with \
        `memroute unassign`. Then look through the first client's newest notes.",
};

const ROUTE_UNRECORDED: Check = Check {
    id: "route-unrecorded",
    severity: Warning,
    summary: "the route is plainly right, but memroute has no record of it",
    explanation: "Without the record, the guards do not know the checkout, and `store move` would leave its route \
        behind. The machine state was lost, or this is a copy of another of the client's checkouts.\n\n\
        `--fix` rebuilds the record when the repo's remote or a rule agrees with the route. For a repo without a \
        remote it does so only when the state is plainly lost, and the route was written into this very repo.",
};

const ROUTE_HAND_MADE: Check = Check {
    id: "route-hand-made",
    severity: Note,
    summary: "this route was made by hand, and memroute can take it over",
    explanation: "It works on the installed Claude Code. But it has no deny rules or guards, its notes do not sync, \
        and with only one key it fails on other versions.\n\n\
        `memroute assign` moves the folder's notes into the store, and routes every known checkout that leads there. \
        `--fix` offers that on a terminal.",
};

const CHECKOUT_MOVED: Check = Check {
    id: "checkout-moved",
    severity: Warning,
    summary: "the checkout has moved since it was assigned",
    explanation: "Its route came along and still works, but the guards know the checkout by its old path.\n\n\
        `--fix` moves the assignment to the new path.",
};

const CHECKOUT_GONE: Check = Check {
    id: "checkout-gone",
    severity: Warning,
    summary: "an assigned checkout is gone",
    explanation: "It was deleted, moved outside the audited folders, or lies on a disk that is not mounted. The \
        client's notes are not affected.\n\n\
        `--fix` forgets the assignment, and asks first if the checkout may only be unmounted. Should it come back, \
        the next audit finds its route.",
};

const CHECKOUT_REPLACED: Check = Check {
    id: "checkout-replaced",
    severity: Error,
    summary: "the path of an assigned checkout now holds another repo",
    explanation: "An assignment holds for the repo that it was made for, which is known by its remote. This path now \
        has another remote or a new git directory, so the assignment is suspended. It is an error while the old \
        client's route is still there, and otherwise a warning.\n\n\
        Say whose it is now with `memroute assign`, or let it go with `memroute unassign`. `--fix` routes it only if \
        its remote or a rule gives one client, and that moves no route to another.",
};

const CLIENT_REMOVED: Check = Check {
    id: "client-removed",
    severity: Error,
    summary: "the checkout is assigned or routed to a client that was removed",
    explanation: "The client was off-boarded, here or on another laptop. Claude Code would make its folder anew, and \
        go on saving notes that nothing syncs or lists.\n\n\
        `--fix` unroutes the checkout. If the store has never heard of the client, nothing is changed: that may be \
        the wrong store.",
};

/// The findings for a checkout that has no assignment in force.
pub fn unassigned(subject: &Subject, found: &mut Vec<Finding>) {
    let (cx, setting) = (subject.cx, Key::Setting.pointer());
    let in_other_store = |client: &Client| {
        subject
            .folders
            .iter()
            .find(|folder| real(folder) != client.folder)
    };
    let finding = match &subject.standing {
        Standing::Assigned(..) | Standing::Inherited(_) | Standing::Unrouted => return,
        Standing::Claimed(client, ground) => {
            let why = ground
                .as_ref()
                .map_or("its repo".into(), |ground| ground.brief());
            let message = format!(
                "it has no route, and {why} says that it belongs to {}",
                client.name
            );
            subject
                .at_root(&UNROUTED)
                .says(message)
                .mended_by(subject.remedy())
        }
        Standing::Contested(claims) => return found.extend(contested(subject, claims)),
        Standing::Moved(_, before) => subject
            .at_root(&CHECKOUT_MOVED)
            .says(format!(
                "it was assigned at {}, and has moved",
                show(&before.checkout)
            ))
            .mended_by(subject.remedy()),
        Standing::Unrecorded(client) => match in_other_store(client) {
            Some(folder) => route::other_machine(subject, Key::Setting, folder),
            None if is_memroutes(subject.settings()) => subject.in_route(&ROUTE_UNRECORDED, ""),
            None => return hand_made(subject, found),
        },
        Standing::Doubtful { routed, likely } => match (in_other_store(routed), likely) {
            (Some(folder), _) => route::other_machine(subject, Key::Setting, folder),
            (None, None) if !is_memroutes(subject.settings()) => return hand_made(subject, found),
            (None, _) => {
                let doubt = match likely.as_ref().filter(|likely| *likely != routed) {
                    Some(likely) => format!("it seems to belong to {}", cx.name(&likely.id)),
                    None => "nothing says that it is theirs".into(),
                };
                let message = format!(
                    "it is routed to {}, but {doubt}: was it copied?",
                    cx.name(&routed.id)
                );
                let affected = Audience::Only(routed.id.clone());
                or_unassign(
                    subject,
                    subject
                        .in_route(&ROUTE_COPIED, &setting)
                        .says(message)
                        .affecting(Some(affected)),
                )
            }
        },
        Standing::Replaced { former, likely } => replaced(subject, former, likely.as_ref()),
        Standing::Orphaned(client) => return found.extend(orphaned(subject, client)),
        Standing::HandMade { .. } => return hand_made(subject, found),
        Standing::Forgotten => state::forgotten(subject),
    };
    keys::local_strays(subject, found);
    found.push(finding);
}

/// Each client with a claim hears that there is a checkout to settle, though not with whom.
fn contested(subject: &Subject, claims: &[(Client, crate::store::Ground)]) -> Option<Finding> {
    let reasons = listed(
        claims
            .iter()
            .map(|(client, ground)| format!("to {} by {ground}", client.name)),
    );
    let finding = subject
        .at_root(&CLAIMS_CONFLICT)
        .says(format!("nothing is routed, as it would go {reasons}"));
    let hears = claims
        .iter()
        .any(|(client, _)| subject.cx.audience.admits(&client.id));
    Some(
        finding
            .mended_by(subject.remedy())
            .affecting(hears.then(|| subject.cx.audience.clone())),
    )
}

fn hand_made(subject: &Subject, found: &mut Vec<Finding>) {
    let (cx, before) = (subject.cx, found.len());
    // With the store out of reach, its routes are all one finding.
    if state::is_store_missing(cx)
        && subject
            .folders
            .iter()
            .any(|folder| real(folder).starts_with(&cx.store.root))
    {
        return;
    }
    keys::local_strays(subject, found);
    found.extend(keys::flaw(subject));
    let Some((key, Some(folder))) = keys::placed(subject.local())
        .next()
        .filter(|_| found.len() == before)
    else {
        return;
    };
    found.push(if route::is_in_other_home(&folder) {
        route::other_machine(subject, key, &folder)
    } else if !folder.is_dir() {
        let message = format!("the route leads to {}, which is gone", cx.spell(&folder));
        subject.in_route(&FOLDER_GONE, &key.pointer()).says(message)
    } else if is_memroutes(subject.settings()) {
        route::other_machine(subject, key, &folder)
    } else {
        let message = format!(
            "a hand-made route to {}, which memroute can take over",
            cx.spell(&folder)
        );
        subject
            .in_route(&ROUTE_HAND_MADE, &key.pointer())
            .says(message)
    });
}

fn replaced(subject: &Subject, former: &ClientId, likely: Option<&Client>) -> Finding {
    let cx = subject.cx;
    let finding = subject
        .at_root(&CHECKOUT_REPLACED)
        .affecting(Some(Audience::Only(former.clone())));
    if subject
        .checkout
        .repo
        .as_ref()
        .is_some_and(|repo| !repo.git_dir.exists())
    {
        let finding = finding
            .says("its repo has moved or is gone, so git cannot work here")
            .lowered_to(Warning);
        return finding
            .advise("in the repo's new place, run:")
            .run("git worktree repair");
    }
    let message = format!(
        "this path was assigned to {} when it held another repo",
        cx.name(former)
    );
    let finding = match subject.folders.is_empty() {
        true => finding.says(message).lowered_to(Warning),
        false => finding.says(message + ", and still has a route"),
    };
    match likely.filter(|client| {
        subject
            .folders
            .iter()
            .all(|folder| real(folder) == client.folder)
    }) {
        Some(client) => finding.mended_by(subject.route_to(client)),
        None => match cx
            .store
            .client(former)
            .filter(|it| likely.is_none() && subject.folders == [it.folder.clone()])
        {
            Some(client) => {
                let assign = format!(
                    "memroute assign {} {}",
                    client.name.argument(),
                    argument(&subject.checkout.root)
                );
                or_unassign(
                    subject,
                    finding.advise("if the repo was only renamed:").run(assign),
                )
            }
            None => or_unassign(subject, finding.mended_by(subject.remedy())),
        },
    }
}

fn or_unassign(subject: &Subject, finding: Finding) -> Finding {
    finding.advise("or, if it is no client's:").run(format!(
        "memroute unassign {}",
        argument(&subject.checkout.root)
    ))
}

fn orphaned(subject: &Subject, client: &ClientId) -> Option<Finding> {
    let (cx, finding) = (subject.cx, subject.at_root(&CLIENT_REMOVED));
    if !cx.store.manifest.clients.contains_key(client) {
        let message = format!(
            "it is assigned to {}, a client that this store does not have",
            cx.name(client)
        );
        return cx
            .store
            .exists()
            .then(|| finding.says(message).mended_by(subject.remedy()));
    }
    let finding = finding.says(format!(
        "it is still given to {}, a client that was removed",
        cx.name(client)
    ));
    let is_recorded = cx
        .records
        .assignments
        .get(&subject.checkout.root)
        .is_some_and(|it| it.client.is_some());
    Some(match is_recorded || is_memroutes(subject.settings()) {
        true => finding.mended_by(super::git::unless_tracked(
            subject,
            Fix::safe(Edit::Unroute(subject.checkout.clone())),
        )),
        false => finding.advise("remove the keys from its local file"),
    })
}

/// Assignments whose checkout was found nowhere.
pub fn gone(cx: &Context, survey: &Survey, examined: &[Examined], found: &mut Vec<Finding>) {
    let moved: HashSet<_> = examined
        .iter()
        .filter_map(|it| it.moved_from.as_ref())
        .collect();
    for assignment in cx
        .records
        .gone()
        .filter(|it| survey.covers(&it.checkout) && !moved.contains(&it.checkout))
    {
        let (path, Some(client)) = (&assignment.checkout, &assignment.client) else {
            continue;
        };
        let finding = CHECKOUT_GONE.at(Concern::Client(client.clone()), path);
        let forget = Edit::Forget(path.clone());
        let has_neighbours = path
            .parent()
            .and_then(|it| it.read_dir().ok())
            .is_some_and(|mut it| it.next().is_some());
        found.push(
            match has_neighbours || home().is_ok_and(|home| path.starts_with(home)) {
                true => finding.mended_by(Fix::safe(forget)),
                false => finding
                    .mended_by(Fix::offered(format!("Forget {}?", show(path)), forget))
                    .advise(
                        "mount its disk, or let `memroute doctor --fix` on a terminal forget it",
                    ),
            },
        );
    }
}
