use crate::cli::changing::Changing;
use crate::cli::ui::{self, BOLD, GOOD, Line};
use crate::cli::{Outcome, completions};
use crate::client::purge::{self, Expendable, Unsynced};
use crate::client::remains::remains;
use crate::client::remove::{self, RemoveOptions};
use crate::error::Result;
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
    /// Let --purge delete notes that never reached the remote
    #[arg(long, requires = "purge")]
    allow_delete: bool,
    #[command(flatten)]
    changing: Changing,
}

pub fn run(args: &Args) -> Result<Outcome> {
    let state = State::locate()?;
    let store = Store::open(&state)?;
    let client = store.find_even_if_removed(&args.client)?;
    let mut expendable = None;
    if !args.changing.dry_run {
        late_notes::collect(&state)?;
        if args.purge {
            expendable = Some(confirm_purge(args, &store, &client)?);
        }
    }

    let _no_sync = args.changing.hold_off_sync(&state)?;
    let options = RemoveOptions {
        here_only: args.here,
        before_purge: args.purge,
    };
    let skipped = args.changing.carry_out(&state, "client remove", || {
        let mut planner = Planner::new(&state)?;
        let skipped = remove::remove(&mut planner, &client, options)?;
        Ok((planner.finish()?, skipped))
    })?;
    let purged = " its notes, its own git history and its journal entries from this laptop";
    let Some(skipped) = skipped else {
        if args.purge {
            ui::say(Line::styled(BOLD, "Would delete").then(purged));
        }
        return Ok(Outcome::Fine);
    };
    let store = Store::open(&state)?;
    if let Some(expendable) = expendable {
        purge::purge(&store, &client, &expendable)?;
        ui::say(Line::styled(GOOD, "Deleted").then(purged));
    }
    print_remains(&store, &client)?;
    if !args.here && remove::reaches_other_laptops(&store)? {
        ui::hint("run `memroute sync` to tell your other laptops");
    }
    ui::hint("close any Claude Code that is open for it");
    skipped.iter().for_each(ui::problem);
    Ok(Outcome::fine_if(skipped.is_empty()))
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
    for remnant in remains(store, client)? {
        ui::paragraph(2, remnant.what);
        for place in remnant.places {
            ui::verbatim(format!("    {place}"));
        }
    }
    Ok(())
}
