//! Ways to compare two versions of a file.

use std::collections::HashSet;

use crate::fs;

pub fn same_but_for_line_ends(one: &[u8], other: &[u8]) -> bool {
    match (str::from_utf8(one), str::from_utf8(other)) {
        (Ok(one), Ok(other)) if !one.contains('\0') => one.lines().eq(other.lines()),
        _ => one == other,
    }
}

/// Whether `later` still has every line of `earlier`, so that nothing is lost by taking it.
pub fn keeps_every_line(earlier: &[u8], later: &[u8]) -> bool {
    let earlier = fs::decode(earlier);
    let later = fs::decode(later);
    let kept: HashSet<&str> = lines_that_matter(&later).collect();
    lines_that_matter(&earlier).all(|line| kept.contains(line))
}

/// Leaves out blank lines, and the time that Claude Code writes on each save.
fn lines_that_matter(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("modified:"))
}

/// Whether a file has no content. A power cut can leave a new file empty, or full of zeros.
pub fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| *byte == 0)
}
