use serde_json::json;

use crate::support::Machine;

const THEIRS: &str = "{\n\t\"hooks\": {\n\t\t\"Stop\": [{ \"hooks\": [{ \"type\": \"command\", \"command\": \"say done\" }] }]\n\t}\n}\n";

#[test]
fn hooks_go_beside_the_users_own_in_every_config_folder_and_come_out_again() {
    let m = Machine::new();
    m.symlink(
        m.write("dotfiles/claude.json", THEIRS),
        ".claude/settings.json",
    );
    m.command(m.repo("api"))
        .env("CLAUDE_CONFIG_DIR", m.mkdir("second"))
        .args(&["assign", "acme"])
        .run()
        .ok();
    let before = m.user_files();
    m.memroute("", &["hooks", "install"])
        .ok()
        .says("~/second/settings.json");
    let hooks = m.read_json("dotfiles/claude.json")["hooks"].take();
    assert_eq!(hooks["Stop"][0]["hooks"][0]["command"], "say done");
    assert_eq!(
        hooks["Stop"][1],
        m.read_json("second/settings.json")["hooks"]["Stop"][0]
    );

    let installed = m.snapshot();
    m.memroute("", &["hooks", "install"]).ok().says("already");
    assert_eq!(m.snapshot(), installed);
    m.memroute("", &["hooks", "uninstall"]).ok();
    assert_eq!(m.user_files(), before);
    m.memroute("", &["undo"]).ok();
    m.memroute("", &["undo"]).ok();
    assert_eq!(m.user_files(), before);
}

#[test]
fn the_entries_are_the_same_bytes_on_every_machine() {
    let [one, two] = [Machine::new(), Machine::new()].map(|m| {
        m.memroute("", &["hooks", "install"]).ok();
        m.read(".claude/settings.json")
    });
    assert_eq!(one, two);
}

#[test]
fn a_program_that_is_not_on_path_is_named_by_its_path() {
    let m = Machine::new();
    let program = dunce::canonicalize(env!("CARGO_BIN_EXE_memroute")).unwrap();
    m.program(&program, "")
        .env("PATH", m.mkdir("empty"))
        .args(&["hooks", "install"])
        .run()
        .ok();
    assert_eq!(
        m.read_json(".claude/settings.json")["hooks"]["Stop"][0]["hooks"],
        json!([{ "type": "command", "command": program, "args": ["hook", "stop"] }])
    );
}
