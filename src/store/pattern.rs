//! A rule's pattern: over a repo's remote, or over a checkout's path.

use std::fmt;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::fs::path::{expand_home, real, slashed, tidy};
use crate::fs::spelling::same;
use crate::git::{Identity, Remotes};
use crate::text::shell_word;

const MAX_PATTERN_BYTES: usize = 1024;

/// Each wildcard character, with a word that stands for it while a pattern is read as a URL.
const WILDCARDS: [(&str, &str); 7] = [
    ("*", "q0star0q"),
    ("?", "q0one0q"),
    ("[", "q0any0q"),
    ("]", "q0yna0q"),
    ("{", "q0or0q"),
    ("}", "q0ro0q"),
    (",", "q0and0q"),
];

/// `github.com/acme/*`, `~/work/acme/**` or `/srv/acme/**`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Pattern(String);

impl Pattern {
    /// Takes a remote in any URL form, and a path that the shell may have expanded.
    pub fn parse(text: &str, cwd: &Path, home: &Path) -> Result<Self> {
        let text = text.trim();
        // `cmd.exe` passes single quotes on to the program.
        let unquoted = text
            .strip_prefix('\'')
            .and_then(|rest| rest.strip_suffix('\''));
        let text = unquoted.unwrap_or(text);
        let is_path = text.starts_with(['~', '.']) || Path::new(text).has_root();
        let spelled = if is_path {
            Some(Self::spell_path(text, cwd, home))
        } else {
            Self::spell_remote(text, cwd)
        };
        let Some(spelled) = spelled else {
            let message = format!("the pattern {text:.80} is neither a remote nor a path");
            return Err(Error::new(message).hint(
                "write a remote as 'github.com/acme/*', and a path as '~/work/acme/**' or \
                 './acme/**'",
            ));
        };
        let pattern = Self(spelled);
        pattern.globs()?;
        Ok(pattern)
    }

    /// The folders that exist are taken letter for letter, with their links resolved.
    fn spell_path(text: &str, cwd: &Path, home: &Path) -> String {
        let path = tidy(&cwd.join(expand_home(Path::new(text), home)));
        let existing = path
            .ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(Path::new(""));
        let rest = path.strip_prefix(existing).unwrap_or(&path);
        let start = real(existing);
        let start = start
            .strip_prefix(home)
            .map_or(start.clone(), |below| Path::new("~").join(below));
        slashed(&tidy(
            &Path::new(&globset::escape(&slashed(&start))).join(rest),
        ))
    }

    fn spell_remote(text: &str, cwd: &Path) -> Option<String> {
        let (host, _) = text.split_once(['/', ':'])?;
        if host.contains(['\'', '"']) {
            return None;
        }
        // `work/acme/**` would be taken for a host called `work`, and match nothing.
        if !host.contains('.') && !text.contains(':') && cwd.join(host).is_dir() {
            return None;
        }
        let mut url = Self::as_url(text);
        for (wildcard, word) in WILDCARDS {
            url = url.replace(wildcard, word);
        }
        let identity = Remotes::of_url(&url)
            .identity
            .filter(Identity::is_portable)?;
        let mut spelled = identity.as_str().trim_end_matches('/').to_owned();
        for (wildcard, word) in WILDCARDS {
            spelled = spelled.replace(word, wildcard);
        }
        Some(spelled)
    }

    /// Turns the form in which identities are shown, `[user@]host[:port]/path`, into a URL.
    fn as_url(text: &str) -> String {
        let (authority, path) = text.split_once('/').unwrap_or((text, ""));
        let is_identity = match authority.split_once(':') {
            Some((login, port)) => port.parse::<u16>().is_ok() && !login.starts_with("git@"),
            None => true,
        };
        if !is_identity {
            text.to_owned()
        } else if authority.contains('@') {
            format!("ssh://{authority}/~/{path}")
        } else {
            format!("https://{text}")
        }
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

    /// For a path, the deepest folder that it names without a wildcard.
    pub fn folder(&self, home: &Path) -> Option<PathBuf> {
        if !self.is_path() {
            return None;
        }
        let mut folder = PathBuf::new();
        for part in Path::new(&self.0) {
            match literal(&part.to_string_lossy()) {
                Some(name) => folder.push(name),
                None => break,
            }
        }
        Some(expand_home(&folder, home))
    }

    /// Whether it can mean the same on another laptop.
    pub fn is_portable(&self) -> bool {
        self.0.starts_with('~') || !self.is_path()
    }

    /// Whether the two differ at most in a spelling that the disk ignores.
    pub fn is_same(&self, other: &Self, home: &Path) -> bool {
        let place = |pattern: &Self| expand_home(Path::new(&pattern.0), home);
        self == other || (self.is_path() && other.is_path() && same(&place(self), &place(other)))
    }

    /// Reads one of the [`Self::globs`] from its text.
    pub fn glob(text: &str) -> Result<Glob, globset::Error> {
        GlobBuilder::new(text).literal_separator(true).build()
    }

    /// `folder/**` covers the folder too, and a pattern with no `*` or `?` covers what is below it.
    pub fn globs(&self) -> Result<Vec<Glob>> {
        let invalid =
            |cause: String| Error::new(format!("the pattern {:.80} is not valid: {cause}", self.0));
        if self.0.len() > MAX_PATTERN_BYTES {
            return Err(invalid(format!(
                "it is longer than {MAX_PATTERN_BYTES} bytes"
            )));
        }
        let unescaped = self.0.replace("[*]", "").replace("[?]", "");
        let folder = if unescaped.contains(['*', '?']) {
            self.0.strip_suffix("/**")
        } else {
            Some(self.0.trim_end_matches('/'))
        };
        let spellings = match folder {
            Some(folder) => vec![folder.to_owned(), format!("{folder}/**")],
            None => vec![self.0.clone()],
        };
        spellings
            .iter()
            .map(|text| Self::glob(text).map_err(|error| invalid(error.kind().to_string())))
            .collect()
    }
}

/// The one name that a part of a glob matches, unless it has a wildcard. `[x]` is an escaped `x`.
fn literal(part: &str) -> Option<String> {
    let mut name = String::new();
    let mut characters = part.chars();
    while let Some(character) = characters.next() {
        match character {
            '*' | '?' | '{' => return None,
            '[' => {
                name.push(characters.next()?);
                characters.next().filter(|end| *end == ']')?;
            }
            _ => name.push(character),
        }
    }
    Some(name)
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
            "'github.com/acme/*'",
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
    fn a_port_or_a_user_is_kept_and_can_be_typed_as_it_is_shown() {
        for (text, shown) in [
            ("ssh://git@box.test:2222/team/*", "box.test:2222/team/*"),
            ("acme@box.test:*", "acme@box.test/*"),
        ] {
            assert_eq!(spelled(text), shown);
            assert_eq!(spelled(shown), shown);
        }
    }

    #[test]
    fn the_folder_of_a_path_ends_before_its_first_wildcard() {
        let folder = |text: &str| Pattern(text.into()).folder(Path::new("/me"));
        assert_eq!(folder("~/work/acme/**"), Some("/me/work/acme".into()));
        assert_eq!(folder("/srv/[[]a[]]/n*/x"), Some("/srv/[a]".into()));
        assert_eq!(folder("/srv/[ab]/x"), Some("/srv".into()));
        assert_eq!(folder("github.com/acme/*"), None);
    }

    #[test]
    fn what_is_no_pattern_is_refused() {
        for text in [
            "",
            "acme",
            "'github.com/acme/*",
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
