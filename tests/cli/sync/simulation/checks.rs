//! The invariants.

use std::collections::BTreeMap;

use super::decrypt::decrypted_objects;
use super::events::bring_clients_back;
use super::world::{CLIENTS, Client, Fate, World, word};
use crate::sync::{Notes, Remote, holds};

impl World {
    /// No remote has ever been sent a fact, or the name of a client, that is not its own.
    pub fn check_remotes(&mut self) {
        if std::mem::replace(&mut self.checked_syncs, self.syncs) == self.syncs {
            return;
        }
        self.check_remote(&self.store, None, usize::MAX);
        for (client, remote) in &self.own {
            self.check_remote(remote, Some(client), usize::MAX);
        }
        for retired in &self.retired {
            self.check_remote(
                &retired.remote,
                retired.client,
                retired.first_forbidden_fact,
            );
        }
    }

    fn check_remote(&self, remote: &Remote, owner: Option<Client>, first_forbidden_fact: usize) {
        let seed = self.seed;
        let mut everything = remote.everything();
        if remote.key_file.is_some() {
            for text in ["globex", "initech", "fact00", "MEMORY.md"] {
                assert!(
                    !everything.contains(text),
                    "seed {seed}: a host can read {text}"
                );
            }
            everything = decrypted_objects(remote);
        }
        for (number, fact) in self.facts.iter().enumerate() {
            let belongs = match owner {
                Some(client) => fact.filed_under.contains(client),
                None => fact.may_reach_store,
            };
            let word = word(number);
            assert!(
                (belongs && number < first_forbidden_fact) || !everything.contains(&word),
                "seed {seed}: {word} of {} is on a remote of {owner:?}",
                fact.client
            );
        }
        if let Some(owner) = owner {
            for other in CLIENTS.into_iter().filter(|client| *client != owner) {
                assert!(
                    !everything.contains(other),
                    "seed {seed}: {owner} learned of {other}"
                );
            }
        }
    }

    /// All laptops hold the same notes, in which every fact has its fate and every note its line.
    pub fn check_the_end(&mut self) {
        let seed = self.seed;
        bring_clients_back(self, 0, "acme");
        self.teammate_pushes();
        for laptop in [0, 1, 2, 0, 1] {
            self.sync(laptop);
        }
        self.check_remotes();

        let notes = BTreeMap::from(CLIENTS.map(|client| (client, self.laptops[0].notes(client))));
        for (client, notes) in &notes {
            for laptop in &self.laptops {
                assert_eq!(&laptop.notes(client), notes, "seed {seed}");
            }
            check_index(seed, notes);
        }
        for (number, fact) in self.facts.iter().enumerate() {
            let word = word(number);
            let found = &notes[fact.client];
            let is_right = match fact.fate {
                Fate::Kept => holds(found, &word),
                Fate::Deleted => fact.may_return || !holds(found, &word),
                Fate::Either => true,
            };
            assert!(
                is_right,
                "seed {seed}: {word} is {:?}: {found:#?}",
                fact.fate
            );
            if let Some(wrong_client) = fact.taken_back_from {
                let stayed = holds(&notes[wrong_client], &word) && !fact.may_return;
                assert!(!stayed, "seed {seed}: {word} stayed with {wrong_client}");
            }
        }
    }
}

fn check_index(seed: u64, notes: &Notes) {
    let index = notes.get("MEMORY.md").map_or("", String::as_str);
    let has_one_line = |name: &&String| name.starts_with("own") || name.starts_with("fixed");
    for name in notes.keys().filter(has_one_line) {
        let lines = index.matches(&format!("]({name})")).count();
        assert_eq!(lines, 1, "seed {seed}: {name} in {index}");
    }
    for target in index
        .lines()
        .filter_map(|line| line.split(['(', ')']).nth(1))
    {
        let exists = target.starts_with("open") || notes.contains_key(target);
        assert!(exists, "seed {seed}: {target} is only in {index}");
    }
}
