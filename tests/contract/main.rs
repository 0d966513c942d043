//! Tests against the real Claude Code, installed from npm: `cargo test --test contract`.
//!
//! `MEMROUTE_CONTRACT_VERSIONS=2.1.300,latest` runs them against other versions.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod access;
mod api;
mod claude;
mod guards;
mod hands_free;
mod hooks;
mod in_force;
mod layouts;
mod leaving;
mod notes;
mod permissions;
mod personal;
mod releases;
mod repo_notes;
mod route;
mod schema;
mod setup;
mod terminal;
mod verify;
