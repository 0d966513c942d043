//! Finding the rules that match a checkout, without compiling those that cannot.

use std::collections::HashMap;
use std::sync::OnceLock;

use globset::{Glob, GlobMatcher};

use super::Checkout;
use crate::error::Result;
use crate::fs::path::{home, slashed};
use crate::git::{Identity, Remotes};
use crate::store::{Client, Pattern};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// What rules and identities are matched against.
#[derive(Debug, Default)]
pub struct CheckoutNames {
    /// The paths of the repo's worktrees, in full and from `~`. A repo has one route, so a rule
    /// over one worktree covers them all.
    pub paths: Vec<String>,
    pub remotes: Remotes,
}

impl CheckoutNames {
    pub fn of(checkout: &Checkout, remotes: &Remotes) -> Result<Self> {
        let mut names = Self::default();
        // A library that two clients both have as a submodule belongs to neither.
        if !checkout.is_submodule() {
            names.remotes = remotes.clone();
        }
        let worktrees = checkout.worktrees()?;
        let roots = worktrees.iter().map(|worktree| worktree.root.as_path());
        for root in roots.chain([checkout.project_root()]) {
            names.paths.push(slashed(root));
            if let Ok(below_home) = root.strip_prefix(home()?) {
                names.paths.push(format!("~/{}", slashed(below_home)));
            }
        }
        Ok(names)
    }
}

/// The rules by the folders that their glob names before its first wildcard, with the final `/`.
#[derive(Default)]
pub struct RuleSet(HashMap<String, Vec<Rule>>);

/// One glob of a rule. Compiling is slow, and so waits until a text starts like the glob.
pub struct Rule {
    pub client: Client,
    pub pattern: Pattern,
    glob: Glob,
    matcher: OnceLock<GlobMatcher>,
}

impl RuleSet {
    pub fn add(&mut self, client: &Client, pattern: &Pattern) -> Result<()> {
        for glob in pattern.globs()? {
            let literal = glob.glob().split(WILDCARDS).next().unwrap_or_default();
            let folders = &literal[..literal.rfind('/').map_or(0, |slash| slash + 1)];
            self.0.entry(folders.to_owned()).or_default().push(Rule {
                client: client.clone(),
                pattern: pattern.clone(),
                glob,
                matcher: OnceLock::new(),
            });
        }
        Ok(())
    }

    /// The rules over one of the checkout's paths or over its own remote. A rule that names no port
    /// or user covers them all, unless another rule names this one.
    pub fn matching(&self, names: &CheckoutNames) -> Vec<&Rule> {
        let mut by_remote = self.over_remotes(names.remotes.full_names());
        if by_remote.is_empty() {
            by_remote = self.over_remotes(&names.remotes.partial_names);
        }
        let by_path = names.paths.iter().flat_map(|path| self.over_text(path));
        by_path
            .filter(|rule| rule.pattern.is_path())
            .chain(by_remote)
            .collect()
    }

    pub fn over_remotes<'a>(&self, names: impl IntoIterator<Item = &'a Identity>) -> Vec<&Rule> {
        let rules = names
            .into_iter()
            .flat_map(|name| self.over_text(name.as_str()));
        rules.filter(|rule| !rule.pattern.is_path()).collect()
    }

    fn over_text(&self, text: &str) -> Vec<&Rule> {
        let ends = text.match_indices('/').map(|(slash, _)| slash + 1);
        let starts = [0].into_iter().chain(ends).map(|end| &text[..end]);
        let candidates = starts.filter_map(|start| self.0.get(start)).flatten();
        candidates.filter(|rule| rule.matches(text)).collect()
    }
}

impl Rule {
    fn matches(&self, text: &str) -> bool {
        if !self.glob.glob().contains(WILDCARDS) {
            return self.glob.glob() == text;
        }
        self.matcher
            .get_or_init(|| self.glob.compile_matcher())
            .is_match(text)
    }
}
