//! The `sync-stale` check.

use jiff::{SignedDuration, Timestamp};

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::{MachineFacts, SyncCategory};
use crate::doctor::violation::{Concern, Severity, Violation};
use crate::error::Result;
use crate::text::count;

pub static CHECK: Check = Check {
    id: "sync-stale",
    severity: Severity::Warning,
    summary: "notes have not synced for over a week",
    explanation: "This laptop may lack notes that your other laptops have, and they may lack this \
        laptop's.\n\n\
        Run `memroute sync`. After `memroute hooks install`, sync runs automatically.",
    detectors: &[Detector::Machine(on_machine)],
};

const STALE_AFTER: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Reports each remote once.
fn on_machine(machine: &MachineFacts) -> Result<Vec<Violation>> {
    let Some(status) = &machine.sync else {
        return Ok(vec![]);
    };
    // The failure is the cause, and is reported by itself.
    if !machine.sync_violations(SyncCategory::Failing).is_empty() {
        return Ok(vec![]);
    }
    let store = &machine.context.store;
    let has_ever_synced = status
        .clients
        .values()
        .any(|client| client.last_converged.is_some());
    let mut violations: Vec<Violation> = Vec::new();
    for (id, client) in &status.clients {
        if client.remote.is_none() || !machine.context.audience.admits(id) {
            continue;
        }
        let age = client
            .last_converged
            .map(|time| Timestamp::now().duration_since(time));
        let message = match age {
            Some(age) if age > STALE_AFTER => format!(
                "the last complete sync was {} ago",
                count((age.as_hours() / 24) as usize, "day")
            ),
            None if !has_ever_synced && client.unsynced > 0 => {
                "there is a remote, but no sync has ever completed".into()
            }
            // This includes a client that was added after the last sync.
            _ => continue,
        };
        let violation = if client.remote == status.remote {
            Violation::at(Concern::Machine, &store.root)
        } else {
            Violation::at(Concern::Client(id.clone()), &store.folder(id))
        };
        if violations.iter().all(|known| known.path != violation.path) {
            violations.push(violation.message(message).suggest_command("memroute sync"));
        }
    }
    Ok(violations)
}
