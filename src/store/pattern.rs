//! A rule's pattern: over a repo's remote, or over a checkout's path.

use std::fmt;
use std::path::Path;

use globset::{Glob, GlobBuilder};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::fs::path::{real, slashed};
use crate::git::Identity;

const MAX_PATTERN_BYTES: usize = 1024;

/// `github.com/acme/*`, `~/work/acme/**` or `/srv/acme/**`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Pattern(String);

impl Pattern {
    /// Takes a remote in any URL form, and a path that the shell may have expanded.
    pub fn parse(text: &str, cwd: &Path, home: &Path) -> Result<Self> {
        let is_path = text.starts_with(['~', '.']) || Path::new(text).has_root();
        let pattern = Self(if is_path {
            let path = real(&cwd.join(crate::fs::path::expand_home(Path::new(text), home)));
            slashed(&path.strip_prefix(home).map_or(path.clone(), |rest| Path::new("~").join(rest)))
        } else {
            // A `?` would start a query.
            let url = Identity::of_url(&text.replace('?', "\u{e000}")).filter(Identity::is_portable);
            let spelled = url.map_or_else(|| text.to_lowercase(), |url| url.as_str().replace('\u{e000}', "?"));
            spelled.trim_end_matches('/').trim_end_matches(".git").to_owned()
        });
        if !is_path && !pattern.0.contains('/') {
            return Err(Error::new(format!("the pattern {text} is neither a remote nor a path"))
                .hint("write a remote as 'github.com/acme/*' and a path as '~/work/acme/**'"));
        }
        pattern.globs().map(|_| pattern)
    }

    pub fn is_path(&self) -> bool {
        self.0.starts_with('~') || Path::new(&self.0).has_root()
    }

    /// Whether it can mean the same on another laptop.
    pub fn is_portable(&self) -> bool {
        self.0.starts_with('~') || !self.is_path()
    }

    /// `folder/**` covers the folder too, and a pattern with no wildcard covers what is below it.
    pub(super) fn globs(&self) -> Result<Vec<Glob>> {
        let invalid = |cause: String| Error::new(format!("the pattern {:.80} is not valid: {cause}", self.0));
        if self.0.len() > MAX_PATTERN_BYTES {
            return Err(invalid(format!("it is longer than {MAX_PATTERN_BYTES} bytes")));
        }
        let literal = !self.0.contains(['*', '?', '[', '{']);
        let spellings = match self.0.strip_suffix("/**").or(literal.then_some(self.0.trim_end_matches('/'))) {
            Some(stem) => vec![stem.to_owned(), format!("{stem}/**")],
            None => vec![self.0.clone()],
        };
        let build = |text: &String| GlobBuilder::new(text).literal_separator(true).build();
        spellings.iter().map(|text| build(text).map_err(|error| invalid(error.kind().to_string()))).collect()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
