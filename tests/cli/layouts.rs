//! Holds `memroute status` to the table that the contract tests hold Claude Code to.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::layouts::{self, VERSIONS};

#[test]
fn status_agrees_with_every_layout() {
    layouts::check(&layouts::all(), &VERSIONS, |machine, version, start| {
        machine.fake_claude(version);
        // The table is about `claude -p`.
        let output = start("memroute")
            .args(&["status", "--json"])
            .env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
            .run();
        match output
            .stdout
            .parse::<Value>()
            .unwrap_or_default()
            .get("memory_dir")
        {
            Some(Value::String(folder)) if !folder.ends_with(std::path::is_separator) => {
                Ok(Some(PathBuf::from(folder)))
            }
            Some(Value::Null) => Ok(None),
            _ => Err(output.to_string()),
        }
    });
}
