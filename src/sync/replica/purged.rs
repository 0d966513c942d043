//! Recognising a folder in a history that a purge has rewritten.
//!
//! A purge also takes the client's notes out of the other folders where they once lay. A laptop
//! that last synced while one lay there must not take that for a loss, and send the note again.

use std::collections::{BTreeMap, HashSet};

use super::Replica;
use crate::error::Result;
use crate::git::ObjectId;
use crate::notes::layout::is_index;
use crate::store::{ClientId, MANIFEST_FILE, Manifest};
use crate::sync::listing::Listing;

impl Replica {
    /// The versions that purges have taken out of other folders, by the manifest of `tip`.
    pub(super) fn strays_in_manifest(&self, tip: Option<ObjectId>) -> Result<HashSet<ObjectId>> {
        let objects = &self.objects;
        let bytes = objects.read_at(objects.tree_of(tip)?, MANIFEST_FILE)?;
        let manifest = Manifest::parse_if_present(MANIFEST_FILE.as_ref(), bytes.as_deref());
        let clients = manifest.unwrap_or_default().clients.into_values();
        Ok(clients.flat_map(|entry| entry.strays).collect())
    }

    /// Whether one of `commits` has this version of the client's folder, apart from `strays` and
    /// the indexes.
    pub(super) fn has_folder_without(
        &self,
        commits: &[ObjectId],
        client: &ClientId,
        folder: ObjectId,
        strays: &HashSet<ObjectId>,
    ) -> Result<bool> {
        let files = |tree| Some(Listing::of(&self.objects, tree).ok()?.files);
        let has_stray = files(Some(folder))
            .is_some_and(|files| files.values().any(|blob| strays.contains(blob)));
        if !has_stray {
            return Ok(false);
        }
        let other_notes = |tree| -> Option<BTreeMap<String, ObjectId>> {
            let mut files = files(tree)?;
            files.retain(|path, blob| !is_index(path) && !strays.contains(blob));
            Some(files)
        };
        let wanted = other_notes(Some(folder));
        let mut seen = HashSet::new();
        for commit in commits.iter().rev() {
            let tree = self.notes_in(Some(*commit), client)?;
            if seen.insert(tree) && other_notes(tree) == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
