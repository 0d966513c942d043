//! Tests of the real binary. They need only Rust, a C compiler and git.
//!
//! On Windows that is Git for Windows, with its `sh`, and an account that may make symbolic links.

#[path = "../support/mod.rs"]
mod support;

mod clients;
mod discretion;
mod docs;
mod doctor;
mod generated;
mod hooks;
mod layouts;
mod machine;
mod notes;
mod personal;
mod route;
mod rules;
mod setup;
mod snapshots;
mod stored;
mod sync;
