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
/// From this version, a malformed hook matters only under an event that can stop a tool call.
const LENIENT_HOOKS_SINCE: Version = Version(2, 1, 257);

/// Sorted by path.
static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    include_str!("schema.txt")
        .lines()
        .filter_map(Rule::parse)
        .collect()
});

struct Rule {
    path: &'static str,
    versions: &'static str,
    name: &'static str,
    argument: &'static str,
}

/// A value that makes Claude Code ignore its file.
pub(super) struct BadValue {
    pub pointer: PointerBuf,
    /// The end of a sentence about the value, such as "is not a string".
    complaint: String,
}

/// Returns the first bad value for `version`. Without a version, returns one only if every
/// version ignores the file.
pub(super) fn bad_value(settings: &Value, version: Option<Version>) -> Option<BadValue> {
    let Some(version) = version else {
        let mut found = None;
        for (probed, _) in PROBED.into_iter().rev() {
            found = Some(bad_value(settings, Some(probed))?);
        }
        return found;
    };
    if !settings.is_object() {
        return Some(BadValue::new("is not an object".into()));
    }
    Validator::new(version)
        .check(settings, "")
        .or_else(|| misplaced_hooks(settings, version))
}

/// From 2.1.251, hooks that can stop a tool call must not be in a place where they would not run.
fn misplaced_hooks(settings: &Value, version: Version) -> Option<BadValue> {
    if version <= Version(2, 1, 250) {
        return None;
    }
    if settings["hooks"][0].is_object() {
        return Some(BadValue::new("is not an object".into()).under("hooks"));
    }
    for pointer in [
        "/PermissionRequest",
        "/PreToolUse",
        "/hooks/hooks/PreToolUse",
        "/permissions/PreToolUse",
    ] {
        let is_empty =
            |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
        if !settings.pointer(pointer).is_none_or(is_empty) {
            return Some(BadValue {
                pointer: PointerBuf::parse(pointer).ok()?,
                complaint: "belongs directly under `hooks`".into(),
            });
        }
    }
    None
}

struct Validator {
    version: Version,
    /// The names of the nearest probed versions below and above, which may be the same.
    neighbours: [&'static str; 2],
}

impl Validator {
    fn new(version: Version) -> Self {
        let [oldest, .., newest] = &PROBED;
        let below = PROBED.iter().rfind(|(probed, _)| *probed <= version);
        let above = PROBED.iter().find(|(probed, _)| *probed >= version);
        Self {
            version,
            neighbours: [below.unwrap_or(oldest).1, above.unwrap_or(newest).1],
        }
    }

    fn check(&self, value: &Value, path: &str) -> Option<BadValue> {
        let from_path = &RULES[RULES.partition_point(|rule| rule.path < path)..];
        if !from_path.first()?.path.starts_with(path) {
            return None;
        }
        for rule in from_path.iter().take_while(|rule| rule.path == path) {
            if let Some(bad) = self.apply(rule, value) {
                return Some(bad);
            }
        }
        match value {
            Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
                Some(
                    self.check(item, &format!("{path}/[]"))?
                        .under(&index.to_string()),
                )
            }),
            Value::Object(members) => {
                for (name, member) in members {
                    let named = self.check(member, &format!("{path}/{name}"));
                    if let Some(bad) = named.or_else(|| self.check(member, &format!("{path}/*"))) {
                        return Some(bad.under(name));
                    }
                }
                self.check(value, &format!("{path}/type={}", value["type"].as_str()?))
            }
            _ => None,
        }
    }

    fn apply(&self, rule: &Rule, value: &Value) -> Option<BadValue> {
        let [in_older, in_newer] = self.neighbours.map(|name| rule.versions.contains(name));
        if !in_older && !in_newer {
            return None;
        }
        if rule.name != "like" {
            return rule.complaint(value).map(BadValue::new);
        }
        if !in_newer && self.version >= LENIENT_HOOKS_SINCE {
            return None;
        }
        self.check(value, rule.argument)
    }
}

impl Rule {
    fn parse(line: &'static str) -> Option<Self> {
        let (path, rest) = line.split_once(' ').filter(|_| !line.starts_with('#'))?;
        let (versions, rule) = rest.split_once(' ')?;
        let (name, argument) = rule.split_once(' ').unwrap_or((rule, ""));
        Some(Self {
            path,
            versions,
            name,
            argument,
        })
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
        }
    }

    fn under(mut self, key: &str) -> Self {
        self.pointer.push_front(key);
        self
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
        bad_value(settings, Some(Version(2, 1, patch))).map(|bad| bad.describe())
    }

    #[test]
    fn the_rules_are_sorted_for_the_binary_search() {
        assert!(RULES.len() > 100 && RULES.is_sorted_by_key(|rule| rule.path));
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
        assert!(bad_value(&newer_key, None).is_none());
    }
}
