//! A word after expansion.
//!
//! It is a plain string. Characters from Unicode's private-use area stand for the characters that
//! still have a special meaning, so that a quoted `*` and a wildcard stay apart.

use std::path::{Component, Path, PathBuf};

use super::limits::{Budget, Result};
use super::{Extent, Reach};

const STAR: char = '\u{f0000}';
const QUESTION: char = '\u{f0001}';
const BRACKET: char = '\u{f0002}';
/// A wildcard that also matches a leading dot.
pub const ANY: char = '\u{f0003}';
/// A value that is only known when the command runs.
pub const UNKNOWN: char = '\u{f0004}';
/// Where an unquoted value splits into two words.
pub const SPLIT: char = '\u{f0005}';
/// One of the names in a folder, as `ls` prints them. Unlike [`UNKNOWN`], it is a relative path.
pub const NAME: char = '\u{f0006}';

/// The marks that open, separate and close a list of alternatives.
#[derive(Clone, Copy)]
pub struct Brackets([char; 3]);

/// `{a,b}`: one word for each.
pub const BRACES: Brackets = Brackets(['\u{f0010}', '\u{f0011}', '\u{f0012}']);
/// One word that may have any of several values, such as a loop's variable.
pub const ONE_OF: Brackets = Brackets(['\u{f0020}', '\u{f0021}', '\u{f0022}']);

/// What an unquoted character becomes.
pub fn unquoted(c: char) -> char {
    match c {
        '*' => STAR,
        '?' => QUESTION,
        '[' => BRACKET,
        '{' => BRACES.0[0],
        ',' => BRACES.0[1],
        '}' => BRACES.0[2],
        _ => c,
    }
}

/// What a character of an unquoted variable or substitution becomes.
pub fn substituted(c: char) -> char {
    match c {
        '*' | '?' | '[' => unquoted(c),
        ' ' | '\t' | '\n' => SPLIT,
        _ => c,
    }
}

/// The word as a script for another shell, where wildcards come alive again.
pub fn as_script(word: &str) -> String {
    word.replace(STAR, "*")
        .replace(QUESTION, "?")
        .replace(BRACKET, "[")
}

/// A pattern whose wildcards match hidden files too, as in the Glob tool and in PowerShell.
pub fn matching_hidden_files(pattern: &str) -> String {
    let mark = |c| match c {
        '*' => ANY,
        '{' => ONE_OF.0[0],
        ',' => ONE_OF.0[1],
        '}' => ONE_OF.0[2],
        _ => unquoted(c),
    };
    pattern.chars().map(mark).collect()
}

pub fn has_wildcard(word: &str) -> bool {
    word.contains([STAR, QUESTION, BRACKET, ANY])
}

/// A word that may have any of `values`.
pub fn one_of(values: &[String]) -> String {
    let [open, separator, close] = ONE_OF.0;
    match values {
        [] => UNKNOWN.into(),
        [only] => only.clone(),
        _ => format!("{open}{}{close}", values.join(&separator.to_string())),
    }
}

/// Every word that the groups in `word` spell out.
pub fn alternatives(
    word: &str,
    Brackets(marks): Brackets,
    budget: &mut Budget,
) -> Result<Vec<String>> {
    let [open, separator, close] = marks;
    let plain = |text: &str| {
        text.replace(open, "{")
            .replace(separator, ",")
            .replace(close, "}")
    };
    let mut words = Vec::new();
    let mut pending = vec![word.to_owned()];
    while let Some(word) = pending.pop() {
        let Some((before, members, after)) = first_group(&word, marks) else {
            words.push(if word.is_ascii() { word } else { plain(&word) });
            continue;
        };
        let members = match members[..] {
            [range] if range.contains("..") => vec![UNKNOWN.into()],
            [text] => vec![format!("{{{text}}}")],
            _ => members.into_iter().map(str::to_owned).collect(),
        };
        for member in members.iter().rev() {
            budget.spend(word.len())?;
            pending.push(format!("{before}{member}{after}"));
        }
    }
    Ok(words)
}

/// The text before the first group, its members, and the text after it.
fn first_group(word: &str, [open, separator, close]: [char; 3]) -> Option<(&str, Vec<&str>, &str)> {
    let (before, rest) = word.split_once(open)?;
    let (mut members, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in rest.char_indices() {
        if depth == 0 && (c == separator || c == close) {
            members.push(&rest[start..at]);
            start = at + c.len_utf8();
            if c == close {
                return Some((before, members, &rest[start..]));
            }
        } else if c == open {
            depth += 1;
        } else if c == close {
            depth -= 1;
        }
    }
    None
}

/// Cuts an absolute word into a path and the globs below it.
pub fn reach(word: &str, extent: Extent) -> Reach {
    let mut reach = Reach {
        path: PathBuf::new(),
        pattern: Vec::new(),
        extent,
    };
    for component in Path::new(word).components() {
        let name = component.as_os_str().to_string_lossy();
        // No shell expands a wildcard in the `//server/share` of a path on Windows.
        let is_literal = matches!(component, Component::Prefix(_))
            || !has_wildcard(&name) && !name.contains([UNKNOWN, NAME]);
        if reach.pattern.is_empty() && is_literal {
            reach.path.push(component);
        } else if component == Component::ParentDir {
            reach.pattern.pop();
        } else {
            reach.pattern.push(glob(&name));
        }
    }
    reach
}

/// One part of a path as a glob. An unknown value may be anything, so it becomes a wildcard.
fn glob(name: &str) -> String {
    if name.chars().eq([STAR; 2]) || name.chars().eq([ANY; 2]) {
        return "**".to_owned();
    }
    let mut glob = String::from(if name.starts_with(ANY) { "{.,*}" } else { "" });
    for c in name.chars() {
        match c {
            STAR | ANY | UNKNOWN | NAME if glob.ends_with('*') => {}
            STAR | ANY | UNKNOWN | NAME => glob.push('*'),
            QUESTION => glob.push('?'),
            BRACKET if name.contains(']') => glob.push('['),
            BRACKET => glob.push_str("[[]"),
            '*' | '?' | '[' | '{' | '}' => glob.extend(['[', c, ']']),
            _ => glob.push(c),
        }
    }
    glob
}
