//! Who may use each verb and each of its arguments.
//!
//! A model can run memroute through Claude Code's shell tool. It may look at its own client, and
//! it makes no decision that is the user's. [`enforce`] runs before every verb. A verb or an
//! argument that [`DECLARATIONS`] does not list is for a person only.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

use super::audience;
use crate::claude::Caller;
use crate::error::{Error, Result};
use crate::store::{Audience, ClientName, State, Store};

/// Who may use something, from the widest group to the narrowest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Anyone,
    /// A person, or a model for the client of its own conversation.
    OwnClient,
    Person,
}

use Access::{Anyone, OwnClient, Person};

/// A verb, who may use it, and the ids of the arguments that they may give it.
///
/// A verb has a second row if some of its arguments are for a narrower group.
#[rustfmt::skip]
const DECLARATIONS: &[(&str, Access, &[&str])] = &[
    ("assign", Person, &[]),
    ("client add", Person, &[]),
    ("client export", OwnClient, &["client", "output", "dry_run"]),
    ("client export", Person, &["yes", "with_user_notes"]),
    ("client remove", Person, &[]),
    ("client rename", Person, &[]),
    ("client report", Person, &[]),
    ("client set", Person, &[]),
    ("completions", Anyone, &["shell"]),
    ("doctor", OwnClient, &["roots", "client", "verify", "all", "json", "explain"]),
    ("doctor", OwnClient, &["check", "fix", "dry_run", "yes"]),
    ("doctor", Person, &["accept", "reopen"]),
    ("hook", Anyone, &["words"]),
    ("hooks install", Person, &[]),
    ("hooks uninstall", Person, &[]),
    ("init", Person, &[]),
    ("laptop list", Person, &[]),
    ("laptop name", Person, &[]),
    ("laptop retire", Person, &[]),
    ("list", OwnClient, &["json"]),
    ("notes allow", Person, &[]),
    ("notes import", Person, &[]),
    ("notes list", OwnClient, &["named", "client", "all", "kind", "older_than", "json"]),
    ("notes list", Person, &["personal"]),
    ("notes log", OwnClient, &["named", "client", "note", "limit", "json"]),
    ("notes log", Person, &["personal"]),
    ("notes move", Person, &[]),
    ("notes resolve", OwnClient, &["note", "keep", "client", "json", "dry_run"]),
    ("notes resolve", Person, &["yes", "personal"]),
    ("notes restore", OwnClient, &["note", "from", "deleted", "client", "dry_run"]),
    ("notes restore", Person, &["yes", "personal"]),
    ("notes search", OwnClient, &["text", "client", "all", "json"]),
    ("notes search", Person, &["personal"]),
    ("notes share", Person, &[]),
    ("notes unshare", Person, &[]),
    ("rule add", Person, &[]),
    ("rule list", OwnClient, &["json"]),
    ("rule remove", Person, &[]),
    ("setup", Person, &[]),
    ("run", Person, &[]),
    ("status", Anyone, &["short", "json", "verbose"]),
    ("status", OwnClient, &["path"]),
    ("store key", Person, &[]),
    ("store move", Person, &[]),
    ("sync", OwnClient, &["clients", "dry_run", "timeout", "json"]),
    ("sync", Person, &["yes", "allow_delete"]),
    ("unassign", Person, &[]),
    ("undo", Person, &[]),
    ("uninstall", Person, &[]),
    ("verify", OwnClient, &["paths", "timeout", "json"]),
];

/// The verbs that need no more than the checkout and its client's folder, which is all that
/// Claude Code's sandbox shows.
const SANDBOX_VERBS: [&str; 6] = [
    "completions",
    "hook",
    "list",
    "notes list",
    "notes search",
    "status",
];

fn verb_access(verb: &str) -> Option<Access> {
    let rows = DECLARATIONS.iter().filter(|(name, ..)| *name == verb);
    rows.map(|(_, access, _)| *access).min()
}

fn argument_access(verb: &str, id: &str) -> Option<Access> {
    DECLARATIONS
        .iter()
        .find(|(name, _, ids)| *name == verb && ids.contains(&id))
        .map(|(_, access, _)| *access)
}

/// What one command line asks for.
struct Request {
    access: Access,
    /// The clients that its arguments name.
    clients: Vec<ClientName>,
    works_in_sandbox: bool,
}

impl Request {
    fn parse(mut command: &Command, mut matches: &ArgMatches) -> Self {
        let mut words = Vec::new();
        while let Some((word, inner)) = matches.subcommand() {
            command = command
                .find_subcommand(word)
                .expect("clap matches only verbs that are defined");
            matches = inner;
            words.push(word);
        }
        let verb = words.join(" ");

        let mut access = verb_access(&verb).unwrap_or(Person);
        let mut clients = Vec::new();
        for id in command.get_arguments().map(|arg| arg.get_id().as_str()) {
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            access = access.max(argument_access(&verb, id).unwrap_or(Person));
            if let Ok(Some(names)) = matches.try_get_many::<ClientName>(id) {
                clients.extend(names.cloned());
            }
        }
        Self {
            access,
            clients,
            works_in_sandbox: SANDBOX_VERBS.contains(&verb.as_str()),
        }
    }
}

/// Refuses a command line that the caller may not use.
pub fn enforce(command: &Command, matches: &ArgMatches) -> Result<()> {
    if Caller::current() == Caller::Person {
        return Ok(());
    }
    let request = Request::parse(command, matches);
    if !request.works_in_sandbox && State::locate()?.is_in_sandbox() {
        return Err(Error::new(
            "Claude Code's sandbox hides the store's history and memroute's records, which this command needs",
        )
        .hint("ask the user to run it in a terminal of their own"));
    }
    match request.access {
        Anyone => Ok(()),
        OwnClient => require_own_client(&request.clients),
        Person => Err(
            Error::new("only a person may run this command, and Claude Code started it")
                .hint("ask the user to run it in a terminal of their own"),
        ),
    }
}

fn require_own_client(named: &[ClientName]) -> Result<()> {
    let state = State::locate()?;
    let Audience::Only(own) = audience::current(&state)? else {
        return Err(audience::confined());
    };
    for name in named {
        // A name that does not exist gets the same answer, so that guessing reveals nothing.
        let client = Store::open(&state)?.require(name);
        if !client.is_ok_and(|client| client.id == own) {
            return Err(audience::confined());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Every verb of the command tree, with the ids of its arguments.
    fn verbs(command: &Command, path: &str) -> BTreeMap<String, Vec<String>> {
        if !command.has_subcommands() {
            let ids = command.get_arguments().map(|arg| arg.get_id().to_string());
            return BTreeMap::from([(path.trim().to_owned(), ids.collect())]);
        }
        command
            .get_subcommands()
            .flat_map(|inner| verbs(inner, &format!("{path} {}", inner.get_name())))
            .collect()
    }

    fn request(line: &str) -> Request {
        let command = crate::cli::command();
        let words = ["memroute"].into_iter().chain(line.split(' '));
        let matches = command.clone().try_get_matches_from(words).unwrap();
        Request::parse(&command, &matches)
    }

    #[test]
    fn every_verb_and_argument_is_declared() {
        let mut undeclared = Vec::new();
        for (verb, ids) in verbs(&crate::cli::command(), "") {
            match verb_access(&verb) {
                None => undeclared.push(verb),
                Some(Person) => {}
                Some(_) => undeclared.extend(
                    ids.iter()
                        .filter(|id| argument_access(&verb, id).is_none())
                        .map(|id| format!("{verb}: {id}")),
                ),
            }
        }
        assert!(undeclared.is_empty(), "not declared: {undeclared:#?}");
    }

    #[test]
    fn every_declaration_names_something_that_exists() {
        let verbs = verbs(&crate::cli::command(), "");
        for (verb, _, ids) in DECLARATIONS {
            assert!(verbs.contains_key(*verb), "there is no verb `{verb}`");
            for id in *ids {
                let exists = verbs[*verb].iter().any(|known| known == id);
                assert!(exists, "`{verb}` has no argument `{id}`");
            }
        }
    }

    #[test]
    fn the_narrowest_argument_decides() {
        for (line, expected) in [
            ("status --short", Anyone),
            ("status ..", OwnClient),
            ("sync --json", OwnClient),
            ("sync -ny", Person),
            ("sync acme --allow-delete", Person),
            ("doctor --accept unrouted .", Person),
            ("notes allow plan.md", Person),
        ] {
            assert_eq!(request(line).access, expected, "{line}");
        }
    }

    #[test]
    fn finds_each_client_that_an_argument_names() {
        let names = |line| {
            request(line)
                .clients
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        assert_eq!(names("sync acme globex"), ["acme", "globex"]);
        assert_eq!(names("notes search acme --client globex"), ["globex"]);
    }
}
