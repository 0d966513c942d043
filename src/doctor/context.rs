//! What an audit loads before it looks at any checkout.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::claude::TargetVersions;
use crate::claude::probe::Program;
use crate::error::{ErrorKind, Result};
use crate::owner::{Owners, Records};
use crate::redact::Redactor;
use crate::route::{Account, Route};
use crate::store::{Audience, Client, ClientId, Preferences, State, Store};

pub struct AuditContext {
    pub store: Store,
    pub records: Arc<Records>,
    /// Claude Code's config folders. The first is the one that this shell uses, and always exists.
    pub accounts: Vec<Account>,
    pub audience: Audience,
    /// Names clients and memory folders in messages.
    pub redactor: Redactor,
    pub targets: TargetVersions,
    /// The installed Claude Code, if the user passed `--verify`.
    pub program: Option<Result<Program>>,
    pub owners: Owners,
    /// Each is worked out when it is first needed, since its rules depend on every other client.
    routes: HashMap<ClientId, OnceLock<Result<Route>>>,
    /// `preferences.json` is damaged, so the audit runs with the defaults.
    pub has_damaged_preferences: bool,
    /// The stores that routes lead to, if memroute's state does not say where the store is.
    pub lost_stores: BTreeSet<PathBuf>,
}

impl AuditContext {
    pub fn load(state: &State, audience: &Audience, verify: bool) -> Result<Self> {
        let (preferences, has_damaged_preferences) = match state.preferences() {
            Err(error) if error.kind == ErrorKind::Damaged => (Preferences::default(), true),
            loaded => (loaded?, false),
        };
        let store = Store::at(state, state.store_root(&preferences), preferences)?;
        let records = Arc::new(Records::load(state)?);
        Ok(Self {
            owners: Owners::with_records(&store, Arc::clone(&records)),
            records,
            accounts: Account::all(state)?,
            audience: audience.clone(),
            redactor: Redactor::new(&store, audience),
            targets: TargetVersions::current(),
            program: verify.then(crate::route::verify::program),
            routes: empty_routes(&store),
            store,
            has_damaged_preferences,
            lost_stores: BTreeSet::new(),
        })
    }

    /// Continues the audit with another store.
    pub fn switch_store(&mut self, store: Store) -> Result<()> {
        self.owners = Owners::with_records(&store, Arc::clone(&self.records));
        self.routes = empty_routes(&store);
        self.redactor = Redactor::new(&store, &self.audience);
        self.store = store;
        Ok(())
    }

    /// The route that `client`'s checkouts should have.
    pub fn wanted_route(&self, client: &Client) -> Result<&Route> {
        let route =
            self.routes[&client.id].get_or_init(|| Route::to(&self.store, &client.id, true));
        route.as_ref().map_err(Clone::clone)
    }

    /// Returns the Claude Code to ask about `client`'s checkouts, if the user passed `--verify`.
    pub fn program_to_ask(&self, client: &Client) -> Option<&Program> {
        match &self.program {
            Some(Ok(program)) if self.audience.admits(&client.id) => Some(program),
            _ => None,
        }
    }

    /// Returns whether there should be a store, and there is none.
    pub fn is_store_missing(&self) -> bool {
        if self.store.exists() {
            return false;
        }
        let mut assignments = self.records.assignments.values();
        self.store.preferences.store.is_some()
            || assignments.any(|assignment| assignment.client.is_some())
    }
}

fn empty_routes(store: &Store) -> HashMap<ClientId, OnceLock<Result<Route>>> {
    let clients = store.clients();
    clients.map(|client| (client.id, OnceLock::new())).collect()
}
