//! All assigned checkouts in one file, for the tool guard, which has no time to read every record.
//!
//! The file is a cache. Each record is written by a rename, which changes the modification time of
//! the folder of records, so that time tells whether the cache is current.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::fs::{self, record};
use crate::store::{ClientId, State, inventory};

/// On a disk with coarse times, a second change within this time may leave the time as it was.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);

/// The checkouts of each client.
type CheckoutIndex = BTreeMap<ClientId, Vec<PathBuf>>;

#[derive(Serialize, Deserialize)]
struct Cached {
    records_modified: SystemTime,
    checkouts: CheckoutIndex,
}

pub(super) fn load(state: &State) -> Result<CheckoutIndex> {
    let file = state.path(inventory::CHECKOUT_INDEX);
    let records = state.path(inventory::ASSIGNMENTS);
    let modified = records.metadata().and_then(|folder| folder.modified()).ok();
    if let Ok(Some(cached)) = record::load::<Cached>(&file)
        && Some(cached.records_modified) == modified
    {
        return Ok(cached.checkouts);
    }

    let mut checkouts = CheckoutIndex::new();
    for assignment in state.assignments()? {
        if let Some(client) = assignment.client {
            checkouts
                .entry(client)
                .or_default()
                .push(assignment.checkout);
        }
    }
    let is_settled = |time: &SystemTime| time.elapsed().is_ok_and(|age| age > TIME_RESOLUTION);
    let Some(records_modified) = modified.filter(is_settled) else {
        return Ok(checkouts);
    };
    let cached = Cached {
        records_modified,
        checkouts,
    };
    // If the cache cannot be written, the next call reads the records again.
    let _ = fs::write_cache(&file, &record::to_bytes(&file, &cached)?);
    Ok(cached.checkouts)
}
