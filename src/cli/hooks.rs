//! `memroute hooks install` and `uninstall`.

use super::changing::Changing;
use super::{Outcome, ui};
use crate::error::Result;
use crate::hooks::install;
use crate::plan::Plan;
use crate::route::Account;
use crate::store::State;

/// Let Claude Code sync notes and route new clones by itself
#[derive(clap::Subcommand)]
pub enum Verb {
    /// Add the sync hooks to your Claude Code settings
    ///
    /// At its start, Claude Code then pulls the checkout's client, routes a clone that an identity or
    /// a rule gives to one client, and repairs a lost route. After a turn that changed notes, and at its
    /// end, it syncs in the background. Every config folder that memroute has seen gets the hooks.
    Install(Changing),
    /// Take the sync hooks out again. The guards in each checkout stay
    Uninstall(Changing),
}

pub fn run(verb: &Verb) -> Result<Outcome> {
    let state = State::locate()?;
    match verb {
        Verb::Install(changing) => add(&state, *changing)?,
        Verb::Uninstall(changing) => {
            let was_empty = changing.carry_out(&state, "hooks uninstall", || {
                install::uninstall(&state).map(with_emptiness)
            })?;
            if was_empty == Some(true) {
                ui::say("The sync hooks are not installed.");
            }
        }
    }
    Ok(Outcome::Fine)
}

/// Pairs a plan with whether it has no steps.
fn with_emptiness(plan: Plan) -> (Plan, bool) {
    let is_empty = plan.steps.is_empty();
    (plan, is_empty)
}

fn add(state: &State, changing: Changing) -> Result<()> {
    let done = changing.carry_out(state, "hooks install", || {
        let mut plan = Plan::default();
        install::install(state, &mut plan)?;
        Ok(with_emptiness(plan))
    })?;
    let Some(were_there) = done else {
        return Ok(());
    };
    if were_there {
        ui::say("The sync hooks are already installed.");
    }
    Account::remember_current(state)
}

/// Offers the hooks on a terminal. `--yes` is not taken as consent to edit the user's settings.
pub fn offer(state: &State, changing: Changing) -> Result<()> {
    let question = "Install hooks, so that Claude Code syncs notes and routes new clones?";
    if changing.dry_run || changing.yes || !ui::is_interactive() || install::is_installed()? {
        return Ok(());
    }
    if ui::confirm(question, true)? {
        return add(state, changing);
    }
    ui::hint("`memroute hooks install` adds them later");
    Ok(())
}
