//! What the system tells about a process that memroute did not start.

use std::time::Duration;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(all(unix, not(target_os = "linux")))]
use other_unix as system;

#[cfg(windows)]
use super::win32 as system;

/// A process id. The system gives an id out again, so it alone does not tell two processes apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ProcessId(pub u32);

impl ProcessId {
    /// The process that started this one.
    pub fn parent() -> Option<Self> {
        #[cfg(unix)]
        return Some(Self(std::os::unix::process::parent_id()));
        #[cfg(windows)]
        return system::parent_id().map(Self);
    }

    /// Whether any process has this id, even one of another user.
    pub fn is_running(self) -> bool {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, test_kill_process};
            let pid = i32::try_from(self.0).ok().and_then(Pid::from_raw);
            pid.is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
        }
        #[cfg(windows)]
        system::is_running(self.0)
    }

    /// When the process started, in the system's own units. macOS does not tell it cheaply.
    pub fn start_ticks(self) -> Option<u64> {
        system::start_ticks(self.0)
    }

    /// How long the process has been running.
    pub fn age(self) -> Option<Duration> {
        system::age(self.0)
    }

    /// The words that the process was started with, separated by spaces.
    pub fn command_line(self) -> Option<String> {
        system::command_line(self.0)
    }

    /// Whether the process was started with this variable. Only Linux tells; elsewhere, it is false.
    pub fn has_variable(self, name: &str) -> bool {
        if !cfg!(target_os = "linux") {
            return false;
        }
        let start = format!("{name}=");
        let bytes = std::fs::read(format!("/proc/{}/environ", self.0)).unwrap_or_default();
        let mut entries = bytes.split(|byte| *byte == 0);
        entries.any(|entry| entry.len() > start.len() && entry.starts_with(start.as_bytes()))
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::time::Duration;

    /// In hundredths of a second after the system started.
    pub fn start_ticks(pid: u32) -> Option<u64> {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        // The program's name comes second, in brackets, and may hold spaces.
        let (_, fields) = stat.rsplit_once(')')?;
        fields.split_whitespace().nth(19)?.parse().ok()
    }

    pub fn age(pid: u32) -> Option<Duration> {
        let uptime = std::fs::read_to_string("/proc/uptime").ok()?;
        let seconds = uptime.split_whitespace().next()?.parse().ok()?;
        let started = Duration::from_millis(start_ticks(pid)? * 10);
        let now = Duration::try_from_secs_f64(seconds).ok()?;
        Some(now.saturating_sub(started))
    }

    pub fn command_line(pid: u32) -> Option<String> {
        let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        Some(String::from_utf8_lossy(&bytes).replace('\0', " "))
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
mod other_unix {
    use std::process::Command;
    use std::time::Duration;

    pub fn start_ticks(_pid: u32) -> Option<u64> {
        None
    }

    pub fn age(pid: u32) -> Option<Duration> {
        // `ps` prints `[[DAYS-]HOURS:]MINUTES:SECONDS`.
        let elapsed = ps(pid, "etime=")?;
        let numbers = elapsed.trim().rsplit([':', '-']);
        let mut seconds = 0;
        for (number, unit) in numbers.zip([1, 60, 3600, 86_400]) {
            seconds += number.parse::<u64>().ok()? * unit;
        }
        Some(Duration::from_secs(seconds))
    }

    pub fn command_line(pid: u32) -> Option<String> {
        ps(pid, "args=")
    }

    fn ps(pid: u32, column: &str) -> Option<String> {
        let mut ps = Command::new("/bin/ps");
        ps.args(["-ww", "-o", column, "-p", &pid.to_string()]);
        let output = crate::process::run(&mut ps, &[], Duration::from_secs(2)).ok()?;
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_system_describes_a_running_process() {
        let own = ProcessId(std::process::id());
        assert!(own.is_running());
        assert!(ProcessId::parent().is_some_and(|parent| parent != own));
        assert!(own.age().unwrap() < Duration::from_secs(86_400));
    }

    #[test]
    fn the_command_line_of_a_process_names_its_program() {
        // Wine, which sets this variable, does not implement the query.
        if std::env::var_os("WINECONFIGDIR").is_some() {
            return;
        }
        let own = ProcessId(std::process::id());
        let program = std::env::current_exe().unwrap();
        let name = program.file_stem().unwrap().to_str().unwrap();
        assert!(own.command_line().unwrap().contains(name));
    }

    #[test]
    fn an_id_that_no_process_has_is_not_running() {
        let unused = ProcessId(0x7fff_fff0);
        assert!(!unused.is_running());
        assert_eq!((unused.start_ticks(), unused.age()), (None, None));
    }
}
