//! Converting a repo from SHA-1 to SHA-256 object ids or back, because its remote uses the other.
//!
//! Git cannot fetch between the two kinds. So memroute's own refs, which hold the snapshots, are
//! copied commit by commit into a repo of the other kind. The objects and refs of that repo then
//! replace the old ones. Branches are not copied, since the next sync sets them from the remote.

use std::collections::HashMap;

use git2::{ObjectFormat, ObjectType, Oid, Sort};

use super::{Entry, ObjectId, Objects};
use crate::error::{Context, Error, Result};
use crate::fs::{self, path::show};

/// Deeper trees can only come from a hostile remote, and would overflow the stack.
const MAX_DEPTH: usize = 256;

impl Objects {
    /// Converts the repo in place. It must be opened again afterwards.
    ///
    /// A kill at any point leaves a valid repo, which may have lost its snapshots.
    pub(super) fn convert(&self, format: ObjectFormat) -> Result<()> {
        if !self.is_made_by_memroute() {
            let message = format!(
                "the remote and your clone in {} use different kinds of object id (SHA-1 and \
                 SHA-256)",
                show(&self.git_dir)
            );
            return Err(Error::new(message)
                .hint("create the remote again with the same kind: `git init --bare --object-format=FORMAT`"));
        }
        let folder = tempfile::tempdir().cannot("write to", &std::env::temp_dir())?;
        let draft_dir = folder.path().join("git");
        Self::create_with_format(&draft_dir, format)?;
        let mut converter = Converter {
            source: self,
            target: &Self::open(&draft_dir)?,
            converted: HashMap::new(),
        };
        let mut references = Vec::new();
        for (name, target) in self.direct_references()? {
            if name.starts_with("refs/memroute/") && self.commit(target).is_ok() {
                references.push((name, converter.history(target)?));
            }
        }

        self.close_packs()?;
        self.remove_history()?;
        self.set_format(format)?;
        let converted = Self::open(&self.git_dir)?;
        converted.copy_objects_from(converter.target)?;
        for (name, target) in references {
            converted.set_own_reference(&name, Some(target))?;
        }
        converted.flush()
    }

    /// Removes everything that names an object, and then the objects.
    fn remove_history(&self) -> Result<()> {
        fs::write(&self.git_dir.join("HEAD"), b"ref: refs/heads/main\n")?;
        for file in ["index", "packed-refs", "shallow", "FETCH_HEAD", "ORIG_HEAD"] {
            fs::remove(&self.git_dir.join(file))?;
        }
        fs::tree::remove(&self.git_dir.join("logs"))?;
        // Without these two folders themselves, it would not be a repo.
        for folder in ["refs", "objects"] {
            for child in fs::tree::children(&self.git_dir.join(folder))? {
                if child.is_dir() {
                    fs::tree::remove(&child)?;
                } else {
                    fs::remove(&child)?;
                }
            }
        }
        fs::create_private_dir(&self.git_dir.join("objects").join("pack"))
    }

    fn set_format(&self, format: ObjectFormat) -> Result<()> {
        let name = if format == ObjectFormat::Sha256 {
            "sha256"
        } else {
            "sha1"
        };
        let file = self.git_dir.join("config");
        self.attempt("write to", |_| {
            let mut config = git2::Config::open(&file)?;
            config.set_i32("core.repositoryformatversion", 1)?;
            config.set_str("extensions.objectformat", name)
        })?;
        self.flush_later(&file);
        self.flush()
    }
}

/// Copies objects into a repo with the other kind of id.
struct Converter<'a> {
    source: &'a Objects,
    target: &'a Objects,
    /// The new id of each object that has been copied.
    converted: HashMap<Oid, Oid>,
}

impl Converter<'_> {
    /// Copies a commit and its ancestors, and returns its new id.
    fn history(&mut self, tip: ObjectId) -> Result<ObjectId> {
        let oldest_first: Vec<Oid> = self.source.attempt("read", |repo| {
            let mut walk = repo.revwalk()?;
            walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
            walk.push(tip.0)?;
            walk.collect()
        })?;
        for commit in oldest_first {
            self.object(commit, 0)?;
        }
        self.object(tip.0, 0).map(ObjectId)
    }

    fn object(&mut self, id: Oid, depth: usize) -> Result<Oid> {
        if let Some(converted) = self.converted.get(&id) {
            return Ok(*converted);
        }
        if depth > MAX_DEPTH {
            return Err("its folders are nested too deeply")
                .cannot("convert", &self.source.git_dir);
        }
        let (kind, bytes) = self.source.attempt("read", |repo| {
            let odb = repo.odb()?;
            let object = odb.read(id)?;
            Ok((object.kind(), object.data().to_vec()))
        })?;
        let bytes = match kind {
            ObjectType::Commit => self.commit(&bytes, depth)?,
            ObjectType::Tree => self.tree(id, depth)?,
            _ => bytes,
        };
        let converted = self
            .target
            .attempt("write to", |repo| repo.odb()?.write(kind, &bytes))?;
        self.converted.insert(id, converted);
        Ok(converted)
    }

    /// The text of a commit, with new ids in its first lines, which name the tree and the parents.
    fn commit(&mut self, text: &[u8], depth: usize) -> Result<Vec<u8>> {
        let mut converted = Vec::new();
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            let line_text = String::from_utf8_lossy(line);
            let (key, value) = line_text.trim_end().split_once(' ').unwrap_or_default();
            let ("tree" | "parent", Some(id)) = (key, ObjectId::parse(value)) else {
                break;
            };
            converted.push(format!("{key} {}\n", self.object(id.0, depth + 1)?));
        }
        let rest = text
            .split_inclusive(|byte| *byte == b'\n')
            .skip(converted.len());
        let mut bytes = converted.concat().into_bytes();
        bytes.extend(rest.flatten());
        Ok(bytes)
    }

    /// The bytes of a tree with new ids.
    fn tree(&mut self, tree: Oid, depth: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for (name, entry) in self.source.entries(Some(ObjectId(tree)))? {
            let (id, mode) = entry.parts();
            let id = match entry {
                Entry::Submodule(commit) => commit.as_pointer(self.target.format()).0,
                _ => self.object(id, depth + 1)?,
            };
            bytes.extend(format!("{mode:o} ").bytes());
            bytes.extend(name);
            bytes.push(0);
            bytes.extend(id.as_bytes());
        }
        Ok(bytes)
    }
}
