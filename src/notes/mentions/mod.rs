//! Finds the names and repos of clients in a note.
//!
//! How freely a name matches depends on its [`Rarity`]. A distinctive name counts wherever it
//! stands, even inside `globexdeploy`. An ordinary word counts only where it is used as a name. A
//! generic word never counts.

mod folded;
#[cfg(test)]
mod tests;
mod usage;
mod words;

use std::cmp::Reverse;
use std::ops::Range;

use aho_corasick::AhoCorasick;
pub use folded::fold;
use folded::{FoldedLine, is_spaced_letter};
use words::Rarity;
pub use words::is_legal_form;

use super::fold_name;

/// A shorter name is too easily part of a hash or of another word.
const MIN_CHARS_TO_JOIN: usize = 4;
/// From this length, a distinctive name counts whatever letters surround it.
const MIN_CHARS_ANYWHERE: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    /// Counted from 1.
    pub line: usize,
    /// The position of the term in the list that the search was built from.
    pub term: usize,
}

/// Something to search for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    pub text: String,
    kind: TermKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TermKind {
    Whole,
    /// The first distinctive word of a longer name, which people use as its short form.
    FirstWord,
    /// A later one, which is more often a word of the language that memroute does not know.
    LaterWord,
}

impl Term {
    /// With a `/`, it is a repo's identity, such as `github.com/acme/api`. Any other is a name.
    pub fn whole(text: &str) -> Self {
        Self {
            text: text.trim().to_owned(),
            kind: TermKind::Whole,
        }
    }

    /// The distinctive words of a name that has several, such as `Northwind` of `Northwind Traders`.
    pub fn words_of(name: &str) -> Vec<Self> {
        let mut terms = Vec::new();
        for word in name.split(|c: char| c.is_whitespace() || "-_,&()".contains(c)) {
            let is_long = word.chars().count() >= MIN_CHARS_TO_JOIN;
            if word != name && is_long && words::identifies_alone(&fold(word)) {
                let kind = if terms.is_empty() {
                    TermKind::FirstWord
                } else {
                    TermKind::LaterWord
                };
                let text = word.to_owned();
                terms.push(Self { text, kind });
            }
        }
        terms
    }

    fn spellings(&self) -> Vec<(String, Counts)> {
        let accented = fold_name(&self.text);
        let umlauts_spelled_out = accented
            .replace('ä', "ae")
            .replace('ö', "oe")
            .replace('ü', "ue");
        let mut forms = vec![fold(&accented), fold(&umlauts_spelled_out)];
        forms.dedup();
        // Without its accents, a name such as `Clöud` must not become a word that never counts.
        let least_rarity = if forms[0] == accented {
            Rarity::Generic
        } else {
            Rarity::Ordinary
        };
        let of_form = |form: String| match self.kind {
            TermKind::Whole => spellings(&form, least_rarity),
            TermKind::FirstWord => vec![(form, Counts::AsWholeWords)],
            TermKind::LaterWord => vec![(form, Counts::WhenUsedAsName)],
        };
        forms.into_iter().flat_map(of_form).collect()
    }
}

/// Whether the words at a span of a line are used as the given name.
type IsName = fn(&str, Range<usize>, &str) -> bool;

/// A search for names and repos, in any case and Unicode form, with or without accents.
#[derive(Debug, Clone)]
pub struct NameSearch {
    terms: Vec<Term>,
    search: AhoCorasick,
    /// For each pattern of `search`, the position of its term and where it counts.
    patterns: Vec<(usize, Counts)>,
}

/// Where one spelling of a term counts as a mention.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Counts {
    /// As a whole path, so that `acme/api-docs` is not the repo `acme/api`.
    AsRepo,
    WhenUsedAsName,
    AsWholeWords,
    EvenInsideWords,
}

impl NameSearch {
    /// A search for whole names and repos.
    pub fn new(terms: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let terms = terms.into_iter().map(|term| Term::whole(term.as_ref()));
        Self::of_terms(terms.collect())
    }

    pub fn of_terms(terms: Vec<Term>) -> Self {
        let mut texts = Vec::new();
        let mut patterns = Vec::new();
        for (position, term) in terms.iter().enumerate() {
            for (text, counts) in term.spellings() {
                texts.push(text);
                patterns.push((position, counts));
            }
        }
        Self {
            terms,
            search: AhoCorasick::new(texts).expect("the terms are far below 2 GiB"),
            patterns,
        }
    }

    /// Each term once for each line that mentions it, in order. A name that is wrapped over a line
    /// break counts for its first line.
    ///
    /// A term inside a longer one does not count. With a client's own terms in the list,
    /// `acme-labs` is therefore no mention of `acme`.
    pub fn find(&self, text: &str) -> Vec<Mention> {
        self.find_with(text, usage::is_used_as_name)
    }

    /// Like [`Self::find`], but an ordinary word counts in any use. This is for memroute's own
    /// messages, which write a name as the user did and not as grammar asks.
    pub fn find_in_any_use(&self, text: &str) -> Vec<Mention> {
        self.find_with(text, |_, _, _| true)
    }

    fn find_with(&self, text: &str, is_name: IsName) -> Vec<Mention> {
        let mut mentions = Vec::new();
        let mut lines = text.lines().zip(1..).peekable();
        while let Some((line, number)) = lines.next() {
            let mut found = self.find_in_line(line, is_name);
            if let Some((next, _)) = lines.peek() {
                found.extend(self.find_over_break(line, next, is_name));
            }
            mentions.extend(outermost(found).map(|term| Mention { line: number, term }));
        }
        mentions.sort();
        mentions.dedup();
        mentions
    }

    /// The terms that begin in `line` and end in `next`.
    fn find_over_break(
        &self,
        line: &str,
        next: &str,
        is_name: IsName,
    ) -> Vec<(Range<usize>, usize)> {
        let line = line.trim_end();
        let next = next.trim_start_matches(|c: char| c.is_whitespace() || c == '>');
        if line.is_empty() || next.is_empty() {
            return Vec::new();
        }
        let space = if line.ends_with('-') { "" } else { " " };
        let mut found = self.find_in_line(&format!("{line}{space}{next}"), is_name);
        if !found.is_empty() {
            let end = fold(line).len();
            found.retain(|(span, _)| span.start < end && span.end > end);
        }
        found
    }

    /// The span in the folded line, and the term, of each mention.
    fn find_in_line(&self, line: &str, is_name: IsName) -> Vec<(Range<usize>, usize)> {
        let mut found = Vec::new();
        if !self.search.is_match(&fold(line)) {
            return found;
        }
        let folded = FoldedLine::new(line);
        for hit in self.search.find_overlapping_iter(&folded.text) {
            let (term, counts) = self.patterns[hit.pattern()];
            let span = hit.range();
            let is_mention = match counts {
                Counts::AsRepo => is_whole_path(&folded.text, &span),
                Counts::WhenUsedAsName => folded
                    .whole_words(&span)
                    .is_some_and(|words| is_name(line, words, &self.terms[term].text)),
                Counts::AsWholeWords => is_whole_name(&folded, &span),
                Counts::EvenInsideWords => is_name_or_part(&folded, &span),
            };
            if is_mention {
                found.push((span, term));
            }
        }
        found
    }
}

/// The terms whose span lies inside no longer one.
fn outermost(mut found: Vec<(Range<usize>, usize)>) -> impl Iterator<Item = usize> {
    found.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
    let mut terms = Vec::new();
    let mut last_kept = 0..0;
    for (span, term) in found {
        if span.end > last_kept.end || span == last_kept {
            terms.push(term);
            last_kept = span;
        }
    }
    terms.into_iter()
}

fn spellings(term: &str, least_rarity: Rarity) -> Vec<(String, Counts)> {
    if term.contains('/') {
        let spellings = repo_spellings(term).into_iter();
        return spellings.map(|text| (text, Counts::AsRepo)).collect();
    }
    let words: Vec<&str> = term
        .split(['-', '_', ' '])
        .filter(|word| !word.is_empty())
        .collect();
    let joined = |joiner: &str, counts| (words.join(joiner), counts);
    let rarity = words
        .iter()
        .map(|word| Rarity::of(word).max(least_rarity))
        .max();
    match (rarity, words.len()) {
        (None, _) | (Some(Rarity::Generic), 1) => Vec::new(),
        // `client-a` names someone, but "gave the client a demo" does not.
        (Some(Rarity::Generic), _) => ["-", "_"]
            .map(|joiner| joined(joiner, Counts::AsWholeWords))
            .into(),
        (Some(Rarity::Ordinary), 1) => vec![joined("", Counts::WhenUsedAsName)],
        (Some(Rarity::Ordinary), _) => vec![
            joined(" ", Counts::WhenUsedAsName),
            joined("-", Counts::AsWholeWords),
            joined("_", Counts::AsWholeWords),
            joined("", Counts::AsWholeWords),
        ],
        (Some(Rarity::Distinctive), _) => {
            let mut all =
                Vec::from(["-", "_", " "].map(|joiner| joined(joiner, Counts::AsWholeWords)));
            all.push((term.to_owned(), Counts::AsWholeWords));
            all.retain(|(text, _)| *text != words.concat());
            all.push(joined("", Counts::EvenInsideWords));
            all
        }
    }
}

fn repo_spellings(identity: &str) -> Vec<String> {
    let identity = identity.trim_matches('/');
    let mut spellings = vec![identity.to_owned()];
    if let Some((host, path)) = identity.split_once('/') {
        spellings.push(format!("{host}:{path}"));
        // The path alone also finds URLs with a port or a host alias.
        let is_generic = |part| Rarity::of(part) == Rarity::Generic;
        if path.contains('/') && !path.split('/').all(is_generic) {
            spellings.extend([path.to_owned(), path.replace("/_git/", "/")]);
        }
    }
    spellings.retain(|spelling| !spelling.is_empty());
    spellings
}

fn is_whole_path(text: &str, span: &Range<usize>) -> bool {
    let continues_path = |c: char| is_spaced_letter(c) || c == '-' || c == '_';
    !text[..span.start].ends_with(continues_path) && !text[span.end..].starts_with(continues_path)
}

fn is_whole_name(folded: &FoldedLine, span: &Range<usize>) -> bool {
    let is_short = folded.text[span.clone()].chars().count() < MIN_CHARS_TO_JOIN;
    let is_inside_hash = folded.text[..span.start].ends_with(char::is_numeric)
        && folded.text[span.end..].starts_with(char::is_numeric);
    folded.whole_words(span).is_some() && !(is_short && is_inside_hash)
}

/// Whether a distinctive name stands alone, or is joined to other words as in `acmedeploy`.
fn is_name_or_part(folded: &FoldedLine, span: &Range<usize>) -> bool {
    let length = folded.text[span.clone()].chars().count();
    if length >= MIN_CHARS_ANYWHERE || is_whole_name(folded, span) {
        return true;
    }
    let is_word_or_empty =
        |rest: &str| rest.is_empty() || (rest.len() > 1 && Rarity::of(rest) != Rarity::Distinctive);
    length >= MIN_CHARS_TO_JOIN && folded.rest_of_word(span).into_iter().all(is_word_or_empty)
}
