//! Connecting a store, and living with the user's own git.

use serde_json::json;

use super::{Laptop, Remote, converge, holds, line, note, pair};
use crate::support::slashed;

#[test]
fn the_first_laptop_pushes_and_says_once_that_history_is_shared() {
    let (remote, a) = (Remote::new(), Laptop::with_clients(&["acme"]));
    a.remember("acme", "one", "Fact.");
    a.join(&remote)
        .ok()
        .says("share this one's history")
        .says("acme: sent 2 changes")
        .says("sent one.md (added)");
    assert_eq!(
        remote.paths(),
        ["acme/MEMORY.md", "acme/one.md", "memroute.json"]
    );
    a.join(&remote).ok().never_says("share this");
    a.sync()
        .ok()
        .says("acme: up to date")
        .never_says("share this");
    assert!(!remote.everything().contains(&a.text_path("")));
}

#[test]
fn a_laptop_joins_with_clients_and_notes_of_its_own() {
    let (remote, a, _) = pair();
    let c = Laptop::with_clients(&["acme", "initech"]);
    c.remember("acme", "one", "Another one.");
    c.remember("initech", "tps", "Cover sheets.");
    c.sync().ok();
    c.join(&remote).ok().says("`memroute setup`");
    let notes = converge(&c, &a);
    assert!(
        ["Another one.", "Fact one.", "Fact two."]
            .iter()
            .all(|fact| holds(&notes, fact))
    );
    assert_eq!(
        (a.notes("initech"), a.notes("globex")),
        (c.notes("initech"), c.notes("globex"))
    );
    assert!(a.has("initech/tps.md") && c.has("globex/plan.md"));
}

#[test]
fn a_wrong_remote_changes_nothing() {
    let (code, a) = (Remote::new(), Laptop::with_clients(&["acme"]));
    code.edit(|clone| drop(clone.write("main.rs", "fn main() {}\n")));
    let (before, tip) = (a.snapshot(), code.tip());
    a.join(&code)
        .code(2)
        .says("neither empty nor a memroute store");
    code.while_down(|| a.join(&code).code(2).says("cannot reach"));
    a.run(&["init", "--remote", &Remote::new().url, "--dry-run"])
        .ok()
        .says("Would use");
    assert_eq!((a.snapshot(), code.tip()), (before, tip));
    Laptop::new().sync().code(2).says("there is no store");
}

#[test]
fn a_new_repo_may_have_a_readme() {
    let (remote, a) = (Remote::new(), Laptop::with_clients(&["acme"]));
    remote.edit(|clone| drop(clone.write("README.md", "# Notes\n")));
    a.join(&remote).ok();
    assert_eq!(remote.paths(), ["README.md", "memroute.json"]);
}

#[test]
fn undo_disconnects_the_remote_and_keeps_the_notes() {
    let (_remote, _a, b) = pair();
    b.run(&["undo"]).ok();
    b.sync().ok().says("there is no remote");
    assert_eq!(b.notes("acme").len(), 4);
}

#[test]
fn any_default_branch_works_and_may_be_renamed() {
    let (remote, a) = (
        Remote::with_branch("trunk"),
        Laptop::with_clients(&["acme"]),
    );
    a.write(".gitconfig", "[init]\n\tdefaultBranch = other\n");
    a.remember("acme", "one", "Fact.");
    a.join(&remote).ok();
    let b = Laptop::joining(&remote);
    assert_eq!(
        remote.git(&["branch", "--format=%(refname:short)"]),
        "trunk\n"
    );
    remote.git(&["branch", "--move", "trunk", "notes"]);
    b.remember("acme", "two", "More.");
    assert_eq!(converge(&b, &a).len(), 3);
    assert_eq!(
        remote.git(&["branch", "--format=%(refname:short)"]),
        "notes\n"
    );
}

#[test]
fn the_users_git_configuration_changes_nothing() {
    let (remote, a) = (Remote::new(), Laptop::with_clients(&["acme"]));
    let hooks = slashed(a.path("hooks"));
    for hook in ["pre-commit", "pre-push", "post-commit"] {
        a.script(format!("hooks/{hook}"), "touch \"$HOME/hook-ran\"; exit 1");
    }
    a.write(".config/git/ignore", "*.md\n*.json\n");
    a.write(
        ".gitconfig",
        format!(
            "[core]\nautocrlf = true\nhooksPath = {hooks}\n[commit]\ngpgSign = true\n[push]\ngpgSign = true\n\
             default = nothing\n[user]\nname = Pat\nemail = pat@globex.invalid\n[fetch]\nprune = true\n"
        ),
    );
    a.put("acme/unix.md", "One.\nTwo.\n");
    a.put("acme/dos.md", "One.\r\nTwo.\r\n");
    a.join(&remote).ok();
    let b = Laptop::joining(&remote);
    b.put("acme/new.md", "Three.\n");
    let notes = converge(&b, &a);
    assert_eq!(
        Vec::from_iter(notes.values()),
        ["One.\r\nTwo.\r\n", "Three.\n", "One.\nTwo.\n"]
    );
    assert!(!a.exists("hook-ran") && !remote.everything().contains("globex"));
}

#[test]
fn a_git_dir_inherited_from_a_hook_is_not_touched() {
    let (remote, a, _b) = pair();
    let project = a.repo("project").join(".git");
    a.remember("acme", "four", "New.");
    a.command("")
        .arg("sync")
        .env("GIT_DIR", &project)
        .env("GIT_INDEX_FILE", project.join("index"))
        .run()
        .ok();
    assert!(remote.paths().contains(&"acme/four.md".into()));
    assert_eq!(
        a.git("project", &["for-each-ref", "--format=%(refname)"])
            .stdout,
        "refs/heads/main\n"
    );
}

/// A laptop whose store is the submodule `dotfiles/memory`, on a detached HEAD.
fn in_dotfiles(remote: &Remote) -> Laptop {
    let mut laptop = Laptop::new();
    laptop.repo("dotfiles");
    laptop.git(
        "dotfiles",
        &["submodule", "--quiet", "add", &remote.url, "memory"],
    );
    laptop.git(
        "dotfiles",
        &["commit", "--quiet", "--message", "Add memory"],
    );
    laptop.git("dotfiles/memory", &["checkout", "--quiet", "--detach"]);
    laptop.root = laptop.path("dotfiles/memory");
    laptop.run(&["init", "--store", "dotfiles/memory"]).ok();
    laptop
}

#[test]
fn a_submodule_update_neither_loses_nor_deletes_notes() {
    let (remote, a, _b) = pair();
    let c = in_dotfiles(&remote);
    let outer = c.git("dotfiles", &["rev-parse", "HEAD"]).stdout;
    c.remember("acme", "four", "From C.");
    c.replace("acme/one.md", "Fact one.", "Newer.");
    c.forget("acme", "two");
    c.run(&["client", "add", "initech"]).ok();
    c.remember("initech", "tps", "Cover sheets.");
    let expected = converge(&c, &a);

    c.git("dotfiles", &["submodule", "update"]);
    assert!(c.has("acme/two.md") && !c.has("acme/four.md") && !c.has("initech"));
    assert_eq!(converge(&c, &a), expected);
    assert_eq!(
        (
            c.notes("initech").len(),
            a.notes("initech").len(),
            c.git_status()
        ),
        (2, 2, String::new())
    );

    c.git("dotfiles", &["submodule", "update"]);
    c.remember("acme", "five", "Written on the old commit.");
    let notes = converge(&c, &a);
    assert_eq!(
        Vec::from_iter(notes.keys()),
        ["MEMORY.md", "five.md", "four.md", "one.md", "three.md"]
    );
    assert_eq!(c.git("dotfiles", &["rev-parse", "HEAD"]).stdout, outer);
    assert_eq!(
        c.git("dotfiles", &["diff", "--cached", "--name-only"])
            .stdout,
        ""
    );
}

#[test]
fn a_submodule_update_to_before_a_client_moved_out_changes_no_note() {
    let (remote, a, _b) = pair();
    let (c, own) = (in_dotfiles(&remote), Remote::new());
    c.give_remote("acme", &own).ok();
    c.replace("acme/one.md", "Fact one.", "After the move.");
    c.forget("acme", "two");
    let expected = converge(&c, &a);
    c.program("git", "dotfiles")
        .args(&["submodule", "update", "--force"])
        .run();
    assert_eq!(converge(&c, &a), expected);
    assert!(!remote.everything().contains("After the move."));
}

#[test]
fn an_existing_clone_takes_pulls_and_commits_made_by_hand() {
    let (remote, a, _b) = pair();
    let mut c = Laptop::new();
    c.git("", &["clone", "--quiet", &remote.url, "notes"]);
    c.root = c.path("notes");
    c.run(&["init", "--store", "notes"]).ok();
    a.forget("acme", "one");
    a.replace("acme/two.md", "Fact two.", "Second version.");
    assert_eq!(converge(&a, &c).len(), 3);

    a.replace("acme/two.md", "Second", "Third");
    a.sync().ok();
    c.git("notes", &["pull", "--quiet", "--ff-only"]);
    a.replace("acme/two.md", "Third", "Fourth");
    c.remember("acme", "manual", "Committed by hand.");
    c.git("notes", &["add", "--all"]);
    c.git("notes", &["commit", "--quiet", "--message", "By hand"]);
    let notes = converge(&a, &c);
    assert_eq!(
        Vec::from_iter(notes.keys()),
        ["MEMORY.md", "manual.md", "three.md", "two.md"]
    );
    assert_eq!(notes["two.md"], note("two", "Fourth version."));
    assert_eq!(
        c.git("notes", &["status", "--short", "--branch"]).stdout,
        "## main...origin/main\n"
    );
    assert!(
        c.git("notes", &["log", "--all", "--format=%s"])
            .stdout
            .contains("By hand")
    );
}

#[test]
fn a_repo_around_a_plain_store_is_left_alone() {
    let (dotfiles, remote, mut a) = (Remote::new(), Remote::new(), Laptop::new());
    a.repo_with_remote("dotfiles", &dotfiles.url);
    a.root = a.path("dotfiles/memory");
    a.remember("acme", "one", "Fact.");
    let outer = || {
        a.snapshot()
            .into_iter()
            .filter(|(path, _)| path.starts_with("dotfiles/.git/objects"))
            .count()
    };
    let before = outer();
    a.run(&["init", "--store", "dotfiles/memory"]).ok();
    a.sync().ok().says("there is no remote");
    a.join(&remote).ok();
    assert_eq!((outer(), dotfiles.everything()), (before, String::new()));
    assert_eq!(remote.read("acme/MEMORY.md"), line("one"));
}

#[test]
fn a_moved_store_goes_on_syncing() {
    let (_remote, mut a, b) = pair();
    let own = Remote::new();
    a.give_remote("globex", &own).ok();
    a.run(&["store", "move", "elsewhere"]).ok();
    a.root = a.path("elsewhere");
    a.forget("acme", "one");
    a.forget("globex", "plan");
    assert_eq!(converge(&a, &b).len(), 3);
    assert_eq!(
        (own.paths(), a.git_status()),
        (vec!["MEMORY.md".to_owned()], String::new())
    );
}

#[test]
fn a_dry_run_shows_what_would_move_and_moves_nothing() {
    let (remote, a, b) = pair();
    let own = Remote::new();
    a.give_remote("globex", &own).ok();
    a.put("acme/in.md", "Incoming.\n");
    a.sync().ok();
    b.put("acme/out.md", "Outgoing.\n");
    let before = (b.snapshot(), remote.everything(), own.everything());
    b.run(&["sync", "--dry-run"])
        .ok()
        .says("would receive in.md (added)")
        .says("would send out.md (added)");
    assert_eq!(
        (b.snapshot(), remote.everything(), own.everything()),
        before
    );

    let report = b.run(&["sync", "--json"]).ok().json();
    assert_eq!(
        report["clients"][0]["received"],
        json!([{ "note": "in.md", "kind": "added" }])
    );
    assert_eq!(
        report["clients"][0]["sent"],
        json!([{ "note": "out.md", "kind": "added" }])
    );
    assert_eq!(report["clients"][1]["converged"], true);
}

#[test]
fn naming_a_client_leaves_the_others_for_later() {
    let (remote, a, b) = pair();
    a.replace("globex/plan.md", "May", "June");
    a.sync().ok();
    b.remember("acme", "four", "New.");
    b.remember("globex", "budget", "Small.");
    b.run(&["sync", "acme"]).ok().never_says("globex");
    assert!(b.get("globex/plan.md").contains("May") && !remote.everything().contains("Small."));
    converge(&b, &a);
    assert!(b.get("globex/plan.md").contains("June") && a.has("globex/budget.md"));
    b.run(&["sync", "nobody"])
        .code(2)
        .says("no client named nobody");
}

#[test]
fn inside_claude_code_only_the_checkouts_client_is_spoken_of() {
    let (_remote, a, _b) = pair();
    a.repo("work/api");
    a.memroute("work/api", &["assign", "acme"]).ok();
    a.remember("globex", "leak", &super::token());
    a.remember("acme", "four", "New.");
    let inside = |args: &[&str]| {
        a.command("work/api")
            .args(args)
            .env("CLAUDECODE", "1")
            .run()
    };
    inside(&["sync"]).ok().says("four.md").never_says("globex");
    inside(&["notes", "log", "--json"])
        .ok()
        .says("four.md")
        .never_says("globex");
    inside(&["sync", "globex"])
        .code(2)
        .says("this checkout's client only");
    inside(&["notes", "restore", "plan.md", "--client", "globex"]).code(2);
}

#[test]
fn a_hard_reset_after_a_failed_push_keeps_new_notes() {
    let (remote, a, b) = pair();
    a.put("acme/new.md", "Not pushed yet.\n");
    remote.while_down(|| a.sync().code(1));
    a.git(&a.root, &["reset", "--quiet", "--hard"]);
    assert!(converge(&a, &b).contains_key("new.md"));
}

#[test]
fn undo_leaves_a_client_that_has_synced_since() {
    let (_remote, a, b) = pair();
    a.run(&["client", "add", "initech"]).ok();
    a.sync().ok();
    a.run(&["undo"]).ok();
    converge(&a, &b);
    assert!(b.get("memroute.json").contains("initech"));
}
