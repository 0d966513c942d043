//! The guards of each route, and the entries of `hooks install`.

use super::subject::{Subject, finding_in, settings};
use crate::claude::{Layer, Scope, Settings};
use crate::doctor::Severity::Warning;
use crate::doctor::context::Context;
use crate::doctor::standing::Standing;
use crate::doctor::{Check, Concern, Finding};
use crate::route::Account;
use crate::route::hook_entry::{self, GUARDS, USER_HOOKS};

pub const CHECKS: &[&Check] = &[
    &GUARDS_MISSING,
    &HOOKS_DISABLED,
    &HOOKS_STALE,
    &HOOKS_PARTIAL,
];

const GUARDS_MISSING: Check = Check {
    id: "guards-missing",
    severity: Warning,
    summary: "the route's guards are missing or out of date",
    explanation: "The guards are the hooks that block a prompt when the wrong client's memory is loaded, and a tool \
        call that reaches into another client's folder. Deny rules alone leave those holes open.\n\n\
        `--fix` writes them, except in a checkout that was assigned with `--no-guards`.",
};

const HOOKS_DISABLED: Check = Check {
    id: "hooks-disabled",
    severity: Warning,
    summary: "hooks are switched off, and the guards with them",
    explanation: "With `disableAllHooks`, or `allowManagedHooksOnly` in managed settings, Claude Code runs neither \
        the guards nor the automatic sync. Routes and deny rules still work.\n\n\
        Remove the key, or accept the finding.",
};

const HOOKS_STALE: Check = Check {
    id: "hooks-stale",
    severity: Warning,
    summary: "the hooks that sync notes are incomplete or out of date",
    explanation: "User settings hold entries of `memroute hooks install`, but not the ones that this memroute \
        writes. Notes may not sync by themselves.\n\n`memroute hooks install` renews them.",
};

const HOOKS_PARTIAL: Check = Check {
    id: "hooks-partial",
    severity: Warning,
    summary: "the hooks that sync notes are in another config folder, but not in this one",
    explanation: "Each `CLAUDE_CONFIG_DIR` has user settings of its own. Under this one, notes do not sync by \
        themselves.\n\n`memroute hooks install` covers every config folder that memroute has seen.",
};

const INSTALL: &str = "memroute hooks install";

fn wants_guards(subject: &Subject) -> bool {
    match &subject.standing {
        Standing::Assigned(_, assignment) => assignment.guards,
        _ => crate::route::wants_guards(subject.settings()),
    }
}

pub fn guards(subject: &Subject, found: &mut Vec<Finding>) {
    // Nearly every checkout has the same hooks as the first good one, and comparing is quicker than judging.
    let (settings, known) = (subject.settings(), &subject.cx.settled_guards);
    if !wants_guards(subject) || known.get() == Some(&settings["hooks"]) {
        return;
    }
    if hook_entry::are_settled(settings, &GUARDS) {
        known.get_or_init(|| settings["hooks"].clone());
    } else {
        found.push(subject.in_route(&GUARDS_MISSING, "/hooks"));
    }
}

/// The layer and key that switch hooks off. The strongest layer with a value decides.
fn switch<'a>(strongest_first: &[&'a Layer]) -> Option<(&'a Layer, &'static str)> {
    [
        ("/disableAllHooks", Scope::User),
        ("/allowManagedHooksOnly", Scope::Managed),
    ]
    .into_iter()
    .find_map(|(key, weakest)| {
        let layers = strongest_first
            .iter()
            .filter(|layer| layer.scope >= weakest);
        let (layer, is_on) = layers
            .into_iter()
            .find_map(|layer| Some((*layer, layer.get(key)?.as_bool()?)))?;
        is_on.then_some((layer, key))
    })
}

fn disabled((layer, key): (&Layer, &str), concern: Concern) -> Finding {
    let message = format!(
        "{} switches the guards and the automatic sync off",
        &key[1..]
    );
    finding_in(layer, key, &HOOKS_DISABLED, concern)
        .says(message)
        .advise("remove the key, or accept this finding")
}

pub fn switched_off(subject: &Subject, found: &mut Vec<Finding>) {
    let in_repo =
        switch(&subject.layers.strongest_first()).filter(|(layer, _)| layer.scope.is_in_repo());
    found.extend(
        in_repo
            .filter(|_| wants_guards(subject))
            .map(|switch| disabled(switch, subject.concern())),
    );
}

fn user_layer(account: &Account) -> Option<&Layer> {
    let layer = account
        .surroundings
        .layers
        .iter()
        .find(|layer| layer.scope == Scope::User);
    layer.filter(|layer| matches!(layer.settings, Settings::Absent | Settings::Loaded(_)))
}

pub fn of_accounts(cx: &Context, found: &mut Vec<Finding>) {
    let users = || {
        cx.accounts
            .iter()
            .filter(|account| account.config().dir.is_dir())
            .filter_map(user_layer)
    };
    let is_installed = users().any(|layer| hook_entry::has_any(settings(layer)));
    for layer in users()
        .filter(|layer| is_installed && !hook_entry::are_settled(settings(layer), &USER_HOOKS))
    {
        let check = if hook_entry::has_any(settings(layer)) {
            &HOOKS_STALE
        } else {
            &HOOKS_PARTIAL
        };
        found.push(finding_in(layer, "/hooks", check, Concern::Machine).run(INSTALL));
    }
    if is_installed
        || cx
            .records
            .assignments
            .values()
            .any(|it| it.client.is_some() && it.guards)
    {
        for account in &cx.accounts {
            let layers: Vec<&Layer> = account.surroundings.layers.iter().rev().collect();
            found.extend(switch(&layers).map(|switch| disabled(switch, Concern::Machine)));
        }
    }
}
