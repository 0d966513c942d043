mod exception;
mod explain;
mod json;
mod prose;
mod report;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use self::exception::Subject;
use super::changing::Changing;
use super::{Outcome, audience, completions, place, ui};
use crate::doctor::{self, Audit, Refusals, Request};
use crate::error::Result;
use crate::fs::path::argument;
use crate::plan::journal::Author;
use crate::plan::{Action, Step};
use crate::route::{Account, hook_entry};
use crate::store::{Audience, ClientName, State, Store};

const FIX_VERB: &str = "doctor --fix";

/// Audit every repo for memory that leaks, is stranded or is silently unrouted
///
/// With roots, it audits what is under them, and remembers them. Without, it audits the remembered
/// roots (at first, your home folder), every assigned checkout and every project that Claude Code
/// knows. It exits 1 on any error or warning.
#[derive(clap::Args)]
pub struct Args {
    /// The folders to look under
    #[arg(value_name = "ROOT", value_hint = clap::ValueHint::DirPath)]
    roots: Vec<PathBuf>,
    /// Apply the safe fixes, and on a terminal offer the others; `memroute undo` reverses them
    #[arg(long, group = "change")]
    fix: bool,
    /// Show what would change, and change nothing
    #[arg(long, short = 'n', requires = "change")]
    dry_run: bool,
    /// Ask nothing: apply the safe fixes, and only describe the others
    #[arg(long, short, requires = "change")]
    yes: bool,
    /// Cover this client only, and name no other, as for a shared screen
    #[arg(long, value_name = "NAME", add = completions::clients())]
    client: Option<ClientName>,
    /// Also ask the installed Claude Code, in each trusted checkout that has a client
    #[arg(long)]
    verify: bool,
    /// List each finding, also the repeated and the accepted ones
    #[arg(long)]
    all: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Record a finding as deliberate, by its check and its path or checkout
    #[arg(long, num_args = 2, value_names = ["CHECK", "PATH"], action = clap::ArgAction::Set, group = "change")]
    #[arg(conflicts_with_all = ["roots", "all", "json"])]
    accept: Vec<PathBuf>,
    /// Take back an --accept, so that the finding is reported again
    #[arg(long, num_args = 2, value_names = ["CHECK", "PATH"], action = clap::ArgAction::Set, group = "change")]
    #[arg(conflicts_with_all = ["roots", "all", "json"])]
    reopen: Vec<PathBuf>,
    /// Explain a check, or list them all
    #[arg(long, value_name = "ID", exclusive = true, add = explain::ids())]
    explain: Option<Option<String>>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    if let Some(id) = &args.explain {
        return explain::run(id.as_deref()).map(|()| Outcome::Fine);
    }
    let state = State::locate()?;
    let roots = if args.roots.is_empty() {
        Vec::new()
    } else {
        place::folders(&args.roots)?
    };
    let request = Request {
        roots,
        audience: choose_audience(&state, args.client.as_ref())?,
        verify: args.verify,
    };
    let changing = Changing {
        dry_run: args.dry_run,
        yes: args.yes,
    };
    match (&args.accept[..], &args.reopen[..]) {
        ([check, path], _) => {
            return Subject::named(&state, check, path)?.accept(changing, &request);
        }
        (_, [check, path]) => {
            return Subject::named(&state, check, path)?.reopen(changing, &request);
        }
        _ => {}
    }

    let mut audit = examine(&state, &request)?;
    if !args.dry_run {
        remember(&state, &audit);
    }
    let (mut steps, mut refusals) = (Vec::new(), Refusals::new());
    let was_fine = audit.is_fine();
    if args.fix {
        (steps, refusals) = fix(args, &state, &request, &audit)?;
        if args.dry_run {
            audit
                .findings
                .retain(|finding| args.json || finding.safe_fix().is_none());
        } else if !steps.is_empty() {
            hook_entry::make_findable(&state);
            audit = examine(&state, &request)?;
        }
    }
    refusals.values().for_each(ui::problem);
    match args.json {
        true => ui::json(&json::report(&audit, &steps))?,
        false => report::print(
            &audit,
            report::Manner {
                all: args.all,
                after_steps: !steps.is_empty(),
                command: fix_command(args, &request),
            },
        ),
    }
    Ok(Outcome::fine_if(
        refusals.is_empty()
            && if args.dry_run {
                was_fine
            } else {
                audit.is_fine()
            },
    ))
}

fn choose_audience(state: &State, name: Option<&ClientName>) -> Result<Audience> {
    let current =
        audience::current(state).map_err(|error| error.hint("run it in a terminal of your own"))?;
    name.map_or(Ok(current.clone()), |name| {
        Ok(Audience::Only(
            audience::client(&Store::open(state)?, &current, name)?.id,
        ))
    })
}

fn examine(state: &State, request: &Request) -> Result<Audit> {
    ui::while_showing("auditing", || doctor::audit(state, request))
}

/// The audit stands even on a disk where nothing can be noted for the next one.
fn remember(state: &State, audit: &Audit) {
    let roots = audit.roots.iter().filter(|root| root.to_str().is_some());
    let noted = state
        .see(|seen| seen.roots.extend(roots.clone().cloned()))
        .and_then(|()| Account::remember_current(state));
    noted.unwrap_or_else(|error| ui::problem(&error));
}

/// The command that mends what this one found, and no more.
fn fix_command(args: &Args, request: &Request) -> String {
    let client = args
        .client
        .iter()
        .map(|name| format!(" --client {}", name.argument()));
    let roots = request
        .roots
        .iter()
        .map(|root| format!(" {}", argument(root)));
    format!(
        "memroute {FIX_VERB}{}",
        client.chain(roots).collect::<String>()
    )
}

fn fix(
    args: &Args,
    state: &State,
    request: &Request,
    audit: &Audit,
) -> Result<(Vec<Step>, Refusals)> {
    let agreed = if args.yes || args.dry_run || args.json {
        HashSet::new()
    } else {
        offer(audit)?
    };
    let mut is_first = true;
    let mut make = || {
        let again = (!std::mem::take(&mut is_first))
            .then(|| doctor::audit(state, request))
            .transpose()?;
        let (plan, refusals) = again
            .as_ref()
            .unwrap_or(audit)
            .plan(|question| agreed.contains(question))?;
        let steps = plan.steps.clone();
        Ok((plan, (steps, refusals)))
    };
    let draft = ui::while_showing("planning", &mut make)?;
    let planned = draft.1.clone();
    let applied = match (args.json, args.dry_run) {
        (true, true) => Ok(None),
        (true, false) => state
            .journal()
            .apply(Some(Author::Command(FIX_VERB.into())), draft, make)
            .map(|it| Some(it.1)),
        (false, dry_run) => {
            let mut draft = Some(draft);
            Changing {
                dry_run,
                yes: false,
            }
            .carry_out(state, FIX_VERB, || draft.take().map_or_else(&mut make, Ok))
        }
    };
    let done = applied.map_err(|error| audit.screen.pass_error(error))?;
    if done.as_ref().is_some_and(|(steps, _)| {
        steps
            .iter()
            .any(|it| matches!(it.action, Action::Assign | Action::Mend))
    }) {
        ui::note("restart Claude Code where it is open: it reads a route only at its start");
    }
    Ok(done.unwrap_or(planned))
}

/// The questions that the user says yes to. Off a terminal there are none.
fn offer(audit: &Audit) -> Result<HashSet<&str>> {
    let mut answers = HashMap::new();
    for finding in audit.findings.iter().filter(|_| ui::is_interactive()) {
        let question = finding
            .remedy
            .fix
            .as_ref()
            .and_then(|fix| fix.question.as_deref());
        if let Some(question) = question.filter(|question| !answers.contains_key(question)) {
            report::introduce(finding);
            answers.insert(question, ui::confirm(question, false)?);
        }
    }
    Ok(answers
        .into_iter()
        .filter_map(|(question, is_agreed)| is_agreed.then_some(question))
        .collect())
}
