//! Changing a note's line in its index.

use crate::error::Result;
use crate::notes::layout::index_of;
use crate::plan::Plan;
use crate::store::Client;

/// Plans an edit to the index that lists `note`.
pub(super) fn edit_index_of(
    client: &Client,
    note: &str,
    plan: &mut Plan,
    edit: impl FnOnce(&str) -> String,
) -> Result<()> {
    let index = index_of(note);
    let file = client.folder.join(&index);
    let Ok(before) = String::from_utf8(plan.read(&file)?.unwrap_or_default()) else {
        plan.remark(format!(
            "{index} of {} is not UTF-8, so it was left as it is",
            client.name
        ));
        return Ok(());
    };
    let after = edit(&before);
    if after != before {
        plan.write(&file, after)?;
    }
    Ok(())
}
