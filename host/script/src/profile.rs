//! Where the time goes. It is only ever reported: no result depends on it.

use std::iter::Sum;
use std::ops::AddAssign;
use std::time::Duration;

use bsm_content::ir::Actor;

use crate::Unbatched;

/// What some scripts took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Of all threads together.
    pub time: Duration,
    /// The part of `time` that went to the batch engine.
    pub batched: Duration,
    /// Rows that they were started on.
    pub rows: u64,
    /// Units of `limits.step_work`.
    pub work: u64,
}

/// What one action, event, hook, command or system took.
#[derive(Clone, Debug)]
pub struct Spent {
    pub actor: Actor,
    pub cost: Cost,
    /// Why its effect last ran row by row, on an engine that could have batched it.
    pub unbatched: Option<Unbatched>,
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, more: Self) {
        (self.time, self.batched) = (self.time + more.time, self.batched + more.batched);
        (self.rows, self.work) = (self.rows + more.rows, self.work.saturating_add(more.work));
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        let mut total = Self::default();
        costs.for_each(|cost| total += cost);
        total
    }
}

#[allow(clippy::disallowed_types, reason = "the simulation's only clock, which no script can read")]
type Instant = std::time::Instant;

/// Costs nothing unless it runs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub fn new(runs: bool) -> Self {
        Self(runs.then(Instant::now))
    }

    pub fn runs(&self) -> bool {
        self.0.is_some()
    }

    /// Adds the time since the last lap to `total`.
    #[inline]
    pub fn lap(&mut self, total: &mut Duration) {
        if let Some(last) = &mut self.0 {
            let now = Instant::now();
            *total += now - std::mem::replace(last, now);
        }
    }
}
