//! `memroute setup`.

mod edit;
mod table;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::changing::Changing;
use super::ui::{self, GOOD, Line};
use super::{Outcome, place};
use crate::client::assign::check_routes;
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::plan::Plan;
use crate::plan::journal::Author;
use crate::route::Account;
use crate::route::status::ROOT_ONLY_ON_WINDOWS;
use crate::setup::{self, Proposal, SetUp};
use crate::store::State;
use crate::text::count;

/// Find your repos, group them by client, and route them all
///
/// It finds the repos where Claude Code has been used, and proposes clients from their remotes,
/// their folders, routes made by hand and Claude Code's config folders. You can rename, merge or
/// skip a client before you agree. It then routes the repos, imports their notes, adds rules for
/// later clones, installs the hooks and runs `doctor`. One `memroute undo` reverses it. Run again,
/// it shows only what is new.
#[derive(clap::Args)]
pub struct Args {
    /// The folders to search [default: your home folder]
    #[arg(value_name = "ROOT", value_hint = clap::ValueHint::DirPath)]
    roots: Vec<PathBuf>,
    /// Show the proposal, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Ask nothing, and set up only the repos whose client is certain
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let mut roots = Vec::new();
    if !args.roots.is_empty() {
        roots = place::folders(&args.roots)?;
    }
    let (mut proposal, mut errors) =
        ui::while_showing("looking for repos", || setup::propose(&state, &roots))?;
    let guesses = if args.yes {
        proposal.remove_guesses()
    } else {
        Vec::new()
    };
    table::print(&proposal, args.dry_run)?;
    if !guesses.is_empty() {
        table::print_guesses(&guesses);
    }
    if !args.dry_run && !args.yes && !proposal.groups.is_empty() {
        edit::until_agreed(&mut proposal)?;
    }

    let set_up = carry_out(args, &state, &mut proposal)?;
    errors.extend(set_up.left_out.iter().cloned());
    if args.dry_run {
        errors.iter().for_each(ui::problem);
        return Ok(Outcome::Fine);
    }
    for (client, assigned) in &set_up.clients {
        errors.extend(check_routes(client, assigned)?);
    }
    errors.iter().for_each(ui::problem);

    let mut outcome = Outcome::fine_if(errors.is_empty());
    if !set_up.clients.is_empty() && !args.yes {
        outcome = outcome.and(super::init::offer_remote(&state)?);
    }
    if !set_up.clients.is_empty() || set_up.installs_hooks {
        ui::say("");
    }
    Ok(outcome.and(super::doctor::report_on(&state, &roots)?))
}

/// Applies the proposal. Unlike other commands, it sums the steps up, since there can be thousands.
fn carry_out(args: &Args, state: &State, proposal: &mut Proposal) -> Result<SetUp> {
    let (plan, set_up) = plan_until_agreed(args, state, proposal)?;
    let make_plan = || setup::plan(state, proposal);
    if args.dry_run {
        print_summary(&set_up, ["Would route", "Would install"]);
        plan.remarks.iter().for_each(ui::note);
        return Ok(set_up);
    }

    let changing = Changing {
        dry_run: false,
        yes: args.yes,
    };
    if set_up.clients.is_empty() && set_up.installs_hooks && !changing.yes {
        super::hooks::offer(state, changing)?;
        return Ok(set_up);
    }
    let author = Some(Author::Command("setup".into()));
    let (plan, set_up) = ui::while_showing("writing routes and moving notes", || {
        state.journal().apply(author, (plan, set_up), make_plan)
    })?;
    print_summary(&set_up, ["Routed", "Installed"]);
    plan.remarks.iter().for_each(ui::note);
    if !plan.is_empty() {
        Account::remember_current(state)?;
        ui::note("restart Claude Code where it is open. `memroute undo` reverses all of this");
        if cfg!(windows) {
            ui::note(ROOT_ONLY_ON_WINDOWS);
        }
    }
    Ok(set_up)
}

/// Asks what is open about single repos, and plans again without those that get no yes. `--yes`
/// answers none of these, since it is only for what is certain.
fn plan_until_agreed(args: &Args, state: &State, proposal: &mut Proposal) -> Result<(Plan, SetUp)> {
    let mut agreed = HashSet::new();
    loop {
        let (plan, set_up) = ui::while_showing("planning", || setup::plan(state, proposal))?;
        let mut declined = BTreeSet::new();
        for (root, question) in &set_up.questions {
            if args.dry_run || agreed.contains(&question.id) {
                continue;
            }
            if !args.yes && ui::confirm(&question.text, false)? {
                agreed.insert(question.id.clone());
            } else {
                declined.insert(root);
            }
        }
        if declined.is_empty() {
            return Ok((plan, set_up));
        }
        for root in declined {
            table::print_left_out(root, "its notes need a decision of their own");
            proposal.remove_repo(root);
        }
    }
}

fn print_summary(set_up: &SetUp, [route, install]: [&str; 2]) {
    if let Some((client, _)) = set_up.clients.first() {
        ui::say(Line::styled(GOOD, route).then(format!(
            " {} to {}, whose notes are kept in {}",
            count(set_up.repos, "repo"),
            count(set_up.clients.len(), "client"),
            show(client.folder.parent().unwrap_or(&client.folder)),
        )));
    }
    if set_up.installs_hooks {
        ui::say(
            Line::styled(GOOD, install).then(" the hooks that sync notes and route new clones"),
        );
    }
}

fn needs_confirmation() -> Error {
    Error::new("this needs a confirmation")
        .hint("run it on a terminal, or pass --yes to set up the repos whose client is certain")
}
