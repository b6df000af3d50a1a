//! The whole state, and its clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bsm_content::{Content, Limits, TableId};
use bsm_core::Date;

use crate::fields::Stored;
use crate::marks::Timers;
use crate::rows::Table;
use crate::{Agenda, Handle, Moment, PlayerId};

#[derive(Clone, Debug)]
pub struct World {
    pub(crate) content: Arc<Content>,
    pub(crate) seed: u64,
    pub(crate) time: Time,
    pub(crate) tables: Vec<Table>,
    /// By field.
    pub(crate) fields: Vec<Stored>,
    pub(crate) agenda: Agenda,
    /// Sorted by player.
    pub(crate) players: Vec<(PlayerId, Handle)>,

    // The rest follows from the above, and is neither hashed nor saved.
    pub(crate) timers: Timers,
    pub(crate) cells: u64,
    pub(crate) now: Moment,
    lineage: Lineage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    pub start: Date,
    /// The date before the current step.
    pub previous: Date,
    pub date: Date,
    /// 0 before the first.
    pub step: u32,
}

/// A change was refused because the state would pass one of the game's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Full {
    #[error("a table would hold more rows than `limits.rows` ({0})")]
    Rows(u64),
    #[error("the state would hold more values than `limits.cells` ({0})")]
    Cells(u64),
    #[error("more events and hooks would wait than `limits.pending` ({0})")]
    Pending(u64),
}

/// Differs between any two worlds, clones too, so that a cache of one is never taken for the other's.
#[derive(Debug)]
struct Lineage(u64);

impl Lineage {
    fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Clone for Lineage {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl World {
    /// With no rows at all, not even `global`.
    pub(crate) fn blank(content: Arc<Content>, seed: u64, time: Time) -> Self {
        let schema = &content.schema;
        Self {
            seed,
            time,
            tables: schema.table_ids().map(|table| Table::new(schema, table)).collect(),
            fields: schema.field_ids().map(|field| Stored::new(schema, field, time.start)).collect(),
            agenda: Agenda::new(schema.tables.len()),
            players: Vec::new(),
            timers: Timers::default(),
            cells: 0,
            now: Moment::default(),
            lineage: Lineage::new(),
            content,
        }
    }

    #[inline]
    pub fn content(&self) -> &Arc<Content> {
        &self.content
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    pub fn time(&self) -> Time {
        self.time
    }

    /// What counts toward `limits.cells` now.
    pub fn cells(&self) -> u64 {
        self.cells
    }

    /// Identifies this world among all others. With the revisions, it tells a cache if it is current.
    pub fn lineage(&self) -> u64 {
        self.lineage.0
    }

    /// Moves the date by one step. False if the calendar has ended.
    pub fn advance(&mut self) -> bool {
        let settings = &self.content.settings;
        let Some(date) = settings.calendar.step(self.time.date, settings.stride) else { return false };
        self.time = Time { previous: self.time.date, date, step: self.time.step + 1, ..self.time };
        true
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.content.settings.limits
    }

    /// Whether `table` has room for more cells. Only shared state counts.
    pub(crate) fn room_for(&self, table: TableId, more: u64) -> Result<(), Full> {
        let limit = self.limits().cells;
        let over = more > 0 && self.cells + more > limit && self.tables[table.index()].counted;
        if over { Err(Full::Cells(limit)) } else { Ok(()) }
    }

    pub(crate) fn recount(&mut self, table: TableId, before: u64, after: u64) {
        if self.tables[table.index()].counted {
            self.cells = self.cells + after - before;
        }
    }
}
