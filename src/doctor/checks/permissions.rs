//! The rules that let Claude Code into its client's folder, and keep it out of the others.

use std::path::Path;

use super::state::UNCHECKED;
use super::subject::{Subject, finding_in};
use crate::claude::rules;
use crate::doctor::Severity::{Error, Warning};
use crate::doctor::context::Context;
use crate::doctor::{Check, Concern, Finding};
use crate::fs::path::{home, real, show};
use crate::fs::tree;
use crate::route::{Route, listed_rules};
use crate::store::{Audience, Client};
use crate::text::count;

pub const CHECKS: &[&Check] = &[
    &DENY_MISSING,
    &ALLOW_MISSING,
    &PERMISSION_STALE,
    &PERMISSION_ONE_SLASH,
    &DENY_TOO_WIDE,
    &DENY_GAP,
];

const DENY_MISSING: Check = Check {
    id: "deny-missing",
    severity: Error,
    summary: "deny rules are missing, so other clients' notes can be read here",
    explanation: "A route denies `Read` on everything in the store but its own client's folder, and on memroute's \
        state. Without those rules, one broad allow rule or one approval lets Claude Code read another client's \
        notes.\n\n`--fix` puts them back.",
};

const ALLOW_MISSING: Check = Check {
    id: "allow-missing",
    severity: Warning,
    summary: "the allow rules for the client's folder are missing",
    explanation: "Without its `Read` and `Edit` rules, Claude Code up to 2.1.250 asks before it saves each note, and \
        saves none where nobody is there to answer.\n\n`--fix` puts them back.",
};

const PERMISSION_STALE: Check = Check {
    id: "permission-stale",
    severity: Warning,
    summary: "a permission rule of another or an earlier route is still there",
    explanation: "A stale allow rule may name another client, and with the sandbox on, rules are sent to the API. A \
        stale deny rule may shut Claude Code out of the client's own folder.\n\n\
        `--fix` removes them, and leaves every rule that is not about the store.",
};

const PERMISSION_ONE_SLASH: Check = Check {
    id: "permission-one-slash",
    severity: Warning,
    summary: "a permission rule starts its absolute path with one slash, so it matches nothing",
    explanation: "In a rule, one slash is relative to the settings file. An absolute path starts with two: \
        `Read(//home/me/notes/**)`. A deny rule with one slash protects nothing. Only rules about the store or the \
        checkout's memory folder are reported.\n\n\
        `--fix` replaces such rules in the route of an assigned checkout. Elsewhere, add the slash.",
};

const DENY_TOO_WIDE: Check = Check {
    id: "deny-too-wide",
    severity: Warning,
    summary: "a deny rule of yours covers a client's own folder, so its notes cannot be opened or saved",
    explanation: "A deny rule beats every allow rule, so `Read(~/.local/**)` shuts Claude Code out of a store in \
        `~/.local`. Only rules of the form `FOLDER/**` are recognised.\n\n\
        Narrow the rule, or take the store out of its reach with `memroute store move`.",
};

const DENY_GAP: Check = Check {
    id: "deny-gap",
    severity: Error,
    summary: "the deny rules miss a folder of the store",
    explanation: "Deny rules name no other client: they spell out \"all but this folder\", and Claude Code matches \
        them in any letter case. So they miss a folder whose name differs from a client's only by case or by a \
        control character, and the target of a folder that is a link out of the store.\n\n\
        Rename the folder, or replace the link with the folder itself.",
};

/// One finding, the gravest, since one fix mends them all.
pub fn of_route(subject: &Subject, client: &Client, found: &mut Vec<Finding>) {
    let (route, settings) = (&subject.cx.routes[&client.id], subject.settings());
    let (missing, stale) = (route.missing_rules(settings), route.stale_rules(settings));
    let denies = missing.iter().filter(|(list, _)| *list == "deny").count();
    let one_slash = one_slash(subject).next();
    found.extend(match one_slash {
        Some(rule) if stale.contains(&rule) => {
            Some(subject.in_route(&PERMISSION_ONE_SLASH, &pointer(subject, rule)))
        }
        _ if stale.iter().any(|(_, rule)| rules::has_wide_class(rule)) => Some(
            subject
                .in_route(&PERMISSION_STALE, "/permissions/deny")
                .says("the route was written by an earlier memroute, and lacks the newer rules"),
        ),
        _ if denies > 0 => Some(subject.in_route(&DENY_MISSING, "/permissions/deny").says(
            format!(
                "the route lacks {}, so other clients' notes can be read here",
                count(denies, "deny rule")
            ),
        )),
        _ if !stale.is_empty() => {
            Some(subject.in_route(&PERMISSION_STALE, &pointer(subject, stale[0])))
        }
        _ if !missing.is_empty() => Some(
            subject
                .in_route(&ALLOW_MISSING, Route::list_pointer(missing[0].0).as_str())
                .says(format!(
                    "the route lacks `{}` in `{}`",
                    missing[0].1, missing[0].0
                )),
        ),
        _ => None,
    });
    found.extend(
        one_slash
            .filter(|rule| !stale.contains(rule))
            .map(|rule| by_hand(subject, rule)),
    );
    for layer in subject.layers.strongest_first() {
        let denied = layer
            .get("/permissions/deny")
            .and_then(|it| it.as_array())
            .into_iter()
            .flatten();
        let covers = |rule: &str| {
            !stale.contains(&("deny", rule)) && rules::covers(rule, &client.folder, home().ok())
        };
        if let Some(at) = denied
            .clone()
            .position(|rule| rule.as_str().is_some_and(covers))
        {
            let concern = if layer.scope.is_in_repo() {
                subject.concern()
            } else {
                Concern::Machine
            };
            let finding = finding_in(
                layer,
                &format!("/permissions/deny/{at}"),
                &DENY_TOO_WIDE,
                concern,
            );
            found.push(finding.advise("narrow the rule, or run `memroute store move DIR`"));
        }
    }
}

pub fn hand_made(subject: &Subject, found: &mut Vec<Finding>) {
    if !subject.folders.is_empty() && subject.standing.client().is_none() {
        found.extend(one_slash(subject).map(|rule| by_hand(subject, rule)));
    }
}

fn pointer(subject: &Subject, (list, rule): (&str, &str)) -> String {
    let position = listed_rules(subject.settings(), list).position(|listed| listed == rule);
    format!("{}/{}", Route::list_pointer(list), position.unwrap_or(0))
}

fn by_hand(subject: &Subject, rule: (&str, &str)) -> Finding {
    finding_in(
        subject.local(),
        &pointer(subject, rule),
        &PERMISSION_ONE_SLASH,
        subject.concern(),
    )
    .advise("start the path with two slashes")
}

/// The rules that mean a memory folder or its neighbours, and say so with one slash.
fn one_slash<'a>(subject: &'a Subject) -> impl Iterator<Item = (&'static str, &'a str)> {
    let stores = subject
        .folders
        .iter()
        .filter_map(|folder| folder.parent())
        .filter(|it| it.parent().is_some());
    let stores: Vec<&Path> = stores.chain([subject.cx.store.root.as_path()]).collect();
    let is_mistaken = move |rule: &str| {
        let path = rules::subject(rule)
            .filter(|path| !path.starts_with("//") && !rule.starts_with("Bash("));
        path.is_some_and(|path| {
            stores
                .iter()
                .any(|store| Path::new(path).starts_with(store))
        })
    };
    let listed =
        |list: &'static str| listed_rules(subject.settings(), list).map(move |rule| (list, rule));
    ["deny", "allow"]
        .into_iter()
        .flat_map(listed)
        .filter(move |(_, rule)| is_mistaken(rule))
}

pub fn of_store(cx: &Context, found: &mut Vec<Finding>) {
    let root = &cx.store.root;
    let entries = match tree::children(root) {
        Ok(entries) => entries,
        Err(error) => return found.push(UNCHECKED.at(Concern::Machine, root).because(&error)),
    };
    let clients: Vec<Client> = cx.store.clients().collect();
    for entry in entries.iter().filter(|entry| entry.is_dir()) {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let owner = cx
            .store
            .id_at(entry)
            .filter(|id| cx.store.client(id).is_some());
        let finding = DENY_GAP.at(owner.as_ref().into(), entry);
        if owner.is_some() && entry.is_symlink() && !real(entry).starts_with(root) {
            let message = format!(
                "this is a link to {}, which no deny rule covers",
                show(&real(entry))
            );
            found.push(
                finding
                    .says(message)
                    .advise("replace the link with the folder itself"),
            );
        } else if let Some(link) = owner.as_ref().and_then(|_| link_to_neighbour(root, entry)) {
            let finding = DENY_GAP.at(owner.as_ref().into(), &link);
            found.push(
                finding
                    .says("this is a link to notes that are not this client's")
                    .advise("remove the link"),
            );
        } else if let Some(reader) = clients
            .iter()
            .find(|client| escapes(client.id.as_str(), &name))
        {
            let message = format!(
                "the deny rules of {} cannot tell this folder from its own",
                cx.name(&reader.id)
            );
            let affected = Audience::Only(reader.id.clone());
            found.push(
                finding
                    .says(message)
                    .advise("rename or remove the folder")
                    .affecting(Some(affected)),
            );
        }
    }
}

/// The client's folder, or an entry in it, that leads to another part of the store.
fn link_to_neighbour(store: &Path, folder: &Path) -> Option<std::path::PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let links = entries
        .filter(|it| it.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|it| it.path());
    let leaves = |link: &std::path::PathBuf| {
        real(link).starts_with(store) && !real(link).starts_with(folder)
    };
    std::iter::once(folder.to_owned()).chain(links).find(leaves)
}

/// Whether the rules that deny all but `own` let `other` through.
fn escapes(own: &str, other: &str) -> bool {
    let (ours, theirs) = (own.to_lowercase(), other.to_lowercase());
    match ours
        .chars()
        .zip(theirs.chars())
        .find(|(ours, theirs)| ours != theirs)
    {
        // No range covers a control character, or tells two characters of two UTF-16 units apart.
        Some((ours, theirs)) => theirs < ' ' || (ours.len_utf16() == 2 && theirs.len_utf16() == 2),
        None => ours == theirs && own != other,
    }
}
