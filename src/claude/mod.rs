//! All that is known of Claude Code: its versions, its settings, and how it picks a memory folder.

mod caller;
mod config;
pub mod folders;
mod index_blocking;
mod launch;
mod layers;
mod login;
pub mod policy;
pub mod probe;
pub mod projects;
mod resolve;
pub mod rules;
mod schema;
mod settings;
mod target;
pub mod traces;
mod version;

pub use caller::Caller;
pub use config::Config;
pub use index_blocking::{IndexBlock, IndexBlocker};
pub use launch::{Launch, RUN_MARK};
pub use layers::{Layer, Layers, Scope, Surroundings};
pub use login::OAUTH_TOKEN;
pub use resolve::{Candidate, Fate, Key, Resolution};
pub use settings::{LOCAL_FILE, PROJECT_FILE, Settings};
pub use target::{RouteEffect, TargetVersions};
pub use version::{ERAS, Era, NEWEST_TESTED, Version};

/// The environment variable that names the memory folder.
pub const OVERRIDE: &str = "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE";
/// The settings key that names the memory folder.
pub const SETTING: &str = "autoMemoryDirectory";
/// With `CLAUDE_CONFIG_DIR`, this variable gives all projects one folder under `projects/`.
pub const PROJECT_DIR_NAME: &str = "CLAUDE_CODE_PROJECT_DIR_NAME";
pub const DISABLE: &str = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";
/// Set by `claude --bare`, which keeps no memory.
pub const SIMPLE: &str = "CLAUDE_CODE_SIMPLE";
const SAFE_MODE: &str = "CLAUDE_CODE_SAFE_MODE";
pub const ENABLED: &str = "autoMemoryEnabled";
const DISABLE_CLAUDE_MDS: &str = "CLAUDE_CODE_DISABLE_CLAUDE_MDS";
const MEMORY_STORES: &str = "CLAUDE_MEMORY_STORES";
const CONFIG_DIR: &str = "CLAUDE_CONFIG_DIR";
