//! `.gitmodules`, which lets `git clone --recurse-submodules` find each client's own remote.

use std::collections::BTreeMap;

use crate::git::RemoteUrl;
use crate::store::{ClientId, Manifest};

pub const FILE: &str = ".gitmodules";

pub enum Section {
    /// The client is no submodule.
    Absent,
    /// The manifest's URL is not known to have the commit that the store points to.
    AsItIs,
    FromManifest,
}

/// `text` with each client's section as it is wanted. The user's other submodules stay.
pub fn updated(text: &str, manifest: &Manifest, wanted: impl Fn(&ClientId) -> Section) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (mut sections, mut of_clients) = (Vec::new(), BTreeMap::new());
    for section in lines.chunk_by(|_, next| !next.trim_start().starts_with('[')) {
        match section
            .iter()
            .find_map(|line| path_in(line))
            .filter(|client| manifest.clients.contains_key(client))
        {
            Some(client) => of_clients.extend([(client, section.concat())]),
            None => sections.push(section.concat()),
        }
    }
    for (client, entry) in &manifest.clients {
        let url = entry
            .remote
            .as_deref()
            .and_then(|url| RemoteUrl::parse(url).ok());
        let (present, fresh) = (
            of_clients.remove(client),
            url.map(|url| section(client, &url)),
        );
        sections.extend(match wanted(client) {
            Section::Absent => None,
            Section::AsItIs => present.or(fresh),
            Section::FromManifest => fresh.or(present),
        });
    }
    sections
        .iter()
        .flat_map(|section| {
            [
                section.as_str(),
                if section.ends_with('\n') { "" } else { "\n" },
            ]
        })
        .collect()
}

fn path_in(line: &str) -> Option<ClientId> {
    let (_, path) = line
        .split_once('=')
        .filter(|(key, _)| key.trim() == "path")?;
    path.trim().trim_matches('"').parse().ok()
}

fn section(client: &ClientId, url: &RemoteUrl) -> String {
    let url = url.to_string().replace('\\', "\\\\").replace('"', "\\\"");
    format!("[submodule \"{client}\"]\n\tpath = \"{client}\"\n\turl = \"{url}\"\n")
}
