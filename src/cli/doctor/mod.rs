//! `memroute doctor`: its arguments, its questions and its output.

mod explain;
mod json;
mod report;

use std::collections::BTreeSet;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use self::report::ReportOptions;
use super::changing::Changing;
use super::{Outcome, audience, completions, place, ui};
use crate::doctor::exceptions::NamedFinding;
use crate::doctor::{self, Audit, AuditRequest, FixOutcome, FixPlanner, Offer, checks};
use crate::error::Result;
use crate::fs::path::argument;
use crate::fs::path::show;
use crate::git::discover::HomeTrees;
use crate::plan::journal::Author;
use crate::store::{Audience, ClientName, State, Store};
use crate::text::listed;

const FIX_VERB: &str = "doctor --fix";

/// Check every repo for memory that leaks, does not load or is not routed
///
/// With roots, it audits what is under them, and remembers them. Without, it audits the remembered
/// roots (at first, your home folder), every assigned checkout and every project that Claude Code
/// knows. It exits 1 on any error or warning.
#[derive(Default, clap::Args)]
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
    /// Ask nothing: apply the safe fixes, import the notes of the repos that they route, and only
    /// describe the other fixes
    #[arg(long, short, requires = "change")]
    yes: bool,
    /// Report on this client only and name no other, for example on a shared screen
    #[arg(long, value_name = "NAME", add = completions::clients())]
    client: Option<ClientName>,
    /// Run only this check; can be repeated
    #[arg(long, value_name = "ID", add = explain::ids())]
    check: Vec<String>,
    /// Also ask the installed Claude Code, in each trusted checkout that has a client
    #[arg(long)]
    verify: bool,
    /// List every finding, including repeated and accepted ones
    #[arg(long)]
    all: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Record a finding as deliberate, by its check and its path or checkout
    #[arg(long, num_args = 2, value_names = ["CHECK", "PATH"], action = clap::ArgAction::Set, group = "change")]
    #[arg(conflicts_with_all = ["roots", "check", "all", "json"])]
    accept: Vec<PathBuf>,
    /// Undo an --accept, so that the finding is reported again
    #[arg(long, num_args = 2, value_names = ["CHECK", "PATH"], action = clap::ArgAction::Set, group = "change")]
    #[arg(conflicts_with_all = ["roots", "check", "all", "json"])]
    reopen: Vec<PathBuf>,
    /// Explain a check, or list them all
    #[arg(long, value_name = "ID", exclusive = true, add = explain::ids())]
    explain: Option<Option<String>>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    if let Some(id) = &args.explain {
        explain::run(id.as_deref())?;
        return Ok(Outcome::Fine);
    }
    let state = State::locate()?;
    let changing = Changing {
        dry_run: args.dry_run,
        yes: args.yes,
    };
    if let [check, path] = args.accept.as_slice() {
        let finding = named_finding(args, check, path)?;
        changing.carry_out(&state, "doctor --accept", || {
            Ok((finding.plan_accept(&state)?, ()))
        })?;
        return Ok(Outcome::Fine);
    }
    if let [check, path] = args.reopen.as_slice() {
        let finding = named_finding(args, check, path)?;
        changing.carry_out(&state, "doctor --reopen", || {
            Ok((finding.plan_reopen(&state)?, ()))
        })?;
        return Ok(Outcome::Fine);
    }
    audit_and_report(args, &state)
}

/// Audits `roots` and prints the report, as `memroute doctor ROOT...` does.
pub fn report_on(state: &State, roots: &[PathBuf]) -> Result<Outcome> {
    let args = Args {
        roots: roots.to_vec(),
        ..Args::default()
    };
    audit_and_report(&args, state)
}

fn audit_and_report(args: &Args, state: &State) -> Result<Outcome> {
    let request = request(args, state)?;
    let run_audit = || ui::while_showing("auditing", || doctor::audit(state, &request));
    let mut audit = run_audit()?;
    if !args.dry_run
        && let Err(error) = audit.remember_roots()
    {
        ui::problem(&error);
    }
    let mut fixed = FixOutcome::default();
    if args.fix {
        fixed = fix(args, state, &request, &audit)?;
        if !args.dry_run && !fixed.steps.is_empty() {
            audit = run_audit()?;
        }
    }
    fixed.refusals.iter().for_each(ui::problem);
    let outcome = Outcome::fine_if(fixed.refusals.is_empty() && audit.is_fine());

    if args.json {
        ui::json(&json::report(&audit, &fixed.steps))?;
        return Ok(outcome);
    }
    if args.dry_run {
        // The preview above already covers the findings that have a safe fix.
        audit
            .findings
            .retain(|finding| finding.safe_fix().is_none());
    }
    let options = ReportOptions {
        lists_all: args.all,
        follows_fixes: !fixed.steps.is_empty(),
        fix_command: fix_command(args, &request),
    };
    report::print(&audit, &options);
    point_out_unsearched(&audit.roots);
    Ok(outcome)
}

/// Says which folders were left out because macOS would have asked for permission.
fn point_out_unsearched(roots: &BTreeSet<PathBuf>) {
    let roots: Vec<&Path> = roots.iter().map(PathBuf::as_path).collect();
    let home = HomeTrees::current();
    let unsearched = home.unsearched(&roots);
    if unsearched.is_empty() {
        return;
    }
    let all: Vec<String> = roots
        .iter()
        .chain(&unsearched)
        .map(|root| argument(root))
        .collect();
    ui::note(format!(
        "macOS protects {}, so only repos that Claude Code or memroute knows were found there. \
         If you keep others there, run `memroute doctor {}` once",
        listed(unsearched.iter().map(|folder| show(folder))),
        all.join(" ")
    ));
}

fn request(args: &Args, state: &State) -> Result<AuditRequest> {
    let mut audience =
        audience::current(state).map_err(|error| error.hint("run it in a terminal of your own"))?;
    if let Some(name) = &args.client {
        audience = Audience::Only(Store::open(state)?.require(name)?.id);
    }
    Ok(AuditRequest {
        roots: if args.roots.is_empty() {
            Vec::new()
        } else {
            place::folders(&args.roots)?
        },
        only: args
            .check
            .iter()
            .map(|id| checks::named(id))
            .collect::<Result<_>>()?,
        audience,
        verify: args.verify,
    })
}

fn named_finding(args: &Args, check: &Path, path: &Path) -> Result<NamedFinding> {
    Ok(NamedFinding {
        check: checks::named(&check.to_string_lossy())?,
        path: place::absolute(path)?,
        verify: args.verify,
    })
}

/// Returns the `--fix` command that covers the same checkouts and checks as this run.
fn fix_command(args: &Args, request: &AuditRequest) -> String {
    let mut words = vec![format!("memroute {FIX_VERB}")];
    words.extend(
        args.client
            .iter()
            .map(|name| format!("--client {}", name.argument())),
    );
    words.extend(
        request
            .only
            .iter()
            .map(|check| format!("--check {}", check.id)),
    );
    words.extend(request.roots.iter().map(|root| argument(root)));
    words.join(" ")
}

fn fix(args: &Args, state: &State, request: &AuditRequest, audit: &Audit) -> Result<FixOutcome> {
    let may_ask = ui::is_interactive() && !args.yes && !args.dry_run && !args.json;
    let agreed = if may_ask {
        ask_about_offers(audit)?
    } else if args.yes {
        audit.offers_taken_by_yes()
    } else {
        HashSet::new()
    };
    let mut planner = FixPlanner::new(request, audit, agreed);
    let draft = ui::while_showing("planning", || planner.plan())?;
    let planned = draft.1.clone();

    let applied = if !args.json {
        let changing = Changing {
            dry_run: args.dry_run,
            yes: false,
        };
        let mut draft = Some(draft);
        changing.carry_out(state, FIX_VERB, || match draft.take() {
            Some(draft) => Ok(draft),
            None => planner.plan(),
        })
    } else if args.dry_run {
        Ok(None)
    } else {
        let author = Some(Author::Command(FIX_VERB.into()));
        state
            .journal()
            .apply(author, draft, || planner.plan())
            .map(|(_, outcome)| Some(outcome))
    };
    let Some(outcome) = applied.map_err(|error| audit.redactor.error(error))? else {
        return Ok(planned);
    };
    if outcome.needs_restart() {
        ui::note("restart Claude Code where it is open: it reads a route only when it starts");
    }
    Ok(outcome)
}

/// Returns the offers that the user agrees to.
fn ask_about_offers(audit: &Audit) -> Result<HashSet<Offer>> {
    let mut agreed = HashSet::new();
    for (offer, finding) in audit.offers() {
        report::introduce(finding);
        if let Offer::RouteWithNotes(repos) = offer {
            repos
                .iter()
                .for_each(|repo| ui::aside(format!("    {repo}")));
        }
        if ui::confirm(&offer.to_string(), false)? {
            agreed.insert(offer.clone());
        }
    }
    Ok(agreed)
}
