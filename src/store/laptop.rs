//! Which laptop this is, and what the manifest records about each laptop.
//!
//! A laptop has a random *label*, because a host name can name a client. Commits carry the label.
//! The name that the user gives a laptop is only in the manifest, so it reaches no remote but the
//! store's.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::manifest::UnknownFields;
use super::three_way::Sides;
use super::{ClientId, PurgeRecord, State, Store, inventory};
use crate::error::Result;
use crate::fs::{self, Digest};

/// A laptop's entry in the manifest, which has it under its label. Dates are in UTC.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaptopEntry {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The last day on which it synced. A time would make a commit of every sync.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub synced: Option<Date>,
    /// When the user said that it is out of use. Its next sync takes that back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<Date>,
    /// The clients of which it has no note and no history left, and since when.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub purged: BTreeMap<ClientId, Date>,
    /// Those of `purged` whose purge also deleted Claude Code's files there.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub purged_transcripts: BTreeSet<ClientId>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl LaptopEntry {
    pub(super) fn merge(sides: &Sides<Self>) -> Self {
        Self {
            name: sides.value(|entry| &entry.name),
            synced: sides.value(|entry| &entry.synced),
            retired: sides.value(|entry| &entry.retired),
            purged: sides.map(|entry| &entry.purged, |dates| dates.whole()),
            purged_transcripts: sides.set(|entry| &entry.purged_transcripts),
            unknown: sides.map(|entry| &entry.unknown, |values| values.whole()),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct LaptopRecord {
    /// The first label. Version 0.1.0 stored nothing else.
    label: String,
    /// The label of each copy of the data folder that this record has been in, by fingerprint.
    copies: BTreeMap<String, String>,
}

impl LaptopRecord {
    fn load(state: &State) -> Self {
        state
            .load(&state.path(inventory::LAPTOP))
            .unwrap_or_default()
    }

    fn label_of(&self, fingerprint: &str) -> Option<&String> {
        if self.copies.is_empty() && !self.label.is_empty() {
            return Some(&self.label);
        }
        self.copies.get(fingerprint)
    }
}

/// This laptop's label, once it has one.
pub fn label(state: &State) -> Option<String> {
    LaptopRecord::load(state)
        .label_of(&fingerprint(state))
        .cloned()
}

/// This laptop's label. A new laptop gets one, and so does a copy of another's data folder.
pub fn ensure_label(state: &State) -> Result<String> {
    fs::create_private_dir(&state.dir)?;
    let fingerprint = fingerprint(state);
    let mut record = LaptopRecord::load(state);
    if let Some(label) = record.copies.get(&fingerprint) {
        return Ok(label.clone());
    }
    let label = match record.label_of(&fingerprint) {
        Some(label) => label.clone(),
        None => format!("laptop-{:06x}", RandomState::new().hash_one(()) >> 40),
    };
    if record.label.is_empty() {
        record.label.clone_from(&label);
    }
    record.copies.insert(fingerprint, label.clone());
    state.save(&state.path(inventory::LAPTOP), &record)?;
    Ok(label)
}

/// Differs between a data folder and its copy. A copied folder has another inode or creation time,
/// and the machine id tells two copies of one disk image apart, where the system has one.
fn fingerprint(state: &State) -> String {
    let mut facts = std::fs::read_to_string("/etc/machine-id").unwrap_or_default();
    facts.extend(folder_identity(&state.dir));
    format!("{:.16}", Digest::of(facts))
}

#[cfg(unix)]
fn folder_identity(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    let created_at = fs::created_at(&metadata).map(|time| time.to_string());
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    Some(format!("{}{inode}", created_at.unwrap_or_default()))
}

/// Backup programs on Windows copy the creation time too, so only the disk's own ids tell.
#[cfg(windows)]
fn folder_identity(folder: &Path) -> Option<String> {
    let handle = winapi_util::Handle::from_path_any(folder).ok()?;
    let facts = winapi_util::file::information(&handle).ok()?;
    Some(format!(
        "{}:{}",
        facts.volume_serial_number(),
        facts.file_index()
    ))
}

pub fn day_of(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

/// Brings this laptop's entry in the manifest up to date, for the sync that is about to push it.
///
/// `waiting` lists the purged clients of which this laptop may still have something.
pub fn check_in(store: &mut Store, waiting: &[ClientId]) -> Result<()> {
    let label = ensure_label(&store.state)?;
    let today = day_of(Timestamp::now());
    let known = store.manifest.laptops.get(&label);
    let mut purged = BTreeMap::new();
    let mut purged_transcripts = BTreeSet::new();
    for (id, entry) in &store.manifest.clients {
        if !store.was_removed(id) || waiting.contains(id) {
            continue;
        }
        let record = PurgeRecord::load(&store.state, id);
        let day = match record.as_ref().and_then(|record| record.completed) {
            Some(time) => day_of(time),
            // This laptop joined after the purge, and so had nothing to delete.
            None if entry.purged.is_some() => {
                let confirmed = known.and_then(|known| known.purged.get(id));
                confirmed.copied().unwrap_or(today)
            }
            None => continue,
        };
        if store.items_of(id)?.is_empty() {
            purged.insert(id.clone(), day);
            if record.is_some_and(|record| record.with_transcripts) {
                purged_transcripts.insert(id.clone());
            }
        }
    }
    let updated = |store: &Store| {
        let known = store.manifest.laptops.get(&label);
        let entry = LaptopEntry {
            synced: Some(today),
            retired: None,
            purged: purged.clone(),
            purged_transcripts: purged_transcripts.clone(),
            ..known.cloned().unwrap_or_default()
        };
        (known != Some(&entry)).then_some(entry)
    };
    if updated(store).is_none() {
        return Ok(());
    }
    // A command may have changed the manifest since it was read.
    let _no_plans = store.state.journal().lock()?;
    *store = Store::open(&store.state)?;
    if let Some(entry) = updated(store) {
        store.manifest.laptops.insert(label, entry);
        let file = store.manifest_file();
        // A sync that was killed here may have left a temporary copy.
        fs::sweep_staged([file.as_path()].into_iter());
        fs::write(&file, &store.manifest.to_bytes()?)?;
        *store = Store::open(&store.state)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn copy_record(from: &State, to: &State) {
        let bytes = std::fs::read(from.path(inventory::LAPTOP)).unwrap();
        fs::write(&to.path(inventory::LAPTOP), &bytes).unwrap();
    }

    #[test]
    fn a_copy_of_the_data_folder_gets_its_own_label_and_both_keep_theirs() {
        let scratch = TempDir::new().unwrap();
        let [original, copy] = ["a", "b"].map(|name| State::at(&scratch.path().join(name)));
        let first = ensure_label(&original).unwrap();
        copy_record(&original, &copy);
        assert_eq!(label(&copy), None);

        let second = ensure_label(&copy).unwrap();
        assert_ne!(second, first);
        copy_record(&copy, &original);
        assert_eq!(
            (label(&original), label(&copy)),
            (Some(first), Some(second))
        );
    }

    #[test]
    fn a_label_of_the_first_release_is_kept() {
        let scratch = TempDir::new().unwrap();
        let state = State::at(scratch.path());
        let record = br#"{"format": 1, "label": "laptop-1a2b"}"#;
        fs::write(&state.path(inventory::LAPTOP), record).unwrap();
        assert_eq!(ensure_label(&state).unwrap(), "laptop-1a2b");
    }
}
