//! A client's report in words: sections of short lists, for the terminal or as Markdown.

use super::{ClientReport, LaptopReport, Protection, RemoteContent, RemoteReport, Stage};
use crate::client::remains::Holding;
use crate::text::count;

const TIME_FORMAT: &str = "%F %R UTC";

pub struct Page {
    pub title: String,
    pub summary: String,
    pub sections: Vec<Section>,
}

pub struct Section {
    pub title: &'static str,
    pub items: Vec<PageItem>,
}

pub struct PageItem {
    pub text: String,
    pub details: Vec<String>,
}

fn item(text: impl Into<String>, details: Vec<String>) -> PageItem {
    let text = text.into();
    PageItem { text, details }
}

/// A section of `items`, or of the sentence `if_empty`.
fn section(title: &'static str, mut items: Vec<PageItem>, if_empty: &str) -> Section {
    if items.is_empty() {
        items.push(item(if_empty, Vec::new()));
    }
    Section { title, items }
}

impl Page {
    pub fn of(report: &ClientReport) -> Self {
        let mut sections = Vec::new();
        let mut stored_title = "On this laptop";
        if report.stage == Stage::Purged {
            sections.push(section(
                "Deleted",
                deletions(report),
                "nothing on this laptop",
            ));
            stored_title = "What remains on this laptop";
        }
        let remotes = report
            .remotes
            .iter()
            .map(|one| remote(one, report))
            .collect();
        let laptops = report.laptops.iter().map(|one| laptop(one, report.stage));
        let not_checked = report
            .not_checked
            .iter()
            .map(|text| item(*text, Vec::new()));
        sections.extend([
            section(stored_title, stored(report), "nothing"),
            section("Remotes", remotes, "none: memroute sends the notes nowhere"),
            section("Laptops", laptops.collect(), "none"),
            section("Checkouts", checkouts(report), "none on this laptop"),
            section("Login", login(report), "none"),
            section(
                "Claude Code's files",
                claude_code(report),
                "none were found",
            ),
            section("Not checked", not_checked.collect(), "nothing"),
        ]);
        Self {
            title: format!("Report on {}", report.client),
            summary: summary(report),
            sections,
        }
    }

    pub fn to_markdown(&self) -> String {
        let mut text = format!("# {}\n\n{}\n", escaped(&self.title), escaped(&self.summary));
        for section in &self.sections {
            text += &format!("\n## {}\n\n", section.title);
            for item in &section.items {
                text += &format!("- {}\n", escaped(&item.text));
                for detail in &item.details {
                    text += &format!("  - {}\n", escaped(detail));
                }
            }
        }
        text
    }
}

/// Names and paths must stay text in Markdown.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for (position, character) in text.char_indices() {
        if "\\`*_[]<>~&#|".contains(character) || (position == 0 && "-+".contains(character)) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn summary(report: &ClientReport) -> String {
    let stage = match report.stage {
        Stage::Active => format!(
            "The client is active, and has {}.",
            count(report.notes, "note")
        ),
        Stage::RemovedFromThisLaptop => {
            "The client was removed from this laptop, and not purged.".into()
        }
        Stage::Removed => {
            "The client was removed, and has not been purged from this laptop.".into()
        }
        Stage::Purged => format!("{} What remains is listed below.", purge_progress(report)),
    };
    format!(
        "Checked on {}. {stage}",
        report.checked_at.strftime(TIME_FORMAT)
    )
}

fn purge_progress(report: &ClientReport) -> String {
    let mut waiting = Vec::from_iter(&report.laptops);
    waiting.retain(|laptop| laptop.purge_confirmed.is_none());
    if waiting.iter().any(|laptop| laptop.is_this_one) {
        "A purge of the client has begun, and is not complete on this laptop.".into()
    } else if waiting.is_empty() {
        "A purge of the client is complete on each laptop that is listed here.".into()
    } else {
        let others = count(waiting.len(), "other laptop");
        format!("A purge of the client is complete on this laptop, and not yet on {others}.")
    }
}

fn deletions(report: &ClientReport) -> Vec<PageItem> {
    let mut items = Vec::new();
    for deletion in &report.deletions {
        let time = deletion.time.strftime(TIME_FORMAT);
        items.push(item(format!("{time}: {}", deletion.what), Vec::new()));
    }
    items
}

fn stored(report: &ClientReport) -> Vec<PageItem> {
    let mut items = holdings(&report.stored);
    if report.kept_copies > 0 {
        let notes = count(report.kept_copies, "note");
        let text = format!("{notes} that it once had, kept in other folders or in their history");
        items.push(item(text, Vec::new()));
    }
    items
}

fn holdings(holdings: &[Holding]) -> Vec<PageItem> {
    let to_item = |holding: &Holding| item(&holding.what, holding.places.clone());
    holdings.iter().map(to_item).collect()
}

fn remote(remote: &RemoteReport, report: &ClientReport) -> PageItem {
    let whose = if remote.is_own {
        "the client's own remote"
    } else if remote.is_shared {
        "the store's remote, shared with other clients"
    } else {
        "the store's remote, not shared with other clients"
    };
    let encryption = if remote.is_encrypted {
        "encrypted"
    } else {
        "not encrypted"
    };
    let mut details = vec![format!("{whose}; {encryption}")];
    if let Some(holds) = remote.holds {
        let content = match holds {
            RemoteContent::NotesAndHistory => "the notes and their history",
            RemoteContent::History => "earlier notes, in its history",
            RemoteContent::Nothing if remote.is_own => "no note",
            RemoteContent::Nothing if report.kept_copies > 0 => {
                "the client's name and repos, and the notes kept in other folders if they have synced"
            }
            RemoteContent::Nothing => {
                "no note, also not in its history; only the client's name and repos"
            }
        };
        details.push(match remote.unchecked {
            Some(_) => format!("at the last sync it held {content}"),
            None => format!("it holds {content}"),
        });
        if report.stage == Stage::Purged && !remote.is_own && holds != RemoteContent::Nothing {
            details.push("to delete them, run the purge again, without --here".into());
        }
    }
    details.extend(
        remote
            .unchecked
            .iter()
            .map(|reason| format!("not checked: {reason}")),
    );
    for writer in &remote.other_writers {
        details.push(format!(
            "{} also wrote to it, last on {}",
            writer.name, writer.last_commit
        ));
    }
    item(&remote.url, details)
}

fn laptop(laptop: &LaptopReport, stage: Stage) -> PageItem {
    let mut facts = vec![match laptop.purge_confirmed {
        Some(day) if laptop.transcripts_deleted => {
            format!("confirmed the purge on {day}, Claude Code's files included")
        }
        Some(day) => format!("confirmed the purge on {day}, but not of Claude Code's files"),
        None if stage == Stage::Purged && laptop.is_this_one => "still holds a copy".into(),
        None if stage == Stage::Purged => "has not confirmed a purge, and may hold a copy".into(),
        None if laptop.retired.is_some() => "may hold a copy".into(),
        None => "holds a copy".into(),
    }];
    facts.push(match laptop.last_synced {
        Some(day) => format!("last synced on {day}"),
        None => "has not synced".into(),
    });
    facts.extend(laptop.retired.map(|day| format!("retired on {day}")));
    let mark = if laptop.is_this_one {
        " (this laptop)"
    } else {
        ""
    };
    item(
        format!("{}{mark}: {}", laptop.name, facts.join("; ")),
        Vec::new(),
    )
}

fn checkouts(report: &ClientReport) -> Vec<PageItem> {
    let words = |protection| match protection {
        Protection::InForce => "in force",
        Protection::NotInForce => "not in force",
        Protection::OnlyWithRun => "in force only under memroute run",
        Protection::Unchecked => "not checked",
    };
    let mut items = Vec::new();
    for checkout in &report.checkouts {
        let mut details = vec![format!(
            "route {}; guards {}",
            words(checkout.route),
            words(checkout.guards)
        )];
        if report.stage != Stage::Active && checkout.route == Protection::NotInForce {
            details = vec!["still on the disk, and not routed".into()];
        }
        details.extend(checkout.problems.iter().cloned());
        items.push(item(&checkout.path, details));
    }
    for path in &report.possible_checkouts {
        let reason = "never assigned, but its path or a remote names the client";
        items.push(item(path, vec![reason.into()]));
    }
    items
}

fn login(report: &ClientReport) -> Vec<PageItem> {
    let login = &report.login;
    let mut required = Vec::new();
    required.extend(
        login
            .required_folder
            .iter()
            .map(|folder| format!("config folder {folder}")),
    );
    required.extend(
        login
            .required_account
            .iter()
            .map(|account| format!("account {account}")),
    );
    let tie = if required.is_empty() {
        "the client is not tied to a login".to_owned()
    } else {
        format!("the client is tied to {}", required.join(" and "))
    };
    let account = login.logged_in.as_deref().unwrap_or("no account");
    let current = format!("logged in under {}: {account}", login.folder);
    vec![item(tie, Vec::new()), item(current, Vec::new())]
}

fn claude_code(report: &ClientReport) -> Vec<PageItem> {
    let mut items = holdings(&report.claude_code);
    if report.unattributed_files > 0 {
        let files = count(report.unattributed_files, "other file");
        items.push(item(
            format!("{files} that may or may not be about this client"),
            Vec::new(),
        ));
    }
    items
}
