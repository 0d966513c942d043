//! Packing one client's notes into a zip archive, to hand over.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipWriter};

use crate::error::{Context, Error, Result};
use crate::fs::path::{argument, show};
use crate::fs::{self, Draft};
use crate::owner::{Checkout, Ownership};
use crate::store::{Audience, Client, MemoryFolder, NoteFile, Store};

/// An archive that is ready to be written.
pub struct Export {
    client: Client,
    folder: MemoryFolder,
    target: PathBuf,
    /// One sentence for each file that names another client.
    pub warnings: Vec<String>,
}

impl Export {
    /// Checks the target and reads the notes. It writes nothing.
    pub fn prepare(
        store: &Store,
        client: &Client,
        target: &Path,
        audience: &Audience,
    ) -> Result<Self> {
        check_target(store, client, target)?;
        let folder = MemoryFolder::list(&client.folder)?;
        let terms = store.client_terms();
        let mut warnings = Vec::new();
        for file in folder.files() {
            let path = argument(&file.path);
            let (place, term) =
                if let Some(mention) = terms.foreign_in(&client.id, &file.name).first() {
                    ("the name".to_owned(), mention.term)
                } else if let Some(mention) = terms.foreign_in(&client.id, &file.text()?).first() {
                    (format!("line {}", mention.line), mention.term)
                } else {
                    continue;
                };
            let mut warning = format!("{place} of {path} names another client");
            if *audience == Audience::Everyone {
                warning += &format!(" (\"{term}\")");
            }
            warnings.push(warning);
        }
        Ok(Self {
            client: client.clone(),
            folder,
            target: target.to_owned(),
            warnings,
        })
    }

    pub fn note_count(&self) -> usize {
        self.folder.notes.len()
    }

    /// Writes the index and the notes, and no history, link or temporary file.
    pub fn write(&self) -> Result<()> {
        let target = self.target.as_path();
        let bytes = self.archive()?;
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

    /// Builds the archive in memory, because `zip` prints to stderr when a write to a file fails.
    fn archive(&self) -> Result<Vec<u8>> {
        let target = &self.target;
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for file in self.folder.files() {
            let Some(bytes) = fs::read(&file.path)? else {
                continue;
            };
            let modified = modified_time(&file).unwrap_or_default();
            let options = SimpleFileOptions::default().last_modified_time(modified);
            archive
                .start_file(format!("{}/{}", self.client.id, file.name), options)
                .cannot("write", target)?;
            archive.write_all(&bytes).cannot("write", target)?;
        }
        Ok(archive.finish().cannot("write", target)?.into_inner())
    }
}

fn check_target(store: &Store, client: &Client, target: &Path) -> Result<()> {
    let parent = target.parent().unwrap_or(target);
    let ownership = Ownership::of(store, &Checkout::containing(parent))?;
    let is_others = ownership
        .involved()
        .iter()
        .any(|owner| **owner != client.id);
    if target.starts_with(&store.root) || is_others {
        return Err(Error::new(format!(
            "{} would lie in the store or in another client's checkout",
            show(target)
        ))
        .hint("choose a place with --output"));
    }
    if target.symlink_metadata().is_ok() {
        return Err(Error::new(format!("{} exists", show(target)))
            .hint("choose another name with --output"));
    }
    Ok(())
}

fn modified_time(file: &NoteFile) -> Option<DateTime> {
    let time = jiff::tz::Offset::UTC.to_datetime(file.modified().ok()?);
    DateTime::from_date_and_time(
        time.year().unsigned_abs(),
        time.month().unsigned_abs(),
        time.day().unsigned_abs(),
        time.hour().unsigned_abs(),
        time.minute().unsigned_abs(),
        time.second().unsigned_abs(),
    )
    .ok()
}
