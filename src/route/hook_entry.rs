//! memroute's entries among the hooks of a settings file.
//!
//! An entry is a program and its arguments, so Claude Code starts memroute without a shell. That
//! makes Claude Code the hook's parent process, by which the guards tell windows apart. If the
//! program is missing, Claude Code shows an error when the session starts.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use json_patch::jsonptr::PointerBuf;
use serde_json::{Value, json};

use crate::error::Result;
use crate::fs::path::real;
use crate::notes::handover;
use crate::plan::{SettingsEdit, Wanted};

const PROGRAM_NAME: &str = "memroute";
const ENTRY_KEYS: [&str; 4] = ["type", "command", "args", "timeout"];
/// Every entry that was written as a shell script contains this text.
const SCRIPT_MARK: &str = "exec memroute hook ";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    /// Records which memory a Claude Code has loaded, before anything can change the route.
    GuardStart,
    GuardPrompt,
    GuardTool,
    /// Stops `/insights`, which sends the transcripts of every project.
    GuardInsights,
    /// Hands the model one message with index lines. The messages are numbered from 1.
    Index(u8),
    /// The same, for a subagent.
    SubagentIndex(u8),
    /// The same, in the session in which [`Hook::Start`] routes a new clone.
    NewCloneIndex(u8),
    /// Hands the model one message with personal notes.
    Personal(u8),
    /// The same, for a subagent.
    SubagentPersonal(u8),
    Start,
    Stop,
    End,
}

/// Part of each route, unless it was made with `--no-guards`.
pub const GUARDS: [Hook; 4] = [
    Hook::GuardStart,
    Hook::GuardPrompt,
    Hook::GuardTool,
    Hook::GuardInsights,
];

/// Part of every route. Without them, the notes about the repo do not load.
pub const INDEX_HOOKS: [Hook; 2 * handover::MAX_MESSAGES] = [
    Hook::Index(1),
    Hook::Index(2),
    Hook::Index(3),
    Hook::Index(4),
    Hook::SubagentIndex(1),
    Hook::SubagentIndex(2),
    Hook::SubagentIndex(3),
    Hook::SubagentIndex(4),
];

/// Part of every route. Without them, the personal notes do not load.
const PERSONAL_HOOKS: [Hook; 2 * handover::MAX_PERSONAL_MESSAGES] = [
    Hook::Personal(1),
    Hook::Personal(2),
    Hook::SubagentPersonal(1),
    Hook::SubagentPersonal(2),
];

/// In the user's settings, after `hooks install`. Its guards cover folders where no route is loaded.
pub const USER_HOOKS: [Hook; 5 + handover::MAX_MESSAGES] = [
    Hook::Start,
    Hook::NewCloneIndex(1),
    Hook::NewCloneIndex(2),
    Hook::NewCloneIndex(3),
    Hook::NewCloneIndex(4),
    Hook::GuardPrompt,
    Hook::GuardTool,
    Hook::Stop,
    Hook::End,
];

/// The hooks of a route with or without guards.
pub fn route_hooks(guards: bool) -> Vec<Hook> {
    let guards: &[Hook] = if guards { &GUARDS } else { &[] };
    [guards, &INDEX_HOOKS, &PERSONAL_HOOKS].concat()
}

impl Hook {
    pub fn named(name: &str) -> Option<Self> {
        static NAMES: LazyLock<Vec<(String, Hook)>> = LazyLock::new(|| {
            let hooks = route_hooks(true).into_iter().chain(USER_HOOKS);
            hooks.map(|hook| (hook.name(), hook)).collect()
        });
        let (_, hook) = NAMES.iter().find(|(known, _)| known == name)?;
        Some(*hook)
    }

    fn name(self) -> String {
        let name = match self {
            Self::Index(number) => return format!("index-{number}"),
            Self::SubagentIndex(number) => return format!("subagent-index-{number}"),
            Self::NewCloneIndex(number) => return format!("new-clone-index-{number}"),
            Self::Personal(number) => return format!("personal-{number}"),
            Self::SubagentPersonal(number) => return format!("subagent-personal-{number}"),
            Self::GuardStart => "guard-start",
            Self::GuardPrompt => "guard-prompt",
            Self::GuardTool => "guard-tool",
            Self::GuardInsights => "guard-insights",
            Self::Start => "start",
            Self::Stop => "stop",
            Self::End => "end",
        };
        name.to_owned()
    }

    pub fn event(self) -> &'static str {
        match self {
            Self::GuardStart
            | Self::Index(_)
            | Self::NewCloneIndex(_)
            | Self::Personal(_)
            | Self::Start => "SessionStart",
            Self::SubagentIndex(_) | Self::SubagentPersonal(_) => "SubagentStart",
            Self::GuardPrompt => "UserPromptSubmit",
            Self::GuardTool => "PreToolUse",
            Self::GuardInsights => "UserPromptExpansion",
            Self::Stop => "Stop",
            Self::End => "SessionEnd",
        }
    }

    /// The tool guard has no matcher, so that it also sees tools that Claude Code adds later.
    fn matcher(self) -> Option<&'static str> {
        (self == Self::GuardInsights).then_some("insights")
    }
}

/// The two ways in which an entry can name memroute.
struct Program {
    /// Works on this laptop, even if an editor starts Claude Code with a bare PATH.
    by_path: String,
    /// Works on every laptop that shares the file. It is the path if PATH has no memroute.
    by_name: String,
}

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let running = std::env::current_exe().unwrap_or_else(|_| PROGRAM_NAME.into());
    let on_path = which::which(PROGRAM_NAME).ok();
    // A package manager keeps its link on PATH, and moves the file behind it at each update.
    let path = match &on_path {
        Some(link) if link.is_absolute() && real(link) == real(&running) => link,
        _ => &running,
    };
    let by_path = path.to_string_lossy().into_owned();
    let by_name = match on_path {
        Some(_) => PROGRAM_NAME.to_owned(),
        None => by_path.clone(),
    };
    Program { by_path, by_name }
});

impl Program {
    /// The commands that start `hook` in a route, or else in the user's settings.
    fn commands(&self, hook: Hook, in_route: bool) -> Vec<&str> {
        if !in_route {
            return vec![&self.by_name];
        }
        let mut commands = vec![self.by_path.as_str()];
        // A route that is copied to another laptop must be blocked there, where the path is wrong.
        if hook == Hook::GuardPrompt && self.by_name != self.by_path {
            commands.push(&self.by_name);
        }
        commands
    }

    fn can_start(&self, command: &str) -> bool {
        command == self.by_name || command == self.by_path || Path::new(command).is_file()
    }
}

/// The items that run `hooks`: one group for each event.
pub fn groups(hooks: &[Hook]) -> Vec<Wanted> {
    let in_route = !hooks.contains(&Hook::Start);
    let mut groups = Vec::new();
    let mut events = BTreeSet::new();
    for first in hooks.iter().filter(|hook| events.insert(hook.event())) {
        let mut entries = Vec::new();
        for hook in hooks.iter().filter(|hook| hook.event() == first.event()) {
            for command in PROGRAM.commands(*hook, in_route) {
                let args = ["hook", &hook.name()];
                let mut entry = json!({ "type": "command", "command": command, "args": args });
                if *hook == Hook::End {
                    // At its exit Claude Code waits for a hook only briefly, unless told otherwise.
                    entry["timeout"] = 15.into();
                }
                entries.push(entry);
            }
        }
        let group = match first.matcher() {
            Some(matcher) => json!({ "matcher": matcher, "hooks": entries }),
            None => json!({ "hooks": entries }),
        };
        groups.push(Wanted::Item(event_list(first.event()), group));
    }
    groups
}

fn event_list(event: &str) -> PointerBuf {
    PointerBuf::from_tokens(["hooks", event])
}

/// One of memroute's entries, as found in a settings file.
struct FoundEntry<'a> {
    event: &'a str,
    group: &'a Value,
    entry: &'a Value,
    /// The place of the group in the event's list, and of the entry in the group.
    position: (usize, usize),
}

impl FoundEntry<'_> {
    /// The hook that it runs, if it is in the form that this version writes and it can start.
    fn current_hook(&self) -> Option<Hook> {
        let hook = Hook::named(self.entry["args"][1].as_str()?)?;
        let is_current = self.event == hook.event()
            && self.group["matcher"].as_str() == hook.matcher()
            // Any further key, such as `async` or `if`, could keep a guard from working.
            && self.entry.as_object()?.keys().all(|key| ENTRY_KEYS.contains(&key.as_str()))
            && PROGRAM.can_start(self.entry["command"].as_str()?);
        is_current.then_some(hook)
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn is_ours(entry: &Value) -> bool {
    let Some(command) = entry["command"].as_str() else {
        return false;
    };
    if entry["args"][0] != "hook" {
        return command.contains(SCRIPT_MARK);
    }
    let file_name = command.rsplit(['/', '\\']).next().unwrap_or(command);
    file_name.starts_with(PROGRAM_NAME) || command == PROGRAM.by_path
}

fn find_entries(settings: &Value) -> Vec<FoundEntry<'_>> {
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (group_at, group) in items(groups).iter().enumerate() {
            for (entry_at, entry) in items(&group["hooks"]).iter().enumerate() {
                if is_ours(entry) {
                    found.push(FoundEntry {
                        event,
                        group,
                        entry,
                        position: (group_at, entry_at),
                    });
                }
            }
        }
    }
    found
}

/// Whether the settings have any entry of memroute's, current or not.
pub fn has_any(settings: &Value) -> bool {
    !find_entries(settings).is_empty()
}

/// Whether the settings have the entry of any guard, current or not.
pub fn has_guards(settings: &Value) -> bool {
    find_entries(settings)
        .iter()
        .any(|found| match found.entry["args"][1].as_str() {
            Some(name) => Hook::named(name).is_some_and(|hook| GUARDS.contains(&hook)),
            None => true,
        })
}

/// Whether memroute's entries in the settings run exactly `hooks`, and all of them can start.
pub fn are_settled(settings: &Value, hooks: &[Hook]) -> bool {
    let found: Option<BTreeSet<Hook>> = find_entries(settings)
        .iter()
        .map(FoundEntry::current_hook)
        .collect();
    found == Some(hooks.iter().copied().collect())
}

/// Leaves exactly `hooks` as memroute's entries, beside everyone else's.
pub fn settle(edit: &mut SettingsEdit, hooks: &[Hook]) -> Result<()> {
    if are_settled(edit.value(), hooks) {
        return Ok(());
    }
    let mut unwanted = Vec::new();
    for found in find_entries(edit.value()) {
        let (group_at, entry_at) = found.position;
        let mut pointer = event_list(found.event).with_trailing_token(group_at);
        if !items(&found.group["hooks"]).iter().all(is_ours) {
            pointer.push_back("hooks");
            pointer.push_back(entry_at);
        }
        unwanted.push(pointer);
    }
    unwanted.dedup();
    // Last first, so that a removal does not shift the places of the others.
    for pointer in unwanted.iter().rev() {
        edit.remove(pointer)?;
    }
    groups(hooks)
        .iter()
        .try_for_each(|group| edit.ensure(group))
}

/// The objects and lists that hold these entries, outermost first.
pub fn containers(hooks: &[Hook]) -> impl Iterator<Item = PointerBuf> {
    let lists = hooks.iter().map(|hook| event_list(hook.event()));
    std::iter::once(PointerBuf::from_tokens(["hooks"])).chain(lists)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::json::Document;

    fn settled(settings: &Value, hooks: &[Hook]) -> Value {
        let bytes = settings.to_string().into_bytes();
        let document = Document::parse(&bytes).unwrap();
        let mut edit = SettingsEdit::new(Path::new("/s.json"), Some(bytes), document, None);
        settle(&mut edit, hooks).unwrap();
        edit.value().clone()
    }

    #[test]
    fn a_route_finds_the_program_under_a_bare_path_and_on_another_laptop() {
        let program = Program {
            by_path: "/opt/memroute".into(),
            by_name: "memroute".into(),
        };
        assert_eq!(program.commands(Hook::GuardTool, true), ["/opt/memroute"]);
        assert_eq!(program.commands(Hook::GuardTool, false), ["memroute"]);
        assert_eq!(
            program.commands(Hook::GuardPrompt, true),
            ["/opt/memroute", "memroute"]
        );
    }

    #[test]
    fn scripts_are_replaced_and_other_programs_entries_stay() {
        let script = json!({ "type": "command", "command": "true && exec memroute hook stop" });
        let theirs = json!({ "type": "command", "command": "other", "args": ["hook", "stop"] });
        let before = json!({ "hooks": { "Stop": [
            { "hooks": [script, script] },
            { "hooks": [script, theirs] },
        ]}});
        assert!(has_any(&before) && !are_settled(&before, &[Hook::Stop]));
        let after = settled(&before, &[Hook::Stop]);
        assert!(are_settled(&after, &[Hook::Stop]) && !has_guards(&after));
        assert_eq!(
            settled(&after, &[]),
            json!({ "hooks": { "Stop": [{ "hooks": [theirs] }] } })
        );
    }

    #[test]
    fn an_entry_that_would_not_guard_is_not_settled() {
        let healthy = settled(&json!({}), &GUARDS);
        assert!(are_settled(&healthy, &GUARDS) && has_guards(&healthy));
        let damages: [fn(&mut Value); 3] = [
            |group| group["matcher"] = "Read".into(),
            |group| group["hooks"][0]["async"] = true.into(),
            |group| group["hooks"][0]["command"] = "/gone/memroute".into(),
        ];
        for damage in damages {
            let mut settings = healthy.clone();
            damage(&mut settings["hooks"]["PreToolUse"][0]);
            assert!(!are_settled(&settings, &GUARDS));
            assert_eq!(settled(&settings, &GUARDS), healthy);
        }
    }
}
