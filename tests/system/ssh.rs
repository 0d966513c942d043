//! Sync through the real OpenSSH. Its server is started for each connection, so it needs no port.

use crate::installed;
use crate::support::Machine;

/// A key pair without a passphrase, or with one.
fn key(m: &Machine, name: &str, passphrase: &str) {
    m.program(installed("ssh-keygen"), "")
        .args(&["-q", "-t", "ed25519", "-N", passphrase, "-f", name])
        .run()
        .ok();
}

/// A host that lets in the keys `open` and `locked` of each laptop, as a user who exists in its namespace alone.
fn serve(host: &Machine, laptops: &[Machine]) {
    let home = host.text_path("");
    key(host, "host", "");
    host.write("etc/passwd", format!("notes:x:1000:1000::{home}:/bin/sh\n"));
    let settings = format!(
        "HostKey {home}/host\nAuthorizedKeysFile {home}/allowed\nStrictModes no\nSetEnv PATH={}\n",
        host.bin().display()
    );
    host.write("sshd_config", settings);
    host.script(
        host.bin().join("git-upload-pack"),
        r#"exec git upload-pack "$@""#,
    );
    host.script(
        host.bin().join("git-receive-pack"),
        r#"exec git receive-pack "$@""#,
    );
    let [unshare, mount, sshd] = ["unshare", "mount", "sshd"].map(installed);
    let as_user = format!(
        "{unshare:?} --map-user=1000 --map-group=1000 {sshd:?} -i -E {home}/log -f {home}/sshd_config"
    );
    let server = host.script(
        "server",
        &format!(
            "exec {unshare:?} -rm sh -c '{mount:?} -n --bind {home}/etc /etc && exec {as_user}'"
        ),
    );

    let mut allowed = String::new();
    for laptop in laptops {
        key(laptop, "open", "");
        key(laptop, "locked", "a passphrase");
        allowed += &(laptop.read("open.pub") + &laptop.read("locked.pub"));
        laptop.write(
            "known_hosts",
            format!("localhost {}", host.read("host.pub")),
        );
        let home = laptop.text_path("");
        let settings = format!(
            "ProxyCommand {}\nUserKnownHostsFile {home}/known_hosts\nIdentityFile {home}/open\nIdentitiesOnly yes\n",
            server.display()
        );
        laptop.write("ssh_config", settings);
        laptop.write(
            ".gitconfig",
            format!(
                "[core]\n\tsshCommand = {} -F {home}/ssh_config\n",
                installed("ssh").display()
            ),
        );
    }
    host.write("allowed", allowed);
}

#[test]
fn notes_travel_over_ssh_and_no_question_is_left_waiting() {
    let (host, laptops) = (Machine::new(), [Machine::new(), Machine::new()]);
    serve(&host, &laptops);
    let url = format!("notes@localhost:{}", host.bare_remote("notes.git"));
    for (laptop, name) in laptops.iter().zip(["first", "second"]) {
        laptop.routed("api", "acme");
        laptop.save_note(laptop.store().join("acme"), name, "a fact");
        laptop.memroute("", &["init", "--remote", &url]).ok();
    }
    let [a, b] = &laptops;
    a.memroute("", &["sync"]).ok().says("received second.md");
    assert!(b.exists(b.store().join("acme/first.md")));

    a.write(
        "ssh_config",
        a.read("ssh_config").replace("/open", "/locked"),
    );
    a.memroute("", &["sync"]).code(1).says("Permission denied");
    b.write("known_hosts", "");
    b.memroute("", &["sync"])
        .code(1)
        .says("Host key verification failed");
}
