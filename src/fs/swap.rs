//! Moving a file into place while another program may be saving to that place.
//!
//! A check followed by a rename would overwrite a save that lands in between. So the live file
//! trades places with a private *slot*, where the caller can look at what was displaced.
//!
//! A disk that cannot exchange two names does it in steps, through a third name, the *aside*. A
//! disk that cannot even rename without replacing leaves only the check and the rename.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::TempPath;

use super::retry::retry_while_busy;
use super::{if_present, rename};

/// The extension of the aside of [`trade_if`]. It lies beside the live file, so it must look
/// temporary to sync.
pub(super) const DRAFT_ASIDE: &str = "aside.tmp";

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

/// Trades a slot for a live file that holds `expected`, and returns whether it did. On a disk
/// that can exchange names the live file is never absent, so Claude Code can always read it.
pub(super) fn trade_if(slot: &Path, live: &Path, expected: &[u8]) -> io::Result<bool> {
    let mut placed = fs::read(slot)?;
    match exchange(slot, live) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            let aside = slot.with_extension(DRAFT_ASIDE);
            return replace_in_steps([slot, &aside, live], |file| Ok(fs::read(file)? == expected));
        }
        Err(error) => return Err(error),
    }
    let mut displaced = fs::read(slot)?;
    if displaced == expected {
        return Ok(true);
    }
    // Put the displaced save back. If that displaces a later save, put that one back too.
    while if_present(exchange(slot, live))?.is_some() {
        let next = fs::read(slot)?;
        if next == placed {
            break;
        }
        placed = std::mem::replace(&mut displaced, next);
    }
    Ok(false)
}

/// Replaces a live file that `is_expected` accepts, on a disk that cannot exchange two names, such
/// as any under Windows. The file is judged as the aside, where no save can reach it any more.
fn replace_in_steps(
    [slot, aside, live]: [&Path; 3],
    is_expected: impl Fn(&Path) -> io::Result<bool>,
) -> io::Result<bool> {
    if if_present(rename(live, aside))?.is_none() {
        return Ok(false);
    }
    let replaced = match is_expected(aside) {
        Ok(true) => move_unless_taken(slot, live),
        other => other,
    };
    put_back(aside, live)?;
    replaced
}

/// Gives the aside its live name again. If a later file has that name, it would have replaced the
/// aside in any case, and the aside is removed.
pub(super) fn put_back(aside: &Path, live: &Path) -> io::Result<()> {
    if move_unless_taken(aside, live)? {
        return Ok(());
    }
    retry_while_busy(|| fs::remove_file(aside))
}

/// Completes or takes back a trade that a kill cut short. Call it before looking at the slot.
pub fn recover(slot: &Path, live: &Path) -> io::Result<()> {
    let aside = slot.with_extension("aside");
    if !aside.try_exists()? {
        return Ok(());
    }
    if !slot.try_exists()? {
        return rename(&aside, slot);
    }
    put_back(&aside, live)
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn exchange(slot: &Path, live: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    use rustix::io::Errno;
    match renameat_with(CWD, slot, CWD, live, RenameFlags::EXCHANGE) {
        Err(Errno::NOTSUP | Errno::INVAL | Errno::NOSYS) => Err(ErrorKind::Unsupported.into()),
        other => Ok(other?),
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// For disks that cannot exchange two names at once. The live file is absent for a moment.
fn exchange_in_steps(slot: &Path, live: &Path) -> io::Result<()> {
    if_present(rename(live, &slot.with_extension("aside")))?;
    let moved = move_unless_taken(slot, live);
    recover(slot, live)?;
    moved.map(drop)
}

/// Renames a file unless the new name is in use. Returns whether it did.
pub(super) fn move_unless_taken(from: &Path, to: &Path) -> io::Result<bool> {
    let moved = retry_while_busy(|| {
        let mut source = TempPath::try_from_path(from)?;
        source.disable_cleanup(true);
        // This is a no-replace rename, or else a hard link and a removal.
        source.persist_noclobber(to).map_err(|failed| failed.error)
    });
    match moved {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        // Disks that have neither report it with many different errors. If the error has another
        // cause, the plain rename fails too.
        Err(_) if if_present(to.symlink_metadata())?.is_some() => Ok(false),
        Err(_) => rename(from, to).map(|()| true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Contents = [Option<&'static str>; 3];

    /// Runs `step` on a slot, its aside and a live file, and asserts what the three hold afterwards.
    fn check(before: Contents, step: impl Fn(&Path, &Path) -> io::Result<()>, after: Contents) {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["0.slot", "0.aside", "note.md"].map(|name| folder.path().join(name));
        for (path, content) in paths.iter().zip(before) {
            if let Some(content) = content {
                fs::write(path, content).unwrap();
            }
        }
        step(&paths[0], &paths[2]).unwrap();
        assert_eq!(
            paths.map(|path| fs::read_to_string(path).ok()),
            after.map(|content| content.map(String::from))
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
    fn a_replacement_in_steps_never_overwrites_a_save() {
        // It gets the live path, so that it can save in the instant after the check.
        type Check = fn(&Path) -> io::Result<bool>;
        let before = [Some("new"), None, Some("old")];
        let cases: [(Check, Option<bool>, Contents); 4] = [
            (|_| Ok(true), Some(true), [None, None, Some("new")]),
            (|_| Ok(false), Some(false), before),
            (|_| Err(ErrorKind::Other.into()), None, before),
            (
                |live| fs::write(live, "saved").map(|()| true),
                Some(false),
                [Some("new"), None, Some("saved")],
            ),
        ];
        for (is_expected, answer, after) in cases {
            let step = |slot: &Path, live: &Path| {
                let paths = [slot, &slot.with_extension("aside"), live];
                assert_eq!(replace_in_steps(paths, |_| is_expected(live)).ok(), answer);
                Ok(())
            };
            check(before, step, after);
        }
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
