//! Finds the values that make Claude Code ignore a whole settings file.
//!
//! The rules are in `schema.txt`, which `tests/contract/schema/generator.rs` writes by probing the
//! real Claude Code. Each line has a path, the probed versions that enforce the rule, and the rule.
//! In a path, `[]` stands for any item of a list and `*` for any member of an object, and `type=x`
//! selects the objects with that `type`.
//!
//! | Rule | The value must |
//! |---|---|
//! | `is null string "a"` | be of one of these kinds, or be one of these words |
//! | `has name` | have this member, if it is an object |
//! | `above 0`, `min 0`, `max 1`, `whole` | be in this range, if it is a number |
//! | `like /path` | follow the rules of that path |
//!
//! A version between two probed ones gets the rules of both, so that no route is called sound on a
//! guess.

use std::sync::LazyLock;

use json_patch::jsonptr::PointerBuf;
use serde_json::Value;

use super::Version;
use crate::text::printable;

/// The versions in `schema.txt`, each with its name there.
const PROBED: [(Version, &str); 4] = [
    (Version(2, 1, 144), "144"),
    (Version(2, 1, 210), "210"),
    (Version(2, 1, 250), "250"),
    (Version(2, 1, 358), "358"),
];
/// From this version, hooks that can stop a tool call must not be in a place where they would not run.
const HOOKS_IN_PLACE_SINCE: Version = Version(2, 1, 251);
/// From this version, a malformed hook matters only under an event that can stop a tool call.
const LENIENT_HOOKS_SINCE: Version = Version(2, 1, 257);

static SCHEMA: LazyLock<Node> = LazyLock::new(|| {
    let mut root = Node::default();
    for (path, rule) in include_str!("schema.txt").lines().filter_map(Rule::parse) {
        let node = steps(path).fold(&mut root, Node::child_or_new);
        node.rules.push(rule);
    }
    root
});

/// The rules for one path, and for the paths below it.
#[derive(Default)]
struct Node {
    rules: Vec<Rule>,
    children: Vec<(Step<'static>, Node)>,
}

/// One part of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step<'a> {
    Member(&'a str),
    AnyMember,
    Item,
    OfType(&'a str),
}

#[derive(Debug)]
struct Rule {
    versions: &'static str,
    name: &'static str,
    argument: &'static str,
}

/// A value that makes Claude Code ignore its file.
#[derive(Debug, Clone)]
pub(super) struct BadValue {
    pub pointer: PointerBuf,
    /// The end of a sentence about the value, such as "is not a string".
    complaint: String,
    /// The rule that it breaks, and each `like` that leads to that rule.
    rules: Vec<&'static Rule>,
}

/// The values in one file that any version rejects. Most files have none.
#[derive(Debug, Clone, Default)]
pub struct BadValues {
    against_rules: Vec<BadValue>,
    misplaced_hooks: Option<BadValue>,
}

impl BadValues {
    pub(super) fn of(settings: &Value) -> Self {
        let mut against_rules = Vec::new();
        if settings.is_object() {
            SCHEMA.check(settings, &mut against_rules);
        } else {
            against_rules.push(BadValue::new("is not an object".into()));
        }
        Self {
            against_rules,
            misplaced_hooks: misplaced_hooks(settings),
        }
    }

    /// Returns the first value for which `version` ignores the file.
    pub(super) fn first_for(&self, version: Version) -> Option<&BadValue> {
        let is_rejected = |bad: &&BadValue| bad.rules.iter().all(|rule| rule.applies_to(version));
        match self.against_rules.iter().find(is_rejected) {
            None if version >= HOOKS_IN_PLACE_SINCE => self.misplaced_hooks.as_ref(),
            found => found,
        }
    }

    /// Returns a value only if every version ignores the file.
    pub(super) fn first_for_all(&self) -> Option<&BadValue> {
        let by_version = PROBED.map(|(version, _)| self.first_for(version));
        by_version[0].filter(|_| by_version.iter().all(Option::is_some))
    }
}

fn misplaced_hooks(settings: &Value) -> Option<BadValue> {
    let at = |keys: &[&str], complaint: &str| BadValue {
        pointer: PointerBuf::from_tokens(keys.iter().copied()),
        ..BadValue::new(complaint.into())
    };
    if settings["hooks"][0].is_object() {
        return Some(at(&["hooks"], "is not an object"));
    }
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let places: [&[&str]; 4] = [
        &["PermissionRequest"],
        &["PreToolUse"],
        &["hooks", "hooks", "PreToolUse"],
        &["permissions", "PreToolUse"],
    ];
    let keys = places
        .into_iter()
        .find(|keys| !is_empty(keys.iter().fold(settings, |value, key| &value[key])))?;
    Some(at(keys, "belongs directly under `hooks`"))
}

fn steps(path: &str) -> impl Iterator<Item = Step<'_>> {
    path.split('/').skip(1).map(|part| match part {
        "[]" => Step::Item,
        "*" => Step::AnyMember,
        _ => part
            .strip_prefix("type=")
            .map_or(Step::Member(part), Step::OfType),
    })
}

impl Node {
    fn child(&self, step: Step) -> Option<&Self> {
        let (_, child) = self.children.iter().find(|(known, _)| *known == step)?;
        Some(child)
    }

    fn child_or_new(&mut self, step: Step<'static>) -> &mut Self {
        let known = self.children.iter().rposition(|(known, _)| *known == step);
        let position = known.unwrap_or_else(|| {
            self.children.push((step, Self::default()));
            self.children.len() - 1
        });
        &mut self.children[position].1
    }

    fn at(&self, path: &str) -> Option<&Self> {
        steps(path).try_fold(self, Self::child)
    }

    /// Adds to `found` what is bad in `value`, with pointers that start at `value`.
    fn check(&'static self, value: &Value, found: &mut Vec<BadValue>) {
        for rule in &self.rules {
            let known = found.len();
            if rule.name != "like" {
                found.extend(rule.complaint(value).map(BadValue::new));
            } else if let Some(model) = SCHEMA.at(rule.argument) {
                model.check(value, found);
            }
            for bad in &mut found[known..] {
                bad.rules.push(rule);
            }
        }
        let mut check_part = |step, key: &dyn ToString, part| {
            if let Some(child) = self.child(step) {
                let known = found.len();
                child.check(part, found);
                for bad in &mut found[known..] {
                    bad.pointer.push_front(key.to_string());
                }
            }
        };
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    check_part(Step::Item, &index, item);
                }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    check_part(Step::Member(name), name, member);
                    check_part(Step::AnyMember, name, member);
                }
                if let Some(kind) = value["type"].as_str()
                    && let Some(of_kind) = self.child(Step::OfType(kind))
                {
                    of_kind.check(value, found);
                }
            }
            _ => {}
        }
    }
}

impl Rule {
    /// Returns the path and the rule of one line.
    fn parse(line: &'static str) -> Option<(&'static str, Self)> {
        let (path, rest) = line.split_once(' ').filter(|_| !line.starts_with('#'))?;
        let (versions, rule) = rest.split_once(' ')?;
        let (name, argument) = rule.split_once(' ').unwrap_or((rule, ""));
        let rule = Self {
            versions,
            name,
            argument,
        };
        Some((path, rule))
    }

    fn applies_to(&self, version: Version) -> bool {
        let [oldest, .., newest] = &PROBED;
        let below = PROBED.iter().rfind(|(probed, _)| *probed <= version);
        let above = PROBED.iter().find(|(probed, _)| *probed >= version);
        let in_older = self.versions.contains(below.unwrap_or(oldest).1);
        let in_newer = self.versions.contains(above.unwrap_or(newest).1);
        let is_lifted = self.name == "like" && version >= LENIENT_HOOKS_SINCE;
        in_newer || (in_older && !is_lifted)
    }

    /// Returns how `value` breaks this rule, if it does.
    fn complaint(&self, value: &Value) -> Option<String> {
        let argument = self.argument;
        if self.name == "is" {
            let is_accepted = argument
                .split(' ')
                .any(|option| matches_option(value, option));
            return (!is_accepted).then(|| {
                let options: Vec<_> = argument.split(' ').map(describe_option).collect();
                format!("is not {}", options.join(" or "))
            });
        }
        if self.name == "has" {
            return (!value.as_object()?.contains_key(argument))
                .then(|| format!("has no `{argument}`"));
        }
        let number = value.as_f64()?;
        match (self.name, argument.parse::<f64>()) {
            ("whole", _) if number.fract() != 0.0 => Some("is not a whole number".into()),
            ("above", Ok(bound)) if number <= bound => Some(format!("is not above {bound}")),
            ("min", Ok(bound)) if number < bound => Some(format!("is below {bound}")),
            ("max", Ok(bound)) if number > bound => Some(format!("is above {bound}")),
            _ => None,
        }
    }
}

fn matches_option(value: &Value, option: &str) -> bool {
    match option {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        word => value == word.trim_matches('"'),
    }
}

fn describe_option(option: &str) -> &str {
    match option {
        "boolean" => "true or false",
        "number" => "a number",
        "string" => "a string",
        "array" => "a list",
        "object" => "an object",
        other => other,
    }
}

impl BadValue {
    fn new(complaint: String) -> Self {
        Self {
            pointer: PointerBuf::new(),
            complaint,
            rules: Vec::new(),
        }
    }

    /// Returns a sentence such as "`sandbox.enabled` is not true or false".
    pub fn describe(&self) -> String {
        let keys: Vec<_> = self
            .pointer
            .tokens()
            .map(|token| token.decoded().into_owned())
            .collect();
        if keys.is_empty() {
            return format!("the file {}", self.complaint);
        }
        format!("`{}` {}", printable(&keys.join(".")), self.complaint)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn complaint(settings: &Value, patch: u32) -> Option<String> {
        BadValues::of(settings)
            .first_for(Version(2, 1, patch))
            .map(BadValue::describe)
    }

    #[test]
    fn a_key_that_looks_like_a_path_of_the_rules_is_only_a_key() {
        assert!(complaint(&json!({ "sandbox": { "enabled": 1 } }), 358).is_some());
        assert_eq!(complaint(&json!({ "sandbox/enabled": 1 }), 358), None);
    }

    #[test]
    fn a_complaint_names_the_value_and_what_is_expected() {
        let hook = |hook| json!({ "hooks": { "PreToolUse": [{ "hooks": [hook] }] } });
        for (settings, expected) in [
            (json!([]), "the file is not an object"),
            (
                json!({ "sandbox": { "enabled": 1 } }),
                "`sandbox.enabled` is not true or false",
            ),
            (
                json!({ "cleanupPeriodDays": 1.5 }),
                "`cleanupPeriodDays` is not a whole number",
            ),
            (
                hook(json!({ "type": "command" })),
                "`hooks.PreToolUse.0.hooks.0` has no `command`",
            ),
            (
                hook(json!({ "type": "command", "command": "a", "args": "b" })),
                "`hooks.PreToolUse.0.hooks.0.args` is not a list",
            ),
        ] {
            assert_eq!(complaint(&settings, 358).as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_version_that_was_not_probed_gets_the_rules_of_its_neighbours() {
        let newer_key = json!({ "permissions": { "blockReadsOutsideWorkingDirectories": 1 } });
        let malformed_hook = json!({ "hooks": { "Stop": [{ "hooks": 1 }] } });
        let is_dropped =
            |settings| [200, 256, 257, 400].map(|patch| complaint(settings, patch).is_some());
        assert_eq!(is_dropped(&newer_key), [false, true, true, true]);
        assert_eq!(is_dropped(&malformed_hook), [true, true, false, false]);
        assert!(BadValues::of(&newer_key).first_for_all().is_none());
    }
}
