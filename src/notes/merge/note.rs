//! Two edits of one note: the front matter merges by key, and the body by its parts.

use std::collections::HashMap;

use super::{body, changed, headings, order};
use crate::notes::front_matter::{self, Field, METADATA, MODIFIED};
use crate::notes::text;

/// Returns the merged note, or `None` if both sides changed the same key or sentence.
pub fn merge(base: &str, first: &str, second: &str) -> Option<String> {
    let texts = [base, first, second].map(text::normalised);
    let parts = texts.each_ref().map(|text| front_matter::split(text));
    let [old, a, b] = parts.map(|(_, body)| body);
    let merged = front_matter(parts.map(|(yaml, _)| yaml))? + &body::merge(old, a, b)?;
    let merged = headings::keep_lines_in_place(merged, texts.each_ref().map(String::as_str));
    Some(styled(&merged, [base, first, second]))
}

/// Gives normalised text the BOM and line ends that the three versions agree on.
pub fn styled(merged: &str, versions: [&str; 3]) -> String {
    let [base, first, second] = versions.map(|text| (text::bom(text), text::line_end(text)));
    let (bom, line_end) = changed(base, first, second).unwrap_or(first);
    format!("{bom}{}", merged.replace('\n', line_end))
}

/// The merged front matter with its `---` lines, or `None` if a key has two new values.
pub fn front_matter(versions: [Option<&str>; 3]) -> Option<String> {
    let versions = versions.map(|yaml| {
        order::numbered(front_matter::fields(yaml.unwrap_or_default()), |field| {
            field.key
        })
    });
    let keys = versions
        .each_ref()
        .map(|fields| fields.iter().map(|&(key, _)| key).collect::<Vec<_>>());
    let by_key = versions.map(HashMap::<_, _>::from_iter);
    let mut fields = Vec::new();
    for key in order::merge(&keys, |_| false) {
        match merge_field(by_key.each_ref().map(|fields| fields.get(&key).copied())) {
            MergedField::Kept(field) => fields.push(field),
            MergedField::Removed => {}
            MergedField::Clash => return None,
        }
    }
    let yaml = written(fields)?;
    Some(if yaml.is_empty() {
        yaml
    } else {
        format!("---\n{yaml}---\n")
    })
}

enum MergedField<'a> {
    Kept(Field<'a>),
    Removed,
    Clash,
}

fn merge_field([base, first, second]: [Option<Field<'_>>; 3]) -> MergedField<'_> {
    if let Some(result) = changed(base, first, second) {
        return result.map_or(MergedField::Removed, MergedField::Kept);
    }
    // Claude Code changes quoting and nesting at each save, which is no edit.
    let is_edit = |field: &Field| base.is_none_or(|base| base.value() != field.value());
    let (Some(first), Some(second)) = (first, second) else {
        return match first.or(second) {
            Some(only) if is_edit(&only) => MergedField::Kept(only),
            _ => MergedField::Removed,
        };
    };
    if first.key == MODIFIED && second.value() > first.value() {
        MergedField::Kept(second)
    } else if first.is_stamp() || !is_edit(&second) || first.value() == second.value() {
        MergedField::Kept(first)
    } else if !is_edit(&first) {
        MergedField::Kept(second)
    } else {
        MergedField::Clash
    }
}

/// Puts the nested fields under `metadata` at one indent, whichever side each came from.
fn written(fields: Vec<Field>) -> Option<String> {
    let (mut top, nested): (Vec<_>, Vec<_>) = fields
        .into_iter()
        .partition(|field| field.indent().is_empty());
    let Some(indent) = nested.first().map(Field::indent) else {
        return Some(top.iter().map(|field| field.text).collect());
    };
    if !top.iter().any(|field| field.key == METADATA) {
        top.push(Field {
            key: METADATA,
            text: "metadata:\n",
        });
    }
    let opening = top.iter().position(Field::opens_metadata)?;
    let nested = nested.iter().flat_map(|field| {
        field.text.split_inclusive('\n').flat_map(|line| {
            line.strip_prefix(field.indent())
                .map_or(["", line], |rest| [indent, rest])
        })
    });
    let (before, after) = top.split_at(opening + 1);
    Some(
        before
            .iter()
            .map(|field| field.text)
            .chain(nested)
            .chain(after.iter().map(|field| field.text))
            .collect(),
    )
}
