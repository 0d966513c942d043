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
        let record = state.assignment(&checkout.root)?;
        let stands_alone = record
            .as_ref()
            .is_some_and(|it| Self::stands_alone(it, checkout));
        let own = record.map_or(Ok(Self::Unknown), |it| Self::recorded(it, checkout))?;
        if stands_alone && matches!(own, Self::Assigned(..) | Self::Declined) {
            return Ok(own);
        }
        Ok(match (own, Self::of_relatives(state, checkout)?) {
            (own @ Self::Assigned(..), repo) if own.client() == repo.client() => own,
            (_, Self::Assigned(client, from) | Self::Inherited(client, from)) => {
                Self::Inherited(client, from)
            }
            (_, Self::Declined) => Self::Declined,
            (Self::Assigned(client, assignment), Self::Suspended(..)) => {
                Self::Suspended(client, assignment)
            }
            (own, _) => own,
        })
    }

    /// Whether a record has the last word. A worktree's or a submodule's may have outlived its repo's move.
    pub fn stands_alone(assignment: &Assignment, checkout: &Checkout) -> bool {
        !assignment.follows_parent
            && checkout
                .repo
                .as_ref()
                .is_none_or(|repo| !repo.is_linked_worktree())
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

    /// What the record for the checkout's own path says of it.
    pub fn recorded(assignment: Assignment, checkout: &Checkout) -> Result<Self> {
        Ok(
            match (
                assignment.client.clone(),
                is_same_repo(&assignment, checkout)?,
            ) {
                (Some(client), true) => Self::Assigned(client, assignment),
                (Some(client), false) => Self::Suspended(client, assignment),
                (None, true) => Self::Declined,
                (None, false) => Self::Unknown,
            },
        )
    }

    fn of_relatives(state: &State, checkout: &Checkout) -> Result<Self> {
        let Some(repo) = &checkout.repo else {
            return Ok(Self::Unknown);
        };
        if !repo.is_linked_worktree() {
            return repo
                .superproject()
                .map_or(Ok(Self::Unknown), |outer| Self::of(state, &outer.into()));
        }
        if let Some(main) = state.assignment(repo.main_root())? {
            return Self::recorded(main, &Checkout::at(repo.main_root()));
        }
        // A bare repo has no main checkout, so the latest word on any worktree counts.
        let mut records = Vec::new();
        for sibling in checkout.worktrees()? {
            records.extend(
                state
                    .assignment(&sibling.root)?
                    .map(|record| (record, sibling)),
            );
        }
        records.sort_by_key(|(record, _)| (record.since, record.client.is_none()));
        for (record, sibling) in records.into_iter().rev() {
            if let found @ (Self::Assigned(..) | Self::Declined) = Self::recorded(record, &sibling)?
            {
                return Ok(found);
            }
        }
        Ok(Self::Unknown)
    }
}

impl Checkout {
    pub fn born(&self) -> Option<jiff::Timestamp> {
        self.created_at()
    }

    pub fn claim(&self, claims: &crate::store::Claims) -> Result<crate::store::Claim> {
        let remotes = if self.is_submodule() {
            crate::git::Remotes::default()
        } else {
            self.remotes()?
        };
        let worktrees = self.worktrees()?;
        let roots = worktrees.iter().map(|worktree| worktree.root.as_path());
        Ok(claims.on_any(roots.chain([self.project_root()]), &remotes))
    }
}

/// Paths get reused, so an assignment holds only for the repo that it was made for.
pub(super) fn is_same_repo(assignment: &Assignment, checkout: &Checkout) -> Result<bool> {
    if assignment.identity.is_some() {
        return Ok(checkout.remotes()?.identity == assignment.identity);
    }
    let Some(client) = &assignment.client else {
        return Ok(assignment.born.is_none_or(|it| checkout.born() == Some(it)));
    };
    // A restored backup is born anew too, but comes with its route.
    Ok(
        (assignment.born.is_some() && assignment.born == checkout.born())
            || checkout
                .destinations()
                .iter()
                .any(|folder| folder.ends_with(client)),
    )
}
