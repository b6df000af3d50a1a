//! Events: when they fire, and who chooses their option.

use bsm_content::TableId;
use bsm_content::ir::{Cooldown, Event, EventId, EventOption, Scalar};
use bsm_core::{Date, Fixed};
use bsm_script::{Run, due_rows};
use bsm_world::{Handle, Mark, Marked, Pending, Queue, Row, Ticket};
use smallvec::SmallVec;

use super::Step;
use crate::Refusal;

/// One for each option of an event.
type Few<T> = SmallVec<[T; 8]>;

impl<'a> Step<'a> {
    pub(super) fn queued_event(&mut self, queued: Pending) {
        let (id, on, row) = (queued.event_id(), queued.on, queued.row());
        let (event, mut run) = self.resume(queued);
        if self.is_open_to(id, event, row) && self.runner.holds(self.world, &event.trigger, &mut run) {
            self.fire(id, event, on, run);
        } else {
            self.runner.execute(self.world, &event.on_dropped, &mut run);
        }
    }

    pub(super) fn pulse_events(&mut self) {
        for (id, event) in (0..).map(EventId).zip(self.rules.events.values()) {
            let due = event
                .schedule
                .and_then(|schedule| due_rows(self.world, schedule, event.scope, event.retired));
            let Some(due) = due.filter(|_| !self.runner.exhausted()) else { continue };
            let selected = self.runner.select(self.world, &event.actor, &event.trigger, &[], &due);
            let (taken, mut any_fired) = (self.world.now(), false);
            for row in selected.rows() {
                if self.runner.exhausted() {
                    return;
                }
                if self.world.still_exists(event.scope, row, taken) {
                    any_fired |= self.try_pulse(id, event, row, any_fired);
                }
            }
        }
    }

    /// Says whether it fired. The trigger's answer can have changed only if it fired on an earlier row.
    fn try_pulse(&mut self, id: EventId, event: &'a Event, row: Row, retest: bool) -> bool {
        let mut run = self.runner.start_last(self.world, &event.actor, event.scope, row);
        let draw = event.chance.as_ref().map(|chance| (chance, self.runner.draw(self.world, &mut run)));
        // A draw depends on nothing that a test could change, so a sure miss needs no test.
        let is_miss =
            draw.is_some_and(|(chance, draw)| matches!(chance.body, Scalar::Literal(it) if !draw.chance(it)));
        let fires = !is_miss
            && self.is_open_to(id, event, row)
            && (!retest || self.runner.holds(self.world, &event.trigger, &mut run))
            && draw.is_none_or(|(chance, draw)| draw.chance(self.runner.value(self.world, chance, &mut run)));
        if fires {
            self.fire(id, event, self.world.handle(event.scope, row), run);
        }
        fires
    }

    fn is_open_to(&self, id: EventId, event: &Event, row: Row) -> bool {
        (event.retired || !self.world.is_retired(event.scope, row))
            && (event.cooldown.is_none() || self.world.mark(event.scope, row, &Mark::Cooldown(id)).is_none())
    }

    /// Begins a run with the scopes that were kept for it.
    pub fn resume(&mut self, pending: Pending) -> (&'a Event, Run) {
        let event = &self.rules.events[pending.event_id().index()];
        let mut run = self.runner.start(self.world, &event.actor, event.scope, pending.row());
        run.saved = pending.scopes;
        (event, run)
    }

    fn fire(&mut self, id: EventId, event: &'a Event, on: Handle, mut run: Run) {
        if let (Some(cooldown), Some(row)) = (&event.cooldown, self.world.resolve(on)) {
            let ends = match cooldown {
                Cooldown::Once => Date::NEVER,
                Cooldown::For(duration) => self.runner.date_after(self.world, duration, &mut run),
            };
            let marked = Marked { mark: Mark::Cooldown(id), ends, multiplier: Fixed::ONE };
            if self.runner.exhausted() {
                return;
            }
            if let Err(full) = self.world.set_mark(event.scope, row, marked) {
                return self.report_full(full, event.actor.span);
            }
        }
        self.runner.execute(self.world, &event.immediate, &mut run);
        if !self.open_choice(id, event, on, &mut run) {
            let offered = self.offered(event, &mut run);
            let chosen = self.choose_by_ai(&offered, &mut run);
            self.conclude(event, chosen, run);
        }
    }

    /// Leaves the choice to a player, if there is one to make and a player to make it.
    fn open_choice(&mut self, id: EventId, event: &Event, on: Handle, run: &mut Run) -> bool {
        if event.options.is_empty() || self.world.resolve(on).is_none() {
            return false;
        }
        let table = event.recipient.body.table;
        let recipient = self.runner.row(self.world, &event.recipient, run);
        let Some(recipient) = recipient.filter(|&row| self.world.player_of(table, row).is_some()) else {
            return false;
        };
        let mut choice = Pending::event(id, on, run.saved.clone());
        choice.recipient = Some(self.world.handle(table, recipient));
        let due = self.runner.date_after(self.world, &event.timeout, run);
        self.enqueue(Queue::Choices, due, choice, event.actor.span)
    }

    /// The options whose triggers hold. A fallback is among them only if no other is.
    pub fn offered(&mut self, event: &'a Event, run: &mut Run) -> Few<&'a EventOption> {
        let ordinary = self.holding(event, false, run);
        if ordinary.is_empty() { self.holding(event, true, run) } else { ordinary }
    }

    fn holding(&mut self, event: &'a Event, fallback: bool, run: &mut Run) -> Few<&'a EventOption> {
        let options = event.options.iter().filter(|option| option.fallback == fallback);
        options.filter(|option| self.runner.holds(self.world, &option.trigger, run)).collect()
    }

    fn choose_by_ai(&mut self, offered: &[&'a EventOption], run: &mut Run) -> Option<&'a EventOption> {
        let first = offered.first()?;
        let weights: Few<Fixed> =
            offered.iter().map(|option| self.runner.value(self.world, &option.ai_chance, run)).collect();
        Some(
            self.runner
                .draw(self.world, run)
                .pick(weights.iter().copied())
                .map_or(first, |picked| offered[picked]),
        )
    }

    fn conclude(&mut self, event: &Event, chosen: Option<&EventOption>, mut run: Run) {
        if let Some(option) = chosen {
            self.runner.execute(self.world, &option.effect, &mut run);
        }
        self.runner.execute(self.world, &event.after, &mut run);
    }

    /// The player did not answer.
    pub(super) fn time_out(&mut self, choice: Pending) {
        let (event, mut run) = self.resume(choice);
        let mut offered = self.holding(event, true, &mut run);
        if offered.is_empty() {
            offered = self.holding(event, false, &mut run);
        }
        let chosen = self.choose_by_ai(&offered, &mut run);
        self.conclude(event, chosen, run);
    }

    /// The events that wait for this row's answer, oldest first.
    pub fn open_choices(&self, table: TableId, row: Row) -> Vec<(Ticket, Pending)> {
        let is_for_it = |choice: &Pending| {
            choice.recipient.is_some_and(|it| it.table == table && self.world.resolve(it) == Some(row))
        };
        let open = self.world.agenda().queue(Queue::Choices).filter(|(_, choice)| is_for_it(choice));
        let mut open: Vec<_> = open.map(|(ticket, choice)| (ticket, choice.clone())).collect();
        open.sort_by_key(|(ticket, _)| ticket.arrival);
        open
    }

    /// Answers the oldest open event that offers this option.
    pub(super) fn answer(&mut self, table: TableId, row: Row, name: &str) -> Result<(), Refusal> {
        let is_named = |option: &EventOption| option.name.as_ref().is_some_and(|phrase| phrase.key == name);
        for (ticket, choice) in self.open_choices(table, row) {
            if !self.rules.events[choice.event_id().index()].options.iter().any(is_named) {
                continue;
            }
            let (event, mut run) = self.resume(choice);
            if let Some(option) = self.offered(event, &mut run).into_iter().find(|option| is_named(option)) {
                self.world.dequeue(ticket);
                self.conclude(event, Some(option), run);
                return Ok(());
            }
        }
        Err(Refusal::NotOffered)
    }
}
