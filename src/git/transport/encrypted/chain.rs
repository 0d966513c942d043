//! The files on an encrypted remote.
//!
//! They are a marker and a chain of *parts*, named `00000001.age`, `00000002.age` and so on. Each
//! part is one encrypted [`Bundle`], whose base is the tip of the part before it. The first part
//! has no base.

use super::RemoteKey;
use super::bundle::Bundle;
use crate::error::{Error, Result};
use crate::git::{Entry, ObjectId, Objects, TransportError, TransportErrorKind};
use crate::text::printable;

/// The marker has the name of a store's manifest and a later format. So a memroute that knows no
/// encryption refuses the remote, both for a store and for a client.
const MARKER_FILE: &str = "memroute.json";
const MARKER: &str = "{\n  \"format\": 2,\n  \"requires\": [\"encrypted-remote\"]\n}\n";

/// A chain of this many parts is shortened with the next push.
const MAX_PARTS: usize = 12;
/// Parts are not merged beyond this size. Hosts refuse files from about 100 MB.
const MAX_MERGED_BYTES: u64 = 32 << 20;
/// A larger part is refused unread.
const MAX_PART_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    number: u64,
    blob: ObjectId,
}

impl Part {
    fn name(self) -> String {
        format!("{:08}.age", self.number)
    }

    fn parse(name: &[u8], entry: Entry) -> Option<Self> {
        let digits = str::from_utf8(name).ok()?.strip_suffix(".age")?;
        let part = Self {
            number: digits.parse::<u32>().ok()?.into(),
            blob: entry.file()?,
        };
        (part.name().as_bytes() == name).then_some(part)
    }
}

/// The chain in one commit of an encrypted remote.
pub struct Chain<'a> {
    /// The repo that holds the commit.
    objects: &'a Objects,
    /// The remote, for messages.
    url: &'a str,
    tree: Option<ObjectId>,
    pub parts: Vec<Part>,
}

/// Whether a commit of a remote has the marker.
pub fn is_encrypted(objects: &Objects, commit: Option<ObjectId>) -> Result<bool> {
    let marker = objects.entry(objects.tree_of(commit)?, MARKER_FILE)?;
    Ok(marker == Some(Entry::File(objects.hash(MARKER.as_bytes())?)))
}

/// Whether a file at the top of a repo is one that hosts put in a new repo, such as a README.
pub fn is_boilerplate((name, entry): &(Vec<u8>, Entry)) -> bool {
    let name = name.to_ascii_lowercase();
    let starts = ["readme", "licen", ".git"];
    entry.file().is_some()
        && starts
            .iter()
            .any(|start| name.starts_with(start.as_bytes()))
}

impl<'a> Chain<'a> {
    /// Lists the parts. Fails if the commit holds anything that does not belong there.
    pub fn read(
        objects: &'a Objects,
        commit: Option<ObjectId>,
        url: &'a str,
    ) -> Result<Self, TransportError> {
        let mut chain = Self {
            objects,
            url,
            tree: objects.tree_of(commit)?,
            parts: Vec::new(),
        };
        let has_marker = is_encrypted(objects, commit)?;
        for named in objects.entries(chain.tree)? {
            let (name, entry) = &named;
            let is_marker = has_marker && name == MARKER_FILE.as_bytes();
            if let Some(part) = Part::parse(name, *entry) {
                chain.parts.push(part);
            } else if !is_marker && !is_boilerplate(&named) {
                let name = String::from_utf8_lossy(name);
                let name = printable(&name);
                return Err(chain.forged(&format!("holds {name:.80}, which is not encrypted")));
            }
        }
        chain.parts.sort_by_key(|part| part.number);
        Ok(chain)
    }

    /// Decrypts one part.
    pub fn open(&self, index: usize, key: &RemoteKey) -> Result<Bundle, TransportError> {
        let part = self.parts[index];
        let name = part.name();
        if self.objects.size(part.blob)? > MAX_PART_BYTES {
            let limit = MAX_PART_BYTES >> 20;
            return Err(self.forged(&format!("holds {name}, which is larger than {limit} MiB")));
        }
        let decrypted = self.objects.attempt("read", |repo| {
            Ok(key.decrypt(repo.find_blob(part.blob.0)?.content()))
        })?;
        match decrypted {
            Ok(plain) => Bundle::parse(plain)
                .ok_or_else(|| self.forged(&format!("holds {name}, which is not a git bundle"))),
            Err(age::DecryptError::NoMatchingKeys) if index == 0 => Err(TransportError::new(
                TransportErrorKind::WrongKey,
                Error::new(format!(
                    "the key does not open {}; it is the wrong one, or it was replaced",
                    self.url
                )),
            )),
            Err(_) => {
                // If the key is at fault, the first part does not open either.
                if index > 0 {
                    self.open(0, key)?;
                }
                Err(self.forged(&format!("holds {name}, which is damaged or forged")))
            }
        }
    }

    /// Adds the history in the chain to `target`, and returns its tip.
    ///
    /// `known` are the parts of an earlier chain that was unpacked into `target`. Of those, only
    /// the last that is still in use is decrypted again.
    pub fn unpack_into(
        &self,
        target: &Objects,
        key: &RemoteKey,
        known: &[Part],
    ) -> Result<Option<ObjectId>, TransportError> {
        let pairs = self.parts.iter().zip(known);
        let unchanged = pairs.take_while(|(part, known)| part == known).count();
        let mut tip = None;
        let mut next = 0;
        if unchanged > 0 {
            let last_known = self.open(unchanged - 1, key)?.tip;
            if target.has(last_known) {
                tip = Some(last_known);
                next = unchanged;
            }
        }
        for index in next..self.parts.len() {
            let bundle = self.open(index, key)?;
            if bundle.base != tip {
                let name = self.parts[index].name();
                return Err(self.forged(&format!("lacks the file that comes before {name}")));
            }
            if bundle.tip.format() != target.format() {
                return Err(TransportError::other_format(self.url, bundle.tip.format()));
            }
            tip = Some(bundle.tip);
            if !target.has(bundle.tip) {
                bundle.unpack_into(target)?;
            }
        }
        Ok(tip)
    }

    /// How many parts the next push keeps. Its new part takes the place of the others.
    pub fn parts_to_keep(&self) -> Result<usize> {
        if self.parts.len() < MAX_PARTS {
            return Ok(self.parts.len());
        }
        let sizes = self.parts.iter().map(|part| self.objects.size(part.blob));
        Ok(parts_to_keep(&sizes.collect::<Result<Vec<_>>>()?))
    }

    /// Writes the tree of a chain that has the first `kept` parts of this one, and then `bundle`.
    pub fn extended(
        &self,
        kept: usize,
        bundle: &Bundle,
        key: &RemoteKey,
    ) -> Result<Option<ObjectId>> {
        let encrypted = key.encrypt(&bundle.to_bytes())?;
        let part = Part {
            number: self.parts[..kept].last().map_or(0, |last| last.number) + 1,
            blob: self.objects.write(&encrypted)?,
        };
        let marker = self.objects.write(MARKER.as_bytes())?;

        let dropped: Vec<String> = self.parts[kept..].iter().map(|part| part.name()).collect();
        let name = part.name();
        let mut changes: Vec<_> = dropped.iter().map(|name| (name.as_str(), None)).collect();
        changes.push((&name, Some(Entry::File(part.blob))));
        changes.push((MARKER_FILE, Some(Entry::File(marker))));
        self.objects.patch(self.tree, &changes)
    }

    /// The error for a remote on which someone without the key has changed something.
    fn forged(&self, finding: &str) -> TransportError {
        let error = Error::new(format!(
            "{} {finding}; nothing was taken from it or sent to it",
            self.url
        ))
        .hint(
            "find out who pushed that commit, undo it with `git revert` in a clone of the remote, \
             and run `memroute sync`",
        );
        TransportError::new(TransportErrorKind::Unsafe, error)
    }
}

/// Chooses which of the newest parts to merge, given the size of each part.
///
/// A part joins the merge if it is at most twice as large as the newer ones together. So sizes fall
/// along the chain, which stays short, and an old byte is uploaded again only when its part grows
/// by half.
fn parts_to_keep(sizes: &[u64]) -> usize {
    let mut kept = sizes.len();
    let mut merged = 0;
    for &size in sizes.iter().rev() {
        let is_newest = merged == 0;
        if (!is_newest && size > 2 * merged) || merged + size > MAX_MERGED_BYTES {
            break;
        }
        merged += size;
        kept -= 1;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chain_stays_short_and_little_is_uploaded_twice() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut sizes = vec![random.u64(500..2_000_000)];
            let mut uploaded = sizes[0];
            for _ in 0..2_000 {
                let mut size = 400 << random.u32(0..5);
                if sizes.len() >= MAX_PARTS {
                    size += sizes.drain(parts_to_keep(&sizes)..).sum::<u64>();
                }
                sizes.push(size);
                uploaded += size;
                assert!(sizes.len() <= 2 * MAX_PARTS, "seed {seed}: {sizes:?}");
            }
            let stored: u64 = sizes.iter().sum();
            assert!(
                uploaded < 12 * stored,
                "seed {seed}: {uploaded} for {stored}"
            );
        }
    }

    #[test]
    fn parts_are_not_merged_into_one_that_hosts_refuse() {
        assert_eq!(parts_to_keep(&[20 << 20, 20 << 20, 20 << 20]), 2);
        assert_eq!(parts_to_keep(&[40 << 20]), 1);
    }
}
