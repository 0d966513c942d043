//! Host aliases in an OpenSSH client configuration, as ssh_config(5) describes them.
//!
//! Only `HostName`, `User` and `Port` are read. `ssh -G` would answer too, but it costs a process
//! and runs the commands of `Match exec`. Here, a `Match` that needs a command does not apply.

use std::path::{Path, PathBuf};

use crate::fs::{self, path::expand_home};

/// OpenSSH's own limit.
const MAX_INCLUDE_DEPTH: usize = 16;

#[derive(Debug, Clone, Default)]
pub(super) struct SshConfig(Vec<Directive>);

#[derive(Debug, Clone)]
enum Directive {
    Host(Vec<String>),
    Match(Vec<String>),
    Include(SshConfig),
    HostName(String),
    User(String),
    Port(u16),
}

/// Where ssh connects to.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct SshTarget {
    pub host: String,
    pub user: Option<String>,
    pub port: Option<u16>,
}

/// What has been found so far for one alias. The first value of each setting wins.
struct Lookup<'a> {
    alias: &'a str,
    host: Option<String>,
    user: Option<String>,
    port: Option<u16>,
}

impl SshConfig {
    /// A file that is missing or cannot be read defines no alias.
    pub fn load(file: &Path, home: &Path) -> Self {
        Self::load_nested(file, home, &mut Vec::new())
    }

    #[cfg(test)]
    pub fn from_text(text: &str) -> Self {
        Self::parse(text, Path::new("/nowhere"), &mut Vec::new())
    }

    /// `including` holds the files whose `Include` lines led to this one.
    fn load_nested(file: &Path, home: &Path, including: &mut Vec<PathBuf>) -> Self {
        if including.len() > MAX_INCLUDE_DEPTH || including.iter().any(|outer| outer == file) {
            return Self::default();
        }
        let text = fs::read_text(file).ok().flatten().unwrap_or_default();
        including.push(file.to_owned());
        let config = Self::parse(&text, home, including);
        including.pop();
        config
    }

    fn parse(text: &str, home: &Path, including: &mut Vec<PathBuf>) -> Self {
        let is_separator = |character: char| character.is_whitespace() || character == '=';
        let mut directives = Vec::new();
        for line in text.lines() {
            let Some((keyword, rest)) = line.trim().split_once(is_separator) else {
                continue;
            };
            let words = shlex::split(rest.trim_start_matches(is_separator)).unwrap_or_default();
            let Some(first) = words.first().cloned() else {
                continue;
            };
            match keyword.to_lowercase().as_str() {
                "host" => directives.push(Directive::Host(words)),
                "match" => directives.push(Directive::Match(words)),
                "hostname" => directives.push(Directive::HostName(first)),
                "user" => directives.push(Directive::User(first)),
                "port" => directives.extend(first.parse().ok().map(Directive::Port)),
                "include" => {
                    for file in words.iter().flat_map(|word| included_files(word, home)) {
                        let included = Self::load_nested(&file, home, including);
                        directives.push(Directive::Include(included));
                    }
                }
                _ => {}
            }
        }
        Self(directives)
    }

    /// Where `ssh [user@]alias` connects to.
    pub fn target(&self, alias: &str, user: Option<&str>) -> SshTarget {
        let mut lookup = Lookup {
            alias,
            host: None,
            user: user.map(str::to_owned),
            port: None,
        };
        self.apply(&mut lookup);
        SshTarget {
            host: lookup.host.unwrap_or_else(|| alias.to_owned()),
            user: lookup.user,
            port: lookup.port,
        }
    }

    fn apply(&self, lookup: &mut Lookup) {
        let mut applies = true;
        for directive in &self.0 {
            match directive {
                Directive::Host(patterns) => {
                    applies = matches_list(patterns.iter().map(String::as_str), lookup.alias);
                }
                Directive::Match(criteria) => applies = lookup.meets(criteria),
                _ if !applies => {}
                Directive::Include(included) => included.apply(lookup),
                Directive::HostName(name) => {
                    lookup.host.get_or_insert(name.replace("%h", lookup.alias));
                }
                Directive::User(user) => {
                    lookup.user.get_or_insert(user.clone());
                }
                Directive::Port(port) => {
                    lookup.port.get_or_insert(*port);
                }
            }
        }
    }
}

impl Lookup<'_> {
    /// Whether all the criteria of a `Match` line hold.
    fn meets(&self, criteria: &[String]) -> bool {
        let mut words = criteria.iter();
        while let Some(word) = words.next() {
            let subject = match word.trim_start_matches('!').to_lowercase().as_str() {
                "all" => continue,
                "host" => self.host.as_deref().unwrap_or(self.alias),
                "originalhost" => self.alias,
                "user" => self.user.as_deref().unwrap_or_default(),
                _ => return false,
            };
            let patterns = words.next().map(String::as_str).unwrap_or_default();
            if matches_list(patterns.split(','), subject) == word.starts_with('!') {
                return false;
            }
        }
        true
    }
}

/// The files that an `Include` names, sorted. A relative path starts in `~/.ssh`.
fn included_files(pattern: &str, home: &Path) -> Vec<PathBuf> {
    let pattern = home
        .join(".ssh")
        .join(expand_home(Path::new(pattern), home));
    let mut paths = vec![PathBuf::new()];
    for part in &pattern {
        let wildcard = part.to_string_lossy();
        if !wildcard.contains(['*', '?']) {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        let children = |folder: &PathBuf| fs::tree::children(folder).unwrap_or_default();
        paths = paths.iter().flat_map(children).collect();
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            !name.starts_with('.') && matches(&wildcard, &name)
        });
    }
    paths.sort();
    paths
}

/// Whether some pattern matches, and none of those that start with `!`.
fn matches_list<'a>(patterns: impl Iterator<Item = &'a str>, text: &str) -> bool {
    let mut found = false;
    for pattern in patterns {
        match pattern.strip_prefix('!') {
            Some(negated) if matches(negated, text) => return false,
            Some(_) => {}
            None => found |= matches(pattern, text),
        }
    }
    found
}

/// Matches with `*` and `?`. A configuration can have hundreds of patterns, so none is compiled.
fn matches(pattern: &str, text: &str) -> bool {
    let text = text.as_bytes();
    // `reached[n]` says whether the pattern so far can match the first `n` bytes.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    for symbol in pattern.bytes() {
        if symbol == b'*' {
            for end in 1..=text.len() {
                reached[end] |= reached[end - 1];
            }
            continue;
        }
        for end in (1..=text.len()).rev() {
            reached[end] = reached[end - 1] && (symbol == b'?' || symbol == text[end - 1]);
        }
        reached[0] = false;
    }
    reached[text.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(config: &SshConfig, alias: &str) -> String {
        let SshTarget { host, user, port } = config.target(alias, None);
        format!("{}@{host}:{}", user.unwrap_or_default(), port.unwrap_or(22))
    }

    #[test]
    fn the_first_value_of_a_matching_block_wins() {
        let config = SshConfig::from_text(
            "# work\r\nHOST=work-* !work-old\r\n\tHostname = \"%h.test\" # comment\r\n\
             Host work-a?i\n HostName ignored.test\n Port 2222\n\
             Match host *.test user nobody\n Port 1\n\
             Match exec true\n Port 2\n\
             Match host work-web.test,other !originalhost work-api\n Port 3\n\
             Host *\n User me\n",
        );
        assert_eq!(described(&config, "work-api"), "me@work-api.test:2222");
        assert_eq!(described(&config, "work-web"), "me@work-web.test:3");
        assert_eq!(described(&config, "work-old"), "me@work-old:22");
    }

    #[test]
    fn an_include_counts_where_its_block_does_and_may_include_itself() {
        let scratch = tempfile::tempdir().unwrap();
        let ssh = scratch.path().join(".ssh");
        for (name, text) in [
            (
                "config",
                "Include conf.d/*\nHost b\n Include ~/.ssh/b config\n User u",
            ),
            ("conf.d/a", "Host a\n HostName a.test\nInclude conf.d/*"),
            ("b", "Port 7\nHost other\n Port 8"),
        ] {
            fs::write(&ssh.join(name), text.as_bytes()).unwrap();
        }
        let config = SshConfig::load(&ssh.join("config"), scratch.path());
        assert_eq!(described(&config, "a"), "@a.test:22");
        assert_eq!(described(&config, "b"), "u@b:7");
        assert_eq!(described(&config, "other"), "@other:22");
    }
}
