//! Settling two versions of a note.

use super::edit_index;
use crate::error::{Error, Result};
use crate::notes::index::{line_of, retarget, with_line, without};
use crate::notes::merge::{Clash, clash_of};
use crate::notes::numbered_names;
use crate::plan::{Action, Content, Plan};
use crate::store::Client;
use crate::sync::folder::Scan;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Original,
    Copy,
    Both,
}

pub fn clashes(client: &Client) -> Result<Vec<Clash>> {
    let paths = Scan::of(&client.folder)?.files.into_iter();
    Ok(paths
        .filter_map(|(copy, _)| {
            Some(Clash {
                original: clash_of(&copy)?,
                copy,
            })
        })
        .collect())
}

pub fn resolve(client: &Client, clashes: &[Clash], keep: Keep) -> Result<Plan> {
    if let (Keep::Copy, [first, _, ..]) = (keep, clashes) {
        return Err(Error::new(format!("{} has several copies", first.original))
            .hint("name the copy to keep"));
    }
    let mut plan = Plan::default();
    for Clash { original, copy } in clashes {
        let (file, name) = (client.folder.join(copy), &client.name);
        let content = plan.content(&file)?;
        let has_original = plan.content(&client.folder.join(original))?.is_some();
        let new_name = match keep {
            Keep::Original => None,
            Keep::Both if has_original => Some(free_name(client, original, &content, &mut plan)?),
            Keep::Both | Keep::Copy => Some(original.clone()),
        };
        match &new_name {
            Some(new_name) => {
                plan.set(&client.folder.join(new_name), content)?;
                plan.step(Action::Rename, format!("{copy} of {name} to {new_name}"));
            }
            None => plan.step(Action::Remove, format!("{copy} of {name}")),
        }
        edit_index(client, &mut plan, |index| {
            match (&new_name, line_of(index, copy)) {
                (Some(name), Some(line)) if name == original => with_line(
                    &without(index, copy),
                    original,
                    &retarget(&line, copy, original),
                ),
                (Some(name), _) => retarget(index, copy, name),
                (None, _) => without(index, copy),
            }
        })?;
        plan.remove(&file)?;
    }
    Ok(plan)
}

/// A run that was killed may have written the copy under its new name already.
fn free_name(
    client: &Client,
    original: &str,
    copy: &Option<Content>,
    plan: &mut Plan,
) -> Result<String> {
    for name in numbered_names(original) {
        let held = plan.content(&client.folder.join(&name))?;
        if held.is_none() || held == *copy {
            return Ok(name);
        }
    }
    Err(Error::new(format!("no name is free for {original}")))
}
