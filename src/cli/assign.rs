use std::path::PathBuf;

use rayon::prelude::*;

use super::changing::Changing;
use super::ui::{self, GOOD, Line};
use super::{Outcome, completions, place};
use crate::claude::{Config, Launch, RouteEffect, Surroundings, TargetVersions};
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::git::visibility;
use crate::owner::Owners;
use crate::route::{Account, Assigned, Checkout, Choices, LocalFile, Planner, hook_entry};
use crate::store::{Client, ClientName, State, Store};
use crate::text::count;

/// Route checkouts to a client's memory folder
///
/// It writes the route into .claude/settings.local.json of the repo, its worktrees and its
/// submodules, has git ignore that file, and moves the notes that the repo already has to the
/// client. The store and the client are created on first use. It exits 1 if something, such as a
/// variable in your shell, overrides the route.
#[derive(clap::Args)]
pub struct Args {
    /// The client, in any script; on a terminal, leave it out to pick one
    #[arg(add = completions::clients())]
    client: Option<ClientName>,
    /// The checkouts [default: the current one]
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
    paths: Vec<PathBuf>,
    /// Leave the checkout's existing notes where they are, now and later
    #[arg(long)]
    no_import: bool,
    /// Take over the folder that the checkout was routed to by hand, whatever it is called
    #[arg(long, conflicts_with = "no_import")]
    adopt: bool,
    /// Leave out the hooks that guard prompts and tool calls
    #[arg(long, overrides_with = "guards")]
    no_guards: bool,
    /// Put the guards back after --no-guards
    #[arg(long)]
    guards: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let store = Store::open(&state)?;
    let checkouts = place::checkouts(&args.paths)?;
    let name = choose(args, &store)?;
    let is_first = !state.has_assignments();
    let outcome = assign(args, &state, &name, &checkouts)?;
    if is_first {
        super::hooks::offer(&state, args.changing)?;
    }
    Ok(outcome)
}

fn assign(
    args: &Args,
    state: &State,
    name: &ClientName,
    checkouts: &[Checkout],
) -> Result<Outcome> {
    let guards = (args.guards || args.no_guards).then_some(args.guards);
    let choices = Choices {
        no_import: args.no_import,
        guards,
        adopt: args.adopt,
    };
    let done = args.changing.carry_out(state, "assign", || {
        let mut planner = Planner::new(state)?;
        let client = planner.store.find_or_add(name, &mut planner.plan)?;
        let assigned = planner.assign(checkouts, &client, choices)?;
        for error in assigned.skipped.iter().filter(|_| args.changing.dry_run) {
            planner.plan.remark(format!("not routed: {error}"));
        }
        Ok((planner.finish()?, (client, assigned)))
    })?;
    let Some((client, assigned)) = done else {
        return Ok(Outcome::Fine);
    };
    Account::remember_current(state)?;
    hook_entry::make_findable(state);

    let mut outcome = confirm_routes(&client, &assigned)?;
    let left_out = unrouted_below(state, checkouts, assigned.changed)?;
    if !left_out.is_empty() && offer(args, &client, checkouts, &left_out)? {
        outcome = outcome.and(assign(args, state, name, &left_out)?);
    }
    Ok(outcome)
}

fn choose(args: &Args, store: &Store) -> Result<ClientName> {
    let Some(name) = &args.client else {
        return pick(store);
    };
    if ui::is_interactive()
        && !args.changing.yes
        && store.find(name)?.is_none()
        && let Some(known) = store.lookalike(name)
    {
        let answers = [
            format!("No, I meant {}", known.name),
            format!("Yes, create {name}"),
        ];
        let meant_known = ui::pick(&format!("Is {name} a new client?"), &answers)? == 0;
        return Ok(if meant_known {
            known.name
        } else {
            name.clone()
        });
    }
    Ok(name.clone())
}

fn pick(store: &Store) -> Result<ClientName> {
    if !ui::is_interactive() {
        return Err(Error::new("no client was named").hint("run `memroute assign CLIENT`"));
    }
    let mut names: Vec<ClientName> = store.clients().map(|client| client.name).collect();
    let items: Vec<String> = names
        .iter()
        .map(ToString::to_string)
        .chain(["(a new client)".into()])
        .collect();
    match if names.is_empty() {
        0
    } else {
        ui::pick("Client", &items)?
    } {
        known if known < names.len() => Ok(names.swap_remove(known)),
        _ => ui::input("Name of the new client")?.parse(),
    }
}

/// Says "routed" only when git hides each route and Claude Code would obey it.
fn confirm_routes(client: &Client, assigned: &Assigned) -> Result<Outcome> {
    let (targets, surroundings) = (
        TargetVersions::current(),
        Surroundings::observe(Config::current()?)
            .outside_claude_code()
            .launched(Launch::Print),
    );
    let fault = |checkout: &Checkout| {
        if let Some((repo, file)) = LocalFile::of(checkout).seen_by.filter(|_| assigned.changed)
            && visibility::ask_git(&repo, &file)? != visibility::Verdict::Ignored
        {
            return Err(Error::new(format!("git does not ignore {}", show(&file)))
                .hint("run `memroute undo`"));
        }
        let root = show(&checkout.root);
        match targets.effect(&surroundings.at(&checkout.root), &client.folder) {
            RouteEffect::Routed => Ok(()),
            RouteEffect::Misrouted { why, .. } => Err(Error::new(format!(
                "the route of {root} has no effect: {why}"
            ))
            .hint(format!(
                "`memroute status {}` shows every layer",
                argument(&checkout.root)
            ))),
            RouteEffect::Unchecked(why) => Err(Error::new(format!(
                "the route of {root} is unchecked: {why}"
            ))),
        }
    };
    let mut faults = assigned.skipped.clone();
    faults.par_extend(
        assigned
            .checkouts
            .par_iter()
            .with_min_len(4)
            .filter_map(|checkout| fault(checkout).err()),
    );
    faults.iter().for_each(ui::problem);
    if let Some(warning) = targets.newest().print_only_warning() {
        ui::warn(warning);
    }
    if faults.is_empty() {
        let word = if assigned.changed {
            "Routed"
        } else {
            "Already routed"
        };
        ui::say(Line::styled(GOOD, word).then(format!(
            " to {}: {}",
            client.name,
            show(&client.folder)
        )));
        if assigned.changed {
            ui::note("restart Claude Code if it is open there: it reads a route only at its start");
        }
    }
    Ok(Outcome::fine_if(faults.is_empty()))
}

/// Nested repos are looked for when a route is new; a plain folder's repos, always.
fn unrouted_below(state: &State, checkouts: &[Checkout], changed: bool) -> Result<Vec<Checkout>> {
    let owners = Owners::new(&Store::open(state)?);
    let mut unrouted = Vec::new();
    for nested in checkouts
        .iter()
        .filter(|it| changed || it.repo.is_none())
        .flat_map(Checkout::repos_below)
    {
        if owners.of(&nested)?.awaits_assignment() {
            unrouted.push(nested);
        }
    }
    Ok(unrouted)
}

/// `--yes` does not answer this: whose a repo is must be said, not assumed.
fn offer(
    args: &Args,
    client: &Client,
    checkouts: &[Checkout],
    nested: &[Checkout],
) -> Result<bool> {
    ui::note(format!(
        "{} inside will not inherit this route:",
        count(nested.len(), "repo")
    ));
    nested
        .iter()
        .for_each(|it| ui::aside(format!("  {}", show(&it.root))));
    let in_plain_folder = checkouts.iter().any(|it| it.repo.is_none());
    if in_plain_folder
        && !args.changing.yes
        && ui::confirm(&format!("Assign them to {} too?", client.name), false)?
    {
        return Ok(true);
    }
    let paths: Vec<String> = nested.iter().map(|it| argument(&it.root)).collect();
    ui::hint(format!(
        "to route them too: memroute assign {} {}",
        client.name.argument(),
        paths.join(" ")
    ));
    Ok(false)
}
