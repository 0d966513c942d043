//! The three-way merge of values, sets and maps, for the manifest and the preferences.

use std::collections::{BTreeMap, BTreeSet};

/// The three versions of something that is being merged. Each method merges one of its fields.
pub(super) struct Sides<'a, T> {
    pub base: Option<&'a T>,
    pub ours: &'a T,
    pub theirs: &'a T,
}

impl<T: PartialEq + Clone> Sides<'_, T> {
    /// Takes one side as it is: ours only if theirs did not change.
    pub fn whole(&self) -> T {
        self.value(|whole| whole)
    }
}

impl<T> Sides<'_, T> {
    pub fn value<V: PartialEq + Clone>(&self, field: fn(&T) -> &V) -> V {
        if self.base.map(field) == Some(field(self.theirs)) {
            field(self.ours).clone()
        } else {
            field(self.theirs).clone()
        }
    }

    /// Keeps what either side added, and drops what either side removed.
    pub fn set<V: Ord + Clone>(&self, field: fn(&T) -> &BTreeSet<V>) -> BTreeSet<V> {
        let ours = field(self.ours);
        let theirs = field(self.theirs);
        let is_new = |item: &V| !self.base.is_some_and(|base| field(base).contains(item));
        ours.union(theirs)
            .filter(|item| is_new(item) || (ours.contains(item) && theirs.contains(item)))
            .cloned()
            .collect()
    }

    /// Merges key by key. An entry that one side removed stays if the other side changed it.
    pub fn map<K: Ord + Clone, V: PartialEq + Clone>(
        &self,
        field: fn(&T) -> &BTreeMap<K, V>,
        merge_entry: impl Fn(&Sides<V>) -> V,
    ) -> BTreeMap<K, V> {
        let ours = field(self.ours);
        let theirs = field(self.theirs);
        let keys: BTreeSet<&K> = ours.keys().chain(theirs.keys()).collect();
        let mut merged = BTreeMap::new();
        for key in keys {
            let base = self.base.and_then(|base| field(base).get(key));
            let entry = match (ours.get(key), theirs.get(key)) {
                (Some(ours), Some(theirs)) => merge_entry(&Sides { base, ours, theirs }),
                (Some(only), None) | (None, Some(only)) if base != Some(only) => only.clone(),
                _ => continue,
            };
            merged.insert(key.clone(), entry);
        }
        merged
    }

    /// Like [`Self::map`], but an entry that only one side has always stays.
    pub fn growing_map<K: Ord + Clone, V: PartialEq + Clone>(
        &self,
        field: fn(&T) -> &BTreeMap<K, V>,
        merge_entry: impl Fn(&Sides<V>) -> V,
    ) -> BTreeMap<K, V> {
        let mut merged = field(self.ours).clone();
        merged.extend(field(self.theirs).clone());
        merged.extend(self.map(field, merge_entry));
        merged
    }
}
