//! What each of Claude Code's tools can get at, and the paths that a call names.

use serde_json::Value;

use crate::shell::{Environment, Extent, Reach, TooComplex};

/// How the guard treats a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    /// Runs its `command` in Bash.
    Bash,
    PowerShell,
    /// Opens the paths in its input.
    Files,
    Grep,
    Glob,
    /// Starts a subagent, which may have a memory of its own.
    Subagent,
    ListsWindows,
    MessagesWindow,
    /// Gets at nothing outside its own session. The calls that it leads to are guarded themselves.
    Harmless,
}

/// The names of each kind of tool, separated by spaces.
const TOOLS: &[(ToolKind, &str)] = &[
    (ToolKind::Bash, "Bash Monitor"),
    (ToolKind::PowerShell, "PowerShell"),
    (
        ToolKind::Files,
        "Read Write Edit MultiEdit NotebookEdit LS LSP EnterWorktree Workflow Artifact DesignSync \
         SendUserFile SendUserMessage ReadMcpResourceTool",
    ),
    (ToolKind::Grep, "Grep"),
    (ToolKind::Glob, "Glob"),
    (ToolKind::Subagent, "Agent Task"),
    (ToolKind::ListsWindows, "ListAgents ListPeers"),
    (ToolKind::MessagesWindow, "SendMessage"),
    (
        ToolKind::Harmless,
        "AskUserQuestion CronCreate CronDelete CronList DeferredToolPlaceholder EnterPlanMode \
         ExitPlanMode ExitWorktree ListMcpResourcesTool McpTaskCheck PushNotification ReportFindings \
         ScheduleWakeup Skill TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TeamCreate \
         TeamDelete TodoWrite ToolSearch WebFetch WebSearch",
    ),
];

/// A field whose name ends in one of these, or in its plural, holds a path.
const PATH_FIELDS: [&str; 11] = [
    "path",
    "file",
    "filename",
    "dir",
    "directory",
    "folder",
    "cwd",
    "attachment",
    "source",
    "destination",
    "uri",
];

impl ToolKind {
    /// The kind of a tool that memroute knows. Any other tool, such as one from an MCP server, is
    /// guarded like [`ToolKind::Files`].
    pub fn of(tool: &str) -> Option<Self> {
        TOOLS
            .iter()
            .find(|(_, names)| names.split(' ').any(|name| name == tool))
            .map(|(kind, _)| *kind)
    }

    /// The files and folders that a call with this input would touch.
    pub fn reaches(
        self,
        input: &Value,
        environment: Environment,
    ) -> Result<Vec<Reach>, TooComplex> {
        let field = |name: &str| input[name].as_str().unwrap_or_default().trim();
        let folder = match field("path") {
            "" => ".",
            path => path,
        };
        match self {
            Self::Bash => environment.bash(field("command")),
            Self::PowerShell => environment.powershell(field("command")),
            Self::Grep => environment.path(folder, Extent::Tree),
            Self::Glob => environment.glob(folder, field("pattern")),
            Self::Files => {
                let mut paths = Vec::new();
                collect_paths(input, false, &mut paths);
                let mut reaches = Vec::new();
                for path in paths {
                    reaches.extend(environment.path(path, Extent::Itself)?);
                }
                Ok(reaches)
            }
            Self::Subagent | Self::ListsWindows | Self::MessagesWindow | Self::Harmless => {
                Ok(Vec::new())
            }
        }
    }
}

fn collect_paths<'a>(value: &'a Value, is_path: bool, paths: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if is_path => paths.push(text.trim().trim_start_matches("file://")),
        Value::Array(items) => {
            for item in items {
                collect_paths(item, is_path, paths);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                collect_paths(field, is_path_field(name), paths);
            }
        }
        _ => {}
    }
}

fn is_path_field(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let singular = name.strip_suffix('s').unwrap_or(&name);
    // This one holds the text of a notebook's cell.
    singular != "new_source" && PATH_FIELDS.iter().any(|end| singular.ends_with(end))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::json;

    use super::*;

    #[test]
    fn paths_are_taken_from_path_fields_and_not_from_text() {
        let environment = Environment {
            cwd: Path::new("/work"),
            home: Path::new("/home"),
            variable: &|_| None,
        };
        for (input, expected) in [
            (
                json!({ "file_path": "a", "new_string": "/bb" }),
                &["/work/a"][..],
            ),
            (
                json!({ "notebook_path": "~/a", "new_source": "/bb" }),
                &["/home/a"],
            ),
            (json!({ "filePath": "/aa", "line": 1 }), &["/aa"]),
            (json!({ "paths": ["/aa", "/bb"] }), &["/aa", "/bb"]),
            (
                json!({ "edits": [{ "uri": "file:///aa", "text": "/bb" }] }),
                &["/aa"],
            ),
            (json!([1, "/aa"]), &[]),
        ] {
            let reaches = ToolKind::Files.reaches(&input, environment).unwrap();
            let paths: Vec<_> = reaches
                .iter()
                .map(|reach| crate::fs::path::slashed(&reach.path))
                .collect();
            assert_eq!(paths, expected, "{input}");
        }
    }
}
