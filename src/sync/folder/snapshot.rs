//! A client's private history on this laptop. No pushed commit descends from it.

use crate::error::Result;
use crate::git::{Commit, ObjectId};
use crate::store::ClientId;
use crate::sync::layout::snapshots_ref;
use crate::sync::replica::Replica;
use crate::sync::session::Session;

const BASE_TRAILER: &str = "Base";

/// A commit of the live folder, without the changes that are blocked or held.
pub struct Snapshot {
    commit: ObjectId,
    pub tree: Option<ObjectId>,
    /// The base that the folder had when the snapshot was taken.
    pub base: Option<ObjectId>,
}

impl From<&Commit> for Snapshot {
    fn from(commit: &Commit) -> Self {
        let base = commit
            .trailer(BASE_TRAILER)
            .and_then(|digits| digits.to_owned().try_into().ok());
        Self {
            commit: commit.id,
            tree: commit.tree,
            base,
        }
    }
}

impl Snapshot {
    fn newest(replica: &Replica, client: &ClientId) -> Option<Self> {
        let id = replica.objects.reference(&snapshots_ref(client))?;
        let commit = replica.objects.commit(id).ok()?;
        Some(Self::from(&commit))
    }

    /// The live folder as the last sync left it: the newest snapshot, unless the base has moved
    /// since then.
    pub fn last_seen(replica: &Replica, client: &ClientId) -> Option<ObjectId> {
        let base = replica.state.base(client);
        match Self::newest(replica, client) {
            Some(snapshot) if snapshot.base == base => snapshot.tree,
            _ => base,
        }
    }

    /// What the live folder is compared with: the base, or without a remote the last snapshot.
    pub fn reference(replica: &Replica, client: &ClientId) -> Option<ObjectId> {
        if replica.remote.is_some() {
            replica.state.base(client)
        } else {
            Self::last_seen(replica, client)
        }
    }

    /// Records `tree`, unless that is how the folder was last seen.
    pub fn take(
        session: &Session,
        replica: &Replica,
        client: &ClientId,
        tree: Option<ObjectId>,
    ) -> Result<()> {
        if tree == Self::last_seen(replica, client) {
            return Ok(());
        }
        let mut message = session.message("Take a snapshot")?;
        if let Some(base) = replica.state.base(client) {
            message += &format!("{BASE_TRAILER}: {base}\n");
        }
        let parent = Self::newest(replica, client).map(|snapshot| snapshot.commit);
        let commit = replica.objects.write_commit(tree, parent, &message)?;
        replica
            .objects
            .set_own_reference(&snapshots_ref(client), Some(commit))
    }
}
