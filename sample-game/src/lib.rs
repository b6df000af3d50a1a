//! The parts of Realm that are algorithms. Its numbers and rules are content, which mods can patch.

mod map;
mod market;

bsm_guest::bindings!();

// The entries of `handles` and `systems` in project.bsm.
use map::world_generation;
use market::market;
