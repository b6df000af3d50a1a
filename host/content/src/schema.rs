//! The shape of a game's data: its tables, content types and fields.

use std::ops::Index;

use bsm_core::Fixed;

use crate::{Name, NameMap, NameSet, Span, Text};

/// Declares a position in one of the lists of a loaded game.
macro_rules! id {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
pub(crate) use id;

id!(
    TableId,
    FieldId,
    /// A position in [`Table::keys`]. For a record it is also its row.
    KeyId
);

impl TableId {
    pub const GLOBAL: Self = Self(0);
    pub const LOCAL: Self = Self(1);
}

#[derive(Debug, Default)]
pub struct Schema {
    pub tables: Vec<Table>,
    pub fields: Vec<Field>,
    pub(crate) by_name: NameMap<TableId>,
}

/// Anything that has rows. A content type is a table that never changes.
#[derive(Debug)]
pub struct Table {
    pub name: Name,
    pub kind: TableKind,
    pub span: Span,
    pub fields: NameMap<FieldId>,
    /// The links that point here, by their `reverse` names.
    pub reverses: NameMap<FieldId>,
    /// Of its records, or of its rows in `setup/`.
    pub keys: NameSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    /// Rows that come, change and go.
    State,
    /// The one row `global`.
    Global,
    /// The one row `local`, which belongs to this machine alone.
    Local,
    /// Records.
    Content,
    /// What `link = event(T)` points at: row N is event N.
    Events(TableId),
    /// What `link = modifier(T)` points at: row N is modifier N.
    Modifiers(TableId),
}

impl TableKind {
    /// Whether the simulation changes it, and so whether it is hashed and saved.
    pub fn is_shared_state(self) -> bool {
        matches!(self, Self::State | Self::Global)
    }
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub table: TableId,
    pub kind: FieldKind,
    pub bounds: Bounds,
    /// Absent where the manifest gives none: the type's zero within the bounds, or the start date.
    pub default: Option<Literal>,
    pub required: bool,
    pub reverse: Option<Name>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Value(Type),
    Set(TableId),
    /// A number for each row of `key`.
    PerKey {
        key: TableId,
        of: Type,
    },
    /// Computed, never stored.
    Stat,
    /// Each record has its own script, which runs on a row of that table.
    Script(Form, TableId),
    /// Each record has its own changes to the stats of that table.
    Modifier(TableId),
}

impl FieldKind {
    /// The table whose rows a field of this kind refers to.
    pub fn target(self) -> Option<TableId> {
        match self {
            Self::Value(Type::Link(table)) | Self::Set(table) | Self::PerKey { key: table, .. } => {
                Some(table)
            }
            _ => None,
        }
    }

    pub fn is_stored(self) -> bool {
        matches!(self, Self::Value(_) | Self::Set(_) | Self::PerKey { .. })
    }
}

/// The type of one value. The first four are all carried as a [`Fixed`]: a `bool` as 0 or 1, and a
/// `date` as its number of days.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Fixed,
    Int,
    Bool,
    Date,
    Text,
    Loc,
    Link(TableId),
}

impl Type {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Fixed | Self::Int)
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Loc)
    }

    /// Whether a value of one can be compared with, or written to, the other.
    pub fn fits(self, other: Self) -> bool {
        self == other || self.is_number() && other.is_number() || self.is_text() && other.is_text()
    }
}

/// The three forms of script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    Condition,
    Formula,
    Effect,
}

impl Form {
    pub const ALL: [Self; 3] = [Self::Condition, Self::Formula, Self::Effect];

    pub fn name(self) -> &'static str {
        match self {
            Self::Condition => "condition",
            Self::Formula => "formula",
            Self::Effect => "effect",
        }
    }
}

/// What a number is held to when it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub whole: bool,
    pub min: Fixed,
    pub max: Fixed,
}

impl Bounds {
    pub const NONE: Self = Self { whole: false, min: Fixed::MIN, max: Fixed::MAX };

    #[inline]
    pub fn fit(self, value: Fixed) -> Fixed {
        if self.whole { value.trunc() } else { value }.max(self.min).min(self.max)
    }
}

/// A value that content writes out in full.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Scalar(Fixed),
    Text(Box<Text>),
    Link(Option<KeyId>),
    Set(Box<[KeyId]>),
    PerKey(Box<[(KeyId, Fixed)]>),
}

impl Literal {
    /// What it counts toward `limits.cells`, beyond the one cell of its field.
    pub fn extra_cells(&self) -> u64 {
        match self {
            Self::Scalar(_) | Self::Link(_) => 0,
            Self::Text(text) => text.cells(),
            Self::Set(members) => members.len() as u64,
            Self::PerKey(values) => values.len() as u64,
        }
    }
}

impl Schema {
    /// A table or content type, or `global` or `local`.
    pub fn table(&self, name: &str) -> Option<TableId> {
        self.by_name.get(name).copied()
    }

    pub fn table_ids(&self) -> impl Iterator<Item = TableId> + use<> {
        (0..self.tables.len() as u32).map(TableId)
    }

    pub fn field_ids(&self) -> impl Iterator<Item = FieldId> + use<> {
        (0..self.fields.len() as u32).map(FieldId)
    }

    /// The fields of a table that hold values, in declared order.
    pub fn stored_fields(&self, table: TableId) -> impl Iterator<Item = FieldId> + '_ {
        self[table].fields.values().copied().filter(|&field| self[field].kind.is_stored())
    }

    /// What one new row counts toward `limits.cells`.
    pub fn row_cells(&self, table: TableId) -> u64 {
        let cells = |field: FieldId| 1 + self[field].default.as_ref().map_or(0, Literal::extra_cells);
        1 + self.stored_fields(table).map(cells).sum::<u64>()
    }

    /// `country.gold`.
    pub fn qualified(&self, field: FieldId) -> String {
        format!("{}.{}", self[self[field].table].name, self[field].name)
    }

    /// As a message names it: "a date", "a `country`".
    pub fn describe(&self, of: Type) -> String {
        match of {
            Type::Fixed | Type::Int => "a number".into(),
            Type::Bool => "`yes` or `no`".into(),
            Type::Date => "a date".into(),
            Type::Text | Type::Loc => "text".into(),
            Type::Link(table) => format!("a row of `{}`", self[table].name),
        }
    }
}

impl Table {
    pub fn key(&self, name: &str) -> Option<KeyId> {
        self.keys.get_index_of(name).map(|index| KeyId(index as u32))
    }
}

impl Index<TableId> for Schema {
    type Output = Table;

    #[inline]
    fn index(&self, id: TableId) -> &Table {
        &self.tables[id.index()]
    }
}

impl Index<FieldId> for Schema {
    type Output = Field;

    #[inline]
    fn index(&self, id: FieldId) -> &Field {
        &self.fields[id.index()]
    }
}
