//! `memroute verify`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::ui::{self, ERROR, GOOD, Line, WARNING};
use super::{Outcome, audience, place};
use crate::claude::Version;
use crate::claude::probe::Program;
use crate::client::login;
use crate::error::{Error, Result};
use crate::fs::path::{argument, show};
use crate::owner::{Checkout, Ownership};
use crate::redact::{HIDDEN_FOLDER, Redactor};
use crate::route::{Account, verify};
use crate::store::{Audience, ClientName, State, Store};

/// Ask the installed Claude Code where it keeps memory
///
/// It costs no token and needs no login. It exits 1 unless Claude Code names the assigned client's
/// folder, which catches a release that changes the rules. Claude Code is not started in a folder
/// that you have not told it to trust.
#[derive(clap::Args)]
pub struct Args {
    /// The folders to start it in [default: the current one]
    #[arg(value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
    paths: Vec<PathBuf>,
    /// How long to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value_t = verify::DEFAULT_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Print the answers as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    path: String,
    client: Option<ClientName>,
    verified: bool,
    memory_dir: Option<String>,
    claude_code: Option<Version>,
    /// Why the notes do not load, although Claude Code named the right folder.
    problem: Option<String>,
    /// Why Claude Code was not asked, or did not answer.
    unchecked: Option<String>,
}

struct Verifier {
    store: Store,
    audience: Audience,
    program: Program,
    limit: Duration,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let verifier = Verifier {
        store: Store::open(&state)?,
        audience: audience::current(&state)?,
        program: verify::program()?,
        limit: Duration::from_secs(args.timeout),
    };
    let mut reports = Vec::new();
    for folder in place::folders(&args.paths)? {
        let mut report = Report {
            path: folder.to_string_lossy().into(),
            ..Report::default()
        };
        let outcome =
            ui::while_showing("asking Claude Code", || verifier.ask(&folder, &mut report));
        report.unchecked = outcome.as_ref().err().map(ToString::to_string);
        if !args.json {
            print(&folder, &report, outcome.err());
        }
        reports.push(report);
    }
    if args.json {
        ui::json(&serde_json::json!({ "checkouts": reports }))?;
    }
    Ok(Outcome::fine_if(
        reports.iter().all(|report| report.verified),
    ))
}

impl Verifier {
    fn ask(&self, folder: &Path, report: &mut Report) -> Result<()> {
        let checkout = Checkout::containing(folder);
        audience::check_checkout(&self.store, &self.audience, &checkout)?;
        let client = Ownership::of(&self.store, &checkout)?.client().cloned();
        let client = client.ok_or_else(|| {
            Error::new("it has no client").hint("run `memroute assign CLIENT` there")
        })?;
        let account = Account::observe(login::config_for(&self.store, &client)?);
        report.client = Some(client.name);
        let answer = verify::ask(&self.program, &account, folder, self.limit)?;
        if verify::agrees(&answer, &client.folder) {
            report.problem = verify::problem(&answer, &account, folder)?;
            report.verified = report.problem.is_none();
        }
        report.claude_code = answer.version;
        report.memory_dir = answer.folder.map(|folder| {
            if Redactor::new(&self.store, &self.audience).hides_folder(&folder) {
                HIDDEN_FOLDER.into()
            } else {
                folder.to_string_lossy().into_owned()
            }
        });
        Ok(())
    }
}

fn print(folder: &Path, report: &Report, failure: Option<Error>) {
    let who = report.claude_code.map_or("Claude Code".into(), |version| {
        format!("Claude Code {version}")
    });
    let client = report
        .client
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    if let Some(error) = failure {
        ui::say(Line::styled(WARNING, "Unchecked").then(format!(" {}: {error}", show(folder))));
        error.hints.iter().for_each(ui::hint);
    } else if let Some(problem) = &report.problem {
        ui::say(Line::styled(ERROR, "Wrong").then(format!(" {}: {problem}", show(folder))));
    } else if report.verified {
        ui::say(Line::styled(GOOD, "Verified").then(format!(
            " {}: {who} uses the folder of {client}",
            show(folder)
        )));
    } else {
        let uses = match &report.memory_dir {
            Some(folder) => format!("uses {}", show(Path::new(folder))),
            None => "has memory off".into(),
        };
        ui::say(Line::styled(ERROR, "Wrong").then(format!(
            " {}: {who} {uses}, not the folder of {client}",
            show(folder)
        )));
        ui::hint(format!(
            "`memroute status --verbose {}` shows every layer",
            argument(folder)
        ));
    }
}
