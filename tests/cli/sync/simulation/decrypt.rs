//! Reading an encrypted remote with age and git, and without memroute.

use crate::sync::Remote;

/// Every object in every bundle that the remote's history has ever held.
pub fn decrypted_objects(remote: &Remote) -> String {
    let host = &remote.host;
    let key: age::pq::Identity = host.read("key").parse().unwrap();
    if !host.exists("decrypted") {
        host.git("", &["init", "--quiet", "--bare", "decrypted"]);
    }
    let changes = remote.git(&[
        "log",
        "--all",
        "--reverse",
        "--raw",
        "--no-abbrev",
        "--format=",
    ]);
    for line in changes.lines().filter(|line| line.ends_with(".age")) {
        let blob = line.split(' ').nth(3).unwrap();
        let bundle = host.path(blob);
        let is_deletion = blob.trim_matches('0').is_empty();
        if is_deletion || bundle.exists() {
            continue;
        }
        let cat = host
            .program("git", &remote.url)
            .args(&["cat-file", "blob", blob]);
        let encrypted = cat.into_command().output().unwrap().stdout;
        host.write(&bundle, age::decrypt(&key, &encrypted).unwrap());
        host.git(
            "decrypted",
            &["bundle", "unbundle", &host.text_path(bundle)],
        );
    }
    host.git("decrypted", &["cat-file", "--batch-all-objects", "--batch"])
        .stdout
}
