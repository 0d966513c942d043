//! The last release, for tests of what it does beside this version on another laptop.
//!
//! It is built from the repo's history into the build folder, once. `MEMROUTE_LAST_RELEASE` names a
//! binary to use instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::Machine;

const COMMIT: &str = "b4932a2";

static BINARY: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::var_os("MEMROUTE_LAST_RELEASE").map_or_else(build, PathBuf::from));

/// Makes `memroute` on this machine the last release.
pub fn install(machine: &Machine) {
    let program = machine.bin().join("memroute");
    std::fs::remove_file(&program).unwrap();
    machine.symlink(&*BINARY, program);
}

fn build() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("memroute-{COMMIT}"));
    let binary = folder.join("memroute");
    if binary.exists() {
        return binary;
    }
    std::fs::create_dir_all(&folder).unwrap();
    let source = tempfile::tempdir_in(&folder).unwrap();
    let script =
        r#"git -C "$0" archive "$1" | tar -x && "$2" build --quiet --locked --target-dir target"#;
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        script,
        env!("CARGO_MANIFEST_DIR"),
        COMMIT,
        env!("CARGO"),
    ]);
    let status = shell.current_dir(&source).status().unwrap();
    assert!(
        status.success(),
        "cannot build {COMMIT}; a shallow clone lacks it"
    );
    std::fs::rename(source.path().join("target/debug/memroute"), &binary).unwrap();
    binary
}
