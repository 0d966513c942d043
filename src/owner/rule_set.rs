//! Finding the rules that match a checkout, without compiling those that cannot.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use globset::{Glob, GlobMatcher};

use super::Checkout;
use crate::error::Result;
use crate::fs::path::{expand_home, home, slashed};
use crate::fs::spelling::{Naming, is_within};
use crate::git::{Identity, Remotes};
use crate::store::{Client, Pattern};
use crate::text::fold_name;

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

/// The rules by the folders that their glob names before its first wildcard, with the final `/`,
/// in the spelling of [`fold_name`].
#[derive(Default)]
pub struct RuleSet(HashMap<String, Vec<Rule>>);

/// One glob of a rule. Compiling is slow, and so waits until a text starts like the glob.
pub struct Rule {
    pub client: Client,
    pub pattern: Pattern,
    glob: Glob,
    /// One for each [`Naming`].
    matchers: [OnceLock<Option<GlobMatcher>>; 4],
}

impl RuleSet {
    pub fn add(&mut self, client: &Client, pattern: &Pattern) -> Result<()> {
        for glob in pattern.globs()? {
            let literal = glob.glob().split(WILDCARDS).next().unwrap_or_default();
            let folders = &literal[..literal.rfind('/').map_or(0, |slash| slash + 1)];
            self.0.entry(fold_name(folders)).or_default().push(Rule {
                client: client.clone(),
                pattern: pattern.clone(),
                glob,
                matchers: Default::default(),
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
        let by_path = names.paths.iter().flat_map(|path| {
            let candidates = self.candidates(path).into_iter();
            candidates.filter(|rule| rule.pattern.is_path() && rule.covers(path))
        });
        by_path.chain(by_remote).collect()
    }

    pub fn over_remotes<'a>(&self, names: impl IntoIterator<Item = &'a Identity>) -> Vec<&Rule> {
        let mut rules = Vec::new();
        for name in names.into_iter().map(Identity::as_str) {
            let fits = |rule: &&Rule| !rule.pattern.is_path() && rule.matches(name, Naming::Exact);
            rules.extend(self.candidates(name).into_iter().filter(fits));
        }
        rules
    }

    /// The rules whose glob starts like `text`, in some spelling.
    fn candidates(&self, text: &str) -> Vec<&Rule> {
        let text = fold_name(text);
        let ends = text.match_indices('/').map(|(slash, _)| slash + 1);
        let starts = [0].into_iter().chain(ends).map(|end| &text[..end]);
        starts
            .filter_map(|start| self.0.get(start))
            .flatten()
            .collect()
    }
}

impl Rule {
    /// Whether it matches a checkout's path, as the disk compares names. The disk is asked only if
    /// the answer depends on it.
    fn covers(&self, path: &str) -> bool {
        if self.matches(path, Naming::Exact) {
            return true;
        }
        let (true, Ok(home)) = (self.matches(path, Naming::IgnoresBoth), home()) else {
            return false;
        };
        let root = expand_home(Path::new(path), home);
        let folder = self.pattern.folder(home);
        folder.is_some_and(|folder| is_within(&root, &folder))
            && self.matches(path, Naming::of(root.parent().unwrap_or(&root)))
    }

    fn matches(&self, text: &str, naming: Naming) -> bool {
        let (glob, text) = (naming.key(self.glob.glob()), naming.key(text));
        if !glob.contains(WILDCARDS) {
            return glob == text;
        }
        // Most globs are the same in every naming, and are compiled once.
        let slot = if glob == self.glob.glob() {
            Naming::Exact
        } else {
            naming
        };
        let matcher = self.matchers[slot as usize]
            .get_or_init(|| Some(Pattern::glob(&glob).ok()?.compile_matcher()));
        matcher
            .as_ref()
            .is_some_and(|matcher| matcher.is_match(&*text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(glob: &str) -> Rule {
        Rule {
            client: Client {
                id: "acme".parse().unwrap(),
                name: "acme".parse().unwrap(),
                folder: "acme".into(),
            },
            pattern: serde_json::from_value(glob.into()).unwrap(),
            glob: Pattern::glob(glob).unwrap(),
            matchers: Default::default(),
        }
    }

    #[test]
    fn a_rule_ignores_what_the_naming_ignores() {
        use Naming::{Exact, IgnoresBoth, IgnoresCase, IgnoresForm};
        for (glob, path, expected) in [
            ("~/Soon", "~/soon", &[IgnoresCase, IgnoresBoth][..]),
            ("~/Soon/**", "~/soon/web", &[IgnoresCase, IgnoresBoth]),
            ("~/w/acme-*", "~/w/ACME-web", &[IgnoresCase, IgnoresBoth]),
            ("~/w/[A-C]*", "~/w/acme", &[IgnoresCase, IgnoresBoth]),
            (
                "~/caf\u{e9}/*",
                "~/cafe\u{301}/x",
                &[IgnoresForm, IgnoresBoth],
            ),
            ("~/Caf\u{e9}/*", "~/cafe\u{301}/x", &[IgnoresBoth]),
            ("~/Soon/*", "~/soon/a/b", &[]),
        ] {
            let rule = rule(glob);
            let mut namings = vec![Exact, IgnoresForm, IgnoresCase, IgnoresBoth];
            namings.retain(|naming| rule.matches(path, *naming));
            assert_eq!(namings, expected, "{glob}");
        }
    }
}
