//! Which memory each running Claude Code has loaded.
//!
//! Claude Code reads a route once, at its start, so later the files on disk do not tell. A *window*
//! is one Claude Code process. Its record is written by the first hook that runs in it, and what it
//! has loaded never changes. `/clear`, `/resume` and compaction start a new session in the same
//! window, and change only which conversation it holds.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::protocol::{Input, Source};
use super::{Call, conversation, parent};
use crate::claude::{
    Config, Key, Launch, Layers, Resolution, Scope, Surroundings, TargetVersions, Version,
};
use crate::error::Result;
use crate::fs::path::{argument, real};
use crate::fs::spelling::same;
use crate::fs::{self, Digest, Lock};
use crate::route::{Account, hook_entry};
use crate::store::{ClientId, State, inventory};

/// Longer than anyone keeps a window open.
const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);
const PRUNED_EVERY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// How far the clock may have been corrected while a window was open.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(60);

/// One running Claude Code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Window {
    session: String,
    /// The memory folder, with links resolved. `None` when memory is off.
    pub loaded: Option<PathBuf>,
    /// Why that was not the folder of the checkout's client. It names no folder of another client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// Whether the checkout had an assignment when the window started.
    #[serde(default)]
    pub was_assigned: bool,
    #[serde(default)]
    pub route_hook: RouteHook,
    /// The client of the conversation that it took up. Some versions give a fork a new id silently.
    pub resumed: Option<ClientId>,
}

/// Whether the hook that a route runs at the start has run in a window. If it should have and has
/// not, Claude Code has not loaded the route, for whatever reason.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RouteHook {
    /// The route had no guards at the start, or memroute did not see the start.
    #[default]
    NotExpected,
    Awaited,
    Ran,
}

#[derive(Serialize, Deserialize)]
struct Pruned {
    time: Timestamp,
}

impl Window {
    /// Whether its memory is in `folder`.
    pub fn has_loaded(&self, folder: &Path) -> bool {
        let loaded = self.loaded.as_deref();
        loaded.is_some_and(|loaded| loaded == folder || same(loaded, &real(folder)))
    }
}

fn window_file(state: &State, input: &Input, start: &Path) -> PathBuf {
    let process = parent::key().unwrap_or_else(|| input.session_id.clone());
    let digest = Digest::of(format!("{process}:{}", start.display()));
    state
        .path(inventory::WINDOWS)
        .join(format!("{digest:.32}.json"))
}

/// The record of the window that runs this hook.
pub(super) fn recorded(state: &State, input: &Input, start: &Path) -> Option<Window> {
    state.load(&window_file(state, input, start))
}

/// Records the window at the start of a session. Two hooks may call this at once. The first record
/// stands, because the other hook may have repaired the route in between.
pub(super) fn open(call: &Call) -> Result<Window> {
    let is_awaited =
        Launch::is_by_claude_code() && hook_entry::has_guards(&call.checkout.local_settings());
    record(
        call,
        if is_awaited {
            RouteHook::Awaited
        } else {
            RouteHook::NotExpected
        },
    )
}

/// Like [`open`], from the hook that is part of the route.
pub(super) fn open_for_route(call: &Call) -> Result<Window> {
    record(call, RouteHook::Ran)
}

/// The window of a Claude Code that started before the guards arrived, recorded if that is possible.
pub(super) fn open_late(call: &Call) -> Result<Window> {
    record(call, RouteHook::NotExpected).or_else(|_| observe(call, RouteHook::NotExpected))
}

fn record(call: &Call, route_hook: RouteHook) -> Result<Window> {
    let (state, input) = (&call.state, call.input);
    let file = window_file(state, input, &call.start);
    let _lock = Lock::acquire(&state.path(inventory::WINDOWS_LOCK))?;
    let known = state
        .load(&file)
        .filter(|known| is_this_window(known, &file, input));

    let mut window = match &known {
        Some(known) => known.clone(),
        None => observe(call, route_hook)?,
    };
    if route_hook == RouteHook::Ran {
        window.route_hook = route_hook;
    }
    window.session.clone_from(&input.session_id);
    match input.source {
        Source::Startup | Source::Clear => window.resumed = None,
        Source::Compact => {}
        Source::Resume | Source::Fork => window.resumed = conversation::origin(call),
    }
    if known.as_ref() != Some(&window) {
        state.save(&file, &window)?;
    }
    Account::remember_current(state)?;
    prune(state)?;
    record_conversation(call, &window)?;
    Ok(window)
}

/// Whether a record is from this process, and not from an earlier one that had the same id.
fn is_this_window(known: &Window, file: &Path, input: &Input) -> bool {
    let process_age = || parent::process()?.age();
    let is_older_than_process = || match (file_age(file), process_age()) {
        (Some(record), Some(process)) => record > process + CLOCK_TOLERANCE,
        _ => known.session != input.session_id,
    };
    match input.source {
        Source::Startup => known.session == input.session_id,
        Source::Resume | Source::Fork => !is_older_than_process(),
        Source::Clear | Source::Compact => true,
    }
}

fn file_age(file: &Path) -> Option<Duration> {
    let modified = file.metadata().ok()?.modified().ok()?;
    Some(modified.elapsed().unwrap_or_default())
}

/// The window as the files on disk describe it at this moment.
fn observe(call: &Call, route_hook: RouteHook) -> Result<Window> {
    let surroundings = Surroundings::observe(Config::current()?);
    let layers = surroundings.at(&call.start);
    let version = TargetVersions::current().newest();
    let resolution = layers.resolve(version);
    let loaded = resolution.folder.as_deref().map(real);
    let wanted = call.ownership.client().map(|client| real(&client.folder));
    let cause = if wanted.is_some() && loaded != wanted {
        Some(cause(call, &layers, &resolution, version))
    } else {
        None
    };
    Ok(Window {
        session: call.input.session_id.clone(),
        loaded,
        cause,
        was_assigned: call.ownership.assignment().is_some() || call.ownership.is_run_only(),
        route_hook,
        resumed: None,
    })
}

/// The memory folder of a Claude Code that started in `start` at this moment.
pub(super) fn resolve(start: &Path) -> Result<Option<PathBuf>> {
    let surroundings = Surroundings::observe(Config::current()?);
    let layers = surroundings.at(start);
    let resolution = layers.resolve(TargetVersions::current().newest());
    Ok(resolution.folder.as_deref().map(real))
}

/// Why the client's folder was not loaded, and what to do about it.
fn cause(call: &Call, layers: &Layers, resolution: &Resolution, version: Version) -> String {
    let root = argument(&call.checkout.root);
    if call.ownership.is_run_only() && layers.surroundings.launch != Launch::Run {
        return "Only `memroute run` routes this checkout. Use that".into();
    }
    if let Some(error) = layers.own.iter().find_map(|layer| layer.fault(version)) {
        return format!("{error}. Correct that file");
    }
    if layers.surroundings.launch.ignores_routes(version)
        && let Some(warning) = version.print_only_warning()
    {
        return warning;
    }
    match resolution.winner() {
        Some(winner) if matches!(winner.layer.scope, Scope::Local | Scope::MainLocal) => format!(
            "The route in {} led elsewhere. If `memroute status` still says so, run \
             `memroute doctor --fix {root}`",
            winner.layer
        ),
        Some(winner) if winner.key == Key::Override || winner.key == Key::Setting => {
            format!("{winner} overrides the route. Remove it")
        }
        _ if call.checkout.destinations().is_empty() => format!(
            "The checkout had no route. If `memroute status` still says so, run \
             `memroute doctor --fix {root}`"
        ),
        _ if call.start != call.checkout.root => format!(
            "Claude Code {version} does not read the route from this subfolder. Use `memroute run`, \
             or go to {root}"
        ),
        _ => format!("Claude Code {version} ignored the route. Run `memroute doctor {root}`"),
    }
}

/// The client of the window's conversation, on record or not.
pub(super) fn conversation_client(call: &Call, window: &Window) -> Option<ClientId> {
    conversation::client_of(&call.state, &call.input.session_id)
        .or_else(|| window.resumed.clone())
        .or_else(|| call.store.id_at(window.loaded.as_ref()?))
        .or_else(|| call.ownership.client_id().cloned())
}

/// Records the conversation's client, the first time that it has one.
pub(super) fn record_conversation(call: &Call, window: &Window) -> Result<()> {
    match conversation_client(call, window) {
        Some(client) => conversation::record(&call.state, call.input, client),
        None => Ok(()),
    }
}

/// Drops old records. A conversation's record stays for as long as it can be resumed.
fn prune(state: &State) -> Result<()> {
    let now = Timestamp::now();
    let last_time = state.path(inventory::LAST_PRUNED);
    if let Some(Pruned { time }) = state.load(&last_time)
        && now.duration_since(time) < PRUNED_EVERY
    {
        return Ok(());
    }
    for folder in [inventory::WINDOWS, inventory::CONVERSATIONS] {
        for file in fs::tree::children(&state.path(folder))? {
            if file_age(&file).is_some_and(|age| age > KEPT_FOR)
                && !conversation::can_be_resumed(state, &file)
            {
                fs::remove(&file)?;
            }
        }
    }
    state.save(&last_time, &Pruned { time: now })
}
