//! What the user must agree to before a plan is applied.
//!
//! A plan is made again when a file changes under it. The user's answers carry over to the new plan
//! by [`QuestionId`], so the wording of a question never decides anything.

use std::path::{Path, PathBuf};

/// The kind of decision that a question asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    /// Take over a folder that a hand-made route leads to.
    Adopt,
    /// Give a client the notes of a folder.
    Import,
    /// Move a checkout from one client to another.
    Reassign,
    RemoveClient,
    /// Sync the store with another remote than before.
    ReplaceStoreRemote,
    /// Send a client's notes to a remote that others may read.
    SendToRemote,
    Uninstall,
    /// Make a note personal, so that every client loads it.
    Share,
    /// Assign a whole repo, although the user pointed at one of its subfolders.
    WholeRepo,
    /// Import notes, although they will then load under a login that does not have them yet.
    WidenLogin,
}

impl Topic {
    /// Starts an id. A subject is a path, a client id or any other text.
    pub fn about(self, subject: impl AsRef<Path>) -> QuestionId {
        QuestionId {
            topic: self,
            subjects: vec![subject.as_ref().to_owned()],
        }
    }
}

/// A topic with everything that the answer depends on, such as the client and each file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct QuestionId {
    pub topic: Topic,
    subjects: Vec<PathBuf>,
}

impl QuestionId {
    #[must_use]
    pub fn and(self, subject: impl AsRef<Path>) -> Self {
        self.and_each([subject])
    }

    #[must_use]
    pub fn and_each(mut self, subjects: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        for subject in subjects {
            self.subjects.push(subject.as_ref().to_owned());
        }
        self
    }
}

#[derive(Debug, Clone)]
pub struct Question {
    pub id: QuestionId,
    pub text: String,
}
