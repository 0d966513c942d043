use std::collections::HashMap;

use jiff::{Span, Timestamp};
use rayon::prelude::*;
use serde::Serialize;

use super::scope;
use crate::cli::{Outcome, completions, ui};
use crate::error::{Error, Result};
use crate::notes::index::Index;
use crate::notes::note::Note;
use crate::store::{Client, ClientName, MemoryFolder, NoteFile, State, Store};

/// Show a client's notes: their type, their age, and whether Claude Code sees them
#[derive(clap::Args)]
pub struct Args {
    /// Whose notes [default: the client of this checkout]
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
    /// Every client's notes
    #[arg(long, conflicts_with = "client")]
    all: bool,
    /// Only notes unchanged for this long, such as 90d, 6mo or 1y
    #[arg(long, value_name = "AGE", value_parser = cutoff)]
    older_than: Option<Timestamp>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    client: ClientName,
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    description: Option<String>,
    modified: Timestamp,
    indexed: bool,
    /// Its line is within the part of the index that Claude Code loads.
    loaded: bool,
}

/// A bare number counts days.
fn cutoff(age: &str) -> Result<Timestamp> {
    let invalid = |_| Error::new("write an age such as 90d, 6mo or 1y");
    let span: Span = age
        .parse()
        .or_else(|_| format!("{age}d").parse())
        .map_err(invalid)?;
    Ok(Timestamp::now()
        .to_zoned_datetime(jiff::tz::TimeZone::UTC)
        .checked_sub(span)
        .map_err(invalid)?
        .timestamp())
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let mut rows = Vec::new();
    for client in scope::some(
        &store,
        args.client.as_ref().or(args.named.as_ref()),
        args.all,
    )? {
        rows.extend(
            rows_of(&client)?
                .into_iter()
                .filter(|row| args.older_than.is_none_or(|time| row.modified < time)),
        );
    }
    if args.json {
        ui::json(&serde_json::json!({ "notes": rows }))?;
    } else if rows.is_empty() {
        ui::say("No notes.");
    } else {
        let skipped = usize::from(!args.all);
        let lines: Vec<Vec<String>> = rows
            .iter()
            .map(|row| cells(row)[skipped..].to_vec())
            .collect();
        ui::table(
            &["CLIENT", "NOTE", "TYPE", "AGE", "INDEX"][skipped..],
            &lines,
        );
    }
    Ok(Outcome::Fine)
}

fn rows_of(client: &Client) -> Result<Vec<Row>> {
    let folder = MemoryFolder::list(&client.folder)?;
    let index = Index::parse(&folder.index_text()?);
    let first_lines: HashMap<&str, usize> = index
        .entries()
        .iter()
        .rev()
        .map(|it| (it.target.as_str(), it.line))
        .collect();
    let cut = index.load().first_cut_line.unwrap_or(usize::MAX);
    let row = |file: &NoteFile| {
        let note = Note::parse(&if file.is_markdown() {
            file.text()?
        } else {
            String::new()
        });
        let line = first_lines.get(file.name.as_str());
        Ok(Row {
            client: client.name.clone(),
            name: file.name.clone(),
            kind: note.kind().map(str::to_owned),
            description: note.description().map(str::to_owned),
            // A sync gives a file a new time, so Claude Code's own stamp is the better witness.
            modified: note.modified().map_or_else(|| file.modified(), Ok)?,
            indexed: line.is_some(),
            loaded: line.is_some_and(|line| *line < cut),
        })
    };
    folder.notes.par_iter().map(row).collect()
}

fn cells(row: &Row) -> [String; 5] {
    let age = match Timestamp::now().duration_since(row.modified).as_hours() / 24 {
        ..1 => "today".into(),
        days @ ..90 => format!("{days}d"),
        days @ ..730 => format!("{}mo", days / 30),
        days => format!("{}y", days / 365),
    };
    let index = if row.loaded {
        "loaded"
    } else if row.indexed {
        "cut off"
    } else {
        "missing"
    };
    [
        row.client.to_string(),
        row.name.clone(),
        row.kind.clone().unwrap_or_else(|| "-".into()),
        age,
        index.into(),
    ]
}
