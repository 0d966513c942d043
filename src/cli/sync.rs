//! `memroute sync`, and the report that ends every command which syncs.

use std::time::Duration;

use super::ui::{self, BOLD, DIM, ERROR, GOOD, Line, WARNING};
use super::{Outcome, audience, completions};
use crate::client::late_notes;
use crate::error::Result;
use crate::fs::path::show;
use crate::store::{Audience, ClientName, State, Store};
use crate::sync::{
    self, ClientSyncReport, DEFAULT_TIMEOUT, NoteChange, NoteChangeKind, Options, Problem,
    ProblemKind, Report,
};
use crate::text::count;

/// More changes than this in one direction are counted, not named.
const MAX_NAMED: usize = 10;

/// Exchange notes with your other laptops and your team
///
/// Takes a snapshot, merges what the remotes have into the live folders, and pushes the rest. It is
/// safe while Claude Code is running. Exits 1 if a note is held back or a remote failed.
#[derive(clap::Args)]
pub struct Args {
    /// Sync only these clients
    #[arg(value_name = "CLIENT", add = completions::clients())]
    clients: Vec<ClientName>,
    /// Show what would come and go, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Send the deletion of most of a client's notes
    #[arg(long)]
    allow_delete: bool,
    /// Send the notes that wait for your agreement: imported ones, ones that may be another
    /// client's, and those for a remote that another laptop chose
    #[arg(long, short)]
    yes: bool,
    /// How long one fetch or push may take
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let store = Store::open(&state)?;
    let audience = audience::current(&state)?;
    let named = args
        .clients
        .iter()
        .map(|name| Ok(store.require_or_personal(name)?.id));
    let mut options = Options {
        clients: named.collect::<Result<_>>()?,
        dry_run: args.dry_run,
        allow_delete: args.allow_delete,
        agree: args.yes,
        timeout: Duration::from_secs(args.timeout),
        ..Options::default()
    };
    if let Audience::Only(client) = &audience {
        options.clients.insert(client.clone());
    }
    if !args.dry_run {
        // If this fails, the notes stay where they are, and `doctor` reports them.
        for late in late_notes::collect(&state).unwrap_or_default() {
            if audience.admits(&late.client.id) {
                ui::note(format!(
                    "moved the notes in {} into the store",
                    show(&late.folder)
                ));
            }
        }
    }
    let report = ui::while_showing("Syncing", || sync::run(&state, &options))?.told_to(&audience);
    if args.json {
        ui::json(&report)?;
    } else {
        print_report(&report);
    }
    Ok(Outcome::fine_if(report.converged()))
}

/// The sync that ends a command which gave something a remote.
pub fn follow_up(state: &State, options: &Options) -> Result<Outcome> {
    let report = ui::while_showing("Syncing", || sync::run(state, options))?;
    // Only a person may run the commands that end with this sync.
    let report = report.told_to(&Audience::Everyone);
    print_report(&report);
    Ok(Outcome::fine_if(report.converged()))
}

/// The words for what a sync did, or in a dry run for what it would do.
struct Verbs {
    received: &'static str,
    sent: &'static str,
    restored: &'static str,
    recorded: &'static str,
}

impl Verbs {
    fn of(report: &Report) -> Self {
        if report.dry_run {
            Self {
                received: "would receive",
                sent: "would send",
                restored: "would restore",
                recorded: "would record",
            }
        } else {
            Self {
                received: "received",
                sent: "sent",
                restored: "restored",
                recorded: "recorded",
            }
        }
    }
}

fn print_report(report: &Report) {
    let verbs = Verbs::of(report);
    if report.manifest_received {
        print_manifest_change(verbs.received);
    }
    if report.manifest_sent {
        print_manifest_change(verbs.sent);
    }
    for client in &report.clients {
        let name = Line::styled(BOLD, &client.name);
        ui::say(name.then(": ").then(summary(client, &verbs)));
        print_changes(verbs.received, &client.received);
        print_changes(verbs.sent, &client.sent);
    }
    print_problems(report);
    if report.clients.is_empty() && report.problems.is_empty() {
        ui::say("There are no clients yet.");
    }
    if !report.has_remote && !report.clients.iter().any(|client| client.has_remote) {
        ui::note("there is no remote; `memroute init --remote URL` connects one");
    }
}

fn print_manifest_change(verb: &str) {
    let text = format!("Clients, repos and rules: {verb} changes");
    ui::say(Line::styled(DIM, text));
}

fn print_changes(verb: &str, changes: &[NoteChange]) {
    for change in changes.iter().take(MAX_NAMED) {
        ui::say(Line::styled(GOOD, format!("  {verb} ")).then(described(change)));
    }
    if changes.len() > MAX_NAMED {
        let rest = changes.len() - MAX_NAMED;
        ui::say(Line::styled(DIM, format!("  and {rest} more")));
    }
}

/// What happened to the client and how it stands, such as "received 2 changes, not in sync".
fn summary(client: &ClientSyncReport, verbs: &Verbs) -> String {
    let mut parts = Vec::new();
    if client.restored {
        parts.push(format!("{} its missing folder", verbs.restored));
    }
    for (verb, changes) in [
        (verbs.received, &client.received),
        (verbs.sent, &client.sent),
        (verbs.recorded, &client.recorded),
    ] {
        if !changes.is_empty() {
            parts.push(format!("{verb} {}", count(changes.len(), "change")));
        }
    }
    if !client.has_remote && parts.is_empty() {
        parts.push("nothing new to record".into());
    } else if !client.has_remote {
        parts.push("on this laptop only".into());
    } else if !client.converged {
        parts.push("not in sync".into());
    } else if parts.is_empty() {
        parts.push("up to date".into());
    }
    parts.join(", ")
}

pub fn described(change: &NoteChange) -> String {
    let kind = match change.kind {
        NoteChangeKind::Added => "added",
        NoteChangeKind::Edited => "edited",
        NoteChangeKind::Deleted => "deleted",
    };
    format!("{} ({kind})", change.note)
}

/// Problems in a row that have the same hint share it.
fn print_problems(report: &Report) {
    for group in report.problems.chunk_by(|one, next| one.hint == next.hint) {
        for problem in group {
            print_problem(report, problem);
        }
        if let Some(hint) = &group[0].hint {
            ui::hint(hint);
        }
    }
}

fn print_problem(report: &Report, problem: &Problem) {
    let mut line = match problem.kind {
        ProblemKind::Unreachable | ProblemKind::Failed => Line::styled(ERROR, "error: "),
        ProblemKind::Remark => Line::styled(ui::HINT, "note: "),
        _ => Line::styled(WARNING, "warning: "),
    };
    if let Some(id) = &problem.client {
        let known = report.clients.iter().find(|client| client.id == *id);
        let name = known.map_or(id.as_str(), |client| client.name.as_str());
        line = line.then(name).then(": ");
    }
    ui::aside(line.then(&problem.message));
}
