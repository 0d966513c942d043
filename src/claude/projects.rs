//! What Claude Code has recorded about the folders it ran in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Deserializer};

use super::Config;
use super::layers::MAX_GLOBAL_BYTES;
use crate::error::{Context, Result};
use crate::fs;
use crate::fs::spelling::{PathMap, folded_name, is_named, respelled, same};
use crate::git::Repo;

/// How much of a transcript is searched for a line with its starting folder.
const MAX_TRANSCRIPT_HEAD_BYTES: u64 = 32 << 20;

/// Paths by their [`Config::slug_key`].
type BySlug = HashMap<String, Vec<PathBuf>>;

/// The `projects` of `.claude.json`.
#[derive(Debug, Default, Deserialize)]
pub struct Projects {
    #[serde(default, deserialize_with = "by_path")]
    projects: BTreeMap<PathBuf, Project>,
    #[serde(skip)]
    by_slug: OnceLock<BySlug>,
    /// The paths by their [`folded_name`].
    #[serde(skip)]
    by_name: OnceLock<HashMap<String, Vec<PathBuf>>>,
    /// The subfolders of each folder that `find_on_disk` has listed. Without this, a folder with
    /// thousands of repos would be listed once for each of them.
    #[serde(skip)]
    listings: Mutex<HashMap<PathBuf, Arc<BySlug>>>,
}

#[derive(Debug, Default, Deserialize)]
struct Project {
    #[serde(default, rename = "hasTrustDialogAccepted")]
    trusted: bool,
    #[serde(default, rename = "localSettingsSeenGitTracked")]
    seen_local_tracked: bool,
}

/// Two keys can be one `Path`: on Windows an editor writes `c:/api`, and a terminal `C:/api`.
fn by_path<'de, D: Deserializer<'de>>(json: D) -> Result<BTreeMap<PathBuf, Project>, D::Error> {
    let mut projects = BTreeMap::<PathBuf, Project>::new();
    for (key, entry) in BTreeMap::<String, Project>::deserialize(json)? {
        let path = Path::new(&key).components().collect();
        let project = projects.entry(path).or_default();
        project.trusted |= entry.trusted;
        project.seen_local_tracked |= entry.seen_local_tracked;
    }
    Ok(projects)
}

#[derive(Deserialize)]
struct TranscriptLine {
    cwd: PathBuf,
}

impl Projects {
    pub fn load(config: &Config) -> Result<Self> {
        let text = fs::decode(
            &fs::read_at_most(&config.global_file, MAX_GLOBAL_BYTES)?.unwrap_or_default(),
        );
        let text = if text.trim().is_empty() { "{}" } else { &text };
        serde_json::from_str(text).cannot("read", &config.global_file)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.projects.keys().map(PathBuf::as_path)
    }

    /// The paths that have the same last part as `folder`.
    pub fn named_like(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let by_name = self
            .by_name
            .get_or_init(|| group_by(self.projects.keys().cloned(), folded_name));
        let alike = by_name.get(&folded_name(folder)).into_iter().flatten();
        alike
            .map(PathBuf::as_path)
            .filter(|path| folder.file_name().is_some_and(|name| is_named(path, name)))
    }

    /// Whether the user accepted the trust dialog for this folder or its repo.
    pub fn trusts(&self, folder: &Path) -> bool {
        let trusted = |path: &Path| self.entries_of(path).any(|project| project.trusted);
        trusted(folder)
            || Repo::containing(folder)
                .is_some_and(|repo| trusted(&repo.root) || trusted(repo.main_root()))
    }

    /// Whether Claude Code ever found this project's local file in git. It keeps this for good.
    pub fn has_seen_local_tracked(&self, project_root: &Path) -> bool {
        self.entries_of(project_root)
            .any(|project| project.seen_local_tracked)
    }

    fn with_slug(&self, key: &str) -> &[PathBuf] {
        let by_slug = self
            .by_slug
            .get_or_init(|| group_by(self.projects.keys().cloned(), Config::slug_key));
        by_slug.get(key).map_or(&[], Vec::as_slice)
    }

    /// Claude Code makes one entry for each spelling in which it was started.
    fn entries_of(&self, folder: &Path) -> impl Iterator<Item = &Project> {
        self.with_slug(&Config::slug_key(folder))
            .iter()
            .filter(move |path| same(path, folder))
            .map(|path| &self.projects[path])
    }

    /// Every path that may have saved notes under `project_dir`, one of the folders in `projects/`:
    /// by its transcripts, by `.claude.json`, and by the folders on the disk.
    pub fn owners(&self, project_dir: &Path) -> Result<BTreeSet<PathBuf>> {
        let slug = project_dir
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_ascii_lowercase();
        let is_owner = |path: &Path| Config::is_project_dir_of(project_dir, path);
        let mut owners: BTreeSet<PathBuf> = self.with_slug(&slug).iter().cloned().collect();
        for file in fs::tree::children(project_dir)? {
            if file
                .extension()
                .is_some_and(|extension| extension == "jsonl")
                && file.is_file()
            {
                let cwd = starting_folder(&file)?;
                let named = cwd
                    .as_deref()
                    .and_then(|cwd| cwd.ancestors().find(|folder| is_owner(folder)));
                owners.extend(named.map(Path::to_owned));
            }
        }
        let disk_root: PathBuf = project_dir
            .components()
            .take_while(|part| !matches!(part, Component::Normal(_)))
            .collect();
        self.find_on_disk(&disk_root, &slug, &mut owners);
        owners.retain(|path| is_owner(path));
        // Two spellings of one place are one owner. The spelling on the disk is the one to show.
        let mut places = PathMap::default();
        for path in owners {
            places.get_or_insert(&respelled(&path).unwrap_or(path), ());
        }
        Ok(places.iter().map(|(path, ())| path.to_owned()).collect())
    }

    /// Adds the folders below `folder` whose key is `slug`. It enters only subfolders whose own
    /// slug is a prefix of `slug`.
    fn find_on_disk(&self, folder: &Path, slug: &str, found: &mut BTreeSet<PathBuf>) {
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        let listing = Arc::clone(
            listings
                .entry(folder.to_owned())
                .or_insert_with(|| group_by(subfolders(folder), Config::slug_key).into()),
        );
        drop(listings);
        found.extend(listing.get(slug).into_iter().flatten().cloned());
        for below in slug
            .match_indices('-')
            .filter_map(|(end, _)| listing.get(&slug[..end]))
            .flatten()
        {
            self.find_on_disk(below, slug, found);
        }
    }
}

fn starting_folder(transcript: &Path) -> Result<Option<PathBuf>> {
    let file = File::open(transcript).cannot("read", transcript)?;
    for line in BufReader::new(file.take(MAX_TRANSCRIPT_HEAD_BYTES)).split(b'\n') {
        if let Ok(TranscriptLine { cwd }) =
            serde_json::from_slice(&line.cannot("read", transcript)?)
        {
            return Ok(Some(cwd));
        }
    }
    Ok(None)
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}

fn group_by(
    paths: impl Iterator<Item = PathBuf>,
    key: fn(&Path) -> String,
) -> HashMap<String, Vec<PathBuf>> {
    let mut grouped: HashMap<_, Vec<_>> = HashMap::new();
    for path in paths {
        grouped.entry(key(&path)).or_default().push(path);
    }
    grouped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trust_counts_under_either_of_two_keys_for_one_path() {
        let keys = if cfg!(windows) {
            ["C:/nowhere/api", "c:/nowhere/api"]
        } else {
            ["/nowhere/api", "/nowhere//api"]
        };
        for trusted in keys {
            let mut text = serde_json::json!({ "projects": { keys[0]: {}, keys[1]: {} } });
            text["projects"][trusted]["hasTrustDialogAccepted"] = true.into();
            let projects: Projects = serde_json::from_value(text).unwrap();
            assert!(projects.trusts(Path::new(keys[0])), "{trusted}");
        }
    }
}
