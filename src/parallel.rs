//! Spreading small jobs over all cores, where there are enough of them.

use rayon::prelude::*;

/// For fewer jobs of a few system calls each, another thread costs more than it saves.
const MIN_ITEMS_PER_THREAD: usize = 32;

/// Maps `items` and keeps their order. For a few items, no thread is started.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], job: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
    if items.len() < 2 * MIN_ITEMS_PER_THREAD {
        return items.iter().map(job).collect();
    }
    let items = items.par_iter().with_min_len(MIN_ITEMS_PER_THREAD);
    items.map(job).collect()
}
