//! Keeping the deny rules of existing routes complete when a client is added.
//!
//! A route's rules cover nearly every other name from the start. Only a new client whose folder
//! starts and ends like an existing one needs another rule, in the routes of that existing client.

use std::collections::BTreeMap;

use super::LocalFile;
use super::wanted::{as_wanted, store_rules};
use crate::claude::Settings;
use crate::error::Result;
use crate::owner::Checkout;
use crate::owner::local_route;
use crate::plan::{Plan, SettingsEdit};
use crate::store::{ClientId, Manifest, Store};

/// Plans the rules that cover the clients which are in `after` but not yet in the store's manifest
/// file. The plan must be applied before any note of theirs is written.
pub fn cover_new_clients(store: &Store, after: &Manifest, plan: &mut Plan) -> Result<()> {
    let before = Manifest::load(&store.manifest_file())?.unwrap_or_default();
    let is_new = |client: &&ClientId| !before.clients.contains_key(client);
    let added: Vec<&ClientId> = after.clients.keys().filter(is_new).collect();
    if added.is_empty() {
        return Ok(());
    }
    let mut further_rules = BTreeMap::new();
    for client in before.clients.keys() {
        let standard = store_rules(&store.root, client, []);
        let mut rules = store_rules(&store.root, client, added.iter().copied());
        rules.retain(|rule| !standard.contains(rule));
        if !rules.is_empty() {
            further_rules.insert(client, rules);
        }
    }
    if further_rules.is_empty() {
        return Ok(());
    }
    // `doctor --fix` rebuilds a damaged record, and then writes its whole route.
    for (_, record) in store.state.assignment_files()? {
        if let Ok(assignment) = record
            && let Some(rules) = assignment
                .client
                .and_then(|client| further_rules.get(&client))
        {
            add_rules(&Checkout::at(&assignment.checkout), rules, plan)?;
        }
    }
    Ok(())
}

fn add_rules(checkout: &Checkout, rules: &[String], plan: &mut Plan) -> Result<()> {
    let file = LocalFile::of(checkout).path;
    let bytes = plan.read(&file)?;
    // A file that is broken or has no route needs a repair, which writes all the rules.
    let document = Settings::editable(&file, bytes.as_deref()).ok();
    let Some(document) = document.filter(|document| local_route::is_memroutes(document.value()))
    else {
        return Ok(());
    };
    let mut edit = SettingsEdit::new(&file, bytes, document, None);
    for rule in rules {
        edit.ensure(&as_wanted(("deny", rule)))?;
    }
    let rendered = edit.render()?;
    edit.write(rendered, plan)
}
