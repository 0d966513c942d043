//! Where Claude Code is started: subfolders, worktrees, and repos inside repos.

use super::*;

pub fn all() -> Vec<Layout> {
    [subfolders(), worktrees(), apart()]
        .into_iter()
        .flatten()
        .collect()
}

fn subfolders() -> Vec<Layout> {
    let below = |name: &str| layout(format!("a subfolder {name}")).start("app/src/api");
    let own = "app/src/api";
    vec![
        below("with no settings"),
        below("of a routed repo")
            .local(route("$HOME/a"))
            .inherits(folder("a")),
        below("with its own route")
            .local_in(own, route("$HOME/b"))
            .gives(folder("b")),
        below("with its own route, in a routed repo")
            .local(route("$HOME/a"))
            .local_in(own, route("$HOME/b"))
            .gives(folder("b"))
            .inherits(folder("a")),
        below("with its own route, where the root sets other keys")
            .local(env("EDITOR", "vi"))
            .local_in(own, route("$HOME/b"))
            .gives(folder("b")),
        below("with its own override, where the root has the setting")
            .local(setting("$HOME/a"))
            .local_in(own, overriding("$HOME/b"))
            .gives(folder("b"))
            .since(251, folder("a")),
        below("with its own route, where the root's file is broken")
            .local("{")
            .local_in(own, route("$HOME/b"))
            .gives(folder("b")),
        below("with a broken file, in a routed repo")
            .local(route("$HOME/a"))
            .local_in(own, "{")
            .inherits(folder("a")),
        below("that turns memory off, in a routed repo")
            .local(route("$HOME/a"))
            .local_in(own, json!({ "autoMemoryEnabled": false }))
            .gives(Memory::Off),
        below("with a route half way up").local_in("app/src", route("$HOME/b")),
        below("of a repo routed in project").project(route("$HOME/a")),
        below("with its own project, in a routed repo")
            .local(route("$HOME/a"))
            .file("app/src/api/.claude/settings.json", route("$HOME/b"))
            .gives(folder("b"))
            .inherits(folder("a")),
        below("of a repo whose .claude is a link")
            .file("shared/settings.local.json", route("$HOME/a"))
            .with(|machine| machine.symlink("shared", "app/.claude"))
            .inherits(folder("a")),
        layout("the .git folder of a routed repo")
            .local(route("$HOME/a"))
            .start("app/.git")
            .inherits(folder("a")),
    ]
}

fn worktrees() -> Vec<Layout> {
    let linked = |name: &str| {
        layout(format!("a worktree {name}"))
            .with(|machine| machine.worktree("app", "fix"))
            .start("fix")
    };
    let of_bare = |name: &str, bare: &'static str| {
        layout(format!("a worktree of {name}"))
            .with(move |machine| {
                machine.git("", &["clone", "--bare", "app", bare]);
                machine.worktree(bare, "hub/fix")
            })
            .start("hub/fix")
            .gives(default_of(bare))
    };
    vec![
        linked("with no settings"),
        linked("of a routed repo")
            .local(route("$HOME/a"))
            .inherits(folder("a")),
        linked("with its own route")
            .local_in("fix", route("$HOME/b"))
            .gives(folder("b")),
        linked("with its own route, of a routed repo")
            .local(route("$HOME/a"))
            .local_in("fix", route("$HOME/b"))
            .gives(folder("b"))
            .inherits(folder("a")),
        linked("of a repo routed in project").project(route("$HOME/a")),
        linked("of a routed repo, from a subfolder")
            .local(route("$HOME/a"))
            .start("fix/src")
            .inherits(folder("a")),
        linked("with its own route, from a subfolder")
            .local_in("fix", route("$HOME/b"))
            .start("fix/src"),
        linked("with its own route, from the main checkout")
            .local_in("fix", route("$HOME/b"))
            .start("app"),
        linked("moved behind git's back")
            .local(route("$HOME/a"))
            .with(|machine| machine.rename("fix", "moved"))
            .start("moved")
            .gives(default_of("moved")),
        linked("whose repo is gone")
            .with(|machine| std::fs::remove_dir_all(machine.path("app")).unwrap())
            .start("fix/src")
            .gives(default_of("fix")),
        layout("a worktree inside its routed repo")
            .with(|machine| machine.worktree("app", "app/.claude/worktrees/fix"))
            .local(route("$HOME/a"))
            .start("app/.claude/worktrees/fix")
            .inherits(folder("a")),
        of_bare("a bare repo", "hub.git"),
        of_bare("a bare repo, with its own route", "hub.git")
            .local_in("hub/fix", route("$HOME/b"))
            .gives(folder("b")),
        of_bare(
            "a bare repo, with its own route, from a subfolder",
            "hub.git",
        )
        .local_in("hub/fix", route("$HOME/b"))
        .start("hub/fix/src"),
        of_bare("a bare repo that holds a route", "hub.git").local_in("hub.git", route("$HOME/a")),
        of_bare("a bare repo in .bare, beside a route", "hub/.bare")
            .file("hub/.git", "gitdir: ./.bare\n")
            .local_in("hub", route("$HOME/a")),
        of_bare("a bare repo in .git", "hub/.git").gives(default_of("hub")),
        of_bare("a bare repo in .git, beside a route", "hub/.git")
            .local_in("hub", route("$HOME/a"))
            .gives(default_of("hub"))
            .inherits(folder("a")),
        of_bare("a bare repo, from inside the bare repo", "hub.git")
            .start("hub.git/refs")
            .gives(default_of("hub.git/refs")),
    ]
}

/// Checkouts that inherit nothing from a route above them.
fn apart() -> Vec<Layout> {
    let submodule = |name: &str| {
        layout(format!("a submodule {name}"))
            .with(|machine| machine.submodule("app", "lib"))
            .local(route("$HOME/a"))
            .start("app/lib")
            .gives(default_of("app/lib"))
    };
    let home_repo = |name: &str| {
        layout(format!("a home that is a repo, {name}"))
            .repo("")
            .local_in(".", route("$HOME/a"))
    };
    vec![
        submodule("of a routed repo"),
        submodule("with its own route")
            .local_in("app/lib", route("$HOME/b"))
            .gives(folder("b")),
        submodule("with its own route, from a subfolder")
            .local_in("app/lib", route("$HOME/b"))
            .start("app/lib/src")
            .inherits(folder("b")),
        submodule("with its own route, from its worktree")
            .local_in("app/lib", route("$HOME/b"))
            .with(|machine| machine.worktree("app/lib", "fix"))
            .start("fix")
            .gives(default_of("app/.git/modules/lib")),
        layout("a repo nested in a routed repo")
            .local(route("$HOME/a"))
            .repo("app/vendor")
            .start("app/vendor")
            .gives(default_of("app/vendor")),
        layout("an empty .git folder in a routed repo")
            .local(route("$HOME/a"))
            .with(|machine| machine.mkdir("app/vendor/.git"))
            .start("app/vendor/src")
            .gives(default_of("app/vendor")),
        layout("a .git file that points nowhere, in a routed repo")
            .local(route("$HOME/a"))
            .file("app/vendor/.git", "nonsense")
            .start("app/vendor/src")
            .gives(default_of("app/vendor")),
        layout("a repo in a routed folder")
            .local_in("work", route("$HOME/a"))
            .repo("work/site")
            .start("work/site")
            .gives(default_of("work/site")),
        layout("a repo with a separate git folder, from a subfolder")
            .with(|machine| machine.git("app", &["init", "--separate-git-dir", "../app.git"]))
            .local(route("$HOME/a"))
            .start("app/src")
            .inherits(folder("a")),
        layout("a folder that is no repo")
            .start("plain")
            .gives(default_of("plain")),
        layout("a routed folder that is no repo")
            .local_in("plain", route("$HOME/a"))
            .start("plain")
            .gives(folder("a")),
        layout("a subfolder of a routed folder that is no repo")
            .local_in("plain", route("$HOME/a"))
            .start("plain/src")
            .gives(default_of("plain/src")),
        home_repo("from the home").start("").gives(folder("a")),
        home_repo("from a subfolder")
            .start("notes")
            .gives(default_of("")),
        layout("the home, with the override in user")
            .user(overriding("$HOME/a"))
            .start("")
            .gives(folder("a")),
        layout("GIT_DIR names another repo")
            .repo("other")
            .local_in("other", route("$HOME/b"))
            .shell("GIT_DIR", "$HOME/other/.git")
            .shell("GIT_WORK_TREE", "$HOME/other"),
    ]
}
