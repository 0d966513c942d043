//! Keeping plain text away from a remote that anyone can read, or that is meant to be encrypted.
//!
//! A repo is public if `git ls-remote` reads it over http(s) with no credentials of any kind. Only
//! a success says anything: a refusal, a timeout and a missing network all let the push go ahead.

use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Transport, TransportError, TransportErrorKind};
use crate::error::{Context, Error, Result};
use crate::fs::path::argument;
use crate::git::{Git, Identity, RemoteUrl, config};

/// Hosts that serve a public repo over https at the path that it has over ssh.
const PUBLIC_HOSTS: [&str; 6] = [
    "github.com",
    "gitlab.com",
    "bitbucket.org",
    "codeberg.org",
    "gitea.com",
    "git.sr.ht",
];
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// The settings that lead to a host and do not say who is asking.
const ROUTE_SETTINGS: [&str; 5] = [
    "http.proxy",
    "http.sslcainfo",
    "http.sslcapath",
    "http.sslbackend",
    "http.sslverify",
];
/// The characters that cannot stand in the path of a URL.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

impl Transport<'_> {
    /// Fails if this laptop has a key for the remote, which means that it is meant to be encrypted.
    pub fn check_no_key(&self) -> Result<(), TransportError> {
        let file = self.keyring.file(&self.remote.url);
        if !file.exists() {
            return Ok(());
        }
        let url = self.shown_url();
        let error = Error::new(format!(
            "{url} was encrypted, so no plain text is sent there"
        ))
        .hint(format!(
            "run {}; if you do want plain text there, first delete its key, {}",
            self.setup_command("--encrypt"),
            argument(&file)
        ));
        Err(TransportError::new(TransportErrorKind::Unsafe, error))
    }

    /// Fails if a URL that a push would go to can be read without credentials.
    pub fn check_private(&self) -> Result<(), TransportError> {
        for url in self.push_urls()? {
            if let Some(anonymous) = anonymous_url(&url)
                && self.is_readable_by_anyone(&anonymous)?
            {
                let error = Error::new(format!(
                    "anyone can read {anonymous} without signing in, so no notes are sent there"
                ))
                .hint(format!(
                    "make the repo private; or, if it is empty, encrypt the notes with {}",
                    self.setup_command("--encrypt")
                ));
                return Err(TransportError::new(TransportErrorKind::Unsafe, error));
            }
        }
        Ok(())
    }

    /// The URLs that a push goes to, after `insteadOf` and the like.
    fn push_urls(&self) -> Result<Vec<String>> {
        let config = self.objects.git_dir.join("config");
        let urls = if config::remote(&config)?.as_ref() == Some(self.remote) {
            self.ask_git(&["remote", "get-url", "--push", "--all", &self.remote.name])?
        } else {
            self.ask_git(&["ls-remote", "--get-url", "--", &self.shown_url()])?
        };
        Ok(urls.lines().map(String::from).collect())
    }

    fn is_readable_by_anyone(&self, url: &str) -> Result<bool> {
        let settings = self.ask_git(&["config", "--get-urlmatch", "http", url])?;
        // An empty home hides `.netrc` and the user's git configuration.
        let home = tempfile::tempdir().cannot("write to", &std::env::temp_dir())?;
        let mut git = Git::at(home.path())
            .without_credentials(home.path())
            .unattended()
            .limit(self.time_left().min(TIME_LIMIT));
        for line in settings.lines() {
            if let Some((key, value)) = line.split_once(' ')
                && ROUTE_SETTINGS.contains(&key)
            {
                git = git.setting_from_env(key, value);
            }
        }
        let output = git.args(["ls-remote", "--", url, "HEAD"]).run();
        Ok(output.is_ok_and(|output| output.status.success()))
    }

    /// The output of a git command that only reads the configuration. The repo need not exist.
    fn ask_git(&self, args: &[&str]) -> Result<String> {
        let git = Git::at(&std::env::temp_dir()).env("GIT_DIR", &self.objects.git_dir);
        let output = git.args(args).output(&[0, 1])?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

/// The URL at which a stranger would try to read the repo, if one is known.
fn anonymous_url(url: &str) -> Option<String> {
    if url.starts_with("http://") || url.starts_with("https://") {
        return Some(RemoteUrl::public(url));
    }
    let identity = Identity::of_url(url)?;
    let (host, path) = identity.as_str().split_once('/')?;
    let path = utf8_percent_encode(path, ESCAPED).to_string();
    if host == "dev.azure.com" {
        let (project, repo) = path.rsplit_once('/')?;
        return Some(format!("https://{host}/{project}/_git/{repo}"));
    }
    PUBLIC_HOSTS
        .contains(&host)
        .then(|| format!("https://{host}/{path}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn http_urls_and_repos_on_big_hosts_are_checked() {
        let cases = [
            (
                "http://me:word@host.test/a.git?token=x",
                Some("http://host.test/a.git"),
            ),
            (
                "git@github.com:me/notes.git",
                Some("https://github.com/me/notes"),
            ),
            (
                "ssh://git@ssh.github.com:443/me/notes",
                Some("https://github.com/me/notes"),
            ),
            (
                "git@gitlab.com:me/team/notes.git",
                Some("https://gitlab.com/me/team/notes"),
            ),
            (
                "git@codeberg.org:me/notes.git",
                Some("https://codeberg.org/me/notes"),
            ),
            (
                "git@ssh.dev.azure.com:v3/me/My%20Web/notes",
                Some("https://dev.azure.com/me/my%20web/_git/notes"),
            ),
            ("git@host.test:me/notes.git", None),
            ("/srv/github.com/notes.git", None),
        ];
        for (url, expected) in cases {
            assert_eq!(anonymous_url(url).as_deref(), expected, "{url}");
        }
    }
}
