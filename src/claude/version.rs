//! Versions of Claude Code, and the table of what changed between them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version(pub u32, pub u32, pub u32);

pub const NEWEST_TESTED: Version = Version(2, 1, 358);

/// From here on, spaces around the override are not part of it. No route depends on that.
pub(super) const TRIMS_OVERRIDE_SINCE: Version = Version(2, 1, 228);

/// A run of versions that choose the memory folder alike.
#[derive(Debug, PartialEq, Eq)]
pub struct Era {
    pub since: Version,
    /// The override counts in the `env` of a repo's settings files.
    pub obeys_repo_override: bool,
    /// The setting counts in a repo's settings files.
    pub obeys_repo_setting: bool,
    /// The main checkout's local file is read from its subfolders and worktrees.
    pub reads_main_checkout: bool,
    /// `blockReadsOutsideWorkingDirectories` can keep the index from loading.
    pub can_withhold_index: bool,
}

const OLDEST: Era = Era {
    since: Version(2, 1, 144),
    obeys_repo_override: true,
    obeys_repo_setting: false,
    reads_main_checkout: false,
    can_withhold_index: false,
};
const FROM_157: Era = Era {
    since: Version(2, 1, 157),
    obeys_repo_setting: true,
    ..OLDEST
};
const FROM_211: Era = Era {
    since: Version(2, 1, 211),
    reads_main_checkout: true,
    ..FROM_157
};
const FROM_251: Era = Era {
    since: Version(2, 1, 251),
    obeys_repo_override: false,
    can_withhold_index: true,
    ..FROM_211
};

pub static ERAS: [Era; 4] = [OLDEST, FROM_157, FROM_211, FROM_251];

impl Version {
    /// The first version in `2.1.358 (Claude Code)` or `claude-code_2-1-358_harness`.
    pub fn find(text: &str) -> Option<Self> {
        text.split(|it: char| it.is_whitespace() || it == '_')
            .find_map(|word| {
                let mut numbers = word.split(['.', '-']).map(|number| number.parse().ok());
                Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
            })
    }

    /// The version of the Claude Code that started this process, if one did.
    pub fn running() -> Option<Self> {
        Self::find(
            std::env::var("AI_AGENT")
                .ok()?
                .strip_prefix("claude-code")?,
        )
    }

    pub fn era(self) -> &'static Era {
        ERAS.iter()
            .rfind(|era| era.since <= self)
            .unwrap_or(&ERAS[0])
    }
}

/// `2.1.157 to 2.1.210`, or `2.1.251 and later`.
impl fmt::Display for Era {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ERAS
            .iter()
            .find(|era| era.since > self.since)
            .map(|next| next.since)
        {
            Some(Version(major, minor, patch)) => {
                write!(
                    formatter,
                    "{} to {}",
                    self.since,
                    Version(major, minor, patch.saturating_sub(1))
                )
            }
            None => write!(formatter, "{} and later", self.since),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl TryFrom<String> for Version {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        Self::find(&text).ok_or_else(|| Error::new(format!("{text:?} is not a version")))
    }
}
