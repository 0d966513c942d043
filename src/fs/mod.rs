//! Bounded reads, atomic writes, locks and format-preserving JSON edits.

mod digest;
mod draft;
mod file;
pub mod json;
mod lock;
pub mod path;
pub mod record;
mod retry;
pub mod swap;
mod temp_files;
pub mod tree;

pub use digest::Digest;
pub use draft::{Draft, remove_if, sweep_staged, write};
pub use file::{
    MAX_FILE_BYTES, birth, create_private_dir, decode, decode_to_edit, if_present, read,
    read_at_most, read_text, remove,
};
pub use lock::Lock;
pub use retry::rename;
pub use temp_files::is_temporary;
