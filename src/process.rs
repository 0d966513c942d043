//! Other programs: running one with a time limit, and the one that started this.

use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// More output than any command here has a use for.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

/// Runs to the end, or fails with [`io::ErrorKind::TimedOut`] after killing all that it started.
pub fn run(command: &mut Command, input: &[u8], limit: Duration) -> io::Result<Output> {
    let deadline = Instant::now() + limit;
    let left = || deadline.saturating_duration_since(Instant::now());
    // In a group of its own, its children can be killed with it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command
        .stdin(stdin(input)?)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    let Some(status) = wait_timeout::ChildExt::wait_timeout(&mut child, left())? else {
        kill(&mut child);
        return Err(no_answer(limit));
    };
    // A lingering grandchild, such as an ssh master connection, may keep stderr open.
    let stdout = stdout
        .recv_timeout(left().max(Duration::from_secs(1)))
        .map_err(io::Error::other)?;
    let stderr = stderr
        .recv_timeout(Duration::from_millis(200))
        .unwrap_or_default();
    Ok(Output {
        status,
        stdout,
        stderr,
    })
}

pub fn no_answer(limit: Duration) -> io::Error {
    io::Error::new(
        io::ErrorKind::TimedOut,
        format!("no answer within {:.1} s", limit.as_secs_f32()),
    )
}

/// Starts work that nobody has to wait for to its end.
pub fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || drop(sender.send(work())));
    receiver
}

#[cfg(target_os = "linux")]
pub fn parent_command_line() -> Option<String> {
    let bytes = std::fs::read(format!(
        "/proc/{}/cmdline",
        std::os::unix::process::parent_id()
    ))
    .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(all(unix, not(target_os = "linux")))]
pub fn parent_command_line() -> Option<String> {
    let mut ps = Command::new("/bin/ps");
    ps.args([
        "-ww",
        "-o",
        "args=",
        "-p",
        &std::os::unix::process::parent_id().to_string(),
    ]);
    Some(
        String::from_utf8_lossy(&run(&mut ps, &[], Duration::from_secs(2)).ok()?.stdout)
            .into_owned(),
    )
}

#[cfg(not(unix))]
pub fn parent_command_line() -> Option<String> {
    None
}

fn stdin(input: &[u8]) -> io::Result<Stdio> {
    if input.is_empty() {
        return Ok(Stdio::null());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file.into())
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    in_background(move || {
        let mut bytes = Vec::new();
        if let Some(pipe) = pipe {
            let _ = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
        }
        bytes
    })
}

fn kill(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        // Asked first, git removes its lock files.
        let _ = kill_process_group(Pid::from_child(child), Signal::TERM);
        let _ = wait_timeout::ChildExt::wait_timeout(child, Duration::from_millis(100));
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}
