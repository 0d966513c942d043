//! One table of layouts, each with the memory folder that every version of Claude Code chooses.
//!
//! The contract tests hold the real Claude Code to it, and the ordinary tests hold memroute to it.
//! Unless it says otherwise, a layout starts Claude Code in the repo `~/app`, and expects that
//! repo's default folder. `$HOME` in a file or a variable stands for the scratch home.

mod checkouts;
mod files;
mod layers;
mod paths;
mod switches;

use std::path::PathBuf;

use rayon::prelude::*;
use regex::Regex;
use serde_json::{Value, json};

use super::{Machine, Run, slashed};

/// The oldest and the newest version known, and the last before each later change of rules.
pub const VERSIONS: [&str; 4] = ["2.1.144", "2.1.210", "2.1.250", "2.1.358"];

pub const OVERRIDE: &str = "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE";
pub const LOCAL: &str = ".claude/settings.local.json";

/// The whole table, or the layouts whose name matches the regex in `MEMROUTE_LAYOUTS`.
pub fn all() -> Vec<Layout> {
    let wanted = Regex::new(&std::env::var("MEMROUTE_LAYOUTS").unwrap_or_default()).unwrap();
    [
        layers::all,
        switches::all,
        checkouts::all,
        paths::all,
        files::all,
    ]
    .iter()
    .flat_map(|part| part())
    .filter(|layout| wanted.is_match(&layout.name))
    .collect()
}

/// A memory folder, `None` when memory is off, or the output of a run that gave no answer.
pub type Answer = Result<Option<PathBuf>, String>;

/// Builds each layout for each version, and reports every one where `ask` gives another folder.
/// The last argument of `ask` starts a program in the layout's folder, with its variables.
#[track_caller]
pub fn check(
    table: &[Layout],
    versions: &[&str],
    ask: impl Fn(&Machine, &str, &dyn Fn(&str) -> Run) -> Answer + Sync,
) {
    assert!(!table.is_empty(), "no layout has such a name");
    let disagreement = |layout: &Layout, version: &str| {
        let machine = layout.build();
        let expected = Ok(match layout.answer(version) {
            Memory::NoStart => return None,
            Memory::Off => None,
            Memory::Folder(path) => Some(machine.path(path)),
            Memory::Outside(path) => Some(machine.outside(path)),
            Memory::Default { config, checkout } => {
                Some(machine.default_folder_in(config, checkout))
            }
        });
        let found = ask(&machine, version, &|program| {
            layout.command(&machine, program)
        });
        let name = &layout.name;
        (found != expected).then(|| {
            format!("{name}, on {version}:\n  expected {expected:?}\n  found    {found:?}")
        })
    };
    let disagreements: Vec<_> = table
        .par_iter()
        .flat_map_iter(|layout| {
            versions
                .iter()
                .filter_map(|version| disagreement(layout, version))
        })
        .collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

/// Whether `version` is `2.1.<patch>` or later.
pub fn is_from(version: &str, patch: u32) -> bool {
    let numbers = version
        .split('.')
        .map(|number| number.parse::<u32>().unwrap());
    numbers.ge([2, 1, patch])
}

#[derive(Clone)]
enum Memory {
    /// Claude Code does not start, so there is nothing to compare.
    NoStart,
    Off,
    Folder(String),
    /// A folder beside the home.
    Outside(&'static str),
    Default {
        config: &'static str,
        checkout: String,
    },
}

fn folder(path: &str) -> Memory {
    Memory::Folder(path.to_owned())
}

fn default_of(checkout: &str) -> Memory {
    default_in(".claude", checkout)
}

fn default_in(config: &'static str, checkout: &str) -> Memory {
    Memory::Default {
        config,
        checkout: checkout.to_owned(),
    }
}

fn setting(folder: &str) -> Value {
    json!({ "autoMemoryDirectory": folder })
}

fn env(name: &str, value: impl Into<Value>) -> Value {
    json!({ "env": { name: value.into() } })
}

fn overriding(folder: &str) -> Value {
    env(OVERRIDE, folder)
}

/// Both keys, as memroute writes them.
pub fn route(folder: &str) -> Value {
    merged(overriding(folder), setting(folder))
}

pub fn merged(mut settings: Value, more: Value) -> Value {
    json_patch::merge(&mut settings, &more);
    settings
}

type Step = Box<dyn Fn(&Machine) + Send + Sync>;

pub struct Layout {
    name: String,
    steps: Vec<Step>,
    variables: Vec<(&'static str, String)>,
    start: String,
    managed: bool,
    /// Each answer with the first 2.1 release that gives it, oldest first.
    answers: Vec<(u32, Memory)>,
}

fn layout(name: impl ToString) -> Layout {
    Layout {
        name: name.to_string(),
        steps: Vec::new(),
        variables: Vec::new(),
        start: "app".to_owned(),
        managed: false,
        answers: vec![(0, default_of("app"))],
    }
    .repo("app")
}

impl Layout {
    fn with<T>(mut self, step: impl Fn(&Machine) -> T + Send + Sync + 'static) -> Self {
        self.steps
            .push(Box::new(move |machine| drop(step(machine))));
        self
    }

    fn repo(self, path: &str) -> Self {
        let path = path.to_owned();
        self.with(move |machine| machine.repo(&path))
    }

    fn file(self, path: &str, content: impl ToString) -> Self {
        let (path, content) = (path.to_owned(), content.to_string());
        self.with(move |machine| machine.write(&path, expand(machine, &content)))
    }

    fn local_in(self, checkout: &str, content: impl ToString) -> Self {
        self.file(&format!("{checkout}/{LOCAL}"), content)
    }

    fn local(self, content: impl ToString) -> Self {
        self.local_in("app", content)
    }

    fn project(self, content: impl ToString) -> Self {
        self.file("app/.claude/settings.json", content)
    }

    fn user(self, content: impl ToString) -> Self {
        self.file(".claude/settings.json", content)
    }

    fn managed_in(mut self, file: &'static str, content: impl ToString) -> Self {
        self.managed = true;
        let content = content.to_string();
        self.with(move |machine| {
            machine.write(machine.managed().join(file), expand(machine, &content))
        })
    }

    fn managed(self, content: impl ToString) -> Self {
        self.managed_in("managed-settings.json", content)
    }

    fn shell(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.to_owned()));
        self
    }

    fn start(mut self, folder: &str) -> Self {
        self.start = folder.to_owned();
        self
    }

    fn gives(self, memory: Memory) -> Self {
        self.since(0, memory)
    }

    fn since(mut self, patch: u32, memory: Memory) -> Self {
        self.answers.push((patch, memory));
        self
    }

    /// From 2.1.211 Claude Code also reads the local file at the root of the main checkout, except
    /// on Windows.
    fn inherits(self, memory: Memory) -> Self {
        if cfg!(windows) {
            self
        } else {
            self.since(211, memory)
        }
    }

    pub fn has_managed_settings(&self) -> bool {
        self.managed
    }

    fn build(&self) -> Machine {
        let machine = Machine::new();
        self.steps.iter().for_each(|step| step(&machine));
        machine.mkdir(&self.start);
        machine
    }

    fn command(&self, machine: &Machine, program: &str) -> Run {
        let command = machine.program(program, &self.start);
        self.variables
            .iter()
            .fold(command, |command, (name, value)| {
                command.env(name, expand(machine, value))
            })
    }

    fn answer(&self, version: &str) -> &Memory {
        &self
            .answers
            .iter()
            .rfind(|(patch, _)| is_from(version, *patch))
            .unwrap()
            .1
    }
}

fn expand(machine: &Machine, text: &str) -> String {
    text.replace("$HOME", &slashed(machine.home()))
}
