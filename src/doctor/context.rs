//! What every check needs, worked out once.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use serde_json::Value;

use super::records::{Records, is_damaged};
use super::{Finding, Request, checks};
use crate::claude::probe::Program;
use crate::error::Result;
use crate::fs::path::{real, show};
use crate::route::{Account, Judge, Route, verify};
use crate::store::{Audience, Claims, ClientId, Preferences, State, Store};

pub struct Context {
    pub store: Store,
    pub records: Records,
    /// That of this shell first. There is always one.
    pub accounts: Vec<Account>,
    pub audience: Audience,
    pub judge: Judge,
    /// The Claude Code to ask, if the user wants it asked.
    pub program: Option<Result<Program>>,
    pub claims: Result<Claims>,
    pub routes: HashMap<ClientId, Route>,
    /// The `hooks` of some local file that has the guards as they should be.
    pub settled_guards: OnceLock<Value>,
    /// What was found wrong with memroute's own state on the way here.
    pub state_findings: Vec<Finding>,
}

impl Context {
    pub fn open(state: &State, records: Records, request: &Request) -> Result<Self> {
        let mut state_findings = Vec::new();
        let preferences = match state.preferences() {
            Err(_) if is_damaged(&state.preferences_file()) => {
                state_findings.push(checks::state::damaged_preferences(state));
                Preferences::default()
            }
            loaded => loaded?,
        };
        let store = Store::at(state, state.store_root(&preferences), preferences)?;
        Ok(Self {
            records,
            accounts: Account::all(state)?,
            audience: request.audience.clone(),
            judge: Judge::current(),
            program: request.verify.then(verify::program),
            claims: Claims::new(&store),
            routes: routes(&store)?,
            store,
            settled_guards: OnceLock::new(),
            state_findings,
        })
    }

    pub fn use_store(&mut self, store: Store) -> Result<()> {
        (self.claims, self.routes) = (Claims::new(&store), routes(&store)?);
        self.store = store;
        Ok(())
    }

    /// A memory folder as a message may call it. The name of any folder may be that of a client.
    pub fn spell(&self, folder: &Path) -> String {
        match self.store.client_at(&real(folder)) {
            Some(client) if !self.audience.admits(&client.id) => "another client's folder".into(),
            Some(client) if client.folder == real(folder) => {
                format!("the folder of {}", client.name)
            }
            None if self.audience != Audience::Everyone => "another folder".into(),
            _ => show(folder),
        }
    }

    /// A client as a message may call it, even one that was removed.
    pub fn name(&self, client: &ClientId) -> String {
        if self.audience.admits(client) {
            self.store.name_of(client)
        } else {
            "another client".into()
        }
    }
}

fn routes(store: &Store) -> Result<HashMap<ClientId, Route>> {
    store
        .clients()
        .map(|client| Ok((client.id.clone(), Route::to(store, &client.id, true)?)))
        .collect()
}
