//! The prompt guard's check of the login. It runs at every prompt, because a login switcher can
//! change the account under a running Claude Code.

use super::parent;
use crate::claude::{Config, OAUTH_TOKEN};
use crate::client::login::{self, CurrentLogin, Mismatch};
use crate::error::Result;
use crate::fs::path::show;
use crate::store::{Client, ClientId, Email, State, Store};

/// Why a prompt for `client` must not be sent under this Claude Code's login, if it must not.
/// The reason names no other client, and neither its folder nor its account.
pub(super) fn check_prompt(store: &Store, client: &Client) -> Option<String> {
    let mismatch = match find_mismatch(&store.state, &client.id) {
        Ok(Some(mismatch)) => mismatch,
        Ok(None) => return None,
        Err(_) => {
            return Some(
                "the prompt was not sent, because memroute cannot read which login each client \
                 has. Run `memroute doctor` in a terminal."
                    .into(),
            );
        }
    };
    let name = &client.name;
    let share = format!("If {name} may use it too, say so with `memroute client set`");
    let reason = match mismatch {
        Mismatch::WrongFolder(dir) => format!(
            "{name} is tied to the config folder {}, and this Claude Code uses another one. Start \
             it with `memroute run`",
            show(&dir)
        ),
        Mismatch::WrongAccount(account) => format!(
            "{name} is tied to the account {account}, which is not the one that is logged in. Run \
             /login"
        ),
        Mismatch::OthersFolder => format!(
            "this config folder is another client's login. Start Claude Code with another one. \
             {share}"
        ),
        Mismatch::OthersAccount => {
            format!("this account is another client's login. Run /login. {share}")
        }
        Mismatch::UnknownAccount(why) => {
            format!("memroute cannot tell which account is logged in: {why}")
        }
    };
    Some(format!("the prompt was not sent, because {reason}."))
}

/// The same check, for a guard that cannot read the store.
pub(super) fn is_refused(state: &State, client: &ClientId) -> bool {
    !matches!(find_mismatch(state, client), Ok(None))
}

fn find_mismatch(state: &State, client: &ClientId) -> Result<Option<Mismatch>> {
    let logins = state.logins()?;
    if logins.is_empty() {
        return Ok(None);
    }
    let config = Config::current()?;
    // `.claude.json` can be large, so it is read only if some client is tied to an account.
    let needs_account = logins.values().any(|login| login.account.is_some());
    let current = CurrentLogin {
        account: if needs_account {
            account(&config)
        } else {
            Ok(None)
        },
        config_dir: config.dir,
    };
    Ok(login::check(client, &logins, &current))
}

fn account(config: &Config) -> Result<Option<Email>, String> {
    // Claude Code hides that variable from hooks, and leaves `.claude.json` as it was.
    if parent::process().is_some_and(|claude| claude.has_variable(OAUTH_TOKEN)) {
        return Err(format!(
            "{OAUTH_TOKEN} is set. Unset it and restart Claude Code"
        ));
    }
    match config.account_email() {
        Ok(email) => Ok(email.and_then(|email| email.parse().ok())),
        Err(_) => Err("its .claude.json cannot be read. Run /login".into()),
    }
}
