use super::whose::Whose;
use crate::cli::Outcome;
use crate::cli::changing::Changing;
use crate::error::Result;
use crate::store::{Client, State, Store};
use crate::sync::notes::{History, note_path, restore, restore_deleted};

/// Bring back a deleted note or an earlier version, with its index line
#[derive(clap::Args)]
pub struct Args {
    /// The note's path in the client's folder
    #[arg(required_unless_present = "deleted")]
    note: Option<String>,
    /// A revision from `notes log`. By default, the newest version that is not the live one
    #[arg(long = "revision", value_name = "REVISION", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    from: Option<String>,
    /// Take back every deletion that has not synced
    #[arg(long, conflicts_with_all = ["note", "from"])]
    deleted: bool,
    #[command(flatten)]
    whose: Whose,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let store = Store::open(&State::locate()?)?;
    let plan = |client: &Client| match &args.note {
        Some(note) => restore(
            &History::of(&store, client)?,
            client,
            &note_path(client, note)?,
            args.from.as_deref(),
        ),
        None => restore_deleted(&store, client),
    };
    let client = args.whose.one(&store, |client| plan(client).is_ok())?;
    args.changing
        .carry_out(&store.state, "notes restore", || Ok((plan(&client)?, ())))?;
    Ok(Outcome::Fine)
}
