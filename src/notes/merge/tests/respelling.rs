//! Notes that one side renamed only in case or Unicode form.

use super::*;

fn version(path: &str, text: &str) -> Files {
    files(&[(path, text), (INDEX_FILE, &format!("- [Deploy]({path})\n"))])
}

#[test]
fn an_edit_follows_a_note_to_its_new_spelling() {
    for (old, new) in [
        ("Deploy.md", "deploy.md"),
        ("deploy.md", "Deploy.md"),
        ("caf\u{e9}.md", "cafe\u{301}.md"),
        ("Topic/a.md", "topic/a.md"),
    ] {
        let base = version(old, "One.\n\nTwo.\n");
        let renamed = version(new, "First.\n\nTwo.\n");
        let edited = version(old, "One.\n\nSecond.\n");
        let merged = merged(&base, &renamed, &edited);
        assert_eq!(merged.files, version(new, "First.\n\nSecond.\n"), "{new}");
        assert_eq!(merged.clashes, []);
    }
}

#[test]
fn two_new_spellings_become_one() {
    let [base, ours, theirs] = ["aa.md", "Aa.md", "AA.md"].map(|path| version(path, "One.\n"));
    assert_eq!(merged(&base, &ours, &theirs).files, theirs);
}

#[test]
fn edits_of_one_sentence_still_both_stay() {
    let base = version("A.md", "Use npm.\n");
    let (ours, theirs) = (
        version("a.md", "Use yarn.\n"),
        version("A.md", "Use bun.\n"),
    );
    let merged = merged(&base, &ours, &theirs);
    let [Clash { original, copy }] = merged.clashes.as_slice() else {
        panic!("{merged:?}");
    };
    let mut texts = [text(&merged, original), text(&merged, copy)];
    texts.sort_unstable();
    assert_eq!(texts, ["Use bun.\n", "Use yarn.\n"]);
}

#[test]
fn a_second_note_in_another_spelling_is_no_rename() {
    let base = files(&[("A.md", "One.\n")]);
    let both = files(&[("A.md", "One.\n"), ("a.md", "Other.\n")]);
    let merged = merged(&base, &both, &files(&[("A.md", "Two.\n")]));
    assert_eq!(text(&merged, "A.md"), "Two.\n");
    assert_eq!(text(&merged, &merged.clashes[0].copy), "Other.\n");
}
