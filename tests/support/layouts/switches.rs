//! What turns memory off, or gives every project the same default folder.

use super::*;

const DISABLE: &str = "CLAUDE_CODE_DISABLE_AUTO_MEMORY";

const SAFE_MODE: &str = "CLAUDE_CODE_SAFE_MODE";
const DIR_NAME: &str = "CLAUDE_CODE_PROJECT_DIR_NAME";

/// A layout with a config folder of its own, which the name of the project folder needs.
fn named_dir(name: &str) -> Layout {
    layout(format!("project folder name: {name}"))
        .shell("CLAUDE_CONFIG_DIR", "$HOME/work")
        .gives(default_in("work", "app"))
}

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
        layout("safe mode in the shell")
            .shell(SAFE_MODE, "1")
            .since(145, Memory::Off),
        layout("safe mode in user, with memory forced on")
            .user(env(SAFE_MODE, "1"))
            .shell(DISABLE, "0")
            .since(145, Memory::Off),
        layout("safe mode in local")
            .local(env(SAFE_MODE, "1"))
            .since(145, Memory::Off)
            .since(250, default_of("app")),
        named_dir("in the shell")
            .shell(DIR_NAME, "all_of-it")
            .since(211, folder("work/projects/all_of-it/memory")),
        named_dir("with a route")
            .shell(DIR_NAME, "all")
            .local(route("$HOME/a"))
            .gives(folder("a")),
        named_dir("with a dot").shell(DIR_NAME, "a.b"),
        named_dir("of 65 letters").shell(DIR_NAME, &"a".repeat(65)),
        named_dir("in user").file("work/settings.json", env(DIR_NAME, "all")),
        layout("project folder name: with no config folder").shell(DIR_NAME, "all"),
        layout("a committed relative setting").project(setting("./memory")),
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
