//! Text as people save it: with or without a BOM, and with either line end.

const BOM: &str = "\u{feff}";

/// The text's BOM, or nothing.
pub fn bom(text: &str) -> &'static str {
    if text.starts_with(BOM) { BOM } else { "" }
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// The text with no BOM and every line, the last included, ended by a bare `\n`.
pub fn normalised(text: &str) -> String {
    without_bom(text)
        .lines()
        .flat_map(|line| [line.trim_end_matches('\r'), "\n"])
        .collect()
}

/// The line end that the text uses first.
pub fn line_end(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// Each line after the BOM, with its line end, and its byte offset in `text`.
pub fn lines_at(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let rest = without_bom(text);
    rest.split_inclusive('\n')
        .scan(text.len() - rest.len(), |offset, line| {
            let start = *offset;
            *offset += line.len();
            Some((start, line))
        })
}

/// The text on one line, with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Turns rising byte offsets into line numbers in one pass.
pub struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            offset: 0,
            line: 1,
        }
    }

    pub fn line_at(&mut self, offset: usize) -> usize {
        self.line += memchr::memchr_iter(b'\n', &self.text[self.offset..offset]).count();
        self.offset = offset;
        self.line
    }
}

/// The length as Claude Code counts it.
pub fn utf16_len(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.encode_utf16().count()
    }
}
