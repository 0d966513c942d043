//! Follows a PowerShell script, far enough to see the paths that its commands name.
//!
//! The script is cut into commands at each separator and bracket, so what is inside a block or a
//! subexpression counts as a command of its own. Programs such as git are read as they are in Bash.

use super::Extent;
use super::interpreter::Shell;
use super::limits::{MAX_COMMAND_BYTES, Result, TooComplex};
use super::programs::listed;
use super::word::{self, UNKNOWN};

const CHANGES_FOLDER: &str = "set-location push-location sl cd chdir pushd";
const PRINTS_TEXT: &str = "write-output write-host write-error write-warning write echo";
const LISTS: &str = "get-childitem gci ls dir";
const SEARCHES: &str = "select-string sls";
const ALWAYS_DESCENDS: &str = "compress-archive move-item move mv";
const OTHER_ALIASES: &str = "cat gc type cp copy rm del ri";
const TEXT_PARAMETERS: &str = "-filter -include -exclude -pattern -value -depth -encoding";

impl Shell<'_> {
    pub fn powershell(&mut self, script: &str) -> Result {
        if script.len() > MAX_COMMAND_BYTES {
            return Err(TooComplex::Length);
        }
        for command in split_commands(script) {
            let mut words = Vec::new();
            for written in &command {
                words.push(self.powershell_word(written)?);
            }
            match command.as_slice() {
                [variable, equals, _] if equals == "=" => {
                    self.set(&variable_name(variable), &words[2]);
                }
                [_, equals, ..] if equals == "=" => self.powershell_command(&words[2..])?,
                _ => self.powershell_command(&words)?,
            }
        }
        Ok(())
    }

    /// The word with its variables and `~` replaced, and with `/` between the parts of a path.
    fn powershell_word(&mut self, written: &str) -> Result<String> {
        let mut parts = written.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_:{}".contains(c);
            let end = part.find(|c| !is_in_name(c)).unwrap_or(part.len());
            let value = self.variable(&variable_name(&part[..end]));
            let value = value.unwrap_or(UNKNOWN.into());
            self.budget.spend(value.len())?;
            expanded += &value;
            expanded += &part[end..];
        }
        let path = self.with_home(&expanded.replace('\\', "/"));
        Ok(word::matching_hidden_files(&path))
    }

    fn powershell_command(&mut self, words: &[String]) -> Result {
        let Some((name, arguments)) = words.split_first() else {
            return Ok(());
        };
        let name = name.to_lowercase();
        let mut parameters = Vec::new();
        let mut operands = Vec::new();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            if !argument.starts_with('-') {
                operands.push(argument.as_str());
                continue;
            }
            let parameter = argument.to_lowercase();
            if listed(TEXT_PARAMETERS, &parameter) {
                arguments.next();
            } else if parameter.starts_with("-destination") {
                self.reach(arguments.next().map_or("", String::as_str), Extent::Itself)?;
            }
            parameters.push(parameter);
        }

        // A parameter may be cut short, as in `-rec`.
        let recurses = |parameter: &String| {
            (parameter.len() > 1 && "-recurse".starts_with(parameter)) || parameter == "-depth"
        };
        let descends = listed(ALWAYS_DESCENDS, &name) || parameters.iter().any(recurses);
        let extent = if descends {
            Extent::Tree
        } else {
            Extent::Itself
        };
        if listed(PRINTS_TEXT, &name) {
            return Ok(());
        } else if listed(CHANGES_FOLDER, &name) {
            let folder = operands.first().map(|folder| (*folder).to_owned());
            return self.change_folder(folder.as_ref(), false);
        } else if name == "join-path" {
            return self.reach(&operands.join("/"), Extent::Itself);
        } else if listed(LISTS, &name) {
            if operands.is_empty() {
                operands.push(".");
            }
        } else if listed(SEARCHES, &name) {
            if !operands.is_empty() && parameters.iter().all(|given| given != "-pattern") {
                operands.remove(0);
            }
        } else if !name.contains('-') && !listed(OTHER_ALIASES, &name) || name.contains('/') {
            return self.run(words);
        }
        operands
            .iter()
            .try_for_each(|operand| self.reach(operand, extent))
    }
}

/// `HOME` for `$home`, `$env:USERPROFILE` and `${env:HOME}`.
fn variable_name(written: &str) -> String {
    let name = written.trim_matches(['$', '{', '}']).to_uppercase();
    match name.strip_prefix("ENV:").unwrap_or(&name) {
        "USERPROFILE" => "HOME".to_owned(),
        name => name.to_owned(),
    }
}

/// The words of each command, without their quotes.
fn split_commands(script: &str) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut word = String::new();
    let mut characters = script.chars().chain(['\n']);
    while let Some(character) = characters.next() {
        match character {
            '`' => word.extend(characters.next().filter(|next| *next != '\n')),
            '\'' | '"' => word.extend(characters.by_ref().take_while(|c| *c != character)),
            '{' if word.ends_with('$') => {
                word.push('{');
                word.extend(characters.by_ref().take_while(|c| *c != '}'));
                word.push('}');
            }
            ' ' | '\t' | '\r' | ',' => words.push(std::mem::take(&mut word)),
            '#' if word.is_empty() => {
                characters.find(|c| *c == '\n');
                commands.push(std::mem::take(&mut words));
            }
            // The file after a `>` becomes a command, whose path counts as touched.
            '\n' | ';' | '|' | '&' | '(' | ')' | '{' | '}' | '>' => {
                words.push(std::mem::take(&mut word));
                commands.push(std::mem::take(&mut words));
            }
            _ => word.push(character),
        }
    }
    words.push(word);
    commands.push(words);
    for words in &mut commands {
        words.retain(|word| !word.is_empty());
    }
    commands
}
