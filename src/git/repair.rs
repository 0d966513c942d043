//! Repairing a repo after a power cut, a failing disk or a file-syncing program damaged it.
//!
//! Nothing is checked while syncs succeed. After one fails, [`repair`] goes through four steps:
//!
//! 1. It removes the files that git cannot read: refs, loose objects, packs and the index.
//! 2. It looks for objects that refs need, and that are missing.
//! 3. If there are any, it downloads the remote's whole history again.
//! 4. It moves each ref that still lacks objects back to its newest complete commit.
//!
//! Each step can be repeated, so a repair that fails or is killed is finished by the next one. The
//! notes themselves are never touched.

use std::collections::HashSet;

use super::transport::remove_carrier;
use super::{Entry, Git, ObjectId, Objects, Transport, TransportError, TransportErrorKind};
use crate::error::{Context, Result};
use crate::fs::{self, path::slashed};

/// How far back a damaged ref is moved before it is removed instead.
const MAX_REWIND: usize = 100;

/// Repairs the repo after a sync in which something failed, with `failure` if a fetch or push did.
///
/// Returns whether the repo changed. If so, it must be opened again, and the sync is worth another
/// try.
pub fn repair(
    objects: &Objects,
    transport: Option<&Transport>,
    failure: Option<&TransportError>,
) -> Result<bool> {
    if objects.read_only {
        return Ok(false);
    }
    match failure.map(|failure| failure.kind) {
        Some(TransportErrorKind::OtherFormat(format)) => {
            return objects.convert(format).map(|()| true);
        }
        Some(TransportErrorKind::Failed) | None => {}
        Some(_) => return Ok(false),
    }
    // libgit2 keeps the objects that it has read in memory, where they look undamaged.
    let reopen = || Objects::open(&objects.git_dir);
    let mut changed = remove_damaged_refs(&reopen()?)?;
    let removed_loose = remove_damaged_loose_objects(&reopen()?)?;
    if remove_damaged_packs(objects)? || removed_loose {
        remove_object_caches(objects)?;
        changed = true;
    }
    changed |= remove_damaged_index(objects)?;
    if failure.is_some() {
        changed |= remove_carrier(&objects.git_dir)?;
    }
    if incomplete_refs(&reopen()?)?.is_empty() {
        return Ok(changed);
    }
    if let Some(transport) = transport {
        let branch = objects.upstream()?.or(objects.head_branch());
        transport.fetch_again(branch.as_deref())?;
    }
    let objects = reopen()?;
    let mut completeness = Completeness::new(&objects);
    for (name, target) in incomplete_refs(&objects)? {
        let history = objects.lineage(Some(target)).take(MAX_REWIND).flatten();
        let newest_complete = history
            .map(|commit| commit.id)
            .find(|commit| completeness.check(*commit));
        objects.set_own_reference(&name, newest_complete)?;
    }
    objects.flush()?;
    Ok(true)
}

/// Removes the ref files whose name or content git does not accept.
fn remove_damaged_refs(objects: &Objects) -> Result<bool> {
    let is_valid = |text: &str| text.starts_with("ref: ") || ObjectId::parse(text.trim()).is_some();
    let mut changed = false;

    let head = objects.git_dir.join("HEAD");
    if !is_valid(&fs::read_text(&head)?.unwrap_or_default()) {
        fs::write(&head, b"ref: refs/heads/main\n")?;
        changed = true;
    }

    for file in fs::tree::files(&objects.git_dir.join("refs"))? {
        let name = slashed(file.strip_prefix(&objects.git_dir).cannot("read", &file)?);
        let text = fs::read_text(&file)?.unwrap_or_default();
        let is_healthy = git2::Reference::is_valid_name(&name) && is_valid(&text);
        // A repo that keeps its refs in a table has a file named `refs/heads`.
        if is_healthy || name.ends_with(".lock") || name == "refs/heads" {
            continue;
        }
        // A copy such as `main (conflicted copy)` may be the only ref to a commit of the user's.
        if let Some(commit) = ObjectId::parse(text.trim())
            && objects.is_readable(commit)
        {
            objects
                .set_own_reference(&format!("refs/memroute/displaced/{commit}"), Some(commit))?;
        }
        fs::remove(&file)?;
        changed = true;
    }

    let packed = objects.git_dir.join("packed-refs");
    let text = fs::read_text(&packed)?.unwrap_or_default();
    let kept: String = text
        .split_inclusive('\n')
        .filter(|line| is_packed_ref(line))
        .collect();
    if kept != text {
        fs::write(&packed, kept.as_bytes())?;
        changed = true;
    }
    Ok(changed)
}

/// Whether `line` is a whole line of `packed-refs`: the header, a ref, or the commit of a tag.
fn is_packed_ref(line: &str) -> bool {
    let Some(line) = line.strip_suffix('\n') else {
        return false;
    };
    let id = line.trim_start_matches('^').split(' ').next();
    line.starts_with("# pack-refs") || id.and_then(ObjectId::parse).is_some()
}

fn remove_damaged_loose_objects(objects: &Objects) -> Result<bool> {
    let mut changed = false;
    for (file, id) in objects.loose_objects()? {
        if !objects.is_readable(id) {
            // A file that may not be read is not damaged.
            std::fs::File::open(&file).cannot("read", &file)?;
            fs::remove(&file)?;
            changed = true;
        }
    }
    Ok(changed)
}

/// Removes the packs whose content is wrong, and keeps what they still hold. If there was one,
/// `objects` must be opened again.
fn remove_damaged_packs(objects: &Objects) -> Result<bool> {
    let mut changed = false;
    let git = || Git::in_git_dir(&objects.git_dir);
    for pack in objects.packs()? {
        let index = pack.with_extension("idx");
        // A pack without an index is one that git is still writing, or does not use.
        if !index.exists() {
            continue;
        }
        let check = git().args(["verify-pack"]).args([&index]);
        if check.output(&[0, 1, 128])?.status.success() {
            continue;
        }
        let bytes = std::fs::read(&pack).cannot("read", &pack)?;
        objects.close_packs()?;
        // Git unpacks only the objects that it cannot find, so the index goes first.
        fs::remove(&index)?;
        let unpack = git().args(["unpack-objects", "-q", "-r"]).input(bytes);
        unpack.output(&[0, 1, 128])?;
        for extension in ["pack", "rev", "bitmap", "promisor", "mtimes"] {
            fs::remove(&pack.with_extension(extension))?;
        }
        changed = true;
    }
    Ok(changed)
}

/// These caches list objects that may be gone.
fn remove_object_caches(objects: &Objects) -> Result<()> {
    objects.close_packs()?;
    let packs = objects.git_dir.join("objects").join("pack");
    fs::remove(&packs.join("multi-pack-index"))?;
    objects.remove_commit_graph()
}

/// Replaces an index that git cannot read with one that holds the tree of HEAD.
fn remove_damaged_index(objects: &Objects) -> Result<bool> {
    let git = || Git::in_git_dir(&objects.git_dir);
    let listing = git().args(["ls-files", "--unmerged"]).output(&[0, 128])?;
    let is_damaged = String::from_utf8_lossy(&listing.stderr).contains("index file");
    if is_damaged {
        fs::remove(&objects.git_dir.join("index"))?;
        // This fails if HEAD has no commit, and then no index is the right one.
        git().args(["read-tree", "HEAD"]).output(&[0, 128])?;
    }
    Ok(is_damaged)
}

/// The refs that lack objects.
///
/// memroute's own refs need their whole history. Any other ref needs only its own commit, without
/// which git refuses to fetch: in a partial clone, the user's branches lack files on purpose.
fn incomplete_refs(objects: &Objects) -> Result<Vec<(String, ObjectId)>> {
    let mut completeness = Completeness::new(objects);
    let mut references = objects.direct_references()?;
    references.retain(|(name, target)| {
        if name.starts_with("refs/memroute/") && !name.starts_with("refs/memroute/displaced/") {
            !completeness.check(*target)
        } else {
            !objects.is_readable(*target)
        }
    });
    Ok(references)
}

/// Finds out whether all that a commit or tree refers to is in the repo.
struct Completeness<'a> {
    objects: &'a Objects,
    /// The objects that earlier checks found complete.
    complete: HashSet<ObjectId>,
}

impl<'a> Completeness<'a> {
    fn new(objects: &'a Objects) -> Self {
        Self {
            objects,
            complete: HashSet::new(),
        }
    }

    fn check(&mut self, start: ObjectId) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            if self.complete.contains(&id) || !seen.insert(id) {
                continue;
            }
            let Ok(object) = self.objects.repo.find_object(id.0, None) else {
                return false;
            };
            if let Some(commit) = object.as_commit() {
                pending.extend(commit.parent_ids().map(ObjectId));
                pending.push(ObjectId(commit.tree_id()));
            }
            for entry in object.as_tree().into_iter().flatten() {
                let id = ObjectId(entry.id());
                let is_known = self.complete.contains(&id) || seen.contains(&id);
                if !is_known && Entry::of(&entry).submodule().is_none() {
                    pending.push(id);
                }
            }
        }
        self.complete.extend(seen);
        true
    }
}
