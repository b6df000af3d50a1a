//! Works out a program's numbers on a batch. No mask here is empty.

use bsm_content::ir::Operator;
use bsm_core::Fixed;
use bsm_world::{Datum, Mask};

use super::batch::Batch;
use super::numbers::Numbers;
use super::program::{Check, Number, Step};
use super::terms::Term;
use crate::row::{Flow, read_clock};

/// A formula is worked out so far when it holds this many buffers, so that its length costs no memory.
const MOST_HELD: usize = 32;

impl<'w> Batch<'w, '_, '_> {
    /// In whichever form they come.
    pub fn number(&mut self, number: &Number, mask: &Mask) -> Flow<Numbers<'w>> {
        let world = self.pass.world;
        Ok(match number {
            Number::Literal(value) => Numbers::Same(*value),
            Number::Cell(cell) => self.stored(*cell),
            Number::Steps(_) | Number::Choice(_) => self.calculate(|batch| batch.term(number, mask))?,
            Number::Clock(clock) => Numbers::Same(read_clock(world, *clock)),
            Number::Argument(position) if let Some(Datum::Scalar(value)) = self.argument(*position) => {
                Numbers::Same(*value)
            }
            Number::Argument(_) => Numbers::ZERO,
            Number::PerKey(cell, key) => {
                let (rows, keys) = (self.rows(cell.place), self.rows(*key));
                let pair = |lane| rows.at(lane).zip(keys.at(lane));
                self.worker.unit.each(mask, |lane| {
                    pair(lane).map_or(Fixed::ZERO, |(row, key)| world.keyed_value(cell.field, row, key))
                })
            }
            Number::YearsSince(dates) => {
                let (dates, calendar) = (self.number(dates, mask)?, world.content().settings.calendar);
                self.worker.unit.each(mask, |lane| {
                    calendar.years_between(dates.at(lane).into(), world.time().date).into()
                })
            }
            Number::Aggregate(aggregate) => self.aggregate(aggregate, mask)?,
            Number::Interpreted(it) => self.interpreted_number(it, mask)?,
        })
    }

    /// The only place for terms: none outlives it.
    #[inline(always)]
    pub fn calculate(&mut self, plan: impl FnOnce(&mut Self) -> Flow<Term>) -> Flow<Numbers<'static>> {
        let holdings = self.worker.unit.tape.holdings();
        let term = plan(self)?;
        let numbers = self.worker.unit.settle(term);
        self.worker.unit.tape.release(holdings);
        Ok(numbers)
    }

    /// For arithmetic.
    #[inline(always)]
    pub fn term(&mut self, number: &Number, mask: &Mask) -> Flow<Term> {
        Ok(match number {
            Number::Literal(value) => self.worker.unit.constant(*value),
            Number::Cell(cell) => self.cell(*cell),
            Number::Steps(steps) => self.steps(steps, Term::ZERO, mask)?,
            Number::Choice(branches) => self.choice(branches, mask)?,
            _ => {
                let numbers = self.number(number, mask)?;
                self.worker.unit.hold(numbers)
            }
        })
    }

    fn steps(&mut self, steps: &[Step], mut total: Term, mask: &Mask) -> Flow<Term> {
        let holdings = self.worker.unit.tape.holdings();
        for step in steps {
            total = match step {
                Step::Apply(operator, operand) => {
                    let operand = self.term(operand, mask)?;
                    self.worker.unit.apply(*operator, total, operand, mask)
                }
                Step::Unary(unary) => self.worker.unit.unary(*unary, total, mask),
                Step::If(branches) => self.steps_if(branches, total, mask)?,
            };
            let unit = &mut self.worker.unit;
            if unit.tape.held.len() > holdings.buffers + MOST_HELD {
                let so_far = unit.settle(total);
                unit.tape.release(holdings);
                total = unit.hold(so_far);
            }
        }
        Ok(total)
    }

    #[inline(never)]
    fn steps_if(&mut self, branches: &[(Check, Vec<Step>)], mut total: Term, mask: &Mask) -> Flow<Term> {
        self.branches(branches, mask, |batch, steps, taken| {
            let (operator, operand) = match &steps[..] {
                _ if taken == mask => return batch.steps(steps, total, mask).map(|after| total = after),
                [Step::Apply(operator, operand)] => (*operator, batch.term(operand, taken)?),
                _ => {
                    total = batch.worker.unit.worked_out(total);
                    (Operator::Set, batch.steps(steps, total, taken)?)
                }
            };
            total = batch.worker.unit.apply_under(operator, total, operand, taken);
            Ok(())
        })?;
        Ok(total)
    }

    /// The first branch that is taken needs no mask, since the others cover every lane that it leaves.
    #[inline(never)]
    fn choice(&mut self, branches: &[(Check, Number)], mask: &Mask) -> Flow<Term> {
        let mut chosen = None;
        self.branches(branches, mask, |batch, number, taken| {
            let term = batch.term(number, taken)?;
            chosen =
                Some(chosen.map_or(term, |it| batch.worker.unit.apply_under(Operator::Set, it, term, taken)));
            Ok(())
        })?;
        Ok(chosen.unwrap_or(Term::ZERO))
    }
}
