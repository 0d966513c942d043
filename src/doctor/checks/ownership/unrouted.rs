//! The `unrouted` check.

use std::collections::BTreeSet;

use crate::client::import;
use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::fix::{Edit, Fix, Offer, RepoWithNotes};
use crate::doctor::violation::{Advice, Remedy, Severity, Violation};
use crate::error::Result;
use crate::fs::path::argument;
use crate::owner::{Checkout, Ownership};
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "unrouted",
    severity: Severity::Warning,
    summary: "the checkout belongs to a client, but has no route",
    explanation: "The checkout has the remote of a repo that you assigned, here or on another \
        laptop, or a rule matches it. A checkout that you unassigned is never reported, and \
        neither is one that matches no client.\n\n\
        `--fix` routes it, with its worktrees and submodules. If it already has notes, `--fix` asks \
        first, once for all such repos, and then imports the notes too. The question is there \
        because the path may have belonged to another client. If the remote does not tell owners \
        apart, as with CodeCommit, you must name the client.",
    detectors: &[Detector::Unassigned(in_unassigned)],
};

fn in_unassigned(checkout: &CheckoutFacts) -> Result<Vec<Violation>> {
    let message = match &checkout.ownership {
        Ownership::Claimed(client, reason) => format!(
            "it has no route, and {} says that it belongs to {}",
            reason.brief(),
            client.name
        ),
        Ownership::Possible(client, _) => format!(
            "it has no route, and its remote looks like a repo of {}, but may be another one",
            client.name
        ),
        _ => return Ok(vec![]),
    };
    let mut remedy = checkout.route_remedy();
    if let Ownership::Claimed(client, _) = &checkout.ownership
        && remedy.fix.is_some()
        && let Some(notes) =
            import::count_importable(&checkout.context.accounts, checkout.checkout)?
    {
        remedy = route_with_notes(checkout.checkout, client, notes);
    }
    Ok(vec![checkout.at_root().message(message).fixed_by(remedy)])
}

/// A route alone would keep the repo's notes from loading, so the two go together or not at all.
fn route_with_notes(checkout: &Checkout, client: &Client, notes: usize) -> Remedy {
    let repo = RepoWithNotes {
        root: checkout.project_root().to_owned(),
        client: client.name.clone(),
        notes,
    };
    let edit = Edit::Assign(checkout.clone(), client.name.clone());
    let command = format!(
        "memroute assign {} {}",
        client.name.argument(),
        argument(&checkout.root)
    );
    Remedy {
        fix: Some(Fix::offered(
            Offer::RouteWithNotes(BTreeSet::from([repo]).into()),
            edit,
        )),
        advice: vec![
            Advice::Do("it has notes, so route it and import them together:".into()),
            Advice::Run(command),
        ],
    }
}
