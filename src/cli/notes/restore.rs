//! `memroute notes restore`

use std::path::PathBuf;

use super::whose::Whose;
use crate::cli::Outcome;
use crate::cli::changing::Changing;
use crate::error::Result;
use crate::store::{Client, State, Store};
use crate::sync::notes::{History, restore, restore_deleted};

/// Bring back a deleted note or an earlier version, with its index line
#[derive(clap::Args)]
pub struct Args {
    /// A note's name, as `notes list` shows it, or its path
    #[arg(required_unless_present = "deleted")]
    note: Option<PathBuf>,
    /// A revision from `notes log`. By default, the newest version that is not the live one
    #[arg(long = "revision", value_name = "REVISION", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    from: Option<String>,
    /// Bring back all notes of the latest deletion: the one that has not synced, or else all that
    /// the last sync deleted. With --revision, all that this revision deleted
    #[arg(long, conflicts_with = "note")]
    deleted: bool,
    #[command(flatten)]
    whose: Whose,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let from = args.from.as_deref();
    let (client, note) = match &args.note {
        Some(typed) => {
            let typed = args.whose.note(&store, typed);
            let (client, note) =
                typed.find_also_among(|client| History::paths_of(&store, client))?;
            (client, Some(note))
        }
        None => {
            let has_deleted = |client: &Client| restore_deleted(&store, client, from).is_ok();
            (args.whose.one(&store, has_deleted)?, None)
        }
    };
    args.changing.carry_out(&store.state, "notes restore", || {
        let plan = match &note {
            Some(note) => restore(&store, &client, note, from)?,
            None => restore_deleted(&store, &client, from)?,
        };
        Ok((plan, ()))
    })?;
    Ok(Outcome::Fine)
}
