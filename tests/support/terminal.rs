//! Running a program on a pseudo-terminal.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use expectrl::process::unix::WaitStatus;
use expectrl::{Eof, Expect, Session};

use super::{Machine, Output, Run};

/// Runs memroute with [`on_terminal`].
pub fn converse(m: &Machine, dir: &Path, args: &[&str], dialogue: &[(&str, &str)]) -> Output {
    on_terminal(m.command(dir).args(args), dialogue)
}

/// Runs a program on a terminal of 80 columns, and types each answer once its question shows.
///
/// Returns all that the terminal was sent as `stdout`, without escape sequences.
#[track_caller]
pub fn on_terminal(run: Run, dialogue: &[(&str, &str)]) -> Output {
    let mut command = run.env("TERM", "xterm").into_command();
    command.stdin(Stdio::inherit());
    let line = format!("{command:?}");
    let mut session = Session::spawn(command).unwrap();
    session.set_expect_timeout(Some(Duration::from_secs(60)));
    let mut shown = Vec::new();
    for (question, answer) in dialogue {
        match session.expect(*question) {
            Ok(found) => shown.extend(found.as_bytes()),
            Err(error) => panic!("{question:?} was not asked: {error}"),
        }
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
