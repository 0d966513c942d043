//! Checks for notes in Claude Code's own folders, where no client's route loads them.

pub mod default_folder_shared;
pub mod notes_in_former_store;
pub mod notes_orphaned;
pub mod notes_outside_repo;
pub mod notes_stranded;
pub mod subagent_memory;

use crate::doctor::check::CheckGroup;

pub static GROUP: CheckGroup = CheckGroup {
    title: "Stranded memory",
    checks: &[
        &notes_stranded::CHECK,
        &notes_orphaned::CHECK,
        &notes_in_former_store::CHECK,
        &notes_outside_repo::CHECK,
        &default_folder_shared::CHECK,
        &subagent_memory::CHECK,
    ],
};
