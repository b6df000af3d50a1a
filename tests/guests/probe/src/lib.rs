//! The handlers of project.bsm.

mod at_random;
mod contract;
mod misdeeds;

bsm_guest::bindings!();

use at_random::*;
use contract::*;
use misdeeds::*;

fn thing(key: &str) -> game::Thing {
    game::Row::find(key).expect("the setup has it")
}
