//! The one case where Claude Code names a memory folder, saves notes in it, and loads none of them.

use std::path::Path;

use super::projects::Projects;
use super::{Key, Layer, Layers, Scope, Version};
use crate::error::Result;
use crate::fs::path::real;
use crate::git::{Repo, visibility};

const BLOCKS_OUTSIDE_READS: &str = "/permissions/blockReadsOutsideWorkingDirectories";

impl Layers<'_> {
    /// The layer that blocks reads outside the working directories, if that keeps the index from
    /// loading. It does when the setting that names the folder may have come with the repo.
    pub fn index_withheld_by(&self, version: Version) -> Result<Option<&Layer>> {
        let blocks = |layer: &&Layer| {
            layer.scope > Scope::Global
                && layer.get(BLOCKS_OUTSIDE_READS).is_some_and(|on| on == true)
                && layer.flaw(version).is_none()
        };
        let blocker = self.strongest_first().into_iter().find(blocks);
        if blocker.is_none() || !version.era().can_withhold_index {
            return Ok(None);
        }
        let resolution = self.resolve(version);
        let Some(source) = resolution
            .winner()
            .filter(|winner| winner.key == Key::Setting)
        else {
            return Ok(None);
        };
        let withheld = match (source.layer.scope, &source.layer.file) {
            (Scope::Project, _) => true,
            (Scope::Local | Scope::MainLocal, Some(file)) => !self.is_the_users_own(file)?,
            _ => false,
        };
        Ok(blocker.filter(|_| withheld))
    }

    fn is_the_users_own(&self, local: &Path) -> Result<bool> {
        let Some(repo) = Repo::containing(local) else {
            return Ok(false);
        };
        Ok(real(local) == local
            && !visibility::is_tracked(&repo, local)?
            && !Projects::load(&self.surroundings.config)?
                .has_seen_local_tracked(&self.project_root))
    }
}
