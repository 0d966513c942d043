//! What a user and their Claude Code do on a machine, each in one line.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::machine::Snapshot;
use super::{Machine, Output, Run, slashed};

pub const LOCAL: &str = ".claude/settings.local.json";
pub const OVERRIDE: &str = "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE";

impl Machine {
    /// Makes a repo and assigns it.
    #[track_caller]
    pub fn routed(&self, path: &str, client: &str) -> PathBuf {
        let name = Path::new(path).file_name().unwrap().to_str().unwrap();
        let repo = self.repo_with_remote(
            path,
            &format!("https://git.invalid/team/{}", name.replace(' ', "-")),
        );
        self.memroute(&repo, &["assign", client]).ok();
        repo
    }

    #[track_caller]
    pub fn local(&self, checkout: impl AsRef<Path>) -> Value {
        self.read_json(checkout.as_ref().join(LOCAL))
    }

    #[track_caller]
    pub fn edit_local(&self, checkout: impl AsRef<Path>, edit: impl FnOnce(&mut Value)) {
        let mut settings = self.local(&checkout);
        edit(&mut settings);
        self.write_json(checkout.as_ref().join(LOCAL), &settings);
    }

    /// The client whose memory Claude Code would load there.
    #[track_caller]
    pub fn client_at(&self, folder: impl AsRef<Path>) -> Value {
        self.memroute(folder, &["status", "--json"]).ok().json()["client"].take()
    }

    /// Saves `NAME.md` and its index line, as Claude Code does.
    pub fn save_note(&self, folder: impl AsRef<Path>, name: &str, fact: &str) -> PathBuf {
        let index = folder.as_ref().join("MEMORY.md");
        let lines = if self.exists(&index) {
            self.read(&index)
        } else {
            String::new()
        };
        self.write(index, format!("{lines}- [{name}]({name}.md) — {fact}\n"));
        let note = format!("---\nname: {name}\nmetadata:\n  type: project\n---\n\n{fact}\n");
        self.write(folder.as_ref().join(format!("{name}.md")), note)
    }

    /// Makes a bare repo outside the home, and gives its path.
    pub fn bare_remote(&self, name: &str) -> String {
        let path = self.text_path(self.outside(name));
        self.git("", &["init", "--quiet", "--bare", &path]);
        path
    }

    /// Makes `ssh://HOST/PATH` reach the local path, after `before` has run. No connection is made.
    pub fn fake_ssh(&self, before: &str) {
        // In a URL, a path with a drive has a slash before it.
        let start = r#"[ "$1" = -G ] && exit
for last; do :; done
case $last in *" '/"?:*) last="${last%% *} '${last#*\'/}";; esac"#;
        let serve = r#"eval "exec git ${last#git-}""#;
        self.stand_in("ssh", &format!("{start}\n{before}\n{serve}"));
    }

    /// Puts on PATH an `ssh` that serves every URL from a bare repo in `folder`, made on first use.
    pub fn serve_ssh_from(&self, folder: impl AsRef<Path>) {
        let make = r#"eval "set -- $last"; git init -q --bare "./$2"; last="$1 './$2'""#;
        self.fake_ssh(&format!("cd {:?}; {make}", slashed(self.mkdir(folder))));
    }

    /// Waits until `done`, which a sync in the background brings about, and until that sync has ended.
    #[track_caller]
    pub fn await_background(&self, done: impl Fn() -> bool) {
        let is_free = |name: &str| {
            File::open(self.state().join(name)).is_ok_and(|lock| lock.try_lock().is_ok())
        };
        let has_ended =
            || done() && is_free("background-waiting.lock") && is_free("background.lock");
        wait_until(
            has_ended,
            Duration::from_secs(120),
            "the sync in the background never did it",
        );
    }

    /// The paths at the tip of a bare repo.
    pub fn files_on(&self, remote: &str) -> String {
        self.program("git", remote)
            .args(&["ls-tree", "-r", "--name-only", "HEAD"])
            .run()
            .stdout
    }

    /// The user's files and the store: a snapshot without memroute's bookkeeping.
    pub fn user_files(&self) -> Snapshot {
        let state = self.state().strip_prefix(self.home()).unwrap().to_owned();
        let is_bookkeeping = |path: &Path| {
            path.starts_with(&state)
                || path == state.with_file_name(".gitignore")
                || self.path(path) == self.version_cache()
        };
        self.snapshot()
            .into_iter()
            .filter(|(path, _)| !is_bookkeeping(path))
            .collect()
    }

    /// A hook's call as Claude Code makes it, in the session `s1` unless `input` names another.
    pub fn hook_call(&self, dir: impl AsRef<Path>, hook: &str, mut input: Value) -> Run {
        let dir = self.path(dir);
        for (key, default) in [("session_id", json!("s1")), ("cwd", json!(dir))] {
            input.as_object_mut().unwrap().entry(key).or_insert(default);
        }
        let run = self
            .command(&dir)
            .args(&["hook", hook])
            .stdin(input.to_string());
        run.env("CLAUDE_PROJECT_DIR", &dir)
            .env("AI_AGENT", "claude-code_2-1-358_harness")
    }

    #[track_caller]
    pub fn hook(&self, dir: impl AsRef<Path>, hook: &str, input: Value) -> Output {
        self.hook_call(dir, hook, input).run().ok()
    }
}

/// Two laptops that share the store at the remote that is returned, each with `~/api` assigned to acme.
pub fn two_laptops() -> (Machine, Machine, String) {
    let laptops = [Machine::new(), Machine::new()];
    let remote = laptops[0].bare_remote("store.git");
    for laptop in &laptops {
        laptop.routed("api", "acme");
        laptop.memroute("", &["init", "--remote", &remote]).ok();
    }
    let [first, second] = laptops;
    (first, second, remote)
}

impl Output {
    #[track_caller]
    pub fn silent(self) -> Self {
        assert!(
            self.stdout.is_empty() && self.stderr.is_empty(),
            "expected silence\n{self}"
        );
        self
    }
}

#[track_caller]
pub fn wait_until(done: impl Fn() -> bool, limit: Duration, complaint: &str) {
    let deadline = Instant::now() + limit;
    while !done() {
        assert!(Instant::now() < deadline, "{complaint}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
