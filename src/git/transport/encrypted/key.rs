//! The key of an encrypted remote, and the folder that keeps this laptop's keys.
//!
//! A key is a post-quantum age identity, since a host may keep the files for many years. Its public
//! half is never shown or stored, so only someone who has the key can make a file that the key
//! opens. That is what keeps forged files out.

use std::fmt;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use age::pq::Identity;
use age::secrecy::ExposeSecret;

use crate::error::{Context, Error, Result};
use crate::fs::{self, Digest};
use crate::git::RemoteUrl;

/// The secret that opens one encrypted remote.
#[derive(Clone)]
pub struct RemoteKey(Identity);

impl RemoteKey {
    pub fn generate() -> Self {
        Self(Identity::generate())
    }

    /// Reads a key that stands alone or among comments, as in a file of `age-keygen`.
    pub fn parse(text: &str) -> Result<Self> {
        let lines: Vec<&str> = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .collect();
        let identity = match lines[..] {
            [line] => line.to_ascii_uppercase().parse().ok(),
            _ => None,
        };
        identity.map(Self).ok_or_else(|| {
            Error::new("that is not a key, or a character of it is wrong").hint(
                "a key is one line that starts with AGE-SECRET-KEY-PQ-1; `memroute store key` prints \
                 it on a laptop that has it",
            )
        })
    }

    /// Reads a key from a file or a pipe.
    pub fn read(file: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        std::fs::File::open(file)
            .and_then(|opened| opened.take(1 << 16).read_to_end(&mut bytes))
            .cannot("read", file)?;
        Self::parse(&fs::decode(&bytes)).map_err(|mut error| {
            error.message = format!("cannot read {}: {error}", fs::path::show(file));
            error
        })
    }

    /// The secret itself, as `age` writes it.
    pub fn reveal(&self) -> String {
        self.0.to_string().expose_secret().to_owned()
    }

    pub(super) fn encrypt(&self, plain: &[u8]) -> Result<Vec<u8>> {
        age::encrypt(&self.0.to_public(), plain)
            .map_err(|cause| Error::new(format!("cannot encrypt: {cause}")))
    }

    pub(super) fn decrypt(&self, encrypted: &[u8]) -> Result<Vec<u8>, age::DecryptError> {
        age::decrypt(&self.0, encrypted)
    }
}

impl PartialEq for RemoteKey {
    fn eq(&self, other: &Self) -> bool {
        self.reveal() == other.reveal()
    }
}

impl fmt::Debug for RemoteKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("RemoteKey(..)")
    }
}

/// The keys on this laptop: one file for each remote, named by a digest of its URL.
///
/// While a key is being replaced, the new one waits in a second file, as the *next* key. It is
/// saved before the push and becomes the key after it, so that a kill in between loses neither.
#[derive(Debug, Clone)]
pub struct Keyring {
    folder: PathBuf,
}

impl Keyring {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Where the key of `url` is kept, whether or not `url` is marked as encrypted.
    pub fn file(&self, url: &str) -> PathBuf {
        let address = RemoteUrl::public(RemoteUrl::address(url));
        self.folder.join(format!("{:.32}.key", Digest::of(address)))
    }

    fn next_file(&self, url: &str) -> PathBuf {
        self.file(url).with_extension("next")
    }

    pub fn get(&self, url: &str) -> Result<Option<RemoteKey>> {
        read_if_present(&self.file(url))
    }

    pub fn set(&self, url: &str, key: &RemoteKey) -> Result<()> {
        write(&self.file(url), key)
    }

    /// Whether `key` belongs to another remote than `url`.
    pub fn is_key_of_another(&self, url: &str, key: &RemoteKey) -> Result<bool> {
        let own_file = self.file(url);
        if RemoteKey::read(&own_file).is_ok_and(|own| own == *key) {
            return Ok(false);
        }
        let files = fs::tree::children(&self.folder)?;
        Ok(files
            .iter()
            .any(|file| RemoteKey::read(file).is_ok_and(|other| other == *key)))
    }

    pub fn remove(&self, url: &str) -> Result<()> {
        fs::remove(&self.file(url).with_extension("new"))?;
        fs::remove(&self.next_file(url))?;
        fs::remove(&self.file(url))
    }

    pub(super) fn get_next(&self, url: &str) -> Result<Option<RemoteKey>> {
        read_if_present(&self.next_file(url))
    }

    pub(super) fn set_next(&self, url: &str, key: &RemoteKey) -> Result<()> {
        write(&self.next_file(url), key)
    }

    /// Makes the next key the key, once the remote is encrypted with it.
    pub(super) fn promote_next(&self, url: &str) -> Result<()> {
        let file = self.file(url);
        fs::rename(&self.next_file(url), &file).cannot("write", &file)?;
        fs::flush_all(std::slice::from_ref(&self.folder))
    }
}

fn read_if_present(file: &Path) -> Result<Option<RemoteKey>> {
    if file.try_exists().cannot("read", file)? {
        RemoteKey::read(file).map(Some)
    } else {
        Ok(None)
    }
}

/// Writes a file with mode 0600, which appears whole or not at all.
fn write(file: &Path, key: &RemoteKey) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_private_dir(folder)?;
    // The name is fixed, so that a kill leaves no more than one copy behind.
    let draft = file.with_extension("new");
    fs::remove(&draft)?;
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut opened = options
        .write(true)
        .create_new(true)
        .open(&draft)
        .cannot("write", file)?;
    writeln!(opened, "{}", key.reveal())
        .and_then(|()| fs::flush_file(&opened))
        .and_then(|()| fs::rename(&draft, file))
        .cannot("write", file)?;
    fs::flush_all(&[folder.to_owned()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_read_as_people_save_it() {
        let key = RemoteKey::generate();
        let text = key.reveal();
        let utf16: Vec<u8> = format!("\u{feff}{text}\r\n")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        for bytes in [
            format!("\u{feff}# my notes\r\n\r\n\t{text} \r\n").into_bytes(),
            text.to_lowercase().into_bytes(),
            utf16,
        ] {
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(RemoteKey::read(file.path()).unwrap(), key);
        }
    }

    #[test]
    fn a_damaged_key_is_refused_and_never_quoted() {
        let text = RemoteKey::generate().reveal();
        for damaged in [&text[..text.len() - 1], &format!("{text}\n{text}"), ""] {
            let error = RemoteKey::parse(damaged).unwrap_err();
            assert!(!format!("{error:?}").contains(&text[20..34]));
        }
    }
}
