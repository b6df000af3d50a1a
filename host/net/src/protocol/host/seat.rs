//! What the host knows of one other player.

use std::time::Duration;

use bsm::PlayerId;

use super::LinkId;
use super::links::Links;
use super::strays::Comparison;
use crate::limits::{MAX_CATCH_UP, MAX_LEAD, ORDER_BURST, ORDER_RATE, SLOW_WORK};
use crate::protocol::Dismissal;
use crate::protocol::log::Log;
use crate::protocol::message::{Progress, ToPeer, in_turn};
use crate::protocol::time::Allowance;
use crate::{Player, Presence, Words};

/// A shorter wait for a player is not shown.
const NOTICEABLE: Duration = Duration::from_millis(750);

#[derive(Debug)]
pub(super) struct Seat {
    pub player: PlayerId,
    pub name: Words,
    pub stage: Stage,
    pub progress: Progress,
    /// How much further than others it may be behind, in half steps.
    slack: u64,
    pub holding_up_since: Option<Duration>,
    pub orders: Allowance,
    /// How often it has strayed of late, and the step of the last time.
    pub strays: (u32, u32),

    /// The last step whose turn it was sent.
    pub sent: u32,
    pub knows_status: bool,
    pub knows_end: bool,
}

#[derive(Debug)]
pub(super) enum Stage {
    /// Its snapshot is being packed, and all else waits to follow that.
    Packing,
    /// Until it first reports its progress.
    Loading,
    Playing,
    Comparing(Box<Comparison>),
}

impl Seat {
    pub fn new(player: PlayerId, name: Words, step: u32, sent: u32) -> Self {
        Self {
            player,
            name,
            stage: Stage::Loading,
            progress: Progress { step, orders_through: u32::MAX },
            slack: 0,
            holding_up_since: None,
            orders: Allowance::new(ORDER_RATE, ORDER_BURST),
            strays: (0, 0),
            sent,
            knows_status: false,
            knows_end: false,
        }
    }

    pub fn is_listening(&self) -> bool {
        !matches!(self.stage, Stage::Packing)
    }

    /// Lets the game go on while it loads.
    pub fn allow_for_lag(&mut self, hosts_step: u32) {
        self.slack = 2 * (u64::from(hosts_step - self.progress.step) + u64::from(MAX_CATCH_UP));
        self.holding_up_since = None;
    }

    /// While it catches up, the host takes at most one step for each two of its own, so that it always does.
    pub fn progressed(&mut self, progress: Progress, hosts_step: u32) -> Result<(), Dismissal> {
        in_turn(matches!(self.stage, Stage::Loading | Stage::Playing))?;
        in_turn((self.progress.step..=self.sent).contains(&progress.step))?;
        let (taken, lag) = (progress.step - self.progress.step, hosts_step - progress.step);
        self.slack = self.slack.saturating_sub(taken.into()).min(2 * u64::from(lag));
        if taken > 0 || matches!(self.stage, Stage::Loading) {
            self.holding_up_since = None;
        }
        (self.stage, self.progress) = (Stage::Playing, progress);
        Ok(())
    }

    pub fn holds_up(&self, step: u32, lead: u32) -> bool {
        let lag = u64::from(step - self.progress.step);
        step > self.progress.orders_through || lag > u64::from(lead) + self.slack / 2
    }

    pub fn overdue(&self, heard: Duration, now: Duration, timeout: Duration) -> Option<Dismissal> {
        let patience = if matches!(self.stage, Stage::Playing) { timeout } else { timeout * SLOW_WORK };
        let has_stalled = self.holding_up_since.is_some_and(|since| now > since + patience);
        if now > heard + patience || has_stalled && now > heard + patience / 2 {
            return Some(Dismissal::Silent);
        }
        has_stalled.then_some(Dismissal::Stalled)
    }

    pub fn send_turns(&mut self, link: LinkId, log: &Log, links: &mut Links) {
        log.between(self.sent, log.end()).for_each(|turn| links.say(link, &ToPeer::Turn(turn.clone())));
        self.sent = log.end();
    }

    pub fn shown(&self, now: Duration) -> Player {
        let presence = match self.stage {
            _ if self.holding_up_since.is_some_and(|since| now > since + NOTICEABLE) => Presence::HoldingUp,
            Stage::Playing if self.slack > 2 * u64::from(MAX_LEAD) => Presence::CatchingUp,
            Stage::Playing => Presence::Playing,
            _ => Presence::Loading,
        };
        Player { id: self.player, name: self.name.clone(), presence }
    }
}
