//! Shows how far a long run has come.

use std::time::{Duration, Instant};

use bsm::Simulation;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A run that is over sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);
const BAR: &str = "{msg:>11} {wide_bar} {percent}%, {eta} left";

/// The bar goes when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    began: Instant,
    next_look: Duration,
}

impl Progress {
    pub fn new(length: u64) -> Self {
        let bar = ProgressBar::with_draw_target(Some(length), ProgressDrawTarget::hidden())
            .with_style(ProgressStyle::with_template(BAR).expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Self { bar, began: Instant::now(), next_look: PATIENCE }
    }

    pub fn reach(&mut self, position: impl FnOnce() -> u64, simulation: &Simulation) {
        if self.began.elapsed() <= self.next_look {
            return;
        }
        if self.next_look == PATIENCE {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.next_look = self.began.elapsed() + PATIENCE / 4;
        let calendar = simulation.game().content().settings.calendar;
        self.bar.set_message(calendar.civil(simulation.world().time().date).to_string());
        self.bar.set_position(position());
    }
}
