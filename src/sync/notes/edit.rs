//! Finding the note that the user means, and changing its line in the index.

use std::path::Path;

use crate::error::{Error, Result};
use crate::fs::path::{real, slashed};
use crate::fs::spelling::relative;
use crate::notes::layout::index_of;
use crate::plan::Plan;
use crate::store::{Client, is_note_path};

/// The path in the client's folder for what the user typed: a path in that folder or a path to a
/// file there, with or without `.md`.
pub fn note_path(client: &Client, typed: &Path) -> Result<String> {
    let absolute = real(&std::path::absolute(typed).unwrap_or_default());
    let path = match relative(&absolute, &client.folder) {
        Some(relative) => slashed(relative),
        None => slashed(typed).trim_start_matches("./").to_owned(),
    };
    if !is_note_path(&path) {
        let message = format!(
            "{} is not the path of a note of {}",
            typed.display(),
            client.name
        );
        return Err(Error::new(message));
    }
    let file_name = path.rsplit('/').next().unwrap_or(&path);
    if file_name.contains('.') || client.folder.join(&path).is_file() {
        Ok(path)
    } else {
        Ok(path + ".md")
    }
}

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
