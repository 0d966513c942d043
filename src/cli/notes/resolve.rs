//! `memroute notes resolve`

use std::path::PathBuf;

use serde_json::json;

use super::whose::Whose;
use crate::cli::changing::Changing;
use crate::cli::{Outcome, ui};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::notes::merge::Clash;
use crate::store::{Client, State, Store};
use crate::sync::notes::{Keep, clashes, resolve};

/// Settle a note that has two versions, or list those that do
///
/// Where two laptops changed the same words, one version keeps the note's name and the other is
/// beside it as NAME.clash-XXXXXXXX.md. To combine them, edit the first and keep the original.
#[derive(clap::Args)]
pub struct Args {
    /// The note or its copy. Without one, every clash is listed
    note: Option<PathBuf>,
    /// Which version stays. With both, the copy gets a name of its own
    #[arg(long, requires = "note")]
    keep: Option<Choice>,
    /// Print the list as JSON
    #[arg(long, conflicts_with = "note")]
    json: bool,
    #[command(flatten)]
    whose: Whose,
    #[command(flatten)]
    changing: Changing,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    Original,
    Copy,
    Both,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let Some(typed) = &args.note else {
        return list(&args.whose.all(&store)?, args.json);
    };
    // A copy can outlive its original.
    let (client, note) = args.whose.note(&store, typed).find_also_among(|client| {
        let clashes = clashes(client)?.into_iter();
        Ok(clashes.map(|clash| clash.original).collect())
    })?;
    let mut found = clashes(&client)?;
    found.retain(|clash| clash.original == note || clash.copy == note);
    let Some(first) = found.first() else {
        let error = Error::new(format!("{note} of {} has one version", client.name));
        return Err(error.hint("`memroute notes resolve` lists the notes that have two"));
    };
    let keep = match args.keep.map_or_else(|| ask(&client, first), Ok)? {
        Choice::Original => Keep::Original,
        Choice::Copy => Keep::Copy,
        Choice::Both => Keep::Both,
    };
    args.changing.carry_out(&store.state, "notes resolve", || {
        Ok((resolve(&client, &found, keep)?, ()))
    })?;
    Ok(Outcome::Fine)
}

fn ask(client: &Client, clash: &Clash) -> Result<Choice> {
    let [original, copy] =
        [&clash.original, &clash.copy].map(|path| show(&client.folder.join(path)));
    if !ui::is_interactive() {
        return Err(Error::new(format!(
            "the original is {original}, and the copy is {copy}"
        ))
        .hint("pass --keep original, --keep copy or --keep both"));
    }
    let picked = ui::pick("Which version stays?", &[original, copy, "both".into()])?;
    Ok([Choice::Original, Choice::Copy, Choice::Both][picked])
}

fn list(clients: &[Client], as_json: bool) -> Result<Outcome> {
    let mut rows = Vec::new();
    for client in clients {
        rows.extend(
            clashes(client)?
                .into_iter()
                .map(|clash| vec![client.name.to_string(), clash.original, clash.copy]),
        );
    }
    if as_json {
        let clashes = rows
            .iter()
            .map(|row| json!({ "client": row[0], "original": row[1], "copy": row[2] }));
        ui::json(&json!({ "clashes": clashes.collect::<Vec<_>>() }))?;
    } else if rows.is_empty() {
        ui::say("No note has two versions.");
    } else {
        ui::table(&["CLIENT", "ORIGINAL", "COPY"], &rows);
    }
    Ok(Outcome::fine_if(rows.is_empty()))
}
