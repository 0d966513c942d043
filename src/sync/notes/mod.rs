//! What the user does about a sync's results: read the history, go back in it, settle a clash, and
//! allow a false alarm.

mod allow;
mod edit;
mod history;
mod resolve;
mod restore;

pub use allow::allow;
pub use history::{History, HistoryFilter, Revision};
pub use resolve::{Keep, clashes, resolve};
pub use restore::{restore, restore_deleted};
