//! Reads and writes the fields of rows.
//!
//! A caller passes a field of the kind that the method names, and rows that exist: the checker proves
//! both for scripts, and the sandbox tests both for guests.

use std::sync::Arc;

use bsm_content::ir::Operator;
use bsm_content::{Bounds, FieldId, FieldKind, Literal, Schema, TableId, TableKind, Text, Type};
use bsm_core::{Date, Fixed};

use crate::{CHUNK, Column, Full, Link, Row, RowMap, RowSet, World};

/// The values of one field.
#[derive(Clone, Debug)]
pub enum Data {
    /// Numbers and dates.
    Numbers(Column<Fixed>),
    /// 0 or 1.
    Bools(Column<u8>),
    Links(Column<Link>),
    Texts(Column<Text>),
    Sets(Column<RowSet>),
    /// Only values other than the default are kept.
    Keyed(Column<RowMap<Fixed>>),
    /// A stat or a script.
    Computed,
}

impl Data {
    /// Takes the chunks from `first` on from another version of the same numbers, dates or `bool`s.
    pub fn adopt(&mut self, other: &Self, first: usize) {
        match (self, other) {
            (Self::Numbers(column), Self::Numbers(other)) => column.adopt(other, first),
            (Self::Bools(column), Self::Bools(other)) => column.adopt(other, first),
            _ => {}
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub data: Data,
    pub table: TableId,
    pub bounds: Bounds,
    /// Of a number, date or `bool`, or of each key.
    pub default: Fixed,
    /// Kept where the target can be destroyed or has a `reverse`.
    pub referrers: Option<Referrers>,
    pub revision: u64,
}

/// For each target, the rows that refer to it. The retired are apart, so that walking a reverse takes
/// time in proportion to the living.
#[derive(Clone, Debug, Default)]
pub(crate) struct Referrers {
    pub active: Column<RowSet>,
    pub retired: Column<RowSet>,
}

static NO_ROWS: RowSet = RowSet::EMPTY;
static NO_VALUES: RowMap<Fixed> = RowMap::EMPTY;

impl Stored {
    pub fn new(schema: &Schema, id: FieldId, start: Date) -> Self {
        let field = &schema[id];
        let data = match field.kind {
            FieldKind::Value(Type::Fixed | Type::Int | Type::Date) => Data::Numbers(Column::default()),
            FieldKind::Value(Type::Bool) => Data::Bools(Column::default()),
            FieldKind::Value(Type::Link(_)) => Data::Links(Column::default()),
            FieldKind::Value(Type::Text | Type::Loc) => Data::Texts(Column::default()),
            FieldKind::Set(_) => Data::Sets(Column::default()),
            FieldKind::PerKey { .. } => Data::Keyed(Column::default()),
            FieldKind::Stat | FieldKind::Script(..) | FieldKind::Modifier(_) => Data::Computed,
        };
        let default = match (&field.default, field.kind) {
            (Some(Literal::Scalar(default)), _) => *default,
            (_, FieldKind::Value(Type::Date) | FieldKind::PerKey { of: Type::Date, .. }) => start.into(),
            _ => Fixed::ZERO,
        };
        let mortal_target = field.kind.target().is_some_and(|target| schema[target].kind == TableKind::State);
        let referrers = (mortal_target || field.reverse.is_some()).then(Referrers::default);
        Self {
            data,
            table: field.table,
            bounds: field.bounds,
            default: field.bounds.fit(default),
            referrers,
            revision: 0,
        }
    }
}

impl World {
    #[inline]
    pub fn data(&self, field: FieldId) -> &Data {
        &self.fields[field.index()].data
    }

    /// Rises whenever the field may have changed.
    #[inline]
    pub fn revision(&self, field: FieldId) -> u64 {
        self.fields[field.index()].revision
    }

    #[inline]
    fn data_mut(&mut self, field: FieldId) -> &mut Data {
        let stored = &mut self.fields[field.index()];
        stored.revision += 1;
        &mut stored.data
    }

    /// A number, date or `bool`.
    #[inline]
    pub fn scalar(&self, field: FieldId, row: Row) -> Fixed {
        match self.data(field) {
            Data::Numbers(column) => column.value(row),
            Data::Bools(column) => (column.value(row) != 0).into(),
            _ => Fixed::ZERO,
        }
    }

    /// Changes a number, date or `bool`, and holds it within the field's bounds.
    #[inline]
    pub fn write(&mut self, field: FieldId, row: Row, operator: Operator, value: Fixed) {
        let bounds = self.fields[field.index()].bounds;
        match self.data_mut(field) {
            Data::Numbers(column) => {
                let cell = column.get_mut(row);
                *cell = bounds.fit(operator.apply(*cell, value));
            }
            Data::Bools(column) => *column.get_mut(row) = (value != Fixed::ZERO).into(),
            _ => {}
        }
    }

    /// For writing many numbers at once. The caller writes only rows that exist, within the field's bounds.
    pub fn numbers_mut(&mut self, field: FieldId, chunk: usize) -> Option<&mut [Fixed; CHUNK]> {
        match self.data_mut(field) {
            Data::Numbers(column) => Some(column.chunk_mut(chunk)),
            _ => None,
        }
    }

    /// Swaps in another version of a field of numbers, dates or `bool`s, made while no row has come or gone.
    pub fn replace(&mut self, field: FieldId, data: Data) -> Data {
        std::mem::replace(self.data_mut(field), data)
    }

    #[inline]
    pub fn link(&self, field: FieldId, row: Row) -> Option<Row> {
        match self.data(field) {
            Data::Links(column) => column.value(row).get(),
            _ => None,
        }
    }

    pub fn set_link(&mut self, field: FieldId, row: Row, target: Option<Row>) {
        let before = self.link(field, row);
        if before != target
            && let Data::Links(column) = self.data_mut(field)
        {
            *column.get_mut(row) = target.into();
            before.inspect(|&before| self.note_referrer(field, row, before, false));
            target.inspect(|&target| self.note_referrer(field, row, target, true));
        }
    }

    /// The rows whose `field` refers to `target`: the active ones, and the retired ones.
    #[inline]
    pub fn referrers(&self, field: FieldId, target: Row) -> (&RowSet, &RowSet) {
        let Some(referrers) = &self.fields[field.index()].referrers else { return (&NO_ROWS, &NO_ROWS) };
        (referrers.active.get(target).unwrap_or(&NO_ROWS), referrers.retired.get(target).unwrap_or(&NO_ROWS))
    }

    pub(crate) fn note_referrer(&mut self, field: FieldId, row: Row, target: Row, refers: bool) {
        let retired = self.is_retired(self.fields[field.index()].table, row);
        if let Some(referrers) = &mut self.fields[field.index()].referrers {
            let column = if retired { &mut referrers.retired } else { &mut referrers.active };
            column.get_mut(target).put(row, refers.then_some(()));
        }
    }

    pub fn text(&self, field: FieldId, row: Row) -> Text {
        match self.data(field) {
            Data::Texts(column) => column.value(row),
            _ => Text::default(),
        }
    }

    pub fn set_text(&mut self, field: FieldId, row: Row, text: Text) -> Result<(), Full> {
        let more = text.cells().saturating_sub(self.text(field, row).cells());
        self.room_for(self.fields[field.index()].table, more)?;
        self.put_text(field, row, text);
        Ok(())
    }

    pub(crate) fn put_text(&mut self, field: FieldId, row: Row, text: Text) {
        let before = self.text(field, row);
        if before != text {
            self.recount(self.fields[field.index()].table, before.cells(), text.cells());
            if let Data::Texts(column) = self.data_mut(field) {
                *column.get_mut(row) = text;
            }
        }
    }

    #[inline]
    pub fn set(&self, field: FieldId, row: Row) -> &RowSet {
        match self.data(field) {
            Data::Sets(column) => column.get(row).unwrap_or(&NO_ROWS),
            _ => &NO_ROWS,
        }
    }

    pub fn insert(&mut self, field: FieldId, row: Row, member: Row) -> Result<(), Full> {
        self.room_for(self.fields[field.index()].table, (!self.set(field, row).contains(member)).into())?;
        self.put_entry(field, row, member, Some(Fixed::ZERO));
        Ok(())
    }

    /// Takes a member out of a set, or puts a key back to its default.
    pub fn remove(&mut self, field: FieldId, row: Row, member: Row) {
        self.put_entry(field, row, member, None);
    }

    /// The keys that have a value other than the default.
    #[inline]
    pub fn keyed(&self, field: FieldId, row: Row) -> &RowMap<Fixed> {
        match self.data(field) {
            Data::Keyed(column) => column.get(row).unwrap_or(&NO_VALUES),
            _ => &NO_VALUES,
        }
    }

    #[inline]
    pub fn keyed_value(&self, field: FieldId, row: Row, key: Row) -> Fixed {
        self.keyed(field, row).get(key).unwrap_or(self.fields[field.index()].default)
    }

    pub fn write_keyed(
        &mut self,
        field: FieldId,
        row: Row,
        key: Row,
        operator: Operator,
        value: Fixed,
    ) -> Result<(), Full> {
        let Stored { table, bounds, default, .. } = self.fields[field.index()];
        let before = self.keyed(field, row).get(key);
        let after =
            Some(bounds.fit(operator.apply(before.unwrap_or(default), value))).filter(|&it| it != default);
        self.room_for(table, (before.is_none() && after.is_some()).into())?;
        self.put_entry(field, row, key, after);
        Ok(())
    }

    /// Changes one entry of a set or of values per key.
    pub(crate) fn put_entry(&mut self, field: FieldId, row: Row, key: Row, value: Option<Fixed>) {
        let had = self.set(field, row).contains(key) || self.keyed(field, row).contains(key);
        if !had && value.is_none() {
            return;
        }
        match self.data_mut(field) {
            Data::Sets(column) => column.get_mut(row).put(key, value.map(drop)),
            Data::Keyed(column) => column.get_mut(row).put(key, value),
            _ => return,
        }
        if had != value.is_some() {
            self.recount(self.fields[field.index()].table, had.into(), (!had).into());
            self.note_referrer(field, row, key, !had);
        }
    }

    /// The rows that a link, a set or values per key refer to.
    pub(crate) fn targets(&self, field: FieldId, row: Row) -> Vec<Row> {
        self.link(field, row)
            .into_iter()
            .chain(self.set(field, row).rows())
            .chain(self.keyed(field, row).rows())
            .collect()
    }

    /// Empties a field of any kind. A number becomes 0, whatever its bounds.
    pub fn clear(&mut self, field: FieldId, row: Row) {
        match self.data_mut(field) {
            Data::Numbers(column) => *column.get_mut(row) = Fixed::ZERO,
            Data::Bools(column) => *column.get_mut(row) = 0,
            Data::Links(_) => self.set_link(field, row, None),
            Data::Texts(_) => self.put_text(field, row, Text::default()),
            Data::Sets(_) | Data::Keyed(_) => {
                self.targets(field, row).into_iter().rev().for_each(|key| self.remove(field, row, key));
            }
            Data::Computed => {}
        }
    }

    /// Gives a field of a new row its default.
    pub(crate) fn put_default(&mut self, content: &Arc<bsm_content::Content>, field: FieldId, row: Row) {
        match (&content.schema[field].default, self.fields[field.index()].default) {
            (None | Some(Literal::Scalar(_)), Fixed::ZERO) => {}
            (None | Some(Literal::Scalar(_)), default) => self.write(field, row, Operator::Set, default),
            (Some(default), _) => self.put_literal(field, row, default),
        }
    }

    /// Writes what content wrote out. Rows that it names and that are not there are left out.
    pub(crate) fn put_literal(&mut self, field: FieldId, row: Row, literal: &Literal) {
        let named = |world: &Self, key| world.named(world.content.schema[field].kind.target()?, key);
        match literal {
            Literal::Scalar(value) => self.write(field, row, Operator::Set, *value),
            Literal::Text(text) => self.put_text(field, row, Text::clone(text)),
            Literal::Link(key) => self.set_link(field, row, key.and_then(|key| named(self, key))),
            Literal::Set(keys) => {
                self.clear(field, row);
                for &key in keys {
                    named(self, key).inspect(|&member| self.put_entry(field, row, member, Some(Fixed::ZERO)));
                }
            }
            Literal::PerKey(values) => {
                let default = self.fields[field.index()].default;
                for &(key, value) in values {
                    named(self, key).inspect(|&key| {
                        self.put_entry(field, row, key, Some(value).filter(|&it| it != default))
                    });
                }
            }
        }
    }
}
