//! memroute's entries among the hooks of a settings file.

use json_patch::jsonptr::PointerBuf;
use serde_json::{Value, json};

use crate::error::Result;
use crate::plan::{SettingsEdit, Wanted};
use crate::store::State;

/// People sync settings between machines, and editors start Claude Code with a bare PATH.
const FIND_PROGRAM: &str = "PATH=\"$PATH:${XDG_DATA_HOME:-$HOME/.local/share}/memroute/state/bin:\
    $HOME/Library/Application Support/memroute/state/bin:$HOME/.cargo/bin:$HOME/.local/bin:\
    /opt/homebrew/bin:/usr/local/bin\"; command -v memroute >/dev/null";
const MARK: &str = "exec memroute hook ";
const TOOLS: &str = "Bash|Edit|Glob|Grep|LS|MultiEdit|NotebookEdit|Read|Write";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// Notes which memory a Claude Code has loaded, before anything can change the route.
    GuardStart,
    GuardPrompt,
    GuardTool,
    Start,
    Stop,
    End,
}

/// Part of each route.
pub const GUARDS: [Hook; 3] = [Hook::GuardStart, Hook::GuardPrompt, Hook::GuardTool];
/// In the user's settings, after `hooks install`.
pub const SYNC_HOOKS: [Hook; 3] = [Hook::Start, Hook::Stop, Hook::End];

impl Hook {
    pub fn named(name: &str) -> Option<Self> {
        GUARDS
            .into_iter()
            .chain(SYNC_HOOKS)
            .find(|hook| hook.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::GuardStart => "guard-start",
            Self::GuardPrompt => "guard-prompt",
            Self::GuardTool => "guard-tool",
            Self::Start => "start",
            Self::Stop => "stop",
            Self::End => "end",
        }
    }

    pub fn event(self) -> &'static str {
        match self {
            Self::GuardStart | Self::Start => "SessionStart",
            Self::GuardPrompt => "UserPromptSubmit",
            Self::GuardTool => "PreToolUse",
            Self::Stop => "Stop",
            Self::End => "SessionEnd",
        }
    }

    /// With `exec`, the hook's parent is Claude Code itself, by which the guards tell windows apart.
    fn command(self) -> String {
        let otherwise = match self {
            Self::GuardStart => {
                r#"echo '{"systemMessage":"memroute was not found, so its guards are off"}'"#
            }
            Self::Start => {
                r#"echo '{"systemMessage":"memroute was not found, so notes do not sync"}'"#
            }
            _ => "exit 0",
        };
        format!("{FIND_PROGRAM} && {MARK}{}; {otherwise}", self.name())
    }

    pub fn entry(self) -> Wanted {
        let hooks = json!([{ "type": "command", "command": self.command(), "timeout": 15 }]);
        let group = match self {
            Self::GuardTool => json!({ "matcher": TOOLS, "hooks": hooks }),
            _ => json!({ "hooks": hooks }),
        };
        Wanted::Item(PointerBuf::from_tokens(["hooks", self.event()]), group)
    }
}

fn is_ours(hook: &Value) -> bool {
    hook["command"]
        .as_str()
        .is_some_and(|command| command.contains(MARK))
}

/// Where the settings have entries of memroute's that are not among `kept`, last first.
pub fn strays(settings: &Value, kept: &[Hook]) -> Vec<PointerBuf> {
    let mut kept: Vec<Wanted> = kept.iter().map(|hook| hook.entry()).collect();
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        let list = PointerBuf::from_tokens(["hooks", event]);
        for (at, group) in groups.as_array().into_iter().flatten().enumerate() {
            let hooks = group["hooks"].as_array().map_or(&[][..], Vec::as_slice);
            let ours: Vec<usize> = (0..hooks.len()).filter(|at| is_ours(&hooks[*at])).collect();
            let is_this = |entry: &Wanted| matches!(entry, Wanted::Item(of, it) if *of == list && it == group);
            let pointer = list.with_trailing_token(at);
            if let Some(matched) = kept.iter().position(is_this) {
                kept.swap_remove(matched);
            } else if ours.len() < hooks.len() {
                found.extend(
                    ours.into_iter()
                        .map(|at| pointer.with_trailing_token("hooks").with_trailing_token(at)),
                );
            } else if !ours.is_empty() {
                found.push(pointer);
            }
        }
    }
    found.reverse();
    found
}

/// Whether the settings have any entry of memroute's, current or not.
pub fn has_any(settings: &Value) -> bool {
    !strays(settings, &[]).is_empty()
}

/// Whether exactly `hooks` are memroute's entries in the settings.
pub fn are_settled(settings: &Value, hooks: &[Hook]) -> bool {
    hooks.iter().all(|hook| hook.entry().is_in(settings)) && strays(settings, hooks).is_empty()
}

/// Leaves exactly `hooks` as memroute's entries, beside everyone else's.
pub fn settle(edit: &mut SettingsEdit, hooks: &[Hook]) -> Result<()> {
    strays(edit.value(), hooks)
        .iter()
        .try_for_each(|stray| edit.remove(stray))?;
    hooks.iter().try_for_each(|hook| edit.ensure(&hook.entry()))
}

/// The objects and lists that hold these entries, outermost first.
pub fn containers(hooks: &[Hook]) -> impl Iterator<Item = PointerBuf> {
    let lists = hooks
        .iter()
        .map(|hook| PointerBuf::from_tokens(["hooks", hook.event()]));
    std::iter::once(PointerBuf::from_tokens(["hooks"])).chain(lists)
}

/// Links to this program from where the entries look, for an install in an unusual place.
#[cfg(unix)]
pub fn make_findable(state: &State) {
    let link = state.dir.join("bin/memroute");
    if let Ok(program) = dunce::canonicalize(std::env::current_exe().unwrap_or_default())
        && link.read_link().ok().as_ref() != Some(&program)
        && crate::fs::create_private_dir(&state.dir.join("bin")).is_ok()
    {
        // Without the link, the entries still search PATH and warn if that fails.
        let _ = std::fs::remove_file(&link);
        let _ = std::os::unix::fs::symlink(program, link);
    }
}

#[cfg(not(unix))]
pub fn make_findable(_: &State) {}
