//! The versions of Claude Code under test, installed from npm into the build folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::layouts::VERSIONS;

pub struct Release {
    pub version: String,
    pub binary: PathBuf,
}

static RELEASES: LazyLock<Vec<Release>> =
    LazyLock::new(|| match std::env::var("MEMROUTE_CONTRACT_VERSIONS") {
        Ok(list) => list.split(',').map(str::trim).map(install).collect(),
        Err(_) => VERSIONS.map(install).into(),
    });

pub fn all() -> &'static [Release] {
    &RELEASES
}

/// The first and the last of the default versions, or every version that was asked for.
pub fn oldest_and_newest() -> impl Iterator<Item = &'static Release> {
    let between = &VERSIONS[1..VERSIONS.len() - 1];
    let asked_for = std::env::var_os("MEMROUTE_CONTRACT_VERSIONS").is_some();
    all()
        .iter()
        .filter(move |release| asked_for || !between.contains(&release.version.as_str()))
}

fn install(version_or_tag: &str) -> Release {
    let package = package();
    let version = if version_or_tag.starts_with(|c: char| c.is_ascii_digit()) {
        version_or_tag.to_owned()
    } else {
        npm(&["view", &format!("{package}@{version_or_tag}"), "version"])
    };
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("claude-code");
    fs::create_dir_all(&cache).unwrap();
    let lock = File::create(cache.join("install.lock")).unwrap();
    lock.lock().unwrap();

    let folder = cache.join(&version);
    if !folder.exists() {
        // An install that is cut short must not look finished to the next run.
        let staging = tempfile::tempdir_in(&cache).unwrap();
        let prefix = format!("--prefix={}", staging.path().display());
        let release = format!("{package}@{version}");
        npm(&[
            "install",
            "--ignore-scripts",
            "--no-audit",
            &prefix,
            &release,
        ]);
        fs::rename(staging.keep(), &folder).unwrap();
    }
    let binary = folder.join("node_modules").join(package).join("claude");
    Release { version, binary }
}

fn package() -> String {
    let os = if cfg!(target_os = "macos") {
        "darwin"
    } else {
        "linux"
    };
    let arch = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "x64"
    };
    let libc = if cfg!(target_env = "musl") {
        "-musl"
    } else {
        ""
    };
    format!("@anthropic-ai/claude-code-{os}-{arch}{libc}")
}

/// npm alone keeps the real environment, which holds the developer's registry and proxy.
fn npm(args: &[&str]) -> String {
    let output = Command::new("npm")
        .args(args)
        .output()
        .expect("the contract tests need npm on PATH");
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "npm {args:?} failed:\n{stderr}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
