use std::path::PathBuf;

use crate::cli::ui::{self, BOLD, GOOD, Line};
use crate::cli::{Outcome, audience, completions, place};
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::route::Checkout;
use crate::store::{ClientName, MemoryFolder, State, Store, archive};
use crate::text::count;

/// Pack a client's notes into a zip archive, to hand over
///
/// It holds the index and the notes as they are now, and nothing else. A note that names another
/// client stops the export until you have mended it or agreed.
#[derive(clap::Args)]
pub struct Args {
    /// Whose notes
    #[arg(add = completions::clients())]
    client: ClientName,
    /// The archive to create [default: the client's folder name, with .zip]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    changing: crate::cli::changing::Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let store = Store::open(&state)?;
    let client = audience::client(&store, &audience::current(&state)?, &args.client)?;
    let target = place::absolute(
        &args
            .output
            .clone()
            .unwrap_or_else(|| format!("{}.zip", client.id).into()),
    )?;
    let around =
        Checkout::containing(target.parent().unwrap_or(&target)).apparent_client(&state)?;
    if target.starts_with(&store.root) || around.is_some_and(|owner| owner != client.id) {
        return Err(Error::new(format!(
            "{} would lie in the store or in another client's checkout",
            show(&target)
        ))
        .hint("choose a place with --output"));
    }
    if target.symlink_metadata().is_ok() {
        return Err(Error::new(format!("{} exists", show(&target)))
            .hint("choose another name with --output"));
    }
    let (folder, terms) = (MemoryFolder::list(&client.folder)?, store.client_terms());
    let mut indiscreet = 0;
    for file in folder.files() {
        let first_line = |text: &str| {
            terms
                .foreign_in(&client.id, text)
                .first()
                .map(|mention| mention.line)
        };
        let in_text = first_line(&file.text()?).map(|line| format!("line {line}"));
        if let Some(place) = first_line(&file.name)
            .map(|_| "the name".to_owned())
            .or(in_text)
        {
            ui::warn(format!(
                "{place} of {} names another client",
                argument(&file.path)
            ));
            indiscreet += 1;
        }
    }
    let subject = format!(
        " {} of {} to {}",
        count(folder.notes.len(), "note"),
        client.name,
        show(&target)
    );
    if args.changing.dry_run {
        ui::say(Line::styled(BOLD, "Would export").then(subject));
        return Ok(Outcome::Fine);
    }
    if indiscreet > 0 {
        args.changing.agree("Export them all the same?")?;
    }
    archive::write(&client, &folder, &target)?;
    ui::say(Line::styled(GOOD, "Exported").then(subject));
    Ok(Outcome::Fine)
}
