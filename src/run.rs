//! Starting Claude Code with a checkout's route, whatever its settings files hold.
//!
//! The route goes into a file of memroute's own, which `--settings` names. The override is also set
//! in the environment, because old versions of Claude Code obey nothing else when interactive.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::claude::{Config, OVERRIDE, RUN_MARK, Settings};
use crate::error::{Context, Error, Result};
use crate::fs::{self, Digest};
use crate::owner::{Checkout, Ownership};
use crate::route::Route;
use crate::store::{Client, State, Store, inventory};

const SETTINGS_FLAG: &str = "--settings";

/// The command that starts Claude Code in `folder` with these arguments.
pub fn command(state: &State, folder: &Path, arguments: &[OsString]) -> Result<Command> {
    let program = which::which("claude").map_err(|_| {
        Error::new("there is no `claude` on PATH").hint("install Claude Code, or add it to PATH")
    })?;
    let mut command = Command::new(program);
    let store = Store::open(state)?;
    let ownership = Ownership::of(&store, &Checkout::containing(folder))?;
    let Some(client) = ownership.client() else {
        // A shell that another `memroute run` started has that checkout's route in its environment.
        if std::env::var_os(RUN_MARK).is_some() {
            command.env_remove(RUN_MARK).env_remove(OVERRIDE);
        }
        command.args(arguments);
        return Ok(command);
    };

    let guards = ownership.assignment().is_none_or(|record| record.guards);
    let (mut settings, other_arguments) = take_settings(arguments)?;
    merge(
        &mut settings,
        Route::to(&store, &client.id, guards)?.settings()?,
    );
    fs::create_private_dir(&client.folder)?;
    if let Some(dir) = state.login(&client.id)?.config_dir {
        Config::in_folder(&dir)?.select_for(&mut command);
    }
    command
        .arg(SETTINGS_FLAG)
        .arg(save_settings(state, client, &settings)?)
        .args(other_arguments)
        .env(OVERRIDE, &client.folder)
        .env(RUN_MARK, "1");
    Ok(command)
}

/// Claude Code obeys only the last `--settings`, so the user's must be merged with the route.
/// Returns those settings and the other arguments.
fn take_settings(arguments: &[OsString]) -> Result<(Value, Vec<&OsString>)> {
    let mut settings = Value::Null;
    let mut others = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let text = argument.to_str().unwrap_or_default();
        if text == "--" {
            others.push(argument);
            others.extend(arguments.by_ref());
        } else if text == SETTINGS_FLAG {
            let value = arguments
                .next()
                .ok_or_else(|| Error::new("--settings needs a value"))?;
            settings = read_settings(value)?;
        } else if let Some(value) = text.strip_prefix("--settings=") {
            settings = read_settings(value.as_ref())?;
        } else {
            others.push(argument);
        }
    }
    Ok((settings, others))
}

/// The value of `--settings` is JSON, or the path of a file.
fn read_settings(value: &OsStr) -> Result<Value> {
    let text = value.to_string_lossy();
    let (name, bytes) = if text.trim_start().starts_with('{') {
        (Path::new(SETTINGS_FLAG), text.as_bytes().to_vec())
    } else {
        let file = Path::new(value);
        (
            file,
            fs::read(file)?
                .ok_or("there is no such file")
                .cannot("read", file)?,
        )
    };
    // One wrong value would make Claude Code ignore the route too.
    Ok(Settings::editable(name, Some(&bytes))?.value().clone())
}

/// Adds `route` to `settings`. Lists are joined, and otherwise the route wins.
fn merge(settings: &mut Value, route: Value) {
    match (settings, route) {
        (Value::Object(settings), Value::Object(route)) => {
            for (key, value) in route {
                merge(settings.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(settings), Value::Array(route)) => settings.extend(route),
        (settings, route) => *settings = route,
    }
}

/// The file is named after its content, so that it never changes under a running Claude Code.
fn save_settings(state: &State, client: &Client, settings: &Value) -> Result<PathBuf> {
    let text = format!("{settings:#}\n");
    let folder = state.client_path(inventory::RUN_SETTINGS, &client.id);
    let file = folder.join(format!("{:.16}.json", Digest::of(&text)));
    if fs::read(&file)?.as_deref() != Some(text.as_bytes()) {
        fs::write(&file, text.as_bytes())?;
    }
    Ok(file)
}

/// Becomes the command, as far as the system allows.
pub fn hand_over(mut command: Command) -> Result<std::convert::Infallible> {
    crate::process::hand_over(&mut command).cannot("run", Path::new(command.get_program()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_users_settings_are_kept_and_the_route_wins() {
        let own = r#"--settings={"model":"opus","autoMemoryDirectory":"/x","permissions":{"deny":["A"]}}"#;
        let arguments = ["-p", own, "--", "--settings"].map(OsString::from);
        let (mut settings, others) = take_settings(&arguments).unwrap();
        assert_eq!(others, ["-p", "--", "--settings"]);
        merge(
            &mut settings,
            json!({ "autoMemoryDirectory": "/acme", "permissions": { "deny": ["B"] } }),
        );
        assert_eq!(
            settings,
            json!({ "model": "opus", "autoMemoryDirectory": "/acme", "permissions": { "deny": ["A", "B"] } })
        );
    }
}
