//! The test that every check must pass.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::Value;

use super::{SHOP, findings_of, laptop};
use crate::support::{Machine, Output, Snapshot, slashed};

/// A fault that one check must report, and a near miss that it must not.
///
/// Both are applied to a healthy [`laptop`]. [`Case::run`] also asserts that the check finds the
/// fault when it runs alone, that the report names no other client, and that `--fix` either
/// repairs the fault in a way that `undo` reverses, or changes nothing.
#[must_use = "a case does nothing until it is run"]
pub struct Case {
    check: &'static str,
    fault: fn(&Machine),
    near_miss: fn(&Machine),
    at: &'static str,
    says: &'static str,
    is_fixed: bool,
    args: &'static [&'static str],
    beside: &'static str,
}

impl Case {
    pub fn new(check: &'static str, fault: fn(&Machine)) -> Self {
        Self {
            check,
            fault,
            near_miss: |_| (),
            at: "",
            says: "",
            is_fixed: false,
            args: &[],
            beside: "",
        }
    }

    /// Sets a change that resembles the fault and is harmless. By default nothing is changed.
    pub fn near_miss(self, near_miss: fn(&Machine)) -> Self {
        Self { near_miss, ..self }
    }

    /// Expects `--fix` to repair the fault without asking.
    pub fn expect_fix(self) -> Self {
        Self {
            is_fixed: true,
            ..self
        }
    }

    /// Expects the finding's `PATH:LINE` to end with this.
    pub fn at(self, at: &'static str) -> Self {
        Self { at, ..self }
    }

    /// Expects the JSON report to contain this.
    pub fn says(self, says: &'static str) -> Self {
        Self { says, ..self }
    }

    /// Allows findings of one other check, which the fault cannot avoid.
    pub fn beside(self, beside: &'static str) -> Self {
        Self { beside, ..self }
    }

    /// Passes these arguments to every `doctor`.
    pub fn args(self, args: &'static [&'static str]) -> Self {
        Self { args, ..self }
    }

    pub fn run(self) {
        let m = laptop();
        (self.near_miss)(&m);
        let output = self.doctor(&m, &["--json"]).ok();
        let is_ours = |finding: &Value| finding["check"] == self.check;
        assert!(
            !findings_of(&output).iter().any(is_ours),
            "the near miss is reported\n{output}"
        );

        let m = laptop();
        (self.fault)(&m);
        self.assert_one_finding(&m, &["--json"]);
        self.assert_one_finding(&m, &["--json", "--check", self.check]);
        self.assert_readable_and_discreet(&m);
        self.assert_fix(&m);
    }

    fn doctor(&self, m: &Machine, args: &[&str]) -> Output {
        m.command("").arg("doctor").args(self.args).args(args).run()
    }

    fn assert_one_finding(&self, m: &Machine, args: &[&str]) {
        let output = self.doctor(m, args);
        let mut findings = findings_of(&output);
        findings.retain(|finding| finding["check"] != self.beside);
        let [finding] = findings.as_slice() else {
            panic!("expected exactly one finding\n{output}")
        };
        assert_eq!(finding["check"], self.check, "{output}");
        let mut location = slashed(finding["path"].as_str().unwrap());
        if let Some(line) = finding["line"].as_u64() {
            location += &format!(":{line}");
        }
        assert!(location.ends_with(self.at), "not at {}\n{output}", self.at);
        assert_eq!(finding["fix"] == "safe", self.is_fixed, "{output}");
        let exit_code = if finding["severity"] == "note" { 0 } else { 1 };
        output.says(self.says).code(exit_code);
    }

    fn assert_readable_and_discreet(&self, m: &Machine) {
        let output = self.doctor(m, &[]).says(self.check).says("fix: ");
        for line in output.stdout.lines() {
            let is_unbreakable =
                line.contains(['/', MAIN_SEPARATOR, '`']) || line.contains("memroute ");
            assert!(
                line.chars().count() <= 80 || is_unbreakable,
                "a line is too long\n{output}"
            );
        }
        for format in ["--json", "--all"] {
            self.doctor(m, &["--client", "acme", format])
                .never_says("globex")
                .never_says(SHOP)
                .never_says("-shop");
        }
    }

    fn assert_fix(&self, m: &Machine) {
        let nothing = BTreeSet::new();
        let before = m.snapshot();
        self.doctor(m, &["--fix", "--dry-run"]);
        assert!(m.snapshot() == before, "the dry run changed something");

        let output = self.doctor(m, &["--fix"]);
        let after = m.snapshot();
        if !self.is_fixed {
            assert_eq!(changed(&before, &after), nothing, "{output}");
            return;
        }
        assert_ne!(changed(&before, &after), nothing, "{output}");
        output.ok().says("Nothing else to fix.");
        self.doctor(m, &["--fix"]).ok().says("No problems found.");
        assert_eq!(changed(&after, &m.snapshot()), nothing, "a second fix");
        m.memroute("", &["undo"]).ok();
        assert_eq!(changed(&before, &m.snapshot()), nothing, "after undo");
    }
}

/// Returns the files that differ, except memroute's locks and its link to itself.
fn changed(from: &Snapshot, to: &Snapshot) -> BTreeSet<PathBuf> {
    let is_plumbing = |path: &Path| {
        path.ends_with("bin/memroute")
            || path
                .extension()
                .is_some_and(|extension| extension == "lock")
    };
    let differs = |path: &&PathBuf| from.get(*path) != to.get(*path) && !is_plumbing(path);
    from.keys()
        .chain(to.keys())
        .filter(differs)
        .cloned()
        .collect()
}
