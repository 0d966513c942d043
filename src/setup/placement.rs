//! Which client each repo seems to belong to. Pure: it reads no disk.
//!
//! A placement is certain if the user has said so before, or if two independent signs give the
//! same name, as `github.com/acme/api` does in `~/work/acme/`. One sign alone is a guess: a
//! remote's owner may be the user's own account, with work for several clients in it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::store::{ClientName, slug};

/// What people call the folders that they keep all kinds of repos in. None says whose a repo is.
const GENERIC_NAMES: [&str; 16] = [
    "clients",
    "code",
    "desktop",
    "dev",
    "developer",
    "documents",
    "downloads",
    "git",
    "github",
    "projects",
    "repos",
    "source",
    "src",
    "tmp",
    "work",
    "workspace",
];

/// The signs of whose one repo is.
#[derive(Debug, Clone, Default)]
pub struct Signs {
    pub root: PathBuf,
    /// The client that the store gives it to, by a record, its remote or a rule.
    pub known_client: Option<ClientName>,
    /// The one client whose folder has notes about it. A teammate can write those, so they are
    /// never certain.
    pub has_notes_with: Option<ClientName>,
    /// The name of the folder that the user routed it to by hand.
    pub hand_made: Option<ClientName>,
    /// The host and the account of its remote, as in `github.com/acme`.
    pub remote_owner: Option<String>,
    /// The `acme` of `~/.claude-acme`, if the repo was used under that config folder alone.
    pub login_name: Option<ClientName>,
    /// Names that can confirm another sign, such as the `acme` of the ssh alias `github-acme`.
    pub hints: Vec<ClientName>,
}

/// What a placement rests on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Basis {
    Store,
    HandMadeRoute,
    /// The client has notes about the repo.
    Notes,
    RemoteOwner,
    /// A folder above the repo.
    Folder(PathBuf),
    Login,
    /// There is no sign, so the repo's own name stands in.
    RepoName,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Placement {
    Certain(ClientName, Basis),
    Guess(ClientName, Basis),
    /// Signs that would each be certain give different clients.
    Conflict(ClientName, ClientName),
    /// Nothing about the repo can serve as a client's name.
    Nameless,
}

impl Signs {
    fn owner_name(&self) -> Option<ClientName> {
        self.remote_owner.as_ref()?.rsplit('/').next()?.parse().ok()
    }

    /// The names that can confirm the remote's owner, the most telling first.
    fn names_besides_owner(&self) -> impl Iterator<Item = &ClientName> {
        let names = [&self.known_client, &self.hand_made, &self.login_name];
        names.into_iter().flatten().chain(&self.hints)
    }

    /// The folders above the repo and below the home, the nearest first.
    fn folders<'a>(&'a self, home: &'a Path) -> impl Iterator<Item = &'a Path> {
        let above = self.root.ancestors().skip(1);
        above.take_while(move |folder| !home.starts_with(folder))
    }
}

/// Returns a placement for each of `repos`, in their order.
pub fn place_all(repos: &[Signs], home: &Path) -> Vec<Placement> {
    let mut layout = Layout {
        home,
        client_folders: client_folders(repos, home),
        confirmed_owners: HashMap::new(),
        owners_by_parent: HashMap::new(),
        owners_by_route: HashMap::new(),
    };
    for repo in repos {
        layout.learn_owner(repo);
    }
    repos.iter().map(|repo| layout.place(repo)).collect()
}

/// What the repos say about each other.
struct Layout<'a> {
    home: &'a Path,
    client_folders: HashMap<&'a Path, ClientName>,
    /// The remote owners whose name a second sign confirms, each with that sign's name.
    confirmed_owners: HashMap<&'a str, ClientName>,
    owners_by_parent: HashMap<&'a Path, BTreeSet<&'a str>>,
    /// The remote owners of the repos that are routed by hand to each name.
    owners_by_route: HashMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Layout<'a> {
    fn learn_owner(&mut self, repo: &'a Signs) {
        let (Some(owner), Some(owner_name)) = (repo.remote_owner.as_deref(), repo.owner_name())
        else {
            return;
        };
        if let Some(parent) = repo.root.parent() {
            self.owners_by_parent
                .entry(parent)
                .or_default()
                .insert(owner);
        }
        if let Some(name) = &repo.hand_made {
            let owners = self.owners_by_route.entry(name.as_str()).or_default();
            owners.insert(owner);
        }
        let folder_name = self.client_folder(repo).map(|(_, name)| name);
        let confirming = folder_name
            .into_iter()
            .chain(repo.names_besides_owner())
            .find(|name| !is_generic(name) && are_alike(name, &owner_name));
        if let Some(name) = confirming.cloned() {
            self.confirmed_owners.entry(owner).or_insert(name);
        }
    }

    fn client_folder(&self, repo: &'a Signs) -> Option<(&'a Path, &ClientName)> {
        repo.folders(self.home)
            .find_map(|folder| Some((folder, self.client_folders.get(folder)?)))
    }

    fn place(&self, repo: &'a Signs) -> Placement {
        if let Some(client) = &repo.known_client {
            return Placement::Certain(client.clone(), Basis::Store);
        }
        let mut signs = Vec::new();
        if let Some(name) = &repo.hand_made {
            signs.push((name, Basis::HandMadeRoute));
        }
        let owner = repo.remote_owner.as_deref();
        if let Some(name) = owner.and_then(|owner| self.confirmed_owners.get(owner)) {
            signs.push((name, Basis::RemoteOwner));
        }
        if let Some((folder, name)) = self.client_folder(repo) {
            signs.push((name, Basis::Folder(folder.to_owned())));
        }
        let Some((name, basis)) = signs.first().cloned() else {
            return self.guess(repo);
        };
        if let Some((other, _)) = signs.iter().find(|(other, _)| !are_alike(name, other)) {
            return Placement::Conflict(name.clone(), (*other).clone());
        }
        // A settings file gets copied. The folder may then hold the notes of two clients.
        if basis == Basis::HandMadeRoute && self.has_several_owners(name) {
            return match repo.owner_name() {
                Some(owner) if !are_alike(name, &owner) => Placement::Conflict(name.clone(), owner),
                _ => Placement::Guess(name.clone(), basis),
            };
        }
        // Someone else's repo in a client's folder may be a library, or may be misplaced.
        let has_foreign_owner = owner.is_some() && !self.login_agrees(repo, name);
        if matches!(basis, Basis::Folder(_)) && has_foreign_owner {
            Placement::Guess(name.clone(), basis)
        } else {
            Placement::Certain(name.clone(), basis)
        }
    }

    fn has_several_owners(&self, route: &ClientName) -> bool {
        let owners = self.owners_by_route.get(route.as_str());
        owners.is_some_and(|owners| owners.len() > 1)
    }

    fn login_agrees(&self, repo: &Signs, name: &ClientName) -> bool {
        let login = repo.login_name.as_ref();
        login.is_some_and(|login| are_alike(login, name))
    }

    /// Where two signs are possible, it takes the one that puts fewer repos together.
    fn guess(&self, repo: &Signs) -> Placement {
        if let Some(name) = &repo.has_notes_with {
            return Placement::Guess(name.clone(), Basis::Notes);
        }
        if let Some(parent) = repo.folders(self.home).next()
            && let Some(name) = folder_name(parent)
            && !is_generic(&name)
            && self.owners_by_parent.get(parent).map_or(0, BTreeSet::len) <= 1
        {
            return Placement::Guess(name, Basis::Folder(parent.to_owned()));
        }
        if let Some(name) = repo.owner_name() {
            return Placement::Guess(name, Basis::RemoteOwner);
        }
        if let Some(name) = repo.login_name.as_ref().filter(|name| !is_generic(name)) {
            return Placement::Guess(name.clone(), Basis::Login);
        }
        match folder_name(&repo.root) {
            Some(name) => Placement::Guess(name, Basis::RepoName),
            None => Placement::Nameless,
        }
    }
}

/// The folders whose name is borne out by at least half of the repos below them that have a sign.
fn client_folders<'a>(repos: &'a [Signs], home: &'a Path) -> HashMap<&'a Path, ClientName> {
    #[derive(Default)]
    struct Votes {
        agreeing: usize,
        total: usize,
    }

    let mut votes: HashMap<&Path, Votes> = HashMap::new();
    for repo in repos {
        let owner_name = repo.owner_name();
        let names: Vec<_> = owner_name
            .iter()
            .chain(repo.names_besides_owner())
            .collect();
        if names.is_empty() {
            continue;
        }
        for folder in repo.folders(home) {
            let votes = votes.entry(folder).or_default();
            votes.total += 1;
            if let Some(folder_name) = folder_name(folder)
                && names.iter().any(|name| are_alike(name, &folder_name))
            {
                votes.agreeing += 1;
            }
        }
    }
    votes
        .into_iter()
        .filter(|(_, votes)| votes.agreeing * 2 >= votes.total)
        .filter_map(|(folder, _)| Some((folder, folder_name(folder)?)))
        .filter(|(_, name)| !is_generic(name))
        .collect()
}

fn is_generic(name: &ClientName) -> bool {
    GENERIC_NAMES.contains(&name.as_str().to_lowercase().as_str())
}

fn folder_name(folder: &Path) -> Option<ClientName> {
    folder.file_name()?.to_str()?.parse().ok()
}

/// Whether two names are the same words, or one is the other with more words after it.
pub(super) fn are_alike(one: &ClientName, other: &ClientName) -> bool {
    let one = slug(one.as_str()) + "-";
    let other = slug(other.as_str()) + "-";
    one.starts_with(&other) || other.starts_with(&one)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads `PATH [owner=X] [known=X] [notes=X] [hand=X] [login=X] [hint=X]`.
    fn signs(line: &str) -> Signs {
        let mut words = line.split(' ');
        let mut signs = Signs {
            root: Path::new("/home/me").join(words.next().unwrap()),
            ..Signs::default()
        };
        for (key, value) in words.map(|word| word.split_once('=').unwrap()) {
            let name = value.parse().unwrap();
            match key {
                "owner" => signs.remote_owner = Some(format!("github.com/{value}")),
                "known" => signs.known_client = Some(name),
                "notes" => signs.has_notes_with = Some(name),
                "hand" => signs.hand_made = Some(name),
                "login" => signs.login_name = Some(name),
                "hint" => signs.hints.push(name),
                _ => panic!("unknown sign {key}"),
            }
        }
        signs
    }

    /// Each row is a repo and its placement: `acme` is certain, and `acme?` is a guess.
    #[track_caller]
    fn check(rows: &[(&str, &str)]) {
        let repos: Vec<Signs> = rows.iter().map(|(line, _)| signs(line)).collect();
        for (placement, (line, expected)) in
            place_all(&repos, Path::new("/home/me")).iter().zip(rows)
        {
            let found = match placement {
                Placement::Certain(name, _) => name.to_string(),
                Placement::Guess(name, _) => format!("{name}?"),
                Placement::Conflict(one, other) => format!("{one} or {other}"),
                Placement::Nameless => String::new(),
            };
            assert_eq!(found, *expected, "{line}");
        }
    }

    #[test]
    fn two_signs_that_agree_are_certain() {
        check(&[
            ("work/acme/api owner=acme-corp", "acme"),
            ("work/acme/backend/jobs owner=acme-corp", "acme"),
            ("work/acme/sketch", "acme"),
            ("tmp/api owner=acme-corp notes=globex", "acme"),
            ("work/shop owner=globex login=globex", "globex"),
            ("work/portal owner=initech hint=initech", "initech"),
            ("work/hooli/site owner=agency login=hooli", "hooli"),
        ]);
    }

    #[test]
    fn one_sign_is_a_guess() {
        check(&[
            ("work/acme-site owner=me", "me?"),
            ("work/globex-site owner=me", "me?"),
            ("work/initech/portal owner=agency", "initech?"),
            ("work/hooli/site owner=agency", "hooli?"),
            ("work/tool login=umbrella", "umbrella?"),
            ("work/scratch", "scratch?"),
            ("jobs/shop owner=globex notes=gx", "gx?"),
        ]);
    }

    #[test]
    fn a_folder_of_many_owners_is_no_client() {
        check(&[
            ("stuff/api owner=acme", "acme?"),
            ("stuff/shop owner=globex", "globex?"),
            ("me/blog owner=me", "me?"),
            ("me/api owner=acme", "acme?"),
            ("me/shop owner=globex", "globex?"),
            ("code/lessons owner=code-org", "code-org?"),
        ]);
    }

    #[test]
    fn signs_that_disagree_place_nothing() {
        check(&[
            ("work/acme/api owner=acme", "acme"),
            ("work/acme/web owner=acme", "acme"),
            ("work/acme/jobs owner=acme", "acme"),
            ("work/globex/shop owner=globex", "globex"),
            ("work/acme/shop-copy owner=globex", "globex or acme"),
            ("work/acme/tokio owner=tokio-rs", "acme?"),
            ("work/globex/cart owner=globex hand=acme", "acme or globex"),
        ]);
    }

    #[test]
    fn a_route_that_two_owners_share_may_be_a_copy() {
        check(&[
            ("work/api owner=acme hand=acme", "acme?"),
            ("work/shop owner=globex hand=acme", "acme or globex"),
        ]);
    }

    #[test]
    fn what_the_user_said_before_is_certain() {
        check(&[
            ("work/api owner=agency known=Acme", "Acme"),
            ("work/shop owner=agency hand=globex", "globex"),
            ("work/other owner=agency", "agency?"),
        ]);
    }
}
