//! The folders in which programs keep a user's data and caches.
//!
//! They come from the environment on every system, as Claude Code's own do, so that the two agree
//! in a shell that has moved them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::path::home;
use crate::error::Result;

/// A variable that may name a folder, and the folder below the home that it stands in for.
struct Location {
    variable: Option<&'static str>,
    below_home: &'static [&'static str],
}

const LOCAL_APP_DATA: Location = Location {
    variable: Some("LOCALAPPDATA"),
    below_home: &["AppData", "Local"],
};

const DATA: Location = if cfg!(windows) {
    LOCAL_APP_DATA
} else if cfg!(target_os = "macos") {
    Location {
        variable: None,
        below_home: &["Library", "Application Support"],
    }
} else {
    Location {
        variable: Some("XDG_DATA_HOME"),
        below_home: &[".local", "share"],
    }
};

const CACHE: Location = if cfg!(windows) {
    LOCAL_APP_DATA
} else if cfg!(target_os = "macos") {
    Location {
        variable: None,
        below_home: &["Library", "Caches"],
    }
} else {
    Location {
        variable: Some("XDG_CACHE_HOME"),
        below_home: &[".cache"],
    }
};

impl Location {
    /// A relative value is ignored, since it would name another folder from each checkout.
    fn find(&self, home: &Path, read: impl Fn(&'static str) -> Option<OsString>) -> PathBuf {
        match self.variable.and_then(read).map(PathBuf::from) {
            Some(chosen) if chosen.is_absolute() => chosen,
            _ => home.join(PathBuf::from_iter(self.below_home)),
        }
    }
}

/// The folder for data that stays on this machine.
pub fn data() -> Result<PathBuf> {
    Ok(DATA.find(home()?, std::env::var_os))
}

pub fn cache() -> Result<PathBuf> {
    Ok(CACHE.find(home()?, std::env::var_os))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_absolute_value_is_obeyed_and_otherwise_the_home_decides() {
        let (home, moved) = (Path::new("/me"), std::env::temp_dir());
        let with = |value: Option<&Path>| {
            let read = |name| value.filter(|_| name == "LOCALAPPDATA").map(OsString::from);
            LOCAL_APP_DATA.find(home, read)
        };
        assert_eq!(with(Some(&moved)), moved);
        for ignored in [None, Some(Path::new("")), Some(Path::new("data"))] {
            assert_eq!(with(ignored), home.join("AppData/Local"));
        }
    }
}
