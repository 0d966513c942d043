use rayon::prelude::*;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::scope;
use crate::cli::ui::{self, DIM, Line};
use crate::cli::{Outcome, completions};
use crate::error::Result;
use crate::store::{Client, ClientName, MemoryFolder, NoteFile, State, Store};

/// Find text in a client's notes, whatever its case
///
/// It exits 1 if nothing is found.
#[derive(clap::Args)]
pub struct Args {
    /// Plain text, not a pattern
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: String,
    /// Whose notes [default: the client of this checkout]
    #[arg(long, add = completions::clients())]
    client: Option<ClientName>,
    /// Every client's notes
    #[arg(long, conflicts_with = "client")]
    all: bool,
    /// Print the matches as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Match {
    client: ClientName,
    note: String,
    line: usize,
    text: String,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let wanted = folded(&args.text);
    let mut matches = Vec::new();
    for client in scope::some(&store, args.client.as_ref(), args.all)? {
        let files: Vec<NoteFile> = MemoryFolder::list(&client.folder)?.files().collect();
        let found = files
            .par_iter()
            .map(|file| search(&client, file, &wanted))
            .collect::<Result<Vec<_>>>()?;
        matches.extend(found.into_iter().flatten());
    }
    if args.json {
        ui::json(&serde_json::json!({ "matches": matches }))?;
    } else {
        for it in &matches {
            let client = if args.all {
                format!("{}: ", it.client)
            } else {
                String::new()
            };
            ui::verbatim(
                Line::styled(DIM, format!("{client}{}:{}: ", it.note, it.line)).then(&it.text),
            );
        }
    }
    Ok(Outcome::fine_if(!matches.is_empty()))
}

fn folded(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.to_lowercase().nfc().collect()
    }
}

fn search(client: &Client, file: &NoteFile, wanted: &str) -> Result<Vec<Match>> {
    let text = file.text()?;
    let found = text
        .lines()
        .zip(1..)
        .filter(|(text, _)| !text.contains('\0') && folded(text).contains(wanted));
    let describe = |(text, line): (&str, usize)| Match {
        client: client.name.clone(),
        note: file.name.clone(),
        line,
        text: text.trim().replace('\t', " "),
    };
    Ok(found.map(describe).collect())
}
