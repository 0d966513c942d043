//! What the user does about a sync's results: read the history, go back in it, settle a clash, allow a false alarm.

mod history;
mod resolve;
mod restore;

pub use history::{History, Revision};
pub use resolve::{Keep, clashes, resolve};
pub use restore::{restore, restore_deleted};

use super::folder::{LeakCheck, is_note_path};
use super::status::survey_of;
use crate::error::{Error, Result};
use crate::fs::path::{real, slashed};
use crate::notes::INDEX_FILE;
use crate::plan::{Action, Plan};
use crate::store::{Client, Store};

/// The path in the client's folder that the user means by a path in it or to it, with or without `.md`.
pub fn note_path(client: &Client, typed: &str) -> Result<String> {
    let whole = std::path::absolute(typed)
        .map(|path| real(&path))
        .unwrap_or_default();
    let path = whole
        .strip_prefix(&client.folder)
        .map_or_else(|_| typed.trim_start_matches("./").to_owned(), slashed);
    let is_short = !path.contains('.') && !client.folder.join(&path).is_file();
    match is_note_path(&path) {
        true if is_short => Ok(path + ".md"),
        true => Ok(path),
        false => Err(Error::new(format!(
            "{typed} is no path of a note of {}",
            client.name
        ))),
    }
}

/// Plans letting through what holds a note back now. Anything that is added later holds it again.
pub fn allow(store: &Store, client: &Client, note: &str) -> Result<Plan> {
    let Some(findings) = survey_of(store, client)?.findings.remove(note) else {
        return Err(
            Error::new(format!("{note} of {} is not held back", client.name))
                .hint("`memroute sync --dry-run` shows what is"),
        );
    };
    let (mut guard, mut plan) = (LeakCheck::new(store, client), Plan::default());
    for finding in findings {
        let place = finding.place(note);
        let what = finding.secret.unwrap_or("another client's name");
        plan.step(
            Action::Accept,
            format!("{place} of {} as a false alarm ({what})", client.name),
        );
        guard.allowed.fingerprints.insert(finding.fingerprint);
    }
    plan.write_record(&guard.allowed_file, &guard.allowed)
        .map(|()| plan)
}

fn edit_index(client: &Client, plan: &mut Plan, edit: impl FnOnce(&str) -> String) -> Result<()> {
    let file = client.folder.join(INDEX_FILE);
    let Ok(before) = String::from_utf8(plan.read(&file)?.unwrap_or_default()) else {
        plan.remark(format!(
            "{INDEX_FILE} of {} is not UTF-8, so it was left as it is",
            client.name
        ));
        return Ok(());
    };
    let after = edit(&before);
    if after == before {
        Ok(())
    } else {
        plan.write(&file, after)
    }
}
