//! Whether a client's work may be sent under the login that a Claude Code uses. It reads no disk.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::fs::spelling::same;
use crate::store::{ClientId, Email, Login};

/// The login of a running Claude Code.
#[derive(Debug, Clone)]
pub struct CurrentLogin {
    pub config_dir: PathBuf,
    /// `Ok(None)` if nobody is logged in, and the reason if there is no telling who is.
    pub account: Result<Option<Email>, String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mismatch {
    /// The client is tied to this other folder.
    WrongFolder(PathBuf),
    /// The client is tied to this other account.
    WrongAccount(Email),
    /// The folder is tied to another client.
    OthersFolder,
    /// The account is tied to another client.
    OthersAccount,
    /// Some client is tied to an account, and the current one is unknown, for this reason.
    UnknownAccount(String),
}

/// Checks both ways: the client under another login, and the client under another client's login.
/// Clients that are tied to the same login may all use it.
pub fn check(
    client: &ClientId,
    logins: &BTreeMap<ClientId, Login>,
    current: &CurrentLogin,
) -> Option<Mismatch> {
    let own = logins.get(client).cloned().unwrap_or_default();
    let is_current_dir = |login: &Login| {
        login
            .config_dir
            .as_ref()
            .is_some_and(|dir| same(dir, &current.config_dir))
    };
    match own.config_dir {
        Some(dir) if !same(&dir, &current.config_dir) => return Some(Mismatch::WrongFolder(dir)),
        None if logins.values().any(is_current_dir) => return Some(Mismatch::OthersFolder),
        _ => {}
    }

    let mut tied_accounts = logins
        .values()
        .filter_map(|login| login.account.as_ref())
        .peekable();
    tied_accounts.peek()?;
    let account = match &current.account {
        Ok(account) => account.as_ref(),
        Err(reason) => return Some(Mismatch::UnknownAccount(reason.clone())),
    };
    match own.account {
        Some(wanted) if Some(&wanted) != account => Some(Mismatch::WrongAccount(wanted)),
        None if tied_accounts.any(|tied| Some(tied) == account) => Some(Mismatch::OthersAccount),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_checked_both_ways() {
        let email = |text: &str| text.parse::<Email>().unwrap();
        let tie = |dir: Option<&str>, account: Option<&str>| Login {
            config_dir: dir.map(PathBuf::from),
            account: account.map(email),
            inferred: false,
        };
        let logins = [
            ("acme", tie(Some("/acme"), Some("me@acme"))),
            ("globex", tie(None, Some("Me@Globex"))),
            ("initech", tie(Some("/work"), None)),
            ("hooli", tie(Some("/work"), None)),
        ];
        let logins = logins
            .map(|(id, login)| (id.parse().unwrap(), login))
            .into();
        let wrong_folder = |dir: &str| Some(Mismatch::WrongFolder(dir.into()));
        let wrong_account = |account| Some(Mismatch::WrongAccount(email(account)));
        for (client, dir, account, expected) in [
            ("acme", "/acme", "me@acme", None),
            ("acme", "/default", "me@acme", wrong_folder("/acme")),
            ("acme", "/acme", "me@home", wrong_account("me@acme")),
            ("acme", "/acme", "nobody", wrong_account("me@acme")),
            ("globex", "/default", "ME@globex", None),
            ("globex", "/acme", "me@globex", Some(Mismatch::OthersFolder)),
            ("initech", "/work", "me@work", None),
            ("hooli", "/work", "nobody", None),
            ("hooli", "/work", "me@globex", Some(Mismatch::OthersAccount)),
            ("untied", "/default", "me@home", None),
            ("untied", "/work", "me@home", Some(Mismatch::OthersFolder)),
            (
                "untied",
                "/default",
                "me@acme",
                Some(Mismatch::OthersAccount),
            ),
            (
                "untied",
                "/default",
                "unknown",
                Some(Mismatch::UnknownAccount("why".into())),
            ),
        ] {
            let current = CurrentLogin {
                config_dir: dir.into(),
                account: match account {
                    "nobody" => Ok(None),
                    "unknown" => Err("why".into()),
                    known => Ok(Some(email(known))),
                },
            };
            let found = check(&client.parse().unwrap(), &logins, &current);
            assert_eq!(found, expected, "{client} as {account} in {dir}");
        }
    }
}
