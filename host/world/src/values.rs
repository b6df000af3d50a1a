//! Ways to refer to a row, and a value of any type.

use bsm_content::ir::Parameter;
use bsm_content::{Literal, TableId, Text, Type};
use bsm_core::Fixed;

use crate::World;

/// A slot in a table. A destroyed row's slot is used again.
pub type Row = u32;

/// A stored link. It never dangles, because destroying a row empties the links to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Link(Row);

impl Link {
    pub const NONE: Self = Self(Row::MAX);

    #[inline]
    pub fn get(self) -> Option<Row> {
        (self != Self::NONE).then_some(self.0)
    }

    /// The row, or a number past the end of every table.
    #[inline]
    pub fn raw(self) -> u32 {
        self.0
    }
}

impl Default for Link {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<Option<Row>> for Link {
    #[inline]
    fn from(row: Option<Row>) -> Self {
        row.map_or(Self::NONE, Self)
    }
}

/// A point in the order that rows are made in. It tells a row from a later one in the same slot, and
/// is not part of the state.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Moment(pub(crate) u64);

/// A row that is remembered across changes: [`World::resolve`](crate::World::resolve) says if it is still there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    pub table: TableId,
    pub(crate) row: Row,
    pub(crate) seen: Moment,
}

/// A saved scope or an argument.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Datum {
    #[default]
    Empty,
    Scalar(Fixed),
    Text(Text),
    Row(Handle),
}

impl World {
    /// What an argument is when it is left out.
    pub fn default_of(&self, parameter: &Parameter) -> Datum {
        match (&parameter.default, parameter.slot.of) {
            (Literal::Scalar(value), _) => Datum::Scalar(*value),
            (Literal::Text(text), _) => Datum::Text((**text).clone()),
            (Literal::Link(Some(key)), Type::Link(table)) if let Some(row) = self.named(table, *key) => {
                Datum::Row(self.handle(table, row))
            }
            _ => Datum::Empty,
        }
    }
}
