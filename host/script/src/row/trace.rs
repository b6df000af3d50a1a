//! Explains an evaluation line by line, for tooltips, `--explain` and failed tests.

use bsm_content::ir::{
    Calculation, Change, Condition, Effect, Label, Phrase, Scalar, Step, Test, Value, Which,
};
use bsm_content::{FieldId, Name, Span};
use bsm_core::Fixed;
use bsm_world::{CellChange, Datum, Row, Shown, World};

use super::stat::{Origin, Totals};
use super::{Flow, Machine};

/// An explanation stops after this many lines, and the evaluation goes on.
const MAX_LINES: usize = 2_000;

/// One entry of a script, and what came of it.
#[derive(Clone, Debug)]
pub struct Line {
    pub span: Span,
    /// The block's `desc`, translated. It stands in place of the source, and of the entries inside.
    pub text: Option<String>,
    pub finding: Finding,
    pub inner: Vec<Line>,
}

#[derive(Clone, Debug)]
pub enum Finding {
    /// Whether a condition held, and each value that it read, with its source.
    Condition { holds: bool, values: Vec<Shown> },
    /// A formula's accumulator before and after a step.
    Step { before: Fixed, after: Fixed },
    /// What an effect changes, beyond what its inner lines show.
    Effect(Vec<CellChange>),
    /// A random branch, which happens with this chance of 0 to 100.
    Odds(Fixed),
}

#[derive(Debug)]
pub(crate) struct Trace {
    language: Name,
    /// The lines of the block that is being explained.
    pub lines: Vec<Line>,
    written: usize,
}

impl Trace {
    pub fn new(language: &str) -> Self {
        Self { language: language.into(), lines: Vec::new(), written: 0 }
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn untraced<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let trace = self.trace.take();
        let result = walk(self);
        self.trace = trace;
        result
    }

    /// Adds a line, with those that `walk` adds inside it.
    fn line<T>(
        &mut self,
        span: Span,
        text: Option<String>,
        walk: impl FnOnce(&mut Self) -> Flow<(T, Finding)>,
    ) -> Flow<T> {
        let Some(trace) = self.trace.as_mut().filter(|trace| trace.written < MAX_LINES) else {
            return self.untraced(walk).map(|(result, _)| result);
        };
        trace.written += 1;
        let outer = std::mem::take(&mut trace.lines);
        let walked = if text.is_some() { self.untraced(walk) } else { walk(self) };
        let Some(trace) = &mut self.trace else { return walked.map(|(result, _)| result) };
        let inner = std::mem::replace(&mut trace.lines, outer);
        let (result, finding) = walked?;
        trace.lines.push(Line { span, text, finding, inner });
        Ok(result)
    }

    /// Shows a block as its label says: as nothing, as one line of text, or entry by entry.
    fn labelled<T>(
        &mut self,
        text: Label,
        rendered: Option<String>,
        span: Span,
        walk: impl FnOnce(&mut Self) -> Flow<(T, Finding)>,
    ) -> Flow<T> {
        match text {
            Label::Hidden => self.untraced(walk).map(|(result, _)| result),
            Label::Plain | Label::Text(_) => self.line(span, rendered, walk),
        }
    }

    fn label_text(&mut self, world: &World, label: &Label) -> Flow<Option<String>> {
        let (Label::Text(phrase), Some(trace)) = (label, &self.trace) else { return Ok(None) };
        let language = trace.language.clone();
        self.untraced(|machine| machine.say(world, phrase, &language)).map(Some)
    }

    #[cold]
    pub(super) fn traced_condition(&mut self, world: &World, condition: &Condition) -> Flow<bool> {
        let label = match &condition.kind {
            // Every entry is tested, so that a refusal shows all that is wrong.
            Test::All(parts) => {
                return parts.iter().try_fold(true, |all, part| Ok(self.holds(world, part)? && all));
            }
            Test::With(..) => return self.test(world, condition),
            Test::Labelled(label, _) => label.clone(),
            _ => Label::Plain,
        };
        let text = self.label_text(world, &label)?;
        self.labelled(label, text, condition.span, |machine| {
            let mut values = Vec::new();
            let holds = match &condition.kind {
                Test::Quantified(any) => {
                    let (holds, tally) =
                        machine.untraced(|machine| machine.quantified(world, any, condition.span))?;
                    values.push(Shown::Text(format!("{} of {} passed", tally.passed, tally.seen)));
                    holds
                }
                Test::Compare(left, _, right, of) => {
                    let (holds, sides) =
                        (machine.untraced(|machine| machine.test(world, condition))?, [left, right]);
                    for side in sides.into_iter().filter(|side| !matches!(side, Scalar::Literal(_))) {
                        values.push(
                            machine.scalar(world, side)?.map_or(Shown::None, |it| world.show_scalar(*of, it)),
                        );
                    }
                    holds
                }
                Test::Same(sides, _) => {
                    values = vec![machine.show(world, &sides.0)?, machine.show(world, &sides.1)?];
                    machine.test(world, condition)?
                }
                Test::Contains(it) => {
                    values.push(
                        machine.row(world, &it.row).map_or(Shown::None, |row| world.show(it.field, row)),
                    );
                    machine.test(world, condition)?
                }
                Test::In(path, _) => {
                    values.push(world.show_row(path.table, machine.row(world, path)));
                    machine.test(world, condition)?
                }
                _ => machine.test(world, condition)?,
            };
            Ok((holds, Finding::Condition { holds, values }))
        })
    }

    fn show(&mut self, world: &World, value: &Value) -> Flow<Shown> {
        Ok(match self.datum(world, value)? {
            Datum::Empty => Shown::None,
            Datum::Scalar(number) => Shown::Text(number.to_string()),
            Datum::Text(text) => Shown::Text(world.show_text(&text)),
            Datum::Row(handle) => world.show_row(handle.table, world.resolve(handle)),
        })
    }

    #[cold]
    pub(super) fn traced_step(&mut self, world: &World, step: &Step, before: Fixed) -> Flow<Fixed> {
        let label = match &step.kind {
            Calculation::If(_) | Calculation::Labelled(Label::Plain, _) => {
                return self.step(world, step, before);
            }
            Calculation::Labelled(label, _) => label.clone(),
            // `add = { desc = ... }` is one line, not one inside another.
            Calculation::Apply(_, Scalar::Formula(steps))
                if let [Step { kind: Calculation::Labelled(label, _), .. }] = &steps[..] =>
            {
                label.clone()
            }
            _ => Label::Plain,
        };
        let text = self.label_text(world, &label)?;
        self.labelled(label, text, step.span, |machine| {
            machine.step(world, step, before).map(|after| (after, Finding::Step { before, after }))
        })
    }

    /// A stat shows its base, and then its value as each modifier joins in.
    #[cold]
    pub(super) fn traced_stat(&mut self, world: &World, field: FieldId, row: Row) -> Flow {
        let (Some(stat), Some(trace)) = (&self.content.rules.stats[field.index()], &self.trace) else {
            return Ok(());
        };
        let language = trace.language.clone();
        self.as_stat(stat, row, |machine| {
            let base = machine.line(stat.base.span, Some("base".into()), |machine| {
                let after = machine.number(world, &stat.base.body)?;
                Ok((after, Finding::Step { before: Fixed::ZERO, after }))
            })?;
            let (mut parts, mut totals) = (Vec::new(), Totals::default());
            machine.untraced(|it| it.gather_all(world, field, stat, row, &mut |part| parts.push(part)))?;
            for (origin, part) in parts.into_iter().filter(|(_, part)| *part != Totals::default()) {
                let text = machine.untraced(|machine| match origin {
                    Origin::Row(table, row) => machine.say_row(world, table, row, &language),
                    Origin::Modifier(id) => {
                        let key = machine.content.rules.modifiers[id.index()].key.clone();
                        let scopes = vec![stat.base.scope];
                        let phrase = Phrase { key, scopes, saved: Vec::new(), arguments: Vec::new() };
                        machine.say(world, &phrase, &language)
                    }
                })?;
                let before = totals.on(base);
                totals.take(part);
                let finding = Finding::Step { before, after: totals.on(base) };
                machine.line(stat.base.span, Some(text), |_| Ok(((), finding)))?;
            }
            Ok(())
        })
    }

    #[cold]
    pub(super) fn traced_effect(&mut self, world: &mut World, effect: &Effect) -> Flow {
        let label = match &effect.kind {
            Change::Chance(chance, body) => {
                let chance = self.untraced(|machine| machine.number(world, chance))?;
                return self.odds(world, effect.span, chance.clamp(Fixed::ZERO, Fixed::HUNDRED), None, body);
            }
            Change::RandomList(outcomes) => {
                let shares = shares(self.outcome_weights(world, outcomes)?);
                return outcomes
                    .iter()
                    .zip(shares)
                    .try_for_each(|(it, share)| self.odds(world, it.span, share, None, &it.body));
            }
            Change::Visit(visit) if let Which::Random { weight } = &visit.which => {
                let (rows, weights): (Vec<Row>, _) =
                    self.scored(world, &visit.members, weight, effect.span)?.into_iter().unzip();
                let members = rows.into_iter().map(|row| Some((visit.members.table, row)));
                return members
                    .zip(shares(weights))
                    .try_for_each(|(on, share)| self.odds(world, effect.span, share, on, &visit.body));
            }
            Change::In(..)
            | Change::If(_)
            | Change::Visit(_)
            | Change::While(_)
            | Change::With(..)
            | Change::Record(..)
            | Change::Labelled(Label::Plain, _) => {
                return self.effect(world, effect);
            }
            Change::Labelled(label, _) => label.clone(),
            _ => Label::Plain,
        };
        let text = self.label_text(world, &label)?;
        let before =
            self.trace.as_ref().is_some_and(|trace| trace.written < MAX_LINES).then(|| world.clone());
        self.labelled(label, text, effect.span, |machine| {
            machine.untraced(|machine| machine.effect(world, effect))?;
            Ok(((), Finding::Effect(before.map(|before| before.changes_to(world)).unwrap_or_default())))
        })
    }

    /// Shows what a random branch would do, and leaves no mark of it.
    fn odds(
        &mut self,
        world: &World,
        span: Span,
        chance: Fixed,
        on: Option<(bsm_content::TableId, Row)>,
        body: &[Effect],
    ) -> Flow {
        if chance == Fixed::ZERO || self.trace.as_ref().is_none_or(|trace| trace.written >= MAX_LINES) {
            return Ok(());
        }
        let (mut scratch, kept) =
            (world.clone(), (self.run.saved.clone(), self.this, self.shared.outer.clone()));
        let shown = self.line(span, None, |machine| {
            match on {
                Some((table, row)) => {
                    machine.within(table, row, |machine| machine.effects(&mut scratch, body))
                }
                None => machine.effects(&mut scratch, body),
            }?;
            Ok(((), Finding::Odds(chance)))
        });
        (self.run.saved, self.this, self.shared.outer) = kept;
        shown
    }
}

/// Weights as chances of 0 to 100.
fn shares(weights: Vec<Fixed>) -> impl Iterator<Item = Fixed> {
    let raw = |weight: &Fixed| i128::from(weight.raw().max(0));
    let total = weights.iter().map(raw).sum::<i128>().max(1);
    weights
        .into_iter()
        .map(move |weight| Fixed::from_wide(raw(&weight) * i128::from(Fixed::HUNDRED.raw()) / total))
}
