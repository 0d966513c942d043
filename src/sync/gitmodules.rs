//! `.gitmodules`, which lets `git clone --recurse-submodules` find each client's own remote.

use std::collections::BTreeMap;

use crate::git::RemoteUrl;
use crate::store::{ClientId, Manifest};

pub const FILE: &str = ".gitmodules";

/// What the file should say of one client.
pub enum ModuleEntry {
    /// Nothing, because the client is no submodule.
    Absent,
    /// What it says now, because the manifest's URL is not known to have the commit that the store
    /// points to.
    Unchanged,
    FromManifest,
}

/// Returns `text` with each client's section as it is wanted. The user's other submodules stay.
pub fn updated(
    text: &str,
    manifest: &Manifest,
    wanted: impl Fn(&ClientId) -> ModuleEntry,
) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut sections = Vec::new();
    let mut of_clients = BTreeMap::new();
    for section in lines.chunk_by(|_, next| !next.trim_start().starts_with('[')) {
        match section.iter().find_map(|line| path_in(line)) {
            Some(client) if manifest.clients.contains_key(&client) => {
                of_clients.insert(client, section.concat());
            }
            _ => sections.push(section.concat()),
        }
    }
    for client in manifest.clients.keys() {
        let present = of_clients.remove(client);
        let fresh = || {
            let url = RemoteUrl::parse(manifest.remote_of(client)?).ok()?;
            Some(section(client, &url))
        };
        sections.extend(match wanted(client) {
            ModuleEntry::Absent => None,
            ModuleEntry::Unchanged => present.or_else(fresh),
            ModuleEntry::FromManifest => fresh().or(present),
        });
    }
    let mut updated = String::new();
    for section in sections {
        updated += &section;
        if !section.ends_with('\n') {
            updated.push('\n');
        }
    }
    updated
}

fn path_in(line: &str) -> Option<ClientId> {
    match line.split_once('=') {
        Some((key, path)) if key.trim() == "path" => path.trim().trim_matches('"').parse().ok(),
        _ => None,
    }
}

fn section(client: &ClientId, url: &RemoteUrl) -> String {
    // Plain git cannot clone an encrypted remote, so a recursive clone must skip it.
    let is_encrypted = RemoteUrl::is_encrypted(url.in_full());
    let update = if is_encrypted {
        "\tupdate = none\n"
    } else {
        ""
    };
    let url = url.to_string().replace('\\', "\\\\").replace('"', "\\\"");
    format!("[submodule \"{client}\"]\n\tpath = \"{client}\"\n\turl = \"{url}\"\n{update}")
}
