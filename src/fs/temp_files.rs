//! The files that programs leave in a folder for their own use, and that are never notes.

/// Compared without regard to case.
const NAMES: [&str; 21] = [
    // Claude Code's lock while it consolidates a memory folder.
    ".consolidate-lock",
    // macOS. `Icon\r` holds a folder's custom icon.
    ".DS_Store",
    "Icon\r",
    ".localized",
    ".AppleDouble",
    ".LSOverride",
    ".Spotlight-V100",
    ".TemporaryItems",
    ".Trashes",
    ".fseventsd",
    "__MACOSX",
    // Windows.
    "desktop.ini",
    "Thumbs.db",
    "Thumbs.db:encryptable",
    "ehthumbs.db",
    "ehthumbs_vista.db",
    "$RECYCLE.BIN",
    "System Volume Information",
    // KDE, and Synology's thumbnails.
    ".directory",
    "@eaDir",
    // Vim makes this file to test whether it may write to the folder.
    "4913",
];
const PREFIXES: [&str; 7] = [
    ".#",
    "._",
    "~$",
    ".~lock.",
    ".goutputstream-",
    ".nfs",
    ".fuse_hidden",
];
const SUFFIXES: [&str; 7] = [
    "~",
    ".tmp",
    ".kate-swp",
    ".crswap",
    "___jb_tmp___",
    "___jb_old___",
    // What Explorer leaves beside a downloaded file that it copies into WSL.
    ":Zone.Identifier",
];

/// Whether a name belongs to a save in progress, or to the housekeeping of Claude Code, an editor
/// or a file manager.
pub fn is_temporary(file_name: &str) -> bool {
    let is_emacs_autosave = file_name.starts_with('#') && file_name.ends_with('#');
    is_emacs_autosave
        || is_vim_swap_file(file_name)
        || is_save_in_progress(file_name)
        || NAMES
            .iter()
            .any(|name| file_name.eq_ignore_ascii_case(name))
        || PREFIXES.iter().any(|prefix| file_name.starts_with(prefix))
        || SUFFIXES.iter().any(|suffix| file_name.ends_with(suffix))
}

fn is_vim_swap_file(file_name: &str) -> bool {
    let suffixes = [".swp", ".swo", ".swn", ".swx"];
    file_name.starts_with('.') && suffixes.iter().any(|suffix| file_name.ends_with(suffix))
}

/// Claude Code writes `note.md.tmp.PID.HEX`, then renames it over the note.
fn is_save_in_progress(file_name: &str) -> bool {
    let Some((_, suffix)) = file_name.rsplit_once(".tmp.") else {
        return false;
    };
    suffix
        .split('.')
        .all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn housekeeping_files_are_temporary_and_notes_are_not() {
        for name in [
            "a.md.tmp.4242.9f3ac1",
            ".a.md.swp",
            "a.md~",
            ".#a.md",
            "#a.md#",
            ".DS_Store",
            "._a.md",
            ".consolidate-lock",
            "Icon\r",
            "Desktop.ini",
            "a.md:Zone.Identifier",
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
            "Icon",
            "consolidate-lock.md",
        ] {
            assert!(!is_temporary(name), "{name}");
        }
    }
}
