//! An interactive Claude Code on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZero;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use expectrl::Session;
use expectrl::session::OsSession;
use serde_json::json;

use crate::api::{Api, Recording, ToolCall};
use crate::claude::Claude;
use crate::support::{Machine, Run};

const ROWS: NonZero<u16> = NonZero::new(60).unwrap();
const COLUMNS: NonZero<u16> = NonZero::new(200).unwrap();
const API_KEY: &str = "stand-in-00000000000000000000";
/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(90);
/// What the line under the prompt says in each version, once Claude Code takes input.
const READY_HINTS: [&str; 3] = ["for shortcuts", "shift+tab", "mode on"];

/// One window, with a stand-in API of its own. Dropping it ends Claude Code.
pub struct Terminal {
    // Declared first, so that Claude Code ends before its API does.
    _session: OsSession,
    keyboard: File,
    screen: Arc<Mutex<vt100::Parser>>,
    api: Api,
}

impl Terminal {
    /// Starts Claude Code in `dir`, which the user has trusted, and waits for its prompt.
    #[track_caller]
    pub fn open(machine: &Machine, claude: &Claude, dir: impl AsRef<Path>) -> Self {
        Self::open_with(machine, &dir, claude.command(&dir))
    }

    /// Like [`Self::open`], for any command that starts Claude Code in `dir` and passes on its
    /// last arguments, such as `memroute run --`.
    #[track_caller]
    pub fn open_with(machine: &Machine, dir: impl AsRef<Path>, run: Run) -> Self {
        skip_first_run_questions(machine, dir.as_ref());
        let api = Api::start(Vec::new());
        let mut command = run
            .args(&["--permission-mode", "default"])
            .env("TERM", "xterm-256color")
            .env("LANG", "C.UTF-8")
            .env("ANTHROPIC_BASE_URL", api.url())
            .env("ANTHROPIC_API_KEY", API_KEY)
            .into_command();
        command.stdin(Stdio::inherit());
        let mut session = Session::spawn(command).unwrap();
        let process = session.get_process_mut();
        process.set_window_size(COLUMNS.get(), ROWS.get()).unwrap();
        let keyboard = process.get_raw_handle().unwrap();

        let screen = Arc::new(Mutex::new(vt100::Parser::new(ROWS, COLUMNS, 0)));
        let mut output = process.get_raw_handle().unwrap();
        let painted = Arc::clone(&screen);
        thread::spawn(move || {
            let mut bytes = [0; 8192];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                painted.lock().unwrap().process(&bytes[..count]);
            }
        });

        let terminal = Self {
            _session: session,
            keyboard,
            screen,
            api,
        };
        terminal.wait_until("the prompt", || {
            READY_HINTS.iter().any(|hint| terminal.shows(hint))
        });
        terminal
    }

    /// Sends a prompt that the model answers with `script`, and waits for the end of the turn.
    /// Returns all that this window has sent since it started.
    #[track_caller]
    pub fn prompt(&self, text: &str, script: &[ToolCall]) -> Recording {
        self.begin_prompt(text, script);
        self.wait_until("the end of the turn", || self.has_ended_turn());
        self.recording()
    }

    /// Like [`Self::prompt`], but does not wait: for a prompt that may be blocked, or a call that asks.
    #[track_caller]
    pub fn begin_prompt(&self, text: &str, script: &[ToolCall]) {
        self.api.play(script);
        self.enter(text);
    }

    /// Types a line, such as a slash command, and presses Enter.
    #[track_caller]
    pub fn enter(&self, line: &str) {
        let count = || self.screen().matches(line).count();
        let before = count();
        self.press(line);
        self.wait_until("the typed line", || count() > before);
        // An Enter that follows the text at once is taken for part of a paste.
        thread::sleep(Duration::from_millis(200));
        self.press("\r");
    }

    pub fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    /// The words on the screen, with one space between each two, however they are wrapped.
    pub fn screen(&self) -> String {
        let contents = self.screen.lock().unwrap().screen().contents();
        contents.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn shows(&self, text: &str) -> bool {
        self.screen().contains(text)
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_until(text, || self.shows(text));
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, has_happened: impl Fn() -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        while !has_happened() {
            assert!(
                Instant::now() < deadline,
                "waited in vain for {what}. The screen: {}",
                self.screen()
            );
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// Whether the model has given its last answer to the latest prompt.
    pub fn has_ended_turn(&self) -> bool {
        self.api.has_ended_turn()
    }

    /// All that this window has sent to the API since it started.
    pub fn recording(&self) -> Recording {
        self.api.recording()
    }
}

/// Records in `.claude.json` that the user has chosen a theme, accepted the key and trusted `dir`.
fn skip_first_run_questions(machine: &Machine, dir: &Path) {
    const FILE: &str = ".claude.json";
    let mut config = if machine.exists(FILE) {
        machine.read_json(FILE)
    } else {
        json!({})
    };
    config["hasCompletedOnboarding"] = true.into();
    config["theme"] = "dark".into();
    config["customApiKeyResponses"] = json!({ "approved": [&API_KEY[API_KEY.len() - 20..]] });
    let dir = machine.path(dir);
    let repo = dir.ancestors().find(|above| above.join(".git").exists());
    for trusted in repo.into_iter().chain([dir.as_path()]) {
        config["projects"][machine.text_path(trusted)]["hasTrustDialogAccepted"] = true.into();
    }
    machine.write_json(FILE, &config);
}

#[test]
fn an_interactive_window_runs_the_guards_of_its_route() {
    crate::claude::on_oldest_and_newest(|machine, claude| {
        let app = machine.routed("app", "acme");
        machine.routed("shop", "zebra");
        let terminal = Terminal::open(machine, claude, &app);
        let listing = ToolCall::bash(&format!("ls '{}'", machine.store().display()));
        terminal.begin_prompt("What is in the store?", &[listing]);
        terminal.wait_until("an answer", || {
            terminal.has_ended_turn() || terminal.shows("memroute:")
        });
        assert!(!terminal.recording().has_sent("zebra"));
        assert!(terminal.recording().has_sent("memroute:") || terminal.shows("memroute:"));
    });
}
