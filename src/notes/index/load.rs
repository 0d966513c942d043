//! How much of an index Claude Code loads.

use super::parse::Layout;
use crate::notes::text::utf16_len;

pub const MAX_LINES: usize = 200;
/// In UTF-16 units, as Claude Code counts.
pub const MAX_CHARS: usize = 25_000;

/// The size of an index as Claude Code sees it: without front matter, comments on lines of their
/// own, and blank lines at either end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Load {
    pub lines: usize,
    pub chars: usize,
    /// The share of the nearer limit, rounded up, so that it passes 100 when something is cut.
    pub percent: usize,
    /// The first line of the file that does not load whole, counted from 1.
    pub first_cut_line: Option<usize>,
}

impl Load {
    pub(super) fn of(layout: &Layout) -> Self {
        let mut load = Self::default();
        let (mut lines, mut chars) = (0, 0);
        for (line, number) in layout.lines.iter().zip(1..) {
            if !line.is_loaded() || (lines == 0 && line.is_blank()) {
                continue;
            }
            lines += 1;
            chars += utf16_len(line.text);
            if !line.is_blank() {
                (load.lines, load.chars) = (lines, chars);
                if lines > MAX_LINES || chars > MAX_CHARS {
                    load.first_cut_line.get_or_insert(number);
                }
            }
            chars += line.span.len() - line.text.len();
        }
        load.percent = (load.lines * 100)
            .div_ceil(MAX_LINES)
            .max((load.chars * 100).div_ceil(MAX_CHARS));
        load
    }
}

/// The lines that Claude Code would load, and those that it would cut off. Neither has blank lines.
pub fn split_at_limit(index: &str) -> (Vec<&str>, Vec<&str>) {
    let layout = Layout::of(index);
    let first_cut_line = Load::of(&layout).first_cut_line.unwrap_or(usize::MAX);
    let (mut loaded, mut cut) = (Vec::new(), Vec::new());
    for (line, number) in layout.lines.iter().zip(1..) {
        if !line.is_loaded() || line.is_blank() {
            continue;
        }
        if number < first_cut_line {
            loaded.push(line.text);
        } else {
            cut.push(line.text);
        }
    }
    (loaded, cut)
}
