use std::path::Path;
use std::time::Duration;

use expectrl::{Eof, Expect, Session};

use super::Machine;

/// Runs memroute on a pseudo-terminal, and types each answer once its question shows.
pub fn converse(m: &Machine, dir: &Path, args: &[&str], dialogue: &[(&str, &str)]) {
    let mut command = m
        .command(dir)
        .args(args)
        .env("TERM", "xterm")
        .into_command();
    command.stdin(std::process::Stdio::inherit());
    let mut session = Session::spawn(command).unwrap();
    session.set_expect_timeout(Some(Duration::from_secs(60)));
    for (question, answer) in dialogue {
        session.expect(*question).unwrap();
        session.send(answer).unwrap();
    }
    session.expect(Eof).unwrap();
}
