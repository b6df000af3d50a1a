//! Which kind of record each folder holds.

use std::collections::BTreeMap;

use crate::{Form, Schema, TableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    /// The records of a content type, or the setup of a table.
    Rows(TableId),
    Script(Form),
    Action,
    Event,
    Hook,
    Command,
    Modifier,
    /// A table's `on_retire` and `on_destroy`.
    Lifecycle,
    Text,
    Interface,
    Localization,
    Test,
}

/// Each with what its records are called.
pub(crate) const BUILT_IN_FOLDERS: [(&str, Kind, &str); 13] = [
    ("common/conditions", Kind::Script(Form::Condition), "condition"),
    ("common/formulas", Kind::Script(Form::Formula), "formula"),
    ("common/effects", Kind::Script(Form::Effect), "effect"),
    ("common/actions", Kind::Action, "action"),
    ("common/hooks", Kind::Hook, "hook"),
    ("common/commands", Kind::Command, "command"),
    ("common/modifiers", Kind::Modifier, "modifier"),
    ("common/tables", Kind::Lifecycle, "table"),
    ("common/texts", Kind::Text, "text"),
    ("events", Kind::Event, "event"),
    ("interface", Kind::Interface, "interface"),
    ("localization", Kind::Localization, "localization"),
    ("tests", Kind::Test, "test"),
];

impl Kind {
    /// Whether its files can change a result, and so are in the digest.
    pub fn is_simulation(self) -> bool {
        !matches!(self, Self::Text | Self::Interface | Self::Localization | Self::Test)
    }

    pub fn name(self, schema: &Schema) -> &str {
        match self {
            Self::Rows(table) => &schema[table].name,
            _ => BUILT_IN_FOLDERS.iter().find(|folder| folder.1 == self).map_or("", |folder| folder.2),
        }
    }
}

pub(crate) struct Folders(pub BTreeMap<String, Kind>);

impl Default for Folders {
    fn default() -> Self {
        Self(BUILT_IN_FOLDERS.iter().map(|&(folder, kind, _)| (folder.into(), kind)).collect())
    }
}

impl Folders {
    /// The deepest folder that holds the file wins.
    pub fn kind_of(&self, path: &str) -> Option<Kind> {
        path.rmatch_indices('/').find_map(|(end, _)| self.0.get(&path[..end]).copied())
    }
}
