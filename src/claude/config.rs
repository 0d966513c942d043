//! Where one installation of Claude Code keeps its files.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::CONFIG_DIR;
use super::login::find_config_dirs;
use crate::error::Result;
use crate::fs::path::{home, real};
use crate::fs::spelling;

const MAX_SLUG_UNITS: usize = 200;

const MANAGED_DIR: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Config {
    pub home: PathBuf,
    /// `~/.claude`, or `CLAUDE_CONFIG_DIR`.
    pub dir: PathBuf,
    /// `.claude.json`: known projects, trust, and one more `env`.
    pub global_file: PathBuf,
    pub managed_dir: PathBuf,
}

impl Config {
    /// The folder that `CLAUDE_CONFIG_DIR` names in this process.
    pub fn custom_dir() -> Option<PathBuf> {
        Some(real(
            &std::path::absolute(std::env::var_os(CONFIG_DIR)?).ok()?,
        ))
    }

    /// What a Claude Code started from this shell would use.
    pub fn current() -> Result<Self> {
        Self::at(Self::custom_dir())
    }

    pub fn at(custom_dir: Option<PathBuf>) -> Result<Self> {
        let home = home()?.to_owned();
        let managed_dir = std::env::var_os("MEMROUTE_MANAGED_SETTINGS_DIR")
            .map_or(MANAGED_DIR.into(), PathBuf::from);
        let global_file = custom_dir.as_ref().unwrap_or(&home).join(".claude.json");
        Ok(Self {
            dir: custom_dir.unwrap_or_else(|| real(&home.join(".claude"))),
            global_file,
            managed_dir,
            home,
        })
    }

    /// The current one first, then those of `custom_dirs` that exist, the default one, and any
    /// others that are found in the home folder.
    pub fn all<'a>(custom_dirs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Vec<Self>> {
        let mut all = vec![Self::current()?];
        let known = custom_dirs.into_iter().cloned().map(Some).chain([None]);
        for dir in known.chain(find_config_dirs(home()?).into_iter().map(Some)) {
            let config = Self::at(dir)?;
            let in_use = config.dir.is_dir() || config.global_file.is_file();
            if in_use
                && all
                    .iter()
                    .all(|known| !spelling::same(&known.dir, &config.dir))
            {
                all.push(config);
            }
        }
        Ok(all)
    }

    /// Returns whether `CLAUDE_CONFIG_DIR` selects this folder.
    pub fn is_custom(&self) -> bool {
        self.global_file.starts_with(&self.dir)
    }

    pub fn user_settings(&self) -> PathBuf {
        self.dir.join("settings.json")
    }

    pub fn projects_dir(&self) -> PathBuf {
        self.dir.join("projects")
    }

    /// Where the transcripts of conversations started in `folder` are kept.
    pub fn project_dir(&self, folder: &Path) -> PathBuf {
        self.projects_dir().join(Self::slug(folder))
    }

    /// Where a project's memory goes when nothing routes it.
    pub fn default_folder(&self, project_root: &Path) -> PathBuf {
        self.project_dir(project_root).join("memory")
    }

    /// Returns the name of a project's folder under `projects/`. Different paths can share one.
    pub fn slug(path: &Path) -> String {
        Self::slug_of_text(&path.to_string_lossy(), cfg!(target_os = "macos"))
    }

    /// Whether `project_dir`, a folder in `projects/`, is the one that `path` is given. Where the
    /// disk ignores case, it is spelled as the first path that was given it.
    pub fn is_project_dir_of(project_dir: &Path, path: &Path) -> bool {
        spelling::is_named(project_dir, Self::slug(path))
    }

    /// Whether `project_dir` may be that of the folder with this `slug`, or of a folder below it.
    pub fn may_be_below(project_dir: &Path, slug: &str) -> bool {
        let name = project_dir
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let Some((_, rest)) = name.split_at_checked(slug.len()) else {
            return false;
        };
        (rest.is_empty() || rest.starts_with('-'))
            && spelling::is_named(project_dir, format!("{slug}{rest}"))
    }

    /// The key for finding the paths that [`Self::is_project_dir_of`] may accept.
    pub fn slug_key(path: &Path) -> String {
        Self::slug(path).to_ascii_lowercase()
    }

    /// On macOS, Claude Code `composes` the accents of its working folder first.
    fn slug_of_text(path: &str, composes: bool) -> String {
        let units: Vec<u16> = if composes {
            path.nfc().collect::<String>().encode_utf16().collect()
        } else {
            path.encode_utf16().collect()
        };
        let keep = |unit: &u16| {
            u8::try_from(*unit)
                .ok()
                .filter(u8::is_ascii_alphanumeric)
                .map_or('-', char::from)
        };
        let slug: String = units.iter().take(MAX_SLUG_UNITS).map(keep).collect();
        if units.len() <= MAX_SLUG_UNITS {
            return slug;
        }
        // Claude Code appends a hash of the whole path, in base 36.
        let hash = units.iter().fold(0_i32, |hash, unit| {
            hash.wrapping_mul(31).wrapping_add(i32::from(*unit))
        });
        let mut rest = hash.unsigned_abs();
        let mut digits = String::new();
        while rest > 0 || digits.is_empty() {
            digits.insert(0, char::from_digit(rest % 36, 36).unwrap_or('0'));
            rest /= 36;
        }
        format!("{slug}-{digits}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_accent_is_one_character_of_a_slug_on_macos_however_it_is_encoded() {
        for (path, on_macos, elsewhere) in [
            ("/caf\u{e9}/x", "-caf--x", "-caf--x"),
            ("/cafe\u{301}/x", "-caf--x", "-cafe--x"),
        ] {
            assert_eq!(Config::slug_of_text(path, true), on_macos);
            assert_eq!(Config::slug_of_text(path, false), elsewhere);
        }
    }
}
