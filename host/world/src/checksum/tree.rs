//! The checksum's tree, a branch at a time, so that two machines can find the cells that they differ in.
//!
//! A path of numbers leads from the root to a table, one of its columns, a chunk of that, a row, and so to
//! that row's cells. The clock, the players and the queues hang from the root beside the tables.

use std::fmt::Display;

use bsm_content::{FieldId, FieldKind, TableId, Type};
use itertools::Itertools;

use super::Encoder;
use crate::{CHUNK, Datum, Pending, Queue, Row, Shown, Ticket, World};

/// Of a row that has more, the rest are not shown.
const MAX_CELLS: usize = 16 * CHUNK;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Branch {
    /// Each with the number that leads to it.
    Hashes(Vec<(u32, [u8; 32])>),
    Cells(Vec<Cell>),
}

/// Named as in a [`CellChange`](crate::CellChange).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    pub table: String,
    pub row: String,
    pub field: String,
    pub value: String,
}

#[derive(Clone, Copy)]
enum Part {
    Clock,
    Players,
    Queue(Queue, &'static str),
    Table(TableId),
}

#[derive(Clone, Copy)]
enum Strand {
    /// Which rows exist, with their keys.
    Rows,
    Marks,
    Field(FieldId),
}

impl World {
    /// The most numbers in a path.
    pub const TREE_DEPTH: usize = 4;

    /// Any path is safe: one that leads nowhere gives an empty branch.
    pub fn branch(&self, path: &[u32]) -> Branch {
        let schema = &self.content.schema;
        let queues = [(Queue::Events, "events"), (Queue::Hooks, "hooks"), (Queue::Choices, "choices")];
        let mut parts = [Part::Clock, Part::Players]
            .into_iter()
            .chain(queues.map(|(queue, name)| Part::Queue(queue, name)))
            .chain(schema.table_ids().filter(|&table| schema[table].kind.is_shared_state()).map(Part::Table));
        let Some((&first, rest)) = path.split_first() else {
            return numbered(parts.map(|part| match part {
                Part::Clock => hash_cells(&self.clock_cells()),
                Part::Players => hash_cells(&self.player_cells()),
                Part::Queue(queue, _) => self.hash_queue(queue).into(),
                Part::Table(table) => self.hash_table(table).into(),
            }));
        };
        match (parts.nth(first as usize), rest) {
            (Some(Part::Clock), []) => Branch::Cells(self.clock_cells()),
            (Some(Part::Players), []) => Branch::Cells(self.player_cells()),
            (Some(Part::Queue(queue, name)), rest) => self.in_queue(queue, name, rest),
            (Some(Part::Table(table)), rest) => self.in_table(table, rest),
            _ => Branch::Cells(Vec::new()),
        }
    }

    fn in_table(&self, table: TableId, path: &[u32]) -> Branch {
        let fields = self.content.schema.stored_fields(table).map(Strand::Field);
        let mut strands = [Strand::Rows, Strand::Marks].into_iter().chain(fields);
        let Some((&first, rest)) = path.split_first() else {
            return numbered(strands.map(|strand| {
                let mut out = Encoder::default();
                for (index, hash) in self.chunk_hashes(table, strand) {
                    out.int(index);
                    out.0.extend(hash);
                }
                out.finish().into()
            }));
        };
        match (strands.nth(first as usize), rest) {
            (Some(strand), []) => Branch::Hashes(self.chunk_hashes(table, strand)),
            (Some(strand), &[chunk]) => {
                let mask = self.rows(table, true).chunk(chunk as usize);
                let rows = mask.lanes().map(|lane| (chunk as usize * CHUNK + lane) as Row);
                Branch::Hashes(
                    rows.map(|row| (row, hash_cells(&self.row_cells(table, strand, row)))).collect(),
                )
            }
            (Some(strand), &[_, row]) if self.exists(table, row) => {
                Branch::Cells(self.row_cells(table, strand, row).into_iter().take(MAX_CELLS).collect())
            }
            _ => Branch::Cells(Vec::new()),
        }
    }

    fn chunk_hashes(&self, table: TableId, strand: Strand) -> Vec<(u32, [u8; 32])> {
        let (rows, mut out) = (self.rows(table, true), Encoder::default());
        match strand {
            Strand::Rows => self.hash_keys(table, &mut out),
            Strand::Marks => self.hash_marks(table, &mut out),
            Strand::Field(field) => self.hash_field(field, rows, &mut out),
        }
        let hashes = rows.chunks().zip(out.0.as_chunks().0).map(|((index, existing), &hash)| {
            let Strand::Rows = strand else { return (index as u32, hash) };
            let mut out = Encoder(hash.to_vec());
            existing
                .0
                .iter()
                .chain(&self.rows(table, false).chunk(index).0)
                .for_each(|&word| out.int(word as i64));
            (index as u32, out.finish().into())
        });
        hashes.collect()
    }

    fn row_cells(&self, table: TableId, strand: Strand, row: Row) -> Vec<Cell> {
        let cell = |field: &dyn Display, value: Shown| self.cell(table, row, field, value);
        let id = match strand {
            Strand::Field(id) => id,
            Strand::Rows => {
                let [exists, retired] = [true, self.is_retired(table, row)].map(Shown::Bool);
                return vec![
                    cell(&"exists", exists),
                    cell(&"retired", retired),
                    cell(&"slot", Shown::Text(row.to_string())),
                ];
            }
            Strand::Marks => {
                let marks = self.marks(table, row).iter().map(|it| {
                    let (kind, key) = it.mark.named(&self.content);
                    let ends = self.show_scalar(Type::Date, it.ends.into());
                    cell(&format_args!("{kind}:{key}"), Shown::mark(ends, it.multiplier))
                });
                return marks.collect();
            }
        };
        let field = &self.content.schema[id];
        let entry =
            |keys, key, value| cell(&format_args!("{}({})", field.name, self.label(keys, key)), value);
        match field.kind {
            FieldKind::Set(of) => {
                self.set(id, row).rows().map(|it| entry(of, it, Shown::Bool(true))).collect()
            }
            FieldKind::PerKey { key, of } => self
                .keyed(id, row)
                .iter()
                .map(|(at, value)| entry(key, at, self.show_scalar(of, value)))
                .collect(),
            _ => vec![cell(&field.name, self.show(id, row))],
        }
    }

    /// What waits is named by its place, since its order is part of the state.
    fn in_queue(&self, queue: Queue, name: &str, path: &[u32]) -> Branch {
        let waiting = self.agenda.in_deciding_order(queue).into_iter().enumerate().collect_vec();
        let mut chunks = waiting.chunks(CHUNK);
        let cells = |chunk: &[(usize, (Ticket, &Pending))]| {
            let cell = |&(place, (ticket, pending))| {
                self.cell(
                    TableId::GLOBAL,
                    0,
                    format_args!("{name}({})", place + 1),
                    self.show_pending(ticket, pending),
                )
            };
            chunk.iter().map(cell).collect_vec()
        };
        match path {
            [] => numbered(chunks.map(|chunk| hash_cells(&cells(chunk)))),
            [chunk, ..] => Branch::Cells(chunks.nth(*chunk as usize).map(cells).unwrap_or_default()),
        }
    }

    /// As `famine on country:a, due 1444.11.12 for country:a with 5`.
    fn show_pending(&self, ticket: Ticket, pending: &Pending) -> String {
        let rules = &self.content.rules;
        let key = match ticket.queue {
            Queue::Hooks => &rules.hooks[pending.hook_id().index()].actor.key,
            Queue::Events | Queue::Choices => &rules.events[pending.event_id().index()].actor.key,
        };
        let named = |it: crate::Handle| {
            Some(format!(
                "{}:{}",
                self.content.schema[it.table].name,
                self.label(it.table, self.resolve(it)?)
            ))
        };
        let scopes = pending.scopes.iter().filter_map(|datum| match datum {
            Datum::Empty => None,
            Datum::Scalar(value) => Some(value.to_string()),
            Datum::Text(text) => Some(self.show_text(text)),
            Datum::Row(handle) => named(*handle),
        });
        format!(
            "{key} on {}, due {}{}{}",
            named(pending.on).unwrap_or_default(),
            self.show_scalar(Type::Date, ticket.due.into()),
            pending.recipient.and_then(named).map(|it| format!(" for {it}")).unwrap_or_default(),
            scopes.format_with("", |it, show| show(&format_args!(" with {it}"))),
        )
    }

    fn clock_cells(&self) -> Vec<Cell> {
        let (time, cell) = (self.time, |name, value: String| self.cell(TableId::GLOBAL, 0, name, value));
        let dates = [("start_date", time.start), ("previous_date", time.previous), ("date", time.date)];
        let dates =
            dates.map(|(name, date)| cell(name, self.show_scalar(Type::Date, date.into()).to_string()));
        [cell("seed", self.seed.to_string()), cell("step", time.step.to_string())]
            .into_iter()
            .chain(dates)
            .collect()
    }

    fn player_cells(&self) -> Vec<Cell> {
        self.players().map(|(player, table, row)| self.cell(table, row, "player", player.0)).collect()
    }

    fn cell(&self, table: TableId, row: Row, field: impl Display, value: impl Display) -> Cell {
        let (name, row) = (self.content.schema[table].name.to_string(), self.label(table, row));
        Cell { table: name, row, field: field.to_string(), value: value.to_string() }
    }
}

fn numbered(hashes: impl Iterator<Item = [u8; 32]>) -> Branch {
    Branch::Hashes((0..).zip(hashes).collect())
}

fn hash_cells(cells: &[Cell]) -> [u8; 32] {
    let mut out = Encoder::default();
    for Cell { table, row, field, value } in cells {
        [table, row, field, value].into_iter().for_each(|text| out.name(text));
    }
    out.finish().into()
}
