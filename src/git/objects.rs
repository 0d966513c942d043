//! A repo's objects and refs, read and written through libgit2. The work tree is never touched.
//!
//! Writes do not wait for the disk one by one. [`Objects`] remembers the files that it wrote, and
//! [`Objects::flush`] waits for all of them at once. A ref is set only after the objects are
//! flushed, and whoever stores an object's id in another file must flush first.
//!
//! Wherever a tree is an `Option`, `None` is the empty tree.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use git2::{
    ErrorCode, ObjectFormat, ObjectType, Oid, Repository, RepositoryInitOptions,
    RepositoryOpenFlags,
};
use jiff::Timestamp;

use super::{Commit, Entry, ObjectId};
use crate::error::{Context, Result};
use crate::fs;

/// The author of every commit. The user's own name, address and time zone could each tell a reader
/// of one client's remote about another client.
const AUTHOR_NAME: &str = "memroute";
const AUTHOR_EMAIL: &str = "memroute@invalid";

/// An open git directory.
pub struct Objects {
    pub(super) repo: Repository,
    pub git_dir: PathBuf,
    pub read_only: bool,
    /// The files and folders that were written since the last flush.
    unflushed: RefCell<BTreeSet<PathBuf>>,
}

impl Objects {
    pub fn open(git_dir: &Path) -> Result<Self> {
        let flags = RepositoryOpenFlags::NO_SEARCH
            | RepositoryOpenFlags::NO_DOTGIT
            | RepositoryOpenFlags::BARE;
        let repo = Repository::open_ext(git_dir, flags, &[] as &[&Path])
            .map_err(message_of)
            .cannot("open", git_dir)?;
        Ok(Self::new(repo, git_dir))
    }

    fn new(repo: Repository, git_dir: &Path) -> Self {
        Self {
            repo,
            git_dir: git_dir.to_owned(),
            read_only: false,
            unflushed: RefCell::default(),
        }
    }

    /// Opens a repo so that new objects stay in memory and no ref is set. It need not exist.
    pub fn read_only(git_dir: &Path) -> Result<Self> {
        let mut objects = if git_dir.exists() {
            Self::open(git_dir)?
        } else {
            let repo = git2::Odb::new()
                .and_then(Repository::from_odb)
                .map_err(message_of)
                .cannot("open", git_dir)?;
            Self::new(repo, git_dir)
        };
        objects.read_only = true;
        // The backend with the highest priority gets the writes.
        objects.attempt("open", |repo| {
            repo.odb()?.add_new_mempack_backend(i32::MAX >> 1)?;
            Ok(())
        })?;
        Ok(objects)
    }

    /// Closes the packs that libgit2 has mapped into memory, since Windows deletes no such file.
    /// Afterwards this value finds no object, so drop or replace it.
    pub fn close_packs(&self) -> Result<()> {
        self.attempt("close", |repo| {
            repo.set_odb(&git2::Odb::new_ext(repo.object_format())?)
        })
    }

    /// Runs `work`, which may delete packs, and opens the repo again whatever its result.
    pub(super) fn with_packs_closed(
        &mut self,
        work: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        self.flush()?;
        self.close_packs()?;
        let result = work(self);
        *self = Self::open(&self.git_dir)?;
        result
    }

    /// Lets this value read the objects of `other` too. Nothing changes on the disk.
    pub fn borrow_from(&self, other: &Self) -> Result<()> {
        if self.format() != other.format() {
            return Err("the remote uses another kind of object id; a real sync converts it")
                .cannot("compare the remote with", &self.git_dir);
        }
        let folder = other.git_dir.join("objects");
        let folder = fs::path::utf8(&folder)?;
        self.attempt("open", |repo| repo.odb()?.add_disk_alternate(folder))
    }

    /// Makes a git directory with SHA-1 ids, which appears whole or not at all.
    pub fn create(git_dir: &Path) -> Result<()> {
        Self::create_with_format(git_dir, ObjectFormat::Sha1)
    }

    pub(super) fn create_with_format(git_dir: &Path, format: ObjectFormat) -> Result<()> {
        let name = git_dir.file_name().unwrap_or_default();
        let draft = git_dir.with_file_name(format!(".new-{}", name.display()));
        fs::tree::remove(&draft)?;
        fs::create_private_dir(&draft)?;
        init(&draft, format)
            .map_err(message_of)
            .cannot("create", git_dir)?;
        fs::flush_all(&[draft.join("HEAD"), draft.join("config"), draft.clone()])?;
        fs::tree::rename(&draft, git_dir)
    }

    /// Whether [`Self::create`] made the repo, and not the user with `git clone` or `git init`.
    pub fn is_made_by_memroute(&self) -> bool {
        let Ok(config) = git2::Config::open(&self.git_dir.join("config")) else {
            return false;
        };
        SETTINGS
            .iter()
            .all(|(key, value)| config.get_string(key).is_ok_and(|found| found == *value))
    }

    /// The kind of hash that the repo uses.
    pub fn format(&self) -> ObjectFormat {
        self.repo.object_format()
    }

    /// Runs calls to libgit2. If one fails, the error says "cannot VERB GIT_DIR".
    pub(super) fn attempt<T>(
        &self,
        verb: &str,
        work: impl FnOnce(&Repository) -> Result<T, git2::Error>,
    ) -> Result<T> {
        work(&self.repo)
            .map_err(message_of)
            .cannot(verb, &self.git_dir)
    }

    /// Runs `write`, which writes one object, and remembers the object's file for the next flush.
    pub(super) fn write_object(
        &self,
        mut write: impl FnMut(&Repository) -> Result<Oid, git2::Error>,
    ) -> Result<ObjectId> {
        let id = ObjectId(self.attempt("write to", &mut write)?);
        if self.read_only {
            return Ok(id);
        }
        let digits = id.to_string();
        let (folder, name) = digits.split_at(2);
        let file = self.git_dir.join("objects").join(folder).join(name);
        // libgit2 does not write an object whose file exists, even if a power cut left it empty.
        if !self.is_readable(id) {
            fs::remove(&file)?;
            self.attempt("write to", write)?;
        }
        self.flush_later(&file);
        Ok(id)
    }

    /// Adds a file of the git directory, and the folders that lead to it, to the next flush.
    pub(super) fn flush_later(&self, file: &Path) {
        let paths = file
            .ancestors()
            .take_while(|path| path.starts_with(&self.git_dir));
        self.unflushed
            .borrow_mut()
            .extend(paths.map(Path::to_owned));
    }

    /// Waits until every object and ref that was written through this value is on the disk.
    pub fn flush(&self) -> Result<()> {
        // In reverse order, each file comes before its folder.
        let paths: Vec<PathBuf> = self.unflushed.borrow().iter().rev().cloned().collect();
        fs::flush_all(&paths)?;
        self.unflushed.borrow_mut().clear();
        Ok(())
    }

    pub fn has(&self, id: ObjectId) -> bool {
        id.format() == self.format() && self.repo.odb().is_ok_and(|odb| odb.exists(id.0))
    }

    /// Whether the object exists and its content matches its id.
    pub(super) fn is_readable(&self, id: ObjectId) -> bool {
        self.repo.odb().is_ok_and(|odb| odb.read(id.0).is_ok())
    }

    pub fn size(&self, blob: ObjectId) -> Result<u64> {
        let (size, _) = self.attempt("read", |repo| repo.odb()?.read_header(blob.0))?;
        Ok(size as u64)
    }

    pub fn read(&self, blob: ObjectId) -> Result<Vec<u8>> {
        if self.size(blob)? > fs::MAX_FILE_BYTES {
            let cause = format!("a file is larger than {} MiB", fs::MAX_FILE_BYTES >> 20);
            return Err(cause).cannot("read", &self.git_dir);
        }
        self.attempt("read", |repo| {
            Ok(repo.find_blob(blob.0)?.content().to_vec())
        })
    }

    /// The id that [`Self::write`] would return for these bytes.
    pub fn hash(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.attempt("read", |repo| {
            Oid::hash_object_ext(ObjectType::Blob, bytes, repo.object_format()).map(ObjectId)
        })
    }

    /// Writes a blob.
    pub fn write(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.write_object(|repo| repo.blob(bytes))
    }

    /// The names in a tree, with what each stands for.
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

    /// What `tree` holds at a path that has `/` between its parts.
    pub fn entry(&self, tree: Option<ObjectId>, path: &str) -> Result<Option<Entry>> {
        let mut found = tree.map(Entry::Folder);
        for name in path.split('/') {
            let Some(Entry::Folder(folder)) = found else {
                return Ok(None);
            };
            found = self.attempt("read", |repo| {
                let folder = repo.find_tree(folder.0)?;
                Ok(folder.get_name(name).as_ref().map(Entry::of))
            })?;
        }
        Ok(found)
    }

    /// The content of the file that `tree` holds at `path`.
    pub fn read_at(&self, tree: Option<ObjectId>, path: &str) -> Result<Option<Vec<u8>>> {
        match self.entry(tree, path)? {
            Some(Entry::File(blob)) => Ok(Some(self.read(blob)?)),
            _ => Ok(None),
        }
    }

    /// Returns `tree` with each path set or removed, and without the folders that become empty.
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
            if let Some((folder, rest)) = path.split_once('/') {
                nested.entry(folder).or_default().push((rest, entry));
            } else {
                direct.insert(path, entry);
            }
        }
        for (name, changes) in nested {
            let folder = self.entry(tree, name)?.and_then(Entry::folder);
            let folder = self.patch(folder, &changes)?;
            // A file may take the name of a folder that has become empty.
            let file = direct.get(name).copied().flatten();
            direct.insert(name, folder.map(Entry::Folder).or(file));
        }
        let builder = self.tree_builder(tree, direct);
        let builder = builder
            .map_err(message_of)
            .cannot("write to", &self.git_dir)?;
        if builder.is_empty() {
            return Ok(None);
        }
        self.write_object(|_| builder.write()).map(Some)
    }

    fn tree_builder(
        &self,
        tree: Option<ObjectId>,
        changes: BTreeMap<&str, Option<Entry>>,
    ) -> Result<git2::TreeBuilder<'_>, git2::Error> {
        let mut builder = match tree {
            Some(tree) => self.repo.treebuilder(Some(&self.repo.find_tree(tree.0)?))?,
            None => self.repo.treebuilder(None)?,
        };
        for (name, entry) in changes {
            if let Some(entry) = entry {
                let (id, mode) = entry.parts();
                // Only a submodule's commit can be in another format than the repo.
                builder.insert(name, ObjectId(id).as_pointer(self.format()).0, mode)?;
            } else if builder.get(name)?.is_some() {
                builder.remove(name)?;
            }
        }
        Ok(builder)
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
                author: Some(author).filter(|name| name != AUTHOR_NAME),
                message: String::from_utf8_lossy(commit.message_bytes()).into_owned(),
            })
        })
    }

    pub fn tree_of(&self, commit: Option<ObjectId>) -> Result<Option<ObjectId>> {
        match commit {
            Some(id) => Ok(self.commit(id)?.tree),
            None => Ok(None),
        }
    }

    /// The commit and its first parents, newest first. An error is the last item.
    pub fn lineage(&self, tip: Option<ObjectId>) -> impl Iterator<Item = Result<Commit>> {
        let mut next = tip;
        std::iter::from_fn(move || {
            let commit = self.commit(next.take()?);
            if let Ok(commit) = &commit {
                next = commit.parent;
            }
            Some(commit)
        })
    }

    /// Returns the id of `tree`, and writes the empty tree if it is `None`.
    pub(super) fn tree_or_empty(&self, tree: Option<ObjectId>) -> Result<ObjectId> {
        match tree {
            Some(tree) => Ok(tree),
            None => self.write_object(|repo| repo.treebuilder(None)?.write()),
        }
    }

    /// Writes a commit whose author is memroute and whose time is in UTC.
    pub fn write_commit(
        &self,
        tree: Option<ObjectId>,
        parent: Option<ObjectId>,
        message: &str,
    ) -> Result<ObjectId> {
        let tree = self.tree_or_empty(tree)?;
        let time = git2::Time::new(Timestamp::now().as_second(), 0);
        self.write_object(|repo| {
            let tree = repo.find_tree(tree.0)?;
            let parent = match parent {
                Some(parent) => Some(repo.find_commit(parent.0)?),
                None => None,
            };
            let parents: Vec<_> = parent.iter().collect();
            let author = git2::Signature::new(AUTHOR_NAME, AUTHOR_EMAIL, &time)?;
            repo.commit(None, &author, &author, message, &tree, &parents)
        })
    }

    /// The newest commit that is in the history of both.
    pub fn common_ancestor(
        &self,
        one: Option<ObjectId>,
        other: Option<ObjectId>,
    ) -> Result<Option<ObjectId>> {
        let (Some(one), Some(other)) = (one, other) else {
            return Ok(None);
        };
        if one == other {
            return Ok(Some(one));
        }
        if !self.has(one) || !self.has(other) {
            return Ok(None);
        }
        self.attempt("read", |repo| match repo.merge_base(one.0, other.0) {
            Ok(id) => Ok(Some(ObjectId(id))),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(error),
        })
    }

    /// Whether `ancestor` is `tip` or in its history. It may be a pointer from another repo.
    pub fn descends(&self, tip: Option<ObjectId>, ancestor: ObjectId) -> Result<bool> {
        let Some(ancestor) = self.resolve_pointer(ancestor) else {
            return Ok(false);
        };
        Ok(self.common_ancestor(tip, Some(ancestor))? == Some(ancestor))
    }

    /// The commit of this repo that a pointer stands for. See [`ObjectId::as_pointer`].
    pub fn resolve_pointer(&self, pointer: ObjectId) -> Option<ObjectId> {
        if pointer.format() == self.format() {
            return Some(pointer);
        }
        let commit = self.repo.find_commit_by_prefix(&format!("{pointer:.40}"));
        Some(ObjectId(commit.ok()?.id()))
    }

    pub fn reference(&self, name: &str) -> Option<ObjectId> {
        self.repo.refname_to_id(name).ok().map(ObjectId)
    }

    /// The name and target of every ref that is not symbolic.
    pub(super) fn direct_references(&self) -> Result<Vec<(String, ObjectId)>> {
        self.attempt("read", |repo| {
            let mut found = Vec::new();
            for reference in repo.references()? {
                let reference = reference?;
                let name = str::from_utf8(reference.name_bytes());
                if let (Ok(name), Some(target)) = (name, reference.target()) {
                    found.push((name.to_owned(), ObjectId(target)));
                }
            }
            Ok(found)
        })
    }

    /// Sets or removes a ref that only the holder of the sync lock writes.
    ///
    /// A lock file on such a ref was left by a killed sync, and is removed.
    pub fn set_own_reference(&self, name: &str, id: Option<ObjectId>) -> Result<()> {
        if self.read_only {
            return Ok(());
        }
        fs::remove(&self.git_dir.join(format!("{name}.lock")))?;
        let Some(id) = id else {
            return self.attempt("write to", |repo| match repo.find_reference(name) {
                Ok(mut reference) => reference.delete(),
                Err(_) => Ok(()),
            });
        };
        self.flush()?;
        self.attempt("write to", |repo| {
            repo.reference(name, id.0, true, "memroute").map(drop)
        })?;
        fs::flush_all(&[self.git_dir.join(name)])?;
        self.flush_later(self.git_dir.join(name).parent().unwrap_or(&self.git_dir));
        Ok(())
    }
}

/// The configuration of a repo that memroute makes.
const SETTINGS: [(&str, &str); 3] = [
    ("core.bare", "false"),
    ("core.autocrlf", "false"),
    ("submodule.active", "."),
];

fn init(git_dir: &Path, format: ObjectFormat) -> Result<(), git2::Error> {
    let mut options = RepositoryInitOptions::new();
    options
        .bare(true)
        .object_format(format)
        .external_template(false)
        .initial_head("main")?;
    let mut config = Repository::init_opts(git_dir, &options)?.config()?;
    for (key, value) in SETTINGS {
        config.set_str(key, value)?;
    }
    Ok(())
}

/// libgit2's message, without its class and code.
fn message_of(error: git2::Error) -> String {
    error.message().to_owned()
}
