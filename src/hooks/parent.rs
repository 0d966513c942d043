//! The Claude Code process that started this hook.
//!
//! The system gives a process id out again, so the id alone does not tell two processes apart.

use std::time::Duration;

/// Text that is the same in every hook of one Claude Code, if the system can tell.
#[cfg(unix)]
pub(super) fn key() -> Option<String> {
    let pid = std::os::unix::process::parent_id();
    Some(match start_ticks() {
        Some(ticks) => format!("{pid}@{ticks}"),
        None => pid.to_string(),
    })
}

#[cfg(not(unix))]
pub(super) fn key() -> Option<String> {
    std::env::var("CLAUDE_PID").ok()
}

/// When the parent started, in hundredths of a second after the system did. Only Linux has this file.
#[cfg(unix)]
fn start_ticks() -> Option<u64> {
    let pid = std::os::unix::process::parent_id();
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The program's name comes second, in brackets, and may hold spaces.
    let (_, fields) = stat.rsplit_once(')')?;
    fields.split_whitespace().nth(19)?.parse().ok()
}

/// How long the parent has been running.
#[cfg(target_os = "linux")]
pub(super) fn age() -> Option<Duration> {
    let uptime = std::fs::read_to_string("/proc/uptime").ok()?;
    let seconds = uptime.split_whitespace().next()?.parse().ok()?;
    let started = Duration::from_millis(start_ticks()? * 10);
    Duration::try_from_secs_f64(seconds)
        .ok()?
        .checked_sub(started)
}

#[cfg(all(unix, not(target_os = "linux")))]
pub(super) fn age() -> Option<Duration> {
    // `ps` prints `[[DAYS-]HOURS:]MINUTES:SECONDS`.
    let elapsed = ps("etime=")?;
    let numbers = elapsed.trim().rsplit([':', '-']);
    let mut seconds = 0;
    for (number, unit) in numbers.zip([1, 60, 3600, 86_400]) {
        seconds += number.parse::<u64>().ok()? * unit;
    }
    Some(Duration::from_secs(seconds))
}

#[cfg(not(unix))]
pub(super) fn age() -> Option<Duration> {
    None
}

/// The words that the parent was started with.
#[cfg(target_os = "linux")]
pub(super) fn arguments() -> Option<Vec<String>> {
    let pid = std::os::unix::process::parent_id();
    let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.split_terminator('\0').map(str::to_owned).collect())
}

#[cfg(all(unix, not(target_os = "linux")))]
pub(super) fn arguments() -> Option<Vec<String>> {
    Some(ps("args=")?.split_whitespace().map(str::to_owned).collect())
}

#[cfg(not(unix))]
pub(super) fn arguments() -> Option<Vec<String>> {
    None
}

/// Whether the parent was started with this variable. Only Linux tells; elsewhere, it is false.
pub(super) fn has_variable(name: &str) -> bool {
    #[cfg(unix)]
    let file = format!("/proc/{}/environ", std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    let file = "";
    let start = format!("{name}=");
    let bytes = std::fs::read(file).unwrap_or_default();
    let mut entries = bytes.split(|byte| *byte == 0);
    entries.any(|entry| entry.len() > start.len() && entry.starts_with(start.as_bytes()))
}

#[cfg(all(unix, not(target_os = "linux")))]
fn ps(column: &str) -> Option<String> {
    let pid = std::os::unix::process::parent_id().to_string();
    let mut ps = std::process::Command::new("/bin/ps");
    ps.args(["-ww", "-o", column, "-p", &pid]);
    let output = crate::process::run(&mut ps, &[], Duration::from_secs(2)).ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}
