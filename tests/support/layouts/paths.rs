//! Odd paths, for the checkout and for the memory folder.

use super::*;

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";

pub fn all() -> Vec<Layout> {
    [slugs(), values(), roots()].into_iter().flatten().collect()
}

fn slugs() -> Vec<Layout> {
    let repo_at = |path: &str| {
        layout(format!("a repo at {path:?}"))
            .repo(path)
            .start(path)
            .gives(default_of(path))
    };
    vec![
        repo_at("my app (v2.0)_[old]"),
        repo_at("a/b").gives(default_of("a-b")),
        repo_at("客户甲").gives(default_of("客户乙")),
        repo_at("Khách hàng"),
        repo_at("rocket🚀"),
        repo_at(DECOMPOSED)
            .gives(Memory::NoStart)
            .since(210, default_of(DECOMPOSED)),
        // Windows starts no program in a folder whose path is longer than 258 characters.
        repo_at(&"long/".repeat(if cfg!(windows) { 35 } else { 45 })),
        repo_at(&format!(
            "{0}/{0}/{0}",
            "長🚀".repeat(if cfg!(windows) { 18 } else { 24 })
        )),
        layout("a repo reached by a link")
            .with(|machine| machine.symlink("app", "link"))
            .start("link")
            .shell("PWD", "$HOME/link"),
    ]
}

/// What counts as an absolute path differs by system.
fn roots() -> Vec<Layout> {
    let routed = |value: &str| layout(format!("a route to {value:?}")).local(route(value));
    if cfg!(windows) {
        vec![routed("C:\\notes").gives(folder("C:\\notes"))]
    } else {
        vec![routed("C:\\notes"), routed("/$HOME/a").gives(folder("a"))]
    }
}

fn values() -> Vec<Layout> {
    let routed = |value: &str| layout(format!("a route to {value:?}")).local(route(value));
    let in_user =
        |value: &str| layout(format!("the setting in user as {value:?}")).user(setting(value));
    vec![
        routed("$HOME/a/").gives(folder("a")),
        routed("$HOME//x/../a/.").gives(folder("a")),
        routed("$HOME/a\\").gives(folder("a")),
        routed("$HOME/a ")
            .gives(folder("a "))
            .since(228, folder("a"))
            .since(251, folder("a ")),
        routed(" $HOME/a")
            .since(228, folder("a"))
            .since(251, default_of("app")),
        routed("$HOME/../outside").gives(Memory::Outside("outside")),
        routed("$HOME/my notes [1] (*)").gives(folder("my notes [1] (*)")),
        routed("$HOME/客户").gives(folder("客户")),
        routed(&format!("$HOME/{DECOMPOSED}")).gives(folder(COMPOSED)),
        routed("$HOME/link/a")
            .with(|machine| machine.symlink(machine.mkdir("real"), "link"))
            .gives(folder("link/a")),
        routed("$HOME/store").repo("store").gives(folder("store")),
        routed("$HOME/app/notes").gives(folder("app/notes")),
        routed("$HOME/.claude/memory/a").gives(folder(".claude/memory/a")),
        routed("$HOME").gives(folder("")),
        routed("~/a").since(157, folder("a")),
        routed("notes"),
        routed("./notes"),
        routed("${HOME}/a"),
        routed("/"),
        in_user("~/a").gives(folder("a")),
        in_user("~"),
        in_user("~/"),
        in_user("~/../a"),
        in_user("$HOME/a\0b"),
        layout("the override in the shell, between spaces")
            .shell(OVERRIDE, " $HOME/a ")
            .since(228, folder("a")),
        layout("the override in the shell as \"~/a\"").shell(OVERRIDE, "~/a"),
    ]
}
