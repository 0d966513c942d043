//! Telling whether a checkout is mounted into a container. Paths inside the container mean nothing
//! on the host, and the other way round.

use std::path::Path;

use super::Call;
use crate::fs::Disk;
use crate::fs::path::{home, show};
use crate::sync;

/// Set by the tools that open a host's folder in a container.
const DEVCONTAINER_VARIABLES: [&str; 2] = ["REMOTE_CONTAINERS", "DEVCONTAINER"];
const CONTAINER_FILES: [&str; 2] = ["/.dockerenv", "/run/.containerenv"];

pub(super) fn shares_with_host(checkout: &Path) -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if DEVCONTAINER_VARIABLES.into_iter().any(is_set) {
        return true;
    }
    let in_container =
        is_set("container") || CONTAINER_FILES.iter().any(|file| Path::new(file).exists());
    in_container && home().is_ok_and(|home| is_mounted_apart(checkout, home))
}

/// What to tell the user if `folder`, the memory of `checkout`, goes when its container does.
pub(super) fn loss_warning(checkout: &Path, folder: &Path) -> Option<String> {
    is_lost_with_container(checkout, folder).then(|| {
        format!(
            "{} is not mounted into this container, so notes saved here are lost with the \
             container. `memroute doctor` on the host prints the mount to add",
            show(folder)
        )
    })
}

/// The same for a store that was made in the container, unless a remote keeps the client's notes.
pub(super) fn unsynced_warning(call: &Call) -> Option<String> {
    let client = call.ownership.client()?;
    if !is_lost_with_container(&call.checkout.root, &client.folder) {
        return None;
    }
    let status = sync::status(&call.store).ok();
    let own = status
        .as_ref()
        .and_then(|status| status.clients.get(&client.id));
    own.is_none_or(|own| own.remote.is_none()).then(|| {
        format!(
            "{} is part of this container and has no remote, so its notes are lost with the \
             container. Run `memroute init --remote URL` in a terminal",
            show(&client.folder)
        )
    })
}

fn is_lost_with_container(checkout: &Path, folder: &Path) -> bool {
    shares_with_host(checkout) && Disk::of(folder) == Disk::of(Path::new("/"))
}

/// Whether a mount starts at the checkout or above it, and leaves the home out.
fn is_mounted_apart(checkout: &Path, home: &Path) -> bool {
    let mounts = std::fs::read_to_string("/proc/self/mountinfo").unwrap_or_default();
    mount_points(&mounts).any(|point| checkout.starts_with(&point) && !home.starts_with(&point))
}

fn mount_points(mountinfo: &str) -> impl Iterator<Item = String> {
    mountinfo
        .lines()
        .filter_map(|line| line.split(' ').nth(4))
        .map(|point| point.replace("\\040", " "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn mount_points_are_the_fifth_field() {
        let mountinfo = "1 0 0:1 / / rw - overlay o rw\n2 1 8:1 /me/my\\040app /work/my\\040app rw - ext4 /dev/sda1 rw";
        assert_eq!(
            super::mount_points(mountinfo).collect::<Vec<_>>(),
            ["/", "/work/my app"]
        );
    }
}
