//! Other programs: running one with a time limit, in the background, or in memroute's place.
//!
//! A program that has a time limit runs in a group of its own, so that all that it started (such as
//! git's ssh) can be killed with it. On Unix that is a process group. The terminal's Ctrl-C does not
//! reach such a group, so [`groups`] passes it on. On Windows it is a job.

mod info;
#[cfg(windows)]
mod win32;

use std::convert::Infallible;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

pub use info::ProcessId;
use wait_timeout::ChildExt;

/// More output than any command here has a use for.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

/// Runs `command` to its end. After `limit` it kills all that the command started, and fails with
/// [`io::ErrorKind::TimedOut`].
pub fn run(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Output> {
    let deadline = Instant::now() + limit;
    command
        .stdin(stdin_with(input)?)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut running = groups::spawn(command)?;
    let child = &mut running.child;
    let stdout = read_in_background(child.stdout.take());
    let stderr = read_in_background(child.stderr.take());
    let Some(status) = child.wait_timeout(limit)? else {
        running.kill();
        return Err(no_answer(limit));
    };

    let mut output = Output {
        status,
        stdout: Vec::new(),
        stderr: Vec::new(),
    };
    let time_left = deadline.saturating_duration_since(Instant::now());
    if !collect(
        &stdout,
        &mut output.stdout,
        time_left.max(Duration::from_secs(1)),
    ) {
        return Err(no_answer(limit));
    }
    // A program that outlives the command, such as an ssh master connection, may keep stderr open.
    collect(&stderr, &mut output.stderr, Duration::from_millis(200));
    Ok(output)
}

/// Starts memroute's `program` in `folder`, and does not wait for it. It has no terminal or window,
/// and none of this process's pipes. The `words` must need no quotes.
#[cfg(unix)]
pub fn start_detached(program: &Path, words: &[&str], folder: &Path) -> io::Result<()> {
    let mut command = Command::new(program);
    command
        .args(words)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().map(drop)
}

#[cfg(windows)]
pub fn start_detached(program: &Path, words: &[&str], folder: &Path) -> io::Result<()> {
    win32::start_detached(program, words, folder)
}

/// Replaces this process with the command, which so gets its signals and gives its exit code.
#[cfg(unix)]
pub fn hand_over(command: &mut Command) -> io::Result<Infallible> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

/// Runs the command in this console, leaves Ctrl-C to it, and exits with its exit code.
#[cfg(windows)]
pub fn hand_over(command: &mut Command) -> io::Result<Infallible> {
    win32::outlive_ctrl_c()?;
    std::process::exit(command.status()?.code().unwrap_or(1))
}

fn no_answer(limit: Duration) -> io::Error {
    let message = format!("no answer within {:.1} s", limit.as_secs_f32());
    io::Error::new(io::ErrorKind::TimedOut, message)
}

fn stdin_with(input: &[u8]) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file.into())
}

/// Reads a pipe on another thread, and sends what it reads piece by piece.
fn read_in_background(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    struct Pieces(mpsc::Sender<Vec<u8>>);

    impl Write for Pieces {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.send(bytes.to_vec()).map_err(io::Error::other)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let (sender, receiver) = mpsc::channel();
    if let Some(pipe) = pipe {
        std::thread::spawn(move || io::copy(&mut pipe.take(MAX_OUTPUT_BYTES), &mut Pieces(sender)));
    }
    receiver
}

/// Adds the pieces that arrive within `limit` to `bytes`. Returns whether the pipe was closed.
fn collect(pieces: &Receiver<Vec<u8>>, bytes: &mut Vec<u8>, limit: Duration) -> bool {
    let deadline = Instant::now() + limit;
    loop {
        match pieces.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(piece) => bytes.extend(piece),
            Err(end) => return end == mpsc::RecvTimeoutError::Disconnected,
        }
    }
}

/// A program that has been started.
struct Running {
    child: Child,
    #[cfg(windows)]
    job: win32::Job,
}

/// The process groups of the running programs, which end when a signal ends memroute.
#[cfg(unix)]
mod groups {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::sync::{Mutex, MutexGuard, Once, PoisonError};
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    use super::Running;

    static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

    fn groups() -> MutexGuard<'static, Vec<Pid>> {
        GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn spawn(command: &mut Command) -> io::Result<Running> {
        static WATCH: Once = Once::new();
        WATCH.call_once(watch_signals);
        // While the lock is held, a signal cannot end memroute and miss the new group.
        let mut groups = groups();
        let child = command.process_group(0).spawn()?;
        groups.push(Pid::from_child(&child));
        Ok(Running { child })
    }

    fn watch_signals() {
        let Ok(mut signals) = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT]) else {
            return;
        };
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().next() {
                // The lock is never released, so no thread goes on after its program has ended.
                let groups = groups();
                end(&groups);
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }

    /// Asks the groups to end, which lets git remove its lock files, and then kills what is left.
    fn end(groups: &[Pid]) {
        if groups.is_empty() {
            return;
        }
        for group in groups {
            let _ = kill_process_group(*group, Signal::TERM);
        }
        std::thread::sleep(Duration::from_millis(50));
        for group in groups {
            let _ = kill_process_group(*group, Signal::KILL);
        }
    }

    impl Running {
        pub(super) fn kill(&mut self) {
            end(&[Pid::from_child(&self.child)]);
            let _ = self.child.wait();
        }
    }

    impl Drop for Running {
        fn drop(&mut self) {
            let ended = Pid::from_child(&self.child);
            groups().retain(|group| *group != ended);
        }
    }
}

/// On Windows, Ctrl-C reaches every program of the console by itself.
#[cfg(windows)]
mod groups {
    use super::Running;
    use super::win32::Job;

    pub fn spawn(command: &mut std::process::Command) -> std::io::Result<Running> {
        let (job, child) = Job::spawn(command)?;
        Ok(Running { child, job })
    }

    impl Running {
        pub(super) fn kill(&mut self) {
            self.job.kill();
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
