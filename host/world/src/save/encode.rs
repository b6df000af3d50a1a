//! From a [`Save`] to bytes.

use bsm_core::Fixed;

use super::container::Writer;
use super::format::{Clock, SavedRows};
use super::wire::{WireText, put};
use super::{QUEUES, Save, SavedTable};
use crate::{CHUNK, Column, Data, Mask, RowMap, RowMask, Time};

impl Save {
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut out, Time { start, previous, date, step }) = (Writer::new(), self.time);
        out.value("origin", &self.origin);
        out.value("calendar", &self.calendar.to_string());
        out.value(
            "clock",
            &Clock { seed: self.seed, start: start.0, previous: previous.0, date: date.0, step },
        );
        out.value("schema", &self.tables.iter().map(|table| &table.shape).collect::<Vec<_>>());
        for table in &self.tables {
            let name = &table.shape.name;
            out.value(&format!("rows:{name}"), &table.saved_rows());
            if table.shape.kind.is_state() {
                out.value(&format!("marks:{name}"), &table.marks);
            }
            for (field, data) in table.shape.fields.iter().zip(&table.data) {
                out.section(&format!("field:{name}.{}", field.name), |out| {
                    values(data, &table.existing, out)
                });
            }
        }
        for ((_, name), waiting) in QUEUES.iter().zip(&self.queues) {
            out.value(&format!("queue:{name}"), waiting);
        }
        out.value("players", &self.players);
        out.finish()
    }
}

impl SavedTable {
    fn saved_rows(&self) -> SavedRows {
        let retired =
            self.existing.0.iter().enumerate().map(|(chunk, &rows)| rows - self.active.chunk(chunk));
        SavedRows {
            existing: words(self.existing.0.iter().copied()),
            retired: words(retired),
            keys: self.named_rows().map(|(row, key)| (row, key.clone())).collect(),
            destroyed: self.destroyed.clone(),
        }
    }
}

/// Without zeros at the end, so that the same state always gives the same bytes.
fn words(masks: impl Iterator<Item = Mask>) -> Vec<u64> {
    let mut words: Vec<u64> = masks.flat_map(|mask| mask.0).collect();
    words.truncate(words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
    words
}

/// One value for each row, in order.
fn values(data: &Data, rows: &RowMask, out: &mut Vec<u8>) {
    match data {
        Data::Numbers(column) => of_one_width(column, rows, out, |number| number.raw().to_le_bytes()),
        Data::Bools(column) => of_one_width(column, rows, out, |&byte| [byte]),
        Data::Links(column) => of_one_width(column, rows, out, |link| link.raw().to_le_bytes()),
        Data::Texts(column) => rows.rows().for_each(|row| put(out, &WireText(column.value(row)))),
        Data::Sets(column) => maps(column, rows, out, |()| []),
        Data::Keyed(column) => maps(column, rows, out, |value: Fixed| value.raw().to_le_bytes()),
        Data::Computed => {}
    }
}

fn of_one_width<T: Clone + Default, const N: usize>(
    column: &Column<T>,
    rows: &RowMask,
    out: &mut Vec<u8>,
    bytes: impl Fn(&T) -> [u8; N],
) {
    let blank = std::array::from_fn(|_| T::default());
    for (chunk, mask) in rows.chunks() {
        let (cells, start) = (column.chunk(chunk).unwrap_or(&blank), out.len());
        out.resize(start + mask.count() * N, 0);
        let slots = out[start..].as_chunks_mut().0.iter_mut();
        if slots.len() == CHUNK {
            slots.zip(cells).for_each(|(slot, cell)| *slot = bytes(cell));
        } else {
            slots.zip(mask.lanes()).for_each(|(slot, lane)| *slot = bytes(&cells[lane]));
        }
    }
}

fn maps<V: Copy, const N: usize>(
    column: &Column<RowMap<V>>,
    rows: &RowMask,
    out: &mut Vec<u8>,
    bytes: impl Fn(V) -> [u8; N],
) {
    for map in rows.rows().map(|row| column.get(row)) {
        out.extend((map.map_or(0, RowMap::len) as u64).to_le_bytes());
        for (key, value) in map.into_iter().flat_map(RowMap::iter) {
            out.extend(key.to_le_bytes());
            out.extend(bytes(value));
        }
    }
}
