//! One client's notes as a zip archive.

use std::io::Write;
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipWriter};

use super::{Client, MemoryFolder, NoteFile};
use crate::error::{Context, Result};
use crate::fs;

/// Writes the index and the notes, and no history, link or temporary file, to a file that must be new.
pub fn write(client: &Client, folder: &MemoryFolder, target: &Path) -> Result<()> {
    let staged = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(target)).cannot("write", target)?;
    let mut archive = ZipWriter::new(staged);
    for file in folder.files() {
        let Some(bytes) = fs::read(&file.path)? else { continue };
        let options = SimpleFileOptions::default().last_modified_time(time_of(&file).unwrap_or_default());
        archive.start_file(format!("{}/{}", client.id, file.name), options).cannot("write", target)?;
        archive.write_all(&bytes).cannot("write", target)?;
    }
    let staged = archive.finish().cannot("write", target)?;
    staged.as_file().sync_all().cannot("write", target)?;
    staged.persist_noclobber(target).map(drop).map_err(|failure| failure.error).cannot("write", target)
}

fn time_of(file: &NoteFile) -> Option<DateTime> {
    let time = jiff::tz::Offset::UTC.to_datetime(file.modified().ok()?);
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::unsigned_abs);
    DateTime::from_date_and_time(time.year().unsigned_abs(), month, day, hour, minute, second).ok()
}
