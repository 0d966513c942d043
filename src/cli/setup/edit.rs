//! The dialogue in which the user renames, merges and skips the proposed clients.

use super::table;
use crate::cli::ui;
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::setup::Proposal;

#[derive(Clone, Copy)]
enum Choice {
    Agree,
    Rename,
    Merge,
    SkipClient,
    SkipRepo,
    Cancel,
}

const MENU: [(Choice, &str); 6] = [
    (Choice::Agree, "Yes, set them up"),
    (Choice::Rename, "Rename a client"),
    (Choice::Merge, "Merge two clients"),
    (
        Choice::SkipClient,
        "Skip a client, or include a skipped one",
    ),
    (Choice::SkipRepo, "Leave out one repo"),
    (Choice::Cancel, "Cancel"),
];

/// Returns once the user agrees to `proposal` as they have edited it. Fails if they cancel.
pub fn until_agreed(proposal: &mut Proposal) -> Result<()> {
    if !ui::is_interactive() {
        return Err(super::needs_confirmation());
    }
    let labels = MENU.map(|(_, label)| label.to_owned());
    while !proposal.groups.is_empty() {
        match MENU[ui::pick("Set up these clients?", &labels)?].0 {
            Choice::Agree => break,
            Choice::Cancel => return Err(Error::new("nothing was changed")),
            Choice::Rename => {
                let group = pick_group(proposal, "Rename which client?")?;
                match ui::input("New name")?.parse() {
                    Ok(name) => proposal.rename(group, name),
                    Err(error) => ui::problem(&error),
                }
            }
            Choice::Merge => {
                let merged = pick_group(proposal, "Merge which client?")?;
                let kept = pick_group(proposal, "Into which client?")?;
                proposal.rename(merged, proposal.groups[kept].name.clone());
            }
            Choice::SkipClient => {
                let group = pick_group(proposal, "Skip or include which client?")?;
                proposal.groups[group].is_skipped ^= true;
            }
            Choice::SkipRepo => {
                let roots = proposal.groups.iter().flat_map(|group| group.roots());
                let roots: Vec<_> = roots.map(ToOwned::to_owned).collect();
                let items: Vec<_> = roots.iter().map(|root| show(root)).collect();
                proposal.remove_repo(&roots[ui::pick("Leave out which repo?", &items)?]);
            }
        }
        ui::say("");
        table::print(proposal, false)?;
    }
    Ok(())
}

fn pick_group(proposal: &Proposal, question: &str) -> Result<usize> {
    let names: Vec<_> = proposal
        .groups
        .iter()
        .map(|group| group.name.to_string())
        .collect();
    ui::pick(question, &names)
}
