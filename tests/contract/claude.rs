//! The real Claude Code on a scratch machine.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::api::{Api, ToolCall, ToolResult};
use crate::releases::{self, Release};
use crate::support::layouts::{self, Answer};
use crate::support::{Machine, Output, Run};

/// Claude Code takes no other path for managed settings than the system's. Where a mount
/// namespace is to be had, it is shown an `/etc` that holds only the scratch machine's.
/// The command takes that folder, and then the program to run.
static PRIVATE_ETC: LazyLock<Option<String>> = LazyLock::new(|| {
    let [unshare, mount] = ["unshare", "mount"].map(|name| which::which(name).ok());
    let bind = format!(r#"{} -n --bind "$0" /etc && exec "$@""#, quoted(&mount?));
    let launcher = format!(
        "{} -rm sh -c {}",
        quoted(&unshare?),
        shlex::try_quote(&bind).unwrap()
    );
    let trial = format!(r#"{launcher} "$HOME" echo"#);
    let output = Machine::new().program("sh", "").args(&["-c", &trial]).run();
    (output.exit_code == Some(0)).then_some(launcher)
});

pub fn sees_scratch_managed_settings() -> bool {
    PRIVATE_ETC.is_some()
}

/// A shell command that replaces `/tmp` with a folder of the machine, and then runs its arguments.
/// Windows of Claude Code find each other through sockets there, whatever `TMPDIR` says.
fn private_tmp(machine: &Machine) -> String {
    let mount = quoted(&which::which("mount").unwrap());
    let tmp = machine.mkdir(machine.outside("slash-tmp"));
    let build_folder = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut script = String::new();
    for needed in [&machine.outside(""), build_folder] {
        if let Ok(below) = needed.strip_prefix("/tmp") {
            let place = quoted(&machine.mkdir(tmp.join(below)));
            script += &format!("{mount} -n --bind {} {place} && ", quoted(needed));
        }
    }
    script += &format!(
        r#"{mount} -n --rbind {} /tmp && cd "$PWD" && exec "$@""#,
        quoted(&tmp)
    );
    format!("sh -c {} sh", shlex::try_quote(&script).unwrap())
}

/// Whether the Claude Codes of one machine can see no window but each other's.
pub fn has_private_tmp() -> bool {
    PRIVATE_ETC.is_some()
}

pub fn quoted(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap())
        .unwrap()
        .into_owned()
}

/// Runs a test on a new machine for each version.
pub fn on_every_version(test: impl Fn(&Machine, &Claude)) {
    on_each(releases::all(), test);
}

pub fn on_oldest_and_newest(test: impl Fn(&Machine, &Claude)) {
    on_each(releases::oldest_and_newest(), test);
}

pub fn on_each(
    releases: impl IntoIterator<Item = &'static Release>,
    test: impl Fn(&Machine, &Claude),
) {
    for release in releases {
        let machine = Machine::new();
        #[expect(
            clippy::print_stdout,
            reason = "shown when a test fails, to say on which version"
        )]
        {
            println!("on Claude Code {}", release.version);
        }
        test(&machine, &Claude::install(&machine, release));
    }
}

/// The `claude` on a machine's PATH. Whoever starts it, it talks only to loopback.
pub struct Claude<'m> {
    machine: &'m Machine,
    pub version: &'static str,
    _idle_api: Api,
}

impl<'m> Claude<'m> {
    pub fn install(machine: &'m Machine, release: &'static Release) -> Self {
        let etc = machine.outside("etc");
        if !machine.exists(&etc) {
            machine.symlink(machine.managed(), etc.join("claude-code"));
        }
        let launcher = match &*PRIVATE_ETC {
            Some(launcher) => format!("{launcher} {} {}", quoted(&etc), private_tmp(machine)),
            None => String::new(),
        };
        let idle_api = Api::start(Vec::new());
        let script = format!(
            "export ANTHROPIC_BASE_URL=\"${{ANTHROPIC_BASE_URL:-{}}}\"\n\
             export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_MAX_RETRIES=0\n\
             exec {launcher} {} \"$@\"",
            idle_api.url(),
            quoted(&release.binary),
        );
        machine.script(machine.bin().join("claude"), &script);
        Self {
            machine,
            version: &release.version,
            _idle_api: idle_api,
        }
    }

    /// Whether this is `2.1.<patch>` or later.
    pub fn is_from(&self, patch: u32) -> bool {
        layouts::is_from(self.version, patch)
    }

    /// Claude Code in `dir`, with no arguments yet.
    pub fn command(&self, dir: impl AsRef<Path>) -> Run {
        self.machine.program("claude", dir)
    }

    /// Sends one prompt from `dir`, which the model answers with `script`.
    #[track_caller]
    pub fn prompt(&self, dir: impl AsRef<Path>, script: &[ToolCall]) -> Conversation {
        self.prompt_with(self.command(dir), script)
    }

    /// Like [`Self::prompt`], for a [`Self::command`] with more arguments or environment.
    #[track_caller]
    pub fn prompt_with(&self, command: Run, script: &[ToolCall]) -> Conversation {
        self.send(command, "Hello", script)
    }

    /// Like [`Self::prompt_with`], with the text of the prompt.
    #[track_caller]
    pub fn send(&self, command: Run, text: &str, script: &[ToolCall]) -> Conversation {
        let api = Api::start(script.to_vec());
        let output = command
            .args(&[
                "-p",
                text,
                "--output-format",
                "json",
                "--permission-mode",
                "default",
            ])
            .env("ANTHROPIC_BASE_URL", api.url())
            .env("ANTHROPIC_API_KEY", "none")
            .run()
            .ok();
        let recording = api.recording();
        Conversation {
            requests: recording.requests,
            results: recording.results,
            output,
        }
    }
}

/// Asks a [`Claude::command`] for its folder. This is apart from the library's own probe, so that
/// the two can disagree.
pub fn memory_dir(command: Run) -> Answer {
    let output = command
        .args(&["-p", "/cost", "--output-format", "stream-json", "--verbose"])
        .args(&["--no-session-persistence", "--strict-mcp-config"])
        .run();
    let mut events = output
        .stdout
        .lines()
        .filter_map(|line| line.parse::<Value>().ok());
    let init = events
        .find(|event| event["subtype"] == "init")
        .ok_or_else(|| output.to_string())?;
    let folder = init["memory_paths"]["auto"].as_str();
    Ok(folder.map(|folder| Path::new(folder).components().collect()))
}

/// One prompt, from both ends.
pub struct Conversation {
    /// The JSON body of each request that reached the API.
    pub requests: Vec<String>,
    /// The result of each call of the script, in order.
    pub results: Vec<ToolResult>,
    pub output: Output,
}

impl Conversation {
    pub fn has_sent(&self, text: &str) -> bool {
        self.requests.iter().any(|request| request.contains(text))
    }

    #[track_caller]
    pub fn sent(self, text: &str) -> Self {
        assert!(
            self.has_sent(text),
            "did not send {text:?}: {:?}",
            self.results
        );
        self
    }

    #[track_caller]
    pub fn never_sent(self, text: &str) -> Self {
        assert!(!self.has_sent(text), "sent {text:?}: {:?}", self.results);
        self
    }

    /// Asserts which calls of the script succeeded. With `-p`, one that would ask fails.
    #[track_caller]
    pub fn succeeded(self, expected: &[bool]) -> Self {
        let succeeded: Vec<_> = self.results.iter().map(|result| !result.failed).collect();
        assert_eq!(succeeded, expected, "{:?}", self.results);
        self
    }
}
