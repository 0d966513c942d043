//! Laptops, and the report on a client.

use serde_json::{Value, json};

use crate::support::{LOCAL, Machine, two_laptops};

fn sync(laptops: &[&Machine]) {
    for laptop in laptops {
        laptop.memroute("", &["sync"]).ok();
    }
}

fn laptops(m: &Machine) -> Vec<Value> {
    let listed = m.memroute("", &["laptop", "list", "--json"]).ok().json();
    listed["laptops"].as_array().unwrap().clone()
}

fn report(m: &Machine, client: &str) -> Value {
    m.memroute("", &["client", "report", client, "--json"])
        .ok()
        .json()
}

#[test]
fn a_name_reaches_the_other_laptops_and_never_a_clients_own_remote() {
    let (a, b, _) = two_laptops();
    let own = a.bare_remote("zebra.git");
    b.memroute("", &["laptop", "name", "Kitchen Mac"]).ok();
    b.memroute("", &["client", "add", "zebra", "--remote", &own])
        .ok();
    b.save_note(b.store().join("zebra"), "plan", "ship it");
    sync(&[&b, &a]);
    assert_eq!(laptops(&a)[1]["name"], "Kitchen Mac");
    a.git(&own, &["cat-file", "--batch-all-objects", "--batch"])
        .says("ship it")
        .never_says("Kitchen");
    a.memroute("", &["laptop", "name", "Kitchen Mac"])
        .code(2)
        .says("another laptop");
}

#[test]
fn a_retired_laptop_is_back_once_it_syncs() {
    let (a, b, _) = two_laptops();
    sync(&[&a]);
    let [own, other] = [0, 1].map(|row| laptops(&a)[row]["label"].as_str().unwrap().to_owned());
    a.memroute("", &["laptop", "retire", &own])
        .code(2)
        .says("this laptop");
    a.memroute("", &["laptop", "retire", &other]).ok();
    a.memroute("", &["undo"]).ok();
    assert!(laptops(&a)[1]["retired"].is_null());
    a.memroute("", &["laptop", "retire", &other]).ok();
    sync(&[&a]);
    a.memroute("", &["client", "report", "acme"])
        .ok()
        .says("retired on");
    sync(&[&b, &b, &a]);
    assert!(laptops(&a)[1]["retired"].is_null());
}

#[test]
fn a_cloned_data_folder_becomes_a_laptop_of_its_own() {
    let (a, _, _) = two_laptops();
    let clone = Machine::new();
    clone.copy(a.state().parent().unwrap(), clone.state().parent().unwrap());
    sync(&[&clone, &a]);
    assert_eq!(laptops(&a).len(), 3);
    assert_ne!(laptops(&a)[0]["label"], laptops(&clone)[0]["label"]);
}

#[test]
fn laptops_survive_a_version_that_drops_them_from_the_manifest() {
    let (a, b, remote) = two_laptops();
    b.memroute("", &["laptop", "name", "desk"]).ok();
    sync(&[&b, &a]);
    a.git("", &["clone", "--quiet", &remote, "plain"]);
    let mut manifest = a.read_json("plain/memroute.json");
    manifest.as_object_mut().unwrap().remove("laptops").unwrap();
    a.write_json("plain/memroute.json", &manifest);
    a.git("plain", &["commit", "--quiet", "-am", "Sync"]);
    a.git("plain", &["push", "--quiet"]);
    sync(&[&a]);
    assert_eq!(laptops(&a)[1]["name"], "desk");
}

#[test]
fn a_report_says_what_is_true_now_and_names_no_other_client() {
    let (a, b, remote) = two_laptops();
    a.routed("shop", "zebra");
    a.routed("zebra-port", "acme");
    b.memroute("", &["laptop", "name", "zebra's loaner"]).ok();
    a.save_note(a.store().join("acme"), "plan", "ship it");
    sync(&[&a, &b]);
    for format in [&[][..], &["--markdown"], &["--json"]] {
        let run = a.command("").args(&["client", "report", "acme"]);
        run.args(format)
            .run()
            .ok()
            .never_says("zebra")
            .never_says("shop");
    }
    let found = report(&a, "acme");
    assert_eq!(found["notes"], 1);
    assert_eq!(found["laptops"].as_array().unwrap().len(), 2);
    let expected = json!([{
        "url": remote, "is_own": false, "is_encrypted": false, "is_shared": true,
        "unchecked": null, "holds": "notes_and_history", "other_writers": [],
    }]);
    assert_eq!(found["remotes"], expected);

    let protection = || {
        let checkout = report(&a, "acme")["checkouts"][0].clone();
        [checkout["route"].clone(), checkout["guards"].clone()]
    };
    assert_eq!(protection(), ["in_force", "in_force"]);
    a.write_json(".claude/settings.json", &json!({ "disableAllHooks": true }));
    assert_eq!(protection(), ["in_force", "not_in_force"]);
    std::fs::remove_file(a.path("api").join(LOCAL)).unwrap();
    assert_eq!(protection(), ["not_in_force", "not_in_force"]);

    std::fs::rename(&remote, a.outside("away")).unwrap();
    a.memroute("", &["client", "report", "acme"])
        .ok()
        .says("at the last sync it held")
        .says("not checked: ");
}

#[test]
fn after_a_purge_the_report_shows_which_laptops_have_confirmed() {
    let (a, b, _) = two_laptops();
    let own = a.bare_remote("zebra.git");
    a.memroute("", &["client", "add", "zebra", "--remote", &own])
        .ok();
    a.save_note(a.store().join("zebra"), "plan", "ship it");
    sync(&[&a, &b]);
    let purge = ["client", "remove", "zebra", "--purge", "--yes"];
    a.memroute("", &purge).ok();
    sync(&[&a, &b]);
    let confirmed = || {
        let laptops = report(&a, "zebra")["laptops"].clone();
        [0, 1].map(|row| laptops[row]["purge_confirmed"].is_string())
    };
    assert_eq!(confirmed(), [true, false]);
    a.memroute("", &["client", "report", "zebra"])
        .ok()
        .says("UTC: 2 files of notes")
        .says("memroute deletes nothing there");

    b.memroute("", &purge).ok();
    sync(&[&b]);
    assert_eq!(confirmed(), [true, true]);
    // A Claude Code that was still open saves one more note.
    a.save_note(a.store().join("zebra"), "late", "a late fact");
    assert_eq!(confirmed(), [false, true]);
}

#[test]
fn finishing_a_purge_spares_a_new_client_of_the_same_name() {
    let (a, b, _) = two_laptops();
    a.save_note(a.store().join("acme"), "plan", "ship it");
    sync(&[&a, &b]);
    let purge = ["client", "remove", "acme", "--purge", "--yes"];
    a.memroute("", &purge).ok();
    a.memroute("", &["client", "add", "acme"]).ok();
    sync(&[&a]);
    b.memroute("", &["sync"]);
    b.memroute("", &purge).ok();
    sync(&[&b]);
    b.memroute("", &["list"]).ok().says("acme");
    assert!(!b.exists(b.state().join("removed/acme")));
}

#[test]
fn a_report_finds_a_rewritten_remote_clean_and_a_later_laptop_confirms_by_itself() {
    let (a, _, remote) = two_laptops();
    a.save_note(a.store().join("acme"), "plan", "ship it");
    sync(&[&a]);
    a.memroute("", &["client", "remove", "acme", "--purge", "--yes"])
        .ok();
    let later = Machine::new();
    later.memroute("", &["init", "--remote", &remote]).ok();
    sync(&[&later]);

    let found = report(&a, "acme");
    assert_eq!(found["remotes"][0]["holds"], "nothing");
    let laptops = found["laptops"].as_array().unwrap();
    let confirmed = laptops
        .iter()
        .filter(|laptop| laptop["purge_confirmed"].is_string());
    assert_eq!((confirmed.count(), laptops.len()), (2, 3));
}
