//! The Claude Code config folders in use on this machine. People keep one for each account.

use std::path::Path;
use std::sync::OnceLock;

use super::redirect::{self, Redirect};
use crate::claude::projects::Projects;
use crate::claude::{Config, Launch, Surroundings};
use crate::error::Result;
use crate::fs::path::real;
use crate::fs::spelling::same;
use crate::owner::local_route::destinations;
use crate::store::State;

pub struct Account {
    pub surroundings: Surroundings,
    projects: OnceLock<Result<Projects>>,
    redirects: OnceLock<Vec<Redirect>>,
}

impl Account {
    /// That of this shell first, then every other that memroute has seen or can find.
    pub fn all(state: &State) -> Result<Vec<Self>> {
        let configs = Config::all(&state.seen().config_dirs)?;
        Ok(configs.into_iter().map(Self::observe).collect())
    }

    pub fn observe(config: Config) -> Self {
        Self {
            surroundings: Surroundings::observe(config)
                .outside_claude_code()
                .launched(Launch::Print),
            projects: OnceLock::new(),
            redirects: OnceLock::new(),
        }
    }

    /// Notes this process's `CLAUDE_CONFIG_DIR`, for the runs that lack it.
    pub fn remember_current(state: &State) -> Result<()> {
        match Config::custom_dir() {
            Some(dir) => state.record_seen(|seen| seen.config_dirs.extend([dir.clone()])),
            None => Ok(()),
        }
    }

    pub fn config(&self) -> &Config {
        &self.surroundings.config
    }

    pub fn projects(&self) -> Result<&Projects> {
        self.projects
            .get_or_init(|| Projects::load(self.config()))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// The links and routes by which its projects save notes outside their default folders.
    pub fn redirects(&self) -> &[Redirect] {
        self.redirects.get_or_init(|| {
            let projects = self.projects().into_iter().flat_map(Projects::paths);
            redirect::find_all(self.config(), &projects.collect::<Vec<_>>())
        })
    }
}

/// Whether settings outside any repo send memory to this folder, so that it may hold everyone's notes.
pub fn is_pooled(folder: &Path, accounts: &[Account]) -> bool {
    let layers = accounts
        .iter()
        .flat_map(|account| &account.surroundings.layers);
    layers
        .filter_map(|layer| layer.settings.document())
        .flat_map(|document| destinations(document.value()))
        .any(|pool| same(&real(&pool), folder))
}
