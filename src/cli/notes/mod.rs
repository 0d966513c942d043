//! `memroute notes`, with one file for each of its verbs.

mod allow;
mod import;
mod list;
mod log;
mod resolve;
mod restore;
mod scope;
mod search;
mod share;
mod transfer;
mod typed;
mod unshare;
mod whose;

use super::Outcome;
use crate::error::Result;

/// Look through notes, move them, and bring them back
#[derive(clap::Subcommand)]
pub enum Verb {
    List(list::Args),
    Search(search::Args),
    Move(transfer::Args),
    Share(share::Args),
    Unshare(unshare::Args),
    Log(log::Args),
    Restore(restore::Args),
    Resolve(resolve::Args),
    Allow(allow::Args),
    Import(import::Args),
}

pub fn run(verb: &Verb) -> Result<Outcome> {
    match verb {
        Verb::List(args) => list::run(args),
        Verb::Search(args) => search::run(args),
        Verb::Move(args) => transfer::run(args),
        Verb::Share(args) => share::run(args),
        Verb::Unshare(args) => unshare::run(args),
        Verb::Log(args) => log::run(args),
        Verb::Restore(args) => restore::run(args),
        Verb::Resolve(args) => resolve::run(args),
        Verb::Allow(args) => allow::run(args),
        Verb::Import(args) => import::run(args),
    }
}
