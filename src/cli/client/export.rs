use std::path::PathBuf;

use crate::cli::ui::{self, BOLD, GOOD, Line};
use crate::cli::{Outcome, audience, completions, place};
use crate::client::export::{Export, UserNotes};
use crate::error::Result;
use crate::fs::path::show;
use crate::store::{ClientName, State, Store};
use crate::text::{count, listed};

/// Pack a client's notes into a zip archive, to hand over
///
/// It holds the index and the notes as they are now, without the notes about you. A note that names another
/// client stops the export until you have edited it or agreed.
#[derive(clap::Args)]
pub struct Args {
    /// Whose notes
    #[arg(add = completions::clients())]
    client: ClientName,
    /// The archive to create [default: the client's folder name, with .zip]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Include the notes of type user, and their index lines
    #[arg(long)]
    with_user_notes: bool,
    #[command(flatten)]
    changing: crate::cli::changing::Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let store = Store::open(&state)?;
    let audience = audience::current(&state)?;
    let client = store.require_or_personal(&args.client)?;
    let default_name = PathBuf::from(format!("{}.zip", client.id));
    let target = place::absolute(args.output.as_ref().unwrap_or(&default_name))?;
    let user_notes = if args.with_user_notes {
        UserNotes::Include
    } else {
        UserNotes::LeaveOut
    };
    let export = Export::prepare(&store, &client, &target, &audience, user_notes)?;
    if !export.left_out.is_empty() {
        ui::note(format!(
            "{} of type user left out ({}); `--with-user-notes` includes such notes",
            count(export.left_out.len(), "note"),
            listed(&export.left_out)
        ));
    }
    export.warnings.iter().for_each(ui::warn);
    let subject = format!(
        " {} of {} to {}",
        count(export.note_count(), "note"),
        client.name,
        show(&target)
    );
    if args.changing.dry_run {
        ui::say(Line::styled(BOLD, "Would export").then(subject));
        return Ok(Outcome::Fine);
    }
    if !export.warnings.is_empty() {
        args.changing.agree("Export them all the same?")?;
    }
    export.write()?;
    ui::say(Line::styled(GOOD, "Exported").then(subject));
    Ok(Outcome::Fine)
}
