//! The command line: arguments, prompts and rendering, with one file a verb.

mod access;
mod assign;
mod audience;
mod changing;
mod client;
mod completions;
mod doctor;
mod help;
mod hook;
mod hooks;
mod init;
mod join;
mod laptop;
mod list;
mod notes;
mod place;
mod remote;
mod rule;
mod run;
mod setup;
mod status;
mod store;
mod sync;
mod typo;
mod ui;
mod unassign;
mod undo;
mod uninstall;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::error::Result;

/// One Claude Code memory folder per client: routed, audited and synced
#[derive(Parser)]
#[command(
    name = "memroute",
    version,
    arg_required_else_help = true,
    max_term_width = 80,
    help_template = help::template()
)]
#[command(
    after_help = "Start with `memroute setup`. `memroute help COMMAND` explains a command.\n\
    Exit codes: 0 fine, 1 findings or unfinished work, 2 could not run."
)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    Setup(setup::Args),
    Assign(assign::Args),
    Unassign(unassign::Args),
    Run(run::Args),
    Status(status::Args),
    Verify(verify::Args),
    Doctor(doctor::Args),
    #[command(subcommand)]
    Rule(rule::Verb),
    List(list::Args),
    Sync(sync::Args),
    Init(init::Args),
    #[command(subcommand)]
    Client(client::Verb),
    #[command(subcommand)]
    Notes(notes::Verb),
    #[command(subcommand)]
    Store(store::Verb),
    #[command(subcommand)]
    Laptop(laptop::Verb),
    #[command(subcommand)]
    Hooks(hooks::Verb),
    Hook(hook::Args),
    Undo(undo::Args),
    Uninstall(uninstall::Args),
    Completions(completions::Args),
}

/// How a command that could run has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Fine,
    /// There are findings, or work is left.
    Unfinished,
}

impl Outcome {
    fn and(self, other: Self) -> Self {
        Self::fine_if(self == Self::Fine && other == Self::Fine)
    }

    fn fine_if(fine: bool) -> Self {
        if fine { Self::Fine } else { Self::Unfinished }
    }
}

/// The definition of every command, from which the reference and the man pages are made.
pub fn command() -> clap::Command {
    place::expanding_home(Cli::command())
}

pub fn main() -> ExitCode {
    completions::answer_shell();
    match run() {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Unfinished) => ExitCode::from(1),
        Err(error) => {
            ui::error(&error);
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<Outcome> {
    let mut command = command();
    let matches = command.get_matches_mut();
    access::enforce(&command, &matches)?;
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = dispatch(cli.verb)?;
    ui::flush()?;
    Ok(outcome)
}

fn dispatch(verb: Verb) -> Result<Outcome> {
    match verb {
        Verb::Setup(args) => setup::run(&args),
        Verb::Assign(args) => assign::run(&args),
        Verb::Unassign(args) => unassign::run(&args),
        Verb::Run(args) => run::run(&args),
        Verb::Status(args) => status::run(&args),
        Verb::Verify(args) => verify::run(&args),
        Verb::Doctor(args) => doctor::run(&args),
        Verb::Rule(verb) => rule::run(&verb),
        Verb::List(args) => list::run(&args),
        Verb::Sync(args) => sync::run(&args),
        Verb::Init(args) => init::run(&args),
        Verb::Client(verb) => client::run(&verb),
        Verb::Notes(verb) => notes::run(&verb),
        Verb::Store(verb) => store::run(&verb),
        Verb::Laptop(verb) => laptop::run(&verb),
        Verb::Hooks(verb) => hooks::run(&verb),
        Verb::Hook(args) => Ok(hook::run(&args)),
        Verb::Undo(args) => undo::run(&args),
        Verb::Uninstall(args) => uninstall::run(&args),
        Verb::Completions(args) => completions::run(&args),
    }
}
