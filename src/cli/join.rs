//! `init --remote`: one remote for the store, whether this laptop is the first or joins others.

use std::path::Path;

use super::changing::Changing;
use super::remote::{RemoteFlags, ask_to_save_key};
use super::{Outcome, ui};
use crate::error::Result;
use crate::route::Planner;
use crate::store::{State, Store};
use crate::sync::Options;
use crate::sync::connect::{self, Probe};

pub struct Join {
    probe: Probe,
    changing: Changing,
}

impl Join {
    /// Looks at the remote first, so that a wrong URL changes nothing. `root` is the store's new place.
    pub fn probe(
        state: &State,
        root: Option<&Path>,
        url: &str,
        flags: &RemoteFlags,
        changing: Changing,
    ) -> Result<Self> {
        let store = match root {
            Some(root) => Store::at(state, root.into(), state.preferences()?)?,
            None => Store::open(state)?,
        };
        let probe = flags.probe(&store, None, url, changing)?;
        if !changing.dry_run {
            ui::while_showing("Syncing", || probe.pull_from_replaced_remote(state))?;
        }
        Ok(Self { probe, changing })
    }

    pub fn plan(&self, planner: &mut Planner) -> Result<()> {
        if !self.changing.dry_run {
            self.probe.create_repo()?;
        }
        connect::plan_store_remote(&planner.store, self.probe.url(), &mut planner.plan)
    }

    pub fn sync(&self, state: &State) -> Result<Outcome> {
        if self.changing.dry_run {
            return Ok(Outcome::Fine);
        }
        self.probe.keep_for_store(state)?;
        let options = Options {
            agree: self.changing.yes,
            ..Options::default()
        };
        let outcome = super::sync::follow_up(state, &options);
        if self.probe.has_new_key() {
            ask_to_save_key(None);
        }
        if self.probe.holds_store() {
            ui::hint("run `memroute setup` to route the checkouts on this laptop");
        }
        outcome
    }
}
