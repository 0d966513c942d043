//! `memroute completions`, and the answers that a completion script asks for.

use std::ffi::OsStr;
use std::sync::OnceLock;

use clap::ValueEnum;
use clap_complete::env::{Bash, EnvCompleter, Fish, Powershell, Zsh};
use clap_complete::{ArgValueCompleter, CompleteEnv, CompletionCandidate};

use super::{Outcome, audience, ui};
use crate::error::{Error, Result};
use crate::store::{Client, ClientName, State, Store};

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

#[derive(Clone, Copy, ValueEnum)]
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
    let written =
        shell.write_registration(VARIABLE, "memroute", "memroute", "memroute", &mut script);
    written.map_err(|cause| Error::new(format!("cannot write the script: {cause}")))?;
    ui::raw(&script);
    Ok(Outcome::Fine)
}

/// The shell that asks for candidates. clap removes [`VARIABLE`] before it calls a completer.
static ASKING: OnceLock<Shell> = OnceLock::new();

/// If a completion script started this process, answers it and exits.
pub fn answer_shell() {
    if let Some(shell) = std::env::var(VARIABLE)
        .ok()
        .and_then(|name| Shell::from_str(&name, false).ok())
    {
        ASKING.get_or_init(|| shell);
    }
    CompleteEnv::with_factory(super::command)
        .var(VARIABLE)
        .complete();
}

/// For an argument that names a client: `#[arg(add = completions::clients())]`.
pub fn clients() -> ArgValueCompleter {
    let names = |typed: &str| -> Result<Vec<CompletionCandidate>> {
        let state = State::locate()?;
        let store = Store::open(&state)?;
        let audience = audience::current(&state)?;
        let fits = |client: &Client| {
            audience.admits(&client.id) && client.name.as_str().starts_with(typed)
        };
        Ok(store
            .clients()
            .filter(fits)
            .map(|client| CompletionCandidate::new(as_inserted(&client.name)))
            .collect())
    };
    ArgValueCompleter::new(move |typed: &OsStr| names(&typed.to_string_lossy()).unwrap_or_default())
}

/// zsh and fish quote a candidate themselves. The others put it on the command line as it is.
fn as_inserted(name: &ClientName) -> String {
    const POWERSHELL_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];
    let is_plain = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    if name.as_str().chars().all(is_plain) {
        return name.to_string();
    }
    match ASKING.get() {
        Some(Shell::Bash) => name.argument(),
        Some(Shell::Powershell) => {
            let mut quoted = String::new();
            for character in name.as_str().chars() {
                // Inside single quotes, PowerShell reads a doubled quote as one.
                if POWERSHELL_QUOTES.contains(&character) {
                    quoted.push(character);
                }
                quoted.push(character);
            }
            format!("'{quoted}'")
        }
        Some(Shell::Zsh | Shell::Fish) | None => name.to_string(),
    }
}
