//! Cells that many rows add to, such as their owner's gold.
//!
//! What each lane adds is worked out for the whole batch, and one tight loop then takes the rows in order. If
//! the effect also tests the cell, once and before it adds, that test is the *guard*: the additions are worked
//! out for both of its answers, the loop picks between them, and the rest of the effect runs under its answers.

use std::hint::select_unpredictable;

use bsm_content::ir::{Comparison, Operator};
use bsm_content::{Bounds, FieldId};
use bsm_core::Fixed;
use bsm_world::{CHUNK, Data, Link, Mask, Spares, World};

use super::batch::Batch;
use super::lanes::{Lanes, WORD};
use super::numbers::Numbers;
use super::program::{Cell, Number, Statement};
use crate::ledger::Stop;
use crate::row::Flow;

/// From this many rows in a run with one cell, it pays to keep the cell in a register.
const LONG_RUN: usize = 6;

#[derive(Clone, Debug)]
pub(super) struct Guard {
    pub cell: Cell,
    /// Neither `Equal` nor `NotEqual`.
    pub comparison: Comparison,
    pub threshold: Number,
}

/// A working copy of a column that rows add to.
pub(super) struct SharedColumn {
    pub field: FieldId,
    bounds: Bounds,
    /// By row, and one more for the lanes whose link is empty.
    cells: Vec<i64>,
    /// How much may still be added before a sum could saturate, which would make the order matter.
    headroom: u64,
}

impl SharedColumn {
    pub fn new(world: &World, field: FieldId) -> Self {
        let declared = &world.content().schema[field];
        let mut cells = vec![0_i64; world.rows(declared.table, true).end() + 1];
        if let Data::Numbers(column) = world.data(field) {
            let stored = (0..).map_while(|chunk| column.chunk(chunk));
            for (cells, stored) in cells.chunks_mut(CHUNK).zip(stored) {
                cells.copy_from_slice(bytemuck::cast_slice(&stored[..cells.len()]));
            }
        }
        // The bits of all magnitudes together are at least the largest.
        let largest = cells.iter().fold(0, |bits, cell| bits | cell.unsigned_abs());
        Self { field, bounds: declared.bounds, cells, headroom: (1_u64 << 62).saturating_sub(largest) }
    }

    pub fn into_data(self, world: &World, spares: &mut Spares<Fixed>) -> Data {
        let mut data = world.data(self.field).clone();
        if let Data::Numbers(column) = &mut data {
            let rows: &[Fixed] = bytemuck::cast_slice(&self.cells[..self.cells.len() - 1]);
            for (chunk, cells) in rows.chunks(CHUNK).enumerate() {
                if column.chunk(chunk).is_none_or(|stored| stored[..cells.len()] != *cells) {
                    column.overwrite(chunk, cells.len(), rows.len(), spares).copy_from_slice(cells);
                }
            }
        }
        data
    }

    fn reserve(&mut self, additions: &Numbers) -> Flow {
        let most = additions.magnitude().ok_or(Stop)? * CHUNK as u64;
        self.headroom = self.headroom.checked_sub(most).filter(|&left| left > 0).ok_or(Stop)?;
        Ok(())
    }

    /// Takes the lanes in order. `addition` sees a lane's cell, and gives what to add and a bit for the mask.
    #[inline(always)]
    fn walk(&mut self, targets: &[Link], addition: impl Fn(usize, i64) -> (i64, bool)) -> Mask {
        let bounds = self.bounds;
        if bounds == Bounds::NONE {
            self.walk_fitting(targets, addition, |sum| sum)
        } else {
            self.walk_fitting(targets, addition, |sum| bounds.fit(Fixed::from_raw(sum)).raw())
        }
    }

    #[inline(never)]
    fn walk_fitting(
        &mut self,
        targets: &[Link],
        addition: impl Fn(usize, i64) -> (i64, bool),
        fit: impl Fn(i64) -> i64,
    ) -> Mask {
        let (cells, mut mask) = (&mut self.cells[..], Mask::NONE);
        let Some(spare) = cells.len().checked_sub(1) else { return mask };
        let position = |target: Link| (target.raw() as usize).min(spare);
        let next = |lane: usize, cell: &mut i64, bits: u64| {
            let (added, bit) = addition(lane, *cell);
            *cell = fit(cell.wrapping_add(added));
            bits * 2 + u64::from(bit)
        };
        let runs = targets[..WORD].windows(2).filter(|pair| pair[0] != pair[1]).count() + 1;
        let words = targets.as_chunks::<WORD>().0.iter().zip(&mut mask.0).enumerate();
        if runs * LONG_RUN > WORD {
            for (word, (targets, out)) in words {
                let step = |bits, (bit, &target)| next(word * WORD + bit, &mut cells[position(target)], bits);
                *out = targets.iter().enumerate().fold(0, step).reverse_bits();
            }
            return mask;
        }
        let (mut current, mut cell) = (targets[0], cells[position(targets[0])]);
        for (word, (targets, out)) in words {
            let step = |bits, (bit, &target): (usize, &Link)| {
                if target != current {
                    std::hint::cold_path();
                    cells[position(current)] = cell;
                    (current, cell) = (target, cells[position(target)]);
                }
                next(word * WORD + bit, &mut cell, bits)
            };
            *out = targets.iter().enumerate().fold(0, step).reverse_bits();
        }
        cells[position(current)] = cell;
        mask
    }
}

fn column<'a>(columns: &'a mut Vec<SharedColumn>, world: &World, field: FieldId) -> &'a mut SharedColumn {
    let position = columns.iter().position(|column| column.field == field).unwrap_or(columns.len());
    if position == columns.len() {
        columns.push(SharedColumn::new(world, field));
    }
    &mut columns[position]
}

impl<'w> Batch<'w, '_, '_> {
    /// Notes what the lanes of `mask` add to a cell. Every lane of the result is right, but for those where the
    /// cell's place is empty.
    pub fn share(&mut self, cell: Cell, operator: Operator, value: Numbers<'w>, mask: &Mask) -> Flow {
        let reached = self.existing(cell.place);
        let (before, unit) = (self.take_additions(cell), &mut self.worker.unit);
        let value = unit.floated(value);
        value.magnitude().ok_or(Stop)?;
        let after = if (reached - *mask).is_empty() {
            unit.apply(operator, before, value, mask)
        } else {
            unit.apply_under(operator, before, value, mask)
        };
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
    pub fn add_shared(&mut self, columns: &mut Vec<SharedColumn>) -> Flow {
        while let Some((cell, additions)) = self.additions.pop() {
            let (targets, column) = (self.targets(cell), column(columns, self.pass.world, cell.field));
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
        columns: &mut Vec<SharedColumn>,
    ) -> Flow {
        // The loop tests only `cell > threshold`.
        let (lowered, inverted) = match guard.comparison {
            Comparison::GreaterOrEqual => (true, false),
            Comparison::Less => (true, true),
            comparison => (false, comparison == Comparison::LessOrEqual),
        };
        let mut threshold = self.number(&guard.threshold, mask)?;
        if lowered {
            threshold = self.worker.unit.apply(
                Operator::Subtract,
                threshold,
                Numbers::Same(Fixed::from_raw(1)),
                mask,
            );
        }
        let mut additions_if = |holds: bool| {
            self.guard = if holds { Mask::ALL } else { Mask::NONE };
            self.execute(statements, mask).map(|()| self.take_additions(guard.cell))
        };
        let (above, otherwise) = (additions_if(!inverted)?, additions_if(inverted)?);

        let (targets, column) =
            (self.targets(guard.cell), column(columns, self.pass.world, guard.cell.field));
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
