//! The `devcontainer` check.

use serde_json::json;

use crate::doctor::check::{Check, Detector};
use crate::doctor::facts::CheckoutFacts;
use crate::doctor::violation::{Severity, Violation};
use crate::error::Result;
use crate::fs::path::{home, slashed};
use crate::fs::tree;
use crate::store::Client;

pub static CHECK: Check = Check {
    id: "devcontainer",
    severity: Severity::Warning,
    summary: "the client's folder does not exist in this dev container, so notes saved there are \
        lost with the container",
    explanation: "The container shares the checkout and its route, but not the folder that the \
        route leads to. Claude Code silently creates that folder inside the container.\n\n\
        Mount only the client's folder, at the same path. The finding prints the entry. Never \
        mount the whole store, which holds every client's notes. If you do not run Claude Code in \
        the container, accept the finding.",
    detectors: &[Detector::Assigned(in_assigned)],
};

fn in_assigned(checkout: &CheckoutFacts, client: &Client) -> Result<Vec<Violation>> {
    let root = &checkout.checkout.root;
    let mut files = tree::files(&root.join(".devcontainer"))?;
    let single_file = root.join(".devcontainer.json");
    if single_file.is_file() {
        files.push(single_file);
    }
    let Some(definition) = files
        .iter()
        .find(|file| file.ends_with("devcontainer.json") || file.ends_with(".devcontainer.json"))
    else {
        return Ok(vec![]);
    };

    let folder = slashed(&client.folder);
    let mut spellings = vec![folder.clone()];
    if let Ok(below_home) = client.folder.strip_prefix(home()?) {
        // The end of `${localEnv:HOME}/...`.
        spellings.push(format!("}}/{}", slashed(below_home)));
    }
    for file in &files {
        let extension = file.extension().and_then(|extension| extension.to_str());
        if matches!(extension, Some("json" | "yml" | "yaml"))
            && mounts(&crate::fs::read_text(file)?.unwrap_or_default(), &spellings)
        {
            return Ok(vec![]);
        }
    }
    // The short form of a mount has no way to escape a comma.
    let mount = if folder.contains(',') {
        json!({ "source": folder, "target": folder, "type": "bind" })
    } else {
        json!(format!("source={folder},target={folder},type=bind"))
    };
    Ok(vec![
        Violation::at(checkout.concern(), definition)
            .advise("add this to its \"mounts\":")
            .suggest_command(mount.to_string()),
    ])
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
