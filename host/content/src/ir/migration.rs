//! What a mod does to a save that was made without it, or with an older version of it.

use std::collections::BTreeMap;

use super::{Actor, Effect, Script};
use crate::Name;

/// One entry of a manifest's `migrations`.
#[derive(Debug)]
pub struct Migration {
    pub actor: Actor,
    pub mod_id: Name,
    /// The version that made the change; `None` for `added`.
    pub version: Option<semver::Version>,
    pub renamed: Renames,
    pub effect: Script<Vec<Effect>>,
}

/// Something that a save knows by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Named {
    Table(Name),
    /// Its table, and its name.
    Field(Name, Name),
    /// Its table, or `event`, `hook`, `modifier` or `flag`; and its key.
    Record(Name, Name),
}

/// From old names to new ones, all at once, so that two things can swap. A field or record is listed
/// under the new name of its table.
#[derive(Debug, Default)]
pub struct Renames(pub BTreeMap<Named, Name>);

impl Migration {
    /// Whether it is for a save that lists this version of the mod, or does not list the mod.
    pub fn is_due(&self, saved: Option<&semver::Version>) -> bool {
        match (&self.version, saved) {
            (Some(version), Some(saved)) => saved.cmp_precedence(version).is_lt(),
            (version, saved) => version.is_none() && saved.is_none(),
        }
    }
}

impl Named {
    /// Its own name, without its table's.
    pub fn name(&self) -> &Name {
        let (Self::Table(name) | Self::Field(_, name) | Self::Record(_, name)) = self;
        name
    }

    pub fn with_name(self, name: Name) -> Self {
        match self {
            Self::Table(_) => Self::Table(name),
            Self::Field(table, _) => Self::Field(table, name),
            Self::Record(table, _) => Self::Record(table, name),
        }
    }

    /// What it is called after these migrations.
    pub fn after<'a>(self, migrations: impl IntoIterator<Item = &'a Migration>) -> Self {
        migrations.into_iter().fold(self, |named, migration| migration.renamed.apply(named))
    }
}

impl Renames {
    fn apply(&self, mut named: Named) -> Named {
        if let Named::Field(table, _) | Named::Record(table, _) = &mut named
            && let Some(new) = self.0.get(&Named::Table(table.clone()))
        {
            *table = new.clone();
        }
        match self.0.get(&named) {
            Some(new) => named.with_name(new.clone()),
            None => named,
        }
    }
}
