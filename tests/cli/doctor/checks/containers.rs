//! Tests of the checks for checkouts that are also opened in a container, where the host's paths
//! do not exist.

use serde_json::json;

use crate::doctor::case::Case;
use crate::doctor::folder_of;
use crate::support::Machine;

#[test]
fn devcontainer() {
    Case::new("devcontainer", |m| container(m, &m.text_path(m.store())))
        .near_miss(|m| {
            // No mount can give a container a path of Windows.
            if cfg!(unix) {
                container(m, &folder_of(m, "acme"));
            }
        })
        .says(if cfg!(windows) {
            "WSL"
        } else {
            "source=${localEnv:HOME}/"
        })
        .run();
}

fn container(m: &Machine, mounted: &str) {
    let mount = format!("source={mounted},target={mounted},type=bind");
    m.write_json(
        "work/api/.devcontainer/devcontainer.json",
        &json!({ "image": "rust", "mounts": [mount] }),
    );
}
