//! The laptops that share the store: listing, naming and retiring them.
//!
//! A laptop enters itself in the manifest when it syncs. One that runs version 0.1.0 does not, and
//! is known only by the label in its commits.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::plan::{Action, Plan};
use crate::store::laptop::{self, LaptopEntry, day_of};
use crate::store::{ClientId, Store};
use crate::sync::{Freshness, RemoteView};
use crate::text::{is_disruptive, printable};

const MAX_NAME_CHARS: usize = 60;
/// Stands for the label of a laptop that has never synced.
const NO_LABEL: &str = "this-laptop";

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Laptop {
    pub label: String,
    pub name: Option<String>,
    pub is_this_one: bool,
    pub last_synced: Option<Date>,
    pub retired: Option<Date>,
    #[serde(skip)]
    pub purged: BTreeMap<ClientId, Date>,
    #[serde(skip)]
    pub purged_transcripts: BTreeSet<ClientId>,
}

impl Laptop {
    /// Its name, or else its label.
    pub fn title(&self) -> String {
        printable(self.name.as_ref().unwrap_or(&self.label)).into_owned()
    }
}

/// Every laptop that was known at the last sync, this one first.
pub fn list(store: &Store) -> Result<Vec<Laptop>> {
    let remote = RemoteView::of(store, None, Freshness::LastSync)?;
    list_with(store, remote.as_ref())
}

/// Every laptop that the store or this view of its remote knows, this one first.
pub fn list_with(store: &Store, remote: Option<&RemoteView>) -> Result<Vec<Laptop>> {
    let own_label = laptop::label(&store.state).unwrap_or_else(|| NO_LABEL.to_owned());
    let mut entries = store.manifest.laptops.clone();
    entries.entry(own_label.clone()).or_default();
    if let Some(remote) = remote {
        // Each laptop has the last word on its own syncs and purges.
        for (label, theirs) in remote.manifest().unwrap_or_default().laptops {
            let entry = entries
                .entry(label.clone())
                .or_insert_with(|| theirs.clone());
            if label != own_label {
                entry.synced = theirs.synced;
                entry.purged = theirs.purged;
                entry.purged_transcripts = theirs.purged_transcripts;
            }
        }
        for (label, time) in remote.writers()?.laptops {
            let entry = entries.entry(label).or_default();
            entry.synced.get_or_insert(day_of(time));
        }
    }
    let mut laptops = Vec::new();
    for (label, entry) in entries {
        laptops.push(Laptop {
            is_this_one: label == own_label,
            label,
            name: entry.name,
            last_synced: entry.synced,
            retired: entry.retired,
            purged: entry.purged,
            purged_transcripts: entry.purged_transcripts,
        });
    }
    laptops.sort_by_key(|laptop| {
        (
            !laptop.is_this_one,
            laptop.retired.is_some(),
            laptop.title(),
        )
    });
    Ok(laptops)
}

/// The laptop with this name or label, or without one this laptop.
pub fn find(store: &Store, wanted: Option<&str>) -> Result<Laptop> {
    let mut laptops = list(store)?;
    laptops.retain(|laptop| match wanted {
        Some(wanted) => laptop.label == wanted || laptop.name.as_deref() == Some(wanted),
        None => laptop.is_this_one,
    });
    let wanted = printable(wanted.unwrap_or_default());
    let message = match laptops.as_slice() {
        [only] => return Ok(only.clone()),
        [] => format!("there is no laptop called {wanted}"),
        _ => format!("several laptops are called {wanted}"),
    };
    Err(Error::new(message).hint("use a label from `memroute laptop list`"))
}

/// Changes the name in the manifest. [`Store::save`] plans the write.
pub fn name(store: &mut Store, plan: &mut Plan, laptop: &Laptop, name: &str) -> Result<()> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(is_disruptive) {
        return Err(Error::new(format!(
            "a laptop's name has 1 to {MAX_NAME_CHARS} characters, and no control character"
        )));
    }
    if find(store, Some(name)).is_ok_and(|other| other.label != laptop.label) {
        return Err(Error::new(format!("another laptop is called {name}")));
    }
    entry_of(store, plan, laptop)?.name = Some(name.to_owned());
    plan.step(Action::Rename, format!("{} to {name}", laptop.title()));
    Ok(())
}

/// Marks the laptop as out of use in the manifest. [`Store::save`] plans the write.
pub fn retire(store: &mut Store, plan: &mut Plan, laptop: &Laptop) -> Result<()> {
    if laptop.is_this_one {
        return Err(Error::new(format!("{} is this laptop", laptop.title()))
            .hint("retire it from another laptop, or run `memroute uninstall`"));
    }
    let entry = entry_of(store, plan, laptop)?;
    entry.retired.get_or_insert(day_of(Timestamp::now()));
    plan.step(Action::Retire, laptop.title());
    plan.remark(
        "this deletes nothing on that laptop, and does not lock it out: erase its disk, and take \
         away its access to your remotes",
    );
    Ok(())
}

fn entry_of<'a>(
    store: &'a mut Store,
    plan: &mut Plan,
    laptop: &Laptop,
) -> Result<&'a mut LaptopEntry> {
    store.create(plan)?;
    Ok(store
        .manifest
        .laptops
        .entry(laptop.label.clone())
        .or_default())
}
