use crate::cli::changing::Changing;
use crate::cli::remote::{RemoteFlags, ask_to_save_key};
use crate::cli::{Outcome, completions, sync, typo, ui};
use crate::error::Result;
use crate::plan::Plan;
use crate::route;
use crate::store::{ClientName, State, Store};
use crate::sync::Options;
use crate::sync::connect::{self, Probe};

/// Add a client, or give one a remote of its own
///
/// With a remote of its own a client is a git submodule of the store, with a fresh history that holds
/// nothing of any other client. A teammate runs the same command, and gets that client alone.
#[derive(clap::Args)]
pub struct Args {
    /// What you call the client
    #[arg(add = completions::clients())]
    name: ClientName,
    /// A git repo for this client's notes alone: empty, or one that a teammate has filled
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    #[command(flatten)]
    remote_flags: RemoteFlags,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    // A remote that has been pushed to stays that client's, even after `undo`.
    let (name, remote) = match &args.remote {
        Some(url) => {
            let name = typo::settle(&Store::open(&state)?, &args.name, args.changing)?;
            let probe = probe(&state, args, &name, url)?;
            (name, Some(probe))
        }
        None => (args.name.clone(), None),
    };
    let no_sync = args.changing.hold_off_sync(&state)?;
    let added = args.changing.carry_out(&state, "client add", || {
        let (mut store, mut plan) = (Store::open(&state)?, Plan::default());
        let client = store.find_or_add(&name, &mut plan)?;
        if let Some(probe) = &remote {
            // The name is settled, so the hint to undo a typing mistake does not apply.
            plan.hints.clear();
            connect::plan_own_remote(&mut store, &client, probe.url(), &mut plan)?;
        }
        route::cover_new_clients(&store, &store.manifest, &mut plan)?;
        store.save(&mut plan)?;
        let was_there = plan.is_empty();
        Ok((plan, (client, was_there)))
    })?;
    match (added, remote) {
        (Some((client, _)), Some(probe)) => {
            probe.keep_for_client(&Store::open(&state)?)?;
            drop(no_sync);
            let options = Options {
                clients: [client.id.clone()].into(),
                ..Options::default()
            };
            let outcome = sync::follow_up(&state, &options);
            if probe.has_new_key() {
                ask_to_save_key(Some(&client.id));
            }
            return outcome;
        }
        (Some((client, true)), None) => ui::say(format!("{} is a client already", client.name)),
        _ => {}
    }
    Ok(Outcome::Fine)
}

fn probe(state: &State, args: &Args, name: &ClientName, url: &str) -> Result<Probe> {
    let mut store = Store::open(state)?;
    let client = store.find_or_add(name, &mut Plan::default())?;
    let probe = args
        .remote_flags
        .probe(&store, Some(&client.id), url, args.changing)?;
    if !args.changing.dry_run {
        let pull = || probe.pull_from_replaced_own_remote(&store, &client.id);
        if let Some(warning) = ui::while_showing("Syncing", pull) {
            ui::warn(&warning.message);
            warning.hint.iter().for_each(ui::hint);
        }
    }
    Ok(probe)
}
