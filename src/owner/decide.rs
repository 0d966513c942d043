//! The one decision: from the evidence about a checkout to its [`Ownership`]. It reads no disk.
//!
//! The evidence counts in this order:
//!
//! 1. the checkout's own record, which is the user's word;
//! 2. the repo that it is a worktree or submodule of;
//! 3. a record from before it moved;
//! 4. claims by its remote or by a rule;
//! 5. its route, which may have come with a copy, and so needs other evidence to agree.

use super::evidence::{Evidence, LocalRoute, Parent, Record};
use super::{Claim, ClaimReason, Ownership};
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientId};

/// Looks a client up in the store. It gives `None` for one that was removed.
type FindClient<'a> = &'a dyn Fn(&ClientId) -> Option<Client>;

pub fn decide(evidence: &Evidence, find: FindClient) -> Ownership {
    if let Some(assignment) = evidence.settling_record() {
        return by_record(assignment, evidence, find);
    }
    if let Some(ownership) = by_parent(evidence, find) {
        return ownership;
    }
    match &evidence.record {
        Record::Current(assignment) => return by_record(assignment, evidence, find),
        Record::ForOtherRepo(before) => {
            if let Some(former) = &before.client
                && !evidence.was_declined_before_move()
            {
                return replaced(former, before, evidence, find);
            }
        }
        Record::Missing | Record::Damaged => {}
    }
    if let Some(ownership) = moved_without_route(evidence, find) {
        return ownership;
    }
    match &evidence.route {
        LocalRoute::To(id) => match find(id) {
            Some(routed) => by_route(routed, evidence),
            None => Ownership::Removed(id.clone()),
        },
        _ if evidence.was_declined_before_move() => declined(evidence, find),
        LocalRoute::HandMade => Ownership::HandMade {
            likely: parents_client(evidence).or(evidence.claim.sole()).cloned(),
        },
        LocalRoute::None if evidence.record == Record::Damaged => Ownership::Damaged,
        LocalRoute::None => by_claim(evidence, find),
    }
}

fn by_record(assignment: &Assignment, evidence: &Evidence, find: FindClient) -> Ownership {
    let Some(id) = &assignment.client else {
        return declined(evidence, find);
    };
    match find(id) {
        Some(client) => Ownership::Assigned(client, assignment.clone().into()),
        None => Ownership::Removed(id.clone()),
    }
}

/// The user unassigned the checkout, so any route in it came from somewhere else.
fn declined(evidence: &Evidence, find: FindClient) -> Ownership {
    match &evidence.route {
        LocalRoute::To(id) => match find(id) {
            Some(routed) => unconfirmed(routed, None, evidence),
            None => Ownership::Removed(id.clone()),
        },
        LocalRoute::HandMade => Ownership::HandMade { likely: None },
        LocalRoute::None => Ownership::Declined,
    }
}

/// What a worktree or submodule takes from its repo, where that overrules its own record.
fn by_parent(evidence: &Evidence, find: FindClient) -> Option<Ownership> {
    let parent = evidence.parent.as_ref()?;
    if parent.is_declined {
        return Some(declined(evidence, find));
    }
    let own = evidence.record.current();
    match &parent.ownership {
        Ownership::Assigned(client, record) | Ownership::Inherited(client, record) => {
            Some(inherit(client, record, parent, evidence, find))
        }
        Ownership::Removed(id) if evidence.route == LocalRoute::To(id.clone()) => {
            Some(Ownership::Removed(id.clone()))
        }
        // The repo's record does not hold any more, so neither does one that was made with it.
        Ownership::Replaced { .. } | Ownership::Reclaimed(..) => {
            let former = own?.client.as_ref()?;
            if parent.ownership.client_id() == Some(former) {
                return None;
            }
            Some(Ownership::Replaced {
                former: former.clone(),
                before: own?.clone().into(),
                routed: evidence.route.client().cloned(),
                likely: parent.ownership.likely().and_then(find),
            })
        }
        _ => None,
    }
}

fn inherit(
    client: &Client,
    parents_record: &Assignment,
    parent: &Parent,
    evidence: &Evidence,
    find: FindClient,
) -> Ownership {
    if let Some(own) = evidence.record.current()
        && own.client.as_ref() == Some(&client.id)
    {
        return Ownership::Assigned(client.clone(), own.clone().into());
    }
    match &evidence.route {
        LocalRoute::To(other) if *other != client.id => match find(other) {
            Some(routed) => Ownership::Doubtful {
                routed,
                likely: Some(client.clone()),
            },
            None => Ownership::Removed(other.clone()),
        },
        // The damaged record may have given the submodule a client of its own, or none.
        LocalRoute::None if evidence.record == Record::Damaged && parent.is_superproject => {
            Ownership::Damaged
        }
        _ => Ownership::Inherited(client.clone(), parents_record.clone().into()),
    }
}

/// The path was assigned to `former`, but its remote or its git directory has changed since.
fn replaced(
    former: &ClientId,
    before: &Assignment,
    evidence: &Evidence,
    find: FindClient,
) -> Ownership {
    if find(former).is_none() {
        return Ownership::Removed(former.clone());
    }
    let before = before.clone().into();
    let likely = evidence.claim.sole().cloned();
    match (likely, &evidence.route) {
        (Some(client), LocalRoute::None) => Ownership::Reclaimed(client, before),
        (Some(client), LocalRoute::To(routed)) if *routed == client.id => {
            Ownership::Reclaimed(client, before)
        }
        (likely, _) => Ownership::Replaced {
            former: former.clone(),
            before,
            routed: evidence.route.client().cloned(),
            likely,
        },
    }
}

/// A run-only checkout has no route to take along, so its record from before the move is enough.
/// That of another clone counts only if a claim agrees.
fn moved_without_route(evidence: &Evidence, find: FindClient) -> Option<Ownership> {
    let claimant = evidence.claim.sole().map(|client| &client.id);
    let mut clones = evidence.records_of_gone_clones.iter();
    let before = match evidence.records_before_move.first() {
        Some(before) => before,
        None if evidence.route == LocalRoute::None => {
            clones.find(|clone| clone.client.as_ref() == claimant)?
        }
        None => return None,
    };
    let client = find(before.client.as_ref()?)?;
    let parent_agrees = !before.follows_parent || parents_client(evidence) == Some(&client);
    (before.run_only && parent_agrees).then(|| Ownership::Moved(client, before.clone().into()))
}

/// A checkout without a record has a route to `routed`. Does other evidence agree?
fn by_route(routed: Client, evidence: &Evidence) -> Ownership {
    let parent = evidence.parent.as_ref().map(|parent| &parent.ownership);
    let parent_agrees = parents_client(evidence) == Some(&routed);
    // A submodule has moved only with its parent. It may also be in a copy that is someone else's.
    let supports_route = |before: &&Assignment| {
        before.client.as_ref() == Some(&routed.id)
            && (!before.follows_parent || parent.is_none() || parent_agrees)
    };
    let claim_agrees = evidence.claim.supports(&routed);
    let is_undisputed = claim_agrees || evidence.claim == Claim::Nobody;

    let mut before = evidence.records_before_move.iter().find(supports_route);
    if before.is_none() && is_undisputed {
        before = evidence.records_of_gone_clones.iter().find(supports_route);
    }
    if let Some(before) = before {
        return Ownership::Moved(routed, before.clone().into());
    }

    if parent.is_some_and(|parent| parent.likely().is_some()) {
        if parent_agrees {
            return Ownership::Unrecorded(routed);
        }
        let likely = parent.and_then(likely_client).cloned();
        return Ownership::Doubtful { routed, likely };
    }
    if evidence.was_declined_before_move() {
        return unconfirmed(routed, None, evidence);
    }
    if claim_agrees || (evidence.claim == Claim::Nobody && evidence.route_was_written_here) {
        return Ownership::Unrecorded(routed);
    }
    let likely = evidence.claim.sole().cloned();
    unconfirmed(routed, likely, evidence)
}

/// A route that no other evidence confirms. One that memroute wrote may have come with a copy.
fn unconfirmed(routed: Client, likely: Option<Client>, evidence: &Evidence) -> Ownership {
    if likely.is_none() && evidence.route_is_by_hand {
        Ownership::RoutedByHand(routed)
    } else {
        Ownership::Doubtful { routed, likely }
    }
}

/// A checkout with neither a record nor a route.
fn by_claim(evidence: &Evidence, find: FindClient) -> Ownership {
    if let Some(parent) = &evidence.parent {
        match &parent.ownership {
            Ownership::Claimed(..) => return parent.ownership.clone(),
            // A submodule of a repo without a client may still lie under a rule's path.
            Ownership::Unrouted if parent.is_superproject => {}
            other => {
                // Any doubt about the repo is reported there, and not again for each worktree.
                return match other.client() {
                    Some(client) => Ownership::Claimed(client.clone(), ClaimReason::Repo),
                    None => Ownership::Unrouted,
                };
            }
        }
    }
    // The checkout has lost its route since it moved, and the user's word at the old path differs.
    if let Claim::One(client, reason) = &evidence.claim
        && let Some(before) = evidence.records_before_move.first()
        && let Some(former) = before.client.as_ref().and_then(find)
        && former != *client
    {
        let earlier = (former, ClaimReason::AssignedBeforeMove);
        return Ownership::Contested(vec![earlier, (client.clone(), reason.clone())]);
    }
    match evidence.claim.clone() {
        Claim::Nobody => Ownership::Unrouted,
        Claim::One(client, reason) => Ownership::Claimed(client, reason),
        Claim::Possible(client, reason) => Ownership::Possible(client, reason),
        Claim::Contested(claims) => Ownership::Contested(claims),
    }
}

fn parents_client(evidence: &Evidence) -> Option<&Client> {
    evidence.parent.as_ref()?.ownership.client()
}

fn likely_client(ownership: &Ownership) -> Option<&Client> {
    match ownership {
        Ownership::Doubtful { likely, .. }
        | Ownership::Replaced { likely, .. }
        | Ownership::HandMade { likely } => likely.as_ref(),
        Ownership::Possible(client, _) => Some(client),
        _ => ownership.client(),
    }
}

#[cfg(test)]
mod tests;
