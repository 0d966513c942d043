//! What makes a repo the same repo on every laptop: its remote, in one spelling.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::repo::{Repo, config_values};
use crate::error::Result;

/// `host/path` in lower case, without scheme, user, port or `.git`; or the path of a local remote.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Identity(String);

impl Identity {
    pub fn of_url(url: &str) -> Option<Self> {
        let parsed = gix_url::parse(url.trim()).ok()?;
        let path = String::from_utf8_lossy(&parsed.path);
        let path = path.split(['?', '#']).next()?.trim_matches('/');
        let path = path
            .strip_suffix(".git")
            .unwrap_or(path)
            .trim_end_matches('/');
        let Some(host) = parsed
            .host()
            .filter(|_| parsed.scheme != gix_url::Scheme::File)
        else {
            return Some(Self(format!("/{path}")));
        };
        let (host, path) = (host.to_lowercase(), path.to_lowercase());
        // These services spell one repo differently over ssh and over https.
        Some(Self(match host.as_str() {
            "ssh.github.com" => format!("github.com/{path}"),
            "altssh.gitlab.com" => format!("gitlab.com/{path}"),
            "ssh.dev.azure.com" => format!(
                "dev.azure.com/{}",
                path.strip_prefix("v3/").unwrap_or(&path)
            ),
            _ => format!(
                "{host}/{}",
                path.strip_prefix("scm/")
                    .unwrap_or(&path)
                    .replace("/_git/", "/")
            ),
        }))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it means the same on another laptop, which a local path does not.
    pub fn is_portable(&self) -> bool {
        !self.0.starts_with('/')
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remotes {
    /// `origin`, or else the first remote that is not `upstream`.
    pub identity: Option<Identity>,
    /// These say what a repo was forked from, not whose it is.
    pub others: Vec<Identity>,
}

impl Remotes {
    pub fn of(repo: &Repo) -> Result<Self> {
        let mut urls = config_values(&repo.common_dir.join("config"), "remote.", ".url")?;
        urls.sort_by_key(|(name, _)| (name != "origin", name == "upstream"));
        let mut remotes = Self::default();
        for (name, url) in urls {
            match Identity::of_url(&url) {
                own if remotes.identity.is_none() && name != "upstream" => remotes.identity = own,
                other => remotes.others.extend(other),
            }
        }
        Ok(remotes)
    }
}

/// The text with the `user:password@` of each URL masked. A lone user may be a token, except over ssh.
pub fn without_credentials(text: &str) -> String {
    let mut pieces = text.split("://");
    let mut masked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let authority = piece
            .split(|it: char| it == '/' || it.is_whitespace())
            .next()
            .unwrap_or_default();
        let secret = authority.rfind('@').filter(|_| {
            !masked.ends_with("ssh")
                || authority
                    .split('@')
                    .next()
                    .is_some_and(|user| user.contains(':'))
        });
        masked.push_str("://");
        match secret {
            Some(end) => masked.extend(["***", &piece[end..]]),
            None => masked.push_str(piece),
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(url: &str) -> String {
        Identity::of_url(url).unwrap().to_string()
    }

    #[test]
    fn every_form_of_a_url_gives_one_identity() {
        for url in [
            "https://github.com/acme/api",
            "https://me:hunter@GitHub.com/Acme/API.git/",
            "git@github.com:acme/api.git",
            "ssh://git@github.com:22/acme/api.git",
            "ssh://git@ssh.github.com:443/acme/api.git",
        ] {
            assert_eq!(identity(url), "github.com/acme/api", "{url}");
        }
        assert_eq!(
            identity("git@ssh.dev.azure.com:v3/acme/web/api"),
            identity("https://acme@dev.azure.com/acme/web/_git/api")
        );
        assert_eq!(
            identity("ssh://git@git.acme.test:7999/web/api.git"),
            identity("https://git.acme.test/scm/web/api.git")
        );
    }

    #[test]
    fn a_local_remote_is_not_portable() {
        for url in ["/srv/api.git", "file:///srv/api.git", "../api"] {
            assert!(!Identity::of_url(url).unwrap().is_portable(), "{url}");
        }
    }

    #[test]
    fn credentials_are_masked() {
        assert_eq!(
            without_credentials("at 'https://me:p@ss@host/a@b' ok"),
            "at 'https://***@host/a@b' ok"
        );
        assert_eq!(
            without_credentials("https://token@host/a"),
            "https://***@host/a"
        );
        assert_eq!(
            without_credentials("ssh://git@host:22/a"),
            "ssh://git@host:22/a"
        );
    }
}
