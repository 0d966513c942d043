mod commands;
mod doctor;
mod office;
mod sync;
mod timing;

pub const ALL: [(&str, fn()); 4] = [
    ("Quick commands and hooks", commands::quick),
    ("Every command", commands::every),
    ("Doctor", doctor::run),
    ("Sync", sync::run),
];
