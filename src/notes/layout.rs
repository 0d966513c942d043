//! Where notes and indexes lie within a client's folder.
//!
//! ```text
//! MEMORY.md, deploy.md           shared by all of the client's repos
//! repos/acme--api/MEMORY.md      the notes about one repo, with an index of their own
//! repos/acme--api/imported/      an import whose file names were taken, kept whole
//! ```
//!
//! Each of these folders is a *section*: it has one index, whose links are relative to it. Any
//! other subfolder belongs to the section above it. Paths here are relative to the client's
//! folder and use `/`.

use super::INDEX_FILE;

/// The folder that holds one subfolder for each repo.
pub const REPOS_FOLDER: &str = "repos";
const IMPORTED_FOLDER: &str = "imported";

/// Splits a path into its section and the name by which that section's index links to it.
///
/// The section is empty for the client's own, and ends with `/` otherwise.
pub fn split(path: &str) -> (&str, &str) {
    let name = without_imported_folder(split_repo(path).map_or(path, |(_, name)| name));
    path.split_at(path.len() - name.len())
}

/// The path within the `imported` folder that it starts with, or else the whole path.
pub fn without_imported_folder(path: &str) -> &str {
    match path.split_once('/') {
        Some((folder, rest)) if is_imported_folder(folder) => rest,
        _ => path,
    }
}

/// Whether the file is the index of a section.
pub fn is_index(path: &str) -> bool {
    split(path).1 == INDEX_FILE
}

/// The path of the index that should list the file.
pub fn index_of(path: &str) -> String {
    format!("{}{INDEX_FILE}", split(path).0)
}

/// The folder name of the repo that the file is about, or `None` if all repos share it.
pub fn repo_of(path: &str) -> Option<&str> {
    split_repo(path).map(|(repo, _)| repo)
}

/// Which of `paths` the user means by `typed`, in which they may leave out `.md`.
///
/// That is the one whose whole path it is. Failing that, the section may be left out, and a note
/// about `repo` comes before all others. Several results mean that the name is ambiguous.
pub fn meant<'a>(typed: &str, paths: &[&'a str], repo: Option<&str>) -> Vec<&'a str> {
    let with_ending = format!("{typed}.md");
    for whole in [typed, &with_ending] {
        if let Some(path) = paths.iter().find(|path| **path == whole) {
            return vec![path];
        }
    }
    let mut found = paths.to_vec();
    found.retain(|path| [typed, &with_ending].contains(&split(path).1));
    let is_about_repo = |path: &&str| repo.is_some() && repo_of(path) == repo;
    if found.iter().any(is_about_repo) {
        found.retain(is_about_repo);
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// `imported`, `imported-2` and so on, in the order in which imports use them.
pub fn imported_folders() -> impl Iterator<Item = String> {
    let numbered = (2_usize..).map(|number| format!("{IMPORTED_FOLDER}-{number}"));
    std::iter::once(IMPORTED_FOLDER.to_owned()).chain(numbered)
}

fn split_repo(path: &str) -> Option<(&str, &str)> {
    let below_repos = path.strip_prefix(REPOS_FOLDER)?.strip_prefix('/')?;
    below_repos.split_once('/')
}

fn is_imported_folder(name: &str) -> bool {
    match name.split_once('-') {
        Some((stem, number)) => stem == IMPORTED_FOLDER && number.parse::<usize>().is_ok(),
        None => name == IMPORTED_FOLDER,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_the_whole_path_then_this_repos_note_then_the_only_one() {
        let paths = [
            "plan.md",
            "repos/api/plan.md",
            "repos/api/tests.md",
            "repos/api/tests.md",
            "repos/web/tests.md",
            "repos/web/css.md",
        ];
        let both = ["repos/api/tests.md", "repos/web/tests.md"];
        for (typed, repo, expected) in [
            ("plan", Some("api"), &["plan.md"][..]),
            ("repos/api/plan", Some("web"), &["repos/api/plan.md"]),
            ("tests.md", Some("api"), &both[..1]),
            ("tests", Some("web"), &both[1..]),
            ("tests", Some("docs"), &both),
            ("tests", None, &both),
            ("css", Some("api"), &["repos/web/css.md"]),
            ("api/tests.md", Some("api"), &[]),
        ] {
            assert_eq!(meant(typed, &paths, repo), expected, "{typed} in {repo:?}");
        }
    }

    #[test]
    fn each_path_belongs_to_one_section() {
        for (path, section, repo) in [
            ("a.md", "", None),
            ("team/MEMORY.md", "", None),
            ("repos/a.md", "", None),
            ("repository/x/a.md", "", None),
            ("imported-notes/a.md", "", None),
            ("imported/a.md", "imported/", None),
            ("repos/api/a.md", "repos/api/", Some("api")),
            ("repos/api/repos/web/a.md", "repos/api/", Some("api")),
            ("repos/imported/a.md", "repos/imported/", Some("imported")),
            (
                "repos/api/imported-2/img/a.png",
                "repos/api/imported-2/",
                Some("api"),
            ),
        ] {
            assert_eq!(split(path).0, section, "{path}");
            assert_eq!(repo_of(path), repo, "{path}");
            assert!(is_index(&index_of(path)), "{path}");
            assert!(!is_index(path), "{path}");
        }
    }
}
