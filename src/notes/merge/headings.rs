//! Keeps each added line under the heading where it was written.
//!
//! The merges of indexes and of note bodies place a new line next to its old neighbours. If the
//! other side has meanwhile put a heading there, or moved or deleted the section, that place is under
//! another heading, where the line says something else. This last step moves such lines back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::notes::index::parse::{Layout, LineKind};

/// The share of letter pairs that a row has in common with the row that it is an edit of.
const MIN_EDIT_SIMILARITY: f64 = 0.6;

/// The headings above a line, outermost first, each with its `#` signs.
type Place<'a> = Vec<&'a str>;

/// A line that is not blank.
struct Row<'a> {
    text: &'a str,
    /// The number of blank lines before it.
    gap: usize,
    /// Its level, if it is a heading.
    level: Option<usize>,
    is_list_item: bool,
    is_front_matter: bool,
    place: Place<'a>,
}

struct Outline<'a> {
    rows: Vec<Row<'a>>,
    /// The positions of the rows that have each text.
    positions: HashMap<&'a str, Vec<usize>>,
    /// For each place, where its own lines end, and where its last subsection ends.
    ends: HashMap<Place<'a>, (usize, usize)>,
}

impl<'a> Outline<'a> {
    fn of(text: &'a str) -> Self {
        let mut outline = Self {
            rows: Vec::new(),
            positions: HashMap::new(),
            ends: HashMap::from([(Place::new(), (0, 0))]),
        };
        let mut above: Vec<(usize, &str)> = Vec::new();
        let mut gap = 0;
        for line in Layout::of(text).lines {
            if line.text.is_empty() {
                gap += 1;
                continue;
            }
            // The page's title is no heading here, or renaming it would move every line.
            let follows_content = outline.rows.last().is_some_and(|row| !row.is_front_matter);
            let level = line.heading().map(|(level, _)| level);
            let level = level.filter(|level| *level > 1 || follows_content);
            if let Some(level) = level {
                above.retain(|(outer, _)| *outer < level);
            }
            outline.push(Row {
                text: line.text,
                gap: std::mem::take(&mut gap),
                level,
                is_list_item: line.kind == LineKind::Markdown && line.text.starts_with("- "),
                is_front_matter: line.kind == LineKind::FrontMatter,
                place: above.iter().map(|(_, heading)| *heading).collect(),
            });
            above.extend(level.map(|level| (level, line.text.trim())));
        }
        outline
    }

    fn push(&mut self, row: Row<'a>) {
        let end = self.rows.len() + 1;
        let mut place = row.place.clone();
        if row.level.is_some() {
            place.push(row.text.trim());
        }
        self.ends.insert(place.clone(), (end, end));
        while place.pop().is_some() {
            if let Some((_, section_end)) = self.ends.get_mut(&place) {
                *section_end = end;
            }
        }
        self.positions.entry(row.text).or_default().push(end - 1);
        self.rows.push(row);
    }

    fn texts(&self) -> Vec<&'a str> {
        self.rows.iter().map(|row| row.text).collect()
    }

    fn positions_of(&self, text: &str) -> &[usize] {
        self.positions.get(text).map_or(&[], Vec::as_slice)
    }

    /// Where the rows of `block` appear one after the other. `block[key]` is a rare one of them.
    fn find(&self, block: &[Row], key: usize) -> Vec<Range<usize>> {
        let is_block = |span: &Range<usize>| {
            self.rows.get(span.clone()).is_some_and(|rows| {
                std::iter::zip(rows, block).all(|(found, wanted)| found.text == wanted.text)
            })
        };
        let positions = self.positions_of(block[key].text).iter();
        positions
            .filter_map(|position| position.checked_sub(key))
            .map(|start| start..start + block.len())
            .filter(is_block)
            .collect()
    }

    /// The pieces that this version added to `base`: each list item, text, and whole new section.
    fn additions(&self, base: &Outline) -> Vec<&[Row<'a>]> {
        let mut blocks = Vec::new();
        for change in capture_diff_slices(Algorithm::Patience, &base.texts(), &self.texts()) {
            if change.tag() == DiffTag::Equal {
                continue;
            }
            let Range { mut start, end } = change.new_range();
            // An edited row goes wherever the other side has put the old one.
            let pairs = std::iter::zip(&base.rows[change.old_range()], &self.rows[start..end]);
            start += pairs.take_while(|(old, new)| is_edit_of(old, new)).count();
            while start < end {
                let first = &self.rows[start];
                let begins_next_block = |row: &Row| match (first.level, row.level) {
                    (Some(own), Some(level)) => level <= own,
                    (Some(_), None) => false,
                    (None, level) => level.is_some() || row.is_list_item,
                };
                let rest = self.rows[start + 1..end].iter();
                let block_end = start + 1 + rest.take_while(|row| !begins_next_block(row)).count();
                // A new heading over old lines must stay with them.
                let heads_old_lines = first.level.is_some()
                    && self
                        .rows
                        .get(block_end)
                        .is_some_and(|row| !begins_next_block(row));
                if !heads_old_lines && !first.is_front_matter {
                    blocks.push(&self.rows[start..block_end]);
                }
                // The merge may have torn a new section apart, so its lines are pieces too.
                start = if first.level.is_some() {
                    start + 1
                } else {
                    block_end
                };
            }
        }
        blocks
    }
}

fn is_edit_of(old: &Row, new: &Row) -> bool {
    old.level == new.level && strsim::sorensen_dice(old.text, new.text) >= MIN_EDIT_SIMILARITY
}

/// Returns `merged` with each side's additions under the headings that they have in that side.
///
/// All four texts have bare `\n` line ends.
pub fn keep_lines_in_place(merged: String, [base, first, second]: [&str; 3]) -> String {
    let [base, first, second] = [base, first, second].map(Outline::of);
    let result = Outline::of(&merged);
    let mut edits = Edits::default();
    for (side, other) in [(&first, &second), (&second, &first)] {
        for block in side.additions(&base) {
            edits.place(block, [&base, side, other, &result]);
        }
    }
    if edits.removed.is_empty() {
        return merged;
    }
    edits.apply(&result)
}

/// The heading to restore, if any, and the rows that go below it.
type Insertion<'a> = (Option<&'a Row<'a>>, &'a [Row<'a>]);

#[derive(Default)]
struct Edits<'a> {
    /// Positions in the merged text.
    removed: HashSet<usize>,
    /// What goes before each position.
    inserted: BTreeMap<usize, Vec<Insertion<'a>>>,
}

impl<'a> Edits<'a> {
    fn place(&mut self, block: &'a [Row], [base, side, other, merged]: [&'a Outline; 4]) {
        // Text that recurs, such as a lone `---`, cannot be recognised in the merged version.
        let is_unique = |row: &Row| side.positions_of(row.text).len() == 1;
        let Some(key) = block.iter().position(is_unique) else {
            return;
        };
        let place = &block[0].place;
        let others = other.find(block, key);
        let (right, mut wrong): (Vec<_>, Vec<_>) = merged
            .find(block, key)
            .into_iter()
            .partition(|span| merged.rows[span.start].place == *place);
        wrong.retain(|span| {
            let is_there =
                |own: &Range<usize>| other.rows[own.start].place == merged.rows[span.start].place;
            !others.iter().any(is_there) && !span.clone().any(|row| self.removed.contains(&row))
        });
        let Some(span) = wrong.first() else {
            return;
        };
        if right.is_empty() {
            let Some((position, heading)) = destination(block, span, base, side, merged) else {
                return;
            };
            self.inserted
                .entry(position)
                .or_default()
                .push((heading, block));
        }
        self.removed.extend(span.clone());
    }

    fn apply(mut self, merged: &Outline) -> String {
        let mut rows: Vec<&Row> = Vec::new();
        for position in 0..=merged.rows.len() {
            let mut blocks = self.inserted.remove(&position).unwrap_or_default();
            // Lines come before the new sections that go to the same position.
            blocks.sort_by_key(|(heading, block)| heading.is_some() || block[0].level.is_some());
            let mut last_heading = None;
            for (heading, block) in blocks {
                let text = heading.map(|heading| heading.text);
                if text != std::mem::replace(&mut last_heading, text) {
                    rows.extend(heading);
                }
                rows.extend(block);
            }
            if !self.removed.contains(&position) {
                rows.extend(merged.rows.get(position));
            }
        }
        let mut text = String::new();
        for row in rows {
            text.push_str(&"\n".repeat(row.gap));
            text.push_str(row.text);
            text.push('\n');
        }
        text
    }
}

/// The position in `merged` where a misplaced block belongs, and the heading to restore above it.
///
/// Returns `None` if the other side renamed the block's heading, or joined its section to another.
fn destination<'a>(
    block: &[Row],
    found_at: &Range<usize>,
    base: &Outline,
    side: &'a Outline,
    merged: &Outline,
) -> Option<(usize, Option<&'a Row<'a>>)> {
    let place = &block[0].place;
    if let Some(&(own_end, section_end)) = merged.ends.get(place) {
        let end = if block[0].level.is_some() {
            section_end
        } else {
            own_end
        };
        return Some((end, None));
    }
    let found_place = &merged.rows[found_at.start].place;
    let is_renamed = !side.ends.contains_key(found_place);
    let (heading, outer) = place.split_last()?;
    let mut headings = side.positions_of(heading).iter();
    let heading_position = *headings.find(|position| side.rows[**position].place == outer)?;
    let is_old_and_kept = |row: &Row| {
        !base.positions_of(row.text).is_empty() && !merged.positions_of(row.text).is_empty()
    };
    let (section_end, _) = side.ends.get(place)?;
    let was_joined = side.rows[heading_position + 1..*section_end]
        .iter()
        .any(is_old_and_kept);
    if is_renamed || was_joined {
        return None;
    }
    let (own_end, _) = merged.ends.get(found_place)?;
    Some((*own_end, Some(&side.rows[heading_position])))
}
