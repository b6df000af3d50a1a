//! Fields are found again by name, and their values are held to the present declarations.

use std::collections::{BTreeMap, BTreeSet};

use bsm_content::ir::Named;
use bsm_content::{Bounds, FieldId, FieldKind, TableId, Text, Type};
use bsm_core::Fixed;

use super::{Opening, heirs};
use crate::fields::Referrers;
use crate::save::format::{Holds, SavedField, TableAt};
use crate::{CHUNK, Column, Data, Full, Row, RowMap, RowMask, World};

/// What one field could not keep.
#[derive(Default)]
struct Lost {
    /// By the saved row of each record that is gone.
    records: BTreeMap<Row, usize>,
    out_of_bounds: usize,
    /// Values whose keys became one.
    merged: usize,
}

impl Opening<'_> {
    pub(super) fn fields(&mut self, at: usize, id: TableId) -> Result<(), Full> {
        let (table, content) = (&self.save.tables[at], self.content);
        let (schema, owner) = (&content.schema, &table.shape.name);
        let mut found = heirs(table.shape.fields.iter().map(|field| &field.name), |_, name| {
            let new = self.renamed(Named::Field(owner.clone(), name.clone()));
            Some((*schema[id].fields.get(&new)?, new != *name))
        });
        let mut retyped = BTreeSet::new();
        for ((saved, data), found) in table.shape.fields.iter().zip(&table.data).zip(&mut found) {
            let name = format!("{owner}.{}", saved.name);
            if let Some(field) = found.filter(|&field| self.can_hold(schema[field].kind, saved.holds)) {
                self.keep(&name, field, saved, data.clone(), &table.existing);
                continue;
            }
            retyped.extend(*found);
            let why = if found.take().is_some() { "has another type now" } else { "is no longer a field" };
            match table.existing.rows().filter(|&row| holds_data(data, saved, row)).count() {
                0 => self.notes.push(format!("`{name}` {why}, and held no data")),
                count => self.lose(format!("a value of `{name}`, which {why}"), count),
            }
        }
        found.sort();
        for field in schema.stored_fields(id).filter(|&field| found.binary_search(&Some(field)).is_err()) {
            if !retyped.contains(&field) {
                self.notes.push(format!("`{}` is new, and takes its default", schema.qualified(field)));
            }
            for row in table.existing.rows() {
                self.world.put_default(content, field, row);
                self.world.within_cells()?;
            }
        }
        Ok(())
    }

    fn can_hold(&self, kind: FieldKind, holds: Holds) -> bool {
        let is = |at: TableAt, id| self.tables[at as usize] == Some(id);
        match (holds, kind) {
            (Holds::Scalar(saved), FieldKind::Value(of)) => of.fits(saved.into()),
            (Holds::Text | Holds::Loc, FieldKind::Value(of)) => of.is_text(),
            (Holds::Link(at), FieldKind::Value(Type::Link(id))) | (Holds::Set(at), FieldKind::Set(id)) => {
                is(at, id)
            }
            (Holds::PerKey(at, saved), FieldKind::PerKey { key, of }) => is(at, key) && of.fits(saved.into()),
            _ => false,
        }
    }

    /// Chunks in which nothing has to change stay shared with the save.
    fn keep(&mut self, name: &str, field: FieldId, saved: &SavedField, mut data: Data, rows: &RowMask) {
        let (stored, mut lost) = (&self.world.fields[field.index()], Lost::default());
        let (bounds, default, target) = (stored.bounds, stored.default, saved.holds.target());
        // Absent where every row that could be referred to is where it was.
        let moved = target.and_then(|at| {
            let (records, count) =
                (self.records[at as usize].as_ref()?, self.save.tables[at as usize].existing.count());
            (records.len() < count || records.iter().any(|(old, new)| old != new)).then_some(records)
        });
        let mut find = |row: Row| {
            let found = moved.map_or(Some(row), |records| records.get(&row).copied());
            if found.is_none() {
                *lost.records.entry(row).or_default() += 1;
            }
            found
        };
        match &mut data {
            Data::Numbers(column) if bounds != Bounds::NONE => {
                lost.out_of_bounds = hold_within(column, rows, bounds)
            }
            Data::Links(column) if moved.is_some() => {
                rewrite(column, rows, |link| link.get().map(|row| find(row).into()));
            }
            Data::Sets(column) if moved.is_some() => rewrite(column, rows, |set| {
                Some(sorted(set.rows().filter_map(|row| Some((find(row)?, ()))).collect()))
            }),
            Data::Keyed(column) => rewrite(column, rows, |map| {
                if moved.is_none()
                    && map.iter().all(|(_, value)| value != default && bounds.fit(value) == value)
                {
                    return None;
                }
                lost.out_of_bounds += map.iter().filter(|&(_, value)| bounds.fit(value) != value).count();
                let entries = map.iter().filter_map(|(row, value)| Some((find(row)?, bounds.fit(value))));
                let entries: Vec<_> = entries.filter(|entry| entry.1 != default).collect();
                let (count, map) = (entries.len(), sorted(entries));
                lost.merged += count - map.len();
                Some(map)
            }),
            _ => {}
        }
        if matches!(data, Data::Keyed(_)) && saved.default != default.raw() {
            self.notes.push(format!(
                "`{name}` has another default, which every key without a value of its own takes"
            ));
        }
        self.lose(
            format!("a value of `{name}` that its `min`, `max` or type no longer allows"),
            lost.out_of_bounds,
        );
        self.lose(format!("a value of `{name}` for a key that a migration merges into another"), lost.merged);
        for (row, count) in lost.records {
            let record = self.save.named(target.unwrap_or_default(), row);
            self.lose(format!("a reference from `{name}` to `{record}`, which no longer exists"), count);
        }
        self.world.adopt_field(field, data, rows);
    }
}

fn holds_data(data: &Data, field: &SavedField, row: Row) -> bool {
    match data {
        Data::Numbers(column) => column.value(row).raw() != field.default,
        Data::Bools(column) => (column.value(row) != 0) != (field.default != 0),
        Data::Links(column) => column.value(row).get().is_some(),
        Data::Texts(column) => column.get(row).is_some_and(|text| *text != Text::default()),
        Data::Sets(column) => column.get(row).is_some_and(|set| !set.is_empty()),
        Data::Keyed(column) => column.get(row).is_some_and(|map| !map.is_empty()),
        Data::Computed => false,
    }
}

/// Says how many values it changed.
fn hold_within(column: &mut Column<Fixed>, rows: &RowMask, bounds: Bounds) -> usize {
    let mut changed = 0;
    for (chunk, mask) in rows.chunks() {
        let cells = column.chunk(chunk).unwrap_or(&[Fixed::ZERO; CHUNK]);
        if cells.iter().all(|&cell| bounds.fit(cell) == cell) {
            continue;
        }
        for lane in mask.filter(|lane| bounds.fit(cells[lane]) != cells[lane]).lanes() {
            let cell = &mut column.chunk_mut(chunk)[lane];
            (*cell, changed) = (bounds.fit(*cell), changed + 1);
        }
    }
    changed
}

/// `change` gives `None` for a value that stays.
fn rewrite<T: Clone + Default>(
    column: &mut Column<T>,
    rows: &RowMask,
    mut change: impl FnMut(&T) -> Option<T>,
) {
    for row in rows.rows() {
        if let Some(changed) = column.get(row).and_then(&mut change) {
            *column.get_mut(row) = changed;
        }
    }
}

fn sorted<V: Copy>(mut entries: Vec<(Row, V)>) -> RowMap<V> {
    entries.sort_by_key(|entry| entry.0);
    entries.dedup_by_key(|entry| entry.0);
    RowMap::from_sorted(&entries)
}

/// Calls `visit` with each row and each row that it refers to, in order.
fn each_reference(data: &Data, rows: &RowMask, mut visit: impl FnMut(Row, Row)) {
    match data {
        Data::Links(column) => {
            each_cell(column, rows, |row, link| link.get().into_iter().for_each(|it| visit(row, it)))
        }
        Data::Sets(column) => each_cell(column, rows, |row, set| set.rows().for_each(|it| visit(row, it))),
        Data::Keyed(column) => each_cell(column, rows, |row, map| map.rows().for_each(|it| visit(row, it))),
        Data::Numbers(_) | Data::Bools(_) | Data::Texts(_) | Data::Computed => {}
    }
}

/// Passes over chunks that were never written.
fn each_cell<T: Clone + Default>(column: &Column<T>, rows: &RowMask, mut visit: impl FnMut(Row, &T)) {
    for (chunk, mask) in rows.chunks() {
        let Some(cells) = column.chunk(chunk) else { return };
        mask.lanes().for_each(|lane| visit((chunk * CHUNK + lane) as Row, &cells[lane]));
    }
}

impl World {
    /// Gives a blank field all its values at once, and works out what follows from them.
    fn adopt_field(&mut self, field: FieldId, data: Data, rows: &RowMask) {
        match &data {
            Data::Texts(column) => each_cell(column, rows, |_, text| self.cells += text.cells()),
            Data::Sets(column) => each_cell(column, rows, |_, set| self.cells += set.len() as u64),
            Data::Keyed(column) => each_cell(column, rows, |_, map| self.cells += map.len() as u64),
            _ => {}
        }
        let stored = &mut self.fields[field.index()];
        if let Some(Referrers { active, retired }) = &mut stored.referrers {
            let living = &self.tables[stored.table.index()].active;
            // The target above the row. Sorting these is several times faster than inserting one by one.
            let mut pairs: [Vec<u64>; 2] = Default::default();
            each_reference(&data, rows, |row, target| {
                pairs[usize::from(living.contains(row))].push(u64::from(target) << 32 | u64::from(row));
            });
            for (column, mut pairs) in [retired, active].into_iter().zip(pairs) {
                pairs.sort_unstable();
                let mut rows = Vec::new();
                for same in pairs.chunk_by(|a, b| a >> 32 == b >> 32) {
                    rows.clear();
                    rows.extend(same.iter().map(|&pair| (pair as Row, ())));
                    *column.get_mut((same[0] >> 32) as Row) = RowMap::from_sorted(&rows);
                }
            }
        }
        (stored.data, stored.revision) = (data, stored.revision + 1);
    }
}
