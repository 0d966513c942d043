//! The syntax of Claude Code's permission rules.
//!
//! Rules ignore case, have no negation, and go to the API when the sandbox is on. So "all but this
//! folder" is spelled with ranges of characters, and names nothing else.

use std::path::Path;

/// Every character but the capitals, which the small letters stand for.
const RANGES: [(u32, u32); 2] = [(0x20, 0x40), (0x5b, 0xffff)];

/// A path as a rule spells it.
pub fn pattern(path: &Path) -> String {
    spell(&path.to_string_lossy(), cfg!(windows))
}

fn spell(path: &str, windows: bool) -> String {
    if !windows {
        return format!("/{}", escape(path));
    }
    let path = path
        .strip_prefix(r"\\?\")
        .unwrap_or(path)
        .replace('\\', "/");
    match path.split_once(':') {
        Some((drive, rest)) => format!("//{}{}", drive.to_lowercase(), escape(rest)),
        None => format!("//{}", escape(path.trim_start_matches('/'))),
    }
}

/// A rule is unescaped once when it is parsed, and once more as a pattern.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' => escaped.push_str(r"\\\"),
            '[' | ']' | '*' | '(' | ')' => escaped.push('\\'),
            _ => {}
        }
        escaped.push(character);
    }
    escaped
}

/// A rule for `tool` over all that is below `folder`.
pub fn below(tool: &str, folder: &Path) -> String {
    format!("{tool}({}/**)", pattern(folder))
}

/// `Read` rules over everything in `parent` but the entry called `name`.
pub fn all_but(parent: &Path, name: &str) -> Vec<String> {
    let parent = pattern(parent);
    let mut rules = Vec::new();
    for (at, character) in name.char_indices() {
        let start = escape(&name[..at]);
        if at > 0 {
            rules.push(format!("Read({parent}/{})", start.replace(' ', "[ ]")));
        }
        rules.push(format!("Read({parent}/{start}{}*)", any_but(character)));
    }
    rules.push(format!("Read({parent}/{}?*)", escape(name)));
    rules
}

/// Whether a rule is one of the ranges that [`all_but`] makes.
pub fn is_all_but(rule: &str) -> bool {
    rule.ends_with("-\u{ffff}]*)")
}

fn any_but(character: char) -> String {
    let cases = character
        .to_lowercase()
        .chain(character.to_uppercase())
        .chain([character]);
    // Rules match UTF-16 units, and a range cannot end inside a pair of them.
    let spared = |it: char| {
        if it.len_utf16() == 1 {
            (it.into(), it.into())
        } else {
            (0xd800, 0xdfff)
        }
    };
    let mut gaps: Vec<(u32, u32)> = cases.map(spared).collect();
    gaps.sort_unstable();
    let mut class = String::from("[");
    for (mut from, end) in RANGES {
        for (first, last) in gaps.iter().filter(|(first, _)| *first <= end) {
            class.extend(range(from, first.saturating_sub(1)));
            from = from.max(last + 1);
        }
        class.extend(range(from, end));
    }
    // No range can end in a hyphen, so the one beside a dot is listed by itself.
    class + if character == '.' { "-]" } else { "]" }
}

fn range(from: u32, to: u32) -> Option<String> {
    // Written inside a class, these spoil the whole rule or change its meaning.
    let writable = |code: u32| char::from_u32(code).filter(|it| !"*?\\]/-".contains(*it));
    let (first, last) = (
        (from..=to).find_map(writable)?,
        (from..=to).rev().find_map(writable)?,
    );
    let (first, last) = (escape(&first.to_string()), escape(&last.to_string()));
    Some(if first == last {
        first
    } else {
        format!("{first}-{last}")
    })
}

/// Whether a `Read` or `Edit` rule of the form `FOLDER/**` takes in all of `folder`.
pub fn covers(rule: &str, folder: &Path, home: Option<&Path>) -> bool {
    let is_about_files = rule.starts_with("Read(") || rule.starts_with("Edit(");
    let Some(above) = subject(rule)
        .filter(|_| is_about_files)
        .and_then(|it| it.strip_suffix("**"))
    else {
        return false;
    };
    let from_home = above
        .strip_prefix('~')
        .zip(home)
        .map(|(rest, home)| pattern(home) + rest);
    let above = from_home.as_deref().unwrap_or(above);
    above.starts_with("//") && above.ends_with('/') && (pattern(folder) + "/").starts_with(above)
}

/// What stands between a rule's parentheses.
pub fn subject(rule: &str) -> Option<&str> {
    rule.split_once('(')?.1.strip_suffix(')')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_spelled_for_each_platform() {
        assert_eq!(
            spell("/Users/me/Library/Application Support/x", false),
            "//Users/me/Library/Application Support/x"
        );
        assert_eq!(spell("/a/[b]*", false), r"//a/\[b\]\*");
        assert_eq!(spell(r"/a(\b", false), r"//a\(\\\\b");
        assert_eq!(spell(r"C:\Users\me\[x]", true), r"//c/Users/me/\[x\]");
        assert_eq!(spell(r"\\?\D:\store", true), "//d/store");
    }

    #[test]
    fn a_class_leaves_out_one_letter_and_all_capitals() {
        assert_eq!(any_but('c'), "[ -@\\[-bd-\u{ffff}]");
        assert_eq!(any_but('C'), any_but('c'));
        assert_eq!(any_but('-'), "[ -,.-@\\[-\u{ffff}]");
    }
}
