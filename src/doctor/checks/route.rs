//! Whether an assigned checkout has its route, and whether Claude Code obeys it.

use std::collections::BTreeSet;
use std::path::Path;

use super::state::UNCHECKED;
use super::subject::{Subject, finding_in};
use super::{Examined, keys};
use crate::claude::{Key, Layer, Layers, OVERRIDE, SETTING, Scope, Settings};
use crate::doctor::Severity::{Error, Warning};
use crate::doctor::context::Context;
use crate::doctor::fix::Edit;
use crate::doctor::standing::Standing;
use crate::doctor::{Check, Concern, Finding, Fix};
use crate::error::Result;
use crate::fs::{self, path::argument, path::home, path::real};
use crate::route::{Verdict, is_memroutes};
use crate::store::{Audience, Client};

pub const CHECKS: &[&Check] = &[
    &ROUTE_MISSING,
    &ROUTE_NOT_INHERITED,
    &ROUTE_INCOMPLETE,
    &ROUTE_OVERWRITTEN,
    &ROUTE_WRONG_CLIENT,
    &ROUTE_OTHER_MACHINE,
    &FOLDER_GONE,
    &ROUTE_BEATEN,
    &MEMORY_OFF,
    &INDEX_WITHHELD,
    &SETTINGS_DROPPED,
];

const ROUTE_MISSING: Check = Check {
    id: "route-missing",
    severity: Error,
    summary: "the route is missing, so memory does not go to the client",
    explanation: "The checkout is assigned, but its local file is gone or has lost both keys. `git clean -x` does \
        that, and so does cloning again into the same folder.\n\n\
        `--fix` writes the route again, and moves the notes that were stranded meanwhile.",
};

const ROUTE_NOT_INHERITED: Check = Check {
    id: "route-not-inherited",
    severity: Error,
    summary: "a worktree or submodule lacks the route of its repo",
    explanation: "A submodule never inherits a route, nor does a worktree of a bare repo, and other worktrees do only \
        from 2.1.211. One that was added after `assign` has none of its own. It is a warning where the installed \
        Claude Code takes the route from the main checkout, since an older one beside it would not.\n\n\
        `--fix` routes it to the client of its repo.",
};

const ROUTE_INCOMPLETE: Check = Check {
    id: "route-incomplete",
    severity: Warning,
    summary: "the route has lost one of its two keys, so other versions of Claude Code ignore it",
    explanation: "The key that is left works on the installed Claude Code. Each key is ignored by some versions, and \
        an editor, the desktop app or the next update may be one of those.\n\n`--fix` puts the key back.",
};

const ROUTE_OVERWRITTEN: Check = Check {
    id: "route-overwritten",
    severity: Error,
    summary: "the route leads elsewhere than to the client's folder",
    explanation: "The checkout is assigned, but someone or something has pointed its keys at another folder.\n\n\
        `--fix` points them at the client again. Notes in the other folder stay there: `memroute notes import` brings \
        them in. If the change was meant, run `memroute unassign`.",
};

const ROUTE_WRONG_CLIENT: Check = Check {
    id: "route-wrong-client",
    severity: Error,
    summary: "a checkout is routed to another client than it is assigned to",
    explanation: "Claude Code loads the other client's notes in this checkout, and saves this client's facts among \
        them. A local file copied from another checkout does that.\n\n\
        `--fix` restores the route of the assignment. Then restart Claude Code there, resume no conversation from the \
        meantime, and look through the other client's newest notes: `memroute notes move` takes one back. If the \
        checkout did change hands, run `memroute assign` instead.",
};

pub const ROUTE_OTHER_MACHINE: Check = Check {
    id: "route-other-machine",
    severity: Error,
    summary: "the route leads to a folder of another machine or another store",
    explanation: "A route holds an absolute path, so a checkout or a local file that came from another laptop points \
        into a home folder that is not here. Claude Code then fails to save, or makes a folder that nothing syncs.\n\n\
        `--fix` rewrites the route where the assignment, the repo's remote or a rule says whose the checkout is.",
};

pub const FOLDER_GONE: Check = Check {
    id: "folder-gone",
    severity: Warning,
    summary: "the folder that the route leads to is gone",
    explanation: "Claude Code makes a missing folder anew, without a word, and starts with no notes. The folder may \
        have been moved, renamed or deleted.\n\n\
        If the store has a history, `memroute sync` restores a client's folder. If not, `--fix` makes an empty one, \
        and `memroute notes import` brings the notes back from wherever they went.",
};

const ROUTE_BEATEN: Check = Check {
    id: "route-beaten",
    severity: Error,
    summary: "the route is whole, but Claude Code would not obey it",
    explanation: "Another of the repo's settings files decides. From 2.1.211, for one, the main checkout's local file \
        beats that of a worktree.\n\n`memroute status` shows every layer, and which of them won.",
};

pub const MEMORY_OFF: Check = Check {
    id: "memory-off",
    severity: Warning,
    summary: "memory is switched off",
    explanation: "With `autoMemoryEnabled` false, or `CLAUDE_CODE_DISABLE_AUTO_MEMORY` or `CLAUDE_CODE_SIMPLE` set, \
        Claude Code neither loads nor saves notes, whatever the route says.\n\n\
        Remove the switch, or accept the finding if a client wants it so.",
};

const INDEX_WITHHELD: Check = Check {
    id: "index-withheld",
    severity: Error,
    summary: "blockReadsOutsideWorkingDirectories keeps the client's index from loading",
    explanation: "With `permissions.blockReadsOutsideWorkingDirectories` on, Claude Code loads no notes from a folder \
        that the repo itself may have named. It takes a local file for that if the file is tracked or ever was, is a \
        link, or lies in a folder that is no repo. It still names the folder and saves there, so `verify` passes.\n\n\
        Switch the setting off, or make the local file a plain, untracked file in a repo.",
};

const SETTINGS_DROPPED: Check = Check {
    id: "settings-dropped",
    severity: Error,
    summary: "Claude Code ignores this whole file",
    explanation: "A comment, a trailing comma, or a documented key of the wrong type makes Claude Code drop the whole \
        settings file, with any route, permission rules and hooks in it. It is a warning for a shared \
        `.claude/settings.json`, which holds no route, and is not reported for a repo that nobody tried to route.\n\n\
        Mend the file at the line that the finding gives. memroute does not edit a file that it cannot read as \
        Claude Code does.",
};

/// The finding for a layer that the installed Claude Code drops, or that memroute cannot read.
pub fn unusable(cx: &Context, layer: &Layer, concern: Concern) -> Option<Finding> {
    let file = layer.file.as_deref()?;
    if let Settings::Unreadable(error) = &layer.settings {
        return Some(UNCHECKED.at(concern, file).because(error));
    }
    let flaw = cx
        .judge
        .versions()
        .into_iter()
        .find_map(|version| layer.flaw(version))?;
    let message = format!(
        "{}: {} (column {})",
        SETTINGS_DROPPED.summary, flaw.cause, flaw.position.column
    );
    Some(
        SETTINGS_DROPPED
            .at(concern, file)
            .on_line(flaw.position.line)
            .says(message)
            .advise("mend the file there"),
    )
}

/// Reports the checkout's files that are of no use, and says whether the local file is one.
pub fn unusable_files(subject: &Subject, found: &mut Vec<Finding>) -> bool {
    let mut is_local = false;
    for layer in subject.own_layers() {
        let Some(finding) = unusable(subject.cx, layer, subject.concern()) else {
            continue;
        };
        is_local |= layer.scope == Scope::Local;
        let is_unread = matches!(layer.settings, Settings::Unreadable(_));
        if is_unread
            || names_a_key(layer)
            || (layer.scope == Scope::Local && subject.standing.likely().is_some())
        {
            found.push(finding);
        } else if subject.is_assigned() {
            found.push(finding.lowered_to(Warning));
        }
    }
    is_local
}

fn names_a_key(layer: &Layer) -> bool {
    let text = layer
        .file
        .as_deref()
        .and_then(|file| fs::read_text(file).ok()?)
        .unwrap_or_default()
        .to_lowercase();
    [SETTING, OVERRIDE]
        .iter()
        .any(|key| text.contains(&key.to_lowercase()))
}

/// What is wrong with the keys of a checkout that has a client.
pub fn assigned(subject: &Subject, client: &Client, found: &mut Vec<Finding>) {
    let before = found.len();
    keys::local_strays(subject, found);
    let has_strays = found.len() > before;
    let is_whole = subject.cx.routes[&client.id]
        .keys()
        .iter()
        .all(|key| key.is_in(subject.settings()));
    if is_whole {
        return;
    }
    let placed: Vec<_> = keys::placed(subject.local()).collect();
    let elsewhere = placed
        .iter()
        .filter_map(|(key, folder)| Some((*key, real(folder.as_deref()?))));
    let elsewhere: Vec<_> = elsewhere
        .filter(|(_, folder)| *folder != client.folder)
        .collect();
    let other_client = elsewhere.iter().find_map(|(key, folder)| {
        Some((
            key,
            folder,
            subject
                .cx
                .store
                .id_at(folder)
                .filter(|other| *other != client.id)?,
        ))
    });
    found.extend(if let Some((key, folder, other)) = other_client {
        let message = format!(
            "it is assigned to {}, but routed to {}",
            client.name,
            subject.cx.spell(folder)
        );
        Some(
            subject
                .in_route(&ROUTE_WRONG_CLIENT, &key.pointer())
                .says(message)
                .affecting(Some(Audience::Only(other))),
        )
    } else if let Some((key, folder)) = elsewhere.first().filter(|_| is_one_folder(&placed)) {
        let is_copied = is_memroutes(subject.settings()) && folder.ends_with(&client.id);
        Some(match is_copied || is_in_other_home(folder) {
            true => other_machine(subject, *key, folder),
            false => subject
                .in_route(&ROUTE_OVERWRITTEN, &key.pointer())
                .says(format!(
                    "the route leads to {}, not to the client's folder",
                    subject.cx.spell(folder)
                )),
        })
    } else if has_strays {
        None
    } else {
        keys::flaw(subject).or_else(|| match placed[..] {
            [] => Some(missing(subject, client)),
            [(key, _)] => Some(subject.in_route(&ROUTE_INCOMPLETE, &key.pointer())),
            _ => None,
        })
    });
}

fn is_one_folder(placed: &[(Key, Option<std::path::PathBuf>)]) -> bool {
    placed
        .iter()
        .map(|(_, folder)| folder.as_deref().map(real))
        .collect::<BTreeSet<_>>()
        .len()
        == 1
}

fn missing(subject: &Subject, client: &Client) -> Finding {
    if !matches!(subject.standing, Standing::Inherited(_)) {
        return subject.in_route(&ROUTE_MISSING, "");
    }
    let finding = subject.in_route(&ROUTE_NOT_INHERITED, "");
    let is_worktree = subject
        .checkout
        .repo
        .as_ref()
        .is_some_and(|repo| repo.is_linked_worktree());
    match subject.cx.judge.verdict(&subject.layers, &client.folder) {
        Verdict::Routed => finding
            .says("this worktree has no route of its own, which Claude Code up to 2.1.210 needs")
            .lowered_to(Warning),
        _ => finding.says(format!(
            "this {} lacks the route of its repo",
            if is_worktree { "worktree" } else { "submodule" }
        )),
    }
}

/// Whether a folder that is not here lies in a home that is not the user's.
pub fn is_in_other_home(folder: &Path) -> bool {
    let is_ours = home().is_ok_and(|home| folder.starts_with(home));
    let parts: Vec<_> = folder
        .iter()
        .take(4)
        .filter_map(|part| part.to_str())
        .collect();
    let is_a_home = parts
        .iter()
        .take(3)
        .any(|part| ["home", "Users"].contains(part))
        || parts.get(1) == Some(&"root");
    is_a_home && !is_ours && !folder.is_dir()
}

pub fn other_machine(subject: &Subject, key: Key, folder: &Path) -> Finding {
    let message = format!(
        "the route leads to {}, of another machine or store",
        subject.cx.spell(folder)
    );
    subject
        .in_route(&ROUTE_OTHER_MACHINE, &key.pointer())
        .says(message)
}

/// The last word is the resolver's. What the machine's settings or a finding so far explain is left to those.
pub fn effect(subject: &Subject, client: &Client, found: &mut Vec<Finding>) -> Result<()> {
    let (cx, mut finding) = (subject.cx, effect_under(subject, &subject.layers, client)?);
    for account in &cx.accounts[1..] {
        let layers = Layers {
            surroundings: &account.surroundings,
            ..subject.layers.clone()
        };
        finding =
            finding.map_or_else(|| effect_under(subject, &layers, client), |it| Ok(Some(it)))?;
    }
    let is_explained = |it: &Finding| {
        it.check.id == ROUTE_BEATEN.id && found.iter().any(|it| it.severity == Error)
    };
    found.extend(finding.filter(|it| !is_explained(it)));
    Ok(())
}

fn effect_under(subject: &Subject, layers: &Layers, client: &Client) -> Result<Option<Finding>> {
    let judge = subject.cx.judge;
    if let Some(layer) = layers.index_withheld_by(judge.foremost())? {
        let pointer = "/permissions/blockReadsOutsideWorkingDirectories";
        let mut finding = finding_in(layer, pointer, &INDEX_WITHHELD, subject.concern());
        if !layer.scope.is_in_repo() {
            finding = subject
                .at_root(&INDEX_WITHHELD)
                .says(format!("{}: it is on in {layer}", INDEX_WITHHELD.summary));
        }
        return Ok(Some(finding.advise(
            "switch it off, or make the local file a plain, untracked file in a repo",
        )));
    }
    if !matches!(
        judge.verdict(layers, &client.folder),
        Verdict::Astray { .. }
    ) {
        return Ok(None);
    }
    let resolutions = judge
        .versions()
        .into_iter()
        .map(|version| layers.resolve(version));
    let mut astray =
        resolutions.filter(|it| it.folder.as_deref().map(real).as_ref() != Some(&client.folder));
    let Some(resolution) = astray.find(|it| {
        it.winner()
            .is_none_or(|winner| winner.layer.scope.is_in_repo())
    }) else {
        return Ok(None);
    };
    let explain = format!("memroute status {}", argument(&subject.checkout.root));
    Ok(Some(match (resolution.winner(), &resolution.folder) {
        (Some(winner), None) => finding_in(
            winner.layer,
            &winner.key.pointer(),
            &MEMORY_OFF,
            subject.concern(),
        )
        .says(format!("{} switches memory off", winner.key))
        .advise("remove the key, or accept this finding"),
        (Some(winner), Some(_)) if is_reported_at_main(subject, winner.layer, client) => {
            return Ok(None);
        }
        (Some(winner), Some(folder)) => subject
            .at_root(&ROUTE_BEATEN)
            .says(format!(
                "{winner} sends memory to {}",
                subject.cx.spell(folder)
            ))
            .run(explain),
        (None, _) => subject.at_root(&ROUTE_BEATEN).run(explain),
    }))
}

/// A main checkout that has lost its way takes its worktrees along, and mending it mends them.
fn is_reported_at_main(subject: &Subject, winner: &Layer, client: &Client) -> bool {
    let main = subject
        .cx
        .records
        .assignments
        .get(subject.checkout.project_root());
    winner.scope == Scope::MainLocal
        && main.is_some_and(|it| it.client.as_ref() == Some(&client.id))
}

/// A client's folder is one cause, however many checkouts lead there.
pub fn folders(cx: &Context, examined: &[Examined], found: &mut Vec<Finding>) {
    let in_use: BTreeSet<_> = examined
        .iter()
        .filter_map(|it| it.client.as_ref())
        .collect();
    for client in in_use
        .into_iter()
        .filter_map(|id| cx.store.client(id))
        .filter(|it| !it.folder.is_dir())
    {
        let finding = FOLDER_GONE
            .at(Concern::Client(client.id), &client.folder)
            .says("the client's folder is gone");
        found.push(match cx.store.root.join(".git").exists() {
            true => finding
                .advise("restore it from the store's history:")
                .run("memroute sync"),
            false => finding.mended_by(Fix::safe(Edit::CreateFolder(client.folder))),
        });
    }
}
