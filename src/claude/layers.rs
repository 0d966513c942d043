//! Observing every place that can have a say in where memory goes.

use std::fmt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Config, DISABLE, LOCAL_FILE, OVERRIDE, PROJECT_FILE, SIMPLE, Settings, Version};
use crate::error::Error;
use crate::fs;
use crate::fs::json::{Document, Flaw};
use crate::fs::path::{real, show};
use crate::git::Repo;

/// `.claude.json` grows with use.
pub(super) const MAX_GLOBAL_BYTES: u64 = 512 << 20;

const VARIABLES: [&str; 3] = [OVERRIDE, DISABLE, SIMPLE];

/// From the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Shell,
    Global,
    User,
    Project,
    /// The local file of the starting folder.
    Local,
    /// The local file of the main checkout, when Claude Code starts elsewhere in the repo.
    MainLocal,
    Managed,
}

impl Scope {
    pub fn is_in_repo(self) -> bool {
        matches!(self, Self::Project | Self::Local | Self::MainLocal)
    }

    /// Whether one wrong value costs the whole file.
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
            Settings::parse
        } else {
            Document::parse
        };
        Self {
            scope,
            settings: Settings::load_with(&file, parse),
            file: Some(file),
        }
    }

    /// Why this version ignores the whole layer, if it does.
    pub fn flaw(&self, version: Version) -> Option<Flaw> {
        match self.settings {
            Settings::Loaded(_) if !self.scope.is_strict() => None,
            _ => self.settings.flaw(version),
        }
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
    /// On Windows only the starting folder's local file is read.
    inherits_from_root: bool,
}

impl Surroundings {
    pub fn observe(config: Config) -> Self {
        let mut layers = vec![
            shell(),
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
        Self {
            config,
            layers,
            inherits_from_root: !cfg!(windows),
        }
    }

    /// Forgets an override that a Claude Code handed down from its repo's settings, which the user's shell lacks.
    #[must_use]
    pub fn outside_claude_code(mut self) -> Self {
        if Version::running().is_some_and(|version| version.era().obeys_repo_override) {
            self.layers.retain(|layer| layer.scope != Scope::Shell);
        }
        self
    }

    /// Adds the layers of a starting folder, whose links must be resolved.
    pub fn at(&self, start: &Path) -> Layers<'_> {
        let project_root = project_root(start);
        let mut own = vec![Layer::load(Scope::Local, start.join(LOCAL_FILE))];
        // In the home folder, the project's file is the user's.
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
            && is_the_users(root)
    }
}

fn is_drop_in(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".json") && !name.starts_with('.')
}

/// Any `.git` ends the search. A worktree belongs to its repo only while the repo points back at it.
fn project_root(start: &Path) -> PathBuf {
    let root = start
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(start);
    let points_back = |repo: &Repo| {
        let pointer = fs::read_text(&repo.git_dir.join("gitdir")).ok().flatten();
        pointer.is_some_and(|path| real(&repo.git_dir.join(path.trim())) == root.join(".git"))
    };
    Repo::at(root)
        .filter(points_back)
        .as_ref()
        .map_or(root, Repo::main_root)
        .to_owned()
}

#[cfg(unix)]
fn is_the_users(root: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    root.metadata()
        .is_ok_and(|it| it.uid() == rustix::process::geteuid().as_raw())
}

#[cfg(not(unix))]
fn is_the_users(_: &Path) -> bool {
    true
}

/// Everything that decides the memory folder for one starting folder.
#[derive(Debug, Clone)]
pub struct Layers<'a> {
    pub surroundings: &'a Surroundings,
    pub start: PathBuf,
    /// What the default folder is named after.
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
        Document::parse(json!({ "env": env }).to_string().as_bytes())
            .map_or_else(Self::Dropped, Self::Loaded)
    }
}

fn shell() -> Layer {
    let set = |name: &str| {
        Some((
            name.to_owned(),
            Value::from(std::env::var_os(name)?.to_string_lossy()),
        ))
    };
    let env = VARIABLES.into_iter().filter_map(set).collect();
    Layer {
        scope: Scope::Shell,
        file: None,
        settings: Variables { env }.into(),
    }
}

fn global(config: &Config) -> Layer {
    // The file is large and seldom names one of the variables, so it is searched before it is parsed.
    let matters = |bytes: &[u8]| {
        VARIABLES
            .iter()
            .any(|name| memmem::find(bytes, name.as_bytes()).is_some())
    };
    let settings = match fs::read_at_most(&config.global_file, MAX_GLOBAL_BYTES) {
        Ok(Some(bytes)) if matters(&bytes) => {
            match serde_json::from_str::<Variables>(&fs::decode(&bytes)) {
                Ok(variables) => variables.into(),
                Err(_) => Document::parse(&bytes).map_or_else(Settings::Dropped, Settings::Loaded),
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
