//! Fills a new world with records and its first rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use bsm_content::ir::Rows;
use bsm_content::{Content, KeyId, Name, TableId};
use bsm_core::Date;

use crate::{Row, Time, World};

/// Named rows that have just been made, and whose fields are empty.
pub(crate) type Made = BTreeMap<(TableId, KeyId), Row>;

impl World {
    /// A world before its first step. Each of `setups` is laid over those before it.
    pub fn new(content: Arc<Content>, seed: u64, start: Date, setups: &[&[Rows]]) -> Self {
        let mut world =
            Self::blank(content.clone(), seed, Time { start, previous: start, date: start, step: 0 });
        let mut made = Made::new();
        for table in [TableId::GLOBAL, TableId::LOCAL] {
            made.insert((table, KeyId(0)), world.make_named(table, KeyId(0), &content.schema[table].name));
        }
        let all = || content.rules.records.iter().chain(setups.iter().copied().flatten());
        // Every row first, since links and defaults may point forward.
        for rows in all() {
            for (key, name) in &rows.keys {
                made.entry((rows.table, *key)).or_insert_with(|| world.make_named(rows.table, *key, name));
            }
        }
        world.fill_named(&made, all());
        world
    }

    pub(crate) fn make_named(&mut self, id: TableId, key: KeyId, name: &Name) -> Row {
        let row = self.occupy(id);
        self.name_row(id, row, Some(key), name);
        row
    }

    /// `key` is absent for a name that content does not know.
    pub(crate) fn name_row(&mut self, id: TableId, row: Row, key: Option<KeyId>, name: &Name) {
        let handle = self.handle(id, row);
        let table = &mut self.tables[id.index()];
        *table.keys.get_mut(row) = name.clone();
        if let Some(key) = key {
            let named = triomphe::Arc::make_mut(&mut table.named);
            named.resize(named.len().max(key.index() + 1), None);
            named[key.index()] = Some(handle);
        }
    }

    /// Gives these rows their defaults, and then what is written out for them.
    pub(crate) fn fill_named<'a>(&mut self, made: &Made, written: impl Iterator<Item = &'a Rows>) {
        made.iter().for_each(|(&(table, _), &row)| self.put_defaults(table, row));
        for rows in written {
            for (key, field, literal) in &rows.cells {
                made.get(&(rows.table, *key)).inspect(|&&row| self.put_literal(*field, row, literal));
            }
        }
    }
}
