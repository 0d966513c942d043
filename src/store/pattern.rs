//! A rule's pattern: over a repo's remote, or over a checkout's path.

use std::fmt;
use std::path::Path;

use globset::{Glob, GlobBuilder};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::fs::path::{expand_home, real, slashed, tidy};
use crate::git::Identity;
use crate::text::shell_word;

const MAX_PATTERN_BYTES: usize = 1024;

/// Each wildcard character, with a word that stands for it while a pattern is read as a URL.
const WILDCARDS: [[&str; 2]; 7] = [
    ["*", "q0star0q"],
    ["?", "q0one0q"],
    ["[", "q0any0q"],
    ["]", "q0yna0q"],
    ["{", "q0or0q"],
    ["}", "q0ro0q"],
    [",", "q0and0q"],
];

/// `github.com/acme/*`, `~/work/acme/**` or `/srv/acme/**`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Pattern(String);

impl Pattern {
    /// Takes a remote in any URL form, and a path that the shell may have expanded.
    pub fn parse(text: &str, cwd: &Path, home: &Path) -> Result<Self> {
        let text = text.trim();
        let is_path = text.starts_with(['~', '.']) || Path::new(text).has_root();
        let spelled = if is_path {
            Some(Self::spell_path(text, cwd, home))
        } else {
            Self::spell_remote(text, cwd)
        };
        let pattern = Self(spelled.ok_or_else(|| {
            Error::new(format!("the pattern {text:.80} is neither a remote nor a path"))
                .hint("write a remote as 'github.com/acme/*', and a path as '~/work/acme/**' or './acme/**'")
        })?);
        pattern.globs().map(|_| pattern)
    }

    /// The folders that exist are taken letter for letter, with their links resolved.
    fn spell_path(text: &str, cwd: &Path, home: &Path) -> String {
        let path = tidy(&cwd.join(expand_home(Path::new(text), home)));
        let existing = path
            .ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(Path::new(""));
        let (start, rest) = (real(existing), path.strip_prefix(existing).unwrap_or(&path));
        let start = start
            .strip_prefix(home)
            .map_or(start.clone(), |below| Path::new("~").join(below));
        slashed(&tidy(
            &Path::new(&globset::escape(&slashed(&start))).join(rest),
        ))
    }

    fn spell_remote(text: &str, cwd: &Path) -> Option<String> {
        let (host, _) = text.split_once(['/', ':'])?;
        // `work/acme/**` would be taken for a host called `work`, and match nothing.
        if !host.contains('.') && !text.contains(':') && cwd.join(host).is_dir() {
            return None;
        }
        // In a URL these mean something else, or are not allowed.
        let masked = |text: &str, from: usize| {
            WILDCARDS.iter().fold(text.to_owned(), |text, pair| {
                text.replace(pair[from], pair[1 - from])
            })
        };
        let url = masked(
            &if text.contains(':') {
                text.to_owned()
            } else {
                format!("https://{text}")
            },
            0,
        );
        let identity = Identity::of_url(&url).filter(Identity::is_portable)?;
        Some(masked(identity.as_str().trim_end_matches('/'), 1))
    }

    /// The pattern as one word of a command that the user may paste.
    pub fn argument(&self) -> String {
        shell_word(&self.0)
    }

    pub fn is_path(&self) -> bool {
        self.0.starts_with('~') || Path::new(&self.0).has_root()
    }

    /// The `github.com/acme` of `github.com/acme/*`.
    pub fn owner(&self) -> Option<&str> {
        let stem = self.0.strip_suffix("/**").or(self.0.strip_suffix("/*"))?;
        (!self.is_path() && stem.contains('/') && !stem.contains(['*', '?', '[', '{']))
            .then_some(stem)
    }

    /// Whether it can mean the same on another laptop.
    pub fn is_portable(&self) -> bool {
        self.0.starts_with('~') || !self.is_path()
    }

    /// `folder/**` covers the folder too, and a pattern with no `*` or `?` covers what is below it.
    pub(super) fn globs(&self) -> Result<Vec<Glob>> {
        let invalid =
            |cause: String| Error::new(format!("the pattern {:.80} is not valid: {cause}", self.0));
        if self.0.len() > MAX_PATTERN_BYTES {
            return Err(invalid(format!(
                "it is longer than {MAX_PATTERN_BYTES} bytes"
            )));
        }
        let literal = !self
            .0
            .replace("[*]", "")
            .replace("[?]", "")
            .contains(['*', '?']);
        let spellings = match self
            .0
            .strip_suffix("/**")
            .or(literal.then_some(self.0.trim_end_matches('/')))
        {
            Some(stem) => vec![stem.to_owned(), format!("{stem}/**")],
            None => vec![self.0.clone()],
        };
        let build = |text: &String| GlobBuilder::new(text).literal_separator(true).build();
        spellings
            .iter()
            .map(|text| build(text).map_err(|error| invalid(error.kind().to_string())))
            .collect()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(text: &str) -> String {
        Pattern::parse(
            text,
            Path::new("/nowhere/me/work"),
            Path::new("/nowhere/me"),
        )
        .unwrap()
        .to_string()
    }

    #[test]
    fn every_form_of_a_remote_gives_one_pattern() {
        for text in [
            "github.com/acme/*",
            "GitHub.com/Acme/*/",
            "https://me:hunter@github.com/acme/*.git",
            "git@github.com:acme/*",
            "ssh://git@ssh.github.com:443/acme/*",
        ] {
            assert_eq!(spelled(text), "github.com/acme/*", "{text}");
        }
        assert_eq!(
            spelled("https://*.acme.test/{web,api}/v?"),
            "*.acme.test/{web,api}/v?"
        );
        assert_eq!(
            spelled("dev.azure.com/acme/web/_git/*"),
            "dev.azure.com/acme/web/*"
        );
    }

    #[test]
    fn what_is_no_pattern_is_refused() {
        for text in [
            "",
            "acme",
            "github.com/acme/[",
            &format!("/{}", "a".repeat(2000)),
        ] {
            assert!(
                Pattern::parse(text, Path::new("/"), Path::new("/nowhere")).is_err(),
                "{text}"
            );
        }
    }
}
