//! The records of content types, and the rows of a setup.

use super::graph::Target;
use super::{Checker, RecordEnv};
use crate::content::Rules;
use crate::declare::Declaration;
use crate::declare::keywords::Keyword;
use crate::diagnostic::{Checked, Reported};
use crate::editing::Meaning;
use crate::ir::{Bonus, RecordField, RoutineId, Rows, Slot};
use crate::read::{Entry, Term};
use crate::{Code, Diagnostic, FieldId, FieldKind, KeyId, Literal, Span, TableId, Type};

/// A value for a script or modifier field, not yet checked.
pub(super) type Unchecked = (KeyId, FieldId, Term);

impl Checker<'_> {
    /// The default of a stored field or a stat.
    pub(super) fn field_default(&mut self, field: FieldId, declaration: &Declaration) -> Option<Literal> {
        let kind = match declaration.kind {
            FieldKind::PerKey { of, .. } => FieldKind::Value(of),
            FieldKind::Stat => FieldKind::Value(Type::Fixed),
            FieldKind::Script(..) | FieldKind::Modifier(_) => return None,
            kind => kind,
        };
        self.literal(declaration.default.as_ref()?, kind, declaration.bounds, self.schema[field].table).ok()
    }

    /// Adds one row's stored values to `rows`, and gives the rest. `is_new` is false for a row that only changes another.
    pub(super) fn row_values(
        &mut self,
        rows: &mut Rows,
        key: KeyId,
        record: &Entry,
        is_new: bool,
    ) -> Checked<Vec<Unchecked>> {
        let table = &self.schema[rows.table];
        rows.keys.push((key, record.key.text.clone()));
        let (mut given, mut unchecked, mut all_known): (Vec<Option<Span>>, _, _) =
            (vec![None; table.fields.len()], Vec::new(), true);
        for entry in self.reader.open(record)?.rest {
            let Some((index, _, &id)) = table.fields.get_full(&entry.key.text) else {
                all_known = false;
                if self.keyword(rows.table, &entry.key) != Some(Keyword::Broken) {
                    self.reader.unknown(
                        Code::UnknownName,
                        &entry.key,
                        format!("`{}` has no field {}", table.name, entry.key),
                        table.fields.keys(),
                    );
                }
                continue;
            };
            let field = &self.schema[id];
            self.note(&entry.key, || Meaning::Field(id));
            if let Some(first) = given[index].replace(entry.key.span) {
                self.reader.twice(&entry.key, first);
            } else if self.reader.assignment(&entry).is_err() {
            } else if let FieldKind::Script(..) | FieldKind::Modifier(_) = field.kind {
                unchecked.push((key, id, entry.value));
            } else if let Ok(literal) = self.literal(&entry.value, field.kind, field.bounds, rows.table) {
                rows.cells.push((key, id, literal));
            }
        }
        // An unknown field is most likely the required one, misspelt.
        for (&id, _) in
            table.fields.values().zip(given).filter(|(_, given)| given.is_none() && is_new && all_known)
        {
            if self.schema[id].required {
                let missing = Diagnostic::new(
                    Code::MissingSetting,
                    record.key.span,
                    format!("{} needs a `{}`", record.key, self.schema[id].name),
                );
                self.reader.report(missing.with(self.schema[id].span, "it is required here"));
            }
        }
        Ok(unchecked)
    }

    /// All records of a content type, or all rows of a table's setup.
    pub(super) fn table_rows<'r>(
        &mut self,
        table: TableId,
        records: impl Iterator<Item = &'r Entry>,
    ) -> (Rows, Vec<Unchecked>) {
        let empty = |_| (Rows { table, keys: Vec::new(), cells: Vec::new() }, Vec::new());
        let parts =
            self.in_parts(&records.collect::<Vec<_>>(), empty, |checker, (rows, unchecked), record| {
                let key = checker.schema[table].key(&record.key.text).ok_or(Reported);
                let key = key.or_else(|_| {
                    checker.fail(
                        Code::BadName,
                        record.key.span,
                        "`setup/global` holds one record, `global = { }`",
                    )
                });
                unchecked.extend(
                    key.and_then(|key| checker.row_values(rows, key, record, true)).unwrap_or_default(),
                );
            });
        let (mut rows, mut unchecked) = empty(0);
        rows.cells.reserve_exact(parts.iter().map(|part| part.0.cells.len()).sum());
        for (part, more) in parts {
            rows.keys.extend(part.keys);
            rows.cells.extend(part.cells);
            unchecked.extend(more);
        }
        (rows, unchecked)
    }

    /// Refuses written-out rows that would pass `limits.rows` or `limits.cells`, before anything is made of them.
    pub(super) fn check_size(&mut self, rows: &Rows, cells_so_far: &mut u64, at: Span) {
        let (limits, table) = (&self.settings.limits, &self.schema[rows.table]);
        // Records are no part of the state, so a small limit leaves them alone; they still take memory.
        let (most_rows, most_cells) = match table.kind.is_shared_state() {
            true => (limits.rows.max((rows.table == TableId::GLOBAL).into()), limits.cells),
            false => (u64::MAX, crate::Limits::default().cells),
        };
        let before = *cells_so_far;
        *cells_so_far += rows.keys.len() as u64 * self.schema.row_cells(rows.table)
            + rows.cells.iter().map(|it| it.2.extra_cells()).sum::<u64>();
        if rows.keys.len() as u64 > most_rows {
            _ = self.fail::<()>(
                Code::LoadLimit,
                at,
                format!("`{}` starts with more rows than `limits.rows` ({most_rows})", table.name),
            );
        } else if before <= most_cells && *cells_so_far > most_cells {
            _ = self.fail::<()>(
                Code::LoadLimit,
                at,
                format!("with `{}`, there are more values than `limits.cells` ({most_cells})", table.name),
            );
        }
    }

    /// Checks what the records of a type have in their script and modifier fields.
    pub(super) fn record_scripts(
        &mut self,
        table: TableId,
        unchecked: Vec<Unchecked>,
        declarations: &[Declaration],
        rules: &mut Rules,
    ) {
        let count = self.schema[table].keys.len();
        for &field in
            self.schema[table].fields.values().filter(|&&field| !self.schema[field].kind.is_stored())
        {
            let mut given: Vec<Option<&Term>> = vec![None; count];
            unchecked
                .iter()
                .filter(|it| it.1 == field)
                .for_each(|(key, _, term)| given[key.index()] = Some(term));
            let reached_as = |keys: &mut dyn Iterator<Item = usize>| -> Vec<Target> {
                keys.map(|key| Some(KeyId(key as u32)))
                    .chain([None])
                    .map(|key| Target::Record(field, key))
                    .collect()
            };
            let default = declarations[field.index()].default.as_ref();
            rules.record_fields[field.index()] = match self.schema[field].kind {
                FieldKind::Script(form, on) => {
                    let check = |checker: &mut Checker, term: &Term, targets: Vec<Target>| {
                        checker
                            .in_record(own_record(Some(table)), |it| it.routine(form, on, term, &targets))
                            .ok()
                    };
                    let left_out = &mut (0..count).filter(|&key| given[key].is_none());
                    let default = default.and_then(|term| check(self, term, reached_as(left_out)));
                    let default = default.map(|routine| rules.add_routine(routine));
                    let scripts = self.each(&Vec::from_iter(0..count), |checker, &key| {
                        check(checker, given[key]?, reached_as(&mut (key..=key)))
                    });
                    RecordField::Scripts(
                        scripts.map(|it| it.map(|it| rules.add_routine(it)).or(default)).collect(),
                    )
                }
                FieldKind::Modifier(on) => {
                    let mut check = |term: &Term| -> Bonus {
                        let entries = self.reader.open_term(term, term.span());
                        entries.map(|entries| self.bonus(entries, on, Some(table), rules)).unwrap_or_default()
                    };
                    let default = default.map(&mut check).unwrap_or_default();
                    RecordField::Modifiers(
                        given.iter().map(|term| term.map_or_else(|| default.clone(), &mut check)).collect(),
                    )
                }
                _ => RecordField::None,
            };
        }
    }
}

/// A routine's first argument is its record, as `self`, or nothing.
pub(super) fn own_record(table: Option<TableId>) -> RecordEnv {
    let slot = table.map_or(Slot { name: "".into(), of: Type::Fixed }, |table| Slot {
        name: "self".into(),
        of: Type::Link(table),
    });
    RecordEnv { arguments: vec![slot], ..RecordEnv::default() }
}

impl Rules {
    pub(super) fn add_routine(&mut self, routine: crate::ir::Routine) -> RoutineId {
        self.routines.push(routine);
        RoutineId(self.routines.len() as u32 - 1)
    }
}
