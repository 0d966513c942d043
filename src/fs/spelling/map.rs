//! A map whose keys are places on the disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::same;
use crate::text::fold_name;

/// A map that finds a path by any spelling that its disk accepts.
#[derive(Debug, Clone)]
pub struct PathMap<V>(HashMap<PathBuf, Vec<(PathBuf, V)>>);

impl<V> Default for PathMap<V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<V> PathMap<V> {
    pub fn get(&self, path: &Path) -> Option<&V> {
        let mut alike = self.0.get(&folded(path))?.iter();
        alike.find_map(|(known, value)| same(known, path).then_some(value))
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.get(path).is_some()
    }

    /// The value for `path`, which is `value` if there was none. The first spelling is kept.
    pub fn get_or_insert(&mut self, path: &Path, value: V) -> &mut V {
        let alike = self.0.entry(folded(path)).or_default();
        let found = alike.iter().position(|(known, _)| same(known, path));
        let position = found.unwrap_or_else(|| {
            alike.push((path.to_owned(), value));
            alike.len() - 1
        });
        &mut alike[position].1
    }

    /// The entries, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (&Path, &V)> {
        let entries = self.0.values().flatten();
        entries.map(|(path, value)| (path.as_path(), value))
    }
}

fn folded(path: &Path) -> PathBuf {
    fold_name(&path.to_string_lossy()).into()
}
