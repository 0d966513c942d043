//! Replacing a file that another program may be saving.
//!
//! A check followed by a rename would overwrite a save that lands in between. So nothing here
//! overwrites: the live file trades places with a private slot, where the caller can look at it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::TempPath;

use super::retry::retry_while_busy;
use super::{if_present, rename};

/// Gives each path what the other held, where either may hold nothing. Both must be on one disk.
///
/// If the live file appears at the wrong moment nothing is traded, so look at both afterwards.
pub fn trade(slot: &Path, live: &Path) -> io::Result<()> {
    if !slot.try_exists()? {
        return if_present(rename(live, slot)).map(drop);
    }
    match exchange(slot, live) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            move_unless_taken(slot, live).map(drop)
        }
        Err(error) if error.kind() == ErrorKind::Unsupported => exchange_in_steps(slot, live),
        other => other,
    }
}

/// Puts `draft` in the place of a file that only memroute writes. Unlike a rename, it does not wait for the disk.
pub fn supersede(draft: &Path, file: &Path) -> io::Result<()> {
    match file.is_file() && exchange(draft, file).is_ok() {
        true => fs::remove_file(draft),
        false => rename(draft, file),
    }
}

/// Completes or takes back a trade that a kill cut short. Call it before looking at the slot.
pub fn recover(slot: &Path, live: &Path) -> io::Result<()> {
    let aside = slot.with_extension("aside");
    match (aside.try_exists()?, slot.try_exists()?) {
        (false, _) => Ok(()),
        (true, false) => rename(&aside, slot),
        (true, true) if move_unless_taken(&aside, live)? => Ok(()),
        // A later save holds the name, and would have replaced this one in any case.
        (true, true) => fs::remove_file(aside),
    }
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
pub(super) fn exchange(slot: &Path, live: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    match renameat_with(CWD, slot, CWD, live, RenameFlags::EXCHANGE) {
        Err(Errno::NOTSUP | Errno::INVAL) => Err(ErrorKind::Unsupported.into()),
        other => Ok(other?),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub(super) fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// For disks that cannot exchange two names at once. The live file is absent for a moment.
fn exchange_in_steps(slot: &Path, live: &Path) -> io::Result<()> {
    if_present(rename(live, &slot.with_extension("aside")))?;
    let moved = move_unless_taken(slot, live);
    recover(slot, live)?;
    moved.map(drop)
}

pub(super) fn move_unless_taken(from: &Path, to: &Path) -> io::Result<bool> {
    retry_while_busy(|| {
        let mut source = TempPath::try_from_path(from)?;
        source.disable_cleanup(true);
        match source.persist_noclobber(to) {
            Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => other.map(|()| true).map_err(|refusal| refusal.error),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    type Contents = [Option<&'static str>; 3];

    /// Runs `step` on a slot, its aside and a live file, and asserts what the three hold afterwards.
    fn check(before: Contents, step: fn(&Path, &Path) -> io::Result<()>, after: Contents) {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["0.slot", "0.aside", "note.md"].map(|name| folder.path().join(name));
        for (path, content) in paths.iter().zip(before) {
            content
                .into_iter()
                .for_each(|content| fs::write(path, content).unwrap());
        }
        step(&paths[0], &paths[2]).unwrap();
        assert_eq!(
            paths.map(|path| fs::read_to_string(path).ok()),
            after.map(|it| it.map(String::from))
        );
    }

    #[test]
    fn a_trade_keeps_both_sides() {
        for step in [trade, exchange_in_steps] {
            check(
                [Some("new"), None, Some("old")],
                step,
                [Some("old"), None, Some("new")],
            );
            check([Some("new"), None, None], step, [None, None, Some("new")]);
        }
        check([None, None, Some("old")], trade, [Some("old"), None, None]);
        check([None, None, None], trade, [None, None, None]);
    }

    #[test]
    fn a_trade_cut_short_is_completed_or_taken_back() {
        check(
            [Some("new"), Some("old"), None],
            recover,
            [Some("new"), None, Some("old")],
        );
        check(
            [None, Some("old"), Some("new")],
            recover,
            [Some("old"), None, Some("new")],
        );
        check(
            [Some("new"), Some("old"), Some("saved")],
            recover,
            [Some("new"), None, Some("saved")],
        );
    }
}
