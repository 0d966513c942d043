//! Ordinary work: saving and deleting notes, and syncing through outages and kills.
//!
//! So that each fact has one right fate, there are four kinds of note. Anyone edits or deletes
//! `open*`. Nobody edits `fixed*`, and anyone deletes it. Only laptop N touches `ownN-*`. The
//! teammate adds `mate*` without an index line, and anyone deletes it.

use super::world::{Client, Fate, World};
use crate::sync::recovery::copy_files;

impl World {
    pub fn work(&mut self, laptop: usize, client: Client) {
        match self.random.usize(..100) {
            0..26 => self.add_any_note(laptop, client),
            26..42 => self.edit_note(laptop, client),
            42..52 => self.delete_note(laptop, client),
            52..57 => self.teammate_commits(),
            57..61 => self.teammate_pushes(),
            61..80 => self.sync(laptop),
            80..85 => self.sync_during_outage(laptop, client),
            _ => self.sync_and_kill(laptop),
        }
    }

    fn add_any_note(&mut self, laptop: usize, client: Client) {
        let name = match self.random.usize(..3) {
            0 => format!("open{}", self.random.usize(..3)),
            1 => format!("fixed{}", self.facts.len()),
            _ => return drop(self.add_own_note(laptop, client)),
        };
        if !self.laptops[laptop].has(&format!("{client}/{name}.md")) {
            let fact = self.new_fact(client);
            eprintln!("laptop {laptop}: adds {client}/{name} with {fact}");
            self.laptops[laptop].remember(client, &name, &fact);
        }
    }

    /// Returns the note's name and its fact.
    pub fn add_own_note(&mut self, laptop: usize, client: Client) -> (String, String) {
        let name = format!("own{laptop}-{}", self.facts.len());
        let fact = self.new_fact(client);
        eprintln!("laptop {laptop}: adds {client}/{name} with {fact}");
        self.laptops[laptop].remember(client, &name, &fact);
        (name, fact)
    }

    /// Returns the path and the text of a note of one of these kinds, if the laptop has one.
    fn pick_note(
        &mut self,
        laptop: usize,
        client: Client,
        kinds: &[&str],
    ) -> Option<(String, String)> {
        let mut notes = self.laptops[laptop].notes(client);
        notes.retain(|name, _| kinds.iter().any(|kind| name.starts_with(kind)));
        self.random.choice(notes)
    }

    pub fn edit_note(&mut self, laptop: usize, client: Client) {
        let kinds = ["open", &format!("own{laptop}")];
        let Some((name, mut text)) = self.pick_note(laptop, client, &kinds) else {
            return;
        };
        if name.starts_with("own") && self.random.bool() {
            let last_line = text.lines().last().unwrap().to_owned();
            self.set_fate(&last_line, Fate::Deleted);
            text = text.replace(&format!("{last_line}\n"), "");
        }
        text += &(self.new_fact(client) + "\n");
        eprintln!("laptop {laptop}: edits {client}/{name} to {text:?}");
        self.laptops[laptop].put(&format!("{client}/{name}"), text);
    }

    pub fn delete_note(&mut self, laptop: usize, client: Client) {
        let kinds = ["open", "fixed", "mate", &format!("own{laptop}")];
        let Some((name, text)) = self.pick_note(laptop, client, &kinds) else {
            return;
        };
        let others_may_edit = name.starts_with("open");
        self.set_fate(
            &text,
            if others_may_edit {
                Fate::Either
            } else {
                Fate::Deleted
            },
        );
        eprintln!("laptop {laptop}: deletes {client}/{name}");
        self.laptops[laptop].forget(client, name.trim_end_matches(".md"));
    }

    fn set_fate(&mut self, text: &str, fate: Fate) {
        for fact in self.facts_in(text) {
            fact.fate = fate;
        }
    }

    /// Copies a client's folder to `backup` in the laptop's home, with the files' times.
    pub fn make_backup(&mut self, laptop: usize, client: Client) {
        let laptop = &self.laptops[laptop];
        let _ = std::fs::remove_dir_all(laptop.path("backup"));
        copy_files(&laptop.file(client), &laptop.path("backup"), true);
    }

    /// The teammate adds a note or deletes one, on a machine whose clock is years off.
    fn teammate_commits(&mut self) {
        if self.store.key_file.is_some() {
            return;
        }
        let files = self
            .teammate
            .git("clone", &["ls-files", "acme/mate*"])
            .stdout;
        let old_note = self.random.choice(files.lines().collect::<Vec<_>>());
        if let Some(path) = old_note.filter(|_| self.random.usize(..3) == 0) {
            self.set_fate(&self.teammate.read(format!("clone/{path}")), Fate::Deleted);
            self.teammate.git("clone", &["rm", "--quiet", path]);
        } else {
            let path = format!("clone/acme/mate{}.md", self.facts.len());
            let fact = self.new_fact("acme");
            self.teammate.write(path, fact + "\n");
            self.teammate.git("clone", &["add", "acme"]);
        }
        let date = format!("{}-01-01T00:00:00Z", self.random.usize(1999..2090));
        let identity = [
            "-c",
            "user.name=Mate",
            "-c",
            "user.email=mate@example.invalid",
        ];
        let git = self.teammate.program("git", "clone").args(&identity);
        let commit = git.args(&["commit", "--quiet", "--message", "Edit"]);
        commit.env("GIT_COMMITTER_DATE", date).run().ok();
    }

    /// The teammate pulls, which makes a merge commit if the laptops have pushed, and pushes.
    pub fn teammate_pushes(&mut self) {
        if self.store.key_file.is_some() {
            return;
        }
        self.await_orphans();
        // Notes this small look like renames of each other to git, which would stop the merge.
        let pull = [
            "pull",
            "--quiet",
            "--no-rebase",
            "--no-edit",
            "-Xno-renames",
        ];
        self.teammate.git("clone", &pull);
        self.teammate.git("clone", &["push", "--quiet"]);
        self.syncs += 1;
    }

    fn sync_during_outage(&mut self, laptop: usize, client: Client) {
        // A remote that vanishes during a push keeps git's lock, which only its owner may remove.
        self.await_orphans();
        let is_store_down = client != "initech";
        let remote = if is_store_down {
            &self.store
        } else {
            &self.own[client]
        };
        remote.while_down(|| self.laptops[laptop].run(&["sync"]));
        self.syncs += 1;
        // A laptop that cannot reach the store may not know that a remote was replaced.
        if is_store_down {
            for retired in &mut self.retired {
                retired.first_forbidden_fact = self.facts.len();
            }
        }
    }
}
