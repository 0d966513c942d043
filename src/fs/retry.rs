//! Retrying a rename or a removal. On Windows they fail for a moment while a virus scanner or an
//! indexer has the file open.

use std::io;
use std::path::Path;
use std::time::Duration;

/// `ERROR_ACCESS_DENIED`, `ERROR_SHARING_VIOLATION` and `ERROR_LOCK_VIOLATION`.
const BUSY_ON_WINDOWS: [i32; 3] = [5, 32, 33];
/// Each pause is twice as long as the last, which makes about a second in all.
const PAUSES: u32 = 10;

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    retry_while_busy(|| std::fs::rename(from, to))
}

pub(super) fn retry_while_busy<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry(
        if cfg!(windows) { &BUSY_ON_WINDOWS } else { &[] },
        std::thread::sleep,
        attempt,
    )
}

fn retry<T>(
    busy: &[i32],
    mut pause: impl FnMut(Duration),
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    for round in 0..PAUSES {
        match attempt() {
            Err(error)
                if error
                    .raw_os_error()
                    .is_some_and(|code| busy.contains(&code)) =>
            {
                pause(Duration::from_millis(1 << round));
            }
            result => return result,
        }
    }
    attempt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The error in the end, and the milliseconds waited, when the attempts fail with these codes.
    fn outcome(codes: impl IntoIterator<Item = i32>) -> (Option<i32>, u128) {
        let mut codes = codes.into_iter();
        let mut waited = 0;
        let attempt = || {
            codes
                .next()
                .map_or(Ok(()), |code| Err(io::Error::from_raw_os_error(code)))
        };
        let result = retry(
            &BUSY_ON_WINDOWS,
            |pause| waited += pause.as_millis(),
            attempt,
        );
        (result.err().and_then(|error| error.raw_os_error()), waited)
    }

    #[test]
    fn only_a_busy_file_is_waited_for_and_not_for_ever() {
        assert_eq!(outcome([32, 5]), (None, 3));
        assert_eq!(outcome([2]), (Some(2), 0));
        assert_eq!(outcome(std::iter::repeat(32)), (Some(32), 1023));
    }
}
