//! `memroute store`.

use std::path::{Path, PathBuf};

use super::changing::Changing;
use super::remote::ask_to_save_key;
use super::{Outcome, completions, place, ui};
use crate::error::Result;
use crate::git::OldHistory;
use crate::relocate;
use crate::route::Planner;
use crate::store::{Client, ClientName, State, Store};
use crate::sync::encryption;

/// Manage the folder that holds every client's notes
#[derive(clap::Subcommand)]
pub enum Verb {
    /// Print the key of an encrypted remote, or replace it
    ///
    /// Save the key: without it, nobody can recover the notes from the remote. Another laptop gives
    /// it to `init --remote` or `client add --remote`, at a prompt or with `--key-file`.
    Key {
        /// The client whose own remote is meant. Without it, the store's remote is
        #[arg(add = completions::clients())]
        client: Option<ClientName>,
        /// Encrypt the remote with a new key, as after a laptop is lost or a teammate leaves
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        changing: Changing,
    },
    /// Move the store, and rewrite every route
    ///
    /// An open Claude Code goes on saving to the old place until you restart it. memroute moves
    /// those notes at the next start or sync.
    Move {
        /// A new or empty folder
        #[arg(value_hint = clap::ValueHint::DirPath)]
        dir: PathBuf,
        #[command(flatten)]
        changing: Changing,
    },
}

pub fn run(verb: &Verb) -> Result<Outcome> {
    match verb {
        Verb::Key {
            client,
            replace,
            changing,
        } => {
            let store = Store::open(&State::locate()?)?;
            let client = match client {
                Some(name) => Some(store.require(name)?),
                None => None,
            };
            let key = encryption::key_of(&store, client.as_ref())?;
            if *replace {
                replace_key(&store, client.as_ref(), *changing)?;
            } else {
                ui::verbatim(key.reveal());
            }
            Ok(Outcome::Fine)
        }
        Verb::Move { dir, changing } => move_store(dir, *changing),
    }
}

fn replace_key(store: &Store, client: Option<&Client>, changing: Changing) -> Result<()> {
    if changing.dry_run {
        ui::say("Would encrypt the remote with a new key");
        return Ok(());
    }
    changing.agree("Replace the key? No other laptop can sync until you give it the new one.")?;
    let old_history = ui::while_showing("Encrypting", || encryption::replace_key(store, client))?;
    ui::say("Encrypted the remote with a new key");
    if old_history == OldHistory::Kept {
        ui::note(
            "the remote refused a forced push, so the old key still opens the notes in its \
             history. It opens nothing that is sent from now on.",
        );
    }
    ui::note("if a laptop is lost or a teammate has left, also take away their access at the host");
    ask_to_save_key(client.map(|client| &client.id));
    Ok(())
}

fn move_store(dir: &Path, changing: Changing) -> Result<Outcome> {
    let state = State::locate()?;
    let root = place::absolute(dir)?;
    let _no_sync = changing.hold_off_sync(&state)?;
    let skipped = changing.carry_out(&state, "store move", || {
        let mut planner = Planner::new(&state)?;
        let skipped = relocate::move_store(&mut planner, &root)?;
        Ok((planner.finish()?, skipped))
    })?;
    let Some(skipped) = skipped else {
        return Ok(Outcome::Fine);
    };
    skipped.iter().for_each(ui::problem);
    ui::note(
        "restart each open Claude Code: until then it loads no notes and saves to the old place",
    );
    Ok(Outcome::fine_if(skipped.is_empty()))
}
