//! Choosing another folder as the store, and moving the store.

use std::path::Path;

use crate::error::{Error, Result};
use crate::fs;
use crate::fs::path::{argument, home, show, utf8};
use crate::git::Repo;
use crate::owner::Checkout;
use crate::plan::{Action, Plan};
use crate::route::{self, Planner};
use crate::store::{
    ClientEntry, ClientId, ClientName, MANIFEST_FILE, MemoryFolder, NoteFile, PERSONAL_FOLDER,
    Preferences, Store,
};
use crate::text::count;

/// Makes `root` the store. Each folder of notes that is already there becomes a client, as it is.
pub fn use_store(planner: &mut Planner, root: &Path) -> Result<()> {
    let Planner { store, plan, .. } = planner;
    if root != store.root {
        check_fit_for_store(store, plan, root)?;
        if store.clients().next().is_some() {
            let message = format!("the store {} already has clients", show(&store.root));
            return Err(Error::new(message)
                .hint(format!(
                    "to take them along, run `memroute store move {}`",
                    argument(root)
                ))
                .hint("to bring a folder of notes in, run `memroute notes import FOLDER CLIENT`"));
        }
        *store = reopened_at(store, root)?;
        plan.step(Action::Use, format!("{} as the store", show(root)));
    }
    store.create(plan)?;
    for folder in fs::tree::children(root)? {
        if folder.is_dir() && !folder.is_symlink() {
            take_over(store, plan, &folder)?;
        }
    }
    store.save(plan)?;
    save_place(store, plan)
}

/// Moves the store to `root` and rewrites every route. Returns why any route was not rewritten.
pub fn move_store(planner: &mut Planner, root: &Path) -> Result<Vec<Error>> {
    let Planner { store, plan, .. } = planner;
    let old_root = store.root.clone();
    // A move that was killed, or one made with git, leaves the folder moved and the rest to do.
    if root == old_root || (!store.exists() && root.join(MANIFEST_FILE).is_file()) {
        *store = reopened_at(store, root)?;
    } else {
        check_fit_for_store(store, plan, root)?;
        check_movable(store, root)?;
        plan.move_folder(&old_root, root);
        let subject = format!("the store from {} to {}", show(&old_root), show(root));
        plan.step(Action::Move, subject);
        store.root = root.to_owned();
    }
    if root != old_root {
        store.state.record_former_store(&old_root, plan)?;
    }
    save_place(store, plan)?;
    rewrite_routes(planner)
}

fn rewrite_routes(planner: &mut Planner) -> Result<Vec<Error>> {
    let mut rewritten = 0;
    let mut skipped = Vec::new();
    for assignment in planner.store.state.assignments()? {
        if assignment.checkout.is_dir()
            && let Some(id) = &assignment.client
            && let Some(client) = planner.store.client(id)
        {
            match route::repoint(
                planner,
                &Checkout::at(&assignment.checkout),
                &client,
                &assignment,
            ) {
                Ok(changed) => rewritten += usize::from(changed),
                Err(error) => skipped.push(error),
            }
        }
    }
    if rewritten > 0 {
        planner.plan.step(Action::Repair, count(rewritten, "route"));
    }
    Ok(skipped)
}

fn reopened_at(store: &Store, root: &Path) -> Result<Store> {
    Store::at(&store.state, root.to_owned(), store.preferences.clone())
}

/// Adds a client for a folder of the store that the manifest does not know.
fn take_over(store: &mut Store, plan: &mut Plan, folder: &Path) -> Result<()> {
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let clients = &mut store.manifest.clients;
    let is_personal = folder_name.eq_ignore_ascii_case(PERSONAL_FOLDER);
    if is_personal
        || folder_name.starts_with('.')
        || clients.keys().any(|id| id.as_str() == folder_name)
    {
        return Ok(());
    }
    let (id, name) = match as_client(&folder_name, &MemoryFolder::list(folder)?) {
        Ok(client) => client,
        Err(error) => {
            plan.remark(format!("{} is left out: {error}", show(folder)));
            return Ok(());
        }
    };
    // Deny rules ignore case, so neither client could be kept out of the other's folder.
    if let Some(twin) = clients.keys().find(|known| known.same_on_some_disk(&id)) {
        let message = format!("{} differs from {twin} only by case", show(folder));
        return Err(Error::new(message).hint("rename one of them"));
    }
    plan.step(Action::Add, format!("client {name} from {}", show(folder)));
    clients.insert(id, ClientEntry::named(name));
    Ok(())
}

fn as_client(folder_name: &str, folder: &MemoryFolder) -> Result<(ClientId, ClientName)> {
    let client = (folder_name.parse()?, folder_name.parse()?);
    if folder.has_index || folder.notes.iter().all(NoteFile::is_markdown) {
        Ok(client)
    } else {
        Err(Error::new("it is not a folder of notes"))
    }
}

fn check_movable(store: &Store, target: &Path) -> Result<()> {
    if !store.exists() {
        let hint = format!("run `memroute init --store {}`", argument(target));
        return Err(Error::new("there is no store yet").hint(hint));
    }
    if target.starts_with(&store.root) || !fs::tree::children(target)?.is_empty() {
        return Err(Error::new(format!(
            "{} is not a new or empty folder outside the store",
            show(target)
        )));
    }
    if Repo::at(&store.root).is_some_and(|repo| !repo.common_dir.starts_with(&store.root)) {
        let message = format!(
            "the store {} is a submodule or worktree of another repo",
            show(&store.root)
        );
        return Err(Error::new(message)
            .hint("move it with git, then run this command again to rewrite the routes"));
    }
    Ok(())
}

fn check_fit_for_store(store: &Store, plan: &mut Plan, root: &Path) -> Result<()> {
    utf8(root)?;
    let overlaps = |folder: &Path| root.starts_with(folder) || folder.starts_with(root);
    if root.is_file() || home()?.starts_with(root) || overlaps(&store.state.dir) {
        return Err(Error::new(format!(
            "{} cannot be the store: it holds more than notes",
            show(root)
        )));
    }
    for assignment in store.state.assignments()? {
        if assignment.client.is_some() && overlaps(&assignment.checkout) {
            return Err(Error::new(format!(
                "{} overlaps {}, a client's checkout",
                show(root),
                show(&assignment.checkout)
            )));
        }
    }
    if root.iter().any(|part| part == ".claude") {
        plan.remark(
            "under a `.claude` folder, Claude Code up to 2.1.250 asks before each save; to avoid \
             that, run `memroute store move`",
        );
    }
    Ok(())
}

/// Plans writing the store's place to the preferences, which leave the default place out.
fn save_place(store: &mut Store, plan: &mut Plan) -> Result<()> {
    let is_default = store.root == store.state.store_root(&Preferences::default());
    let chosen = (!is_default).then(|| store.root.clone());
    if store.preferences.store == chosen {
        return Ok(());
    }
    store.preferences.store = chosen;
    store.save_preferences(plan)
}
