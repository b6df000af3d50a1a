//! From a [`Save`] to a world of some content, which may have changed since. All is matched by name.

mod fields;
mod rows;
mod waiting;

use std::collections::BTreeMap;
use std::sync::Arc;

use bsm_content::ir::{Migration, Named};
use bsm_content::{Content, Name, TableId, TableKind};
use bsm_core::Calendar;

use super::format::{Kind, Place, TableAt};
use super::{Origin, Save};
use crate::{Full, Handle, Row, World};

/// A world before the effects of its migrations have run.
#[derive(Debug)]
pub struct Opened {
    pub world: World,
    pub report: LoadReport,
    /// The migrations that are due, in order, as positions in the content's rules.
    pub migrations: Vec<usize>,
}

/// How the game differs from the one that a save was made with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadReport {
    /// What has changed and costs nothing.
    pub notes: Vec<String>,
    /// What the save holds and the game has no place for.
    pub losses: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("it was saved under the calendar `{saved}`, and this game has `{game}`")]
    Calendar { saved: Calendar, game: Calendar },
    #[error("it does not fit this game's limits")]
    Full(#[from] Full),
    #[error("this would lose what the game no longer has a place for")]
    Loss(LoadReport),
}

impl Save {
    /// `origin` comes from the digest of `content`. Unless `allow_loss` is set, any loss is an error.
    pub fn open(
        &self,
        content: &Arc<Content>,
        origin: &Origin,
        allow_loss: bool,
    ) -> Result<Opened, LoadError> {
        if self.calendar != content.settings.calendar {
            return Err(LoadError::Calendar { saved: self.calendar, game: content.settings.calendar });
        }
        let versions: BTreeMap<&Name, semver::Version> =
            self.origin.mods.iter().filter_map(|it| Some((&it.id, it.version.parse().ok()?))).collect();
        let all = content.rules.migrations.iter().enumerate();
        let (migrations, due) = all.filter(|(_, it)| it.is_due(versions.get(&it.mod_id))).unzip();
        let mut opening = Opening {
            save: self,
            content,
            due,
            world: World::blank(content.clone(), self.seed, self.time),
            tables: Vec::new(),
            records: Vec::new(),
            notes: self.origin.changes_to(origin),
            losses: BTreeMap::new(),
        };
        opening.fill()?;

        let Opening { world, mut notes, losses, due, .. } = opening;
        notes.extend(due.iter().map(|it| format!("the migration `{}` applies", it.actor.key)));
        let counted = |(what, count)| if count == 1 { what } else { format!("{what} ({count} times)") };
        let report = LoadReport { notes, losses: losses.into_iter().map(counted).collect() };
        if !report.losses.is_empty() && !allow_loss {
            return Err(LoadError::Loss(report));
        }
        Ok(Opened { world, report, migrations })
    }
}

struct Opening<'a> {
    save: &'a Save,
    content: &'a Arc<Content>,
    due: Vec<&'a Migration>,
    world: World,
    /// For each saved table, the one that it is now.
    tables: Vec<Option<TableId>>,
    /// For each saved content type, the row that each of its records has now.
    records: Vec<Option<BTreeMap<Row, Row>>>,
    notes: Vec<String>,
    /// With how often each came.
    losses: BTreeMap<String, u64>,
}

impl Opening<'_> {
    fn fill(&mut self) -> Result<(), Full> {
        self.match_tables();
        self.keep_rows()?;
        // Every row is there before any field is, since links and defaults may point at any.
        let made = self.make_rows()?;
        self.match_records();
        for (at, id) in self.kept_tables() {
            self.fields(at, id)?;
            self.marks(at, id)?;
        }
        self.world.fill_named(&made, self.content.rules.records.iter().chain(&self.content.rules.setup));
        self.queues()?;
        self.players();
        self.world.within_cells()
    }

    fn lose(&mut self, what: String, count: usize) {
        if count > 0 {
            *self.losses.entry(what).or_default() += count as u64;
        }
    }

    fn renamed(&self, named: Named) -> Name {
        named.after(self.due.iter().copied()).name().clone()
    }

    /// The present key of a record of a table, or of an `event`, `hook`, `modifier` or `flag`.
    fn renamed_key(&self, owner: &str, key: &Name) -> Name {
        if self.due.is_empty() { key.clone() } else { self.renamed(Named::Record(owner.into(), key.clone())) }
    }

    fn match_tables(&mut self) {
        let (saved, schema) = (&self.save.tables, &self.content.schema);
        self.tables = heirs(saved.iter().map(|table| &table.shape.name), |at, name| {
            let new = self.renamed(Named::Table(name.clone()));
            let same_kind = |&id: &TableId| {
                matches!(
                    (saved[at].shape.kind, schema[id].kind),
                    (Kind::Global, TableKind::Global)
                        | (Kind::State, TableKind::State)
                        | (Kind::Records, TableKind::Content)
                )
            };
            Some((schema.table(&new).filter(same_kind)?, new != *name))
        });
        self.tables[0] = Some(TableId::GLOBAL);
        for (at, table) in saved.iter().enumerate() {
            let kind = match table.shape.kind {
                Kind::Events(scope) => self.tables[scope as usize].map(TableKind::Events),
                Kind::Modifiers(scope) => self.tables[scope as usize].map(TableKind::Modifiers),
                Kind::Global | Kind::State | Kind::Records => continue,
            };
            self.tables[at] = schema.table_ids().find(|&id| Some(schema[id].kind) == kind);
        }
    }

    /// The tables of shared state that both the save and the game have.
    fn kept_tables(&self) -> Vec<(usize, TableId)> {
        let matched = self.tables.iter().enumerate().filter_map(|(at, id)| Some((at, (*id)?)));
        matched.filter(|&(at, _)| self.save.tables[at].shape.kind.is_state()).collect()
    }

    /// Where a saved row or record is now.
    fn row(&self, table: TableAt, row: Row) -> Option<Row> {
        self.records[table as usize].as_ref().map_or(Some(row), |rows| rows.get(&row).copied())
    }

    fn handle(&self, Place { table, row }: Place) -> Option<Handle> {
        Some(self.world.handle(self.tables[table as usize]?, self.row(table, row)?))
    }
}

impl World {
    fn within_cells(&self) -> Result<(), Full> {
        let limit = self.limits().cells;
        if self.cells > limit { Err(Full::Cells(limit)) } else { Ok(()) }
    }
}

/// What each old name stands for now. `find` also says whether it was renamed. Where two come to the same
/// thing, only one keeps it: a renamed one, since a migration has said so.
fn heirs<'a, T: Ord + Copy>(
    names: impl Iterator<Item = &'a Name>,
    find: impl Fn(usize, &Name) -> Option<(T, bool)>,
) -> Vec<Option<T>> {
    let found: Vec<_> = names.enumerate().map(|(at, name)| find(at, name)).collect();
    let mut holders = BTreeMap::new();
    for (at, (thing, is_renamed)) in found.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))) {
        if is_renamed || !holders.contains_key(&thing) {
            holders.insert(thing, at);
        }
    }
    let kept = |(at, it): (usize, Option<(T, bool)>)| it.map(|it| it.0).filter(|thing| holders[thing] == at);
    found.into_iter().enumerate().map(kept).collect()
}
