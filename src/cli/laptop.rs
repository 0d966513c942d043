//! `memroute laptop`.

use serde_json::json;

use super::changing::Changing;
use super::{Outcome, ui};
use crate::error::Result;
use crate::laptops::{self, Laptop};
use crate::plan::Plan;
use crate::store::{State, Store, laptop};
use crate::text::printable;

/// List, name and retire the laptops that share your store
#[derive(clap::Subcommand)]
pub enum Verb {
    /// Show each laptop and the day of its last sync, as known at this laptop's last sync
    List {
        /// Print the list as JSON
        #[arg(long)]
        json: bool,
    },
    /// Give a laptop a name
    ///
    /// The name syncs through the store's remote, and never reaches a client's own remote.
    Name {
        /// The new name
        name: String,
        /// The laptop's label or present name [default: this laptop]
        #[arg(long)]
        laptop: Option<String>,
        #[command(flatten)]
        changing: Changing,
    },
    /// Mark a laptop that you have erased, sold or lost as out of use
    ///
    /// Reports then say that it was retired, and no purge waits for it. Nothing is deleted there. If
    /// it syncs again, it is back in use.
    Retire {
        /// The laptop's label or name
        laptop: String,
        #[command(flatten)]
        changing: Changing,
    },
}

pub fn run(verb: &Verb) -> Result<Outcome> {
    let state = State::locate()?;
    match verb {
        Verb::List { json: true } => {
            ui::json(&json!({ "laptops": laptops::list(&Store::open(&state)?)? }))?;
        }
        Verb::List { json: false } => {
            let laptops = laptops::list(&Store::open(&state)?)?;
            let rows: Vec<_> = laptops.iter().map(row).collect();
            ui::table(&["LABEL", "NAME", "LAST SYNC", "STATUS"], &rows);
        }
        Verb::Name {
            name,
            laptop: wanted,
            changing,
        } => {
            if !changing.dry_run {
                laptop::ensure_label(&state)?;
            }
            changing.carry_out(&state, "laptop name", || {
                edit(&state, wanted.as_deref(), |store, plan, laptop| {
                    laptops::name(store, plan, laptop, name)
                })
            })?;
        }
        Verb::Retire { laptop, changing } => {
            changing.carry_out(&state, "laptop retire", || {
                edit(&state, Some(laptop), laptops::retire)
            })?;
        }
    }
    Ok(Outcome::Fine)
}

fn edit(
    state: &State,
    wanted: Option<&str>,
    change: impl FnOnce(&mut Store, &mut Plan, &Laptop) -> Result<()>,
) -> Result<(Plan, ())> {
    let mut store = Store::open(state)?;
    let mut plan = Plan::default();
    let laptop = laptops::find(&store, wanted)?;
    change(&mut store, &mut plan, &laptop)?;
    store.save(&mut plan)?;
    Ok((plan, ()))
}

fn row(laptop: &Laptop) -> Vec<String> {
    let status = match laptop.retired {
        _ if laptop.is_this_one => "this laptop".to_owned(),
        Some(day) => format!("retired on {day}"),
        None => "in use".to_owned(),
    };
    vec![
        printable(&laptop.label).into_owned(),
        printable(laptop.name.as_deref().unwrap_or("-")).into_owned(),
        laptop
            .last_synced
            .map_or("never".into(), |day| day.to_string()),
        status,
    ]
}
