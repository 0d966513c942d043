//! The names that programs give to files that are not meant to last.

/// Whether a file is a save in progress, or the litter of an editor or a file manager.
pub fn is_temporary(file_name: &str) -> bool {
    const LITTER: [&str; 4] = [".DS_Store", "Thumbs.db", "desktop.ini", "4913"];
    const PREFIXES: [&str; 5] = [".#", "._", ".~lock.", ".goutputstream-", ".nfs"];
    const SUFFIXES: [&str; 6] = [
        "~",
        ".tmp",
        ".kate-swp",
        ".crswap",
        "___jb_tmp___",
        "___jb_old___",
    ];
    let vim_swap = file_name.starts_with('.')
        && [".swp", ".swo", ".swn", ".swx"]
            .iter()
            .any(|end| file_name.ends_with(end));
    let emacs_save = file_name.starts_with('#') && file_name.ends_with('#');
    vim_swap
        || emacs_save
        || is_save_in_progress(file_name)
        || LITTER
            .iter()
            .any(|name| file_name.eq_ignore_ascii_case(name))
        || PREFIXES.iter().any(|start| file_name.starts_with(start))
        || SUFFIXES.iter().any(|end| file_name.ends_with(end))
}

/// Claude Code writes `note.md.tmp.PID.HEX`, then renames it over the note.
fn is_save_in_progress(file_name: &str) -> bool {
    file_name.rsplit_once(".tmp.").is_some_and(|(_, suffix)| {
        suffix
            .split('.')
            .all(|part| !part.is_empty() && part.bytes().all(|b| b.is_ascii_hexdigit()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn litter_is_temporary_and_notes_are_not() {
        for name in [
            "a.md.tmp.4242.9f3ac1",
            ".a.md.swp",
            "a.md~",
            ".#a.md",
            "#a.md#",
            ".DS_Store",
            "._a.md",
        ] {
            assert!(is_temporary(name), "{name}");
        }
        for name in [
            "a.md",
            "build.tmp.md",
            "a.tmp.1.md",
            "tmp.md",
            "#42.md",
            ".gitkeep",
            "map.swp",
        ] {
            assert!(!is_temporary(name), "{name}");
        }
    }
}
