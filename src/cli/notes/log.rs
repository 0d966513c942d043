use std::cmp::Reverse;

use serde_json::json;

use super::scope;
use crate::cli::sync::described;
use crate::cli::ui::{self, BOLD, DIM, Line, WARNING};
use crate::cli::{Outcome, completions};
use crate::error::Result;
use crate::store::{ClientName, State, Store};
use crate::sync::notes::{History, note_path};

/// Show what changed, when, and on which laptop
#[derive(clap::Args)]
pub struct Args {
    /// Only this client
    #[arg(add = completions::clients())]
    client: Option<ClientName>,
    /// The same, spelled as for the other verbs
    #[arg(
        long = "client",
        value_name = "CLIENT",
        conflicts_with = "client",
        hide = true
    )]
    named: Option<ClientName>,
    /// Only changes to this note
    #[arg(long)]
    note: Option<String>,
    /// How many revisions to show
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    limit: usize,
    /// Print the revisions as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let name = args.client.as_ref().or(args.named.as_ref());
    let clients = scope::some(&store, name, name.is_none())?;
    let mut revisions = Vec::new();
    for client in &clients {
        let note = args
            .note
            .as_deref()
            .map(|note| note_path(client, note))
            .transpose()?;
        let all = History::of(&store, client)?.revisions.into_iter();
        revisions
            .extend(all.filter(|revision| note.as_ref().is_none_or(|note| revision.touches(note))));
    }
    if clients.len() > 1 {
        revisions.sort_by_key(|revision| Reverse(revision.time));
    }
    let left_out = revisions.drain(args.limit.min(revisions.len())..).count();
    if args.json {
        return ui::json(&json!({ "revisions": revisions })).map(|()| Outcome::Fine);
    }
    for revision in &revisions {
        let here = if revision.this_laptop {
            " (this laptop)"
        } else {
            ""
        };
        let title = Line::styled(
            DIM,
            format!(
                "{:.8}  {}  ",
                revision.id,
                revision.time.strftime("%F %R UTC")
            ),
        );
        let title = title
            .with(BOLD, &revision.client)
            .then(format!("  {}{here}", revision.laptop));
        ui::say(title.with(
            WARNING,
            if revision.synced {
                ""
            } else {
                "  snapshot only"
            },
        ));
        revision
            .changes
            .iter()
            .for_each(|change| ui::say(format!("  {}", described(change))));
    }
    if left_out > 0 {
        ui::note(format!("{left_out} more; raise --limit to see them"));
    } else if revisions.is_empty() {
        ui::say("There is no history yet. `memroute sync` records it.");
    }
    Ok(Outcome::Fine)
}
