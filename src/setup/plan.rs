//! The one plan that carries out a proposal, so that one `undo` reverses it.

use std::path::PathBuf;

use super::candidates::left_out;
use super::proposal::{Group, Proposal, RuleScope};
use crate::client::assign::{Assigned, Choices, assign};
use crate::error::{Error, Result};
use crate::fs::path::{home, utf8};
use crate::hooks::install;
use crate::owner::Checkout;
use crate::plan::{Plan, Question, Topic};
use crate::route::Planner;
use crate::store::{Client, Pattern, State};

/// What a plan of `setup` does.
#[derive(Debug, Default)]
pub struct SetUp {
    pub clients: Vec<(Client, Assigned)>,
    pub repos: usize,
    pub installs_hooks: bool,
    /// What the table does not settle, with the repo that each question is about.
    pub questions: Vec<(PathBuf, Question)>,
    /// Why each repo that cannot be routed is left out.
    pub left_out: Vec<Error>,
}

pub fn plan(state: &State, proposal: &Proposal) -> Result<(Plan, SetUp)> {
    let mut proposal = proposal.clone();
    let mut errors = Vec::new();
    // A repo that fails may have left half of its steps in the plan, so the plan is made again
    // without it. Each round takes out at least one repo.
    loop {
        let mut planner = Planner::new(state)?;
        let mut set_up = SetUp::default();
        let mut failures = Vec::new();
        for group in proposal.chosen() {
            let client = planner.store.find_or_add(&group.name, &mut planner.plan)?;
            let assigned = assign_group(
                &mut planner,
                group,
                &client,
                &mut set_up.questions,
                &mut failures,
            );
            add_rules(&mut planner, &proposal.rules(group), &client)?;
            set_up.repos += group.members.len();
            set_up.clients.push((client, assigned));
        }
        if failures.is_empty() {
            set_up.left_out = errors;
            if planner.store.exists() || !set_up.clients.is_empty() {
                let steps_before = planner.plan.steps.len();
                install::install(state, &mut planner.plan)?;
                set_up.installs_hooks = planner.plan.steps.len() > steps_before;
            }
            return Ok((planner.finish()?, set_up));
        }
        for (root, error) in failures {
            proposal.remove_repo(&root);
            errors.push(left_out(&root, error));
        }
    }
}

fn assign_group(
    planner: &mut Planner,
    group: &Group,
    client: &Client,
    questions: &mut Vec<(PathBuf, Question)>,
    failures: &mut Vec<(PathBuf, Error)>,
) -> Assigned {
    let mut all = Assigned::default();
    for member in &group.members {
        let root = &member.repo.signs.root;
        let hand_made_folder = member.repo.hand_made_folder.as_deref();
        let choices = Choices {
            adopt: hand_made_folder.is_some_and(|folder| !client.is_namesake_of(folder)),
            named_only: true,
            ..Choices::default()
        };
        let asked_before = planner.plan.questions.len();
        match assign(planner, &[Checkout::at(root)], client, choices) {
            Ok(assigned) => {
                all.checkouts.extend(assigned.checkouts);
                all.skipped.extend(assigned.skipped);
                all.changed |= assigned.changed;
            }
            Err(error) => failures.push((root.clone(), error)),
        }
        for question in &planner.plan.questions[asked_before..] {
            // The proposal's table has shown each hand-made folder with its client.
            if question.id.topic != Topic::Adopt {
                questions.push((root.clone(), question.clone()));
            }
        }
    }
    all
}

fn add_rules(planner: &mut Planner, scopes: &[RuleScope], client: &Client) -> Result<()> {
    for scope in scopes {
        let pattern = rule_pattern(scope)?;
        let rules = planner.store.rules();
        if !rules.iter().any(|(_, known)| *known == pattern) {
            planner
                .store
                .add_rule(client, &pattern, &mut planner.plan)?;
        }
    }
    Ok(())
}

pub fn rule_pattern(scope: &RuleScope) -> Result<Pattern> {
    let text = match scope {
        RuleScope::RemoteOwner(owner) => format!("{}/**", globset::escape(owner)),
        RuleScope::Folder(folder) => format!("{}/**", utf8(folder)?),
    };
    Pattern::parse(&text, home()?, home()?)
}
