//! Sync, through the real binary and real git, with remotes that are local folders or loopback servers.

mod about_user;
mod destinations;
mod encryption;
mod faults;
mod foreign_notes;
mod guards;
mod history;
mod merge;
mod network;
mod own_clone;
mod own_remote;
mod privacy;
mod purge;
mod recovery;
mod repair;
mod setup;
mod simulation;
mod transport;
mod untrusted;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::PathBuf;

use crate::support::{Machine, Output, slashed, ssh_url};

/// The text of each file of a client, by its path in the folder.
type Notes = BTreeMap<String, String>;

/// A bare repo, on a machine of its own.
struct Remote {
    host: Machine,
    url: String,
    /// The file with its key, if it is encrypted.
    key_file: Option<String>,
}

impl Remote {
    fn new() -> Self {
        Self::with_branch("main")
    }

    fn encrypted() -> Self {
        Self::new().with_key()
    }

    fn with_key(self) -> Self {
        self.host
            .write("key", memroute::git::RemoteKey::generate().reveal());
        Self {
            key_file: Some(self.host.text_path("key")),
            ..self
        }
    }

    /// The arguments of `init` or `client add` that name it.
    fn args(&self) -> Vec<&str> {
        let mut args = vec!["--remote", &self.url];
        if let Some(file) = &self.key_file {
            args.extend(["--key-file", file]);
        }
        args
    }

    fn with_branch(branch: &str) -> Self {
        Self::made_with(&["--initial-branch", branch])
    }

    fn made_with(options: &[&str]) -> Self {
        let host = Machine::new();
        host.git(
            "",
            &[&["init", "--quiet", "--bare"], options, &["notes.git"]].concat(),
        );
        let remote = Self {
            url: host.text_path("notes.git"),
            host,
            key_file: None,
        };
        remote.git(&["config", "receive.denyNonFastForwards", "true"]);
        remote
    }

    fn git(&self, args: &[&str]) -> String {
        self.host.git(&self.url, args).stdout
    }

    /// A line for `Machine::fake_ssh` that delays every connection to this remote.
    fn delay(&self, seconds: f32) -> String {
        let home = self.host.home();
        let scratch_name = home.parent().unwrap().file_name().unwrap().display();
        format!("case $last in *{scratch_name}*) sleep {seconds};; esac")
    }

    /// Every object that it has ever been sent, reachable or not.
    fn everything(&self) -> String {
        self.git(&["cat-file", "--batch-all-objects", "--batch"])
    }

    fn paths(&self) -> Vec<String> {
        self.git(&["ls-tree", "-r", "--name-only", "HEAD"])
            .lines()
            .map(String::from)
            .collect()
    }

    fn read(&self, path: &str) -> String {
        self.git(&["show", &format!("HEAD:{path}")])
    }

    fn tip(&self) -> String {
        self.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }

    fn while_down<T>(&self, work: impl FnOnce() -> T) -> T {
        std::fs::rename(&self.url, self.host.path("away")).unwrap();
        let result = work();
        std::fs::rename(self.host.path("away"), &self.url).unwrap();
        result
    }

    /// Commits what `edit` does in a clone, as someone with plain git would.
    fn edit(&self, edit: impl FnOnce(&Machine)) {
        let other = Machine::new();
        other.git("", &["clone", "--quiet", &self.url, "."]);
        edit(&other);
        other.git("", &["add", "--all", "--force"]);
        other.git(
            "",
            &["commit", "--quiet", "--allow-empty", "--message", "Edit"],
        );
        other.git("", &["push", "--quiet", "origin", "HEAD"]);
    }
}

struct Laptop {
    machine: Machine,
    root: PathBuf,
}

impl Deref for Laptop {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl Laptop {
    fn new() -> Self {
        let machine = Machine::new();
        Self {
            root: machine.store(),
            machine,
        }
    }

    fn with_clients(clients: &[&str]) -> Self {
        let laptop = Self::new();
        for client in clients {
            laptop.run(&["client", "add", client]).ok();
        }
        laptop
    }

    /// A laptop that reaches every remote through a stand-in for ssh.
    fn far_away() -> Self {
        let laptop = Self::new();
        // This is `/`, or on Windows the drive.
        let root = slashed(laptop.home().components().next().unwrap());
        laptop.write(
            ".config/git/config",
            format!("[url \"{}\"]\n\tinsteadOf = {root}\n", ssh_url(&root)),
        );
        laptop.fake_ssh("");
        laptop
    }

    fn joining(remote: &Remote) -> Self {
        let laptop = Self::far_away();
        laptop.join(remote).ok();
        laptop
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> Output {
        self.memroute("", args)
    }

    fn join(&self, remote: &Remote) -> Output {
        self.run(&[vec!["init"], remote.args()].concat())
    }

    #[track_caller]
    fn give_remote(&self, client: &str, remote: &Remote) -> Output {
        self.run(&[vec!["client", "add", client, "--yes"], remote.args()].concat())
    }

    #[track_caller]
    fn sync(&self) -> Output {
        self.run(&["sync"])
    }

    /// `path` starts with the client's folder, here and below.
    fn file(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    fn put(&self, path: &str, text: impl AsRef<[u8]>) {
        self.write(self.file(path), text);
    }

    #[track_caller]
    fn get(&self, path: &str) -> String {
        self.read(self.file(path))
    }

    fn has(&self, path: &str) -> bool {
        self.exists(self.file(path))
    }

    #[track_caller]
    fn replace(&self, path: &str, from: &str, to: &str) {
        let text = self.get(path);
        assert!(text.contains(from), "{path} lacks {from:?}: {text}");
        self.put(path, text.replace(from, to));
    }

    fn index(&self, client: &str) -> String {
        std::fs::read_to_string(self.file(client).join("MEMORY.md")).unwrap_or_default()
    }

    /// Writes `NAME.md` and adds its line, as Claude Code would.
    fn remember(&self, client: &str, name: &str, fact: &str) {
        self.put(&format!("{client}/{name}.md"), note(name, fact));
        self.put(
            &format!("{client}/MEMORY.md"),
            self.index(client) + &line(name),
        );
    }

    fn forget(&self, client: &str, name: &str) {
        std::fs::remove_file(self.file(&format!("{client}/{name}.md"))).unwrap();
        let (index, link) = (self.index(client), format!("]({name}.md)"));
        let kept: String = index
            .split_inclusive('\n')
            .filter(|line| !line.contains(&link))
            .collect();
        self.put(&format!("{client}/MEMORY.md"), kept);
    }

    fn notes(&self, client: &str) -> Notes {
        let folder = self.file(client);
        let files = walkdir::WalkDir::new(&folder)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git");
        let files = files
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path);
        files
            .map(|file| {
                (
                    slashed(file.strip_prefix(&folder).unwrap()),
                    self.read(&file),
                )
            })
            .collect()
    }

    fn git_status(&self) -> String {
        self.git(&self.root, &["status", "--porcelain"]).stdout
    }

    /// Edits the client's entry in the manifest.
    fn set(&self, client: &str, key: &str, value: serde_json::Value) {
        let mut manifest = self.read_json(self.file("memroute.json"));
        manifest["clients"][client][key] = value;
        self.write_json(self.file("memroute.json"), &manifest);
    }
}

fn note(name: &str, fact: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}\ntype: project\n---\n\n{fact}\n")
}

fn line(name: &str) -> String {
    format!("- [{name}]({name}.md) — about {name}\n")
}

/// Looks like a real GitHub token, and is assembled here so that no scanner trips on this file.
fn token() -> String {
    ["gh", "p_", "Zk3Qw8Rt5Yu1Io9P", "a7Sd2Fg6Hj4Kl0Xc3Vb8"].concat()
}

/// Two laptops in step, with the notes `one`, `two` and `three` of `acme`, and `plan` of `globex`.
fn pair() -> (Remote, Laptop, Laptop) {
    pair_on(Remote::new())
}

fn pair_on(remote: Remote) -> (Remote, Laptop, Laptop) {
    let a = Laptop::with_clients(&["acme", "globex"]);
    for name in ["one", "two", "three"] {
        a.remember("acme", name, &format!("Fact {name}."));
    }
    a.remember("globex", "plan", "Launch in May.");
    a.join(&remote).ok();
    let b = Laptop::joining(&remote);
    (remote, a, b)
}

/// Syncs there and back, and returns the notes of `acme`, which both laptops must have.
#[track_caller]
fn converge(a: &Laptop, b: &Laptop) -> Notes {
    for laptop in [a, b, a] {
        laptop.sync().ok();
    }
    assert_eq!(a.notes("acme"), b.notes("acme"));
    a.notes("acme")
}

fn holds(notes: &Notes, text: &str) -> bool {
    notes.values().any(|note| note.contains(text))
}
