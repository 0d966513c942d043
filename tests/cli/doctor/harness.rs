//! What every check is held to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memroute::doctor::Check;

use super::{SHOP, cases, findings_of, laptop};
use crate::support::{Machine, Output, Snapshot};

/// A fault, and something that looks much like it and is none. Each starts from a healthy laptop.
pub struct Case {
    pub check: &'static str,
    pub fault: fn(&Machine),
    pub near_miss: fn(&Machine),
    /// The end of the finding's path and line, and something that the report says.
    pub at: &'static str,
    pub says: &'static str,
    /// Whether `--fix` mends it unasked. If not, it must change nothing.
    pub is_safe: bool,
    pub args: &'static [&'static str],
    /// A second check that the fault cannot help firing.
    pub beside: &'static str,
}

pub const fn mended(check: &'static str, fault: fn(&Machine), near_miss: fn(&Machine)) -> Case {
    Case {
        check,
        fault,
        near_miss,
        at: "",
        says: "",
        is_safe: true,
        args: &[],
        beside: "",
    }
}

pub const fn described(check: &'static str, fault: fn(&Machine), near_miss: fn(&Machine)) -> Case {
    Case {
        is_safe: false,
        ..mended(check, fault, near_miss)
    }
}

impl Case {
    pub const fn at(self, at: &'static str) -> Self {
        Self { at, ..self }
    }

    pub const fn says(self, says: &'static str) -> Self {
        Self { says, ..self }
    }

    pub const fn beside(self, beside: &'static str) -> Self {
        Self { beside, ..self }
    }

    pub const fn with(self, args: &'static [&'static str]) -> Self {
        Self { args, ..self }
    }

    fn doctor(&self, m: &Machine, args: &[&str]) -> Output {
        m.command("").arg("doctor").args(self.args).args(args).run()
    }

    pub fn prove(&self) {
        let m = laptop();
        (self.near_miss)(&m);
        let output = self.doctor(&m, &["--json"]);
        let is_mild =
            |it: &serde_json::Value| it["check"] != self.check && it["severity"] == "note";
        assert!(
            findings_of(&output).iter().all(is_mild),
            "the near miss of {} fires\n{output}",
            self.check
        );
        output.ok();

        let m = laptop();
        (self.fault)(&m);
        self.fires_alone(&m);
        self.reads_well(&m);
        self.converges(&m);
    }

    /// One cause gives one finding.
    fn fires_alone(&self, m: &Machine) {
        let output = self.doctor(m, &["--json"]);
        let mut findings = findings_of(&output);
        findings.retain(|it| it["check"] != self.beside);
        let [finding] = &findings[..] else {
            panic!("{} is not the one finding\n{output}", self.check)
        };
        let line = finding["line"]
            .as_u64()
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        assert!(
            finding["check"] == self.check,
            "expected {}\n{output}",
            self.check
        );
        assert!(
            format!("{}{line}", finding["path"].as_str().unwrap()).ends_with(self.at),
            "not at {}\n{output}",
            self.at
        );
        assert!(
            (finding["fix"] == "safe") == self.is_safe,
            "wrongly graded\n{output}"
        );
        output
            .says(self.says)
            .code((finding["severity"] != "note").into());
    }

    fn reads_well(&self, m: &Machine) {
        let output = self.doctor(m, &[]).says(self.check).says("fix: ");
        let is_unbreakable = |line: &str| line.contains(['/', '`']) || line.contains("memroute ");
        let fits = |line: &str| line.chars().count() <= 80 || is_unbreakable(line);
        assert!(
            output.stdout.lines().all(fits),
            "a line is too long\n{output}"
        );
        for format in ["--json", "--all"] {
            self.doctor(m, &["--client", "acme", format])
                .never_says("globex")
                .never_says(SHOP)
                .never_says("-shop");
        }
    }

    fn converges(&self, m: &Machine) {
        let before = m.snapshot();
        self.doctor(m, &["--fix", "--dry-run"]);
        assert!(
            m.snapshot() == before,
            "the dry run for {} changed something",
            self.check
        );
        let output = self.doctor(m, &["--fix"]);
        let after = m.snapshot();
        assert!(
            changed(&before, &after).is_empty() != self.is_safe,
            "{:?}\n{output}",
            changed(&before, &after)
        );
        if !self.is_safe {
            return;
        }
        output.ok().says("Nothing else to mend.");
        self.doctor(m, &["--fix"]).ok().says("No problems found.");
        assert_eq!(
            changed(&after, &m.snapshot()),
            BTreeSet::new(),
            "a second fix for {}",
            self.check
        );
        m.memroute("", &["undo"]).ok();
        assert_eq!(
            changed(&before, &m.snapshot()),
            BTreeSet::new(),
            "undo for {}",
            self.check
        );
    }
}

/// The files that differ, but for memroute's locks and its link to itself.
fn changed(from: &Snapshot, to: &Snapshot) -> BTreeSet<PathBuf> {
    let is_plumbing = |path: &Path| {
        path.ends_with("bin/memroute") || path.extension().is_some_and(|it| it == "lock")
    };
    let differs = |path: &&PathBuf| from.get(*path) != to.get(*path) && !is_plumbing(path);
    from.keys()
        .chain(to.keys())
        .filter(differs)
        .cloned()
        .collect()
}

#[test]
fn every_check_has_a_case_and_an_explanation() {
    let tested: BTreeSet<_> = cases::all().map(|case| case.check).collect();
    let ids: Vec<_> = Check::all().map(|check| check.id).collect();
    assert_eq!(ids.iter().copied().collect::<BTreeSet<_>>(), tested);
    assert_eq!(ids.len(), tested.len(), "two checks share an id");
    for check in Check::all() {
        assert!(
            !check.summary.is_empty() && check.explanation.contains("\n\n"),
            "{} says too little",
            check.id
        );
    }
}
