//! `memroute client remove`.

use crate::cli::changing::{self, Changing};
use crate::cli::ui::{self, BOLD, GOOD, Line};
use crate::cli::{Outcome, completions};
use crate::client::purge::{self, Expendable, PurgeOptions, Unsynced};
use crate::client::remains::remains;
use crate::client::remove::{self, RemoveOptions};
use crate::client::transcripts::{CheckoutHistory, check_no_window_is_open};
use crate::error::Result;
use crate::plan::Plan;
use crate::relocate::late_notes;
use crate::route::Planner;
use crate::store::{Client, ClientName, State, Store};

/// Off-board a client
///
/// It unroutes the client's checkouts and sets its notes aside, here and, at their next sync, on your
/// other laptops. Nothing is deleted from a remote of the client's own. It ends with a list of what
/// remains, and where.
#[derive(clap::Args)]
pub struct Args {
    /// The client; with --purge, also one that you removed earlier
    #[arg(add = completions::clients())]
    client: ClientName,
    /// Remove it from this laptop alone
    #[arg(long)]
    here: bool,
    /// Also delete its notes, its own git history and its journal entries from this laptop, for good
    #[arg(long)]
    purge: bool,
    /// Let --purge also delete what Claude Code keeps of the work: transcripts, prompts and more
    #[arg(long, requires = "purge")]
    transcripts: bool,
    /// Let --purge delete notes that never reached the remote
    #[arg(long, requires = "purge")]
    allow_delete: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    if !args.changing.dry_run {
        late_notes::collect(&state)?;
    }
    let store = Store::open(&state)?;
    let client = store.find_even_if_removed(&args.client)?;
    let options = RemoveOptions {
        here_only: args.here,
        before_purge: args.purge,
    };
    let make_plan = || {
        let mut planner = Planner::new(&state)?;
        let skipped = remove::remove(&mut planner, &client, options)?;
        Ok((planner.finish()?, skipped))
    };
    let mut purge_options = None;
    if args.purge {
        let (plan, _) = make_plan()?;
        preview_purge(args, &store, &client, &plan)?;
        if args.changing.dry_run {
            return Ok(Outcome::Fine);
        }
        purge_options = Some(PurgeOptions {
            expendable: confirm_purge(args, &store, &client)?,
            transcripts: args.transcripts,
        });
    }

    let _no_sync = args.changing.hold_off_sync(&state)?;
    let Some(skipped) = args
        .changing
        .carry_out(&state, "client remove", make_plan)?
    else {
        return Ok(Outcome::Fine);
    };
    let store = Store::open(&state)?;
    if let Some(options) = purge_options {
        for deletion in purge::purge(&store, &client, &options)? {
            ui::say(Line::styled(GOOD, "Deleted ").then(deletion.what));
        }
    }
    print_remains(&Store::open(&state)?, &client)?;
    if !args.here && remove::reaches_other_laptops(&store)? {
        ui::hint("run `memroute sync` to tell your other laptops");
    }
    if !args.transcripts {
        ui::hint("close any Claude Code that is open for it");
    }
    skipped.iter().for_each(ui::problem);
    Ok(Outcome::fine_if(skipped.is_empty()))
}

/// Shows what the removal and the purge would do, unless `--yes` has agreed to it already.
fn preview_purge(args: &Args, store: &Store, client: &Client, removal: &Plan) -> Result<()> {
    let mut deletions =
        vec!["its notes, its own git history and its journal entries from this laptop".to_owned()];
    if args.transcripts {
        let traces = CheckoutHistory::of(store, &client.id)?.traces()?;
        check_no_window_is_open(&traces, client)?;
        for (kind, paths) in traces.by_kind() {
            deletions.push(kind.describe(paths.len()));
        }
    }
    let print: fn(Line) = match (args.changing.dry_run, args.changing.yes) {
        (true, _) => ui::say,
        (false, false) => ui::aside,
        (false, true) => return Ok(()),
    };
    changing::preview(removal, print);
    for deletion in deletions {
        print(Line::styled(BOLD, "Would delete ").then(deletion));
    }
    Ok(())
}

fn confirm_purge(args: &Args, store: &Store, client: &Client) -> Result<Expendable> {
    let expendable = if args.allow_delete {
        Expendable::All
    } else {
        let unsynced = Unsynced::of(store, client)?;
        let question = format!("{}. Delete them too?", unsynced.describe(client));
        // `--yes` does not answer this question.
        if !unsynced.is_empty() && (args.changing.yes || !ui::confirm(&question, false)?) {
            return Err(unsynced.refusal(client));
        }
        Expendable::Only(unsynced)
    };
    args.changing.agree(&format!(
        "Remove {}, and delete its notes from this laptop for good?",
        client.name
    ))?;
    Ok(expendable)
}

fn print_remains(store: &Store, client: &Client) -> Result<()> {
    let title = format!("What remains of {}:", client.name);
    ui::say(Line::styled(BOLD, title));
    for holding in remains(store, client)? {
        ui::paragraph(2, holding.what);
        for place in holding.places {
            ui::verbatim(format!("    {place}"));
        }
    }
    Ok(())
}
