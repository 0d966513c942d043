//! The settings that are the same for every folder. A fault there is one finding, not one a checkout.

use std::path::Path;

use super::keys;
use super::route::{MEMORY_OFF, unusable};
use super::subject::finding_in;
use crate::claude::{Key, Layer, Layers, NEWEST_TESTED, Scope};
use crate::doctor::Severity::{Error, Note};
use crate::doctor::context::Context;
use crate::doctor::{Check, Concern, Finding, Severity};
use crate::fs;
use crate::route::Account;

pub const CHECKS: &[&Check] = &[&OVERRIDE_GLOBAL, &SETTING_GLOBAL, &CLAUDE_UNTESTED];

const OVERRIDE_GLOBAL: Check = Check {
    id: "override-global",
    severity: Error,
    summary: "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE is set for every folder",
    explanation: "From 2.1.251, an override in the shell, in user settings, in `~/.claude.json` or in managed \
        settings beats every route: all clients load and save notes in one folder. On earlier versions it does that \
        for every unrouted repo, and this is a warning until the next update, unless managed settings hold it.\n\n\
        Remove it and restart Claude Code. Then sort the notes in that folder by hand, since they may be anyone's. \
        `--fix` offers to remove it from user settings on a terminal.",
};

const SETTING_GLOBAL: Check = Check {
    id: "setting-global",
    severity: Error,
    summary: "autoMemoryDirectory is set for every folder",
    explanation: "In user settings, `autoMemoryDirectory` pools the notes of all unrouted repos, so a client's new \
        clone loads the notes of others until you assign it. That is a warning. In managed settings it beats every \
        route, which is an error.\n\n\
        Remove the key. `--fix` offers to remove it from user settings on a terminal. memroute never imports a \
        pooled folder by itself.",
};

const CLAUDE_UNTESTED: Check = Check {
    id: "claude-untested",
    severity: Note,
    summary: "this Claude Code is newer than any that memroute was tested with",
    explanation: "Claude Code has changed how it picks its memory folder several times, without notice. memroute \
        judges a newer version by the rules of the newest that it knows.\n\n\
        `memroute verify` asks the installed Claude Code itself, and `memroute doctor --verify` does so in every \
        trusted checkout. Neither costs a token.",
};

/// Where people export variables, from the home folder.
const SHELL_FILES: [&str; 8] = [
    ".zshenv",
    ".zprofile",
    ".zshrc",
    ".bash_profile",
    ".bashrc",
    ".profile",
    ".config/fish/config.fish",
    ".pam_environment",
];

pub fn check(cx: &Context, found: &mut Vec<Finding>) {
    for account in &cx.accounts {
        for layer in &account.surroundings.layers {
            match unusable(cx, layer, Concern::Machine) {
                Some(finding) => found.push(finding),
                None => found.extend(misplaced(cx, account, layer)),
            }
        }
        found.extend(switched_off(cx, account));
    }
    if let Some(version) = cx.judge.version.filter(|version| *version > NEWEST_TESTED) {
        let message =
            format!("Claude Code {version} is newer than {NEWEST_TESTED}, the newest tested");
        let finding = CLAUDE_UNTESTED
            .at(Concern::Machine, &cx.accounts[0].config().dir)
            .says(message);
        found.extend(cx.program.is_none().then(|| {
            finding
                .advise("`memroute verify` asks it in one checkout, and this in all:")
                .run("memroute doctor --verify")
        }));
    }
}

fn misplaced(cx: &Context, account: &Account, layer: &Layer) -> Vec<Finding> {
    let strays = keys::strays(layer, &Concern::Machine).into_iter();
    let mut found: Vec<_> = strays
        .map(|(key, it)| it.mended_by(keys::removal(layer, key.as_str())))
        .collect();
    let is_managed = layer.scope == Scope::Managed;
    let beats_routes = is_managed
        || cx
            .judge
            .versions()
            .iter()
            .any(|it| !it.era().obeys_repo_override);
    for (key, folder) in
        keys::placed(layer).filter(|(key, _)| *key == Key::Override || layer.scope > Scope::Global)
    {
        let check = if key == Key::Override {
            &OVERRIDE_GLOBAL
        } else {
            &SETTING_GLOBAL
        };
        let place = if layer.scope == Scope::Shell {
            " in the shell"
        } else {
            ""
        };
        found.push(match folder.map(|folder| cx.spell(&folder)) {
            None => at_key(account, layer, key, keys::relative(key)),
            Some(folder) if is_managed || (key == Key::Override && beats_routes) => {
                at_key(account, layer, key, check).says(format!(
                    "{key}{place} beats every route, and sends every client's memory to {folder}"
                ))
            }
            Some(folder) => at_key(account, layer, key, check)
                .says(format!(
                    "{key}{place} pools the memory of every unrouted repo in {folder}"
                ))
                .lowered_to(Severity::Warning),
        });
    }
    found
}

fn switched_off(cx: &Context, account: &Account) -> Option<Finding> {
    cx.store.clients().next()?;
    let home = account.config().home.clone();
    let anywhere = Layers {
        surroundings: &account.surroundings,
        start: home.clone(),
        project_root: home,
        own: Vec::new(),
    };
    let resolution = anywhere.resolve(cx.judge.foremost());
    let winner = resolution
        .winner()
        .filter(|_| resolution.folder.is_none())?;
    let place = if winner.layer.scope == Scope::Shell {
        " in the shell"
    } else {
        ""
    };
    let finding = at_key(account, winner.layer, winner.key, &MEMORY_OFF);
    Some(finding.says(format!(
        "{}{place} switches memory off for every client",
        winner.key
    )))
}

fn at_key(account: &Account, layer: &Layer, key: Key, check: &'static Check) -> Finding {
    if layer.scope != Scope::Shell {
        let mut finding = finding_in(layer, &key.pointer(), check, Concern::Machine);
        // Only the variables of that large file are kept, so their lines must be looked up.
        if layer.scope == Scope::Global {
            finding.line = layer.file.as_ref().and_then(|file| line_naming(file, key));
        }
        return finding.mended_by(keys::removal(layer, &key.pointer()));
    }
    let home = &account.config().home;
    let mut files = SHELL_FILES.iter().map(|name| home.join(name));
    let finding = match files.find_map(|file| Some((line_naming(&file, key)?, file))) {
        Some((line, file)) => check
            .at(Concern::Machine, &file)
            .on_line(line)
            .advise("remove that line, and then:"),
        None => check
            .at(Concern::Machine, home)
            .advise("remove it from wherever your shell sets it, and then:"),
    };
    finding.run(format!("unset {key}"))
}

fn line_naming(file: &Path, key: Key) -> Option<usize> {
    let (text, name) = (fs::read_text(file).ok()??, key.to_string());
    Some(
        text.lines()
            .position(|line| line.contains(&name) && !line.trim_start().starts_with('#'))?
            + 1,
    )
}
