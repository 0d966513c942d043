//! Where a note names a client other than its own.

use super::{ClientId, ClientName, Pattern, Store};
use crate::git::Identity;
use crate::notes::mentions::{Mention, NameSearch, is_legal_form};

/// A search for the name, the folder and the repos of every client, off-boarded ones included.
#[derive(Debug, Clone)]
pub struct ClientTerms {
    search: NameSearch,
    terms: Vec<(ClientId, String)>,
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
        let mut terms = Vec::new();
        for (id, entry) in &self.manifest.clients {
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
            let names = names.flat_map(|name| [name, without_legal_form(name)]);
            let spellings = names
                .chain([id.as_str()])
                .chain(repos)
                .chain(entry.rules.iter().filter_map(Pattern::owner));
            terms.extend(spellings.map(|term| (id.clone(), term.to_owned())));
        }
        terms.dedup();
        ClientTerms {
            search: NameSearch::new(terms.iter().map(|(_, term)| term)),
            terms,
        }
    }
}

/// People write "Initech" for "Initech GmbH".
fn without_legal_form(name: &str) -> &str {
    match name.rsplit_once(' ') {
        Some((rest, last)) if is_legal_form(last) => rest.trim_end_matches(','),
        _ => name,
    }
}

impl ClientTerms {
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
            let (client, term) = &self.terms[term];
            if !self.is_term_of(owner, term) {
                foreign.push(ForeignMention { line, client, term });
            }
        }
        foreign.dedup_by_key(|mention| (mention.line, mention.client));
        foreign
    }

    fn is_term_of(&self, client: &ClientId, term: &str) -> bool {
        // The terms are in the manifest's order, which is sorted by client.
        let start = self.terms.partition_point(|(id, _)| id < client);
        let mut own = self.terms[start..]
            .iter()
            .take_while(|(id, _)| id == client);
        own.any(|(_, own_term)| own_term == term)
    }
}
