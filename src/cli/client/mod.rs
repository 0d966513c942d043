mod add;
mod export;
mod remove;
mod rename;
mod report;
mod set;

use super::Outcome;
use crate::error::Result;

/// Add, rename, export and off-board clients
#[derive(clap::Subcommand)]
pub enum Verb {
    Add(add::Args),
    Rename(rename::Args),
    Set(set::Args),
    Export(export::Args),
    Report(report::Args),
    Remove(remove::Args),
}

pub fn run(verb: &Verb) -> Result<Outcome> {
    match verb {
        Verb::Add(args) => add::run(args),
        Verb::Rename(args) => rename::run(args),
        Verb::Set(args) => set::run(args),
        Verb::Report(args) => report::run(args),
        Verb::Remove(args) => remove::run(args),
        Verb::Export(args) => export::run(args),
    }
}
