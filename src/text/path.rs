//! Paths as the user reads and types them, with `~` for the home folder.

use std::path::{MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::LazyLock;

use super::{printable, shell_word};

static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let home = std::env::home_dir().filter(|home| home.is_absolute())?;
    Some(canonicalize(&home).unwrap_or(home))
});

/// The user's home folder, with links resolved: `HOME`, or `USERPROFILE` on Windows.
pub fn find_home() -> Option<&'static Path> {
    HOME.as_deref()
}

/// Resolves links, and on Windows gives the ordinary spelling, which git and Claude Code use.
pub fn canonicalize(path: &Path) -> std::io::Result<PathBuf> {
    dunce::canonicalize(path).map(with_ordinary_share)
}

/// `dunce` leaves the path of a network share or a mapped drive as `\\?\UNC\server\share`.
fn with_ordinary_share(path: PathBuf) -> PathBuf {
    match path
        .to_str()
        .and_then(|text| text.strip_prefix(r"\\?\UNC\"))
    {
        Some(rest) => format!(r"\\{rest}").into(),
        None => path,
    }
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
    // A path that was joined with a name such as `.claude/settings.json` has both separators.
    printable(&text).replace('/', MAIN_SEPARATOR_STR)
}

/// The path as one word of a `memroute` command that the user may paste. It has `/` between its
/// parts, which no shell needs quoted. For another program on Windows, nothing would expand its `~`.
pub fn argument(path: &Path) -> String {
    match below_home(path) {
        Some(rest) if !rest.as_os_str().is_empty() => format!("~/{}", shell_word(&slashed(rest))),
        _ => shell_word(&slashed(path)),
    }
}

/// The path with `/` between its parts, as git and Markdown write it.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_share_is_spelled_as_people_type_it() {
        let spelled = |path: &str| with_ordinary_share(path.into()).into_os_string();
        assert_eq!(spelled(r"\\?\UNC\nas\git\x.git"), r"\\nas\git\x.git");
        assert_eq!(spelled(r"C:\UNC\x"), r"C:\UNC\x");
    }
}
