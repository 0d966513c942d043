//! The merged order of three lists of distinct keys.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Pairs each item with its key and the count of earlier items with that key, which is distinct.
pub fn numbered<T, K: Copy + Eq + Hash>(
    items: Vec<T>,
    key: impl Fn(&T) -> K,
) -> Vec<((K, usize), T)> {
    let mut counts = HashMap::new();
    let mut numbered = Vec::new();
    for item in items {
        let key = key(&item);
        let count = counts.entry(key).or_insert(0);
        numbered.push(((key, *count), item));
        *count += 1;
    }
    numbered
}

/// Every key of the three lists, once. Keys that neither side moved stay in the order of the base,
/// and each new or moved key follows the unmoved one before it. A key that `opens_section` waits
/// for what the other side added to the section above it.
pub fn merge<K: Copy + Eq + Hash>(
    [base, first, second]: &[Vec<K>; 3],
    opens_section: impl Fn(K) -> bool,
) -> Vec<K> {
    let placed = [placed(base, first), placed(base, second)];
    let unmoved = |key: &K| !placed[0].contains(key) && !placed[1].contains(key);

    // A slot is the gap after an unmoved key, or `None` at the start. A run is what a side put there.
    let mut first_runs: HashMap<Option<K>, Vec<K>> = HashMap::new();
    let mut slot_in_first = HashMap::new();
    let mut slot = None;
    for &key in first {
        if unmoved(&key) {
            slot = Some(key);
        } else if placed[0].contains(&key) {
            first_runs.entry(slot).or_default().push(key);
            slot_in_first.insert(key, slot);
        }
    }

    // A key that both sides put in one slot also anchors what the second put after it.
    let mut second_runs: HashMap<Option<K>, VecDeque<K>> = HashMap::new();
    let (mut slot, mut anchor) = (None, None);
    for &key in second {
        if unmoved(&key) {
            (slot, anchor) = (Some(key), Some(key));
        } else if slot_in_first.get(&key) == Some(&slot) {
            anchor = Some(key);
            second_runs.entry(anchor).or_default();
        } else if !placed[0].contains(&key) {
            second_runs.entry(anchor).or_default().push_back(key);
        }
    }

    let mut merged = Vec::new();
    for slot in [None]
        .into_iter()
        .chain(base.iter().copied().filter(unmoved).map(Some))
    {
        merged.extend(slot);
        let mut waiting = second_runs.remove(&slot).unwrap_or_default();
        for key in first_runs.remove(&slot).unwrap_or_default() {
            if let Some(following) = second_runs.remove(&Some(key)) {
                merged.extend(std::mem::replace(&mut waiting, following));
            } else if opens_section(key) {
                merged.extend(std::iter::from_fn(|| {
                    waiting.pop_front_if(|key| !opens_section(*key))
                }));
            }
            merged.push(key);
        }
        merged.extend(waiting);
    }
    merged
}

/// The keys that `side` added or moved.
fn placed<K: Copy + Eq + Hash>(base: &[K], side: &[K]) -> HashSet<K> {
    // On distinct keys, Hunt's algorithm takes n log n however they were shuffled.
    let diff = capture_diff_slices(Algorithm::Hunt, base, side);
    diff.iter()
        .filter(|op| op.tag() != DiffTag::Equal)
        .flat_map(|op| &side[op.new_range()])
        .copied()
        .collect()
}
