//! Listing and searching the notes of a client.

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use crate::error::Result;
use crate::notes::note::Note;
use crate::notes::{fold_name, layout};
use crate::personal::PersonalNotes;
use crate::store::{Client, ClientName, IndexPosition, MemoryFolder, NoteFile};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct NoteSummary {
    pub client: ClientName,
    /// The path in the client's folder.
    pub name: String,
    /// The folder name of the one repo that the note is about.
    pub repo: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub description: Option<String>,
    pub modified: Timestamp,
    pub indexed: bool,
    /// Whether its line is within the first 200 lines and 25,000 characters of its index.
    pub loaded: bool,
}

/// Which notes to list. An unset field matches every note.
#[derive(Debug, Clone, Default)]
pub struct NoteFilter {
    pub kind: Option<String>,
    pub unchanged_since: Option<Timestamp>,
}

impl NoteFilter {
    fn matches(&self, note: &NoteSummary) -> bool {
        let kind = note.kind.as_deref().unwrap_or_default();
        let is_kind = |wanted: &String| wanted.eq_ignore_ascii_case(kind);
        self.kind.as_ref().is_none_or(is_kind)
            && self.unchanged_since.is_none_or(|time| note.modified < time)
    }
}

/// The client's notes that match, sorted by path.
pub fn list(client: &Client, filter: &NoteFilter) -> Result<Vec<NoteSummary>> {
    let folder = MemoryFolder::list(&client.folder)?;
    let positions = folder.listed_notes()?;
    let summarise = |file: &NoteFile| summary(client, file, positions.get(&file.name).copied());
    let mut notes: Vec<NoteSummary> = folder
        .notes
        .par_iter()
        .map(summarise)
        .collect::<Result<_>>()?;
    notes.retain(|note| filter.matches(note));
    Ok(notes)
}

/// Like [`list`], for the folder of personal notes. Whether one loads does not depend on an index.
pub fn list_personal(
    folder: &Client,
    personal: &PersonalNotes,
    filter: &NoteFilter,
) -> Result<Vec<NoteSummary>> {
    let mut notes = list(folder, filter)?;
    for note in &mut notes {
        note.loaded = personal.loaded().any(|loaded| loaded.name == note.name);
    }
    Ok(notes)
}

fn summary(
    client: &Client,
    file: &NoteFile,
    position: Option<IndexPosition>,
) -> Result<NoteSummary> {
    let note = if file.is_markdown() {
        Note::parse(&file.text()?)
    } else {
        Note::default()
    };
    // A sync gives the file a new time, so Claude Code's own stamp is more reliable.
    let modified = match note.modified() {
        Some(stamp) => stamp,
        None => file.modified()?,
    };
    Ok(NoteSummary {
        client: client.name.clone(),
        name: file.name.clone(),
        repo: layout::repo_of(&file.name).map(str::to_owned),
        kind: note.kind().map(str::to_owned),
        description: note.description().map(str::to_owned),
        modified,
        indexed: position.is_some(),
        loaded: position == Some(IndexPosition::Loaded),
    })
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SearchHit {
    pub client: ClientName,
    /// The path in the client's folder.
    pub note: String,
    /// Counted from 1.
    pub line: usize,
    pub text: String,
}

/// The lines of the client's notes and indexes that hold `wanted`, in any case and Unicode form.
pub fn search(client: &Client, wanted: &str) -> Result<Vec<SearchHit>> {
    let wanted = fold_name(wanted);
    let search_file = |file: &NoteFile| {
        let mut hits = Vec::new();
        for (text, line) in file.text()?.lines().zip(1..) {
            let is_binary = text.contains('\0');
            if !is_binary && fold_name(text).contains(&wanted) {
                hits.push(SearchHit {
                    client: client.name.clone(),
                    note: file.name.clone(),
                    line,
                    text: text.trim().replace('\t', " "),
                });
            }
        }
        Ok(hits)
    };
    let files: Vec<NoteFile> = MemoryFolder::list(&client.folder)?.files().collect();
    let hits: Vec<Vec<SearchHit>> = files.par_iter().map(search_file).collect::<Result<_>>()?;
    Ok(hits.concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs;

    fn client_with(files: &[(&str, &str)]) -> (tempfile::TempDir, Client) {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write_cache(&folder.path().join(name), text.as_bytes()).unwrap();
        }
        let client = Client {
            id: "acme".parse().unwrap(),
            name: "acme".parse().unwrap(),
            folder: folder.path().to_owned(),
        };
        (folder, client)
    }

    #[test]
    fn each_note_is_looked_up_in_its_own_index() {
        let (_folder, client) = client_with(&[
            ("MEMORY.md", "| `a.md` | in a table |\n"),
            ("a.md", "---\ntype: user\n---\n"),
            ("b.md", ""),
            ("repos/api/MEMORY.md", "- [B](b.md)\n"),
            ("repos/api/a.md", ""),
            ("repos/api/b.md", ""),
        ]);
        let notes = list(&client, &NoteFilter::default()).unwrap();
        let facts: Vec<_> = notes
            .iter()
            .map(|note| (&*note.name, note.repo.as_deref(), note.indexed))
            .collect();
        assert_eq!(
            facts,
            [
                ("a.md", None, true),
                ("b.md", None, false),
                ("repos/api/a.md", Some("api"), false),
                ("repos/api/b.md", Some("api"), true),
            ]
        );
        let filter = NoteFilter {
            kind: Some("User".into()),
            ..NoteFilter::default()
        };
        assert_eq!(list(&client, &filter).unwrap(), notes[..1]);
    }
}
