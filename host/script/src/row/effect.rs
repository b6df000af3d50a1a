//! Effects.

use std::cmp::Reverse;

use bsm_content::ir::{
    Change, Effect, EventId, Members, Operator, Outcome, Pick, Routine, RoutineId, Scalar, Slot, Value,
    Visit, Which, While,
};
use bsm_content::{Span, TableId};
use bsm_core::{Date, Fixed};
use bsm_world::{Datum, Full, Link, Marked, Pending, Queue, Row, World};
use smallvec::SmallVec;

use super::members::each_member;
use super::{Cause, Flow, Machine};
use crate::passed_scopes;

/// What a change to rows, links, sets, text, marks or queues costs the step, beyond its script's weight.
pub const RESHAPING_WORK: u64 = 10;

impl Machine<'_> {
    #[inline(never)]
    pub fn effects(&mut self, world: &mut World, effects: &[Effect]) -> Flow {
        for effect in effects {
            if self.trace.is_some() {
                self.traced_effect(world, effect)
            } else {
                self.effect(world, effect)
            }?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn effect(&mut self, world: &mut World, effect: &Effect) -> Flow {
        match &effect.kind {
            Change::Write(field, operator, value) => {
                if let Some(row) = self.this.row.get() {
                    let value = self.number(world, value)?;
                    world.write(*field, row, *operator, value);
                }
                Ok(())
            }
            Change::In(path, body) => match self.row(world, path) {
                Some(row) => self.within(path.table, row, |machine| machine.effects(world, body)),
                None => Ok(()),
            },
            Change::If(branches) => match self.branch(world, branches)? {
                Some(body) => self.effects(world, body),
                None => Ok(()),
            },
            _ => self.rarer_effect(world, effect),
        }
    }

    #[inline(never)]
    fn rarer_effect(&mut self, world: &mut World, effect: &Effect) -> Flow {
        match &effect.kind {
            Change::Visit(visit) => self.visit_members(world, visit, effect.span),
            Change::While(repeat) => self.repeat(world, repeat, effect.span),
            Change::Chance(chance, body) => {
                let chance = self.number(world, chance)?;
                if self.draw(world).chance(chance) { self.effects(world, body) } else { Ok(()) }
            }
            Change::RandomList(outcomes) => {
                let weights = self.outcome_weights(world, outcomes)?;
                match self.draw(world).pick(weights.into_iter()) {
                    Some(picked) => self.effects(world, &outcomes[picked].body),
                    None => Ok(()),
                }
            }
            Change::Save(slot, value) => {
                let datum = value.as_ref().map_or(Ok(Datum::Empty), |value| self.datum(world, value))?;
                self.save(*slot, datum)
            }
            Change::SaveDrawn(slot, range) => {
                let [min, max, step] = &**range;
                let (min, max, step) =
                    (self.number(world, min)?, self.number(world, max)?, self.number(world, step)?);
                let drawn = self.draw(world).between(min, max, step);
                self.save(*slot, Datum::Scalar(drawn))
            }
            Change::Create(table, body) => {
                self.shared.ledger.meter.charge(RESHAPING_WORK + self.content.schema.row_cells(*table))?;
                let row = self.room(world.create(*table), effect.span)?;
                self.within(*table, row, |machine| machine.effects(world, body))
            }
            Change::Log(line) => {
                self.shared.journal.log(world, self.content.sources.owner(effect.span), line);
                Ok(())
            }
            Change::With(arguments, body) => {
                let before = self.bind(world, arguments)?;
                let done = self.effects(world, body);
                self.unbind(before, done)
            }
            Change::Record(path, field) => {
                match self.row(world, path).and_then(|row| self.record_script(world, *field, row)) {
                    Some((routine, record)) => self.run_routine(world, routine, record),
                    None => Ok(()),
                }
            }
            Change::Labelled(_, body) => self.effects(world, body),
            _ => match self.this.row.get() {
                Some(row) => self.reshape(world, effect, self.this.table, row),
                None => Ok(()),
            },
        }
    }

    /// The effects that change the current row by more than a number.
    fn reshape(&mut self, world: &mut World, effect: &Effect, table: TableId, row: Row) -> Flow {
        self.shared.ledger.meter.charge(RESHAPING_WORK)?;
        let mut outcome = Ok(());
        match &effect.kind {
            Change::WriteKeyed(it, operator, value) => {
                if let Some(key) = self.row(world, &it.key) {
                    outcome = self.write_keyed(world, (it.field, row, key), *operator, value)?;
                }
            }
            Change::SetLink(field, target) => world.set_link(*field, row, self.row(world, target)),
            Change::SetText(field, wording) => {
                let text = self.kept_text(world, wording, Some(effect.span))?.unwrap_or_default();
                outcome = world.set_text(*field, row, text);
            }
            Change::Insert(set, member) => {
                outcome = self.row(world, member).map_or(Ok(()), |it| world.insert(*set, row, it))
            }
            Change::Remove(set, member) => {
                self.row(world, member).into_iter().for_each(|it| world.remove(*set, row, it))
            }
            Change::Clear(field) => world.clear(*field, row),
            Change::Destroy => self.destroy(world)?,
            Change::Retire => self.retire(world)?,
            Change::PassControl(heir) => {
                if let (Some(player), Some(row)) = (world.player_of(table, row), self.row(world, heir)) {
                    world.control(player, Some((heir.table, row)));
                }
            }
            Change::SetMark(it) => {
                if let Some(mark) = self.mark(world, &it.mark) {
                    let ends = it
                        .duration
                        .as_ref()
                        .map_or(Ok(Date::NEVER), |duration| self.after(world, duration))?;
                    let multiplier = self.number(world, &it.multiplier)?;
                    outcome = world.set_mark(table, row, Marked { mark, ends, multiplier });
                }
            }
            Change::ClearMark(mark) => {
                self.mark(world, mark).iter().for_each(|mark| world.clear_mark(table, row, mark))
            }
            Change::TriggerEvent(it) => {
                let id = match &it.event {
                    Pick::Named(id) => Some(*id),
                    Pick::Linked(path) => self.row(world, path).map(EventId),
                };
                if let Some(id) = id {
                    let event = &self.content.rules.events[id.index()];
                    let due =
                        it.delay.as_ref().map_or(Ok(world.time().date), |delay| self.after(world, delay))?;
                    let scopes = self.pass(world, &event.saved[..event.passed], &it.scopes)?;
                    outcome = world.enqueue(
                        Queue::Events,
                        due,
                        Pending::event(id, world.handle(table, row), scopes),
                    );
                }
            }
            Change::Raise(hook, scopes) => {
                let scopes = self.pass(world, &self.content.rules.hooks[hook.index()].scopes, scopes)?;
                let pending = Pending::hook(*hook, world.handle(table, row), scopes);
                outcome = world.enqueue(Queue::Hooks, world.time().date, pending);
            }
            _ => unreachable!("`effect` and `rarer_effect` take the other changes"),
        }
        self.room(outcome, effect.span)
    }

    fn write_keyed(
        &mut self,
        world: &mut World,
        (field, row, key): (bsm_content::FieldId, Row, Row),
        operator: Operator,
        value: &Scalar,
    ) -> Flow<Result<(), Full>> {
        let value = self.number(world, value)?;
        Ok(world.write_keyed(field, row, key, operator, value))
    }

    fn room<T>(&mut self, outcome: Result<T, Full>, span: Span) -> Flow<T> {
        outcome.or_else(|full| self.stop(span, Cause::Full(full)))
    }

    fn save(&mut self, slot: u32, datum: Datum) -> Flow {
        let saved = &mut self.run.saved;
        saved.resize(saved.len().max(slot as usize + 1), Datum::Empty);
        saved[slot as usize] = datum;
        Ok(())
    }

    fn pass(&mut self, world: &World, declared: &[Slot], given: &[(Slot, Value)]) -> Flow<Vec<Datum>> {
        if declared.is_empty() && given.is_empty() {
            return Ok(Vec::new());
        }
        let values = given.iter().map(|(slot, value)| Ok((slot, self.datum(world, value)?)));
        Ok(passed_scopes(declared, values.collect::<Flow<Vec<_>>>()?))
    }

    fn run_routine(&mut self, world: &mut World, routine: &Routine, record: Datum) -> Flow {
        let Routine::Effect(script) = routine else { return Ok(()) };
        self.shared.ledger.meter.charge(script.weight - 1)?;
        self.apart(record, script.weight, |machine| machine.effects(world, &script.body))
    }

    fn run_first(&mut self, world: &mut World, routine: Option<RoutineId>) -> Flow {
        routine.map_or(Ok(()), |id| self.run_routine(world, self.routine(id), Datum::Empty))
    }

    /// Runs the table's `on_retire` on the current row, and then retires it.
    pub fn retire(&mut self, world: &mut World) -> Flow {
        let table = self.this.table;
        if self.this.row.get().is_some_and(|row| !world.is_retired(table, row)) {
            self.run_first(world, self.content.rules.lifecycles[table.index()].on_retire)?;
            self.this.row.get().inspect(|&row| world.retire(table, row));
        }
        Ok(())
    }

    /// Runs the table's `on_destroy` on the current row, and then destroys it.
    pub fn destroy(&mut self, world: &mut World) -> Flow {
        let table = self.this.table;
        self.run_first(world, self.content.rules.lifecycles[table.index()].on_destroy)?;
        let gone = self.this.row;
        gone.get().inspect(|&row| world.destroy(table, row));
        for scope in self.shared.outer.iter_mut().chain([&mut self.this]) {
            if (scope.table, scope.row) == (table, gone) {
                scope.row = Link::NONE;
            }
        }
        Ok(())
    }

    fn repeat(&mut self, world: &mut World, repeat: &While, span: Span) -> Flow {
        let count = repeat.count.as_ref().map_or(Ok(Fixed::MAX), |count| self.number(world, count))?;
        for turn in 0..count.to_int().max(0) as u64 {
            if !self.passes(world, &repeat.limit)? {
                break;
            }
            if turn == self.content.settings.limits.while_turns {
                return self.stop(span, Cause::WhileTurns);
            }
            self.visit(span)?;
            self.effects(world, &repeat.body)?;
        }
        Ok(())
    }

    pub(super) fn outcome_weights(&mut self, world: &World, outcomes: &[Outcome]) -> Flow<Vec<Fixed>> {
        let weigh = |outcome: &Outcome| {
            if self.passes(world, &outcome.trigger)? {
                self.untraced(|it| it.number(world, &outcome.weight))
            } else {
                Ok(Fixed::ZERO)
            }
        };
        outcomes.iter().map(weigh).collect()
    }

    /// The members that pass the limit, each with a value read on it.
    pub(super) fn scored(
        &mut self,
        world: &World,
        members: &Members,
        score: &Scalar,
        span: Span,
    ) -> Flow<Vec<(Row, Fixed)>> {
        let mut scored = Vec::new();
        self.each_passing(world, members, span, |machine| {
            scored.push((machine.this.row.raw(), machine.number(world, score)?));
            Ok(true)
        })?;
        Ok(scored)
    }

    fn visit_members(&mut self, world: &mut World, visit: &Visit, span: Span) -> Flow {
        let (members, taken) = (&visit.members, world.now());
        let mut rows = SmallVec::<[Row; 16]>::new();
        match &visit.which {
            Which::Every => each_member(world, members, self.this.row.get(), |row| {
                // Charged as the list is taken, so that stopping early leaves no work unpaid.
                self.shared.ledger.meter.charge(self.weight)?;
                rows.push(row);
                Ok(true)
            })?,
            Which::Random { weight } => {
                let scored = self.scored(world, members, weight, span)?;
                rows.extend(
                    self.draw(world).pick(scored.iter().map(|it| it.1)).map(|picked| scored[picked].0),
                );
            }
            Which::Ordered { by, max } => {
                let max = self.number(world, max)?.to_int().max(0) as usize;
                let mut scored = self.scored(world, members, by, span)?;
                let rank = |&(row, score): &(Row, Fixed)| (Reverse(score), row);
                if max < scored.len() {
                    scored.select_nth_unstable_by_key(max, rank);
                    scored.truncate(max);
                }
                scored.sort_unstable_by_key(rank);
                rows.extend(scored.iter().map(|it| it.0));
            }
        }
        let tested_in_turn = matches!(visit.which, Which::Every);
        self.among(members.table, |machine| {
            for &row in &rows {
                if !world.still_exists(members.table, row, taken) {
                    continue;
                }
                machine.this.row = Some(row).into();
                if tested_in_turn {
                    machine.count_visit(span)?;
                    if !machine.admits(world, members, row)? {
                        continue;
                    }
                }
                machine.effects(world, &visit.body)?;
            }
            Ok(())
        })
    }
}
