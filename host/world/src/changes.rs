//! Shows values as people and JSON read them, and lists how two versions of a world differ.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bsm_content::{FieldId, FieldKind, Inserted, TableId, Text, Type};
use bsm_core::{Calendar, Date, Fixed};
use itertools::Itertools;
use serde::Serialize;
use triomphe::Arc;

use crate::{CHUNK, Column, Data, Marked, Mask, Queue, Row, World};

/// A value outside the simulation. In JSON a number is a decimal string, and an empty link is `null`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Shown {
    None,
    Bool(bool),
    Text(String),
    List(Vec<String>),
}

impl fmt::Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => out.write_str("none"),
            Self::Bool(yes) => out.write_str(if *yes { "yes" } else { "no" }),
            Self::Text(text) => out.write_str(text),
            Self::List(items) => {
                write!(out, "{{ {}}}", items.iter().format_with("", |it, f| f(&format_args!("{it} "))))
            }
        }
    }
}

/// One difference. Beside real fields, `field` may be `exists`, `retired`, `player`, a mark such as
/// `flag:x`, or what waits, such as `event:x`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CellChange {
    pub table: String,
    pub row: String,
    pub field: String,
    pub from: Shown,
    pub to: Shown,
}

impl fmt::Display for CellChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { table, row, field, from, to } = self;
        if table != "global" {
            write!(out, "{table}:")?;
        }
        write!(out, "{row}.{field}: {from} -> {to}")
    }
}

impl Shown {
    pub(crate) fn scalar(calendar: Calendar, of: Type, value: Fixed) -> Self {
        match of {
            Type::Bool => Self::Bool(value != Fixed::ZERO),
            Type::Date if Date::from(value) == Date::NEVER => Self::Text("forever".into()),
            Type::Date => Self::Text(calendar.civil(value.into()).to_string()),
            _ => Self::Text(value.to_string()),
        }
    }

    /// Untranslated: a composed text shows as `key(name = value)`.
    pub(crate) fn text(calendar: Calendar, text: &Text) -> Self {
        let inserts = text.inserts().iter().map(|insert| match &insert.value {
            Inserted::Scalar(of, value) => {
                format!("{} = {}", insert.name, Self::scalar(calendar, *of, *value))
            }
            Inserted::Text(text) => format!("{} = {}", insert.name, Self::text(calendar, text)),
        });
        Self::Text(if inserts.len() == 0 {
            text.words.to_string()
        } else {
            format!("{}({})", text.words, inserts.format(", "))
        })
    }

    pub(crate) fn mark(ends: Self, multiplier: Fixed) -> Self {
        if multiplier == Fixed::ONE { ends } else { Self::Text(format!("{ends} x{multiplier}")) }
    }
}

impl World {
    pub fn show_scalar(&self, of: Type, value: Fixed) -> Shown {
        Shown::scalar(self.content.settings.calendar, of, value)
    }

    pub fn show_row(&self, table: TableId, row: Option<Row>) -> Shown {
        row.map_or(Shown::None, |row| Shown::Text(self.label(table, row)))
    }

    /// Untranslated: a composed text shows as `key(name = value)`.
    pub fn show_text(&self, text: &Text) -> String {
        Shown::text(self.content.settings.calendar, text).to_string()
    }

    fn show_date(&self, date: Date) -> Shown {
        self.show_scalar(Type::Date, date.into())
    }

    /// A stored field. Values per key show as a list of `key = value`.
    pub fn show(&self, field: FieldId, row: Row) -> Shown {
        match self.content.schema[field].kind {
            FieldKind::Value(Type::Link(table)) => self.show_row(table, self.link(field, row)),
            FieldKind::Value(Type::Text | Type::Loc) => Shown::Text(self.show_text(&self.text(field, row))),
            FieldKind::Value(of) => self.show_scalar(of, self.scalar(field, row)),
            FieldKind::Set(table) => {
                Shown::List(self.set(field, row).rows().map(|it| self.label(table, it)).collect())
            }
            FieldKind::PerKey { key, of } => {
                let entry =
                    |(at, value)| format!("{} = {}", self.label(key, at), self.show_scalar(of, value));
                Shown::List(self.keyed(field, row).iter().map(entry).collect())
            }
            FieldKind::Stat | FieldKind::Script(..) | FieldKind::Modifier(_) => Shown::None,
        }
    }

    /// How a later version of this world differs from it. Chunks that the two share cost nothing.
    pub fn changes_to(&self, later: &Self) -> Vec<CellChange> {
        let schema = &self.content.schema;
        let mut changes = Changes { before: self, after: later, found: Vec::new() };
        for table in schema.table_ids().filter(|&table| schema[table].kind.is_shared_state()) {
            changes.in_table(table);
        }
        changes.in_agenda();
        changes.in_players();
        changes.found
    }
}

/// Each chunk that two versions of a column do not share, with the lanes in which they differ.
fn differences<T: Clone + Default + PartialEq>(
    a: &Column<T>,
    b: &Column<T>,
    chunks: usize,
) -> Vec<(usize, Mask)> {
    let differing = |chunk| {
        let (blank, [a, b]) = (T::default(), [a, b].map(|column| column.chunk(chunk)));
        let differs =
            |lane: usize| a.map_or(&blank, |cells| &cells[lane]) != b.map_or(&blank, |cells| &cells[lane]);
        (chunk, Mask::ALL.filter(differs))
    };
    (0..chunks).filter(|&chunk| !a.shares_chunk(b, chunk)).map(differing).collect()
}

fn is_blank(world: &World, field: FieldId, row: Row) -> bool {
    world.scalar(field, row) == Fixed::ZERO
        && world.targets(field, row).is_empty()
        && world.text(field, row) == Text::default()
}

/// Where in a chunk to look for changes.
#[derive(Default)]
struct Touched {
    fields: Vec<(FieldId, Mask)>,
    /// Those that came, went or retired, or whose marks differ.
    rows: Mask,
}

struct Changes<'a> {
    before: &'a World,
    after: &'a World,
    found: Vec<CellChange>,
}

impl Changes<'_> {
    fn note(
        &mut self,
        world: &World,
        table: TableId,
        row: Row,
        field: impl ToString,
        from: Shown,
        to: Shown,
    ) {
        if from != to {
            let (row, table) = (world.label(table, row), world.content.schema[table].name.to_string());
            self.found.push(CellChange { table, row, field: field.to_string(), from, to });
        }
    }

    fn in_table(&mut self, table: TableId) {
        let (before, after) = (self.before, self.after);
        let [old, new] = [before, after].map(|world| &world.tables[table.index()]);
        let chunks = old.existing.0.len().max(new.existing.0.len());
        let mut touched: BTreeMap<usize, Touched> = BTreeMap::new();
        for field in before.content.schema.stored_fields(table) {
            let differing = match (before.data(field), after.data(field)) {
                (Data::Numbers(a), Data::Numbers(b)) => differences(a, b, chunks),
                (Data::Bools(a), Data::Bools(b)) => differences(a, b, chunks),
                (Data::Links(a), Data::Links(b)) => differences(a, b, chunks),
                (Data::Texts(a), Data::Texts(b)) => differences(a, b, chunks),
                (Data::Sets(a), Data::Sets(b)) => differences(a, b, chunks),
                (Data::Keyed(a), Data::Keyed(b)) => differences(a, b, chunks),
                _ => continue,
            };
            // Where a slot has been used again, the same number may stand for another row.
            let target = before.content.schema[field].kind.target();
            let may_hide = target.is_some_and(|target| after.tables[target.index()].last_reuse >= before.now);
            for (chunk, lanes) in differing {
                touched
                    .entry(chunk)
                    .or_default()
                    .fields
                    .push((field, if may_hide { Mask::ALL } else { lanes }));
            }
        }
        let masks = [(&old.existing, &new.existing), (&old.active, &new.active)];
        let in_masks =
            masks.into_iter().filter(|(old, new)| !Arc::ptr_eq(old, new)).flat_map(|(old, new)| {
                let both_ways =
                    |chunk| (old.chunk(chunk) - new.chunk(chunk)) | (new.chunk(chunk) - old.chunk(chunk));
                (0..chunks).map(both_ways).enumerate().filter(|(_, lanes)| !lanes.is_empty())
            });
        let in_columns =
            [differences(&old.marks, &new.marks, chunks), differences(&old.births, &new.births, chunks)];
        for (chunk, lanes) in in_masks.chain(in_columns.into_iter().flatten()) {
            let rows = &mut touched.entry(chunk).or_default().rows;
            *rows = *rows | lanes;
        }
        touched.into_iter().for_each(|(chunk, touched)| self.in_chunk(table, chunk, touched));
    }

    fn in_chunk(&mut self, table: TableId, chunk: usize, Touched { fields, rows }: Touched) {
        let (before, after) = (self.before, self.after);
        let stored = || before.content.schema.stored_fields(table);
        for lane in fields.iter().fold(rows, |all, (_, lanes)| all | *lanes).lanes() {
            let row = (chunk * CHUNK + lane) as Row;
            let survives = before.exists(table, row) && after.still_exists(table, row, before.now);
            if !survives {
                self.note(
                    before,
                    table,
                    row,
                    "exists",
                    Shown::Bool(before.exists(table, row)),
                    Shown::Bool(false),
                );
                self.note(
                    after,
                    table,
                    row,
                    "exists",
                    Shown::Bool(false),
                    Shown::Bool(after.exists(table, row)),
                );
            }
            if survives {
                let changed =
                    fields.iter().filter(|(_, lanes)| lanes.contains(lane)).map(|(field, _)| *field);
                self.in_row(table, row, changed, Some(before));
            } else if after.exists(table, row) {
                self.in_row(table, row, stored().filter(|&field| !is_blank(after, field, row)), None);
            }
        }
    }

    /// `before` is absent for a new row, whose fields all come from nothing.
    fn in_row(
        &mut self,
        table: TableId,
        row: Row,
        fields: impl Iterator<Item = FieldId>,
        before: Option<&World>,
    ) {
        let after = self.after;
        let retired = |world: &World| Shown::Bool(world.is_retired(table, row));
        self.note(after, table, row, "retired", before.map_or(Shown::Bool(false), retired), retired(after));
        for id in fields {
            let field = &after.content.schema[id];
            let (FieldKind::PerKey { key: keys, of }, Some(before)) = (field.kind, before) else {
                let from = before.map_or(Shown::None, |before| before.show(id, row));
                self.note(after, table, row, &field.name, from, after.show(id, row));
                continue;
            };
            for key in before.keyed(id, row).differences(after.keyed(id, row)) {
                let [from, to] =
                    [before, after].map(|world| world.show_scalar(of, world.keyed_value(id, row, key)));
                let name = if after.keyed(id, row).contains(key) { after } else { before }.label(keys, key);
                self.note(after, table, row, format!("{}({name})", field.name), from, to);
            }
        }
        let marks =
            before.map_or(&[][..], |before| before.marks(table, row)).iter().chain(after.marks(table, row));
        for mark in marks.map(|marked| &marked.mark).collect::<BTreeSet<_>>() {
            let show = |marked: Option<&Marked>| {
                marked.map_or(Shown::None, |it| Shown::mark(after.show_date(it.ends), it.multiplier))
            };
            let (kind, key) = mark.named(&after.content);
            let from = show(before.and_then(|before| before.mark(table, row, mark)));
            self.note(after, table, row, format!("{kind}:{key}"), from, show(after.mark(table, row, mark)));
        }
    }

    fn in_agenda(&mut self) {
        let (before, after) = (self.before, self.after);
        if after.agenda.arrivals() == before.agenda.arrivals() {
            return;
        }
        for queue in [Queue::Events, Queue::Hooks, Queue::Choices] {
            for (ticket, pending) in after.agenda.since(&before.agenda, queue) {
                let actor = match queue {
                    Queue::Hooks => &after.content.rules.hooks[pending.hook_id().index()].actor,
                    _ => &after.content.rules.events[pending.event_id().index()].actor,
                };
                let field = format!("{}:{}", actor.kind.name(), actor.key);
                self.note(
                    after,
                    pending.on.table,
                    pending.row(),
                    field,
                    Shown::None,
                    after.show_date(ticket.due),
                );
            }
        }
    }

    fn in_players(&mut self) {
        let (before, after) = (self.before, self.after);
        let rows = before.players().chain(after.players()).map(|(_, table, row)| (table, row));
        for (table, row) in rows.filter(|&(table, row)| after.exists(table, row)).collect::<BTreeSet<_>>() {
            let player = |world: &World| {
                world.player_of(table, row).map_or(Shown::None, |it| Shown::Text(it.0.to_string()))
            };
            self.note(after, table, row, "player", player(before), player(after));
        }
    }
}
