//! What the checks look at. Each file is read once here, however many checks need it.
//!
//! A check gets [`MachineFacts`], [`CheckoutFacts`] or [`NotesFacts`]. Where several checks are
//! different answers to one question, such as what is wrong with a route, the answer is an enum
//! in this module and each check picks its variant.

mod checkout;
mod default_folders;
mod diversion;
mod exposure;
mod layers;
mod machine;
mod notes;
mod remedies;
mod route;
mod summary;
mod sync;

pub use checkout::{CheckoutFacts, PermissionRule};
pub use default_folders::{FolderProblem, Recovery};
pub use diversion::Diversion;
pub use exposure::GitExposure;
pub use layers::{dropped_because, key_removal};
pub use machine::MachineFacts;
pub use notes::NotesFacts;
pub use route::RouteFault;
pub use summary::CheckoutSummary;
pub use sync::SyncCategory;
