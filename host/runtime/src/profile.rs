//! Where a running game's time goes.

use std::cmp::Reverse;
use std::time::Duration;

use bsm_content::ir::ActorKind;
use bsm_content::{Name, Span};
use bsm_script::{Cost, Spent};
use itertools::Itertools;

use crate::Simulation;

/// What scripts and guests have taken since [`Simulation::start_profile`], slowest first.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub scripts: Vec<Spent>,
    pub mods: Vec<(Name, Cost)>,
}

impl Profile {
    pub fn total(&self) -> Cost {
        self.scripts.iter().map(|spent| spent.cost).sum()
    }

    /// The time of guests, with the scripts that they call on single rows.
    pub fn in_guests(&self) -> Duration {
        let guests =
            self.scripts.iter().filter(|it| matches!(it.actor.kind, ActorKind::System | ActorKind::Handler));
        guests.map(|spent| spent.cost.time - spent.cost.batched).sum()
    }

    pub fn in_interpreter(&self) -> Duration {
        self.total().time - self.total().batched - self.in_guests()
    }
}

impl Simulation {
    /// From now on, times every script and guest. That slows them a little, and changes no result.
    pub fn start_profile(&mut self) {
        self.runner.start_profile();
    }

    pub fn profile(&self) -> Profile {
        let owner = |span: Span| self.game.content.sources.owner(span).clone();
        let scripts: Vec<Spent> =
            self.runner.profile().cloned().sorted_by_key(|it| Reverse(it.cost.time)).collect();
        let by_mod =
            scripts.iter().sorted_by_key(|it| owner(it.actor.span)).chunk_by(|it| owner(it.actor.span));
        let mods = by_mod.into_iter().map(|(id, scripts)| (id, scripts.map(|it| it.cost).sum::<Cost>()));
        Profile { mods: mods.sorted_by_key(|(_, cost)| Reverse(cost.time)).collect(), scripts }
    }

    /// How much of `limits.step_work` the last step used.
    pub fn work_done(&self) -> u64 {
        self.game.content.settings.limits.step_work - self.runner.work_left()
    }
}
