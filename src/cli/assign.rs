//! `memroute assign`.

use std::path::PathBuf;

use super::changing::Changing;
use super::ui::{self, GOOD, Line};
use super::{Outcome, completions, place, typo};
use crate::claude::TargetVersions;
use crate::client::assign::{self, Assigned, Choices};
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::owner::Checkout;
use crate::route::devcontainer::MissingMount;
use crate::route::status::ROOT_ONLY_ON_WINDOWS;
use crate::route::{Account, Planner};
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
    /// Change no file in the checkout; only `memroute run` will route it
    #[arg(long, conflicts_with = "adopt")]
    run_only: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let store = Store::open(&state)?;
    let folders = place::folders(&args.paths)?;
    let name = choose(args, &store)?;
    let is_first = !state.has_assignments();
    let outcome = assign_folders(args, &state, &name, &folders)?;
    if is_first {
        super::hooks::offer(&state, args.changing)?;
    }
    Ok(outcome)
}

fn assign_folders(
    args: &Args,
    state: &State,
    name: &ClientName,
    folders: &[PathBuf],
) -> Result<Outcome> {
    let checkouts: Vec<_> = folders
        .iter()
        .map(|folder| Checkout::containing(folder))
        .collect();
    let choices = Choices {
        no_import: args.no_import,
        guards: (args.guards || args.no_guards).then_some(args.guards),
        adopt: args.adopt,
        named_only: false,
        run_only: args.run_only,
    };
    let done = args.changing.carry_out(state, "assign", || {
        let mut planner = Planner::new(state)?;
        let client = planner.store.find_or_add(name, &mut planner.plan)?;
        for folder in folders {
            assign::confirm_whole_repo(&mut planner, folder, !args.paths.is_empty(), &client)?;
        }
        let assigned = assign::assign(&mut planner, &checkouts, &client, choices)?;
        if args.changing.dry_run {
            for error in &assigned.skipped {
                planner.plan.remark(format!("not routed: {error}"));
            }
        }
        Ok((planner.finish()?, (client, assigned)))
    })?;
    let Some((client, assigned)) = done else {
        return Ok(Outcome::Fine);
    };
    Account::remember_current(state)?;

    let mut outcome = report(args, &client, &assigned)?;
    let nested = assign::unassigned_below(&Store::open(state)?, &checkouts, &assigned)?;
    if !nested.is_empty() && offer(args, &client, &checkouts, &nested)? {
        let roots: Vec<_> = nested.into_iter().map(|checkout| checkout.root).collect();
        outcome = outcome.and(assign_folders(args, state, name, &roots)?);
    }
    Ok(outcome)
}

fn choose(args: &Args, store: &Store) -> Result<ClientName> {
    let Some(name) = &args.client else {
        return pick(store);
    };
    Ok(typo::ask(store, name, args.changing)?.unwrap_or_else(|| name.clone()))
}

fn pick(store: &Store) -> Result<ClientName> {
    if !ui::is_interactive() {
        return Err(Error::new("no client was named").hint("run `memroute assign CLIENT`"));
    }
    let mut names: Vec<ClientName> = store.clients().map(|client| client.name).collect();
    if !names.is_empty() {
        let mut items: Vec<String> = names.iter().map(ToString::to_string).collect();
        items.push("(a new client)".into());
        let picked = ui::pick("Client", &items)?;
        if picked < names.len() {
            return Ok(names.swap_remove(picked));
        }
    }
    ui::input("Name of the new client")?.parse()
}

/// Says "routed" only when git ignores each route and Claude Code would obey it.
fn report(args: &Args, client: &Client, assigned: &Assigned) -> Result<Outcome> {
    let faults = assign::check_routes(client, assigned)?;
    if let Some(warning) = TargetVersions::current().newest().print_only_warning() {
        ui::warn(warning);
    }
    if !faults.is_empty() {
        faults.iter().for_each(ui::problem);
        return Ok(Outcome::Unfinished);
    }
    if args.run_only {
        ui::note(
            "start Claude Code there with `memroute run`. A plain `claude` has no route, and is \
             stopped only after `memroute hooks install`",
        );
        return Ok(Outcome::Fine);
    }
    let word = if assigned.changed {
        "Routed"
    } else {
        "Already routed"
    };
    let folder = show(&client.folder);
    ui::say(Line::styled(GOOD, word).then(format!(" to {}: {folder}", client.name)));
    if assigned.changed {
        ui::note("restart Claude Code if it is open there: it reads a route only at its start");
        if cfg!(windows) {
            ui::note(ROOT_ONLY_ON_WINDOWS);
        }
    }
    for checkout in &assigned.checkouts {
        warn_of_dev_container(checkout, client);
    }
    Ok(Outcome::Fine)
}

fn warn_of_dev_container(checkout: &Checkout, client: &Client) {
    // `doctor` reports a definition that cannot be read.
    let Ok(Some(missing)) = MissingMount::find(&checkout.root, &client.folder) else {
        return;
    };
    ui::warn(format!(
        "notes that Claude Code saves in the dev container of {} are lost with the container: {}",
        show(&missing.definition),
        missing.advice()
    ));
    if let Some(entry) = missing.entry {
        ui::verbatim(format!("  {entry}"));
    }
}

/// Asks whether to assign the nested repos too. `--yes` does not agree, as they may be anyone's.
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
    for checkout in nested {
        ui::aside(format!("  {}", show(&checkout.root)));
    }
    let in_plain_folder = checkouts.iter().any(|checkout| checkout.repo.is_none());
    if in_plain_folder
        && !args.changing.yes
        && ui::confirm(&format!("Assign them to {} too?", client.name), false)?
    {
        return Ok(true);
    }
    let paths: Vec<String> = nested
        .iter()
        .map(|checkout| argument(&checkout.root))
        .collect();
    ui::hint(format!(
        "to route them too, run `memroute assign {} {}`",
        client.name.argument(),
        paths.join(" ")
    ));
    Ok(false)
}
