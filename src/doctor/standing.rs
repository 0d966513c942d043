//! Whose a checkout is, by all the evidence: its record, its route, its remote and the rules.

use std::path::PathBuf;

use serde_json::Value;

use super::context::AuditContext;
use super::route_keys;
use crate::claude::Settings;
use crate::error::Result;
use crate::fs::path::{home, real};
use crate::git::{Remotes, Repo};
use crate::route::{Checkout, Ownership, destinations, is_memroutes};
use crate::store::assignment::Assignment;
use crate::store::{Claim, Client, ClientId, Ground};

pub enum Standing {
    Assigned(Client, Box<Assignment>),
    /// A worktree or submodule with no record of its own, whose repo is this client's.
    Inherited(Client),
    /// It was assigned at this other path.
    Moved(Client, Box<Assignment>),
    /// Its route is beyond doubt, and only the record is missing.
    Unrecorded(Client),
    /// It has no route, and one client has a claim on it.
    Claimed(Client, Option<Ground>),
    Contested(Vec<(Client, Ground)>),
    /// It has a route to the first client, and nothing or something else speaks for that.
    Doubtful {
        routed: Client,
        likely: Option<Client>,
    },
    /// The path was assigned to this client when it held another repo.
    Replaced {
        former: ClientId,
        likely: Option<Client>,
    },
    /// It is assigned or routed to a client that the store no longer has.
    Orphaned(ClientId),
    /// It has keys that lead to no client.
    HandMade {
        likely: Option<Client>,
    },
    /// Its record is damaged, and it has no route to rebuild one from.
    Forgotten,
    Unrouted,
}

impl Standing {
    pub fn of(cx: &AuditContext, checkout: &Checkout, settings: &Value) -> Result<Self> {
        let evidence = Evidence {
            cx,
            checkout,
            settings,
        };
        let with_client =
            |id: ClientId, standing: &dyn Fn(Client) -> Self| match cx.store.client(&id) {
                Some(client) => standing(client),
                None => Self::Orphaned(id),
            };
        Ok(match evidence.ownership()? {
            Ownership::Assigned(id, assignment) => match cx.store.client(&id) {
                Some(client) => Self::Assigned(client, assignment.into()),
                None => Self::Orphaned(id),
            },
            Ownership::Inherited(id, _) => match evidence.routed() {
                Some(other) if other != id => with_client(other, &|routed| Self::Doubtful {
                    routed,
                    likely: cx.store.client(&id),
                }),
                None if evidence.is_forgotten() && checkout.is_submodule() => Self::Forgotten,
                None => cx.store.client(&id).map_or(Self::Unrouted, Self::Inherited),
                Some(_) => with_client(id, &Self::Inherited),
            },
            Ownership::Suspended(former, _) if cx.store.client(&former).is_none() => {
                Self::Orphaned(former)
            }
            Ownership::Suspended(former, _) => Self::Replaced {
                former,
                likely: sole(evidence.claim()?),
            },
            Ownership::Declined => evidence.declined(),
            Ownership::Unknown => evidence.unknown()?,
        })
    }

    /// For a checkout whose local file is yet to be read.
    pub fn read(cx: &AuditContext, checkout: &Checkout) -> Result<Self> {
        let settings = Settings::load(&checkout.local_file());
        Self::of(
            cx,
            checkout,
            settings.document().map_or(&Value::Null, |it| it.value()),
        )
    }

    /// The client that it has, or that `--fix` may give it without asking.
    pub fn client(&self) -> Option<&Client> {
        match self {
            Self::Assigned(client, _)
            | Self::Inherited(client)
            | Self::Moved(client, _)
            | Self::Unrecorded(client)
            | Self::Claimed(client, _) => Some(client),
            _ => None,
        }
    }

    /// The client under whom its findings are reported.
    pub fn likely(&self) -> Option<&ClientId> {
        match self {
            Self::Doubtful { likely, .. }
            | Self::Replaced { likely, .. }
            | Self::HandMade { likely } => likely.as_ref().map(|client| &client.id),
            Self::Orphaned(client) => Some(client),
            _ => self.client().map(|client| &client.id),
        }
    }
}

fn sole(claim: Claim) -> Option<Client> {
    match claim {
        Claim::One(client, _) => Some(client),
        _ => None,
    }
}

struct Evidence<'a> {
    cx: &'a AuditContext,
    checkout: &'a Checkout,
    settings: &'a Value,
}

impl Evidence<'_> {
    fn ownership(&self) -> Result<Ownership> {
        let (state, records) = (&self.cx.store.state, &self.cx.records);
        if let Some(assignment) = records.assignments.get(&self.checkout.root)
            && Ownership::stands_alone(assignment, self.checkout)
            && let own @ (Ownership::Assigned(..) | Ownership::Declined) =
                Ownership::recorded(assignment.clone(), self.checkout)?
        {
            return Ok(own);
        }
        match Ownership::of(state, self.checkout) {
            // A damaged record is a finding of its own, and here it counts as none.
            Err(error) if records.explains(&error) => Ok(Ownership::Unknown),
            ownership => ownership,
        }
    }

    fn is_forgotten(&self) -> bool {
        let damaged = &self.cx.records.damaged;
        !damaged.is_empty()
            && damaged.contains(&self.cx.store.state.assignment_file(&self.checkout.root))
    }

    fn folders(&self) -> Vec<PathBuf> {
        destinations(self.settings)
            .iter()
            .map(|folder| real(folder))
            .collect()
    }

    /// The one client of the manifest that the keys lead to, in this store or in a copy of it.
    fn routed(&self) -> Option<ClientId> {
        let store = &self.cx.store;
        let client_of = |folder: &PathBuf| {
            let id = ClientId::holding(folder.parent()?, folder)?;
            let is_route = *folder == store.folder(&id) || is_memroutes(self.settings);
            (is_route && store.manifest.clients.contains_key(&id)).then_some(id)
        };
        let mut clients: Vec<_> = self.folders().iter().map(client_of).collect();
        clients.dedup();
        clients.pop().filter(|_| clients.is_empty())?
    }

    fn declined(&self) -> Standing {
        match self.routed().map(|id| self.cx.store.client(&id).ok_or(id)) {
            Some(Ok(routed)) => Standing::Doubtful {
                routed,
                likely: None,
            },
            Some(Err(id)) => Standing::Orphaned(id),
            None if route_keys::has_any(self.settings) => Standing::HandMade { likely: None },
            None => Standing::Unrouted,
        }
    }

    fn unknown(&self) -> Result<Standing> {
        let remotes = self.checkout.remotes()?;
        let [same, clones] = self
            .cx
            .records
            .before_move(self.checkout, remotes.identity.as_ref());
        let Some(id) = self.routed() else {
            let was_declined = !same.is_empty() && same.iter().all(|it| it.client.is_none());
            return if was_declined {
                Ok(self.declined())
            } else {
                self.without_route()
            };
        };
        let Some(routed) = self.cx.store.client(&id) else {
            return Ok(Standing::Orphaned(id));
        };
        let claim = self.claim()?;
        let leader = self.leader()?;
        // A submodule has moved only if its parent has, and is not now in a copy that is someone else's.
        let may_follow = leader
            .as_ref()
            .is_none_or(|(leader, _)| leader.client() == Some(&routed));
        let is_ours = |it: &&&Assignment| {
            it.client.as_ref() == Some(&id) && (may_follow || !it.follows_parent)
        };
        let is_undisputed =
            matches!(&claim, Claim::One(client, _) if *client == routed) || claim == Claim::Nobody;
        if let Some(before) = same
            .iter()
            .find(is_ours)
            .or(clones.iter().find(is_ours).filter(|_| is_undisputed))
        {
            return Ok(Standing::Moved(routed, (*before).clone().into()));
        }
        let likely = match leader {
            Some((leader, _)) if leader.likely().is_some() => match leader.client() {
                Some(client) if *client == routed => return Ok(Standing::Unrecorded(routed)),
                _ => leader.likely().and_then(|id| self.cx.store.client(id)),
            },
            _ if claim == Claim::Nobody && self.is_own_route(&routed, &remotes)? => {
                return Ok(Standing::Unrecorded(routed));
            }
            _ => match sole(claim) {
                Some(client) if client == routed => return Ok(Standing::Unrecorded(routed)),
                likely => likely,
            },
        };
        Ok(Standing::Doubtful { routed, likely })
    }

    /// Whether a route that nothing else speaks for was written here, and not copied.
    ///
    /// `assign` would have told the manifest of a remote, and left a line in `info/exclude`. A copy
    /// of the whole folder has that line too, so the record must also be plainly lost.
    fn is_own_route(&self, routed: &Client, remotes: &Remotes) -> Result<bool> {
        let would_be_known = remotes.identity.as_ref().is_some_and(|it| it.is_portable());
        let is_lost = self.is_forgotten() || !self.cx.records.knows(&routed.id);
        Ok(is_memroutes(self.settings)
            && is_lost
            && (!would_be_known || self.checkout.is_submodule())
            && self.folders() == [routed.folder.clone()]
            && super::facts::has_own_exclusion(self.checkout)?)
    }

    fn without_route(&self) -> Result<Standing> {
        let leader = self.leader()?;
        let led_to = leader
            .as_ref()
            .and_then(|(leader, _)| leader.client().cloned());
        if route_keys::has_any(self.settings) {
            return Ok(Standing::HandMade {
                likely: led_to.or(sole(self.claim()?)),
            });
        }
        if self.is_forgotten() {
            return Ok(Standing::Forgotten);
        }
        Ok(match (leader, led_to) {
            (Some((Standing::Claimed(client, ground), _)), _) => Standing::Claimed(client, ground),
            (_, Some(client)) => Standing::Claimed(client, None),
            // What is in doubt about its repo is reported there.
            (Some((leader, is_main)), _) if is_main || !matches!(leader, Standing::Unrouted) => {
                Standing::Unrouted
            }
            _ => match self.claim()? {
                Claim::Nobody => Standing::Unrouted,
                Claim::One(client, ground) => Standing::Claimed(client, Some(ground)),
                Claim::Contested(claims) => Standing::Contested(claims),
            },
        })
    }

    /// The standing of the checkout that this one follows, and whether that is its main checkout.
    fn leader(&self) -> Result<Option<(Standing, bool)>> {
        let linked = self
            .checkout
            .repo
            .as_ref()
            .filter(|repo| repo.is_linked_worktree());
        let main = linked
            .and_then(|repo| Repo::at(repo.main_root()))
            .filter(|main| !main.is_linked_worktree());
        let is_main = main.is_some();
        let superproject = || {
            self.checkout
                .repo
                .as_ref()
                .filter(|_| linked.is_none())?
                .superproject()
        };
        let Some(leader) = main.or_else(superproject).map(Checkout::from) else {
            return Ok(None);
        };
        Ok(Some((Standing::read(self.cx, &leader)?, is_main)))
    }

    fn claim(&self) -> Result<Claim> {
        let (root, store) = (&self.checkout.root, &self.cx.store);
        let holds_everyone = [home()?, &store.root, store.state.data_dir()]
            .iter()
            .any(|it| it.starts_with(root));
        let Some(claims) = self
            .cx
            .claims
            .as_ref()
            .ok()
            .filter(|it| !it.is_empty() && !holds_everyone)
        else {
            return Ok(Claim::Nobody);
        };
        self.checkout.claim(claims)
    }
}
