//! Notes that were renamed only in case or Unicode form.
//!
//! On many disks the old name and the new one are one file. So the merge treats them as one note,
//! and an edit under the old name goes to the new one.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Files, within_section};
use crate::notes::index::retarget_all;
use crate::notes::{fold_name, layout};

/// The three versions, with one spelling of each such note in their paths and their indexes.
pub(super) fn agree<'a>(
    base: &'a Files,
    ours: &'a Files,
    theirs: &'a Files,
) -> [Cow<'a, Files>; 3] {
    let sides = [ours, theirs];
    let by_key = sides.map(paths_by_key);
    let mut moves = HashMap::new();
    for (key, old) in paths_by_key(base) {
        // A note that a side deleted, or has under two spellings, is left to the merge.
        let only = |paths: Option<&Vec<&'a str>>| match paths?.as_slice() {
            [only] => Some(*only),
            _ => None,
        };
        let [Some(old), Some(one), Some(other)] =
            [Some(&old), by_key[0].get(&key), by_key[1].get(&key)].map(only)
        else {
            continue;
        };
        // If the sides chose two spellings, both laptops must pick the same.
        let Some(new) = [one, other].into_iter().filter(|path| *path != old).min() else {
            continue;
        };
        let paths = [old, one, other];
        // Claude Code loads an index only under its exact name.
        if paths
            .iter()
            .all(|path| layout::is_index(path) == layout::is_index(new))
        {
            let others = paths.into_iter().filter(|path| *path != new);
            moves.extend(others.map(|path| (path.to_owned(), new.to_owned())));
        }
    }
    [base, ours, theirs].map(|files| renamed(files, &moves))
}

fn paths_by_key(files: &Files) -> HashMap<String, Vec<&str>> {
    let mut paths: HashMap<_, Vec<_>> = HashMap::new();
    for path in files.keys() {
        paths
            .entry(fold_name(path))
            .or_default()
            .push(path.as_str());
    }
    paths
}

fn renamed<'a>(files: &'a Files, moves: &HashMap<String, String>) -> Cow<'a, Files> {
    if moves.is_empty() {
        return Cow::Borrowed(files);
    }
    let mut renamed = Files::new();
    for (path, bytes) in files {
        let bytes = match str::from_utf8(bytes) {
            Ok(text) if layout::is_index(path) => {
                let (section, _) = layout::split(path);
                retarget_all(text, &within_section(moves, section)).into_bytes()
            }
            _ => bytes.clone(),
        };
        renamed.insert(moves.get(path).unwrap_or(path).clone(), bytes);
    }
    Cow::Owned(renamed)
}
