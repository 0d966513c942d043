use std::path::{Path, PathBuf};

use serde_json::json;

use super::audience::WITHHELD;
use super::ui::{self, BOLD, DIM, ERROR, GOOD, Line, WARNING};
use super::{Outcome, audience, place};
use crate::claude::{
    Candidate, Config, ERAS, Fate, Layers, NEWEST_TESTED, Resolution, RouteEffect, Surroundings,
    TargetVersions,
};
use crate::error::Result;
use crate::fs::path::{argument, real, show};
use crate::owner::{Checkout, Ownership};
use crate::store::{Audience, Client, State, Store};

/// Show where Claude Code would keep memory if you started it here, and why
///
/// The answer is for the `claude` on PATH, or for every known version if there is none.
#[derive(clap::Args)]
pub struct Args {
    /// The folder where Claude Code would start [default: the current one]
    #[arg(value_hint = clap::ValueHint::DirPath)]
    path: Option<PathBuf>,
    /// Print only the client, after a `!` if the route is wrong, for a prompt or status line
    #[arg(long, conflicts_with = "json")]
    short: bool,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
}

struct Status<'a> {
    store: &'a Store,
    audience: Audience,
    targets: TargetVersions,
    layers: &'a Layers<'a>,
    resolution: Resolution<'a>,
    checkout: Checkout,
    ownership: Ownership,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let start = place::folders(args.path.as_slice())?.remove(0);
    let (store, audience, targets) = (
        Store::open(&state)?,
        audience::current(&state)?,
        TargetVersions::current(),
    );
    let checkout = Checkout::containing(&start);
    let ownership = Ownership::of(&store, &checkout)?;
    if !ownership
        .involved()
        .iter()
        .all(|client| audience.admits(client))
    {
        return Err(audience::confined());
    }
    let surroundings = Surroundings::observe(Config::current()?).outside_claude_code();
    let layers = surroundings.at(&start);
    let resolution = layers.resolve(targets.newest());
    let status = Status {
        store: &store,
        audience,
        targets,
        layers: &layers,
        resolution,
        checkout,
        ownership,
    };
    match args {
        Args { short: true, .. } => status.short().into_iter().for_each(ui::verbatim),
        Args { json: true, .. } => ui::json(&status.json())?,
        _ => status.explain(),
    }
    Ok(Outcome::Fine)
}

impl Status<'_> {
    fn is_withheld(&self, folder: &Path) -> bool {
        self.store.is_hidden_from(&self.audience, folder)
    }

    fn spell(&self, folder: Option<&Path>) -> String {
        folder.map_or("off".into(), |it| {
            if self.is_withheld(it) {
                WITHHELD.into()
            } else {
                show(it)
            }
        })
    }

    /// The client whose memory Claude Code would load.
    fn loaded(&self) -> Option<Client> {
        let folder = real(self.resolution.folder.as_deref()?);
        self.store
            .client_at(&folder)
            .filter(|client| client.folder == folder && self.audience.admits(&client.id))
    }

    fn assigned(&self) -> Option<Client> {
        self.ownership.client().cloned()
    }

    /// Whether memory goes to the assigned client in the version that matters most.
    fn verdict(&self) -> Option<RouteEffect> {
        let targets = TargetVersions {
            version: Some(self.targets.newest()),
        };
        Some(targets.effect(self.layers, &self.assigned()?.folder))
    }

    fn short(&self) -> Option<String> {
        match (self.assigned(), self.verdict()) {
            (Some(client), Some(RouteEffect::Routed)) => Some(client.name.to_string()),
            (Some(client), Some(RouteEffect::Unchecked(_))) => Some(format!("?{}", client.name)),
            (Some(client), _) => Some(format!("!{}", client.name)),
            (None, _) => {
                let in_store = self
                    .resolution
                    .folder
                    .as_deref()
                    .is_some_and(|it| self.store.id_at(&real(it)).is_some());
                (in_store || self.ownership.apparent_client().is_some())
                    .then(|| "!unassigned".into())
            }
        }
    }

    fn json(&self) -> serde_json::Value {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let folder = |it: Option<&Path>| {
            it.map(|it| {
                if self.is_withheld(it) {
                    WITHHELD.into()
                } else {
                    text(it)
                }
            })
        };
        let layer = |it: &Candidate| {
            json!({
                "scope": it.layer.scope,
                "file": it.layer.file.as_deref().map(text),
                "key": it.key.to_string(),
                "value": folder(Some(Path::new(&it.value))),
                "fate": it.fate,
            })
        };
        let by_era = ERAS.iter().map(
            |era| json!({ "since": era.since, "memory_dir": folder(self.layers.resolve(era.since).folder.as_deref()) }),
        );
        json!({
            "client": self.loaded().map(|client| client.name),
            "memory_dir": folder(self.resolution.folder.as_deref()),
            "assigned": self.assigned().map(|client| client.name),
            "routed": self.verdict() == Some(RouteEffect::Routed),
            "checkout": text(&self.checkout.root),
            "claude_code": self.targets.version,
            "layers": self.resolution.candidates.iter().map(layer).collect::<Vec<_>>(),
            "unusable_files": self.unusable_files(),
            "versions": by_era.collect::<Vec<_>>(),
        })
    }

    fn unusable_files(&self) -> Vec<String> {
        let faults = self
            .layers
            .strongest_first()
            .into_iter()
            .filter_map(|layer| layer.fault(self.targets.newest()));
        faults.map(|error| error.message).collect()
    }

    fn explain(&self) {
        let row = |label: &str| Line::styled(DIM, format!("{label:<9}"));
        ui::say(match (self.assigned(), self.verdict(), self.loaded()) {
            (Some(client), Some(RouteEffect::Routed), _) => row("Client")
                .with(BOLD, client.name)
                .with(GOOD, " (routed)"),
            (Some(client), Some(RouteEffect::Unchecked(_)), _) => row("Client")
                .with(BOLD, client.name)
                .with(WARNING, " (unchecked)"),
            (Some(client), ..) => row("Client")
                .with(BOLD, client.name)
                .with(ERROR, " (assigned, but the route has no effect)"),
            (None, _, Some(client)) => row("Client")
                .with(BOLD, client.name)
                .with(WARNING, " (but this checkout is not assigned)"),
            (None, _, None) => row("Client").then("none"),
        });
        ui::say(row("Memory").then(self.spell(self.resolution.folder.as_deref())));
        let version = self.targets.version.map_or(
            format!("{NEWEST_TESTED}, as no `claude` is on PATH"),
            |it| it.to_string(),
        );
        ui::say(row("Version").then(version));
        if self.resolution.winner().is_none() {
            ui::say(row("Won").then("Claude Code's default, as no route applies"));
        }
        let mut candidates: Vec<&Candidate> = self.resolution.candidates.iter().collect();
        candidates.sort_by_key(|candidate| candidate.fate != Fate::Won);
        for candidate in candidates {
            let (label, why) = match candidate.fate {
                Fate::Won => ("Won", String::new()),
                Fate::Beaten => ("Lost", "beaten".into()),
                Fate::Ignored => ("Lost", "this version ignores it there".into()),
                Fate::Invalid => ("Lost", "not an absolute path".into()),
            };
            ui::say(row(label).then(candidate.key).with(
                DIM,
                if why.is_empty() {
                    why
                } else {
                    format!(" ({why})")
                },
            ));
            ui::say(row("").with(DIM, format!("in {}", candidate.layer)));
            let value = Path::new(&candidate.value);
            if self.resolution.folder.as_deref() != Some(value) {
                ui::say(row("").with(DIM, format!("= {}", self.spell(Some(value)))));
            }
        }
        for era in &ERAS {
            let folder = self.layers.resolve(era.since).folder;
            if folder != self.resolution.folder {
                ui::say(row("Differs").then(format!("{era}: {}", self.spell(folder.as_deref()))));
            }
        }
        self.advise();
    }

    fn advise(&self) {
        self.unusable_files().iter().for_each(ui::warn);
        if self
            .targets
            .version
            .is_some_and(|version| version > NEWEST_TESTED)
        {
            ui::note(format!(
                "memroute was tested up to {NEWEST_TESTED}; `memroute verify` asks this version itself"
            ));
        }
        let root = argument(&self.checkout.root);
        match (&self.ownership, self.assigned()) {
            (Ownership::Replaced { .. }, _) => {
                ui::warn("this path was assigned when it held another repo");
                ui::hint(format!(
                    "say whose it is now: memroute assign CLIENT {root}"
                ));
            }
            (_, Some(client)) => {
                if self
                    .targets
                    .versions()
                    .iter()
                    .any(|version| !version.era().reads_main_checkout)
                {
                    ui::note(
                        "up to 2.1.210, a route applies only when Claude Code starts at the checkout's root",
                    );
                }
                let at_root = self.layers.surroundings.at(&self.checkout.root);
                if let RouteEffect::Misrouted { why, folder } =
                    self.targets.effect(&at_root, &client.folder)
                {
                    ui::warn(
                        if folder.as_deref().is_some_and(|it| self.is_withheld(it)) {
                            format!("memory goes to {WITHHELD}")
                        } else {
                            why
                        },
                    );
                    if self.checkout.destinations() != [client.folder]
                        || self.resolution.candidates.len() < 2
                    {
                        ui::hint(format!(
                            "to mend the route: memroute assign {} {root}",
                            client.name.argument()
                        ));
                    }
                }
            }
            (_, None) => ui::hint("to give it a client: memroute assign CLIENT"),
        }
    }
}
