//! The committed completion scripts, loaded in real shells.

use std::time::Duration;

use expectrl::{Expect, Session};

use crate::installed;
use crate::support::Machine;

#[test]
fn each_shell_completes_a_verb_and_a_clients_name() {
    let m = Machine::new();
    m.routed("api", "zebra-foods");
    m.symlink(installed("expr"), m.bin().join("expr"));
    let shells = [
        ("bash", &["--norc", "-i"][..], "source SCRIPTS/memroute.bash"),
        ("zsh", &["-f", "-i"], "autoload -U compinit; compinit -u -D; source SCRIPTS/_memroute"),
    ];
    let scripts = m.symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/completions"), m.outside("scripts"));
    for (shell, args, load) in shells {
        let mut command = m.program(installed(shell), "api").args(args).env("TERM", "xterm").into_command();
        command.stdin(std::process::Stdio::inherit());
        let mut session = Session::spawn(command).unwrap();
        session.set_expect_timeout(Some(Duration::from_secs(60)));
        session.send_line(format!("{}; echo load''ed", load.replace("SCRIPTS", &m.text_path(&scripts)))).unwrap();
        session.expect("loaded").unwrap();
        session.send_line("memroute assi\tzeb\t").unwrap();
        session.expect("Already routed").unwrap_or_else(|error| panic!("{shell}: {error}"));
    }
    let ask = format!(
        "source {}/memroute.fish; complete -C 'memroute assi'; complete -C 'memroute assign zeb'",
        scripts.display()
    );
    m.program(installed("fish"), "api")
        .args(&["--no-config", "-c", &ask])
        .run()
        .ok()
        .says("assign")
        .says("zebra-foods");
}
