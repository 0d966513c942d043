//! Every version of a client's folder that this laptop's repo holds. Reading them takes time, so
//! a sync asks only when the folder looks as if it had gone back in time.

use std::collections::HashSet;

use super::snapshot::Snapshot;
use crate::error::Result;
use crate::git::ObjectId;
use crate::store::ClientId;
use crate::sync::Paths;
use crate::sync::layout::snapshots_ref;
use crate::sync::listing::Listing;
use crate::sync::replica::Replica;

/// The versions in the snapshots and in the remote's history, each once. Snapshots of changes that
/// are still to be sent are not the past, and are left out.
pub fn past_versions<'a>(
    replica: &'a Replica,
    client: &ClientId,
) -> Result<impl Iterator<Item = Listing> + use<'a>> {
    let objects = &replica.objects;
    let mut trees: Vec<ObjectId> = Vec::new();
    for snapshot in objects.lineage(objects.reference(&snapshots_ref(client))) {
        let snapshot = Snapshot::from(&snapshot?);
        if replica.remote.is_none() || snapshot.base != replica.state.base(client) {
            trees.extend(snapshot.tree);
        }
    }
    trees.extend(remote_trees(replica, client));
    Ok(listings(replica, trees))
}

/// The paths that the remote once had for this client, and that its tip lacks.
pub fn deleted_on_remote(replica: &Replica, client: &ClientId) -> Paths {
    let Some(tip) = replica.state.tip else {
        return Paths::new();
    };
    let paths_in = |trees| -> Paths {
        let listings = listings(replica, trees);
        listings
            .flat_map(|listing| listing.files.into_keys())
            .collect()
    };
    let at_tip = replica.notes_in(Some(tip), client).unwrap_or_default();
    &paths_in(remote_trees(replica, client)) - &paths_in(Vec::from_iter(at_tip))
}

fn remote_trees(replica: &Replica, client: &ClientId) -> Vec<ObjectId> {
    let objects = &replica.objects;
    let mut trees = Vec::new();
    for commit in objects.ancestry(replica.state.tip.or(objects.head())) {
        // A shallow or partial clone lacks older commits or their trees.
        let Ok(tree) = commit.and_then(|commit| replica.notes_in(Some(commit.id), client)) else {
            break;
        };
        trees.extend(tree);
    }
    trees
}

fn listings(replica: &Replica, mut trees: Vec<ObjectId>) -> impl Iterator<Item = Listing> {
    let mut seen = HashSet::new();
    trees.retain(|tree| seen.insert(*tree));
    // A tree that is past the limits was never in the live folder.
    trees
        .into_iter()
        .filter_map(|tree| Listing::of(&replica.objects, Some(tree)).ok())
}
