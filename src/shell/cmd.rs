//! Follows a command line of `cmd.exe`, and the programs of Windows that take `/s` as a switch.

use super::Extent;
use super::interpreter::Shell;
use super::limits::Result;
use super::powershell::{Syntax, split_commands, variable_name};
use super::programs::listed;
use super::word::{self, UNKNOWN};

/// Programs, so any shell can start them.
pub const PROGRAMS: &str = "attrib findstr forfiles robocopy xcopy";
const BUILTINS: &str = "copy del dir erase for more move rd rmdir tree type where";
const PRINTS_TEXT: &str = "echo rem title";
const CHANGES_FOLDER: &str = "cd chdir pushd";
const ALWAYS_DESCENDS: &str = "move tree";
const DESCENDING_SWITCHES: &str = "s e r mir";
const WRITES_TO_SECOND: &str = "copy move robocopy xcopy";

impl Shell<'_> {
    /// `cmd /c LINE`. Git Bash needs the switch written as `//c`.
    pub fn cmd(&mut self, arguments: &[String]) -> Result {
        let runs = |word: &String| switches(word).iter().any(|name| listed("c k", name));
        let Some(start) = arguments.iter().position(runs) else {
            return Ok(());
        };
        let line = match &arguments[start + 1..] {
            [line] => line.clone(),
            words => Vec::from_iter(words.iter().map(|word| requoted(word))).join(" "),
        };
        self.budget.spend(line.len())?;
        for command in split_commands(&word::as_script(&line), Syntax::Cmd) {
            let mut words = Vec::new();
            for written in &command {
                words.push(self.cmd_word(written)?);
            }
            self.nested(|shell| shell.cmd_command(&words))?;
        }
        Ok(())
    }

    /// The word with each `%NAME%` replaced, and with `/` between the parts of a path.
    fn cmd_word(&mut self, written: &str) -> Result<String> {
        let mut expanded = String::new();
        for (number, part) in written.split('%').enumerate() {
            if number % 2 == 0 {
                expanded += part;
                continue;
            }
            let value = self.variable(&variable_name(part));
            let value = value.unwrap_or(UNKNOWN.into());
            self.budget.spend(value.len())?;
            expanded += &value;
        }
        Ok(word::matching_hidden_files(&expanded.replace('\\', "/")))
    }

    fn cmd_command(&mut self, words: &[String]) -> Result {
        let Some((name, arguments)) = words.split_first() else {
            return Ok(());
        };
        let name = name.trim_start_matches('@').to_lowercase();
        if listed(PRINTS_TEXT, &name) {
            Ok(())
        } else if listed(CHANGES_FOLDER, &name) {
            // `cd` takes a name with spaces without quotes.
            let folder = operands(arguments).join(" ");
            self.change_folder(Some(&folder), name == "pushd")
        } else if listed(BUILTINS, &name) {
            self.windows_program(&name, arguments)
        } else {
            self.run(words)
        }
    }

    /// One of [`PROGRAMS`], or a command that is built into `cmd`.
    pub fn windows_program(&mut self, name: &str, arguments: &[String]) -> Result {
        let switches: Vec<String> = arguments.iter().flat_map(|word| switches(word)).collect();
        let descends = match name {
            // Its other letters say how to match.
            "findstr" => switches.iter().any(|letters| letters.contains('s')),
            _ => switches.iter().any(|one| listed(DESCENDING_SWITCHES, one)),
        };
        let extent = if descends || listed(ALWAYS_DESCENDS, name) {
            Extent::Tree
        } else {
            Extent::Itself
        };

        let mut paths = operands(arguments);
        if name == "findstr" && !paths.is_empty() && !switches.iter().any(|one| one == "c") {
            paths.remove(0);
        } else if listed(WRITES_TO_SECOND, name) && paths.len() > 1 {
            self.reach(paths.remove(1), Extent::Itself)?;
        } else if listed("dir tree", name) && paths.is_empty() {
            paths.push(".");
        }
        for path in paths {
            self.reach(path, extent)?;
            // With `/s`, the last name is looked for in every folder below the one before it.
            let (folder, last_name) = path.rsplit_once(['/', '\\']).unwrap_or((".", path));
            if descends && (word::has_wildcard(last_name) || has_extension(last_name)) {
                self.reach(&format!("{folder}/"), Extent::Tree)?;
            }
        }
        Ok(())
    }
}

/// The names of the switches that a word holds: `s` and `b` for `/S/B`, and `a` for `/a:-d`.
fn switches(word: &str) -> Vec<String> {
    let names = word.split(':').next().unwrap_or_default().to_lowercase();
    let Some(names) = names.strip_prefix("//").or(names.strip_prefix('/')) else {
        return Vec::new();
    };
    let names: Vec<String> = names.split('/').map(str::to_owned).collect();
    match names.as_slice() {
        [only] if !only.is_empty() => names,
        several if several.iter().all(|name| name.len() == 1) => names,
        _ => Vec::new(),
    }
}

fn operands(arguments: &[String]) -> Vec<&str> {
    let words = arguments.iter().map(String::as_str);
    words.filter(|word| switches(word).is_empty()).collect()
}

fn has_extension(name: &str) -> bool {
    std::path::Path::new(name).extension().is_some()
}

/// The calling shell puts quotes around an argument with spaces again.
fn requoted(word: &str) -> String {
    if word.contains(' ') {
        format!("\"{word}\"")
    } else {
        word.to_owned()
    }
}
