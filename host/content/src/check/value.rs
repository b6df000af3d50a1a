//! Values: literals, paths that end in a field, and calls of formulas.

use bsm_core::{Fixed, TimeUnit};

use super::Checker;
use super::graph::{Edge, Target};
use super::path::{Located, Segment};
use crate::declare::keywords::Keyword;
use crate::diagnostic::{Checked, Reported};
use crate::editing::Meaning;
use crate::ir::{
    Clock, Duration, Keyed, MarkName, ModifierId, Path, Pick, Scalar, Slot, Start, Value, Wording,
};
use crate::limits::MAX_VARIABLES;
use crate::mods::Kind;
use crate::read::{Entries, Term, Word, looks_numeric, yes_or_no};
use crate::{Code, Diagnostic, FieldId, FieldKind, Form, Span, TableId, TableKind, Text, Type};

impl Checker<'_> {
    /// A word whose type is not known beforehand.
    pub(super) fn value(&mut self, word: &Word) -> Checked<(Value, Type)> {
        let literal = |value: Fixed, of| Ok((Value::Scalar(Scalar::Literal(value)), of));
        if let Some(yes) = yes_or_no(&word.text) {
            literal(yes.into(), Type::Bool)
        } else if looks_numeric(&word.text) && word.text.matches('.').count() > 1 {
            literal(self.reader.date(word, self.settings.calendar)?.into(), Type::Date)
        } else if looks_numeric(&word.text) {
            literal(self.reader.number(word)?, Type::Fixed)
        } else {
            let located = self.locate(word)?;
            self.read(located)
        }
    }

    /// The same, where an inline formula or quoted text will do too.
    pub(super) fn any_value(&mut self, term: &Term) -> Checked<(Value, Type)> {
        match term {
            Term::Word(word) if word.is_quoted() && !looks_numeric(&word.text) => {
                Ok((Value::Text(Wording::Literal(Text::plain(word.text.clone()))), Type::Text))
            }
            Term::Word(word) => self.value(word),
            Term::Block(block) if self.reader.raw(block).iter().any(is_part_of_date) => {
                self.typed(term, Type::Date).map(|value| (value, Type::Date))
            }
            _ => self.typed(term, Type::Fixed).map(|value| (value, Type::Fixed)),
        }
    }

    pub(super) fn typed(&mut self, term: &Term, of: Type) -> Checked<Value> {
        match of {
            Type::Link(table) => self.row(term, table).map(Value::Row),
            Type::Text | Type::Loc => self.wording(term, of, self.here()).map(Value::Text),
            _ => self.scalar(term, of).map(Value::Scalar),
        }
    }

    /// The same, where `none` will do for a row.
    pub(super) fn assigned(&mut self, term: &Term, of: Type) -> Checked<Value> {
        match (of, term) {
            (Type::Link(table), Term::Word(word)) if word.text == "none" => {
                Ok(Value::Row(Path::starting(Start::None, table)))
            }
            _ => self.typed(term, of),
        }
    }

    pub(super) fn number(&mut self, term: &Term) -> Checked<Scalar> {
        self.scalar(term, Type::Fixed)
    }

    pub(super) fn scalar(&mut self, term: &Term, of: Type) -> Checked<Scalar> {
        match term {
            Term::Block(_) if of.is_number() => self.inline_formula(term),
            Term::Block(_) if of == Type::Date => {
                self.deeper(term.span(), |checker| checker.shifted_date(term))
            }
            _ => {
                let word = self.reader.word(term)?;
                if of == Type::Date && looks_numeric(&word.text) {
                    return Ok(Scalar::Literal(self.reader.date(word, self.settings.calendar)?.into()));
                }
                match self.value(word)? {
                    (Value::Scalar(scalar), found) if found.fits(of) => Ok(scalar),
                    (_, found) => self.mismatch(word, of, found),
                }
            }
        }
    }

    /// `{ date = born years = 16 }`; without `date`, from today.
    fn shifted_date(&mut self, term: &Term) -> Checked<Scalar> {
        let mut entries = self.reader.open_term(term, term.span())?;
        let from = self
            .reader
            .take(&mut entries, "date")
            .map_or(Ok(Scalar::Clock(Clock::Date)), |it| self.scalar(&it.value, Type::Date));
        let by = self.duration(&mut entries);
        self.reader.close(entries, "a date");
        let from = from?;
        Ok(match by? {
            Some(by) => Scalar::Shifted(Box::new(from), Box::new(by)),
            None => from,
        })
    }

    /// Takes `days`, `months` or `years`.
    pub(super) fn duration(&mut self, entries: &mut Entries) -> Checked<Option<Duration>> {
        let units = [("days", TimeUnit::Days), ("months", TimeUnit::Months), ("years", TimeUnit::Years)];
        let given: Vec<_> = units
            .into_iter()
            .filter_map(|(name, unit)| Some((self.reader.take(entries, name)?, unit)))
            .collect();
        match &given[..] {
            [] => Ok(None),
            [(entry, unit)] => Ok(Some(Duration { amount: self.number(&entry.value)?, unit: *unit })),
            [.., (entry, _)] => self.fail(
                Code::Duplicate,
                entry.key.span,
                "a duration is just one of `days`, `months` and `years`",
            ),
        }
    }

    /// Text for a `text` or `loc`. `holder` is the table that a key's text will be shown on.
    pub(super) fn wording(&mut self, term: &Term, of: Type, holder: TableId) -> Checked<Wording> {
        if let (Term::Block(_), Type::Loc) = (term, of) {
            return self.deeper(term.span(), |checker| checker.composed(term, holder));
        }
        let word = self.reader.word(term)?;
        let is_key = of == Type::Loc && self.library.localization.reference().contains_key(&word.text);
        if !word.is_quoted() && !looks_numeric(&word.text) {
            // A word with a dot or colon is surely meant as a path, so its mistakes are told.
            let found =
                if !is_key && word.text.contains(if of == Type::Loc { &[':'][..] } else { &[':', '.'] }) {
                    Some(self.value(word)?)
                } else {
                    self.quietly(|checker| checker.value(word))
                };
            match found {
                Some((Value::Text(wording), _)) => return Ok(wording),
                Some((_, found)) if !is_key && yes_or_no(&word.text).is_none() => {
                    return self.mismatch(word, of, found);
                }
                _ => {}
            }
        }
        self.written_text(word, of, holder).map(Wording::Literal)
    }

    /// `{ key = house_of founder = first_name }`.
    fn composed(&mut self, term: &Term, holder: TableId) -> Checked<Wording> {
        let mut entries = self.reader.open_term(term, term.span())?;
        let key = self.reader.require(&mut entries, "key");
        let (mut inserts, mut whole) = (Vec::new(), true);
        for entry in self.reader.rest(entries).iter().take(MAX_VARIABLES) {
            match self.reader.assignment(entry).and_then(|()| self.any_value(&entry.value)) {
                Ok((Value::Row(_), _)) => {
                    whole &= self
                        .fail::<()>(
                            Code::WrongType,
                            entry.value.span(),
                            "a name keeps text, numbers and dates, not rows",
                        )
                        .is_ok()
                }
                Ok((value, of)) => inserts.push((Slot { name: entry.key.text.clone(), of }, value)),
                Err(_) => whole = false,
            }
        }
        let key = key?;
        let key = self.reader.word(&key.value).and_then(|key| if whole { Ok(key) } else { Err(Reported) })?;
        self.check_text_on(key, holder, inserts.iter().map(|(slot, _)| slot.clone()).collect())?;
        Ok(Wording::Composed(key.text.clone(), inserts))
    }

    /// What a located word comes to.
    pub(super) fn read(&mut self, located: Located) -> Checked<(Value, Type)> {
        let row = self.row_of(&located);
        let Some(segment) = &located.rest else {
            let of = Type::Link(row.table);
            return Ok((Value::Row(row), of));
        };
        let name = &segment.name;
        if let Some((variable, of)) = self.variable(name)?.filter(|_| located.row.is_none()) {
            self.arguments_of::<0>(segment)?;
            return Ok((
                if of.is_text() {
                    Value::Text(Wording::Variable(variable))
                } else {
                    Value::Scalar(Scalar::Variable(variable))
                },
                of,
            ));
        }
        if self.is_script(Form::Formula, row.table, name) {
            return Ok((Value::Scalar(self.call_formula(&located, None)?), Type::Fixed));
        }
        let (scalar, of) = match self.keyword(row.table, name) {
            Some(Keyword::Field(field)) => return self.field_value(row, field, segment),
            Some(Keyword::Clock(clock)) if located.row.is_none() => {
                self.arguments_of::<0>(segment)?;
                (Scalar::Clock(clock), if clock == Clock::Date { Type::Date } else { Type::Int })
            }
            Some(since @ (Keyword::DaysSince | Keyword::YearsSince)) if located.row.is_none() => {
                let [date] = self.arguments_of(segment)?;
                let date = self.deeper(name.span, |checker| checker.scalar(&date, Type::Date))?;
                (
                    Scalar::Since(
                        if since == Keyword::DaysSince { TimeUnit::Days } else { TimeUnit::Years },
                        Box::new(date),
                    ),
                    Type::Int,
                )
            }
            Some(left @ (Keyword::FlagDaysLeft | Keyword::ModifierDaysLeft)) => {
                let [mark] = self.arguments_of(segment)?;
                let mark = if left == Keyword::FlagDaysLeft {
                    self.flag(row.table, &mark, false)
                } else {
                    self.modifier(row.table, &mark)
                };
                (Scalar::DaysLeft(row, Box::new(mark?)), Type::Int)
            }
            Some(Keyword::IsPlayer) => {
                (self.arguments_of::<0>(segment).map(|_| Scalar::IsPlayer(row))?, Type::Bool)
            }
            Some(Keyword::IsRetired) => {
                (self.arguments_of::<0>(segment).map(|_| Scalar::IsRetired(row))?, Type::Bool)
            }
            Some(Keyword::Broken) => return Err(Reported),
            Some(Keyword::Reverse(_)) => return self.not_one_value(name),
            Some(_) => return self.fail(Code::WrongType, name.span, format!("{name} is not a value here")),
            None => return Err(self.unknown_word(row.table, name, None)),
        };
        Ok((Value::Scalar(scalar), of))
    }

    fn field_value(&mut self, row: Path, field: FieldId, segment: &Segment) -> Checked<(Value, Type)> {
        let (name, kind) = (&segment.name, self.schema[field].kind);
        if let FieldKind::PerKey { of, .. } = kind {
            return Ok((Value::Scalar(Scalar::PerKey(self.keyed(row, field, segment)?)), of));
        }
        self.arguments_of::<0>(segment)?;
        let (scalar, of) = match kind {
            FieldKind::Value(of) if of.is_text() => return Ok((Value::Text(Wording::Field(row, field)), of)),
            FieldKind::Value(of) => (Scalar::Field(row, field), of),
            FieldKind::Stat => {
                self.reaches(Target::Stat(field), name.span);
                (Scalar::Stat(row, field), Type::Fixed)
            }
            FieldKind::Script(..) => {
                (Scalar::Record(self.record_call(row, field, name, Form::Formula)?, field), Type::Fixed)
            }
            FieldKind::Modifier(_) => {
                return self.fail(
                    Code::WrongType,
                    name.span,
                    format!("{name} is a modifier, which only a stat's `from` reads"),
                );
            }
            FieldKind::Set(_) | FieldKind::PerKey { .. } => return self.not_one_value(name),
        };
        Ok((Value::Scalar(scalar), of))
    }

    fn not_one_value<T>(&mut self, name: &Word) -> Checked<T> {
        let diagnostic =
            Diagnostic::new(Code::WrongType, name.span, format!("{name} holds many rows, not one value"));
        self.reader.fail_with(
            diagnostic.help(format!("walk it with `any_{0}`, `every_{0}` or `count_{0}`", name.text)),
        )
    }

    /// `field(key)`. The key is read in the current scope.
    pub(super) fn keyed(&mut self, row: Path, field: FieldId, segment: &Segment) -> Checked<Box<Keyed>> {
        let ([key], table) = (self.arguments_of(segment)?, self.schema[field].kind.target().ok_or(Reported)?);
        let key = self.deeper(segment.name.span, |checker| checker.row(&key, table))?;
        Ok(Box::new(Keyed { row, field, key }))
    }

    pub(super) fn arguments_of<const N: usize>(&mut self, segment: &Segment) -> Checked<[Term; N]> {
        let arguments: Vec<Term> = segment.arguments.iter().cloned().map(Term::Word).collect();
        arguments.try_into().or_else(|_| {
            let name = &segment.name;
            let message = if N == 0 {
                format!("{name} takes nothing in brackets")
            } else {
                format!("{name} takes one value in brackets: `{}(...)`", name.text)
            };
            self.fail(Code::Malformed, name.span, message)
        })
    }

    /// Checks that a record's script field can run on the current row, and gives the record back.
    pub(super) fn record_call(
        &mut self,
        record: Path,
        field: FieldId,
        name: &Word,
        wanted: Form,
    ) -> Checked<Path> {
        let FieldKind::Script(form, on) = self.schema[field].kind else { return Err(Reported) };
        if form != wanted {
            return Err(self.wrong_form(name, form, wanted));
        }
        if on != self.here() {
            let [on, here] = [on, self.here()].map(|table| &self.schema[table].name);
            let wrong = Diagnostic::new(
                Code::WrongScope,
                name.span,
                format!("{name} runs on the current row, which must be a `{on}`, not a `{here}`"),
            );
            return self.reader.fail_with(wrong.help(format!(
                "go to that row and reach back, as in `root = {{ prev.{} ... }}`",
                name.text
            )));
        }
        let key = if let (Start::Named(_, key), true) = (record.start, record.links.is_empty()) {
            Some(key)
        } else {
            None
        };
        self.reaches(Target::Record(field, key), name.span);
        Ok(record)
    }

    pub(super) fn reaches(&mut self, target: Target, span: Span) {
        let (site, env) = (self.site(span), &mut self.env);
        let (in_iterator, in_whole_table_aggregate) =
            (env.iterator.is_some(), env.whole_table_aggregate.is_some());
        env.shape.edges.push(Edge {
            target,
            site,
            depth: env.depth,
            is_hot: self.record.is_hot,
            in_iterator,
            in_whole_table_aggregate,
        });
    }

    pub(super) fn flag(&mut self, table: TableId, term: &Term, is_set: bool) -> Checked<MarkName> {
        let word = self.reader.word(term)?;
        if !self.schema[table].kind.is_shared_state() {
            return self.fail(
                Code::WrongScope,
                word.span,
                format!("only rows of tables have flags, and this is a `{}`", self.schema[table].name),
            );
        }
        self.note(word, || Meaning::Flag(word.text.clone()));
        if is_set {
            self.usage.flags.set.insert(word.text.clone());
        } else if !self.is_test() {
            self.usage.flags.read.entry(word.text.clone()).or_insert(word.span);
        }
        Ok(MarkName::Flag(word.text.clone()))
    }

    pub(super) fn modifier(&mut self, table: TableId, term: &Term) -> Checked<MarkName> {
        self.pick(Kind::Modifier, table, term, ModifierId).map(MarkName::Modifier)
    }

    /// An event or modifier for a row of `scope`: its key, or a link to one.
    pub(super) fn pick<Id>(
        &mut self,
        kind: Kind,
        scope: TableId,
        term: &Term,
        id: fn(u32) -> Id,
    ) -> Checked<Pick<Id>> {
        let word = self.reader.word(term)?;
        let wanted = if kind == Kind::Event { TableKind::Events(scope) } else { TableKind::Modifiers(scope) };
        let is_key = self.library.signatures(kind).contains_key(&word.text);
        let is_path = !is_key
            && self.segments(word)?.iter().enumerate().any(|(at, it)| at > 0 || it.name.text.contains(':'));
        let path =
            if is_path { Some(self.any_row(word)?) } else { self.quietly(|checker| checker.any_row(word)) };
        match path {
            Some(path) if self.schema[path.table].kind == wanted => Ok(Pick::Linked(path)),
            Some(path) if !is_key => {
                let [found, scope] = [path.table, scope].map(|table| &self.schema[table].name);
                self.fail(
                    Code::WrongType,
                    word.span,
                    format!("expected `{}({scope})`, but {word} is `{found}`", kind.name(self.schema)),
                )
            }
            _ => Ok(Pick::Named(id(self.signed_for(kind, word, scope)?.0))),
        }
    }
}

fn is_part_of_date(item: &crate::read::Item) -> bool {
    ["date", "days", "months", "years"].iter().any(|key| item.has_key(key))
}
