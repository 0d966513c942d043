//! The settings with which Claude Code names a memory folder, but does not load its index.

use std::fmt;
use std::path::Path;

use super::projects::Projects;
use super::resolve::{as_switch, as_text};
use super::{DISABLE_CLAUDE_MDS, Key, Layer, Layers, MEMORY_STORES, Scope, Version};
use crate::error::Result;
use crate::fs::path::real;
use crate::git::{Repo, visibility};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexBlocker {
    /// `CLAUDE_CODE_DISABLE_CLAUDE_MDS` switches off every instruction file, including the index.
    NoInstructionFiles,
    /// `CLAUDE_MEMORY_STORES` moves memory to `team/` in the folder, to sync it to a server.
    MemoryStores,
    /// `blockReadsOutsideWorkingDirectories`, if the route may have come with the repo.
    OutsideReads,
}

/// A setting that keeps the index from loading, and where it is set.
#[derive(Debug, Clone, Copy)]
pub struct IndexBlock<'a> {
    pub blocker: IndexBlocker,
    pub layer: &'a Layer,
}

impl IndexBlocker {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoInstructionFiles => DISABLE_CLAUDE_MDS,
            Self::MemoryStores => MEMORY_STORES,
            Self::OutsideReads => "blockReadsOutsideWorkingDirectories",
        }
    }

    /// Returns the JSON pointer of the key in a settings file.
    pub fn pointer(self) -> String {
        match self {
            Self::OutsideReads => format!("/permissions/{}", self.name()),
            Self::NoInstructionFiles | Self::MemoryStores => format!("/env/{}", self.name()),
        }
    }

    /// Between two tested versions that differ, the key is assumed to work.
    fn is_obeyed(self, scope: Scope, version: Version) -> bool {
        match self {
            Self::NoInstructionFiles => true,
            Self::MemoryStores => {
                version > Version(2, 1, 144)
                    && (!scope.is_in_repo() || version < Version(2, 1, 358))
            }
            Self::OutsideReads => scope > Scope::Global && version.era().can_block_index,
        }
    }
}

impl fmt::Display for IndexBlock<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} in {} keeps the index from loading",
            self.blocker.name(),
            self.layer
        )?;
        if self.blocker == IndexBlocker::MemoryStores {
            formatter.write_str(", and can send new notes to a server")?;
        }
        Ok(())
    }
}

impl Layers<'_> {
    /// Returns what keeps `version` from loading the index of the folder that it has chosen.
    pub fn index_block(&self, version: Version) -> Result<Option<IndexBlock<'_>>> {
        for blocker in [
            IndexBlocker::NoInstructionFiles,
            IndexBlocker::MemoryStores,
            IndexBlocker::OutsideReads,
        ] {
            let pointer = blocker.pointer();
            let mut values = self
                .strongest_first()
                .into_iter()
                .filter_map(|layer| Some((layer, as_text(layer.get(&pointer)?))))
                .filter(|(layer, _)| {
                    blocker.is_obeyed(layer.scope, version) && layer.is_read(version)
                });
            let found = match blocker {
                IndexBlocker::NoInstructionFiles => values
                    .next()
                    .filter(|(_, value)| as_switch(value) == Some(true)),
                IndexBlocker::MemoryStores => {
                    values.next().filter(|(_, value)| !value.trim().is_empty())
                }
                // Any layer can switch this one on, and no other can switch it off.
                IndexBlocker::OutsideReads => values.find(|(_, value)| value == "true"),
            };
            if let Some((layer, _)) = found
                && (blocker != IndexBlocker::OutsideReads
                    || self.route_may_be_the_repos(version)?)
            {
                return Ok(Some(IndexBlock { blocker, layer }));
            }
        }
        Ok(None)
    }

    /// Returns whether the setting that names the memory folder may have come with the repo.
    fn route_may_be_the_repos(&self, version: Version) -> Result<bool> {
        let resolution = self.resolve(version);
        let Some(winner) = resolution
            .winner()
            .filter(|winner| winner.key == Key::Setting)
        else {
            return Ok(false);
        };
        Ok(match (winner.layer.scope, &winner.layer.file) {
            (Scope::Project, _) => true,
            (Scope::Local | Scope::MainLocal, Some(file)) => !self.is_private_file(file)?,
            _ => false,
        })
    }

    /// Returns whether `local` is a plain file in a repo, and git has never tracked it.
    fn is_private_file(&self, local: &Path) -> Result<bool> {
        let Some(repo) = Repo::containing(local) else {
            return Ok(false);
        };
        Ok(real(local) == local
            && !visibility::is_tracked(&repo, local)?
            && !Projects::load(&self.surroundings.config)?
                .has_seen_local_tracked(&self.project_root))
    }
}
