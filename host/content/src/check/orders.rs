//! What players send, as tests and command files write it.

use super::Checker;
use crate::declare::find_table;
use crate::diagnostic::{Checked, Reported};
use crate::ir::{CommandId, Parameter, RowName, WrittenArgument, WrittenOrder, WrittenOrderKind};
use crate::mods::Kind;
use crate::read::{Entry, Term, Word};
use crate::{Code, FieldKind, KeyId, Literal, TableId, TableKind, Type};

impl Checker<'_> {
    /// `{ name = build by = a args = { ... } }`, or `{ by = a option = NAME }`.
    pub(super) fn order(&mut self, entry: &Entry, is_choice: bool) -> Checked<WrittenOrder> {
        let mut entries = self.open(entry)?;
        let named = self
            .reader
            .require(&mut entries, if is_choice { "option" } else { "name" })
            .and_then(|it| self.reader.word(&it.value).cloned());
        let (scope, kind) = match named {
            Ok(option) if is_choice => (Ok(None), self.option_name(&option)),
            named => match named.and_then(|name| self.signed(Kind::Command, &name)) {
                Ok((id, signature)) => {
                    let given = self.given_arguments(&mut entries, &signature.arguments);
                    let arguments: Vec<_> = signature
                        .arguments
                        .iter()
                        .zip(given)
                        .map(|(declared, given)| self.written_argument(declared, given, entry))
                        .collect();
                    (
                        Ok(Some(signature.scope)),
                        arguments
                            .into_iter()
                            .collect::<Checked<_>>()
                            .map(|it| WrittenOrderKind::Command(CommandId(id), it)),
                    )
                }
                Err(reported) => {
                    (Err(reported), entries.take_all("args").first().map_or(Err(reported), |_| Err(reported)))
                }
            },
        };
        let is_global = matches!(scope, Ok(Some(TableId::GLOBAL)));
        let by = if is_global {
            self.reader.take(&mut entries, "by").map(Ok)
        } else {
            Some(self.reader.require(&mut entries, "by"))
        };
        self.reader.close(entries, "an order");
        let by = match by.transpose()? {
            Some(by) => self
                .reader
                .word(&by.value)
                .and_then(|word| self.row_name(word, scope?.filter(|_| !is_global)))?,
            None => RowName::Key(TableId::GLOBAL, KeyId(0)),
        };
        Ok(WrittenOrder { by, kind: kind?, span: Some(entry.key.span) })
    }

    fn option_name(&mut self, option: &Word) -> Checked<WrittenOrderKind> {
        if !self.library.options.contains(&option.text) {
            return Err(self.reader.unknown(
                Code::UnknownName,
                option,
                format!("no event has an option named {option}"),
                &self.library.options,
            ));
        }
        Ok(WrittenOrderKind::Choose(option.text.clone()))
    }

    fn written_argument(
        &mut self,
        declared: &Parameter,
        given: Option<Term>,
        order: &Entry,
    ) -> Checked<WrittenArgument> {
        let literal = match (given, declared.slot.of) {
            (Some(Term::Word(word)), Type::Link(table)) if word.text != "none" => {
                return Ok(WrittenArgument::Row(Some(self.row_name(&word, Some(table))?)));
            }
            (Some(term), of) => {
                self.literal(&term, FieldKind::Value(of), declared.bounds, TableId::GLOBAL)?
            }
            (None, _) => self.default_of(declared, order.key.span)?,
        };
        Ok(match (literal, declared.slot.of) {
            (Literal::Link(key), Type::Link(table)) => {
                WrittenArgument::Row(key.map(|key| RowName::Key(table, key)))
            }
            (Literal::Text(text), _) => WrittenArgument::Text(*text),
            (Literal::Scalar(value), _) => WrittenArgument::Scalar(value),
            _ => return Err(Reported),
        })
    }

    /// `country:a`, `a` where only one table has that key, or `"country:#7"` for a row without one.
    pub(super) fn row_name(&mut self, word: &Word, expected: Option<TableId>) -> Checked<RowName> {
        let (table, key) = match (word.text.split_once(':'), expected) {
            (Some((table, key)), _) => {
                let [table, key] = [table, key].map(|part| word.part(part, &self.reader.sources));
                (find_table(self.reader, self.schema, &table, false)?, key)
            }
            (None, Some(table)) => (table, word.clone()),
            (None, None) => (self.table_with_key(word)?, word.clone()),
        };
        if let Some(expected) = expected.filter(|&expected| expected != table) {
            return self.mismatch(word, Type::Link(expected), Type::Link(table));
        }
        match key.text.strip_prefix('#').and_then(|slot| slot.parse().ok()) {
            Some(slot) => Ok(RowName::Slot(table, slot)),
            None => Ok(RowName::Key(table, self.key(table, &key)?)),
        }
    }

    fn table_with_key(&mut self, key: &Word) -> Checked<TableId> {
        let schema = self.schema;
        let tables = || {
            schema
                .table_ids()
                .filter(|&table| matches!(schema[table].kind, TableKind::State | TableKind::Global))
        };
        // A test's own rows come before the game's.
        let own: Vec<TableId> = tables()
            .filter(|&table| self.record.test_keys.contains_key(&(table, key.text.clone())))
            .collect();
        let holders = if own.is_empty() {
            tables().filter(|&table| self.known_key(table, key).is_some()).collect()
        } else {
            own
        };
        match holders[..] {
            [table] => Ok(table),
            [] => Err(self.reader.unknown(
                Code::UnknownRecord,
                key,
                format!("no table has a row {key}"),
                tables().flat_map(|table| &schema[table].keys),
            )),
            [first, ..] => self.fail(
                Code::UnknownRecord,
                key.span,
                format!("several tables have a row {key}: write `{}:{}`", schema[first].name, key.text),
            ),
        }
    }
}
