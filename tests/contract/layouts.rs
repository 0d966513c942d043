//! Holds the real Claude Code to the table of layouts.

use std::io::{Write, stderr};

use crate::claude::{self, Claude, on_every_version};
use crate::releases;
use crate::support::layouts::{self, LOCAL, route};

#[test]
fn claude_code_agrees_with_every_layout() {
    let mut table = layouts::all();
    if !claude::sees_scratch_managed_settings() {
        // Written past the test harness's capture, since a passing test's output is not shown.
        writeln!(
            stderr(),
            "unchecked: the layouts with managed settings need a mount namespace"
        )
        .unwrap();
        table.retain(|layout| !layout.has_managed_settings());
    }
    let releases = releases::all();
    let versions: Vec<_> = releases.iter().map(|release| &*release.version).collect();
    layouts::check(&table, &versions, |machine, version, start| {
        let release = releases
            .iter()
            .find(|release| release.version == version)
            .unwrap();
        let _claude = Claude::install(machine, release);
        claude::memory_dir(start("claude"))
    });
}

/// This is no layout, since memroute cannot see the arguments of a later start.
#[test]
fn a_route_on_the_command_line_beats_local() {
    on_every_version(|machine, claude| {
        machine.write_json(
            machine.repo("app").join(LOCAL),
            &route(&machine.text_path("a")),
        );
        let command = claude
            .command("app")
            .args(&["--settings", &route(&machine.text_path("b")).to_string()]);
        assert_eq!(claude::memory_dir(command), Ok(Some(machine.path("b"))));
    });
}
