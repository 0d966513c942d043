//! Packing one client's notes into a zip archive, to hand over.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipWriter};

use crate::error::{Context, Error, Result};
use crate::fs::path::{argument, show};
use crate::fs::{self, Draft};
use crate::notes::about_user::{index_without, is_about_user};
use crate::notes::layout::{is_index, split};
use crate::owner::{Checkout, Ownership};
use crate::store::{Audience, Client, MemoryFolder, NoteFile, Store};

/// An archive that is ready to be written.
pub struct Export {
    client: Client,
    /// Each file with the content that goes into the archive.
    files: Vec<(NoteFile, Vec<u8>)>,
    target: PathBuf,
    /// The notes of `type: user` that are left out.
    pub left_out: Vec<String>,
    /// One sentence for each file that names another client.
    pub warnings: Vec<String>,
}

/// What an export does with notes of `type: user` and their index lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UserNotes {
    LeaveOut,
    Include,
}

impl Export {
    /// Checks the target and reads the notes. It writes nothing.
    pub fn prepare(
        store: &Store,
        client: &Client,
        target: &Path,
        audience: &Audience,
        user_notes: UserNotes,
    ) -> Result<Self> {
        check_target(store, client, target)?;
        let mut export = Self {
            client: client.clone(),
            files: Vec::new(),
            target: target.to_owned(),
            left_out: Vec::new(),
            warnings: Vec::new(),
        };
        for file in MemoryFolder::list(&client.folder)?.files() {
            let Some(bytes) = fs::read(&file.path)? else {
                continue;
            };
            if user_notes == UserNotes::LeaveOut && is_about_user(&file.name, &fs::decode(&bytes)) {
                export.left_out.push(file.name);
            } else {
                export.files.push((file, bytes));
            }
        }
        // The warnings give line numbers, so they are taken before any line goes.
        export.find_other_clients(store, audience);
        export.remove_lines_of_left_out();
        Ok(export)
    }

    fn find_other_clients(&mut self, store: &Store, audience: &Audience) {
        let terms = store.client_terms();
        for (file, bytes) in &self.files {
            let in_name = terms.foreign_in(&self.client.id, &file.name);
            let in_text = terms.foreign_in(&self.client.id, &fs::decode(bytes));
            let (place, term) = match (in_name.first(), in_text.first()) {
                (Some(mention), _) => ("the name".to_owned(), mention.explained()),
                (None, Some(mention)) => (format!("line {}", mention.line), mention.explained()),
                (None, None) => continue,
            };
            let mut warning = format!("{place} of {} names another client", argument(&file.path));
            if *audience == Audience::Everyone {
                warning += &format!(" ({term})");
            }
            self.warnings.push(warning);
        }
    }

    fn remove_lines_of_left_out(&mut self) {
        for (file, bytes) in self
            .files
            .iter_mut()
            .filter(|(file, _)| is_index(&file.name))
        {
            let (section, _) = split(&file.name);
            let index = fs::decode(bytes);
            let is_left_out = |name: &str| self.left_out.contains(&format!("{section}{name}"));
            let remaining = index_without(&index, is_left_out);
            if remaining != index {
                *bytes = remaining.into_bytes();
            }
        }
    }

    pub fn note_count(&self) -> usize {
        let files = self.files.iter();
        files.filter(|(file, _)| !is_index(&file.name)).count()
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
        for (file, bytes) in &self.files {
            let modified = modified_time(file).unwrap_or_default();
            let options = SimpleFileOptions::default().last_modified_time(modified);
            archive
                .start_file(format!("{}/{}", self.client.id, file.name), options)
                .cannot("write", target)?;
            archive.write_all(bytes).cannot("write", target)?;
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
