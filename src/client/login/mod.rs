//! Tying a client to a Claude Code login, so that its work is never sent under another account.
//!
//! A login is a config folder, an account, or both. The user names it with [`set`]; `assign` infers
//! the folder from where a repo's notes are (`infer.rs`); and the prompt guard asks [`check`].

mod check;
mod infer;

use std::path::PathBuf;

pub use check::{CurrentLogin, Mismatch, check};
pub(super) use infer::infer;

use crate::claude::Config;
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::plan::{Action, Plan};
use crate::store::{Client, Email, Login, State, Store};

/// What `client set` changes. What it does not name stays as it is.
#[derive(Debug, Clone, Default)]
pub struct LoginChange {
    /// First drop the folder and the account that the client has.
    pub clear: bool,
    /// With its links resolved.
    pub config_dir: Option<PathBuf>,
    pub account: Option<Email>,
}

/// Plans the change, and returns the login that the client will have.
pub fn set(store: &Store, plan: &mut Plan, client: &Client, change: &LoginChange) -> Result<Login> {
    let before = store.state.planned_login(&client.id, plan)?;
    let mut login = if change.clear {
        Login::default()
    } else {
        before.clone()
    };
    if let Some(dir) = &change.config_dir {
        if dir.exists() && !dir.is_dir() {
            return Err(Error::new(format!("{} is not a folder", show(dir))));
        }
        if !dir.exists() {
            plan.remark(format!(
                "{} does not exist yet. `memroute run` will start Claude Code with it, and ask you \
                 to log in",
                show(dir)
            ));
        }
        login.config_dir = Some(dir.clone());
        login.inferred = false;
    }
    if let Some(account) = &change.account {
        login.account = Some(account.clone());
    }
    store.state.save_login(&client.id, &login, plan)?;
    if login == before {
        return Ok(login);
    }
    if login.is_empty() {
        plan.step(Action::Remove, format!("the login of {}", client.name));
    } else {
        plan.step(
            Action::Use,
            format!("the login {login} for {}", client.name),
        );
    }
    for other in store.state.clients_with_login()? {
        if other != client.id && login.overlaps(&store.state.planned_login(&other, plan)?) {
            plan.remark(format!(
                "{} is tied to that login too",
                store.name_of(&other)
            ));
        }
    }
    Ok(login)
}

/// Lets the guards, `doctor` and imports know of the login's folder, wherever it is.
pub fn remember_folder(state: &State, login: &Login) -> Result<()> {
    match &login.config_dir {
        Some(dir) if Config::in_folder(dir)?.is_custom() => {
            state.record_seen(|seen| seen.config_dirs.extend([dir.clone()]))
        }
        _ => Ok(()),
    }
}

/// The config with which Claude Code should work for a client: its own, or else this shell's.
pub fn config_for(store: &Store, client: &Client) -> Result<Config> {
    match store.state.login(&client.id)?.config_dir {
        Some(dir) => Config::in_folder(&dir),
        None => Config::current(),
    }
}
