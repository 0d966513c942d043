//! Whose a checkout is when nobody assigned it on this machine.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use globset::{GlobSet, GlobSetBuilder};

use super::{Client, Pattern, Store};
use crate::error::{Context, Error, Result};
use crate::fs::path::{home, slashed};
use crate::git::{Identity, Remotes};
use crate::plan::{Action, Plan};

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

impl Ground {
    /// Without what differs from one repo to the next.
    pub fn brief(&self) -> String {
        match self {
            Self::Identity(_) => "its remote".into(),
            Self::Rule(_) => self.to_string(),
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
    ruled: HashMap<Identity, Vec<Client>>,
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

    /// Plans a new rule, and says whether it is new. A path outside the home is this machine's alone.
    pub fn add_rule(
        &mut self,
        client: &Client,
        pattern: &Pattern,
        plan: &mut Plan,
    ) -> Result<bool> {
        if let Some((owner, _)) = self.rules().into_iter().find(|(_, known)| known == pattern) {
            let taken =
                Error::new(format!("the rule {pattern} already gives another client")).hint(
                    format!("first run `memroute rule remove {}`", pattern.argument()),
                );
            return if owner == *client {
                Ok(false)
            } else {
                Err(taken)
            };
        }
        match self
            .manifest
            .clients
            .get_mut(&client.id)
            .filter(|_| pattern.is_portable())
        {
            Some(entry) => drop(entry.rules.insert(pattern.clone())),
            None => {
                self.preferences
                    .rules
                    .entry(client.id.clone())
                    .or_default()
                    .insert(pattern.clone());
                self.save_preferences(plan)?;
                plan.remark("a path outside your home means nothing on another laptop, so this rule does not sync");
            }
        }
        plan.step(
            Action::Add,
            format!("the rule {pattern} for {}", client.name),
        );
        self.save(plan).map(|()| true)
    }

    pub fn remove_rule(
        &mut self,
        client: &Client,
        pattern: &Pattern,
        plan: &mut Plan,
    ) -> Result<()> {
        if let Some(entry) = self.manifest.clients.get_mut(&client.id) {
            entry.rules.remove(pattern);
        }
        if self
            .preferences
            .rules
            .get_mut(&client.id)
            .is_some_and(|rules| rules.remove(pattern))
        {
            self.preferences.rules.retain(|_, rules| !rules.is_empty());
            self.save_preferences(plan)?;
        }
        plan.step(
            Action::Remove,
            format!("the rule {pattern} of {}", client.name),
        );
        self.save(plan)
    }
}

impl Claims {
    pub fn new(store: &Store) -> Result<Self> {
        let [mut identities, mut ruled]: [HashMap<Identity, Vec<Client>>; 2] = Default::default();
        for client in store.clients() {
            for identity in &store.manifest.clients[&client.id].repos {
                identities
                    .entry(identity.clone())
                    .or_default()
                    .push(client.clone());
            }
            for identity in &store.manifest.clients[&client.id].ruled_repos {
                ruled
                    .entry(identity.clone())
                    .or_default()
                    .push(client.clone());
            }
        }
        let (mut globs, mut rules) = (GlobSetBuilder::new(), Vec::new());
        for (client, pattern) in store.rules() {
            for glob in pattern.globs().cannot("read", &store.manifest_file())? {
                globs.add(glob);
                rules.push((client.clone(), pattern.clone()));
            }
        }
        Ok(Self {
            identities,
            ruled,
            globs: globs.build().cannot("read", &store.manifest_file())?,
            rules,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.identities.is_empty() && self.ruled.is_empty() && self.rules.is_empty()
    }

    /// An identity beats a rule. Other remotes, such as `upstream`, can contest a rule but claim nothing.
    pub fn on_any<'a>(
        &self,
        roots: impl IntoIterator<Item = &'a Path>,
        remotes: &Remotes,
    ) -> Claim {
        let mut found: Vec<_> = remotes
            .identity
            .iter()
            .flat_map(|it| self.by_identity(it))
            .collect();
        if found.is_empty() {
            for root in roots {
                let below_home = home().ok().and_then(|home| root.strip_prefix(home).ok());
                let paths = [
                    Some(slashed(root)),
                    below_home.map(|rest| format!("~/{}", slashed(rest))),
                ];
                found.extend(
                    paths
                        .iter()
                        .flatten()
                        .flat_map(|path| self.by_rule(path, true)),
                );
            }
            found.extend(
                remotes
                    .identity
                    .iter()
                    .flat_map(|it| self.by_rule(it.as_str(), false)),
            );
            for other in remotes
                .others
                .iter()
                .take(if found.is_empty() { 0 } else { usize::MAX })
            {
                found.extend(
                    self.by_identity(other)
                        .chain(self.by_rule(other.as_str(), false)),
                );
            }
        }
        if let Some(identity) = remotes.identity.as_ref().filter(|_| found.is_empty()) {
            let clients = self.ruled.get(identity).into_iter().flatten();
            found
                .extend(clients.map(|client| (client.clone(), Ground::Identity(identity.clone()))));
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
        let rules = self
            .globs
            .matches(text)
            .into_iter()
            .map(|at| &self.rules[at]);
        rules
            .filter(move |(_, pattern)| pattern.is_path() == is_path)
            .map(|(client, pattern)| (client.clone(), Ground::Rule(pattern.clone())))
    }
}
