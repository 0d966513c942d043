//! A client's name, which may change, and its folder's name, which never does.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::MANIFEST_FILE;
use crate::error::{Error, Result};
use crate::fs::Digest;
use crate::fs::spelling;
use crate::notes::fold_name;
use crate::text::{is_disruptive, printable, shell_word};

const MAX_NAME_CHARS: usize = 80;
/// Deny rules grow with the length of a folder's name.
const MAX_PLAIN_CHARS: usize = 32;
const MAX_SLUG_CHARS: usize = 20;
const DIGEST_CHARS: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Client {
    pub id: ClientId,
    pub name: ClientName,
    pub folder: PathBuf,
}

impl Client {
    /// Whether a folder that memroute did not make is called after this client.
    pub fn is_namesake_of(&self, folder: &Path) -> bool {
        let bare = |name: &str| slug(name).replace('-', "");
        let is_ours = |name: &str| {
            name == self.id.0 || (!bare(name).is_empty() && bare(name) == bare(&self.name.0))
        };
        Self::name_in(folder).is_some_and(is_ours)
    }

    /// What such a folder is called after: `acme` for both `~/notes/acme` and `~/acme/memory`.
    pub fn name_in(folder: &Path) -> Option<&str> {
        folder
            .iter()
            .rev()
            .filter_map(|name| name.to_str())
            .find(|name| *name != "memory")
    }
}

/// Which clients an output may mention.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Audience {
    Everyone,
    /// A shared screen, or a Claude Code that works for this client.
    Only(ClientId),
}

impl Audience {
    pub fn admits(&self, client: &ClientId) -> bool {
        match self {
            Self::Everyone => true,
            Self::Only(only) => only == client,
        }
    }
}

/// What the user calls a client, in any script.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ClientName(String);

impl ClientName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name as one word of a command that the user may paste.
    pub fn argument(&self) -> String {
        shell_word(&self.0)
    }

    pub fn same_but_for_case(&self, other: &Self) -> bool {
        fold_name(&self.0) == fold_name(&other.0)
    }

    pub(super) fn resembles(&self, other: &Self) -> bool {
        let (ours, theirs) = (slug(&self.0), slug(&other.0));
        let allowed_typos = ours.len().min(theirs.len()).div_ceil(8).min(2);
        // People number their clients on purpose.
        let without_digits = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let is_numbered = ours != theirs
            && ours.len() == theirs.len()
            && without_digits(&ours) == without_digits(&theirs);
        self != other && !is_numbered && strsim::osa_distance(&ours, &theirs) <= allowed_typos
    }
}

impl TryFrom<String> for ClientName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        let name: String = text.trim().nfc().collect();
        let mut fault = flaw_in_name(&name);
        if fault.is_none() && name.chars().count() > MAX_NAME_CHARS {
            fault = Some("it is longer than 80 characters");
        }
        match fault {
            Some(fault) => Err(Error::new(format!(
                "\"{:.90}\" cannot name a client: {fault}",
                printable(&text)
            ))),
            None => Ok(Self(name)),
        }
    }
}

/// Why the text can be neither a client's name nor its folder's, if so.
fn flaw_in_name(name: &str) -> Option<&'static str> {
    if name.is_empty() {
        Some("it is empty")
    } else if name.contains(['/', '\\']) {
        Some("it holds a slash, like a path")
    } else if name.starts_with(['.', '-', '~']) {
        Some("it starts with `.`, `-` or `~`")
    } else if name.contains(is_disruptive) {
        Some("it holds a control character")
    } else {
        None
    }
}

/// Whether Linux, macOS and Windows can all have a folder of this name in the store.
fn is_portable_folder_name(name: &str) -> bool {
    // macOS ignores these characters, and so takes `\u{200c}.git` for `.git`.
    let is_ignored = |character| matches!(character, '\u{200c}'..='\u{200f}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    name.len() <= 255
        && !name.contains([':', '*', '?', '"', '<', '>', '|', '~'])
        && !name.starts_with(is_ignored)
        && !name.ends_with(['.', ' '])
        && !is_device_name(name)
        && !name.eq_ignore_ascii_case(MANIFEST_FILE)
}

/// The name of a client's folder in the store. It is always one harmless path component.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ClientId(String);

impl ClientId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Stands for the client in the name of a ref or a file, whatever characters its id holds.
    pub fn key(&self) -> String {
        format!("{:.16}", Digest::of(&self.0))
    }

    /// The folder directly in `store` that holds `path`, as `path` spells it.
    pub fn holding(store: &Path, path: &Path) -> Option<Self> {
        spelling::relative(path, store)?
            .iter()
            .next()?
            .to_str()?
            .parse()
            .ok()
    }

    /// Like [`Self::holding`], but gives the id in `known` if the disk takes the two for one.
    pub fn holding_among<V>(store: &Path, path: &Path, known: &BTreeMap<Self, V>) -> Option<Self> {
        let spelled = Self::holding(store, path)?;
        if known.contains_key(&spelled) {
            return Some(spelled);
        }
        let folder = store.join(&spelled);
        let meant = known.keys().find(|id| id.is_name_of(&folder));
        Some(meant.cloned().unwrap_or(spelled))
    }

    /// Whether `folder` is called after this id, in whichever store it is.
    pub fn is_name_of(&self, folder: &Path) -> bool {
        spelling::is_named(folder, &self.0)
    }

    /// An id that no client has, for the unknown owner of a memory folder outside the store.
    pub fn standing_for(folder: &Path) -> Self {
        Self(format!(
            "outside {:.16}",
            Digest::of(folder.as_os_str().as_encoded_bytes())
        ))
    }

    /// A plain name is its own folder. Any other ends in a digest of the name, so that two laptops
    /// that cannot see each other still give one name one folder, and two names two.
    pub(super) fn first_choice(name: &ClientName) -> Self {
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
        let text = name.as_str();
        if text.len() <= MAX_PLAIN_CHARS && text.bytes().all(is_plain) && !is_device_name(text) {
            Self(text.to_owned())
        } else {
            Self::digested(name, text)
        }
    }

    /// The ids to try for a new client, best first.
    pub(super) fn choices(name: &ClientName) -> impl Iterator<Item = Self> {
        let others =
            (1..1000).map(move |attempt| Self::digested(name, &format!("{name}/{attempt}")));
        std::iter::once(Self::first_choice(name)).chain(others)
    }

    fn digested(name: &ClientName, seed: &str) -> Self {
        let slug = format!("{:.MAX_SLUG_CHARS$}", slug(&name.0));
        let stem = if slug.is_empty() {
            "client"
        } else {
            slug.trim_end_matches('-')
        };
        Self(format!("{stem}-{:.DIGEST_CHARS$}", Digest::of(seed)))
    }

    pub(super) fn has_digest(&self) -> bool {
        let is_digest = |end: &str| {
            end.len() == DIGEST_CHARS && end.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        self.0
            .rsplit_once('-')
            .is_some_and(|(_, end)| is_digest(end))
    }

    pub fn same_on_some_disk(&self, other: &Self) -> bool {
        fold_name(&self.0) == fold_name(&other.0)
    }
}

impl TryFrom<String> for ClientId {
    type Error = Error;

    /// Accepts more than memroute would choose, for the folders of a hand-made store.
    fn try_from(text: String) -> Result<Self> {
        let mut fault = flaw_in_name(&text);
        if fault.is_none() && !is_portable_folder_name(&text) {
            fault = Some("some disk cannot hold it");
        }
        match fault {
            Some(fault) => Err(Error::new(format!(
                "\"{:.90}\" cannot name a client's folder: {fault}",
                printable(&text)
            ))),
            None => Ok(Self(text)),
        }
    }
}

impl AsRef<Path> for ClientId {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl FromStr for ClientName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.to_owned().try_into()
    }
}

impl FromStr for ClientId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for ClientName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// Portable words in lower case, joined by `-`.
pub fn slug(name: &str) -> String {
    let ascii = deunicode::deunicode(name).to_ascii_lowercase();
    let words = ascii
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// Whether Windows reserves the name for a device, as it does `nul` and `nul.txt`.
pub fn is_device_name(name: &str) -> bool {
    let stem = name
        .split('.')
        .next()
        .unwrap_or(name)
        .trim_end()
        .to_ascii_lowercase();
    matches!(
        stem.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(name: &str) -> String {
        ClientId::first_choice(&name.parse().unwrap()).to_string()
    }

    #[test]
    fn a_plain_name_is_its_own_folder() {
        assert_eq!(folder("client-a"), "client-a");
    }

    #[test]
    fn names_that_fold_alike_get_different_portable_folders() {
        let names = [
            "Khách hàng A",
            "Khach hang A",
            "khach-hang-a",
            "Acme",
            "acme",
            "客户",
            "顾客",
            "con",
            "!!",
            "??",
        ];
        let folders: std::collections::BTreeSet<String> = names.map(folder).into();
        assert_eq!(folders.len(), names.len());
        for folder in folders {
            assert!(
                folder
                    .bytes()
                    .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')),
                "{folder}"
            );
            assert!(folder.parse::<ClientId>().is_ok(), "{folder}");
        }
    }

    #[test]
    fn both_unicode_forms_are_one_name() {
        assert_eq!(folder("Kha\u{301}ch"), folder("Khách"));
    }

    #[test]
    fn paths_are_neither_names_nor_folders() {
        for text in [
            "",
            " ",
            "..",
            "../x",
            ".git",
            "a/b",
            "a\\b",
            "-x",
            "~",
            "a\nb",
            "a\u{202e}b",
        ] {
            assert!(text.parse::<ClientName>().is_err(), "{text:?}");
            assert!(text.parse::<ClientId>().is_err(), "{text:?}");
        }
        for text in [
            "c:",
            "nul.txt",
            "COM1",
            "git~1",
            "x.",
            "memroute.json",
            "\u{200c}.git",
        ] {
            assert!(text.parse::<ClientId>().is_err(), "{text:?}");
        }
    }
}
