//! Three laptops edit at random, through outages and kills. `MEMROUTE_SIMULATION_SEEDS=N` runs N seeds.
//!
//! A fact is a word such as `acme0017x`, on a line of its own. So that each fact has one right fate,
//! there are three kinds of note: `open*`, which anyone edits or deletes; `fixed*`, which nobody
//! edits and anyone deletes; and `own*`, which one laptop alone edits.

use std::collections::BTreeMap;
use std::process::{ChildStdout, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::{Laptop, Remote, holds};

const CLIENTS: [&str; 3] = ["acme", "globex", "initech"];
const SYNC: [&str; 2] = ["sync", "--allow-delete"];
const STEPS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Deleted,
    /// Its note was deleted, and an edit on another laptop may have saved it.
    Either,
}

struct Fact {
    client: &'static str,
    fate: Fate,
    may_reach_store: bool,
}

struct World {
    random: Rng,
    laptops: [Laptop; 3],
    store: Remote,
    /// `initech` has its own from the start, and `globex` may get one on the way.
    own: BTreeMap<&'static str, Remote>,
    facts: BTreeMap<String, Fact>,
    /// How long a sync takes here, so that kills fall within one.
    pace: Duration,
    /// Each ends when the gits that a killed sync left running have.
    orphans: Vec<ChildStdout>,
    syncs: usize,
    kills: usize,
}

impl World {
    fn new(seed: u64) -> Self {
        let (store, first, initech) =
            (Remote::new(), Laptop::with_clients(&CLIENTS), Remote::new());
        first.join(&store).ok();
        first.give_remote("initech", &initech).ok();
        let laptops = [first, Laptop::joining(&store), Laptop::joining(&store)];
        let (random, own, pace) = (
            Rng::with_seed(seed),
            [("initech", initech)].into(),
            Duration::from_millis(50),
        );
        Self {
            random,
            laptops,
            store,
            own,
            facts: BTreeMap::new(),
            pace,
            orphans: Vec::new(),
            syncs: 0,
            kills: 0,
        }
    }

    fn step(&mut self) {
        let (at, client) = (self.random.usize(..3), CLIENTS[self.random.usize(..3)]);
        match self.random.usize(..100) {
            0..22 => self.add_note(at, client),
            22..40 => self.edit_note(at, client),
            40..52 => self.delete_note(at, client),
            52..54 => self.move_out(at),
            54..74 => self.sync(at),
            74..80 => {
                // A remote that vanishes in the middle of a push keeps git's lock, which only its owner may remove.
                self.await_orphans();
                let remote = self
                    .own
                    .get(client)
                    .filter(|_| client == "initech")
                    .unwrap_or(&self.store);
                remote.while_down(|| self.laptops[at].run(&SYNC).code(1));
                self.syncs += 1;
            }
            _ => self.kill(at),
        }
    }

    fn new_fact(&mut self, client: &'static str) -> String {
        let word = format!("{client}{:04}x", self.facts.len());
        let may_reach_store = !self.own.contains_key(client);
        self.facts.insert(
            word.clone(),
            Fact {
                client,
                fate: Fate::Kept,
                may_reach_store,
            },
        );
        word
    }

    fn add_note(&mut self, at: usize, client: &'static str) {
        let name = match self.random.usize(..3) {
            0 => format!("open{}", self.random.usize(..3)),
            1 => format!("fixed{}", self.facts.len()),
            _ => format!("own{at}-{}", self.facts.len()),
        };
        if !self.laptops[at].has(&format!("{client}/{name}.md")) {
            let fact = self.new_fact(client);
            self.laptops[at].remember(client, &name, &fact);
        }
    }

    fn some_note(&mut self, at: usize, client: &str, kinds: &[&str]) -> Option<(String, String)> {
        let mut notes = self.laptops[at].notes(client);
        notes.retain(|name, _| kinds.iter().any(|kind| name.starts_with(kind)));
        self.random.choice(notes)
    }

    fn edit_note(&mut self, at: usize, client: &'static str) {
        let Some((name, mut text)) = self.some_note(at, client, &["open", &format!("own{at}")])
        else {
            return;
        };
        if name.starts_with("own") && self.random.bool() {
            let last = text.lines().last().unwrap().to_owned();
            self.set_fate(&last, Fate::Deleted);
            text = text.replace(&format!("{last}\n"), "");
        }
        text += &(self.new_fact(client) + "\n");
        self.laptops[at].put(&format!("{client}/{name}"), text);
    }

    fn delete_note(&mut self, at: usize, client: &str) {
        let Some((name, text)) =
            self.some_note(at, client, &["open", "fixed", &format!("own{at}")])
        else {
            return;
        };
        self.set_fate(
            &text,
            if name.starts_with("open") {
                Fate::Either
            } else {
                Fate::Deleted
            },
        );
        self.laptops[at].forget(client, name.trim_end_matches(".md"));
    }

    fn set_fate(&mut self, text: &str, fate: Fate) {
        self.facts
            .iter_mut()
            .filter(|(word, _)| text.contains(*word))
            .for_each(|(_, fact)| fact.fate = fate);
    }

    fn move_out(&mut self, at: usize) {
        if !self.own.contains_key("globex") {
            self.laptops[at].give_remote(
                "globex",
                self.own.entry("globex").or_insert_with(Remote::new),
            );
            self.sync(at);
        }
    }

    fn sync(&mut self, at: usize) {
        let start = Instant::now();
        let output = self.laptops[at].run(&SYNC);
        self.pace = start.elapsed();
        self.syncs += 1;
        // On a busy disk, an orphan can hold the branch's lock for longer than a sync waits.
        match output.stderr.contains("main.lock") && !self.orphans.is_empty() {
            true => {
                self.await_orphans();
                self.sync(at);
            }
            false => drop(output.ok()),
        }
    }

    fn await_orphans(&mut self) {
        self.orphans
            .drain(..)
            .for_each(|pipe| drop(std::io::read_to_string(pipe)));
    }

    fn kill(&mut self, at: usize) {
        // All that it starts inherits descriptor 3.
        let line = format!("exec memroute {} 3>&1 >/dev/null 2>&1", SYNC.join(" "));
        let mut command = self.laptops[at]
            .program("sh", "")
            .args(&["-c", &line])
            .into_command();
        let mut sync = command.stdout(Stdio::piped()).spawn().unwrap();
        self.orphans.extend(sync.stdout.take());
        std::thread::sleep(self.pace.mul_f64(self.random.f64()));
        sync.kill().unwrap();
        self.kills += usize::from(sync.wait().unwrap().code().is_none());
        self.syncs += 1;
    }

    fn check(&mut self, seed: u64) {
        [0, 1, 2, 0, 1].into_iter().for_each(|at| self.sync(at));
        let notes = BTreeMap::from(CLIENTS.map(|client| (client, self.laptops[0].notes(client))));
        for (client, notes) in &notes {
            self.laptops
                .iter()
                .for_each(|laptop| assert_eq!(&laptop.notes(client), notes, "seed {seed}"));
            let index = self.laptops[0].index(client);
            for name in notes
                .keys()
                .filter(|name| !name.starts_with("open") && *name != "MEMORY.md")
            {
                assert_eq!(
                    index.matches(&format!("]({name})")).count(),
                    1,
                    "seed {seed}: {name} in {index}"
                );
            }
            let mut targets = index
                .lines()
                .filter_map(|line| line.split(['(', ')']).nth(1));
            assert!(
                targets.all(|it| it.starts_with("open") || notes.contains_key(it)),
                "seed {seed}: {index}"
            );
        }
        let on_store = self.store.everything();
        for (word, fact) in &self.facts {
            let wrong = if holds(&notes[fact.client], word) {
                Fate::Deleted
            } else {
                Fate::Kept
            };
            assert_ne!(
                fact.fate, wrong,
                "seed {seed}: {word} in {:#?}",
                notes[fact.client]
            );
            assert!(
                fact.may_reach_store || !on_store.contains(word),
                "seed {seed}: {word} is on the store's remote"
            );
        }
        for (client, remote) in &self.own {
            let everything = remote.everything();
            assert!(
                CLIENTS
                    .iter()
                    .all(|other| other == client || !everything.contains(other)),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn three_laptops_converge_and_lose_nothing() {
    let seeds =
        std::env::var("MEMROUTE_SIMULATION_SEEDS").map_or(2, |count| count.parse().unwrap());
    let [mut facts, mut syncs, mut kills] = [0; 3];
    for seed in 0..seeds {
        let mut world = World::new(seed);
        (0..STEPS).for_each(|_| world.step());
        world.check(seed);
        (facts, syncs, kills) = (
            facts + world.facts.len(),
            syncs + world.syncs,
            kills + world.kills,
        );
    }
    assert!(facts > 0 && kills > 0);
    let figures = format!("{seeds} seeds, {facts} facts, {syncs} syncs, {kills} of them killed\n");
    std::io::Write::write_all(&mut std::io::stderr(), figures.as_bytes()).unwrap();
}
