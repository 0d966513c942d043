//! Running a program on a pseudo-terminal.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use expectrl::process::unix::WaitStatus;
use expectrl::{Eof, Expect, Session};

use super::{Machine, Output, Run, wait_until};

const TIMEOUT: Duration = Duration::from_secs(60);

/// Runs memroute with [`on_terminal`].
pub fn converse(m: &Machine, dir: &Path, args: &[&str], dialogue: &[(&str, &str)]) -> Output {
    on_terminal(m.command(dir).args(args), dialogue)
}

/// Runs a program on a terminal of 80 columns, and types each answer once its question shows.
///
/// Returns all that the terminal was sent as `stdout`, without escape sequences.
#[track_caller]
pub fn on_terminal(run: Run, dialogue: &[(&str, &str)]) -> Output {
    let command = run.env("TERM", "xterm").into_command();
    let line = format!("{command:?}");
    let mut session = Session::spawn(with_echo(&command)).unwrap();
    session.set_expect_timeout(Some(TIMEOUT));
    let mut shown = Vec::new();
    for (question, answer) in dialogue {
        match session.expect(*question) {
            Ok(found) => shown.extend(found.as_bytes()),
            Err(error) => panic!("{question:?} was not asked: {error}"),
        }
        // A prompt turns the echo off when it starts to read, and may drop what was typed before.
        let is_reading = || !session.get_process().get_echo().unwrap();
        wait_until(is_reading, TIMEOUT, "the prompt reads no answer");
        session.send(answer).unwrap();
    }
    shown.extend(session.expect(Eof).unwrap().as_bytes());
    let exit_code = match session.get_process().wait().unwrap() {
        WaitStatus::Exited(_, code) => Some(code),
        _ => None,
    };
    let shown = String::from_utf8_lossy(&shown)
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    Output {
        line,
        exit_code,
        stdout: anstream::adapter::strip_str(&shown).to_string(),
        stderr: String::new(),
    }
}

/// `command`, started with the terminal's echo on, as a shell would start it.
fn with_echo(command: &Command) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", r#"/bin/stty echo && exec "$@""#, "sh"])
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap())
        .env_clear();
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            shell.env(name, value);
        }
    }
    shell
}
