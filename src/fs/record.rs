//! memroute's own JSON files. Each says which format it is in, and a newer one is refused untouched.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::path::show;
use crate::error::{Context, Error, ErrorKind, Result};

pub const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Stamped<'a, T> {
    format: u32,
    #[serde(flatten)]
    body: &'a T,
}

#[derive(Deserialize)]
struct Stamp {
    format: u32,
}

/// Whether the bytes are a record that only a later memroute can read.
pub fn is_newer(bytes: &[u8]) -> bool {
    serde_json::from_str::<Stamp>(&super::decode(bytes)).is_ok_and(|stamp| stamp.format > FORMAT)
}

/// Fails with [`ErrorKind::Damaged`] or [`ErrorKind::NeedsNewerVersion`].
pub fn parse<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    let text = super::decode(bytes);
    let Stamp { format } = from_json(path, &text)?;
    if format > FORMAT {
        let message = format!(
            "{} is in format {format}, and this memroute reads up to {FORMAT}",
            show(path)
        );
        return Err(Error::new(message)
            .with_kind(ErrorKind::NeedsNewerVersion)
            .with_path(path)
            .hint("install a newer memroute"));
    }
    from_json(path, &text)
}

/// Parses JSON without looking at its format. Fails with [`ErrorKind::Damaged`].
pub fn from_json<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    serde_json::from_str(text)
        .cannot("read", path)
        .map_err(|error| error.with_kind(ErrorKind::Damaged))
}

pub fn to_bytes<T: Serialize>(path: &Path, body: &T) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(&Stamped {
        format: FORMAT,
        body,
    })
    .cannot("write", path)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match super::read(path)? {
        Some(bytes) => parse(path, &bytes).map(Some),
        None => Ok(None),
    }
}

/// Writes the record at once, outside any plan, so `undo` does not take it back.
pub fn save<T: Serialize>(path: &Path, body: &T) -> Result<()> {
    super::write(path, &to_bytes(path, body)?)
}
