//! Bounds on the work that one tool call can cause, all far above what real commands need.

use std::fmt;

pub const MAX_COMMAND_BYTES: usize = 256 * 1024;
pub const MAX_SUBSTITUTIONS: usize = 2_000;
pub const MAX_NESTING: usize = 24;
/// The bytes of all the words that a command expands to, plus `STEP_OVERHEAD` for each step.
const MAX_WORK: usize = 4 * 1024 * 1024;
const STEP_OVERHEAD: usize = 16;

pub type Result<T = ()> = std::result::Result<T, TooComplex>;

/// A command past a limit. What it would touch is unknown, so it is to be refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TooComplex {
    Length,
    Substitutions,
    Nesting,
    Work,
}

impl fmt::Display for TooComplex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Length => write!(
                f,
                "the command is longer than {} KiB",
                MAX_COMMAND_BYTES / 1024
            ),
            Self::Substitutions => write!(
                f,
                "the command holds more than {MAX_SUBSTITUTIONS} substitutions"
            ),
            Self::Nesting => write!(
                f,
                "the command is nested more than {MAX_NESTING} levels deep"
            ),
            Self::Work => write!(f, "the command expands to too many words"),
        }
    }
}

impl std::error::Error for TooComplex {}

/// The work done so far. It counts steps and not time, so one command always gets one answer.
#[derive(Default)]
pub struct Budget(usize);

impl Budget {
    pub fn spend(&mut self, bytes: usize) -> Result {
        self.0 = self.0.saturating_add(bytes).saturating_add(STEP_OVERHEAD);
        if self.0 > MAX_WORK {
            Err(TooComplex::Work)
        } else {
            Ok(())
        }
    }
}
