//! Two edits of a note's body merge by line, and within a line by sentence. Nothing finer is
//! joined: words from two edits of one sentence could state a fact that nobody wrote.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Returns the merged body, or `None` if both sides changed the same sentence.
pub fn merge(base: &str, first: &str, second: &str) -> Option<String> {
    let lines: [Vec<&str>; 3] =
        [base, first, second].map(|text| text.split_inclusive('\n').collect());
    // Two diffs can pair up repeated lines differently, and would then repeat what both sides added.
    let [old, a, b] = &lines;
    if is_further_along(old, a, b) {
        return Some(first.to_owned());
    }
    if is_further_along(old, b, a) {
        return Some(second.to_owned());
    }
    merge_units(&lines, &|texts| {
        merge_units(&texts.each_ref().map(|text| sentences(text)), &|_| None)
    })
}

/// Whether `whole` has every change that `part` made, and has `part`'s lines in the same order.
fn is_further_along(base: &[&str], whole: &[&str], part: &[&str]) -> bool {
    let in_whole: HashSet<&&str> = whole.iter().collect();
    let mut remaining = whole.iter();
    let mut shared = part.iter().filter(|line| in_whole.contains(line));
    includes(base, whole, part) && shared.all(|line| remaining.any(|other| other == line))
}

/// Cuts text into sentences, each with the space before it, and line ends.
fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let (mut start, mut previous) = (0, ' ');
    for (at, c) in text.char_indices() {
        let ends = matches!(
            (previous, c),
            ('.' | '!' | '?', ' ') | ('。' | '！' | '？' | '\n', _) | (_, '\n')
        );
        if ends && at > start {
            sentences.push(&text[start..at]);
            start = at;
        }
        previous = c;
    }
    sentences.extend(Some(&text[start..]).filter(|rest| !rest.is_empty()));
    sentences
}

/// One side's replacement for a stretch of the base.
struct Edit<'a> {
    is_first: bool,
    old: Range<usize>,
    new: &'a [&'a str],
}

/// The edits that turn `base` into `side`.
fn edits<'a>(base: &[&'a str], side: &'a [&'a str], is_first: bool) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    let (mut old, mut new) = (0, 0);
    let diff = capture_diff_slices(Algorithm::Myers, base, side);
    let kept = diff
        .iter()
        .filter(|op| op.tag() == DiffTag::Equal)
        .map(|op| (op.old_range(), op.new_range()));
    for (in_base, in_side) in kept.chain([(base.len()..base.len(), side.len()..side.len())]) {
        if old < in_base.start || new < in_side.start {
            edits.push(Edit {
                is_first,
                old: old..in_base.start,
                new: &side[new..in_side.start],
            });
        }
        (old, new) = (in_base.end, in_side.end);
    }
    edits
}

/// Merges three lists of lines or sentences.
///
/// Edits that touch form a region. Where the sides' edits in a region overlap, `finer` merges the
/// region's three texts in smaller units.
fn merge_units(
    [base, first, second]: &[Vec<&str>; 3],
    finer: &dyn Fn([String; 3]) -> Option<String>,
) -> Option<String> {
    let mut all = edits(base, first, true);
    all.extend(edits(base, second, false));
    all.sort_by_key(|edit| (edit.old.start, edit.old.end));

    let mut merged = String::new();
    let mut done = 0;
    let mut rest = &all[..];
    while let Some(opening) = rest.first() {
        let mut span = opening.old.clone();
        let mut touching = 0;
        while let Some(edit) = rest.get(touching)
            && edit.old.start <= span.end
        {
            span.end = span.end.max(edit.old.end);
            touching += 1;
        }
        let region;
        (region, rest) = rest.split_at(touching);
        merged.push_str(&base[done..span.start].concat());
        done = span.end;

        let side = |is_first| {
            applied(
                base,
                &span,
                region.iter().filter(|edit| edit.is_first == is_first),
            )
        };
        let (old, a, b) = (&base[span.clone()], side(true), side(false));
        let are_apart =
            |pair: &[Edit]| pair[0].old.end <= pair[1].old.start && pair[0].old != pair[1].old;
        let text = if includes(old, &a, &b) {
            a.concat()
        } else if includes(old, &b, &a) {
            b.concat()
        } else if old.is_empty() {
            both_additions(&a, &b)
        } else if region.windows(2).all(are_apart) {
            applied(base, &span, region.iter()).concat()
        } else {
            finer([old, &a, &b].map(|units| units.concat()))?
        };
        merged.push_str(&text);
    }
    Some(merged + &base[done..].concat())
}

/// The units of `base` within `span`, after `edits`.
fn applied<'a>(
    base: &[&'a str],
    span: &Range<usize>,
    edits: impl Iterator<Item = &'a Edit<'a>>,
) -> Vec<&'a str> {
    let mut units = Vec::new();
    let mut done = span.start;
    for edit in edits {
        units.extend(&base[done..edit.old.start]);
        units.extend(edit.new);
        done = edit.old.end;
    }
    units.extend(&base[done..span.end]);
    units
}

/// Whether `whole` has already made every addition and removal that `part` made.
fn includes(base: &[&str], whole: &[&str], part: &[&str]) -> bool {
    let mut counts: HashMap<&str, [usize; 3]> = HashMap::new();
    for (version, units) in [base, whole, part].into_iter().enumerate() {
        for unit in units {
            counts.entry(unit).or_default()[version] += 1;
        }
    }
    let only_reordered =
        part != base && part != whole && counts.values().all(|[base, _, part]| base == part);
    !only_reordered
        && counts.values().all(|[base, whole, part]| {
            part == base || (part > base && whole >= part) || (part < base && whole <= part)
        })
}

/// Joins two additions at one place. If both begin with the same lines, those appear once.
fn both_additions(first: &[&str], second: &[&str]) -> String {
    let opens_code = |unit: &str| unit.trim_start().starts_with(['`', '~']);
    let shared = first
        .iter()
        .zip(second)
        .take_while(|(a, b)| a == b && !opens_code(a))
        .count();
    let shared = second[..shared]
        .iter()
        .rposition(|unit| !unit.trim().is_empty())
        .map_or(0, |last| last + 1);
    first.concat() + &second[shared..].concat()
}
