//! The options and questions that `init --remote` and `client add --remote` share.

use std::path::PathBuf;

use super::changing::Changing;
use super::ui;
use crate::error::Result;
use crate::git::{RemoteKey, RemoteUrl};
use crate::store::{ClientId, Store};
use crate::sync::connect::Probe;
use crate::sync::encryption::{FirstLook, RemoteOptions, SetupQuestion};
use crate::text::shell_word;

#[derive(Default, clap::Args)]
pub struct RemoteFlags {
    /// Encrypt all that goes to a new, empty remote, so that its host can read nothing
    #[arg(long, requires = "remote")]
    encrypt: bool,
    /// Send plain text to a new remote, also if the last one was encrypted
    #[arg(long, requires = "remote", conflicts_with_all = ["encrypt", "key_file"])]
    no_encrypt: bool,
    /// Read the key of an encrypted remote from this file
    #[arg(long, value_name = "FILE", requires = "remote", value_hint = clap::ValueHint::FilePath)]
    key_file: Option<PathBuf>,
    /// Commit to the remote with your own git name, email and signing, on this laptop
    #[arg(long, requires = "remote")]
    git_identity: bool,
}

impl RemoteFlags {
    /// Looks at the remote and asks what is open. It changes nothing, so a wrong URL does no harm.
    pub fn probe(
        &self,
        store: &Store,
        client: Option<&ClientId>,
        url: &str,
        changing: Changing,
    ) -> Result<Probe> {
        let (url, options) = (RemoteUrl::typed(url)?, self.options()?);
        let mut look = ui::while_showing("Asking the remote", || {
            FirstLook::fetch(store, client, url, options)
        })?;
        match look.question() {
            _ if !ui::is_interactive() => {}
            Some(SetupQuestion::Key) => {
                let key = ui::secret("The remote is encrypted. Paste its key")?;
                look.options.key = Some(RemoteKey::parse(&key)?);
            }
            Some(SetupQuestion::Encrypt) if !changing.yes && !changing.dry_run => {
                let question = "Encrypt the notes on this remote? Its host then cannot read them, \
                                and every other laptop or teammate needs a key.";
                // A client's own remote is often read with plain git.
                look.options.encrypt = Some(ui::confirm(question, client.is_none())?);
            }
            _ => {}
        }
        ui::while_showing("Checking the remote", || match client {
            Some(client) => Probe::for_client(store, client, look),
            None => Probe::for_store(store, look),
        })
    }

    fn options(&self) -> Result<RemoteOptions> {
        let mut options = RemoteOptions {
            git_identity: self.git_identity,
            ..RemoteOptions::default()
        };
        if self.encrypt || self.no_encrypt {
            options.encrypt = Some(self.encrypt);
        }
        if let Some(file) = &self.key_file {
            options.key = Some(RemoteKey::read(file)?);
        }
        Ok(options)
    }
}

/// Tells the user to save a key that has just been made.
pub fn ask_to_save_key(client: Option<&ClientId>) {
    let client = client.map(|id| format!(" {}", shell_word(id.as_str())));
    ui::warn(format!(
        "save the key now, in a password manager: `memroute store key{}` prints it. Only this \
         laptop has it, and without it nobody can recover the notes from the remote.",
        client.unwrap_or_default()
    ));
}
