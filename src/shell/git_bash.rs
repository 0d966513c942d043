//! How Git Bash, which is Claude Code's Bash on Windows, spells the paths of Windows.

/// The path as Windows spells it, if that differs. `temp` gives the user's temporary folder.
pub fn to_windows(path: &str, temp: impl Fn() -> Option<String>) -> Option<String> {
    let below_root = path.strip_prefix('/')?;
    let (first, rest) = below_root
        .split_once(['/', '\\'])
        .unwrap_or((below_root, ""));
    match first.as_bytes() {
        // The second form is that of a `file://` URL.
        [drive] | [drive, b':'] if drive.is_ascii_alphabetic() => {
            Some(format!("{}:/{rest}", char::from(*drive)))
        }
        b"tmp" => Some(format!("{}/{rest}", temp()?)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_the_temporary_folder_are_translated() {
        for (path, expected) in [
            ("/c", Some("c:/")),
            ("/c/", Some("c:/")),
            ("/D/work/api", Some("D:/work/api")),
            ("/C:/Users", Some("C:/Users")),
            ("/tmp/claude", Some(r"C:\Temp/claude")),
            ("/cd/work", None),
            ("/", None),
            ("c/work", None),
        ] {
            let translated = to_windows(path, || Some(r"C:\Temp".into()));
            assert_eq!(translated.as_deref(), expected, "{path}");
        }
    }
}
