//! Finds secrets in a note before it enters a commit.

mod rules;
#[cfg(test)]
mod tests;
mod value;

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use sha2::{Digest, Sha256};

use super::text::LineCounter;
use rules::RULES;

const FINGERPRINT_BYTES: usize = 4;

/// Where a secret is, and never what it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    /// Counted from 1.
    pub line: usize,
    /// What to call it in a report, such as "GitHub token".
    pub kind: &'static str,
    /// A short digest of the value alone, so that an allowed false alarm stays allowed when it moves.
    pub fingerprint: String,
}

/// The secrets in `text`, in order.
pub fn scan(text: &str) -> Vec<Secret> {
    static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for (rule, pattern) in RULES.iter().zip(&PATTERNS) {
        // Compiling costs far more than searching, and most notes need no pattern at all.
        if !rule.keywords.iter().any(|keyword| lower.contains(keyword)) {
            continue;
        }
        let pattern = pattern.get_or_init(|| {
            RegexBuilder::new(rule.pattern)
                .unicode(false)
                .build()
                .expect("a test compiles every pattern")
        });
        for captures in pattern.captures_iter(text.as_bytes()) {
            let (whole, value) = (captures.get_match(), captures.name("value"));
            let value = value.unwrap_or(whole);
            let [lead, secret] = [whole.start()..value.start(), value.range()]
                .map(|span| String::from_utf8_lossy(&text.as_bytes()[span]));
            let ends_line = matches!(text.as_bytes().get(value.end()), None | Some(b'\r' | b'\n'));
            if (rule.is_secret)(&value::SuspectValue {
                lead: &lead,
                value: &secret,
                ends_line,
            }) {
                found.push((value.range(), rule.kind, fingerprint(&secret)));
            }
        }
    }

    // The sort is stable, so of two rules that find one value the earlier, more exact one names it.
    found.sort_by_key(|(span, ..)| span.start);
    found.dedup_by(|(later, ..), (earlier, ..)| {
        later.end <= earlier.end || later.start == earlier.start
    });
    let mut lines = LineCounter::new(text);
    found
        .into_iter()
        .map(|(span, kind, fingerprint)| Secret {
            line: lines.line_at(span.start),
            kind,
            fingerprint,
        })
        .collect()
}

fn fingerprint(value: &str) -> String {
    let digest = Sha256::digest(value.split_whitespace().collect::<String>());
    hex::encode(&digest[..FINGERPRINT_BYTES])
}
