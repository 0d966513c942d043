//! The `permission-one-slash` check.

use std::path::Path;

use crate::claude::rules;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{CheckoutFacts, PermissionRule};
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::route::listed_rules;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "permission-one-slash",
    severity: Severity::Warning,
    summary: "a permission rule starts its absolute path with one slash, so it matches nothing",
    explanation: "In a permission rule, a path with one leading slash is relative to the settings \
        file. An absolute path starts with two: `Read(//home/me/notes/**)`. A deny rule with one \
        slash protects nothing. Only rules about the store or the checkout's memory folder are \
        reported.\n\n\
        `--fix` replaces such rules in the route of an assigned checkout. Elsewhere, add the \
        slash yourself.",
    detectors: &[
        Detector::Assigned(in_assigned),
        Detector::Unassigned(in_unassigned),
    ],
};

fn in_assigned(checkout: &CheckoutFacts, _: &Client) -> Result<Vec<Violation>> {
    let Some(rule) = mistaken_rules(checkout).into_iter().next() else {
        return Ok(vec![]);
    };
    if checkout.stale_rules.contains(&rule) {
        return Ok(vec![checkout.in_route(&rule.pointer(checkout.settings()))]);
    }
    Ok(vec![to_fix_by_hand(checkout, &rule)])
}

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    if checkout.routed_folders.is_empty() || checkout.ownership.client().is_some() {
        return Ok(vec![]);
    }
    Ok(mistaken_rules(checkout)
        .iter()
        .map(|rule| to_fix_by_hand(checkout, rule))
        .collect())
}

fn to_fix_by_hand(checkout: &CheckoutFacts, rule: &PermissionRule) -> Violation {
    let pointer = rule.pointer(checkout.settings());
    Violation::in_layer(checkout.concern(), checkout.layers.local(), &pointer)
        .advise("start the path with two slashes")
}

/// Whether `path` starts with `folder`, as the system spells it or as a rule does without its first slash.
fn leads_into(path: &Path, folder: &Path) -> bool {
    path.starts_with(folder) || path.starts_with(&rules::pattern(folder)[1..])
}

/// Returns the rules with one slash that name the store, a routed folder or one next to it.
fn mistaken_rules(checkout: &CheckoutFacts) -> Vec<PermissionRule> {
    let mut parents = vec![checkout.context.store.root.as_path()];
    parents.extend(
        checkout
            .routed_folders
            .iter()
            .filter_map(|folder| folder.parent())
            .filter(|parent| parent.parent().is_some()),
    );
    let mut mistaken = Vec::new();
    for list in ["deny", "allow"] {
        for rule in listed_rules(checkout.settings(), list) {
            if let Some(path) = rules::subject(rule)
                && !path.starts_with("//")
                && !rule.starts_with("Bash(")
                && parents
                    .iter()
                    .any(|parent| leads_into(Path::new(path), parent))
            {
                mistaken.push(PermissionRule::new((list, rule)));
            }
        }
    }
    mistaken
}
