//! What a command touches, and how that relates to a given folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use unicode_normalization::UnicodeNormalization;

use crate::fs::spelling::same_on_some_disk;
use crate::notes::fold_name;

/// A path, or the paths that match a pattern, that a command touches.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach {
    /// Absolute, and free of wildcards. It keeps any `..`, whose meaning depends on symlinks.
    pub path: PathBuf,
    /// A glob for each level below `path`; empty if the command names `path` itself.
    pub pattern: Vec<String>,
    pub extent: Extent,
}

/// How much is touched at each path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// The file, or the names in the folder.
    Itself,
    /// The names in the folder, and in its subfolders down to this many levels.
    Levels(usize),
    /// Everything below.
    Tree,
    /// The whole git repository around the path.
    Repository,
}

/// How a reach gets into a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Overlap {
    /// It names the folder, or a path in it. This is the path relative to the folder.
    Inside(PathBuf),
    /// It starts above the folder, and gets there by a wildcard or by descending.
    FromAbove,
}

impl Reach {
    /// Whether it can touch anything below its path, apart from the names in that folder.
    pub fn descends(&self) -> bool {
        !self.pattern.is_empty() || matches!(self.extent, Extent::Tree | Extent::Levels(1..))
    }

    /// How it gets into `folder`, if it does. Both paths must be free of `..`.
    /// Names are compared in any letter case, because many disks do so.
    pub fn overlap(&self, folder: &Path) -> Option<Overlap> {
        let mut own_names = self.path.iter();
        let mut folder_names = folder.iter().peekable();
        while let Some(folder_name) = folder_names.peek() {
            let Some(own_name) = own_names.next() else {
                let is_reached = self.descends_to(folder_names);
                return is_reached.then_some(Overlap::FromAbove);
            };
            if !same_on_some_disk(own_name, folder_name) {
                return None;
            }
            folder_names.next();
        }
        Some(Overlap::Inside(own_names.collect()))
    }

    /// Whether it gets to the folder that `names` lead to from its path.
    fn descends_to<'a>(&self, mut names: impl Iterator<Item = &'a OsStr>) -> bool {
        for glob in &self.pattern {
            match names.next() {
                None => return true,
                Some(_) if glob == "**" => return true,
                Some(name) if !could_match(glob, &name.to_string_lossy()) => return false,
                Some(_) => {}
            }
        }
        match self.extent {
            Extent::Tree => true,
            Extent::Levels(levels) => names.count() <= levels,
            Extent::Itself | Extent::Repository => names.next().is_none(),
        }
    }
}

/// As in a shell, a leading wildcard does not match a leading dot. A glob that cannot be read is
/// taken to match.
fn could_match(glob: &str, name: &str) -> bool {
    if name.starts_with('.') && glob.starts_with(['*', '?']) {
        return false;
    }
    // Compiling a glob is slow, and the usual ones have no other wildcard than a leading star.
    let is_literal = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
    if is_literal(glob) {
        return same_on_some_disk(glob.as_ref(), name.as_ref());
    }
    if let Some(ending) = glob.strip_prefix('*').filter(|ending| is_literal(ending)) {
        return fold_name(name).ends_with(&fold_name(ending));
    }
    let compiled = GlobBuilder::new(glob).case_insensitive(true).build();
    match compiled.and_then(|glob| GlobSet::new([glob])) {
        Ok(set) => {
            let forms: [String; 3] = [name.into(), name.nfc().collect(), name.nfd().collect()];
            forms.iter().any(|form| set.is_match(form))
        }
        Err(_) => true,
    }
}
