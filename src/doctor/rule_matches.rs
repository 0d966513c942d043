//! Which checkouts a rule matches, among those that an audit would look at.

use std::path::PathBuf;

use rayon::prelude::*;

use super::context::AuditContext;
use super::discovery::Discovery;
use crate::error::Result;
use crate::fs::path::home;
use crate::owner::{CheckoutNames, Ownership, RuleSet};
use crate::plan::Plan;
use crate::store::{Audience, Client, ClientName, Pattern, State};

/// What a rule means for a checkout that it matches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RuleEffect {
    /// `doctor --fix` or the start hook will route it to the rule's client.
    WillRoute,
    AlreadyRouted,
    /// It is this other client's, and stays so.
    OtherClient(Client),
    /// The user unassigned it, routed it by hand, or must say whose it is.
    LeftAlone,
}

/// The checkouts that `pattern` matches, in the order of their paths. The rule need not be saved.
pub fn rule_matches(
    state: &State,
    name: &ClientName,
    pattern: &Pattern,
) -> Result<Vec<(PathBuf, RuleEffect)>> {
    let mut context = AuditContext::load(state, &Audience::Everyone, false)?;
    let mut store = context.store.clone();
    let mut unused = Plan::default();
    let client = store.find_or_add(name, &mut unused)?;
    store.add_rule(&client, pattern, &mut unused)?;
    context.switch_store(store)?;

    let roots = Vec::from_iter(pattern.folder(home()?));
    let mut rule = RuleSet::default();
    rule.add(&client, pattern)?;
    let checkouts = Discovery::run(&context, &roots)?.checkouts.into_par_iter();
    // `doctor` reports a checkout that cannot be read.
    let matches = checkouts.filter_map(|found| {
        let checkout = found.checkout;
        let names = CheckoutNames::of(&checkout, &checkout.remotes().ok()?).ok()?;
        if rule.matching(&names).is_empty() {
            return None;
        }
        let ownership = context.owners.of(&checkout).ok()?;
        Some((checkout.root, effect(&ownership, &client)))
    });
    let mut matches: Vec<_> = matches.collect();
    matches.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(matches)
}

fn effect(ownership: &Ownership, client: &Client) -> RuleEffect {
    match ownership.client() {
        Some(owner) if owner != client => RuleEffect::OtherClient(owner.clone()),
        Some(_) if ownership.awaits_assignment() => RuleEffect::WillRoute,
        Some(_) => RuleEffect::AlreadyRouted,
        None => RuleEffect::LeftAlone,
    }
}
