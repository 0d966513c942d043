//! The file in the store that lists clients, their repos and their rules. It holds no path of any
//! machine.
//!
//! Laptops may run different versions of memroute. A field that this version does not know is kept
//! and merged like any other. A version that stores something which must not be ignored names a
//! feature in `requires`, and a version that does not know that feature refuses the store.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::laptop::LaptopEntry;
use super::three_way::Sides;
use super::{ClientId, ClientName, Pattern};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::fs::path::show;
use crate::fs::{self, record};
use crate::git::{Identity, ObjectId, RemoteUrl};
use crate::text::{listed, printable};

pub const MANIFEST_FILE: &str = "memroute.json";
/// Removed clients count too.
pub const MAX_CLIENTS: usize = 1000;

/// The entries of `requires` that this version understands.
const KNOWN_FEATURES: &[&str] = &[MOVED_FEATURE, PURGE_FEATURE];
/// The history has been rewritten, and a laptop must keep its bases across that.
const PURGE_FEATURE: &str = "purge";
/// The store has left this remote, so nothing more may be pushed to it.
const MOVED_FEATURE: &str = "moved";

const PLAIN_FORMAT: u32 = 1;
/// The format of a manifest with `requires`. Version 0.1.0 would ignore that field, but it refuses
/// this number.
const FORMAT_WITH_FEATURES: u32 = 2;

/// Fields that a later version of memroute wrote.
pub type UnknownFields = BTreeMap<String, Value>;

/// Read it with [`Manifest::parse`] and write it with [`Manifest::to_bytes`], which check and set
/// the format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// The features that a version of memroute must know before it touches this store.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub requires: BTreeSet<String>,
    /// On a remote that the store has left, the URL of the new one. Use [`Self::set_moved_to`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
    pub clients: BTreeMap<ClientId, ClientEntry>,
    /// The user's own accounts at git hosts. They hold forks of clients' repos, and name no client.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub own_accounts: BTreeSet<String>,
    /// A digest of the name of each personal note that was unshared. An edit on another laptop
    /// brings such a note back, and it must not load then.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unshared: BTreeSet<String>,
    /// By label. No entry is ever removed, because version 0.1.0 drops the whole field.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub laptops: BTreeMap<String, LaptopEntry>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientEntry {
    pub name: ClientName,
    /// The URL of the client's own remote, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    /// The own remotes that the client has left. Nothing is ever deleted from them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub former_remotes: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub repos: BTreeSet<Identity>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub rules: BTreeSet<Pattern>,
    /// Repos that a rule gave to the client. They claim a clone only where nothing else does.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub ruled_repos: BTreeSet<Identity>,
    /// Other clients' notes must not hold these names either.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub former_names: BTreeSet<ClientName>,
    /// A tombstone. Without one, a late note from another laptop would bring the client back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    /// When the client's purge began. No merge takes it away, and it keeps `removed` set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub purged: Option<Timestamp>,
    /// The blobs that the purge takes out of the history of other folders. No merge takes one away.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub strays: BTreeSet<ObjectId>,
    /// A blob of each note of the purged client that another folder has kept.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub kept_copies: BTreeSet<ObjectId>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

/// The part of a manifest that every version can read.
#[derive(Deserialize)]
struct Header {
    format: u32,
    #[serde(default)]
    requires: BTreeSet<String>,
}

#[derive(Serialize)]
struct WithFormat<'a> {
    format: u32,
    #[serde(flatten)]
    manifest: &'a Manifest,
}

impl Header {
    fn check(&self, file: &Path) -> Result<()> {
        let unknown: Vec<_> = self
            .requires
            .iter()
            .filter(|feature| !KNOWN_FEATURES.contains(&feature.as_str()))
            .map(|feature| format!("`{:.40}`", printable(feature)))
            .collect();
        let reason = if !unknown.is_empty() {
            format!("requires {}, which this memroute lacks", listed(unknown))
        } else if self.format > format_for(&self.requires) {
            format!(
                "is in format {}, which this memroute cannot read",
                self.format
            )
        } else {
            return Ok(());
        };
        Err(Error::new(format!("{} {reason}", show(file)))
            .with_kind(ErrorKind::NeedsNewerVersion)
            .with_path(file)
            .hint("install a newer memroute"))
    }
}

fn format_for(requires: &BTreeSet<String>) -> u32 {
    if requires.is_empty() {
        PLAIN_FORMAT
    } else {
        FORMAT_WITH_FEATURES
    }
}

impl ClientEntry {
    pub fn named(name: ClientName) -> Self {
        Self {
            name,
            remote: None,
            former_remotes: BTreeSet::new(),
            repos: BTreeSet::new(),
            rules: BTreeSet::new(),
            ruled_repos: BTreeSet::new(),
            former_names: BTreeSet::new(),
            removed: false,
            purged: None,
            strays: BTreeSet::new(),
            kept_copies: BTreeSet::new(),
            unknown: UnknownFields::new(),
        }
    }

    /// The own remotes that the client has had and does not use, without credentials.
    pub fn remotes_left(&self) -> Vec<String> {
        let former = self.former_remotes.iter();
        former
            .filter(|url| self.remote.as_ref() != Some(*url))
            .map(|url| RemoteUrl::public(url))
            .collect()
    }

    fn merge(sides: &Sides<Self>) -> Self {
        let purged = sides.theirs.purged.or(sides.ours.purged);
        Self {
            name: sides.value(|entry| &entry.name),
            remote: sides.value(|entry| &entry.remote),
            former_remotes: sides.set(|entry| &entry.former_remotes),
            repos: sides.set(|entry| &entry.repos),
            rules: sides.set(|entry| &entry.rules),
            ruled_repos: sides.set(|entry| &entry.ruled_repos),
            former_names: sides.set(|entry| &entry.former_names),
            removed: purged.is_some() || sides.value(|entry| &entry.removed),
            purged,
            strays: &sides.ours.strays | &sides.theirs.strays,
            kept_copies: &sides.ours.kept_copies | &sides.theirs.kept_copies,
            unknown: sides.map(|entry| &entry.unknown, |sides| sides.whole()),
        }
    }
}

impl Manifest {
    /// Fails with [`ErrorKind::NeedsNewerVersion`] if this version must leave the store alone.
    pub fn parse(file: &Path, bytes: &[u8]) -> Result<Self> {
        let text = fs::decode(bytes);
        record::from_json::<Header>(file, &text)?.check(file)?;
        let mut manifest: Self = record::from_json(file, &text)?;
        manifest.unknown.remove("format");
        // As a client, the personal notes could be routed to, or given a remote.
        if let Some(id) = manifest.clients.keys().find(|id| id.is_personal()) {
            let cause = format!("{id} is the folder of personal notes, and cannot be a client");
            return Err(cause).cannot("read", file);
        }
        Ok(manifest)
    }

    /// A missing file is an empty manifest.
    pub fn parse_if_present(file: &Path, bytes: Option<&[u8]>) -> Result<Self> {
        match bytes {
            Some(bytes) => Self::parse(file, bytes),
            None => Ok(Self::default()),
        }
    }

    /// Returns `None` if the file does not exist.
    pub fn load(file: &Path) -> Result<Option<Self>> {
        match fs::read(file)? {
            Some(bytes) => Ok(Some(Self::parse(file, &bytes)?)),
            None => Ok(None),
        }
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let stored = WithFormat {
            format: format_for(&self.requires),
            manifest: self,
        };
        let mut bytes =
            serde_json::to_vec_pretty(&stored).cannot("write", MANIFEST_FILE.as_ref())?;
        bytes.push(b'\n');
        Ok(bytes)
    }

    pub fn require_purge_feature(&mut self) {
        self.requires.insert(PURGE_FEATURE.to_owned());
    }

    /// Sets `moved_to`, with the feature that makes a version which would ignore it refuse.
    pub fn set_moved_to(&mut self, url: Option<String>) {
        if url.is_some() {
            self.requires.insert(MOVED_FEATURE.to_owned());
        } else {
            self.requires.remove(MOVED_FEATURE);
        }
        self.moved_to = url;
    }

    /// The URL of a client's own remote.
    pub fn remote_of(&self, client: &ClientId) -> Option<&str> {
        self.clients.get(client)?.remote.as_deref()
    }

    /// Merges three ways, field by field. Where both sides changed one value, or where `base` lacks
    /// an entry that both sides have, the value of `theirs` wins.
    pub fn merge(base: &Self, ours: &Self, theirs: &Self) -> Self {
        let sides = Sides {
            base: Some(base),
            ours,
            theirs,
        };
        Self {
            requires: sides.set(|manifest| &manifest.requires),
            moved_to: sides.value(|manifest| &manifest.moved_to),
            clients: sides.map(|manifest| &manifest.clients, ClientEntry::merge),
            own_accounts: sides.set(|manifest| &manifest.own_accounts),
            unshared: sides.set(|manifest| &manifest.unshared),
            laptops: sides.growing_map(|manifest| &manifest.laptops, LaptopEntry::merge),
            unknown: sides.map(|manifest| &manifest.unknown, |sides| sides.whole()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(value: &Value) -> Result<Manifest> {
        Manifest::parse(MANIFEST_FILE.as_ref(), value.to_string().as_bytes())
    }

    fn stored(manifest: &Manifest) -> Value {
        serde_json::from_slice(&manifest.to_bytes().unwrap()).unwrap()
    }

    fn with_acme(entry: &Value) -> Manifest {
        parse(&json!({ "format": 1, "clients": { "acme": entry } })).unwrap()
    }

    #[test]
    fn unknown_fields_are_written_back() {
        let value = json!({
            "format": 1,
            "clients": { "acme": { "name": "acme", "colour": ["red", 1.5] } },
            "quota": { "notes": 7 },
        });
        assert_eq!(stored(&parse(&value).unwrap()), value);
    }

    #[test]
    fn unknown_fields_are_merged_one_by_one() {
        let base = with_acme(&json!({ "name": "acme", "a": 1, "b": 1, "c": 1 }));
        let ours = with_acme(&json!({ "name": "Acme", "a": 2, "b": 1, "c": 1 }));
        let theirs = with_acme(&json!({ "name": "acme", "a": 1, "b": 3, "d": 4 }));
        let merged = with_acme(&json!({ "name": "Acme", "a": 2, "b": 3, "d": 4 }));
        assert_eq!(Manifest::merge(&base, &ours, &theirs), merged);
    }

    #[test]
    fn theirs_wins_a_conflict_and_where_there_is_no_base() {
        let base = with_acme(&json!({ "name": "acme", "remote": "m" }));
        let ours = with_acme(&json!({ "name": "acme", "remote": "z" }));
        let theirs = with_acme(&json!({ "name": "acme", "remote": "a" }));
        assert_eq!(Manifest::merge(&base, &ours, &theirs), theirs);
        assert_eq!(
            Manifest::merge(&Manifest::default(), &ours, &theirs),
            theirs
        );
    }

    #[test]
    fn an_unknown_feature_or_format_is_refused() {
        for value in [
            json!({ "format": 2, "requires": ["time-travel"], "clients": [] }),
            json!({ "format": 1, "requires": ["time-travel"], "clients": {} }),
            json!({ "format": 3, "clients": {} }),
        ] {
            let error = parse(&value).unwrap_err();
            assert_eq!(error.kind, ErrorKind::NeedsNewerVersion, "{value}");
        }
    }

    #[test]
    fn a_required_feature_raises_the_format() {
        let mut manifest = Manifest::default();
        assert_eq!(stored(&manifest)["format"], 1);
        manifest.requires.insert("time-travel".into());
        assert_eq!(stored(&manifest)["format"], 2);
    }
}
