//! The top-level help, which lists the verbs in groups. clap by itself makes one long list.

use std::fmt::Write;

use clap::builder::Styles;

/// Each group's title, and its verbs with one short line for each.
#[rustfmt::skip]
const GROUPS: &[(&str, &[(&str, &str)])] = &[
    ("Give repos to clients", &[
        ("setup", "Find your repos, group them by client, and route them all"),
        ("assign", "Route one repo to a client"),
        ("unassign", "Take a repo's route out"),
        ("rule", "Route future clones by their remote or folder"),
        ("run", "Start Claude Code with this repo's route and login"),
    ]),
    ("Check", &[
        ("status", "Show whose memory Claude Code would load here"),
        ("doctor", "Find leaks and broken routes in every repo, and fix them"),
        ("verify", "Ask the installed Claude Code where it keeps memory"),
        ("list", "Show each client with its repos and notes"),
    ]),
    ("Notes and clients", &[
        ("notes", "List, search, move, share and restore notes"),
        ("client", "Add, rename, report on, export and remove clients"),
        ("store", "Move the folder that holds all notes, or show its key"),
    ]),
    ("Several laptops", &[
        ("init", "Connect the store to a git remote"),
        ("sync", "Exchange notes with your laptops and your team"),
        ("hooks", "Let Claude Code sync and route new clones by itself"),
        ("laptop", "List, name and retire laptops"),
    ]),
    ("Other", &[
        ("undo", "Reverse your last command"),
        ("uninstall", "Take memroute out, and give each repo its memory back"),
        ("completions", "Print a completion script for a shell"),
    ]),
];

/// The help's template, in clap's syntax.
pub fn template() -> String {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut text = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, verbs) in GROUPS {
        let _ = writeln!(text, "\n{header}{title}:{header:#}");
        for (verb, summary) in *verbs {
            let _ = writeln!(text, "  {literal}{verb:<11}{literal:#}  {summary}");
        }
    }
    text + &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_each_visible_verb_once() {
        let verbs = GROUPS.iter().flat_map(|(_, verbs)| *verbs);
        let mut listed: Vec<&str> = verbs.map(|(verb, _)| *verb).collect();
        listed.sort_unstable();

        let command = crate::cli::command();
        let visible = command.get_subcommands().filter(|verb| !verb.is_hide_set());
        let mut defined: Vec<&str> = visible.map(clap::Command::get_name).collect();
        defined.sort_unstable();
        assert_eq!(listed, defined);
    }
}
