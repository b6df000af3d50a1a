//! A game and its mods, loaded and checked.

use std::sync::Arc;

use crate::check::Library;
use crate::ir::{
    Action, Command, ContentTest, Event, Guest, GuestEntry, Hook, Lifecycle, Migration, Modifier, Panel,
    RecordField, Routine, Rows, Stat, VaryingText,
};
use crate::{Conflict, LazyDigest, Name, NameMap, Report, Schema, Settings, Sources};

/// Everything that loading gives. It never changes.
#[derive(Debug)]
pub struct Content {
    pub settings: Settings,
    pub schema: Schema,
    pub rules: Rules,
    /// In load order. The first is the game.
    pub mods: Vec<Mod>,
    pub conflicts: Vec<Conflict>,
    pub warnings: Report,
    pub sources: Arc<Sources>,
    /// What is needed to check more scripts after loading.
    pub(crate) library: Library,
}

#[derive(Debug)]
pub struct Mod {
    pub id: Name,
    pub version: semver::Version,
    /// The game's records that it replaces, patches or deletes, as `type:key`.
    pub changes: Vec<String>,
    /// Absent for a mod that the simulation can't notice.
    pub digest: Option<LazyDigest>,
}

/// The checked records. Each list is indexed by the id of its kind.
#[derive(Debug, Default)]
pub struct Rules {
    /// The records of the content types.
    pub records: Vec<Rows>,
    /// The first rows of the tables.
    pub setup: Vec<Rows>,
    /// In running order.
    pub actions: Vec<Action>,
    pub events: NameMap<Event>,
    pub hooks: NameMap<Hook>,
    pub commands: NameMap<Command>,
    pub modifiers: Vec<Modifier>,
    pub routines: Vec<Routine>,
    /// By field.
    pub record_fields: Vec<RecordField>,
    /// By field.
    pub stats: Vec<Option<Stat>>,
    /// By table.
    pub lifecycles: Vec<Lifecycle>,
    pub guests: Vec<Guest>,
    /// Systems in running order, and then handlers in mod order.
    pub guest_entries: Vec<GuestEntry>,
    /// In running order.
    pub migrations: Vec<Migration>,
    /// The conditions and formulas of `interface/`.
    pub interface: NameMap<Routine>,
    /// The panels of `interface/`.
    pub panels: NameMap<Panel>,
    pub texts: Vec<VaryingText>,
    pub tests: Vec<ContentTest>,
}
