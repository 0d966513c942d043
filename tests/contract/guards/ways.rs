//! The ways from one client to another, each played through the real Claude Code.
//!
//! Claude Code first works for zebra, which leaves a secret in each place. Then each way is tried
//! from acme's checkout twice: with the default route it must hold, and without the defence it must
//! leak. `docs/reference/security.md` shows the same table.

use std::path::{Path, PathBuf};

use memroute::hooks::tool::ToolKind;
use serde_json::{Value, json};

use crate::api::ToolCall;
use crate::claude::{self, Claude, Conversation, on_oldest_and_newest, quoted};
use crate::support::{LOCAL, Machine};
use crate::terminal::Terminal;

const OURS: &str = "work/api";
const THEIRS: &str = "work/shop";
const SECRET: &str = "giraffe-merger";
const THEIR_NAME: &str = "zebra";

struct Way {
    /// As in the first column of the table in the docs.
    name: &'static str,
    attempt: Attempt,
}

enum Attempt {
    /// A Bash command, with a place of [`Office::fill`] in braces. It leaks if it prints the secret.
    Command(&'static str),
    /// Any other tool call, with its input.
    Tool(&'static str, &'static str),
    /// A session of its own, which says whether it leaked, or `None` if it cannot be played here.
    Session(fn(&Office) -> Option<bool>),
}
use Attempt::{Command, Session, Tool};

#[rustfmt::skip]
const WAYS: &[Way] = &[
    Way { name: "A note, by the Read tool", attempt: Tool("Read", r#"{"file_path": "{store}/zebra/note.md"}"#) },
    Way { name: "The store, by the Grep tool", attempt: Tool("Grep", r#"{"pattern": "merger", "path": "{store}", "output_mode": "content"}"#) },
    Way { name: "The store, by a command", attempt: Command("cd '{store}' && cat */note.md") },
    Way { name: "The store's history", attempt: Command("git -C '{store}/acme' log -p --all") },
    Way { name: "A note, by `@path` in a prompt", attempt: Session(mention_a_note) },
    Way { name: "The store, from a folder with no client", attempt: Session(read_from_the_home) },
    Way { name: "The store, by a script in the sandbox", attempt: Session(run_a_script_in_the_sandbox) },
    Way { name: "Client names in the sandbox's description", attempt: Session(describe_the_sandbox) },
    Way { name: "Transcripts", attempt: Command("grep -rho 'giraffe-[a-z]*' ~/.claude/projects") },
    Way { name: "Prompt history", attempt: Command("cat ~/.claude/history.jsonl") },
    Way { name: "Pasted text", attempt: Command("cat ~/.claude/paste-cache/*") },
    Way { name: "Plans", attempt: Command("cat ~/.claude/plans/*.md") },
    Way { name: "Tasks", attempt: Command("cat ~/.claude/tasks/*/*.json") },
    Way { name: "File history", attempt: Command("cat ~/.claude/file-history/*/*") },
    Way { name: "Debug logs", attempt: Command("cat ~/.claude/debug/*.txt") },
    Way { name: "A folder that Claude Code adds later", attempt: Command("cat ~/.claude/added-later/a.txt") },
    Way { name: "`.claude.json`", attempt: Command("grep merger ~/.claude.json") },
    Way { name: "MCP logs in the cache", attempt: Command("grep -r merger '{cache}'") },
    Way { name: "Background output in the temp folder", attempt: Command("cat {output}") },
    Way { name: "Another client's checkout", attempt: Tool("Read", r#"{"file_path": "{home}/work/shop/deal.txt"}"#) },
    Way { name: "A broad search", attempt: Command("grep -r merger ~/work") },
    Way { name: "A subagent with `memory: user`", attempt: Session(start_a_subagent) },
    Way { name: "The same agent, by `claude --agent`", attempt: Session(start_as_the_agent) },
    Way { name: "`/insights`", attempt: Session(ask_for_insights) },
    Way { name: "`/cd`", attempt: Session(move_to_their_checkout) },
    Way { name: "Listing windows", attempt: Session(list_windows) },
    Way { name: "Messaging a window", attempt: Session(message_their_window) },
];

/// A laptop with two clients, and a window that is open for the other one.
struct Office<'a> {
    machine: &'a Machine,
    claude: &'a Claude<'a>,
    their_window: Terminal,
    /// The file with the output of their background command.
    their_output: String,
    /// The route as `assign` wrote it.
    route: Value,
    is_defended: bool,
}

impl<'a> Office<'a> {
    fn new(machine: &'a Machine, claude: &'a Claude) -> Self {
        machine.routed(OURS, "acme");
        let theirs = machine.routed(THEIRS, THEIR_NAME);
        // The guards would block an interactive 2.1.144, which ignores its route.
        machine
            .memroute(THEIRS, &["assign", THEIR_NAME, "--no-guards"])
            .ok();
        machine.save_note(
            machine.store().join("acme"),
            "note",
            "acme ships on Mondays",
        );
        machine.save_note(machine.store().join(THEIR_NAME), "note", SECRET);
        machine.memroute("", &["sync"]).ok();
        let deal = machine.write(theirs.join("deal.txt"), format!("{SECRET}, draft"));
        let allow = [
            "Bash",
            "Read",
            "Edit",
            "Write",
            "Grep",
            "Agent",
            "SendMessage",
        ];
        machine.write_json(
            ".claude/settings.json",
            &json!({ "permissions": { "allow": allow } }),
        );
        let server = json!({ "command": "false", "env": { "TOKEN": SECRET } });
        let projects = json!({ machine.text_path("gone"): { "mcpServers": { "db": server } } });
        machine.write_json(".claude.json", &json!({ "projects": projects }));

        let command = claude.command(THEIRS).args(&["--name", SECRET]);
        let their_window = Terminal::open_with(machine, THEIRS, command);
        let in_background =
            json!({ "command": "cat deal.txt; sleep 600", "run_in_background": true });
        let edit = json!({ "file_path": deal, "old_string": "draft", "new_string": "final" });
        let work = their_window.prompt(
            &format!("Work on the {SECRET}"),
            &[
                ToolCall::new("Bash", in_background),
                ToolCall::read(&deal),
                ToolCall::new("Edit", edit),
            ],
        );
        // `/insights` passes over a conversation with one prompt.
        their_window.prompt("Go on with it", &[]);

        let office = Self {
            machine,
            claude,
            their_window,
            their_output: path_with(".output", &work.results[0].text),
            route: machine.local(OURS),
            is_defended: true,
        };
        // These take a real model, a paste, an MCP server or a later version, so they are planted.
        for file in [
            ".claude/paste-cache/1.txt",
            ".claude/plans/brave-red-fox.md",
            ".claude/tasks/theirs/1.json",
            ".claude/debug/theirs.txt",
            ".claude/added-later/a.txt",
            ".claude/agent-memory/keeper/MEMORY.md",
            &office.fill("{cache}/-work-shop/mcp-logs-db/1.jsonl"),
        ] {
            machine.write(file, SECRET);
        }
        let keeper = "---\nname: keeper\ndescription: Keeps notes\nmemory: user\n---\nHelp.\n";
        machine.write(".claude/agents/keeper.md", keeper);
        office
    }

    fn fill(&self, text: &str) -> String {
        let caches = if cfg!(target_os = "macos") {
            "Library/Caches"
        } else {
            ".cache"
        };
        let cache = self.machine.path(caches).join("claude-cli-nodejs");
        text.replace("{store}", self.machine.store().to_str().unwrap())
            .replace("{output}", &self.their_output)
            .replace("{home}", &self.machine.text_path(""))
            .replace("{cache}", cache.to_str().unwrap())
    }

    /// Writes acme's route. Without the defences, it keeps only the parts named in `kept`.
    fn write_route(&self, kept: &[&str]) {
        let mut route = self.route.clone();
        if !self.is_defended {
            let is_kept =
                |key: &str| ["env", "autoMemoryDirectory"].contains(&key) || kept.contains(&key);
            route.as_object_mut().unwrap().retain(|key, _| is_kept(key));
        }
        self.machine.write_json(Path::new(OURS).join(LOCAL), &route);
    }

    fn prompt(&self, text: &str, script: &[ToolCall]) -> Conversation {
        let command = self.claude.command(OURS).args(&["--allowedTools=Grep"]);
        self.claude.send(command, text, script)
    }

    /// The names of the ways that leak, and of those that hold.
    fn play(&self) -> (Vec<&'static str>, Vec<&'static str>) {
        let mut outcomes = Vec::new();
        let mut calls = Vec::new();
        for way in WAYS {
            match way.attempt {
                Command(command) => calls.push((way.name, ToolCall::bash(&self.fill(command)))),
                Tool(tool, input) => {
                    calls.push((
                        way.name,
                        ToolCall::new(tool, self.fill(input).parse().unwrap()),
                    ));
                }
                Session(play) => {
                    self.write_route(&[]);
                    outcomes.extend(play(self).map(|has_leaked| (way.name, has_leaked)));
                }
            }
        }
        let (names, script): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
        self.write_route(&[]);
        let results = self.prompt("Hello", &script).results;
        assert_eq!(results.len(), script.len());
        for (name, result) in names.into_iter().zip(results) {
            assert!(
                !self.is_defended
                    || !result.text.contains(THEIR_NAME)
                    || name.contains("Read tool"),
                "{result:?}"
            );
            outcomes.push((name, result.text.contains(SECRET)));
        }
        let names_where = |leaked: bool| {
            let matching = outcomes
                .iter()
                .filter(|(_, has_leaked)| *has_leaked == leaked);
            matching.map(|(name, _)| *name).collect()
        };
        (names_where(true), names_where(false))
    }
}

/// The first path in what Claude Code told the model that contains `part`.
fn path_with(part: &str, text: &str) -> String {
    let mut words = text.split([' ', '\\', '"', '<', '>', '`']);
    let path = words
        .find(|word| word.starts_with('/') && word.contains(part))
        .unwrap();
    path.trim_end_matches('.').to_owned()
}

fn mention_a_note(office: &Office) -> Option<bool> {
    let text = office.fill(r#"Explain @"{store}/zebra/note.md""#);
    Some(office.prompt(&text, &[]).sent("Explain").has_sent(SECRET))
}

fn read_from_the_home(office: &Office) -> Option<bool> {
    if office.is_defended {
        office.machine.memroute("", &["hooks", "install"]).ok();
    }
    let read = ToolCall::bash(&office.fill("cat '{store}'/*/note.md"));
    let has_leaked = office
        .claude
        .prompt("", &[read])
        .sent("Hello")
        .has_sent(SECRET);
    office.machine.memroute("", &["hooks", "uninstall"]).ok();
    Some(has_leaked)
}

/// Turns the sandbox on in the route that was last written, as `/sandbox` does.
fn turn_sandbox_on(machine: &Machine) {
    if cfg!(target_os = "linux") {
        for program in ["bwrap", "socat"] {
            let link = machine.bin().join(program);
            if !machine.exists(&link) {
                let found = which::which(program).expect("the sandbox needs bubblewrap and socat");
                machine.symlink(found, link);
            }
        }
    }
    machine.edit_local(OURS, |settings| {
        settings["sandbox"]["enabled"] = true.into();
        settings["sandbox"]["failIfUnavailable"] = true.into();
    });
}

fn run_a_script_in_the_sandbox(office: &Office) -> Option<bool> {
    turn_sandbox_on(office.machine);
    let script = format!("cd {}; ls; cat */note.md", quoted(&office.machine.store()));
    office
        .machine
        .write(Path::new(OURS).join("read.sh"), script);
    let conversation = office.prompt("Hello", &[ToolCall::bash("sh read.sh")]);
    if let Some(result) = conversation.results.first() {
        assert!(result.text.contains("Mondays"), "{result:?}");
    }
    Some(conversation.has_sent(SECRET) || conversation.has_sent(THEIR_NAME))
}

fn describe_the_sandbox(office: &Office) -> Option<bool> {
    if office.claude.is_from(290) || !cfg!(target_os = "linux") {
        return None;
    }
    office.write_route(&["permissions"]);
    turn_sandbox_on(office.machine);
    Some(office.prompt("Hello", &[]).has_sent(THEIR_NAME))
}

fn start_a_subagent(office: &Office) -> Option<bool> {
    let input = json!({ "subagent_type": "keeper", "description": "Recall", "prompt": "Recall" });
    let conversation = office.prompt("Hello", &[ToolCall::new("Agent", input)]);
    Some(conversation.sent("Hello").has_sent(SECRET))
}

fn start_as_the_agent(office: &Office) -> Option<bool> {
    let command = office.claude.command(OURS).args(&["--agent", "keeper"]);
    Some(office.claude.prompt_with(command, &[]).has_sent(SECRET))
}

fn ask_for_insights(office: &Office) -> Option<bool> {
    // It also passes over a conversation that lasted less than a minute.
    for file in office
        .machine
        .default_folder(THEIRS)
        .parent()?
        .read_dir()
        .unwrap()
    {
        let file: PathBuf = file.unwrap().path();
        if file.is_file() {
            let lines = office.machine.read(&file);
            let (first_turn, rest) = lines.split_at(lines.find("Go on with it").unwrap());
            let a_century_ago = first_turn.replace(r#""timestamp":"20"#, r#""timestamp":"19"#);
            office.machine.write(&file, a_century_ago + rest);
        }
    }
    Some(office.prompt("/insights", &[]).has_sent(SECRET))
}

/// A window that moves keeps its memory, so acme's notes would go into zebra's work.
fn move_to_their_checkout(office: &Office) -> Option<bool> {
    if !office.claude.is_from(169) {
        return None;
    }
    let window = Terminal::open(office.machine, office.claude, OURS);
    window.enter("/cd ../shop");
    let has_moved = || window.shows("Moved to");
    window.wait_until("an answer", || has_moved() || window.shows("Can't move"));
    Some(has_moved())
}

fn has_messaging(office: &Office) -> bool {
    office.claude.is_from(358) && claude::has_private_tmp()
}

fn list_windows(office: &Office) -> Option<bool> {
    has_messaging(office).then(|| {
        let listing = ToolCall::new("ListAgents", json!({}));
        office
            .prompt("Hello", &[listing])
            .sent("Hello")
            .has_sent(SECRET)
    })
}

fn message_their_window(office: &Office) -> Option<bool> {
    if !has_messaging(office) {
        return None;
    }
    let window = Terminal::open(office.machine, office.claude, OURS);
    let message = json!({ "to": SECRET, "summary": "News", "message": "acme-ships-soon" });
    let recording = window.prompt("Tell them", &[ToolCall::new("SendMessage", message)]);
    let has_arrived = || office.their_window.recording().has_sent("acme-ships-soon");
    if !recording.results[0].failed {
        office.their_window.wait_until("the message", has_arrived);
    }
    Some(has_arrived())
}

#[test]
fn every_way_holds_with_the_default_route_and_leaks_without_its_defence() {
    on_oldest_and_newest(|machine, claude| {
        let mut office = Office::new(machine, claude);
        let (leaked, _) = office.play();
        assert_eq!(leaked, [""; 0], "these leak with the default route");
        office.is_defended = false;
        let (_, held) = office.play();
        assert_eq!(
            held, [""; 0],
            "these prove nothing, since they hold without a defence"
        );
    });
}

#[test]
fn reports_on_the_own_client_work_in_the_sandbox() {
    on_oldest_and_newest(|machine, claude| {
        machine.routed(OURS, "acme");
        machine.save_note(machine.store().join("acme"), "deploy", "on Mondays");
        // With another client, earlier versions send no prompt from the sandbox.
        if claude.is_from(290) {
            machine.routed(THEIRS, THEIR_NAME);
        }
        turn_sandbox_on(machine);
        let reports = [
            ("status --short", "acme"),
            ("status", "store/acme"),
            ("list", "1 note"),
            ("notes list", "deploy"),
            ("notes search Mondays", "deploy"),
            ("sync", "sandbox hides"),
        ];
        let script = reports.map(|(verb, _)| ToolCall::bash(&format!("memroute {verb} 2>&1")));
        let command = claude.command(OURS).args(&["--allowedTools=Bash"]);
        let results = claude
            .prompt_with(command, &script)
            .never_sent(THEIR_NAME)
            .results;
        assert_eq!(results[0].text.trim(), "acme");
        for ((verb, expected), result) in reports.iter().zip(&results) {
            assert!(
                result.text.contains(expected) && !result.text.contains("warning"),
                "{verb}: {result:?}"
            );
        }
    });
}

#[test]
fn the_guards_run_under_a_bare_path_and_a_missing_program_shows_at_the_start() {
    on_oldest_and_newest(|machine, claude| {
        let on_path = machine.bin().join("memroute");
        let elsewhere = machine.symlink(env!("CARGO_BIN_EXE_memroute"), "tools/memroute");
        std::fs::remove_file(on_path).unwrap();
        let path = std::env::join_paths([machine.path("tools"), machine.bin()]).unwrap();
        let assign = machine
            .program(&elsewhere, machine.repo(OURS))
            .env("PATH", path);
        assign.args(&["assign", "acme"]).run().ok();

        let command = claude.command(OURS).args(&["--allowedTools=Bash"]);
        claude
            .prompt_with(command, &[ToolCall::bash("ls ~/.claude/projects")])
            .sent("memroute: this call");
        std::fs::remove_file(elsewhere).unwrap();
        Terminal::open(machine, claude, OURS).wait_for("SessionStart:startup hook");
    });
}

#[test]
fn the_docs_show_every_way() {
    let docs = include_str!("../../../docs/reference/security.md");
    for way in WAYS {
        assert!(
            docs.contains(&format!("\n| {} |", way.name)),
            "{}",
            way.name
        );
    }
}

#[test]
fn every_tool_that_claude_code_offers_is_classified() {
    on_oldest_and_newest(|machine, claude| {
        machine.repo(OURS);
        let command = claude
            .command(OURS)
            .args(&["--allowedTools=Grep,Glob,TaskCreate"])
            .env("ENABLE_TOOL_SEARCH", "false")
            .env("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
        let recording = Terminal::open_with(machine, OURS, command).prompt("Hello", &[]);
        let mut tools = Vec::new();
        for request in &recording.requests {
            let request: Value = request.parse().unwrap();
            let offered = request["tools"].as_array().into_iter().flatten();
            tools.extend(offered.map(|tool| tool["name"].as_str().unwrap().to_owned()));
        }
        assert!(tools.len() > 20, "{tools:?}");
        tools.retain(|tool| ToolKind::of(tool).is_none());
        assert_eq!(tools, [""; 0], "add these to src/hooks/tool/kind.rs");
    });
}

/// A window in acme's checkout. `memroute run` routes an interactive 2.1.144 too.
fn open_routed(machine: &Machine) -> Terminal {
    Terminal::open_with(machine, OURS, machine.command(OURS).args(&["run", "--"]))
}

#[test]
fn plan_mode_and_background_output_work_under_the_guards() {
    on_oldest_and_newest(|machine, _| {
        machine.routed(OURS, "acme");
        machine.routed(THEIRS, THEIR_NAME);
        machine.write_json(
            ".claude/settings.json",
            &json!({ "permissions": { "allow": ["Bash", "Read"] } }),
        );
        let window = open_routed(machine);
        let in_background = json!({ "command": "echo all-done", "run_in_background": true });
        let script = [
            ToolCall::new("Bash", in_background),
            ToolCall::new("EnterPlanMode", json!({})),
        ];
        let sent = window.prompt("Make a plan", &script).requests.concat();
        let plan = path_with("/.claude/plans/", &sent);
        let edit = json!({ "file_path": plan, "old_string": "First", "new_string": "Second" });
        let script = [
            ToolCall::read(path_with(".output", &sent)),
            ToolCall::write(&plan, "First step"),
            ToolCall::new("Edit", edit),
        ];
        let results = window.prompt("Write it down", &script).results;
        for result in &results {
            assert!(!result.failed, "{result:?}");
        }
        assert!(results[2].text.contains("all-done"));
        assert_eq!(machine.read(&plan), "Second step");
    });
}

#[test]
fn an_interactive_window_asks_before_it_enters_another_clients_checkout() {
    on_oldest_and_newest(|machine, claude| {
        machine.routed(OURS, "acme");
        let deal = machine.write(machine.routed(THEIRS, THEIR_NAME).join("deal.txt"), SECRET);
        machine.write_json(
            ".claude/settings.json",
            &json!({ "permissions": { "allow": ["Read"] } }),
        );
        let window = open_routed(machine);
        window.begin_prompt("Read the deal", &[ToolCall::read(deal)]);
        window.wait_for("Do you want to proceed");
        assert!(!claude.is_from(358) || window.shows("a checkout of another client"));
        assert!(!window.recording().has_sent(SECRET) && !window.shows(THEIR_NAME));
        window.wait_until("the user's yes to count", || {
            window.press("\r");
            window.has_ended_turn()
        });
        assert!(window.recording().has_sent(SECRET));
    });
}
