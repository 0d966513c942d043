//! Whether a reach enters a closed folder.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::{Extent, Reach};
use crate::fs::path::{real_by, tidy};
use crate::notes::fold_name;

/// Folders that a tool call must stay out of. All paths are absolute.
#[derive(Debug, Clone, Default)]
pub struct Fence {
    pub closed: Vec<PathBuf>,
    /// The exceptions: folders or files inside a closed folder, spelled with that folder as their start.
    pub open: Vec<PathBuf>,
}

impl Fence {
    /// The closed folder that `reach` enters, going by the spelling of the paths alone.
    pub fn breach(&self, reach: &Reach) -> Option<&Path> {
        let path = tidy(&reach.path);
        self.closed
            .iter()
            .find(|closed| self.enters(closed, closed, &path, reach))
            .map(PathBuf::as_path)
    }

    /// The first closed folder that any of `reaches` enters, also by way of symlinks.
    /// `resolve` gives the real path of what exists, and `None` for what does not.
    pub fn first_breach(
        &self,
        reaches: &[Reach],
        resolve: &dyn Fn(&Path) -> Option<PathBuf>,
    ) -> Option<&Path> {
        if reaches.is_empty() {
            return None;
        }
        let real_closed: Vec<_> = self
            .closed
            .iter()
            .map(|closed| (closed, real_by(closed, resolve)))
            .collect();
        reaches.iter().find_map(|reach| {
            self.breach(reach).or_else(|| {
                let path = real_by(&reach.path, resolve);
                let entered = real_closed
                    .iter()
                    .find(|(closed, real)| self.enters(closed, real, &path, reach));
                entered.map(|(closed, _)| closed.as_path())
            })
        })
    }

    /// Whether `reach`, starting at `path`, enters the folder `closed`, which lies at `location`.
    fn enters(&self, closed: &Path, location: &Path, path: &Path, reach: &Reach) -> bool {
        let (mut below, mut inside) = (location.components(), path.components());
        while let (Some(a), Some(b)) = (below.clone().next(), inside.clone().next()) {
            if a != b
                && fold_name(&a.as_os_str().to_string_lossy())
                    != fold_name(&b.as_os_str().to_string_lossy())
            {
                return false;
            }
            below.next();
            inside.next();
        }
        if below.clone().next().is_none() {
            // Git in an open folder shows the repository above it, and so every sibling.
            let path = closed.join(inside);
            return reach.extent == Extent::Repository
                || !self.open.iter().any(|open| path.starts_with(open));
        }
        for glob in &reach.pattern {
            match below.next() {
                Some(name)
                    if glob != "**" && !could_match(glob, &name.as_os_str().to_string_lossy()) =>
                {
                    return false;
                }
                Some(_) if glob != "**" => {}
                _ => return true,
            }
        }
        match reach.extent {
            Extent::Tree => true,
            Extent::Levels(levels) => below.count() <= levels,
            Extent::Itself | Extent::Repository => below.next().is_none(),
        }
    }
}

/// As in a shell, a leading wildcard does not match a leading dot.
fn could_match(glob: &str, name: &str) -> bool {
    if name.starts_with('.') && glob.starts_with(['*', '?']) {
        return false;
    }
    glob == "*"
        || GlobBuilder::new(glob)
            .case_insensitive(true)
            .build()
            .ok()
            .is_none_or(|glob| {
                globset::GlobSet::new([glob])
                    .ok()
                    .is_none_or(|set| set.is_match(name))
            })
}
