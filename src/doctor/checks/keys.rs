//! The two keys, where a checkout's files hold them in a way that does not work.

use std::path::{Path, PathBuf};

use json_patch::jsonptr::PointerBuf;
use serde_json::Value;
use walkdir::WalkDir;

use super::subject::{Subject, finding_in, settings};
use crate::claude::{Key, Layer, OVERRIDE, SETTING, Scope};
use crate::doctor::Severity::{Error, Warning};
use crate::doctor::finding::Remedy;
use crate::doctor::fix::Edit;
use crate::doctor::survey::Site;
use crate::doctor::{Advice, Check, Concern, Finding, Fix};
use crate::fs::path::{argument, home, real, show};
use crate::notes::INDEX_FILE;
use crate::route::destinations;

pub const CHECKS: &[&Check] = &[
    &SETTING_ALONE,
    &OVERRIDE_ALONE,
    &KEYS_DIFFER,
    &SETTING_RELATIVE,
    &OVERRIDE_RELATIVE,
    &SETTING_NESTED,
    &OVERRIDE_OUTSIDE_ENV,
    &KEY_CASE,
    &SETTING_COMMITTED,
    &OVERRIDE_COMMITTED,
    &KEY_IN_SUBFOLDER,
    &TILDE_FOLDER,
];

const SETTING_ALONE: Check = Check {
    id: "setting-alone",
    severity: Error,
    summary: "autoMemoryDirectory is alone, and Claude Code up to 2.1.156 ignores it here",
    explanation: "Up to 2.1.156, Claude Code ignores `autoMemoryDirectory` in a repo's settings, without a word, and \
        keeps memory in the default folder. Only a file with both keys routes on every version.\n\n\
        `--fix` completes the route of an assigned checkout. For any other, `memroute assign` takes the route over.",
};

const OVERRIDE_ALONE: Check = Check {
    id: "override-alone",
    severity: Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE is alone, and Claude Code ignores it here from 2.1.251",
    explanation: "The usual advice was to set `CLAUDE_COWORK_MEMORY_PATH_OVERRIDE` in the local file. From 2.1.251, \
        Claude Code ignores it there, without a word: the old notes no longer load, and new ones go to the default \
        folder.\n\n\
        `--fix` completes the route of an assigned checkout. For any other, `memroute assign` takes over the route, \
        its folder and the notes that were stranded since.",
};

const KEYS_DIFFER: Check = Check {
    id: "keys-differ",
    severity: Error,
    summary: "autoMemoryDirectory and CLAUDE_COWORK_MEMORY_PATH_OVERRIDE name different folders",
    explanation: "Up to 2.1.250 the override wins, and from 2.1.251 the setting does. With two folders, an update of \
        Claude Code switches the checkout's memory, and a terminal and an editor may each use another.\n\n\
        `--fix` points both keys of an assigned checkout at its client.",
};

const SETTING_RELATIVE: Check = Check {
    id: "setting-relative",
    severity: Error,
    summary: "autoMemoryDirectory is not an absolute path, so Claude Code ignores it",
    explanation: "`autoMemoryDirectory` must be an absolute path, or start with `~/`. With any other value, memory \
        goes to the default folder.\n\n\
        `--fix` writes the client's folder into the route of an assigned checkout.",
};

const OVERRIDE_RELATIVE: Check = Check {
    id: "override-relative",
    severity: Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE is not an absolute path, so Claude Code ignores it",
    explanation: "`CLAUDE_COWORK_MEMORY_PATH_OVERRIDE` must be an absolute path. Nothing expands `~` or `$HOME` in a \
        settings file, and unlike `autoMemoryDirectory`, the override may not start with `~/`.\n\n\
        `--fix` writes the client's folder into the route of an assigned checkout.",
};

const SETTING_NESTED: Check = Check {
    id: "setting-nested",
    severity: Error,
    summary: "autoMemoryDirectory counts only at the top level of the file",
    explanation: "Inside `env` or `permissions`, `autoMemoryDirectory` is an unknown key, which Claude Code passes \
        over without a word.\n\n\
        `--fix` removes it from the local file of an assigned checkout, and writes the route.",
};

const OVERRIDE_OUTSIDE_ENV: Check = Check {
    id: "override-outside-env",
    severity: Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE counts only inside `env`",
    explanation: "The override is an environment variable. At the top level of a settings file it is an unknown key, \
        which Claude Code passes over without a word.\n\n\
        `--fix` removes it from the local file of an assigned checkout, and writes the route.",
};

const KEY_CASE: Check = Check {
    id: "key-case",
    severity: Error,
    summary: "a memory key is in the wrong letter case, so Claude Code ignores it",
    explanation: "Keys are matched letter for letter: `AutoMemoryDirectory` is an unknown key, which Claude Code \
        passes over without a word.\n\n\
        `--fix` removes it from the local file of an assigned checkout, and writes the route.",
};

const SETTING_COMMITTED: Check = Check {
    id: "setting-committed",
    severity: Error,
    summary: "autoMemoryDirectory is in the shared settings: dead up to 2.1.156, and later it redirects everyone who \
        clones the repo",
    explanation: "`.claude/settings.json` is meant to be committed. A folder named there shows your layout, and \
        perhaps a client's name, to everyone who has the repo, and from 2.1.157 it sends their memory to that path \
        too. It is a warning where the local file's route beats it.\n\n\
        Remove the key, and route the checkout with `memroute assign`. `--fix` offers the removal on a terminal.",
};

const OVERRIDE_COMMITTED: Check = Check {
    id: "override-committed",
    severity: Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE is in the shared settings: dead from 2.1.251, and before that it \
        redirects everyone who clones the repo",
    explanation: "`.claude/settings.json` is meant to be committed. A folder named there shows your layout, and \
        perhaps a client's name, to everyone who has the repo, and up to 2.1.250 it sends their memory to that path \
        too. It is a warning where the local file's route beats it.\n\n\
        Remove the key, and route the checkout with `memroute assign`. `--fix` offers the removal on a terminal.",
};

const KEY_IN_SUBFOLDER: Check = Check {
    id: "key-in-subfolder",
    severity: Warning,
    summary: "a subfolder names a memory folder of its own",
    explanation: "A subfolder's settings count only when Claude Code starts in that very folder. From 2.1.211 the \
        route at the repo's root beats them, and before that they beat it. So where memory goes depends on the \
        version and on where you happen to start. A subfolder that repeats the root's folder is fine.\n\n\
        Remove the key, and route the repo with `memroute assign`. `--fix` offers the removal on a terminal.",
};

const TILDE_FOLDER: Check = Check {
    id: "tilde-folder",
    severity: Warning,
    summary: "the checkout holds a folder that is literally called `~`",
    explanation: "A path that starts with `~` and that nothing expanded makes such a folder. It may hold notes that \
        were meant for your home folder, and git may commit them.\n\n\
        Import any notes, then remove it by its full path. Never type `rm -r ~`, which is your home.",
};

/// Whether someone meant these settings to route memory, however they went about it.
pub fn has_any(settings: &Value) -> bool {
    spellings(settings).next().is_some()
}

/// Each key that is one of the two but for its case, by the object that holds it.
fn spellings(settings: &Value) -> impl Iterator<Item = (Option<&'static str>, &str, Key)> {
    [None, Some("env"), Some("permissions")]
        .into_iter()
        .flat_map(move |parent| {
            let names = parent
                .map_or(settings, |parent| &settings[parent])
                .as_object()
                .into_iter()
                .flatten();
            names.filter_map(move |(name, _)| {
                let mut keys = [(SETTING, Key::Setting), (OVERRIDE, Key::Override)].into_iter();
                keys.find(|(known, _)| name.eq_ignore_ascii_case(known))
                    .map(|(_, key)| (parent, name.as_str(), key))
            })
        })
}

/// The keys that Claude Code does not recognise, in any file.
pub fn strays(layer: &Layer, concern: &Concern) -> Vec<(PointerBuf, Finding)> {
    let stray = |(parent, name, key): (Option<&str>, &str, Key)| {
        let (check, message) = match (key, parent) {
            (Key::Setting, Some(parent)) => (
                &SETTING_NESTED,
                format!("{name} is inside `{parent}`, where it does nothing"),
            ),
            (Key::Override, None | Some("permissions")) => {
                (&OVERRIDE_OUTSIDE_ENV, OVERRIDE_OUTSIDE_ENV.summary.into())
            }
            _ if name != SETTING && name != OVERRIDE => {
                (&KEY_CASE, format!("{name} does nothing: the key is {key}"))
            }
            _ => return None,
        };
        let pointer = PointerBuf::from_tokens(parent.into_iter().chain([name]));
        let finding = finding_in(layer, pointer.as_str(), check, concern.clone()).says(message);
        Some((pointer, finding))
    };
    spellings(settings(layer)).filter_map(stray).collect()
}

/// The keys that are in their right place, with the folder that each names if Claude Code accepts it.
pub fn placed(layer: &Layer) -> impl Iterator<Item = (Key, Option<PathBuf>)> {
    [Key::Setting, Key::Override].into_iter().filter_map(|key| {
        let value = layer
            .get(&key.pointer())
            .filter(|value| !value.is_null() && *value != "")?;
        Some((
            key,
            value
                .as_str()
                .and_then(|value| key.folder(value.trim(), home().ok()?)),
        ))
    })
}

pub fn relative(key: Key) -> &'static Check {
    if key == Key::Setting {
        &SETTING_RELATIVE
    } else {
        &OVERRIDE_RELATIVE
    }
}

/// Taking a key out of a file that is not memroute's to edit unasked.
pub fn removal(layer: &Layer, pointer: &str) -> Remedy {
    let offer = |(file, key): (&Path, PointerBuf)| {
        let name = key.last()?.decoded().into_owned();
        Some(Fix::offered(
            format!("Remove {name} from {}?", show(file)),
            Edit::RemoveKey(file.to_owned(), key),
        ))
    };
    let editable = layer
        .file
        .as_deref()
        .filter(|_| !matches!(layer.scope, Scope::Global | Scope::Managed));
    let fix = editable
        .zip(PointerBuf::parse(pointer).ok())
        .and_then(offer);
    let deed = match layer.scope {
        Scope::Managed => "ask whoever manages this machine to remove the key",
        _ => "remove the key; `memroute assign` routes a checkout properly",
    };
    Remedy {
        fix,
        advice: vec![Advice::Do(deed.into())],
    }
}

/// Keys of the local file that Claude Code does not recognise.
pub fn local_strays(subject: &Subject, found: &mut Vec<Finding>) {
    for (pointer, finding) in strays(subject.local(), &subject.concern()) {
        let Remedy { fix, advice } = subject.remedy();
        let fix = fix.map(|fix| fix.after(Edit::RemoveKey(subject.checkout.local_file(), pointer)));
        found.push(finding.mended_by(Remedy { fix, advice }));
    }
}

/// The first reason why the two keys of the local file do not route on the installed Claude Code.
pub fn flaw(subject: &Subject) -> Option<Finding> {
    let keys: Vec<_> = placed(subject.local()).collect();
    let is_dead = |key: Key| {
        let mut eras = subject
            .cx
            .judge
            .versions()
            .into_iter()
            .map(|version| version.era());
        eras.any(|era| {
            !if key == Key::Setting {
                era.obeys_repo_setting
            } else {
                era.obeys_repo_override
            }
        })
    };
    match &keys[..] {
        [(key, None), ..] | [_, (key, None)] => {
            Some(subject.in_route(relative(*key), &key.pointer()))
        }
        [(key, Some(one)), (_, Some(other))] if one != other && real(one) != real(other) => {
            let (one, other) = (subject.cx.spell(one), subject.cx.spell(other));
            let message = format!("{SETTING} names {one}, but {OVERRIDE} names {other}");
            Some(subject.in_route(&KEYS_DIFFER, &key.pointer()).says(message))
        }
        [(key, _)] if is_dead(*key) => Some(subject.in_route(
            if *key == Key::Setting {
                &SETTING_ALONE
            } else {
                &OVERRIDE_ALONE
            },
            &key.pointer(),
        )),
        _ => None,
    }
}

/// The shared file, the subfolders' files, and what a key once left behind.
pub fn outside_local_file(subject: &Subject, site: &Site, found: &mut Vec<Finding>) {
    for layer in subject
        .own_layers()
        .filter(|layer| layer.scope == Scope::Project)
    {
        in_foreign_file(subject, layer, found, |key, _| {
            let check = if key == Key::Setting {
                &SETTING_COMMITTED
            } else {
                &OVERRIDE_COMMITTED
            };
            let finding = finding_in(layer, &key.pointer(), check, subject.concern());
            Some(if subject.is_assigned() {
                finding.lowered_to(Warning)
            } else {
                finding
            })
        });
    }
    for subfolder in &site.subfolders {
        let layers = subject.layers.surroundings.at(subfolder);
        let client = subject
            .standing
            .client()
            .map(|client| client.folder.clone());
        let wanted: Vec<PathBuf> = client
            .into_iter()
            .chain(destinations(subject.settings()))
            .take(1)
            .collect();
        for layer in layers
            .own
            .iter()
            .filter(|layer| layer.scope != Scope::MainLocal)
        {
            in_foreign_file(subject, layer, found, |key, folder| {
                let is_same =
                    |folder: &PathBuf| wanted.iter().any(|wanted| real(wanted) == real(folder));
                let is_harmless =
                    layer.scope == Scope::Local && folder.as_ref().is_some_and(is_same);
                let finding =
                    finding_in(layer, &key.pointer(), &KEY_IN_SUBFOLDER, subject.concern());
                (!is_harmless).then(|| {
                    finding.says(format!("{key} in a subfolder counts only on some starts"))
                })
            });
        }
    }
    found.extend(site.tildes.iter().map(|folder| tilde(subject, folder)));
}

fn in_foreign_file(
    subject: &Subject,
    layer: &Layer,
    found: &mut Vec<Finding>,
    judge: impl Fn(Key, Option<PathBuf>) -> Option<Finding>,
) {
    if !has_any(settings(layer)) {
        return;
    }
    let misplaced =
        placed(layer).filter_map(|(key, folder)| Some((key.pointer(), judge(key, folder)?)));
    let strays = strays(layer, &subject.concern())
        .into_iter()
        .map(|(pointer, it)| (pointer.to_string(), it));
    found.extend(
        misplaced
            .chain(strays)
            .map(|(pointer, finding)| finding.mended_by(removal(layer, &pointer))),
    );
}

fn tilde(subject: &Subject, folder: &Path) -> Finding {
    let finding = TILDE_FOLDER.at(subject.concern(), folder);
    let index = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .find(|it| it.file_name() == INDEX_FILE);
    match index.as_ref().and_then(|index| index.path().parent()) {
        Some(notes) => finding
            .advise("it holds notes: import them, then remove it by its full path")
            .run(format!("memroute notes import {} CLIENT", argument(notes))),
        None => finding.advise("look inside, then remove it by its full path"),
    }
}
