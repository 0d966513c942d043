use serde::Serialize;

use super::ui::{self, BOLD, DIM, Line, WARNING};
use super::{Outcome, audience};
use crate::error::Result;
use crate::fs::path::show;
use crate::notes::index::Index;
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientName, MemoryFolder, State, Store};
use crate::sync::{self, ClientStatus};
use crate::text::count;

/// Show each client with its checkouts, its notes, how full its index is and what is unsynced
#[derive(clap::Args)]
pub struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    name: ClientName,
    folder: std::path::PathBuf,
    checkouts: Vec<std::path::PathBuf>,
    notes: usize,
    /// The share of what Claude Code loads that the index takes up.
    index_percent: usize,
    remote: Option<String>,
    /// The files that differ from the remote's, or without one from the last snapshot.
    unsynced: usize,
    last_synced: Option<jiff::Timestamp>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let (store, audience, assignments) = (
        Store::open(&state)?,
        audience::current(&state)?,
        state.assignments()?,
    );
    let clients = store.clients().filter(|client| audience.admits(&client.id));
    let mut standing = if store.exists() {
        sync::status(&store)?.clients
    } else {
        Default::default()
    };
    let mut rows = clients
        .map(|client| {
            row(
                standing.remove(&client.id).unwrap_or_default(),
                client,
                &assignments,
            )
        })
        .collect::<Result<Vec<_>>>()?;
    rows.sort_by_key(|row| row.name.as_str().to_lowercase());
    if args.json {
        ui::json(&serde_json::json!({ "store": store.root.to_string_lossy(), "clients": rows }))?;
    } else if rows.is_empty() {
        ui::say("There are no clients yet.");
        ui::hint("run `memroute assign CLIENT` in one of a client's repos");
    } else {
        rows.iter().for_each(print);
    }
    Ok(Outcome::Fine)
}

fn row(standing: ClientStatus, client: Client, assignments: &[Assignment]) -> Result<Row> {
    let folder = MemoryFolder::list(&client.folder)?;
    let own = assignments
        .iter()
        .filter(|it| it.client.as_ref() == Some(&client.id));
    Ok(Row {
        checkouts: own.map(|it| it.checkout.clone()).collect(),
        notes: folder.notes.len(),
        index_percent: Index::parse(&folder.index_text()?).load().percent,
        remote: standing.remote,
        unsynced: standing.unsynced,
        last_synced: standing.last_converged,
        name: client.name,
        folder: client.folder,
    })
}

fn print(row: &Row) {
    let index_style = if row.index_percent > 100 {
        WARNING
    } else {
        DIM
    };
    let line = Line::styled(BOLD, &row.name).with(DIM, format!("  {}, ", count(row.notes, "note")));
    let line = line.with(index_style, format!("index {}% full", row.index_percent));
    ui::say(match (&row.remote, row.unsynced) {
        (None, _) => line,
        (Some(_), 0) => line.with(DIM, ", nothing unsynced"),
        (Some(_), changes) => line
            .with(DIM, ", ")
            .with(WARNING, format!("{} unsynced", count(changes, "change"))),
    });
    for checkout in &row.checkouts {
        ui::say(
            Line::from(format!("  {}", show(checkout)))
                .with(WARNING, if checkout.is_dir() { "" } else { " (gone)" }),
        );
    }
}
