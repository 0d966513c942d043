//! `memroute rule`.

use serde_json::json;

use super::changing::Changing;
use super::{Outcome, audience, completions, place, ui};
use crate::doctor::{self, RuleEffect};
use crate::error::Result;
use crate::fs::path::{argument, home, show};
use crate::plan::Plan;
use crate::redact::Redactor;
use crate::store::{Audience, ClientName, Pattern, State, Store};

/// Say which repos belong to a client, so that `doctor --fix` can route them
#[derive(clap::Subcommand)]
pub enum Verb {
    /// Give a client every unrouted checkout that a pattern matches
    ///
    /// A pattern covers the remote, in any form of its URL, or the path. `*` stays within one part
    /// of it, and `**` goes to any depth. Quote it, so that your shell leaves it alone. The client
    /// is created on first use. The checkouts that match are listed, and `memroute doctor --fix` or
    /// the start hook routes them.
    Add {
        /// Such as 'github.com/acme/*' or '~/work/acme/**'
        pattern: String,
        /// The client that those checkouts belong to
        #[arg(add = completions::clients())]
        client: ClientName,
        #[command(flatten)]
        changing: Changing,
    },
    /// Show the rules
    List {
        /// Print the rules as JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a rule; what it has routed stays routed
    Remove {
        /// The pattern, as `rule list` shows it
        pattern: String,
        #[command(flatten)]
        changing: Changing,
    },
}

pub fn run(verb: &Verb) -> Result<Outcome> {
    let state = State::locate()?;
    match verb {
        Verb::Add {
            pattern,
            client,
            changing,
        } => add(&state, &parse(pattern)?, client, *changing),
        Verb::List { json } => list(&state, *json),
        Verb::Remove { pattern, changing } => remove(&state, pattern, *changing),
    }
    .map(|()| Outcome::Fine)
}

fn parse(text: &str) -> Result<Pattern> {
    Pattern::parse(text, &place::absolute(".".as_ref())?, home()?)
}

fn add(state: &State, pattern: &Pattern, name: &ClientName, changing: Changing) -> Result<()> {
    let is_new = changing.carry_out(state, "rule add", || {
        let mut store = Store::open(state)?;
        let mut plan = Plan::default();
        let client = store.find_or_add(name, &mut plan)?;
        let is_new = store.add_rule(&client, pattern, &mut plan)?;
        Ok((plan, is_new))
    })?;
    if is_new == Some(false) {
        ui::say(format!("{name} has the rule {pattern} already."));
    }

    let matches = ui::while_showing("looking for checkouts", || {
        doctor::rule_matches(state, name, pattern)
    })?;
    if matches.is_empty() {
        ui::note("the rule matches no checkout that memroute can find on this laptop");
        return Ok(());
    }
    let mut rows = Vec::new();
    for (root, effect) in &matches {
        let effect = match effect {
            RuleEffect::WillRoute => "will be routed".into(),
            RuleEffect::AlreadyRouted => "routed already".into(),
            RuleEffect::OtherClient(owner) => format!("stays with {}", owner.name),
            RuleEffect::LeftAlone => "left as it is; see `memroute status`".into(),
        };
        rows.push(vec![show(root), effect]);
    }
    ui::table(&["MATCHES", "EFFECT"], &rows);
    if is_new.is_some()
        && matches
            .iter()
            .any(|(_, effect)| *effect == RuleEffect::WillRoute)
    {
        let root = pattern
            .folder(home()?)
            .map(|folder| format!(" {}", argument(&folder)));
        ui::hint(format!(
            "to route them now, run `memroute doctor --fix{}`",
            root.unwrap_or_default()
        ));
    }
    Ok(())
}

fn list(state: &State, as_json: bool) -> Result<()> {
    let (store, audience) = (Store::open(state)?, audience::current(state)?);
    let redactor = Redactor::new(&store, &audience);
    let mut rules = store.rules();
    rules.retain(|(client, pattern)| {
        audience.admits(&client.id) && redactor.allows(&pattern.to_string())
    });
    if as_json {
        let mut entries = Vec::new();
        for (client, pattern) in &rules {
            let syncs = pattern.is_portable();
            entries.push(json!({ "pattern": pattern, "client": client.name, "syncs": syncs }));
        }
        return ui::json(&json!({ "rules": entries }));
    }
    if rules.is_empty() {
        ui::say("There are no rules yet.");
        if audience == Audience::Everyone {
            ui::hint("to add one, run `memroute rule add 'github.com/acme/*' acme`");
        }
        return Ok(());
    }
    let rows = rules
        .iter()
        .map(|(client, pattern)| vec![pattern.to_string(), client.name.to_string()]);
    ui::table(&["PATTERN", "CLIENT"], &rows.collect::<Vec<_>>());
    Ok(())
}

fn remove(state: &State, text: &str, changing: Changing) -> Result<()> {
    let parsed = parse(text).ok();
    changing.carry_out(state, "rule remove", || {
        let mut plan = Plan::default();
        Store::open(state)?.remove_rule(text, parsed.as_ref(), &mut plan)?;
        Ok((plan, ()))
    })?;
    Ok(())
}
