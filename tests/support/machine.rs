//! One laptop, sealed off from the real one.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use unicode_normalization::UnicodeNormalization;

use super::{Output, Run, programs, slashed};

/// Where the system keeps a user's data and caches, below the home.
const USER_FOLDERS: (&str, &str) = if cfg!(windows) {
    ("AppData/Local", "AppData/Local")
} else if cfg!(target_os = "macos") {
    ("Library/Application Support", "Library/Caches")
} else {
    (".local/share", ".cache")
};
pub(super) const DATA: &str = USER_FOLDERS.0;
const CACHE: &str = USER_FOLDERS.1;

/// The variable that moves the data folder, which macOS does not have.
pub const DATA_VARIABLE: &str = if cfg!(windows) {
    "LOCALAPPDATA"
} else {
    "XDG_DATA_HOME"
};

/// The content of each file, or the target of each link, by path from the home.
pub type Snapshot = BTreeMap<PathBuf, String>;

/// A scratch home, a cleared environment, and a PATH that holds no `claude`.
///
/// Every path that a method takes is relative to the home, or absolute.
pub struct Machine {
    root: PathBuf,
    _scratch: TempDir,
}

impl Machine {
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("mr").tempdir().unwrap();
        let machine = Self {
            // This resolves the `/var` of macOS, and a short name such as `RUNNER~1` on Windows.
            root: dunce::canonicalize(scratch.path()).unwrap(),
            _scratch: scratch,
        };
        for folder in [
            machine.home(),
            machine.bin(),
            machine.managed(),
            machine.outside("tmp"),
        ] {
            fs::create_dir(folder).unwrap();
        }
        programs::install(&machine);
        machine
    }

    pub fn home(&self) -> PathBuf {
        self.outside("home")
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.home().join(path).components().collect()
    }

    /// [`Self::path`] as text, for an argument or a JSON value.
    pub fn text_path(&self, path: impl AsRef<Path>) -> String {
        self.path(path).into_os_string().into_string().unwrap()
    }

    /// The path as memroute shows it, with `~` for the home.
    pub fn shown(&self, path: impl AsRef<Path>) -> String {
        format!(
            "~/{}",
            slashed(self.path(path).strip_prefix(self.home()).unwrap())
        )
    }

    /// A scratch path that is not under the home.
    pub fn outside(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// The first folder on PATH, and on Unix the only one.
    pub fn bin(&self) -> PathBuf {
        self.outside("bin")
    }

    /// The folder of managed settings.
    pub fn managed(&self) -> PathBuf {
        self.outside("managed")
    }

    pub fn store(&self) -> PathBuf {
        self.data().join("store")
    }

    pub fn state(&self) -> PathBuf {
        self.data().join("state")
    }

    fn data(&self) -> PathBuf {
        self.path(DATA).join("memroute")
    }

    /// The file in which memroute remembers the version of Claude Code.
    pub fn version_cache(&self) -> PathBuf {
        self.path(Path::new(CACHE).join("memroute/claude-version.json"))
    }

    /// Where Claude Code keeps the logs of MCP servers, in one folder for each project.
    pub fn claude_cache(&self) -> PathBuf {
        let folder = self.path(CACHE).join("claude-cli-nodejs");
        if cfg!(windows) {
            folder.join("Cache")
        } else {
            folder
        }
    }

    /// Where Claude Code keeps the output of background commands, in one folder for each project.
    pub fn claude_temp(&self) -> PathBuf {
        #[cfg(unix)]
        let name = format!("claude-{}", rustix::process::getuid().as_raw());
        #[cfg(windows)]
        let name = "claude";
        self.outside("tmp").join(name)
    }

    /// Where Claude Code keeps the memory of a main checkout that has no route.
    pub fn default_folder(&self, checkout: impl AsRef<Path>) -> PathBuf {
        self.default_folder_in(".claude", checkout)
    }

    /// Worked out here and not by the library, so that the tests can disagree with it.
    pub fn default_folder_in(
        &self,
        config: impl AsRef<Path>,
        checkout: impl AsRef<Path>,
    ) -> PathBuf {
        let mut path = self.text_path(checkout);
        if cfg!(target_os = "macos") {
            path = path.nfc().collect();
        }
        let units: Vec<u16> = path.encode_utf16().collect();
        let mut slug: String = units
            .iter()
            .map(|&unit| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric))
            .map(|kept| kept.unwrap_or('-'))
            .collect();
        if slug.len() > 200 {
            let hash = units.iter().fold(0i32, |h, &unit| {
                h.wrapping_mul(31).wrapping_add(unit.into())
            });
            slug = format!("{}-{}", &slug[..200], base36(hash.unsigned_abs()));
        }
        self.path(config).join("projects").join(slug).join("memory")
    }

    /// Whether the scratch disk takes the two names for one.
    pub fn is_one_place(&self, (one, other): (&str, &str)) -> bool {
        self.mkdir(self.outside("probe").join(one));
        self.exists(self.outside("probe").join(other))
    }

    pub fn mkdir(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.path(path);
        fs::create_dir_all(&path).unwrap();
        path
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.with_parents(path);
        fs::write(&path, content).unwrap();
        path
    }

    pub fn write_json(&self, path: impl AsRef<Path>, value: &Value) -> PathBuf {
        self.write(path, format!("{value:#}\n"))
    }

    pub(super) fn with_parents(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.path(path);
        self.mkdir(path.parent().unwrap());
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Every file and link under the home, to compare before and after a command.
    pub fn snapshot(&self) -> Snapshot {
        let home = self.home();
        walkdir::WalkDir::new(&home)
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| {
                let content = match fs::read_link(entry.path()) {
                    Ok(target) => format!("-> {}", target.display()),
                    Err(_) => String::from_utf8(fs::read(entry.path()).unwrap())
                        .unwrap_or_else(|binary| hex::encode(binary.as_bytes())),
                };
                (
                    entry.path().strip_prefix(&home).unwrap().to_owned(),
                    content,
                )
            })
            .collect()
    }

    /// Makes a repo with one commit, of `README.md`, on `main`.
    #[track_caller]
    pub fn repo(&self, path: impl AsRef<Path>) -> PathBuf {
        let repo = self.mkdir(path);
        self.write(repo.join("README.md"), "# A project\n");
        self.git(&repo, &["init", "--quiet"]);
        self.git(&repo, &["add", "README.md"]);
        self.git(&repo, &["commit", "--quiet", "--message", "Start"]);
        repo
    }

    #[track_caller]
    pub fn repo_with_remote(&self, path: impl AsRef<Path>, url: &str) -> PathBuf {
        let repo = self.repo(path);
        self.git(&repo, &["remote", "add", "origin", url]);
        repo
    }

    /// Adds a linked worktree of `repo` at `path`.
    #[track_caller]
    pub fn worktree(&self, repo: impl AsRef<Path>, path: impl AsRef<Path>) -> PathBuf {
        self.git(
            repo,
            &[
                "worktree",
                "add",
                "--quiet",
                "--detach",
                &self.text_path(&path),
            ],
        );
        self.path(path)
    }

    /// Adds a new repo to `repo` as the submodule `name`, and commits it.
    #[track_caller]
    pub fn submodule(&self, repo: impl AsRef<Path>, name: &str) -> PathBuf {
        let origin = self.text_path(self.repo(self.outside("submodules").join(name)));
        self.git(&repo, &["submodule", "--quiet", "add", &origin, name]);
        self.git(
            &repo,
            &["commit", "--quiet", "--message", "Add a submodule"],
        );
        self.path(repo).join(name)
    }

    /// Runs git, which must succeed. The identity lasts for this call: the machine has none.
    #[track_caller]
    pub fn git(&self, dir: impl AsRef<Path>, args: &[&str]) -> Output {
        self.program("git", dir)
            .args(&[
                "-c",
                "user.name=Test",
                "-c",
                "user.email=test@example.invalid",
            ])
            .args(&[
                "-c",
                "init.defaultBranch=main",
                "-c",
                "protocol.file.allow=always",
            ])
            .args(&["-c", "maintenance.auto=false", "-c", "core.longpaths=true"])
            .args(args)
            .run()
            .ok()
    }

    #[track_caller]
    pub fn memroute(&self, dir: impl AsRef<Path>, args: &[&str]) -> Output {
        self.command(dir).args(args).run()
    }

    /// memroute, for a run that needs more environment or a stdin.
    pub fn command(&self, dir: impl AsRef<Path>) -> Run {
        self.program("memroute", dir)
    }

    /// Any program, by its name on this machine's PATH or by its absolute path.
    pub fn program(&self, program: impl AsRef<OsStr>, dir: impl AsRef<Path>) -> Run {
        let mut command = Command::new(programs::find(self, program.as_ref()));
        command
            .current_dir(self.path(dir))
            .env_clear()
            .envs(self.variables());
        Run::new(command)
    }

    /// The whole environment of a program on this machine.
    pub(super) fn variables(&self) -> Vec<(&'static str, OsString)> {
        let mut variables = vec![
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("HOME", self.home().into()),
            ("MEMROUTE_MANAGED_SETTINGS_DIR", self.managed().into()),
            ("PATH", programs::search_path(self)),
            ("TMPDIR", self.outside("tmp").into()),
        ];
        if cfg!(windows) {
            variables.extend([
                // Git for Windows comes with a real ssh, which no test may reach.
                ("GIT_SSH", self.bin().join("ssh").into()),
                ("LOCALAPPDATA", self.path(DATA).into()),
                ("PATHEXT", ".EXE;.CMD".into()),
                ("SystemRoot", std::env::var_os("SystemRoot").unwrap()),
                ("TEMP", self.outside("tmp").into()),
                ("TMP", self.outside("tmp").into()),
                ("USERPROFILE", self.home().into()),
            ]);
        }
        variables
    }

    /// Puts on PATH a `claude` that knows its version and nothing else.
    pub fn fake_claude(&self, version: &str) {
        let body = format!(r#"[ "$1" = --version ] && echo "{version} (Claude Code)""#);
        self.stand_in("claude", &body);
    }
}

fn base36(number: u32) -> String {
    let last = char::from_digit(number % 36, 36).unwrap();
    match number / 36 {
        0 => last.to_string(),
        rest => format!("{}{last}", base36(rest)),
    }
}
