//! Real transports on loopback, and remotes that are slow, locked or contended.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use serde_json::json;

use super::{Laptop, Remote, converge, pair};
use crate::support::{slashed, ssh_url};

/// `git daemon`, started for each connection as inetd would, so that no port has to be guessed.
fn serve(remote: &Remote) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("git://{}/notes.git", listener.local_addr().unwrap());
    let git = remote.host.program("git", "").args(&[
        "daemon",
        "--inetd",
        "--export-all",
        "--enable=receive-pack",
    ]);
    let mut daemon = git
        .arg(format!("--base-path={}", remote.host.text_path("")))
        .into_command();
    daemon
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut child = daemon.spawn().unwrap();
            let (mut requests, mut input) =
                (stream.try_clone().unwrap(), child.stdin.take().unwrap());
            std::thread::spawn(move || relay(&mut requests, &mut input));
            relay(&mut child.stdout.take().unwrap(), &mut stream);
            let _ = stream.shutdown(std::net::Shutdown::Write);
            child.wait().unwrap();
        }
    });
    url
}

/// Passes bytes on until either side closes.
fn relay(from: &mut dyn Read, to: &mut dyn Write) {
    let _ = std::io::copy(from, to);
}

/// Answers every request with a demand for a password.
fn locked_server() -> String {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = server.server_addr().to_string();
    std::thread::spawn(move || {
        let demand: tiny_http::Header = "WWW-Authenticate: Basic realm=\"notes\"".parse().unwrap();
        for request in server.incoming_requests() {
            let _ = request.respond(tiny_http::Response::empty(401).with_header(demand.clone()));
        }
    });
    address
}

#[test]
fn notes_travel_over_git_daemon() {
    let (remote, own) = (Remote::with_branch("trunk"), Remote::new());
    let (a, b, url) = (
        Laptop::with_clients(&["acme"]),
        Laptop::new(),
        serve(&remote),
    );
    a.run(&["init", "--remote", &url]).ok();
    a.run(&["client", "add", "globex", "--remote", &serve(&own)])
        .ok();
    b.run(&["init", "--remote", &url]).ok();
    for (laptop, name) in [(&a, "x"), (&b, "y")] {
        laptop.remember("acme", name, "Shared.");
        laptop.remember("globex", name, "Apart.");
    }
    assert_eq!(converge(&a, &b).len(), 3);
    assert_eq!(
        (a.notes("globex"), own.paths().len()),
        (b.notes("globex"), 3)
    );
    assert!(!remote.everything().contains("Apart."));
}

#[test]
fn remotes_that_hang_or_want_a_password_block_no_other() {
    let ((remote, a, _b), own) = (pair(), Remote::new());
    a.give_remote("globex", &own).ok();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent_url = format!("git://{}/x.git", silent.local_addr().unwrap());
    for (client, url) in [
        ("silent", &silent_url),
        ("locked", &format!("http://{}/locked.git", locked_server())),
    ] {
        a.run(&["client", "add", client]).ok();
        a.set(client, "remote", json!(url));
    }
    let askpass = a.script("askpass", "touch \"$HOME/asked\"");
    let sync = || {
        a.command("")
            .args(&["sync", "--timeout", "4"])
            .env("GIT_ASKPASS", &askpass)
            .run()
            .code(1)
    };
    a.remember("acme", "four", "New.");
    a.remember("globex", "budget", "Small.");
    sync()
        .says("silent: cannot reach")
        .says("no answer within")
        .says("locked: cannot reach");
    assert!(
        remote.paths().contains(&"acme/four.md".into())
            && own.paths().len() == 3
            && !a.exists("asked")
    );

    a.git(
        &a.root,
        &[
            "remote",
            "set-url",
            "origin",
            &silent_url.replace("x.git", "store.git"),
        ],
    );
    a.remember("globex", "more", "While the store's remote hangs.");
    sync().says("sent more.md").says("acme: not in sync");
}

#[test]
fn remotes_are_contacted_at_the_same_time() {
    let (a, remotes) = (Laptop::new(), [Remote::new(), Remote::new(), Remote::new()]);
    a.fake_ssh("");
    for (client, remote) in ["acme", "globex", "initech"].iter().zip(&remotes) {
        a.run(&["client", "add", client, "--remote", &ssh_url(&remote.url)])
            .ok();
    }
    a.mkdir("waiting");
    // Each connection waits for the other two, so one after the other they would never end.
    a.fake_ssh(
         "touch \"$HOME/waiting/$$\"; until set -- \"$HOME\"/waiting/*; [ $# = 3 ]; do sleep 0.02; done",
    );
    a.sync().ok();
}

#[test]
fn credentials_stay_on_this_laptop() {
    let ((remote, a, _b), own) = (pair(), Remote::new());
    let password = ["hunter", "2x9"].concat();
    let url = format!("https://me:{password}@127.0.0.1/notes.git");
    a.write(
        ".gitconfig",
        format!("[url \"{}\"]\n\tinsteadOf = {url}\n", slashed(&own.url)),
    );
    a.run(&["client", "add", "acme", "--remote", &url, "--yes"])
        .ok()
        .never_says(&password);
    a.remember("acme", "four", "New.");
    a.sync().ok();
    assert_eq!(own.paths().len(), 5);
    assert!(
        remote
            .read(".gitmodules")
            .contains("https://127.0.0.1/notes.git")
    );
    assert!(
        !(remote.everything() + &a.get("memroute.json") + &a.get(".gitmodules"))
            .contains(&password)
    );
    let locked = format!("http://me:{password}@{}/x.git", locked_server());
    a.run(&["client", "add", "globex", "--remote", &locked])
        .code(2)
        .says("cannot reach")
        .never_says(&password);
}

#[test]
fn a_lost_push_race_is_run_again() {
    let (remote, a, b) = pair();
    a.remember("acme", "x", "From A.");
    // Before each of A's first three pushes, B gets one in.

    let race = format!(
        "case $last in *receive-pack*) for n in 1 2 3; do f='{folder}'/b$n.md; [ -e \"$f\" ] && continue\n\
         echo From B. > \"$f\"; {memroute} sync </dev/null >/dev/null; break; done;; esac",
        folder = slashed(b.file("acme")),
        memroute = b.memroute_in_script(),
    );
    a.fake_ssh(&race);
    a.git(
        &a.root,
        &["remote", "set-url", "origin", &ssh_url(&remote.url)],
    );
    a.sync().ok().says("received b3.md").says("sent x.md");
    assert_eq!(converge(&a, &b).len(), 8);
    assert_eq!(
        remote.git(&["log", "--merges"]) + &a.git(&a.root, &["stash", "list"]).stdout,
        ""
    );
}

#[test]
fn a_push_whose_answer_is_lost_does_not_bring_a_deleted_note_back() {
    let (remote, a, b) = pair();
    a.remember("acme", "brief", "Here today.");
    let hook = remote
        .host
        .script("notes.git/hooks/post-receive", "sleep 30");
    a.run(&["sync", "--timeout", "3"]).code(1);
    std::fs::remove_file(hook).unwrap();
    assert!(remote.paths().contains(&"acme/brief.md".into()));
    a.forget("acme", "brief");
    assert_eq!(converge(&a, &b).len(), 4);
}

#[test]
fn a_teammate_who_may_only_read_still_receives() {
    let (remote, a, b) = pair();
    b.remember("acme", "x", "From B.");
    b.sync().ok();
    a.fake_ssh("case $last in *receive-pack*) echo 'Permission denied' >&2; exit 1;; esac");
    a.git(
        &a.root,
        &["remote", "set-url", "origin", &ssh_url(&remote.url)],
    );
    a.remember("acme", "y", "From A.");
    a.sync()
        .code(1)
        .says("Permission denied")
        .says("received x.md");
}

#[test]
fn many_syncs_at_once_are_safe() {
    let (_remote, a, b) = pair();
    let start = |(laptop, name): (&Laptop, String)| {
        laptop.put(&format!("acme/{name}.md"), &name);
        laptop
            .command("")
            .arg("sync")
            .into_command()
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let running: Vec<Child> = (0..8)
        .map(|number| ([&a, &b][number % 2], format!("n{number}")))
        .map(start)
        .collect();
    for mut sync in running {
        assert!(sync.wait().unwrap().success());
    }
    assert_eq!(converge(&a, &b).len(), 12);
}
