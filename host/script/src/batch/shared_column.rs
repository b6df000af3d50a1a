//! Working copies of the columns that many rows add to, and the loop that takes those rows in order.

use bsm_content::{Bounds, FieldId};
use bsm_core::Fixed;
use bsm_world::{CHUNK, Data, Link, Mask, Spares, World};

use super::lanes::WORD;
use super::numbers::Numbers;
use crate::ledger::Stop;
use crate::row::Flow;

/// From this many rows in a run with one cell, it pays to keep the cell in a register.
const LONG_RUN: usize = 6;
/// While no sum passes this, none saturates, which would make the order matter.
const LARGEST: u64 = 1 << 62;

#[derive(Default)]
pub(super) struct SharedColumns {
    columns: Vec<SharedColumn>,
    /// They begin at zero, and are added to another thread's in the end.
    are_additions: bool,
}

impl SharedColumns {
    pub fn of_additions() -> Self {
        Self { columns: Vec::new(), are_additions: true }
    }

    pub fn of(&mut self, world: &World, field: FieldId) -> &mut SharedColumn {
        match self.columns.iter().position(|column| column.field == field) {
            Some(position) => &mut self.columns[position],
            None if self.are_additions => self.columns.push_mut(SharedColumn::zeroed(world, field)),
            None => self.columns.push_mut(SharedColumn::new(world, field)),
        }
    }

    pub fn add(&mut self, world: &World, additions: Self) -> Flow {
        for added in additions.columns {
            let column = self.of(world, added.field);
            column.make_room(added.largest)?;
            column.cells.iter_mut().zip(added.cells).for_each(|(cell, added)| *cell += added);
        }
        Ok(())
    }

    pub fn into_data(
        self,
        world: &World,
        spares: &mut Spares<Fixed>,
    ) -> impl Iterator<Item = (FieldId, Data)> {
        self.columns.into_iter().map(|column| (column.field, column.into_data(world, spares)))
    }
}

pub(super) struct SharedColumn {
    field: FieldId,
    bounds: Bounds,
    /// By row, and one more for the lanes whose link is empty.
    cells: Vec<i64>,
    /// No cell has ever been larger.
    largest: u64,
}

impl SharedColumn {
    fn zeroed(world: &World, field: FieldId) -> Self {
        let declared = &world.content().schema[field];
        Self {
            field,
            bounds: declared.bounds,
            cells: vec![0; world.rows(declared.table, true).end() + 1],
            largest: 0,
        }
    }

    fn new(world: &World, field: FieldId) -> Self {
        let mut copy = Self::zeroed(world, field);
        if let Data::Numbers(column) = world.data(field) {
            let stored = (0..).map_while(|chunk| column.chunk(chunk));
            for (cells, stored) in copy.cells.chunks_mut(CHUNK).zip(stored) {
                cells.copy_from_slice(bytemuck::cast_slice(&stored[..cells.len()]));
            }
        }
        // The bits of all magnitudes together are at least the largest.
        Self { largest: copy.cells.iter().fold(0, |bits, cell| bits | cell.unsigned_abs()), ..copy }
    }

    fn into_data(self, world: &World, spares: &mut Spares<Fixed>) -> Data {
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

    pub fn reserve(&mut self, additions: &Numbers) -> Flow {
        self.make_room(additions.range().ok_or(Stop)?.magnitude() as u64 * CHUNK as u64)
    }

    fn make_room(&mut self, more: u64) -> Flow {
        self.largest = self.largest.checked_add(more).filter(|&largest| largest < LARGEST).ok_or(Stop)?;
        Ok(())
    }

    /// Takes the lanes in order. `addition` sees a lane's cell, and gives what to add and a bit for the mask.
    #[inline(always)]
    pub fn walk(&mut self, targets: &[Link], addition: impl Fn(usize, i64) -> (i64, bool)) -> Mask {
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
