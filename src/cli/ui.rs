//! The terminal. Results go to stdout and all else to stderr.
//!
//! Text is escaped before it is shown, and wrapped between words at 80 columns. A command in
//! backticks stays on one line, so that it can be copied.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use dialoguer::FuzzySelect;
use indicatif::{ProgressBar, ProgressDrawTarget};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::git::without_credentials;
use crate::text::{self, is_disruptive, printable};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const HINT: Style = AnsiColor::Cyan.on_default().bold();

/// The first failure to write a result, kept so that the work in hand is finished first.
static STDOUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

/// One line of output, safe to show.
#[derive(Debug, Clone, Default)]
pub struct Line(String);

impl Line {
    pub fn styled(style: Style, text: impl Display) -> Self {
        Self::default().with(style, text)
    }

    #[must_use]
    pub fn with(mut self, style: Style, text: impl Display) -> Self {
        self.0 += &format!("{style}{}{style:#}", safe(&text.to_string()));
        self
    }

    #[must_use]
    pub fn then(self, text: impl Display) -> Self {
        self.with(Style::new(), text)
    }

    /// The line at 80 columns. What does not fit goes on two columns further in.
    fn wrapped(&self) -> String {
        let text = self.0.trim_start_matches(' ');
        let indent = self.0.len() - text.len();
        text::wrap(text, indent, indent + 2)
    }
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::default().then(text.as_ref())
    }
}

fn safe(text: &str) -> String {
    printable(&without_credentials(text)).into_owned()
}

/// Prints a line of the result.
pub fn say(line: impl Into<Line>) {
    print_result(&line.into().wrapped());
}

/// Prints a paragraph of the result, with every line indented alike.
pub fn paragraph(indent: usize, line: impl Into<Line>) {
    print_result(&text::wrap(&line.into().0, indent, indent));
}

/// Prints a line of the result that must not be wrapped: a table's row, a command to copy, or a
/// line of a note.
pub fn verbatim(line: impl Into<Line>) {
    print_result(&line.into().0);
}

fn print_result(text: &str) {
    keep_failure(writeln!(anstream::stdout(), "{text}"));
}

/// Prints output that is for a program, byte for byte.
pub fn raw(bytes: &[u8]) {
    keep_failure(io::stdout().write_all(bytes));
}

pub fn json(value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string_pretty(value)
        .map_err(|cause| Error::new(format!("cannot write JSON: {cause}")))?;
    // JSON may carry C1 controls and direction marks as they are, and a terminal would obey them.
    let mut escaped = String::with_capacity(text.len() + 1);
    for character in text.chars().chain(['\n']) {
        if is_disruptive(character) && character != '\n' {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    raw(escaped.as_bytes());
    Ok(())
}

fn keep_failure(result: io::Result<()>) {
    if let Err(error) = result {
        let _ = STDOUT_FAILURE.set(error);
    }
}

/// Fails if the result could not be written. A closed pipe, as with `| head`, is not a failure.
pub fn flush() -> Result<()> {
    keep_failure(io::stdout().flush());
    match STDOUT_FAILURE.get() {
        Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a line to stderr.
pub fn aside(line: impl Into<Line>) {
    let _ = writeln!(anstream::stderr(), "{}", line.into().wrapped());
}

pub fn warn(text: impl Display) {
    aside(Line::styled(WARNING, "warning: ").then(text));
}

pub fn note(text: impl Display) {
    aside(Line::styled(HINT, "note: ").then(text));
}

pub fn hint(text: impl Display) {
    aside(Line::styled(HINT, "hint: ").then(text));
}

/// Prints an error that did not stop the command.
pub fn problem(error: &Error) {
    warn(&error.message);
    error.hints.iter().for_each(hint);
}

pub fn error(error: &Error) {
    aside(Line::styled(ERROR, "error: ").then(&error.message));
    error.hints.iter().for_each(hint);
}

/// Prints a table, with each column as wide as its widest cell.
pub fn table(header: &[&str], rows: &[Vec<String>]) {
    start_table(header, rows).into_iter().for_each(verbatim);
}

/// Prints the header, and returns the aligned rows, for a caller that prints more between them.
pub fn start_table(header: &[&str], rows: &[Vec<String>]) -> Vec<String> {
    let width_of = |cell: &str| textwrap::core::display_width(&safe(cell));
    let mut widths: Vec<usize> = header.iter().map(|title| width_of(title)).collect();
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = width_of(cell).max(*width);
        }
    }
    let aligned = |cells: &[String]| {
        let mut line = String::new();
        for (cell, width) in cells.iter().zip(&widths) {
            line += cell;
            line += &" ".repeat(width + 2 - width_of(cell));
        }
        line.trim_end().to_owned()
    };
    let header: Vec<String> = header.iter().map(ToString::to_string).collect();
    verbatim(Line::styled(DIM, aligned(&header)));
    rows.iter().map(|row| aligned(row)).collect()
}

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks on a terminal. Anywhere else the answer is no.
///
/// It reads a whole line. If it took one key, the rest of the line would answer the next question.
pub fn confirm(question: &str, default: bool) -> Result<bool> {
    if !is_interactive() {
        return Ok(false);
    }
    // dialoguer erases only the last line of its prompt, so any others are printed first.
    let question = text::wrap_at(text::WIDTH - " [y/N]: yes".len(), &safe(question), 0, 0);
    let mut lines: Vec<&str> = question.lines().collect();
    let last_line = lines.pop().unwrap_or_default();
    lines.into_iter().for_each(aside);
    let choices = if default { "[Y/n]" } else { "[y/N]" };
    loop {
        let answer = input(&format!("{last_line} {choices}"))?;
        match answer.trim().to_lowercase().as_str() {
            "" => return Ok(default),
            "y" | "yes" => return Ok(true),
            "n" | "no" => return Ok(false),
            _ => aside("Answer y or n."),
        }
    }
}

/// The index of the item that the user picks on a terminal.
pub fn pick(question: &str, items: &[String]) -> Result<usize> {
    let picker = FuzzySelect::new()
        .with_prompt(safe(question))
        .items(items.iter().map(|item| safe(item)))
        .default(0);
    picker
        .interact_opt()
        .map_err(no_answer)?
        .ok_or_else(|| Error::new("nothing was chosen"))
}

pub fn input(question: &str) -> Result<String> {
    dialoguer::Input::new()
        .with_prompt(safe(question))
        .allow_empty(true)
        .interact_text()
        .map_err(no_answer)
}

/// Asks for a line that is not shown while it is typed.
pub fn secret(question: &str) -> Result<String> {
    dialoguer::Password::new()
        .with_prompt(safe(question))
        .interact()
        .map_err(no_answer)
}

fn no_answer(cause: dialoguer::Error) -> Error {
    Error::new(format!("cannot read the answer: {cause}"))
}

/// Shows a spinner on a terminal while `work` runs.
pub fn while_showing<T>(activity: &'static str, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let spinner =
        ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_message(activity);
    spinner.set_style(indicatif::ProgressStyle::default_spinner());
    spinner.enable_steady_tick(Duration::from_millis(120));
    let result = work();
    spinner.finish_and_clear();
    result
}
