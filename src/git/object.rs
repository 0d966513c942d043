//! Git's object ids, tree entries and commits as plain values.

use std::fmt;

use git2::{ObjectFormat, Oid};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The hash that names a git object: SHA-1 or SHA-256, whichever its repo uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ObjectId(pub(super) Oid);

impl ObjectId {
    /// Reads a whole id in hexadecimal digits. A shortened one is `None`.
    pub fn parse(digits: &str) -> Option<Self> {
        Oid::from_bytes(&hex::decode(digits).ok()?).ok().map(Self)
    }

    pub fn format(self) -> ObjectFormat {
        self.0.object_format()
    }

    /// The id with which a repo in `format` points to this commit of a submodule.
    ///
    /// A tree has room for only its own kind of id, so an id of the other kind is cut or padded
    /// with zeros. Its first 40 digits always survive.
    pub fn as_pointer(self, format: ObjectFormat) -> Self {
        let length = if format == ObjectFormat::Sha256 {
            32
        } else {
            20
        };
        let mut bytes = self.0.as_bytes().to_vec();
        bytes.resize(length, 0);
        Self(Oid::from_bytes(&bytes).expect("an id has 20 or 32 bytes"))
    }
}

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
    pub(super) fn of(entry: &git2::TreeEntry<'_>) -> Self {
        let id = ObjectId(entry.id());
        match entry.filemode() {
            0o040_000 => Self::Folder(id),
            0o120_000 => Self::Link(id),
            0o160_000 => Self::Submodule(id),
            _ => Self::File(id),
        }
    }

    /// The id and the file mode, as a tree stores them.
    pub(super) fn parts(self) -> (Oid, i32) {
        match self {
            Self::File(id) => (id.0, 0o100_644),
            Self::Folder(id) => (id.0, 0o040_000),
            Self::Link(id) => (id.0, 0o120_000),
            Self::Submodule(id) => (id.0, 0o160_000),
        }
    }

    pub fn file(self) -> Option<ObjectId> {
        match self {
            Self::File(id) => Some(id),
            _ => None,
        }
    }

    pub fn folder(self) -> Option<ObjectId> {
        match self {
            Self::Folder(id) => Some(id),
            _ => None,
        }
    }

    pub fn submodule(self) -> Option<ObjectId> {
        match self {
            Self::Submodule(id) => Some(id),
            _ => None,
        }
    }
}

/// The parts of a commit that memroute reads.
#[derive(Debug, Clone)]
pub struct Commit {
    pub id: ObjectId,
    /// `None` for the empty tree.
    pub tree: Option<ObjectId>,
    /// The first parent.
    pub parent: Option<ObjectId>,
    pub time: Timestamp,
    /// The author's name, or `None` if the author is memroute.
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
