//! What Claude Code hands a hook, and what it takes back.

use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::git::without_credentials;
use crate::route::hook_entry::Hook;
use crate::text::printable;

/// A tool's input can hold a whole file.
const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Input {
    pub session_id: String,
    pub transcript_path: Option<PathBuf>,
    pub cwd: PathBuf,
    pub source: Source,
    /// Of the conversation that is resumed or forked.
    pub seconds_since_last_response: Option<f64>,
    /// The subagent that starts, or the agent that was chosen with `claude --agent`.
    pub agent_type: String,
    pub tool_name: String,
    pub tool_input: Value,
}

/// What a hook knows without any input. Claude Code starts hooks in its working folder.
impl Default for Input {
    fn default() -> Self {
        Self {
            session_id: String::new(),
            transcript_path: None,
            cwd: std::env::current_dir().unwrap_or_default(),
            source: Source::default(),
            seconds_since_last_response: None,
            agent_type: String::new(),
            tool_name: String::new(),
            tool_input: Value::Null,
        }
    }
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
        serde_json::from_slice(&bytes)
            .or_else(|_| {
                serde_json::from_str(&without_surrogates(&String::from_utf8_lossy(&bytes)))
            })
            .map_err(|cause| failed(&cause))
    }
}

/// JavaScript writes half of a surrogate pair as an escape, which no Rust string can hold. It writes
/// whole pairs as UTF-8, so every such escape can become the replacement character.
fn without_surrogates(json: &str) -> String {
    let mut cleaned = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, escape)) = rest.split_once('\\') {
        cleaned += before;
        let unit = escape
            .strip_prefix('u')
            .and_then(|digits| u16::from_str_radix(digits.get(..4)?, 16).ok());
        if let Some(0xd800..=0xdfff) = unit {
            cleaned.push(char::REPLACEMENT_CHARACTER);
            rest = &escape["uXXXX".len()..];
        } else {
            let (escaped, after) = escape.split_at(escape.ceil_char_boundary(1));
            cleaned.push('\\');
            cleaned += escaped;
            rest = after;
        }
    }
    cleaned + rest
}

/// What a hook answers. The default says nothing and stops nothing.
#[derive(Debug, Default)]
pub struct Reply {
    /// Stops the prompt or the tool call, for this reason.
    pub refusal: Option<String>,
    /// Makes Claude Code ask the user about the tool call. Where nobody can answer, it is refused.
    pub question: Option<String>,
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

    pub fn ask(reason: impl Into<String>) -> Self {
        Self {
            question: Some(reason.into()),
            ..Self::default()
        }
    }

    /// The reply of a hook that could not decide. What could reach another client is then refused.
    pub fn fault(hook: Hook, error: &Error) -> Self {
        match hook {
            // The model sees this reason, and the error's text could name another client.
            Hook::GuardTool | Hook::GuardInsights => Self::refuse(
                "this could not be checked, so it was not run. Ask the user to run `memroute doctor` in a terminal of their own.",
            ),
            // Another hook of the same start meets the same error, and reports it once.
            Hook::Index(2..) | Hook::SubagentIndex(_) | Hook::NewCloneIndex(_) => Self::default(),
            _ => Self {
                for_user: vec![format!(
                    "a hook could not do its work: {error}. Run `memroute doctor`"
                )],
                ..Self::default()
            },
        }
    }

    /// The reply as Claude Code reads it, or `None` when there is nothing to say.
    pub fn to_json(&self, hook: Hook) -> Option<Value> {
        let mut reply = Map::new();
        let mut specific = Map::new();
        let objection = match (&self.refusal, &self.question) {
            (Some(reason), _) => Some(("deny", reason)),
            (None, Some(reason)) => Some(("ask", reason)),
            (None, None) => None,
        };
        if let Some((decision, reason)) = objection {
            if hook == Hook::GuardTool {
                specific.insert("permissionDecision".into(), decision.into());
                specific.insert("permissionDecisionReason".into(), signed(reason).into());
            } else {
                reply.insert("decision".into(), "block".into());
                reply.insert("reason".into(), signed(reason).into());
            }
        }
        if let Some(context) = &self.for_model {
            specific.insert("additionalContext".into(), context.as_str().into());
        }
        if !specific.is_empty() {
            specific.insert("hookEventName".into(), hook.event().into());
            reply.insert("hookSpecificOutput".into(), specific.into());
        }
        if !self.for_user.is_empty() {
            let lines: Vec<String> = self.for_user.iter().map(|line| signed(line)).collect();
            reply.insert("systemMessage".into(), lines.join("\n").into());
        }
        (!reply.is_empty()).then_some(reply.into())
    }
}

/// The text with memroute's name in front, and safe to show.
fn signed(text: &str) -> String {
    format!("memroute: {}", printable(&without_credentials(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_does_not_hide_the_rest_of_the_input() {
        let json = r#"{"tool_name": "a\ud83d \\ud83d \u00e9"}"#;
        let input = Input::read(json.as_bytes()).unwrap();
        assert_eq!(input.tool_name, "a\u{fffd} \\ud83d é");
    }
}
