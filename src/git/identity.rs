//! What makes a repo the same repo on every laptop: the address of its remote, in one spelling.
//!
//! A URL is first resolved as git and ssh would resolve it ([`UrlResolver`]). The forms that one
//! hosting service offers for one repo then give one [`Identity`].

use std::fmt;
use std::net::IpAddr;

use gix_url::Scheme;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::repo::Repo;
use super::resolver::UrlResolver;
use super::ssh_config::SshConfig;
use crate::error::Result;

/// Hosts where neither the port nor the ssh user changes which repo a path names.
const PUBLIC_HOSTS: [&str; 4] = ["github.com", "gitlab.com", "bitbucket.org", AZURE_DEVOPS];
const AZURE_DEVOPS: &str = "dev.azure.com";
/// The accounts through which a hosting service serves all of its users.
const SERVICE_USERS: [&str; 7] = [
    "git",
    "gitea",
    "gitlab",
    "gitolite",
    "gitolite3",
    "forgejo",
    "gogs",
];
/// Bitbucket Data Center serves over ssh on this port what it serves over https on the usual one.
const BITBUCKET_SSH_PORT: u16 = 7999;

/// `[user@]host[:port]/path` in lower case and without `.git`, or the path of a local remote.
///
/// The port is there only if it is not the usual one, and the user only if the path is relative to
/// that user's home folder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Identity(String);

impl Identity {
    /// The identity of a URL as it is written.
    pub fn of_url(url: &str) -> Option<Self> {
        Some(Address::parse(url)?.identity())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The account that holds the repo on a public host. On a company's own server, the first part
    /// of a path is more often a department or a folder.
    pub fn account(&self) -> Option<&str> {
        let (host, path) = self.0.split_once('/')?;
        let account = path.split('/').next()?;
        PUBLIC_HOSTS.contains(&host).then_some(account)
    }

    /// Whether it means the same on another laptop, which a local path does not.
    pub fn is_portable(&self) -> bool {
        !self.0.starts_with('/')
    }

    /// Whether two clients can each have a repo with this identity. A CodeCommit URL does not name
    /// the AWS account, and a loopback address leads wherever a tunnel does.
    pub fn is_ambiguous(&self) -> bool {
        let authority = self.0.split('/').next().unwrap_or_default();
        let host = authority.rsplit('@').next().unwrap_or_default();
        ["git-codecommit", "codecommit", "localhost", "127.", "[::1]"]
            .iter()
            .any(|start| host.starts_with(start))
    }

    /// Whether every clone with this identity, on any laptop, is a clone of one repo.
    pub fn names_one_repo(&self) -> bool {
        self.is_portable() && !self.is_ambiguous()
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// What a repo's remotes say about which repo it is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remotes {
    /// That of `origin`, or else of the first remote that is not `upstream`.
    pub identity: Option<Identity>,
    /// Other names of that same remote, such as its URL before an ssh alias is resolved.
    pub aliases: Vec<Identity>,
    /// Its names without the port or user. A manifest may hold these, but they fit other repos too.
    pub partial_names: Vec<Identity>,
    /// The names of the other remotes, which say what a repo was forked from, not whose it is.
    pub others: Vec<Identity>,
}

impl Remotes {
    pub fn of(repo: &Repo) -> Result<Self> {
        let (urls, resolver) = UrlResolver::of_repo(repo)?;
        Ok(Self::from_urls(urls, &resolver))
    }

    /// The names of a URL that belongs to no repo, under the user's git and ssh configuration.
    pub fn of_url(url: &str) -> Self {
        Self::from_urls(vec![("origin".into(), url.into())], &UrlResolver::of_user())
    }

    /// `urls` holds the name and URL of each remote.
    fn from_urls(mut urls: Vec<(String, String)>, resolver: &UrlResolver) -> Self {
        urls.sort_by_key(|(name, _)| (name != "origin", name == "upstream"));
        let mut remotes = Self::default();
        for (name, url) in urls {
            let Some(names) = Names::of(&url, resolver) else {
                continue;
            };
            if remotes.identity.is_none() && name != "upstream" {
                remotes.identity = Some(names.identity);
                remotes.aliases = names.aliases;
                remotes.partial_names = names.partial;
            } else {
                remotes.others.push(names.identity);
                remotes.others.extend(names.aliases);
                remotes.others.extend(names.partial);
            }
        }
        remotes
    }

    /// The identity and its aliases.
    pub fn full_names(&self) -> impl Iterator<Item = &Identity> {
        self.identity.iter().chain(&self.aliases)
    }

    /// Every name that the repo may be recorded under.
    pub fn all_names(&self) -> impl Iterator<Item = &Identity> {
        self.full_names().chain(&self.partial_names)
    }

    /// Whether a recorded identity can only be this repo's.
    pub fn is_surely(&self, recorded: &Identity) -> bool {
        !recorded.is_ambiguous() && self.full_names().any(|name| name == recorded)
    }

    /// Whether a recorded identity fits this repo, though it may fit others too.
    pub fn may_be(&self, recorded: &Identity) -> bool {
        self.all_names().any(|name| name == recorded)
    }
}

/// The names of one remote, as in [`Remotes`].
struct Names {
    identity: Identity,
    aliases: Vec<Identity>,
    partial: Vec<Identity>,
}

impl Names {
    fn of(url: &str, resolver: &UrlResolver) -> Option<Self> {
        let written = Address::parse(url);
        let rewritten = Address::parse(&resolver.rewrite(url.trim()));
        let mut resolved = match (&written, rewritten) {
            // A mirror on this disk stands in for the repo that the URL names.
            (Some(written), Some(mirror)) if mirror.is_local() => written.clone(),
            (_, Some(rewritten)) => rewritten,
            (_, None) => written.clone()?,
        };
        if resolved.scheme == Scheme::Ssh {
            resolved.apply(resolver.ssh_config());
        }

        let identity = resolved.identity();
        let mut aliases = Vec::new();
        let mut partial = vec![resolved.without_port_and_user().identity()];
        if let Some(written) = written {
            aliases.push(written.identity());
            if written.without_port_and_user().identity() == written.identity() {
                aliases.push(written.short_spelling());
            } else {
                partial.push(written.short_spelling());
            }
        }
        aliases.dedup();
        aliases.retain(|alias| *alias != identity);
        partial.dedup();
        partial.retain(|name| *name != identity && !aliases.contains(name));
        Some(Self {
            identity,
            aliases,
            partial,
        })
    }
}

/// The parts of a git URL.
#[derive(Debug, Clone)]
struct Address {
    scheme: Scheme,
    user: Option<String>,
    /// Empty for a local path.
    host: String,
    port: Option<u16>,
    /// Without `.git`, and without a slash at either end.
    path: String,
    /// Whether `path` starts in the ssh user's home folder, as in `box:api.git`.
    is_relative: bool,
}

impl Address {
    fn parse(url: &str) -> Option<Self> {
        let url = url.trim();
        // The helper for CodeCommit takes `codecommit::REGION://[PROFILE@]REPO`.
        if let Some((helper, repo)) = url.split_once("://")
            && helper.split("::").next() == Some("codecommit")
        {
            return Self::parse(&format!("https://codecommit/{repo}"));
        }
        let parsed = gix_url::parse(url).ok()?;
        let full_path = String::from_utf8_lossy(&parsed.path);
        let path = full_path.split(['?', '#']).next()?.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let host = parsed.host().filter(|_| parsed.scheme != Scheme::File);
        Some(Self {
            scheme: parsed.scheme.clone(),
            user: parsed.user().map(str::to_owned),
            host: host.unwrap_or_default().to_owned(),
            port: parsed.port,
            path: path.trim_end_matches('/').to_owned(),
            is_relative: parsed.scheme == Scheme::Ssh && !full_path.starts_with('/'),
        })
    }

    fn is_local(&self) -> bool {
        self.host.is_empty()
    }

    /// Fills in what ssh would take from its configuration.
    fn apply(&mut self, config: &SshConfig) {
        let target = config.target(&self.host, self.user.as_deref());
        // A full host name says more than the address that it is mapped to on this laptop.
        let is_address = target.host.parse::<IpAddr>().is_ok() || target.host == "localhost";
        if is_address && self.host.contains('.') {
            self.user = target.user;
            return;
        }
        self.host = target.host;
        self.user = target.user;
        self.port = self.port.or(target.port);
    }

    fn without_port_and_user(&self) -> Self {
        Self {
            user: None,
            port: None,
            ..self.clone()
        }
    }

    fn identity(&self) -> Identity {
        if self.is_local() {
            return Identity(format!("/{}", self.path));
        }
        let path = percent_decode_str(&self.path).decode_utf8_lossy();
        let (host, path) = canonical(&self.host.to_lowercase(), &path.to_lowercase());
        if PUBLIC_HOSTS.contains(&host.as_str()) || host.ends_with(".ghe.com") {
            return Identity(format!("{host}/{path}"));
        }
        let (user, path) = self.split_home(&path);
        let user = user.map(|user| format!("{user}@")).unwrap_or_default();
        let port = self.unusual_port();
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        Identity(format!("{user}{host}{port}/{path}"))
    }

    /// The user in whose home folder the repo lies, if any, and the rest of the path.
    fn split_home<'a>(&self, path: &'a str) -> (Option<String>, &'a str) {
        let user = self.user.as_deref().map(str::to_lowercase);
        let is_service = |user: &String| SERVICE_USERS.contains(&user.as_str());
        if self.scheme != Scheme::Ssh || user.as_ref().is_some_and(is_service) {
            return (None, path.strip_prefix("~/").unwrap_or(path));
        }
        match path.strip_prefix('~').and_then(|rest| rest.split_once('/')) {
            Some(("", rest)) => (user, rest),
            Some((named, rest)) => (Some(named.to_owned()), rest),
            None if self.is_relative => (user, path),
            None => (None, path),
        }
    }

    fn unusual_port(&self) -> Option<u16> {
        let port = self.port?;
        let is_usual = Some(port) == self.scheme.default_port()
            || (self.scheme == Scheme::Ssh && port == BITBUCKET_SSH_PORT);
        (!is_usual).then_some(port)
    }

    /// The spelling in which memroute 0.1 stored identities and rules: only host and path.
    fn short_spelling(&self) -> Identity {
        if self.is_local() {
            return self.identity();
        }
        let (host, path) = (self.host.to_lowercase(), self.path.to_lowercase());
        if matches!(
            host.as_str(),
            "ssh.github.com" | "altssh.gitlab.com" | "ssh.dev.azure.com"
        ) {
            let (host, _) = canonical(&host, &path);
            return Identity(format!("{host}/{}", path.trim_start_matches("v3/")));
        }
        let path = path.strip_prefix("scm/").unwrap_or(&path);
        Identity(format!("{host}/{}", path.replace("/_git/", "/")))
    }
}

/// The one host and path, among those under which a hosting service offers a repo.
fn canonical(host: &str, path: &str) -> (String, String) {
    let host = match host.trim_end_matches('.') {
        "ssh.github.com" | "www.github.com" => "github.com",
        "altssh.gitlab.com" | "www.gitlab.com" => "gitlab.com",
        "altssh.bitbucket.org" | "www.bitbucket.org" => "bitbucket.org",
        other => other,
    };
    let mut parts: Vec<&str> = path.split('/').collect();
    let azure_organisation = host.strip_suffix(".visualstudio.com");
    if azure_organisation.is_some() || host == AZURE_DEVOPS || host == "ssh.dev.azure.com" {
        if parts.first() == Some(&"v3") {
            parts.remove(0);
        } else if let Some(organisation) = azure_organisation {
            parts.retain(|part| *part != "defaultcollection");
            parts.insert(0, organisation);
        }
        parts.retain(|part| !["_optimized", "_full"].contains(part));
        // A repo that is named like its project may leave the project out.
        if let [organisation, "_git", repo] = parts[..] {
            parts = vec![organisation, repo, repo];
        }
        parts.retain(|part| *part != "_git");
        return (AZURE_DEVOPS.to_owned(), parts.join("/"));
    }
    if !PUBLIC_HOSTS.contains(&host) {
        // Bitbucket Data Center adds `scm` over https, and Azure DevOps Server has `_git`.
        if let ["scm", project, repo] | ["bitbucket", "scm", project, repo] = parts[..] {
            parts = vec![project, repo];
        }
        parts.retain(|part| *part != "_git");
    }
    (host.to_owned(), parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SSH_CONFIG: &str = "\
        Host github-acme github.com-globex\n  HostName github.com\n  User git\n\
        Host github-443\n  HostName ssh.github.com\n  Port 443\n\
        Host acme-box\n  HostName box.test\n  User acme\n\
        Host second-box\n  HostName box.test\n  Port 2222\n\
        Host git.vpn.test\n  HostName 10.0.0.5\n  Port 2200\n";

    fn remotes(url: &str) -> Remotes {
        let rewrites = [
            ("gh:", "git@github-acme:"),
            ("gh:big/", "https://gitlab.com/big/"),
            ("https://github.com/mirrored/", "/srv/mirror/"),
        ];
        let resolver = UrlResolver::with(&rewrites, SshConfig::from_text(SSH_CONFIG));
        Remotes::from_urls(vec![("origin".into(), url.into())], &resolver)
    }

    fn identity(url: &str) -> Identity {
        remotes(url).identity.unwrap()
    }

    /// Each identity, with the URLs of that one repo.
    const REPOS: &[(&str, &[&str])] = &[
        (
            "github.com/acme/api",
            &[
                "https://github.com/acme/api",
                "https://me:hunter@www.GitHub.com/Acme/API.git/",
                "git@github.com:acme/api.git",
                "org-123@github.com:acme/api.git",
                "ssh://git@github.com:22/acme/api.git",
                "ssh://git@ssh.github.com:443/acme/api.git",
                "git@github-acme:acme/api",
                "github.com-globex:acme/api",
                "git@github-443:acme/api",
                "gh:acme/api",
            ],
        ),
        ("github.com/scm/api", &["https://github.com/scm/api"]),
        (
            "github.com/mirrored/api",
            &["https://github.com/mirrored/api"],
        ),
        (
            "gitlab.com/big/web/api",
            &[
                "gh:big/web/api",
                "ssh://git@altssh.gitlab.com:443/big/web/api.git",
            ],
        ),
        (
            "bitbucket.org/acme/api",
            &[
                "https://me@bitbucket.org/acme/api.git",
                "ssh://git@altssh.bitbucket.org:443/acme/api.git",
            ],
        ),
        (
            "git.acme.test/web/api",
            &[
                "ssh://git@git.acme.test:7999/web/api.git",
                "https://git.acme.test/scm/WEB/api.git",
                "https://git.acme.test:443/bitbucket/scm/web/api.git",
            ],
        ),
        (
            "dev.azure.com/acme/my web/api",
            &[
                "https://acme@dev.azure.com/acme/My%20Web/_git/api",
                "git@ssh.dev.azure.com:v3/acme/My%20Web/api",
                "acme@vs-ssh.visualstudio.com:v3/acme/My%20Web/api",
                "https://acme.visualstudio.com/My%20Web/_git/api",
                "https://acme.visualstudio.com/DefaultCollection/My%20Web/_git/_optimized/api",
            ],
        ),
        (
            "dev.azure.com/acme/api/api",
            &[
                "https://dev.azure.com/acme/_git/api",
                "https://acme.visualstudio.com/_git/api",
                "git@ssh.dev.azure.com:v3/acme/api/api",
            ],
        ),
        (
            "acme@box.test/api",
            &[
                "acme@box.test:api.git",
                "acme-box:api.git",
                "ssh://acme@box.test/~/api.git",
                "root@box.test:~acme/api.git",
            ],
        ),
        ("globex@box.test/api", &["globex@acme-box:api.git"]),
        (
            "box.test/srv/api",
            &["acme@box.test:/srv/api", "ssh://globex@box.test/srv/api"],
        ),
        (
            "box.test:2222/srv/api",
            &["ssh://git@box.test:2222/srv/api", "second-box:/srv/api"],
        ),
        ("box.test:2223/srv/api", &["ssh://second-box:2223/srv/api"]),
        (
            "git.vpn.test/web/api",
            &["git@git.vpn.test:web/api", "https://git.vpn.test/web/api"],
        ),
    ];

    #[test]
    fn one_repo_has_one_identity_and_no_other_repo_has_it() {
        for (expected, urls) in REPOS {
            for url in *urls {
                assert_eq!(identity(url).as_str(), *expected, "{url}");
                for (other, _) in REPOS.iter().filter(|(other, _)| other != expected) {
                    let other = Identity((*other).into());
                    assert!(!remotes(url).is_surely(&other), "{url} is not {other}");
                }
            }
        }
    }

    #[test]
    fn an_identity_in_the_short_spelling_still_matches() {
        for (url, stored, is_sure) in [
            ("git@github-acme:acme/api", "github-acme/acme/api", true),
            ("gh:acme/api", "gh/acme/api", true),
            (
                "https://a.visualstudio.com/w/_git/r",
                "a.visualstudio.com/w/r",
                true,
            ),
            ("https://dev.azure.com/a/_git/r", "dev.azure.com/a/r", true),
            ("acme@box.test:api.git", "box.test/api", false),
            ("ssh://git@box.test:2222/srv/api", "box.test/srv/api", false),
        ] {
            let stored = Identity(stored.into());
            assert!(remotes(url).may_be(&stored), "{url}");
            assert_eq!(remotes(url).is_surely(&stored), is_sure, "{url}");
        }
    }

    #[test]
    fn some_urls_do_not_tell_owners_apart() {
        for url in [
            "https://git-codecommit.eu-west-1.amazonaws.com/v1/repos/api",
            "ssh://KEYID@git-codecommit.eu-west-1.amazonaws.com/v1/repos/api",
            "codecommit::eu-west-1://api",
            "codecommit://profile@api",
            "ssh://git@localhost:2222/web/api",
            "http://127.0.0.1:3000/web/api",
        ] {
            assert!(identity(url).is_ambiguous(), "{url}");
            assert!(!remotes(url).is_surely(&identity(url)), "{url}");
        }
    }

    #[test]
    fn a_local_remote_is_not_portable() {
        for url in ["/srv/api.git", "file:///srv/api.git", "../api"] {
            assert!(!identity(url).is_portable(), "{url}");
        }
    }
}
