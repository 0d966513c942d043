//! `memroute status`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::ui::{self, BOLD, DIM, ERROR, GOOD, Line, WARNING};
use super::{Outcome, audience, place};
use crate::claude::policy::Restriction;
use crate::claude::{Candidate, Config, ERAS, Fate, NEWEST_TESTED, Surroundings};
use crate::error::Result;
use crate::fs::path::show;
use crate::redact::{HIDDEN_FOLDER, Redactor};
use crate::route::status::{RouteHealth, RouteStatus};
use crate::store::{Client, Login, State, Store};

/// Show this folder's client, and where Claude Code would keep memory if you started it here
///
/// The answer is for the `claude` on PATH, or for the newest known version if there is none.
#[derive(clap::Args)]
pub struct Args {
    /// The folder where Claude Code would start [default: the current one]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    path: Option<PathBuf>,
    /// Also show every setting that has a say, and what other versions would do
    #[arg(long, short, conflicts_with_all = ["short", "json"])]
    verbose: bool,
    /// Print only the client, after a `!` if the route is wrong, for a prompt or status line
    #[arg(long, conflicts_with = "json")]
    short: bool,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let store = Store::open(&state)?;
    let audience = audience::current(&state)?;
    let start = place::folders(args.path.as_slice())?.remove(0);
    let surroundings = Surroundings::observe(Config::current()?).outside_claude_code();
    let layers = surroundings.at(&start);
    let mut status = RouteStatus::observe(&store, &layers)?;
    if !status
        .ownership
        .involved()
        .into_iter()
        .all(|client| audience.admits(client))
    {
        return Err(audience::confined());
    }
    status.loaded.take_if(|client| !audience.admits(&client.id));

    let login = match status.ownership.client_id() {
        Some(client) => Some(state.login(client)?).filter(|login| !login.is_empty()),
        None => None,
    };
    let report = Report {
        login,
        redactor: Redactor::new(&store, &audience),
        store: &store,
        status,
    };
    if args.short {
        report.print_short();
    } else if args.json {
        ui::json(&report.json())?;
    } else {
        report.print(args.verbose);
    }
    Ok(Outcome::Fine)
}

struct Report<'a> {
    store: &'a Store,
    status: RouteStatus<'a>,
    /// The login that the client is tied to, if any.
    login: Option<Login>,
    redactor: Redactor,
}

fn row(label: &str) -> Line {
    Line::styled(DIM, format!("{label:<9}"))
}

impl Report<'_> {
    fn client(&self) -> Option<&Client> {
        self.status.ownership.client()
    }

    fn folder_text(&self, folder: Option<&Path>) -> String {
        match folder {
            None => "off".into(),
            Some(folder) if self.redactor.hides_folder(folder) => HIDDEN_FOLDER.into(),
            Some(folder) => show(folder),
        }
    }

    fn folder_json(&self, folder: Option<&Path>) -> Value {
        match folder {
            None => Value::Null,
            Some(folder) if self.redactor.hides_folder(folder) => HIDDEN_FOLDER.into(),
            Some(folder) => folder.to_string_lossy().into(),
        }
    }

    fn print_short(&self) {
        let mark = match self.status.health {
            RouteHealth::Routed | RouteHealth::RunOnly => "",
            RouteHealth::Unchecked(_) => "?",
            RouteHealth::Misrouted { .. } | RouteHealth::InDoubt => "!",
            RouteHealth::NoClient => return,
        };
        let name = self
            .client()
            .map_or("unassigned", |client| client.name.as_str());
        ui::verbatim(format!("{mark}{name}"));
    }

    fn json(&self) -> Value {
        let status = &self.status;
        let layer = |candidate: &Candidate| {
            json!({
                "scope": candidate.layer.scope,
                "file": candidate.layer.file.as_deref().map(Path::to_string_lossy),
                "key": candidate.key.to_string(),
                "value": self.folder_json(Some(Path::new(&candidate.value))),
                "fate": candidate.fate,
            })
        };
        let mut versions = Vec::new();
        for era in &ERAS {
            let folder = status.layers.resolve(era.since).folder;
            versions.push(json!({
                "since": era.since,
                "memory_dir": self.folder_json(folder.as_deref()),
            }));
        }
        json!({
            "client": status.loaded.as_ref().map(|client| &client.name),
            "memory_dir": self.folder_json(status.folder()),
            "assigned": self.client().map(|client| &client.name),
            "routed": status.health == RouteHealth::Routed,
            "run_only": status.ownership.is_run_only(),
            "login": self.login,
            "checkout": status.checkout.root.to_string_lossy(),
            "claude_code": status.targets.version,
            "layers": status.resolution.candidates.iter().map(layer).collect::<Vec<_>>(),
            "unusable_files": status.unusable_files(),
            "versions": versions,
        })
    }

    fn print(&self, verbose: bool) {
        let status = &self.status;
        let (style, state) = match &status.health {
            RouteHealth::Routed => (GOOD, " (OK)"),
            RouteHealth::RunOnly => (WARNING, " (only with `memroute run`)"),
            RouteHealth::Unchecked(_) => (WARNING, " (unchecked)"),
            RouteHealth::Misrouted { .. } if self.status.checkout.destinations().is_empty() => {
                (ERROR, " (but the checkout has no route)")
            }
            RouteHealth::Misrouted { .. } => (ERROR, " (but the route has no effect)"),
            RouteHealth::InDoubt => (WARNING, " (but this checkout is not assigned)"),
            RouteHealth::NoClient => (DIM, ""),
        };
        match self.client().or(status.loaded.as_ref()) {
            Some(client) => ui::say(row("Client").with(BOLD, &client.name).with(style, state)),
            None => ui::say(row("Client").then("none")),
        }
        let folder = match (&status.health, self.client()) {
            (RouteHealth::RunOnly, Some(client)) => Some(client.folder.as_path()),
            _ => status.folder(),
        };
        ui::verbatim(row("Memory").then(self.folder_text(folder)));
        if let Some(login) = &self.login {
            ui::verbatim(row("Login").then(login));
        }
        if verbose {
            self.print_layers();
        }
        self.advise();
    }

    fn print_layers(&self) {
        let status = &self.status;
        ui::say(row("Version").then(match status.targets.version {
            Some(version) => version.to_string(),
            None => format!("{NEWEST_TESTED}, because no `claude` is on PATH"),
        }));
        if status.resolution.winner().is_none() {
            ui::say(row("Used").then("Claude Code's default, because no route applies"));
        }
        let mut candidates: Vec<&Candidate> = status.resolution.candidates.iter().collect();
        candidates.sort_by_key(|candidate| candidate.fate != Fate::Won);
        for candidate in candidates {
            let (label, why) = match candidate.fate {
                Fate::Won => ("Used", ""),
                Fate::Beaten => ("Unused", " (overridden)"),
                Fate::Ignored => ("Unused", " (this version ignores it there)"),
                Fate::Invalid => ("Unused", " (not an absolute path)"),
            };
            ui::verbatim(row(label).then(candidate.key).with(DIM, why));
            ui::verbatim(row("").with(DIM, format!("in {}", candidate.layer)));
            let value = Some(Path::new(&candidate.value));
            if value != status.folder() {
                ui::verbatim(row("").with(DIM, format!("= {}", self.folder_text(value))));
            }
        }
        for era in &ERAS {
            let folder = status.layers.resolve(era.since).folder;
            if folder.as_deref() != status.folder() {
                let folder = self.folder_text(folder.as_deref());
                ui::verbatim(row("Differs").then(format!("{era}: {folder}")));
            }
        }
    }

    fn advise(&self) {
        let status = &self.status;
        let unusable = status.unusable_files();
        unusable.iter().for_each(ui::warn);
        match &status.health {
            RouteHealth::Misrouted {
                folder: Some(folder),
                ..
            } if self.redactor.hides_folder(folder) => {
                ui::warn(format!("memory goes to {HIDDEN_FOLDER}"));
            }
            RouteHealth::Misrouted { why, .. } | RouteHealth::Unchecked(why)
                if !unusable.contains(why) =>
            {
                ui::warn(why);
            }
            _ => {}
        }
        if self.client().is_some() {
            if let Some(Restriction { key, layer }) = status.layers.hook_restriction() {
                ui::warn(format!("{key} in {layer} switches off the guards"));
            }
            if let Some(Restriction { key, layer }) = status.layers.rule_restriction() {
                ui::warn(format!("{key} in {layer} switches off the deny rules"));
            }
        }
        if status.targets.newest() > NEWEST_TESTED {
            ui::note(format!(
                "memroute was tested up to Claude Code {NEWEST_TESTED}; `memroute verify` asks \
                 this version itself"
            ));
        }
        if let Some(doubt) = status.doubt(self.store) {
            ui::warn(&doubt);
            doubt.hints.iter().for_each(ui::hint);
        } else if self.client().is_none() {
            ui::hint("to give it a client, run `memroute assign CLIENT`");
        } else if status.health != RouteHealth::Routed
            && let Some(command) = status.repair_command()
        {
            ui::hint(format!("to write the route, run `{command}`"));
        } else if let Some(notice) = status.subfolder_notice() {
            ui::note(notice);
        }
    }
}
