//! What turns memory off.

use super::*;

const DISABLE: &str = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";

fn enabled(on: bool) -> Value {
    json!({ "autoMemoryEnabled": on })
}

fn commit_local(machine: &Machine) {
    machine.git("app", &["add", "--force", ".claude"]);
    machine.git("app", &["commit", "--message", "Share settings"]);
}

pub fn all() -> Vec<Layout> {
    let off = |name: &str| layout(format!("memory off: {name}")).gives(Memory::Off);
    let fence = || json!({ "permissions": { "blockReadsOutsideWorkingDirectories": true } });
    let fenced_route = || merged(route("$HOME/a"), fence());
    let mut table = vec![
        off("in a routed local").local(merged(route("$HOME/a"), enabled(false))),
        off("in project").project(enabled(false)),
        off("in user, with a route")
            .user(enabled(false))
            .local(route("$HOME/a")),
        off("by the variable in user").user(env(DISABLE, "1")),
        off("by the variable in local").local(env(DISABLE, "1")),
        off("by the variable in project").project(env(DISABLE, "1")),
        off("by the variable as a number").user(env(DISABLE, 1)),
        off("by the variable as a boolean").user(env(DISABLE, true)),
        off("by the variable, though local turns it on")
            .shell(DISABLE, "1")
            .local(enabled(true)),
        off("by CLAUDE_CODE_SIMPLE")
            .shell("CLAUDE_CODE_SIMPLE", "1")
            .local(route("$HOME/a")),
        off("in user, with a variable that means nothing")
            .user(enabled(false))
            .shell(DISABLE, "2"),
        layout("memory off in user and on in local")
            .user(enabled(false))
            .local(enabled(true)),
        layout("memory off in project and on in local")
            .project(enabled(false))
            .local(enabled(true)),
        layout("memory off in the shell and on in local's env")
            .shell(DISABLE, "1")
            .local(env(DISABLE, "0")),
        layout("the variable as 0 beats CLAUDE_CODE_SIMPLE")
            .shell(DISABLE, "0")
            .shell("CLAUDE_CODE_SIMPLE", "1"),
        layout("memory off in .claude.json").file(".claude.json", enabled(false)),
        layout("a tracked route")
            .local(route("$HOME/a"))
            .with(commit_local)
            .gives(folder("a")),
        layout("a route that blocks outside reads")
            .local(fenced_route())
            .gives(folder("a")),
        layout("a tracked route that blocks outside reads")
            .local(fenced_route())
            .with(commit_local)
            .gives(folder("a")),
    ];
    table.extend(
        ["1", "true", "YES", " on "]
            .map(|value| off(&format!("by the variable as {value:?}")).shell(DISABLE, value)),
    );
    table.extend(["", "2"].map(|value| {
        layout(format!("the variable as {value:?} means nothing")).shell(DISABLE, value)
    }));
    table.extend(["0", "False", "no", "off"].map(|value| {
        layout(format!("the variable as {value:?} beats the setting"))
            .shell(DISABLE, value)
            .user(enabled(false))
    }));
    table
}
