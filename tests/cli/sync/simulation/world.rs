//! The laptops, the remotes, and what the simulation knows about each fact.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{ChildStdout, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::support::{Machine, Output};
use crate::sync::{Laptop, Remote};

/// `acme` stays on the store's remote, `globex` moves out of it, and `initech` was never on it.
pub const CLIENTS: [&str; 3] = ["acme", "globex", "initech"];
pub const LAPTOPS: usize = 3;

pub type Client = &'static str;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    Deleted,
    /// It was deleted, and an edit on another laptop may have saved it.
    Either,
}

pub struct Fact {
    /// The client whose folder should have it.
    pub client: Client,
    pub fate: Fate,
    /// The clients whose own remotes may have it in their history.
    pub filed_under: BTreeSet<Client>,
    /// A client that got it by a mistake which was undone.
    pub taken_back_from: Option<Client>,
    pub may_reach_store: bool,
    /// Whether a laptop has lost track of it, so that sync may bring it back after a deletion.
    pub may_return: bool,
}

/// A remote that another one has replaced.
pub struct Retired {
    pub remote: Remote,
    /// `None` for the store's.
    pub client: Option<Client>,
    /// It may get no fact from this number on.
    pub first_forbidden_fact: usize,
}

pub struct World {
    pub seed: u64,
    pub random: Rng,
    pub laptops: [Laptop; LAPTOPS],
    /// Works on `acme` with plain git, in a clone of the store at `clone`.
    pub teammate: Machine,
    /// Makes a remote, which is encrypted in some runs. The teammate then does nothing.
    pub new_remote: fn() -> Remote,
    pub store: Remote,
    pub own: BTreeMap<Client, Remote>,
    pub retired: Vec<Retired>,
    /// Numbered by their position.
    pub facts: Vec<Fact>,
    /// The laptop and the client of each `client remove --here` that is in force.
    pub removed_here: BTreeSet<(usize, Client)>,
    pub syncs: usize,
    pub kills: usize,
    /// The value of `syncs` when the remotes were last checked.
    pub checked_syncs: usize,
    /// How long a sync takes here, so that kills fall within one.
    pace: Duration,
    /// Each of these pipes closes when the gits that a killed sync left running have ended.
    orphans: Vec<ChildStdout>,
}

pub fn word(number: usize) -> String {
    format!("fact{number:04}x")
}

impl World {
    pub fn new(seed: u64, new_remote: fn() -> Remote) -> Self {
        let store = new_remote();
        let initech = new_remote();
        let first = Laptop::with_clients(&CLIENTS);
        first.join(&store).ok();
        first.give_remote("initech", &initech).ok();
        let teammate = Machine::new();
        teammate.git("", &["clone", "--quiet", &store.url, "clone"]);
        let joining = || {
            let laptop = Laptop::far_away();
            if laptop.join(&store).stderr.contains("--key-file") {
                laptop.give_remote("initech", &initech).ok();
            }
            laptop
        };
        Self {
            seed,
            new_remote,
            random: Rng::with_seed(seed),
            laptops: [first, joining(), joining()],
            teammate,
            store,
            own: [("initech", initech)].into(),
            retired: Vec::new(),
            facts: Vec::new(),
            removed_here: BTreeSet::new(),
            syncs: 0,
            kills: 0,
            checked_syncs: 0,
            pace: Duration::from_millis(50),
            orphans: Vec::new(),
        }
    }

    /// Returns a laptop, and a client that it has.
    pub fn pick_laptop_and_client(&mut self) -> (usize, Client) {
        let laptop = self.random.usize(..LAPTOPS);
        (laptop, self.pick_client(laptop, &[]))
    }

    pub fn pick_client(&mut self, laptop: usize, except: &[Client]) -> Client {
        let mut clients = CLIENTS.to_vec();
        clients.retain(|client| !self.removed_here.contains(&(laptop, client)));
        clients.retain(|client| !except.contains(client));
        self.random.choice(clients).unwrap()
    }

    pub fn new_fact(&mut self, client: Client) -> String {
        self.facts.push(Fact {
            client,
            fate: Fate::Kept,
            filed_under: [client].into(),
            taken_back_from: None,
            may_reach_store: !self.own.contains_key(client),
            may_return: false,
        });
        word(self.facts.len() - 1)
    }

    pub fn facts_in(&mut self, text: &str) -> impl Iterator<Item = &mut Fact> {
        let numbered = self.facts.iter_mut().enumerate();
        numbered
            .filter(move |(number, _)| text.contains(&word(*number)))
            .map(|(_, fact)| fact)
    }

    /// Records that the facts in `text` may go to the remote of `client`.
    pub fn file_under(&mut self, text: &str, client: Client) {
        let is_on_store = !self.own.contains_key(client);
        for fact in self.facts_in(text) {
            fact.filed_under.insert(client);
            fact.may_reach_store |= is_on_store;
        }
    }

    /// After a laptop has lost its base, sync keeps everything, even what was deleted.
    pub fn allow_returns(&mut self, clients: &[Client]) {
        for fact in &mut self.facts {
            fact.may_return |= clients
                .iter()
                .any(|client| fact.filed_under.contains(client));
        }
    }

    pub fn run_sync(&mut self, laptop: usize, flags: &[&str]) -> Output {
        self.syncs += 1;
        let output = self.laptops[laptop].run(&[&["sync"], flags].concat());
        eprintln!("laptop {laptop}: {output}");
        output
    }

    /// Syncs until all is well, doing what the output asks for, as the user would.
    pub fn sync(&mut self, laptop: usize) {
        let start = Instant::now();
        let mut output = self.run_sync(laptop, &[]);
        self.pace = start.elapsed().min(Duration::from_millis(500));
        for _ in 0..4 {
            if output.exit_code == Some(0) {
                return;
            }
            // On a busy disk, an orphan can hold the branch's lock for longer than a sync waits.
            self.await_orphans();
            if output.stderr.contains("init --remote") {
                self.join_store(laptop);
            }
            for (client, remote) in &self.own {
                if output
                    .stderr
                    .contains(&format!("memroute client add {client} "))
                {
                    self.laptops[laptop].give_remote(client, remote);
                }
            }
            let mut flags = vec!["--yes", "--allow-delete"];
            flags.retain(|flag| output.stderr.contains(flag));
            output = self.run_sync(laptop, &flags);
        }
        output.ok();
    }

    pub fn join_store(&mut self, laptop: usize) {
        let output = self.laptops[laptop].run(&[vec!["init", "--yes"], self.store.args()].concat());
        eprintln!("laptop {laptop}: {output}");
        assert_ne!(output.exit_code, Some(2));
    }

    /// Syncs while no remote answers, which takes a snapshot and nothing more.
    pub fn sync_offline(&mut self, laptop: usize) {
        self.await_orphans();
        let retired = self.retired.iter().map(|retired| &retired.remote);
        let remotes: Vec<&Remote> = self
            .own
            .values()
            .chain([&self.store])
            .chain(retired)
            .collect();
        let away = |remote: &Remote| remote.host.path("away");
        for remote in &remotes {
            std::fs::rename(&remote.url, away(remote)).unwrap();
        }
        self.laptops[laptop]
            .run(&["sync", "--allow-delete"])
            .code(1);
        for remote in &remotes {
            std::fs::rename(away(remote), &remote.url).unwrap();
        }
        self.syncs += 1;
    }

    pub fn sync_and_kill(&mut self, laptop: usize) {
        let machine = &self.laptops[laptop];
        // Every process that the sync starts inherits descriptor 3, or on Windows every handle.
        let run = if cfg!(unix) {
            let line = "exec memroute sync 3>&1 >/dev/null 2>&1";
            machine.program("sh", "").args(&["-c", line])
        } else {
            machine.command("").arg("sync")
        };
        let mut sync = run
            .into_command()
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        self.orphans.extend(sync.stdout.take());
        std::thread::sleep(self.pace.mul_f64(self.random.f64()));
        self.kills += usize::from(sync.try_wait().unwrap().is_none());
        sync.kill().unwrap();
        sync.wait().unwrap();
        self.syncs += 1;
        eprintln!("laptop {laptop}: killed a sync");
    }

    pub fn await_orphans(&mut self) {
        for pipe in self.orphans.drain(..) {
            let _ = std::io::read_to_string(pipe);
        }
    }
}
