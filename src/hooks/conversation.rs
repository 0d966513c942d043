//! Which client each conversation belongs to, so that none goes on under another client.
//!
//! A conversation's record is written the first time that it has a client, and never changes. A
//! resumed conversation keeps its id, and so its record. A fork gets a new id, and Claude Code does
//! not say what it was forked from, so [`origin`] works that out.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::protocol::{Input, Source};
use super::{Call, parent};
use crate::error::Result;
use crate::fs;
pub use crate::store::conversations::client_of;
use crate::store::conversations::{self, Conversation};
use crate::store::{ClientId, State, inventory};

/// It is a UUID.
const SESSION_ID_CHARS: usize = 36;
/// How much of either end of a transcript is read.
const TRANSCRIPT_END_BYTES: u64 = 4 << 20;
/// How long after Claude Code measured a fork's age the hook may run.
const HOOK_DELAY: SignedDuration = SignedDuration::from_secs(3);

/// The parts of a line of a transcript that matter here.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TranscriptLine {
    #[serde(rename = "type", default)]
    kind: String,
    timestamp: Option<Timestamp>,
    forked_from: Option<ForkedFrom>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ForkedFrom {
    session_id: String,
}

/// Records the client of the hook's conversation, unless it has one.
pub(super) fn record(state: &State, input: &Input, client: ClientId) -> Result<()> {
    if input.session_id.is_empty() || client_of(state, &input.session_id).is_some() {
        return Ok(());
    }
    let conversation = Conversation {
        client,
        transcript: input.transcript_path.clone(),
    };
    state.save(
        &conversations::file(state, &input.session_id),
        &conversation,
    )
}

/// Whether `file` is the record of a conversation whose transcript is still there.
pub(super) fn can_be_resumed(state: &State, file: &Path) -> bool {
    let conversation: Option<Conversation> = state.load(file);
    let transcript = conversation.and_then(|conversation| conversation.transcript);
    transcript.is_some_and(|transcript| transcript.exists())
}

/// The client of the conversation that is being resumed or forked, by the best sign that there is.
pub(super) fn origin(call: &Call) -> Option<ClientId> {
    client_of(&call.state, &call.input.session_id)
        .or_else(|| named_in_transcript(call))
        .or_else(|| named_on_command_line(call))
        .or_else(|| matched_by_age(call))
        .or_else(|| former_client(call))
}

/// `/branch` writes the new transcript first, and marks its lines with the conversation they are from.
fn named_in_transcript(call: &Call) -> Option<ClientId> {
    let file = File::open(call.input.transcript_path.as_ref()?).ok()?;
    let source = lines_of(file.take(TRANSCRIPT_END_BYTES)).find_map(|line| line.forked_from)?;
    client_of(&call.state, &source.session_id)
}

/// As in `--resume ID --fork-session`. The command line of a window that has been open for a while
/// may name an earlier conversation, but there only `/branch` makes a fork.
fn named_on_command_line(call: &Call) -> Option<ClientId> {
    if call.input.source != Source::Fork {
        return None;
    }
    let line = parent::process()?.command_line()?;
    line.split(|character: char| !character.is_ascii_alphanumeric() && character != '-')
        .filter(|word| word.len() == SESSION_ID_CHARS)
        .find_map(|session| client_of(&call.state, session))
}

/// A fork that was chosen in the picker, or by its title, tells only how long ago the model last
/// answered. Returns another client, if one of their conversations had its last answer just then.
fn matched_by_age(call: &Call) -> Option<ClientId> {
    if call.input.source != Source::Fork {
        return None;
    }
    let period = last_answer_period(call.input)?;
    for file in fs::tree::children(&call.state.path(inventory::CONVERSATIONS)).ok()? {
        if let Some(Conversation {
            client,
            transcript: Some(transcript),
        }) = call.state.load(&file)
            && Some(&client) != call.ownership.client_id()
            && last_answer(&transcript, *period.start()).is_some_and(|time| period.contains(&time))
        {
            return Some(client);
        }
    }
    None
}

/// When the resumed conversation had its last answer. Claude Code gives the age in whole seconds.
fn last_answer_period(input: &Input) -> Option<RangeInclusive<Timestamp>> {
    let age = SignedDuration::try_from_secs_f64(input.seconds_since_last_response?).ok()?;
    let time = Timestamp::now().checked_sub(age).ok()?;
    let rounding = SignedDuration::from_secs(1);
    Some(time.checked_sub(rounding + HOOK_DELAY).ok()?..=time.checked_add(rounding).ok()?)
}

/// The time of a transcript's last answer. A file that has not changed `since` is not read.
fn last_answer(transcript: &Path, since: Timestamp) -> Option<Timestamp> {
    let metadata = transcript.metadata().ok()?;
    if Timestamp::try_from(metadata.modified().ok()?).ok()? < since {
        return None;
    }
    let mut file = File::open(transcript).ok()?;
    // The last answer is nearly always close to the end, and many transcripts may have to be read.
    for length in [64 << 10, TRANSCRIPT_END_BYTES] {
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(length)))
            .ok()?;
        if let Some(answer) = lines_of(&file)
            .filter(|line| line.kind == "assistant")
            .last()
        {
            return answer.timestamp;
        }
    }
    None
}

/// Lines that are cut off, or that have another form, are left out.
fn lines_of(transcript: impl Read) -> impl Iterator<Item = TranscriptLine> {
    let lines = BufReader::new(transcript)
        .split(b'\n')
        .map_while(|line| line.ok());
    lines.filter_map(|line| serde_json::from_slice(&line).ok())
}

/// A conversation without a record counts as the checkout's former client's, unless it is known to
/// be younger than the assignment.
fn former_client(call: &Call) -> Option<ClientId> {
    let assignment = call.ownership.assignment()?;
    let former = assignment.former_client.clone()?;
    match existed_at(call.input) {
        Some(time) if time >= assignment.since => None,
        _ => Some(former),
    }
}

/// The earliest time at which the resumed conversation is known to have existed.
fn existed_at(input: &Input) -> Option<Timestamp> {
    let transcript = input.transcript_path.as_ref();
    let metadata = transcript.and_then(|file| file.metadata().ok());
    if let Some(created) = metadata.as_ref().and_then(fs::created_at) {
        return Some(created);
    }
    last_answer_period(input)?
        .start()
        .checked_add(HOOK_DELAY)
        .ok()
}
