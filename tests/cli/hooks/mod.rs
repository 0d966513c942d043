mod confinement;
mod index;
mod install;
mod prompt;
mod syncing;
mod tool;
mod upkeep;
