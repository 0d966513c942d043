//! The proposal of `setup`, as the user reads it.

use std::path::{Path, PathBuf};

use crate::cli::ui::{self, DIM, Line};
use crate::error::Result;
use crate::fs::path::{argument, show};
use crate::setup::{self, Basis, Doubt, Group, Member, Proposal};
use crate::text::{count, listed};

/// How many certain repos of one client, and how many personal notes, are listed by name.
const MAX_LISTED: usize = 8;

/// With `lists_all`, no client's repos are folded into one row.
pub fn print(proposal: &Proposal, lists_all: bool) -> Result<()> {
    if proposal.groups.is_empty() {
        ui::say("There is no new repo to set up.");
        ui::hint("for any other repo, run `memroute assign CLIENT` in it");
    } else {
        let mut header = vec!["CLIENT", "REPO", "NOTES", "FOUND BY"];
        let mut members = proposal.groups.iter().flat_map(|group| &group.members);
        if members.any(|member| member.repo.login.is_some()) {
            header.push("LOGIN");
        }
        let rows = proposal
            .groups
            .iter()
            .flat_map(|group| rows(group, lists_all));
        ui::table(&header, &rows.collect::<Vec<_>>());
        print_details(proposal)?;
    }
    for repo in &proposal.undecided {
        let reason = match &repo.doubt {
            Doubt::Conflict(one, other) => format!("it could belong to {one} or to {other}"),
            Doubt::Removed(client) => format!("its client seems to be {client}, who was removed"),
        };
        print_left_out(&repo.root, &reason);
    }
    ui::say("");
    Ok(())
}

pub fn print_left_out(root: &Path, reason: &str) {
    ui::say(format!(
        "{} is left out, since {reason}. Choose with `memroute assign CLIENT {}`.",
        show(root),
        argument(root)
    ));
}

/// A guess is never folded away, since the user is asked to check it.
fn rows(group: &Group, lists_all: bool) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    let mut folded = Vec::new();
    for member in &group.members {
        if member.is_certain && !lists_all && rows.len() >= MAX_LISTED {
            folded.push(member);
            continue;
        }
        rows.push(vec![
            String::new(),
            show(&member.repo.signs.root),
            member.repo.notes.len().to_string(),
            if group.is_skipped {
                "(skipped)".into()
            } else {
                found_by(member)
            },
            member.repo.login.as_deref().map(show).unwrap_or_default(),
        ]);
    }
    if !folded.is_empty() {
        let notes: usize = folded.iter().map(|member| member.repo.notes.len()).sum();
        rows.push(vec![
            String::new(),
            format!("and {} more", folded.len()),
            notes.to_string(),
        ]);
    }
    rows[0][0] = group.name.to_string();
    rows
}

fn found_by(member: &Member) -> String {
    let basis = match member.basis {
        Basis::Store => "the store",
        Basis::HandMadeRoute => "its route",
        Basis::Notes => "its notes",
        Basis::RemoteOwner => "remote",
        Basis::Folder(_) => "folder",
        Basis::Login => "login",
        Basis::RepoName => "its name",
    };
    let mark = if member.is_certain { "" } else { " ?" };
    format!("{basis}{mark}")
}

fn print_details(proposal: &Proposal) -> Result<()> {
    ui::say("");
    let mut members = proposal.chosen().flat_map(|group| &group.members);
    if members.any(|member| !member.is_certain) {
        ui::say("A ? marks a guess. The repos of one client can read each other's notes.");
    }

    for member in proposal.chosen().flat_map(|group| &group.members) {
        if member.repo.held_notes > 0 {
            ui::say(format!(
                "Not counted and not imported: {} saved for {}, which may be another repo's.",
                count(member.repo.held_notes, "note"),
                show(&member.repo.signs.root)
            ));
        }
    }

    let mut rules = Vec::new();
    let mut personal = Vec::new();
    for group in proposal.chosen() {
        for scope in proposal.rules(group) {
            rules.push(setup::rule_pattern(&scope)?);
        }
        for note in group.notes() {
            if setup::looks_personal(note) {
                personal.push(format!("{} ({})", note.name, group.name));
            }
        }
    }
    if !rules.is_empty() {
        ui::say(Line::styled(DIM, "Rules for later clones: ").then(listed(rules)));
    }
    if !personal.is_empty() {
        if personal.len() > MAX_LISTED {
            let rest = personal.split_off(MAX_LISTED);
            personal.push(format!("{} more", rest.len()));
        }
        ui::say(Line::styled(DIM, "Notes that look personal: ").then(format!(
            "{}. They stay with their client. Afterwards, `memroute notes share NOTE` makes one \
             load for every client.",
            listed(personal)
        )));
    }
    Ok(())
}

pub fn print_guesses(roots: &[PathBuf]) {
    ui::say(format!(
        "--yes leaves out {} whose client is a guess. Run `memroute setup` on a terminal to choose:",
        count(roots.len(), "repo")
    ));
    for root in roots {
        ui::verbatim(format!("  {}", show(root)));
    }
    ui::say("");
}
