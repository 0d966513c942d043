//! What the user decided for a checkout on this machine, and what memroute put there.
//!
//! Each checkout has a file of its own, so that a hook reads one small file however many there are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::state::rebuildable;
use super::{ClientId, RepoFolder, State, inventory};
use crate::error::Result;
use crate::fs::{self, Digest, record};
use crate::git::Identity;
use crate::plan::{Footprint, Plan};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub checkout: PathBuf,
    /// `None` once the user has unassigned it, after which nothing routes it but `assign`.
    pub client: Option<ClientId>,
    /// The client before that, whose notes must not follow the checkout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_client: Option<ClientId>,
    /// The repo that was here, to notice when the path is reused.
    pub identity: Option<Identity>,
    /// When its git directory was made, which tells repos without a remote apart.
    #[serde(rename = "born")]
    pub created_at: Option<Timestamp>,
    /// Where the client keeps the notes about this repo. `None` in the records of release 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo_folder: Option<RepoFolder>,
    /// When it became this client's.
    pub since: Timestamp,
    /// Files in the default folder that are never imported, whenever they were last written. They
    /// may be someone else's, or git tracks them and they were copied already.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub left_behind: BTreeSet<PathBuf>,
    /// Files that were in the default folder when a rule or a remote routed it. Only the user imports those.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub predating: BTreeSet<PathBuf>,
    /// It is a submodule, and is this client's only for as long as its parent is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_parent: bool,
    /// It is a linked worktree. That tells it from its repo once both paths are gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_worktree: bool,
    /// No file holds its route, so only `memroute run` routes it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub run_only: bool,
    /// Whether stranded notes are ever moved to the client.
    pub import: bool,
    pub guards: bool,
    pub settings: Footprint,
    /// The line that memroute added to `info/exclude`.
    pub exclusion: Option<Exclusion>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exclusion {
    pub file: PathBuf,
    /// All that was appended, with its line ends.
    pub appended: String,
    pub created_file: bool,
}

impl Assignment {
    pub fn new(checkout: PathBuf, client: ClientId) -> Self {
        Self {
            client: Some(client),
            ..Self::without_client(checkout)
        }
    }

    pub fn without_client(checkout: PathBuf) -> Self {
        Self {
            checkout,
            client: None,
            former_client: None,
            identity: None,
            created_at: None,
            repo_folder: None,
            // A file's time comes from a coarser clock, and can seem to lie just before now.
            since: Timestamp::now() - SignedDuration::from_millis(10),
            left_behind: BTreeSet::new(),
            predating: BTreeSet::new(),
            follows_parent: false,
            is_worktree: false,
            run_only: false,
            import: true,
            guards: true,
            settings: Footprint::default(),
            exclusion: None,
        }
    }

    /// Its client, or else the one that it was unassigned from.
    pub fn last_client(&self) -> Option<&ClientId> {
        self.client.as_ref().or(self.former_client.as_ref())
    }
}

impl State {
    pub fn assignment_file(&self, checkout: &Path) -> PathBuf {
        let digest = Digest::of(checkout.as_os_str().as_encoded_bytes());
        self.path(inventory::ASSIGNMENTS)
            .join(format!("{digest:.32}.json"))
    }

    pub fn has_assignments(&self) -> bool {
        std::fs::read_dir(self.path(inventory::ASSIGNMENTS))
            .is_ok_and(|mut files| files.next().is_some())
    }

    pub fn assignment(&self, checkout: &Path) -> Result<Option<Assignment>> {
        if let Some(view) = &self.sandbox {
            return Ok(Some(view.assignment.clone()).filter(|only| only.checkout == checkout));
        }
        record::load(&self.assignment_file(checkout)).map_err(rebuildable)
    }

    /// The assignment as it will be once the plan is applied. A damaged one is there to be replaced.
    pub fn planned_assignment(
        &self,
        checkout: &Path,
        plan: &mut Plan,
    ) -> Result<Option<Assignment>> {
        let file = self.assignment_file(checkout);
        let Some(bytes) = plan.read(&file)? else {
            return Ok(None);
        };
        match record::parse(&file, &bytes) {
            Err(_) if !record::is_newer(&bytes) => Ok(None),
            parsed => parsed.map(Some),
        }
    }

    /// Every assignment's file, with what it holds.
    pub fn assignment_files(&self) -> Result<Vec<(PathBuf, Result<Assignment>)>> {
        if let Some(view) = &self.sandbox {
            let file = self.assignment_file(&view.assignment.checkout);
            return Ok(vec![(file, Ok(view.assignment.clone()))]);
        }
        let files = fs::tree::children(&self.path(inventory::ASSIGNMENTS))?.into_par_iter();
        let load = |file: PathBuf| {
            record::load(&file)
                .map_err(rebuildable)
                .transpose()
                .map(|loaded| (file, loaded))
        };
        Ok(files
            .filter(|file| {
                file.extension()
                    .is_some_and(|extension| extension == "json")
            })
            .filter_map(load)
            .collect())
    }

    /// Every assignment, sorted by checkout.
    pub fn assignments(&self) -> Result<Vec<Assignment>> {
        let mut all = self
            .assignment_files()?
            .into_iter()
            .map(|(_, loaded)| loaded)
            .collect::<Result<Vec<_>>>()?;
        all.sort_by(|left, right| left.checkout.cmp(&right.checkout));
        Ok(all)
    }

    pub fn record(&self, assignment: &Assignment, plan: &mut Plan) -> Result<()> {
        if assignment.run_only
            && let Some(created_at) = assignment.created_at
        {
            plan.write(&self.run_only_mark(created_at), "")?;
        }
        plan.write_record(&self.assignment_file(&assignment.checkout), assignment)
    }

    /// Whether a checkout that was made at this time was ever assigned with `--run-only`. Nothing in
    /// such a checkout shows that, and a hook cannot read every record to find out.
    pub fn may_be_run_only(&self, created_at: Timestamp) -> bool {
        self.run_only_mark(created_at).exists()
    }

    fn run_only_mark(&self, created_at: Timestamp) -> PathBuf {
        let name = created_at.as_nanosecond().to_string();
        self.path(inventory::RUN_ONLY_MARKS).join(name)
    }
}
