//! Effects.

use bsm_core::Fixed;

use super::Checker;
use super::control::Kinds;
use super::graph::Target;
use super::path::{Located, Segment};
use crate::declare::keywords::{Iteration, Keyword};
use crate::diagnostic::{Checked, Reported};
use crate::ir::{
    Branch, Calculation, Change, Collection, Effect, Label, Node, Operator, Outcome, Path, Scalar, SetMark,
    Slot, Value, Visit, Which, While,
};
use crate::limits::MAX_VARIABLES;
use crate::read::{Entries, Entry, Term, Word};
use crate::{Code, Diagnostic, FieldId, FieldKind, Form, Span, TableId, TableKind, Type};

impl Kinds for Change {
    const FORM: Form = Form::Effect;

    fn entry(
        checker: &mut Checker,
        entry: &Entry,
        keyword: Option<Keyword>,
        _: Option<Span>,
    ) -> Checked<Self> {
        if let Term::Earlier(earlier, _) = &entry.value {
            return Ok(Self::Labelled(Label::Plain, checker.block_of(earlier)?));
        }
        let Some(keyword) = keyword.filter(|keyword| keyword.form().is_some()) else {
            return checker.change_of_path(entry);
        };
        checker.reader.assignment(entry)?;
        match keyword {
            Keyword::Iterate(iteration, collection) => checker.visit(entry, iteration, collection),
            Keyword::While => checker.repeat(entry),
            Keyword::Random => checker.random(entry),
            Keyword::RandomList => checker.random_list(entry),
            Keyword::Create(table) => checker.create(entry, table),
            Keyword::Log => Ok(Self::Log(checker.reader.word(&entry.value)?.text.clone())),
            Keyword::SaveScopeAs => {
                let here = checker.here();
                Ok(Self::Save(
                    checker.save_as(&entry.value, Type::Link(here))?,
                    Some(Value::Row(Path::this(here))),
                ))
            }
            Keyword::SaveValueAs => checker.save_value(entry),
            Keyword::ClearScope => {
                let name = checker.reader.word(&entry.value)?;
                match checker.variable(&Word::new(format!("scope:{}", name.text), name.span))? {
                    Some((crate::ir::Variable::Saved(slot), _)) => Ok(Self::Save(slot, None)),
                    _ => Err(Reported),
                }
            }
            _ => checker.change_of_row(
                entry,
                keyword,
                &Segment { name: entry.key.clone(), arguments: Vec::new() },
            ),
        }
    }

    fn branches(branches: Vec<Branch<Vec<Effect>>>, _: Span) -> Self {
        Self::If(branches)
    }

    fn labelled(label: Label, body: Vec<Effect>, _: Span) -> Self {
        Self::Labelled(label, body)
    }
}

const ONE: Scalar = Scalar::Literal(Fixed::ONE);

impl Checker<'_> {
    /// An entry whose key is a path: a block on a row, a write with a key, or a call.
    fn change_of_path(&mut self, entry: &Entry) -> Checked<Change> {
        let located = self.locate(&entry.key)?;
        let row = self.row_of(&located);
        let Located { rest: Some(segment), row: prefix } = &located else {
            if let Term::Word(_) = entry.value {
                return Err(self.not_an_effect(entry));
            }
            self.takes_block(entry)?;
            let body = self.within(row.table, |checker| checker.block_of(&entry.value))?;
            return Ok(Change::In(row, body));
        };
        let name = &segment.name;
        if self.is_script(Form::Effect, row.table, name) {
            self.reader.assignment(entry)?;
            let given = matches!(entry.value, Term::Block(_)).then_some(&entry.value);
            given.map_or_else(|| self.reader.yes(&entry.value), |_| Ok(()))?;
            return self.call_effect(&located, given);
        }
        match self.keyword(row.table, name) {
            Some(write @ Keyword::Write(..)) if prefix.is_none() => {
                self.reader.assignment(entry).and_then(|()| self.change_of_row(entry, write, segment))
            }
            Some(Keyword::Field(field)) if matches!(self.schema[field].kind, FieldKind::Script(..)) => {
                let record = self.record_call(row, field, name, Form::Effect)?;
                self.reader
                    .assignment(entry)
                    .and_then(|()| self.reader.yes(&entry.value))
                    .map(|()| Change::Record(record, field))
            }
            Some(Keyword::Broken) => Err(Reported),
            Some(keyword) if let Some(form) = keyword.form() => {
                Err(self.not_after_a_dot(name, form, Form::Effect))
            }
            None if !name.text.contains(':') => Err(self.unknown_word(row.table, name, Some(Form::Effect))),
            _ => Err(self.not_an_effect(entry)),
        }
    }

    fn not_an_effect(&mut self, entry: &Entry) -> Reported {
        let help = format!(
            "a condition goes in the `limit` of an `if`; to write a field, use `set_{}`",
            entry.key.text.rsplit('.').next().unwrap_or_default()
        );
        self.reader.report(
            Diagnostic::new(
                Code::WrongForm,
                entry.key.span,
                "this is a comparison, and an effect is expected here",
            )
            .help(help),
        )
    }

    /// The effects that change the current row.
    fn change_of_row(&mut self, entry: &Entry, keyword: Keyword, segment: &Segment) -> Checked<Change> {
        let (here, name, value) = (self.here(), &segment.name, &entry.value);
        let needs_table = matches!(keyword, Keyword::Destroy | Keyword::Retire | Keyword::PassControl);
        match self.schema[here].kind {
            TableKind::State => self.warn_if_destroyed(&Path::this(here), name),
            TableKind::Global if !needs_table => {}
            TableKind::Global => {
                return self.fail(
                    Code::WrongScope,
                    name.span,
                    format!("{name} needs a row of a table, and the scope here is `global`"),
                );
            }
            _ => {
                return self.fail(
                    Code::ReadOnly,
                    name.span,
                    format!("a `{}` is content, which never changes", self.schema[here].name),
                );
            }
        }
        let member_of =
            |checker: &mut Self, set| checker.row(value, checker.members_of(Collection::Set(set)).table);
        Ok(match keyword {
            Keyword::Write(operator, field) => self.write(field, operator, segment, value)?,
            Keyword::Insert(set) => Change::Insert(set, member_of(self, set)?),
            Keyword::Remove(set) => Change::Remove(set, member_of(self, set)?),
            Keyword::Clear(field) => self.reader.yes(value).map(|()| Change::Clear(field))?,
            Keyword::Retire => {
                self.reaches(Target::Retire(here), name.span);
                self.reader.yes(value).map(|()| Change::Retire)?
            }
            Keyword::Destroy => {
                self.reaches(Target::Destroy(here), name.span);
                self.env.scopes.last_mut().into_iter().for_each(|scope| scope.destroyed = Some(entry.span));
                self.reader.yes(value).map(|()| Change::Destroy)?
            }
            Keyword::PassControl => Change::PassControl(self.row(value, here)?),
            Keyword::SetFlag | Keyword::AddModifier => self.set_mark(entry, keyword == Keyword::SetFlag)?,
            Keyword::ClearFlag => Change::ClearMark(self.flag(here, value, false)?),
            Keyword::RemoveModifier => Change::ClearMark(self.modifier(here, value)?),
            Keyword::TriggerEvent => self.trigger_event(entry)?,
            Keyword::Raise => self.raise(entry)?,
            _ => unreachable!("`entry` takes the other effects"),
        })
    }

    fn write(
        &mut self,
        field: FieldId,
        operator: Operator,
        segment: &Segment,
        value: &Term,
    ) -> Checked<Change> {
        let (name, kind) = (&segment.name, self.schema[field].kind);
        let (FieldKind::Value(of) | FieldKind::PerKey { of, .. }) = kind else {
            let read_only = Diagnostic::new(
                Code::ReadOnly,
                name.span,
                format!("`{}` is a stat, which is computed", self.schema[field].name),
            );
            return self.reader.fail_with(read_only.help("change it with a modifier"));
        };
        if operator != Operator::Set && !of.is_number() {
            let message = format!(
                "`{}` is {}, so it can only be set",
                self.schema[field].name,
                self.schema.describe(of)
            );
            return self.fail(Code::WrongType, name.span, message);
        }
        let keyed = match kind {
            FieldKind::PerKey { .. } => Some(self.keyed(Path::this(self.here()), field, segment)?),
            _ => self.arguments_of::<0>(segment).map(|_| None)?,
        };
        let given = if of.is_number() {
            self.operand(operator, value).map(Value::Scalar)
        } else {
            self.assigned(value, of)
        }?;
        if let (Type::Int, Operator::Add | Operator::Subtract, Value::Scalar(Scalar::Literal(number))) =
            (of, operator, &given)
            && *number != number.trunc()
        {
            self.warn(
                Code::FractionToInt,
                value.span(),
                format!("`{}` is an `int`, so the result is cut to a whole number", self.schema[field].name),
            );
        }
        Ok(match (given, keyed) {
            (Value::Scalar(scalar), Some(keyed)) => Change::WriteKeyed(keyed, operator, scalar),
            (Value::Scalar(scalar), None) => Change::Write(field, operator, scalar),
            (Value::Row(target), _) => Change::SetLink(field, target),
            (Value::Text(wording), _) => Change::SetText(field, wording),
        })
    }

    /// Reads both `set_flag = x` and `set_flag = { flag = x ... }`: gives `x`, and the other settings.
    pub(super) fn short_or_long(
        &mut self,
        entry: &Entry,
        name: &'static str,
    ) -> Checked<(Checked<Term>, Entries)> {
        if let Term::Word(_) = entry.value {
            return Ok((Ok(entry.value.clone()), Entries::new(Vec::new(), entry.key.span)));
        }
        let mut entries = self.reader.open(entry)?;
        Ok((self.reader.require(&mut entries, name).map(|it| it.value), entries))
    }

    fn set_mark(&mut self, entry: &Entry, is_flag: bool) -> Checked<Change> {
        let (name, mut entries) = self.short_or_long(entry, if is_flag { "flag" } else { "modifier" })?;
        let mark = name.and_then(|name| {
            if is_flag { self.flag(self.here(), &name, true) } else { self.modifier(self.here(), &name) }
        });
        let duration = self.duration(&mut entries);
        let multiplier = if is_flag { Ok(ONE) } else { self.take_number(&mut entries, "multiplier", ONE) };
        self.reader.close(entries, &entry.key.to_string());
        Ok(Change::SetMark(Box::new(SetMark { mark: mark?, duration: duration?, multiplier: multiplier? })))
    }

    pub(super) fn take_number(
        &mut self,
        entries: &mut Entries,
        name: &'static str,
        default: Scalar,
    ) -> Checked<Scalar> {
        self.reader.take(entries, name).map_or(Ok(default), |entry| self.number(&entry.value))
    }

    fn require_number(&mut self, entries: &mut Entries, name: &'static str) -> Checked<Scalar> {
        self.reader.require(entries, name).and_then(|entry| self.number(&entry.value))
    }

    /// The slot of a saved scope.
    fn save_as(&mut self, name: &Term, of: Type) -> Checked<u32> {
        let name = self.reader.word(name)?;
        self.reader.name(name)?;
        self.usage.scopes.set.insert(name.text.clone());
        let saved = &mut self.record.saved;
        match saved.iter().position(|slot| slot.name == name.text) {
            Some(at) if saved[at].of.fits(of) => Ok(at as u32),
            Some(at) => {
                let [was, is] = [saved[at].of, of].map(|of| self.schema.describe(of));
                self.fail(
                    Code::WrongType,
                    name.span,
                    format!(
                        "`scope:{}` is {was} elsewhere in this script, so it can't be {is} here",
                        name.text
                    ),
                )
            }
            None if saved.len() == MAX_VARIABLES => self.fail(
                Code::LoadLimit,
                name.span,
                format!("a script has at most {MAX_VARIABLES} saved scopes"),
            ),
            None => {
                saved.push(Slot { name: name.text.clone(), of });
                Ok(saved.len() as u32 - 1)
            }
        }
    }

    fn save_value(&mut self, entry: &Entry) -> Checked<Change> {
        let mut entries = self.reader.open(entry)?;
        let name = self.reader.require(&mut entries, "name");
        let value = self.reader.require(&mut entries, "value").and_then(|it| self.any_value(&it.value));
        self.reader.close(entries, "`save_value_as`");
        let slot = self.save_as(&name?.value, value.as_ref().map_or(Type::Fixed, |it| it.1))?;
        Ok(Change::Save(slot, Some(value?.0)))
    }

    fn create(&mut self, entry: &Entry, table: TableId) -> Checked<Change> {
        if self.schema[table].kind != TableKind::State {
            return self.fail(
                Code::ReadOnly,
                entry.key.span,
                format!("`{}` is content, so no script can make one", self.schema[table].name),
            );
        }
        Ok(Change::Create(table, self.within(table, |checker| checker.block_of(&entry.value))?))
    }

    fn visit(&mut self, entry: &Entry, iteration: Iteration, collection: Collection) -> Checked<Change> {
        let mut entries = self.reader.open(entry)?;
        let max = (iteration == Iteration::Ordered).then(|| self.reader.take(&mut entries, "max")).flatten();
        let max = max.map_or(Ok(ONE), |max| {
            if max.value.is("all") { Ok(Scalar::Literal(Fixed::MAX)) } else { self.number(&max.value) }
        });
        let (members, (which, body)) =
            self.iterate(&entry.key, (iteration, collection), entries, |checker, mut entries| {
                let which = match iteration {
                    Iteration::Random => checker
                        .take_number(&mut entries, "weight", ONE)
                        .map(|weight| Which::Random { weight }),
                    Iteration::Ordered => checker
                        .require_number(&mut entries, "order_by")
                        .and_then(|by| Ok(Which::Ordered { by, max: max? })),
                    _ => Ok(Which::Every),
                };
                let body = checker.list(entries);
                Ok((which?, body?))
            })?;
        Ok(Change::Visit(Box::new(Visit { members, which, body })))
    }

    fn repeat(&mut self, entry: &Entry) -> Checked<Change> {
        let mut entries = self.reader.open(entry)?;
        let limit = self.take_condition(&mut entries, "limit");
        let count =
            self.reader.take(&mut entries, "count").map(|count| self.number(&count.value)).transpose();
        let body = self.maybe(|checker| checker.list(entries));
        match (limit?, count?) {
            (None, None) => {
                self.fail(Code::MissingSetting, entry.key.span, "`while` needs a `limit` or a `count`")
            }
            (limit, count) => Ok(Change::While(Box::new(While { limit, count, body: body? }))),
        }
    }

    fn random(&mut self, entry: &Entry) -> Checked<Change> {
        let mut entries = self.reader.open(entry)?;
        let is_number = !entries.rest.iter().any(|it| it.key.text == "chance");
        if let Some(name) = is_number.then(|| self.reader.take(&mut entries, "name")).flatten() {
            let [min, max] = ["min", "max"].map(|name| self.require_number(&mut entries, name));
            let step = self.take_number(&mut entries, "step", ONE);
            self.reader.close(entries, "a `random` number");
            let (slot, range) = (self.save_as(&name.value, Type::Fixed)?, [min?, max?, step?]);
            let problem = match range {
                [Scalar::Literal(min), Scalar::Literal(max), _] if min > max => {
                    "its `min` is above its `max`"
                }
                [.., Scalar::Literal(step)] if step <= Fixed::ZERO => "its `step` is not above 0",
                _ => return Ok(Change::SaveDrawn(slot, Box::new(range))),
            };
            return self.fail(
                Code::OutOfRange,
                entry.key.span,
                format!("this can't draw a number: {problem}"),
            );
        }
        let chance = self.require_number(&mut entries, "chance");
        let body = self.maybe(|checker| checker.list(entries));
        Ok(Change::Chance(chance?, body?))
    }

    fn random_list(&mut self, entry: &Entry) -> Checked<Change> {
        let mut entries = self.reader.open(entry)?;
        let label = self.label(&mut entries);
        let outcomes: Vec<_> =
            entries.rest.iter().map(|outcome| self.maybe(|checker| checker.outcome(outcome))).collect();
        let list = Change::RandomList(outcomes.into_iter().collect::<Checked<_>>()?);
        Ok(match label? {
            Some(label) => Change::Labelled(label, vec![Node { kind: list, span: entry.span }]),
            None => list,
        })
    }

    fn outcome(&mut self, entry: &Entry) -> Checked<Outcome> {
        let (span, mut entries) = (entry.key.span, self.open(entry)?);
        let key = self.reader.number(&entry.key).map(Scalar::Literal);
        let trigger = self.take_condition(&mut entries, "trigger");
        let steps =
            self.reader.take(&mut entries, "weight").map(|weight| self.block_of(&weight.value)).transpose();
        let body = self.list(entries);
        let weight = match (key?, steps?) {
            (key, Some(steps)) => Scalar::Formula(
                [Node { kind: Calculation::Apply(Operator::Set, key), span }]
                    .into_iter()
                    .chain(steps)
                    .collect(),
            ),
            (key, None) => key,
        };
        Ok(Outcome { trigger: trigger?, weight, body: body?, span })
    }
}
