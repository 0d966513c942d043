//! What `doctor --fix` can do about a finding. A fix is data, which is later added to a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use json_patch::jsonptr::PointerBuf;

use crate::claude::Settings;
use crate::client::assign::{self, Choices};
use crate::client::import::{self, Destination};
use crate::client::late_notes::LateNotes;
use crate::error::Result;
use crate::fs::path::{real, show};
use crate::git::Repo;
use crate::notes::{index, layout};
use crate::owner::Checkout;
use crate::plan::{Action, Plan, SettingsEdit};
use crate::route::exclude;
use crate::route::{self, LocalFile, Planner};
use crate::store::assignment::Assignment;
use crate::store::{Client, ClientName, MemoryFolder, NoteFile};
use crate::text::count;

#[derive(Debug, Clone, PartialEq)]
pub struct Fix {
    /// What the user must agree to. A fix without an offer is safe, and is applied unasked.
    pub offer: Option<Offer>,
    edits: Vec<Edit>,
}

/// Identifies a fix that needs the user's consent. It displays as the question to ask.
///
/// Consent holds only for an equal offer, so it lapses if, say, more notes have appeared.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Offer {
    Assign {
        checkout: PathBuf,
        client: ClientName,
    },
    /// Routes repos that a rule or a remote claims, and imports the notes that they already have.
    RouteWithNotes(Arc<BTreeSet<RepoWithNotes>>),
    Forget {
        checkout: PathBuf,
    },
    RemoveKey {
        file: PathBuf,
        key: PointerBuf,
    },
    Import {
        folder: PathBuf,
        notes: usize,
        client: ClientName,
    },
    AddToIndex {
        client: ClientName,
        notes: usize,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoWithNotes {
    pub root: PathBuf,
    pub client: ClientName,
    pub notes: usize,
}

impl fmt::Display for RepoWithNotes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notes = notes_or_index(self.notes);
        write!(
            formatter,
            "{} to {}, with {notes}",
            show(&self.root),
            self.client
        )
    }
}

impl fmt::Display for Offer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match self {
            Self::Assign { checkout, client } => format!("Assign {} to {client}?", show(checkout)),
            Self::RouteWithNotes(repos) => {
                format!(
                    "Route {}, and import the notes?",
                    count(repos.len(), "repo")
                )
            }
            Self::Forget { checkout } => format!("Forget {}?", show(checkout)),
            Self::RemoveKey { file, key } => {
                format!("Remove {} from {}?", key_name(key), show(file))
            }
            Self::Import {
                folder,
                notes,
                client,
            } => {
                format!(
                    "Move {} from {} to {client}?",
                    notes_or_index(*notes),
                    show(folder)
                )
            }
            Self::AddToIndex { client, notes } => {
                format!("Add {} to the index of {client}?", count(*notes, "note"))
            }
        })
    }
}

/// Describes what a memory folder that is not empty holds.
pub(super) fn notes_or_index(notes: usize) -> String {
    if notes == 0 {
        "an index".into()
    } else {
        count(notes, "note")
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Edit {
    /// Writes the route of the client that the checkout is known to belong to.
    WriteRoute(Checkout, Client),
    /// Does all that `memroute assign` does, including the import of notes.
    Assign(Checkout, ClientName),
    RemoveRoute(Checkout),
    WriteRecord(Box<Assignment>),
    /// Removes the record of the checkout at this path.
    RemoveRecord(PathBuf),
    RemoveDamagedFile(PathBuf),
    SavePreferences,
    RemoveKey(PathBuf, PointerBuf),
    /// Adds the path to the repo's `.git/info/exclude`.
    Exclude(Repo, PathBuf),
    CreateFolder(PathBuf),
    /// Moves the notes that the checkout saved in its default folder while it was assigned.
    MoveStrandedNotes(Checkout, Client),
    Import(PathBuf, Client),
    MoveLateNotes(LateNotes),
    AddToIndex(Client, Vec<NoteFile>),
}

impl Fix {
    pub(super) fn safe(edit: Edit) -> Self {
        Self {
            offer: None,
            edits: vec![edit],
        }
    }

    pub(super) fn offered(offer: Offer, edit: Edit) -> Self {
        Self {
            offer: Some(offer),
            edits: vec![edit],
        }
    }

    /// Makes `edit` first, and then the rest of this fix.
    pub(super) fn preceded_by(mut self, edit: Edit) -> Self {
        self.edits.insert(0, edit);
        self
    }

    /// Returns whether the fix writes the assignment record of its checkout.
    pub(super) fn writes_record(&self) -> bool {
        self.edits.iter().any(|edit| {
            matches!(
                edit,
                Edit::WriteRoute(..) | Edit::RemoveRoute(_) | Edit::WriteRecord(_)
            )
        })
    }

    pub(super) fn add_to(&self, planner: &mut Planner) -> Result<()> {
        self.edits.iter().try_for_each(|edit| edit.add_to(planner))
    }
}

impl Edit {
    fn add_to(&self, planner: &mut Planner) -> Result<()> {
        let state = planner.store.state.clone();
        let plan = &mut planner.plan;
        match self {
            Self::WriteRoute(checkout, client) => write_route(planner, checkout, client)?,
            Self::Assign(checkout, name) => assign(planner, checkout, name)?,
            Self::RemoveRoute(checkout) => {
                route::unroute(planner, std::slice::from_ref(checkout))?;
            }
            Self::MoveStrandedNotes(checkout, client) => {
                import::rescue(plan, &planner.store, &planner.accounts, checkout, client)?;
            }
            Self::Import(folder, client) => {
                let destination = Destination {
                    repo: import::likely_repo(&planner.store, &planner.accounts, folder, client)?,
                    client: client.clone(),
                };
                import::folder(
                    plan,
                    &planner.store,
                    &MemoryFolder::list(folder)?,
                    &destination,
                )?;
            }
            Self::WriteRecord(assignment) => {
                state.record(assignment, plan)?;
                plan.step(
                    Action::Repair,
                    format!("the record of {}", show(&assignment.checkout)),
                );
            }
            Self::RemoveRecord(checkout) => {
                plan.remove(&state.assignment_file(checkout))?;
                plan.step(
                    Action::Remove,
                    format!("the assignment of {}", show(checkout)),
                );
            }
            Self::RemoveDamagedFile(file) => {
                plan.remove(file)?;
                plan.step(Action::Remove, format!("the damaged {}", show(file)));
            }
            Self::SavePreferences => {
                planner.store.save_preferences(plan)?;
                plan.step(
                    Action::Use,
                    format!("{} as the store", show(&planner.store.root)),
                );
            }
            Self::RemoveKey(file, key) => remove_key(plan, file, key)?,
            Self::Exclude(repo, path) => {
                let file = LocalFile {
                    path: path.clone(),
                    seen_by: Some((repo.clone(), path.clone())),
                };
                exclude::add(&file, plan)?;
                plan.step(Action::Add, format!("{} to what git ignores", show(path)));
            }
            Self::CreateFolder(folder) => {
                plan.create_folder(folder);
                plan.step(Action::Create, show(folder));
            }
            Self::MoveLateNotes(late) => late.plan_move(&planner.store, plan)?,
            Self::AddToIndex(client, notes) => add_to_index(plan, client, notes)?,
        }
        Ok(())
    }
}

fn write_route(planner: &mut Planner, checkout: &Checkout, client: &Client) -> Result<()> {
    let before = planner
        .store
        .state
        .planned_assignment(&checkout.root, &mut planner.plan)?;
    let was_assigned = before.is_some_and(|before| before.client.as_ref() == Some(&client.id));
    if route::repair(planner, checkout, client)? {
        let root = show(&checkout.root);
        if was_assigned {
            planner
                .plan
                .step(Action::Repair, format!("the route of {root}"));
        } else {
            planner
                .plan
                .step(Action::Assign, format!("{root} to {}", client.name));
        }
    }
    Ok(())
}

fn assign(planner: &mut Planner, checkout: &Checkout, name: &ClientName) -> Result<()> {
    let client = planner.store.find_or_add(name, &mut planner.plan)?;
    let assigned = assign::assign(
        planner,
        std::slice::from_ref(checkout),
        &client,
        Choices::default(),
    )?;
    for error in assigned.skipped {
        planner.plan.remark(format!("not routed: {error}"));
    }
    Ok(())
}

fn add_to_index(plan: &mut Plan, client: &Client, notes: &[NoteFile]) -> Result<()> {
    let mut lines_by_index: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for note in notes {
        let (_, link_target) = layout::split(&note.name);
        let line = index::line_for(link_target, &note.text()?);
        lines_by_index
            .entry(layout::index_of(&note.name))
            .or_default()
            .push(line);
    }
    for (index_path, lines) in lines_by_index {
        let file = client.folder.join(index_path);
        let text = index::with_lines(&plan.text(&file)?, &lines);
        plan.write(&file, text)?;
    }
    plan.step(
        Action::Add,
        format!(
            "{} to the index of {}",
            count(notes.len(), "note"),
            client.name
        ),
    );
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
        plan.step(
            Action::Remove,
            format!("{} from {}", key_name(key), show(file)),
        );
    }
    edit.write(rendered, plan)
}

fn key_name(key: &PointerBuf) -> String {
    key.last()
        .map(|token| token.decoded().into_owned())
        .unwrap_or_default()
}
