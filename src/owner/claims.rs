//! Which clients have a claim on a checkout through its remotes and the rules.
//!
//! A repo that the user assigned, on any laptop, beats a rule, and a rule beats a repo that an
//! earlier rule gave to a client. If another remote, such as `upstream`, belongs to another
//! client, a rule does not route the repo.

use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

use globset::{Glob, GlobMatcher};

use super::Checkout;
use crate::error::{Context, Result};
use crate::fs::path::{home, slashed};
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
type ByIdentity = HashMap<Identity, Vec<Client>>;

/// Every identity and rule on record, indexed for questions about many checkouts.
#[derive(Default)]
pub struct Claims {
    /// The repos that the user assigned.
    assigned: ByIdentity,
    /// The repos that a rule gave to a client.
    ruled: ByIdentity,
    /// By the folders that the glob names before its first wildcard, with their final `/`.
    rules: HashMap<String, Vec<Rule>>,
}

/// One glob of a rule. Compiling is slow, and so waits until a text starts like the glob.
struct Rule {
    client: Client,
    pattern: Pattern,
    glob: Glob,
    matcher: OnceLock<GlobMatcher>,
}

impl Claims {
    pub fn new(store: &Store) -> Result<Self> {
        let mut claims = Self::default();
        for client in store.clients() {
            let entry = &store.manifest.clients[&client.id];
            for identity in &entry.repos {
                claims
                    .assigned
                    .entry(identity.clone())
                    .or_default()
                    .push(client.clone());
            }
            for identity in &entry.ruled_repos {
                claims
                    .ruled
                    .entry(identity.clone())
                    .or_default()
                    .push(client.clone());
            }
        }
        for (client, pattern) in store.rules() {
            claims
                .add_rule(&client, &pattern)
                .cannot("read", &store.manifest_file())?;
        }
        Ok(claims)
    }

    /// The claims of one rule alone.
    pub fn of_rule(client: &Client, pattern: &Pattern) -> Result<Self> {
        let mut claims = Self::default();
        claims.add_rule(client, pattern)?;
        Ok(claims)
    }

    fn add_rule(&mut self, client: &Client, pattern: &Pattern) -> Result<()> {
        for glob in pattern.globs()? {
            let mut pieces = glob.glob().split(['*', '?', '[', '{', '\\']);
            let literal = pieces.next().unwrap_or_default();
            let folders = &literal[..literal.rfind('/').map_or(0, |slash| slash + 1)];
            self.rules
                .entry(folders.to_owned())
                .or_default()
                .push(Rule {
                    client: client.clone(),
                    pattern: pattern.clone(),
                    glob,
                    matcher: OnceLock::new(),
                });
        }
        Ok(())
    }

    /// The claim on a checkout that has these remotes.
    pub fn on(&self, checkout: &Checkout, remotes: &Remotes) -> Result<Claim> {
        // A library that two clients both have as a submodule belongs to neither.
        let none = Remotes::default();
        let remotes = if checkout.is_submodule() {
            &none
        } else {
            remotes
        };
        let sure_names = || remotes.all_names().filter(|name| remotes.is_surely(name));

        let mut found = by_identity(&self.assigned, sure_names());
        if !found.is_empty() {
            return Ok(weigh(found));
        }
        found = self.by_path_rule(checkout)?;
        found.extend(self.by_remote_rule(remotes));
        if !found.is_empty() {
            found.extend(by_identity(&self.assigned, remotes.all_names()));
            found.extend(by_identity(&self.assigned, &remotes.others));
            for other in &remotes.others {
                found.extend(self.by_rule(other.as_str(), false));
            }
            return Ok(weigh(found));
        }
        found = by_identity(&self.ruled, sure_names());
        if !found.is_empty() {
            return Ok(weigh(found));
        }
        found = by_identity(&self.assigned, remotes.all_names());
        found.extend(by_identity(&self.ruled, remotes.all_names()));
        Ok(match weigh(found) {
            Claim::One(client, reason) => Claim::Possible(client, reason),
            other => other,
        })
    }

    /// A repo has one route, so a rule over one of its worktrees covers them all.
    fn by_path_rule(&self, checkout: &Checkout) -> Result<Found> {
        let mut found = Vec::new();
        if self.rules.is_empty() {
            return Ok(found);
        }
        let worktrees = checkout.worktrees()?;
        let roots = worktrees.iter().map(|worktree| worktree.root.as_path());
        for root in roots.chain([checkout.project_root()]) {
            found.extend(self.by_rule(&slashed(root), true));
            if let Ok(below_home) = root.strip_prefix(home()?) {
                found.extend(self.by_rule(&format!("~/{}", slashed(below_home)), true));
            }
        }
        Ok(found)
    }

    /// A rule that names no port or user covers them all, unless another rule names this one.
    fn by_remote_rule(&self, remotes: &Remotes) -> Found {
        let matching = |name: &Identity| self.by_rule(name.as_str(), false);
        let exact: Found = remotes.full_names().flat_map(matching).collect();
        if exact.is_empty() {
            remotes.partial_names.iter().flat_map(matching).collect()
        } else {
            exact
        }
    }

    fn by_rule(&self, text: &str, is_path: bool) -> Found {
        let ends = text.match_indices('/').map(|(slash, _)| slash + 1);
        let starts = [0].into_iter().chain(ends).map(|end| &text[..end]);
        let mut found = Vec::new();
        for rule in starts.filter_map(|start| self.rules.get(start)).flatten() {
            if rule.pattern.is_path() == is_path && rule.matches(text) {
                found.push((rule.client.clone(), ClaimReason::Rule(rule.pattern.clone())));
            }
        }
        found
    }
}

impl Rule {
    fn matches(&self, text: &str) -> bool {
        let glob = self.glob.glob();
        // The folder that `folder/**` covers too is a glob without wildcards, as are its siblings.
        if !glob.contains(['*', '?', '[', '{', '\\']) {
            return glob == text;
        }
        self.matcher
            .get_or_init(|| self.glob.compile_matcher())
            .is_match(text)
    }
}

fn by_identity<'a>(known: &ByIdentity, names: impl IntoIterator<Item = &'a Identity>) -> Found {
    let mut found = Vec::new();
    for name in names {
        for client in known.get(name).into_iter().flatten() {
            found.push((client.clone(), ClaimReason::Remote(name.clone())));
        }
    }
    found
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
