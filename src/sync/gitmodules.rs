//! `.gitmodules`, which lets `git clone --recurse-submodules` find each client's own remote.

use crate::git::RemoteUrl;
use crate::store::{ClientId, Manifest};

pub const FILE: &str = ".gitmodules";

/// `text` with a section for each client that `is_submodule`, and none for the others. The user's own sections stay.
pub fn updated(text: &str, manifest: &Manifest, is_submodule: impl Fn(&ClientId) -> bool) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let sections = lines.chunk_by(|_, next| !next.trim_start().starts_with('['));
    let is_ours = |line: &&str| {
        let path =
            line.split_once('=').filter(|(key, _)| key.trim() == "path").map(|(_, it)| it.trim().trim_matches('"'));
        let client = path.and_then(|path| path.parse::<ClientId>().ok());
        client.is_some_and(|id| manifest.clients.get(&id).is_some_and(|it| it.remote.is_some() || !is_submodule(&id)))
    };
    let mut updated: String = sections.filter(|section| !section.iter().any(is_ours)).flatten().copied().collect();
    if !updated.is_empty() && !updated.ends_with('\n') {
        updated.push('\n');
    }
    for (id, entry) in manifest.clients.iter().filter(|(id, _)| is_submodule(id)) {
        if let Some(url) = entry.remote.as_deref().and_then(|url| RemoteUrl::parse(url).ok()) {
            let url = url.to_string().replace('\\', "\\\\").replace('"', "\\\"");
            updated += &format!("[submodule \"{id}\"]\n\tpath = \"{id}\"\n\turl = \"{url}\"\n");
        }
    }
    updated
}
