//! Which memory each running Claude Code has loaded, and whose each conversation is.
//!
//! A route is read once, at the start, so the files on disk say nothing about either later on.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Call;
use super::protocol::Source;
use crate::claude::{Config, Surroundings};
use crate::error::Result;
use crate::fs::path::real;
use crate::fs::{self, Digest, Lock, record};
use crate::process;
use crate::route::{Account, Judge};
use crate::store::{ClientId, State};

/// Longer than anyone keeps a window open.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(90 * 24);
const PRUNED_EVERY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// It is a UUID.
const SESSION_ID_CHARS: usize = 36;

/// One running Claude Code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Window {
    session: String,
    /// `None` when memory is off.
    pub loaded: Option<PathBuf>,
    /// The client of the conversation that it took up. Some versions give a fork a new id in silence.
    pub resumed: Option<ClientId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Conversation {
    client: ClientId,
    transcript: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Pruned {
    time: Timestamp,
}

/// Hooks are children of Claude Code, so their parent tells one window from another.
#[cfg(unix)]
fn window_file(call: &Call) -> String {
    let key = format!(
        "{}:{}",
        std::os::unix::process::parent_id(),
        call.start.display()
    );
    format!("windows/{:.32}.json", Digest::of(key))
}

/// A shell stands between Claude Code and its hooks here, so the session stands for the window.
#[cfg(not(unix))]
fn window_file(call: &Call) -> String {
    let key = std::env::var("CLAUDE_PID").unwrap_or_else(|_| call.input.session_id.clone());
    format!(
        "windows/{:.32}.json",
        Digest::of(format!("{key}:{}", call.start.display()))
    )
}

fn conversation_file(session: &str) -> String {
    format!("conversations/{:.32}.json", Digest::of(session))
}

/// The client that a conversation began under.
pub fn client_of(state: &State, session: &str) -> Option<ClientId> {
    state
        .observation(&conversation_file(session))
        .map(|conversation: Conversation| conversation.client)
}

/// Records the window at the start of a session. Two hooks may call this at once, and the first
/// record stands, since the other hook may have mended the route in between.
pub(super) fn open(call: &Call) -> Result<Window> {
    let (state, input) = (&call.state, call.input);
    let _lock = Lock::acquire(&state.dir.join("windows.lock"))?;
    let known = recorded(call);
    // A process id comes round again, so a new session trusts only a record of its own.
    let same_window =
        |known: &Window| input.source != Source::Startup || known.session == input.session_id;
    let loaded = known
        .as_ref()
        .filter(|known| same_window(known))
        .map(|known| known.loaded.clone());
    let resumed = match input.source {
        Source::Startup | Source::Clear => None,
        Source::Compact => known.as_ref().and_then(|known| known.resumed.clone()),
        Source::Resume | Source::Fork => client_of(state, &input.session_id)
            .or_else(|| forked_from(call))
            .or_else(|| former_client(call)),
    };
    let window = Window {
        session: input.session_id.clone(),
        loaded: loaded.map_or_else(|| resolve(call), Ok)?,
        resumed,
    };
    if known.as_ref() != Some(&window) {
        state.observe(&window_file(call), &window)?;
    }
    Account::remember_current(state)?;
    prune(state)?;
    note_conversation(call, &window).map(|_| window)
}

/// Claude Code tells no hook what a fork came from, but its command line may name the conversation.
fn forked_from(call: &Call) -> Option<ClientId> {
    let line = (call.input.source == Source::Fork).then(process::parent_command_line)??;
    let words = line.split(|it: char| !it.is_ascii_alphanumeric() && it != '-');
    words
        .filter(|word| word.len() == SESSION_ID_CHARS)
        .find_map(|session| client_of(&call.state, session))
}

/// Whose a conversation is that has no record, such as a fork: the former client's, unless it is
/// known to be younger than the assignment.
fn former_client(call: &Call) -> Option<ClientId> {
    let assignment = call.ownership.assignment()?;
    let idle = call
        .input
        .seconds_since_last_response
        .and_then(|it| SignedDuration::try_from_secs_f64(it + 1.0).ok());
    let born = || fs::created_at(&call.input.transcript_path.as_ref()?.metadata().ok()?);
    let witnessed = born().or_else(|| Timestamp::now().checked_sub(idle?).ok());
    assignment
        .former_client
        .clone()
        .filter(|_| witnessed.is_none_or(|time| time < assignment.since))
}

/// The window as it started.
pub(super) fn recorded(call: &Call) -> Option<Window> {
    call.state.observation(&window_file(call))
}

pub(super) fn resolve(call: &Call) -> Result<Option<PathBuf>> {
    let surroundings = Surroundings::observe(Config::current()?);
    Ok(surroundings
        .at(&call.start)
        .resolve(Judge::current().foremost())
        .folder
        .as_deref()
        .map(real))
}

/// The conversation's client, which is recorded the first time that it has one.
pub(super) fn note_conversation(call: &Call, window: &Window) -> Result<Option<ClientId>> {
    let (state, session) = (&call.state, &call.input.session_id);
    if let Some(client) = client_of(state, session) {
        return Ok(Some(client));
    }
    let store = state.find_store()?;
    let loaded = window
        .loaded
        .as_ref()
        .and_then(|folder| ClientId::holding(&store, folder));
    let client = window
        .resumed
        .clone()
        .or(loaded)
        .or_else(|| call.ownership.client().cloned());
    if let Some(client) = client.clone().filter(|_| !session.is_empty()) {
        state.observe(
            &conversation_file(session),
            &Conversation {
                client,
                transcript: call.input.transcript_path.clone(),
            },
        )?;
    }
    Ok(client)
}

/// Drops old records. A conversation's stays for as long as it can be resumed.
fn prune(state: &State) -> Result<()> {
    let now = Timestamp::now();
    if state
        .observation("pruned.json")
        .is_some_and(|last: Pruned| now.duration_since(last.time) < PRUNED_EVERY)
    {
        return Ok(());
    }
    for folder in ["windows", "conversations"] {
        for file in fs::tree::children(&state.dir.join(folder))? {
            let age = file
                .metadata()
                .and_then(|it| it.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            let transcript = || record::load::<Conversation>(&file).ok()??.transcript;
            if age.is_some_and(|age| age > KEPT_FOR.unsigned_abs())
                && !transcript().is_some_and(|it| it.exists())
            {
                fs::remove(&file)?;
            }
        }
    }
    state.observe("pruned.json", &Pruned { time: now })
}
