//! What a user does to files with `ln`, `mv`, `cp`, `rm`, `touch` and `chmod`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::Machine;

impl Machine {
    /// Makes `link` point to the absolute path of `target`.
    pub fn symlink(&self, target: impl AsRef<Path>, link: impl AsRef<Path>) -> PathBuf {
        let (target, link) = (self.path(target), self.with_parents(link));
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, &link).unwrap();
        #[cfg(windows)]
        if target.is_dir() {
            std::os::windows::fs::symlink_dir(target, &link)
        } else {
            std::os::windows::fs::symlink_file(target, &link)
        }
        .expect("links need Developer Mode or an administrator");
        link
    }

    #[track_caller]
    pub fn rename(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// Copies a folder that holds no links.
    pub fn copy(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) {
        let (from, to) = (self.path(from), self.path(to));
        for entry in walkdir::WalkDir::new(&from) {
            let entry = entry.unwrap();
            let copy = to.join(entry.path().strip_prefix(&from).unwrap());
            if entry.file_type().is_dir() {
                self.mkdir(copy);
            } else {
                fs::copy(entry.path(), copy).unwrap();
            }
        }
    }

    /// Removes a file, a link, or a folder with all that is in it, if there is one.
    #[track_caller]
    pub fn remove(&self, path: impl AsRef<Path>) {
        let path = self.path(path);
        // This holds for a link to a folder too, which Windows removes only as a folder.
        if path.is_dir() {
            fs::remove_dir_all(path).unwrap();
        } else if self.exists(&path) {
            fs::remove_file(path).unwrap();
        }
    }

    /// Makes a file look as if it was last changed in 2020.
    pub fn make_old(&self, path: impl AsRef<Path>) {
        set_modified(
            self.path(path),
            UNIX_EPOCH + Duration::from_secs(1_577_836_800),
        );
    }
}

/// Sets the time of the last change of a file or a folder.
#[track_caller]
pub fn set_modified(path: impl AsRef<Path>, time: SystemTime) {
    let mut options = File::options();
    #[cfg(unix)]
    options.read(true);
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;
        use windows_sys::Win32::Storage::FileSystem::{
            FILE_FLAG_BACKUP_SEMANTICS, FILE_WRITE_ATTRIBUTES,
        };

        options
            .access_mode(FILE_WRITE_ATTRIBUTES)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    }
    options.open(path).unwrap().set_modified(time).unwrap();
}

#[cfg(unix)]
pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

#[cfg(unix)]
#[track_caller]
pub fn assert_mode(path: impl AsRef<Path>, mode: u32) {
    let actual = std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap());
    assert_eq!(actual & 0o777, mode);
}

/// Files have no mode on Windows.
#[cfg(windows)]
pub fn set_mode(_path: impl AsRef<Path>, _mode: u32) {}

/// Files have no mode on Windows, so there this asserts only that the file exists.
#[cfg(windows)]
#[track_caller]
pub fn assert_mode(path: impl AsRef<Path>, _mode: u32) {
    assert!(path.as_ref().exists());
}
