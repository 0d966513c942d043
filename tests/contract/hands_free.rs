//! Notes travel between laptops with no command typed.

use crate::api::ToolCall;
use crate::claude::Claude;
use crate::releases;
use crate::support::Machine;

fn on_two_laptops(test: impl Fn(&Machine, &Claude, &Claude, &str)) {
    for release in releases::oldest_and_newest() {
        // Claude Code gets a private `/tmp`, in which the other laptop's folders are missing.
        let server = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let (a, b) = (Machine::new(), Machine::new());
        let remote = a.bare_remote(server.path().to_str().unwrap());
        for laptop in [&a, &b] {
            laptop.routed("api", "acme");
            laptop.memroute("", &["init", "--remote", &remote]).ok();
            laptop.memroute("", &["hooks", "install"]).ok();
        }
        test(
            &a,
            &Claude::install(&a, release),
            &Claude::install(&b, release),
            &remote,
        );
        b.await_background(|| true);
    }
}

#[test]
fn a_note_saved_on_one_laptop_reaches_the_first_request_on_the_other() {
    on_two_laptops(|a, on_a, on_b, remote| {
        let folder = a.store().join("acme");
        let save = [
            ToolCall::write(folder.join("handoff.md"), "Step 3 is next."),
            ToolCall::write(
                folder.join("MEMORY.md"),
                "- [Handoff](handoff.md) — finish the migration\n",
            ),
        ];
        on_a.prompt("api", &save).succeeded(&[true, true]);
        a.await_background(|| a.files_on(remote).contains("acme/MEMORY.md"));
        assert!(
            on_b.prompt("api", &[]).requests[0].contains("finish the migration"),
            "{}",
            on_b.version
        );
    });
}

#[test]
fn eight_windows_in_worktrees_lose_nothing() {
    on_two_laptops(|a, on_a, on_b, remote| {
        let worktrees: Vec<_> = (0..8)
            .map(|at| a.worktree("api", format!("api-{at}")))
            .collect();
        a.memroute("api", &["assign", "acme"]).ok();
        std::thread::scope(|scope| {
            for (at, worktree) in worktrees.iter().enumerate() {
                let save = ToolCall::write(
                    a.store().join(format!("acme/note{at}.md")),
                    &format!("fact {at}"),
                );
                scope.spawn(move || on_a.prompt(worktree, &[save]).succeeded(&[true]));
            }
        });
        a.await_background(|| a.files_on(remote).matches("acme/note").count() == 8);
        let read = on_b.prompt_with(
            on_b.command("api").arg("--allowedTools=Bash"),
            &[ToolCall::bash("memroute notes search fact")],
        );
        assert_eq!(
            read.results[0].text.lines().count(),
            8,
            "{:?}",
            read.results
        );
    });
}
