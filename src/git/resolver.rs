//! The settings that decide where a remote's URL really leads: git's `url.BASE.insteadOf`, and the
//! ssh configuration that git's ssh command reads.
//!
//! Hooks need the answer, so the files are read here and no `git` or `ssh` is started.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};

use super::config::{config_entries, subsection};
use super::repo::Repo;
use super::ssh_config::SshConfig;
use crate::error::Result;
use crate::fs::path::{expand_home, home, slashed};

static USER_SETTINGS: LazyLock<UserSettings> = LazyLock::new(UserSettings::load);
static USER_SSH_CONFIG: LazyLock<SshConfig> = LazyLock::new(|| match config_home() {
    Some(home) => SshConfig::load(&home.join(".ssh").join("config"), home),
    None => SshConfig::default(),
});

/// The home folder whose configuration counts. Unit tests run in the developer's, and get none.
fn config_home() -> Option<&'static Path> {
    if cfg!(test) { None } else { home().ok() }
}

#[derive(Debug, Clone, Default)]
pub(super) struct UrlResolver {
    /// Each `insteadOf` prefix, with the text that replaces it.
    rewrites: Vec<(String, String)>,
    /// The file that `core.sshCommand` passes with `-F`.
    ssh_config_file: Option<PathBuf>,
    own_ssh_config: OnceCell<SshConfig>,
}

impl UrlResolver {
    /// The resolver for a URL that belongs to no repo.
    pub fn of_user() -> Self {
        let mut resolver = Self::default();
        resolver.add(&USER_SETTINGS.everywhere);
        resolver
    }

    /// The name and URL of each of the repo's remotes, and the resolver for those URLs.
    pub fn of_repo(repo: &Repo) -> Result<(Vec<(String, String)>, Self)> {
        let entries = config_entries(&repo.common_dir.join("config"))?;
        let mut urls = Vec::new();
        for (key, url) in &entries {
            if let Some(name) = subsection(key, "remote.", ".url") {
                urls.push((name.to_owned(), url.clone()));
            }
        }
        if urls.is_empty() {
            return Ok((urls, Self::default()));
        }
        let mut resolver = Self::of_user();
        for (git_dirs, included) in &USER_SETTINGS.by_git_dir {
            if git_dirs.is_match(slashed(&repo.git_dir)) {
                resolver.add(included);
            }
        }
        resolver.add(&entries);
        Ok((urls, resolver))
    }

    #[cfg(test)]
    pub fn with(rewrites: &[(&str, &str)], ssh_config: SshConfig) -> Self {
        let owned = |(prefix, base): &(&str, &str)| ((*prefix).into(), (*base).into());
        Self {
            rewrites: rewrites.iter().map(owned).collect(),
            ssh_config_file: Some(PathBuf::new()),
            own_ssh_config: ssh_config.into(),
        }
    }

    fn add(&mut self, entries: &[(String, String)]) {
        for (key, value) in entries {
            if let Some(base) = subsection(key, "url.", ".insteadof") {
                self.rewrites.push((value.clone(), base.to_owned()));
            } else if key == "core.sshcommand" {
                let words = shlex::split(value).unwrap_or_default();
                let mut from_flag = words.iter().skip_while(|word| *word != "-F");
                self.ssh_config_file = from_flag.nth(1).map(PathBuf::from);
            }
        }
    }

    /// The URL after `insteadOf`. As in git, the longest prefix wins, and the first among equals.
    pub fn rewrite(&self, url: &str) -> String {
        let matching = self.rewrites.iter().rev();
        let longest = matching
            .filter(|(prefix, _)| url.starts_with(prefix))
            .max_by_key(|(prefix, _)| prefix.len());
        match longest {
            Some((prefix, base)) => format!("{base}{}", &url[prefix.len()..]),
            None => url.to_owned(),
        }
    }

    pub fn ssh_config(&self) -> &SshConfig {
        let Some(file) = &self.ssh_config_file else {
            return &USER_SSH_CONFIG;
        };
        self.own_ssh_config.get_or_init(|| match config_home() {
            Some(home) => SshConfig::load(&expand_home(file, home), home),
            None => SshConfig::default(),
        })
    }
}

/// The entries of the system's and the user's git configuration.
#[derive(Default)]
struct UserSettings {
    everywhere: Vec<(String, String)>,
    /// The entries of each file that `includeIf "gitdir:..."` adds for some repos.
    by_git_dir: Vec<(GlobMatcher, Vec<(String, String)>)>,
}

impl UserSettings {
    /// A file that cannot be read adds nothing: git itself refuses to run until it is repaired.
    fn load() -> Self {
        let mut settings = Self::default();
        let Some(home) = config_home() else {
            return settings;
        };
        for file in user_config_files(home) {
            let entries = config_entries(&file).unwrap_or_default();
            let folder = file.parent().unwrap_or(home);
            for (key, path) in &entries {
                let Some(condition) = subsection(key, "includeif.", ".path") else {
                    continue;
                };
                let included = folder.join(expand_home(Path::new(path), home));
                let mut included = config_entries(&included).unwrap_or_default();
                // Most such files only set an email address, and need no pattern compiled.
                included.retain(|(key, _)| key.ends_with(".insteadof") || key == "core.sshcommand");
                if !included.is_empty()
                    && let Some(git_dirs) = git_dir_matcher(condition, folder, home)
                {
                    settings.by_git_dir.push((git_dirs, included));
                }
            }
            settings.everywhere.extend(entries);
        }
        settings
    }
}

/// The files that git reads before a repo's own, the weakest first.
fn user_config_files(home: &Path) -> Vec<PathBuf> {
    let variable = |name: &str| std::env::var_os(name).map(PathBuf::from);
    let mut files = Vec::new();
    if variable("GIT_CONFIG_NOSYSTEM").is_none() {
        files.extend(variable("GIT_CONFIG_SYSTEM").or_else(|| git2::Config::find_system().ok()));
    }
    match variable("GIT_CONFIG_GLOBAL") {
        Some(file) => files.push(file),
        None => {
            let xdg = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
            files.extend([xdg.join("git").join("config"), home.join(".gitconfig")]);
        }
    }
    files
}

/// The git directories that an `includeIf` condition in `folder` covers, by the rules of git-config(1).
fn git_dir_matcher(condition: &str, folder: &Path, home: &Path) -> Option<GlobMatcher> {
    let (keyword, pattern) = condition.split_once(':')?;
    if keyword != "gitdir" && keyword != "gitdir/i" {
        return None;
    }
    let literal = |path: &Path| globset::escape(&slashed(path));
    let mut glob = if let Some(rest) = pattern.strip_prefix("~/") {
        format!("{}/{rest}", literal(home))
    } else if let Some(rest) = pattern.strip_prefix("./") {
        format!("{}/{rest}", literal(folder))
    } else if Path::new(pattern).has_root() {
        pattern.to_owned()
    } else {
        format!("**/{pattern}")
    };
    if glob.ends_with('/') {
        glob.push_str("**");
    }
    let mut builder = GlobBuilder::new(&glob);
    builder.literal_separator(true);
    builder.case_insensitive(keyword == "gitdir/i");
    Some(builder.build().ok()?.compile_matcher())
}
