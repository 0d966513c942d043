//! The checks, by topic. Each file holds the ids, messages and explanations of its own.

mod claims;
mod container;
pub(super) mod git;
mod hooks;
pub(super) mod keys;
mod machine;
mod notes;
mod permissions;
mod route;
pub(super) mod state;
mod stranded;
mod subject;
mod sync;
mod verify;

use std::collections::HashSet;
use std::path::PathBuf;

use super::check::Topic;
use super::context::Context;
use super::standing::Standing;
use super::survey::{Site, Survey};
use super::{Concern, Finding};
use crate::error::Result;
use crate::route::Checkout;
use crate::store::{Audience, ClientId};
use subject::Subject;

pub const TOPICS: &[Topic] = &[
    Topic {
        title: "Keys in a checkout",
        checks: keys::CHECKS,
    },
    Topic {
        title: "Settings of the machine",
        checks: machine::CHECKS,
    },
    Topic {
        title: "Routes",
        checks: route::CHECKS,
    },
    Topic {
        title: "Whose a checkout is",
        checks: claims::CHECKS,
    },
    Topic {
        title: "Permission rules",
        checks: permissions::CHECKS,
    },
    Topic {
        title: "Hooks",
        checks: hooks::CHECKS,
    },
    Topic {
        title: "Containers",
        checks: container::CHECKS,
    },
    Topic {
        title: "Git",
        checks: git::CHECKS,
    },
    Topic {
        title: "Stranded memory",
        checks: stranded::CHECKS,
    },
    Topic {
        title: "Notes",
        checks: notes::CHECKS,
    },
    Topic {
        title: "Sync",
        checks: sync::CHECKS,
    },
    Topic {
        title: "Asking Claude Code",
        checks: verify::CHECKS,
    },
    Topic {
        title: "The machine state",
        checks: state::CHECKS,
    },
];

/// What is left of a checkout once its files have been judged and dropped.
pub struct Examined<'a> {
    pub checkout: &'a Checkout,
    /// The client that it is assigned to, itself or through its repo.
    pub client: Option<ClientId>,
    pub likely: Option<ClientId>,
    /// Whether someone meant its memory to go elsewhere than to the default folder.
    has_route: bool,
    moved_from: Option<PathBuf>,
    pub findings: Vec<Finding>,
}

pub fn examine<'a>(cx: &Context, site: &'a Site) -> Examined<'a> {
    let checkout = &site.checkout;
    let mut examined = Examined {
        checkout,
        client: None,
        likely: None,
        has_route: false,
        moved_from: None,
        findings: Vec::new(),
    };
    if let Err(error) = examine_into(cx, site, &mut examined) {
        let recorded = cx
            .records
            .assignments
            .get(&checkout.root)
            .and_then(|it| it.client.as_ref());
        let concern = Concern::from(examined.likely.as_ref().or(recorded));
        let unknown = (concern == Concern::Unassigned).then_some(Audience::Everyone);
        examined.findings.push(
            state::UNCHECKED
                .at(concern, &checkout.root)
                .because(&error)
                .affecting(unknown),
        );
    }
    examined
        .findings
        .iter_mut()
        .for_each(|finding| finding.checkout = Some(checkout.root.clone()));
    examined
}

fn examine_into(cx: &Context, site: &Site, examined: &mut Examined) -> Result<()> {
    let subject = Subject::observe(cx, &site.checkout)?;
    examined.likely = subject.standing.likely().cloned();
    examined.has_route = keys::has_any(subject.settings());
    match &subject.standing {
        Standing::Assigned(client, _) | Standing::Inherited(client) => {
            examined.client = Some(client.id.clone())
        }
        Standing::Moved(_, before) => examined.moved_from = Some(before.checkout.clone()),
        _ => {}
    }
    let found = &mut examined.findings;
    keys::outside_local_file(&subject, site, found);
    // What a file holds that Claude Code does not load is beside the point.
    if route::unusable_files(&subject, found) {
        return Ok(());
    }
    let before = found.len();
    match subject
        .standing
        .client()
        .filter(|_| examined.client.is_some())
    {
        Some(client) => {
            route::assigned(&subject, client, found);
            if found.len() == before {
                permissions::of_route(&subject, client, found);
            }
            if found.len() == before {
                hooks::guards(&subject, found);
            }
            route::effect(&subject, client, found)?;
            hooks::switched_off(&subject, found);
            container::check(&subject, client, found)?;
            verify::ask(&subject, client, found);
        }
        None => {
            claims::unassigned(&subject, found);
            permissions::hand_made(&subject, found);
        }
    }
    git::local_file(&subject, found)
}

/// The checks that are about no one checkout.
pub fn across(cx: &Context, survey: &Survey, examined: &[Examined]) -> Vec<Finding> {
    let mut found = cx.state_findings.clone();
    state::check(cx, survey, examined, &mut found);
    claims::gone(cx, survey, examined, &mut found);
    machine::check(cx, &mut found);
    hooks::of_accounts(cx, &mut found);
    permissions::of_store(cx, &mut found);
    git::memory(cx, &mut found);
    route::folders(cx, examined, &mut found);
    verify::availability(cx, &mut found);
    found.extend(stranded::check(cx, survey, examined));
    let (mut notes, sync) = rayon::join(|| notes::check(cx), || sync::check(cx));
    // Sync holds a note back for naming another client, which is one cause.
    let held: HashSet<_> = sync
        .iter()
        .filter(|it| it.check.id == sync::NOTES_HELD.id)
        .map(|it| (&it.path, it.line))
        .collect();
    notes.retain(|it| {
        it.check.id != notes::NOTE_NAMES_CLIENT.id || !held.contains(&(&it.path, it.line))
    });
    found.extend(notes.into_iter().chain(sync));
    found
}
