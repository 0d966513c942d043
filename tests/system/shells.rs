//! The committed completion scripts, loaded in real shells.

use std::time::Duration;

use expectrl::{Expect, Session};

use crate::installed;
use crate::support::Machine;

#[test]
fn each_shell_completes_a_verb_and_a_clients_name() {
    let m = Machine::new();
    m.routed("api", "zebra & O'Neil $HOME");
    m.symlink(installed("expr"), m.bin().join("expr"));
    let shells = [
        (
            "bash",
            &["--norc", "-i"][..],
            "source SCRIPTS/memroute.bash",
        ),
        (
            "zsh",
            &["-f", "-i"],
            "autoload -U compinit; compinit -u -D; source SCRIPTS/_memroute",
        ),
    ];
    let scripts = m.symlink(
        concat!(env!("CARGO_MANIFEST_DIR"), "/completions"),
        m.outside("scripts"),
    );
    for (shell, args, load) in shells {
        let mut command = m
            .program(installed(shell), "api")
            .args(args)
            .env("TERM", "xterm")
            .into_command();
        command.stdin(std::process::Stdio::inherit());
        let mut session = Session::spawn(command).unwrap();
        session.set_expect_timeout(Some(Duration::from_secs(60)));
        session
            .send_line(format!(
                "{}; echo load''ed",
                load.replace("SCRIPTS", &m.text_path(&scripts))
            ))
            .unwrap();
        session.expect("loaded").unwrap();
        session.send_line("memroute assi\tzeb\t").unwrap();
        session
            .expect("Already routed")
            .unwrap_or_else(|error| panic!("{shell}: {error}"));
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
        .says("zebra & O'Neil $HOME");

    let complete = |typed| format!("(TabExpansion2 '{typed}').CompletionMatches[0].CompletionText");
    let [verb, name] = ["memroute assi", "memroute assign zeb"].map(complete);
    let ask = format!(
        r#". {}/memroute.ps1; Invoke-Expression "memroute $({verb}) $({name})""#,
        scripts.display()
    );
    let pwsh = m
        .program(installed("pwsh"), "api")
        .args(&["-NoProfile", "-Command", &ask]);
    pwsh.env("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .env("POWERSHELL_UPDATECHECK", "Off")
        .run()
        .ok()
        .says("Already routed");
}
