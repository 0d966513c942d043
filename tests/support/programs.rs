//! The programs that a machine has: a few real ones, and shell scripts that stand in for others.
//!
//! On Unix, the machine's `bin` has a link to each real program. On Windows a program needs the
//! libraries beside it, so PATH goes on to the folders of memroute and of Git for Windows, whose
//! `sh` runs the scripts.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::Machine;

const MEMROUTE: &str = env!("CARGO_BIN_EXE_memroute");

/// The only programs of a real Unix machine that a test can reach by name.
static UNIX_TOOLS: LazyLock<Vec<(&str, PathBuf)>> = LazyLock::new(|| {
    "git sh bash basename cat chmod cp dirname echo env false grep head ln ls mkdir mv printf rm sed \
     sleep touch tr uname"
        .split(' ')
        .filter_map(|name| Some((name, which::which(name).ok()?)))
        .chain([("memroute", MEMROUTE.into())])
        .collect()
});

/// The only folders of a real Windows machine that are on a test's PATH.
static WINDOWS_FOLDERS: LazyLock<[PathBuf; 3]> = LazyLock::new(|| {
    // This prints a path such as `C:/Program Files/Git/mingw64/libexec/git-core`.
    let printed = Command::new("git").arg("--exec-path").output().unwrap();
    let helpers = PathBuf::from(String::from_utf8(printed.stdout).unwrap().trim());
    let prefix = helpers.ancestors().nth(2).unwrap();
    [
        Path::new(MEMROUTE).parent().unwrap(),
        &prefix.join("bin"),
        &prefix.with_file_name("usr").join("bin"),
    ]
    .map(|folder| std::path::absolute(folder).unwrap())
});

/// Gives a new machine the real programs.
pub(super) fn install(machine: &Machine) {
    if cfg!(unix) {
        for (name, program) in UNIX_TOOLS.iter() {
            machine.symlink(program, machine.bin().join(name));
        }
    }
}

/// The value of PATH.
pub(super) fn search_path(machine: &Machine) -> OsString {
    let mut folders = vec![machine.bin()];
    if cfg!(windows) {
        folders.extend(WINDOWS_FOLDERS.iter().cloned());
    }
    std::env::join_paths(folders).unwrap()
}

/// The file of a program that is given by its name or by its absolute path.
pub(super) fn find(machine: &Machine, program: &OsStr) -> PathBuf {
    let in_bin = machine.bin().join(program);
    if cfg!(unix) {
        return in_bin;
    }
    let mut files = WINDOWS_FOLDERS
        .iter()
        .map(|folder| folder.join(program).with_extension("exe"));
    files.find(|file| file.exists()).unwrap_or(in_bin)
}

impl Machine {
    /// Writes an executable shell script, in place of any file or link of that name.
    pub fn script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let text = format!("#!/bin/sh\n{body}\n");
        if cfg!(windows) {
            return self.write(path, text);
        }
        let path = self.with_parents(path);
        // A file written by this process could still be open in another test's forked child, and
        // Linux refuses to run a file that is open for writing.
        self.program("sh", "")
            .args(&["-c", r#"rm -f "$0" && cat > "$0" && chmod +x "$0""#])
            .arg(&path)
            .stdin(text)
            .run()
            .ok();
        path
    }

    /// Puts a shell script on PATH. On Windows it gets a `.cmd` file too, as npm's programs do.
    pub fn stand_in(&self, name: &str, body: &str) {
        let script = self.script(self.bin().join(name), body);
        if cfg!(windows) {
            let launcher = format!("@sh \"%~dp0{name}\" %*\r\n");
            self.write(script.with_extension("cmd"), launcher);
        }
    }

    pub fn remove_stand_in(&self, name: &str) {
        let script = self.bin().join(name);
        self.remove(script.with_extension("cmd"));
        self.remove(script);
    }

    /// Makes every later start of git fail.
    pub fn break_git(&self) {
        let name = format!("git{}", std::env::consts::EXE_SUFFIX);
        self.script(self.bin().join(name), "exit 128");
    }

    /// The words with which a script on another machine starts this machine's memroute.
    pub fn memroute_in_script(&self) -> String {
        let mut line = String::from("env -i");
        for (name, value) in self.variables() {
            // Git's `sh` keeps PATH in a form of its own, and the two machines share what matters.
            if cfg!(windows) && name == "PATH" {
                line += r#" PATH="$PATH""#;
            } else {
                line += &format!(" {name}='{}'", value.display());
            }
        }
        line + " memroute"
    }
}
