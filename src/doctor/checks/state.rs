//! memroute's own state, and what the audit could not look at.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use super::Examined;
use super::subject::Subject;
use crate::claude::{Settings, rules};
use crate::doctor::Severity::{Error, Note, Warning};
use crate::doctor::context::Context;
use crate::doctor::fix::Edit;
use crate::doctor::survey::Survey;
use crate::doctor::{Check, Concern, Finding, Fix};
use crate::error::Result;
use crate::fs::path::{argument, real};
use crate::route::{Checkout, LocalFile, destinations};
use crate::store::assignment::Assignment;
use crate::store::{Audience, MANIFEST_FILE, Preferences, State, Store};

pub const CHECKS: &[&Check] = &[
    &UNCHECKED,
    &ROOT_GONE,
    &STATE_DAMAGED,
    &STORE_FORGOTTEN,
    &STORE_MISSING,
];

pub const UNCHECKED: Check = Check {
    id: "unchecked",
    severity: Warning,
    summary: "something could not be checked",
    explanation: "A folder or file could not be read, or a program gave no answer. What is in there may be fine or \
        may leak, so it does not count as a pass.\n\n\
        Remove the cause, or accept the finding for a folder that you know to hold no checkout.",
};

const ROOT_GONE: Check = Check {
    id: "root-gone",
    severity: Note,
    summary: "a folder that was audited before is not there",
    explanation: "doctor remembers each root that you give it. This one was deleted or moved, or lies on a disk that \
        is not mounted.\n\nGive doctor the new place as a root. If it is gone for good, accept the finding.",
};

const STATE_DAMAGED: Check = Check {
    id: "state-damaged",
    severity: Error,
    summary: "a file of memroute's machine state is damaged",
    explanation: "Other commands stop at a damaged record, since they cannot tell whose a checkout is.\n\n\
        `--fix` rebuilds it from the routes on disk. A checkout with a damaged record and no route stays unrouted \
        until you assign it, as you may have unassigned it. Damaged preferences cost the accepted findings, the rules \
        over paths outside the home, and the list of clients removed from this laptop alone. A file that a newer \
        memroute wrote is never touched.",
};

const STORE_FORGOTTEN: Check = Check {
    id: "store-forgotten",
    severity: Error,
    summary: "routes lead to a store that memroute has lost track of",
    explanation: "The place of a store outside the default folder is part of the machine state, and that was lost. \
        The routes still work, but nothing syncs or guards them.\n\n\
        `--fix` uses that store again. If the routes lead to several, choose one with `memroute init --store`.",
};

const STORE_MISSING: Check = Check {
    id: "store-missing",
    severity: Error,
    summary: "the store is not there",
    explanation: "Checkouts are assigned, but the store or its `memroute.json` is gone. It may lie on a disk that is \
        not mounted. Claude Code would make the clients' folders anew, and start with no notes.\n\n\
        Mount the disk, point to the store with `memroute init --store`, or fetch it with `memroute init --remote`.",
};

pub fn damaged_preferences(state: &State) -> Finding {
    STATE_DAMAGED
        .at(Concern::Machine, &state.preferences_file())
        .mended_by(Fix::safe(Edit::SavePreferences))
}

pub fn is_store_missing(cx: &Context) -> bool {
    let is_expected = || {
        cx.records
            .assignments
            .values()
            .any(|it| it.client.is_some())
    };
    !cx.store.exists() && (cx.store.preferences.store.is_some() || is_expected())
}

/// Goes on with the store that the routes lead to, where the state no longer says which.
pub fn recover_store(cx: &mut Context, survey: &Survey) -> Result<()> {
    if cx.store.exists() || cx.store.preferences.store.is_some() {
        return Ok(());
    }
    let stores: BTreeSet<PathBuf> = survey
        .checkouts
        .par_iter()
        .filter_map(|it| store_of(cx, &it.checkout))
        .collect();
    let is_certain = stores.len() == 1;
    for root in stores {
        let finding = STORE_FORGOTTEN.at(Concern::Machine, &root);
        if !is_certain {
            cx.state_findings
                .push(finding.run(format!("memroute init --store {}", argument(&root))));
            continue;
        }
        let preferences = Preferences {
            store: Some(root.clone()),
            ..cx.store.preferences.clone()
        };
        cx.use_store(Store::at(&cx.store.state, root, preferences)?)?;
        cx.state_findings = vec![finding.mended_by(Fix::safe(Edit::SavePreferences))];
    }
    Ok(())
}

/// The store that a route leads to, if this machine's memroute wrote it and no repo brought it.
fn store_of(cx: &Context, checkout: &Checkout) -> Option<PathBuf> {
    let file = Settings::load(&checkout.local_file());
    let settings = file.document()?.value();
    let store = real(destinations(settings).first()?.parent()?);
    let own_rule = rules::below("Read", &cx.store.state.dir);
    let is_tracked = |(repo, file)| {
        crate::git::visibility::is_tracked(&repo, Path::new::<PathBuf>(&file)) != Ok(false)
    };
    (settings["permissions"]["deny"]
        .as_array()?
        .iter()
        .any(|rule| *rule == own_rule)
        && store.join(MANIFEST_FILE).is_file()
        && !store.starts_with(&checkout.root)
        && !LocalFile::of(checkout).seen_by.is_some_and(is_tracked))
    .then_some(store)
}

/// A checkout with a damaged record and no route. The record may have said that it is to have none.
pub fn forgotten(subject: &Subject) -> Finding {
    let checkout = subject.checkout;
    let declined = Assignment {
        identity: checkout.remotes().unwrap_or_default().identity,
        born: checkout.born(),
        since: Timestamp::now(),
        ..Assignment::without_client(checkout.root.clone())
    };
    let message =
        "its record is damaged and it has no route, so it stays unrouted until you assign it";
    subject
        .at_root(&STATE_DAMAGED)
        .says(message)
        .mended_by(Fix::safe(Edit::Record(declined.into())))
}

pub fn check(cx: &Context, survey: &Survey, examined: &[Examined], found: &mut Vec<Finding>) {
    if is_store_missing(cx) {
        let advice =
            "mount its disk, or run `memroute init --store DIR` or `memroute init --remote URL`";
        found.push(
            STORE_MISSING
                .at(Concern::Machine, &cx.store.root)
                .advise(advice),
        );
    }
    if let Err(error) = &cx.claims {
        let finding = UNCHECKED.at(Concern::Machine, &cx.store.manifest_file());
        found.push(
            finding
                .because(error)
                .advise("no rule routes anything until `memroute rule remove` takes it out"),
        );
    }
    let lost = survey
        .lost_roots
        .iter()
        .map(|root| ROOT_GONE.at(Concern::Unassigned, root));
    found.extend(
        lost.map(|finding| finding.advise("give doctor its new place, or accept this finding")),
    );
    unreadable(survey, examined, found);
    found.extend(
        cx.records
            .unreadable
            .iter()
            .map(|(file, error)| UNCHECKED.at(Concern::Machine, file).because(error)),
    );
    if !cx.records.damaged.is_empty() {
        damaged(cx, examined, found);
    }
}

fn unreadable(survey: &Survey, examined: &[Examined], found: &mut Vec<Finding>) {
    let owners: HashMap<&Path, _> = examined
        .iter()
        .map(|it| (it.checkout.root.as_path(), &it.likely))
        .collect();
    for (path, error) in &survey.unreadable {
        let owner = path.ancestors().find_map(|folder| owners.get(folder));
        let finding = UNCHECKED
            .at(owner.and_then(|it| it.as_ref()).into(), path)
            .because(error);
        // Outside any checkout, it may hide one of anyone's.
        found.push(finding.affecting(owner.is_none().then_some(Audience::Everyone)));
    }
}

/// The damaged records that no checkout's own fix replaces.
fn damaged(cx: &Context, examined: &[Examined], found: &mut Vec<Finding>) {
    let is_rewritten = |it: &&Examined| {
        it.findings
            .iter()
            .filter_map(Finding::safe_fix)
            .any(Fix::writes_record)
    };
    let file_of = |it: &Examined| cx.store.state.assignment_file(&it.checkout.root);
    let rewritten: HashSet<PathBuf> = examined.iter().filter(is_rewritten).map(file_of).collect();
    for file in cx.records.damaged.difference(&rewritten) {
        found.push(
            STATE_DAMAGED
                .at(Concern::Machine, file)
                .mended_by(Fix::safe(Edit::RemoveDamaged(file.clone()))),
        );
    }
}
