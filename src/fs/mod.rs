//! The file system: bounded reads, safe replacement, locks, and JSON edits that keep the layout.
//!
//! No file is ever written in place. `draft` writes the new content beside the file, and [`swap`]
//! moves it into place without overwriting what another program saves at the same moment.
//!
//! | To replace | Call |
//! |---|---|
//! | a file that only memroute writes | [`write`], or [`write_cache`] if a power cut may lose it |
//! | a file that the user or Claude Code may be saving | [`Draft::replace_if`], [`remove_if`] |
//! | the same, keeping the displaced content for a merge | [`swap::trade`] |

mod digest;
mod draft;
mod file;
mod flush;
pub mod json;
mod lock;
pub mod path;
pub mod record;
mod retry;
pub mod spelling;
pub mod swap;
mod temp_files;
pub mod tree;
pub mod user_dirs;

pub use digest::Digest;
pub use draft::{Draft, StagedFile, remove_if, sweep_staged, write, write_cache};
pub use file::{
    MAX_FILE_BYTES, create_private_dir, created_at, decode, decode_to_edit, if_present, read,
    read_at_most, read_text, remove,
};
pub use flush::{Disk, flush_all, flush_file};
pub use lock::Lock;
pub use retry::rename;
pub use temp_files::is_temporary;
