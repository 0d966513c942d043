//! Copying a repo's memory to where Claude Code loads it without a route: the repo's own notes,
//! those that all of its client's repos share, and the user's personal notes. The store keeps the
//! originals.
//!
//! The copy has one index, which starts with the repo's lines. No file is overwritten and no note is
//! renamed: a group of notes in which some name is taken goes whole into a subfolder.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::import::sharing;
use crate::claude::{OVERRIDE, SETTING};
use crate::error::{Error, Result};
use crate::fs;
use crate::fs::path::{argument, expand_home, home, real, show};
use crate::fs::spelling::is_within;
use crate::notes::index::{self, Index};
use crate::notes::{INDEX_FILE, fold_name, layout, note};
use crate::owner::{Checkout, Ownership};
use crate::personal::{PersonalNotes, PersonalScreen};
use crate::plan::{Action, Plan, Wanted};
use crate::route::{Account, Planner, repo_folder};
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientId, MemoryFolder, NoteFile, Store};
use crate::text::count;

/// Gives back the memory of any number of checkouts, in one plan.
#[derive(Default)]
pub struct GiveBack {
    projects: HashSet<PathBuf>,
    /// The client whose notes each target folder gets, so that none gets those of two.
    targets: HashMap<PathBuf, ClientId>,
    /// Why some checkout did not get its notes.
    pub skipped: Vec<Error>,
}

/// Notes that link to each other, and so stay together.
struct Group {
    notes: Vec<NoteFile>,
    /// The text of each index, with the subfolder that its links are relative to.
    indexes: Vec<(String, String)>,
}

impl GiveBack {
    /// Plans the copies for a checkout and for its submodules of the same client. Call it before
    /// their routes are taken out, so that a killed run can be repeated.
    pub fn add(&mut self, planner: &mut Planner, checkout: &Checkout) -> Result<()> {
        let ownership = planner.owners.of(checkout)?;
        let Some(client) = ownership.client() else {
            return Ok(());
        };
        // Worktrees share the default folder of their main checkout.
        let root = checkout.project_root();
        if !root.is_dir() || !self.projects.insert(root.to_owned()) {
            return Ok(());
        }
        let groups = groups_for(planner, checkout, client)?;
        if groups.iter().any(|group| !group.is_empty()) {
            for target in targets(planner, checkout, client)? {
                match target.and_then(|target| self.reserve(target, client)) {
                    Ok(target) => copy(&mut planner.plan, &groups, client, root, &target)?,
                    Err(reason) => self.skipped.push(not_given_back(root, client, &reason)),
                }
            }
        }
        for submodule in checkout.submodules()? {
            if planner.owners.of(&submodule)?.client() == Some(client) {
                self.add(planner, &submodule)?;
            }
        }
        Ok(())
    }

    fn reserve(&mut self, target: PathBuf, client: &Client) -> Result<PathBuf, String> {
        let holder = self.targets.entry(real(&target));
        if *holder.or_insert_with(|| client.id.clone()) == client.id {
            Ok(target)
        } else {
            Err(format!("another client's repo loads {}", show(&target)))
        }
    }
}

fn not_given_back(root: &Path, client: &Client, reason: &str) -> Error {
    let message = format!("{} did not get its notes back: {reason}", show(root));
    Error::new(message).hint(format!("they are in {}", argument(&client.folder)))
}

/// The folders that the checkout loads without memroute's route, or why one must get no notes.
fn targets(
    planner: &Planner,
    checkout: &Checkout,
    client: &Client,
) -> Result<Vec<Result<PathBuf, String>>> {
    if let Some(folder) = hand_made_folder(planner, checkout)? {
        if is_within(&folder, &client.folder) {
            return Ok(Vec::new());
        }
        let is_clients =
            client.is_namesake_of(&folder) && Checkout::containing(&folder).repo.is_none();
        let is_unused = MemoryFolder::list(&folder)?.holds_nothing()?;
        if planner.store.id_at(&folder).is_none() && (is_clients || is_unused) {
            return Ok(vec![Ok(folder)]);
        }
        let reason = format!(
            "its own route leads to {}, which holds other notes",
            show(&folder)
        );
        return Ok(vec![Err(reason)]);
    }
    let root = checkout.project_root();
    let mut targets = Vec::new();
    for account in accounts_for(&planner.accounts, root)? {
        let folder = account.config().default_folder(root);
        targets.push(match sharing::reason(root, account, &planner.accounts)? {
            Some(reason) => Err(format!(
                "{} is not its alone, because {reason}",
                show(&folder)
            )),
            None => Ok(folder),
        });
    }
    Ok(targets)
}

/// The checkout's assignment, which may be for the path that it has moved from.
fn record_of(planner: &Planner, checkout: &Checkout) -> Result<Option<Assignment>> {
    match planner.owners.of(checkout)? {
        Ownership::Moved(_, before) => Ok(Some(*before)),
        _ => planner.store.state.assignment(&checkout.root),
    }
}

/// The folder of a route that the user had written by hand, which comes back when memroute's goes.
fn hand_made_folder(planner: &Planner, checkout: &Checkout) -> Result<Option<PathBuf>> {
    let Some(assignment) = record_of(planner, checkout)? else {
        return Ok(None);
    };
    for own in &assignment.settings.users_own {
        if let Wanted::Key(key, value) = own
            && key
                .last()
                .is_some_and(|name| [OVERRIDE, SETTING].contains(&&*name.decoded()))
            && let Some(folder) = value.as_str()
        {
            let folder = expand_home(Path::new(folder), home()?);
            if folder.is_absolute() {
                return Ok(Some(real(&folder)));
            }
        }
    }
    Ok(None)
}

/// The config folders under which Claude Code has run in `root`, or else that of this shell.
fn accounts_for<'a>(accounts: &'a [Account], root: &Path) -> Result<Vec<&'a Account>> {
    let mut used = Vec::new();
    for account in accounts {
        if account.config().project_dir(root).is_dir()
            || account.projects()?.paths().any(|path| path == root)
        {
            used.push(account);
        }
    }
    if used.is_empty() {
        used.extend(accounts.first());
    }
    Ok(used)
}

/// The repo's own notes, its client's, and the user's personal ones.
fn groups_for(planner: &Planner, checkout: &Checkout, client: &Client) -> Result<Vec<Group>> {
    let own = match record_of(planner, checkout)? {
        Some(Assignment {
            checkout: path,
            repo_folder: Some(name),
            ..
        }) if path != checkout.root => name,
        _ => repo_folder(&planner.store.state, checkout)?,
    };
    Ok(vec![
        Group::of(client, &format!("{}/{own}/", layout::REPOS_FOLDER))?,
        Group::of(client, "")?,
        Group::personal(&planner.store)?,
    ])
}

impl Group {
    /// The notes of the section `top` of the client's folder, with its imports and with whatever
    /// else their indexes link to. The lines that only lead to another index are left out.
    fn of(client: &Client, top: &str) -> Result<Self> {
        let folder = client.folder.join(top.trim_end_matches('/'));
        // The layout gives a name its meaning only within the client's folder.
        let is_index = |name: &str| layout::is_index(&format!("{top}{name}"));
        let belongs = |name: &str| layout::repo_of(&format!("{top}{name}")) == layout::repo_of(top);
        let (index_files, mut notes): (Vec<_>, Vec<_>) = MemoryFolder::list(&folder)?
            .files()
            .partition(|file| is_index(&file.name));
        let mut indexes = Vec::new();
        let mut linked = HashSet::new();
        for file in index_files.iter().filter(|file| belongs(&file.name)) {
            let section = file.name.trim_end_matches(INDEX_FILE);
            let text = file.text()?;
            let parsed = Index::parse(&text);
            let mut targets = parsed.targets();
            linked.extend(targets.iter().map(|target| format!("{section}{target}")));
            targets.retain(|target| is_index(&format!("{section}{target}")));
            indexes.push((section.to_owned(), index::without_all(&text, targets)));
        }
        notes.retain(|file| belongs(&file.name) || linked.contains(&file.name));
        Ok(Self { notes, indexes })
    }

    /// The personal notes that load, with index lines that name no client.
    fn personal(store: &Store) -> Result<Self> {
        let mut notes = Vec::new();
        let mut lines = Vec::new();
        let folder = store.personal().folder;
        let own_index = fs::read_text(&folder.join(INDEX_FILE))?.unwrap_or_default();
        let screen = LazyCell::new(|| PersonalScreen::new(store));
        for note in PersonalNotes::load(store)?.loaded() {
            let screen = screen.as_ref().map_err(Error::clone)?;
            // A comment at the end of the line says which client the note came from.
            let line = index::line_of(&own_index, &note.name)
                .and_then(|line| Some(line.split(" <!--").next()?.to_owned()))
                .filter(|line| screen.refusal("", line).is_none());
            lines.push(line.unwrap_or_else(|| index::line_for(&note.name, &note.text)));
            notes.push(NoteFile {
                path: folder.join(&note.name),
                name: note.name.clone(),
            });
        }
        let indexes = vec![(String::new(), index::with_lines("", &lines))];
        Ok(Self { notes, indexes })
    }

    fn is_empty(&self) -> bool {
        self.notes.is_empty() && self.indexes.iter().all(|(_, text)| text.trim().is_empty())
    }

    /// The first subfolder of `target` where no name belongs to another note. `""` is `target`.
    fn choose_subfolder(
        &self,
        plan: &mut Plan,
        target: &Path,
        taken: &HashSet<String>,
    ) -> Result<String> {
        let mut candidates = layout::imported_folders().map(|name| format!("{name}/"));
        let mut subfolder = String::new();
        while !self.fits(plan, target, &subfolder, taken)? {
            subfolder = candidates.next().unwrap_or_default();
        }
        Ok(subfolder)
    }

    fn fits(
        &self,
        plan: &mut Plan,
        target: &Path,
        subfolder: &str,
        taken: &HashSet<String>,
    ) -> Result<bool> {
        for file in &self.notes {
            let name = format!("{subfolder}{}", file.name);
            let path = target.join(&name);
            // A link must not carry the copy elsewhere.
            if path.is_dir() || real(&path) != real(target).join(&name) {
                return Ok(false);
            }
            let is_free = match (plan.read(&path)?, plan.read(&file.path)?) {
                (Some(present), Some(ours)) => note::same_content(&present, &ours),
                _ => !taken.contains(&fold_name(&name)),
            };
            if !is_free {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The lines of all its indexes, with their links made relative to the folder above `subfolder`.
    fn index_text(&self, subfolder: &str) -> String {
        let mut joined = String::new();
        for (section, text) in &self.indexes {
            let parsed = Index::parse(text);
            let mut moves = HashMap::new();
            for target in parsed.targets() {
                if !subfolder.is_empty() || !section.is_empty() {
                    moves.insert(target.to_owned(), format!("{subfolder}{section}{target}"));
                }
            }
            joined = index::appended(&joined, &index::retarget_all(text, &moves));
        }
        joined
    }
}

fn copy(
    plan: &mut Plan,
    groups: &[Group],
    client: &Client,
    root: &Path,
    target: &Path,
) -> Result<()> {
    let present = MemoryFolder::list(target)?;
    let mut taken: HashSet<String> = present.files().map(|file| fold_name(&file.name)).collect();
    let mut index_text = String::new();
    let mut copied = 0;
    for group in groups {
        let subfolder = group.choose_subfolder(plan, target, &taken)?;
        for file in &group.notes {
            let name = format!("{subfolder}{}", file.name);
            let path = target.join(&name);
            taken.insert(fold_name(&name));
            if plan.content(&path)?.is_none() {
                create_parents(plan, &path);
                let content = plan.content(&file.path)?;
                plan.set(&path, content)?;
                plan.attribute(&path, client.id.as_str());
                copied += 1;
            }
        }
        index_text = index::appended(&index_text, &group.index_text(&subfolder));
    }

    let index_file = target.join(INDEX_FILE);
    let index_text = index::appended(&index_text, &plan.text(&index_file)?);
    if let Some(line) = Index::parse(&index_text).load().first_cut_line {
        plan.remark(format!(
            "{} is longer than Claude Code loads: it stops before line {line}",
            show(&index_file)
        ));
    }
    create_parents(plan, &index_file);
    plan.write(&index_file, index_text)?;
    plan.attribute(&index_file, client.id.as_str());
    let notes = count(copied, "note");
    let subject = format!("{notes} for {} to {}", show(root), show(target));
    plan.step(Action::Copy, subject);
    Ok(())
}

/// Plans each missing folder above `file`, so that `undo` removes each of them again.
fn create_parents(plan: &mut Plan, file: &Path) {
    if let Some(parent) = file.parent()
        && !plan.will_have_folder(parent)
    {
        create_parents(plan, parent);
        plan.create_folder(parent);
    }
}
