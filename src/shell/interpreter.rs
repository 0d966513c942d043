//! Follows a script as a shell would run it, and collects the paths that it touches.
//!
//! The state is the current folder, the variables, and the words that the last command is known to
//! have printed. No condition is evaluated: every branch and loop body is followed once, and a loop
//! variable holds all of its values at the same time.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item,
    CompoundCommand, CompoundList, ExtendedTestExpr, IoFileRedirectKind, IoFileRedirectTarget,
    IoRedirect, Pipeline, RedirectList, SimpleCommand, Word,
};

use super::expand::Quoting;
use super::limits::{Budget, MAX_NESTING, Result, TooComplex};
use super::parse::{Parsed, parse};
use super::word::{self, ONE_OF, UNKNOWN};
use super::{Environment, Extent, Reach, git_bash};
use crate::fs::path::tidy;

/// No system opens a longer path, so a longer word is text.
const MAX_PATH_BYTES: usize = 4096;

/// What a subshell inherits and cannot change.
#[derive(Clone, Default)]
pub struct ShellState {
    pub cwd: String,
    pub previous_cwd: Option<String>,
    pub pushed: Vec<Rc<str>>,
    variables: HashMap<Rc<str>, Rc<str>>,
}

pub struct Shell<'a> {
    pub scope: ShellState,
    pub budget: Budget,
    /// What the command reads from a pipe or a here-document, if it has one.
    pub input: Option<Vec<String>>,
    /// The words that the last command printed, where they are known.
    pub output: Vec<String>,
    home: String,
    env: &'a dyn Fn(&str) -> Option<String>,
    depth: usize,
    reaches: BTreeSet<Reach>,
}

impl<'a> Shell<'a> {
    pub fn new(environment: Environment<'a>) -> Self {
        let Environment {
            cwd,
            home,
            variable,
        } = environment;
        Self {
            scope: ShellState {
                cwd: cwd.to_string_lossy().into_owned(),
                ..ShellState::default()
            },
            budget: Budget::default(),
            input: None,
            output: Vec::new(),
            home: home.to_string_lossy().into_owned(),
            env: variable,
            depth: 0,
            reaches: BTreeSet::new(),
        }
    }

    pub fn into_reaches(self) -> Vec<Reach> {
        self.reaches.into_iter().collect()
    }

    /// Records that the paths which `word` may mean are touched.
    pub fn reach(&mut self, word: &str, extent: Extent) -> Result {
        for path in self.absolute(word)? {
            self.reaches.insert(word::reach(&path, extent));
        }
        Ok(())
    }

    /// Changes the folder, without counting that as touching it.
    pub fn enter(&mut self, folder: &str) -> Result {
        let plain = |path: String| tidy(Path::new(&path)).to_string_lossy().into_owned();
        let folders: BTreeSet<_> = self.absolute(folder)?.into_iter().map(plain).collect();
        let cwd = word::one_of(&Vec::from_iter(folders));
        self.scope.previous_cwd = Some(std::mem::replace(&mut self.scope.cwd, cwd));
        Ok(())
    }

    /// The absolute paths that a word may mean: none if its start is unknown.
    fn absolute(&mut self, word: &str) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for word in word::alternatives(word, ONE_OF, &mut self.budget)? {
            if word.is_empty() || word.starts_with(UNKNOWN) || word.len() > MAX_PATH_BYTES {
                continue;
            }
            let word = self.native(word);
            for cwd in word::alternatives(&self.scope.cwd, ONE_OF, &mut self.budget)? {
                self.budget.spend(cwd.len() + word.len())?;
                let path = Path::new(&cwd).join(&word);
                if path.has_root() {
                    paths.push(path.to_string_lossy().into_owned());
                }
            }
        }
        Ok(paths)
    }

    fn native(&self, path: String) -> String {
        if !cfg!(windows) {
            return path;
        }
        git_bash::to_windows(&path, || self.variable("TEMP")).unwrap_or(path)
    }

    /// The folder that a leading `~`, `~+`, `~-` or `~user` stands for, and the text after it.
    pub fn tilde<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        let text = text.strip_prefix('~')?;
        let (user, rest) = text.split_at(text.find(std::path::is_separator).unwrap_or(text.len()));
        let folder = match user {
            "+" => self.variable("PWD"),
            "-" => self.variable("OLDPWD"),
            _ if user.is_empty() || Path::new(&self.home).ends_with(user) => self.variable("HOME"),
            _ => None,
        };
        Some((folder?, rest))
    }

    /// The text with a leading `~` replaced.
    pub fn with_home(&self, text: &str) -> String {
        self.tilde(text)
            .map_or_else(|| text.to_owned(), |(folder, rest)| folder + rest)
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        match (name, self.scope.variables.get(name)) {
            ("", _) => None,
            ("PWD", _) => Some(self.scope.cwd.clone()),
            ("OLDPWD", _) => self.scope.previous_cwd.clone(),
            (_, Some(value)) => Some(value.to_string()),
            ("HOME", None) => Some(self.home.clone()),
            (_, None) => (self.env)(name),
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.scope.variables.insert(name.into(), value.into());
    }

    /// Runs `walk` one level deeper, unless that is too deep.
    pub fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(TooComplex::Nesting);
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    /// Runs `walk`, and then restores the folder and the variables.
    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Result) -> Result {
        self.budget
            .spend(self.scope.variables.len() + self.scope.pushed.len() + self.scope.cwd.len())?;
        let outer = self.scope.clone();
        walk(self)?;
        self.scope = outer;
        Ok(())
    }

    /// Walks a command substitution, and returns what it prints.
    pub fn output_of(&mut self, script: &str) -> Result<String> {
        let input = self.input.take();
        self.subshell(|shell| shell.script(script))?;
        self.input = input;
        let output = std::mem::take(&mut self.output);
        Ok(if output.is_empty() {
            UNKNOWN.into()
        } else {
            output.join(" ")
        })
    }

    pub fn script(&mut self, script: &str) -> Result {
        self.nested(|shell| match parse(script, &mut shell.budget)? {
            Parsed::Program(program) => program
                .complete_commands
                .iter()
                .try_for_each(|list| shell.list(list)),
            Parsed::Commands(commands) => commands.iter().try_for_each(|written| {
                let words = shell.all_words(written.iter().map(String::as_str))?;
                shell.run(&words)
            }),
        })
    }

    fn list(&mut self, list: &CompoundList) -> Result {
        list.0
            .iter()
            .flat_map(|item| &item.0)
            .try_for_each(|(_, pipeline)| self.pipeline(pipeline))
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Result {
        if let [command] = &pipeline.seq[..] {
            return self.command(command);
        }
        let outer = self.input.take();
        for command in &pipeline.seq {
            self.subshell(|shell| shell.command(command))?;
            self.input = Some(std::mem::take(&mut self.output));
        }
        self.output = std::mem::replace(&mut self.input, outer).unwrap_or_default();
        Ok(())
    }

    fn command(&mut self, command: &Command) -> Result {
        self.budget
            .spend(self.input.iter().flatten().map(|word| word.len() + 1).sum())?;
        let outer = self.input.clone();
        match command {
            Command::Simple(simple) => self.simple(simple)?,
            Command::Compound(compound, redirects) => self.compound(compound, redirects)?,
            Command::Function(function) => {
                self.subshell(|shell| shell.compound(&function.body.0, &function.body.1))?
            }
            Command::ExtendedTest(test, _) => self.test(&test.expr)?,
        }
        self.input = outer;
        Ok(())
    }

    fn compound(&mut self, compound: &CompoundCommand, redirects: &Option<RedirectList>) -> Result {
        redirects
            .iter()
            .flat_map(|list| &list.0)
            .try_for_each(|redirect| self.redirect(redirect))?;
        self.nested(|shell| match compound {
            CompoundCommand::Arithmetic(_) => Ok(()),
            CompoundCommand::ArithmeticForClause(clause) => shell.list(&clause.body.list),
            CompoundCommand::BraceGroup(group) => shell.list(&group.list),
            CompoundCommand::Subshell(subshell) => {
                shell.subshell(|shell| shell.list(&subshell.list))
            }
            CompoundCommand::Coprocess(coprocess) => {
                shell.subshell(|shell| shell.command(&coprocess.body))
            }
            CompoundCommand::ForClause(clause) => {
                let values = shell.all_words(
                    clause
                        .values
                        .iter()
                        .flatten()
                        .map(|word| word.value.as_str()),
                )?;
                shell.set(&clause.variable_name, &word::one_of(&values));
                shell.list(&clause.body.list)
            }
            CompoundCommand::CaseClause(clause) => {
                shell.value(&clause.value.value)?;
                clause
                    .cases
                    .iter()
                    .flat_map(|case| &case.cmd)
                    .try_for_each(|list| shell.list(list))
            }
            CompoundCommand::IfClause(clause) => {
                let elses = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|branch| branch.condition.iter().chain([&branch.body]));
                [&clause.condition, &clause.then]
                    .into_iter()
                    .chain(elses)
                    .try_for_each(|list| shell.list(list))
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                shell.list(&clause.0)?;
                shell.list(&clause.1.list)
            }
        })
    }

    /// A test reads no file's content, but its words may run commands.
    fn test(&mut self, test: &ExtendedTestExpr) -> Result {
        match test {
            ExtendedTestExpr::And(a, b) | ExtendedTestExpr::Or(a, b) => {
                self.test(a).and_then(|()| self.test(b))
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.test(inner)
            }
            ExtendedTestExpr::UnaryTest(_, word) => self.value(&word.value).map(drop),
            ExtendedTestExpr::BinaryTest(_, a, b) => self
                .value(&a.value)
                .and_then(|_| self.value(&b.value))
                .map(drop),
        }
    }

    fn simple(&mut self, command: &SimpleCommand) -> Result {
        let name = command
            .word_or_name
            .as_ref()
            .map(|word| word.value.as_str());
        let declares = matches!(
            name,
            Some("export" | "declare" | "local" | "readonly" | "typeset")
        );
        let prefix = command
            .prefix
            .iter()
            .flat_map(|prefix| &prefix.0)
            .map(|item| (item, true));
        let suffix = command
            .suffix
            .iter()
            .flat_map(|suffix| &suffix.0)
            .map(|item| (item, declares));
        let mut arguments = Vec::new();
        for (item, assigns) in prefix.chain(suffix) {
            match item {
                Item::AssignmentWord(assignment, _) if assigns => self.assign(assignment)?,
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    arguments.extend(self.words(&word.value)?)
                }
                Item::IoRedirect(redirect) => self.redirect(redirect)?,
                Item::ProcessSubstitution(_, inner) => {
                    self.process_substitution(&inner.list)?;
                    arguments.push(UNKNOWN.into());
                }
            }
        }
        let mut words = self.all_words(name)?;
        words.extend(arguments);
        self.run(&words)
    }

    fn assign(&mut self, assignment: &Assignment) -> Result {
        let value = match &assignment.value {
            AssignmentValue::Scalar(word) => self.value(&word.value)?,
            AssignmentValue::Array(items) => {
                word::one_of(&self.all_words(items.iter().map(|(_, word)| word.value.as_str()))?)
            }
        };
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let old = self.variable(name).filter(|_| assignment.append);
        self.budget.spend(old.as_ref().map_or(0, String::len))?;
        let value = match (old, &assignment.value) {
            (Some(old), AssignmentValue::Array(_)) => word::one_of(&[old, value]),
            (old, _) => old.unwrap_or_default() + &value,
        };
        self.set(name, &value);
        Ok(())
    }

    fn redirect(&mut self, redirect: &IoRedirect) -> Result {
        match redirect {
            IoRedirect::File(_, kind, target) => {
                if matches!(kind, IoFileRedirectKind::Read) {
                    self.input = Some(Vec::new());
                }
                match target {
                    IoFileRedirectTarget::Filename(word) => self.redirect_file(word)?,
                    IoFileRedirectTarget::ProcessSubstitution(_, inner) => {
                        self.process_substitution(&inner.list)?
                    }
                    IoFileRedirectTarget::Fd(_) | IoFileRedirectTarget::Duplicate(_) => {}
                }
            }
            IoRedirect::OutputAndError(word, _) => self.redirect_file(word)?,
            IoRedirect::HereString(_, word) => self.input = Some(vec![self.value(&word.value)?]),
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                self.input = Some(vec![self.expand(&here.doc.value, Quoting::HereDocument)?]);
            }
            IoRedirect::HereDocument(_, here) => self.input = Some(vec![here.doc.value.clone()]),
        }
        Ok(())
    }

    fn process_substitution(&mut self, list: &CompoundList) -> Result {
        self.nested(|shell| shell.subshell(|shell| shell.list(list)))
    }

    fn redirect_file(&mut self, word: &Word) -> Result {
        self.words(&word.value)?
            .iter()
            .try_for_each(|path| self.reach(path, Extent::Itself))
    }

    fn all_words<'w>(&mut self, written: impl IntoIterator<Item = &'w str>) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for word in written {
            words.extend(self.words(word)?);
        }
        Ok(words)
    }
}
