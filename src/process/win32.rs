//! The calls to Windows for which the standard library has nothing. All of memroute's unsafe code
//! is here.

#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::ptr::null;
use std::time::{Duration, SystemTime};

use windows_sys::Wdk::System::Threading::{
    NtQueryInformationProcess, ProcessBasicInformation, ProcessCommandLineInformation,
};
use windows_sys::Win32::Foundation::{
    FALSE, FILETIME, HANDLE, NTSTATUS, STILL_ACTIVE, TRUE, UNICODE_STRING,
};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED, CreateProcessW,
    GetExitCodeProcess, GetProcessTimes, OpenProcess, PROCESS_BASIC_INFORMATION,
    PROCESS_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION, STARTUPINFOW,
};
use windows_sys::core::BOOL;

/// Windows counts time from 1601, in steps of 100 nanoseconds.
const TICKS_AT_UNIX_EPOCH: u64 = 116_444_736_000_000_000;
const MAX_COMMAND_LINE_UNITS: usize = 32_768;

#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// A program and all that it starts. They go on running when this is dropped.
pub struct Job(OwnedHandle);

impl Job {
    /// Starts the command in a new job. It is suspended until it is in the job, so none of its
    /// children can start outside.
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        // SAFETY: both arguments may be null, and the new handle has no other owner.
        let job = unsafe { owned(CreateJobObjectW(null(), null())) }?;
        let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        // SAFETY: both handles are open. If the child cannot join, it can still be killed alone.
        let status = unsafe {
            AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle());
            NtResumeProcess(child.as_raw_handle())
        };
        if status < 0 {
            child.kill()?;
            return Err(io::Error::other(format!("Windows gave status {status:#x}")));
        }
        Ok((Self(job), child))
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

/// [`Command`] would pass on every handle that this process has inherited, whatever its own stdio.
pub fn start_detached(program: &Path, words: &[&str], folder: &Path) -> io::Result<()> {
    let mut line = wide(format!("memroute {}", words.join(" ")).as_ref());
    let (program, folder) = (wide(program.as_ref()), wide(folder.as_ref()));
    // With a hidden console, and not with none: otherwise each git would open a window of its own.
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    let startup = STARTUPINFOW {
        cb: size_of::<STARTUPINFOW>() as u32,
        ..STARTUPINFOW::default()
    };
    let mut started = PROCESS_INFORMATION::default();
    // SAFETY: each text ends in a zero, all pointers outlive the call, and the two handles that it
    // returns have no other owner.
    unsafe {
        check(CreateProcessW(
            program.as_ptr(),
            line.as_mut_ptr(),
            null(),
            null(),
            FALSE,
            flags,
            null(),
            folder.as_ptr(),
            &startup,
            &mut started,
        ))?;
        drop((owned(started.hProcess), owned(started.hThread)));
    }
    Ok(())
}

/// Lets Ctrl-C and Ctrl-Break pass this process by. Its children still get them.
pub fn outlive_ctrl_c() -> io::Result<()> {
    // Children would inherit a plain "ignore", but do not inherit a handler.
    extern "system" fn handled(_event: u32) -> BOOL {
        TRUE
    }
    // SAFETY: the handler is a function that touches nothing.
    check(unsafe { SetConsoleCtrlHandler(Some(handled), TRUE) })
}

pub fn parent_id() -> Option<u32> {
    let own = open(std::process::id()).ok()?;
    let mut facts = PROCESS_BASIC_INFORMATION::default();
    // SAFETY: this class of information fills in that type.
    unsafe { query(&own, ProcessBasicInformation, &mut facts) }?;
    facts.InheritedFromUniqueProcessId.try_into().ok()
}

pub fn is_running(pid: u32) -> bool {
    let process = match open(pid) {
        Ok(process) => process,
        Err(error) => return error.kind() == io::ErrorKind::PermissionDenied,
    };
    // A process that has ended can be opened for as long as anyone has a handle to it.
    let mut code = STILL_ACTIVE as u32;
    // SAFETY: the handle is open, and the pointer is valid.
    unsafe { GetExitCodeProcess(process.as_raw_handle(), &mut code) };
    code == STILL_ACTIVE as u32
}

pub fn start_ticks(pid: u32) -> Option<u64> {
    let process = open(pid).ok()?;
    let mut times = [FILETIME::default(); 4];
    let [created, exited, kernel, user] = &mut times;
    // SAFETY: the handle is open, and the pointers are valid.
    check(unsafe { GetProcessTimes(process.as_raw_handle(), created, exited, kernel, user) })
        .ok()?;
    Some(u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime))
}

pub fn age(pid: u32) -> Option<Duration> {
    let ticks = start_ticks(pid)?.checked_sub(TICKS_AT_UNIX_EPOCH)?;
    let started = SystemTime::UNIX_EPOCH + Duration::from_micros(ticks / 10);
    Some(started.elapsed().unwrap_or_default())
}

pub fn command_line(pid: u32) -> Option<String> {
    /// Windows writes the text directly behind its description.
    #[repr(C)]
    struct Answer {
        description: UNICODE_STRING,
        text: [u16; MAX_COMMAND_LINE_UNITS],
    }
    let mut answer = Answer {
        description: UNICODE_STRING::default(),
        text: [0; MAX_COMMAND_LINE_UNITS],
    };
    // SAFETY: this class of information fills in that type.
    unsafe { query(&open(pid).ok()?, ProcessCommandLineInformation, &mut answer) }?;
    let units = usize::from(answer.description.Length) / size_of::<u16>();
    Some(String::from_utf16_lossy(&answer.text[..units]))
}

fn open(pid: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes no pointer, and the new handle has no other owner.
    unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid)) }
}

/// # Safety
///
/// `T` must be the type that Windows writes for `class`.
unsafe fn query<T>(process: &OwnedHandle, class: i32, answer: &mut T) -> Option<()> {
    let (size, answer) = (size_of::<T>() as u32, std::ptr::from_mut(answer).cast());
    // SAFETY: the handle is open, and no more than `size` bytes are written.
    let status =
        unsafe { NtQueryInformationProcess(process.as_raw_handle(), class, answer, size, &mut 0) };
    (status >= 0).then_some(())
}

/// # Safety
///
/// `handle` must be null after a call that failed, or else be open and have no other owner.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller hands it over.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(outcome: BOOL) -> io::Result<()> {
    if outcome == FALSE {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

fn wide(text: &OsStr) -> Vec<u16> {
    text.encode_wide().chain([0]).collect()
}
