//! The syntax of Claude Code's permission rules.
//!
//! Rules ignore case, have no negation, and go to the API when the sandbox is on. So "all but this
//! folder" is spelled with classes of characters, and names no other folder.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::fs::spelling::same;
use crate::text::fold_case;

/// The digits and letters of ordinary folder names. Small letters stand for the capitals too.
const ORDINARY_RANGES: [(u32, u32); 2] = [('0' as u32, '9' as u32), ('a' as u32, 'z' as u32)];
/// The hyphen is last, where it does not make a range.
const ORDINARY_SIGNS: &str = "._-";
/// Every character but the capitals and the control characters.
const ALL_RANGES: [(u32, u32); 2] = [(0x20, 0x40), (0x5b, 0xffff)];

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

/// `path`, and then each other Unicode form of it that names the same place. A rule ignores
/// case, but matches only the form that it is written in.
pub fn unicode_forms(path: &Path) -> Vec<PathBuf> {
    let mut forms = vec![path.to_owned()];
    let Some(text) = path.to_str().filter(|text| !text.is_ascii()) else {
        return forms;
    };
    for form in [text.nfc().collect::<String>(), text.nfd().collect()].map(PathBuf::from) {
        if !forms.contains(&form) && same(&form, path) {
            forms.push(form);
        }
    }
    forms
}

/// A rule for `tool` over all that is below `folder`.
pub fn below(tool: &str, folder: &Path) -> String {
    format!("{tool}({}/**)", pattern(folder))
}

/// `Read` rules that cover the entries of `parent`, but not the one called `name`.
///
/// Four rules cover every ordinary name that does not start and end with the same two characters
/// as `name`. For each of `siblings` that they miss, there is one more rule.
pub fn all_but<'a>(
    parent: &Path,
    name: &str,
    siblings: impl IntoIterator<Item = &'a str>,
) -> Vec<String> {
    let mut globs = globs_for_ends(name);
    let mut further: Vec<String> = siblings
        .into_iter()
        .filter(|sibling| !differs_at_an_end(name, sibling))
        .filter_map(|sibling| glob_for_sibling(name, sibling))
        .filter(|glob| !globs.contains(glob))
        .collect();
    further.sort_unstable();
    further.dedup();
    globs.extend(further);
    let parent = pattern(parent);
    globs
        .iter()
        .map(|glob| format!("Read({parent}/{glob})"))
        .collect()
}

/// Returns the rules of [`all_but`], followed by one for all that is below the entries that each covers.
///
/// The macOS sandbox of 2.1.200 turns a rule with a wildcard into an expression for the whole path,
/// which leaves the files in a matching folder open. It first drops one final `/**`.
pub fn with_contents(mut rules: Vec<String>) -> Vec<String> {
    let globs = rules.iter().filter_map(|rule| subject(rule));
    let below: Vec<String> = globs.map(|glob| format!("Read({glob}/**/**)")).collect();
    rules.extend(below);
    rules
}

/// Whether a rule is one of those that [`all_but`] makes.
pub fn is_all_but(rule: &str) -> bool {
    rule.ends_with("._-]*)") || has_wide_class(rule)
}

/// Whether a rule has a class that goes beyond ASCII, which only unusual names need.
pub fn has_wide_class(rule: &str) -> bool {
    rule.contains("-\u{ffff}")
}

fn is_ordinary(character: char) -> bool {
    character.is_ascii_alphanumeric() || ORDINARY_SIGNS.contains(character)
}

/// Globs for names with another first, second, last or second to last character than `name`.
fn globs_for_ends(name: &str) -> Vec<String> {
    let mut globs = Vec::new();
    for (at, character) in name.char_indices().take(2) {
        globs.push(format!(
            "{}{}*",
            escape(&name[..at]),
            ordinary_but(character)
        ));
    }
    for (at, character) in name.char_indices().rev().take(2) {
        let after = &name[at + character.len_utf8()..];
        globs.push(format!("*{}{}", ordinary_but(character), escape(after)));
    }
    globs
}

/// Whether one of the [`globs_for_ends`] of `name` matches `other`.
fn differs_at_an_end(name: &str, other: &str) -> bool {
    fn differs(ours: impl Iterator<Item = char>, theirs: impl Iterator<Item = char>) -> bool {
        ours.zip(theirs)
            .take(2)
            .find(|(ours, theirs)| !is_same_but_for_case(*ours, *theirs))
            .is_some_and(|(_, theirs)| is_ordinary(theirs))
    }
    differs(name.chars(), other.chars()) || differs(name.chars().rev(), other.chars().rev())
}

fn is_same_but_for_case(left: char, right: char) -> bool {
    left == right || left.to_lowercase().eq(right.to_lowercase())
}

/// A glob that matches `sibling` and not `name`, and spells only characters of `name`.
/// There is none if the two differ only by case.
fn glob_for_sibling(name: &str, sibling: &str) -> Option<String> {
    let mut rest = sibling.chars();
    for (at, ours) in name.char_indices() {
        let class = match rest.next() {
            Some(theirs) if is_same_but_for_case(ours, theirs) => continue,
            Some(theirs) if is_ordinary(theirs) => ordinary_but(ours),
            Some(_) => any_but(ours),
            // The sibling's whole name is the start of ours, so only its length may be spelled.
            None => return Some("?".repeat(sibling.encode_utf16().count())),
        };
        return Some(format!("{}{class}*", escape(&name[..at])));
    }
    rest.next().map(|_| format!("{}?*", escape(name)))
}

/// A class of the characters of ordinary names, without `character`.
fn ordinary_but(character: char) -> String {
    let ranges = ranges_without(ORDINARY_RANGES, character);
    format!("[{ranges}{}]", ORDINARY_SIGNS.replace(character, ""))
}

/// A class of all characters but `character`.
fn any_but(character: char) -> String {
    // No range can end in a hyphen, so the one beside a dot is listed by itself.
    let hyphen = if character == '.' { "-" } else { "" };
    format!("[{}{hyphen}]", ranges_without(ALL_RANGES, character))
}

/// The text of `ranges` inside a class, with `character` left out in both its cases.
fn ranges_without(ranges: [(u32, u32); 2], character: char) -> String {
    let cases = character
        .to_lowercase()
        .chain(character.to_uppercase())
        .chain([character]);
    // Rules match UTF-16 units, and a range cannot end inside a pair of them.
    let units_of = |case: char| match case.len_utf16() {
        1 => (case.into(), case.into()),
        _ => (0xd800, 0xdfff),
    };
    let mut gaps: Vec<(u32, u32)> = cases.map(units_of).collect();
    gaps.sort_unstable();
    let mut text = String::new();
    for (mut from, end) in ranges {
        for (first, last) in gaps.iter().filter(|(first, _)| *first <= end) {
            text.extend(range(from, first.saturating_sub(1)));
            from = from.max(last + 1);
        }
        text.extend(range(from, end));
    }
    text
}

fn range(from: u32, to: u32) -> Option<String> {
    // Written inside a class, these spoil the whole rule or change its meaning.
    let writable = |code: u32| char::from_u32(code).filter(|sign| !"*?\\]/-".contains(*sign));
    let first = escape(&(from..=to).find_map(writable)?.to_string());
    let last = escape(&(from..=to).rev().find_map(writable)?.to_string());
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
        .and_then(|glob| glob.strip_suffix("**"))
    else {
        return false;
    };
    let from_home = above
        .strip_prefix('~')
        .zip(home)
        .map(|(rest, home)| pattern(home) + rest);
    let above = from_home.as_deref().unwrap_or(above);
    above.starts_with("//")
        && above.ends_with('/')
        && fold_case(&(pattern(folder) + "/")).starts_with(&fold_case(above))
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

    fn globs(name: &str, siblings: &[&str]) -> Vec<String> {
        all_but(Path::new("/s"), name, siblings.iter().copied())
            .iter()
            .map(|rule| {
                subject(rule)
                    .unwrap()
                    .rsplit('/')
                    .next()
                    .unwrap()
                    .to_owned()
            })
            .collect()
    }

    #[test]
    fn the_macos_sandbox_is_given_the_files_of_other_folders() {
        let is_hidden = |rules: &[String], file: &str| {
            rules.iter().any(|rule| {
                let glob = subject(rule).unwrap();
                let glob = glob.strip_suffix("/**").unwrap_or(glob);
                let glob = globset::GlobBuilder::new(glob)
                    .literal_separator(true)
                    .build();
                glob.unwrap().compile_matcher().is_match(file)
            })
        };
        let plain = all_but(Path::new("/s"), "acme", ["zebra"]);
        assert!(!is_hidden(&plain, "//s/zebra/a.md"));
        let rules = with_contents(plain);
        assert!(is_hidden(&rules, "//s/zebra/a.md") && is_hidden(&rules, "//s/zebra/b/c.md"));
        assert!(!is_hidden(&rules, "//s/acme/b/c.md"));
    }

    #[test]
    fn an_ordinary_name_takes_four_short_rules() {
        let siblings = [
            "acme",
            "northwind",
            "northwind-traders-eu",
            "northwind-traders",
        ];
        assert_eq!(
            globs("northwind-traders", &siblings),
            [
                "[0-9a-mo-z._-]*",
                "n[0-9a-np-z._-]*",
                "*[0-9a-rt-z._-]",
                "*[0-9a-qs-z._-]s"
            ]
        );
    }

    #[test]
    fn a_sibling_with_the_same_ends_takes_one_more_rule_that_does_not_name_it() {
        for (name, sibling, glob) in [
            ("acme-us-inc", "acme-uk-inc", "acme-u[0-9a-rt-z._-]*"),
            ("acme", "acme-home", "acme?*"),
            ("acme-home", "acme", "????"),
        ] {
            assert_eq!(globs(name, &[sibling])[4..], [glob]);
        }
    }

    #[test]
    fn the_rules_match_every_sibling_and_never_the_name() {
        let mut rng = fastrand::Rng::with_seed(12);
        let mut any_name = || -> String {
            (0..rng.usize(1..7))
                .map(|_| rng.choice(['a', 'z', '0', '-', '_']).unwrap())
                .collect()
        };
        for _ in 0..40 {
            let name = any_name();
            let siblings: Vec<String> = (0..300).map(|_| any_name()).collect();
            let siblings: Vec<&str> = siblings.iter().map(String::as_str).collect();
            let globs = globs(&name, &siblings);
            let globs = globs.iter().map(|glob| globset::Glob::new(glob).unwrap());
            let rules = globset::GlobSet::new(globs).unwrap();
            assert!(!rules.is_match(&name), "{name}");
            for sibling in siblings {
                assert_eq!(rules.is_match(sibling), sibling != name, "{name} {sibling}");
            }
        }
    }
}
