//! Sorts the problems that sync has recorded by the check that reports them.

use super::MachineFacts;
use crate::doctor::violation::{Concern, Violation};
use crate::sync::ProblemKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SyncCategory {
    Failing,
    Held,
    Clash,
    SetAside,
    PurgeWaiting,
    Contested,
}

impl SyncCategory {
    fn of(kind: ProblemKind) -> Option<Self> {
        match kind {
            ProblemKind::Busy | ProblemKind::Remark => None,
            ProblemKind::Unreachable | ProblemKind::Failed | ProblemKind::Unsyncable => {
                Some(Self::Failing)
            }
            ProblemKind::Unagreed
            | ProblemKind::Secret
            | ProblemKind::Mention
            | ProblemKind::Deletion => Some(Self::Held),
            ProblemKind::Clash => Some(Self::Clash),
            ProblemKind::SetAside => Some(Self::SetAside),
            ProblemKind::PurgeWaiting => Some(Self::PurgeWaiting),
            ProblemKind::Contested => Some(Self::Contested),
        }
    }
}

impl MachineFacts<'_> {
    /// Returns sync's problems of one category, with sync's own message and advice.
    pub fn sync_violations(&self, category: SyncCategory) -> Vec<Violation> {
        let store = &self.context.store;
        let problems = self
            .sync
            .iter()
            .flat_map(|status| &status.problems)
            .filter(|problem| SyncCategory::of(problem.kind) == Some(category))
            .filter_map(|problem| problem.clone().told_to(&self.context.audience));
        let mut violations = Vec::new();
        for problem in problems {
            let (concern, folder) = match &problem.client {
                Some(client) => (Concern::Client(client.clone()), store.folder(client)),
                None => (Concern::Machine, store.root.clone()),
            };
            let path = match (category, &problem.note) {
                (SyncCategory::Contested | SyncCategory::PurgeWaiting, _) => store.manifest_file(),
                (SyncCategory::SetAside, Some(name)) => store.state.removed_folder(name),
                (_, Some(note)) => folder.join(note),
                (_, None) => folder,
            };
            let mut violation = Violation::at(concern, &path)
                .message(problem.message)
                .advise(problem.hint.unwrap_or_else(|| "run `memroute sync`".into()));
            violation.line = problem.line;
            violations.push(violation);
        }
        violations
    }
}
