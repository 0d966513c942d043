//! The name of the subfolder in which a client keeps the notes about one repo.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Client, ClientId, is_device_name, slug};
use crate::error::{Error, Result};
use crate::fs::Digest;
use crate::git::Identity;
use crate::notes::layout::REPOS_FOLDER;
use crate::text::printable;

const MAX_CHARS: usize = 60;

/// One harmless path component, such as `acme--api`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RepoFolder(String);

impl RepoFolder {
    /// The name for a repo: the path of its remote, or else the name of its folder.
    ///
    /// The host is left out, so that laptops and teammates agree however they reach it.
    pub fn new(identity: Option<&Identity>, project_root: &Path) -> Self {
        let remote_path = identity
            .filter(|identity| identity.is_portable())
            .and_then(|identity| identity.as_str().split_once('/'));
        let words: Vec<String> = match remote_path {
            Some((_host, path)) => path.split('/').map(slug).collect(),
            None => vec![slug(&folder_name(project_root))],
        };
        let name = words.join("--");
        let name = name.trim_matches('-');
        if name.is_empty() || is_device_name(name) {
            Self(format!("{name}_repo"))
        } else if name.len() > MAX_CHARS {
            Self(format!("{name:.MAX_CHARS$}-{:.6}", Digest::of(name)))
        } else {
            Self(name.to_owned())
        }
    }

    /// This name with a digest of the repo's path, for a repo whose plain name is taken.
    #[must_use]
    pub fn told_apart_by(&self, project_root: &Path) -> Self {
        let digest = Digest::of(project_root.as_os_str().as_encoded_bytes());
        Self(format!("{}-{digest:.6}", self.0))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn path_in(&self, client: &Client) -> PathBuf {
        client.folder.join(REPOS_FOLDER).join(&self.0)
    }
}

/// `api` for `~/api`, and for the bare repos `~/api.git` and `~/api/.bare`.
fn folder_name(project_root: &Path) -> String {
    let mut names = project_root.iter().rev().map(|name| name.to_string_lossy());
    let name = names.find(|name| !name.starts_with('.'));
    let name = name.unwrap_or_default();
    name.strip_suffix(".git").unwrap_or(&name).to_owned()
}

impl TryFrom<String> for RepoFolder {
    type Error = Error;

    /// Takes any name that every disk can hold, which is also the rule for a client's folder.
    fn try_from(text: String) -> Result<Self> {
        match text.parse::<ClientId>() {
            Ok(_) => Ok(Self(text)),
            Err(_) => Err(Error::new(format!(
                "\"{:.90}\" cannot be the name of a repo's folder",
                printable(&text)
            ))),
        }
    }
}

impl FromStr for RepoFolder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for RepoFolder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(url: Option<&str>, root: &str) -> String {
        let identity = url.and_then(Identity::of_url);
        let folder = RepoFolder::new(identity.as_ref(), Path::new(root));
        assert_eq!(folder.as_str().parse(), Ok(folder.clone()));
        folder.0
    }

    #[test]
    fn every_clone_of_a_repo_gets_one_name() {
        for (url, root) in [
            ("git@github.com:acme/api.git", "/home/a/api"),
            ("https://github.com/Acme/API", "/Users/b/backend"),
            ("ssh://git@git.example.com:2222/acme/api", "/srv/x"),
        ] {
            assert_eq!(name(Some(url), root), "acme--api");
        }
    }

    #[test]
    fn different_repos_get_different_names() {
        let long = "x".repeat(300);
        let paths = [
            "acme/web/api".to_owned(),
            "acme/web-api".to_owned(),
            "acme/mobile/api".to_owned(),
            format!("acme/{long}/a"),
            format!("acme/{long}/b"),
        ];
        let names = paths
            .each_ref()
            .map(|path| name(Some(&format!("git@example.com:{path}")), "/api"));
        assert_eq!(std::collections::BTreeSet::from(names).len(), paths.len());
    }

    #[test]
    fn a_repo_without_a_remote_is_named_after_its_folder() {
        for root in ["/w/api", "/w/api.git", "/w/api/.bare", "/w/API"] {
            assert_eq!(name(None, root), "api");
        }
        assert_eq!(name(Some("/srv/git/other.git"), "/w/api"), "api");
        assert_eq!(name(None, "/w/aux"), "aux_repo");
        assert_eq!(name(None, "/w/+++"), "_repo");
    }
}
