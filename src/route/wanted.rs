//! What a route consists of, and how to tell its parts from the user's own settings.

use std::path::{Path, PathBuf};

use json_patch::jsonptr::PointerBuf;
use serde_json::Value;

use super::hook_entry::{self, Hook};
use crate::claude::{OVERRIDE, SETTING, Settings, rules};
use crate::error::Result;
use crate::fs::path::{ends_before, home, real, slashed, utf8};
use crate::owner::local_route::{STATE_RULE_ENDING, destinations, is_memroutes};
use crate::plan::{Footprint, SettingsEdit, Wanted};
use crate::store::{ClientId, MANIFEST_FILE, PERSONAL_FOLDER, Store};

/// An allow rule for `Cd` makes `/cd` refuse every other folder. This one is for the project's own.
/// A Claude Code that moves keeps its memory, and would take it into another client's checkout.
const STAY_IN_CHECKOUT: &str = "Cd(/**)";

/// The lists under `sandbox.filesystem`. They have no effect until the user turns the sandbox on.
const SANDBOX_HIDDEN: &str = "denyRead";
const SANDBOX_VISIBLE: &str = "allowRead";

/// The name of a list under `permissions` or `sandbox.filesystem`, and a rule in that list.
pub type ListedRule<'a> = (&'static str, &'a str);

/// What a checkout's settings need, so that Claude Code uses one client's folder and no other.
#[derive(Debug, Clone)]
pub struct Route {
    pub folder: PathBuf,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    /// The folders that the sandbox hides from every program, apart from `folder`.
    hidden: Vec<String>,
    /// `folder` as text.
    visible: String,
    pub guards: bool,
}

impl Route {
    pub fn to(store: &Store, client: &ClientId, guards: bool) -> Result<Self> {
        let folder = store.folder(client);
        let visible = utf8(&folder)?.to_owned();
        let private_folders = store.private_folders();
        let mut deny = store_rules(&store.root, client, store.manifest.clients.keys());
        let forms = private_folders
            .iter()
            .flat_map(|dir| rules::unicode_forms(dir));
        deny.extend(forms.map(|dir| rules::below("Read", &dir)));

        let data_dir = store.state.data_dir();
        let mut hidden = vec![utf8(data_dir)?.to_owned()];
        for dir in private_folders.iter().chain([&store.root]) {
            if !dir.starts_with(data_dir) {
                hidden.push(utf8(dir)?.to_owned());
            }
        }
        Ok(Self {
            allow: vec![
                STAY_IN_CHECKOUT.to_owned(),
                rules::below("Read", &folder),
                rules::below("Edit", &folder),
            ],
            deny,
            hidden,
            visible,
            folder,
            guards,
        })
    }

    /// Where a list of rules is in a settings file.
    pub fn list_pointer(list: &str) -> PointerBuf {
        rule_list(list)
    }

    /// Both keys, because each is ignored by some versions.
    pub fn keys(&self) -> [Wanted; 2] {
        key_pointers().map(|key| Wanted::Key(key, self.folder.to_string_lossy().into()))
    }

    pub fn rules(&self) -> impl Iterator<Item = ListedRule<'_>> {
        let lists = [
            ("allow", self.allow.as_slice()),
            ("deny", &self.deny),
            (SANDBOX_HIDDEN, &self.hidden),
            (SANDBOX_VISIBLE, std::slice::from_ref(&self.visible)),
        ];
        lists
            .into_iter()
            .flat_map(|(list, rules)| rules.iter().map(move |rule| (list, rule.as_str())))
    }

    pub fn hooks(&self) -> Vec<Hook> {
        hook_entry::route_hooks(self.guards)
    }

    pub fn missing_rules(&self, settings: &Value) -> Vec<ListedRule<'_>> {
        self.rules()
            .filter(|(list, rule)| listed_rules(settings, list).all(|listed| listed != *rule))
            .collect()
    }

    /// The rules of other or earlier routes in `settings`.
    pub fn stale_rules<'a>(&self, settings: &'a Value) -> Vec<ListedRule<'a>> {
        let mut found = route_rules(settings, self.folder.parent().unwrap_or(&self.folder));
        let mut left = destinations(settings);
        left.retain(|folder| !self.folder.starts_with(folder));
        for list in ["allow", "ask", "additionalDirectories", SANDBOX_VISIBLE] {
            let leads_there = |rule: &&str| left.iter().any(|folder| mentions(rule, folder));
            found.extend(
                listed_rules(settings, list)
                    .filter(leads_there)
                    .map(|rule| (list, rule)),
            );
        }
        found.retain(|stale| self.rules().all(|wanted| wanted != *stale));
        found
    }

    /// The whole route as a settings file of its own, which `claude --settings` takes.
    pub fn settings(&self) -> Result<Value> {
        let file = Path::new("--settings");
        let mut edit = SettingsEdit::new(file, None, Settings::editable(file, None)?, None);
        for wanted in self.keys().into_iter().chain(self.rules().map(as_wanted)) {
            edit.ensure(&wanted)?;
        }
        hook_entry::settle(&mut edit, &self.hooks())?;
        Ok(edit.value().clone())
    }
}

/// The rules that keep `client` out of the rest of a store that has these `clients`.
pub(super) fn store_rules<'a>(
    store: &Path,
    client: &ClientId,
    clients: impl IntoIterator<Item = &'a ClientId>,
) -> Vec<String> {
    let mut siblings: Vec<String> = vec![MANIFEST_FILE.into(), PERSONAL_FOLDER.into()];
    for id in clients {
        siblings.push(id.as_str().into());
        if id != client && !id.as_str().is_ascii() {
            let forms = rules::unicode_forms(&store.join(id));
            let names = forms
                .iter()
                .filter_map(|folder| folder.file_name()?.to_str());
            siblings.extend(names.map(String::from));
        }
    }
    let mut denied = Vec::new();
    for store in rules::unicode_forms(store) {
        denied.extend(rules::all_but(
            &store,
            client.as_str(),
            siblings.iter().map(String::as_str),
        ));
    }
    if cfg!(target_os = "macos") {
        rules::with_contents(denied)
    } else {
        denied
    }
}

pub(super) fn key_pointers() -> [PointerBuf; 2] {
    [
        PointerBuf::from_tokens(["env", OVERRIDE]),
        PointerBuf::from_tokens([SETTING]),
    ]
}

/// The keys that lead to the object that holds the list called `name`.
fn list_parents(name: &str) -> &'static [&'static str] {
    match name {
        SANDBOX_HIDDEN | SANDBOX_VISIBLE => &["sandbox", "filesystem"],
        _ => &["permissions"],
    }
}

pub(super) fn rule_list(name: &str) -> PointerBuf {
    PointerBuf::from_tokens(list_parents(name).iter().copied().chain([name]))
}

pub(super) fn as_wanted((list, rule): ListedRule) -> Wanted {
    Wanted::Item(rule_list(list), rule.into())
}

/// The footprint of a route whose record is lost.
pub(super) fn assumed_footprint() -> Footprint {
    let objects = [
        &["env"][..],
        &["permissions"],
        &["sandbox"],
        &["sandbox", "filesystem"],
    ]
    .map(|keys| PointerBuf::from_tokens(keys.iter().copied()));
    Footprint::claiming(
        objects
            .into_iter()
            .chain(["allow", "deny", SANDBOX_HIDDEN, SANDBOX_VISIBLE].map(rule_list))
            .chain(hook_entry::containers(&hook_entry::route_hooks(true)))
            .collect(),
    )
}

/// The rules in the list that is called `list`.
pub fn listed_rules<'a>(
    settings: &'a Value,
    list: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let parents = list_parents(list).iter();
    parents.fold(settings, |value, key| &value[key])[list]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

/// For a checkout without a record: a route of memroute's that has no guards was made with `--no-guards`.
pub fn wants_guards(settings: &Value) -> bool {
    !is_memroutes(settings) || hook_entry::has_guards(settings)
}

/// Every rule that some route into `store`, or into the store that the keys name, would have.
pub(super) fn route_rules<'a>(settings: &'a Value, store: &Path) -> Vec<ListedRule<'a>> {
    let folders = if is_memroutes(settings) {
        destinations(settings)
    } else {
        Vec::new()
    };
    // A key that someone pointed elsewhere by hand says nothing about where a store was.
    let was_in_store = |folder: &&PathBuf| {
        listed_rules(settings, "allow").any(|rule| rule == rules::below("Edit", folder))
    };
    let stores: Vec<&Path> = folders
        .iter()
        .filter(was_in_store)
        .filter_map(|folder| folder.parent())
        .chain([store])
        .collect();
    let prefixes: Vec<String> = stores
        .iter()
        .flat_map(|store| rules::unicode_forms(store))
        .map(|store| format!("{}/", rules::pattern(&store)))
        .collect();
    // With one slash too few a rule matches nothing, and the right one takes its place.
    let is_below = |subject: &str| {
        prefixes
            .iter()
            .any(|prefix| subject.starts_with(prefix) || subject.starts_with(&prefix[1..]))
    };
    let in_store = |rule: &str| rules::subject(rule).is_some_and(is_below);
    let allowed = listed_rules(settings, "allow").filter(|rule| {
        (rule.starts_with("Read(") || rule.starts_with("Edit("))
            && rule.ends_with("/**)")
            && in_store(rule)
    });
    let denied = listed_rules(settings, "deny").filter(|rule| {
        rule.starts_with("Read(") && (in_store(rule) || rule.ends_with(STATE_RULE_ENDING))
    });
    let holds_state = |folder: &Path| {
        let rule = rules::below("Read", &folder.join("state"));
        rule.ends_with(STATE_RULE_ENDING) && listed_rules(settings, "deny").any(|own| own == rule)
    };
    let hidden = listed_rules(settings, SANDBOX_HIDDEN)
        .filter(|folder| stores.contains(&Path::new(folder)) || holds_state(Path::new(folder)));
    let visible = listed_rules(settings, SANDBOX_VISIBLE).filter(|folder| {
        Path::new(folder)
            .parent()
            .is_some_and(|parent| stores.contains(&parent))
    });
    allowed
        .map(|rule| ("allow", rule))
        .chain(denied.map(|rule| ("deny", rule)))
        .chain(hidden.map(|folder| (SANDBOX_HIDDEN, folder)))
        .chain(visible.map(|folder| (SANDBOX_VISIBLE, folder)))
        .collect()
}

/// Whether a rule, such as one that Claude Code saved for a command, leads into `folder`.
fn mentions(rule: &str, folder: &Path) -> bool {
    let Some(home) = home().ok().filter(|home| !home.starts_with(folder)) else {
        return false;
    };
    let from_home = folder
        .strip_prefix(home)
        .ok()
        .map(|rest| format!("~/{}", slashed(rest)));
    let mut spellings = [
        slashed(folder),
        slashed(&real(folder)),
        // Without its first slash, this is also how Git Bash writes a path with a drive.
        rules::pattern(folder)[1..].to_owned(),
    ]
    .into_iter()
    .chain(from_home);
    // A command on Windows may have backslashes, which Claude Code doubles when it saves the rule.
    let with_slashes = cfg!(windows).then(|| rule.replace(r"\\", "/").replace('\\', "/"));
    spellings.any(|path| {
        std::iter::once(rule)
            .chain(with_slashes.as_deref())
            .any(|rule| {
                rule.match_indices(&path)
                    .any(|(at, _)| ends_before(&rule[at + path.len()..]))
            })
    })
}
