//! Runs a program on a batch. A mask says which lanes an entry is reached on.

use bsm_content::ir::{Actor, Operator, Scalar};
use bsm_content::{Bounds, FieldId};
use bsm_core::Counter;
use bsm_world::{Datum, Mask};

use super::batch::{Batch, Rows};
use super::numbers::Numbers;
use super::program::{Cell, Check, Interpreted, Number, PlaceId, Statement};
use super::terms::Term;
use crate::ledger::Stop;
use crate::profile::Stopwatch;
use crate::row::{Flow, Machine, Scope};

impl<'w> Batch<'w, '_, '_> {
    /// One evaluation on each lane, as the interpreter counts them. It stops unless all are sure to end well.
    pub fn evaluation<T>(
        &mut self,
        work: u64,
        visit_weight: u64,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        self.worker.charge(work)?;
        (self.weight, self.most_visits) = (visit_weight, 0);
        self.draws.clear();
        let result = run(self)?;
        if self.most_visits > self.pass.world.content().settings.limits.iterations {
            Err(Stop)
        } else {
            Ok(result)
        }
    }

    /// Takes the lanes that fail out of the mask.
    #[inline]
    pub fn keep(&mut self, check: &Check, mask: &mut Mask) -> Flow {
        match check {
            Check::Always(true) => {}
            Check::Against(cell, comparison, value) => self.keep_against(*cell, *comparison, *value, mask),
            Check::Flag(cell, true) => *mask = *mask & self.flag(*cell),
            Check::Flag(cell, false) => *mask = *mask - self.flag(*cell),
            Check::Exists(place) => *mask = *mask & self.existing(*place),
            _ => return self.keep_compound(check, mask),
        }
        Ok(())
    }

    #[inline]
    pub fn passing(&mut self, check: &Check, mask: &Mask) -> Flow<Mask> {
        let mut passing = *mask;
        self.keep(check, &mut passing).map(|()| passing)
    }

    fn keep_compound(&mut self, check: &Check, mask: &mut Mask) -> Flow {
        let world = self.pass.world;
        match check {
            Check::All(parts) => {
                for part in parts {
                    if mask.is_empty() {
                        break;
                    }
                    self.keep(part, mask)?;
                }
            }
            Check::Any(parts) => {
                let mut undecided = *mask;
                for part in parts {
                    undecided = undecided - self.passing(part, &undecided)?;
                }
                *mask = *mask - undecided;
            }
            _ if mask.is_empty() => {}
            Check::Not(inner) => *mask = *mask - self.passing(inner, mask)?,
            Check::Given(position) if matches!(self.argument(*position), Some(Datum::Scalar(_))) => {}
            Check::Always(false) | Check::Given(_) => *mask = Mask::NONE,
            Check::Compare(sides) => {
                let (left, right) = (self.number(&sides.0, mask)?, self.number(&sides.2, mask)?);
                self.worker.unit.keep(mask, &left, sides.1, &right);
            }
            Check::SameRow([left, right], wanted) => {
                let (left, right) = (self.rows(*left), self.rows(*right));
                *mask = mask.filter(|lane| {
                    left.at(lane).zip(right.at(lane)).is_some_and(|(a, b)| (a == b) == *wanted)
                });
            }
            Check::Contains(set, member) => {
                let (rows, members) = (self.rows(set.place), self.rows(*member));
                let pair = |lane| rows.at(lane).zip(members.at(lane));
                *mask = mask.filter(|lane| {
                    pair(lane).is_some_and(|(row, member)| world.set(set.field, row).contains(member))
                });
            }
            Check::HasMark(place, table, mark) => {
                let rows = self.rows(*place);
                *mask = mask
                    .filter(|lane| rows.at(lane).is_some_and(|row| world.mark(*table, row, mark).is_some()));
            }
            Check::If(branches) => {
                let mut failing = Mask::NONE;
                self.branches(branches, mask, |batch, body, taken| {
                    failing = failing | (*taken - batch.passing(body, taken)?);
                    Ok(())
                })?;
                *mask = *mask - failing;
            }
            Check::Quantified(any) => *mask = self.quantified(any, mask)?,
            Check::Guard => *mask = *mask & self.guard,
            Check::Chance(it) => *mask = self.lucky(&it.0, &it.1, mask)?,
            Check::Interpreted(it) => {
                let mut passing = Mask::NONE;
                self.interpret(it, mask, |machine, lane| {
                    machine.holds(world, &it.entry).map(|holds| passing.set(lane, holds))
                })?;
                *mask = passing;
            }
            Check::Always(true) | Check::Against(..) | Check::Flag(..) | Check::Exists(_) => {
                return self.keep(check, mask);
            }
        }
        Ok(())
    }

    fn lucky(&mut self, actor: &Actor, chance: &Number, mask: &Mask) -> Flow<Mask> {
        let (chance, world, ledger) =
            (self.number(chance, mask)?, self.pass.world, &mut self.worker.shared.ledger);
        let account = ledger.turn_to(actor);
        let (stream, step) = (ledger.stream(account, world.seed()), world.time().step);
        self.draws.resize(self.worker.unit.length, 0);
        Ok(mask.filter(|lane| {
            let (row, number) = (self.own.at(lane).unwrap_or_default(), self.draws[lane]);
            self.draws[lane] += 1;
            stream.draw(Counter { step, row, run: 0, number }).chance(chance.at(lane))
        }))
    }

    pub fn argument(&self, position: u32) -> Option<&Datum> {
        self.pass.arguments.get(position as usize)
    }

    /// Runs each body that some lane takes.
    #[inline]
    pub fn branches<T>(
        &mut self,
        branches: &[(Check, T)],
        mask: &Mask,
        mut run: impl FnMut(&mut Self, &T, &Mask) -> Flow,
    ) -> Flow {
        let mut undecided = *mask;
        for (limit, body) in branches {
            let mut taken = undecided;
            self.keep(limit, &mut taken)?;
            if !taken.is_empty() {
                run(self, body, &taken)?;
                if taken == undecided {
                    break;
                }
                undecided = undecided - taken;
            }
        }
        Ok(())
    }

    pub fn execute(&mut self, statements: &[Statement], mask: &Mask) -> Flow {
        for statement in statements {
            match statement {
                Statement::Write(field, bounds, operator, value) => {
                    self.assign((*field, *bounds), *operator, value, mask)?
                }
                Statement::SetFlag(field, value) => {
                    let before = self.flag(Cell { place: PlaceId::OWN, field: *field });
                    let after = (before - *mask) | self.passing(value, mask)?;
                    self.write_flag(*field, after);
                }
                Statement::Share(cell, operator, value) => self.share(*cell, *operator, value, mask)?,
                Statement::If(branches) => {
                    self.branches(branches, mask, |batch, body, taken| batch.execute(body, taken))?
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn assign(
        &mut self,
        (field, bounds): (FieldId, Bounds),
        operator: Operator,
        value: &Number,
        mask: &Mask,
    ) -> Flow {
        let after = self.calculate(|batch| {
            let is_everywhere = batch.worker.unit.count(mask) == batch.worker.unit.length;
            let is_replaced = is_everywhere && operator == Operator::Set;
            let before =
                if is_replaced { Term::ZERO } else { batch.cell(Cell { place: PlaceId::OWN, field }) };
            let (value, unit) = (batch.term(value, mask)?, &mut batch.worker.unit);
            if bounds == Bounds::NONE && !is_everywhere {
                return Ok(unit.apply_under(operator, before, value, mask));
            }
            let after = unit.apply(operator, before, value, mask);
            let after = if bounds == Bounds::NONE { after } else { unit.fit(bounds, after, mask) };
            Ok(if is_everywhere { after } else { unit.apply_under(Operator::Set, before, after, mask) })
        })?;
        self.write(field, after);
        Ok(())
    }

    pub fn interpreted_number(&mut self, it: &Interpreted<Scalar>, mask: &Mask) -> Flow<Numbers<'w>> {
        let (world, mut values) = (self.pass.world, Vec::with_capacity(mask.count()));
        self.interpret(it, mask, |machine, _| {
            machine.number(world, &it.entry).map(|value| values.push(value))
        })?;
        let mut values = values.into_iter();
        Ok(self.worker.unit.each(mask, |_| values.next().unwrap_or_default()))
    }

    fn interpret<T>(
        &mut self,
        it: &Interpreted<T>,
        mask: &Mask,
        mut each: impl FnMut(&mut Machine, usize) -> Flow,
    ) -> Flow {
        let scopes: Vec<(_, Rows)> =
            it.scopes.iter().map(|&(table, place)| (table, self.rows(place))).collect();
        let (content, mut stopwatch) = (self.pass.world.content(), Stopwatch::new(self.pass.is_timed));
        let mut machine = Machine::new(content, self.worker.shared, self.worker.run);
        let (allowed, mut most) = (content.settings.limits.iterations, 0);
        for lane in mask.lanes() {
            machine.shared.outer.clear();
            for (table, rows) in &scopes {
                machine.shared.outer.push(machine.this);
                machine.this = Scope { table: *table, row: rows.at(lane).into() };
            }
            (machine.visits_left, machine.weight) = (allowed, self.weight);
            each(&mut machine, lane)?;
            most = most.max(allowed - machine.visits_left);
        }
        self.most_visits += most;
        stopwatch.lap(&mut self.worker.interpreted);
        // A stat that was stopped lets its reader go on, but its error has to come in its turn.
        if self.worker.shared.journal.errors() > 0 { Err(Stop) } else { Ok(()) }
    }
}
