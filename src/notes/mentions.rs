//! Finds the names and repos of clients in a note.

use std::cmp::Reverse;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use unicode_normalization::char::is_combining_mark;

use super::fold_name;
use super::text::LineCounter;

/// Words that notes use in their ordinary sense, so that finding one says nothing about a client.
const COMMON_WORDS: &str = "about admin agency ai all alpha an and api app apps archive at auto backend base be beta \
    blog box build business by cd ci cli client clients cloud code common company config consulting contract core \
    current customer data db default demo design dev do docs dotfiles draft example experiments external family \
    feedback for freelance frontend general git global go hobby home house id if in index infra inbox internal is it \
    job lab labs learning legacy lib life local main me memory meta mine misc mobile my new next no node note notes \
    of office old on one open ops or org oss other own personal platform play playground pr private prod product \
    production project projects public qa reference repo research sandbox school scratch self server service shared \
    shell shop side site source src staging startup store study support system target team temp test testing tests \
    the tmp to tool tools two ui up us user ux we web website work";

const NAME_JOINERS: [&str; 3] = ["-", "_", " "];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    /// Counted from 1.
    pub line: usize,
    /// The position of the term in the list that the search was built from.
    pub term: usize,
}

/// A search for whole terms, in any case and Unicode form.
#[derive(Debug, Clone)]
pub struct Mentions {
    search: AhoCorasick,
    /// The term behind each pattern of the search.
    terms: Vec<Term>,
}

#[derive(Debug, Clone, Copy)]
struct Term {
    position: usize,
    is_repo: bool,
}

impl Mentions {
    /// A term with a `/` is a repo's identity, such as `github.com/acme/api`; any other is a name.
    pub fn new(terms: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut patterns = Vec::new();
        for (position, term) in terms.into_iter().enumerate() {
            let term = fold_name(term.as_ref().trim());
            let is_repo = term.contains('/');
            let spellings = if is_repo {
                repo_spellings(&term)
            } else {
                name_spellings(&term)
            };
            patterns.extend(
                spellings
                    .into_iter()
                    .map(|spelling| (spelling, Term { position, is_repo })),
            );
        }
        let (spellings, terms): (Vec<_>, _) = patterns.into_iter().unzip();
        let search = AhoCorasick::new(spellings).expect("the terms are far below 2 GiB");
        Self { search, terms }
    }

    /// Each term once for each line that holds it, in order. A term inside a longer one does not
    /// count, so with a client's own terms in the list, `acme-labs` is no mention of `acme`.
    pub fn find(&self, text: &str) -> Vec<Mention> {
        let folded = Folded::new(text);
        let mut found: Vec<_> = self
            .search
            .find_overlapping_iter(&folded.text)
            .map(|found| (found.range(), self.terms[found.pattern()]))
            .filter(|(span, term)| folded.stands_alone(span, term.is_repo))
            .collect();
        found.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));

        let mut lines = LineCounter::new(&folded.text);
        let mut mentions = Vec::new();
        let mut longest = 0..0;
        for (span, term) in found {
            if span.end > longest.end || span == longest {
                mentions.push(Mention {
                    line: lines.line_at(span.start),
                    term: term.position,
                });
                longest = span;
            }
        }
        mentions.sort();
        mentions.dedup();
        mentions
    }
}

fn name_spellings(name: &str) -> Vec<String> {
    let words: Vec<&str> = name
        .split(['-', '_', ' '])
        .filter(|word| !word.is_empty())
        .collect();
    if !words.iter().all(|word| is_common(word)) {
        let joined = NAME_JOINERS
            .into_iter()
            .chain([""])
            .map(|joiner| words.join(joiner));
        return joined.chain([name.to_owned()]).collect();
    }
    // `client-a` names someone, but "gave the client a demo" does not.
    NAME_JOINERS[..2]
        .iter()
        .filter(|_| words.len() > 1)
        .map(|joiner| words.join(joiner))
        .collect()
}

fn repo_spellings(identity: &str) -> Vec<String> {
    let identity = identity.trim_matches('/');
    let mut spellings = vec![identity.to_owned()];
    if let Some((host, path)) = identity.split_once('/') {
        spellings.push(format!("{host}:{path}"));
        // The path alone also finds URLs with a port or a host alias.
        if path.contains('/') && !path.split('/').all(is_common) {
            spellings.extend([path.to_owned(), path.replace("/_git/", "/")]);
        }
    }
    spellings.retain(|spelling| !spelling.is_empty());
    spellings
}

fn is_common(word: &str) -> bool {
    word.chars().nth(1).is_none()
        || word.chars().all(char::is_numeric)
        || COMMON_WORDS.split(' ').any(|common| common == word)
}

/// A text without its case, and the word boundaries that only its case showed.
struct Folded {
    text: String,
    /// Offsets into `text`, in order.
    humps: Vec<usize>,
}

impl Folded {
    fn new(original: &str) -> Self {
        let mut folded = Self {
            text: String::with_capacity(original.len()),
            humps: Vec::new(),
        };
        for line in original.split_inclusive('\n') {
            let mut start = 0;
            for hump in humps(line) {
                folded.text += &fold_name(&line[start..hump]);
                folded.humps.push(folded.text.len());
                start = hump;
            }
            folded.text += &fold_name(&line[start..]);
        }
        folded
    }

    fn stands_alone(&self, span: &Range<usize>, is_repo: bool) -> bool {
        // `acme-api` and `acmeApi` speak of the client `acme`, but `acme/api-docs` is not the repo `acme/api`.
        let joins = |c: char| is_spaced_letter(c) || (is_repo && matches!(c, '-' | '_'));
        let runs_on = |edge: usize, inside: Option<char>, outside: Option<char>| {
            inside.is_some_and(is_spaced_letter)
                && outside.is_some_and(joins)
                && (is_repo || self.humps.binary_search(&edge).is_err())
        };
        let term = &self.text[span.clone()];
        !runs_on(
            span.start,
            term.chars().next(),
            self.text[..span.start].chars().next_back(),
        ) && !runs_on(
            span.end,
            term.chars().next_back(),
            self.text[span.end..].chars().next(),
        )
    }
}

/// Where a capital begins a word inside an identifier, as the `C` does in `acmeClient` and `ACMEClient`.
fn humps(line: &str) -> impl Iterator<Item = usize> {
    let capitals = line.char_indices().filter(|(_, c)| c.is_uppercase());
    capitals.map(|(at, _)| at).filter(|&at| {
        let is_base = |c: &char| !is_combining_mark(*c);
        let (before, after) = (
            line[..at].chars().rfind(is_base),
            line[at..].chars().filter(is_base).nth(1),
        );
        before.is_some_and(|c| {
            c.is_alphanumeric() && (!c.is_uppercase() || after.is_some_and(char::is_lowercase))
        })
    })
}

/// Whether `c` is part of a word in a script that sets its words apart. Thai, Lao, Tibetan, Burmese,
/// Khmer, Chinese and Japanese do not, and Korean joins its particles to a name.
fn is_spaced_letter(c: char) -> bool {
    let is_unspaced = matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}');
    (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(term: &str, fires: &[&str], quiet: &[&str]) {
        let mentions = Mentions::new([term]);
        for text in fires {
            assert_eq!(
                mentions.find(&format!("İ\r\n{text}")),
                [Mention { line: 2, term: 0 }],
                "{text}"
            );
        }
        for text in quiet {
            assert_eq!(mentions.find(text), [], "{text}");
        }
    }

    #[test]
    fn a_name_counts_as_a_whole_word_in_any_case() {
        check(
            "acme",
            &["Acme's API, acme", "ACME_URL", "acme-api", "acme社の件"],
            &["acmes", "pacme", "acme2", "acme\u{301}"],
        );
        check(
            "big-bank",
            &["Big Bank", "big_bank", "BigBank"],
            &["a big banker"],
        );
        check("Müller", &["MU\u{308}LLER"], &["Müllerin"]);
        check("Яндекс", &["для ЯНДЕКС"], &["Яндексы"]);
        check("東芝", &["これは東芝の件"], &["東京"]);
    }

    #[test]
    fn a_capital_begins_a_word_inside_an_identifier() {
        let identifiers = [
            "acmeDeploy.md",
            "newAcmeClient()",
            "ACMEClient",
            "APIAcme",
            "toACME",
            "v2Acme",
            "ßAcmeÜber",
        ];
        check(
            "acme",
            &identifiers,
            &["Acmes", "ACMES", "PACME", "Pacme", "myAcmes", "PacmeClient"],
        );
        check("big-bank", &["useBigBankApi"], &["BigBanker"]);
        check(
            "Müller",
            &["MU\u{308}LLERKonto", "fürMüller"],
            &["MÜLLERIN"],
        );
        check(
            "café",
            &["cafe\u{301}Menu", "CAFE\u{301}Menu"],
            &["CAFE\u{301}S"],
        );
        check("github.com/acme/api", &[], &["acme/apiDocs", "notAcme/api"]);
    }

    #[test]
    fn common_words_name_nobody() {
        for word in ["personal", "Work", "client", "test", "a", "2026", ""] {
            check(word, &[], &["A personal test of the client's work in 2026"]);
        }
        check(
            "client-a",
            &["for client-a."],
            &["gave the client a demo", "client-ab"],
        );
    }

    #[test]
    fn a_repo_counts_in_any_form_of_url() {
        let forms = [
            "https://github.com/Acme/api.git",
            "git@github.com:acme/api",
            "ssh://git@work:22/acme/api",
            "acme/api#12",
        ];
        check(
            "github.com/acme/api",
            &forms,
            &["acme/api-docs", "not-acme/api", "the api"],
        );
        check(
            "git.example/test/app",
            &["git@git.example:test/app.git"],
            &["in test/app"],
        );
    }

    #[test]
    fn a_term_inside_a_longer_one_does_not_count() {
        let found = Mentions::new(["acme", "acme-labs"]).find("acme-labs\nacme-labsx");
        assert_eq!(
            found,
            [Mention { line: 1, term: 1 }, Mention { line: 2, term: 0 }]
        );
    }
}
