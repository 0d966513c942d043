//! A fix is data: edits that the planner knows how to make, graded safe or offered.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use json_patch::jsonptr::PointerBuf;

use super::Audit;
use crate::claude::Settings;
use crate::client::import::{self, Destination};
use crate::error::{Error, Result};
use crate::fs::path::{real, show};
use crate::git::Repo;
use crate::notes::{index, layout};
use crate::plan::{Action, Plan, SettingsEdit};
use crate::route::{Checkout, Choices, LocalFile, Planner, exclude};
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientName, MemoryFolder, NoteFile};
use crate::text::count;

#[derive(Debug, Clone, PartialEq)]
pub struct Fix {
    /// What the user must say yes to. A fix without one is safe.
    pub question: Option<String>,
    pub(super) edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Edit {
    /// Writes the route of the client that the checkout is known to belong to.
    Route(Checkout, Client),
    /// All that `assign` does, imports included.
    Assign(Checkout, ClientName),
    Unroute(Checkout),
    /// Takes the place of the record of this checkout, which has moved.
    Carry(PathBuf, Box<Assignment>),
    Record(Box<Assignment>),
    /// Drops the record of this checkout.
    Forget(PathBuf),
    RemoveDamaged(PathBuf),
    SavePreferences,
    RemoveKey(PathBuf, PointerBuf),
    Exclude(Repo, PathBuf),
    CreateFolder(PathBuf),
    Rescue(Checkout, Client),
    Import(PathBuf, Client),
    Index(Client, Vec<NoteFile>),
}

/// Why each fix that could not be planned was left out, by its place in the list.
pub type Refusals = BTreeMap<usize, Error>;

impl Fix {
    pub(super) fn safe(edit: Edit) -> Self {
        Self {
            question: None,
            edits: vec![edit],
        }
    }

    pub(super) fn offered(question: impl Into<String>, edit: Edit) -> Self {
        Self {
            question: Some(question.into()),
            edits: vec![edit],
        }
    }

    pub(super) fn writes_record(&self) -> bool {
        self.edits
            .iter()
            .any(|edit| matches!(edit, Edit::Route(..) | Edit::Unroute(_) | Edit::Record(_)))
    }

    pub(super) fn after(mut self, edit: Edit) -> Self {
        self.edits.insert(0, edit);
        self
    }
}

impl Audit {
    /// The plan for the safe fixes, and for the offered ones whose question the user said yes to.
    pub fn plan(&self, is_agreed: impl Fn(&str) -> bool) -> Result<(Plan, Refusals)> {
        let fixes = self
            .findings
            .iter()
            .filter_map(|finding| finding.remedy.fix.as_ref());
        let mut fixes: Vec<&Fix> = fixes
            .filter(|fix| fix.question.as_deref().is_none_or(&is_agreed))
            .collect();
        // The user's word goes last, so that it stands.
        fixes.sort_by_key(|fix| fix.question.is_some());
        let mut refusals = Refusals::new();
        // A fix that fails halfway leaves its first edits in the plan, so the plan is made again without it.
        loop {
            let (mut planner, refused) = (Planner::with_store(self.store.clone())?, refusals.len());
            for (at, fix) in fixes.iter().enumerate() {
                if !refusals.contains_key(&at)
                    && let Err(error) = fix
                        .edits
                        .iter()
                        .try_for_each(|edit| edit.plan(&mut planner))
                {
                    refusals.insert(at, error);
                }
            }
            if refusals.len() == refused {
                let mut plan = planner.finish()?;
                self.screen.pass_plan(&mut plan, &mut refusals);
                return Ok((plan, refusals));
            }
        }
    }
}

impl Edit {
    fn plan(&self, planner: &mut Planner) -> Result<()> {
        let state = planner.store.state.clone();
        let (action, subject) = match self {
            Self::Route(checkout, client) => return route(planner, checkout, client),
            Self::Assign(checkout, name) => return assign(planner, checkout, name),
            Self::Unroute(checkout) => {
                return planner.unroute(std::slice::from_ref(checkout)).map(drop);
            }
            Self::Rescue(checkout, client) => {
                let Planner {
                    plan,
                    store,
                    accounts,
                    ..
                } = planner;
                return import::rescue(plan, store, accounts, checkout, client).map(drop);
            }
            Self::Import(folder, client) => {
                let Planner {
                    plan,
                    store,
                    accounts,
                    ..
                } = planner;
                let to = Destination {
                    repo: import::likely_repo(store, accounts, folder, client)?,
                    client: client.clone(),
                };
                return import::folder(plan, store, &MemoryFolder::list(folder)?, &to).map(drop);
            }
            Self::RemoveKey(file, key) => return remove_key(&mut planner.plan, file, key),
            Self::Carry(from, assignment) => {
                if state
                    .planned_assignment(&assignment.checkout, &mut planner.plan)?
                    .is_some()
                {
                    return Ok(());
                }
                state.record(assignment, &mut planner.plan)?;
                planner.plan.remove(&state.assignment_file(from))?;
                (
                    Action::Move,
                    format!(
                        "the assignment of {} to {}",
                        show(from),
                        show(&assignment.checkout)
                    ),
                )
            }
            Self::Record(assignment) => {
                state.record(assignment, &mut planner.plan)?;
                (
                    Action::Mend,
                    format!("the record of {}", show(&assignment.checkout)),
                )
            }
            Self::Forget(checkout) => {
                planner.plan.remove(&state.assignment_file(checkout))?;
                (
                    Action::Remove,
                    format!("the assignment of {}", show(checkout)),
                )
            }
            Self::RemoveDamaged(file) => {
                planner.plan.remove(file)?;
                (Action::Remove, format!("the damaged {}", show(file)))
            }
            Self::SavePreferences => {
                planner.store.save_preferences(&mut planner.plan)?;
                (
                    Action::Use,
                    format!("{} as the store", show(&planner.store.root)),
                )
            }
            Self::Exclude(repo, path) => {
                let file = LocalFile {
                    path: path.clone(),
                    seen_by: Some((repo.clone(), path.clone())),
                };
                exclude::add(&file, &mut planner.plan)?;
                (Action::Add, format!("{} to what git ignores", show(path)))
            }
            Self::CreateFolder(folder) => {
                planner.plan.create_folder(folder);
                (Action::Create, show(folder))
            }
            Self::Index(client, notes) => {
                let mut lines = BTreeMap::<String, Vec<String>>::new();
                for note in notes {
                    let line = index::line_for(layout::split(&note.name).1, &note.text()?);
                    lines
                        .entry(layout::index_of(&note.name))
                        .or_default()
                        .push(line);
                }
                for (index_path, lines) in lines {
                    let file = client.folder.join(index_path);
                    let text = index::with_lines(&planner.plan.text(&file)?, None, &lines);
                    planner.plan.write(&file, text)?;
                }
                (
                    Action::Add,
                    format!(
                        "{} to the index of {}",
                        count(notes.len(), "note"),
                        client.name
                    ),
                )
            }
        };
        planner.plan.step(action, subject);
        Ok(())
    }
}

fn route(planner: &mut Planner, checkout: &Checkout, client: &Client) -> Result<()> {
    let before = planner
        .store
        .state
        .planned_assignment(&checkout.root, &mut planner.plan)?;
    if planner.mend(checkout, client)? {
        match before.is_some_and(|it| it.client.as_ref() == Some(&client.id)) {
            true => planner.plan.step(
                Action::Mend,
                format!("the route of {}", show(&checkout.root)),
            ),
            false => planner.plan.step(
                Action::Assign,
                format!("{} to {}", show(&checkout.root), client.name),
            ),
        }
    }
    Ok(())
}

fn assign(planner: &mut Planner, checkout: &Checkout, name: &ClientName) -> Result<()> {
    let client = planner.store.find_or_add(name, &mut planner.plan)?;
    for error in planner
        .assign(std::slice::from_ref(checkout), &client, Choices::default())?
        .skipped
    {
        planner.plan.remark(format!("not routed: {error}"));
    }
    Ok(())
}

fn remove_key(plan: &mut Plan, file: &Path, key: &PointerBuf) -> Result<()> {
    let path = real(file);
    let bytes = plan.read(&path)?;
    let document = Settings::editable(file, bytes.as_deref())?;
    let mut edit = SettingsEdit::new(&path, bytes, document, None);
    edit.remove(key)?;
    let rendered = edit.render()?;
    if rendered.is_some() {
        let name = key
            .last()
            .map(|token| token.decoded().into_owned())
            .unwrap_or_default();
        plan.step(Action::Remove, format!("{name} from {}", show(file)));
    }
    edit.write(rendered, plan)
}
