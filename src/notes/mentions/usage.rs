//! Tells an ordinary word in ordinary use from the same word used as a name.
//!
//! "Send the signal" and `AbortSignal` are ordinary. "Invoice Signal", "Signal's API", "client
//! signal" and "signal.com" are names. Where a capital may only be the start of a sentence, the
//! next word decides.

use std::ops::Range;

use super::words::{is_among, is_legal_form};

/// What follows a company that is the subject of a sentence.
const VERBS_AFTER_A_NAME: &str = "also always and asks can deploys did does expects had has hosts \
    insists is keeps likes needs never now only owes owns pays prefers requires runs said says \
    ships still uses wants was will would";
const WORDS_BEFORE_A_NAME: &str = "client customer employer";
const PREPOSITIONS_BEFORE_A_NAME: &str = "at for from with";
const WORDS_AFTER_A_NAME: &str = "contract engagement invoice invoices nda retainer team";
const DOMAIN_ENDINGS: &str = "ai co com de io net org";
/// Long lines are common, and only the nearest words matter.
const CONTEXT_BYTES: usize = 80;

/// Whether the whole word at `span` of `line` is used as a name.
///
/// `name` is the client's name as the user wrote it.
pub fn is_used_as_name(line: &str, span: Range<usize>, name: &str) -> bool {
    let word = &line[span.clone()];
    let before =
        &line[line.floor_char_boundary(span.start.saturating_sub(CONTEXT_BYTES))..span.start];
    let after = &line[span.end..line.floor_char_boundary(span.end + CONTEXT_BYTES)];
    let previous = before.strip_suffix(' ').map_or("", last_word);
    let next = after.strip_prefix(' ').map_or("", first_word);

    let is_domain = after
        .strip_prefix('.')
        .is_some_and(|rest| is_among(first_word(rest), DOMAIN_ENDINGS));
    if is_domain
        || is_among(previous, WORDS_BEFORE_A_NAME)
        || is_among(next, WORDS_AFTER_A_NAME)
        || is_legal_form(next)
    {
        return true;
    }
    // Capitals throughout are emphasis or a constant, unless the name is written so.
    let is_written_as_name = is_capitalised(word) || (word == name && !starts_lowercase(word));
    if !is_written_as_name || is_in_code(before, after) {
        return false;
    }
    if word.contains(' ') || after.starts_with(['\'', '’']) {
        return word.split(' ').all(|part| !starts_lowercase(part));
    }
    let is_title = line.starts_with('#') || before.rfind('[') > before.rfind(']');
    if starts_sentence(before) {
        return next.is_empty()
            || next.ends_with("ed")
            || is_among(next, VERBS_AFTER_A_NAME)
            || (!is_title && is_capitalised(next));
    }
    // In "Fix Canvas Layout" every word has a capital, so the capital says nothing.
    let is_title_case = is_title && (is_capitalised(previous) || is_capitalised(next));
    !is_title_case || is_among(previous, PREPOSITIONS_BEFORE_A_NAME)
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default()
}

fn last_word(text: &str) -> &str {
    text.rsplit(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default()
}

fn starts_lowercase(word: &str) -> bool {
    word.starts_with(char::is_lowercase)
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}

/// Whether the word is part of an identifier, a path, a call or a code span.
fn is_in_code(before: &str, after: &str) -> bool {
    let is_glue = |c: char| c.is_alphanumeric() || "_`/\\<".contains(c);
    let is_member = before.ends_with('.') && !last_word(&before[..before.len() - 1]).is_empty();
    let has_member = after
        .strip_prefix('.')
        .is_some_and(|rest| !first_word(rest).is_empty());
    before.ends_with(is_glue)
        || after.starts_with(is_glue)
        || after.starts_with('(')
        || after.starts_with("::")
        || is_member
        || has_member
}

fn starts_sentence(before: &str) -> bool {
    let text = before.trim_end_matches(|c: char| c.is_whitespace() || "*_\"'“(".contains(c));
    let ends_with_number = text
        .strip_suffix(')')
        .is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()));
    text.is_empty() || ends_with_number || text.ends_with(|c| ".!?:#>|[]-+—–".contains(c))
}
