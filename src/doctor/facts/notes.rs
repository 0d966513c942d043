//! The facts about one client's memory folder.

use crate::doctor::context::AuditContext;
use crate::doctor::violation::Concern;
use crate::error::Result;
use crate::notes::index::{Index, MAX_CHARS, MAX_LINES};
use crate::store::{Client, ClientTerms, MemoryFolder, NoteFile};

pub struct NotesFacts<'a> {
    pub context: &'a AuditContext,
    pub client: &'a Client,
    pub folder: MemoryFolder,
    /// The client's `MEMORY.md`, and those of its subfolders.
    pub indexes: Vec<IndexFile>,
    /// Finds the names and repos of all clients in a text.
    pub terms: &'a ClientTerms,
}

pub struct IndexFile {
    pub file: NoteFile,
    pub text: String,
    pub parsed: Index,
}

impl<'a> NotesFacts<'a> {
    pub fn observe(
        context: &'a AuditContext,
        client: &'a Client,
        terms: &'a ClientTerms,
    ) -> Result<Self> {
        let folder = MemoryFolder::list(&client.folder)?;
        let mut indexes = Vec::new();
        for file in folder.indexes() {
            let text = file.text()?;
            indexes.push(IndexFile {
                file: file.to_owned(),
                parsed: Index::parse(&text),
                text,
            });
        }
        Ok(Self {
            context,
            client,
            folder,
            indexes,
            terms,
        })
    }

    pub fn concern(&self) -> Concern {
        Concern::Client(self.client.id.clone())
    }
}

impl IndexFile {
    /// Describes the size of the index, compared with what Claude Code loads.
    pub fn size(&self) -> String {
        let load = self.parsed.load();
        format!(
            "{} of {MAX_LINES} lines and {} of {MAX_CHARS} characters",
            load.lines, load.chars
        )
    }
}
