//! The installed Claude Code's own answer, for `--verify`.

use super::state::UNCHECKED;
use super::subject::Subject;
use crate::claude::Layers;
use crate::doctor::Severity::{Error, Note};
use crate::doctor::context::Context;
use crate::doctor::{Check, Concern, Finding};
use crate::fs::path::argument;
use crate::route::{Verdict, verify};
use crate::store::Client;

pub const CHECKS: &[&Check] = &[&VERIFY_FAILED, &VERIFY_UNTRUSTED];

const VERIFY_FAILED: Check = Check {
    id: "verify-failed",
    severity: Error,
    summary: "Claude Code itself names another folder than the client's",
    explanation: "By all that memroute knows the route works, yet the installed Claude Code disagrees. A release has \
        probably changed the rules.\n\n\
        Do no client's work with that version. Update memroute, or go back to a Claude Code that `memroute verify` \
        passes, and report the version.",
};

const VERIFY_UNTRUSTED: Check = Check {
    id: "verify-untrusted",
    severity: Note,
    summary: "Claude Code was not asked here, as you have not told it to trust this folder",
    explanation: "Asking starts Claude Code without its trust dialog, which would run a command that the repo's \
        settings name. The route was judged by memroute's own resolver only.\n\n\
        Start `claude` there once, and accept the dialog.",
};

pub fn availability(cx: &Context, found: &mut Vec<Finding>) {
    if let Some(Err(error)) = &cx.program {
        found.push(
            UNCHECKED
                .at(Concern::Machine, &cx.accounts[0].config().dir)
                .because(error),
        );
    }
}

pub fn ask(subject: &Subject, client: &Client, found: &mut Vec<Finding>) {
    let (cx, root) = (subject.cx, &subject.checkout.root);
    let Some(Ok(program)) = cx
        .program
        .as_ref()
        .filter(|_| cx.audience.admits(&client.id))
    else {
        return;
    };
    let trusting: Vec<_> = cx
        .accounts
        .iter()
        .filter(|it| it.projects().is_ok_and(|it| it.trusts(root)))
        .collect();
    if trusting.is_empty() {
        found.push(
            subject
                .at_root(&VERIFY_UNTRUSTED)
                .advise("start `claude` there once, and accept its trust dialog"),
        );
    }
    for account in trusting {
        // A route that is known to fail has its finding already.
        let layers = Layers {
            surroundings: &account.surroundings,
            ..subject.layers.clone()
        };
        if matches!(
            cx.judge.verdict(&layers, &client.folder),
            Verdict::Astray { .. }
        ) {
            continue;
        }
        match verify::ask(program, account, root, verify::DEFAULT_LIMIT) {
            Ok(answer) if verify::agrees(&answer, &client.folder) => {}
            Ok(answer) => {
                let uses = answer.folder.map_or("has memory off".into(), |it| {
                    format!("uses {}", cx.spell(&it))
                });
                let finding = subject
                    .at_root(&VERIFY_FAILED)
                    .says(format!("Claude Code itself says that it {uses}"));
                found.push(finding.run(format!("memroute status {}", argument(root))));
            }
            Err(error) => found.push(subject.at_root(&UNCHECKED).because(&error)),
        }
    }
}
