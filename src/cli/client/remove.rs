//! `memroute client remove`.

use crate::cli::changing::{self, Changing};
use crate::cli::ui::{self, BOLD, GOOD, Line};
use crate::cli::{Outcome, completions};
use crate::client::late_notes;
use crate::client::purge::{self, Expendable, Namesake, PurgeOptions, Unsynced};
use crate::client::remains::remains;
use crate::client::remove::{self, RemoveOptions};
use crate::client::transcripts::{CheckoutHistory, check_no_window_is_open};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::route::Planner;
use crate::store::{Client, ClientName, State, Store};
use crate::sync;
use crate::sync::purge::{HistoryPlan, PurgeScope};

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
    /// Also delete its notes for good, from this laptop and from the history of the store and its remote
    #[arg(long)]
    purge: bool,
    /// Let --purge also delete what Claude Code keeps of the work: transcripts, prompts and more
    #[arg(long, requires = "purge")]
    transcripts: bool,
    /// Let --purge delete notes that never reached the remote
    #[arg(long, requires = "purge")]
    allow_delete: bool,
    /// Let --purge rewrite commits that memroute did not make
    #[arg(long, requires = "purge")]
    allow_rewrite: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    if !args.changing.dry_run {
        late_notes::collect(&state)?;
    }
    let store = Store::open(&state)?;
    let client = if args.purge {
        purge::find_client(&store, &args.client)?
    } else {
        store.find_even_if_removed(&args.client)?
    };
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
        let scope = PurgeScope::of(&store, &client.id, args.here);
        let mut history = ui::while_showing("Reading the history", || {
            HistoryPlan::of(&store, &client.id, scope)
        })?;
        if let Some(namesake) = Namesake::of(&store, &args.client, &client) {
            let has_work = args.transcripts || !plan.is_empty() || history.may_rewrite_remote();
            if !has_work
                && purge::is_complete(&store, &client.id, &sync::remains(&store, &client.id)?)?
            {
                return Err(namesake.refusal());
            }
            ui::note(namesake.describe());
        }
        let checkouts = CheckoutHistory::of(&store, &client.id)?;
        preview_purge(args, &store, &client, &plan, &history, &checkouts)?;
        if args.changing.dry_run {
            let unsynced = Unsynced::of(&store, &client)?;
            if !unsynced.is_empty() {
                ui::note(unsynced.describe(&client));
                ui::hint("a purge asks before it deletes those, unless you pass --allow-delete");
            }
            return Ok(Outcome::Fine);
        }
        let expendable = confirm_unsynced(args, &store, &client)?;
        confirm_foreign(args, &mut history)?;
        args.changing.agree(&format!(
            "Remove {}, and delete its notes for good?",
            client.name
        ))?;
        purge_options = Some(PurgeOptions {
            expendable,
            transcripts: args.transcripts,
            scope,
            checkouts,
            history,
        });
    }

    let _no_sync = args.changing.hold_off_sync(&state)?;
    let Some(mut problems) = args
        .changing
        .carry_out(&state, "client remove", make_plan)?
    else {
        return Ok(Outcome::Fine);
    };
    let store = Store::open(&state)?;
    let mut is_purged = false;
    let in_git;
    if let Some(options) = purge_options {
        let outcome = ui::while_showing("Purging", || purge::purge(&store, &client, options))?;
        for deletion in outcome.deletions {
            ui::say(Line::styled(GOOD, "Deleted ").then(deletion.what));
        }
        if outcome.rewrote_remote {
            ui::note(
                "a host may keep the old commits for a while, as unreachable objects and in \
                 backups; ask it to delete them. Clones that others made with git keep them too",
            );
        }
        is_purged = outcome.failures.is_empty();
        let again = "the purge is not complete: run the same command again afterwards";
        problems.extend(
            outcome
                .failures
                .into_iter()
                .map(|failure| failure.hint(again)),
        );
        in_git = outcome.in_git;
    } else {
        in_git = sync::remains(&store, &client.id)?;
    }
    print_remains(&Store::open(&state)?, &client, in_git)?;
    if !args.here && remove::reaches_other_laptops(&store)? {
        if is_purged {
            ui::hint(
                "on each other laptop that has not done so, run `memroute sync` and then this command",
            );
        } else if !args.purge {
            ui::hint("run `memroute sync` to tell your other laptops");
        }
    }
    if !args.transcripts {
        ui::hint("close any Claude Code that is open for it");
    }
    problems.iter().for_each(ui::problem);
    Ok(Outcome::fine_if(problems.is_empty()))
}

/// Shows what the removal and the purge would do, unless `--yes` has agreed to it already.
fn preview_purge(
    args: &Args,
    store: &Store,
    client: &Client,
    removal: &Plan,
    history: &HistoryPlan,
    checkouts: &CheckoutHistory,
) -> Result<()> {
    let mut deletions =
        vec!["its notes, its own git history and its journal entries from this laptop".to_owned()];
    let key = purge::describe_key(store, &client.id);
    deletions.extend(key.clone());
    if args.transcripts {
        let traces = checkouts.traces()?;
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
    for rewrite in history.describe() {
        print(Line::styled(BOLD, "Would rewrite ").then(rewrite));
    }
    if key.is_some() {
        let name = client.name.argument();
        ui::hint(format!(
            "`memroute store key {name}` prints the key, to save or hand over first"
        ));
    }
    Ok(())
}

fn confirm_unsynced(args: &Args, store: &Store, client: &Client) -> Result<Expendable> {
    if args.allow_delete {
        return Ok(Expendable::All);
    }
    let unsynced = Unsynced::of(store, client)?;
    if !unsynced.is_empty()
        && !ask_person(
            args,
            &format!("{}. Delete them too?", unsynced.describe(client)),
        )?
    {
        return Err(unsynced.refusal(client));
    }
    Ok(Expendable::Only(unsynced))
}

fn confirm_foreign(args: &Args, history: &mut HistoryPlan) -> Result<()> {
    if args.allow_rewrite {
        history.allow_any_rewrite();
        return Ok(());
    }
    if let Some(commits) = history.describe_foreign()
        && !ask_person(
            args,
            &format!("The history has {commits}. Rewrite those too?"),
        )?
    {
        return Err(Error::new(format!(
            "a purge would rewrite {commits}, so nothing was changed"
        ))
        .hint("their authors would have to clone again; to agree, pass --allow-rewrite"));
    }
    Ok(())
}

/// A question that `--yes` does not answer, because it has a flag of its own.
fn ask_person(args: &Args, question: &str) -> Result<bool> {
    Ok(!args.changing.yes && ui::confirm(question, false)?)
}

fn print_remains(store: &Store, client: &Client, in_git: sync::Remains) -> Result<()> {
    let title = format!("What remains of {}:", client.name);
    ui::say(Line::styled(BOLD, title));
    for holding in remains(store, client, in_git)? {
        ui::paragraph(2, holding.what);
        for place in holding.places {
            ui::verbatim(format!("    {place}"));
        }
    }
    Ok(())
}
