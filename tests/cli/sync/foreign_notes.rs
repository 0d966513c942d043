//! A note that may be another client's waits before it goes to a client's own remote.

use super::{Laptop, Remote, line, note, pair};

fn copy_notes(laptop: &Laptop, from: &str, to: &str) {
    for (path, text) in laptop.notes(from) {
        laptop.put(&format!("{to}/{path}"), text);
    }
}

#[test]
fn another_clients_folder_that_is_copied_in_stays_off_the_remote() {
    for is_replaced in [true, false] {
        let (a, own) = (Laptop::with_clients(&["acme", "globex"]), Remote::new());
        a.remember("acme", "deploy", "On Fridays.");
        a.put("globex/MEMORY.md", "Zeppelin project\n");
        a.remember("globex", "deploy", "Zeppelin ships daily.");
        a.remember("globex", "launch", "Zeppelin flies in May.");
        a.give_remote("acme", &own).ok();
        if is_replaced {
            std::fs::remove_dir_all(a.file("acme")).unwrap();
        }
        copy_notes(&a, "globex", "acme");
        a.run(&["sync", "acme"])
            .code(1)
            .says("launch.md")
            .says("memroute sync acme --yes")
            .never_says("globex");

        // The copies wait even when their originals have changed, and other notes still go.
        a.replace("globex/launch.md", "May", "June");
        a.remember("acme", "fresh", "Saved since.");
        a.sync().code(1).says("launch.md");
        assert!(own.read("MEMORY.md").contains(&line("fresh")));
        let sent = own.everything();
        assert!(
            !sent.contains("Zeppelin") && !sent.contains("launch"),
            "{sent}"
        );

        a.run(&["sync", "acme", "--yes", "--allow-delete"]).ok();
        assert!(own.read("launch.md").contains("May"));
        a.sync().ok();
    }
}

#[test]
fn an_edit_does_not_send_a_misfiled_note_again_after_it_was_taken_back() {
    for command in [&["sync"][..], &["sync", "acme"]] {
        let ((_store, a, b), own) = (pair(), Remote::new());
        a.give_remote("acme", &own).ok();
        a.run(&["notes", "move", "plan", "acme", "--from", "globex", "-y"])
            .ok();
        a.sync().ok();
        b.sync().ok();
        b.replace("acme/plan.md", "May", "October");
        a.run(&["undo", "--yes"]).ok();
        a.sync().ok();

        b.run(command).code(1).says("plan.md");
        assert!(b.get("acme/plan.md").contains("October"));
        assert!(!own.everything().contains("October"));
        assert!(!own.read("MEMORY.md").contains("plan"));
        b.forget("acme", "plan");
        b.sync().ok();
    }
}

#[test]
fn a_note_that_only_shares_its_name_with_another_clients_is_sent() {
    let (a, own) = (Laptop::with_clients(&["acme", "globex"]), Remote::new());
    a.remember("globex", "deploy", "Daily.");
    a.give_remote("acme", &own).ok();
    a.remember("acme", "deploy", "Later.");
    a.sync().ok();
    assert_eq!(own.read("deploy.md"), note("deploy", "Later."));
}

#[test]
fn a_name_that_two_clients_use_is_no_sign_on_a_new_remote() {
    let laptop = super::Laptop::with_clients(&["acme", "globex"]);
    laptop.remember("acme", "deploy", "On Mondays.");
    laptop.remember("globex", "deploy", "On Fridays.");
    for remote in [super::Remote::new(), super::Remote::new()] {
        laptop.give_remote("acme", &remote).ok();
        assert!(remote.everything().contains("On Mondays."));
    }
}
