//! Reading the disk for the repos that `setup` may assign, and for the signs of whose they are.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::placement::Signs;
use super::proposal::{FoundRepo, KnownClients, Proposal};
use crate::client::import;
use crate::doctor::{AuditContext, Discovery};
use crate::error::{Error, Result};
use crate::fs::path::{home, real, show};
use crate::git::{Identity, Remotes};
use crate::notes::layout::REPOS_FOLDER;
use crate::notes::note::Note;
use crate::owner::local_route::is_memroutes;
use crate::owner::{Checkout, Ownership};
use crate::route::{Account, is_pooled};
use crate::store::{
    Audience, Client, ClientName, MemoryFolder, NoteFile, RepoFolder, State, Store,
};

/// Proposes clients for the repos under `roots`, or for all that `doctor` would find.
///
/// Also returns an error for each repo that could not be read, and is left out.
pub fn propose(state: &State, roots: &[PathBuf]) -> Result<(Proposal, Vec<Error>)> {
    let context = AuditContext::load(state, &Audience::Everyone, false)?;
    let discovery = Discovery::run(&context, roots)?;
    let found = discovery.checkouts.into_iter().map(|found| found.checkout);
    let checkouts = one_for_each_repo(found.collect());
    let reader = Reader::new(&context);
    let results: Vec<_> = checkouts
        .par_iter()
        .map(|checkout| reader.candidate(checkout))
        .collect();

    let mut candidates = Vec::new();
    let mut errors = Vec::new();
    for (checkout, result) in checkouts.iter().zip(results) {
        match result.and_then(|candidate| reader.without_held_notes(checkout, candidate)) {
            Ok(candidate) => candidates.push(candidate),
            Err(error) => errors.push(left_out(&checkout.root, error)),
        }
    }
    let store = &context.store;
    let known = KnownClients {
        current: store.clients().map(|client| client.name).collect(),
        removed: removed_clients(store).map(|client| client.name).collect(),
    };
    Ok((Proposal::new(candidates, &known, home()?), errors))
}

fn removed_clients(store: &Store) -> impl Iterator<Item = Client> {
    let ids = store.manifest.clients.keys();
    ids.filter(|id| store.was_removed(id))
        .filter_map(|id| store.client_even_if_removed(id))
}

pub(super) fn left_out(root: &Path, mut error: Error) -> Error {
    error.message = format!("{} is left out: {}", show(root), error.message);
    error
}

/// Worktrees and submodules are assigned with their repo. A plain folder counts only if it holds
/// no other checkout, since `~/work` is nobody's.
fn one_for_each_repo(mut checkouts: Vec<Checkout>) -> Vec<Checkout> {
    let parents: HashSet<PathBuf> = checkouts
        .iter()
        .flat_map(|checkout| checkout.root.ancestors().skip(1).map(Path::to_owned))
        .collect();
    checkouts.sort_by_cached_key(|checkout| (checkout.is_linked_worktree(), checkout.root.clone()));
    let mut repos = HashSet::new();
    checkouts.retain(|checkout| {
        let holds_others = checkout.repo.is_none() && parents.contains(&checkout.root);
        let is_home = home().is_ok_and(|home| home.starts_with(&checkout.root));
        !holds_others
            && !is_home
            && !checkout.is_submodule()
            && repos.insert(checkout.project_root().to_owned())
    });
    checkouts
}

/// What is needed for every checkout, read once.
struct Reader<'a> {
    context: &'a AuditContext,
    /// For each account, the projects that Claude Code has been started in.
    projects: Vec<HashSet<PathBuf>>,
    /// The clients that have a repo of each remote owner, on any laptop.
    clients_by_owner: HashMap<String, BTreeSet<ClientName>>,
    /// The clients that have a folder of notes of each name under `repos/`.
    clients_by_repo_folder: HashMap<OsString, Vec<ClientName>>,
    removed_clients_by_repo: HashMap<&'a Identity, ClientName>,
}

impl<'a> Reader<'a> {
    fn new(context: &'a AuditContext) -> Self {
        let projects_of = |account: &Account| match account.projects() {
            Ok(projects) => projects.paths().map(real).collect(),
            // `doctor` reports the file at the end, and the transcripts still tell.
            Err(_) => HashSet::new(),
        };
        let mut clients_by_owner: HashMap<_, BTreeSet<_>> = HashMap::new();
        let mut clients_by_repo_folder: HashMap<_, Vec<_>> = HashMap::new();
        for client in context.store.clients() {
            let folders = client.folder.join(REPOS_FOLDER).read_dir();
            for folder in folders.into_iter().flatten().flatten() {
                let clients = clients_by_repo_folder.entry(folder.file_name());
                clients.or_default().push(client.name.clone());
            }
            let repos = &context.store.manifest.clients[&client.id].repos;
            for owner in repos.iter().filter_map(remote_owner) {
                clients_by_owner
                    .entry(owner)
                    .or_default()
                    .insert(client.name.clone());
            }
        }
        let mut removed_clients_by_repo = HashMap::new();
        for client in removed_clients(&context.store) {
            let entry = &context.store.manifest.clients[&client.id];
            for repo in entry.repos.iter().chain(&entry.ruled_repos) {
                removed_clients_by_repo.insert(repo, client.name.clone());
            }
        }
        Self {
            context,
            clients_by_repo_folder,
            removed_clients_by_repo,
            projects: context.accounts.iter().map(projects_of).collect(),
            clients_by_owner,
        }
    }

    fn candidate(&self, checkout: &Checkout) -> Result<FoundRepo> {
        let remotes = checkout.remotes()?;
        let ownership = self.context.owners.of_known(checkout, &remotes, None)?;
        let hand_made_folder = self.hand_made_folder(checkout, &ownership);
        let known_client = match &ownership {
            Ownership::RoutedByHand(client) => Some(client),
            Ownership::HandMade { likely } => likely.as_ref(),
            other => other.client(),
        };
        // The start hook would not decide these either. `doctor` says what to do about each.
        let is_open = match (&ownership, known_client) {
            (Ownership::Assigned(..) | Ownership::Inherited(..), _) => false,
            (Ownership::HandMade { .. }, Some(client)) => hand_made_folder
                .as_deref()
                .is_none_or(|folder| client.is_namesake_of(folder)),
            (Ownership::HandMade { .. } | Ownership::Unrouted, None) | (_, Some(_)) => true,
            (_, None) => false,
        };

        let mut candidate = FoundRepo {
            signs: self.remote_signs(checkout, &remotes),
            is_settled: !is_open,
            ..FoundRepo::default()
        };
        candidate.signs.known_client = known_client.map(|client| client.name.clone());
        if is_open {
            let mut names = remotes.full_names();
            let removed = names.find_map(|name| self.removed_clients_by_repo.get(name));
            candidate.removed_client = removed.cloned();
            candidate.signs.has_notes_with = self.client_with_notes_on(checkout, &remotes);
            self.read_use(checkout, &mut candidate)?;
            if let Some(folder) = hand_made_folder {
                if !folder.starts_with(&checkout.root) {
                    candidate.signs.hand_made = Client::name_in(&folder).and_then(parse_name);
                }
                candidate.is_used = true;
                candidate.notes.extend(MemoryFolder::list(&folder)?.notes);
                candidate.hand_made_folder = Some(folder);
            }
        }
        Ok(candidate)
    }

    /// This searches the disk on all cores when it is first needed, so it must not be called from
    /// a parallel loop.
    fn without_held_notes(&self, checkout: &Checkout, mut repo: FoundRepo) -> Result<FoundRepo> {
        let (owners, accounts) = (&self.context.owners, &self.context.accounts);
        for account in accounts {
            let folder = account.config().default_folder(checkout.project_root());
            let is_there = |note: &NoteFile| note.path.starts_with(&folder);
            if repo.notes.iter().any(is_there)
                && import::is_held_back(owners, accounts, account, checkout)?
            {
                repo.held_notes += repo.notes.extract_if(.., |note| is_there(note)).count();
            }
        }
        Ok(repo)
    }

    /// A repo without a remote is named after its folder, which says too little.
    fn client_with_notes_on(&self, checkout: &Checkout, remotes: &Remotes) -> Option<ClientName> {
        let identity = remotes.identity.as_ref().filter(|id| id.names_one_repo())?;
        let folder = RepoFolder::new(Some(identity), checkout.project_root());
        let clients = self
            .clients_by_repo_folder
            .get(OsStr::new(folder.as_str()))?;
        match clients.as_slice() {
            [only] => Some(only.clone()),
            _ => None,
        }
    }

    fn hand_made_folder(&self, checkout: &Checkout, ownership: &Ownership) -> Option<PathBuf> {
        if !matches!(ownership, Ownership::HandMade { .. })
            || is_memroutes(&checkout.local_settings())
        {
            return None;
        }
        match checkout.destinations().as_slice() {
            [folder] if !is_pooled(folder, &self.context.accounts) => Some(folder.clone()),
            _ => None,
        }
    }

    fn remote_signs(&self, checkout: &Checkout, remotes: &Remotes) -> Signs {
        let owner = remotes.identity.as_ref().and_then(remote_owner);
        let mut hints = Vec::new();
        if let Some(clients) = owner
            .as_ref()
            .and_then(|owner| self.clients_by_owner.get(owner))
        {
            hints.extend(clients.iter().cloned());
        }
        // An ssh alias such as `github-acme` or `acme.github.com`.
        for alias in &remotes.aliases {
            let host = alias.as_str().split('/').next().unwrap_or_default();
            let real_host = owner
                .as_deref()
                .unwrap_or_default()
                .split('/')
                .next()
                .unwrap_or_default();
            let words = host.split(['-', '.', '_', '@']);
            hints.extend(
                words
                    .filter(|word| !real_host.contains(word))
                    .filter_map(parse_name),
            );
        }
        Signs {
            root: checkout.root.clone(),
            remote_owner: owner,
            hints,
            ..Signs::default()
        }
    }

    /// Fills in whether Claude Code has run in the checkout, under which login, and its notes.
    fn read_use(&self, checkout: &Checkout, candidate: &mut FoundRepo) -> Result<()> {
        let root = checkout.project_root();
        let mut used_under = Vec::new();
        for (account, projects) in self.context.accounts.iter().zip(&self.projects) {
            let config = account.config();
            if projects.contains(root) || config.project_dir(root).is_dir() {
                used_under.push(config);
                candidate
                    .notes
                    .extend(MemoryFolder::list(&config.default_folder(root))?.notes);
            }
        }
        candidate.is_used = !used_under.is_empty() || checkout.local_file().exists();
        if let [config] = used_under.as_slice()
            && config.dir != config.home.join(".claude")
        {
            let folder_name = config.dir.file_name().unwrap_or_default().to_string_lossy();
            let name = folder_name
                .trim_start_matches('.')
                .trim_start_matches("claude");
            candidate.signs.login_name = parse_name(name.trim_start_matches(['-', '_', '.']));
            candidate.login = Some(config.dir.clone());
        }
        Ok(())
    }
}

fn parse_name(text: &str) -> Option<ClientName> {
    text.parse().ok()
}

/// The `github.com/acme` of `github.com/acme/api`.
fn remote_owner(identity: &Identity) -> Option<String> {
    let mut parts = identity.as_str().splitn(3, '/');
    match (parts.next(), parts.next(), parts.next()) {
        (Some(host), Some(account), Some(_)) if identity.names_one_repo() => {
            Some(format!("{host}/{account}"))
        }
        _ => None,
    }
}

/// Whether a note seems to be about the user, and not about the work: it has the type `user`, or
/// it is feedback that states a preference and refers to no code, file or address.
pub fn looks_personal(note: &NoteFile) -> bool {
    let Ok(text) = note.text() else {
        return false;
    };
    match Note::parse(&text).kind() {
        Some("user") => true,
        Some("feedback") => text.to_lowercase().contains("prefer") && !text.contains(['`', '/']),
        _ => false,
    }
}
