mod confinement;
mod install;
mod prompt;
mod syncing;
mod tool;
mod upkeep;
