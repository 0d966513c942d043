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
    /// Agree to send notes to a remote that another laptop chose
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
    let (store, audience) = (Store::open(&state)?, audience::current(&state)?);
    let named = args
        .clients
        .iter()
        .map(|name| Ok(audience::client(&store, &audience, name)?.id));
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
        tell(&report);
    }
    Ok(Outcome::fine_if(report.converged()))
}

/// The sync that ends a command which gave something a remote.
pub fn follow_up(state: &State, options: &Options) -> Result<Outcome> {
    let report = ui::while_showing("Syncing", || sync::run(state, options))?;
    // Only a person may run the commands that end with this sync.
    let report = report.told_to(&Audience::Everyone);
    tell(&report);
    Ok(Outcome::fine_if(report.converged()))
}

fn tell(report: &Report) {
    let [received, sent] = verbs(report);
    for (happened, verb) in [
        (report.manifest_received, received),
        (report.manifest_sent, sent),
    ] {
        if happened {
            ui::say(Line::styled(
                DIM,
                format!("Clients, repos and rules: {verb} changes"),
            ));
        }
    }
    for client in &report.clients {
        ui::say(
            Line::styled(BOLD, &client.name)
                .then(": ")
                .then(summary(report, client)),
        );
        for (verb, changes) in [(received, &client.received), (sent, &client.sent)] {
            for change in changes.iter().take(MAX_NAMED) {
                ui::say(Line::styled(GOOD, format!("  {verb} ")).then(described(change)));
            }
            if changes.len() > MAX_NAMED {
                ui::say(Line::styled(
                    DIM,
                    format!("  and {} more", changes.len() - MAX_NAMED),
                ));
            }
        }
    }
    for (at, problem) in report.problems.iter().enumerate() {
        let next = report.problems.get(at + 1);
        complain(
            report,
            problem,
            next.is_none_or(|next| next.hint != problem.hint),
        );
    }
    if report.clients.is_empty() && report.problems.is_empty() {
        ui::say("There are no clients yet.");
    }
    if !report.has_remote && !report.clients.iter().any(|client| client.has_remote) {
        ui::note("there is no remote; `memroute init --remote URL` connects one");
    }
}

fn verbs(report: &Report) -> [&'static str; 2] {
    if report.dry_run {
        ["would receive", "would send"]
    } else {
        ["received", "sent"]
    }
}

fn summary(report: &Report, client: &ClientSyncReport) -> String {
    let [received, sent] = verbs(report);
    let [restored, recorded] = if report.dry_run {
        ["would restore", "would record"]
    } else {
        ["restored", "recorded"]
    };
    let mut parts = Vec::new();
    parts.extend(
        client
            .restored
            .then(|| format!("{restored} its missing folder")),
    );
    for (verb, changes) in [
        (received, &client.received),
        (sent, &client.sent),
        (recorded, &client.recorded),
    ] {
        parts.extend(
            (!changes.is_empty()).then(|| format!("{verb} {}", count(changes.len(), "change"))),
        );
    }
    let ending = match (client.has_remote, client.converged, parts.is_empty()) {
        (true, true, true) => Some("up to date"),
        (true, true, false) => None,
        (true, false, _) => Some("not in sync"),
        (false, _, true) => Some("nothing new to record"),
        (false, _, false) => Some("on this laptop only"),
    };
    parts.extend(ending.map(String::from));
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

fn complain(report: &Report, problem: &Problem, with_hint: bool) {
    let label = match problem.kind {
        ProblemKind::Unreachable | ProblemKind::Failed => Line::styled(ERROR, "error: "),
        ProblemKind::Remark => Line::styled(ui::HINT, "note: "),
        _ => Line::styled(WARNING, "warning: "),
    };
    let subject = problem.client.as_ref().map(|id| {
        let known = report.clients.iter().find(|client| client.id == *id);
        format!(
            "{}: ",
            known.map_or(id.as_str(), |client| client.name.as_str())
        )
    });
    ui::aside(
        label
            .then(subject.unwrap_or_default())
            .then(&problem.message),
    );
    problem.hint.iter().filter(|_| with_hint).for_each(ui::hint);
}
