//! `init --remote`: one remote for the store, whether this laptop is the first or joins others.

use std::path::Path;

use super::changing::Changing;
use super::{Outcome, ui};
use crate::error::Result;
use crate::git::RemoteUrl;
use crate::route::Planner;
use crate::store::{State, Store};
use crate::sync::Options;
use crate::sync::connect::{self, Contents};

pub struct Join {
    url: RemoteUrl,
    contents: Contents,
    changing: Changing,
}

impl Join {
    /// Looks at the remote first, so that a wrong URL changes nothing.
    pub fn probe(
        state: &State,
        root: Option<&Path>,
        url: &str,
        changing: Changing,
    ) -> Result<Self> {
        let (url, store) = (RemoteUrl::typed(url)?, Store::open(state)?);
        let store = root.map_or_else(
            || Ok(store.clone()),
            |root| Store::at(state, root.into(), store.preferences.clone()),
        )?;
        let contents =
            ui::while_showing("Asking the remote", || connect::probe(&store, None, &url))?;
        connect::check_fit_for_store(&url, contents)?;
        Ok(Self {
            url,
            contents,
            changing,
        })
    }

    pub fn plan(&self, planner: &mut Planner) -> Result<()> {
        if !self.changing.dry_run {
            connect::create_repo(&planner.store)?;
        }
        connect::plan_store_remote(&planner.store, &self.url, &mut planner.plan)
    }

    pub fn sync(&self, state: &State) -> Result<Outcome> {
        if self.changing.dry_run {
            return Ok(Outcome::Fine);
        }
        let outcome = super::sync::follow_up(
            state,
            &Options {
                agree: self.changing.yes,
                ..Options::default()
            },
        )?;
        if self.contents == Contents::Store {
            ui::hint("`memroute doctor --fix DIR` routes the checkouts under DIR");
        }
        Ok(outcome)
    }
}
