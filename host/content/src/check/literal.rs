//! Values that are written out in full: in records, defaults, setups and orders.

use bsm_core::Fixed;

use super::Checker;
use crate::declare::{Declaration, VALUE_TYPES, find_table};
use crate::diagnostic::{Checked, Reported};
use crate::ir::{Parameter, Slot};
use crate::limits::MAX_VARIABLES;
use crate::read::{Entries, Entry, Term, Word};
use crate::{Bounds, Code, FieldKind, KeyId, Literal, NameMap, TableId, TableKind, Text, Type};

impl Checker<'_> {
    /// `holder` is the table that it is stored in.
    pub(super) fn literal(
        &mut self,
        term: &Term,
        kind: FieldKind,
        bounds: Bounds,
        holder: TableId,
    ) -> Checked<Literal> {
        Ok(match kind {
            FieldKind::Value(Type::Link(table)) => {
                let word = self.reader.word(term)?;
                Literal::Link(if word.text == "none" { None } else { Some(self.written_key(table, word)?) })
            }
            FieldKind::Value(of @ (Type::Text | Type::Loc)) => {
                let word = self.reader.word(term)?;
                Literal::Text(Box::new(self.written_text(word, of, holder)?))
            }
            FieldKind::Value(of) => Literal::Scalar(self.written_scalar(term, of, bounds)?),
            FieldKind::Set(table) => {
                let mut keys: Vec<KeyId> = self
                    .reader
                    .words(term)
                    .iter()
                    .filter_map(|word| self.written_key(table, word).ok())
                    .collect();
                keys.sort_unstable();
                keys.dedup();
                Literal::Set(keys.into())
            }
            FieldKind::PerKey { key, of } => {
                let entries = self.reader.open_term(term, term.span())?.rest;
                let value = |checker: &mut Self, entry: &Entry| {
                    let (key, value) = (
                        checker.written_key(key, &entry.key),
                        checker.written_scalar(&entry.value, of, bounds),
                    );
                    Ok((key?, value?))
                };
                Literal::PerKey(self.each_once(&entries, value).into())
            }
            FieldKind::Stat | FieldKind::Script(..) | FieldKind::Modifier(_) => {
                return self.fail(
                    Code::ReadOnly,
                    term.span(),
                    "a stat is computed, so it can't be given a value; use a modifier",
                );
            }
        })
    }

    /// Reads `key = value` entries whose keys may not repeat.
    pub(super) fn each_once<T>(
        &mut self,
        entries: &[Entry],
        mut read: impl FnMut(&mut Self, &Entry) -> Checked<T>,
    ) -> Vec<T> {
        let mut seen = NameMap::default();
        let read = |entry: &Entry| match seen.insert(entry.key.text.clone(), entry.key.span) {
            Some(first) => Err(self.reader.twice(&entry.key, first)),
            None => self.reader.assignment(entry).and_then(|()| read(self, entry)),
        };
        entries.iter().flat_map(read).collect()
    }

    /// A key, which may have its table before it.
    pub(super) fn written_key(&mut self, table: TableId, word: &Word) -> Checked<KeyId> {
        match word.text.split_once(':') {
            Some((prefix, key)) if prefix == self.schema[table].name => {
                self.key(table, &word.part(key, &self.reader.sources))
            }
            _ => self.key(table, word),
        }
    }

    pub(super) fn written_text(&mut self, word: &Word, of: Type, holder: TableId) -> Checked<Text> {
        if of == Type::Text || word.text.is_empty() {
            return Ok(Text::plain(word.text.clone()));
        }
        self.check_text_on(word, holder, Vec::new()).map(|()| Text::key(word.text.clone()))
    }

    #[inline]
    pub(super) fn written_scalar(&mut self, term: &Term, of: Type, bounds: Bounds) -> Checked<Fixed> {
        let (word, calendar) = (self.reader.word(term)?, self.settings.calendar);
        let value = match of {
            Type::Bool => self.reader.yes_no(term)?.into(),
            Type::Date => self.reader.date(word, calendar)?.into(),
            _ => self.reader.number(word)?,
        };
        let shown = |bound: Fixed| {
            if of == Type::Date { calendar.civil(bound.into()).to_string() } else { bound.to_string() }
        };
        let problem = match value {
            _ if bounds.fit(value) == value => return Ok(value),
            _ if value < bounds.min => format!("is below the `min` of {}", shown(bounds.min)),
            _ if value > bounds.max => format!("is above the `max` of {}", shown(bounds.max)),
            _ => "is not a whole number, and this is an `int`".into(),
        };
        self.fail(Code::OutOfRange, word.span, format!("{word} {problem}"))
    }

    /// The table that a `scope` names.
    pub(super) fn scope_table(&mut self, entry: &Entry, content_too: bool) -> Checked<TableId> {
        let word = self.reader.word(&entry.value)?;
        let table = find_table(self.reader, self.schema, word, true)?;
        match self.schema[table].kind {
            TableKind::State | TableKind::Global => Ok(table),
            TableKind::Content if content_too => Ok(table),
            _ => self.fail(
                Code::WrongScope,
                word.span,
                format!("{word} is content, and this needs a table or `global`"),
            ),
        }
    }

    fn declared_variables<T>(
        &mut self,
        entries: &mut Entries,
        name: &'static str,
        read: fn(&mut Self, &Entry) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let Some(entry) = self.reader.take(entries, name) else { return Ok(Vec::new()) };
        let declared = self.reader.open(&entry)?.rest;
        if declared.len() > MAX_VARIABLES {
            return self.fail(
                Code::LoadLimit,
                entry.key.span,
                format!("there may be at most {MAX_VARIABLES} `{name}`"),
            );
        }
        let read = self.each_once(&declared, |checker, entry| {
            checker.reader.name(&entry.key).and_then(|()| read(checker, entry))
        });
        if read.len() == declared.len() { Ok(read) } else { Err(Reported) }
    }

    /// Takes `args = { where = { link = province } amount = fixed }`.
    pub(super) fn parameters(&mut self, entries: &mut Entries) -> Checked<Vec<Parameter>> {
        self.declared_variables(entries, "args", |checker, entry| {
            let (schema, calendar) = (checker.schema, checker.settings.calendar);
            let declared =
                Declaration::read(checker.reader, entry, calendar, &mut |reader, word, global| {
                    find_table(reader, schema, word, global)
                })?;
            let (FieldKind::Value(of), None) = (declared.kind, &declared.reverse) else {
                return checker.fail(
                    Code::WrongType,
                    entry.key.span,
                    "an argument is one number, date, `bool`, text or link",
                );
            };
            let default = match (&declared.default, of) {
                (Some(default), _) => {
                    checker.literal(default, declared.kind, declared.bounds, TableId::GLOBAL)?
                }
                (None, Type::Link(_)) => Literal::Link(None),
                (None, Type::Text | Type::Loc) => Literal::Text(Box::default()),
                (None, Type::Date) => {
                    Literal::Scalar(declared.bounds.fit(checker.settings.start_date.into()))
                }
                (None, _) => Literal::Scalar(declared.bounds.fit(Fixed::ZERO)),
            };
            let slot = Slot { name: entry.key.text.clone(), of };
            Ok(Parameter {
                slot,
                bounds: declared.bounds,
                default,
                required: declared.required,
                span: entry.key.span,
            })
        })
    }

    /// Takes `scopes = { giver = country amount = fixed }`.
    pub(super) fn declared_scopes(&mut self, entries: &mut Entries) -> Checked<Vec<Slot>> {
        self.declared_variables(entries, "scopes", |checker, entry| {
            let word = checker.reader.word(&entry.value)?;
            let of = match VALUE_TYPES
                .iter()
                .find(|it| it.0 == word.text)
                .filter(|_| checker.schema.table(&word.text).is_none())
            {
                Some(&(_, of)) => of,
                None => Type::Link(find_table(checker.reader, checker.schema, word, true)?),
            };
            Ok(Slot { name: entry.key.text.clone(), of })
        })
    }
}
