//! Personal notes: the user's own preferences, which load for every client.
//!
//! They are a channel between clients, so three rules keep it narrow:
//!
//! - Only a person opens it, with [`share`]. The folder is closed to the model like another
//!   client's, and a hook hands over the text.
//! - Every note passes the [`PersonalScreen`] when it is shared, and again each time that it loads.
//! - A note that this laptop has not seen before is announced to the user.

mod announce;
mod load;
mod screen;
mod share;
#[cfg(test)]
mod tests;

pub use announce::{mark_seen, take_news};
pub use load::{MAX_MESSAGES, PersonalNote, PersonalNotes};
pub use screen::{PersonalScreen, Refusal};
pub use share::{Shared, share, unshare, without_origins};
