//! Giving the store or a client a remote, after making sure that those notes may go there.

use std::time::Duration;

use super::encryption::{FirstLook, OpenedRemote, keyring};
use super::folder::Scan;
use super::own_remotes::OwnRemotes;
use super::replica::Replica;
use super::session::is_by_memroute;
use super::{Options, Problem, ProblemKind, forwarding, layout, remains};
use crate::error::{Error, Result};
use crate::fs;
use crate::fs::Lock;
use crate::git::{GIT_IDENTITY_SETTING, Objects, RemoteUrl, Scratch, config, is_boilerplate};
use crate::notes::INDEX_FILE;
use crate::notes::about_user::is_about_user;
use crate::plan::{Action, Plan, Topic};
use crate::store::{Client, ClientId, MANIFEST_FILE, Manifest, State, Store};
use crate::text::{count, shell_word};

/// A remote that is being replaced may be gone already.
const LAST_PULL_BUDGET: Duration = Duration::from_secs(10);

/// What a remote holds before anything is sent to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum RemoteContents {
    /// No commit, or only what a hosting service puts in a new repo.
    Nothing,
    Store,
    /// The history of the local repo, without a manifest.
    SameHistory,
    /// An index, or nothing but Markdown.
    Notes,
    Other,
}

/// A remote that has been looked at and found fit. Nothing on this laptop has changed yet.
pub struct Probe {
    remote: OpenedRemote,
    contents: RemoteContents,
}

impl Probe {
    pub fn for_store(store: &Store, look: FirstLook) -> Result<Self> {
        let probe = Self::open(store, None, look)?;
        let url = probe.url();
        match probe.contents {
            RemoteContents::Notes | RemoteContents::Other => {
                let message = format!("{url} is neither empty nor a memroute store");
                let hint = format!(
                    "if it holds one client's notes, run `memroute client add NAME --remote {url}`"
                );
                Err(Error::new(message)
                    .hint("give the store an empty, private repo")
                    .hint(hint))
            }
            RemoteContents::Store => {
                probe.check_has_not_moved(store)?;
                Ok(probe)
            }
            RemoteContents::Nothing => {
                check_can_move(store, url)?;
                Ok(probe)
            }
            RemoteContents::SameHistory => Ok(probe),
        }
    }

    pub fn for_client(store: &Store, client: &ClientId, look: FirstLook) -> Result<Self> {
        let probe = Self::open(store, Some(client), look)?;
        let url = probe.url();
        match probe.contents {
            RemoteContents::Store => Err(Error::new(format!(
                "{url} holds a whole store, not one client's notes"
            ))
            .hint(format!("to join it, run `memroute init --remote {url}`"))),
            RemoteContents::Other => Err(Error::new(format!(
                "{url} holds more than notes, as a repo of code does"
            ))
            .hint("give the client an empty repo of its own")),
            _ => Ok(probe),
        }
    }

    fn open(store: &Store, client: Option<&ClientId>, look: FirstLook) -> Result<Self> {
        let remote = look.open()?;
        let download = &remote.download;
        let contents = contents_of(download, &Objects::read_only(&remote.git_dir)?)?;
        if contents != RemoteContents::Store {
            let remotes = OwnRemotes::of(store, &Replica::read_only(&store.root, None)?);
            let url = remote.url.to_string();
            remotes.check_history(client, &url, &download.objects, download.fetched.tip)?;
        }
        Ok(Self { remote, contents })
    }

    /// The URL to store, which is marked as encrypted if the remote is.
    pub fn url(&self) -> &RemoteUrl {
        &self.remote.url
    }

    /// Whether the remote gets a key that the user has yet to save.
    pub fn has_new_key(&self) -> bool {
        self.remote.is_key_new
    }

    fn check_has_not_moved(&self, store: &Store) -> Result<()> {
        let objects = &self.remote.download.objects;
        let bytes = objects.read_at(
            objects.tree_of(self.remote.download.fetched.tip)?,
            MANIFEST_FILE,
        )?;
        let name = format!("{MANIFEST_FILE} on the remote");
        let Some(moved_to) = Manifest::parse_if_present(name.as_ref(), bytes.as_deref())?.moved_to
        else {
            return Ok(());
        };
        let url = self.url().to_string();
        if moved_to == url
            || forwarding::is_moving_back(&Replica::read_only(&store.root, None)?, &moved_to)
        {
            return Ok(());
        }
        Err(forwarding::moved_error(&url, &moved_to))
    }

    /// Whether other laptops have been there first.
    pub fn holds_store(&self) -> bool {
        self.contents == RemoteContents::Store
    }

    /// Takes what other laptops have pushed to the remote that this one replaces, so that it goes
    /// along. A failure is ignored, since those laptops send their notes again when they follow.
    pub fn pull_from_replaced_remote(&self, state: &State) -> Result<()> {
        let is_current_store = layout::store_git_dir(&state.find_store()?) == self.remote.git_dir;
        let remote = config::remote(&self.remote.git_dir.join("config"))?;
        if is_current_store && remote.is_some_and(|remote| remote.url != self.url().in_full()) {
            let _ = super::run(state, &last_pull_options());
        }
        Ok(())
    }

    /// The same for a client's own remote. Returns a warning if that fails, since a teammate may
    /// never follow, and so never send the notes again.
    pub fn pull_from_replaced_own_remote(
        &self,
        store: &Store,
        client: &ClientId,
    ) -> Option<Problem> {
        let old_url = store.manifest.remote_of(client)?;
        if old_url == self.url().to_string() {
            return None;
        }
        let cause = last_pull(store, client).err()?;
        let message = format!(
            "{} could not be read, so notes that only it has do not move along: {}",
            RemoteUrl::public(old_url),
            cause.message
        );
        let hint = "a laptop that has those notes brings them when it follows";
        Some(Problem::remark(Some(client), message).hint(hint))
    }

    /// Creates the store's repo if there is none, so that a plan can edit its configuration.
    pub fn create_repo(&self) -> Result<()> {
        if self.remote.git_dir.exists() {
            return Ok(());
        }
        self.remote.download.move_into(&self.remote.git_dir)
    }

    /// Keeps the key and the options, and what was downloaded, so that the first sync need not download it again.
    pub fn keep_for_store(&self, state: &State) -> Result<()> {
        let _no_sync = Lock::acquire(&state.sync_lock_file())?;
        self.keep(state)
    }

    /// The same for a client. It also keeps the credentials in the URL, which the manifest leaves
    /// out. The caller holds the sync lock.
    pub fn keep_for_client(&self, store: &Store) -> Result<()> {
        let store_git_dir = layout::store_git_dir(&store.root);
        if !store_git_dir.exists() {
            Objects::create(&store_git_dir)?;
        }
        self.keep(&store.state)?;
        config::set_origin(&self.remote.git_dir.join("config"), self.url().in_full())
    }

    fn keep(&self, state: &State) -> Result<()> {
        let remote = &self.remote;
        if let Some(key) = &remote.key {
            keyring(state).set(remote.url.in_full(), key)?;
        }
        remote.download.move_into(&remote.git_dir)?;
        if remote.git_identity {
            config::turn_on(&remote.git_dir.join("config"), GIT_IDENTITY_SETTING)?;
        }
        Ok(())
    }
}

/// A new remote gets what this laptop has, so the notes of a client that it lacks would stay behind.
fn check_can_move(store: &Store, url: &RemoteUrl) -> Result<()> {
    let replica = Replica::read_only(&store.root, None)?;
    let is_move = (replica.remote.as_ref()).is_some_and(|remote| !url.is_same_repo(&remote.url));
    for id in &store.preferences.removed_here {
        if let Some(entry) = store.manifest.clients.get(id)
            && is_move
            && !entry.removed
            && entry.remote.is_none()
        {
            let message = format!(
                "{} was removed from this laptop, so its notes would not reach {url}",
                entry.name
            );
            return Err(Error::new(message).hint(format!(
                "run this on a laptop that has every client, or first run `memroute client add {}`",
                entry.name.argument()
            )));
        }
    }
    Ok(())
}

fn last_pull_options() -> Options {
    Options {
        pull_only: true,
        budget: Some(LAST_PULL_BUDGET),
        ..Options::default()
    }
}

/// Fails unless the client's own remote was merged into its folder.
fn last_pull(store: &Store, client: &ClientId) -> Result<()> {
    if layout::unagreed_file(&store.root, client).exists() {
        return Err(Error::new("this laptop has not agreed to sync with it"));
    }
    let options = Options {
        clients: [client.clone()].into(),
        ..last_pull_options()
    };
    let report = super::run(&store.state, &options)?;
    let was_tried = report.clients.iter().any(|tried| tried.id == *client);
    let failure = report.problems.iter().find(|problem| {
        let is_failure = matches!(
            problem.kind,
            ProblemKind::Unreachable | ProblemKind::Failed | ProblemKind::Busy
        );
        is_failure && (!was_tried || problem.client.as_ref() == Some(client))
    });
    match failure {
        Some(problem) => Err(Error::new(&problem.message)),
        None => Ok(()),
    }
}

fn contents_of(download: &Scratch, local: &Objects) -> Result<RemoteContents> {
    let objects = &download.objects;
    let Some(tip) = download.fetched.tip else {
        return Ok(RemoteContents::Nothing);
    };
    let commit = objects.commit(tip)?;
    let entries = objects.entries(commit.tree)?;
    let has = |name: &str| entries.iter().any(|(found, _)| found == name.as_bytes());
    let is_by_memroute = is_by_memroute(&commit);
    let is_all_markdown = entries
        .iter()
        .all(|entry| is_boilerplate(entry) || entry.0.ends_with(b".md"));
    Ok(if has(MANIFEST_FILE) {
        RemoteContents::Store
    } else if !is_by_memroute && entries.iter().all(is_boilerplate) {
        RemoteContents::Nothing
    } else if objects.common_ancestor(Some(tip), local.head())?.is_some() {
        RemoteContents::SameHistory
    } else if is_by_memroute || has(INDEX_FILE) || is_all_markdown {
        RemoteContents::Notes
    } else {
        RemoteContents::Other
    })
}

/// Plans making `url` the store's remote. Outside a dry run, call [`Probe::create_repo`] first.
pub fn plan_store_remote(store: &Store, url: &RemoteUrl, plan: &mut Plan) -> Result<()> {
    let file = layout::store_git_dir(&store.root).join("config");
    let before = config::remote(&file)?;
    if before
        .as_ref()
        .is_some_and(|remote| remote.url == url.in_full())
    {
        return Ok(());
    }
    let bytes = config::with_origin(&file, &plan.read(&file)?.unwrap_or_default(), url.in_full())?;
    plan.write(&file, bytes)?;
    plan.step(Action::Use, format!("{url} as the store's remote"));
    if let Some(remote) = before.filter(|remote| !url.is_same_repo(&remote.url)) {
        let id = Topic::ReplaceStoreRemote
            .about(url.in_full())
            .and(&remote.url);
        let question = format!(
            "The store syncs with {}. Sync it with {url} instead, and tell your other laptops to follow?",
            RemoteUrl::public(&remote.url)
        );
        plan.ask(id, question);
        if RemoteUrl::is_encrypted(url.in_full()) && !RemoteUrl::is_encrypted(&remote.url) {
            plan.remark(format!(
                "{} still holds your notes in plain text; delete that repo once your other \
                 laptops have followed",
                RemoteUrl::public(&remote.url)
            ));
        }
    }
    plan.remark(
        "clients without a remote of their own share this one's history; \
         `memroute client add NAME --remote URL` keeps a client apart",
    );
    Ok(())
}

/// Gives the client `url` in the manifest, and asks before its notes go there. [`Store::save`] plans
/// the write.
pub fn plan_own_remote(
    store: &mut Store,
    client: &Client,
    url: &RemoteUrl,
    plan: &mut Plan,
) -> Result<()> {
    let unagreed = layout::unagreed_file(&store.root, &client.id);
    let Some(entry) = store.manifest.clients.get_mut(&client.id) else {
        return Ok(());
    };
    let before = entry.remote.replace(url.to_string());
    if before == entry.remote && !unagreed.exists() {
        return Ok(());
    }
    if before != entry.remote {
        entry.former_remotes.extend(before.clone());
    }
    plan.remove(&unagreed)?;
    plan.step(
        Action::Use,
        format!("{url} as the remote of {}", client.name),
    );
    let scan = Scan::of(&client.folder)?;
    let mut files = Vec::new();
    for path in scan.paths() {
        let text = fs::read_text(&client.folder.join(path)).ok().flatten();
        if is_about_user(path, &text.unwrap_or_default()) {
            plan.remark(format!(
                "{path} has the type user, so it does not go to that remote"
            ));
        } else {
            files.push(path);
        }
    }
    for path in &files {
        plan.step(
            Action::Add,
            format!("{path} to what syncs with that remote"),
        );
    }
    if !files.is_empty() {
        let id = Topic::SendToRemote.about(&client.id).and(url.in_full());
        let readers = if RemoteUrl::is_encrypted(url.in_full()) {
            "anyone with its key"
        } else {
            "others"
        };
        plan.ask(
            id.and_each(&files),
            format!(
                "Send {} to {url}, where {readers} may read them?",
                count(files.len(), "file")
            ),
        );
    }
    if let Some(remote) = remains(store, &client.id)?.store_remote {
        plan.remark(format!(
            "earlier notes of {} stay in the history of {remote}; no new ones go there",
            client.name
        ));
    }
    if let Some(old_url) = before.filter(|old_url| !url.is_same_repo(old_url)) {
        plan.remark(advice_for_teammates(client, &old_url, url));
    }
    Ok(())
}

/// Nothing is written to a client's old remote: the move may be meant to shut someone out, and the
/// old remote may have been the wrong one. So only the user can tell the teammates.
fn advice_for_teammates(client: &Client, old_url: &str, url: &RemoteUrl) -> String {
    let key = if RemoteUrl::is_encrypted(url.in_full()) {
        ", with the new remote's key"
    } else {
        ""
    };
    format!(
        "teammates are not told of this move: anyone else who uses {} goes on syncing there, \
         apart from you, until they run `memroute client add {} --remote {}`{key}",
        RemoteUrl::public(old_url),
        client.name.argument(),
        shell_word(&url.to_string())
    )
}

/// Where a plan takes a client's own remote away, makes its notes wait for the user before they go
/// anywhere else.
pub fn hold_redirected(store: &Store, plan: &mut Plan) -> Result<()> {
    let file = store.manifest_file();
    let planned = Manifest::parse_if_present(&file, plan.read(&file)?.as_deref())?;
    for client in store.clients() {
        let remote = store.manifest.remote_of(&client.id);
        let loses_remote = remote.is_some()
            && planned.clients.contains_key(&client.id)
            && planned.remote_of(&client.id) != remote;
        if loses_remote && !Scan::of(&client.folder)?.files.is_empty() {
            let mark = layout::unagreed_file(&store.root, &client.id);
            plan.write(&mark, "")?;
            plan.put_first(&mark);
            plan.remark(format!(
                "the notes go to no other remote until you run `memroute sync {} --yes`",
                client.name.argument()
            ));
        }
    }
    Ok(())
}
