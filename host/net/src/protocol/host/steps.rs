//! When the host takes a step, and what goes into it.

use std::time::Duration;

use bsm::{Halt, PlayerId, Refusal};

use super::{HOST, Host};
use crate::limits::{MAX_CHECK_INTERVAL, MAX_LEAD, MAX_LOG_SIZE, MAX_LOG_STEPS};
use crate::protocol::message::{Entry, ToPeer};
use crate::protocol::{TICK, Turn};
use crate::{Event, Speed, Ticket};

/// Cells in all checkpoints together, if none shared any with another. Two are kept whatever their size.
const CHECKPOINT_CELLS: u64 = 64 << 20;

impl Host {
    /// How long until [`Self::advance`] takes a step. `None` while that depends on a player.
    pub fn until_step(&self) -> Option<Duration> {
        let (next, lead) = (self.next_step(), self.lead());
        let is_free = self.has_begun
            && self.paused_by.is_none()
            && self.end.is_none()
            && self.steps_left() != Some(0)
            && next <= self.replica.outbox.sent_through(self.replica.step())
            && !self.seats.values().any(|seat| seat.holds_up(next, lead));
        is_free.then(|| self.next_step_due.saturating_sub(self.clock.now))
    }

    pub(super) fn next_step(&self) -> u32 {
        self.replica.step().saturating_add(1)
    }

    pub(super) fn steps_left(&self) -> Option<u32> {
        self.settings.steps.map(|steps| steps - (self.replica.step() - self.replica.first_step))
    }

    /// The host does not wait for a step to be confirmed, so the round trip does not bound the speed.
    pub(super) fn lead(&self) -> u32 {
        match self.settings.speed {
            Speed::Unlimited => MAX_LEAD,
            Speed::StepsPerSecond(rate) => rate.get().clamp(2, MAX_LEAD),
        }
    }

    pub(super) fn step_interval(&self) -> Duration {
        match self.settings.speed {
            Speed::Unlimited => Duration::ZERO,
            Speed::StepsPerSecond(rate) => Duration::from_secs(1) / rate.get(),
        }
    }

    pub(super) fn take_step(&mut self) -> Result<(), Halt> {
        // A late wake is made up for, and a long wait is not.
        let is_on_time = self.clock.since(self.next_step_due) <= TICK;
        self.next_step_due =
            if is_on_time { self.next_step_due } else { self.clock.now } + self.step_interval();

        let step = self.next_step();
        let was_heard_since = |player, time| {
            self.seats.iter().all(|(&link, seat)| seat.player != player || self.links.heard(link) > time)
        };
        let due = self.queue.take_due(&self.replica.simulation, step, was_heard_since);
        let rights = self.replica.simulation.rights(due.iter().map(|it| (it.player, &it.order)));
        let (mut orders, mut entries) = (Vec::new(), Vec::new());
        for (it, has_right) in due.into_iter().zip(rights) {
            if has_right {
                orders.push(it.order);
                entries.push(Entry {
                    player: it.player,
                    ticket: it.ticket,
                    bytes: it.bytes,
                    outcome: Ok(()),
                });
            } else if let Some(ticket) = it.ticket {
                self.deny(it.player, ticket);
            }
        }
        for (entry, outcome) in entries.iter_mut().zip(self.replica.simulation.step(&orders)?) {
            entry.outcome = outcome;
            entry.ticket.filter(|_| entry.player == HOST).map(|ticket| self.replica.outbox.settle(ticket));
        }

        let interval = self.settings.check_interval.get().min(MAX_CHECK_INTERVAL);
        let is_checked = step.is_multiple_of(interval) || self.steps_left() == Some(0);
        let turn =
            Turn { step, orders: entries.into(), checksum: is_checked.then(|| self.replica.checksum()) };
        self.replica.passed(&turn);
        self.log.push(turn);
        if is_checked {
            self.checkpoints.push_back(self.replica.simulation.world().clone());
        }
        self.forget_the_past();
        Ok(())
    }

    pub(super) fn deny(&mut self, player: PlayerId, ticket: Ticket) {
        if let Some(link) = self.link_of(player) {
            self.links.say(link, &ToPeer::Denied(ticket));
        } else if self.replica.outbox.settle(ticket) {
            self.replica.events.push(Event::Outcome(ticket, Err(Refusal::NotYours)));
        }
    }

    fn forget_the_past(&mut self) {
        let (step, cells) = (self.replica.step(), self.replica.simulation.world().cells());
        let slowest = self.seats.values().map(|seat| seat.progress.step).min().unwrap_or(step);
        let (wanted, most) =
            (slowest.max(step.saturating_sub(MAX_LEAD)), (CHECKPOINT_CELLS / cells.max(1)).max(2));
        while self.checkpoints.get(1).is_some_and(|next| next.time().step <= wanted)
            || self.checkpoints.len() as u64 > most
        {
            self.checkpoints.pop_front();
        }
        let sent_to_all = self.seats.values().map(|seat| seat.sent).min().unwrap_or(step);
        while self.log.start() < sent_to_all
            && (self.log.size() > MAX_LOG_SIZE || (step - self.log.start()) as usize > MAX_LOG_STEPS)
        {
            self.log.forget_through(self.log.start() + 1);
        }
    }
}
