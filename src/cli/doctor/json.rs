//! `doctor --json`: the report for a program.

use std::path::Path;

use serde_json::{Value, json};

use crate::doctor::{Advice, Audit, Concern, Finding, Severity};
use crate::git::without_credentials;
use crate::plan::Step;
use crate::redact::HIDDEN_TEXT;

pub fn report(audit: &Audit, steps: &[Step]) -> Value {
    let all = |findings: &[Finding]| {
        findings
            .iter()
            .map(|finding| to_json(audit, finding))
            .collect::<Vec<_>>()
    };
    json!({
        "findings": all(&audit.findings),
        "accepted": all(&audit.accepted),
        "fixes": steps,
        "claude_code": audit.version,
        "summary": {
            "checkouts": audit.checkouts,
            "assigned": audit.assigned,
            "errors": audit.count(Severity::Error),
            "warnings": audit.count(Severity::Warning),
            "notes": audit.count(Severity::Notice),
            "accepted": audit.accepted.len(),
        },
    })
}

fn to_json(audit: &Audit, finding: &Finding) -> Value {
    let client = match &finding.concern {
        Concern::Client(client) => Some(audit.store.name_of(client)),
        Concern::Machine | Concern::Unassigned => None,
    };
    let fix = finding.remedy.fix.as_ref().map(|fix| match fix.offer {
        Some(_) => "offered",
        None => "safe",
    });
    let mut advice = Vec::new();
    let mut commands = Vec::new();
    for item in &finding.remedy.advice {
        match item {
            Advice::Do(text) => advice.push(without_credentials(text)),
            Advice::Run(text) => commands.push(without_credentials(text)),
        }
    }
    json!({
        "check": finding.check.id,
        "severity": finding.severity,
        "path": finding.path.as_deref().map_or(HIDDEN_TEXT.into(), Path::to_string_lossy),
        "line": finding.line,
        "message": without_credentials(&finding.message),
        "client": client,
        "checkout": finding.checkout.as_deref().map(Path::to_string_lossy),
        "fix": fix,
        "advice": advice,
        "commands": commands,
    })
}
