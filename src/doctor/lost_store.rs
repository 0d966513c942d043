//! Finds the store from the routes on disk, after memroute's state has lost its location.

use std::path::PathBuf;

use rayon::prelude::*;

use super::context::AuditContext;
use super::discovery::Discovery;
use crate::claude::{Settings, rules};
use crate::error::Result;
use crate::fs::path::real;
use crate::git::visibility;
use crate::owner::Checkout;
use crate::owner::local_route::destinations;
use crate::route::{LocalFile, listed_rules};
use crate::store::{MANIFEST_FILE, State, Store};

/// Sets `context.lost_stores`. If all routes lead to one store, the audit continues with it.
pub fn recover(context: &mut AuditContext, discovery: &Discovery) -> Result<()> {
    if context.store.exists() || context.store.preferences.store.is_some() {
        return Ok(());
    }
    let state = context.store.state.clone();
    context.lost_stores = discovery
        .checkouts
        .par_iter()
        .filter_map(|found| routed_store(&state, &found.checkout))
        .collect();
    if context.lost_stores.len() == 1
        && let Some(root) = context.lost_stores.first().cloned()
    {
        let mut preferences = context.store.preferences.clone();
        preferences.store = Some(root.clone());
        context.switch_store(Store::at(&state, root, preferences)?)?;
    }
    Ok(())
}

/// Returns the store that the checkout's route leads to, if memroute wrote that route on this
/// machine. A route or a store that came with the repo is not trusted.
fn routed_store(state: &State, checkout: &Checkout) -> Option<PathBuf> {
    let file = Settings::load(&checkout.local_file());
    let settings = file.document()?.value();
    let store = real(destinations(settings).first()?.parent()?);
    let state_rule = rules::below("Read", &state.dir);
    let was_written_here = listed_rules(settings, "deny").any(|rule| rule == state_rule);
    if !was_written_here || !store.join(MANIFEST_FILE).is_file() {
        return None;
    }
    let may_be_tracked = LocalFile::of(checkout)
        .seen_by
        .is_some_and(|(repo, file)| visibility::is_tracked(&repo, &file).unwrap_or(true));
    (!may_be_tracked && !store.starts_with(&checkout.root)).then_some(store)
}
