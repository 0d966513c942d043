//! What Claude Code hands a hook, and what it takes back.

use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::route::hook_entry::Hook;
use crate::text::printable;

/// A tool's input can hold a whole file.
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Input {
    pub session_id: String,
    pub transcript_path: Option<PathBuf>,
    pub cwd: PathBuf,
    pub source: Source,
    /// Of the conversation that is resumed or forked.
    pub seconds_since_last_response: Option<f64>,
    pub tool_name: String,
    pub tool_input: Value,
}

/// Why a session starts.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Resume,
    Fork,
    Clear,
    Compact,
    #[default]
    #[serde(other)]
    Startup,
}

impl Source {
    /// Whether the same Claude Code goes on, with the memory that it has loaded.
    pub fn continues_window(self) -> bool {
        matches!(self, Self::Clear | Self::Compact)
    }
}

impl Input {
    pub fn read(stdin: impl Read) -> Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| {
            Error::new(format!("cannot read the hook's input: {cause}"))
        };
        let mut bytes = Vec::new();
        stdin
            .take(MAX_INPUT_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|cause| failed(&cause))?;
        serde_json::from_slice(&bytes).map_err(|cause| failed(&cause))
    }
}

#[derive(Debug, Default)]
pub struct Reply {
    /// Stops the prompt or the tool call, for this reason.
    pub refusal: Option<String>,
    pub for_user: Vec<String>,
    pub for_model: Option<String>,
}

impl Reply {
    pub fn refuse(reason: impl Into<String>) -> Self {
        Self {
            refusal: Some(reason.into()),
            ..Self::default()
        }
    }

    /// A fault of memroute's own stops nothing. The user hears of it, but not before each tool call.
    pub fn fault(hook: Hook, error: &Error) -> Self {
        let message = format!("a hook could not do its work: {error}. Run `memroute doctor`");
        Self {
            for_user: (hook != Hook::GuardTool)
                .then_some(message)
                .into_iter()
                .collect(),
            ..Self::default()
        }
    }

    /// `None` when there is nothing to say.
    pub fn to_json(&self, hook: Hook) -> Option<Value> {
        let mut reply = Map::new();
        if let Some(reason) = self
            .refusal
            .as_deref()
            .map(|reason| format!("memroute: {}", printable(reason)))
        {
            if hook == Hook::GuardTool {
                let output = json!({ "hookEventName": hook.event(), "permissionDecision": "deny", "permissionDecisionReason": reason });
                reply.insert("hookSpecificOutput".into(), output);
            } else {
                reply.extend([
                    ("decision".into(), "block".into()),
                    ("reason".into(), reason.into()),
                ]);
            }
        }
        if let Some(context) = &self.for_model {
            reply.insert(
                "hookSpecificOutput".into(),
                json!({ "hookEventName": hook.event(), "additionalContext": context }),
            );
        }
        if !self.for_user.is_empty() {
            let shown = |line: &String| {
                format!(
                    "memroute: {}",
                    printable(&crate::git::without_credentials(line))
                )
            };
            reply.insert(
                "systemMessage".into(),
                self.for_user
                    .iter()
                    .map(shown)
                    .collect::<Vec<_>>()
                    .join("\n")
                    .into(),
            );
        }
        (!reply.is_empty()).then_some(reply.into())
    }
}
