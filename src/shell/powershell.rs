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
/// The options of `powershell` itself that take a value.
const VALUED_OPTIONS: &str = "-executionpolicy -ep -ex -exec -windowstyle -w -inputformat \
    -outputformat -version -configurationname -encodedcommand -enc -e";

/// The two shells of Windows cut a line into commands in nearly the same way.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    PowerShell,
    Cmd,
}

impl Shell<'_> {
    /// `powershell -Command SCRIPT`. All that follows the options is the script, or else the input is.
    pub fn start_powershell(&mut self, arguments: &[String]) -> Result {
        let mut words = arguments.iter().map(String::as_str).peekable();
        while let Some(option) = words.next_if(|word| word.starts_with('-')) {
            let option = option.to_lowercase();
            if listed("-workingdirectory -wd", &option) {
                let folder = self.powershell_word(words.next().unwrap_or_default())?;
                self.enter(&folder)?;
            } else if listed(VALUED_OPTIONS, &option) {
                words.next();
            }
        }
        let mut script = Vec::from_iter(words).join(" ");
        if script.is_empty() {
            script = self.input.take().unwrap_or_default().join(" ");
        }
        self.budget.spend(script.len())?;
        self.nested(|shell| shell.powershell(&word::as_script(&script)))
    }

    pub fn powershell(&mut self, script: &str) -> Result {
        if script.len() > MAX_COMMAND_BYTES {
            return Err(TooComplex::Length);
        }
        for command in split_commands(script, Syntax::PowerShell) {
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
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            if !argument.starts_with('-') {
                operands.push(argument);
                continue;
            }
            // The value may be attached, as in `-Path:src`.
            let (parameter, attached) = argument.split_once(':').unzip();
            let parameter = parameter.unwrap_or(argument).to_lowercase();
            let mut value = || attached.or_else(|| arguments.next());
            if listed(TEXT_PARAMETERS, &parameter) {
                value();
            } else if parameter.starts_with("-destination") {
                self.reach(value().unwrap_or_default(), Extent::Itself)?;
            } else if parameter.ends_with("path") {
                operands.extend(attached);
            }
            parameters.push(parameter);
        }

        // A parameter may be cut short, as in `-rec`.
        let recurses = |parameter: &String| {
            (parameter.len() > 1 && "-recurse".starts_with(parameter))
                || listed("-depth -s", parameter)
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
        } else if listed("invoke-expression iex", &name) {
            self.budget
                .spend(operands.iter().map(|text| text.len()).sum())?;
            return self.nested(|shell| shell.powershell(&word::as_script(&operands.join(" "))));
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
        for operand in operands {
            let path = self.with_home(operand);
            self.reach(&path, extent)?;
            // `Get-ChildItem *.md -Recurse` looks for that name in every folder below.
            let (folder, last_name) = path.rsplit_once('/').unwrap_or((".", &path));
            if descends && listed(LISTS, &name) && word::has_wildcard(last_name) {
                self.reach(&format!("{folder}/"), Extent::Tree)?;
            }
        }
        Ok(())
    }
}

/// `HOME` for `$home`, `$env:USERPROFILE` and `${env:HOME}`.
pub fn variable_name(written: &str) -> String {
    let name = written.trim_matches(['$', '{', '}']).to_uppercase();
    match name.strip_prefix("ENV:").unwrap_or(&name) {
        "USERPROFILE" => "HOME".to_owned(),
        "CD" => "PWD".to_owned(),
        name => name.to_owned(),
    }
}

/// The words of each command, without their quotes.
pub fn split_commands(script: &str, syntax: Syntax) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut word = String::new();
    let is_powershell = syntax == Syntax::PowerShell;
    let escape = if is_powershell { '`' } else { '^' };
    let mut characters = script.chars();
    while let Some(character) = characters.next() {
        match character {
            _ if character == escape => word.extend(characters.next().filter(|next| *next != '\n')),
            // A here-string is text, and may hold any quote.
            '@' if is_powershell && opens_here_string(characters.as_str()) => {
                let (quote, text) = characters.as_str().split_at(1);
                let end = text.split_once(&format!("\n{quote}@"));
                characters = end.map_or("", |(_, after)| after).chars();
                word.push(UNKNOWN);
            }
            '\'' | '#' | ';' | '{' | '}' if !is_powershell => word.push(character),
            '\'' | '"' => word.extend(characters.by_ref().take_while(|c| *c != character)),
            '=' if words.is_empty() && word.starts_with('$') => {
                words.extend([std::mem::take(&mut word), "=".to_owned()]);
            }
            '{' if word.ends_with('$') => {
                word.push('{');
                word.extend(characters.by_ref().take_while(|c| *c != '}'));
                word.push('}');
            }
            ' ' | '\t' | '\r' | ',' if word.is_empty() => {}
            ' ' | '\t' | '\r' | ',' => words.push(std::mem::take(&mut word)),
            '#' if word.is_empty() => {
                characters.find(|c| *c == '\n');
                commands.push(std::mem::take(&mut words));
            }
            // The file after a `>` or `<` becomes a command, whose path counts as touched.
            '\n' | ';' | '|' | '&' | '(' | ')' | '{' | '}' | '>' | '<' => {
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

/// Whether the text after an `@` is a quote that ends its line.
fn opens_here_string(rest: &str) -> bool {
    rest.strip_prefix(['\'', '"'])
        .is_some_and(|text| text.starts_with(['\r', '\n']))
}
