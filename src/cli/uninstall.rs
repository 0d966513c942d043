//! `memroute uninstall`.

use super::changing::Changing;
use super::{Outcome, ui};
use crate::client::late_notes;
use crate::error::Result;
use crate::fs::path::show;
use crate::plan::Topic;
use crate::route::Planner;
use crate::store::{State, Store};
use crate::uninstall::uninstall;

/// Take memroute out of this laptop, and give each repo its memory back
///
/// It removes every route, hook, ignore line and generated file. Each repo gets its own notes and a
/// copy of its client's, where Claude Code loads them without memroute. No note is deleted: the
/// store stays, and your other laptops are not affected. `memroute undo` reverses it.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let _no_sync = args.changing.hold_off_sync(&state)?;
    if !args.changing.dry_run {
        late_notes::collect(&state)?;
    }
    let done = args.changing.carry_out(&state, "uninstall", || {
        let mut planner = Planner::new(&state)?;
        let skipped = uninstall(&mut planner)?;
        let mut plan = planner.finish()?;
        let is_empty = plan.is_empty();
        if !is_empty {
            let id = Topic::Uninstall.about(state.data_dir());
            plan.ask(id, "Take memroute out of this laptop?");
        }
        Ok((plan, (is_empty, skipped)))
    })?;
    let Some((was_empty, skipped)) = done else {
        return Ok(Outcome::Fine);
    };
    if was_empty && skipped.is_empty() {
        ui::say("memroute has no routes or hooks on this laptop.");
    }
    let store = Store::open(&state)?;
    if store.exists() {
        ui::say(format!(
            "The store, with every note and its history, remains in {}",
            show(&store.root)
        ));
    }
    if !was_empty && skipped.is_empty() {
        ui::hint("restart each open Claude Code; then you can delete the memroute program");
    }
    skipped.iter().for_each(ui::problem);
    Ok(Outcome::fine_if(skipped.is_empty()))
}
