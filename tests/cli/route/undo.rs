use serde_json::json;

use crate::support::Machine;

#[test]
fn undo_goes_back_a_command_at_a_time() {
    let m = Machine::new();
    let repo = m.repo_with_remote("api", "git@git.invalid:acme/api.git");
    let note = m.save_note(m.default_folder(&repo), "plan", "ship it");
    let age = note.metadata().unwrap().modified().unwrap();
    let commands: [&[&str]; 5] = [
        &["assign", "acme"],
        &["assign", "zebra", "--yes"],
        &["client", "rename", "acme", "Acme Ltd"],
        &["store", "move", "../vault"],
        &["unassign"],
    ];
    let history = commands.map(|command| {
        let before = m.user_files();
        m.memroute(&repo, command).ok();
        before
    });
    let listed = m.memroute("", &["undo", "--list", "--json"]).ok().json();
    assert_eq!(listed["entries"][1]["command"], "store move");
    for before in history.iter().rev() {
        m.memroute("", &["undo"]).ok();
        assert_eq!(m.user_files(), *before);
    }
    assert_eq!(note.metadata().unwrap().modified().unwrap(), age);
    m.memroute("", &["undo"]).code(2).says("nothing to undo");
}

#[test]
fn undo_refuses_to_overwrite_a_later_edit() {
    let m = Machine::new();
    let repo = m.routed("api", "acme");
    m.edit_local(&repo, |it| it["model"] = json!("mine"));
    let before = m.user_files();
    m.memroute("", &["undo"])
        .code(2)
        .says("settings.local.json has changed since");
    assert_eq!(m.user_files(), before);
}

#[test]
fn notes_that_have_synced_are_copied_back_and_not_deleted() {
    let (m, other, remote) = crate::support::two_laptops();
    let repo = m.repo("web");
    let note = m.save_note(m.default_folder(&repo), "plan", "ship it");
    m.memroute(&repo, &["assign", "zebra"]).ok();
    other.memroute("", &["client", "add", "newcomer"]).ok();
    other.memroute("", &["sync"]).ok();
    m.memroute("", &["sync"]).ok();
    m.memroute("", &["undo"]).ok().says("copied back");
    m.memroute("", &["sync"]).ok();
    assert!(
        m.exists(note)
            && !m.exists(repo.join(".claude"))
            && m.files_on(&remote).contains("zebra/plan.md")
    );
    m.memroute("", &["list"]).ok().says("newcomer");
}

#[test]
fn a_client_that_has_gained_notes_outlives_the_undo_of_its_assign() {
    let m = Machine::new();
    m.routed("api", "acme");
    m.save_note(m.store().join("acme"), "plan", "ship it");
    m.memroute("", &["undo"]).ok();
    m.memroute("", &["list"])
        .ok()
        .says("acme  1 note")
        .never_says("api");
}
