//! The five phases of a step.

mod commands;
mod events;
mod hooks;

use bsm_content::ir::Role;
use bsm_content::{Code, Diagnostic, Rules, Span};
use bsm_core::Date;
use bsm_sandbox::{Fatal, Sandbox, Subject};
use bsm_script::Runner;
use bsm_world::{Datum, Full, Handle, Pending, Queue, World};

pub(crate) use commands::{arguments, find_row};

use crate::{Game, Order, Refusal};

/// What the phases work on: the real world, or for a what-if a copy.
pub(crate) struct Step<'a> {
    rules: &'a Rules,
    sandbox: &'a Sandbox,
    pub world: &'a mut World,
    pub runner: &'a mut Runner,
}

impl<'a> Step<'a> {
    pub fn new(game: &'a Game, world: &'a mut World, runner: &'a mut Runner) -> Self {
        Self { rules: &game.content.rules, sandbox: &game.sandbox, world, runner }
    }

    pub fn phases(&mut self, orders: &[Order]) -> Result<Vec<Result<(), Refusal>>, Fatal> {
        let outcomes = self.orders(orders)?;
        self.world.end_timers();
        self.content()?;
        self.systems()?;
        self.raised_hooks()?;
        Ok(outcomes)
    }

    fn content(&mut self) -> Result<(), Fatal> {
        let arrivals = self.world.agenda().arrivals();
        while let Some(choice) = self.next_due(Queue::Choices, arrivals) {
            self.time_out(choice);
        }
        while let Some(event) = self.next_due(Queue::Events, arrivals) {
            self.queued_event(event);
        }
        self.runner.run_actions(self.world);
        self.pulse_events();
        self.ai_commands()
    }

    fn systems(&mut self) -> Result<(), Fatal> {
        let (calendar, time) = (self.world.content().settings.calendar, self.world.time());
        let fires = |pulse| {
            calendar.period(pulse, time.start, time.previous) != calendar.period(pulse, time.start, time.date)
        };
        self.call_guests(|role| matches!(role, Role::System(pulse) if fires(pulse)))
    }

    pub fn call_guests(&mut self, wanted: impl Fn(Role) -> bool) -> Result<(), Fatal> {
        for entry in self.rules.guest_entries.iter().filter(|entry| wanted(entry.role)) {
            self.sandbox.call(entry, self.world, self.runner, None)?;
        }
        Ok(())
    }

    /// Calls the guests that handle a hook or a command, for as long as its row lasts.
    fn call_handlers(&mut self, role: Role, on: Handle, values: &[Datum]) -> Result<(), Fatal> {
        for entry in self.rules.guest_entries.iter().filter(|entry| entry.role == role) {
            let Some(row) = self.world.resolve(on) else { break };
            self.sandbox.call(
                entry,
                self.world,
                self.runner,
                Some(Subject { row, values: values.to_vec() }),
            )?;
        }
        Ok(())
    }

    /// Once the step's work has run out, what is due is dropped.
    fn next_due(&mut self, queue: Queue, arrivals: u64) -> Option<Pending> {
        std::iter::from_fn(|| self.world.dequeue_due(queue, arrivals)).find(|_| !self.runner.exhausted())
    }

    /// False, with an error at `span`, if too much waits already.
    fn enqueue(&mut self, queue: Queue, due: Date, pending: Pending, span: Span) -> bool {
        self.world.enqueue(queue, due, pending).map_err(|full| self.report_full(full, span)).is_ok()
    }

    fn report_full(&mut self, full: Full, span: Span) {
        let describe =
            |diagnostic| Diagnostic { message: format!("this was cut short: {full}"), ..diagnostic };
        self.runner.journal_mut().error(self.world, Code::StateLimit, span, describe);
    }
}
