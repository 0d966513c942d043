//! One Claude Code memory folder per client: routed, audited and synced.
//!
//! Data flows one way: observe, decide, plan, apply, render. Only [`cli`] prints or prompts.

pub mod claude;
pub mod cli;
pub mod client;
pub mod doctor;
pub mod error;
pub mod fs;
pub mod git;
pub mod hooks;
pub mod laptops;
pub mod notes;
pub mod owner;
mod parallel;
pub mod personal;
pub mod plan;
pub mod process;
pub mod redact;
pub mod relocate;
pub mod report;
pub mod route;
pub mod run;
pub mod setup;
pub mod shell;
pub mod store;
pub mod sync;
pub mod text;
pub mod undo;
pub mod uninstall;
