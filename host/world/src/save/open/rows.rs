//! Rows keep their slots, on which draws depend. Records are found again by key.

use std::collections::BTreeSet;

use bsm_content::{KeyId, Name, TableId, TableKind};

use super::{Opening, heirs};
use crate::save::format::Kind;
use crate::setup::Made;
use crate::{CHUNK, Full, Row};

impl Opening<'_> {
    pub(super) fn keep_rows(&mut self) -> Result<(), Full> {
        let (save, content) = (self.save, self.content);
        for (at, table) in save.tables.iter().enumerate() {
            if table.shape.kind.is_state() && self.tables[at].is_none() {
                self.lose(
                    format!("a row of `{}`, which is no longer a table", table.shape.name),
                    table.existing.count(),
                );
            }
        }
        for (at, id) in self.kept_tables() {
            let (table, limits) = (&save.tables[at], content.settings.limits);
            let last = table
                .existing
                .chunks()
                .last()
                .and_then(|(chunk, rows)| Some(chunk * CHUNK + rows.lanes().last()?));
            // A slot is used only while all below it are, so the limits hold for slots as they do for rows.
            let slots = last.map_or(0, |last| last as u64 + 1);
            if slots > limits.rows && id != TableId::GLOBAL {
                return Err(Full::Rows(limits.rows));
            }
            if slots.saturating_mul(self.world.bare_row_cells(id)) > limits.cells {
                return Err(Full::Cells(limits.cells));
            }
            self.world.adopt_rows(id, &table.existing, &table.active, slots as Row);
            self.world.within_cells()?;
            self.keep_keys(at, id);
        }
        Ok(())
    }

    /// A row keeps its key even if `setup/` no longer has it.
    fn keep_keys(&mut self, at: usize, id: TableId) {
        let table = &self.save.tables[at];
        let owner = &table.shape.name;
        let (rows, old): (Vec<Row>, Vec<&Name>) = table.named_rows().unzip();
        let new: Vec<Name> = old
            .iter()
            .map(|&key| if id == TableId::GLOBAL { key.clone() } else { self.renamed_key(owner, key) })
            .collect();
        let kept = heirs(old.iter().copied(), |at, old| Some((&new[at], new[at] != *old)));
        for ((row, old), key) in rows.into_iter().zip(old).zip(kept) {
            match key {
                Some(key) if id == TableId::GLOBAL => self.world.name_row(id, row, Some(KeyId(0)), key),
                Some(key) => self.world.name_row(id, row, self.content.schema[id].key(key), key),
                None => self.lose(
                    format!("the key of `{owner}:{old}`, since a migration gives it to another row"),
                    1,
                ),
            }
        }
    }

    /// Makes `local`, the records, and the rows of `setup/` that the save has never had.
    pub(super) fn make_rows(&mut self) -> Result<Made, Full> {
        let (content, kept) = (self.content, self.kept_tables());
        let schema = &content.schema;
        let mut destroyed = BTreeSet::new();
        for &(at, id) in &kept {
            let table = &self.save.tables[at];
            let keys = table
                .destroyed
                .iter()
                .filter_map(|key| schema[id].key(&self.renamed_key(&table.shape.name, key)));
            destroyed.extend(keys.map(|key| (id, key)));
        }
        let local = self.world.make_named(TableId::LOCAL, KeyId(0), &schema[TableId::LOCAL].name);
        let mut made = Made::from([((TableId::LOCAL, KeyId(0)), local)]);
        for rows in content.rules.records.iter().chain(&content.rules.setup) {
            let (id, before) = (rows.table, made.len());
            for (key, name) in &rows.keys {
                if self.world.named(id, *key).is_none() && !destroyed.contains(&(id, *key)) {
                    made.insert((id, *key), self.world.make_named(id, *key, name));
                }
            }
            if schema[id].kind != TableKind::State {
                continue;
            }
            if u64::from(self.world.count(id, true)) > content.settings.limits.rows {
                return Err(Full::Rows(content.settings.limits.rows));
            }
            if !kept.iter().any(|table| table.1 == id) {
                self.notes.push(format!("the table `{}` is new", schema[id].name));
            }
            if let count @ 1.. = made.len() - before {
                self.notes.push(format!("new rows of `setup/{}` are added: {count}", schema[id].name));
            }
        }
        Ok(made)
    }

    pub(super) fn match_records(&mut self) {
        let (schema, rules) = (&self.content.schema, &self.content.rules);
        let records = self.save.tables.iter().zip(&self.tables).map(|(table, id)| {
            let owner = match table.shape.kind {
                Kind::Global | Kind::State => return None,
                Kind::Records => &table.shape.name,
                Kind::Events(_) => "event",
                Kind::Modifiers(_) => "modifier",
            };
            let find = |(row, key)| {
                let declared = &schema[(*id)?];
                let key = declared.key(&self.renamed_key(owner, key))?;
                let fits = match declared.kind {
                    TableKind::Events(scope) => rules.events[key.index()].scope == scope,
                    TableKind::Modifiers(scope) => rules.modifiers[key.index()].scope == scope,
                    _ => true,
                };
                fits.then_some((row, key.0))
            };
            Some(table.named_rows().filter_map(find).collect())
        });
        self.records = records.collect();
    }
}
