//! Keeping a repo's notes with the login that has them, when `assign` imports them.
//!
//! Without a route, notes load only under the config folder that holds them. In a client's folder
//! they load under any. So if one custom config folder holds them all, the client is tied to it, and
//! in any other case that would give them to a further login, the user is asked.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::claude::Config;
use crate::claude::projects::Projects;
use crate::error::Result;
use crate::fs::path::{argument, real, show};
use crate::fs::spelling::same;
use crate::owner::Checkout;
use crate::plan::{Action, Topic};
use crate::route::{Account, Planner};
use crate::store::assignment::Assignment;
use crate::store::{Client, MemoryFolder};
use crate::text::listed;

/// Plans what must go with importing the notes of `checkout`, which will have `assignment`.
pub fn infer(
    planner: &mut Planner,
    checkout: &Checkout,
    assignment: &Assignment,
    client: &Client,
) -> Result<()> {
    if !planner
        .accounts
        .iter()
        .any(|account| account.config().is_custom())
    {
        return Ok(());
    }
    let root = checkout.project_root();
    let holders = configs_with_notes(planner, root, assignment)?;
    let tied = planner
        .store
        .state
        .planned_login(&client.id, &mut planner.plan)?
        .config_dir;
    match (holders.as_slice(), &tied) {
        ([], None) => join_shared_folder(planner, root, client),
        ([], Some(tied)) => {
            if let Some(other) = other_config_in_use(planner, root, tied) {
                planner.plan.remark(format!(
                    "{} has been used under {}, but {} is tied to {}. Start Claude Code there with \
                     `memroute run`, or run `memroute client set {} --no-login`",
                    show(root),
                    show(&other),
                    client.name,
                    show(tied),
                    client.name.argument(),
                ));
            }
            Ok(())
        }
        ([only], Some(tied)) if same(&only.dir, tied) => Ok(()),
        ([only], None) if only.is_custom() => tie(planner, root, only, client),
        ([_], None) => Ok(()),
        _ => {
            let folders = listed(holders.iter().map(|config| show(&config.dir)));
            let loads_under = tied.as_deref().map_or("every login".into(), show);
            let dirs = holders.iter().map(|config| &config.dir);
            planner.plan.ask(
                Topic::WidenLogin.about(root).and(&client.id).and_each(dirs),
                format!(
                    "{} has notes in {folders}. Import them, so that they load under \
                     {loads_under}? (`assign --no-import` leaves them.)",
                    show(root)
                ),
            );
            Ok(())
        }
    }
}

/// The configs whose default folder for `root` holds something that may be imported.
fn configs_with_notes(
    planner: &Planner,
    root: &Path,
    assignment: &Assignment,
) -> Result<Vec<Config>> {
    let mut holders = Vec::new();
    if !assignment.import {
        return Ok(holders);
    }
    let mut seen = BTreeSet::new();
    for account in &planner.accounts {
        let path = account.config().default_folder(root);
        let folder = MemoryFolder::list(&path)?;
        if folder.holds_nothing()?
            || folder
                .files()
                .all(|file| assignment.left_behind.contains(&file.path))
        {
            continue;
        }
        // Config folders that share their `projects` through a link load the same notes already.
        if !seen.insert(real(&path)) {
            return Ok(Vec::new());
        }
        holders.push(account.config().clone());
    }
    Ok(holders)
}

/// Ties the client to the folder that `root` uses, unless that would lock out other clients or
/// another of its own repos, or let it into another client's login.
fn tie(planner: &mut Planner, root: &Path, config: &Config, client: &Client) -> Result<()> {
    let dir = &config.dir;
    let obstacle = if let Some((repo, other)) = repo_used_elsewhere(planner, root, dir, client)? {
        Some(format!(
            "its repo {} is used under {}",
            show(&repo),
            show(&other)
        ))
    } else if is_named_after(dir, client) {
        None
    } else if folder_use(planner, dir)? == FolderUse::Exclusive {
        Some("that is the login of another client".into())
    } else if is_used_by_untied_client(planner, config, client)? {
        Some("other clients use it too".into())
    } else {
        None
    };
    if let Some(obstacle) = obstacle {
        planner.plan.remark(format!(
            "{name} has notes from {}, but is not tied to it, because {obstacle}. To tie it, run \
             `memroute client set {} --config-dir {}`",
            show(dir),
            client.name.argument(),
            argument(dir),
            name = client.name,
        ));
        return Ok(());
    }
    let mut login = planner
        .store
        .state
        .planned_login(&client.id, &mut planner.plan)?;
    login.config_dir = Some(dir.clone());
    login.inferred = true;
    planner
        .store
        .state
        .save_login(&client.id, &login, &mut planner.plan)?;
    planner.plan.step(
        Action::Use,
        format!("the login {login} for {}", client.name),
    );
    planner.plan.remark(format!(
        "prompts for {} are now sent only under that login, and `memroute run` uses it",
        client.name
    ));
    Ok(())
}

/// A repo of the client, besides `root`, that is used under another config folder than `dir`, and
/// that folder.
fn repo_used_elsewhere(
    planner: &mut Planner,
    root: &Path,
    dir: &Path,
    client: &Client,
) -> Result<Option<(PathBuf, PathBuf)>> {
    let records = planner.store.state.assignment_files()?.into_iter();
    let mut paths: BTreeSet<PathBuf> = records
        .filter_map(|(_, record)| Some(record.ok()?.checkout))
        .collect();
    // This very plan may have assigned some of Claude Code's projects.
    for projects in planner.accounts.iter().flat_map(Account::projects) {
        paths.extend(projects.paths().map(real));
    }
    for path in paths {
        let record = planner
            .store
            .state
            .planned_assignment(&path, &mut planner.plan)?;
        if record.is_some_and(|record| record.client.as_ref() == Some(&client.id))
            && path.is_dir()
            && Checkout::at(&path).project_root() != root
            && let Some(other) = other_config_in_use(planner, &path, dir)
        {
            return Ok(Some((path, other)));
        }
    }
    Ok(None)
}

/// A config folder besides `dir` under which Claude Code has run in `root`.
fn other_config_in_use(planner: &Planner, root: &Path, dir: &Path) -> Option<PathBuf> {
    let has_run = |account: &&Account| {
        let mut known = account.projects().into_iter().flat_map(Projects::paths);
        account.config().project_dir(root).is_dir() || known.any(|path| same(path, root))
    };
    let mut others = planner
        .accounts
        .iter()
        .filter(|account| !same(&account.config().dir, dir));
    Some(others.find(has_run)?.config().dir.clone())
}

/// A repo without notes that has only ever been used under a folder that several clients share, such
/// as `~/.claude-work`, must not be locked out of it by their ties.
fn join_shared_folder(planner: &mut Planner, root: &Path, client: &Client) -> Result<()> {
    let configs = planner.accounts.iter().map(|account| account.config());
    let used: Vec<Config> = configs
        .filter(|config| config.project_dir(root).is_dir())
        .cloned()
        .collect();
    match used.as_slice() {
        [only] if only.is_custom() && folder_use(planner, &only.dir)? == FolderUse::Shared => {
            tie(planner, root, only, client)
        }
        _ => Ok(()),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum FolderUse {
    /// No client is tied to the folder.
    Free,
    /// Clients are tied to it only because their notes were there.
    Shared,
    /// The user tied a client to it, or it has the name of a client that is tied to it.
    Exclusive,
}

fn folder_use(planner: &mut Planner, dir: &Path) -> Result<FolderUse> {
    let mut usage = FolderUse::Free;
    for client in planner.store.clients() {
        let login = planner
            .store
            .state
            .planned_login(&client.id, &mut planner.plan)?;
        if login.config_dir.as_deref() != Some(dir) {
            continue;
        }
        if !login.inferred || is_named_after(dir, &client) {
            return Ok(FolderUse::Exclusive);
        }
        usage = FolderUse::Shared;
    }
    Ok(usage)
}

fn is_used_by_untied_client(
    planner: &mut Planner,
    config: &Config,
    client: &Client,
) -> Result<bool> {
    let account = planner
        .accounts
        .iter()
        .find(|account| account.config() == config);
    let Some(projects) = account.and_then(|account| account.projects().ok()) else {
        return Ok(false);
    };
    let (store, plan) = (&planner.store, &mut planner.plan);
    for path in projects.paths() {
        let record = store.state.planned_assignment(&real(path), plan)?;
        if let Some(other) = record.and_then(|record| record.client)
            && other != client.id
            && store
                .state
                .planned_login(&other, plan)?
                .config_dir
                .is_none()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the folder is called `.claude-CLIENT`, `claude_CLIENT` or just `CLIENT`.
fn is_named_after(dir: &Path, client: &Client) -> bool {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_start_matches('.').trim_start_matches("claude");
    client.is_namesake_of(Path::new(name.trim_start_matches(['-', '_', '.'])))
}
