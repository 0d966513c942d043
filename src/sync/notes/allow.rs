//! Letting a held note sync.

use crate::error::{Error, Result};
use crate::plan::{Action, Plan};
use crate::store::{Client, Store};
use crate::sync::folder::{FalseAlarms, LeakKind, LocalChanges};
use crate::sync::replica::Replica;

/// Plans allowing the leaks that hold a note back now. A leak that is added later holds it again.
pub fn allow(store: &Store, client: &Client, note: &str) -> Result<Plan> {
    if client.id.is_personal() {
        let error =
            Error::new("a personal note loads for every client, so nothing can be allowed in it");
        return Err(error.hint("reword the note"));
    }
    let replica = Replica::of(store, &client.id)?;
    let mut changes = LocalChanges::inspect(store, client, &replica)?;
    let mut leaks = changes.leaks.remove(note).unwrap_or_default();
    // `sync --yes` confirms these.
    leaks.retain(|leak| !matches!(leak.kind, LeakKind::UnconfirmedImport | LeakKind::Foreign));
    if leaks.is_empty() {
        let error = Error::new(format!("{note} of {} is not held back", client.name));
        return Err(error.hint("`memroute sync --dry-run` shows what is"));
    }
    let mut plan = Plan::default();
    let mut false_alarms = FalseAlarms::load(store, client);
    for leak in leaks {
        let place = leak.place(note);
        let what = leak.description();
        let step = if leak.kind == LeakKind::AboutUser {
            format!(
                "{place} for the remote of {}, although it is {what}",
                client.name
            )
        } else {
            format!("{place} of {} as a false alarm ({what})", client.name)
        };
        plan.step(Action::Accept, step);
        false_alarms.fingerprints.insert(leak.fingerprint);
    }
    plan.write_record(&FalseAlarms::file(store, client), &false_alarms)?;
    Ok(plan)
}
