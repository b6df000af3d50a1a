//! What a call costs. One Wasm instruction is about one unit of fuel, and so is one byte that is copied.
//!
//! Every figure here can change a result: changing one needs a new simulation version.

use bsm_content::ir::Actor;
use bsm_script::Runner;

use crate::fault::{Fault, Outcome};

/// Fuel that makes one unit of `limits.step_work`.
const PER_WORK: u64 = 10;
/// For the fresh instance of a call.
pub(crate) const INSTANCE: u64 = 20_000;
/// Bytes of module and of memory, first or grown, for one unit.
pub(crate) const BYTES_HELD: u64 = 8;
pub(crate) const HOST_CALL: u64 = 200;
/// For each row that is named, and for each member of a set or a reverse that is read.
pub(crate) const ROW: u64 = 4;
/// For each draw, text, key or value per key that is read.
pub(crate) const LOOKUP: u64 = 50;
/// For each change to a link, set, text, value per key or queue, and each row made, retired or destroyed.
pub(crate) const RESHAPING: u64 = 200;
/// For each cell of a row that is made, retired or destroyed.
pub(crate) const CELL: u64 = 20;

/// The fuel of one call. While the guest runs, its store counts; this is current inside host functions.
#[derive(Debug)]
pub(crate) struct Tank {
    pub left: u64,
    /// What was left when the step was last charged.
    settled: u64,
}

impl Tank {
    pub fn new(limit: u64, runner: &Runner) -> Self {
        let left = limit.min(runner.work_left().saturating_mul(PER_WORK));
        Self { left, settled: left }
    }

    pub fn burn(&mut self, fuel: u64) -> Outcome {
        self.left = self.left.checked_sub(fuel).ok_or(Fault::Fuel)?;
        Ok(())
    }

    /// Charges the step for what was burnt.
    pub fn settle(&mut self, runner: &mut Runner, actor: &Actor) {
        runner.charge(actor, (self.settled - self.left).div_ceil(PER_WORK));
        self.settled = self.left;
    }

    /// Charges for all of it, and a little more: where the step's work was the limit, that is now exhausted.
    pub fn forfeit(&mut self, runner: &mut Runner, actor: &Actor) {
        self.left = 0;
        self.settle(runner, actor);
        runner.charge(actor, 1);
    }
}
