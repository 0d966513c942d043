use super::*;
use crate::fs::path::real;

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";

/// [`relative`] on a disk where `naming_of` gives the naming of each folder.
fn relative_on<'a>(
    naming_of: impl Fn(&Path) -> Naming,
    path: &'a str,
    folder: &str,
) -> Option<&'a str> {
    let is_one_entry = |parent: &Path, one: &OsStr, other: &OsStr| {
        let naming = naming_of(parent);
        naming.key(one.to_str().unwrap()) == naming.key(other.to_str().unwrap())
    };
    relative_by(Path::new(path), Path::new(folder), is_one_entry)?.to_str()
}

#[test]
fn each_naming_ignores_its_own_differences() {
    for (naming, ignores_case, ignores_form) in [
        (Naming::Exact, false, false),
        (Naming::IgnoresForm, false, true),
        (Naming::IgnoresCase, true, false),
        (Naming::IgnoresBoth, true, true),
    ] {
        let is_one = |one, other| relative_on(|_| naming, one, other) == Some("");
        assert!(is_one("/a/web/", "/a/web"));
        assert_eq!(is_one("/a/Web", "/A/web"), ignores_case, "{naming:?}");
        assert_eq!(is_one("CAF\u{c9}", COMPOSED), ignores_case, "{naming:?}");
        assert_eq!(is_one(DECOMPOSED, COMPOSED), ignores_form, "{naming:?}");
        assert_eq!(
            is_one("CAFE\u{301}", COMPOSED),
            ignores_case && ignores_form
        );
        assert!(!is_one("cafe", COMPOSED));
    }
}

#[test]
fn each_name_is_compared_as_its_own_folder_does() {
    let naming_of = |folder: &Path| {
        if folder.starts_with("/mnt/c") {
            Naming::IgnoresCase
        } else {
            Naming::Exact
        }
    };
    let below = |path| relative_on(naming_of, path, "/mnt/c/web");
    assert_eq!(below("/mnt/c/WEB/Src"), Some("Src"));
    assert_eq!(below("/mnt/C/web/Src"), None);
    assert_eq!(below("/mnt/c/WEB2"), None);
    assert_eq!(below("/mnt/c"), None);
}

#[test]
fn the_disk_is_not_asked_unless_only_the_spelling_differs() {
    let unasked = |_: &Path| -> Naming { panic!("the disk was asked") };
    assert_eq!(relative_on(unasked, "/a/web/x", "/a/web"), Some("x"));
    assert_eq!(relative_on(unasked, "/A/api", "/a/web"), None);
}

#[cfg(windows)]
#[test]
fn a_drive_or_share_is_the_same_in_any_case() {
    let is_one = |one, other| relative_on(|_| Naming::Exact, one, other) == Some("");
    assert!(is_one(r"c:\work", r"C:/work"));
    assert!(is_one(r"\\box\Share\work", r"\\BOX\share\work"));
    assert!(!is_one(r"c:\work", r"D:\work"));
}

#[test]
fn the_answers_are_those_of_the_scratch_disk() {
    for (name, other) in [
        ("Web", "web"),
        (COMPOSED, DECOMPOSED),
        ("\u{414}\u{430}", "\u{434}\u{430}"),
    ] {
        let scratch = tempfile::tempdir().unwrap();
        let root = real(scratch.path());
        let (made, asked) = (root.join(name), root.join(other));
        let before_it_exists = same(&made, &asked);
        std::fs::create_dir_all(made.join("2024")).unwrap();
        let is_one = asked.exists();

        assert_eq!(before_it_exists, is_one, "{name}");
        assert_eq!(same(&made, &asked), is_one, "{name}");
        assert_eq!(is_within(&asked.join("new"), &made), is_one, "{name}");
        let below = |folder: &Path| folder.join("2024").join("New");
        assert_eq!(real(&below(&asked)) == real(&below(&made)), is_one);
        assert_eq!(respelled(&real(&made)), None, "{name}");
        assert_eq!(respelled(&asked).is_some(), is_one, "{name}");
    }
}

#[test]
fn two_folders_that_differ_by_case_stay_two() {
    let scratch = tempfile::tempdir().unwrap();
    let root = real(scratch.path());
    let (upper, lower) = (root.join("WEB"), root.join("web"));
    std::fs::create_dir(&upper).unwrap();
    let are_two = std::fs::create_dir(&lower).is_ok();

    assert_eq!(!same(&upper, &lower), are_two);
    assert_eq!(real(&lower) == lower, are_two);
    let mut map = PathMap::default();
    map.get_or_insert(&upper, "first");
    assert_eq!(*map.get_or_insert(&lower, "second") == "second", are_two);
    assert_eq!(map.get(&upper), Some(&"first"));
    let naming = Naming::of(&root);
    assert_eq!(naming.key("WEB") != naming.key("web"), are_two);
}

#[cfg(unix)]
#[test]
fn links_are_resolved_as_the_system_resolves_them() {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path().canonicalize().unwrap();
    std::fs::create_dir_all(top.join("a/b")).unwrap();
    std::fs::write(top.join("file"), "").unwrap();
    for (link, target) in [("link", "a/b"), ("dangling", "gone"), ("loop", "loop")] {
        std::os::unix::fs::symlink(target, top.join(link)).unwrap();
    }
    let parts = [
        "a", "b", "file", "link", "dangling", "loop", "gone", ".", "..", "",
    ];
    for first in parts {
        for second in parts {
            let path = top.join(first).join(second);
            let spelled = |found: std::io::Result<PathBuf>| found.ok().map(OsString::from);
            assert_eq!(
                spelled(resolve_links(&path)),
                spelled(path.canonicalize()),
                "{path:?}"
            );
        }
    }
}
