//! What both test binaries share: a scratch laptop, and ways to run programs on it.

#![allow(
    dead_code,
    unused_imports,
    reason = "each test binary uses its own part of this module"
)]

mod generated;
pub mod layouts;
mod machine;
mod run;
mod search;
mod terminal;
mod usage;

pub use generated::assert_current;
pub use machine::{Machine, Snapshot};
pub use run::{Output, Run};
pub use terminal::{converse, on_terminal};
pub use usage::{LOCAL, OVERRIDE, two_laptops, wait_until};
