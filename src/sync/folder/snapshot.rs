//! A client's private history on this laptop. No pushed commit descends from it.

use crate::error::Result;
use crate::git::{Commit, ObjectId};
use crate::store::ClientId;
use crate::sync::layout::snapshots_ref;
use crate::sync::replica::Replica;
use crate::sync::session::Session;

const BASE_TRAILER: &str = "Base";

/// The live folder but for what was held back, and the base that it derived from.
pub struct Snapshot {
    commit: ObjectId,
    pub tree: Option<ObjectId>,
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
    fn last(replica: &Replica, client: &ClientId) -> Option<Self> {
        replica
            .objects
            .commit(replica.objects.reference(&snapshots_ref(client))?)
            .ok()
            .as_ref()
            .map(Self::from)
    }

    /// The folder as it was last seen, as far as it may be in git.
    pub fn last_seen(replica: &Replica, client: &ClientId) -> Option<ObjectId> {
        let base = replica.state.base(client);
        Self::last(replica, client)
            .filter(|last| last.base == base)
            .map_or(base, |last| last.tree)
    }

    /// What the live folder is compared with: the base, or without a remote the last snapshot.
    pub fn reference(replica: &Replica, client: &ClientId) -> Option<ObjectId> {
        if replica.remote.is_some() {
            replica.state.base(client)
        } else {
            Self::last_seen(replica, client)
        }
    }

    pub fn take(
        session: &Session,
        replica: &Replica,
        client: &ClientId,
        tree: Option<ObjectId>,
    ) -> Result<()> {
        if tree == Self::last_seen(replica, client) {
            return Ok(());
        }
        let base = replica
            .state
            .base(client)
            .map(|base| format!("{BASE_TRAILER}: {base}\n"));
        let message = session.message("Take a snapshot")? + &base.unwrap_or_default();
        let commit = replica.objects.write_commit(
            tree,
            Self::last(replica, client).map(|it| it.commit),
            &message,
        )?;
        replica
            .objects
            .set_own_reference(&snapshots_ref(client), Some(commit))
    }
}
