//! A checkout that is also opened in a container, where the host's paths do not exist.

use std::path::PathBuf;

use serde_json::json;

use super::subject::Subject;
use crate::doctor::Severity::Warning;
use crate::doctor::{Check, Finding};
use crate::error::Result;
use crate::fs::path::{home, slashed};
use crate::fs::{self, tree};
use crate::store::Client;

pub const CHECKS: &[&Check] = &[&DEVCONTAINER];

const DEVCONTAINER: Check = Check {
    id: "devcontainer",
    severity: Warning,
    summary: "in this dev container the client's folder does not exist, so notes saved there die with it",
    explanation: "The container shares the checkout, and so the route, but not the folder that the route leads to. \
        Claude Code makes that folder anew inside the container, without a word.\n\n\
        Mount the client's folder alone, at the same path; the finding prints the entry. Never mount the whole \
        store, which holds every client's notes. If you do not run Claude Code in the container, accept the finding.",
};

pub fn check(subject: &Subject, client: &Client, found: &mut Vec<Finding>) -> Result<()> {
    let root = &subject.checkout.root;
    let mut files = tree::files(&root.join(".devcontainer"))?;
    files.extend(Some(root.join(".devcontainer.json")).filter(|file| file.is_file()));
    let is_definition = |file: &&PathBuf| {
        file.ends_with("devcontainer.json") || file.ends_with(".devcontainer.json")
    };
    let Some(definition) = files.iter().find(is_definition) else {
        return Ok(());
    };

    let folder = slashed(&client.folder);
    // As after `${localEnv:HOME}`.
    let from_home = client
        .folder
        .strip_prefix(home()?)
        .ok()
        .map(|rest| format!("}}/{}", slashed(rest)));
    let is_config = |file: &&PathBuf| {
        file.extension()
            .is_some_and(|it| it == "json" || it == "yml" || it == "yaml")
    };
    for file in files.iter().filter(is_config) {
        let text = fs::read_text(file)?.unwrap_or_default();
        let live = text
            .lines()
            .filter(|line| !line.trim_start().starts_with(['/', '#']));
        let named = live.flat_map(|line| {
            from_home
                .iter()
                .chain([&folder])
                .map(|path| times_named(line, path))
        });
        // It must stand there as the source and as the target.
        if named.sum::<usize>() >= 2 {
            return Ok(());
        }
    }
    let mount = match folder.contains(',') {
        true => json!({ "source": folder, "target": folder, "type": "bind" }),
        false => json!(format!("source={folder},target={folder},type=bind")),
    };
    let finding = DEVCONTAINER.at(subject.concern(), definition);
    found.push(
        finding
            .advise("add this to its \"mounts\":")
            .run(mount.to_string()),
    );
    Ok(())
}

fn times_named(line: &str, path: &str) -> usize {
    let ends_there = |rest: &str| rest.is_empty() || rest.starts_with(['"', '\'', ',', ':', ' ']);
    line.match_indices(path)
        .filter(|(at, _)| ends_there(line[at + path.len()..].trim_start_matches('/')))
        .count()
}
