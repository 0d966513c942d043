//! `memroute list`.

use serde_json::json;

use super::ui::{self, BOLD, DIM, Line, WARNING};
use super::{Outcome, audience};
use crate::client::summary::{ClientSummary, summaries};
use crate::error::Result;
use crate::fs::path::show;
use crate::store::{State, Store};
use crate::text::count;

/// Show each client with its checkouts, its notes, how full its index is and what is unsynced
#[derive(clap::Args)]
pub struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let store = Store::open(&state)?;
    let clients = summaries(&store, &audience::current(&state)?)?;
    if args.json {
        ui::json(&json!({ "store": store.root.to_string_lossy(), "clients": clients }))?;
    } else if clients.is_empty() {
        ui::say("There are no clients yet.");
        ui::hint("run `memroute assign CLIENT` in one of a client's repos");
    } else {
        clients.iter().for_each(print);
    }
    Ok(Outcome::Fine)
}

fn print(client: &ClientSummary) {
    let index_style = if client.index_percent > 100 {
        WARNING
    } else {
        DIM
    };
    let mut line = Line::styled(BOLD, &client.name)
        .with(DIM, format!("  {}, ", count(client.notes, "note")))
        .with(index_style, format!("index {}% full", client.index_percent));
    if client.remote.is_some() {
        line = with_sync_state(line, client);
    }
    ui::say(line);
    for checkout in &client.checkouts {
        let mut line = Line::from(format!("  {}", show(checkout)));
        if !checkout.is_dir() {
            line = line.with(WARNING, " (gone)");
        }
        ui::verbatim(line);
    }
}

fn with_sync_state(mut line: Line, client: &ClientSummary) -> Line {
    if client.unsynced == 0 && client.local_only == 0 {
        return line.with(DIM, ", nothing unsynced");
    }
    if client.unsynced > 0 {
        let changes = count(client.unsynced, "change");
        line = line
            .with(DIM, ", ")
            .with(WARNING, format!("{changes} unsynced"));
    }
    if client.local_only > 0 {
        let files = count(client.local_only, "file");
        line = line.with(DIM, format!(", {files} kept off the remote"));
    }
    line
}
