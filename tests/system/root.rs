//! Running as root in the home of another user, as under `sudo -E`.

use std::os::unix::fs::{MetadataExt, chown};

use crate::support::Machine;

#[test]
fn root_is_refused_in_another_users_home() {
    let m = Machine::new();
    m.routed("api", "acme");
    let before = m.snapshot();
    let is_root = m.home().metadata().unwrap().uid() == 0;
    let as_root = if is_root {
        chown(m.home(), Some(4242), None).unwrap();
        m.command("")
    } else {
        // In a user namespace this user is root, and the real root's folders are someone else's.
        m.program(which::which("unshare").unwrap(), "")
            .args(&["--map-root-user", "memroute"])
            .env("HOME", "/usr")
    };
    as_root.arg("sync").run().code(2).says("without sudo");
    assert_eq!(m.snapshot(), before);
}
