//! Shows what a save holds, without the game.

use std::fmt;

use bsm_content::{Name, Type};
use bsm_core::{Date, Fixed};
use itertools::Itertools;

use super::format::{Holds, Place, SavedMark, Scope, TableAt, Waiting};
use super::{Save, SavedTable};
use crate::{Data, Row, RowMap, Shown};

/// What a row goes by in any save: its key, or else its slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label<'a> {
    Key(&'a Name),
    Slot(Row),
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => out.write_str(key),
            Self::Slot(row) => write!(out, "#{row}"),
        }
    }
}

impl SavedTable {
    pub(super) fn label(&self, row: Row) -> Label<'_> {
        self.key(row).map_or(Label::Slot(row), Label::Key)
    }

    pub(super) fn is_retired(&self, row: Row) -> bool {
        !self.active.contains(row)
    }

    /// As `flag:x`.
    pub(super) fn mark_name(&self, mark: &SavedMark) -> String {
        let (kind, key) = &self.marks.names[mark.name as usize];
        format!("{}:{key}", kind.name())
    }
}

/// One field of one table.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub save: &'a Save,
    pub name: &'a Name,
    pub holds: Holds,
    pub default: Fixed,
    pub data: &'a Data,
}

impl<'a> Field<'a> {
    pub fn label(&self, target: Row) -> Label<'a> {
        self.save.tables[self.holds.target().unwrap_or_default() as usize].label(target)
    }

    pub fn show_number(&self, value: Fixed) -> Shown {
        let (Holds::Scalar(of) | Holds::PerKey(_, of)) = self.holds else { return Shown::None };
        Shown::scalar(self.save.calendar, of.into(), value)
    }

    pub fn members(&self, row: Row) -> impl Iterator<Item = Label<'a>> {
        let set = if let Data::Sets(column) = self.data { column.get(row) } else { None };
        set.into_iter().flat_map(RowMap::rows).map(|member| self.label(member))
    }

    /// The keys that have a value of their own.
    pub fn entries(&self, row: Row) -> impl Iterator<Item = (Label<'a>, Fixed)> {
        let map = if let Data::Keyed(column) = self.data { column.get(row) } else { None };
        map.into_iter().flat_map(RowMap::iter).map(|(key, value)| (self.label(key), value))
    }

    pub fn show(&self, row: Row) -> Shown {
        match self.data {
            Data::Numbers(column) => self.show_number(column.value(row)),
            Data::Bools(column) => Shown::Bool(column.value(row) != 0),
            Data::Links(column) => {
                column.value(row).get().map_or(Shown::None, |it| Shown::Text(self.label(it).to_string()))
            }
            Data::Texts(column) => Shown::text(self.save.calendar, &column.value(row)),
            Data::Sets(_) => Shown::List(self.members(row).map(|it| it.to_string()).collect()),
            Data::Keyed(_) => Shown::List(
                self.entries(row).map(|(key, it)| format!("{key} = {}", self.show_number(it))).collect(),
            ),
            Data::Computed => Shown::None,
        }
    }
}

impl Save {
    pub(super) fn state_tables(&self) -> impl Iterator<Item = &SavedTable> {
        self.tables.iter().filter(|table| table.shape.kind.is_state())
    }

    pub(super) fn fields<'a>(&'a self, table: &'a SavedTable) -> impl Iterator<Item = Field<'a>> {
        table.shape.fields.iter().zip(&table.data).map(move |(field, data)| Field {
            save: self,
            name: &field.name,
            holds: field.holds,
            default: Fixed::from_raw(field.default),
            data,
        })
    }

    pub(super) fn locate(&self, Place { table, row }: Place) -> (&Name, Label<'_>) {
        let table = &self.tables[table as usize];
        (&table.shape.name, table.label(row))
    }

    /// As `country:a`.
    pub(super) fn named(&self, table: TableAt, row: Row) -> String {
        let (table, label) = self.locate(Place { table, row });
        format!("{table}:{label}")
    }

    pub(super) fn show_date(&self, days: i32) -> Shown {
        Shown::scalar(self.calendar, Type::Date, Date(days).into())
    }

    pub(super) fn show_scope(&self, scope: &Scope) -> Shown {
        match scope {
            &Scope::Scalar(of, raw) => Shown::scalar(self.calendar, of.into(), Fixed::from_raw(raw)),
            Scope::Text(text) => Shown::text(self.calendar, &text.0),
            Scope::Row(place) => Shown::Text(self.named(place.table, place.row)),
        }
    }

    /// As `1444.11.12 for country:a with giver = country:b`.
    pub(super) fn show_waiting(&self, waiting: &Waiting) -> String {
        let recipient = waiting.recipient.map(|it| format!(" for {}", self.named(it.table, it.row)));
        let scopes =
            waiting.scopes.iter().map(|(name, scope)| format!(" with {name} = {}", self.show_scope(scope)));
        format!(
            "{}{}{}",
            self.show_date(waiting.due),
            recipient.unwrap_or_default(),
            scopes.sorted().join("")
        )
    }
}
