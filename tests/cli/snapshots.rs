//! The whole output of every command, with stdout, stderr and the exit code apart.
//!
//! `INSTA_UPDATE=always cargo test --test cli snapshots` records them again, on Linux. Read the diff.

use std::fmt::Write;
use std::sync::LazyLock;

use memroute::route::status::ROOT_ONLY_ON_WINDOWS;
use regex::Regex;

use crate::support::{LOCAL, Machine, as_on_linux, slashed};

const API: &str = "work/acme/api";
const STORE_REMOTE: &str = "git@example.com:you/notes.git";

/// The parts of an output that differ from run to run, and what stands for each.
static VOLATILE: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(\.\d+)?Z?", "[TIME]"),
        (r"\d{4}-\d\d-\d\d", "[DATE]"),
        (r"laptop-[0-9a-f]{6}", "[LAPTOP]"),
        (r"\b([0-9a-f]{8}|[0-9a-f]{12}|[0-9a-f]{40})\b", "[ID]"),
    ]
    .into_iter()
    .map(|(pattern, placeholder)| (Regex::new(pattern).unwrap(), placeholder))
    .collect()
});

/// A record of commands and all that they printed.
struct Transcript {
    name: &'static str,
    text: String,
}

impl Transcript {
    fn new(name: &'static str) -> Self {
        Self {
            name,
            text: String::new(),
        }
    }

    /// Runs each line as the arguments of `memroute`, in the folder `dir`.
    fn run(&mut self, machine: &Machine, dir: &str, lines: &[&str]) {
        let root = slashed(machine.path(machine.outside("")));
        let root_slug = root.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        for line in lines {
            let words = shlex::split(line).unwrap();
            let args: Vec<&str> = words.iter().map(String::as_str).collect();
            let output = machine.memroute(dir, &args);

            let mut entry = format!("~/{dir}$ memroute {line}\n");
            for (stream, text) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
                if !text.is_empty() {
                    write!(entry, "--- {stream}\n{text}").unwrap();
                }
            }
            writeln!(entry, "--- exit code {}\n", output.exit_code.unwrap()).unwrap();

            entry = as_on_linux(&entry)
                .replace(&as_on_linux(&root), "[ROOT]")
                .replace(&root_slug, "[ROOT]");
            for (pattern, placeholder) in VOLATILE.iter() {
                entry = pattern.replace_all(&entry, *placeholder).into_owned();
            }
            self.text += &entry;
        }
    }

    #[track_caller]
    fn assert_unchanged(self) {
        if !cfg!(target_os = "linux") {
            return self.assert_same_words();
        }
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(self.name, self.text);
        });
    }

    /// Compares word by word, since paths of another length move the line ends and the columns.
    #[track_caller]
    fn assert_same_words(self) {
        let file = format!(
            "{}/tests/cli/snapshots/{}.snap",
            env!("CARGO_MANIFEST_DIR"),
            self.name
        );
        let snapshot = std::fs::read_to_string(file).unwrap();
        let (_header, recorded) = snapshot.split_once("\n---\n").unwrap();
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let shown = words(&self.text)
            .replace(&format!(" note: {ROOT_ONLY_ON_WINDOWS}"), "")
            .replace("memroute.exe", "memroute");
        let recorded = words(recorded);
        let [recorded, shown] = [recorded, shown].map(|text| text.replace(" --- ", "\n--- "));
        assert!(
            recorded == shown,
            "{}",
            similar::TextDiff::from_lines(&recorded, &shown)
                .unified_diff()
                .context_radius(0)
        );
    }
}

/// Three repos of two clients, of which none is assigned.
fn new_laptop() -> Machine {
    let m = Machine::new();
    m.fake_claude("2.1.358");
    m.serve_ssh_from(m.outside("server"));
    for repo in ["acme/api", "acme/web", "globex/shop"] {
        m.repo_with_remote(
            format!("work/{repo}"),
            &format!("git@github.com:{repo}.git"),
        );
    }
    m
}

/// The same, with one repo of each client assigned, and two notes for acme.
fn used_laptop() -> Machine {
    let m = new_laptop();
    m.memroute(API, &["assign", "acme"]).ok();
    m.memroute("work/globex/shop", &["assign", "globex"]).ok();
    m.save_note(m.store().join("acme"), "deploy", "Deploy to staging first.");
    m.save_note(m.store().join("acme"), "oncall", "Ask the team on call.");
    m
}

#[test]
fn help() {
    let mut transcript = Transcript::new("help");
    transcript.run(&Machine::new(), "", &["--help", "asign", "assign"]);
    transcript.assert_unchanged();
}

#[test]
fn assign_and_undo() {
    let m = new_laptop();
    m.save_note(m.default_folder(API), "deploy", "Deploy to staging first.");
    let mut transcript = Transcript::new("assign_and_undo");
    transcript.run(
        &m,
        API,
        &[
            "assign acme --dry-run",
            "assign acme",
            "assign acme",
            "assign globex",
            "assign globex --yes",
            "undo --list",
            "undo --list --json",
            "undo",
            "unassign",
            "unassign",
        ],
    );
    transcript.assert_unchanged();
}

#[test]
fn setup_and_uninstall() {
    let m = new_laptop();
    m.repo_with_remote("work/portal", "git@github.com:initech/portal.git");
    for repo in [API, "work/globex/shop", "work/portal"] {
        m.save_note(m.default_folder(repo), "deploy", "Deploy to staging first.");
    }
    let mut transcript = Transcript::new("setup_and_uninstall");
    transcript.run(
        &m,
        "",
        &[
            "setup --dry-run",
            "setup --yes",
            "setup --yes",
            "uninstall",
            "uninstall --yes",
        ],
    );
    transcript.assert_unchanged();
}

#[test]
fn status() {
    let m = used_laptop();
    let forms = [
        "status",
        "status --verbose",
        "status --short",
        "status --json",
    ];
    let mut transcript = Transcript::new("status");
    transcript.run(&m, API, &forms);
    transcript.run(&m, "work/acme/web", &forms);
    m.write(
        m.path("work/globex/shop").join(LOCAL),
        m.read(m.path(API).join(LOCAL)),
    );
    transcript.run(&m, "work/globex/shop", &forms);
    transcript.run(&m, API, &["verify", "verify --json"]);
    transcript.assert_unchanged();
}

#[test]
fn doctor() {
    let m = used_laptop();
    let mut transcript = Transcript::new("doctor");
    transcript.run(&m, "", &["doctor work"]);
    m.repo_with_remote("work/acme/api-2", "git@github.com:acme/api.git");
    m.save_note(m.default_folder(API), "late", "Saved without the route.");
    let loose = m.write(m.store().join("acme/loose.md"), "Not in the index.\n");
    let loose = slashed(loose.strip_prefix(m.home()).unwrap()).replace(' ', "\\ ");
    transcript.run(
        &m,
        "",
        &[
            "doctor",
            "doctor --json",
            "doctor --client globex",
            "doctor --explain note-unindexed",
            &format!("doctor --accept note-unindexed {loose}"),
            &format!("doctor --reopen note-unindexed {loose}"),
            "doctor --fix --dry-run",
            "doctor --fix",
        ],
    );
    transcript.assert_unchanged();
}

#[test]
fn rules_and_hooks() {
    let mut transcript = Transcript::new("rules_and_hooks");
    transcript.run(
        &used_laptop(),
        "",
        &[
            "rule list",
            "rule add 'github.com/acme/*' acme",
            "rule add '~/work/globex/**' globex",
            "rule list",
            "rule list --json",
            "rule remove 'github.com/acme/*'",
            "rule remove 'github.com/acme/*'",
            "hooks install",
            "hooks install",
            "hooks uninstall",
        ],
    );
    transcript.assert_unchanged();
}

#[test]
fn clients() {
    let mut transcript = Transcript::new("clients");
    transcript.run(
        &used_laptop(),
        "",
        &[
            "list",
            "list --json",
            "client add initech",
            "client rename initech 'Initech GmbH'",
            "client export acme",
            "client set acme --account you@acme.example",
            "client report acme",
            "client report acme --json",
            "client remove globex",
            "client remove globex --yes",
            "client remove acme --purge --allow-delete --yes",
            "store move memory",
        ],
    );
    transcript.assert_unchanged();
}

#[test]
fn notes() {
    let m = used_laptop();
    m.save_note("loose", "billing", "Invoices go out on Mondays.");
    let mut transcript = Transcript::new("notes");
    transcript.run(
        &m,
        API,
        &[
            "notes list",
            "notes list --json",
            "notes list --all",
            "notes search staging",
            "notes search staging --json",
            "notes search nowhere",
            "notes share oncall.md --yes",
            "notes unshare oncall.md",
            "notes move oncall.md globex",
            "notes import ~/loose acme --yes",
        ],
    );
    transcript.assert_unchanged();
}

#[test]
fn sync() {
    let first = used_laptop();
    let second = new_laptop();
    second.serve_ssh_from(first.outside("server"));
    let join = format!("init --remote {STORE_REMOTE}");
    let mut transcript = Transcript::new("sync");
    transcript.run(&first, "", &["sync", &join]);
    transcript.run(&second, "", &[&join]);

    for (laptop, fact) in [(&first, "Deploy on Mondays."), (&second, "Never deploy.")] {
        let note = laptop.store().join("acme/deploy.md");
        let edited = laptop.read(&note).replace("Deploy to staging first.", fact);
        laptop.write(note, edited);
    }
    transcript.run(&first, "", &["sync --dry-run", "sync"]);
    transcript.run(
        &second,
        "",
        &[
            "sync",
            "notes resolve",
            "notes resolve --json",
            "notes resolve deploy.md --keep original",
        ],
    );

    let secret = ["password: S3cret", "Pw99"].concat();
    first.save_note(first.store().join("acme"), "login", &secret);
    std::fs::remove_file(first.store().join("acme/oncall.md")).unwrap();
    transcript.run(
        &first,
        API,
        &[
            "sync",
            "notes allow login.md",
            "notes restore oncall.md",
            "sync --json",
            "laptop name desk",
            "laptop list",
            "laptop list --json",
            "notes log acme --limit 1",
            "notes log acme --limit 1 --json",
            "client add acme --remote git@example.com:acme/notes.git --yes",
        ],
    );
    transcript.assert_unchanged();
}
