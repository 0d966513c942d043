//! A URL that memroute will fetch from and push to.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Remotes, without_credentials};
use crate::error::{Error, Result};
use crate::fs::path::{expand_home, home, real, utf8};
use crate::text::is_disruptive;

/// What a [`RemoteUrl`] may use, as `GIT_ALLOW_PROTOCOL` lists it. Any other scheme names a program.
pub(super) const PROTOCOLS: &str = "file:git:http:https:ssh";

/// A URL that names a repo and no command. It is displayed without credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct RemoteUrl(String);

impl RemoteUrl {
    /// For a URL that may have come from a remote.
    pub fn parse(text: &str) -> Result<Self> {
        let url = Self(text.to_owned());
        match url.flaw() {
            Some(flaw) => Err(Error::new(format!(
                "{:.200} cannot be a remote: {flaw}",
                without_credentials(text)
            ))),
            None => Ok(url),
        }
    }

    /// For a URL that the user typed, which may be a relative path.
    pub fn typed(text: &str) -> Result<Self> {
        if text.contains(':') || text.is_empty() || text.starts_with('-') {
            return Self::parse(text);
        }
        let cwd = std::env::current_dir().unwrap_or_default();
        Self::parse(utf8(&real(
            &cwd.join(expand_home(Path::new(text), home()?)),
        ))?)
    }

    fn flaw(&self) -> Option<&'static str> {
        let text = self.0.as_str();
        let is_scheme = |word: &str| {
            word.bytes()
                .all(|it| it.is_ascii_alphanumeric() || b"+-.".contains(&it))
        };
        let names_helper = text
            .split_once("::")
            .is_some_and(|(word, _)| is_scheme(word))
            || text
                .split_once("://")
                .is_some_and(|(word, _)| !PROTOCOLS.split(':').any(|known| known == word));
        let Ok(parsed) = gix_url::parse(text) else {
            return Some("it is not a git URL");
        };
        let parts = [Some(text), parsed.host(), parsed.user()];
        match self.local_path() {
            _ if text.contains(is_disruptive) => Some("it holds a control character"),
            _ if names_helper => Some("only ssh, https, http, git and local paths are used"),
            _ if parts.iter().flatten().any(|part| part.starts_with('-')) => {
                Some("it would read as an option")
            }
            Some(path) if !path.is_absolute() => Some("a local path must be absolute"),
            Some(_) if text.starts_with("file:") && text.contains('%') => {
                Some("write it as a plain path")
            }
            _ => None,
        }
    }

    /// With any credentials, for this laptop's git configuration alone.
    pub fn in_full(&self) -> &str {
        &self.0
    }

    pub fn local_path(&self) -> Option<PathBuf> {
        let parsed = gix_url::parse(self.0.as_str())
            .ok()
            .filter(|it| it.scheme == gix_url::Scheme::File)?;
        Some(String::from_utf8_lossy(&parsed.path).into_owned().into())
    }

    /// One repo has other ports over ssh and over https, but two ports of one protocol are two servers.
    pub fn is_same_repo(&self, other: &str) -> bool {
        let scheme = |url: &str| gix_url::parse(url).ok().map(|parsed| parsed.scheme);
        let ours = Remotes::of_url(&self.0);
        let theirs = Remotes::of_url(other);
        if scheme(&self.0) == scheme(other) {
            ours.identity.is_some() && ours.identity == theirs.identity
        } else {
            theirs.all_names().any(|name| ours.may_be(name))
        }
    }

    /// `text` without a password, a token or a query. Over ssh, the user is no secret and is needed.
    pub fn public(text: &str) -> String {
        let Some((scheme, rest)) = text.split_once("://") else {
            return text.to_owned();
        };
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        match login
            .split(':')
            .next()
            .filter(|user| scheme == "ssh" && !user.is_empty())
        {
            Some(user) => format!("{scheme}://{user}@{host}{path}"),
            None if scheme.starts_with("http") => {
                format!(
                    "{scheme}://{host}{}",
                    path.split('?').next().unwrap_or(path)
                )
            }
            None => format!("{scheme}://{host}{path}"),
        }
    }
}

impl fmt::Display for RemoteUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Self::public(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_that_could_run_a_command_is_refused() {
        let helpers = ["ext::sh -c x", "fd::3", "helper://host.test/x"];
        let options = [
            "--upload-pack=x",
            "ssh://-oProxyCommand=x/y",
            "-oProxyCommand=x:y",
            "ssh://-x@host.test/y",
        ];
        for url in helpers.into_iter().chain(options).chain([
            "../acme",
            "",
            "/srv/a\nb",
            "file:///srv/%2e%2e",
        ]) {
            assert!(RemoteUrl::parse(url).is_err(), "{url:?}");
        }
    }

    #[test]
    fn a_url_is_shown_without_credentials() {
        for (url, shown) in [
            (
                "https://me:p%40ss@host.test/a.git?token=x",
                "https://host.test/a.git",
            ),
            ("https://token@host.test/a@b", "https://host.test/a@b"),
            ("ssh://git:word@host.test:22/a", "ssh://git@host.test:22/a"),
            (
                "git@host.test:acme/notes.git",
                "git@host.test:acme/notes.git",
            ),
            ("git://[::1]:9418/a", "git://[::1]:9418/a"),
        ] {
            assert_eq!(RemoteUrl::parse(url).unwrap().to_string(), shown);
        }
    }
}
