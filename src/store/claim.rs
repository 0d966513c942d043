//! Whose a checkout is when nobody assigned it on this machine.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use globset::{GlobSet, GlobSetBuilder};

use super::{Client, Pattern, Store};
use crate::error::{Context, Result};
use crate::fs::path::{home, slashed};
use crate::git::{Identity, Remotes};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ground {
    Identity(Identity),
    Rule(Pattern),
}

impl fmt::Display for Ground {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identity(identity) => write!(formatter, "its remote {identity}"),
            Self::Rule(pattern) => write!(formatter, "the rule {pattern}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Claim {
    Nobody,
    One(Client, Ground),
    Contested(Vec<(Client, Ground)>),
}

/// Every identity and rule on record, ready to be asked about many checkouts.
pub struct Claims {
    identities: HashMap<Identity, Vec<Client>>,
    globs: GlobSet,
    /// The rule behind each glob.
    rules: Vec<(Client, Pattern)>,
}

impl Store {
    /// The manifest's rules and this machine's own.
    pub fn rules(&self) -> Vec<(Client, Pattern)> {
        let of = |client: Client| {
            let own = self.preferences.rules.get(&client.id).into_iter().flatten();
            let patterns = self.manifest.clients[&client.id].rules.iter().chain(own);
            patterns.map(move |pattern| (client.clone(), pattern.clone()))
        };
        self.clients().flat_map(of).collect()
    }
}

impl Claims {
    pub fn new(store: &Store) -> Result<Self> {
        let mut identities: HashMap<Identity, Vec<Client>> = HashMap::new();
        for client in store.clients() {
            for identity in &store.manifest.clients[&client.id].repos {
                identities.entry(identity.clone()).or_default().push(client.clone());
            }
        }
        let (mut globs, mut rules) = (GlobSetBuilder::new(), Vec::new());
        for (client, pattern) in store.rules() {
            for glob in pattern.globs().cannot("read", &store.manifest_file())? {
                globs.add(glob);
                rules.push((client.clone(), pattern.clone()));
            }
        }
        Ok(Self { identities, globs: globs.build().cannot("read", &store.manifest_file())?, rules })
    }

    /// An identity beats a rule. Other remotes, such as `upstream`, can contest a rule but claim nothing.
    pub fn on(&self, root: &Path, remotes: &Remotes) -> Claim {
        let mut found: Vec<_> = remotes.identity.iter().flat_map(|it| self.by_identity(it)).collect();
        if found.is_empty() {
            let below_home = home().ok().and_then(|home| root.strip_prefix(home).ok());
            let paths = [Some(slashed(root)), below_home.map(|rest| format!("~/{}", slashed(rest)))];
            found.extend(paths.iter().flatten().flat_map(|path| self.by_rule(path, true)));
            found.extend(remotes.identity.iter().flat_map(|it| self.by_rule(it.as_str(), false)));
            for other in remotes.others.iter().take(if found.is_empty() { 0 } else { usize::MAX }) {
                found.extend(self.by_identity(other).chain(self.by_rule(other.as_str(), false)));
            }
        }
        found.sort_by(|left, right| left.0.id.cmp(&right.0.id));
        found.dedup_by(|left, right| left.0 == right.0);
        match &found[..] {
            [] => Claim::Nobody,
            [(client, ground)] => Claim::One(client.clone(), ground.clone()),
            _ => Claim::Contested(found),
        }
    }

    fn by_identity(&self, identity: &Identity) -> impl Iterator<Item = (Client, Ground)> {
        let clients = self.identities.get(identity).into_iter().flatten();
        clients.map(|client| (client.clone(), Ground::Identity(identity.clone())))
    }

    fn by_rule(&self, text: &str, is_path: bool) -> impl Iterator<Item = (Client, Ground)> {
        let rules = self.globs.matches(text).into_iter().map(|at| &self.rules[at]);
        rules
            .filter(move |(_, pattern)| pattern.is_path() == is_path)
            .map(|(client, pattern)| (client.clone(), Ground::Rule(pattern.clone())))
    }
}
