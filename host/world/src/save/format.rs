//! What the sections of format 1 hold.
//!
//! These declarations *are* the format: the order of fields and variants decides the bytes. Never change
//! or reorder one. A new variant goes last; anything else new goes in a section of its own.

use bsm_content::{Name, TableId, Type};
use serde::{Deserialize, Serialize};

use super::wire::WireText;
use crate::Row;

/// A position in the save's own list of tables.
pub type TableAt = u32;

/// The section `clock`. Dates are days from 1.1.1.
#[derive(Serialize, Deserialize)]
pub struct Clock {
    pub seed: u64,
    pub start: i32,
    pub previous: i32,
    pub date: i32,
    pub step: u32,
}

/// The section `schema` is a list of these.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    pub name: Name,
    pub kind: Kind,
    pub fields: Vec<SavedField>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Global,
    State,
    Records,
    /// What a link to the events of that table points at.
    Events(TableAt),
    Modifiers(TableAt),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedField {
    pub name: Name,
    pub holds: Holds,
    /// Of a number, date or `bool`, or of each key.
    pub default: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Holds {
    Scalar(Scalar),
    Text,
    Loc,
    Link(TableAt),
    Set(TableAt),
    PerKey(TableAt, Scalar),
}

/// All are counted in 100,000ths: a `bool` as 0 or 1, and a date as its days.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    Fixed,
    Int,
    Bool,
    Date,
}

/// The section `rows:TABLE`.
#[derive(Serialize, Deserialize)]
pub struct SavedRows {
    /// A bit for each slot, lowest first. The slots without one are free.
    pub existing: Vec<u64>,
    pub retired: Vec<u64>,
    pub keys: Vec<(Row, Name)>,
    pub destroyed: Vec<Name>,
}

/// The section `marks:TABLE`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SavedMarks {
    pub names: Vec<(MarkKind, Name)>,
    /// In order of row.
    pub marks: Vec<SavedMark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum MarkKind {
    Modifier,
    Cooldown,
    Flag,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SavedMark {
    pub row: Row,
    /// A position in [`SavedMarks::names`].
    pub name: u32,
    /// `i32::MAX` if it has no end.
    pub ends: i32,
    pub multiplier: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub table: TableAt,
    pub row: Row,
}

/// The sections `queue:events`, `queue:hooks` and `queue:choices` are lists of these.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiting {
    /// Of the event or hook.
    pub key: Name,
    pub due: i32,
    pub on: Place,
    pub recipient: Option<Place>,
    /// Those that hold a value.
    pub scopes: Vec<(Name, Scope)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Scope {
    Scalar(Scalar, i64),
    Text(WireText),
    Row(Place),
}

impl Kind {
    /// Whether its rows have fields and marks in the save, and keep their slots.
    pub fn is_state(self) -> bool {
        matches!(self, Self::Global | Self::State)
    }
}

impl Holds {
    pub fn target(self) -> Option<TableAt> {
        match self {
            Self::Link(table) | Self::Set(table) | Self::PerKey(table, _) => Some(table),
            Self::Scalar(_) | Self::Text | Self::Loc => None,
        }
    }

    pub fn of(of: Type, table_at: impl FnOnce(TableId) -> TableAt) -> Self {
        match of {
            Type::Text => Self::Text,
            Type::Loc => Self::Loc,
            Type::Link(table) => Self::Link(table_at(table)),
            Type::Fixed | Type::Int | Type::Bool | Type::Date => Self::Scalar(of.into()),
        }
    }
}

impl From<Type> for Scalar {
    fn from(of: Type) -> Self {
        match of {
            Type::Int => Self::Int,
            Type::Bool => Self::Bool,
            Type::Date => Self::Date,
            _ => Self::Fixed,
        }
    }
}

impl From<Scalar> for Type {
    fn from(of: Scalar) -> Self {
        match of {
            Scalar::Fixed => Self::Fixed,
            Scalar::Int => Self::Int,
            Scalar::Bool => Self::Bool,
            Scalar::Date => Self::Date,
        }
    }
}

impl MarkKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Modifier => "modifier",
            Self::Cooldown => "cooldown",
            Self::Flag => "flag",
        }
    }
}
