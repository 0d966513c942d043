use clap_complete::env::{Bash, EnvCompleter, Fish, Powershell, Zsh};
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};

use super::{Outcome, audience, ui};
use crate::error::{Error, Result};
use crate::store::{State, Store};

/// The variable by which a script asks memroute for candidates.
const VARIABLE: &str = "MEMROUTE_COMPLETE";

/// Print a completion script for a shell
///
/// The script asks memroute as you type, so it offers your clients' names too. For bash, add
/// `source <(memroute completions bash)` to ~/.bashrc; zsh is alike. For fish, save the script as
/// ~/.config/fish/completions/memroute.fish. For PowerShell, add
/// `memroute completions powershell | Out-String | Invoke-Expression` to your profile.
#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load it
    shell: Shell,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
    Powershell,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let shell: &dyn EnvCompleter = match args.shell {
        Shell::Bash => &Bash,
        Shell::Zsh => &Zsh,
        Shell::Fish => &Fish,
        Shell::Powershell => &Powershell,
    };
    let mut script = Vec::new();
    let written = shell.write_registration(VARIABLE, "memroute", "memroute", "memroute", &mut script);
    written.map_err(|cause| Error::new(format!("cannot write the script: {cause}")))?;
    ui::raw(&script);
    Ok(Outcome::Fine)
}

/// If a completion script started this process, answers it and exits.
pub fn answer_shell() {
    CompleteEnv::with_factory(super::command).var(VARIABLE).complete();
}

/// For an argument that names a client: `#[arg(add = completions::clients())]`.
pub fn clients() -> ArgValueCandidates {
    let names = || -> Result<Vec<CompletionCandidate>> {
        let state = State::locate()?;
        let (store, audience) = (Store::open(&state)?, audience::current(&state)?);
        let clients = store.clients().filter(|client| audience.admits(&client.id));
        Ok(clients.map(|client| CompletionCandidate::new(client.name.as_str())).collect())
    };
    ArgValueCandidates::new(move || names().unwrap_or_default())
}
