//! Whether a person started this process, or Claude Code did.

use std::io::{self, IsTerminal};

/// Variables that Claude Code sets only for the programs that it starts itself.
const CHILD_MARKS: [&str; 2] = ["CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Person,
    /// Claude Code, whose model reads all that memroute prints.
    ClaudeCode,
}

impl Caller {
    pub fn current() -> Self {
        let has_terminal = io::stdin().is_terminal() || io::stderr().is_terminal();
        Self::decide(|name| std::env::var(name).ok(), has_terminal)
    }

    fn decide(variable: impl Fn(&str) -> Option<String>, has_terminal: bool) -> Self {
        let is_child = CHILD_MARKS.iter().any(|name| variable(name).is_some())
            || variable("AI_AGENT").is_some_and(|agent| agent.starts_with("claude-code"));
        // Editors set `CLAUDECODE` in the user's own terminals too. The model's shell has no terminal.
        if is_child || (variable("CLAUDECODE").is_some() && !has_terminal) {
            Self::ClaudeCode
        } else {
            Self::Person
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Caller::{self, ClaudeCode, Person};

    #[test]
    fn tells_a_terminal_in_an_editor_from_the_models_shell() {
        for (name, value, has_terminal, expected) in [
            ("TERM", "xterm", false, Person),
            ("CLAUDECODE", "1", true, Person),
            ("CLAUDECODE", "1", false, ClaudeCode),
            ("CLAUDE_CODE_CHILD_SESSION", "1", true, ClaudeCode),
            ("CLAUDE_CODE_SESSION_ID", "s1", true, ClaudeCode),
            ("AI_AGENT", "claude-code_2-1-358_agent", true, ClaudeCode),
            ("AI_AGENT", "another-program", false, Person),
        ] {
            let variable = |wanted: &str| (wanted == name).then(|| value.to_owned());
            assert_eq!(Caller::decide(variable, has_terminal), expected, "{name}");
        }
    }
}
