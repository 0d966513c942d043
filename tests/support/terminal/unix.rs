//! A pseudo-terminal of Unix.

use std::process::Command;

use expectrl::process::unix::WaitStatus;
use expectrl::{Eof, Expect, Session};

use super::TIMEOUT;
use crate::support::wait_until;

/// Returns the exit code, and all that the terminal was sent.
#[track_caller]
pub fn run(command: &Command, dialogue: &[(&str, &str)]) -> (Option<i32>, String) {
    let mut session = Session::spawn(with_echo(command)).unwrap();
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
    (exit_code, anstream::adapter::strip_str(&shown).to_string())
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
