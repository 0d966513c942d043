//! Hands the model the user's personal notes, at each start and again after `/clear` and compaction.

use super::index::SUBAGENTS_WITHOUT_INDEX;
use super::{Call, Reply};
use crate::error::Result;
use crate::personal::{self, PersonalNotes};
use crate::text::{count, listed, printable};

const MAX_NAMED: usize = 5;

/// `number` counts the messages from 1.
pub(super) fn for_subagent(call: &Call, number: u8) -> Result<Reply> {
    if SUBAGENTS_WITHOUT_INDEX.contains(&call.input.agent_type.as_str()) {
        return Ok(Reply::default());
    }
    Ok(Reply {
        for_model: PersonalNotes::load(&call.store)?.message(number.into()),
        ..Reply::default()
    })
}

/// The first hook of a session also tells the user what is new.
pub(super) fn for_session(call: &Call, number: u8) -> Result<Reply> {
    let notes = PersonalNotes::load(&call.store)?;
    let mut reply = Reply {
        for_model: notes.message(number.into()),
        ..Reply::default()
    };
    if number != 1 || notes.notes.is_empty() {
        return Ok(reply);
    }

    let news = personal::take_news(&call.state, &notes)?;
    if !news.is_empty() {
        let mut names: Vec<String> = (news.iter().take(MAX_NAMED))
            .map(|name| printable(name).into_owned())
            .collect();
        if news.len() > MAX_NAMED {
            names.push(format!("{} more", news.len() - MAX_NAMED));
        }
        reply.for_user.push(format!(
            "new or changed among your personal notes, which load for every client: {}",
            listed(names)
        ));
    }
    // The name of such a note, or the reason, could name a client.
    let refused = notes.notes.len() - notes.loaded().count();
    if refused > 0 && !call.input.source.continues_window() {
        reply.for_user.push(format!(
            "{} did not load; run `memroute notes list --personal` in your own terminal to see why",
            count(refused, "personal note")
        ));
    }
    Ok(reply)
}
