mod list;
mod scope;
mod search;
mod transfer;

use super::Outcome;
use crate::error::Result;

/// Look through notes, move them, and bring them back
#[derive(clap::Subcommand)]
pub enum Verb {
    List(list::Args),
    Search(search::Args),
    Move(transfer::Args),
}

pub fn run(verb: &Verb) -> Result<Outcome> {
    match verb {
        Verb::List(args) => list::run(args),
        Verb::Search(args) => search::run(args),
        Verb::Move(args) => transfer::run(args),
    }
}
