//! Cells that many rows add to, such as their owner's gold.
//!
//! What each lane adds is worked out for the whole batch, and one tight loop then takes the rows in order. If
//! the effect also tests the cell, once and before it adds, that test is the *guard*: the additions are worked
//! out for both of its answers, the loop picks between them, and the rest of the effect runs under its answers.

use std::hint::select_unpredictable;

use bsm_content::ir::{Comparison, Operator};
use bsm_core::Fixed;
use bsm_world::{Link, Mask};

use super::batch::Batch;
use super::lanes::Lanes;
use super::numbers::Numbers;
use super::program::{Cell, Number, Statement};
use super::shared_column::SharedColumns;
use crate::ledger::Stop;
use crate::row::Flow;

#[derive(Clone, Debug)]
pub(super) struct Guard {
    pub cell: Cell,
    /// Neither `Equal` nor `NotEqual`.
    pub comparison: Comparison,
    pub threshold: Number,
}

impl<'w> Batch<'w, '_, '_> {
    /// Notes what the lanes of `mask` add to a cell. Every lane of the result is right, but for those where the
    /// cell's place is empty.
    #[inline(never)]
    pub fn share(&mut self, cell: Cell, operator: Operator, value: &Number, mask: &Mask) -> Flow {
        let after = self.calculate(|batch| {
            let (reached, before) = (batch.existing(cell.place), batch.take_additions(cell));
            let before = batch.worker.unit.hold(before);
            let (value, unit) = (batch.term(value, mask)?, &mut batch.worker.unit);
            value.range.fitting().ok_or(Stop)?;
            Ok(if (reached - *mask).is_empty() {
                unit.apply(operator, before, value, mask)
            } else {
                unit.apply_under(operator, before, value, mask)
            })
        })?;
        self.additions.push((cell, after));
        Ok(())
    }

    fn take_additions(&mut self, cell: Cell) -> Numbers<'w> {
        let position = self.additions.iter().position(|(to, _)| *to == cell);
        position.map_or(Numbers::ZERO, |position| self.additions.swap_remove(position).1)
    }

    fn targets(&mut self, cell: Cell) -> Lanes<'w, Link> {
        self.rows(cell.place).spread(&mut self.worker.unit)
    }

    /// Makes the additions that were noted.
    pub fn add_shared(&mut self, columns: &mut SharedColumns) -> Flow {
        while let Some((cell, additions)) = self.additions.pop() {
            let (targets, column) = (self.targets(cell), columns.of(self.pass.world, cell.field));
            column.reserve(&additions)?;
            if let Numbers::Same(addition) = additions {
                column.walk(&targets, |_, _| (addition.raw(), false));
            } else {
                let additions = &*self.worker.unit.raw(&additions);
                column.walk(&targets, |lane, _| (additions[lane], false));
            }
        }
        Ok(())
    }

    /// Makes the additions of statements that do nothing else, and leaves the guard's answers in the batch.
    pub fn add_guarded(
        &mut self,
        guard: &Guard,
        statements: &[Statement],
        mask: &Mask,
        columns: &mut SharedColumns,
    ) -> Flow {
        // The loop tests only `cell > threshold`.
        let (lowered, inverted) = match guard.comparison {
            Comparison::GreaterOrEqual => (true, false),
            Comparison::Less => (true, true),
            comparison => (false, comparison == Comparison::LessOrEqual),
        };
        let threshold = self.calculate(|batch| {
            let (threshold, unit) = (batch.term(&guard.threshold, mask)?, &mut batch.worker.unit);
            let least = unit.constant(Fixed::from_raw(1));
            Ok(if lowered { unit.apply(Operator::Subtract, threshold, least, mask) } else { threshold })
        })?;
        let mut additions_if = |holds: bool| {
            self.guard = if holds { Mask::ALL } else { Mask::NONE };
            self.execute(statements, mask).map(|()| self.take_additions(guard.cell))
        };
        let (above, otherwise) = (additions_if(!inverted)?, additions_if(inverted)?);

        let (targets, column) = (self.targets(guard.cell), columns.of(self.pass.world, guard.cell.field));
        column.reserve(&above).and(column.reserve(&otherwise))?;
        let choose = |cell: i64, threshold, above, otherwise| {
            (select_unpredictable(cell > threshold, above, otherwise), cell > threshold)
        };
        let answers = match [&threshold, &above, &otherwise] {
            [&Numbers::Same(threshold), &Numbers::Same(above), &Numbers::Same(otherwise)] => column
                .walk(&targets, move |_, cell| choose(cell, threshold.raw(), above.raw(), otherwise.raw())),
            each => {
                let each = each.map(|numbers| self.worker.unit.raw(numbers));
                let [threshold, above, otherwise] = each.each_ref().map(|lanes| &**lanes);
                column.walk(&targets, move |lane, cell| {
                    choose(cell, threshold[lane], above[lane], otherwise[lane])
                })
            }
        };
        self.guard = if inverted { Mask::ALL - answers } else { answers };
        Ok(())
    }
}
