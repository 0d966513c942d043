use tempfile::TempDir;

use super::load::MAX_NOTE_CHARS;
use super::*;
use crate::store::{Client, Preferences, State, Store};
use crate::{fs, plan::Plan};

/// A store with the client `globex`, which has the repo `zorblax-engine`.
fn store() -> (TempDir, Store, Client) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("store");
    let manifest = r#"{ "format": 1, "clients": {
        "globex": { "name": "Globex Ltd", "repos": ["example.com/gx/zorblax-engine"] } } }"#;
    fs::write_cache(&root.join("memroute.json"), manifest.as_bytes()).unwrap();
    let state = State::at(folder.path());
    let store = Store::at(&state, root, Preferences::default()).unwrap();
    let client = store.clients().next().unwrap();
    (folder, store, client)
}

fn judge(store: &Store, files: &[(&str, &str)]) -> PersonalNotes {
    let files = files
        .iter()
        .map(|(name, text)| (name.to_string(), Some(text.as_bytes().to_vec())));
    PersonalNotes::of(files.collect(), &PersonalScreen::new(store).unwrap())
}

#[test]
fn a_note_that_names_a_client_or_a_repo_or_holds_a_secret_does_not_load() {
    let (_folder, store, client) = store();
    fs::create_private_dir(&client.folder.join("repos/quuxinator")).unwrap();
    let token = ["gh", "p_", "Zk3Qw8Rt5Yu1Io9P", "a7Sd2Fg6Hj4Kl0Xc3Vb8"].concat();
    for (name, text) in [
        ("a.md", "As at Globex, keep it short."),
        ("a.md", "See gx/zorblax-engine."),
        ("a.md", "In zorblax-engine, use tabs."),
        ("a.md", "The quuxinator tests are slow."),
        (
            "a.md",
            "---\ndescription: \"Gl\\x6fbex style\"\n---\nShort.",
        ),
        ("globex-style.md", "Keep it short."),
        ("a.md", &token),
        ("a.png", "Keep it short."),
    ] {
        let notes = judge(
            &store,
            &[(name, text), ("fine.md", "Use British spelling.")],
        );
        assert!(notes.notes[0].refusal.is_some(), "{name}: {text}");
        let message = notes.message(1).unwrap();
        assert!(
            message.ends_with("again.\n\n## fine.md\nUse British spelling.\n"),
            "{message}"
        );
    }
}

#[test]
fn whole_notes_fill_the_messages_and_the_rest_is_refused() {
    let (_folder, store, _) = store();
    let long = "word ".repeat(MAX_NOTE_CHARS / 6);
    let too_long = "word ".repeat(MAX_NOTE_CHARS / 4);
    let texts = [&long, &long, &long, &too_long, "Short."];
    let files: Vec<_> = texts.into_iter().map(|text| ("a.md", text)).collect();
    let notes = judge(&store, &files);

    let refusals: Vec<_> = notes
        .notes
        .iter()
        .map(|note| note.refusal.clone())
        .collect();
    let (no_room, too_long) = (Some(Refusal::NoRoom), Some(Refusal::TooLong));
    assert_eq!(refusals, [None, None, no_room, too_long, None]);
    for number in 1..=MAX_MESSAGES {
        assert!(notes.message(number).unwrap().len() < 10_000);
    }
    assert_eq!(notes.message(MAX_MESSAGES + 1), None);
}

#[test]
fn one_plan_can_create_notes_and_share_them_up_to_the_limit() {
    let (_folder, mut store, client) = store();
    let mut plan = Plan::default();
    let mut outcomes = Vec::new();
    for number in 0..=MAX_MESSAGES {
        let path = format!("repos/repo-{number}/style.md");
        let text = format!("{number} {}", "word ".repeat(MAX_NOTE_CHARS / 6));
        plan.write(&client.folder.join(&path), text).unwrap();
        outcomes.push(
            share(&mut plan, &mut store, &client, &path)
                .ok()
                .map(|note| note.name),
        );
    }
    let expected = [Some("style.md"), Some("style-2.md"), None];
    assert_eq!(outcomes, expected.map(|name| name.map(String::from)));
}
