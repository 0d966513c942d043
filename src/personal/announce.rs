//! Telling the user about personal notes that are new on this laptop.
//!
//! The record lists what has been seen, not what has arrived. So a note is announced however it
//! came: by a sync, by `git pull`, or by an edit.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::load::PersonalNotes;
use crate::error::Result;
use crate::fs::Digest;
use crate::store::{State, inventory};

#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
struct SeenNotes {
    digests: BTreeSet<String>,
}

fn digest(text: &str) -> String {
    format!("{:.16}", Digest::of(text))
}

/// The names of the notes that load and that the user has not been told of. From now on they count
/// as seen.
pub fn take_news<'a>(state: &State, notes: &'a PersonalNotes) -> Result<Vec<&'a str>> {
    let file = state.path(inventory::PERSONAL_SEEN);
    let before: SeenNotes = state.load(&file).unwrap_or_default();
    let mut after = SeenNotes::default();
    let mut news = Vec::new();
    for note in notes.loaded() {
        let digest = digest(&note.text);
        if !before.digests.contains(&digest) {
            news.push(note.name.as_str());
        }
        after.digests.insert(digest);
    }
    if after != before {
        state.save(&file, &after)?;
    }
    Ok(news)
}

/// Records that the user has just read and shared these texts, so they need no announcement.
pub fn mark_seen<'a>(state: &State, texts: impl Iterator<Item = &'a str>) -> Result<()> {
    let file = state.path(inventory::PERSONAL_SEEN);
    let mut seen: SeenNotes = state.load(&file).unwrap_or_default();
    seen.digests.extend(texts.map(digest));
    state.save(&file, &seen)
}
