//! Where a note names a client other than its own.

use super::{ClientId, ClientName, Pattern, Store};
use crate::git::Identity;
use crate::notes::mentions::Mentions;

/// A search for the name, the folder and the repos of every client, off-boarded ones included.
#[derive(Debug, Clone)]
pub struct ClientTerms {
    search: Mentions,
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
            search: Mentions::new(terms.iter().map(|(_, term)| term)),
            terms,
        }
    }
}

/// People write "Initech" for "Initech GmbH".
fn without_legal_form(name: &str) -> &str {
    const FORMS: &str = "ab ag bv co corp gmbh inc kk llc llp ltd oy plc pty sa sarl srl";
    let is_form = |word: &str| {
        FORMS
            .split(' ')
            .any(|form| word.replace('.', "").eq_ignore_ascii_case(form))
    };
    name.rsplit_once(' ')
        .filter(|(_, last)| is_form(last))
        .map_or(name, |(rest, _)| rest.trim_end_matches(','))
}

impl ClientTerms {
    /// Each other client once for each line of `owner`'s text that names it. A term they share is the owner's.
    pub fn foreign_in(&self, owner: &ClientId, text: &str) -> Vec<ForeignMention<'_>> {
        let is_own = |term: &String| {
            self.terms
                .iter()
                .any(|(client, own)| client == owner && own == term)
        };
        let found = self
            .search
            .find(text)
            .into_iter()
            .map(|mention| (mention.line, &self.terms[mention.term]));
        let mut mentions: Vec<_> = found
            .filter(|(_, (_, term))| !is_own(term))
            .map(|(line, (client, term))| ForeignMention { line, client, term })
            .collect();
        mentions.dedup_by_key(|mention| (mention.line, mention.client));
        mentions
    }
}
