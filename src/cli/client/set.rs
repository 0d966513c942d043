//! `memroute client set`.

use std::path::PathBuf;

use crate::cli::changing::Changing;
use crate::cli::{Outcome, completions, place, ui};
use crate::client::login::{self, LoginChange};
use crate::error::Result;
use crate::plan::Plan;
use crate::store::{ClientName, Email, State, Store};

/// Tie a client to a Claude Code login on this laptop
///
/// The prompt guard then blocks this client's prompts under any other login, and other clients'
/// prompts under this one. `memroute run` starts Claude Code with the client's config folder.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("login").required(true).multiple(true))]
pub struct Args {
    /// The client
    #[arg(add = completions::clients())]
    client: ClientName,
    /// The config folder, as in CLAUDE_CONFIG_DIR
    #[arg(long, group = "login", value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    config_dir: Option<PathBuf>,
    /// The account that must be logged in
    #[arg(long, group = "login", value_name = "EMAIL")]
    account: Option<Email>,
    /// Drop the folder and the account that the client is tied to
    #[arg(long, group = "login")]
    no_login: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let mut change = LoginChange {
        clear: args.no_login,
        config_dir: None,
        account: args.account.clone(),
    };
    if let Some(dir) = &args.config_dir {
        change.config_dir = Some(place::absolute(dir)?);
    }
    let done = args.changing.carry_out(&state, "client set", || {
        let store = Store::open(&state)?;
        let mut plan = Plan::default();
        let client = store.require(&args.client)?;
        let login = login::set(&store, &mut plan, &client, &change)?;
        let is_unchanged = plan.steps.is_empty();
        Ok((plan, (login, is_unchanged)))
    })?;
    if let Some((login, is_unchanged)) = done {
        login::remember_folder(&state, &login)?;
        if is_unchanged {
            ui::say(format!("The login of {} is already: {login}", args.client));
        }
    }
    Ok(Outcome::Fine)
}
