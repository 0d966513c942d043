//! Running a program, and asserting on what it did.

use std::ffi::OsStr;
use std::fmt;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::spelling::with_slashes;

/// A command that has not run yet. It has no stdin unless it is given one.
#[must_use]
pub struct Run(Command);

impl Run {
    pub(super) fn new(mut command: Command) -> Self {
        command.stdin(Stdio::null());
        Self(command)
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.0.arg(arg);
        self
    }

    pub fn args(mut self, args: &[&str]) -> Self {
        self.0.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.0.env_remove(name);
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        self.0.stdin(file);
        self
    }

    /// For a test that spawns the program itself, or gives it a pseudo-terminal.
    pub fn into_command(self) -> Command {
        self.0
    }

    #[track_caller]
    pub fn run(mut self) -> Output {
        let line = std::iter::once(self.0.get_program())
            .chain(self.0.get_args())
            .map(OsStr::to_string_lossy)
            .collect::<Vec<_>>()
            .join(" ");
        let output = match self.0.output() {
            Ok(output) => output,
            Err(error) => panic!("cannot start `{line}`: {error}"),
        };
        Output {
            line,
            exit_code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// What a program did. Each assertion returns it, so that they chain.
#[derive(Clone, Debug)]
pub struct Output {
    pub(super) line: String,
    /// `None` when a signal ended the program.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.code(0)
    }

    #[track_caller]
    pub fn code(self, code: i32) -> Self {
        assert!(
            self.exit_code == Some(code),
            "expected exit code {code}\n{self}"
        );
        self
    }

    /// Asserts that stdout or stderr holds `text`, wherever its lines are wrapped. On Windows a path
    /// may have either separator.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.holds(text), "expected to see {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.holds(text), "expected not to see {text:?}\n{self}");
        self
    }

    /// Stdout, which must be one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON: {error}\n{self}"),
        }
    }

    fn holds(&self, text: &str) -> bool {
        let text = with_slashes(text);
        [&self.stdout, &self.stderr]
            .into_iter()
            .map(|stream| with_slashes(stream))
            .any(|stream| stream.contains(&text) || unwrapped(&stream).contains(&text))
    }
}

/// The text with one space in place of each line end and the indent after it.
fn unwrapped(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            line,
            exit_code,
            stdout,
            stderr,
        } = self;
        write!(
            f,
            "$ {line}\nexit code: {exit_code:?}\n--- stdout\n{stdout}--- stderr\n{stderr}"
        )
    }
}
