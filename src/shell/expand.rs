//! Expands one word: quotes, `~`, variables, substitutions and braces.
//!
//! brush-parser's own word grammar is not used. It takes exponential time on unclosed brackets,
//! which any commit message in a `"$(cat <<EOF …)"` may hold.

use super::interpreter::Shell;
use super::limits::Result;
use super::word::{self, BRACES, SPLIT, UNKNOWN};

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Double,
    /// Only substitutions and their escapes mean anything.
    HereDocument,
}

impl Shell<'_> {
    /// The words that one written word becomes. Matching a wildcard already reads the folder.
    pub fn words(&mut self, written: &str) -> Result<Vec<String>> {
        let expanded = self.expand(written, Quoting::None)?;
        let mut words = Vec::new();
        for alternative in word::alternatives(&expanded, BRACES, &mut self.budget)? {
            words.extend(
                alternative
                    .split(SPLIT)
                    .filter(|word| !word.is_empty() || expanded.is_empty())
                    .map(str::to_owned),
            );
        }
        for word in words.iter().filter(|word| word::has_wildcard(word)) {
            self.reach(word, super::Extent::Itself)?;
        }
        Ok(words)
    }

    /// The value of an assignment, which is never split.
    pub fn value(&mut self, written: &str) -> Result<String> {
        let expanded = self.expand(written, Quoting::None)?.replace(SPLIT, " ");
        Ok(word::as_script(
            &word::alternatives(&expanded, BRACES, &mut self.budget)?.join(" "),
        ))
    }

    /// Replaces the quotes, variables and substitutions in a word, and marks its wildcards.
    pub fn expand(&mut self, written: &str, mut quoting: Quoting) -> Result<String> {
        self.budget.spend(written.len())?;
        let mut expanded = String::new();
        let mut rest = written;
        if quoting == Quoting::None
            && let Some((folder, after)) = self.tilde(written)
        {
            (expanded, rest) = (folder, after);
        }
        while let Some(c) = rest.chars().next() {
            rest = &rest[c.len_utf8()..];
            match (c, quoting) {
                ('"', Quoting::None) => quoting = Quoting::Double,
                ('"', Quoting::Double) => quoting = Quoting::None,
                ('\'', Quoting::None) => expanded.push_str(take_until(&mut rest, '\'')),
                ('$', Quoting::None) if rest.starts_with(['\'', '"']) => {}
                ('\\', _)
                    if quoting == Quoting::None || rest.starts_with(['$', '`', '"', '\\']) =>
                {
                    let mut chars = rest.chars();
                    expanded.extend(chars.next());
                    rest = chars.as_str();
                }
                ('$' | '`', _) => {
                    let value = if c == '$' {
                        self.dollar(&mut rest)?
                    } else {
                        self.output_of(take_until(&mut rest, '`'))?
                    };
                    self.budget.spend(value.len())?;
                    if quoting == Quoting::None {
                        expanded.extend(value.chars().map(word::substituted));
                    } else {
                        expanded.push_str(&value);
                    }
                }
                (_, Quoting::None) => expanded.push(word::unquoted(c)),
                _ => expanded.push(c),
            }
        }
        Ok(expanded)
    }

    /// The value of what follows a `$`, which it takes from `rest`.
    fn dollar(&mut self, rest: &mut &str) -> Result<String> {
        if rest.starts_with("((") {
            take_bracketed(rest);
            return Ok(UNKNOWN.into());
        }
        if rest.starts_with('(') {
            return self.output_of(take_bracketed(rest));
        }
        if rest.starts_with('{') {
            let inside = take_bracketed(rest);
            return self.nested(|shell| shell.parameter(inside));
        }
        let is_special = rest.starts_with(|c: char| c.is_ascii_digit() || "@*#?$!-".contains(c));
        let (name, after) = rest.split_at(if is_special { 1 } else { name_length(rest) });
        *rest = after;
        if name.is_empty() {
            return Ok("$".to_owned());
        }
        Ok(self.variable(name).unwrap_or(UNKNOWN.into()))
    }

    /// The value of `${inside}`.
    fn parameter(&mut self, inside: &str) -> Result<String> {
        let (name, operation) = inside.split_at(name_length(inside));
        let value = self.variable(name);
        let operation = operation.strip_prefix(':').unwrap_or(operation);
        let value = match operation.strip_prefix(['-', '=']) {
            Some(default) if value.is_none() => Some(self.value(default)?),
            Some(_) => value,
            None => value
                .filter(|_| matches!(operation, "" | "%/") || operation.starts_with(['[', '?'])),
        };
        Ok(value.unwrap_or(UNKNOWN.into()))
    }
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

fn name_length(text: &str) -> usize {
    text.bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        .count()
}

/// Takes the text up to `end` from the start of `rest`, and drops `end`.
fn take_until<'a>(rest: &mut &'a str, end: char) -> &'a str {
    let (taken, after) = rest.split_once(end).unwrap_or((rest, ""));
    *rest = after;
    taken
}

/// Takes a `(…)` or `{…}` from the start of `rest`, and returns what is inside.
fn take_bracketed<'a>(rest: &mut &'a str) -> &'a str {
    let whole = *rest;
    let mut expected_closers = Vec::new();
    let mut here_tag = None;
    let mut previous = '$';
    while let Some(c) = rest.chars().next() {
        *rest = &rest[c.len_utf8()..];
        let is_quoted = expected_closers.last() == Some(&'"');
        match c {
            _ if expected_closers.last() == Some(&c) => {
                expected_closers.pop();
                if expected_closers.is_empty() {
                    return &whole[1..whole.len() - rest.len() - 1];
                }
            }
            '\\' => *rest = &rest[rest.ceil_char_boundary(1)..],
            '(' if previous == '$' || !is_quoted => expected_closers.push(')'),
            '{' if previous == '$' => expected_closers.push('}'),
            _ if is_quoted => {}
            '"' => expected_closers.push('"'),
            '\'' => _ = take_until(rest, '\''),
            '<' if previous == '<' && rest.starts_with('<') => *rest = &rest[1..],
            '<' if previous == '<' => {
                let tag = rest.trim_start_matches(['-', ' ', '\'', '"', '\\']);
                here_tag = Some(&tag[..name_length(tag)])
                    .filter(|tag| tag.starts_with(char::is_alphabetic));
            }
            '\n' => {
                if let Some(tag) = here_tag.take() {
                    while !rest.is_empty() && take_until(rest, '\n').trim() != tag {}
                }
            }
            _ => {}
        }
        previous = c;
    }
    &whole[1..]
}
