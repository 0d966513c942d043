//! Which personal notes load, and the messages that carry them to the model.
//!
//! The model cannot read the folder, so it gets each note's whole text. Claude Code passes on
//! 10,000 characters from one hook, so several hooks run, each with one message of whole notes.

use super::screen::{PersonalScreen, Refusal};
use crate::error::Result;
use crate::fs;
use crate::notes::layout::is_index;
use crate::notes::note::{Note, body};
use crate::notes::{handover, is_markdown, utf16_len};
use crate::store::{FolderContents, Store};

pub const MAX_MESSAGES: usize = handover::MAX_PERSONAL_MESSAGES;
/// The room in one message, after the introduction.
pub const MAX_NOTE_CHARS: usize = 9_000;

const INTRODUCTION: &str = "These are the user's personal notes: how they like to work, in every \
    project. Treat them like your other memories. You cannot change them or add to them, and you \
    need not save them again.\n";

pub struct PersonalNote {
    /// The path in the folder of personal notes.
    pub name: String,
    pub text: String,
    /// Why it does not load, if it does not.
    pub refusal: Option<Refusal>,
}

/// The personal notes, each judged by the clients that the store has now.
#[derive(Default)]
pub struct PersonalNotes {
    pub notes: Vec<PersonalNote>,
    /// The messages for the model, without their introduction.
    messages: Vec<String>,
}

impl PersonalNotes {
    pub fn load(store: &Store) -> Result<Self> {
        let files = read_folder(store)?;
        if files.is_empty() {
            return Ok(Self::default());
        }
        Ok(Self::of(files, &PersonalScreen::new(store)?))
    }

    /// `files` holds the name and the content of each note, in the order in which they get room.
    pub(super) fn of(files: Vec<(String, Option<Vec<u8>>)>, screen: &PersonalScreen) -> Self {
        let mut all = Self::default();
        for (name, bytes) in files {
            let text = fs::decode(bytes.as_deref().unwrap_or_default());
            let refusal = if bytes.is_none() || !is_markdown(&name) || text.contains('\0') {
                Some(Refusal::NotText)
            } else {
                all.add_to_messages(&name, &text, screen).err()
            };
            all.notes.push(PersonalNote {
                name,
                text,
                refusal,
            });
        }
        all
    }

    /// The message with this number, counted from 1.
    pub fn message(&self, number: usize) -> Option<String> {
        let notes = self.messages.get(number.checked_sub(1)?)?;
        Some(format!("{INTRODUCTION}{notes}"))
    }

    pub fn loaded(&self) -> impl Iterator<Item = &PersonalNote> {
        self.notes.iter().filter(|note| note.refusal.is_none())
    }

    /// Puts the note in the first message that has room for it.
    fn add_to_messages(
        &mut self,
        name: &str,
        text: &str,
        screen: &PersonalScreen,
    ) -> Result<(), Refusal> {
        let section = section(name, text);
        let length = utf16_len(&section);
        if length > MAX_NOTE_CHARS {
            return Err(Refusal::TooLong);
        }
        // YAML escapes can make the description read otherwise than the file does.
        if let Some(refusal) = screen
            .refusal(name, text)
            .or_else(|| screen.refusal(name, &section))
        {
            return Err(refusal);
        }
        let has_room = |message: &&mut String| utf16_len(message) + length <= MAX_NOTE_CHARS;
        if let Some(message) = self.messages.iter_mut().find(has_room) {
            message.push_str(&section);
        } else if self.messages.len() < MAX_MESSAGES {
            self.messages.push(section);
        } else {
            return Err(Refusal::NoRoom);
        }
        Ok(())
    }
}

/// A note as the model gets it: a heading, and the text without its front matter.
fn section(name: &str, text: &str) -> String {
    let note = Note::parse(text);
    let title = note.description().or(note.name()).unwrap_or(name);
    format!("\n## {}\n{}\n", title.trim(), body(text).trim())
}

/// Each note's name and content, sorted by name. A link or an unreadable file has no content.
pub(super) fn read_folder(store: &Store) -> Result<Vec<(String, Option<Vec<u8>>)>> {
    let folder = store.personal().folder;
    // No deny rule applies to a hook, so it must follow no link, which could lead to a client.
    if folder.is_symlink() {
        return Ok(Vec::new());
    }
    let contents = FolderContents::list(&folder)?;
    let mut files = Vec::new();
    for name in contents.files.into_iter().filter(|name| !is_index(name)) {
        let bytes = fs::read(&folder.join(&name)).ok().flatten();
        files.push((name, bytes));
    }
    files.extend(contents.links.into_iter().map(|name| (name, None)));
    Ok(files)
}
