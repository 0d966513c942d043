//! Reads every place that can affect where memory goes: the shell, and each settings file.
//!
//! Each place is a [`Layer`]. [`Surroundings`] are the layers that apply in every folder, and
//! [`Layers`] adds those of one starting folder.

use std::fmt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    Config, DISABLE, DISABLE_CLAUDE_MDS, LOCAL_FILE, Launch, MEMORY_STORES, OVERRIDE,
    PROJECT_DIR_NAME, PROJECT_FILE, SAFE_MODE, SIMPLE, Settings, Version, policy,
};
use crate::error::Error;
use crate::fs;
use crate::fs::json::{Document, Flaw};
use crate::fs::path::{real, show};
use crate::git::Repo;

/// The size limit for `.claude.json`, which grows with use.
pub(super) const MAX_GLOBAL_BYTES: u64 = 512 << 20;

/// The variables that affect memory.
const VARIABLES: [&str; 7] = [
    OVERRIDE,
    DISABLE,
    SIMPLE,
    SAFE_MODE,
    DISABLE_CLAUDE_MDS,
    MEMORY_STORES,
    PROJECT_DIR_NAME,
];

/// From the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Shell,
    /// The `env` of `.claude.json`.
    Global,
    User,
    /// `.claude/settings.json` of the starting folder.
    Project,
    /// `.claude/settings.local.json` of the starting folder.
    Local,
    /// `.claude/settings.local.json` of the main checkout, when Claude Code starts elsewhere in the repo.
    MainLocal,
    Managed,
}

impl Scope {
    pub fn is_in_repo(self) -> bool {
        matches!(self, Self::Project | Self::Local | Self::MainLocal)
    }

    /// Returns whether one wrong value makes Claude Code ignore the whole file.
    fn is_strict(self) -> bool {
        self == Self::User || self.is_in_repo()
    }
}

#[derive(Debug, Clone)]
pub struct Layer {
    pub scope: Scope,
    /// `None` for the shell.
    pub file: Option<PathBuf>,
    pub settings: Settings,
}

impl Layer {
    fn load(scope: Scope, file: PathBuf) -> Self {
        let parse = if scope.is_strict() {
            Settings::strict
        } else {
            Settings::lenient
        };
        Self {
            scope,
            settings: Settings::load_with(&file, parse),
            file: Some(file),
        }
    }

    /// Why this version ignores the whole layer, if it does.
    pub fn flaw(&self, version: Version) -> Option<Flaw> {
        self.settings.flaw(version)
    }

    /// Returns whether `version` uses the values of this layer.
    pub(super) fn is_read(&self, version: Version) -> bool {
        (self.scope != Scope::MainLocal || version.era().reads_main_checkout)
            && self.flaw(version).is_none()
    }

    /// Why this version ignores the whole layer, or why memroute cannot tell.
    pub fn fault(&self, version: Version) -> Option<Error> {
        match &self.settings {
            Settings::Unreadable(error) => Some(error.clone()),
            _ => Some(Settings::dropped(
                self.file.as_deref()?,
                &self.flaw(version)?,
            )),
        }
    }

    /// Returns the settings as JSON, or null if there are none that load.
    pub fn value(&self) -> &Value {
        self.settings
            .document()
            .map_or(&Value::Null, Document::value)
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.settings.document()?.value().pointer(pointer)
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.file.as_deref().map_or("the shell".into(), show))
    }
}

/// The layers that are the same for every folder.
#[derive(Debug, Clone)]
pub struct Surroundings {
    pub config: Config,
    pub layers: Vec<Layer>,
    pub launch: Launch,
    /// The shell layer holds what a Claude Code passed on, and not what the user exported.
    pub(super) is_inside_claude_code: bool,
    /// On Windows only the starting folder's local file is read.
    inherits_from_root: bool,
}

impl Surroundings {
    pub fn observe(config: Config) -> Self {
        let mut layers = vec![
            shell(&VARIABLES),
            global(&config),
            Layer::load(Scope::User, config.user_settings()),
        ];
        layers.push(Layer::load(
            Scope::Managed,
            config.managed_dir.join("managed-settings.json"),
        ));
        let drop_ins = config.managed_dir.join("managed-settings.d");
        match fs::tree::children(&drop_ins) {
            Ok(files) => {
                let files = files.into_iter().filter(|file| is_drop_in(file));
                layers.extend(files.map(|file| Layer::load(Scope::Managed, file)));
            }
            Err(error) => {
                layers.push(Layer {
                    scope: Scope::Managed,
                    file: Some(drop_ins),
                    settings: Settings::Unreadable(error),
                });
            }
        }
        layers.extend(policy::unreadable_sources(&config, &layers));
        Self {
            config,
            layers,
            launch: Launch::current(),
            is_inside_claude_code: Version::running().is_some(),
            inherits_from_root: !cfg!(windows),
        }
    }

    /// Drops an override that the user's own shell lacks: one that `memroute run` set, or that a
    /// Claude Code passed on from its repo's settings.
    #[must_use]
    pub fn outside_claude_code(mut self) -> Self {
        let is_passed_on =
            Version::running().is_some_and(|version| version.era().obeys_repo_override);
        if is_passed_on || self.launch == Launch::Run {
            let others: Vec<_> = VARIABLES
                .into_iter()
                .filter(|name| *name != OVERRIDE)
                .collect();
            self.layers.retain(|layer| layer.scope != Scope::Shell);
            self.layers.insert(0, shell(&others));
        }
        self
    }

    /// Asks about a Claude Code that is started in another way. [`Launch::Print`] obeys a route on
    /// every version, so it shows what is wrong with the route itself.
    #[must_use]
    pub fn launched(mut self, launch: Launch) -> Self {
        self.launch = launch;
        self
    }

    /// Adds the layers of the folder `start`, which must be a path without links.
    pub fn at(&self, start: &Path) -> Layers<'_> {
        self.in_project(start, project_root(start))
    }

    /// Like [`Self::at`] for the top of a work tree, which need not be looked for.
    pub fn at_top_of(&self, repo: &Repo) -> Layers<'_> {
        self.in_project(&repo.root, project_root_of(repo).to_owned())
    }

    fn in_project(&self, start: &Path, project_root: PathBuf) -> Layers<'_> {
        let mut own = vec![Layer::load(Scope::Local, start.join(LOCAL_FILE))];
        // In the home folder, `.claude/settings.json` is already the user layer.
        if start.join(PROJECT_FILE) != self.config.user_settings() {
            own.insert(0, Layer::load(Scope::Project, start.join(PROJECT_FILE)));
        }
        if project_root != start && self.passes_settings_down(&project_root) {
            own.push(Layer::load(Scope::MainLocal, project_root.join(LOCAL_FILE)));
        }
        Layers {
            surroundings: self,
            start: start.to_owned(),
            project_root,
            own,
        }
    }

    /// Returns the layers of a folder that has no settings of its own.
    pub fn without_repo(&self) -> Layers<'_> {
        Layers {
            surroundings: self,
            start: self.config.home.clone(),
            project_root: self.config.home.clone(),
            own: Vec::new(),
        }
    }

    fn passes_settings_down(&self, root: &Path) -> bool {
        self.inherits_from_root
            && root != self.config.home
            && root.join(".git").exists()
            && is_owned_by_user(root)
    }
}

fn is_drop_in(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".json") && !name.starts_with('.')
}

/// Returns the nearest folder with a `.git`, or its main checkout if it is a worktree.
fn project_root(start: &Path) -> PathBuf {
    let root = start
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(start);
    Repo::at(root)
        .as_ref()
        .map_or(root, project_root_of)
        .to_owned()
}

/// A worktree that was moved without git is its own root, because its repo does not point back at it.
fn project_root_of(repo: &Repo) -> &Path {
    let points_back = || {
        let pointer = fs::read_text(&repo.git_dir.join("gitdir")).ok().flatten();
        pointer.is_some_and(|path| real(&repo.git_dir.join(path.trim())) == repo.root.join(".git"))
    };
    if repo.is_linked_worktree() && points_back() {
        repo.main_root()
    } else {
        &repo.root
    }
}

#[cfg(unix)]
fn is_owned_by_user(root: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    root.metadata()
        .is_ok_and(|metadata| metadata.uid() == rustix::process::geteuid().as_raw())
}

#[cfg(not(unix))]
fn is_owned_by_user(_: &Path) -> bool {
    true
}

/// Everything that decides the memory folder for one starting folder.
#[derive(Debug, Clone)]
pub struct Layers<'a> {
    pub surroundings: &'a Surroundings,
    pub start: PathBuf,
    /// The path after which the default folder is named.
    pub project_root: PathBuf,
    /// The layers that lie in the repo.
    pub own: Vec<Layer>,
}

impl Layers<'_> {
    pub fn strongest_first(&self) -> Vec<&Layer> {
        let mut all: Vec<&Layer> = self.surroundings.layers.iter().chain(&self.own).collect();
        all.sort_by_key(|layer| layer.scope);
        all.reverse();
        all
    }

    /// Returns the `settings.local.json` of the starting folder.
    ///
    /// # Panics
    ///
    /// If these layers come from [`Surroundings::without_repo`].
    pub fn local(&self) -> &Layer {
        self.own
            .iter()
            .find(|layer| layer.scope == Scope::Local)
            .expect("a starting folder has a local layer")
    }

    pub fn default_folder(&self) -> PathBuf {
        self.surroundings.config.default_folder(&self.project_root)
    }
}

/// A layer that can hold nothing but variables.
#[derive(Deserialize)]
struct Variables {
    #[serde(default)]
    env: Map<String, Value>,
}

impl From<Variables> for Settings {
    fn from(Variables { env }: Variables) -> Self {
        Self::lenient(json!({ "env": env }).to_string().as_bytes())
    }
}

fn shell(variables: &[&str]) -> Layer {
    let set = |name: &str| {
        Some((
            name.to_owned(),
            Value::from(std::env::var_os(name)?.to_string_lossy()),
        ))
    };
    let env = variables.iter().copied().filter_map(set).collect();
    Layer {
        scope: Scope::Shell,
        file: None,
        settings: Variables { env }.into(),
    }
}

fn global(config: &Config) -> Layer {
    // The file is large and seldom names one of the variables, so it is searched before it is parsed.
    let names_a_variable = |bytes: &[u8]| {
        VARIABLES
            .iter()
            .any(|name| memmem::find(bytes, name.as_bytes()).is_some())
    };
    let settings = match fs::read_at_most(&config.global_file, MAX_GLOBAL_BYTES) {
        Ok(Some(bytes)) if names_a_variable(&bytes) => {
            match serde_json::from_str::<Variables>(&fs::decode(&bytes)) {
                Ok(variables) => variables.into(),
                Err(_) => Settings::lenient(&bytes),
            }
        }
        Ok(_) => Settings::Absent,
        Err(error) => Settings::Unreadable(error),
    };
    Layer {
        scope: Scope::Global,
        file: Some(config.global_file.clone()),
        settings,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claude::{NEWEST_TESTED, SETTING};

    #[test]
    fn on_windows_a_subfolder_inherits_no_route() {
        let scratch = tempfile::tempdir().unwrap();
        let home = real(scratch.path());
        let (repo, folder) = (home.join("repo"), home.join("notes"));
        fs::create_private_dir(&repo.join(".git")).unwrap();
        fs::write(
            &repo.join(LOCAL_FILE),
            json!({ SETTING: folder }).to_string().as_bytes(),
        )
        .unwrap();
        let config = Config {
            dir: home.join("c"),
            global_file: home.join("g"),
            managed_dir: home.join("m"),
            home,
        };
        let is_routed = |inherits_from_root, start: &Path| {
            let surroundings = Surroundings {
                config: config.clone(),
                layers: Vec::new(),
                launch: Launch::Interactive,
                is_inside_claude_code: false,
                inherits_from_root,
            };
            surroundings
                .at(start)
                .resolve(NEWEST_TESTED)
                .folder
                .as_ref()
                == Some(&folder)
        };
        assert!(is_routed(true, &repo.join("src")) && is_routed(false, &repo));
        assert!(!is_routed(false, &repo.join("src")));
    }
}
