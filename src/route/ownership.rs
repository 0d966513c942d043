//! Whose a checkout is, by the assignments made on this machine.

use super::Checkout;
use crate::error::Result;
use crate::store::assignment::Assignment;
use crate::store::{ClientId, State};

#[derive(Debug, Clone, PartialEq)]
pub enum Ownership {
    Assigned(ClientId, Assignment),
    /// A worktree or submodule with no assignment of its own, whose repo has this one.
    Inherited(ClientId, Assignment),
    /// The path was assigned, but holds another repo now.
    Suspended(ClientId, Assignment),
    /// The user unassigned it, or its repo.
    Declined,
    Unknown,
}

impl Ownership {
    pub fn of(state: &State, checkout: &Checkout) -> Result<Self> {
        let own = Self::own(state, checkout)?;
        if matches!(own, Self::Assigned(..) | Self::Declined) {
            return Ok(own);
        }
        Ok(match Self::of_relatives(state, checkout)? {
            Self::Assigned(client, from) | Self::Inherited(client, from) => Self::Inherited(client, from),
            Self::Declined => Self::Declined,
            Self::Suspended(..) | Self::Unknown => own,
        })
    }

    /// The client whose memory belongs here.
    pub fn client(&self) -> Option<&ClientId> {
        match self {
            Self::Assigned(client, _) | Self::Inherited(client, _) => Some(client),
            _ => None,
        }
    }

    /// The assignment in force: its own, or its repo's.
    pub fn assignment(&self) -> Option<&Assignment> {
        match self {
            Self::Assigned(_, assignment) | Self::Inherited(_, assignment) => Some(assignment),
            _ => None,
        }
    }

    fn own(state: &State, checkout: &Checkout) -> Result<Self> {
        state.assignment(&checkout.root)?.map_or(Ok(Self::Unknown), |it| Self::recorded(it, checkout))
    }

    /// What the record for the checkout's own path says of it.
    pub fn recorded(assignment: Assignment, checkout: &Checkout) -> Result<Self> {
        Ok(match (assignment.client.clone(), is_same_repo(&assignment, checkout)?) {
            (Some(client), true) => Self::Assigned(client, assignment),
            (Some(client), false) => Self::Suspended(client, assignment),
            (None, true) => Self::Declined,
            (None, false) => Self::Unknown,
        })
    }

    fn of_relatives(state: &State, checkout: &Checkout) -> Result<Self> {
        let Some(repo) = &checkout.repo else { return Ok(Self::Unknown) };
        if !repo.is_linked_worktree() {
            return repo.superproject().map_or(Ok(Self::Unknown), |outer| Self::of(state, &outer.into()));
        }
        // The main checkout nearly always answers, which spares listing the others.
        let main = Self::own(state, &Checkout::at(repo.main_root()))?;
        if main != Self::Unknown {
            return Ok(main);
        }
        for sibling in checkout.worktrees()? {
            if let found @ (Self::Assigned(..) | Self::Declined) = Self::own(state, &sibling)? {
                return Ok(found);
            }
        }
        Ok(Self::Unknown)
    }
}

/// Paths get reused, so an assignment holds only for the repo that it was made for.
pub(super) fn is_same_repo(assignment: &Assignment, checkout: &Checkout) -> Result<bool> {
    if assignment.identity.is_some() {
        return Ok(checkout.remotes()?.identity == assignment.identity);
    }
    // A restored backup is born anew too, but comes with its route.
    let has_route = |client: &ClientId| checkout.destinations().iter().any(|folder| folder.ends_with(client));
    Ok((assignment.born.is_some() && assignment.born == checkout.born())
        || assignment.client.as_ref().is_none_or(has_route))
}
