//! Where a note names a client other than its own.

use std::collections::{BTreeMap, BTreeSet};

use super::{ClientId, ClientName, Manifest, Pattern, Store};
use crate::git::Identity;
use crate::notes::mentions::{Mention, NameSearch, Term, fold, is_legal_form};

/// A search for the name, the folder and the repos of every client, off-boarded ones included.
#[derive(Debug, Clone)]
pub struct ClientTerms {
    search: NameSearch,
    /// Sorted by client.
    terms: Vec<ClientTerm>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct ClientTerm {
    client: ClientId,
    term: Term,
    /// Whether it is only a part of a name or of a repo's address.
    is_part: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ForeignMention<'a> {
    /// Counted from 1.
    pub line: usize,
    pub client: &'a ClientId,
    /// The name or the repo, as the manifest spells it.
    pub term: &'a str,
}

impl Store {
    pub fn client_terms(&self) -> ClientTerms {
        ClientTerms::of(&self.manifest)
    }
}

impl ClientTerms {
    fn of(manifest: &Manifest) -> Self {
        let shared_accounts = shared_accounts(manifest);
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
            let words = names.clone().flat_map(Term::words_of);
            let accounts = (entry.repos.iter().chain(&entry.ruled_repos))
                .filter_map(Identity::account)
                .filter(|account| !shared_accounts.contains(*account))
                .collect::<BTreeSet<_>>();
            let parts = words.chain(accounts.into_iter().map(Term::whole));
            let names = names.flat_map(|name| [name, without_legal_form(name)]);
            let spellings = names
                .chain([id.as_str()])
                .chain(repos)
                .chain(entry.rules.iter().filter_map(Pattern::owner));
            let of_client = |term, is_part| ClientTerm {
                client: id.clone(),
                term,
                is_part,
            };
            terms.extend(spellings.map(|text| of_client(Term::whole(text), false)));
            terms.extend(parts.map(|term| of_client(term, true)));
        }
        terms.dedup();
        Self {
            search: NameSearch::of_terms(terms.iter().map(|known| known.term.clone()).collect()),
            terms,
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
            if !self.is_term_of(owner, found) {
                let (client, term) = (&found.client, found.term.text.as_str());
                foreign.push(ForeignMention { line, client, term });
            }
        }
        foreign.dedup_by_key(|mention| (mention.line, mention.client));
        foreign
    }

    /// A part of one's own name is no excuse for another client's whole name: `Acme` is foreign in
    /// a note of Acme Labs.
    fn is_term_of(&self, client: &ClientId, found: &ClientTerm) -> bool {
        let start = self.terms.partition_point(|known| known.client < *client);
        let mut own = self.terms[start..]
            .iter()
            .take_while(|known| known.client == *client);
        if found.is_part {
            let part = fold(&found.term.text).replace([' ', '-', '_'], "");
            own.any(|own| fold(&own.term.text).replace([' ', '-', '_'], "") == part)
        } else {
            own.any(|own| !own.is_part && own.term == found.term)
        }
    }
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
        let terms = ClientTerms::of(&serde_json::from_value(manifest).unwrap());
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
