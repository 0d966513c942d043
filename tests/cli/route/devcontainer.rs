//! The user learns when notes that are saved in a dev container would be lost with it.

use serde_json::json;

use crate::support::{LOCAL, Machine};

const DEFINITION: &str = "api/.devcontainer/devcontainer.json";

#[test]
#[cfg_attr(
    windows,
    ignore = "no container can have a folder at a path of Windows"
)]
fn assign_prints_a_mount_without_the_home_until_it_is_added() {
    let m = Machine::new();
    m.write_json(
        m.repo("api").join(m.path(DEFINITION)),
        &json!({ "image": "rust" }),
    );
    let output = m
        .memroute("api", &["assign", "acme"])
        .ok()
        .says("lost with the container");
    let entry = output.stdout.lines().last().unwrap();
    assert!(!entry.contains(&m.text_path("")), "{entry}");

    m.write(DEFINITION, format!(r#"{{ "mounts": [{entry}] }}"#));
    m.memroute("api", &["assign", "acme"])
        .ok()
        .never_says("container");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "a container runs Linux")]
fn in_the_container_each_prompt_warns_unless_the_folder_is_mounted() {
    let host = Machine::new();
    let route = host.read(host.routed("api", "acme").join(LOCAL));
    // `/proc` stands for a mount, since it is never on the disk of `/`.
    for (home, is_lost) in [("/home-on-the-host", true), ("/proc/home", false)] {
        let m = Machine::new();
        m.write(
            m.repo("api").join(LOCAL),
            route.replace(&host.text_path(""), home),
        );
        let call = m.hook_call("api", "guard-prompt", json!({}));
        let output = call
            .env("DEVCONTAINER", "true")
            .run()
            .ok()
            .never_says("block");
        assert_eq!(
            output.stdout.contains("lost with the container"),
            is_lost,
            "{output}"
        );
    }
}
