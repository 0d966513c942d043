//! Which key wins, in which layer.

use super::*;

pub fn all() -> Vec<Layout> {
    [single(), contests(), invalid(), managed(), config_folder()]
        .into_iter()
        .flatten()
        .collect()
}

fn single() -> Vec<Layout> {
    vec![
        layout("no settings"),
        layout("both keys in local")
            .local(route("$HOME/a"))
            .gives(folder("a")),
        layout("both keys in project")
            .project(route("$HOME/a"))
            .gives(folder("a")),
        layout("the override in local")
            .local(overriding("$HOME/a"))
            .gives(folder("a"))
            .since(251, default_of("app")),
        layout("the override in project")
            .project(overriding("$HOME/a"))
            .gives(folder("a"))
            .since(251, default_of("app")),
        layout("the override in user")
            .user(overriding("$HOME/a"))
            .gives(folder("a")),
        layout("the override in .claude.json")
            .file(".claude.json", overriding("$HOME/a"))
            .gives(folder("a")),
        layout("the override in the shell")
            .shell(OVERRIDE, "$HOME/a")
            .gives(folder("a")),
        layout("the setting in local")
            .local(setting("$HOME/a"))
            .since(157, folder("a")),
        layout("the setting in project")
            .project(setting("$HOME/a"))
            .since(157, folder("a")),
        layout("the setting in user")
            .user(setting("$HOME/a"))
            .gives(folder("a")),
        layout("the setting in .claude.json").file(".claude.json", setting("$HOME/a")),
        layout("a local file beside user").local_in(".", route("$HOME/a")),
    ]
}

fn contests() -> Vec<Layout> {
    let routed = |name: &str| {
        layout(format!("a route against {name}"))
            .local(route("$HOME/a"))
            .gives(folder("a"))
    };
    vec![
        routed("the override in the shell")
            .shell(OVERRIDE, "$HOME/b")
            .since(251, folder("b")),
        routed("the override in user")
            .user(overriding("$HOME/b"))
            .since(251, folder("b")),
        routed("the override in .claude.json")
            .file(".claude.json", overriding("$HOME/b"))
            .since(251, folder("b")),
        routed("the setting in user").user(setting("$HOME/b")),
        routed("both keys in project").project(route("$HOME/b")),
        layout("the two keys of local disagree")
            .local(merged(overriding("$HOME/a"), setting("$HOME/b")))
            .gives(folder("a"))
            .since(251, folder("b")),
        layout("the override in project against the setting in local")
            .project(overriding("$HOME/a"))
            .local(setting("$HOME/b"))
            .gives(folder("a"))
            .since(251, folder("b")),
        layout("the setting in project against user")
            .project(setting("$HOME/a"))
            .user(setting("$HOME/b"))
            .gives(folder("b"))
            .since(157, folder("a")),
        layout("the override in user against the shell")
            .user(overriding("$HOME/a"))
            .shell(OVERRIDE, "$HOME/b")
            .gives(folder("a")),
        layout("the override in user against .claude.json")
            .user(overriding("$HOME/a"))
            .file(".claude.json", overriding("$HOME/b"))
            .gives(folder("a")),
        layout("the override in .claude.json against the shell")
            .file(".claude.json", overriding("$HOME/a"))
            .shell(OVERRIDE, "$HOME/b")
            .gives(folder("a")),
    ]
}

/// A value is checked only after it has won, so an invalid one hides the valid ones below it.
fn invalid() -> Vec<Layout> {
    vec![
        layout("a relative override in local over a valid one in user")
            .local(overriding("a"))
            .user(overriding("$HOME/b"))
            .since(251, folder("b")),
        layout("an empty override in local over a valid one in the shell")
            .local(overriding(""))
            .shell(OVERRIDE, "$HOME/b")
            .since(251, folder("b")),
        layout("an empty override in user over a valid one in the shell")
            .user(overriding(""))
            .shell(OVERRIDE, "$HOME/b"),
        layout("a null override in user over a valid one in the shell")
            .user(env(OVERRIDE, Value::Null))
            .shell(OVERRIDE, "$HOME/b"),
        layout("a relative override in the shell over a valid setting")
            .shell(OVERRIDE, "a")
            .user(setting("$HOME/b"))
            .gives(folder("b")),
        layout("a relative setting in local over a valid one in user")
            .local(setting("a"))
            .user(setting("$HOME/b"))
            .gives(folder("b"))
            .since(157, default_of("app")),
        layout("an empty setting in local over a valid one in user")
            .local(setting(""))
            .user(setting("$HOME/b"))
            .gives(folder("b"))
            .since(157, default_of("app")),
    ]
}

fn managed() -> Vec<Layout> {
    vec![
        layout("the override in managed against a route and the shell")
            .managed(overriding("$HOME/m"))
            .local(route("$HOME/a"))
            .shell(OVERRIDE, "$HOME/b")
            .gives(folder("m")),
        layout("the setting in managed against a route")
            .managed(setting("$HOME/m"))
            .local(route("$HOME/a"))
            .gives(folder("a"))
            .since(251, folder("m")),
        layout("the setting in managed against the shell")
            .managed(setting("$HOME/m"))
            .shell(OVERRIDE, "$HOME/b")
            .gives(folder("b")),
        layout("managed drop-ins, of which the last by name wins")
            .managed(setting("$HOME/m"))
            .managed_in("managed-settings.d/10.json", setting("$HOME/a"))
            .managed_in("managed-settings.d/9.json", setting("$HOME/b"))
            .gives(folder("b")),
        layout("managed drop-ins that are hidden or not .json")
            .managed_in("managed-settings.d/.a.json", setting("$HOME/a"))
            .managed_in("managed-settings.d/b.json.bak", setting("$HOME/b")),
        layout("a key of the wrong type in managed")
            .managed(merged(setting("$HOME/m"), json!({ "model": 1 })))
            .gives(Memory::NoStart)
            .since(210, folder("m")),
        layout("memory off in managed and on in local")
            .managed(json!({ "autoMemoryEnabled": false }))
            .local(json!({ "autoMemoryEnabled": true }))
            .gives(Memory::Off),
    ]
}

fn config_folder() -> Vec<Layout> {
    let moved = |name: &str| {
        layout(format!("CLAUDE_CONFIG_DIR {name}"))
            .shell("CLAUDE_CONFIG_DIR", "$HOME/work")
            .gives(default_in("work", "app"))
    };
    let in_env = || env("CLAUDE_CONFIG_DIR", "$HOME/work");
    vec![
        moved("alone"),
        moved("with a route")
            .local(route("$HOME/a"))
            .gives(folder("a")),
        moved("with user settings in it")
            .file("work/settings.json", setting("$HOME/a"))
            .gives(folder("a")),
        moved("with .claude.json in it")
            .file("work/.claude.json", overriding("$HOME/a"))
            .gives(folder("a")),
        moved("with settings left in the home")
            .user(route("$HOME/a"))
            .file(".claude.json", overriding("$HOME/b")),
        layout("CLAUDE_CONFIG_DIR in user")
            .user(in_env())
            .gives(default_in("work", "app")),
        layout("CLAUDE_CONFIG_DIR in local")
            .local(in_env())
            .gives(default_in("work", "app"))
            .since(251, default_of("app")),
    ]
}
