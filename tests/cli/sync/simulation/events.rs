//! The rare events: changes of remote, mistakes that are undone, and accidents.

use std::fs;

use jiff::{SignedDuration, Timestamp};

use super::world::{CLIENTS, Client, LAPTOPS, Retired, World};
use crate::support::{set_modified, slashed};
use crate::sync::recovery::copy_files;
use crate::sync::{Remote, line, note};

/// Takes a laptop, and a client that the laptop has.
type Event = fn(&mut World, usize, Client);

pub const EVENTS: [(&str, Event); 13] = [
    ("a client moves out of the store", move_out),
    ("a client's remote is replaced", replace_own_remote),
    ("the store's remote is replaced", replace_store_remote),
    ("a note is moved", move_note),
    ("a move is undone", undo_move),
    ("an import is undone", undo_import),
    ("a client is removed here", remove_here),
    ("removed clients come back", bring_clients_back),
    ("a folder is lost", lose_folder),
    ("a backup is restored as a new folder", restore_as_new),
    ("a backup is restored in place", restore_in_place),
    ("sync's records are damaged", damage_records),
    ("the clock jumps", jump_clock),
];

fn move_out(world: &mut World, laptop: usize, _: Client) {
    bring_clients_back(world, laptop, "globex");
    world.sync(laptop);
    let remote = (world.new_remote)();
    world.laptops[laptop].give_remote("globex", &remote);
    world.own.insert("globex", remote);
    world.sync(laptop);
}

/// The next laptop has a new note, and the store is slow to tell it about the change.
fn replace_own_remote(world: &mut World, laptop: usize, _: Client) {
    bring_clients_back(world, laptop, "initech");
    world.await_orphans();
    world.sync(laptop);
    let remote = (world.new_remote)();
    world.laptops[laptop].give_remote("initech", &remote);
    let old = world.own.insert("initech", remote).unwrap();
    retire(world, old, Some("initech"));
    world.sync(laptop);

    // The first laptop does not use ssh.
    let other = 1 + laptop % 2;
    world.add_own_note(other, "initech");
    let delay = world.store.delay(1.1);
    world.laptops[other].fake_ssh(&delay);
    world.run_sync(other, &[]);
    world.laptops[other].fake_ssh("");
}

fn replace_store_remote(world: &mut World, laptop: usize, _: Client) {
    bring_clients_back(world, laptop, "acme");
    world.teammate_pushes();
    world.sync(laptop);
    let old = std::mem::replace(&mut world.store, (world.new_remote)());
    world.join_store(laptop);
    retire(world, old, None);
    world.sync(laptop);
    fs::remove_dir_all(world.teammate.path("clone")).unwrap();
    world
        .teammate
        .git("", &["clone", "--quiet", &world.store.url, "clone"]);
}

fn retire(world: &mut World, remote: Remote, client: Option<Client>) {
    world.allow_returns(&CLIENTS);
    world.retired.push(Retired {
        remote,
        client,
        first_forbidden_fact: world.facts.len(),
    });
}

fn move_note(world: &mut World, laptop: usize, client: Client) {
    let (fact, target) = add_note_and_move_it(world, laptop, client);
    world.file_under(&fact, target);
    for fact in world.facts_in(&fact) {
        fact.client = target;
    }
}

/// Returns the note's fact, and the client that has it now.
fn add_note_and_move_it(world: &mut World, laptop: usize, client: Client) -> (String, Client) {
    let (name, fact) = world.add_own_note(laptop, client);
    if world.random.bool() {
        world.sync(laptop);
    }
    let target = world.pick_client(laptop, &[client]);
    let command = ["notes", "move", &name, target, "--from", client];
    world.laptops[laptop].run(&command).ok();
    (fact, target)
}

fn undo_move(world: &mut World, laptop: usize, client: Client) {
    world.sync(laptop);
    let (fact, wrong_client) = add_note_and_move_it(world, laptop, client);
    undo_after_a_while(world, laptop, &fact, wrong_client);
}

/// Three notes of `client` are imported into another one.
fn undo_import(world: &mut World, laptop: usize, client: Client) {
    world.sync(laptop);
    let mut facts = String::new();
    let mut index = String::new();
    for _ in 0..3 {
        let name = format!("fixed{}", world.facts.len());
        let fact = world.new_fact(client);
        world.laptops[laptop].write(format!("loose/{name}.md"), note(&name, &fact));
        index += &line(&name);
        facts += &fact;
    }
    world.laptops[laptop].write("loose/MEMORY.md", index);
    let import = |world: &World, client| {
        let command = ["notes", "import", "loose", client, "--all-repos", "--yes"];
        world.laptops[laptop].run(&command).ok();
    };
    let wrong_client = world.pick_client(laptop, &[client]);
    import(world, wrong_client);
    undo_after_a_while(world, laptop, &facts, wrong_client);
    import(world, client);
}

/// Only a sync that reaches the wrong client's remote before the `undo` may put `facts` there.
fn undo_after_a_while(world: &mut World, laptop: usize, facts: &str, wrong_client: Client) {
    match world.random.usize(..3) {
        0 => world.sync_offline(laptop),
        1 => {
            let other = world.pick_client(laptop, &[wrong_client]);
            world.run_sync(laptop, &[other]);
        }
        _ => {
            world.file_under(facts, wrong_client);
            world.sync(laptop);
        }
    }
    jump_clock(world, laptop, wrong_client);
    let output = world.laptops[laptop].run(&["undo"]).ok();
    eprintln!("{output}");
    for fact in world.facts_in(facts) {
        fact.taken_back_from = Some(wrong_client);
    }
    // The deletion must need no flag.
    let output = world.run_sync(laptop, &[]);
    output.never_says("--allow-delete");
}

fn remove_here(world: &mut World, laptop: usize, client: Client) {
    world.sync(laptop);
    let command = ["client", "remove", client, "--here", "--yes"];
    world.laptops[laptop].run(&command).ok();
    world.removed_here.insert((laptop, client));
}

pub fn bring_clients_back(world: &mut World, _: usize, _: Client) {
    for (laptop, client) in std::mem::take(&mut world.removed_here) {
        world.laptops[laptop].run(&["client", "add", client]).ok();
    }
}

/// Claude Code may make the folder again and save a note before the next sync.
fn lose_folder(world: &mut World, laptop: usize, client: Client) {
    world.sync(laptop);
    world.add_own_note(laptop, client);
    world.sync_offline(laptop);
    fs::remove_dir_all(world.laptops[laptop].file(client)).unwrap();
    if world.random.bool() {
        let fact = world.new_fact(client);
        world.laptops[laptop].remember(client, "open0", &fact);
    }
    if world.random.bool() {
        world.sync_and_kill(laptop);
    }
    world.sync(laptop);
}

/// Makes a backup, and then changes that reach every laptop.
fn outdate_a_backup(world: &mut World, laptop: usize, client: Client) {
    world.add_own_note(laptop, client);
    world.sync(laptop);
    world.make_backup(laptop, client);
    world.allow_returns(&[client]);
    world.edit_note(laptop, client);
    world.delete_note(laptop, client);
    for _ in 0..world.random.usize(1..5) {
        world.add_own_note(laptop, client);
    }
    world.sync(laptop);
    world.sync((laptop + 1) % LAPTOPS);
}

fn restore_as_new(world: &mut World, laptop: usize, client: Client) {
    outdate_a_backup(world, laptop, client);
    let folder = world.laptops[laptop].file(client);
    fs::remove_dir_all(&folder).unwrap();
    copy_files(
        &world.laptops[laptop].path("backup"),
        &folder,
        world.random.bool(),
    );
    world.sync(laptop);
}

fn restore_in_place(world: &mut World, laptop: usize, client: Client) {
    outdate_a_backup(world, laptop, client);
    let machine = &world.laptops[laptop];
    for path in machine.notes(client).keys() {
        fs::remove_file(machine.file(client).join(path)).unwrap();
    }
    copy_files(&machine.path("backup"), &machine.file(client), true);
    world
        .run_sync(laptop, &[])
        .code(1)
        .says("notes restore --deleted");
    let command = ["notes", "restore", "--deleted", "--client", client];
    world.laptops[laptop].run(&command).ok();
    world.run_sync(laptop, &[]).never_says("--allow-delete");
}

/// Each of sync's own files is deleted, emptied, cut in half or left alone.
fn damage_records(world: &mut World, laptop: usize, _: Client) {
    world.await_orphans();
    world.allow_returns(&CLIENTS);
    let machine = &world.laptops[laptop];
    let files = walkdir::WalkDir::new(machine.home()).sort_by_file_name();
    for file in files.into_iter().map(|entry| entry.unwrap().into_path()) {
        let is_record = file.starts_with(machine.state().join("sync"))
            || file.ends_with("memroute-ledger.json")
            || slashed(&file).contains("refs/memroute/");
        if !is_record || !file.is_file() {
            continue;
        }
        let bytes = fs::read(&file).unwrap();
        match world.random.usize(..4) {
            0 => fs::remove_file(&file).unwrap(),
            1 => fs::write(&file, b"").unwrap(),
            2 => fs::write(&file, &bytes[..bytes.len() / 2]).unwrap(),
            _ => {}
        }
    }
    world.sync(laptop);
}

/// Makes it look as if the clock had been a year fast or slow for all that the laptop recorded.
fn jump_clock(world: &mut World, laptop: usize, _: Client) {
    let now = Timestamp::now();
    let offset = SignedDuration::from_hours(24 * 366);
    let wrong = if world.random.bool() {
        now + offset
    } else {
        now - offset
    };
    let [this_year, wrong_year] = [now, wrong].map(|time| time.strftime("\"%Y-").to_string());
    for entry in walkdir::WalkDir::new(world.laptops[laptop].state()) {
        let file = entry.unwrap().into_path();
        if file
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            let text = fs::read_to_string(&file).unwrap();
            fs::write(&file, text.replace(&this_year, &wrong_year)).unwrap();
            set_modified(file, wrong.try_into().unwrap());
        }
    }
}
