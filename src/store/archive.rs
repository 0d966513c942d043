//! One client's notes as a zip archive.

use std::io::{Cursor, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipWriter};

use super::{Client, MemoryFolder, NoteFile};
use crate::error::{Context, Result};
use crate::fs::{self, Draft};

/// Writes the index and the notes, and no history, link or temporary file, to a file that must be new.
pub fn write(client: &Client, folder: &MemoryFolder, target: &Path) -> Result<()> {
    // On a file, the library prints a failure to write.
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for file in folder.files() {
        let Some(bytes) = fs::read(&file.path)? else {
            continue;
        };
        let options =
            SimpleFileOptions::default().last_modified_time(time_of(&file).unwrap_or_default());
        archive
            .start_file(format!("{}/{}", client.id, file.name), options)
            .cannot("write", target)?;
        archive.write_all(&bytes).cannot("write", target)?;
    }
    let bytes = archive.finish().cannot("write", target)?.into_inner();

    fs::sweep_staged([target].into_iter());
    let draft = Draft::of(target)?;
    #[cfg(unix)]
    draft
        .file()
        .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))
        .cannot("write", target)?;
    draft.file().write_all(&bytes).cannot("write", target)?;
    if draft.replace_if(None)? {
        Ok(())
    } else {
        Err("it exists").cannot("write", target)
    }
}

fn time_of(file: &NoteFile) -> Option<DateTime> {
    let time = jiff::tz::Offset::UTC.to_datetime(file.modified().ok()?);
    let [month, day, hour, minute, second] = [
        time.month(),
        time.day(),
        time.hour(),
        time.minute(),
        time.second(),
    ]
    .map(i8::unsigned_abs);
    DateTime::from_date_and_time(time.year().unsigned_abs(), month, day, hour, minute, second).ok()
}
