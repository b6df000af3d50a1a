//! One hash of all shared state, as a tree of chunk hashes so that only what changed is hashed again.
//!
//! Names are hashed by value and numbers in little-endian order. Nothing here depends on history:
//! two worlds that hold the same state have the same checksum, however they got there.

mod tree;

use std::fmt;

use bsm_content::{Content, FieldId, Inserted, TableId, Text};
use bsm_core::Fixed;
use serde::{Deserialize, Serialize};

use crate::{CHUNK, Column, Data, Datum, Mark, Mask, Queue, Row, RowMap, RowMask, World};

pub use tree::{Branch, Cell};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum(pub [u8; 32]);

impl fmt::Display for Checksum {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from_bytes(self.0).fmt(out)
    }
}

/// Bytes on their way to BLAKE3, which is far faster on one long input than on many short ones.
#[derive(Default)]
struct Encoder(Vec<u8>);

impl Encoder {
    fn int(&mut self, value: impl Into<i64>) {
        self.0.extend(value.into().to_le_bytes());
    }

    fn name(&mut self, name: &str) {
        self.int(name.len() as i64);
        self.0.extend(name.as_bytes());
    }

    fn row(&mut self, row: Option<Row>) {
        self.int(row.map_or(-1, i64::from));
    }

    fn text(&mut self, text: &Text) {
        self.name(&text.words);
        self.int(text.inserts.as_ref().map_or(-1, |inserts| inserts.len() as i64));
        for insert in text.inserts() {
            self.name(&insert.name);
            match &insert.value {
                Inserted::Scalar(_, value) => [-1, value.raw()].into_iter().for_each(|word| self.int(word)),
                Inserted::Text(text) => self.text(text),
            }
        }
    }

    fn map<V: Copy>(&mut self, map: &RowMap<V>, mut value: impl FnMut(&mut Self, V)) {
        self.int(map.len() as i64);
        for (row, entry) in map.iter() {
            self.int(row);
            value(self, entry);
        }
    }

    /// The hashes of the chunks that have rows.
    fn column<T: Clone + Default>(
        &mut self,
        column: &Column<T>,
        rows: &RowMask,
        mut cell: impl FnMut(&mut Self, &T),
    ) {
        // Chunks that were never written have no place to keep their hash, which is the same for all.
        let mut blank = None;
        for (index, _) in rows.chunks() {
            let mut hash = || {
                column.hash(index, |cells| {
                    let mut chunk = Self(Vec::with_capacity(CHUNK * size_of::<Fixed>()));
                    cells.iter().for_each(|value| cell(&mut chunk, value));
                    chunk.finish()
                })
            };
            let hash = if column.chunk(index).is_some() { hash() } else { *blank.get_or_insert_with(hash) };
            self.0.extend_from_slice(hash.as_bytes());
        }
    }

    fn finish(&self) -> blake3::Hash {
        blake3::hash(&self.0)
    }
}

impl Mark {
    /// Its kind and key: `("flag", "at_war")`.
    pub fn named<'a>(&'a self, content: &'a Content) -> (&'static str, &'a str) {
        match self {
            Self::Modifier(modifier) => ("modifier", &content.rules.modifiers[modifier.index()].key),
            Self::Cooldown(event) => ("cooldown", &content.rules.events[event.index()].actor.key),
            Self::Flag(flag) => ("flag", flag),
        }
    }
}

impl World {
    pub fn checksum(&self) -> Checksum {
        let (schema, mut root) = (&self.content.schema, Encoder::default());
        let time = self.time;
        for word in [
            self.seed as i64,
            time.start.0.into(),
            time.previous.0.into(),
            time.date.0.into(),
            time.step.into(),
        ] {
            root.int(word);
        }
        for table in schema.table_ids().filter(|&table| schema[table].kind.is_shared_state()) {
            root.name(&schema[table].name);
            root.0.extend(self.hash_table(table).as_bytes());
        }
        for queue in [Queue::Events, Queue::Hooks, Queue::Choices] {
            root.0.extend(self.hash_queue(queue).as_bytes());
        }
        for (player, table, row) in self.players() {
            root.int(player.0);
            root.name(&schema[table].name);
            root.int(row);
        }
        Checksum(root.finish().into())
    }

    fn hash_table(&self, id: TableId) -> blake3::Hash {
        let (schema, table) = (&self.content.schema, &self.tables[id.index()]);
        let rows = &*table.existing;
        // When little has changed, growing this list would be much of the work.
        let for_chunk = 2 * size_of::<Mask>() + (schema[id].fields.len() + 3) * blake3::OUT_LEN;
        let mut out = Encoder(Vec::with_capacity((rows.0.len() + 1) * for_chunk));
        out.int(rows.chunks().count() as i64);
        for (index, existing) in rows.chunks() {
            out.int(index as i64);
            existing.0.iter().chain(&table.active.chunk(index).0).for_each(|&word| out.int(word as i64));
        }
        self.hash_keys(id, &mut out);
        self.hash_marks(id, &mut out);
        for field in schema.stored_fields(id) {
            out.name(&schema[field].name);
            self.hash_field(field, rows, &mut out);
        }
        out.finish()
    }

    fn hash_keys(&self, id: TableId, out: &mut Encoder) {
        let table = &self.tables[id.index()];
        out.column(&table.keys, &table.existing, |out, key| out.name(key));
    }

    fn hash_marks(&self, id: TableId, out: &mut Encoder) {
        let table = &self.tables[id.index()];
        out.column(&table.marks, &table.existing, |out, marks| {
            out.int(marks.len() as i64);
            for marked in marks {
                let (kind, key) = marked.mark.named(&self.content);
                [kind, key].into_iter().for_each(|name| out.name(name));
                out.int(marked.ends.0);
                out.int(marked.multiplier.raw());
            }
        });
    }

    fn hash_field(&self, field: FieldId, rows: &RowMask, out: &mut Encoder) {
        match self.data(field) {
            Data::Numbers(column) => out.column(column, rows, |out, number| out.int(number.raw())),
            Data::Bools(column) => out.column(column, rows, |out, &byte| out.0.push(byte)),
            Data::Links(column) => {
                out.column(column, rows, |out, link| out.0.extend(link.raw().to_le_bytes()))
            }
            Data::Texts(column) => out.column(column, rows, Encoder::text),
            Data::Sets(column) => out.column(column, rows, |out, set| out.map(set, |_, ()| {})),
            Data::Keyed(column) => {
                out.column(column, rows, |out, map| out.map(map, |out, value| out.int(value.raw())));
            }
            Data::Computed => {}
        }
    }

    fn hash_queue(&self, queue: Queue) -> blake3::Hash {
        let (rules, mut out) = (&self.content.rules, Encoder::default());
        for (ticket, pending) in self.agenda.in_deciding_order(queue) {
            out.name(match queue {
                Queue::Hooks => &rules.hooks[pending.hook_id().index()].actor.key,
                Queue::Events | Queue::Choices => &rules.events[pending.event_id().index()].actor.key,
            });
            out.int(ticket.due.0);
            out.int(pending.row());
            out.row(pending.recipient.and_then(|recipient| self.resolve(recipient)));
            // A scope whose row is gone is the same as one never set.
            for (slot, datum) in (0_u32..).zip(&pending.scopes).filter(|(_, datum)| self.holds_value(datum)) {
                out.int(slot);
                match datum {
                    Datum::Empty => {}
                    Datum::Scalar(value) => out.int(value.raw()),
                    Datum::Text(text) => out.text(text),
                    Datum::Row(handle) => out.int(handle.row),
                }
            }
            out.int(-1);
        }
        out.finish()
    }

    /// False for an empty value and for a row that is gone.
    pub fn holds_value(&self, datum: &Datum) -> bool {
        match datum {
            Datum::Empty => false,
            Datum::Row(handle) => self.resolve(*handle).is_some(),
            Datum::Scalar(_) | Datum::Text(_) => true,
        }
    }
}
