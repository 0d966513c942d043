//! One note: what its front matter says, and whether two copies say the same.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::front_matter::{self, METADATA, MODIFIED};
use super::text;

/// The front matter of a note. Any text is a note: what is absent or unreadable is `None`.
#[derive(Debug, Clone, Default)]
pub struct Note {
    values: HashMap<String, String>,
}

impl Note {
    pub fn parse(text: &str) -> Self {
        let mut values = HashMap::new();
        for field in front_matter::fields(front_matter::split(text).0.unwrap_or_default()) {
            let value = field.value();
            if field.key == METADATA && value.starts_with('{') {
                values.extend(serde_saphyr::from_str::<HashMap<_, _>>(&value).unwrap_or_default());
            } else if !value.is_empty() {
                values.insert(field.key.to_owned(), value);
            }
        }
        Self { values }
    }

    pub fn name(&self) -> Option<&str> {
        self.get("name")
    }

    pub fn description(&self) -> Option<&str> {
        self.get("description")
    }

    /// The `type`, flat or under `metadata`.
    pub fn kind(&self) -> Option<&str> {
        self.get("type")
    }

    /// When Claude Code last saved the note. A stamp without an offset is read as UTC.
    pub fn modified(&self) -> Option<Timestamp> {
        let stamp = self.get(MODIFIED)?;
        stamp.parse().ok().or_else(|| {
            TimeZone::UTC
                .to_timestamp(stamp.parse::<DateTime>().ok()?)
                .ok()
        })
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }
}

/// A note's text without its front matter.
pub fn body(note: &str) -> &str {
    front_matter::split(note).1
}

/// Whether two notes are equal but for line ends, a BOM, and what Claude Code does on each save:
/// its stamps, and the quoting and nesting of fields. Bytes that are not UTF-8 compare exactly.
pub fn same_content(a: impl AsRef<[u8]>, b: impl AsRef<[u8]>) -> bool {
    let (a, b) = (a.as_ref(), b.as_ref());
    if a == b {
        return true;
    }
    match (str::from_utf8(a), str::from_utf8(b)) {
        (Ok(a), Ok(b)) => content(a) == content(b),
        _ => false,
    }
}

/// The form of a note that is equal wherever [`same_content`] holds.
pub(super) fn content(note: &str) -> String {
    let note = text::normalised(note);
    let (yaml, body) = front_matter::split(&note);
    let mut fields: Vec<_> = front_matter::fields(yaml.unwrap_or_default())
        .iter()
        .filter(|field| !field.is_stamp() && !field.opens_metadata())
        .map(|field| format!("{}: {}\n", field.key, field.value()))
        .collect();
    fields.sort();
    format!("{}\0{}", fields.concat(), body.trim_matches('\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLAT: &str =
        "---\nname: Deploys\ndescription: Ship on Tuesdays\ntype: project\n---\nBody\n";
    const SAVED: &str = "---\nname: Deploys\ndescription: \"Ship on Tuesdays\"\nmetadata: \n  node_type: memory\n  \
        type: project\n  originSessionId: 5e1f\n  modified: 2026-03-01T10:00:00.000Z\n---\n\nBody\n";

    #[test]
    fn flat_and_nested_front_matter_read_alike_however_saved() {
        for text in [
            FLAT.to_owned(),
            SAVED.to_owned(),
            format!("\u{feff}{}", SAVED.replace('\n', "\r\n")),
        ] {
            let note = Note::parse(&text);
            assert_eq!(note.name(), Some("Deploys"));
            assert_eq!(note.description(), Some("Ship on Tuesdays"));
            assert_eq!(note.kind(), Some("project"));
            assert!(same_content(&text, FLAT));
        }
        assert_eq!(
            Note::parse(SAVED).modified(),
            "2026-03-01T10:00:00Z".parse().ok()
        );
    }

    #[test]
    fn each_style_of_yaml_gives_its_text() {
        let note = Note::parse(
            "---\nname: 'it''s'\ndescription: >\n  one\n  two: three\nmetadata: {type: user}\nmodified: 2026-03-01\n---\n",
        );
        assert_eq!(note.name(), Some("it's"));
        assert_eq!(note.description(), Some("one two: three"));
        assert_eq!(note.kind(), Some("user"));
        assert_eq!(note.modified(), "2026-03-01T00:00:00Z".parse().ok());
        assert_eq!(
            Note::parse("---\nmetadata:\n  type: \"user\"\n---\n").kind(),
            Some("user")
        );
    }

    #[test]
    fn invalid_or_absent_front_matter_gives_what_it_can() {
        let note = Note::parse(
            "---\nname: \"Big\" deal\ndescription: rule: see #4\nmodified: soon\n---\n",
        );
        assert_eq!(note.name(), Some("\"Big\" deal"));
        assert_eq!(note.description(), Some("rule: see #4"));
        assert_eq!(note.modified(), None);
        assert_eq!(Note::parse("name: x\n").name(), None);
        assert_eq!(Note::parse("---\nname: x\n").name(), None);
    }

    #[test]
    fn a_changed_word_is_other_content() {
        assert!(!same_content(FLAT, FLAT.replace("Tuesdays", "Fridays")));
        assert!(!same_content(FLAT, FLAT.replace("Body", "body")));
        assert!(!same_content("modified: 1\n", "modified: 2\n"));
        assert!(!same_content(b"\xff\n", b"\xff\r\n"));
    }
}
