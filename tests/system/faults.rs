//! Every changing command, stopped at each of its writes. `sync` has a simulation of its own.

use std::path::Path;

use serde_json::json;

use crate::installed;
use crate::support::{LOCAL, Machine, OVERRIDE, Output, Run, Snapshot};

/// Each leaves a different state behind: nothing written, all but the rename, and so on.
const WRITES: [&str; 8] = ["write", "fdatasync", "linkat", "renameat", "rename", "unlink", "mkdir", "rmdir"];

struct Scenario {
    m: Machine,
    args: Vec<&'static str>,
    before: Snapshot,
    after: Snapshot,
}

impl Scenario {
    fn new(prepare: &[&str], command: &'static str) -> Self {
        let m = Machine::new();
        m.worktree(m.repo_with_remote("api", "https://git.invalid/acme/api"), "api-fix");
        m.write_json(m.path("api").join(LOCAL), &json!({ "env": { OVERRIDE: m.path("by-hand/acme") } }));
        m.save_note("by-hand/acme", "old", "from before");
        m.save_note(m.default_folder("api"), "stranded", "saved since");
        m.save_note("loose", "found", "in a folder");
        m.routed("shop", "zebra");
        m.repo_with_remote("shop-2", "https://git.invalid/team/shop");
        m.save_note(m.store().join("zebra"), "theirs", "a fact");
        for line in prepare {
            m.memroute("", &line.split(' ').collect::<Vec<_>>()).ok();
        }
        // `undo` must find the command under test, and no earlier one.
        if command != "undo" {
            std::fs::remove_dir_all(m.state().join("journal")).unwrap();
        }
        m.program(installed("cp"), "").arg("-a").arg(m.home()).arg(m.outside("saved")).run().ok();
        let (args, before): (Vec<_>, _) = (command.split(' ').collect(), comparable(&m));
        m.memroute("", &args).ok();
        let after = comparable(&m);
        assert_ne!(before, after, "{command} changes nothing");
        Self { m, args, before, after }
    }

    fn reset(&self) {
        let m = &self.m;
        std::fs::remove_dir_all(m.home()).unwrap();
        m.program(installed("cp"), m.outside("")).args(&["-a", "saved", "home"]).run().ok();
    }

    /// Runs the command after a reset, and says whether the fault struck.
    fn strike(&self, call: &str, fault: &str) -> bool {
        self.reset();
        let log = self.m.outside("strace.log");
        let tracer = self.m.program(installed("strace"), "").arg("-o").arg(&log);
        let inject = [format!("--trace=?{call}"), format!("--inject=?{call}:{fault}")];
        let output = tracer.args(&[&inject[0], &inject[1], "memroute"]).args(&self.args).run();
        self.check_whole(&output, &inject[1]);
        ["INJECTED", "killed by"].iter().any(|mark| self.m.read(&log).contains(mark))
    }

    /// Every file is as before or as after, and every note is somewhere.
    fn check_whole(&self, output: &Output, fault: &str) {
        assert_ne!(output.exit_code, Some(101), "{fault}\n{output}");
        let now = comparable(&self.m);
        for (path, content) in now.iter().filter(|(path, _)| !is_staged(path)) {
            let known = [&self.before, &self.after].iter().any(|it| it.get(path) == Some(content));
            assert!(known || path.ends_with("memroute.json"), "{fault}: {path:?} is torn: {content}\n{output}");
        }
        let everything = self.m.snapshot();
        for note in self.before.values().filter(|content| content.starts_with("---\nname:")) {
            assert!(everything.values().any(|it| it == note), "{fault}: lost {note}\n{output}");
        }
    }

    fn check_recovery(&self, by_undo: bool, fault: &str) {
        let by_undo = by_undo && self.args != ["undo"];
        let finished = comparable(&self.m) == self.after;
        let output = match by_undo {
            true => self.m.memroute("", &["undo"]),
            false if finished => return,
            false => self.m.memroute("", &self.args),
        };
        let (now, wanted) = (comparable(&self.m), if by_undo { &self.before } else { &self.after });
        let differs = |path: &&std::path::PathBuf| now.get(*path) != wanted.get(*path);
        let wrong: Vec<_> = now.keys().chain(wanted.keys()).filter(differs).map(|path| (path, now.get(path))).collect();
        assert!(wrong.is_empty(), "after {fault}: {wrong:#?}\n{output}");
    }

    fn survives_every_fault(&self) {
        let mut struck = 0;
        for call in WRITES {
            for nth in 1.. {
                let faults = [format!("signal=KILL:when={nth}"), format!("error=ENOSPC:when={nth}+")];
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
        for folder in [m.home(), m.path("api"), m.path("shop"), m.store(), m.state(), m.path(".claude")] {
            self.reset();
            let mount = installed("mount");
            let script = format!(
                r#"{mount:?} -n --bind "$0" "$0" && {mount:?} -n -o remount,ro,bind "$0" || exit 99; cd && exec memroute "$@""#
            );
            let run: Run = m.program(installed("unshare"), "").args(&["-rm", "sh", "-c", &script]).arg(&folder);
            let output = run.args(&self.args).run();
            assert!(matches!(output.exit_code, Some(0..=2)) && !output.stderr.contains("unshare"), "{output}");
            self.check_whole(&output, "read-only");
            self.check_recovery(false, &format!("a read-only {folder:?}"));
        }
    }

    fn survives_a_twin(&self) {
        if self.args == ["undo"] {
            return;
        }
        self.reset();
        std::thread::scope(|scope| drop([(); 3].map(|()| scope.spawn(|| self.m.memroute("", &self.args)))));
        assert_eq!(comparable(&self.m), self.after);
    }
}

fn comparable(m: &Machine) -> Snapshot {
    let mut files = m.user_files();
    // Git refreshes these whenever it looks.
    files.retain(|path, _| !path.ends_with("index"));
    files
}

/// The copy that an atomic write puts beside its file for an instant.
fn is_staged(path: &Path) -> bool {
    memroute::fs::staged_for(&path.file_name().unwrap().to_string_lossy()).is_some()
}

macro_rules! survive {
    ($($name:ident: $prepare:expr => $command:expr;)*) => {$(
        #[test]
        fn $name() {
            Scenario::new(&$prepare, $command).survives_every_fault();
        }
    )*};
}

const ASSIGN: &str = "assign acme api --yes";

survive! {
    assign: [] => ASSIGN;
    assign_elsewhere: [] => "assign acme shop --yes";
    unassign: [ASSIGN] => "unassign api";
    undo: [ASSIGN] => "undo";
    init_store: ["client remove zebra --yes"] => "init --store by-hand";
    store_move: [] => "store move vault";
    hooks_install: [] => "hooks install";
    hooks_uninstall: ["hooks install"] => "hooks uninstall";
    client_add: [] => "client add acme";
    client_rename: [] => "client rename zebra Zebra";
    client_remove: [] => "client remove zebra --yes";
    notes_move: ["client add acme"] => "notes move theirs acme --from zebra";
    notes_import: [] => "notes import loose zebra --yes";
    rule_add: [] => "rule add git.invalid/zebra/* zebra";
    doctor_fix: [ASSIGN] => "doctor --fix shop-2";
}
