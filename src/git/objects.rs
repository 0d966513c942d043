//! A repo's objects and refs, read and written through libgit2 with no work tree involved.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use git2::{
    ErrorCode, ObjectFormat, ObjectType, Oid, Repository, RepositoryInitOptions,
    RepositoryOpenFlags,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::fs;

/// The user's name, address and time zone could each tell a reader of one remote about another client.
const AUTHOR: (&str, &str) = ("memroute", "memroute@invalid");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ObjectId(pub(super) Oid);

impl TryFrom<String> for ObjectId {
    type Error = git2::Error;

    fn try_from(digits: String) -> Result<Self, git2::Error> {
        let format = if digits.len() > 40 {
            ObjectFormat::Sha256
        } else {
            ObjectFormat::Sha1
        };
        Oid::from_str_ext(&digits, format).map(Self)
    }
}

impl From<ObjectId> for String {
    fn from(id: ObjectId) -> Self {
        id.0.to_string()
    }
}

/// A precision shortens it, as in `{id:.8}`.
impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0.to_string())
    }
}

/// What a name in a tree stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    File(ObjectId),
    Folder(ObjectId),
    Link(ObjectId),
    Submodule(ObjectId),
}

impl Entry {
    fn of(entry: &git2::TreeEntry<'_>) -> Self {
        let id = ObjectId(entry.id());
        match entry.filemode() {
            0o040_000 => Self::Folder(id),
            0o120_000 => Self::Link(id),
            0o160_000 => Self::Submodule(id),
            _ => Self::File(id),
        }
    }

    pub(super) fn parts(self) -> (Oid, i32) {
        match self {
            Self::File(id) => (id.0, 0o100_644),
            Self::Folder(id) => (id.0, 0o040_000),
            Self::Link(id) => (id.0, 0o120_000),
            Self::Submodule(id) => (id.0, 0o160_000),
        }
    }

    pub fn file(self) -> Option<ObjectId> {
        if let Self::File(id) = self {
            Some(id)
        } else {
            None
        }
    }

    pub fn folder(self) -> Option<ObjectId> {
        if let Self::Folder(id) = self {
            Some(id)
        } else {
            None
        }
    }

    pub fn submodule(self) -> Option<ObjectId> {
        if let Self::Submodule(id) = self {
            Some(id)
        } else {
            None
        }
    }
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: ObjectId,
    /// Here and below, the empty tree is `None`.
    pub tree: Option<ObjectId>,
    /// The first parent.
    pub parent: Option<ObjectId>,
    pub time: Timestamp,
    /// `None` where memroute made it.
    pub author: Option<String>,
    pub message: String,
}

impl Commit {
    /// The value of a `Key: value` line of the message.
    pub fn trailer(&self, key: &str) -> Option<&str> {
        self.message
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
    }
}

pub struct Objects {
    pub(super) repo: Repository,
    pub git_dir: PathBuf,
    pub read_only: bool,
}

impl Objects {
    pub fn open(git_dir: &Path) -> Result<Self> {
        let flags = RepositoryOpenFlags::NO_SEARCH
            | RepositoryOpenFlags::NO_DOTGIT
            | RepositoryOpenFlags::BARE;
        let repo = Repository::open_ext(git_dir, flags, &[] as &[&Path])
            .map_err(brief)
            .cannot("open", git_dir)?;
        Ok(Self {
            repo,
            git_dir: git_dir.to_owned(),
            read_only: false,
        })
    }

    /// New objects stay in memory, and no ref is set. The repo need not exist.
    pub fn read_only(git_dir: &Path) -> Result<Self> {
        let repo = match git_dir.exists() {
            true => Self::open(git_dir)?.repo,
            false => git2::Odb::new()
                .and_then(Repository::from_odb)
                .map_err(brief)
                .cannot("open", git_dir)?,
        };
        let objects = Self {
            repo,
            git_dir: git_dir.to_owned(),
            read_only: true,
        };
        objects.attempt("open", |repo| {
            repo.odb()?.add_new_mempack_backend(i32::MAX >> 1).map(drop)
        })?;
        Ok(objects)
    }

    /// Reads the objects of `other` too, for as long as this value lives.
    pub fn borrow_from(&self, other: &Self) -> Result<()> {
        let folder = other.git_dir.join("objects");
        let folder = fs::path::utf8(&folder)?;
        self.attempt("open", |repo| repo.odb()?.add_disk_alternate(folder))
    }

    /// Makes a git directory, which appears whole or not at all.
    pub fn create(git_dir: &Path) -> Result<()> {
        let draft = git_dir.with_file_name(format!(
            ".new-{}",
            git_dir.file_name().unwrap_or_default().display()
        ));
        fs::tree::remove(&draft)?;
        fs::create_private_dir(&draft)?;
        let init = || {
            let mut options = RepositoryInitOptions::new();
            options
                .bare(true)
                .external_template(false)
                .initial_head("main")?;
            let mut config = Repository::init_opts(&draft, &options)?.config()?;
            config.set_bool("core.bare", false)?;
            config.set_bool("core.autocrlf", false)?;
            config.set_str("submodule.active", ".")
        };
        init().map_err(brief).cannot("create", git_dir)?;
        fs::tree::rename(&draft, git_dir)
    }

    pub(super) fn attempt<T>(
        &self,
        verb: &str,
        work: impl FnOnce(&Repository) -> Result<T, git2::Error>,
    ) -> Result<T> {
        work(&self.repo).map_err(brief).cannot(verb, &self.git_dir)
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.repo.odb().is_ok_and(|odb| odb.exists(id.0))
    }

    pub fn size(&self, blob: ObjectId) -> Result<u64> {
        self.attempt("read", |repo| Ok(repo.odb()?.read_header(blob.0)?.0 as u64))
    }

    pub fn read(&self, blob: ObjectId) -> Result<Vec<u8>> {
        if self.size(blob)? > fs::MAX_FILE_BYTES {
            return Err(format!(
                "a file is larger than {} MiB",
                fs::MAX_FILE_BYTES >> 20
            ))
            .cannot("read", &self.git_dir);
        }
        self.attempt("read", |repo| {
            Ok(repo.find_blob(blob.0)?.content().to_vec())
        })
    }

    /// The id that [`Self::write`] would give.
    pub fn hash(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.attempt("read", |repo| {
            Oid::hash_object_ext(ObjectType::Blob, bytes, repo.object_format()).map(ObjectId)
        })
    }

    pub fn write(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.attempt("write to", |repo| repo.blob(bytes).map(ObjectId))
    }

    pub fn entries(&self, tree: Option<ObjectId>) -> Result<Vec<(Vec<u8>, Entry)>> {
        let Some(tree) = tree else {
            return Ok(Vec::new());
        };
        self.attempt("read", |repo| {
            Ok(repo
                .find_tree(tree.0)?
                .iter()
                .map(|entry| (entry.name_bytes().to_vec(), Entry::of(&entry)))
                .collect())
        })
    }

    /// What `tree` holds at a path with `/` between its parts.
    pub fn entry(&self, tree: Option<ObjectId>, path: &str) -> Result<Option<Entry>> {
        let mut found = tree.map(Entry::Folder);
        for name in path.split('/') {
            let Some(Entry::Folder(tree)) = found else {
                return Ok(None);
            };
            found = self.attempt("read", |repo| {
                Ok(repo
                    .find_tree(tree.0)?
                    .get_name(name)
                    .as_ref()
                    .map(Entry::of))
            })?;
        }
        Ok(found)
    }

    pub fn read_at(&self, tree: Option<ObjectId>, path: &str) -> Result<Option<Vec<u8>>> {
        self.entry(tree, path)?
            .and_then(Entry::file)
            .map(|blob| self.read(blob))
            .transpose()
    }

    /// `tree` with each path set or removed, and without the folders that this leaves empty.
    pub fn patch(
        &self,
        tree: Option<ObjectId>,
        changes: &[(&str, Option<Entry>)],
    ) -> Result<Option<ObjectId>> {
        if changes.is_empty() {
            return Ok(tree);
        }
        let mut direct = BTreeMap::new();
        let mut nested: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for &(path, entry) in changes {
            match path.split_once('/') {
                Some((folder, rest)) => nested.entry(folder).or_default().push((rest, entry)),
                None => drop(direct.insert(path, entry)),
            }
        }
        for (name, changes) in nested {
            let folder = self.patch(self.entry(tree, name)?.and_then(Entry::folder), &changes)?;
            // A file may take the name of a folder that has gone.
            let file = direct.get(name).copied().flatten();
            direct.insert(name, folder.map(Entry::Folder).or(file));
        }
        self.attempt("write to", |repo| {
            let mut builder = repo.treebuilder(
                tree.map(|tree| repo.find_tree(tree.0))
                    .transpose()?
                    .as_ref(),
            )?;
            for (name, entry) in direct {
                match entry.map(Entry::parts) {
                    Some((id, mode)) => drop(builder.insert(name, id, mode)?),
                    None if builder.get(name)?.is_some() => builder.remove(name)?,
                    None => {}
                }
            }
            (!builder.is_empty())
                .then(|| builder.write().map(ObjectId))
                .transpose()
        })
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        self.attempt("read", |repo| {
            let commit = repo.find_commit(id.0)?;
            let empty = Oid::hash_object_ext(ObjectType::Tree, &[], repo.object_format())?;
            let author = String::from_utf8_lossy(commit.author().name_bytes()).into_owned();
            Ok(Commit {
                id,
                tree: Some(ObjectId(commit.tree_id())).filter(|tree| tree.0 != empty),
                parent: commit.parent_ids().next().map(ObjectId),
                time: Timestamp::from_second(commit.time().seconds()).unwrap_or_default(),
                author: Some(author).filter(|name| name != AUTHOR.0),
                message: String::from_utf8_lossy(commit.message_bytes()).into_owned(),
            })
        })
    }

    pub fn tree_of(&self, commit: Option<ObjectId>) -> Result<Option<ObjectId>> {
        commit.map_or(Ok(None), |id| Ok(self.commit(id)?.tree))
    }

    /// The commit and its first parents, newest first.
    pub fn lineage(&self, tip: Option<ObjectId>) -> impl Iterator<Item = Result<Commit>> {
        let parent = |commit: &Result<Commit>| Some(self.commit(commit.as_ref().ok()?.parent?));
        std::iter::successors(tip.map(|id| self.commit(id)), parent)
    }

    pub fn write_commit(
        &self,
        tree: Option<ObjectId>,
        parent: Option<ObjectId>,
        message: &str,
    ) -> Result<ObjectId> {
        self.attempt("write to", |repo| {
            let tree = repo.find_tree(
                tree.map_or_else(|| repo.treebuilder(None)?.write(), |tree| Ok(tree.0))?,
            )?;
            let parent = parent
                .map(|parent| repo.find_commit(parent.0))
                .transpose()?;
            let author = git2::Signature::new(
                AUTHOR.0,
                AUTHOR.1,
                &git2::Time::new(Timestamp::now().as_second(), 0),
            )?;
            repo.commit(
                None,
                &author,
                &author,
                message,
                &tree,
                parent.as_ref().as_slice(),
            )
            .map(ObjectId)
        })
    }

    /// The newest commit in the history of both.
    pub fn common_ancestor(
        &self,
        one: Option<ObjectId>,
        other: Option<ObjectId>,
    ) -> Result<Option<ObjectId>> {
        let (Some(one), Some(other)) = (one, other) else {
            return Ok(None);
        };
        if one == other || !self.has(one) || !self.has(other) {
            return Ok((one == other).then_some(one));
        }
        self.attempt("read", |repo| match repo.merge_base(one.0, other.0) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            found => found.map(|id| Some(ObjectId(id))),
        })
    }

    pub fn descends(&self, tip: Option<ObjectId>, from: ObjectId) -> Result<bool> {
        Ok(self.common_ancestor(tip, Some(from))? == Some(from))
    }

    pub fn reference(&self, name: &str) -> Option<ObjectId> {
        self.repo.refname_to_id(name).ok().map(ObjectId)
    }

    /// Sets or removes a ref that only the holder of the sync lock writes, so that a lock on it is stale.
    pub fn set_own_reference(&self, name: &str, id: Option<ObjectId>) -> Result<()> {
        if self.read_only {
            return Ok(());
        }
        fs::remove(&self.git_dir.join(format!("{name}.lock")))?;
        self.attempt("write to", |repo| match id {
            Some(id) => repo.reference(name, id.0, true, "memroute").map(drop),
            None => repo
                .find_reference(name)
                .map_or(Ok(()), |mut reference| reference.delete()),
        })
    }
}

/// libgit2's message, without its class and code.
fn brief(error: git2::Error) -> String {
    error.message().to_owned()
}
