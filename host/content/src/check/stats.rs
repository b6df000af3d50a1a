//! Stats, and the modifiers that change them.

use std::collections::BTreeMap;

use bsm_core::Fixed;

use super::Checker;
use super::graph::Target;
use super::records::own_record;
use crate::content::Rules;
use crate::declare::Declaration;
use crate::declare::keywords::Keyword;
use crate::diagnostic::{Checked, Reported};
use crate::ir::{Bonus, Collection, Hop, Scalar, Source, SourceEnd, Stat, StatChange};
use crate::read::{Entries, Entry, Word};
use crate::{Code, FieldId, FieldKind, Form, Literal, TableId, Type};

impl Checker<'_> {
    /// `add`, `percent` and `scale`, for the stats of `on`. `holder` is the type whose record has them.
    pub(super) fn bonus(
        &mut self,
        mut entries: Entries,
        on: TableId,
        holder: Option<TableId>,
        rules: &mut Rules,
    ) -> Bonus {
        let mut changes = BTreeMap::new();
        for name in ["add", "percent"] {
            let given = self
                .reader
                .take(&mut entries, name)
                .and_then(|it| self.reader.open(&it).ok())
                .map(|it| it.rest)
                .unwrap_or_default();
            let read = |checker: &mut Self, entry: &Entry| {
                Ok((checker.stat_named(on, &entry.key)?, checker.reader.written_number(&entry.value)?))
            };
            for (stat, amount) in self.each_once(&given, read) {
                let change = changes.entry(stat).or_insert(StatChange {
                    stat,
                    add: Fixed::ZERO,
                    percent: Fixed::ZERO,
                });
                *(if name == "add" { &mut change.add } else { &mut change.percent }) = amount;
            }
        }
        let targets: Vec<Target> = changes.keys().map(|&stat| Target::Stat(stat)).collect();
        let scale = self.reader.take(&mut entries, "scale").and_then(|scale| {
            self.in_record(own_record(holder), |checker| {
                checker.routine(Form::Formula, on, &scale.value, &targets)
            })
            .ok()
        });
        self.reader.close(entries, "a modifier");
        Bonus { changes: changes.into_values().collect(), scale: scale.map(|scale| rules.add_routine(scale)) }
    }

    fn stat_named(&mut self, table: TableId, name: &Word) -> Checked<FieldId> {
        let (schema, table_name) = (self.schema, &self.schema[table].name);
        match self.keyword(table, name) {
            Some(Keyword::Field(field)) if schema[field].kind == FieldKind::Stat => Ok(field),
            Some(Keyword::Field(_)) => self.fail(
                Code::WrongType,
                name.span,
                format!("{name} is not a `stat`, and modifiers change only those"),
            ),
            Some(Keyword::Broken) => Err(Reported),
            _ => {
                let stats = schema[table]
                    .fields
                    .iter()
                    .filter(|(_, field)| schema[**field].kind == FieldKind::Stat)
                    .map(|(name, _)| name);
                Err(self.reader.unknown(
                    Code::UnknownName,
                    name,
                    format!("`{table_name}` has no stat {name}"),
                    stats,
                ))
            }
        }
    }

    pub(super) fn stat(&mut self, id: FieldId, declaration: &Declaration) -> Checked<Stat> {
        let (field, mut sources) = (&self.schema[id], Vec::new());
        let base = self.in_record(own_record(None), |checker| {
            checker.script_for(&[Target::Stat(id)], field.table, field.span, |checker| {
                let from =
                    declaration.from.as_ref().map(|from| checker.reader.words(from)).unwrap_or_default();
                sources = from.iter().flat_map(|word| checker.source(id, word)).collect();
                match (&declaration.base, &field.default) {
                    (Some(base), _) => checker.number(base),
                    (None, Some(Literal::Scalar(default))) => Ok(Scalar::Literal(*default)),
                    (None, _) => Ok(Scalar::Literal(Fixed::ZERO)),
                }
            })
        });
        Ok(Stat { base: base?, sources })
    }

    /// Links, sets and reverses, ending at a modifier field or at a row that has a stat of the same name.
    fn source(&mut self, stat: FieldId, word: &Word) -> Checked<Source> {
        let (own, mut hops) = (self.schema[stat].table, Vec::new());
        let (mut table, segments) = (own, self.segments(word)?);
        for (at, segment) in segments.iter().enumerate() {
            let name = self.arguments_of::<0>(segment).map(|_| &segment.name)?;
            let collection = match self.keyword(table, name) {
                Some(Keyword::Reverse(link)) => Collection::Reverse(link),
                Some(Keyword::Field(field)) => match self.schema[field].kind {
                    FieldKind::Set(_) => Collection::Set(field),
                    FieldKind::PerKey { .. } => Collection::Keys(field),
                    FieldKind::Value(Type::Link(target)) => {
                        hops.push(Hop::Link(field));
                        table = target;
                        continue;
                    }
                    FieldKind::Modifier(on) if on == own && at + 1 == segments.len() => {
                        return Ok(Source { hops, end: SourceEnd::Bonus(field), span: word.span });
                    }
                    _ => {
                        let message = format!(
                            "{name} is not a link, set or reverse, nor a modifier for `{}`",
                            self.schema[own].name
                        );
                        return self.fail(Code::WrongType, name.span, message);
                    }
                },
                Some(Keyword::Broken) => return Err(Reported),
                _ => return Err(self.unknown_word(table, name, None)),
            };
            let members = self.members_of(collection);
            table = members.table;
            hops.push(Hop::Each(Box::new(members)));
        }
        let inherited = self.stat_named(table, &Word::new(self.schema[stat].name.clone(), word.span))?;
        self.env.depth = hops.len() as u32;
        self.reaches(Target::Stat(inherited), word.span);
        self.env.depth = 0;
        Ok(Source { hops, end: SourceEnd::Stat(inherited), span: word.span })
    }
}
