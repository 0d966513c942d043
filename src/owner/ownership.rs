//! The possible answers to "whose checkout is this?".

use super::ClaimReason;
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientId};

#[derive(Debug, Clone, PartialEq)]
pub enum Ownership {
    // The client is certain, and on record.
    /// The checkout's own record gives it to this client.
    Assigned(Client, Box<Assignment>),
    /// A worktree or submodule without a record in force. The record is that of its repo.
    Inherited(Client, Box<Assignment>),

    // The client is certain, and the start hook or `doctor --fix` may record it without asking.
    /// It was assigned at another path. The record is the one from there.
    Moved(Client, Box<Assignment>),
    /// It has this client's route, other evidence agrees, and only the record is missing.
    Unrecorded(Client),
    /// It has no route, and only this client has a claim on it.
    Claimed(Client, ClaimReason),
    /// The record is for another repo, or another name of this one. A remote or a rule gives this
    /// client, and no route says otherwise.
    Reclaimed(Client, Box<Assignment>),

    // The user must say whose it is.
    /// It has no route, and several clients have a claim on it.
    Contested(Vec<(Client, ClaimReason)>),
    /// It has no route, and its remote fits a repo of this client but may be another's.
    Possible(Client, ClaimReason),
    /// It has a route to one client, and nothing else speaks for that client.
    Doubtful {
        routed: Client,
        likely: Option<Client>,
    },
    /// The path was assigned to `former` when it held another repo.
    Replaced {
        former: ClientId,
        before: Box<Assignment>,
        routed: Option<ClientId>,
        likely: Option<Client>,
    },
    /// The user wrote a route to this client's folder by hand, and nothing speaks against it.
    RoutedByHand(Client),
    /// It has memory keys that lead to no client.
    HandMade { likely: Option<Client> },
    /// Its record is damaged, and it has no route to rebuild one from.
    Damaged,

    // It has no client.
    /// It is assigned or routed to a client that the store does not have.
    Removed(ClientId),
    /// The user unassigned it, or its repo. Only `assign` routes it again.
    Declined,
    /// Nothing speaks for any client.
    Unrouted,
}

impl Ownership {
    /// The client whose memory belongs here, if that is certain.
    pub fn client(&self) -> Option<&Client> {
        match self {
            Self::Assigned(client, _)
            | Self::Inherited(client, _)
            | Self::Moved(client, _)
            | Self::Unrecorded(client)
            | Self::Claimed(client, _)
            | Self::Reclaimed(client, _) => Some(client),
            _ => None,
        }
    }

    pub fn client_id(&self) -> Option<&ClientId> {
        self.client().map(|client| &client.id)
    }

    /// The assignment in force: the checkout's own, or its repo's.
    pub fn assignment(&self) -> Option<&Assignment> {
        match self {
            Self::Assigned(_, assignment) | Self::Inherited(_, assignment) => Some(assignment),
            _ => None,
        }
    }

    /// Whether no file holds the checkout's route, so that only `memroute run` routes it.
    pub fn is_run_only(&self) -> bool {
        match self {
            Self::Moved(_, before) => before.run_only,
            _ => self.assignment().is_some_and(|record| record.run_only),
        }
    }

    /// Whether the user has yet to say anything about this checkout.
    pub fn awaits_assignment(&self) -> bool {
        !matches!(
            self,
            Self::Assigned(..) | Self::Inherited(..) | Self::Moved(..) | Self::Declined
        )
    }

    /// The client that the checkout most probably belongs to. Findings are reported under it.
    pub fn likely(&self) -> Option<&ClientId> {
        match self {
            Self::Doubtful { likely, .. }
            | Self::Replaced { likely, .. }
            | Self::HandMade { likely } => likely.as_ref().map(|client| &client.id),
            Self::Possible(client, _) => Some(&client.id),
            Self::Removed(client) => Some(client),
            _ => self.client_id(),
        }
    }

    /// The client for whom a Claude Code in this checkout works, rightly or not. Guards and reports
    /// keep it away from all others.
    pub fn apparent_client(&self) -> Option<&ClientId> {
        match self {
            Self::Doubtful { routed, .. } | Self::RoutedByHand(routed) => Some(&routed.id),
            Self::Replaced { routed, .. } => routed.as_ref(),
            Self::Removed(client) => Some(client),
            _ => self.client_id(),
        }
    }

    /// Every client that the checkout belongs to, may belong to, or is routed to.
    pub fn involved(&self) -> Vec<&ClientId> {
        let mut clients: Vec<_> = self
            .apparent_client()
            .into_iter()
            .chain(self.likely())
            .collect();
        match self {
            Self::Contested(claims) => clients.extend(claims.iter().map(|(client, _)| &client.id)),
            Self::Reclaimed(_, before) | Self::Replaced { before, .. } => {
                clients.extend(&before.client)
            }
            _ => {}
        }
        clients
    }
}
