//! Which clones count as one repo, under the user's real git and ssh configuration files.

use serde_json::{Value, json};

use crate::support::Machine;

/// The client that the start hook gives a new clone of `url`.
fn client_of_clone(m: &Machine, path: &str, url: &str) -> Value {
    let clone = m.repo_with_remote(path, url);
    m.hook(&clone, "start", json!({ "session_id": path }));
    m.client_at(clone)
}

fn assign(m: &Machine, client: &str, url: &str) {
    m.memroute(m.repo_with_remote(client, url), &["assign", client])
        .ok();
}

/// Rewrites the manifest and the records as a release that spelled `identity` as `stored` left them.
fn store_as(m: &Machine, identity: &str, stored: &str) {
    let records = m.state().join("checkouts").read_dir().unwrap();
    let records = records.map(|entry| entry.unwrap().path());
    for file in records.chain([m.store().join("memroute.json")]) {
        assert!(m.read(&file).contains(identity));
        m.write(&file, m.read(&file).replace(identity, stored));
    }
}

#[test]
fn an_ssh_alias_or_a_rewritten_url_is_the_repo_that_it_leads_to() {
    let m = Machine::new();
    m.write(".ssh/config", "Include hosts/*\n");
    m.write(
        ".ssh/hosts/acme",
        "Host github-acme\n  HostName github.com\n",
    );
    m.write(
        ".gitconfig",
        "[url \"git@github-acme:acme/\"]\n insteadOf = acme:\n\
         [includeIf \"gitdir:~/special/\"]\n path = special.inc\n",
    );
    m.write(
        "special.inc",
        "[url \"https://github.com/acme/\"]\n insteadOf = work:\n\
         [core]\n sshCommand = ssh -F ~/other-ssh\n",
    );
    m.write("other-ssh", "Host hub\n  HostName github.com\n");
    m.memroute("", &["rule", "add", "git@github-acme:acme/*", "acme"])
        .ok()
        .says("the rule github.com/acme/*");
    for (path, url, client) in [
        ("a", "git@github-acme:acme/a", json!("acme")),
        ("b", "acme:b", json!("acme")),
        ("special/c", "work:c", json!("acme")),
        ("special/d", "hub:acme/d", json!("acme")),
        ("e", "work:e", Value::Null),
        ("f", "hub:acme/f", Value::Null),
    ] {
        assert_eq!(client_of_clone(&m, path, url), client, "{url}");
    }
}

#[test]
fn repos_that_differ_in_port_user_or_aws_account_are_not_one() {
    let codecommit = "https://git-codecommit.eu-west-1.amazonaws.com/v1/repos/api";
    for (own, other) in [
        (
            "ssh://git@box.invalid:2222/api",
            "ssh://git@box.invalid:2223/api",
        ),
        (
            "ssh://git@box.invalid/api",
            "ssh://git@box.invalid:2222/api",
        ),
        ("acme@box.invalid:api.git", "globex@box.invalid:api.git"),
        (codecommit, codecommit),
    ] {
        let m = Machine::new();
        assign(&m, "acme", own);
        assert_eq!(client_of_clone(&m, "other", other), Value::Null, "{other}");
        assert_eq!(
            client_of_clone(&m, "again", own) == "acme",
            own != codecommit,
            "{own}"
        );
        m.hook("acme", "guard-prompt", json!({})).silent();
    }
}

#[test]
fn a_stored_alias_keeps_matching() {
    let m = Machine::new();
    m.write(".ssh/config", "Host github-acme\n  HostName github.com\n");
    assign(&m, "acme", "git@github-acme:acme/api");
    store_as(&m, "github.com/acme/api", "github-acme/acme/api");
    m.memroute("", &["doctor"]).ok();
    assert_eq!(client_of_clone(&m, "a", "git@github-acme:acme/api"), "acme");
    m.hook("acme", "start", json!({}));
    assert_eq!(
        client_of_clone(&m, "b", "https://github.com/acme/api"),
        "acme"
    );
}

#[test]
fn an_identity_stored_without_its_user_keeps_matching_that_repo_alone() {
    let m = Machine::new();
    assign(&m, "acme", "acme@box.invalid:api.git");
    store_as(&m, "acme@box.invalid/api", "box.invalid/api");
    m.memroute("", &["doctor"]).ok();
    assert_eq!(client_of_clone(&m, "a", "acme@box.invalid:api.git"), "acme");
    assert_eq!(
        client_of_clone(&m, "b", "globex@box.invalid:api.git"),
        Value::Null
    );

    m.hook("acme", "start", json!({}));
    let manifest = m.read_json(m.store().join("memroute.json"));
    assert_eq!(
        manifest["clients"]["acme"]["repos"],
        json!(["acme@box.invalid/api"])
    );
}
