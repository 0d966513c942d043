//! `memroute unassign`.

use std::path::PathBuf;

use super::changing::Changing;
use super::{Outcome, place, ui};
use crate::client::give_back::GiveBack;
use crate::error::Result;
use crate::fs::path::show;
use crate::fs::spelling::same;
use crate::owner::Checkout;
use crate::route::{self, Planner};
use crate::store::State;

/// Take the route out of checkouts
///
/// It removes just what memroute added, from the repo, its worktrees and its submodules. The notes
/// stay with the client. No rule or hook routes the checkout again until you assign it.
#[derive(clap::Args)]
pub struct Args {
    /// The checkouts, which may be gone from the disk [default: the current one]
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
    paths: Vec<PathBuf>,
    /// Also copy the repo's notes and its client's to where Claude Code loads them without a route
    #[arg(long)]
    restore_notes: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let mut checkouts = if args.paths.is_empty() {
        place::checkouts(&[])?
    } else {
        Vec::new()
    };
    for path in &args.paths {
        let mut path = place::absolute(path)?;
        if !path.exists() {
            // The disk cannot tell how a path that is gone was spelled, but its record can.
            let mut records = state
                .assignment_files()?
                .into_iter()
                .flat_map(|(_, record)| record);
            if let Some(record) = records.find(|record| same(&record.checkout, &path)) {
                path = record.checkout;
            }
        }
        checkouts.push(match state.assignment(&path)? {
            Some(_) => Checkout::at(&path),
            None => Checkout::containing(&Checkout::existing_folder(&path)?),
        });
    }
    let done = args.changing.carry_out(&state, "unassign", || {
        let mut planner = Planner::new(&state)?;
        let mut give_back = GiveBack::default();
        if args.restore_notes {
            for checkout in &checkouts {
                give_back.add(&mut planner, checkout)?;
            }
        }
        let mut changed = false;
        for checkout in &checkouts {
            if route::unassign(&mut planner, checkout)? {
                changed = true;
            } else {
                let root = show(&checkout.root);
                planner
                    .plan
                    .remark(format!("memroute has no route in {root}"));
            }
        }
        Ok((planner.finish()?, (changed, give_back.skipped)))
    })?;
    let (changed, skipped) = done.unwrap_or_default();
    if changed {
        ui::note("the notes stay with the client; restart Claude Code if it is open there");
    }
    skipped.iter().for_each(ui::problem);
    Ok(Outcome::fine_if(skipped.is_empty()))
}
