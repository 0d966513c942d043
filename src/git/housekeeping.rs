//! The files in which a repo keeps its objects: listing, copying and packing them.
//!
//! memroute writes objects without git, and turns git's housekeeping off when it fetches, so
//! nothing else would pack them.

use std::path::PathBuf;
use std::time::Duration;

use super::transport::FETCHED_REFS;
use super::{Git, ObjectId, Objects};
use crate::error::{Context, Result};
use crate::fs;

/// Git packs a repo at 6,700 loose objects, which it estimates from one of their 256 folders.
const MAX_SAMPLED_OBJECTS: usize = 27;
/// Git also packs a repo that has more packs than this.
const MAX_PACKS: usize = 50;
/// For a git command that reads or writes a whole history on this laptop.
pub(super) const LONG_TIMEOUT: Duration = Duration::from_secs(3600);

impl Objects {
    /// Removes what killed fetches left, and packs the repo if git would. Otherwise it starts no
    /// program.
    pub fn pack_if_needed(&mut self) -> Result<()> {
        if self.read_only {
            return Ok(());
        }
        let (folder, prefix) = FETCHED_REFS.rsplit_once('/').unwrap_or_default();
        for file in fs::tree::children(&self.git_dir.join(folder))? {
            let name = file.file_name().unwrap_or_default();
            if name.as_encoded_bytes().starts_with(prefix.as_bytes()) {
                fs::remove(&file)?;
            }
        }
        if !self.needs_packing()? {
            return Ok(());
        }
        self.with_packs_closed(|objects| {
            // On Windows git could not replace a commit graph that libgit2 has read.
            if cfg!(windows) {
                objects.remove_commit_graph()?;
            }
            Git::in_git_dir(&objects.git_dir)
                .args(["-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"])
                .output(&[0])
                .map(drop)
        })
    }

    /// Removes git's cache of commit ids and dates.
    ///
    /// libgit2 can keep that file mapped until the process ends. Windows then lets it be renamed but
    /// not deleted, so it may stay under a name that the next `git gc` deletes.
    pub(super) fn remove_commit_graph(&self) -> Result<()> {
        let folder = self.git_dir.join("objects");
        let graph = folder.join("info").join("commit-graph");
        if let Err(error) = fs::remove(&graph) {
            let unused = folder.join(format!("tmp_graph_{}", std::process::id()));
            fs::rename(&graph, &unused).map_err(|_| error)?;
        }
        fs::tree::remove(&folder.join("info").join("commit-graphs"))
    }

    pub(super) fn needs_packing(&self) -> Result<bool> {
        let sample = fs::tree::children(&self.git_dir.join("objects").join("17"))?;
        Ok(sample.len() > MAX_SAMPLED_OBJECTS || self.packs()?.len() > MAX_PACKS)
    }

    /// The `.pack` files of the repo.
    pub(super) fn packs(&self) -> Result<Vec<PathBuf>> {
        let mut files = fs::tree::children(&self.git_dir.join("objects").join("pack"))?;
        files.retain(|file| file.extension().is_some_and(|found| found == "pack"));
        Ok(files)
    }

    /// Adds the objects in a pack, which may be deltas of objects that the repo has. They appear all
    /// at once.
    pub(super) fn add_pack(&self, pack: Vec<u8>) -> Result<()> {
        Git::in_git_dir(&self.git_dir)
            .limit(LONG_TIMEOUT)
            .args(["index-pack", "--stdin", "--fix-thin"])
            .input(pack)
            .output(&[0])?;
        Ok(())
    }

    /// The file and id of each object that is not in a pack.
    pub(super) fn loose_objects(&self) -> Result<Vec<(PathBuf, ObjectId)>> {
        let mut found = Vec::new();
        for byte in 0..=u8::MAX {
            let start = format!("{byte:02x}");
            for file in fs::tree::children(&self.git_dir.join("objects").join(&start))? {
                let digits = format!("{start}{}", file.file_name().unwrap_or_default().display());
                if let Some(id) = ObjectId::parse(&digits) {
                    found.push((file, id));
                }
            }
        }
        Ok(found)
    }

    /// Copies the object files of `source` that this repo lacks, and flushes them.
    pub(super) fn copy_objects_from(&self, source: &Self) -> Result<()> {
        let mut files = Vec::new();
        for pack in source.packs()? {
            // Git uses a pack as soon as its index exists, so the index comes second.
            let index = pack.with_extension("idx");
            files.extend([pack, index]);
        }
        files.extend(source.loose_objects()?.into_iter().map(|(file, _)| file));
        for file in files {
            let relative = file.strip_prefix(&source.git_dir).cannot("copy", &file)?;
            let copy = self.git_dir.join(relative);
            if copy.exists() {
                continue;
            }
            // `git gc` deletes files with this prefix if a kill leaves them.
            let draft = self.git_dir.join("objects").join("tmp_memroute");
            fs::remove(&draft)?;
            std::fs::copy(&file, &draft).cannot("write", &copy)?;
            fs::create_private_dir(copy.parent().unwrap_or(&copy))?;
            fs::rename(&draft, &copy).cannot("write", &copy)?;
            self.flush_later(&copy);
        }
        self.flush()
    }
}
