//! Everything that memroute stores, and which client each item belongs to.
//!
//! Code gets its paths from this list. A purge deletes what the list gives to a client, the deny
//! rules cover the folders that it names, and the table in `docs/reference/formats.md` is generated from it.
//! To store something new, add an item here and run
//! `MEMROUTE_UPDATE=1 cargo test --lib inventory`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{ClientId, State, Store};
use crate::error::Result;
use crate::fs;
use crate::git::Repo;

/// The folder that an item's path starts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// memroute's folder among the user's data.
    Data,
    /// `state/` in the data folder. None of it syncs.
    State,
    Store,
    /// The store's git directory, which is outside the store if that is a submodule or worktree.
    StoreGit,
}

/// Whose information an item holds, which decides what a purge does with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ItemScope {
    /// Nothing of any client.
    Machine,
    /// That of the client in its path. A purge deletes it.
    Client,
    /// A folder of JSON records, each of which names its client in `client` or `former_client`.
    /// They hold no note, and the guards need them, so a purge keeps them.
    Records,
    /// That of several clients. The module that writes it also takes a purged client out of it.
    Shared,
    /// It may name several clients, and nothing depends on it. A purge deletes all of it.
    Disposable,
}

/// A file or folder that memroute stores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Item {
    pub base: Base,
    /// Relative to `base`. A folder ends in `/`. In the last component of an item with
    /// [`ItemScope::Client`], `CLIENT` stands for the client's id, `KEY` for [`ClientId::key`], and a
    /// final `NUMBER` for any number.
    pub pattern: &'static str,
    pub scope: ItemScope,
    /// What it holds, in words for the manual.
    pub description: &'static str,
}

/// Declares a constant for each item, and `ALL`, so that no item can be left out of the list.
macro_rules! items {
    ($($name:ident: $base:ident, $pattern:literal, $scope:ident, $description:literal;)*) => {
        $(
            #[doc = $description]
            pub const $name: Item = Item {
                base: Base::$base,
                pattern: $pattern,
                scope: ItemScope::$scope,
                description: $description,
            };
        )*
        pub const ALL: &[Item] = &[$($name),*];
    };
}

items! {
    DATA_GITIGNORE: Data, ".gitignore", Machine, "hides the data folder from a repo of dotfiles";

    MANIFEST: Store, "memroute.json", Shared, "the manifest";
    NOTES: Store, "CLIENT/", Client, "a client's index and notes";
    PERSONAL_NOTES: Store, "personal.notes/", Machine, "your personal notes, which every client loads";
    GITMODULES: Store, ".gitmodules", Shared, "the clients that have a remote of their own";
    WORKSPACE_GITIGNORE: Store, ".memroute/.gitignore", Machine, "hides that folder from git";
    WORKSPACE: Store, ".memroute/KEY/", Client, "notes that a sync is about to write";

    STORE_REPO: StoreGit, "", Shared,
        "the history of the clients without a remote of their own, and sync's records";
    OWN_REPO: StoreGit, "modules/CLIENT/", Client, "the history of a client with its own remote";

    ASSIGNMENTS: State, "checkouts/", Records,
        "one file for each checkout: its client, its identity, its options, and what memroute put \
         in its files. The name is the first 32 digits of the SHA-256 of the checkout's real path";
    CHECKOUT_INDEX: State, "checkout-index.json", Disposable,
        "a cache of the paths and clients in those files, for the tool guard";
    PREFERENCES: State, "preferences.json", Shared,
        "the store's place, rules over paths outside the home, accepted findings, and clients \
         removed with `--here`";
    JOURNAL: State, "journal/", Shared,
        "one numbered file for each command or hook, with each changed file before and after. It \
         is never trimmed, and any entry may be deleted";
    PLAN_LOCK: State, "plan.lock", Machine, "held while a plan is applied";
    PLAN_UNDERWAY: State, "plan.underway", Shared,
        "the files that a command is changing, so that the next command can clean up after a kill";
    SET_ASIDE: State, "removed/CLIENT/", Client, "the notes of a removed client";
    SET_ASIDE_AGAIN: State, "removed/CLIENT.NUMBER/", Client, "notes that were set aside later";
    UNSYNCED_MARK: State, "removed/.CLIENT.unsynced", Client,
        "an empty file, by which version 0.1.0 marks that those notes had not all synced";
    PURGES: State, "purges/", Records,
        "one file for each purged client: what was deleted and when, and the paths of its checkouts";
    FORMER_STORES: State, "former-stores.json", Machine,
        "where the store has been, so that notes which are still saved there are found";
    SEEN: State, "seen.json", Shared, "the roots given to `doctor`, and each `CLAUDE_CONFIG_DIR`";
    SEEN_LOCK: State, "seen.lock", Machine, "held while `seen.json` changes";

    HOOK_FOOTPRINTS: State, "hooks/", Machine, "what `hooks install` put in each settings file";
    PROGRAM_LINK: State, "bin/memroute", Machine, "a link by which hook entries of 0.1.0 find the program";

    LOGIN: State, "logins/CLIENT.json", Client, "the config folder and the account of its login";
    RUN_ONLY_MARKS: State, "run-only/", Machine,
        "an empty file for each `--run-only` checkout, named by when it was made, so that a hook knows it after a move";
    RUN_SETTINGS: State, "run/CLIENT/", Client, "the routes that `memroute run` passes to Claude Code";

    WINDOWS: State, "windows/", Records, "which memory each Claude Code loaded; kept for 90 days";
    CONVERSATIONS: State, "conversations/", Records,
        "the client of each conversation; kept for 90 days, or while its transcript exists";
    WINDOWS_LOCK: State, "windows.lock", Machine, "held while those records change";
    LAST_PRUNED: State, "pruned.json", Machine, "when old ones were last deleted";

    ARRIVALS: State, "arrivals/CLIENT.json", Client,
        "digests of the index lines that have arrived and that the model has not seen yet";
    ARRIVALS_LOCK: State, "arrivals.lock", Machine, "held while those digests change";

    PERSONAL_SEEN: State, "personal.json", Machine,
        "digests of the personal notes that you have been told of";

    SYNC_LOCK: State, "sync.lock", Machine, "held during a sync; taken before `plan.lock`";
    LAPTOP: State, "sync/laptop.json", Machine, "this laptop's label, and those of the copies of this data folder";
    LAST_SYNC: State, "sync/last.json", Shared, "when each client last synced, and what failed";
    PURGE_PROGRESS: State, "sync/purges.json", Shared, "which purges this laptop has completed";
    SYNC_STATE: State, "sync/KEY/", Client,
        "false alarms that you allowed, paths that commands have deleted or imported, the ids of \
         earlier versions of notes that were moved here, and a cache";
    KEYS: State, "keys/", Shared,
        "the key of each [encrypted remote](encryption.md), named by a digest of its URL";

    BACKGROUND_LOCK: State, "background.lock", Machine, "held during a background sync";
    BACKGROUND_QUEUE_LOCK: State, "background-waiting.lock", Machine,
        "held by the one background sync that waits";
    BACKGROUND_FAILURE: State, "background-failure.json", Disposable,
        "why the last background sync could not run";
    BACKGROUND_LOG: State, "background.log", Disposable,
        "what the latest background syncs did, up to 256 KiB; a purge deletes it";
}

impl Item {
    /// The path below `base`, for an item whose pattern names no client.
    pub fn path_in(&self, base: &Path) -> PathBuf {
        debug_assert_ne!(self.scope, ItemScope::Client);
        base.join(self.pattern.trim_end_matches('/'))
    }

    /// The path of one client's item below `base`.
    pub fn client_path_in(&self, base: &Path, client: &ClientId) -> PathBuf {
        debug_assert_eq!(self.scope, ItemScope::Client);
        base.join(fill(self.pattern.trim_end_matches('/'), client))
    }

    /// The folder below `base` that holds this item for every client.
    pub fn parent_in(&self, base: &Path) -> PathBuf {
        let pattern = Path::new(self.pattern);
        base.join(pattern.parent().unwrap_or(pattern))
    }

    /// The paths of this item that exist for a client.
    pub fn existing_for(&self, store: &Store, client: &ClientId) -> Result<Vec<PathBuf>> {
        let base = store.base(self.base);
        let Some(prefix) = self.pattern.trim_end_matches('/').strip_suffix("NUMBER") else {
            let path = self.client_path_in(&base, client);
            let exists = path.symlink_metadata().is_ok();
            return Ok(if exists { vec![path] } else { Vec::new() });
        };
        let (folder, prefix) = prefix.rsplit_once('/').unwrap_or(("", prefix));
        let prefix = fill(prefix, client);
        let mut paths = fs::tree::children(&base.join(folder))?;
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let number = name.strip_prefix(&prefix).unwrap_or_default();
            // In a hand-made store, `acme.2` may be a client of its own.
            let is_other_client = name
                .parse()
                .is_ok_and(|id| store.manifest.clients.contains_key(&id));
            number.parse::<u64>().is_ok() && !is_other_client
        });
        Ok(paths)
    }
}

fn fill(pattern: &str, client: &ClientId) -> String {
    // The id goes in last, because an id may itself contain `KEY`.
    pattern
        .replace("KEY", &client.key())
        .replace("CLIENT", client.as_str())
}

impl State {
    /// The path of an item of the machine state or the data folder.
    pub fn path(&self, item: Item) -> PathBuf {
        item.path_in(self.base_of(item))
    }

    /// The path of one client's item of the machine state.
    pub fn client_path(&self, item: Item, client: &ClientId) -> PathBuf {
        item.client_path_in(self.base_of(item), client)
    }

    fn base_of(&self, item: Item) -> &Path {
        match item.base {
            Base::Data => self.data_dir(),
            Base::State => &self.dir,
            Base::Store | Base::StoreGit => unreachable!("{} is in the store", item.pattern),
        }
    }
}

impl Store {
    /// The store's place, and the places where it has been.
    pub fn past_and_present_roots(&self) -> BTreeSet<PathBuf> {
        let mut roots = self.state.former_stores();
        roots.insert(self.root.clone());
        roots
    }

    pub fn base(&self, base: Base) -> PathBuf {
        match base {
            Base::Data => self.state.data_dir().to_owned(),
            Base::State => self.state.dir.clone(),
            Base::Store => self.root.clone(),
            Base::StoreGit => match Repo::at(&self.root) {
                Some(repo) => repo.git_dir,
                None => self.root.join(".git"),
            },
        }
    }

    /// Every file and folder on this laptop that belongs to the client alone.
    pub fn items_of(&self, client: &ClientId) -> Result<Vec<(Item, PathBuf)>> {
        let mut found = Vec::new();
        for item in ALL.iter().filter(|item| item.scope == ItemScope::Client) {
            for path in item.existing_for(self, client)? {
                found.push((*item, path));
            }
        }
        Ok(found)
    }

    /// The folders outside the store that hold something of a client. No route may read them.
    pub fn private_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        let mut bases: Vec<Base> = Vec::new();
        for item in ALL {
            if item.scope == ItemScope::Machine || bases.contains(&item.base) {
                continue;
            }
            bases.push(item.base);
            let folder = match item.base {
                // A worktree keeps its objects in the git directory of the main checkout.
                Base::StoreGit => Repo::at(&self.root).map(|repo| repo.common_dir),
                base => Some(self.base(base)),
            };
            folders.extend(folder.filter(|folder| !folder.starts_with(&self.root)));
        }
        folders
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const TABLE_HEAD: &str = "| Path | Belongs to | Holds |\n|---|---|---|\n";

    fn table() -> String {
        let mut table = String::from(TABLE_HEAD);
        for item in ALL {
            let base = match item.base {
                Base::Data => "",
                Base::State => "state/",
                Base::Store => "store/",
                Base::StoreGit => "store/.git/",
            };
            let owner = match item.scope {
                ItemScope::Machine => "no client",
                ItemScope::Client => "one client",
                ItemScope::Records => "one client a file",
                ItemScope::Shared | ItemScope::Disposable => "several clients",
            };
            let (pattern, description) = (item.pattern, item.description);
            table += &format!("| `{base}{pattern}` | {owner} | {description} |\n");
        }
        table
    }

    #[test]
    fn the_manual_lists_every_item() {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference/formats.md");
        let page = std::fs::read_to_string(&file).unwrap();
        let (before, rest) = page.split_once(TABLE_HEAD).unwrap();
        let (_, after) = rest.split_once("\n\n").unwrap();
        let wanted = format!("{before}{}\n{after}", table());
        if std::env::var_os("MEMROUTE_UPDATE").is_some() {
            std::fs::write(&file, wanted).unwrap();
        } else {
            assert!(page == wanted, "run this test with MEMROUTE_UPDATE=1");
        }
    }

    #[test]
    fn exactly_the_items_of_one_client_name_it_in_their_path() {
        for item in ALL {
            let names_client = item.pattern.contains("CLIENT") || item.pattern.contains("KEY");
            assert_eq!(names_client, item.scope == ItemScope::Client, "{item:?}");
        }
        let patterns: HashSet<_> = ALL
            .iter()
            .map(|item| (item.base as u8, item.pattern))
            .collect();
        assert_eq!(patterns.len(), ALL.len());
    }
}
