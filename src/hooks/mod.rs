//! What each hook decides.

pub mod reach;
