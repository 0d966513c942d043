//! The report for a person: by client, the worst first, with repeats folded.

use std::collections::BTreeMap;

use anstyle::Style;

use super::prose::wrap;
use crate::cli::ui::{self, BOLD, DIM, ERROR, GOOD, HINT, Line, WARNING};
use crate::doctor::{Advice, Audit, Concern, Finding, Severity};
use crate::fs::path::show;
use crate::text::{count, listed};

pub const WITHHELD: &str = "(withheld, as it may name another client)";

/// How many findings of one check are listed for one client before the rest is folded.
const LISTED: usize = 3;

pub struct Manner {
    /// Nothing is folded, and accepted findings are listed too.
    pub all: bool,
    /// What `--fix` did, or would do, stands above.
    pub after_steps: bool,
    /// The command that applies the safe fixes.
    pub command: String,
}

pub fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Note => HINT,
    }
}

pub fn print(audit: &Audit, manner: Manner) {
    if manner.after_steps {
        ui::say("");
    }
    let mut groups: BTreeMap<&Concern, Vec<&Finding>> = BTreeMap::new();
    audit
        .findings
        .iter()
        .for_each(|finding| groups.entry(&finding.concern).or_default().push(finding));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, findings)| findings.first().map(|worst| worst.severity));
    for (concern, findings) in groups {
        let title = match concern {
            Concern::Machine => "This machine".into(),
            Concern::Client(client) => audit.store.name_of(client),
            Concern::Unassigned => "No client".into(),
        };
        group(&title, &findings, &manner);
    }
    if manner.all && !audit.accepted.is_empty() {
        ui::say(Line::styled(BOLD, "Accepted"));
        audit
            .accepted
            .iter()
            .for_each(|finding| ui::say(format!("  {} {}", finding.check.id, place(finding))));
        ui::say("");
    }
    summary(audit, &manner);
}

fn group(title: &str, findings: &[&Finding], manner: &Manner) {
    ui::say(Line::styled(BOLD, title));
    for alike in findings
        .chunk_by(|one, next| (one.severity, one.check.id) == (next.severity, next.check.id))
    {
        // Folding a single finding would save nothing.
        let listed = if manner.all || alike.len() <= LISTED + 1 {
            alike
        } else {
            &alike[..LISTED]
        };
        let same = |one: &&Finding, next: &&Finding| one.message == next.message;
        let mut blocks = listed.chunk_by(same).peekable();
        while let Some(block) = blocks.next() {
            heading(block[0]).into_iter().for_each(ui::say);
            block
                .iter()
                .for_each(|finding| ui::verbatim(format!("    at {}", place(finding))));
            if blocks.peek().is_none() && listed.len() < alike.len() {
                let more = format!(
                    "    and {} more like this (--all lists them)",
                    alike.len() - listed.len()
                );
                ui::say(Line::styled(DIM, more));
            }
            remedies(block, manner);
        }
    }
    ui::say("");
}

fn heading(finding: &Finding) -> Vec<Line> {
    let label = Line::styled(style(finding.severity), format!("  {}", finding.severity));
    let message = wrap(&finding.message, 4)
        .into_iter()
        .map(|line| format!("    {line}").into());
    std::iter::once(label.then(" ").with(BOLD, finding.check.id))
        .chain(message)
        .collect()
}

fn place(finding: &Finding) -> String {
    let line = finding
        .line
        .map(|line| format!(":{line}"))
        .unwrap_or_default();
    finding
        .path
        .as_deref()
        .map_or(WITHHELD.into(), |path| show(path) + &line)
}

/// Each different piece of advice once.
fn remedies(block: &[&Finding], manner: &Manner) {
    let safe = [Advice::Run(manner.command.clone())];
    let mut said = std::collections::HashSet::new();
    let advice = block.iter().flat_map(|it| {
        if it.safe_fix().is_some() {
            &safe[..]
        } else {
            &it.remedy.advice
        }
    });
    let lines = advice
        .filter(|advice| said.insert(*advice))
        .flat_map(|advice| match advice {
            Advice::Do(deed) => wrap(deed, 9),
            Advice::Run(command) => vec![command.clone()],
        });
    for (at, line) in lines.enumerate() {
        ui::verbatim(Line::styled(DIM, if at == 0 { "    fix: " } else { "         " }).then(line));
    }
}

/// What a question is about.
pub fn introduce(finding: &Finding) {
    heading(finding).into_iter().for_each(ui::aside);
    ui::aside(format!("    at {}", place(finding)));
}

fn summary(audit: &Audit, manner: &Manner) {
    let version = audit
        .version
        .map_or("every known Claude Code".into(), |version| {
            format!("Claude Code {version}")
        });
    let checkouts = count(audit.checkouts, "checkout");
    ui::say(format!(
        "Checked {checkouts} ({} assigned) for {version}.",
        audit.assigned
    ));
    let severities = [Severity::Error, Severity::Warning, Severity::Note].into_iter();
    let found = severities
        .filter(|it| audit.count(*it) > 0)
        .map(|it| count(audit.count(it), &it.to_string()));
    let mut line = match audit.findings.first() {
        Some(worst) => Line::styled(style(worst.severity), format!("Found {}", listed(found))),
        None if manner.after_steps => Line::styled(GOOD, "Nothing else to mend"),
        None => Line::styled(GOOD, "No problems found"),
    };
    if !audit.accepted.is_empty() {
        line = line.then(format!(", besides {} accepted", audit.accepted.len()));
    }
    let safe = audit
        .findings
        .iter()
        .filter(|finding| finding.safe_fix().is_some())
        .count();
    ui::say(line.then(if safe > 0 {
        format!("; --fix mends {safe}.")
    } else {
        ".".into()
    }));
    if let Some(worst) = audit.findings.first() {
        ui::hint(format!(
            "to learn more: memroute doctor --explain {}",
            worst.check.id
        ));
    }
}
