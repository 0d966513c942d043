//! The report for a person: grouped by client, the worst first, with repeats folded.

use std::collections::{BTreeMap, HashSet};

use anstyle::Style;

use crate::cli::ui::{self, BOLD, DIM, ERROR, GOOD, HINT, Line, WARNING};
use crate::doctor::{Advice, Audit, Concern, Finding, Severity};
use crate::fs::path::show;
use crate::redact::HIDDEN_TEXT;
use crate::text::{count, listed, printable, wrap};

/// How many findings of one check are listed for one client before the rest are folded.
const MAX_LISTED: usize = 3;
const FIX_LABEL: &str = "    fix: ";

pub struct ReportOptions {
    /// Folds nothing, and lists accepted findings too.
    pub lists_all: bool,
    /// The steps of `--fix` were printed above the report.
    pub follows_fixes: bool,
    /// The command that applies the safe fixes.
    pub fix_command: String,
}

pub fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Notice => HINT,
    }
}

pub fn print(audit: &Audit, options: &ReportOptions) {
    if options.follows_fixes {
        ui::say("");
    }
    let mut groups: BTreeMap<&Concern, Vec<&Finding>> = BTreeMap::new();
    for finding in &audit.findings {
        groups.entry(&finding.concern).or_default().push(finding);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, findings)| findings.first().map(|worst| worst.severity));
    for (concern, findings) in groups {
        let title = match concern {
            Concern::Machine => "This machine".into(),
            Concern::Client(client) => audit.store.name_of(client),
            Concern::Unassigned => "No client".into(),
        };
        ui::say(Line::styled(BOLD, title));
        let is_same_check = |one: &&Finding, next: &&Finding| {
            one.severity == next.severity && one.is_from(next.check)
        };
        for of_one_check in findings.chunk_by(is_same_check) {
            print_check(of_one_check, options);
        }
        ui::say("");
    }
    if options.lists_all && !audit.accepted.is_empty() {
        ui::say(Line::styled(BOLD, "Accepted"));
        for finding in &audit.accepted {
            ui::verbatim(format!("  {} {}", finding.check.id, location(finding)));
        }
        ui::say("");
    }
    print_summary(audit, options);
}

/// Prints the finding that the next question is about.
pub fn introduce(finding: &Finding) {
    ui::aside(heading(finding));
    for line in wrapped(&finding.message, 4) {
        ui::aside(format!("    {line}"));
    }
    ui::aside(format!("    at {}", location(finding)));
}

fn print_check(findings: &[&Finding], options: &ReportOptions) {
    // Folding a single finding would not save a line.
    let folds = !options.lists_all && findings.len() > MAX_LISTED + 1;
    let shown = if folds {
        &findings[..MAX_LISTED]
    } else {
        findings
    };
    let mut blocks = shown
        .chunk_by(|one, next| one.message == next.message)
        .peekable();
    while let Some(block) = blocks.next() {
        ui::say(heading(block[0]));
        ui::paragraph(4, block[0].message.as_str());
        for finding in block {
            ui::verbatim(format!("    at {}", location(finding)));
        }
        if folds && blocks.peek().is_none() {
            let rest = findings.len() - shown.len();
            ui::verbatim(Line::styled(
                DIM,
                format!("    and {rest} more like this (--all lists them)"),
            ));
        }
        print_advice(block, options);
    }
}

fn heading(finding: &Finding) -> Line {
    Line::styled(style(finding.severity), format!("  {}", finding.severity))
        .then(" ")
        .with(BOLD, finding.check.id)
}

fn location(finding: &Finding) -> String {
    match (&finding.path, finding.line) {
        (Some(path), Some(line)) => format!("{}:{line}", show(path)),
        (Some(path), None) => show(path),
        (None, _) => HIDDEN_TEXT.into(),
    }
}

/// Prints each distinct piece of advice of the findings once.
fn print_advice(findings: &[&Finding], options: &ReportOptions) {
    let run_fix = [Advice::Run(options.fix_command.clone())];
    let mut printed = HashSet::new();
    let mut lines = Vec::new();
    for finding in findings {
        let advice = match finding.safe_fix() {
            Some(_) => run_fix.as_slice(),
            None => &finding.remedy.advice,
        };
        for item in advice.iter().filter(|item| printed.insert(*item)) {
            match item {
                Advice::Do(instruction) => lines.extend(wrapped(instruction, FIX_LABEL.len())),
                Advice::Run(command) => lines.push(command.clone()),
            }
        }
    }
    let width = FIX_LABEL.len();
    for (number, line) in lines.iter().enumerate() {
        let label = if number == 0 { FIX_LABEL } else { "" };
        ui::verbatim(Line::styled(DIM, format!("{label:width$}")).then(line));
    }
}

/// Splits `text` into lines that fit after `indent` columns.
fn wrapped(text: &str, indent: usize) -> Vec<String> {
    let text = wrap(&printable(text), indent, indent);
    text.lines()
        .map(|line| line.trim_start().to_owned())
        .collect()
}

fn print_summary(audit: &Audit, options: &ReportOptions) {
    let version = match audit.version {
        Some(version) => format!("Claude Code {version}"),
        None => "every Claude Code from 2.1.157".into(),
    };
    let checkouts = count(audit.checkouts, "checkout");
    ui::say(format!(
        "Checked {checkouts} ({} assigned) for {version}.",
        audit.assigned
    ));

    let counts = [Severity::Error, Severity::Warning, Severity::Notice]
        .into_iter()
        .filter(|severity| audit.count(*severity) > 0)
        .map(|severity| count(audit.count(severity), &severity.to_string()));
    let mut line = match audit.findings.first() {
        Some(worst) => Line::styled(style(worst.severity), format!("Found {}", listed(counts))),
        None if options.follows_fixes => Line::styled(GOOD, "Nothing else to fix"),
        None => Line::styled(GOOD, "No problems found"),
    };
    if !audit.accepted.is_empty() {
        line = line.then(format!(", besides {} accepted", audit.accepted.len()));
    }
    let fixable = audit.findings.iter().filter_map(Finding::safe_fix).count();
    if fixable > 0 {
        line = line.then(format!("; --fix repairs {fixable}"));
    }
    ui::say(line.then("."));
    if let Some(worst) = audit.findings.first() {
        ui::hint(format!(
            "to learn more, run `memroute doctor --explain {}`",
            worst.check.id
        ));
    }
}
