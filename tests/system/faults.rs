//! Every changing command, stopped at each of its writes.

use std::path::Path;

use memroute::store::MemoryFolder;
use serde_json::json;

use crate::installed;
use crate::support::{LOCAL, Machine, OVERRIDE, Output, Run, Snapshot};

/// Each leaves a different state behind: nothing written, all but the rename, and so on.
const WRITES: [&str; 8] = [
    "write",
    "fsync",
    "renameat2",
    "rename",
    "unlink",
    "unlinkat",
    "mkdir",
    "rmdir",
];

/// How to get on after a fault.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// By `undo`, or by running the command again.
    BackOrOn,
    On,
    /// The command ends in a sync, so afterwards the remote must have the notes.
    OnToTheRemote,
}

const REMOTE: &str = "remote.git";

struct Scenario {
    m: Machine,
    way: Way,
    args: Vec<&'static str>,
    before: Snapshot,
    after: Snapshot,
}

impl Scenario {
    fn new(prepare: &[&str], command: &'static str, way: Way) -> Self {
        let m = Machine::new();
        m.worktree(
            m.repo_with_remote("api", "https://git.invalid/acme/api"),
            "api-fix",
        );
        m.write_json(
            m.path("api").join(LOCAL),
            &json!({ "env": { OVERRIDE: m.path("by-hand/acme") } }),
        );
        m.save_note("by-hand/acme", "old", "from before");
        m.save_note(m.default_folder("api"), "stranded", "saved since");
        m.save_note("loose", "found", "in a folder");
        m.routed("shop", "zebra");
        m.repo_with_remote("shop-2", "https://git.invalid/team/shop");
        m.save_note(m.store().join("zebra"), "theirs", "a fact");
        m.git("", &["init", "--quiet", "--bare", "--template=", REMOTE]);
        for line in prepare {
            match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
                ["converse"] => converse(&m),
                ["save", name, fact] => drop(m.save_note(m.store().join("zebra"), name, fact)),
                ["push", name, fact] => push_from_elsewhere(&m, name, fact),
                _ => drop(m.memroute("", &line.split(' ').collect::<Vec<_>>()).ok()),
            }
        }
        // `undo` must find the command under test, and no earlier one.
        if command != "undo" {
            std::fs::remove_dir_all(m.state().join("journal")).unwrap();
        }
        m.program(installed("cp"), "")
            .arg("-a")
            .arg(m.home())
            .arg(m.outside("saved"))
            .run()
            .ok();
        let args: Vec<_> = command.split(' ').collect();
        let before = comparable(&m, &args);
        m.memroute("", &args).ok();
        let after = comparable(&m, &args);
        assert!(
            before != after || way == Way::OnToTheRemote,
            "{command} changes nothing"
        );
        Self {
            m,
            way,
            args,
            before,
            after,
        }
    }

    fn reset(&self) {
        let m = &self.m;
        std::fs::remove_dir_all(m.home()).unwrap();
        m.program(installed("cp"), m.outside(""))
            .args(&["-a", "saved", "home"])
            .run()
            .ok();
    }

    /// Runs the command after a reset, and says whether the fault struck.
    fn strike(&self, call: &str, fault: &str) -> bool {
        self.reset();
        let log = self.m.outside("strace.log");
        let tracer = self.m.program(installed("strace"), "").arg("-o").arg(&log);
        let inject = [
            format!("--trace=?{call}"),
            format!("--inject=?{call}:{fault}"),
        ];
        let output = tracer
            .args(&[&inject[0], &inject[1], "memroute"])
            .args(&self.args)
            .run();
        self.check_whole(&output, &inject[1]);
        ["INJECTED", "killed by"]
            .iter()
            .any(|mark| self.m.read(&log).contains(mark))
    }

    /// Every file is as before or as after, and every note is somewhere.
    fn check_whole(&self, output: &Output, fault: &str) {
        assert_ne!(output.exit_code, Some(101), "{fault}\n{output}");
        let now = comparable(&self.m, &self.args);
        for (path, content) in now.iter().filter(|(path, _)| !is_staged(path)) {
            let is_whole = [&self.before, &self.after]
                .iter()
                .any(|files| files.get(path) == Some(content));
            // A purge sets the notes aside before it deletes them.
            let is_set_aside = self.m.path(path).starts_with(self.m.state())
                && self.before.values().any(|known| known == content);
            assert!(
                is_whole || is_set_aside || path.ends_with("memroute.json"),
                "{fault}: {path:?} is torn: {content}\n{output}"
            );
        }
        let everything = self.m.snapshot();
        let is_kept = |note: &&String| self.after.values().any(|known| known == *note);
        for note in self
            .before
            .values()
            .filter(|content| content.starts_with("---\nname:"))
            .filter(is_kept)
        {
            assert!(
                everything.values().any(|known| known == note),
                "{fault}: lost {note}\n{output}"
            );
        }
    }

    fn check_recovery(&self, by_undo: bool, fault: &str) {
        let by_undo = by_undo && self.way == Way::BackOrOn;
        let mut files = comparable(&self.m, &self.args);
        files.retain(|path, _| !is_staged(path));
        let output = if by_undo {
            self.m.memroute("", &["undo"])
        } else if files == self.after && self.way != Way::OnToTheRemote {
            // Any changing command clears away what is staged, even one that finds nothing to do.
            self.m.memroute("", &["unassign", "loose"])
        } else {
            self.m.memroute("", &self.args)
        };
        let (now, wanted) = (
            comparable(&self.m, &self.args),
            if by_undo { &self.before } else { &self.after },
        );
        let differs = |path: &&std::path::PathBuf| now.get(*path) != wanted.get(*path);
        let wrong: Vec<_> = now
            .keys()
            .chain(wanted.keys())
            .filter(differs)
            .map(|path| (path, now.get(path)))
            .collect();
        assert!(wrong.is_empty(), "after {fault}: {wrong:#?}\n{output}");
        if self.way == Way::OnToTheRemote {
            let (sent, live) = (
                self.m.files_on(REMOTE),
                MemoryFolder::list(&self.m.store().join("zebra")).unwrap(),
            );
            assert!(sent.contains("theirs.md"), "after {fault}\n{output}");
            assert!(
                live.files().all(|file| sent.contains(&file.name)),
                "after {fault}: {sent}\n{output}"
            );
        }
    }

    fn survives_every_fault(&self) {
        let mut struck = 0;
        for call in WRITES {
            for nth in 1.. {
                let faults = [
                    format!("signal=KILL:when={nth}"),
                    format!("error=ENOSPC:when={nth}+"),
                ];
                // The two ways back take turns, and each meets both faults.
                let by_undo = [nth % 2 == 0, nth % 2 == 1];
                let hit = |(fault, by_undo): (&String, bool)| {
                    let hit = self.strike(call, fault);
                    self.check_recovery(by_undo, &format!("{call} {fault}"));
                    hit
                };
                if !faults.iter().zip(by_undo).all(hit) {
                    break;
                }
                struck += 1;
            }
        }
        assert!(struck >= 4, "only {struck} faults struck");
        self.survives_read_only_folders();
        self.survives_a_twin();
    }

    fn survives_read_only_folders(&self) {
        let m = &self.m;
        for folder in [
            m.home(),
            m.path("api"),
            m.path("shop"),
            m.store(),
            m.state(),
            m.path(".claude"),
        ] {
            self.reset();
            let mount = installed("mount");
            let script = format!(
                r#"{mount:?} -n --bind "$0" "$0" && {mount:?} -n -o remount,ro,bind "$0" || exit 99; cd && exec memroute "$@""#
            );
            let run: Run = m
                .program(installed("unshare"), "")
                .args(&["-rm", "sh", "-c", &script])
                .arg(&folder);
            let output = run.args(&self.args).run();
            assert!(
                matches!(output.exit_code, Some(0..=2)) && !output.stderr.contains("unshare"),
                "{output}"
            );
            self.check_whole(&output, "read-only");
            self.check_recovery(false, &format!("a read-only {folder:?}"));
        }
    }

    fn survives_a_twin(&self) {
        // Each run of these goes one step further back.
        if matches!(self.args[..], ["undo"] | ["notes", "restore", _]) {
            return;
        }
        self.reset();
        std::thread::scope(|scope| {
            drop([(); 3].map(|()| scope.spawn(|| self.m.memroute("", &self.args))))
        });
        assert_eq!(comparable(&self.m, &self.args), self.after);
    }
}

fn push_from_elsewhere(m: &Machine, name: &str, fact: &str) {
    let clone = m.outside("clone");
    m.git("", &["clone", "--quiet", REMOTE, &m.text_path(&clone)]);
    m.save_note(clone.join("zebra"), name, fact);
    for args in [
        &["add", "."][..],
        &["commit", "--quiet", "--message", "Note"],
        &["push", "--quiet"],
    ] {
        m.git(&clone, args);
    }
}

/// The user's files, the notes, and the part of the machine state that is the user's word.
fn comparable(m: &Machine, args: &[&str]) -> Snapshot {
    let state = m.state().strip_prefix(m.home()).unwrap().to_owned();
    let is_chosen = |path: &Path| {
        path.starts_with(state.join("removed"))
            || path.ends_with("preferences.json")
            || path.ends_with("allowed.json")
    };
    let mut files = m.user_files();
    files.extend(m.snapshot().into_iter().filter(|(path, _)| is_chosen(path)));
    // Commits differ from run to run, and git refreshes an index whenever it looks.
    let is_gits = |path: &Path| {
        path.starts_with(REMOTE)
            || [".git", ".new-.git"]
                .iter()
                .any(|name| m.path(path).starts_with(m.store().join(name)))
    };
    files.retain(|path, _| !is_gits(path) && !path.ends_with("index"));
    for (path, content) in &mut files {
        if path.ends_with("memroute.json") {
            *content = steady_part_of_manifest(content);
        }
    }
    // Notes on their way in pass through sync's workspace.
    if args == ["sync"] {
        files.retain(|path, _| !m.path(path).starts_with(m.store().join(".memroute")));
    }
    files
}

/// The manifest without what differs from run to run: the time of a purge, and the laptops. Each
/// reset copies the data folder, which makes it a new laptop.
fn steady_part_of_manifest(text: &str) -> String {
    let mut manifest: serde_json::Value = serde_json::from_str(text).unwrap();
    manifest.as_object_mut().unwrap().remove("laptops");
    for client in manifest["clients"].as_object_mut().unwrap().values_mut() {
        if let Some(time) = client.get_mut("purged") {
            *time = json!(true);
        }
    }
    manifest.to_string()
}

/// Writes what Claude Code keeps of one conversation in `shop`, and a prompt from elsewhere.
fn converse(m: &Machine) {
    let id = "00000001-0000-4000-8000-000000000000";
    let shop = m.text_path("shop");
    let transcript = m
        .default_folder("shop")
        .with_file_name(format!("{id}.jsonl"));
    m.write(
        transcript,
        json!({ "cwd": shop, "slug": "plan" }).to_string(),
    );
    m.write(".claude/plans/plan.md", "a plan");
    m.write(format!(".claude/file-history/{id}/copy@v1"), "a copy");
    let prompts = [
        json!({ "project": shop, "sessionId": id }),
        json!({ "project": m.text_path("loose") }),
    ];
    m.write(
        ".claude/history.jsonl",
        format!("{}\n{}\n", prompts[0], prompts[1]),
    );
    m.write_json(".claude.json", &json!({ "projects": { shop: {} } }));
}

/// The copy that an atomic write puts beside its file for an instant.
pub fn is_staged(path: &Path) -> bool {
    path.file_name()
        .unwrap()
        .to_string_lossy()
        .starts_with(".memroute-")
}

macro_rules! survive {
    ($way:ident: $($name:ident: $prepare:expr => $command:expr;)*) => {$(
        #[test]
        fn $name() {
            Scenario::new(&$prepare, $command, Way::$way).survives_every_fault();
        }
    )*};
}

const ASSIGN: &str = "assign acme api --yes";

survive! {
    BackOrOn:
    assign: [] => ASSIGN;
    assign_elsewhere: [] => "assign acme shop --yes";
    unassign: [ASSIGN] => "unassign api";
    init_store: ["client remove zebra --yes"] => "init --store by-hand";
    unassign_with_notes: [ASSIGN] => "unassign api --restore-notes";
    uninstall: [ASSIGN, "hooks install"] => "uninstall --yes";
    store_move: [] => "store move vault";
    hooks_install: [] => "hooks install";
    hooks_uninstall: ["hooks install"] => "hooks uninstall";
    client_add: [] => "client add acme";
    client_rename: [] => "client rename zebra Zebra";
    client_remove: [] => "client remove zebra --yes";
    notes_move: ["client add acme"] => "notes move theirs acme --from zebra";
    notes_import: [] => "notes import loose zebra --yes";
    rule_add: [] => "rule add git.invalid/zebra/* zebra";
    rule_remove: ["rule add git.invalid/zebra/* zebra"] => "rule remove git.invalid/zebra/*";
    doctor_fix: [ASSIGN] => "doctor --fix shop-2";
    doctor_accept: [] => "doctor --accept override-alone api";
    doctor_reopen: ["doctor --accept override-alone api"] => "doctor --reopen override-alone api";
    notes_restore: ["sync", "save theirs edited", "sync"] => "notes restore theirs";
    notes_resolve: ["save theirs.clash-0123abcd another"] => "notes resolve theirs --keep both";
    notes_allow: ["save login The password is Tr0ub4dor"] => "notes allow login";
}

survive! {
    On:
    undo: [ASSIGN] => "undo";
    client_export: [] => "client export zebra";
    client_purge: [] => "client remove zebra --purge --yes";
    client_purge_with_transcripts: ["converse"] => "client remove zebra --purge --transcripts --yes";
    removed_client_purge: ["client remove zebra --yes"] => "client remove zebra --purge --yes";
}

survive! {
    OnToTheRemote:
    init_remote: [] => "init --remote remote.git";
    sync: ["init --remote remote.git", "push incoming from afar", "save outgoing from here"] => "sync";
    client_add_remote: [] => "client add zebra --remote remote.git --yes";
}
