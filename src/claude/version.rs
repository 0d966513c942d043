//! Versions of Claude Code, and the table of what changed between them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version(pub u32, pub u32, pub u32);

pub const NEWEST_TESTED: Version = Version(2, 1, 358);

/// From this version, spaces around the override are dropped. No route depends on that.
pub(super) const TRIMS_OVERRIDE_SINCE: Version = Version(2, 1, 228);

/// A range of versions that choose the memory folder in the same way.
#[derive(Debug, PartialEq, Eq)]
pub struct Era {
    pub since: Version,
    /// The override is obeyed in the `env` of a repo's settings files.
    pub obeys_repo_override: bool,
    /// The setting is obeyed in a repo's settings files.
    pub obeys_repo_setting: bool,
    /// The main checkout's local file is read from its subfolders and worktrees.
    pub reads_main_checkout: bool,
    /// `blockReadsOutsideWorkingDirectories` can keep the index from loading.
    pub can_block_index: bool,
}

const OLDEST: Era = Era {
    since: Version(2, 1, 144),
    obeys_repo_override: true,
    obeys_repo_setting: false,
    reads_main_checkout: false,
    can_block_index: false,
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
    can_block_index: true,
    ..FROM_211
};

pub static ERAS: [Era; 4] = [OLDEST, FROM_157, FROM_211, FROM_251];

impl Version {
    /// Returns the first version in a text such as `2.1.358 (Claude Code)` or `claude-code_2-1-358_harness`.
    pub fn find(text: &str) -> Option<Self> {
        text.split(|character: char| character.is_whitespace() || character == '_')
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

    /// Returns whether this version obeys a route under `-p`, but not in an interactive session.
    /// There the override in a repo's `env` comes too late, and the setting is not read at all.
    pub fn routes_only_with_print(self) -> bool {
        !self.era().obeys_repo_setting
    }

    /// Returns the sentence that tells a user so, and what to do about it.
    pub fn print_only_warning(self) -> Option<String> {
        self.routes_only_with_print().then(|| {
            format!(
                "Claude Code {self} obeys a route only with `-p`. Update it to {} or later, or \
                 start it with `memroute run`",
                FROM_157.since
            )
        })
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
        let Some(next) = ERAS.iter().find(|era| era.since > self.since) else {
            return write!(formatter, "{} and later", self.since);
        };
        let Version(major, minor, patch) = next.since;
        write!(
            formatter,
            "{} to {}",
            self.since,
            Version(major, minor, patch.saturating_sub(1))
        )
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
