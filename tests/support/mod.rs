//! What both test binaries share: a scratch laptop, and ways to run programs on it.

#![allow(dead_code, reason = "each test binary uses its own part of this module")]

pub mod layouts;
mod machine;
mod run;
mod usage;

pub use machine::Machine;
pub use run::{Output, Run};
#[allow(unused_imports, reason = "as above")]
pub use usage::{LOCAL, OVERRIDE};
