mod confinement;
mod install;
mod prompt;
mod tool;
mod upkeep;
