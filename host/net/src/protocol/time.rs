//! Time as the protocol counts it.

use std::time::Duration;

/// Stands still while this side is itself held up, so that it does not blame others for its own absence.
#[derive(Debug, Default)]
pub(super) struct Clock {
    given: Option<Duration>,
    pub now: Duration,
}

impl Clock {
    const LONGEST_GAP: Duration = Duration::from_millis(500);

    pub fn set(&mut self, given: Duration) {
        let gap = self.given.replace(given).map_or(Duration::ZERO, |before| given.saturating_sub(before));
        self.now += gap.min(Self::LONGEST_GAP);
    }

    pub fn since(&self, then: Duration) -> Duration {
        self.now.saturating_sub(then)
    }
}

/// Allows so many of something a second, and a burst of them after a lull.
#[derive(Debug)]
pub(super) struct Allowance {
    each: Duration,
    burst: u32,
    /// When all that was spent will have been earned back.
    repaid: Duration,
}

impl Allowance {
    pub fn new(rate: u32, burst: u32) -> Self {
        Self { each: Duration::from_secs(1) / rate, burst, repaid: Duration::ZERO }
    }

    /// False, with nothing spent, if there is not enough.
    pub fn spend(&mut self, count: u32, now: Duration) -> bool {
        let repaid = self.repaid.max(now) + self.each * count;
        let affordable = repaid <= now + self.each * self.burst;
        if affordable {
            self.repaid = repaid;
        }
        affordable
    }
}
