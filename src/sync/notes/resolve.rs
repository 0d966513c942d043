//! Settling a clash: two versions of a note that a merge could not join.

use super::edit::edit_index_of;
use crate::error::{Error, Result};
use crate::notes::index::{line_of, retarget, with_line, without};
use crate::notes::layout::split;
use crate::notes::merge::{Clash, clash_of};
use crate::notes::numbered_names;
use crate::plan::{Action, Content, Plan};
use crate::store::{Client, FolderContents};

/// Which of the two versions stays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Original,
    Copy,
    Both,
}

pub fn clashes(client: &Client) -> Result<Vec<Clash>> {
    let mut clashes = Vec::new();
    for copy in FolderContents::list(&client.folder)?.files {
        if let Some(original) = clash_of(&copy) {
            clashes.push(Clash { original, copy });
        }
    }
    Ok(clashes)
}

/// Plans settling the clashes of one note.
pub fn resolve(client: &Client, clashes: &[Clash], keep: Keep) -> Result<Plan> {
    if let (Keep::Copy, [first, _, ..]) = (keep, clashes) {
        let error = Error::new(format!("{} has several copies", first.original));
        return Err(error.hint("name the copy to keep"));
    }
    let mut plan = Plan::default();
    for clash in clashes {
        resolve_one(client, clash, keep, &mut plan)?;
    }
    Ok(plan)
}

fn resolve_one(client: &Client, clash: &Clash, keep: Keep, plan: &mut Plan) -> Result<()> {
    let Clash { original, copy } = clash;
    let copy_file = client.folder.join(copy);
    let content = plan.content(&copy_file)?;
    let has_original = plan.content(&client.folder.join(original))?.is_some();
    let new_path = match keep {
        Keep::Original => None,
        Keep::Both if has_original => Some(free_name(client, original, content.as_ref(), plan)?),
        Keep::Both | Keep::Copy => Some(original.clone()),
    };

    let (_, copy_link) = split(copy);
    if let Some(new_path) = new_path {
        plan.set(&client.folder.join(&new_path), content)?;
        plan.step(
            Action::Rename,
            format!("{copy} of {} to {new_path}", client.name),
        );
        let (_, new_link) = split(&new_path);
        edit_index_of(client, copy, plan, |index| {
            match line_of(index, copy_link) {
                Some(line) if new_path == *original => {
                    let line = retarget(&line, copy_link, new_link);
                    with_line(&without(index, copy_link), new_link, &line)
                }
                _ => retarget(index, copy_link, new_link),
            }
        })?;
    } else {
        plan.step(Action::Remove, format!("{copy} of {}", client.name));
        edit_index_of(client, copy, plan, |index| without(index, copy_link))?;
    }
    plan.remove(&copy_file)
}

/// A name that is unused, or that holds the copy already because an earlier run was killed.
fn free_name(
    client: &Client,
    original: &str,
    copy: Option<&Content>,
    plan: &mut Plan,
) -> Result<String> {
    for name in numbered_names(original) {
        let existing = plan.content(&client.folder.join(&name))?;
        if existing.is_none() || existing.as_ref() == copy {
            return Ok(name);
        }
    }
    Err(Error::new(format!("no name is free for {original}")))
}
