//! What every changing command does with its plan: preview, confirm, apply and report.

use super::ui::{self, BOLD, GOOD, Line};
use crate::error::{Error, Result};
use crate::fs::Lock;
use crate::plan::journal::Author;
use crate::plan::{Action, Plan};
use crate::store::State;

#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub struct Changing {
    /// Show what would change, and change nothing
    #[arg(long, short = 'n')]
    pub dry_run: bool,
    /// Answer yes to every confirmation
    #[arg(long, short)]
    pub yes: bool,
}

impl Changing {
    /// Applies the plan that `make` returns, and records it in the journal as `memroute VERB`.
    ///
    /// Returns the value that `make` returned beside the plan, or `None` after a dry run.
    pub fn carry_out<T>(
        self,
        state: &State,
        verb: &str,
        make: impl FnMut() -> Result<(Plan, T)>,
    ) -> Result<Option<T>> {
        self.carry_out_as(state, Some(Author::Command(verb.into())), make)
    }

    /// Like [`Self::carry_out`]. Without an `author`, the plan leaves no entry in the journal.
    pub fn carry_out_as<T>(
        self,
        state: &State,
        author: Option<Author>,
        mut make: impl FnMut() -> Result<(Plan, T)>,
    ) -> Result<Option<T>> {
        // A killed command may have left temporary files, even if there is nothing left to plan.
        if !self.dry_run {
            state.journal().sweep()?;
        }
        let (plan, outcome) = make()?;
        if self.dry_run {
            preview(&plan, ui::say);
            plan.remarks.iter().for_each(ui::note);
            if plan.is_empty() {
                ui::say("Nothing would change.");
            }
            return Ok(None);
        }
        if !self.yes && !plan.questions.is_empty() {
            preview(&plan, ui::aside);
            for question in &plan.questions {
                self.agree(&question.text)?;
            }
        }
        let (plan, outcome) = state.journal().apply(author, (plan, outcome), make)?;
        for step in &plan.steps {
            ui::say(
                Line::styled(GOOD, words(step.action).1)
                    .then(" ")
                    .then(&step.subject),
            );
        }
        plan.remarks.iter().for_each(ui::note);
        plan.hints.iter().for_each(ui::hint);
        Ok(Some(outcome))
    }

    /// Waits for a running sync to end. No other sync starts until the returned lock is dropped.
    pub fn hold_off_sync(self, state: &State) -> Result<Option<Lock>> {
        if self.dry_run || !state.dir.is_dir() {
            return Ok(None);
        }
        Lock::acquire(&state.sync_lock_file()).map(Some)
    }

    /// Fails unless the user says yes, on a terminal or with `--yes`.
    pub fn agree(self, question: &str) -> Result<()> {
        if self.yes || ui::confirm(question, false)? {
            Ok(())
        } else if ui::is_interactive() {
            Err(Error::new("nothing was changed"))
        } else {
            Err(Error::new(format!("this needs a confirmation: {question}"))
                .hint("pass --yes to agree"))
        }
    }
}

pub fn preview(plan: &Plan, print: fn(Line)) {
    for step in &plan.steps {
        print(
            Line::styled(BOLD, format!("Would {}", words(step.action).0))
                .then(" ")
                .then(&step.subject),
        );
    }
}

/// The verb for an action, as in "Would create" and as in "Created".
pub fn words(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Accept => ("accept", "Accepted"),
        Action::Add => ("add", "Added"),
        Action::Assign => ("assign", "Assigned"),
        Action::Copy => ("copy", "Copied"),
        Action::Create => ("create", "Created"),
        Action::Repair => ("repair", "Repaired"),
        Action::Move => ("move", "Moved"),
        Action::Remove => ("remove", "Removed"),
        Action::Rename => ("rename", "Renamed"),
        Action::Restore => ("restore", "Restored"),
        Action::Retire => ("retire", "Retired"),
        Action::Unassign => ("unassign", "Unassigned"),
        Action::Undo => ("undo", "Undid"),
        Action::Use => ("use", "Now using"),
    }
}
