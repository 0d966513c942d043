//! The clients that `setup` proposes, and the user's edits to them. Pure: it reads no disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::placement::{Basis, Placement, Signs, are_alike, place_all};
use crate::store::{ClientName, NoteFile};

/// A repo on this machine, as `setup` found it.
#[derive(Debug, Clone, Default)]
pub struct FoundRepo {
    pub signs: Signs,
    /// `setup` leaves it as it is, as when it is assigned. It still tells about its neighbours.
    pub is_settled: bool,
    /// The removed client that had this repo.
    pub removed_client: Option<ClientName>,
    /// Claude Code has been started in it.
    pub is_used: bool,
    /// The folder that the user routed it to by hand.
    pub hand_made_folder: Option<PathBuf>,
    /// The notes that it would bring along.
    pub notes: Vec<NoteFile>,
    /// How many other notes stay in its default folders, because they may be another repo's.
    pub held_notes: usize,
    /// The config folder that it was used under, if that is one alone and not the default one.
    pub login: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Member {
    pub repo: FoundRepo,
    pub basis: Basis,
    pub is_certain: bool,
}

/// One proposed client.
#[derive(Debug, Clone)]
pub struct Group {
    pub name: ClientName,
    pub members: Vec<Member>,
    pub is_skipped: bool,
}

/// A repo that only `assign` gives to a client.
#[derive(Debug, Clone)]
pub struct Undecided {
    pub root: PathBuf,
    pub doubt: Doubt,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Doubt {
    /// Its signs give two different clients.
    Conflict(ClientName, ClientName),
    /// Setting it up would bring this removed client back, with the notes that lie here.
    Removed(ClientName),
}

/// The names of the clients that the store knows.
#[derive(Debug, Default)]
pub struct KnownClients {
    pub current: Vec<ClientName>,
    pub removed: Vec<ClientName>,
}

impl KnownClients {
    fn removed_like(&self, name: &ClientName) -> Option<&ClientName> {
        self.removed.iter().find(|client| are_alike(client, name))
    }
}

/// What a proposed rule covers.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleScope {
    /// As in `github.com/acme`.
    RemoteOwner(String),
    Folder(PathBuf),
}

#[derive(Debug, Clone, Default)]
pub struct Proposal {
    pub groups: Vec<Group>,
    pub undecided: Vec<Undecided>,
    /// Every repo that was found, in a group or not.
    all_repos: Vec<Signs>,
}

impl Proposal {
    pub fn new(candidates: Vec<FoundRepo>, known: &KnownClients, home: &Path) -> Self {
        let all_repos: Vec<Signs> = candidates.iter().map(|repo| repo.signs.clone()).collect();
        let placements = place_all(&all_repos, home);
        let mut groups: BTreeMap<String, Group> = BTreeMap::new();
        let mut undecided = Vec::new();
        for (repo, placement) in candidates.into_iter().zip(placements) {
            let (name, basis, is_certain) = match placement {
                _ if repo.is_settled => continue,
                Placement::Certain(name, basis) => (name, basis, true),
                _ if !repo.is_used => continue,
                Placement::Guess(name, basis) => (name, basis, false),
                Placement::Conflict(one, other) => {
                    undecided.push(Undecided {
                        root: repo.signs.root,
                        doubt: Doubt::Conflict(one, other),
                    });
                    continue;
                }
                Placement::Nameless => continue,
            };
            if !known.current.contains(&name)
                && let Some(client) = repo.removed_client.as_ref().or(known.removed_like(&name))
            {
                undecided.push(Undecided {
                    doubt: Doubt::Removed(client.clone()),
                    root: repo.signs.root,
                });
                continue;
            }
            let group = groups
                .entry(name.as_str().to_lowercase())
                .or_insert_with(|| Group {
                    name: name.clone(),
                    members: Vec::new(),
                    is_skipped: false,
                });
            // The store's spelling wins, since a name that differs only by case is refused.
            if basis == Basis::Store {
                group.name = name;
            }
            group.members.push(Member {
                repo,
                basis,
                is_certain,
            });
        }

        let mut groups: Vec<Group> = groups.into_values().collect();
        // A repo where Claude Code never ran comes along with its client, but starts no new one.
        groups.retain(|group| {
            let starts_group =
                |member: &Member| member.repo.is_used || member.basis == Basis::Store;
            group.members.iter().any(starts_group)
        });
        for group in &mut groups {
            let has_no_sign = |member: &Member| member.basis == Basis::RepoName;
            group.is_skipped = group.members.iter().all(has_no_sign);
        }
        Self {
            groups,
            undecided,
            all_repos,
        }
    }

    /// The groups that would be set up.
    pub fn chosen(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| !group.is_skipped)
    }

    /// Takes out every guess, and returns the roots of the repos that were taken out.
    pub fn remove_guesses(&mut self) -> Vec<PathBuf> {
        self.remove_members(|member| !member.is_certain)
    }

    pub fn remove_repo(&mut self, root: &Path) {
        self.remove_members(|member| member.repo.signs.root == root);
    }

    fn remove_members(&mut self, is_unwanted: impl Fn(&Member) -> bool) -> Vec<PathBuf> {
        let mut removed = Vec::new();
        for group in &mut self.groups {
            let unwanted = group.members.extract_if(.., |member| is_unwanted(member));
            removed.extend(unwanted.map(|member| member.repo.signs.root));
        }
        self.groups.retain(|group| !group.members.is_empty());
        removed
    }

    /// Gives the group at `index` another name. If a group has that name, the two become one.
    pub fn rename(&mut self, index: usize, name: ClientName) {
        let mut group = self.groups.remove(index);
        let has_name = |other: &&mut Group| other.name.same_but_for_case(&name);
        match self.groups.iter_mut().find(has_name) {
            Some(other) => {
                other.members.append(&mut group.members);
                other.is_skipped = false;
            }
            None => {
                group.name = name;
                group.is_skipped = false;
                self.groups.insert(index, group);
            }
        }
    }

    /// The rules that would give later clones to `group`. None covers another repo on this machine.
    pub fn rules(&self, group: &Group) -> Vec<RuleScope> {
        let mut scopes = BTreeSet::new();
        for member in &group.members {
            scopes.extend(match &member.basis {
                Basis::RemoteOwner => {
                    let owner = member.repo.signs.remote_owner.clone();
                    owner.map(RuleScope::RemoteOwner)
                }
                Basis::Folder(folder) => Some(RuleScope::Folder(folder.clone())),
                _ => None,
            });
        }
        let own: BTreeSet<&Path> = group.roots().collect();
        let is_own = |repo: &Signs| {
            own.contains(repo.root.as_path()) || repo.known_client.as_ref() == Some(&group.name)
        };
        scopes.retain(|scope| {
            let mut covered = self.all_repos.iter().filter(|repo| scope.covers(repo));
            covered.all(is_own)
        });
        scopes.into_iter().collect()
    }
}

impl Group {
    /// The notes of all its repos, each once. Several repos can share a hand-made folder.
    pub fn notes(&self) -> Vec<&NoteFile> {
        let mut seen = BTreeSet::new();
        let notes = self.members.iter().flat_map(|member| &member.repo.notes);
        notes.filter(|note| seen.insert(&note.path)).collect()
    }

    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        let members = self.members.iter();
        members.map(|member| member.repo.signs.root.as_path())
    }
}

impl RuleScope {
    fn covers(&self, repo: &Signs) -> bool {
        match self {
            Self::RemoteOwner(owner) => repo.remote_owner.as_ref() == Some(owner),
            Self::Folder(folder) => repo.root.starts_with(folder),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repo(path: &str, owner: &str) -> FoundRepo {
        FoundRepo {
            signs: Signs {
                root: Path::new("/home/me").join(path),
                remote_owner: (!owner.is_empty()).then(|| format!("github.com/{owner}")),
                ..Signs::default()
            },
            is_used: true,
            ..FoundRepo::default()
        }
    }

    fn unused(path: &str, owner: &str) -> FoundRepo {
        FoundRepo {
            is_used: false,
            ..repo(path, owner)
        }
    }

    fn propose(repos: Vec<FoundRepo>) -> Proposal {
        let known = KnownClients {
            current: vec!["hooli-labs".parse().unwrap()],
            removed: vec!["hooli".parse().unwrap()],
        };
        Proposal::new(repos, &known, Path::new("/home/me"))
    }

    /// Each chosen group's name, with its number of repos.
    fn sizes(proposal: &Proposal) -> Vec<(&str, usize)> {
        let groups = proposal.chosen();
        groups
            .map(|group| (group.name.as_str(), group.members.len()))
            .collect()
    }

    #[test]
    fn an_unused_repo_joins_a_client_but_starts_none() {
        let proposal = propose(vec![
            repo("work/acme/api", "acme"),
            unused("work/acme/web", "acme"),
            unused("work/acme/tokio", "tokio-rs"),
            unused("work/globex/shop", "globex"),
        ]);
        assert_eq!(sizes(&proposal), [("acme", 2)]);
    }

    #[test]
    fn a_removed_client_does_not_come_back_by_its_name_or_its_repo() {
        let proposal = propose(vec![
            repo("work/hooli-labs/api", "hooli-labs"),
            repo("work/hooli/site", "hooli"),
            FoundRepo {
                removed_client: "hooli".parse().ok(),
                ..repo("work/nucleus/app", "nucleus")
            },
        ]);
        assert_eq!(sizes(&proposal), [("hooli-labs", 1)]);
        let doubts: Vec<_> = proposal.undecided.iter().map(|repo| &repo.doubt).collect();
        assert_eq!(doubts, [&Doubt::Removed("hooli".parse().unwrap()); 2]);
    }

    #[test]
    fn a_repo_with_no_sign_is_skipped_until_the_user_names_it() {
        let mut proposal = propose(vec![
            repo("work/acme/api", "acme"),
            repo("work/scratch", ""),
        ]);
        assert_eq!(sizes(&proposal), [("acme", 1)]);
        proposal.rename(1, "ACME".parse().unwrap());
        assert_eq!(sizes(&proposal), [("acme", 2)]);
    }

    #[test]
    fn no_rule_covers_a_repo_outside_its_group() {
        let mut proposal = propose(vec![
            repo("work/acme/api", "acme"),
            repo("work/acme/sketch", ""),
            repo("work/acme/tokio", "tokio-rs"),
        ]);
        let owner = RuleScope::RemoteOwner("github.com/acme".into());
        let folder = RuleScope::Folder("/home/me/work/acme".into());
        assert_eq!(proposal.rules(&proposal.groups[0]), [owner.clone(), folder]);

        assert_eq!(
            proposal.remove_guesses(),
            [Path::new("/home/me/work/acme/tokio")]
        );
        assert_eq!(proposal.rules(&proposal.groups[0]), [owner]);
    }
}
