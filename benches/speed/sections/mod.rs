mod commands;
mod doctor;
mod encryption;
mod office;
mod purge;
mod sync;
mod timing;

pub const ALL: &[(&str, fn())] = &[
    ("Sync over ssh", sync::over_ssh),
    ("Sync with a local remote", sync::local),
    ("Sync with many remotes", sync::many_remotes),
    ("Encrypted sync", encryption::beside_gcrypt),
    ("Encrypted join", encryption::join),
    ("Purge", purge::beside_filter_repo),
    ("Quick commands and hooks", commands::quick),
    ("Every command", commands::every),
    ("Scaling with the clients", commands::ten_times_the_clients),
    ("Scaling with the notes", commands::ten_times_the_notes),
    ("Scaling with the history", commands::ten_times_the_history),
    ("Doctor", doctor::run),
    ("Setup", doctor::setup),
];
