//! A pseudo-console of Windows.
//!
//! It does not pass on what a program prints. It sends the changes to its screen, so the text is
//! read from a copy of that screen.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use super::TIMEOUT;
use crate::support::spelling::with_slashes;

/// So many that nothing scrolls away.
const ROWS: u16 = 500;
const COLUMNS: u16 = 80;
/// The console asks where the cursor is, and starts no program until it has the answer.
const CURSOR_QUERY: &[u8] = b"\x1b[6n";
const CURSOR_AT_TOP: &[u8] = b"\x1b[1;1R";

/// Returns the exit code, and the screen as the program left it.
#[track_caller]
pub fn run(command: &Command, dialogue: &[(&str, &str)]) -> (Option<i32>, String) {
    let size = PtySize {
        rows: ROWS,
        cols: COLUMNS,
        ..PtySize::default()
    };
    let pair = native_pty_system().openpty(size).unwrap();
    let mut console = Console {
        changes: read_in_background(pair.master.try_clone_reader().unwrap()),
        keyboard: pair.master.take_writer().unwrap(),
        parser: vt100::Parser::new(ROWS.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0),
    };
    let mut child = pair.slave.spawn_command(builder_for(command)).unwrap();
    for (question, answer) in dialogue {
        console.wait_for(question, |screen| with_slashes(screen).contains(question));
        // The console keeps the keys until a prompt reads them.
        let keys = answer.replace('\n', "\r");
        console.keyboard.write_all(keys.as_bytes()).unwrap();
    }
    console.wait_for("the end", |_| child.try_wait().unwrap().is_some());
    let exit_code = child.wait().unwrap().exit_code().try_into().ok();

    // Closing the console makes it send its last changes.
    drop(pair);
    while let Ok(change) = console.changes.recv_timeout(TIMEOUT) {
        console.parser.process(&change);
    }
    (exit_code, console.parser.screen().contents())
}

struct Console {
    changes: Receiver<Vec<u8>>,
    keyboard: Box<dyn Write + Send>,
    parser: vt100::Parser,
}

impl Console {
    /// Follows the screen until `is_done` holds for its text.
    #[track_caller]
    fn wait_for(&mut self, what: &str, mut is_done: impl FnMut(&str) -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            let screen = self.parser.screen().contents();
            if is_done(&screen) {
                return;
            }
            assert!(Instant::now() < deadline, "{what:?} never came:\n{screen}");
            if let Ok(change) = self.changes.recv_timeout(Duration::from_millis(50)) {
                if memchr::memmem::find(&change, CURSOR_QUERY).is_some() {
                    self.keyboard.write_all(CURSOR_AT_TOP).unwrap();
                }
                self.parser.process(&change);
            }
        }
    }
}

fn read_in_background(mut pipe: Box<dyn Read + Send>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            let _ = sender.send(buffer[..length].to_vec());
        }
    });
    receiver
}

fn builder_for(command: &Command) -> CommandBuilder {
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    builder.cwd(command.get_current_dir().unwrap());
    builder.env_clear();
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            builder.env(name, value);
        }
    }
    builder
}
