//! Conditions.

use bsm_syntax::Op;

use super::Checker;
use super::control::Kinds;
use super::path::Located;
use crate::declare::keywords::{Iteration, Keyword};
use crate::diagnostic::{Checked, Reported};
use crate::ir::{
    Branch, Collection, Comparison, Condition, Keyed, Label, Node, Path, Quantified, Quantity, Test, Value,
};
use crate::read::{Entries, Entry, Term, looks_numeric, yes_or_no};
use crate::{Code, Diagnostic, FieldKind, Form, Span, Type};

pub(super) fn all(mut parts: Vec<Condition>, span: Span) -> Condition {
    match parts.pop() {
        Some(only) if parts.is_empty() => only,
        last => Node { kind: Test::All(parts.into_iter().chain(last).collect()), span },
    }
}

pub(super) fn not(kind: Test, span: Span) -> Test {
    Test::Not(Box::new(Node { kind, span }))
}

impl Kinds for Test {
    const FORM: Form = Form::Condition;

    fn entry(
        checker: &mut Checker,
        entry: &Entry,
        keyword: Option<Keyword>,
        _: Option<Span>,
    ) -> Checked<Self> {
        match (keyword, &entry.value) {
            (_, Term::Earlier(earlier, _)) => {
                Ok(Test::Labelled(Label::Plain, Box::new(checker.condition(earlier)?)))
            }
            (Some(logic @ (Keyword::And | Keyword::Or | Keyword::Nor | Keyword::Nand | Keyword::Not)), _) => {
                checker.logic(entry, logic)
            }
            (Some(Keyword::Always), _) => Ok(Test::Always(checker.wanted_answer(entry)?)),
            (Some(Keyword::Exists), _) => checker.exists(entry),
            (Some(Keyword::Iterate(_, collection)), _) => checker.quantified(entry, collection),
            _ => checker.test_of_path(entry),
        }
    }

    fn branches(branches: Vec<Branch<Vec<Condition>>>, span: Span) -> Self {
        Test::If(
            branches
                .into_iter()
                .map(|Branch { limit, body }| Branch { limit, body: all(body, span) })
                .collect(),
        )
    }

    fn labelled(label: Label, body: Vec<Condition>, span: Span) -> Self {
        Test::Labelled(label, Box::new(all(body, span)))
    }
}

impl Checker<'_> {
    pub(super) fn condition(&mut self, term: &Term) -> Checked<Condition> {
        let entries = self.reader.open_term(term, term.span())?;
        self.all_of(entries)
    }

    pub(super) fn all_of(&mut self, entries: Entries) -> Checked<Condition> {
        let span = entries.owner;
        Ok(all(self.list(entries)?, span))
    }

    fn logic(&mut self, entry: &Entry, logic: Keyword) -> Checked<Test> {
        let mut entries = self.open(entry)?;
        let (label, written, span) = (self.label(&mut entries), entries.rest.len(), entry.span);
        let parts = self.unlabelled::<Test>(entries)?;
        // What a parameter or another mod leaves out makes a longer list short.
        let may_vary = || ["[[", "if_mod"].iter().any(|mark| self.reader.sources.text(span).contains(mark));
        if logic == Keyword::Or && written == 1 && !may_vary() {
            self.warn(
                Code::OrOfOne,
                entry.key.span,
                "this `OR` has only one entry, so it changes nothing; is a `}` misplaced?",
            );
        }
        let test = match logic {
            Keyword::Not if parts.len() > 1 => {
                let ambiguous = Diagnostic::new(
                    Code::AmbiguousNot,
                    entry.key.span,
                    "`NOT` with several entries could mean two things",
                );
                return self.reader.fail_with(
                    ambiguous.help("write `NOR` for \"none of them\", or `NAND` for \"not all of them\""),
                );
            }
            Keyword::Not if written == 0 => Test::Always(false),
            Keyword::And => Test::All(parts),
            Keyword::Or => Test::Any(parts),
            Keyword::Nor => not(Test::Any(parts), span),
            _ => Test::Not(Box::new(all(parts, span))),
        };
        Ok(match label? {
            Some(label) => Test::Labelled(label, Box::new(Node { kind: test, span })),
            None => test,
        })
    }

    fn comparison(&mut self, entry: &Entry) -> Checked<Comparison> {
        Ok(match entry.op {
            Op::Assign | Op::Equal | Op::IfExists => Comparison::Equal,
            Op::NotEqual => Comparison::NotEqual,
            Op::Less => Comparison::Less,
            Op::LessOrEqual => Comparison::LessOrEqual,
            Op::Greater => Comparison::Greater,
            Op::GreaterOrEqual => Comparison::GreaterOrEqual,
            Op::Append | Op::Remove => {
                return self.fail(
                    Code::WrongForm,
                    entry.key.span,
                    format!("`{}` only patches records, and this is a condition", entry.op.symbol()),
                );
            }
        })
    }

    /// True for `=`, and false for `!=`.
    fn equality(&mut self, entry: &Entry) -> Checked<bool> {
        match self.comparison(entry)? {
            Comparison::Equal => Ok(true),
            Comparison::NotEqual => Ok(false),
            _ => self.fail(
                Code::WrongType,
                entry.key.span,
                format!("{} has no order, so it takes `=` or `!=`, not `{}`", entry.key, entry.op.symbol()),
            ),
        }
    }

    /// Of `= yes` and the like.
    fn wanted_answer(&mut self, entry: &Entry) -> Checked<bool> {
        Ok(self.equality(entry)? == self.reader.yes_no(&entry.value)?)
    }

    fn exists(&mut self, entry: &Entry) -> Checked<Test> {
        self.reader.assignment(entry)?;
        let word = self.reader.word(&entry.value)?;
        self.env.guarded.insert(word.text.clone());
        let is_variable = word.text.starts_with("scope:") || word.text.starts_with("arg:");
        Ok(Test::Exists(if is_variable { self.value(word)?.0 } else { Value::Row(self.any_row(word)?) }))
    }

    fn quantified(&mut self, entry: &Entry, collection: Collection) -> Checked<Test> {
        let mut entries = self.open(entry)?;
        let has_own_percent = self.schema[self.members_of(collection).table].fields.contains_key("percent");
        let count = self.reader.take_compared(&mut entries, "count");
        let percent =
            (!has_own_percent).then(|| self.reader.take_compared(&mut entries, "percent")).flatten();
        let mut compared = |entry: &Entry| Ok((self.comparison(entry)?, self.number(&entry.value)?));
        let quantity = match (&count, &percent) {
            (None, None) => Ok(Quantity::Any),
            (Some(count), None) if count.value.is("all") => match count.op {
                Op::Equal | Op::IfExists => Ok(Quantity::All),
                _ => self.reader.assignment(count).map(|()| Quantity::All),
            },
            (Some(count), None) => {
                compared(count).map(|(comparison, wanted)| Quantity::Count(comparison, wanted))
            }
            (None, Some(percent)) => {
                compared(percent).map(|(comparison, wanted)| Quantity::Percent(comparison, wanted))
            }
            (Some(_), Some(percent)) => {
                self.fail(Code::Duplicate, percent.key.span, "give `count` or `percent`, not both")
            }
        };
        let mut label = Ok(None);
        if entries.rest.iter().any(|entry| entry.key.text == "desc")
            && !self.schema[self.members_of(collection).table].fields.contains_key("desc")
        {
            label = self.label(&mut entries);
        }
        let (members, body) =
            self.iterate(&entry.key, (Iteration::Any, collection), entries, Self::all_of)?;
        let test = Test::Quantified(Box::new(Quantified { members, quantity: quantity?, body }));
        Ok(match label? {
            Some(label) => Test::Labelled(label, Box::new(Node { kind: test, span: entry.span })),
            None => test,
        })
    }

    /// An entry whose key is a path: a block on a row, a comparison, or a call.
    fn test_of_path(&mut self, entry: &Entry) -> Checked<Test> {
        if looks_numeric(&entry.key.text) || yes_or_no(&entry.key.text).is_some() {
            let left = self.value(&entry.key)?;
            return self.compare(left, entry);
        }
        let located = self.locate(&entry.key)?;
        let row = self.row_of(&located);
        let Some(name) = located.rest.as_ref().map(|segment| segment.name.clone()) else {
            return match &entry.value {
                Term::Block(_) => self.in_scope(row, entry),
                _ => self.compare((Value::Row(row.clone()), Type::Link(row.table)), entry),
            };
        };
        if self.is_script(Form::Condition, row.table, &name)
            && !matches!(entry.op, Op::Less | Op::LessOrEqual | Op::Greater | Op::GreaterOrEqual)
        {
            let (wanted, given) = match &entry.value {
                Term::Block(_) => (self.equality(entry)?, Some(&entry.value)),
                _ => (self.wanted_answer(entry)?, None),
            };
            return self.call_condition(&located, given, wanted);
        }
        let is_formula = self.is_script(Form::Formula, row.table, &name);
        match self.keyword(row.table, &name).filter(|_| !is_formula) {
            Some(has @ (Keyword::Has(_) | Keyword::HasFlag | Keyword::HasModifier)) => {
                self.has(has, &located, entry)
            }
            Some(Keyword::Field(field))
                if matches!(
                    self.schema[field].kind,
                    FieldKind::Script(Form::Condition | Form::Effect, _)
                ) =>
            {
                Ok(Test::Record(
                    self.record_call(row, field, &name, Form::Condition)?,
                    field,
                    self.wanted_answer(entry)?,
                ))
            }
            Some(keyword) if let Some(form) = keyword.form() => {
                Err(self.not_after_a_dot(&name, form, Form::Condition))
            }
            None if !is_formula && !name.text.contains(':') => {
                Err(self.unknown_word(row.table, &name, Some(Form::Condition)))
            }
            _ => self.read(located).and_then(|left| self.compare(left, entry)),
        }
    }

    /// For a keyword that ends a dotted path, or has brackets, and can't.
    pub(super) fn not_after_a_dot(&mut self, name: &crate::read::Word, is: Form, wanted: Form) -> Reported {
        if is != wanted {
            return self.wrong_form(name, is, wanted);
        }
        let diagnostic = Diagnostic::new(
            Code::WrongScope,
            name.span,
            format!("{name} works on the current row, and stands alone as a key"),
        );
        self.reader.report(
            diagnostic.help(format!("go to the row first, as in `owner = {{ {} = ... }}`", name.text)),
        )
    }

    fn in_scope(&mut self, row: Path, entry: &Entry) -> Checked<Test> {
        self.takes_block(entry)?;
        let body = self.within(row.table, |checker| checker.condition(&entry.value))?;
        Ok(Test::In(row, Box::new(body)))
    }

    pub(super) fn takes_block(&mut self, entry: &Entry) -> Checked<()> {
        if entry.op == Op::IfExists { Ok(()) } else { self.reader.assignment(entry) }
    }

    fn has(&mut self, keyword: Keyword, located: &Located, entry: &Entry) -> Checked<Test> {
        located.rest.as_ref().map(|segment| self.arguments_of::<0>(segment)).transpose()?;
        if !self.equality(entry)? {
            return self.fail(
                Code::Malformed,
                entry.key.span,
                format!("{} takes `=`; put it in `NOT = {{ }}` for the opposite", entry.key),
            );
        }
        let row = self.row_of(located);
        Ok(match keyword {
            Keyword::Has(field) => {
                let key = self.row(&entry.value, self.members_of(Collection::Set(field)).table)?;
                Test::Contains(Box::new(Keyed { row, field, key }))
            }
            Keyword::HasFlag => Test::HasMark(row.clone(), self.flag(row.table, &entry.value, false)?),
            _ => Test::HasMark(row.clone(), self.modifier(row.table, &entry.value)?),
        })
    }

    fn compare(&mut self, (left, of): (Value, Type), entry: &Entry) -> Checked<Test> {
        if let Value::Scalar(left) = left {
            let comparison = if of == Type::Bool {
                self.equality(entry).and_then(|_| self.comparison(entry))
            } else {
                self.comparison(entry)
            };
            let right = self.scalar(&entry.value, of);
            return Ok(Test::Compare(left, comparison?, right?, of));
        }
        let (equal, right) = (self.equality(entry)?, self.typed(&entry.value, of)?);
        if let (Value::Row(left), Value::Row(right), Term::Word(other), false) =
            (&left, &right, &entry.value, equal)
        {
            let unguarded = [(left, &entry.key), (right, other)].into_iter().find(|(path, word)| {
                path.links.last().is_some_and(|&link| !self.schema[link].required)
                    && !self.env.guarded.contains(&word.text)
            });
            if let Some((_, link)) = unguarded {
                let message = format!(
                    "`!=` is false when {link} is empty; write `NOT = {{ ... = ... }}`, or test `exists` first"
                );
                self.warn(Code::EmptyNotEqual, entry.key.span, message);
            }
        }
        Ok(Test::Same(Box::new((left, right)), equal))
    }
}
