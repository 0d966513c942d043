//! The `deny-gap` check.

use std::path::{Path, PathBuf};

use crate::claude::rules;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::MachineFacts;
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::fs::path::{real, show};
use crate::fs::tree;
use crate::store::{Audience, Client};

pub static CHECK: Check = Check {
    id: "deny-gap",
    severity: Severity::Error,
    summary: "the deny rules miss a folder of the store",
    explanation: "Deny rules name no other client. They describe names that differ from the \
        client's own, and Claude Code matches them in any letter case. So they miss a folder \
        whose name differs from a client's only by case, and can miss one that belongs to no \
        client and has a similar name. They also miss the target of a link that leads out of the \
        store.\n\n\
        Rename the folder, or replace the link with the folder itself.",
    detectors: &[Detector::Machine(on_machine)],
};

fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let context = machine.context;
    let store = &context.store;
    let clients: Vec<Client> = store.clients().collect();
    let mut violations = Vec::new();
    for folder in tree::children(&store.root)?
        .iter()
        .filter(|entry| entry.is_dir())
    {
        let owner = store.client_at(folder).map(|client| client.id);
        let concern = Concern::from(owner.as_ref());
        // The disk may have a client's folder in another spelling, which the rules treat alike.
        let name = match &owner {
            Some(id) => id.as_str().into(),
            None => folder.file_name().unwrap_or_default().to_string_lossy(),
        };
        if owner.is_some() && folder.is_symlink() && !real(folder).starts_with(&store.root) {
            let message = format!(
                "this is a link to {}, which no deny rule covers",
                show(&real(folder))
            );
            violations.push(
                Violation::at(concern, folder)
                    .message(message)
                    .advise("replace the link with the folder itself"),
            );
        } else if owner.is_some()
            && let Some(link) = link_to_neighbour(&store.root, folder)
        {
            violations.push(
                Violation::at(concern, &link)
                    .message("this is a link to notes that are not this client's")
                    .advise("remove the link"),
            );
        } else if let Some(reader) = clients.iter().find(|client| {
            escapes_rules(client.id.as_str(), &name)
                || (owner.is_none() && needs_own_rule(client, &clients, &name))
        }) {
            let reader_name = context.redactor.client_name(&reader.id);
            violations.push(
                Violation::at(concern, folder)
                    .message(format!(
                        "the deny rules of {reader_name} cannot tell this folder from its own"
                    ))
                    .advise("rename or remove the folder")
                    .also_affects(Audience::Only(reader.id.clone())),
            );
        }
    }
    Ok(violations)
}

/// Returns `folder`, or a link directly in it, if that leads to another part of the store.
fn link_to_neighbour(store: &Path, folder: &Path) -> Option<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let links = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|entry| entry.path());
    std::iter::once(folder.to_owned())
        .chain(links)
        .find(|link| {
            let target = real(link);
            target.starts_with(store) && !target.starts_with(folder)
        })
}

/// Returns whether `reader`'s rules, which are made for the folders of `clients`, would need one
/// more rule to cover a folder with this name.
fn needs_own_rule(reader: &Client, clients: &[Client], name: &str) -> bool {
    let known = || clients.iter().map(|client| client.id.as_str());
    let own = reader.id.as_str();
    rules::all_but(&reader.folder, own, known().chain([name]))
        != rules::all_but(&reader.folder, own, known())
}

/// Returns whether the rules that deny every folder but `own` let the folder `other` through.
fn escapes_rules(own: &str, other: &str) -> bool {
    let own_lower = own.to_lowercase();
    let other_lower = other.to_lowercase();
    match own_lower
        .chars()
        .zip(other_lower.chars())
        .find(|(ours, theirs)| ours != theirs)
    {
        // No range covers a control character, or separates two characters above U+FFFF.
        Some((ours, theirs)) => theirs < ' ' || (ours.len_utf16() == 2 && theirs.len_utf16() == 2),
        None => own_lower == other_lower && own != other,
    }
}

#[cfg(test)]
mod tests {
    use super::escapes_rules;

    #[test]
    fn only_a_name_that_the_rules_cannot_describe_escapes() {
        for other in ["ACME", "ac\tme"] {
            assert!(escapes_rules("acme", other), "{other}");
        }
        for other in ["acme", "acme2", "acm", "globex"] {
            assert!(!escapes_rules("acme", other), "{other}");
        }
    }
}
