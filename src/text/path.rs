//! Paths as the user reads and types them, with `~` for the home folder.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;

use super::{printable, shell_word};

static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let home = std::env::home_dir().filter(|home| home.is_absolute())?;
    Some(dunce::canonicalize(&home).unwrap_or(home))
});

/// The user's home folder, with links resolved: `HOME`, or `USERPROFILE` on Windows.
pub fn find_home() -> Option<&'static Path> {
    HOME.as_deref()
}

fn below_home(path: &Path) -> Option<&Path> {
    // Every path is below a home of `/`, and `~` would only confuse.
    let home = find_home().filter(|home| home.parent().is_some())?;
    path.strip_prefix(home).ok()
}

/// The path for a message, on one line.
pub fn show(path: &Path) -> String {
    let text = match below_home(path) {
        Some(rest) if rest.as_os_str().is_empty() => "~".into(),
        Some(rest) => format!("~{MAIN_SEPARATOR}{}", rest.display()),
        None => path.display().to_string(),
    };
    printable(&text).into_owned()
}

/// The path as one word of a command that the user may paste.
pub fn argument(path: &Path) -> String {
    match below_home(path) {
        Some(rest) if cfg!(unix) && !rest.as_os_str().is_empty() => {
            format!("~/{}", shell_word(&rest.to_string_lossy()))
        }
        _ => shell_word(&path.to_string_lossy()),
    }
}
