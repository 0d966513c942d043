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
    /// The paths in the store that have held a version of a client that `tip` calls purged, in the
    /// history of `old_tip`.
    pub(super) fn paths_of_purged_notes(
        &self,
        old_tip: Option<ObjectId>,
        tip: Option<ObjectId>,
    ) -> Result<HashSet<String>> {
        let objects = &self.objects;
        let bytes = objects.read_at(objects.tree_of(tip)?, MANIFEST_FILE)?;
        let manifest = Manifest::parse_if_present(MANIFEST_FILE.as_ref(), bytes.as_deref());
        let mut purged = manifest.unwrap_or_default().clients;
        purged.retain(|_, entry| entry.purged.is_some());
        if purged.is_empty() {
            return Ok(HashSet::new());
        }
        let mut changes = Vec::new();
        for commit in objects.commits_between(&[], old_tip.as_slice())? {
            changes.extend(objects.file_changes(commit)?);
        }
        let mut versions = HashSet::new();
        for client in purged.keys() {
            let folder = format!("{client}/");
            let inside = changes
                .iter()
                .filter(|change| change.path.starts_with(&folder));
            versions.extend(inside.filter_map(|change| change.after));
            let own = Self::read_only(&self.root, Some(client))?;
            if let Some(own_tip) = own.state.tip {
                for commit in own.objects.commits_between(&[], &[own_tip])? {
                    let own_changes = own.objects.file_changes(commit)?;
                    versions.extend(own_changes.iter().filter_map(|change| change.after));
                }
            }
        }
        changes.retain(|change| change.after.is_some_and(|blob| versions.contains(&blob)));
        Ok(changes.into_iter().map(|change| change.path).collect())
    }

    /// Whether one of `commits` has this version of the client's folder, apart from `purged_paths`
    /// and the indexes.
    pub(super) fn has_folder_without(
        &self,
        commits: &[ObjectId],
        client: &ClientId,
        folder: ObjectId,
        purged_paths: &HashSet<String>,
    ) -> Result<bool> {
        let prefix = format!("{client}/");
        if !purged_paths.iter().any(|path| path.starts_with(&prefix)) {
            return Ok(false);
        }
        let other_notes = |tree| -> Option<BTreeMap<String, ObjectId>> {
            let mut files = Listing::of(&self.objects, tree).ok()?.files;
            files.retain(|path, _| {
                !is_index(path) && !purged_paths.contains(&format!("{prefix}{path}"))
            });
            Some(files)
        };
        let wanted = other_notes(Some(folder));
        let mut seen = HashSet::new();
        for commit in commits.iter().rev() {
            let tree = self.notes_in(Some(*commit), client)?;
            if seen.insert(tree) && wanted.is_some() && other_notes(tree) == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
