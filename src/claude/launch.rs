//! How Claude Code is started, which decides whether a route works up to 2.1.156.

use super::Version;

/// `memroute run` sets this variable for the Claude Code that it starts.
pub const RUN_MARK: &str = "MEMROUTE_RUN";
/// Claude Code sets this for its children: `cli` in a terminal, and another word under `-p`.
const ENTRYPOINT: &str = "CLAUDE_CODE_ENTRYPOINT";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Launch {
    /// Plain `claude` in a terminal.
    Interactive,
    /// `claude -p`, which the SDK uses too.
    Print,
    /// `memroute run`, which passes the route in the environment.
    Run,
}

impl Launch {
    /// How the Claude Code around this process was started. Outside Claude Code, a user who asks
    /// about a route means an interactive session.
    pub fn current() -> Self {
        if std::env::var_os(RUN_MARK).is_some() {
            return Self::Run;
        }
        match std::env::var(ENTRYPOINT).as_deref() {
            Ok("cli") => Self::Interactive,
            Ok(_) => Self::Print,
            Err(_) if Version::running().is_some() => Self::Print,
            Err(_) => Self::Interactive,
        }
    }

    /// Returns whether a Claude Code started this process, so that its other hooks run too.
    pub fn is_by_claude_code() -> bool {
        std::env::var_os(ENTRYPOINT).is_some()
    }

    /// Returns whether `version` ignores every route when it is started this way.
    pub fn ignores_routes(self, version: Version) -> bool {
        self == Self::Interactive && version.routes_only_with_print()
    }
}
