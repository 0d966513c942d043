//! A URL that memroute will fetch from and push to.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Remotes, without_credentials};
use crate::error::{Error, Result};
use crate::fs::path::{expand_home, home, real, utf8};
use crate::text::is_disruptive;

/// What a [`RemoteUrl`] may use, as `GIT_ALLOW_PROTOCOL` lists it. Any other scheme names a program.
pub(super) const PROTOCOLS: &str = "file:git:http:https:ssh";

/// Marks the URL of an encrypted remote wherever it is stored. Git and earlier versions of memroute
/// take it for the name of a program that they lack, so neither can push plain text there.
const ENCRYPTED: &str = "encrypted::";

/// A URL that names a repo and no command. It is displayed without credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct RemoteUrl(String);

impl RemoteUrl {
    /// Checks a URL that may have come from a remote.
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

    /// Checks a URL that the user typed, which may be a relative path.
    pub fn typed(text: &str) -> Result<Self> {
        let is_url = text.contains(':') && !Path::new(text).is_absolute();
        if is_url || text.is_empty() || text.starts_with('-') {
            return Self::parse(text);
        }
        let cwd = std::env::current_dir().unwrap_or_default();
        let path = cwd.join(expand_home(Path::new(text), home()?));
        Self::parse(utf8(&real(&path))?)
    }

    /// Why the URL must not be used, if there is a reason.
    fn flaw(&self) -> Option<&'static str> {
        let text = Self::address(&self.0);
        let Ok(parsed) = gix_url::parse(text) else {
            return Some("it is not a git URL");
        };
        if text.contains(is_disruptive) {
            return Some("it holds a control character");
        }
        if names_remote_helper(text) {
            return Some("only ssh, https, http, git and local paths are used");
        }
        let parts = [Some(text), parsed.host(), parsed.user()];
        if parts.iter().flatten().any(|part| part.starts_with('-')) {
            return Some("it would read as an option");
        }
        let path = self.local_path()?;
        if !path.has_root() && !is_windows_path(text) {
            return Some("a local path must be absolute");
        }
        if text.starts_with("file:") && text.contains('%') {
            return Some("write it as a plain path");
        }
        None
    }

    /// The URL with any credentials, for this laptop's git configuration alone.
    pub fn in_full(&self) -> &str {
        &self.0
    }

    /// The same URL, marked as that of an encrypted remote.
    #[must_use]
    pub fn encrypted(&self) -> Self {
        Self(format!("{ENCRYPTED}{}", Self::address(&self.0)))
    }

    /// Whether a stored URL is marked as that of an encrypted remote.
    pub fn is_encrypted(text: &str) -> bool {
        text.starts_with(ENCRYPTED)
    }

    /// A stored URL without the mark of an encrypted remote, as git understands it.
    pub fn address(text: &str) -> &str {
        text.strip_prefix(ENCRYPTED).unwrap_or(text)
    }

    /// The folder that the URL names. It is not absolute if it is from a laptop with another system.
    pub fn local_path(&self) -> Option<PathBuf> {
        let text = Self::address(&self.0);
        if is_windows_path(text) {
            return Some(text.into());
        }
        let parsed = gix_url::parse(text).ok()?;
        if parsed.scheme != gix_url::Scheme::File {
            return None;
        }
        Some(String::from_utf8_lossy(&parsed.path).into_owned().into())
    }

    /// One repo has other ports over ssh and over https, but two ports of one protocol are two servers.
    pub fn is_same_repo(&self, other: &str) -> bool {
        let scheme = |url: &str| gix_url::parse(url).ok().map(|parsed| parsed.scheme);
        let (own, other) = (Self::address(&self.0), Self::address(other));
        let ours = Remotes::of_url(own);
        let theirs = Remotes::of_url(other);
        if scheme(own) == scheme(other) {
            ours.identity.is_some() && ours.identity == theirs.identity
        } else {
            theirs.all_names().any(|name| ours.may_be(name))
        }
    }

    /// `text` without a password, a token or a query. Over ssh, the user is no secret and is needed.
    pub fn public(text: &str) -> String {
        let address = text.trim_start_matches(ENCRYPTED);
        if address != text {
            return format!("{ENCRYPTED}{}", Self::public(address));
        }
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

/// Whether this is `D:\x`, `D:/x` or `\\server\x`. Outside Windows, git would take `D` for an ssh
/// host. A small letter before `:/` is left to git, since people have ssh aliases like that.
fn is_windows_path(text: &str) -> bool {
    match text.as_bytes() {
        [drive, b':', b'\\', ..] => drive.is_ascii_alphabetic(),
        [drive, b':', b'/', ..] => drive.is_ascii_uppercase(),
        bytes => bytes.starts_with(br"\\"),
    }
}

/// Whether git would run a program `git-remote-NAME` that is not one of [`PROTOCOLS`].
fn names_remote_helper(url: &str) -> bool {
    let is_scheme_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    if let Some((name, _)) = url.split_once("::")
        && name.bytes().all(is_scheme_byte)
    {
        return true;
    }
    url.split_once("://")
        .is_some_and(|(scheme, _)| !PROTOCOLS.split(':').any(|known| known == scheme))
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
        let helpers = [
            "ext::sh -c x",
            "encrypted::ext::sh -c x",
            "encrypted::encrypted::/x",
            "encrypted::-x",
            "fd::3",
            "helper://host.test/x",
        ];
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
    fn a_folder_of_either_system_is_never_an_ssh_host() {
        for (text, is_of_windows) in [
            (r"D:\x.git", true),
            (r"encrypted::d:\x.git", true),
            ("D:/x.git", true),
            (r"\\nas\git\x.git", true),
            ("/srv/x.git", false),
        ] {
            let path = RemoteUrl::parse(text).unwrap().local_path().unwrap();
            assert_eq!(path.is_absolute(), is_of_windows == cfg!(windows), "{text}");
        }
        assert_eq!(RemoteUrl::parse("nas:/x.git").unwrap().local_path(), None);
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
            (
                "encrypted::https://me:word@host.test/a?token=x",
                "encrypted::https://host.test/a",
            ),
            ("git://[::1]:9418/a", "git://[::1]:9418/a"),
        ] {
            assert_eq!(RemoteUrl::parse(url).unwrap().to_string(), shown);
        }
    }
}
