//! Which clients have a claim on a checkout, through its remotes and the rules. It reads no disk.
//!
//! Claims come in ranks, which [`Claims::on`] lists. The first rank that finds any client decides.

use std::collections::HashMap;
use std::fmt;

use super::rule_set::{CheckoutNames, Rule, RuleSet};
use crate::error::{Context, Result};
use crate::git::{Identity, Remotes};
use crate::store::{Client, Pattern, Store};

/// Why a client has a claim on a checkout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ClaimReason {
    /// The manifest lists the checkout's remote among the client's repos.
    Remote(Identity),
    Rule(Pattern),
    /// The checkout is a worktree or submodule of one of the client's repos.
    Repo,
    /// The user assigned the checkout when it was at another path.
    AssignedBeforeMove,
}

impl ClaimReason {
    /// The reason without what differs from one repo to the next, so that findings can be grouped.
    pub fn brief(&self) -> String {
        match self {
            Self::Remote(_) => "its remote".into(),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for ClaimReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remote(identity) => write!(formatter, "its remote {identity}"),
            Self::Rule(pattern) => write!(formatter, "the rule {pattern}"),
            Self::Repo => formatter.write_str("its repo"),
            Self::AssignedBeforeMove => formatter.write_str("its assignment before it moved"),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Claim {
    #[default]
    Nobody,
    One(Client, ClaimReason),
    /// The remote fits one of this client's repos, but does not tell owners apart.
    Possible(Client, ClaimReason),
    Contested(Vec<(Client, ClaimReason)>),
}

impl Claim {
    /// The client, if the claim alone is enough to route the checkout.
    pub fn sole(&self) -> Option<&Client> {
        match self {
            Self::One(client, _) => Some(client),
            _ => None,
        }
    }

    /// Whether the claim confirms a route to `routed`.
    pub fn supports(&self, routed: &Client) -> bool {
        matches!(self, Self::One(client, _) | Self::Possible(client, _) if client == routed)
    }
}

type Found = Vec<(Client, ClaimReason)>;
type ClientsByRepo = HashMap<Identity, Vec<Client>>;

/// Every repo and rule on record, indexed for questions about many checkouts.
#[derive(Default)]
pub struct Claims {
    /// The repos that the user assigned, on any laptop.
    assigned_repos: ClientsByRepo,
    /// The repos that memroute routed by itself, as by a rule.
    auto_routed_repos: ClientsByRepo,
    rules: RuleSet,
}

impl Claims {
    pub fn new(store: &Store) -> Result<Self> {
        let mut claims = Self::default();
        for client in store.clients() {
            let entry = &store.manifest.clients[&client.id];
            for identity in &entry.repos {
                let clients = claims.assigned_repos.entry(identity.clone()).or_default();
                clients.push(client.clone());
            }
            for identity in &entry.ruled_repos {
                let clients = claims
                    .auto_routed_repos
                    .entry(identity.clone())
                    .or_default();
                clients.push(client.clone());
            }
        }
        for (client, pattern) in store.rules() {
            claims
                .rules
                .add(&client, &pattern)
                .cannot("read", &store.manifest_file())?;
        }
        Ok(claims)
    }

    pub fn on(&self, names: &CheckoutNames) -> Claim {
        let ranks = [
            Self::by_assigned_repo,
            Self::by_rule,
            Self::by_auto_routed_repo,
        ];
        for rank in ranks {
            let found = rank(self, names);
            if !found.is_empty() {
                return weigh(found);
            }
        }
        match weigh(self.by_similar_repo(&names.remotes)) {
            Claim::One(client, reason) => Claim::Possible(client, reason),
            other => other,
        }
    }

    /// The user chose that client in spite of any rule over the remote. A rule over this clone's
    /// path contests it, since two clients may each have a clone of one library.
    fn by_assigned_repo(&self, names: &CheckoutNames) -> Found {
        let mut found = clients_of(&self.assigned_repos, sure_names(&names.remotes));
        if !found.is_empty() {
            let mut rules = self.rules.matching(names);
            rules.retain(|rule| rule.pattern.is_path());
            found.extend(claims_of(rules));
        }
        found
    }

    /// A client whose repo this may be, or whose repo it was forked from, contests the rule.
    fn by_rule(&self, names: &CheckoutNames) -> Found {
        let mut found = claims_of(self.rules.matching(names));
        if !found.is_empty() {
            let remotes = &names.remotes;
            found.extend(clients_of(
                &self.assigned_repos,
                remotes.all_names().chain(&remotes.others),
            ));
            found.extend(claims_of(self.rules.over_remotes(&remotes.others)));
        }
        found
    }

    fn by_auto_routed_repo(&self, names: &CheckoutNames) -> Found {
        clients_of(&self.auto_routed_repos, sure_names(&names.remotes))
    }

    /// The clients with a repo whose recorded identity fits this remote, but others too.
    fn by_similar_repo(&self, remotes: &Remotes) -> Found {
        let mut found = clients_of(&self.assigned_repos, remotes.all_names());
        found.extend(clients_of(&self.auto_routed_repos, remotes.all_names()));
        found
    }
}

fn sure_names(remotes: &Remotes) -> impl Iterator<Item = &Identity> {
    remotes.full_names().filter(|name| remotes.is_surely(name))
}

fn clients_of<'a>(repos: &ClientsByRepo, names: impl Iterator<Item = &'a Identity>) -> Found {
    let mut found = Vec::new();
    for name in names {
        for client in repos.get(name).into_iter().flatten() {
            found.push((client.clone(), ClaimReason::Remote(name.clone())));
        }
    }
    found
}

fn claims_of(rules: Vec<&Rule>) -> Found {
    let claim = |rule: &Rule| (rule.client.clone(), ClaimReason::Rule(rule.pattern.clone()));
    rules.into_iter().map(claim).collect()
}

/// Keeps the first reason of each client.
fn weigh(mut found: Found) -> Claim {
    found.sort_by(|left, right| left.0.id.cmp(&right.0.id));
    found.dedup_by(|left, right| left.0 == right.0);
    match found.as_slice() {
        [] => Claim::Nobody,
        [(client, reason)] => Claim::One(client.clone(), reason.clone()),
        _ => Claim::Contested(found),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(name: &str) -> Client {
        Client {
            id: name.parse().unwrap(),
            name: name.parse().unwrap(),
            folder: name.into(),
        }
    }

    fn claims() -> Claims {
        let repo = |url, name| (Identity::of_url(url).unwrap(), vec![client(name)]);
        let mut claims = Claims {
            assigned_repos: [
                repo("git@hub:globex/lent", "acme"),
                repo("git@box:api", "acme"),
            ]
            .into(),
            auto_routed_repos: [repo("git@hub:old/web", "acme")].into(),
            rules: RuleSet::default(),
        };
        for (pattern, name) in [
            ("hub/globex/*", "globex"),
            ("~/globex", "globex"),
            ("box/team/*", "acme"),
            ("box:2222/team/*", "globex"),
        ] {
            let pattern = serde_json::from_value(pattern.into()).unwrap();
            claims.rules.add(&client(name), &pattern).unwrap();
        }
        claims
    }

    #[test]
    fn the_first_rank_with_a_client_decides() {
        for (path, origin, upstream, expected) in [
            ("~/x", "git@hub:other/x", None, "nobody"),
            ("~/x", "git@hub:globex/x", None, "globex"),
            ("~/globex/x", "git@hub:other/x", None, "globex"),
            ("~/x", "git@hub:globex/lent", None, "acme"),
            ("~/globex/x", "git@hub:globex/lent", None, "contested"),
            ("~/x", "git@hub:old/web", None, "acme"),
            ("~/globex/x", "git@hub:old/web", None, "globex"),
            ("~/x", "git@hub:other/x", Some("git@box:api"), "nobody"),
            ("~/x", "git@hub:globex/x", Some("git@box:api"), "contested"),
            ("~/x", "ssh://git@box:2222/api", None, "possibly acme"),
            ("~/globex/x", "ssh://git@box:2222/api", None, "contested"),
            ("~/x", "ssh://git@box:2222/team/x", None, "globex"),
            ("~/x", "ssh://git@box:2223/team/x", None, "acme"),
        ] {
            let mut remotes = Remotes::of_url(origin);
            remotes.others.extend(upstream.and_then(Identity::of_url));
            let paths = vec![path.to_owned()];
            let found = match claims().on(&CheckoutNames { paths, remotes }) {
                Claim::Nobody => "nobody".into(),
                Claim::One(client, _) => client.id.to_string(),
                Claim::Possible(client, _) => format!("possibly {}", client.id),
                Claim::Contested(_) => "contested".into(),
            };
            assert_eq!(found, expected, "{origin} at {path}");
        }
    }
}
