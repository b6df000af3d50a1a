//! Makes, retires and destroys rows.

use bsm_content::{FieldId, KeyId, Name, Schema, TableId};
use triomphe::Arc;

use crate::marks::Marks;
use crate::{Column, Full, Handle, Moment, Row, RowMask, World};

/// Which rows a table has, and what they carry beside their fields.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub existing: Arc<RowMask>,
    /// Existing and not retired.
    pub active: Arc<RowMask>,
    /// Empty for a row that was made while the game ran.
    pub keys: Column<Name>,
    pub marks: Column<Marks>,

    // The rest follows from the above.
    pub named: Arc<Vec<Option<Handle>>>,
    pub births: Column<Moment>,
    /// When a row was last made in a slot that had been used.
    pub last_reuse: Moment,
    count: u32,
    active_count: u32,
    /// The unused slots below the highest that was ever used.
    free: imbl::OrdSet<Row>,
    /// The fields of any table that refer to this one.
    incoming: Arc<Vec<FieldId>>,
    /// Whether it counts toward `limits.cells`.
    pub counted: bool,
    pub revision: u64,
}

impl Table {
    pub fn new(schema: &Schema, id: TableId) -> Self {
        Self {
            existing: Arc::default(),
            active: Arc::default(),
            keys: Column::default(),
            marks: Column::default(),
            named: Arc::default(),
            births: Column::default(),
            last_reuse: Moment::default(),
            count: 0,
            active_count: 0,
            free: imbl::OrdSet::new(),
            incoming: Arc::new(
                schema.field_ids().filter(|&field| schema[field].kind.target() == Some(id)).collect(),
            ),
            counted: schema[id].kind.is_shared_state(),
            revision: 0,
        }
    }
}

impl World {
    /// The active rows, and the retired ones too if asked.
    #[inline]
    pub fn rows(&self, table: TableId, retired: bool) -> &RowMask {
        let table = &self.tables[table.index()];
        if retired { &table.existing } else { &table.active }
    }

    /// How many [`Self::rows`] there are.
    #[inline]
    pub fn count(&self, table: TableId, retired: bool) -> u32 {
        let table = &self.tables[table.index()];
        if retired { table.count } else { table.active_count }
    }

    #[inline]
    pub fn exists(&self, table: TableId, row: Row) -> bool {
        self.rows(table, true).contains(row)
    }

    #[inline]
    pub fn is_retired(&self, table: TableId, row: Row) -> bool {
        let table = &self.tables[table.index()];
        table.count != table.active_count && !table.active.contains(row) && table.existing.contains(row)
    }

    /// Rises whenever a row of the table comes, retires or goes, or its marks or its player change.
    #[inline]
    pub fn table_revision(&self, table: TableId) -> u64 {
        self.tables[table.index()].revision
    }

    #[inline]
    pub fn now(&self) -> Moment {
        self.now
    }

    pub fn birth(&self, table: TableId, row: Row) -> Moment {
        self.tables[table.index()].births.value(row)
    }

    /// Whether the slot still holds the row that it held at that moment.
    #[inline]
    pub fn still_exists(&self, table: TableId, row: Row, seen: Moment) -> bool {
        self.exists(table, row) && (seen == self.now || self.tables[table.index()].births.value(row) < seen)
    }

    #[inline]
    pub fn handle(&self, table: TableId, row: Row) -> Handle {
        Handle { table, row, seen: self.now }
    }

    #[inline]
    pub fn resolve(&self, handle: Handle) -> Option<Row> {
        let (Handle { row, seen, .. }, table) = (handle, &self.tables[handle.table.index()]);
        let is_same = seen > table.last_reuse || table.births.value(row) < seen;
        (is_same && table.existing.contains(row)).then_some(row)
    }

    /// The row that content calls `table:key`.
    #[inline]
    pub fn named(&self, table: TableId, key: KeyId) -> Option<Row> {
        self.resolve((*self.tables[table.index()].named.get(key.index())?)?)
    }

    pub fn key(&self, table: TableId, row: Row) -> Option<&Name> {
        self.tables[table.index()].keys.get(row).filter(|key| !key.is_empty())
    }

    /// Its key, or `#7`.
    pub fn label(&self, table: TableId, row: Row) -> String {
        self.key(table, row).map_or_else(|| format!("#{row}"), Name::to_string)
    }

    /// Makes a row with defaults, in the lowest free slot.
    pub fn create(&mut self, table: TableId) -> Result<Row, Full> {
        if u64::from(self.count(table, true)) >= self.limits().rows {
            return Err(Full::Rows(self.limits().rows));
        }
        self.room_for(table, self.content.schema.row_cells(table))?;
        let row = self.occupy(table);
        self.put_defaults(table, row);
        Ok(row)
    }

    /// Makes a row whose fields are all empty.
    pub(crate) fn occupy(&mut self, id: TableId) -> Row {
        let table = &mut self.tables[id.index()];
        let row = table.free.remove_min().inspect(|_| table.last_reuse = self.now).unwrap_or(table.count);
        Arc::make_mut(&mut table.existing).set(row, true);
        Arc::make_mut(&mut table.active).set(row, true);
        *table.births.get_mut(row) = self.now;
        (table.count, table.active_count) = (table.count + 1, table.active_count + 1);
        table.revision += 1;
        self.now.0 += 1;
        self.recount(id, 0, self.bare_row_cells(id));
        row
    }

    /// Gives a table that has had no rows all its rows at once, with empty fields. `slots` is one past the last.
    pub(crate) fn adopt_rows(&mut self, id: TableId, existing: &RowMask, active: &RowMask, slots: Row) {
        let table = &mut self.tables[id.index()];
        let count = existing.count() as u32;
        (table.count, table.active_count) = (count, active.count() as u32);
        (table.existing, table.active) = (Arc::new(existing.clone()), Arc::new(active.clone()));
        table.free = (0..slots).filter(|&row| !existing.contains(row)).collect();
        table.revision += 1;
        // They were all born at the first moment, which is now past.
        self.now.0 += 1;
        self.recount(id, 0, u64::from(count) * self.bare_row_cells(id));
    }

    pub(crate) fn put_defaults(&mut self, table: TableId, row: Row) {
        let content = self.content.clone();
        content.schema.stored_fields(table).for_each(|field| self.put_default(&content, field, row));
    }

    pub(crate) fn bare_row_cells(&self, table: TableId) -> u64 {
        1 + self.content.schema.stored_fields(table).count() as u64
    }

    /// Keeps a row readable through links, while pulses and iterators pass it by.
    pub fn retire(&mut self, id: TableId, row: Row) {
        if !self.rows(id, false).contains(row) {
            return;
        }
        let content = self.content.clone();
        let references: Vec<_> =
            content.schema.stored_fields(id).map(|field| (field, self.targets(field, row))).collect();
        let note = |world: &mut Self, refers| {
            for (field, targets) in &references {
                targets.iter().for_each(|&target| world.note_referrer(*field, row, target, refers));
            }
        };
        note(self, false);
        let table = &mut self.tables[id.index()];
        Arc::make_mut(&mut table.active).set(row, false);
        table.active_count -= 1;
        table.revision += 1;
        note(self, true);
    }

    /// Removes a row, with every link to it, its place in every set, and all that waits on it.
    pub fn destroy(&mut self, id: TableId, row: Row) {
        for &field in self.tables[id.index()].incoming.clone().iter() {
            let (active, retired) = self.referrers(field, row);
            let holders: Vec<Row> = active.rows().chain(retired.rows()).collect();
            for holder in holders.into_iter().rev() {
                self.set_link(field, holder, None);
                self.remove(field, holder, row);
            }
        }
        let content = self.content.clone();
        content.schema.stored_fields(id).for_each(|field| self.clear(field, row));
        self.clear_marks(id, row);
        self.agenda.drop_row(id, row);
        self.players.retain(|(_, controlled)| (controlled.table, controlled.row) != (id, row));
        self.recount(id, self.bare_row_cells(id), 0);

        let table = &mut self.tables[id.index()];
        if table.keys.get(row).is_some_and(|key| !key.is_empty()) {
            *table.keys.get_mut(row) = Name::default();
        }
        table.count -= 1;
        table.active_count -= u32::from(table.active.contains(row));
        Arc::make_mut(&mut table.existing).set(row, false);
        Arc::make_mut(&mut table.active).set(row, false);
        table.free.insert(row);
        table.revision += 1;
    }
}
