//! `memroute notes log`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use super::scope;
use super::typed::TypedNote;
use crate::claude::Caller;
use crate::cli::sync::described;
use crate::cli::ui::{self, BOLD, DIM, Line, WARNING};
use crate::cli::{Outcome, completions};
use crate::error::Result;
use crate::store::{ClientName, State, Store};
use crate::sync::notes::{History, HistoryFilter, Revision};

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
    /// Your personal notes
    #[arg(long, conflicts_with_all = ["client", "named"])]
    personal: bool,
    /// Only changes to this note
    #[arg(long)]
    note: Option<PathBuf>,
    /// How many revisions to show
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    limit: usize,
    /// Print the revisions as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let name = scope::name(args.personal, args.client.as_ref().or(args.named.as_ref()));
    let mut filter = HistoryFilter {
        notes: BTreeMap::new(),
        limit: args.limit,
    };
    let clients = match &args.note {
        Some(typed) => {
            let typed = TypedNote {
                store: &store,
                typed,
                client: name,
                client_flag: "--client",
            };
            let (client, note) =
                typed.find_also_among(|client| History::paths_of(&store, client))?;
            filter.notes.insert(client.id.clone(), note);
            vec![client]
        }
        None => scope::some(&store, name.as_ref(), name.is_none())?,
    };
    let history = History::of(&store, &clients, &filter)?;
    if args.json {
        ui::json(&json!({ "revisions": history.revisions }))?;
        return Ok(Outcome::Fine);
    }
    for revision in &history.revisions {
        ui::say(title(&store, revision));
        for change in &revision.changes {
            ui::say(format!("  {}", described(change)));
        }
    }
    if history.has_more {
        ui::note("there are more; raise --limit to see them");
    } else if history.revisions.is_empty() {
        ui::say("There is no history yet. `memroute sync` records it.");
    }
    Ok(Outcome::Fine)
}

fn title(store: &Store, revision: &Revision) -> Line {
    let time = revision.time.strftime("%F %R UTC");
    let mut title = Line::styled(DIM, format!("{:.8}  {time}  ", revision.id))
        .with(BOLD, &revision.client)
        .then(format!("  {}", laptop_name(store, &revision.laptop)));
    if revision.this_laptop {
        title = title.then(" (this laptop)");
    }
    if !revision.synced {
        title = title.with(WARNING, "  snapshot only");
    }
    title
}

/// A laptop may be named after a client, so Claude Code is shown only its label.
fn laptop_name<'a>(store: &'a Store, label: &'a str) -> &'a str {
    match store.manifest.laptops.get(label) {
        Some(entry) if Caller::current() == Caller::Person => {
            entry.name.as_deref().unwrap_or(label)
        }
        _ => label,
    }
}
