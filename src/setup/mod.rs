//! `memroute setup`: from a lived-in machine to routed repos, in one plan.
//!
//! 1. `candidates` reads the disk: the repos, the signs of whose they are, and their notes.
//! 2. `placement` decides which client each repo seems to belong to.
//! 3. `proposal` groups the repos into clients, and takes the user's edits.
//! 4. `plan` assigns the groups, and adds their rules and the hooks.

mod candidates;
mod placement;
mod plan;
mod proposal;

pub use candidates::{looks_personal, propose};
pub use placement::Basis;
pub use plan::{SetUp, plan, rule_pattern};
pub use proposal::{Doubt, Group, Member, Proposal};
