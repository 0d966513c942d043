//! What is in each client's folder.

use std::collections::HashSet;

use rayon::prelude::*;

use super::state::UNCHECKED;
use crate::doctor::Severity::{Note, Warning};
use crate::doctor::context::Context;
use crate::doctor::fix::Edit;
use crate::doctor::{Check, Concern, Finding, Fix};
use crate::error::Result;
use crate::notes::index::{Index, MAX_CHARS, MAX_LINES};
use crate::notes::layout;
use crate::store::{Audience, Client, ClientTerms, MemoryFolder, NoteFile};
use crate::text::count;

pub const CHECKS: &[&Check] = &[
    &INDEX_CUT,
    &INDEX_NEARLY_FULL,
    &INDEX_DEAD_LINK,
    &NOTE_UNINDEXED,
    &NOTE_NAMES_CLIENT,
];

const NEARLY_FULL_PERCENT: usize = 90;

const INDEX_CUT: Check = Check {
    id: "index-cut",
    severity: Warning,
    summary: "the index is longer than Claude Code loads",
    explanation: "Claude Code loads the first 200 lines or 25,000 characters of `MEMORY.md`. What it cuts is the end, \
        which is the newest. The finding names the first entry that is cut off.\n\n\
        Shorten lines, merge notes or drop stale ones: `memroute notes list --older-than` shows candidates.",
};

const INDEX_NEARLY_FULL: Check = Check {
    id: "index-nearly-full",
    severity: Note,
    summary: "the index is close to what Claude Code loads",
    explanation: "It has reached nine tenths of 200 lines or of 25,000 characters. Past that, the newest entries stop \
        loading.\n\nShorten lines, merge notes or drop stale ones.",
};

const INDEX_DEAD_LINK: Check = Check {
    id: "index-dead-link",
    severity: Warning,
    summary: "the index links to a note that is not there",
    explanation: "The line takes up room, and promises Claude Code knowledge that it cannot read. The note was \
        deleted or renamed.\n\nRemove the line, or bring the note back with `memroute notes restore`.",
};

const NOTE_UNINDEXED: Check = Check {
    id: "note-unindexed",
    severity: Note,
    summary: "the index does not link to this note, so Claude Code is not told of it",
    explanation: "Only the index is loaded at the start. A note without a line there is found by chance, if at all.\n\n\
        Add a line, or delete the note. `--fix` offers to add the lines on a terminal.",
};

pub const NOTE_NAMES_CLIENT: Check = Check {
    id: "note-names-client",
    severity: Warning,
    summary: "a note names another client or one of its repos",
    explanation: "It may have been saved under the wrong client, and it is sent with this client's prompts. Names \
        count as whole words, also in `acme_url` or `AcmeClient`. A name that is a common word, such as `personal`, \
        does not count.\n\n\
        Edit the note, move it with `memroute notes move`, or accept the finding. `--fix` never edits a note.",
};

pub fn check(cx: &Context) -> Vec<Finding> {
    let clients: Vec<Client> = cx
        .store
        .clients()
        .filter(|client| cx.audience.admits(&client.id))
        .collect();
    let terms = cx.store.client_terms();
    let of = |client: &Client| {
        let unchecked = |error| {
            vec![
                UNCHECKED
                    .at(Concern::Client(client.id.clone()), &client.folder)
                    .because(&error),
            ]
        };
        of_client(cx, &terms, client).unwrap_or_else(unchecked)
    };
    clients.par_iter().flat_map_iter(of).collect()
}

fn of_client(cx: &Context, terms: &ClientTerms, client: &Client) -> Result<Vec<Finding>> {
    let folder = MemoryFolder::list(&client.folder)?;
    let concern = Concern::Client(client.id.clone());
    let names: HashSet<&str> = folder.notes.iter().map(|note| note.name.as_str()).collect();
    let is_there = |target: &str| names.contains(target) || client.folder.join(target).exists();
    let mut found = Vec::new();
    for file in folder.indexes() {
        let text = file.text()?;
        let index = Index::parse(&text);
        let (section, _) = layout::split(&file.name);
        found.extend(fullness(&index, |check| {
            check.at(concern.clone(), &file.path)
        }));
        for entry in index.entries() {
            if !is_there(&format!("{section}{}", entry.target)) {
                let message = format!("the index links to {}, which is not there", entry.target);
                let finding = INDEX_DEAD_LINK
                    .at(concern.clone(), &file.path)
                    .on_line(entry.line);
                found.push(
                    finding
                        .says(message)
                        .advise("remove the line, or run `memroute notes restore`"),
                );
            }
        }
        found.extend(mentions(cx, terms, client, &file.path, &text));
    }

    let listed = folder.listed_notes()?;
    let markdown = || folder.notes.iter().filter(|note| note.is_markdown());
    let unindexed: Vec<&NoteFile> = markdown()
        .filter(|note| !listed.contains_key(&note.name))
        .collect();
    let question = format!(
        "Add {} to the index of {}?",
        count(unindexed.len(), "note"),
        client.name
    );
    for (at, note) in unindexed.iter().enumerate() {
        let mut finding = NOTE_UNINDEXED
            .at(concern.clone(), &note.path)
            .advise("add a line for it, or delete it");
        // One edit serves them all.
        let edit = || Edit::Index(client.clone(), unindexed.iter().copied().cloned().collect());
        finding.remedy.fix = (at == 0).then(|| Fix::offered(&question, edit()));
        found.push(finding);
    }

    found.par_extend(
        markdown()
            .collect::<Vec<_>>()
            .into_par_iter()
            .filter_map(|note| match note.text() {
                Ok(text) => mentions(cx, terms, client, &note.path, &text),
                Err(error) => Some(UNCHECKED.at(concern.clone(), &note.path).because(&error)),
            }),
    );
    Ok(found)
}

fn fullness(index: &Index, at: impl Fn(&'static Check) -> Finding) -> Option<Finding> {
    let load = index.load();
    let size = format!(
        "{} of {MAX_LINES} lines and {} of {MAX_CHARS} characters",
        load.lines, load.chars
    );
    let finding = match load.first_cut_line {
        Some(line) => {
            let first = index.entries().iter().find(|entry| entry.line >= line);
            let lost = first.map_or("its end".into(), |it| {
                format!("all from \"{}\" ({})", it.title, it.target)
            });
            at(&INDEX_CUT).on_line(line).says(format!(
                "the index has {size}, so Claude Code cuts off {lost}"
            ))
        }
        None if load.percent >= NEARLY_FULL_PERCENT => {
            at(&INDEX_NEARLY_FULL).says(format!("the index has {size} that load"))
        }
        None => return None,
    };
    Some(finding.advise("shorten lines, merge notes or drop stale ones"))
}

/// One finding a file, at the first line that names someone else.
fn mentions(
    cx: &Context,
    terms: &ClientTerms,
    client: &Client,
    file: &std::path::Path,
    text: &str,
) -> Option<Finding> {
    let all = terms.foreign_in(&client.id, text);
    let (first, finding) = (
        all.first()?,
        NOTE_NAMES_CLIENT.at(Concern::Client(client.id.clone()), file),
    );
    let finding = finding
        .on_line(first.line)
        .advise("edit it, or run `memroute notes move` if it is the other's");
    let more = if all.len() > 1 {
        format!(", and has {}", count(all.len() - 1, "more such line"))
    } else {
        String::new()
    };
    Some(
        match (cx.audience == Audience::Everyone, cx.name(first.client)) {
            (false, _) => finding,
            (true, name) if first.term.contains('/') => {
                finding.says(format!("it names {}, a repo of {name}{more}", first.term))
            }
            (true, name) => finding.says(format!("it names the client {name}{more}")),
        },
    )
}
