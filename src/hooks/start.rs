//! At the start of a session.

use super::{Call, Reply, upkeep, window};
use crate::error::Result;
use crate::plan::journal::Author;

pub(super) fn run(call: &Call) -> Result<Reply> {
    let draft = upkeep::plan(call)?;
    if !call.is_known() && draft.1.client.is_none() {
        return Ok(Reply::default());
    }
    // What was loaded goes on record before the route changes.
    window::open(call)?;
    let (_, upkeep) = call.state.journal().apply(Some(Author::Hook), draft, || upkeep::plan(call))?;
    Ok(Reply { for_user: upkeep.messages, ..Reply::default() })
}
