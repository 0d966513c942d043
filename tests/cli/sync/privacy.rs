//! Remotes over http, remotes that anyone can read, and remotes that demand a known author.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tiny_http::{Header, Request, Response, Server};

use super::{Laptop, Remote, converge, pair};
use crate::support::{Machine, slashed};

/// `me:word`, as a header of basic authentication.
const CREDENTIALS: &str = "Basic bWU6d29yZA==";

/// `git http-backend` on loopback. A push needs the credentials, and so does a fetch unless the
/// repo is public.
struct HttpRemote {
    remote: Arc<Remote>,
    url: String,
    is_public: Arc<AtomicBool>,
}

impl HttpRemote {
    fn new() -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let http = Self {
            remote: Arc::new(Remote::new()),
            url: format!("http://{}/notes.git", server.server_addr()),
            is_public: Arc::default(),
        };
        let (remote, is_public) = (Arc::downgrade(&http.remote), Arc::clone(&http.is_public));
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let host = &remote.upgrade().unwrap().host;
                answer(host, request, is_public.load(Ordering::SeqCst));
            }
        });
        http
    }

    fn set_public(&self, is_public: bool) {
        self.is_public.store(is_public, Ordering::SeqCst);
    }
}

fn answer(host: &Machine, mut request: Request, is_public: bool) {
    let header = |name: &'static str| {
        let found = request
            .headers()
            .iter()
            .find(|header| header.field.equiv(name));
        found
            .map(|header| header.value.to_string())
            .unwrap_or_default()
    };
    let is_read = !request.url().contains("receive-pack");
    if header("Authorization") != CREDENTIALS && !(is_public && is_read) {
        let demand: Header = "WWW-Authenticate: Basic realm=\"notes\"".parse().unwrap();
        let _ = request.respond(Response::empty(401).with_header(demand));
        return;
    }
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let backend = host
        .program("git", "")
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", host.home())
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("REMOTE_USER", "me")
        .env("REQUEST_METHOD", request.method().as_str())
        .env("PATH_INFO", path)
        .env("QUERY_STRING", query)
        .env("CONTENT_TYPE", header("Content-Type"))
        .env("HTTP_CONTENT_ENCODING", header("Content-Encoding"))
        .env("GIT_PROTOCOL", header("Git-Protocol"));
    let mut body = Vec::new();
    Read::read_to_end(request.as_reader(), &mut body).unwrap();
    let output = backend.stdin(body).into_command().output().unwrap().stdout;
    let head_end = memchr::memmem::find(&output, b"\r\n\r\n").unwrap();
    let mut response = Response::from_data(&output[head_end + 4..]);
    for line in str::from_utf8(&output[..head_end]).unwrap().lines() {
        response.add_header(line.parse::<Header>().unwrap());
    }
    let _ = request.respond(response);
}

/// A laptop with one note, and with a credential helper.
fn signed_in() -> Laptop {
    let laptop = Laptop::with_clients(&["acme"]);
    laptop.remember("acme", "one", "Fact one.");
    let helper = laptop.script("helper", "echo username=me; echo password=word");
    laptop.write(
        ".gitconfig",
        format!("[credential]\n\thelper = {}\n", slashed(helper)),
    );
    laptop
}

#[test]
fn notes_travel_over_http_with_a_credential_helper() {
    let (http, a, b) = (HttpRemote::new(), signed_in(), Laptop::new());
    let init = ["init", "--remote", &http.url];
    a.run(&init).ok();
    b.run(&init).code(2).says("set up a credential helper");
    // The check for a public repo must not use these credentials either.
    b.write(".netrc", "machine 127.0.0.1 login me password word\n");
    b.run(&init).ok();
    b.remember("acme", "two", "From B.");
    assert_eq!(converge(&a, &b).len(), 3);
}

#[test]
fn a_public_repo_gets_no_plain_text() {
    let (http, a) = (HttpRemote::new(), signed_in());
    http.set_public(true);
    let with_credentials = http.url.replace("//", "//me:word@");
    for verb in [&["init"][..], &["client", "add", "acme"]] {
        a.run(&[verb, &["--remote", &with_credentials, "--yes"]].concat())
            .code(2)
            .says(&format!("anyone can read {}", http.url))
            .says("--encrypt");
    }
    assert_eq!(http.remote.everything(), "");
    a.run(&["init", "--remote", &http.url, "--encrypt"]).ok();
    assert_eq!(http.remote.paths(), ["00000001.age", "memroute.json"]);
}

#[test]
fn a_public_repo_is_found_however_the_store_came_to_push_there() {
    let (http, local, a) = (HttpRemote::new(), Remote::new(), signed_in());
    a.join(&local).ok();
    a.git(&a.root, &["remote", "set-url", "origin", "notes:notes.git"]);
    let base = http.url.trim_end_matches("notes.git");
    a.git(
        &a.root,
        &["config", &format!("url.{base}.insteadOf"), "notes:"],
    );
    http.set_public(true);
    a.sync().code(1).says("anyone can read");
    assert_eq!(http.remote.everything(), "");
    http.set_public(false);
    a.sync().ok().says("sent one.md");
}

#[test]
fn a_remote_that_demands_a_known_author_and_a_signature_gets_them_on_request() {
    for own in [Remote::new(), Remote::encrypted()] {
        let (store, a, _b) = pair();
        own.host.script(
            "notes.git/hooks/pre-receive",
            "read old new ref; commit=$(git cat-file commit $new)\n\
             case $commit in *'author Sam <sam@example.com>'*gpgsig*) exit 0;; esac\n\
             echo 'Commits must be signed by a member'; exit 1",
        );
        let signer = a.script(
            "signer",
            "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature",
        );
        let config = "[user]\nname = Sam\nemail = sam@example.com\n[commit]\ngpgSign = true\n";
        a.write(
            ".gitconfig",
            format!("{config}[gpg]\nprogram = {}\n", slashed(signer)),
        );

        let add = [
            "client",
            "add",
            "acme",
            "--remote",
            &own.url,
            "--git-identity",
        ];
        a.give_remote("acme", &own)
            .code(1)
            .says("must be signed by a member")
            .says(&format!("`memroute {}`", add.join(" ")));
        a.run(&add).ok();
        a.remember("acme", "four", "New.");
        a.sync().ok().says("sent four.md");
        assert!(!store.everything().contains("sam@example.com"));
    }
}
