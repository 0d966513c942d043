use crate::cli::changing::Changing;
use crate::cli::ui::{self, BOLD, GOOD, Line};
use crate::cli::{Outcome, completions};
use crate::client::remove::{remove_client, transcripts_of};
use crate::error::{Error, Result};
use crate::fs::path::show;
use crate::plan::{Action, Topic};
use crate::route::Planner;
use crate::store::{Client, ClientName, State, Store};
use crate::sync::{self, ProblemKind};
use crate::text::count;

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
    let unsynced = unsynced(&store, &client)?;
    if args.purge && unsynced.is_some() && !args.allow_delete && !args.changing.dry_run {
        let loss = format!(
            "{} has {} that never reached its remote",
            client.name,
            unsynced.as_deref().unwrap_or_default()
        );
        if args.changing.yes || !ui::confirm(&format!("{loss}. Delete them too?"), false)? {
            return Err(Error::new(loss).hint("run `memroute sync` first, or pass --allow-delete"));
        }
    }
    if args.purge && !args.changing.dry_run {
        args.changing.agree(&format!(
            "Remove {}, and delete its notes from this laptop for good?",
            client.name
        ))?;
    }

    let _no_sync = args.changing.hold_off_sync(&state)?;
    let done = args.changing.carry_out(&state, "client remove", || {
        let mut planner = Planner::new(&state)?;
        let skipped = remove_client(
            &mut planner,
            &client,
            args.here,
            &state.free_removed_folder(&client.id),
        )?;
        if args.purge {
            planner
                .plan
                .steps
                .retain(|step| step.action != Action::Move);
        } else if !planner.plan.steps.is_empty() {
            planner.plan.ask(
                Topic::RemoveClient.about(&client.id),
                format!("Remove {}?", client.name),
            );
        }
        if let Some(unsynced) = unsynced.as_ref().filter(|_| !args.purge) {
            planner.plan.write(&state.unsynced_mark(&client.id), "")?;
            planner.plan.remark(format!(
                "the notes that are set aside include {unsynced} that never synced"
            ));
        }
        Ok((planner.finish()?, skipped))
    })?;
    if args.purge {
        if done.is_some() {
            sync::purge(&store, &client.id)?;
            state.purge(&client.id)?;
        }
        let verb = if done.is_some() {
            Line::styled(GOOD, "Deleted")
        } else {
            Line::styled(BOLD, "Would delete")
        };
        ui::say(
            verb.then(" its notes, its own git history and its journal entries from this laptop"),
        );
    }
    let Some(skipped) = done else {
        return Ok(Outcome::Fine);
    };
    list_remains(&Store::open(&state)?, &client, args.here)?;
    skipped.iter().for_each(ui::problem);
    Ok(Outcome::fine_if(skipped.is_empty()))
}

/// What only this laptop has, of a client that syncs.
fn unsynced(store: &Store, client: &Client) -> Result<Option<String>> {
    let standing = sync::status(store)?;
    let has_remote = standing.remote.is_some() || store.manifest.remote_of(&client.id).is_some();
    let late = standing
        .problems
        .iter()
        .any(|it| it.kind == ProblemKind::SetAside && it.client.as_ref() == Some(&client.id));
    Ok(
        match standing.clients.get(&client.id).map(|it| it.unsynced) {
            Some(changes @ 1..) if has_remote => Some(count(changes, "change")),
            None if late || store.state.unsynced_mark(&client.id).exists() => Some("notes".into()),
            _ => None,
        },
    )
}

fn list_remains(store: &Store, client: &Client, here_only: bool) -> Result<()> {
    let (state, git) = (&store.state, sync::remains(store, &client.id)?);
    let mut places: Vec<(&str, String)> = Vec::new();
    places.extend(
        state
            .set_aside(&client.id)?
            .iter()
            .map(|folder| ("its notes, set aside", show(folder))),
    );
    places.extend(
        git.own_history
            .map(|dir| ("its own git history", show(&dir))),
    );
    places.extend(git.own_remote.map(|url| ("its own remote", url)));
    places.extend(
        git.store_history
            .map(|dir| ("the store's git history", show(&dir))),
    );
    places.extend(
        git.store_remote
            .map(|url| ("the history of the store's remote", url)),
    );
    places.push((
        "its name and repos, in the manifest",
        show(&store.manifest_file()),
    ));
    if !state.journal_entries_of(&client.id)?.is_empty() {
        places.push(("the undo journal", show(&state.dir.join("journal"))));
    }
    places.extend(
        transcripts_of(state, client)?
            .iter()
            .map(|folder| ("Claude Code's transcripts", show(folder))),
    );
    ui::say(Line::styled(
        BOLD,
        format!("What remains of {}:", client.name),
    ));
    for same in places.chunk_by(|left, right| left.0 == right.0) {
        ui::say(format!("  {}", same[0].0));
        same.iter()
            .for_each(|(_, place)| ui::say(format!("    {place}")));
    }
    if !here_only {
        ui::hint(
            "run `memroute sync` to tell your other laptops, and close any Claude Code that is open for it",
        );
    }
    Ok(())
}
