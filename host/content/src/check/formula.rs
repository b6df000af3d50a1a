//! Formulas.

use bsm_core::Fixed;

use super::Checker;
use super::control::Kinds;
use crate::declare::keywords::{Iteration, Keyword};
use crate::diagnostic::Checked;
use crate::ir::{
    Aggregate, Branch, Calculation, Collection, Label, Node, Operator, Reduction, Scalar, Step, Unary,
};
use crate::read::{Entries, Entry, Term};
use crate::{Code, Diagnostic, Form, Span};

const MAX_EXPONENT: u64 = 16;

impl Kinds for Calculation {
    const FORM: Form = Form::Formula;

    fn entry(
        checker: &mut Checker,
        entry: &Entry,
        keyword: Option<Keyword>,
        earlier: Option<Span>,
    ) -> Checked<Self> {
        if entry.op != bsm_syntax::Op::Assign && keyword.and_then(Keyword::form).is_none() {
            return Err(checker.wrong_form(&entry.key, Form::Condition, Form::Formula));
        }
        checker.reader.assignment(entry)?;
        Ok(match (keyword, &entry.value) {
            (_, Term::Earlier(earlier, _)) => {
                let earlier = checker.reader.expanded(Term::clone(earlier));
                Self::Apply(Operator::Add, checker.number(&earlier)?)
            }
            (Some(Keyword::Apply(operator)), _) => {
                if operator == Operator::Set && earlier.is_some() {
                    checker.warn(
                        Code::DiscardedSteps,
                        entry.key.span,
                        "this `value` throws away the steps before it; did you mean `add`?",
                    );
                }
                Self::Apply(operator, checker.operand(operator, &entry.value)?)
            }
            (Some(Keyword::Unary(unary)), _) => {
                checker.reader.yes(&entry.value).map(|()| Self::Unary(unary))?
            }
            (Some(Keyword::Pow), _) => {
                Self::Unary(Unary::Pow(checker.reader.whole(&entry.value, 0..=MAX_EXPONENT)? as u8))
            }
            (Some(Keyword::Iterate(iteration, collection)), _) => {
                checker.aggregate(entry, iteration, collection)?
            }
            _ => Self::Apply(Operator::Add, checker.call_as_step(entry)?),
        })
    }

    fn branches(branches: Vec<Branch<Vec<Step>>>, _: Span) -> Self {
        Self::If(branches)
    }

    fn labelled(label: Label, body: Vec<Step>, _: Span) -> Self {
        Self::Labelled(label, body)
    }
}

/// A bare value as a formula, which is never empty.
pub(super) fn own_accumulator(value: Scalar, span: Span) -> Scalar {
    match value {
        Scalar::Literal(_) | Scalar::Formula(_) => value,
        _ => Scalar::Formula(vec![Node { kind: Calculation::Apply(Operator::Set, value), span }]),
    }
}

impl Checker<'_> {
    pub(super) fn inline_formula(&mut self, term: &Term) -> Checked<Scalar> {
        let entries = self.reader.open_term(term, term.span())?;
        self.formula_of(entries)
    }

    /// With `on = PATH`, its steps read that scope.
    fn formula_of(&mut self, mut entries: Entries) -> Checked<Scalar> {
        let Some(on) = self.reader.take(&mut entries, "on") else {
            return self.list(entries).map(Scalar::Formula);
        };
        let row = self.reader.word(&on.value).and_then(|word| self.any_row(word))?;
        let steps = self.within(row.table, |checker| checker.list(entries))?;
        Ok(Scalar::On(row, Box::new(Scalar::Formula(steps))))
    }

    /// The right side of an operator.
    pub(super) fn operand(&mut self, operator: Operator, term: &Term) -> Checked<Scalar> {
        let is_zero = matches!(term, Term::Word(word) if word.text.parse() == Ok(Fixed::ZERO));
        if is_zero && matches!(operator, Operator::Divide | Operator::Modulo) {
            return self.fail(Code::ZeroDivisor, term.span(), "this divides by zero");
        }
        self.number(term)
    }

    fn aggregate(
        &mut self,
        entry: &Entry,
        iteration: Iteration,
        collection: Collection,
    ) -> Checked<Calculation> {
        let entries = self.reader.open(entry)?;
        let aggregate = if let Iteration::Reduce(reduction) = iteration {
            let (members, value) =
                self.iterate(&entry.key, (iteration, collection), entries, Self::formula_of)?;
            Aggregate { members, reduction, value }
        } else {
            let (mut members, test) =
                self.iterate(&entry.key, (iteration, collection), entries, Self::all_of)?;
            members.limit =
                Some(super::condition::all(members.limit.into_iter().chain([test]).collect(), entry.span));
            Aggregate { members, reduction: Reduction::Sum, value: Scalar::Literal(Fixed::ONE) }
        };
        Ok(Calculation::Aggregate(Box::new(aggregate)))
    }

    /// `tax = { RATE = 2 }`: the one way to pass parameters to a formula.
    fn call_as_step(&mut self, entry: &Entry) -> Checked<Scalar> {
        let located = self.locate(&entry.key)?;
        let table = self.row_of(&located).table;
        let help = match located.rest.as_ref().map(|segment| &segment.name) {
            Some(name) if self.is_script(Form::Formula, table, name) => {
                let given = matches!(entry.value, Term::Block(_)).then_some(&entry.value);
                given.map_or_else(|| self.reader.yes(&entry.value), |_| Ok(()))?;
                return self.call_formula(&located, given);
            }
            Some(name) if self.keyword(table, name).is_none() => {
                return Err(self.unknown_word(table, name, Some(Form::Formula)));
            }
            Some(_) => format!("to use its value, write `add = {}`", entry.key.text),
            None => format!("to read another scope, write `add = {{ on = {} ... }}`", entry.key.text),
        };
        self.reader.fail_with(
            Diagnostic::new(
                Code::WrongForm,
                entry.key.span,
                format!("{} is not a step of a formula", entry.key),
            )
            .help(help),
        )
    }
}
