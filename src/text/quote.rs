//! Quoting a word for the shell that the user will paste it into.

use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// Bash, and the shells like it.
    Posix,
    PowerShell,
    Cmd,
}

/// One word of a shell command that the user may paste.
pub fn shell_word(text: &str) -> String {
    let dialect = if cfg!(windows) {
        Dialect::on_windows(|name| std::env::var_os(name).is_some())
    } else {
        Dialect::Posix
    };
    dialect.quote(text)
}

impl Dialect {
    /// `cmd` sets `PROMPT`, and Git Bash sets `MSYSTEM`. A shell that they start inherits those, so
    /// `cmd` is asked for first: its quotes mostly work in the other two, but not the reverse.
    fn on_windows(is_set: impl Fn(&str) -> bool) -> Self {
        if is_set("PROMPT") {
            Self::Cmd
        } else if is_set("MSYSTEM") {
            Self::Posix
        } else {
            Self::PowerShell
        }
    }

    fn quote(self, text: &str) -> String {
        match self {
            Self::Posix => {
                shlex::try_quote(text).map_or_else(|_| format!("{text:?}"), Cow::into_owned)
            }
            _ if is_plain(text) => text.to_owned(),
            Self::PowerShell => quote_for_powershell(text),
            Self::Cmd => quote_for_cmd(text),
        }
    }
}

fn is_plain(text: &str) -> bool {
    let is_plain = |character: char| character.is_alphanumeric() || "_-+./:@".contains(character);
    !text.is_empty() && !text.starts_with('@') && text.chars().all(is_plain)
}

fn quote_for_powershell(text: &str) -> String {
    let mut quoted = String::from('\'');
    for character in text.chars() {
        // It takes the typographic quotes for quotes too.
        if matches!(character, '\'' | '\u{2018}'..='\u{201b}') {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted + "'"
}

fn quote_for_cmd(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut backslashes = 0;
    let may_name_variable = text.matches('%').count() > 1;
    // The last quote closes the word.
    for character in text.chars().map(Some).chain([None]) {
        let spelled = match character {
            None => "\"",
            Some('"') => "\"\"",
            // Quotes do not protect `%NAME%`, so its signs are escaped outside them.
            Some('%') if may_name_variable => "\"^%\"",
            Some(other) => {
                backslashes = if other == '\\' { backslashes + 1 } else { 0 };
                quoted.push(other);
                continue;
            }
        };
        // A program halves the backslashes before a quote.
        quoted += &"\\".repeat(std::mem::take(&mut backslashes));
        quoted += spelled;
    }
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_quoted_as_each_shell_of_windows_needs() {
        for (text, powershell, cmd) in [
            ("Müller", "Müller", "Müller"),
            ("git@host:a/b.git", "git@host:a/b.git", "git@host:a/b.git"),
            ("", "''", r#""""#),
            ("@acme", "'@acme'", r#""@acme""#),
            ("host/acme/*", "'host/acme/*'", r#""host/acme/*""#),
            ("O'Neil & $on", "'O''Neil & $on'", r#""O'Neil & $on""#),
            ("O’Neil", "'O’’Neil'", r#""O’Neil""#),
            (r"D:\a b\", r"'D:\a b\'", r#""D:\a b\\""#),
            (r#"5% "a""#, r#"'5% "a"'"#, r#""5% ""a""""#),
            ("%OS%", "'%OS%'", r#"""^%"OS"^%"""#),
        ] {
            assert_eq!(Dialect::PowerShell.quote(text), powershell);
            assert_eq!(Dialect::Cmd.quote(text), cmd);
        }
    }

    #[test]
    fn the_shell_is_known_by_its_variables() {
        let with = |set: &[&str]| Dialect::on_windows(|name| set.contains(&name));
        assert_eq!(with(&[]), Dialect::PowerShell);
        assert_eq!(with(&["MSYSTEM"]), Dialect::Posix);
        assert_eq!(with(&["MSYSTEM", "PROMPT"]), Dialect::Cmd);
    }
}
