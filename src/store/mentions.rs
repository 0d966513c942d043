//! Where a note names a client other than its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{ClientId, ClientName, Manifest, Pattern, Store};
use crate::git::{Identity, RemoteUrl, Remotes, Repo, config};
use crate::notes::mentions::{Mention, NameSearch, Term, fold, is_legal_form};

/// A search for the name, the folder and the repos of every client, off-boarded ones included.
#[derive(Debug, Clone)]
pub struct ClientTerms {
    search: NameSearch,
    /// Sorted by client.
    terms: Vec<ClientTerm>,
    own_accounts: BTreeSet<String>,
    store_root: PathBuf,
    /// The account that holds the store's remote. It is read only once a text names some account.
    store_account: OnceLock<Option<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct ClientTerm {
    client: ClientId,
    term: Term,
    /// `None` for a whole name or a repo's whole address.
    part_of: Option<PartOf>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum PartOf {
    Name(String),
    /// The term is the account that holds this repo.
    Repo(Identity),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ForeignMention<'a> {
    /// Counted from 1.
    pub line: usize,
    pub client: &'a ClientId,
    /// The name or the repo, as the manifest spells it.
    pub term: &'a str,
    part_of: Option<&'a PartOf>,
}

impl ForeignMention<'_> {
    /// The term in quotes, with where it comes from if it is not a whole name or repo.
    pub fn explained(&self) -> String {
        let term = self.term;
        match self.part_of {
            None => format!("\"{term}\""),
            Some(PartOf::Name(name)) => format!("\"{term}\", a part of the name {name}"),
            Some(PartOf::Repo(repo)) => format!("\"{term}\", the account that holds {repo}"),
        }
    }
}

impl Store {
    pub fn client_terms(&self) -> ClientTerms {
        ClientTerms::of(&self.manifest, &self.root)
    }

    /// Records the account of a checkout's `origin` as the user's own, if the checkout is a fork of
    /// a repo that is `client`'s by its name or its account, and the fork is not.
    ///
    /// A fork of anyone else's repo says nothing, because clients fork open source too.
    pub fn learn_own_account(&mut self, client: &ClientId, remotes: &Remotes) {
        let Some(fork) = &remotes.identity else {
            return;
        };
        let (Some(account), Some(entry)) = (fork.account(), self.manifest.clients.get(client))
        else {
            return;
        };
        if remotes.others.is_empty() {
            return;
        }
        let names = [entry.name.as_str(), client.as_str()];
        let owners = entry.rules.iter().filter_map(Pattern::owner);
        let mut terms: Vec<Term> = names.into_iter().chain(owners).map(Term::whole).collect();
        terms.extend(Term::words_of(entry.name.as_str()));
        let search = NameSearch::of_terms(terms);
        let has_clients_name = |account: &str| !search.find_in_any_use(account).is_empty();
        let known = || entry.repos.iter().chain(&entry.ruled_repos);
        let is_clients = |other: &str| {
            has_clients_name(other) || known().any(|repo| repo.account() == Some(other))
        };
        let is_source = |other: &Identity| {
            let (name, fork_name) = (other.as_str().rsplit('/'), fork.as_str().rsplit('/'));
            name.take(1).eq(fork_name.take(1))
                && other
                    .account()
                    .is_some_and(|other| other != account && is_clients(other))
        };
        if !has_clients_name(account) && remotes.others.iter().any(is_source) {
            self.manifest.own_accounts.insert(account.to_owned());
        }
    }
}

impl ClientTerms {
    fn of(manifest: &Manifest, store_root: &Path) -> Self {
        let mut nobodys_accounts = shared_accounts(manifest);
        nobodys_accounts.extend(manifest.own_accounts.iter().cloned());
        let mut terms = Vec::new();
        for (id, entry) in &manifest.clients {
            let remote = entry.remote.as_deref().and_then(Identity::of_url);
            let repos = entry
                .repos
                .iter()
                .chain(&entry.ruled_repos)
                .chain(&remote)
                .map(Identity::as_str);
            let names = entry
                .former_names
                .iter()
                .chain([&entry.name])
                .map(ClientName::as_str);
            let mut parts = Vec::new();
            for name in names.clone() {
                let words = Term::words_of(name).into_iter();
                parts.extend(words.map(|word| (word, PartOf::Name(name.to_owned()))));
            }
            let mut accounts = BTreeSet::new();
            for repo in entry.repos.iter().chain(&entry.ruled_repos) {
                if let Some(account) = repo.account()
                    && !nobodys_accounts.contains(account)
                    && accounts.insert(account)
                {
                    parts.push((Term::whole(account), PartOf::Repo(repo.clone())));
                }
            }
            let names = names.flat_map(|name| [name, without_legal_form(name)]);
            let spellings = names
                .chain([id.as_str()])
                .chain(repos)
                .chain(entry.rules.iter().filter_map(Pattern::owner));
            let of_client = |term, part_of| ClientTerm {
                client: id.clone(),
                term,
                part_of,
            };
            terms.extend(spellings.map(|text| of_client(Term::whole(text), None)));
            terms.extend(
                parts
                    .into_iter()
                    .map(|(term, whole)| of_client(term, Some(whole))),
            );
        }
        terms.dedup();
        Self {
            search: NameSearch::of_terms(terms.iter().map(|known| known.term.clone()).collect()),
            terms,
            own_accounts: manifest.own_accounts.clone(),
            store_root: store_root.to_owned(),
            store_account: OnceLock::new(),
        }
    }

    /// Each other client, once for each line of `owner`'s note that names it.
    ///
    /// A term that `owner` shares with another client counts as `owner`'s.
    pub fn foreign_in(&self, owner: &ClientId, text: &str) -> Vec<ForeignMention<'_>> {
        self.foreign(owner, self.search.find(text))
    }

    /// Whether a message of memroute's may name a client other than `owner`. Unlike in a note, an
    /// ordinary word counts here however it is used.
    pub fn message_names_other(&self, owner: &ClientId, message: &str) -> bool {
        let mentions = self.search.find_in_any_use(message);
        !self.foreign(owner, mentions).is_empty()
    }

    fn foreign(&self, owner: &ClientId, mentions: Vec<Mention>) -> Vec<ForeignMention<'_>> {
        let mut foreign = Vec::new();
        for Mention { line, term } in mentions {
            let found = &self.terms[term];
            if !self.is_term_of(owner, found) && !self.is_store_account(found) {
                foreign.push(ForeignMention {
                    line,
                    client: &found.client,
                    term: &found.term.text,
                    part_of: found.part_of.as_ref(),
                });
            }
        }
        foreign.dedup_by_key(|mention| (mention.line, mention.client));
        foreign
    }

    /// The account that holds the store's remote is the user's, whatever else it holds. A client
    /// of that name stays protected, unless a fork shows too that the account is the user's: that
    /// client stands for the user's own projects.
    fn is_store_account(&self, found: &ClientTerm) -> bool {
        let account = found.term.text.to_lowercase();
        if !matches!(found.part_of, Some(PartOf::Repo(_))) && !self.own_accounts.contains(&account)
        {
            return false;
        }
        let read = || remote_account(&self.store_root);
        *self.store_account.get_or_init(read) == Some(account)
    }

    /// A part of one's own name is no excuse for another client's whole name: `Acme` is foreign in
    /// a note of Acme Labs.
    fn is_term_of(&self, client: &ClientId, found: &ClientTerm) -> bool {
        let start = self.terms.partition_point(|known| known.client < *client);
        let mut own = self.terms[start..]
            .iter()
            .take_while(|known| known.client == *client);
        if found.part_of.is_some() {
            let part = fold(&found.term.text).replace([' ', '-', '_'], "");
            own.any(|own| fold(&own.term.text).replace([' ', '-', '_'], "") == part)
        } else {
            own.any(|own| own.part_of.is_none() && own.term == found.term)
        }
    }
}

/// The account that holds the remote of the repo at `root`.
fn remote_account(root: &Path) -> Option<String> {
    let remote = config::remote(&Repo::at(root)?.common_dir.join("config")).ok()??;
    let identity = Remotes::of_url(RemoteUrl::address(&remote.url)).identity?;
    identity.account().map(str::to_owned)
}

/// The accounts that hold repos or notes of several clients, such as the user's or an agency's.
fn shared_accounts(manifest: &Manifest) -> BTreeSet<String> {
    let mut first_client = BTreeMap::new();
    let mut shared = BTreeSet::new();
    for (id, entry) in &manifest.clients {
        let remote = entry.remote.as_deref().and_then(Identity::of_url);
        let repos = entry.repos.iter().chain(&entry.ruled_repos).chain(&remote);
        for account in repos.filter_map(Identity::account) {
            if *first_client.entry(account.to_owned()).or_insert(id) != id {
                shared.insert(account.to_owned());
            }
        }
    }
    shared
}

/// People write "Initech" for "Initech GmbH".
fn without_legal_form(name: &str) -> &str {
    match name.rsplit_once(' ') {
        Some((rest, last)) if is_legal_form(last) => rest.trim_end_matches(','),
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The clients that `text` names, in a note of `owner`.
    fn named(owner: &str, text: &str) -> Vec<String> {
        let manifest = json!({ "clients": {
            "acme": { "name": "Acme", "repos": ["github.com/janedoe/site"] },
            "acme-labs": { "name": "Acme Labs", "repos": ["github.com/janedoe/lab"] },
            "cafe": { "name": "Café Müller", "repos": ["gitlab.com/kaffeehaus-km/kasse"] },
            "nb": { "name": "Northwind Bank", "repos": ["git.example/devops/ledger"] },
            "nt": { "name": "Northwind Traders" },
            "gs": { "name": "Goldman Sachs Holdings GmbH" },
        }});
        let store = tempfile::tempdir().unwrap();
        let terms = ClientTerms::of(&serde_json::from_value(manifest).unwrap(), store.path());
        let mentions = terms.foreign_in(&owner.parse().unwrap(), text);
        let clients = mentions.iter().map(|mention| mention.client.to_string());
        clients.collect()
    }

    #[test]
    fn a_distinctive_part_names_a_client() {
        assert_eq!(named("acme", "as at Northwind\nTraders"), ["nt"]);
        assert_eq!(named("acme", "the northwind database"), ["nb", "nt"]);
        assert_eq!(named("acme", "we bill Sachs monthly"), ["gs"]);
        for text in [
            "Cafe Muller",
            "cafe-mueller",
            "ask Müller",
            "in kaffeehaus-km",
        ] {
            assert_eq!(named("acme", text), ["cafe"], "{text}");
        }
    }

    #[test]
    fn ordinary_and_shared_parts_name_nobody() {
        let text = "Traders at the bank sell Holdings in a café. Ask janedoe or devops for a GmbH.";
        assert_eq!(named("personal", text), [""; 0]);
        assert_eq!(named("nt", "Northwind pays late"), [""; 0]);
        assert_eq!(named("acme", "Acme pays late"), [""; 0]);
    }

    #[test]
    fn a_part_of_ones_own_name_does_not_hide_another_client() {
        assert_eq!(named("acme-labs", "Acme pays late"), ["acme"]);
        assert_eq!(named("nt", "Northwind Bank pays late"), ["nb"]);
    }
}
