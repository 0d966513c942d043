//! Choosing another store, and moving this one.

use std::path::Path;

use crate::error::{Error, Result};
use crate::fs;
use crate::fs::path::{argument, home, show, utf8};
use crate::git::Repo;
use crate::plan::Action;
use crate::route::{Checkout, Planner};
use crate::store::{ClientEntry, MANIFEST_FILE, MemoryFolder, Preferences, Store};
use crate::text::count;

/// Makes `root` the store. Each folder of notes that is already there becomes a client, as it is.
pub fn use_store(planner: &mut Planner, root: &Path) -> Result<()> {
    if root != planner.store.root {
        check_fit_for_store(planner, root)?;
        if planner.store.clients().next().is_some() {
            return Err(Error::new(format!(
                "the store {} already has clients",
                show(&planner.store.root)
            ))
            .hint(format!(
                "to take them along, run `memroute store move {}`",
                argument(root)
            ))
            .hint("to bring a folder of notes in, run `memroute notes import FOLDER CLIENT`"));
        }
        open_store(planner, root)?;
        planner
            .plan
            .step(Action::Use, format!("{} as the store", show(root)));
    }
    planner.store.create(&mut planner.plan)?;
    for folder in fs::tree::children(root)?
        .iter()
        .filter(|it| it.is_dir() && !it.is_symlink())
    {
        take_over(planner, folder)?;
    }
    planner.store.save(&mut planner.plan)?;
    point_to(planner, root)
}

fn open_store(planner: &mut Planner, root: &Path) -> Result<()> {
    planner.store = Store::at(
        &planner.store.state,
        root.to_owned(),
        planner.store.preferences.clone(),
    )?;
    Ok(())
}

fn take_over(planner: &mut Planner, folder: &Path) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_known = planner
        .store
        .manifest
        .clients
        .keys()
        .any(|id| id.as_str() == name);
    if is_known || name.starts_with('.') {
        return Ok(());
    }
    let notes = MemoryFolder::list(folder)?;
    let is_memory = notes.has_index || notes.notes.iter().all(|note| note.is_markdown());
    let parsed = name.parse().and_then(|id| Ok((id, name.parse()?)));
    let (id, name) = match parsed.and_then(|it| {
        is_memory
            .then_some(it)
            .ok_or(Error::new("it is no folder of notes"))
    }) {
        Ok(parsed) => parsed,
        Err(error) => {
            planner
                .plan
                .remark(format!("{} is left out: {error}", show(folder)));
            return Ok(());
        }
    };
    // Deny rules ignore case, so neither folder could be kept from the other.
    if let Some(twin) = planner
        .store
        .manifest
        .clients
        .keys()
        .find(|known| known.same_on_some_disk(&id))
    {
        return Err(
            Error::new(format!("{} differs from {twin} only by case", show(folder)))
                .hint("rename one of them"),
        );
    }
    planner
        .plan
        .step(Action::Add, format!("client {name} from {}", show(folder)));
    planner
        .store
        .manifest
        .clients
        .insert(id, ClientEntry::named(name));
    Ok(())
}

/// Moves the store to `root` and rewrites every route. It gives the reasons for any that it could not.
pub fn move_store(planner: &mut Planner, root: &Path) -> Result<Vec<Error>> {
    let old = planner.store.root.clone();
    // A killed move leaves the folder moved and the rest to do.
    if root == old || (!planner.store.exists() && root.join(MANIFEST_FILE).is_file()) {
        open_store(planner, root)?;
    } else {
        check_movable(planner, root)?;
        planner.plan.move_folder(&old, root);
        planner.plan.step(
            Action::Move,
            format!("the store from {} to {}", show(&old), show(root)),
        );
        planner.store.root = root.to_owned();
    }
    point_to(planner, root)?;
    let (mut mended, mut skipped) = (0, Vec::new());
    for assignment in planner
        .store
        .state
        .assignments()?
        .iter()
        .filter(|it| it.checkout.is_dir())
    {
        let Some(client) = assignment
            .client
            .as_ref()
            .and_then(|id| planner.store.client(id))
        else {
            continue;
        };
        match planner.repoint(&Checkout::at(&assignment.checkout), &client, assignment) {
            Ok(changed) => mended += usize::from(changed),
            Err(error) => skipped.push(error),
        }
    }
    if mended > 0 {
        planner.plan.step(Action::Mend, count(mended, "route"));
    }
    Ok(skipped)
}

fn check_movable(planner: &mut Planner, root: &Path) -> Result<()> {
    let old = planner.store.root.clone();
    check_fit_for_store(planner, root)?;
    if !planner.store.exists() {
        return Err(Error::new("there is no store yet")
            .hint(format!("run `memroute init --store {}`", argument(root))));
    }
    if root.starts_with(&old) || !fs::tree::children(root)?.is_empty() {
        return Err(Error::new(format!(
            "{} is not a new or empty folder outside the store",
            show(root)
        )));
    }
    if Repo::at(&old).is_some_and(|repo| !repo.common_dir.starts_with(&old)) {
        return Err(Error::new(format!(
            "the store {} is a submodule or worktree of another repo",
            show(&old)
        ))
        .hint("move it with git, then run this command again to rewrite the routes"));
    }
    Ok(())
}

fn check_fit_for_store(planner: &mut Planner, root: &Path) -> Result<()> {
    utf8(root)?;
    let state = &planner.store.state;
    if root.is_file()
        || home()?.starts_with(root)
        || state.dir.starts_with(root)
        || root.starts_with(&state.dir)
    {
        return Err(Error::new(format!(
            "{} cannot be the store: it holds more than notes",
            show(root)
        )));
    }
    let overlaps = |checkout: &Path| root.starts_with(checkout) || checkout.starts_with(root);
    if let Some(routed) = state
        .assignments()?
        .iter()
        .find(|it| it.client.is_some() && overlaps(&it.checkout))
    {
        return Err(Error::new(format!(
            "{} overlaps {}, a client's checkout",
            show(root),
            show(&routed.checkout)
        )));
    }
    if root.iter().any(|part| part == ".claude") {
        planner.plan.remark("under a `.claude` folder, Claude Code up to 2.1.250 asks before each save; `memroute store move` ends that");
    }
    Ok(())
}

fn point_to(planner: &mut Planner, root: &Path) -> Result<()> {
    let chosen =
        (root != planner.store.state.store_root(&Preferences::default())).then(|| root.to_owned());
    if planner.store.preferences.store == chosen {
        return Ok(());
    }
    planner.store.preferences.store = chosen;
    planner.store.save_preferences(&mut planner.plan)
}
