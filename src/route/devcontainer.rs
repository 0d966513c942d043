//! Dev containers, which share a checkout and its route, but not the folder that the route leads to.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::error::Result;
use crate::fs::path::{home, slashed};
use crate::fs::{self, tree};

/// A dev container in which Claude Code would save notes to a folder of the container's own.
pub struct MissingMount {
    /// Its `devcontainer.json`.
    pub definition: PathBuf,
    /// What to add to its `mounts`. `None` on Windows, whose paths a container cannot have.
    pub entry: Option<String>,
}

impl MissingMount {
    /// Looks at the dev container of the checkout at `root`, which is routed to `folder`.
    pub fn find(root: &Path, folder: &Path) -> Result<Option<Self>> {
        let mut files = tree::files(&root.join(".devcontainer"))?;
        let single_file = root.join(".devcontainer.json");
        if single_file.is_file() {
            files.push(single_file);
        }
        let Some(definition) = files.iter().find(|file| {
            file.ends_with("devcontainer.json") || file.ends_with(".devcontainer.json")
        }) else {
            return Ok(None);
        };

        let mut spellings = vec![slashed(folder)];
        if let Ok(below_home) = folder.strip_prefix(home()?) {
            // The end of `${localEnv:HOME}/...`, and of a Compose file's `${HOME}/...`.
            spellings.push(format!("}}/{}", slashed(below_home)));
        }
        for file in &files {
            let extension = file.extension().and_then(|extension| extension.to_str());
            if matches!(extension, Some("json" | "yml" | "yaml"))
                && mounts(&fs::read_text(file)?.unwrap_or_default(), &spellings)
            {
                return Ok(None);
            }
        }
        let entry = entry(&spell(folder, home()?));
        Ok(Some(Self {
            definition: definition.clone(),
            entry: cfg!(unix).then_some(entry),
        }))
    }

    /// What to do about it. [`Self::entry`] follows this.
    pub fn advice(&self) -> &'static str {
        match self.entry {
            Some(_) => "add this to its \"mounts\":",
            None => {
                "run Claude Code outside the container, or keep the checkout and memroute in WSL"
            }
        }
    }
}

/// The folder without the home's path, which names the user, since the definition is committed.
fn spell(folder: &Path, home: &Path) -> String {
    match folder.strip_prefix(home) {
        Ok(below_home) => format!("${{localEnv:HOME}}/{}", slashed(below_home)),
        Err(_) => slashed(folder),
    }
}

/// The JSON that mounts `folder` at the same path.
fn entry(folder: &str) -> String {
    // The short form of a mount has no way to escape a comma.
    let mount = if folder.contains(',') {
        json!({ "source": folder, "target": folder, "type": "bind" })
    } else {
        json!(format!("source={folder},target={folder},type=bind"))
    };
    mount.to_string()
}

/// Returns whether `text` names the folder twice outside comments: as source and as target.
fn mounts(text: &str, spellings: &[String]) -> bool {
    let mut times_named = 0;
    for line in text
        .lines()
        .filter(|line| !line.trim_start().starts_with(['/', '#']))
    {
        for spelling in spellings {
            for (start, _) in line.match_indices(spelling) {
                let rest = line[start + spelling.len()..].trim_start_matches('/');
                if rest.is_empty() || rest.starts_with(['"', '\'', ',', ':', ' ']) {
                    times_named += 1;
                }
            }
        }
    }
    times_named >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advised_mount_holds_no_home_path_and_is_recognised() {
        for (folder, written) in [
            (
                "/Users/ana/Application Support/acme",
                "${localEnv:HOME}/Application Support/acme",
            ),
            ("/Users/ana/a,b", "${localEnv:HOME}/a,b"),
            ("/srv/notes/acme", "/srv/notes/acme"),
        ] {
            let spelled = spell(Path::new(folder), Path::new("/Users/ana"));
            assert_eq!(spelled, written);
            assert!(mounts(&entry(&spelled), &[spelled]), "{folder}");
        }
    }

    #[test]
    fn a_mount_names_the_folder_as_source_and_as_target() {
        let mounts = |text| super::mounts(text, &["/store/acme".into()]);
        assert!(mounts(
            r#""source=/store/acme,target=/store/acme/,type=bind""#
        ));
        assert!(mounts("  - /store/acme:/store/acme"));
        assert!(!mounts("  # - /store/acme:/store/acme"));
        assert!(!mounts("  - /store/acme:/notes"));
        assert!(!mounts("  - /store/acme-labs:/store/acme-labs"));
    }
}
