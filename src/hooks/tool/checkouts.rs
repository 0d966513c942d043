//! The checkouts of other clients.
//!
//! A path is judged by the checkout around it. Only a search needs the list of all checkouts, which
//! is one file. So does a search in the session's own checkout, where another may be nested.

use std::collections::BTreeSet;
use std::path::Path;

use super::{GuardContext, Objection, checkout_index, overlap};
use crate::shell::{Overlap, Reach};

pub(super) fn check(session: &GuardContext, reaches: &[Reach]) -> Option<Objection> {
    let folders: BTreeSet<&Path> = reaches
        .iter()
        .filter_map(|reach| reach.path.ancestors().find(|path| path.is_dir()))
        .collect();
    if folders
        .iter()
        .any(|folder| session.may_be_other_clients(folder))
    {
        return Some(Objection::Ask(
            "this call would reach into a checkout of another client.".into(),
        ));
    }

    let searches: Vec<&Reach> = reaches
        .iter()
        // Listing a folder shows the names of the checkouts in it, but nothing of what they hold.
        .filter(|reach| reach.descends() && reach.path.is_dir())
        .collect();
    if searches.is_empty() {
        return None;
    }
    let Some(checkouts) = session.cleared(checkout_index::load(&session.state)) else {
        // A damaged record must not stop the work in the client's own checkout.
        let is_outside = |search: &&Reach| !search.path.starts_with(&session.checkout.root);
        return searches
            .iter()
            .any(is_outside)
            .then(Objection::broad_search);
    };
    let is_searched = |checkout: &Path| {
        let gets_in = |search: &&Reach| overlap(search, checkout) == Some(Overlap::FromAbove);
        searches.iter().any(gets_in) && checkout.is_dir()
    };
    checkouts
        .iter()
        .filter(|(client, _)| !session.is_for(client))
        .flat_map(|(_, checkouts)| checkouts)
        .any(|checkout| is_searched(checkout))
        .then(Objection::broad_search)
}
