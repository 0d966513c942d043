//! Three laptops and a teammate work at random, while everything that can go wrong does.
//!
//! A *fact* is a word such as `fact0017x`, on a line of its own in some note. Two invariants hold:
//! after every step, no remote has a fact that is not its client's; and at the end, no fact is
//! missing unless someone deleted it.
//!
//! `MEMROUTE_SIMULATION_SEEDS=N` runs the first N seeds, and `=A..B` those from A up to B.

#![expect(
    clippy::print_stderr,
    reason = "a run that fails shows all of its steps"
)]

mod checks;
mod decrypt;
mod events;
mod work;
mod world;

use std::io::Write;
use std::ops::Range;

use super::Remote;
use events::EVENTS;
use world::World;

/// Each run has every rare event once, among this many steps of ordinary work.
const ORDINARY_STEPS: usize = 80;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("MEMROUTE_SIMULATION_SEEDS") else {
        return 0..1;
    };
    let (start, end) = text.split_once("..").unwrap_or(("0", &text));
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_fact_is_lost_or_sent_to_the_wrong_remote() {
    simulate(Remote::new);
}

#[test]
fn the_same_holds_on_encrypted_remotes() {
    simulate(Remote::encrypted);
}

fn simulate(new_remote: fn() -> Remote) {
    let [mut facts, mut syncs, mut kills] = [0; 3];
    for seed in seeds() {
        let mut world = World::new(seed, new_remote);
        let mut steps = vec![None; ORDINARY_STEPS];
        steps.extend(EVENTS.iter().map(Some));
        world.random.shuffle(&mut steps);
        for step in steps {
            let (laptop, client) = world.pick_laptop_and_client();
            match step {
                Some((name, event)) => {
                    eprintln!("seed {seed}: {name} (laptop {laptop}, {client})");
                    event(&mut world, laptop, client);
                }
                None => world.work(laptop, client),
            }
            world.check_remotes();
        }
        world.check_the_end();
        facts += world.facts.len();
        syncs += world.syncs;
        kills += world.kills;
    }
    assert!(facts > 0 && syncs > 0);
    // The test harness hides what `eprintln!` prints in a test that passes.
    let figures = format!(
        "seeds {:?}: {facts} facts, {syncs} syncs, {kills} killed\n",
        seeds()
    );
    std::io::stderr().write_all(figures.as_bytes()).unwrap();
}
