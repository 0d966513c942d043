//! Notes and their index: parsing, merging and scanning. Pure, with no disk and no git.

pub mod about_user;
mod front_matter;
pub mod handover;
pub mod index;
pub mod layout;
pub mod mentions;
pub mod merge;
pub mod note;
pub mod secrets;
mod text;

pub use text::utf16_len;

pub use crate::text::fold_name;

/// The file in a memory folder that Claude Code loads at every start.
pub const INDEX_FILE: &str = "MEMORY.md";

/// Whether a file is Markdown, going by its name.
pub fn is_markdown(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("md"))
}

/// Other names for a note whose own is taken: `deploy-2.md`, `deploy-3.md` and so on.
pub fn numbered_names(path: &str) -> impl Iterator<Item = String> {
    let (stem, extension) = split_extension(path);
    (2_usize..).map(move |number| format!("{stem}-{number}{extension}"))
}

/// `a/b` and `.md` for `a/b.md`. The dot that starts a name starts no extension.
fn split_extension(path: &str) -> (&str, &str) {
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    path.split_at(
        path.rfind('.')
            .filter(|dot| *dot > name_start)
            .unwrap_or(path.len()),
    )
}

#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
