//! Cuts a note's front matter into fields.
//!
//! Each field keeps its own text. One field of invalid YAML therefore spoils no other, and a merge
//! can keep each field as it was written.

use std::collections::HashMap;

use super::text;

/// The key under which Claude Code nests all but a note's name and description.
pub const METADATA: &str = "metadata";
pub const MODIFIED: &str = "modified";
const STAMPS: [&str; 3] = [MODIFIED, "originSessionId", "node_type"];

/// Splits a text into the YAML between its opening `---` lines, if any, and the body.
pub fn split(text: &str) -> (Option<&str>, &str) {
    let is_fence = |(_, line): &(usize, &str)| line.trim_end() == "---";
    let mut lines = text::lines_at(text);
    if let Some((start, opening)) = lines.next().filter(is_fence)
        && let Some((end, closing)) = lines.find(is_fence)
    {
        return (
            Some(&text[start + opening.len()..end]),
            &text[end + closing.len()..],
        );
    }
    (None, text::without_bom(text))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field<'a> {
    /// Empty for the lines before the first key.
    pub key: &'a str,
    /// The whole lines, indented if the field is nested under `metadata`.
    pub text: &'a str,
}

impl<'a> Field<'a> {
    /// Whether Claude Code writes this field by itself on every save.
    pub fn is_stamp(&self) -> bool {
        STAMPS.contains(&self.key)
    }

    /// Whether this is the `metadata:` line that the nested fields follow.
    pub fn opens_metadata(&self) -> bool {
        self.key == METADATA && self.written_value().is_empty()
    }

    pub fn indent(&self) -> &'a str {
        if self.key.is_empty() {
            ""
        } else {
            indent_of(self.text)
        }
    }

    /// The YAML string that the field holds or, if it holds none, its value as written.
    pub fn value(&self) -> String {
        let written = self.written_value();
        let needs_yaml = written.starts_with(['"', '\'', '|', '>']) || written.contains('\n');
        if needs_yaml
            && let Ok(map) = serde_saphyr::from_str::<HashMap<String, String>>(self.text)
            && let Some(value) = map.get(self.key)
        {
            return value.trim().to_owned();
        }
        text::normalised(written).trim().to_owned()
    }

    fn written_value(&self) -> &str {
        match self.text.split_once(':') {
            Some((_, value)) if !self.key.is_empty() => value.trim(),
            _ => self.text.trim(),
        }
    }
}

/// The top-level fields and those directly under `metadata`, in order. Their texts add up to `yaml`.
pub fn fields(yaml: &str) -> Vec<Field<'_>> {
    let mut starts: Vec<(usize, &str)> = Vec::new();
    let mut in_metadata = false;
    let mut nested_indent = None;
    for (offset, line) in text::lines_at(yaml) {
        let indent = indent_of(line);
        match key_of(line) {
            Some(key) if indent.is_empty() => {
                in_metadata = Field { key, text: line }.opens_metadata();
                nested_indent = None;
                starts.push((offset, key));
            }
            Some(key) if in_metadata && *nested_indent.get_or_insert(indent) == indent => {
                starts.push((offset, key));
            }
            _ if starts.is_empty() => starts.push((offset, "")),
            _ => {}
        }
    }
    let ends = starts
        .iter()
        .skip(1)
        .map(|&(start, _)| start)
        .chain([yaml.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&(start, key), end)| Field {
            key,
            text: &yaml[start..end],
        })
        .collect()
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn key_of(line: &str) -> Option<&str> {
    let (key, value) = line.trim().split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_key = key.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && value.chars().next().is_none_or(char::is_whitespace);
    is_key.then_some(key)
}
