//! Rewriting history so that no commit has a certain folder, or whatever else an edit takes out.
//!
//! The result depends only on the old history and on what goes, so every laptop that rewrites
//! the same commits gets the same ids. Authors, times and messages are kept. A signature is dropped,
//! since it no longer fits. A commit that changed nothing but the folder is dropped whole, with its
//! message.

use std::collections::{HashMap, HashSet};

use git2::{Buf, ObjectType, Odb, Oid, Repository};

use super::{ObjectId, Objects};
use crate::error::{Context, Result};
use crate::fs;

/// The headers of a commit that a rewrite replaces or drops.
const REPLACED_HEADERS: [&[u8]; 4] = [b"tree ", b"parent ", b"gpgsig", b"mergetag "];

/// Returns a commit's tree without what must go, or `None` if nothing is left.
type TreeEdit = Box<dyn Fn(&Objects, ObjectId) -> Result<Option<ObjectId>>>;

/// The new objects stay in memory until [`Self::save`].
pub struct Rewriter {
    /// The repo, and what the edit writes.
    objects: Objects,
    /// The new commits, their top trees and the new tags. For each object that is written to a repo
    /// on the disk, libgit2 would list that repo's packs again.
    staged: Repository,
    folder: Option<String>,
    edit: Option<TreeEdit>,
    /// What became of each commit that has been read.
    commits: HashMap<Oid, Rewritten>,
    trees: HashMap<Oid, Oid>,
    /// The tips that have been read, with all their history.
    read_tips: Vec<ObjectId>,
    replaced: Vec<ObjectId>,
    /// The objects in `staged` that are not in the repo yet.
    unsaved: Vec<Oid>,
    /// The files and folders that the edit has put into top trees.
    unsaved_edits: Vec<Oid>,
}

#[derive(Clone, Copy)]
struct Rewritten {
    /// The commit that takes the old one's place. `None` if it and all its ancestors were dropped.
    id: Option<Oid>,
    old_tree: Oid,
    new_tree: Oid,
}

impl Rewriter {
    /// `folder` is a name directly in each commit's tree.
    pub fn new(source: &Objects, folder: &str) -> Result<Self> {
        Ok(Self {
            folder: Some(folder.to_owned()),
            ..Self::keeping_all_folders(source)?
        })
    }

    /// A rewriter that changes nothing until it is given an edit.
    pub fn keeping_all_folders(source: &Objects) -> Result<Self> {
        let staged = source.attempt("open", |repo| {
            let odb = Odb::new_ext(repo.object_format())?;
            odb.add_new_mempack_backend(1)?;
            Repository::from_odb(odb)
        })?;
        Ok(Self {
            objects: Objects::read_only(&source.git_dir)?,
            staged,
            folder: None,
            edit: None,
            commits: HashMap::new(),
            trees: HashMap::new(),
            read_tips: Vec::new(),
            replaced: Vec::new(),
            unsaved: Vec::new(),
            unsaved_edits: Vec::new(),
        })
    }

    /// Also passes the tree of each commit through `edit`.
    pub fn with_edit(
        mut self,
        edit: impl Fn(&Objects, ObjectId) -> Result<Option<ObjectId>> + 'static,
    ) -> Self {
        self.edit = Some(Box::new(edit));
        self
    }

    /// Ends the rewriting, so that the old packs can be deleted. Its results can still be asked for.
    pub fn close_packs(&self) -> Result<()> {
        self.objects.close_packs()
    }

    /// The commits that have been changed or dropped so far.
    pub fn replaced(&self) -> &[ObjectId] {
        &self.replaced
    }

    /// The commits that are known to lack the folder.
    pub fn clean_commits(&self) -> HashSet<ObjectId> {
        self.commits
            .values()
            .filter_map(|commit| commit.id.map(ObjectId))
            .collect()
    }

    /// Returns what takes the place of a commit or a tag, or `None` if nothing of it is left. Any
    /// other object stays as it is.
    pub fn rewrite(&mut self, id: ObjectId) -> Result<Option<ObjectId>> {
        if let Some(known) = self.commits.get(&id.0) {
            return Ok(known.id.map(ObjectId));
        }
        let kind = self
            .objects
            .attempt("read", |repo| Ok(repo.odb()?.read_header(id.0)?.1))?;
        match kind {
            ObjectType::Commit => self.rewrite_history(id),
            ObjectType::Tag => self.rewrite_tag(id),
            _ => Ok(Some(id)),
        }
    }

    fn rewrite_history(&mut self, tip: ObjectId) -> Result<Option<ObjectId>> {
        for commit in self.objects.commits_between(&self.read_tips, &[tip])? {
            if self.commits.contains_key(&commit.0) {
                continue;
            }
            let rewritten = self.rewrite_commit(commit.0)?;
            self.commits.insert(commit.0, rewritten);
            if rewritten.id != Some(commit.0) {
                self.replaced.push(commit);
            }
        }
        self.read_tips.push(tip);
        Ok(self.commits[&tip.0].id.map(ObjectId))
    }

    /// The commit's parents have been rewritten.
    fn rewrite_commit(&mut self, id: Oid) -> Result<Rewritten> {
        let (old_tree, old_parents, rest) = self.objects.attempt("read", |repo| {
            let bytes = without_replaced_headers(repo.odb()?.read(id)?.data());
            let commit = repo.find_commit(id)?;
            Ok((commit.tree_id(), Vec::from_iter(commit.parent_ids()), bytes))
        })?;
        let new_tree = self.rewrite_tree(old_tree)?;
        let becomes = |id| Rewritten {
            id,
            old_tree,
            new_tree,
        };

        let parents = Vec::from_iter(old_parents.iter().map(|parent| self.commits[parent]));
        match parents.as_slice() {
            [] if new_tree != old_tree && self.is_empty(new_tree) => return Ok(becomes(None)),
            [parent] if parent.new_tree == new_tree && parent.old_tree != old_tree => {
                return Ok(becomes(parent.id));
            }
            _ => {}
        }
        let new_parents: Vec<Oid> = parents.iter().filter_map(|parent| parent.id).collect();
        if new_tree == old_tree && new_parents == old_parents {
            return Ok(becomes(Some(id)));
        }
        let mut bytes = format!("tree {new_tree}\n").into_bytes();
        for parent in new_parents {
            bytes.extend(format!("parent {parent}\n").bytes());
        }
        bytes.extend(rest);
        let new_id = self.stage(ObjectType::Commit, &bytes)?;
        // Rewriting the new commit would change nothing.
        let unchanged = Rewritten {
            old_tree: new_tree,
            ..becomes(Some(new_id))
        };
        self.commits.insert(new_id, unchanged);
        Ok(becomes(Some(new_id)))
    }

    fn rewrite_tree(&mut self, old_tree: Oid) -> Result<Oid> {
        if let Some(known) = self.trees.get(&old_tree) {
            return Ok(*known);
        }
        let mut edited = old_tree;
        if let Some(edit) = &self.edit {
            let tree = edit(&self.objects, ObjectId(old_tree))?;
            edited = self.objects.tree_or_empty(tree)?.0;
        }
        let new_tree = self.objects.attempt("rewrite", |repo| {
            let tree = repo.find_tree(edited)?;
            let folder = self.folder.as_deref();
            let folder = folder.filter(|folder| has_folder(&tree, folder));
            if edited != old_tree {
                let old_ids: HashSet<Oid> = repo
                    .find_tree(old_tree)?
                    .iter()
                    .map(|entry| entry.id())
                    .collect();
                let ids = tree.iter().map(|entry| entry.id());
                self.unsaved_edits
                    .extend(ids.filter(|id| !old_ids.contains(id)));
            } else if folder.is_none() {
                return Ok(old_tree);
            }
            let mut builder = self.staged.treebuilder(Some(&tree))?;
            if let Some(folder) = folder {
                builder.remove(folder)?;
            }
            let new_tree = builder.write()?;
            self.unsaved.push(new_tree);
            Ok(new_tree)
        })?;
        self.trees.insert(old_tree, new_tree);
        Ok(new_tree)
    }

    fn is_empty(&self, staged_tree: Oid) -> bool {
        self.staged
            .find_tree(staged_tree)
            .is_ok_and(|tree| tree.is_empty())
    }

    fn stage(&mut self, kind: ObjectType, bytes: &[u8]) -> Result<Oid> {
        let id = self.staged.odb().and_then(|odb| odb.write(kind, bytes));
        let id = id.cannot("rewrite", &self.objects.git_dir)?;
        self.unsaved.push(id);
        Ok(id)
    }

    fn rewrite_tag(&mut self, id: ObjectId) -> Result<Option<ObjectId>> {
        let (target, bytes) = self.objects.attempt("read", |repo| {
            Ok((
                repo.find_tag(id.0)?.target_id(),
                repo.odb()?.read(id.0)?.data().to_vec(),
            ))
        })?;
        let Some(new_target) = self.rewrite(ObjectId(target))? else {
            return Ok(None);
        };
        if new_target.0 == target {
            return Ok(Some(id));
        }
        let mut tag = format!("object {new_target}\n").into_bytes();
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').skip(1);
        tag.extend(
            lines
                .take_while(|line| !line.starts_with(b"-----BEGIN "))
                .flatten(),
        );
        Ok(Some(ObjectId(self.stage(ObjectType::Tag, &tag)?)))
    }

    /// Writes the new objects to the repo, each before those that lead to it, and waits for the disk.
    pub fn save(&mut self) -> Result<()> {
        let packs = self.objects.attempt("write to", |repo| {
            let mut edits = repo.packbuilder()?;
            for id in &self.unsaved_edits {
                edits.insert_recursive(*id, None)?;
            }
            let mut commits = self.staged.packbuilder()?;
            for id in self.unsaved.iter().rev() {
                commits.insert_object(*id, None)?;
            }
            let mut packs = Vec::new();
            for mut builder in [edits, commits] {
                if builder.object_count() > 0 {
                    // As many threads as there are cores.
                    builder.set_threads(0);
                    let mut pack = Buf::new();
                    builder.write_buf(&mut pack)?;
                    packs.push(pack);
                }
            }
            Ok(packs)
        })?;
        for pack in packs {
            self.objects.add_pack(pack.to_vec())?;
            fs::flush_all(&[self.objects.git_dir.join("objects").join("pack")])?;
        }
        self.unsaved.clear();
        self.unsaved_edits.clear();
        Ok(())
    }
}

impl Objects {
    /// The commits in the history of `tips` that a [`Rewriter`] would change: those whose tree
    /// it changes, and all that come after them.
    pub fn commits_to_rewrite(
        &self,
        tips: &[ObjectId],
        is_changed: impl Fn(ObjectId) -> Result<bool>,
    ) -> Result<HashSet<ObjectId>> {
        let mut affected = HashSet::new();
        for commit in self.commits_between(&[], tips)? {
            let parents = self.parents(commit)?;
            if parents.iter().any(|parent| affected.contains(parent)) || is_changed(commit)? {
                affected.insert(commit);
            }
        }
        Ok(affected)
    }

    /// Whether any of `commits` has a folder of this name directly in its tree.
    pub fn any_has_folder(
        &self,
        commits: impl IntoIterator<Item = ObjectId>,
        folder: &str,
    ) -> Result<bool> {
        self.attempt("read", |repo| {
            for commit in commits {
                if has_folder(&repo.find_commit(commit.0)?.tree()?, folder) {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }
}

fn has_folder(tree: &git2::Tree<'_>, folder: &str) -> bool {
    tree.get_name(folder)
        .is_some_and(|entry| entry.kind() == Some(ObjectType::Tree))
}

/// A commit object without its [`REPLACED_HEADERS`]. A line that starts with a space continues a header.
fn without_replaced_headers(commit: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    let mut lines = commit.split_inclusive(|byte| *byte == b'\n');
    let mut is_replaced = false;
    for line in lines.by_ref() {
        if !line.starts_with(b" ") {
            is_replaced = REPLACED_HEADERS
                .iter()
                .any(|header| line.starts_with(header));
        }
        if !is_replaced {
            kept.extend(line);
        }
        if line == b"\n" {
            break;
        }
    }
    kept.extend(lines.flatten());
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::Entry;

    #[test]
    fn a_signature_goes_and_the_message_stays() {
        let commit = "tree 1\nparent 2\nauthor A\ngpgsig -----BEGIN\n \n more\ncommitter C\n\ntree house\n parent\n";
        let kept = without_replaced_headers(commit.as_bytes());
        assert_eq!(kept, b"author A\ncommitter C\n\ntree house\n parent\n");
    }

    /// The versions of `folder` along a history, oldest first, without repeats.
    fn versions(objects: &Objects, tip: Option<ObjectId>, folder: &str) -> Vec<Entry> {
        let commits = objects.lineage(tip).map(Result::unwrap);
        let mut versions: Vec<_> = commits
            .filter_map(|commit| objects.entry(commit.tree, folder).unwrap())
            .collect();
        versions.dedup();
        versions
    }

    #[test]
    fn the_other_folders_keep_every_version_and_a_second_rewrite_changes_nothing() {
        for seed in 0..8 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let home = tempfile::tempdir().unwrap();
            let git_dir = home.path().join("git");
            Objects::create(&git_dir).unwrap();
            let objects = Objects::open(&git_dir).unwrap();
            let (mut tree, mut tip) = (None, None);
            for step in 0..20 {
                let blob = Some(Entry::File(objects.write(&[step]).unwrap()));
                let paths = ["acme/a.md", "globex/acme/a.md", "acme-two/a.md"];
                let changes = [0, 1].map(|_| (paths[rng.usize(..3)], blob));
                tree = objects.patch(tree, &changes).unwrap();
                tip = Some(objects.write_commit(tree, tip, "Change").unwrap());
            }
            let mut rewriter = Rewriter::new(&objects, "acme").unwrap();
            let new_tip = rewriter.rewrite(tip.unwrap()).unwrap();
            rewriter.save().unwrap();
            assert_eq!(versions(&objects, new_tip, "acme"), []);
            for other in ["globex", "acme-two"] {
                assert_eq!(
                    versions(&objects, new_tip, other),
                    versions(&objects, tip, other)
                );
            }
            let mut again = Rewriter::new(&objects, "acme").unwrap();
            assert_eq!(again.rewrite(new_tip.unwrap()).unwrap(), new_tip);
            assert_eq!(again.replaced(), []);
        }
    }
}
