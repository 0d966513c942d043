//! Tests that need more of the system: strace to inject faults, a mount namespace, real shells and OpenSSH.

#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod disks;
mod encryption;
mod faults;
mod last_release;
mod limits;
mod purge;
mod root;
mod shells;
mod ssh;
mod waiting;

fn installed(program: &str) -> std::path::PathBuf {
    which::which(program).unwrap_or_else(|_| panic!("these tests need {program}"))
}
