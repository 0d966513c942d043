//! The ways in which a path is written, so that one test fits every system.

use std::path::{MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path};
use std::sync::LazyLock;

use regex::Regex;

use super::machine::DATA;

/// The path with `/` between its parts, which a shell script and git's configuration need.
pub fn slashed(path: impl AsRef<Path>) -> String {
    path.as_ref().to_str().unwrap().replace(MAIN_SEPARATOR, "/")
}

/// Makes a path such as `/pool` absolute on Windows too. Nothing may be written there.
pub fn absolute(path: &str) -> String {
    let drive = if cfg!(windows) { "C:" } else { "" };
    format!("{drive}{}", path.replace('/', MAIN_SEPARATOR_STR))
}

/// An absolute path as a permission rule has it: `//home/me`, or `//c/Users/me`.
pub fn rule_path(path: impl AsRef<Path>) -> String {
    let path = slashed(path);
    match path.split_once(':') {
        Some((drive, rest)) if cfg!(windows) => format!("//{}{rest}", drive.to_lowercase()),
        _ => format!("/{path}"),
    }
}

/// A path as JSON and git's configuration have it, with each backslash doubled.
pub fn escaped(path: &str) -> String {
    path.replace('\\', r"\\")
}

/// The URL under which `Machine::fake_ssh` serves a local path.
pub fn ssh_url(path: &str) -> String {
    format!("ssh://127.0.0.1/{}", slashed(path).trim_start_matches('/'))
}

/// Output with the separator and the data folder of Linux. On Linux it is unchanged.
pub fn as_on_linux(output: &str) -> String {
    let output = with_slashes(output);
    [DATA.to_owned(), DATA.replace(' ', "\\ ")]
        .iter()
        .fold(output, |text, data| text.replace(data, ".local/share"))
}

/// On Windows, the text with `/` for each backslash, also for one that JSON has doubled, and without
/// the quotes that a hint puts around a path because of them.
pub(super) fn with_slashes(text: &str) -> String {
    static QUOTED_PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"'((?:\w+::)?[A-Z]:/[^' ]*)'").unwrap());
    if cfg!(unix) {
        return text.to_owned();
    }
    let text = text.replace(r"\\", "/").replace('\\', "/");
    QUOTED_PATH.replace_all(&text, "$1").into_owned()
}
