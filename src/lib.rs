//! One Claude Code memory folder per client: routed, audited and synced.

pub mod notes;
