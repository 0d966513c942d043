//! The parts of a home folder that a walk leaves out, or enters although it leaves out their parent.

use std::path::{Path, PathBuf};

use super::is_repo;
use crate::fs::path::home;

/// Trees that tools fill.
const TOOL_TREES: [&str; 7] = [
    "AppData",
    "Library",
    "go/pkg",
    "snap",
    ".local/share/Trash",
    ".local/share/containers",
    ".local/share/nvim",
];

/// macOS asks the user before it lets a program list one of these.
const PROTECTED: [&str; 3] = ["Desktop", "Documents", "Downloads"];
/// It also asks about the libraries in these, where nobody keeps repos.
const MEDIA: [&str; 3] = ["Movies", "Music", "Pictures"];

/// Where Dropbox, Google Drive and OneDrive keep the user's files on macOS.
const CLOUD_STORAGE: &str = "Library/CloudStorage";

#[derive(Debug, Default)]
pub struct HomeTrees {
    pub(super) of_tools: Vec<PathBuf>,
    pub(super) protected: Vec<PathBuf>,
    pub(super) cloud_storage: Option<PathBuf>,
}

impl HomeTrees {
    pub fn current() -> Self {
        home().map_or_else(
            |_| Self::default(),
            |home| Self::of(home, cfg!(target_os = "macos")),
        )
    }

    pub(super) fn of(home: &Path, is_macos: bool) -> Self {
        let below = |tree: &str| -> PathBuf { home.join(tree).components().collect() };
        let mut trees = Self::default();
        trees.of_tools.extend(TOOL_TREES.map(below));
        trees.of_tools.retain(|tree| !is_repo(tree));
        if is_macos {
            trees.protected.extend(PROTECTED.map(below));
            trees.of_tools.extend(MEDIA.map(below));
            trees.cloud_storage = Some(below(CLOUD_STORAGE)).filter(|folder| folder.is_dir());
        }
        trees
    }

    /// The protected folders that the walks of `roots` leave out.
    pub fn unsearched(&self, roots: &[&Path]) -> Vec<&Path> {
        self.protected
            .iter()
            .map(PathBuf::as_path)
            .filter(|folder| roots.iter().any(|root| folder.starts_with(root)))
            .filter(|folder| !roots.iter().any(|root| root.starts_with(folder)))
            .filter(|folder| folder.is_dir())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Discovered, walk_with};
    use super::*;
    use crate::fs::path::slashed;

    const REPOS: [&str; 6] = [
        "Documents/a",
        "Library/Caches/b",
        "Library/CloudStorage/Dropbox/c",
        "Pictures/d",
        "work/Trip.photoslibrary/e",
        "work/f",
    ];

    /// The repos that a walk of each root finds, in a home with all of [`REPOS`].
    fn found(is_macos: bool, roots: &[&str]) -> (Vec<String>, Vec<String>) {
        let home = tempfile::tempdir().unwrap();
        let home = home.path();
        for repo in REPOS {
            std::fs::create_dir_all(home.join(repo).join(".git")).unwrap();
        }
        let roots: Vec<PathBuf> = roots
            .iter()
            .map(|root| home.join(root).components().collect())
            .collect();
        let roots: Vec<&Path> = roots.iter().map(PathBuf::as_path).collect();
        let trees = HomeTrees::of(home, is_macos);
        let name = |path: &Path| slashed(path.strip_prefix(home).unwrap());
        let mut repos = Vec::new();
        for discovered in roots
            .iter()
            .flat_map(|root| walk_with(root, &roots, &trees))
        {
            let Discovered::Repo(repo) = discovered else {
                panic!("{discovered:?}");
            };
            repos.push(name(&repo.root));
        }
        repos.sort();
        (
            repos,
            trees.unsearched(&roots).into_iter().map(name).collect(),
        )
    }

    #[test]
    fn on_macos_cloud_storage_is_searched_and_protected_folders_are_not() {
        let (repos, unsearched) = found(true, &[""]);
        assert_eq!(repos, [REPOS[2], REPOS[5]]);
        assert_eq!(unsearched, ["Documents"]);
        assert_eq!(found(true, &["work"]), (vec![REPOS[5].to_owned()], vec![]));
    }

    #[test]
    fn a_folder_that_the_user_names_is_searched_once() {
        let (repos, unsearched) = found(true, &["", "Documents", CLOUD_STORAGE]);
        assert_eq!(repos, [REPOS[0], REPOS[2], REPOS[5]]);
        assert_eq!(unsearched, [""; 0]);
    }

    #[test]
    fn other_systems_protect_nothing() {
        let (repos, unsearched) = found(false, &[""]);
        assert_eq!(repos, [REPOS[0], REPOS[3], REPOS[5]]);
        assert_eq!(unsearched, [""; 0]);
    }
}
