//! The line in `.git/info/exclude` that keeps a route out of `git status`.

use super::LocalFile;
use crate::error::Result;
use crate::git::visibility;
use crate::owner::Checkout;
use crate::owner::local_route::is_memroutes;
use crate::plan::Plan;
use crate::store::assignment::Exclusion;

/// Plans the line and returns what was added, unless the line is there already.
pub fn add(local: &LocalFile, plan: &mut Plan) -> Result<Option<Exclusion>> {
    let Some((repo, path)) = &local.seen_by else {
        return Ok(None);
    };
    let file = repo.exclude_file();
    let line = visibility::exclude_line(repo, path);
    let before = plan.read(&file)?;
    let bytes = before.as_deref().unwrap_or_default();
    if visibility::holds_line(bytes, &line) {
        return Ok(None);
    }
    let appended = if bytes.is_empty() || bytes.ends_with(b"\n") {
        format!("{line}\n")
    } else {
        format!("\n{line}\n")
    };
    plan.write(&file, [bytes, appended.as_bytes()].concat())?;
    Ok(Some(Exclusion {
        file,
        appended,
        created_file: before.is_none(),
    }))
}

/// The line of a checkout that has memroute's route and no record, as a copy of a routed one has.
pub fn assumed(checkout: &Checkout) -> Option<Exclusion> {
    // A worktree shares the file with its repo, whose own record says who wrote the line.
    if checkout.is_linked_worktree() || !is_memroutes(&checkout.local_settings()) {
        return None;
    }
    let (repo, path) = LocalFile::of(checkout).seen_by?;
    (!repo.is_jj).then(|| Exclusion {
        file: repo.exclude_file(),
        appended: format!("{}\n", visibility::exclude_line(&repo, &path)),
        created_file: false,
    })
}

/// Plans taking the line out again, also if the user has added others since.
pub fn remove(exclusion: &Exclusion, plan: &mut Plan) -> Result<()> {
    let Some(bytes) = plan.read(&exclusion.file)? else {
        return Ok(());
    };
    let rest = match bytes.strip_suffix(exclusion.appended.as_bytes()) {
        Some(original) => original.to_vec(),
        None => {
            let own_line = exclusion.appended.trim().as_bytes();
            let mut lines: Vec<_> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
            lines.retain(|line| line.trim_ascii_end() != own_line);
            lines.concat()
        }
    };
    if rest.is_empty() && exclusion.created_file {
        plan.remove(&exclusion.file)
    } else {
        plan.write(&exclusion.file, rest)
    }
}
