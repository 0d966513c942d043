//! `client report`: where one client's material is, who can read it, and whether it is gone.
//!
//! Every fact is checked when the report is made: the remotes are asked, the routes are resolved,
//! and Claude Code's files are searched. What could not be checked says so. The report is for the
//! client's eyes, so every text from outside passes the [`Redactor`]. [`page`] puts it into words.

mod checkouts;
pub mod page;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

pub use checkouts::{CheckoutReport, Protection};

use crate::client::remains::{self, Holding};
use crate::client::transcripts::CheckoutHistory;
use crate::client::{login, purge};
use crate::error::Result;
use crate::fs::path::show;
use crate::git::RemoteUrl;
use crate::laptops::{self, Laptop};
use crate::redact::Redactor;
use crate::store::laptop::day_of;
use crate::store::{Audience, Client, Deletion, MemoryFolder, PurgeRecord, Store};
use crate::sync::purge::CopiesHere;
use crate::sync::{self, Freshness, RemoteView};
use crate::text::printable;

#[derive(Debug, Serialize)]
pub struct ClientReport {
    pub client: String,
    pub checked_at: Timestamp,
    pub stage: Stage,
    pub notes: usize,
    /// What memroute stores on this laptop.
    pub stored: Vec<Holding>,
    /// After a purge, how many notes that the client once had are kept in other folders.
    pub kept_copies: usize,
    pub remotes: Vec<RemoteReport>,
    pub laptops: Vec<LaptopReport>,
    pub checkouts: Vec<CheckoutReport>,
    /// Folders that were never assigned, and whose path or remote names the client.
    pub possible_checkouts: Vec<String>,
    pub login: LoginReport,
    pub claude_code: Vec<Holding>,
    /// How many of Claude Code's files may or may not be about the client.
    pub unattributed_files: usize,
    pub deletions: Vec<Deletion>,
    /// What memroute cannot see.
    pub not_checked: &'static [&'static str],
}

const NOT_CHECKED: &[&str] = &[
    "backups and snapshots of any laptop or git host",
    "objects that a git host keeps although no branch leads to them",
    "branches that were pushed to an encrypted remote with plain git",
    "notes that were once filed under another client with a remote of its own",
    "notes that were copied by hand to another client, and edited there before a sync",
    "earlier remotes that are not listed above",
    "clones, exports and copies that were made by hand",
    "who has access to each remote",
    "Claude Code's files on other laptops",
    "what was sent to the model's provider",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Active,
    RemovedFromThisLaptop,
    Removed,
    /// A purge has begun on some laptop. The rest of the report says what is left.
    Purged,
}

#[derive(Debug, Serialize)]
pub struct RemoteReport {
    pub url: String,
    /// Whether it is the client's own remote, and not the store's.
    pub is_own: bool,
    pub is_encrypted: bool,
    /// Whether other clients' notes are there too.
    pub is_shared: bool,
    /// Why it was not asked or did not answer. The rest is then as of the last sync.
    pub unchecked: Option<String>,
    /// `None` if this laptop has no copy of the remote to go by.
    pub holds: Option<RemoteContent>,
    /// Who has written to the client's own remote besides the user's laptops.
    pub other_writers: Vec<Writer>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RemoteContent {
    NotesAndHistory,
    History,
    Nothing,
}

#[derive(Debug, Serialize)]
pub struct Writer {
    pub name: String,
    pub last_commit: Date,
}

#[derive(Debug, Serialize)]
pub struct LaptopReport {
    pub name: String,
    pub is_this_one: bool,
    pub last_synced: Option<Date>,
    pub retired: Option<Date>,
    /// When it confirmed that it has no note and no history left. Until then it counts as a copy.
    pub purge_confirmed: Option<Date>,
    /// Whether its purge also deleted Claude Code's files.
    pub transcripts_deleted: bool,
}

#[derive(Debug, Serialize)]
pub struct LoginReport {
    /// The config folder and the account that memroute holds the client's checkouts to.
    pub required_folder: Option<String>,
    pub required_account: Option<String>,
    /// The config folder that Claude Code would use for the client, and who is logged in there.
    pub folder: String,
    pub logged_in: Option<String>,
}

pub fn report(store: &Store, client: &Client, freshness: Freshness) -> Result<ClientReport> {
    let redactor = Redactor::new(store, &Audience::Only(client.id.clone()));
    let reporter = Reporter {
        store,
        client,
        redactor,
        purge: PurgeRecord::load(&store.state, &client.id)
            .filter(|_| store.was_removed(&client.id)),
        freshness,
    };
    let store_remote = RemoteView::of(store, None, freshness)?;
    let laptops = laptops::list_with(store, store_remote.as_ref())?;
    let mut remotes = Vec::new();
    if let Some(url) = store.manifest.remote_of(&client.id) {
        remotes.push(reporter.own_remote(url, &laptops)?);
    }
    if let Some(entry) = store.manifest.clients.get(&client.id) {
        for url in entry.remotes_left() {
            let reason = "the client has left it, and the notes that reached it were not deleted";
            remotes.push(reporter.unchecked_remote(&url, true, reason));
        }
    }
    if let Some(view) = &store_remote {
        remotes.push(reporter.remote(view, false)?);
    }
    let git = sync::remains(store, &client.id)?;
    for url in &git.former_remotes {
        let reason = "the store has left it, and a purge does not rewrite it";
        remotes.push(reporter.unchecked_remote(url, false, reason));
    }
    let history = CheckoutHistory::of(store, &client.id)?;
    let traces = history.traces()?;
    let mut checkouts = checkouts::check(store, client, &history)?;
    for checkout in &mut checkouts {
        checkout.path = reporter.text(&checkout.path);
    }
    let copies = CopiesHere::of(store, &client.id)?;
    Ok(ClientReport {
        client: client.name.to_string(),
        checked_at: Timestamp::now(),
        stage: reporter.stage(),
        notes: MemoryFolder::list(&client.folder)?.notes.len(),
        stored: reporter.holdings(remains::in_memroute(store, client, &git, &copies)?),
        kept_copies: copies.kept.places.len(),
        remotes,
        laptops: reporter.laptops(&laptops, &git)?,
        checkouts,
        possible_checkouts: history
            .suspected()
            .iter()
            .map(|path| reporter.text(&show(path)))
            .collect(),
        login: reporter.login()?,
        claude_code: reporter.holdings(remains::in_claude_code(&traces)),
        unattributed_files: traces.unclear.len(),
        deletions: reporter
            .purge
            .map(|record| record.deletions)
            .unwrap_or_default(),
        not_checked: NOT_CHECKED,
    })
}

struct Reporter<'a> {
    store: &'a Store,
    client: &'a Client,
    redactor: Redactor,
    purge: Option<PurgeRecord>,
    freshness: Freshness,
}

impl Reporter<'_> {
    fn text(&self, text: &str) -> String {
        printable(self.redactor.text(text)).into_owned()
    }

    fn holdings(&self, mut holdings: Vec<Holding>) -> Vec<Holding> {
        for place in holdings.iter_mut().flat_map(|holding| &mut holding.places) {
            *place = self.text(place);
        }
        holdings
    }

    fn stage(&self) -> Stage {
        let entry = self.store.manifest.clients.get(&self.client.id);
        if self.purge.is_some() || entry.is_some_and(|entry| entry.purged.is_some()) {
            Stage::Purged
        } else if entry.is_some_and(|entry| entry.removed) {
            Stage::Removed
        } else if self.store.was_removed(&self.client.id) {
            Stage::RemovedFromThisLaptop
        } else {
            Stage::Active
        }
    }

    fn remote(&self, view: &RemoteView, is_own: bool) -> Result<RemoteReport> {
        let id = &self.client.id;
        let holds = if view.has_notes(id)? {
            RemoteContent::NotesAndHistory
        } else if view.has_history(self.store, id)? {
            RemoteContent::History
        } else {
            RemoteContent::Nothing
        };
        let unchecked = match &view.failure {
            Some(error) => Some(self.text(&error.message)),
            None if self.freshness == Freshness::LastSync => Some("it was not asked".into()),
            None => None,
        };
        let url = view.url();
        Ok(RemoteReport {
            unchecked,
            holds: Some(holds),
            ..self.unchecked_remote(&url, is_own, "")
        })
    }

    /// What is known of a remote without a look at its commits.
    fn unchecked_remote(&self, url: &str, is_own: bool, reason: &str) -> RemoteReport {
        let mut clients = self.store.manifest.clients.iter();
        let has_others = clients.any(|(id, entry)| *id != self.client.id && entry.remote.is_none());
        RemoteReport {
            url: self.text(RemoteUrl::address(&RemoteUrl::public(url))),
            is_own,
            is_encrypted: RemoteUrl::is_encrypted(url),
            is_shared: !is_own && has_others,
            unchecked: Some(reason.to_owned()),
            holds: None,
            other_writers: Vec::new(),
        }
    }

    fn own_remote(&self, url: &str, laptops: &[Laptop]) -> Result<RemoteReport> {
        let Some(view) = RemoteView::of(self.store, Some(&self.client.id), self.freshness)? else {
            // Asking would download the notes again, which may just have been purged.
            let reason = "this laptop has no copy of it, and memroute deletes nothing there";
            return Ok(self.unchecked_remote(url, true, reason));
        };
        let mut report = self.remote(&view, true)?;
        let mut writers = view.writers()?;
        for laptop in laptops {
            writers.laptops.remove(&laptop.label);
        }
        for (name, time) in writers.laptops.into_iter().chain(writers.people) {
            report.other_writers.push(Writer {
                name: self.text(&name),
                last_commit: day_of(time),
            });
        }
        Ok(report)
    }

    fn laptops(&self, laptops: &[Laptop], git: &sync::Remains) -> Result<Vec<LaptopReport>> {
        let id = &self.client.id;
        let mut reports = Vec::new();
        for laptop in laptops {
            let title = laptop.title();
            let mut report = LaptopReport {
                name: if self.redactor.allows(&title) {
                    title
                } else {
                    self.text(&laptop.label)
                },
                is_this_one: laptop.is_this_one,
                last_synced: laptop.last_synced,
                retired: laptop.retired,
                purge_confirmed: laptop.purged.get(id).copied(),
                transcripts_deleted: laptop.purged_transcripts.contains(id),
            };
            if laptop.is_this_one {
                if let Some(status) = sync::status(self.store)?.clients.get(id) {
                    report.last_synced = status.last_converged.map(day_of);
                }
                report.transcripts_deleted = self
                    .purge
                    .as_ref()
                    .is_some_and(|record| record.with_transcripts);
                let completed = self.purge.as_ref().and_then(|record| record.completed);
                let is_gone = purge::is_complete(self.store, id, git)?;
                report.purge_confirmed = completed
                    .map(day_of)
                    .or(report.purge_confirmed)
                    .filter(|_| is_gone);
            }
            reports.push(report);
        }
        Ok(reports)
    }

    fn login(&self) -> Result<LoginReport> {
        let required = self.store.state.login(&self.client.id)?;
        let config = login::config_for(self.store, self.client)?;
        let logged_in = match config.account_email() {
            Ok(email) => email,
            Err(error) => Some(format!("unknown: {error}")),
        };
        Ok(LoginReport {
            required_folder: required.config_dir.map(|folder| self.text(&show(&folder))),
            required_account: required.account.map(|email| self.text(&email.to_string())),
            folder: self.text(&show(&config.dir)),
            logged_in: logged_in.map(|email| self.text(&email)),
        })
    }
}
