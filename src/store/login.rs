//! The Claude Code login that a client is tied to on this laptop. Each client's is a file of its own.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{ClientId, State, inventory};
use crate::error::{Error, Result};
use crate::fs::spelling::same;
use crate::fs::{self, path::show, record};
use crate::plan::Plan;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Login {
    /// Claude Code's config folder, with its links resolved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_dir: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account: Option<Email>,
    /// `assign` chose the folder because a repo's notes were there. The user did not name it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
}

/// An account's email address, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Email(String);

impl FromStr for Email {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let is_odd = |character: char| character.is_whitespace() || character.is_control();
        match text.split_once('@') {
            Some((user, host))
                if !user.is_empty() && !host.is_empty() && !text.contains(is_odd) =>
            {
                Ok(Self(text.to_lowercase()))
            }
            _ => Err(Error::new("it is not an email address")),
        }
    }
}

impl fmt::Display for Email {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Login {
    /// Whether it names neither a folder nor an account.
    pub fn is_empty(&self) -> bool {
        self.config_dir.is_none() && self.account.is_none()
    }

    /// Whether both name one folder, or one account.
    pub fn overlaps(&self, other: &Self) -> bool {
        matches!((&self.config_dir, &other.config_dir), (Some(one), Some(other)) if same(one, other))
            || (self.account.is_some() && self.account == other.account)
    }
}

impl fmt::Display for Login {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.account, &self.config_dir) {
            (Some(account), Some(dir)) => write!(formatter, "{account} in {}", show(dir)),
            (Some(account), None) => write!(formatter, "{account}"),
            (None, Some(dir)) => formatter.write_str(&show(dir)),
            (None, None) => formatter.write_str("any"),
        }
    }
}

impl State {
    fn login_file(&self, client: &ClientId) -> PathBuf {
        self.client_path(inventory::LOGIN, client)
    }

    /// The client's login. It is empty if the client is tied to none.
    pub fn login(&self, client: &ClientId) -> Result<Login> {
        let loaded = record::load(&self.login_file(client))
            .map_err(|error| error.hint("set the login again with `memroute client set`"))?;
        Ok(loaded.unwrap_or_default())
    }

    /// The login of each client that has one.
    pub fn logins(&self) -> Result<BTreeMap<ClientId, Login>> {
        let mut logins = BTreeMap::new();
        for client in self.clients_with_login()? {
            let login = self.login(&client)?;
            logins.insert(client, login);
        }
        Ok(logins)
    }

    /// The clients that have a login file.
    pub fn clients_with_login(&self) -> Result<Vec<ClientId>> {
        let files = fs::tree::children(&inventory::LOGIN.parent_in(&self.dir))?;
        let client_of = |file: &PathBuf| {
            file.file_name()?
                .to_str()?
                .strip_suffix(".json")?
                .parse()
                .ok()
        };
        Ok(files.iter().filter_map(client_of).collect())
    }

    /// The login as it will be once the plan is applied. A damaged one is there to be replaced.
    pub fn planned_login(&self, client: &ClientId, plan: &mut Plan) -> Result<Login> {
        let file = self.login_file(client);
        match plan.read(&file)? {
            Some(bytes) if record::is_newer(&bytes) => record::parse(&file, &bytes),
            Some(bytes) => Ok(record::parse(&file, &bytes).unwrap_or_default()),
            None => Ok(Login::default()),
        }
    }

    pub fn save_login(&self, client: &ClientId, login: &Login, plan: &mut Plan) -> Result<()> {
        let file = self.login_file(client);
        if login.is_empty() {
            return plan.remove(&file);
        }
        self.ensure_gitignore(plan)?;
        plan.write_record(&file, login)
    }
}
