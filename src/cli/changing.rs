//! What every changing command does with its plan: preview, confirm, apply, tell.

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
    /// Applies what `make` plans, as `memroute VERB` in the journal. A dry run gives `None`.
    pub fn carry_out<T>(
        self,
        state: &State,
        verb: &str,
        make: impl FnMut() -> Result<(Plan, T)>,
    ) -> Result<Option<T>> {
        self.carry_out_as(state, Some(Author::Command(verb.into())), make)
    }

    /// Without an author, the plan leaves no entry in the journal.
    pub fn carry_out_as<T>(
        self,
        state: &State,
        author: Option<Author>,
        mut make: impl FnMut() -> Result<(Plan, T)>,
    ) -> Result<Option<T>> {
        // What was killed may have got so far that there is nothing to plan now.
        if !self.dry_run {
            state.journal().sweep()?;
        }
        let draft = make()?;
        if self.dry_run {
            preview(&draft.0, ui::say);
            draft.0.remarks.iter().for_each(ui::note);
            if draft.0.is_empty() {
                ui::say("Nothing would change.");
            }
            return Ok(None);
        }
        if !self.yes && !draft.0.questions.is_empty() {
            preview(&draft.0, ui::aside);
            draft
                .0
                .questions
                .iter()
                .try_for_each(|question| self.agree(&question.text))?;
        }
        let (plan, outcome) = state.journal().apply(author, draft, make)?;
        for step in &plan.steps {
            ui::say(
                Line::styled(GOOD, words(step.action).1)
                    .then(" ")
                    .then(&step.subject),
            );
        }
        plan.remarks.iter().for_each(ui::note);
        Ok(Some(outcome))
    }

    /// Waits for a running sync, and keeps the next one waiting, while what it works on is changed.
    pub fn hold_off_sync(self, state: &State) -> Result<Option<Lock>> {
        (!self.dry_run && state.dir.is_dir())
            .then(|| Lock::acquire(&state.sync_lock_file()))
            .transpose()
    }

    /// Fails unless the user says yes, on a terminal or with `--yes`.
    pub fn agree(self, question: &str) -> Result<()> {
        match self.yes || ui::confirm(question, false)? {
            true => Ok(()),
            false if ui::is_interactive() => Err(Error::new("nothing was changed")),
            false => Err(Error::new(format!("this needs a confirmation: {question}"))
                .hint("pass --yes to agree")),
        }
    }
}

fn preview(plan: &Plan, print: fn(Line)) {
    for step in &plan.steps {
        print(
            Line::styled(BOLD, format!("Would {}", words(step.action).0))
                .then(" ")
                .then(&step.subject),
        );
    }
}

/// The verb before the deed, and after it.
pub fn words(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::Accept => ("accept", "Accepted"),
        Action::Add => ("add", "Added"),
        Action::Assign => ("assign", "Assigned"),
        Action::Copy => ("copy", "Copied"),
        Action::Create => ("create", "Created"),
        Action::Mend => ("mend", "Mended"),
        Action::Move => ("move", "Moved"),
        Action::Remove => ("remove", "Removed"),
        Action::Rename => ("rename", "Renamed"),
        Action::Restore => ("restore", "Restored"),
        Action::Unassign => ("unassign", "Unassigned"),
        Action::Undo => ("undo", "Undid"),
        Action::Use => ("use", "Now using"),
    }
}
