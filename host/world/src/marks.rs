//! Flags, modifiers and cooldowns: marks on a row that may end on a date.

use std::collections::BTreeSet;

use bsm_content::ir::{EventId, ModifierId};
use bsm_content::{Name, TableId};
use bsm_core::{Date, Fixed};

use crate::timetable::{Timetable, is_mostly_stale};
use crate::{Full, Row, World};

/// Modifiers sort first, so that a stat finds them without passing the flags.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Modifier(ModifierId),
    Cooldown(EventId),
    Flag(Name),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marked {
    pub mark: Mark,
    /// [`Date::NEVER`] if it has no end.
    pub ends: Date,
    /// Scales a modifier; 1 for the others.
    pub multiplier: Fixed,
}

/// Sorted by mark.
pub(crate) type Marks = Vec<Marked>;

/// When to see if a mark has ended. A reminder outlasts a mark that is cleared or replaced.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timers {
    reminders: Timetable<(TableId, Row, Mark)>,
    made: u64,
    /// How many marks have an end.
    running: usize,
}

/// What a mark counts toward `limits.cells`, about its size in numbers.
const MARK_CELLS: u64 = 4;

impl World {
    #[inline]
    pub fn marks(&self, table: TableId, row: Row) -> &[Marked] {
        self.tables[table.index()].marks.get(row).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub fn mark(&self, table: TableId, row: Row, mark: &Mark) -> Option<&Marked> {
        self.find_mark(table, row, mark).ok().map(|at| &self.marks(table, row)[at])
    }

    /// Where the row has it, or would.
    #[inline]
    fn find_mark(&self, table: TableId, row: Row, mark: &Mark) -> Result<usize, usize> {
        self.marks(table, row).binary_search_by(|marked| marked.mark.cmp(mark))
    }

    /// Replaces the same mark, if the row has it.
    pub fn set_mark(&mut self, table: TableId, row: Row, marked: Marked) -> Result<(), Full> {
        self.clear_mark(table, row, &marked.mark);
        self.room_for(table, MARK_CELLS)?;
        self.recount(table, 0, MARK_CELLS);
        if marked.ends != Date::NEVER {
            self.remind(marked.ends, table, row, marked.mark.clone());
        }
        let marks = self.marks_mut(table, row);
        if marks.capacity() == 0 {
            // Most rows have one mark at most.
            marks.reserve_exact(1);
        }
        marks.insert(marks.partition_point(|other| other.mark < marked.mark), marked);
        Ok(())
    }

    fn remind(&mut self, date: Date, table: TableId, row: Row, mark: Mark) {
        let Timers { reminders, running, .. } = &mut self.timers;
        if is_mostly_stale(reminders.len(), *running) {
            let (mut reminders, mut seen) = (std::mem::take(reminders), BTreeSet::new());
            reminders.retain(|date, _, (table, row, mark)| {
                let is_running = |&at: &usize| self.marks(*table, *row)[at].ends == date;
                self.find_mark(*table, *row, mark)
                    .ok()
                    .filter(is_running)
                    .is_some_and(|at| seen.insert((*table, *row, at)))
            });
            self.timers.reminders = reminders;
        }
        let Timers { reminders, made, running } = &mut self.timers;
        reminders.push(date, *made, (table, row, mark));
        (*made, *running) = (*made + 1, *running + 1);
    }

    pub fn clear_mark(&mut self, table: TableId, row: Row, mark: &Mark) {
        if let Ok(at) = self.find_mark(table, row, mark) {
            let marked = self.marks_mut(table, row).remove(at);
            self.forget(table, &marked);
        }
    }

    pub(crate) fn clear_marks(&mut self, table: TableId, row: Row) {
        if !self.marks(table, row).is_empty() {
            std::mem::take(self.marks_mut(table, row)).iter().for_each(|marked| self.forget(table, marked));
        }
    }

    /// Removes the marks that end today or earlier.
    pub fn end_timers(&mut self) {
        let today = self.time.date;
        while let Some((_, (table, row, mark))) = self.timers.reminders.pop_due(today, u64::MAX) {
            if self.mark(table, row, &mark).is_some_and(|marked| marked.ends <= today) {
                self.clear_mark(table, row, &mark);
            }
        }
    }

    fn forget(&mut self, table: TableId, marked: &Marked) {
        self.recount(table, MARK_CELLS, 0);
        self.timers.running -= usize::from(marked.ends != Date::NEVER);
    }

    fn marks_mut(&mut self, table: TableId, row: Row) -> &mut Marks {
        let table = &mut self.tables[table.index()];
        table.revision += 1;
        table.marks.get_mut(row)
    }
}
