//! The line in `info/exclude` that keeps a route out of `git status`.

use super::LocalFile;
use crate::error::Result;
use crate::git::visibility;
use crate::plan::Plan;
use crate::store::assignment::Exclusion;

/// Plans the line, and says what was added, unless it is there.
pub fn add(local: &LocalFile, plan: &mut Plan) -> Result<Option<Exclusion>> {
    let Some((repo, path)) = &local.seen_by else {
        return Ok(None);
    };
    let (file, line) = (repo.exclude_file(), visibility::exclude_line(repo, path));
    let before = plan.read(&file)?;
    let bytes = before.as_deref().unwrap_or_default();
    if bytes
        .split(|byte| *byte == b'\n')
        .any(|it| it.trim_ascii_end() == line.as_bytes())
    {
        return Ok(None);
    }
    let appended = format!(
        "{}{line}\n",
        if bytes.last().is_some_and(|last| *last != b'\n') {
            "\n"
        } else {
            ""
        }
    );
    plan.write(&file, [bytes, appended.as_bytes()].concat())?;
    Ok(Some(Exclusion {
        file,
        appended,
        created_file: before.is_none(),
    }))
}

pub fn remove(exclusion: &Exclusion, plan: &mut Plan) -> Result<()> {
    let Some(bytes) = plan.read(&exclusion.file)? else {
        return Ok(());
    };
    let rest = bytes
        .strip_suffix(exclusion.appended.as_bytes())
        .map(<[u8]>::to_vec)
        .unwrap_or_else(|| {
            let lines = bytes.split_inclusive(|byte| *byte == b'\n');
            lines
                .filter(|line| line.trim_ascii_end() != exclusion.appended.trim().as_bytes())
                .flatten()
                .copied()
                .collect()
        });
    if rest.is_empty() && exclusion.created_file {
        plan.remove(&exclusion.file)
    } else {
        plan.write(&exclusion.file, rest)
    }
}
