//! Cuts the index lines for the model into messages that Claude Code passes on whole.
//!
//! Claude Code takes 10,000 characters from one hook, and a full index has 25,000. Several hooks
//! therefore run, each with one message. They arrive in any order, so each message repeats the
//! introduction of the lines that it holds.

use std::path::PathBuf;

use super::text::utf16_len;

pub const MAX_MESSAGES: usize = 4;
/// Personal notes have hooks of their own.
pub const MAX_PERSONAL_MESSAGES: usize = 2;
/// The rest of the 10,000 characters is for the notice of what did not fit.
const MAX_MESSAGE_CHARS: usize = 9_400;
/// A line is cut in two only if keeping it whole would leave more than this unused. A full index
/// then fits, however long its lines are.
const MAX_UNUSED_CHARS: usize = 2_000;
const MAX_NOTICE_CHARS: usize = 590;

/// Some lines of one index.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt<'a> {
    /// What the lines are, such as "The notes about this repo".
    pub subject: &'static str,
    pub index_file: PathBuf,
    pub lines: Vec<&'a str>,
}

/// `opening` and then the excerpts, most important first, in at most [`MAX_MESSAGES`] messages.
///
/// If there is too much, the last message names the indexes that are incomplete.
pub fn messages(opening: &str, excerpts: &[Excerpt]) -> Vec<String> {
    let mut writer = Writer::default();
    writer.push(opening);
    for (position, excerpt) in excerpts.iter().enumerate() {
        if writer.add(excerpt).is_err() {
            writer.text += &notice(&excerpts[position..]);
            break;
        }
    }
    writer.finished.push(writer.text);
    writer.finished
}

/// The end of `lines` that fits in `room` characters, with a line end after each.
pub fn last_that_fit<'a>(lines: &'a [&'a str], room: usize) -> &'a [&'a str] {
    let mut used = 0;
    for (position, line) in lines.iter().enumerate().rev() {
        used += utf16_len(line) + 1;
        if used > room {
            return &lines[position + 1..];
        }
    }
    lines
}

fn notice(incomplete: &[Excerpt]) -> String {
    let mut notice = String::from("\nMore lines did not fit here. Read them in:");
    for excerpt in incomplete.iter().filter(|rest| !rest.lines.is_empty()) {
        let line = format!("\n{}", excerpt.index_file.display());
        if !notice.contains(&line) && utf16_len(&notice) + utf16_len(&line) <= MAX_NOTICE_CHARS {
            notice += &line;
        }
    }
    notice
}

struct OutOfRoom;

#[derive(Default)]
struct Writer {
    finished: Vec<String>,
    text: String,
    /// The length of `text` as Claude Code counts it.
    used: usize,
}

impl Writer {
    fn add(&mut self, excerpt: &Excerpt) -> Result<(), OutOfRoom> {
        let introduction = format!(
            "\n{}, from {} (links are relative to that file):",
            excerpt.subject,
            excerpt.index_file.display()
        );
        let mut is_introduced = false;
        for mut rest in excerpt.lines.iter().copied() {
            while !rest.is_empty() {
                let reserved = if is_introduced {
                    1
                } else {
                    utf16_len(&introduction) + 2
                };
                let room = MAX_MESSAGE_CHARS.saturating_sub(self.used + reserved);
                let piece = start_of(rest, room);
                if piece.len() == rest.len() || room > MAX_UNUSED_CHARS {
                    if !is_introduced {
                        self.push(&introduction);
                        is_introduced = true;
                    }
                    self.push(piece);
                    rest = &rest[piece.len()..];
                }
                if !rest.is_empty() {
                    self.start_next_message()?;
                    is_introduced = false;
                }
            }
        }
        Ok(())
    }

    fn push(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
        self.used += utf16_len(line) + 1;
    }

    fn start_next_message(&mut self) -> Result<(), OutOfRoom> {
        if self.finished.len() + 1 == MAX_MESSAGES {
            return Err(OutOfRoom);
        }
        self.finished.push(std::mem::take(&mut self.text));
        self.used = 0;
        Ok(())
    }
}

/// The longest start of `text` that has at most `room` UTF-16 units.
fn start_of(text: &str, mut room: usize) -> &str {
    if text.len() <= room {
        return text;
    }
    for (offset, character) in text.char_indices() {
        match room.checked_sub(character.len_utf16()) {
            Some(left) => room = left,
            None => return &text[..offset],
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::notes::index::MAX_CHARS;
    use crate::notes::seeded;

    fn excerpt<'a>(file: &str, lines: &'a [String]) -> Excerpt<'a> {
        Excerpt {
            subject: "Notes",
            index_file: file.into(),
            lines: lines.iter().map(String::as_str).collect(),
        }
    }

    #[test]
    fn what_does_not_fit_is_named() {
        let lines = vec!["x".repeat(999); 30];
        let all = [
            excerpt("/a", &lines),
            excerpt("/b", &lines),
            excerpt("/c", &[]),
            excerpt("/d", &lines),
        ];
        let messages = messages("Hello.", &all);
        assert_eq!(messages.len(), MAX_MESSAGES);
        assert!(messages.iter().all(|text| text.contains("Notes, from /")));
        assert!(messages[MAX_MESSAGES - 1].ends_with("Read them in:\n/b\n/d"));
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn a_full_index_always_arrives(
            lengths in prop::collection::vec(prop_oneof![1..300_usize, 1..12_000_usize], 1..200),
            letter in prop::sample::select(vec!["§", "語", "🦀"]),
        ) {
            let mut lines: Vec<String> = Vec::new();
            let mut total = 0;
            for length in lengths {
                let line = letter.repeat(length);
                if total + utf16_len(&line) < MAX_CHARS {
                    total += utf16_len(&line) + 1;
                    lines.push(line);
                }
            }
            let messages = messages(&"o".repeat(1_500), &[excerpt(&"/p".repeat(150), &lines)]);
            prop_assert!(messages.iter().all(|text| utf16_len(text) <= 10_000));
            let all = messages.concat();
            prop_assert_eq!(all.matches(letter).count(), lines.concat().chars().count());
            let arrived: Vec<&str> = all.lines().collect();
            for line in lines.iter().filter(|line| utf16_len(line) <= MAX_UNUSED_CHARS) {
                prop_assert!(arrived.contains(&line.as_str()));
            }
        }
    }
}
