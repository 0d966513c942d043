//! What both test binaries share: a scratch laptop, and ways to run programs on it.

#![allow(
    dead_code,
    unused_imports,
    reason = "each test binary uses its own part of this module"
)]

mod files;
mod generated;
pub mod layouts;
mod machine;
mod programs;
mod run;
mod search;
mod spelling;
mod terminal;
mod usage;

pub use files::{assert_mode, set_mode, set_modified};
pub use generated::assert_current;
pub use machine::{DATA_VARIABLE, Machine, Snapshot};
pub use run::{Output, Run};
pub use spelling::{absolute, as_on_linux, escaped, rule_path, slashed, ssh_url};
pub use terminal::{converse, on_terminal};
pub use usage::{LOCAL, OVERRIDE, two_laptops, wait_until};
