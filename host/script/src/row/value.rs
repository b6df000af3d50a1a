//! Paths, values and formulas.

use std::sync::Arc;

use bsm_content::ir::{
    Aggregate, Calculation, Clock, Duration, MarkName, ModifierId, Path, Pick, Reduction, Routine, Scalar,
    Start, Step, Value, Variable, Wording,
};
use bsm_content::{Insert, Inserted, Span, Text};
use bsm_core::{Date, Fixed, TimeUnit};
use bsm_world::{Datum, Mark, Row, World};

use super::{Cause, Flow, Machine};

pub(crate) fn read_clock(world: &World, clock: Clock) -> Fixed {
    let time = world.time();
    let civil = || world.content().settings.calendar.civil(time.date);
    match clock {
        Clock::Date => time.date.into(),
        Clock::Year => civil().year.into(),
        Clock::Month => civil().month.into(),
        Clock::Day => civil().day.into(),
        Clock::Week => ((time.date.0 - time.start.0) / 7).into(),
        Clock::Step => Fixed::from_int(time.step.into()),
        Clock::StepDays => (time.date.0 - time.previous.0).into(),
    }
}

/// Gives `Ok(None)` where a value is empty.
macro_rules! or_empty {
    ($value:expr) => {
        match $value {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

impl Machine<'_> {
    #[inline(always)]
    pub fn row(&self, world: &World, path: &Path) -> Option<Row> {
        let start =
            if matches!(path.start, Start::Scope(0)) { self.this.row.get() } else { self.start(world, path) };
        path.links.iter().try_fold(start?, |row, &link| world.link(link, row))
    }

    fn start(&self, world: &World, path: &Path) -> Option<Row> {
        match path.start {
            Start::Scope(0) => self.this.row.get(),
            Start::Scope(back) => self.shared.outer[self.shared.outer.len() - back as usize].row.get(),
            Start::OnlyRow => Some(0),
            Start::Named(table, key) => world.named(table, key),
            Start::Variable(variable) => match self.variable(variable)? {
                Datum::Row(handle) => world.resolve(*handle),
                _ => None,
            },
            Start::None => None,
        }
    }

    #[inline]
    fn variable(&self, variable: Variable) -> Option<&Datum> {
        match variable {
            Variable::Saved(slot) => self.run.saved.get(slot as usize),
            Variable::Argument(slot) => self.run.arguments.get(self.first_argument + slot as usize),
        }
    }

    pub fn datum(&mut self, world: &World, value: &Value) -> Flow<Datum> {
        let datum = match value {
            Value::Scalar(scalar) => self.scalar(world, scalar)?.map(Datum::Scalar),
            Value::Text(wording) => self.kept_text(world, wording, None)?.map(Datum::Text),
            Value::Row(path) => self.row(world, path).map(|row| Datum::Row(world.handle(path.table, row))),
        };
        Ok(datum.unwrap_or_default())
    }

    /// Text to store or pass on. It could be composed with itself there, and double without end.
    pub(super) fn kept_text(
        &mut self,
        world: &World,
        wording: &Wording,
        at: Option<Span>,
    ) -> Flow<Option<Text>> {
        match self.text(world, wording)? {
            Some(text) if !text.inserts().is_empty() && text.cells() > Text::MAX_COMPOSED_CELLS => {
                self.stop(at.unwrap_or(self.shared.ledger.actor(self.run.account).span), Cause::LongText)
            }
            text => Ok(text),
        }
    }

    pub fn text(&mut self, world: &World, wording: &Wording) -> Flow<Option<Text>> {
        Ok(match wording {
            Wording::Literal(text) => Some(text.clone()),
            Wording::Field(path, field) => self.row(world, path).map(|row| world.text(*field, row)),
            Wording::Variable(variable) => match self.variable(*variable) {
                Some(Datum::Text(text)) => Some(text.clone()),
                _ => None,
            },
            Wording::Composed(key, values) => {
                let inserts = values.iter().map(|(slot, value)| {
                    let value = match self.datum(world, value)? {
                        Datum::Scalar(scalar) => Inserted::Scalar(slot.of, scalar),
                        Datum::Text(text) => Inserted::Text(text),
                        _ if slot.of.is_text() => Inserted::Text(Text::default()),
                        _ => Inserted::Scalar(slot.of, Fixed::ZERO),
                    };
                    Ok(Insert { name: slot.name.clone(), value })
                });
                Some(Text { words: key.clone(), inserts: Some(Arc::new(inserts.collect::<Flow<_>>()?)) })
            }
        })
    }

    /// A value to compute with: zero where it is empty.
    #[inline(always)]
    pub fn number(&mut self, world: &World, scalar: &Scalar) -> Flow<Fixed> {
        Ok(self.scalar(world, scalar)?.unwrap_or_default())
    }

    #[inline(always)]
    pub fn scalar(&mut self, world: &World, scalar: &Scalar) -> Flow<Option<Fixed>> {
        // Most values are one of these two, and are worth not making a call for.
        match scalar {
            Scalar::Literal(value) => Ok(Some(*value)),
            Scalar::Field(path, field) => Ok(self.row(world, path).map(|row| world.scalar(*field, row))),
            _ => self.indirect(world, scalar),
        }
    }

    /// The next most common, which need little of the stack.
    #[inline(never)]
    fn indirect(&mut self, world: &World, scalar: &Scalar) -> Flow<Option<Fixed>> {
        match scalar {
            Scalar::Formula(steps) => self.steps(world, steps, Fixed::ZERO).map(Some),
            Scalar::Variable(variable) => match self.variable(*variable) {
                Some(Datum::Scalar(value)) => Ok(Some(*value)),
                _ => Ok(None),
            },
            _ => self.computed(world, scalar),
        }
    }

    #[inline(never)]
    fn computed(&mut self, world: &World, scalar: &Scalar) -> Flow<Option<Fixed>> {
        let calendar = self.content.settings.calendar;
        Ok(Some(match scalar {
            Scalar::Literal(_) | Scalar::Field(..) | Scalar::Formula(_) | Scalar::Variable(_) => {
                unreachable!("`scalar` and `indirect` take these")
            }
            Scalar::Stat(path, stat) => self.stat(world, *stat, or_empty!(self.row(world, path)))?,
            Scalar::PerKey(it) => world.keyed_value(
                it.field,
                or_empty!(self.row(world, &it.row)),
                or_empty!(self.row(world, &it.key)),
            ),
            Scalar::Clock(clock) => read_clock(world, *clock),
            Scalar::On(path, inner) => {
                let row = or_empty!(self.row(world, path));
                return self.within(path.table, row, |machine| machine.scalar(world, inner));
            }
            Scalar::With(arguments, inner) => {
                let before = self.bind(world, arguments)?;
                let value = self.scalar(world, inner);
                return self.unbind(before, value);
            }
            Scalar::Record(path, field) => {
                match self.record_script(world, *field, or_empty!(self.row(world, path))) {
                    Some((Routine::Formula(script), record)) => {
                        self.shared.ledger.meter.charge(script.weight - 1)?;
                        self.apart(record, script.weight, |machine| machine.number(world, &script.body))?
                    }
                    _ => Fixed::ZERO,
                }
            }
            Scalar::Fitted(bounds, inner) => bounds.fit(or_empty!(self.scalar(world, inner)?)),
            Scalar::Since(unit, date) => {
                let (then, today) = (Date::from(or_empty!(self.scalar(world, date)?)), world.time().date);
                if *unit == TimeUnit::Years { calendar.years_between(then, today) } else { today.0 - then.0 }
                    .into()
            }
            Scalar::Shifted(date, by) => {
                let from = or_empty!(self.scalar(world, date)?).into();
                calendar
                    .add(from, self.number(world, &by.amount)?.to_int(), by.unit)
                    .min(calendar.last_day())
                    .into()
            }
            Scalar::DaysLeft(path, mark) => {
                let (row, mark) = (or_empty!(self.row(world, path)), or_empty!(self.mark(world, mark)));
                let today = world.time().date;
                world.mark(path.table, row, &mark).map_or(0, |marked| marked.ends.0 - today.0).into()
            }
            Scalar::IsPlayer(path) => {
                world.player_of(path.table, or_empty!(self.row(world, path))).is_some().into()
            }
            Scalar::IsRetired(path) => world.is_retired(path.table, or_empty!(self.row(world, path))).into(),
        }))
    }

    pub(super) fn mark(&self, world: &World, name: &MarkName) -> Option<Mark> {
        Some(match name {
            MarkName::Flag(flag) => Mark::Flag(flag.clone()),
            MarkName::Modifier(Pick::Named(modifier)) => Mark::Modifier(*modifier),
            MarkName::Modifier(Pick::Linked(path)) => Mark::Modifier(ModifierId(self.row(world, path)?)),
        })
    }

    /// The date that lies a duration from today.
    pub fn after(&mut self, world: &World, duration: &Duration) -> Flow<Date> {
        let amount = self.number(world, &duration.amount)?.to_int().max(0);
        Ok(self.content.settings.calendar.add(world.time().date, amount, duration.unit))
    }

    pub(super) fn steps(&mut self, world: &World, steps: &[Step], mut total: Fixed) -> Flow<Fixed> {
        for step in steps {
            total = if self.trace.is_some() {
                self.traced_step(world, step, total)
            } else {
                self.step(world, step, total)
            }?;
        }
        Ok(total)
    }

    #[inline(always)]
    pub(super) fn step(&mut self, world: &World, step: &Step, total: Fixed) -> Flow<Fixed> {
        Ok(match &step.kind {
            Calculation::Apply(operator, operand) => operator.apply(total, self.number(world, operand)?),
            Calculation::Unary(unary) => unary.apply(total),
            Calculation::If(branches) => match self.branch(world, branches)? {
                Some(steps) => self.steps(world, steps, total)?,
                None => total,
            },
            Calculation::Aggregate(aggregate) => total + self.aggregate(world, aggregate, step.span)?,
            Calculation::Labelled(_, steps) => self.steps(world, steps, total)?,
        })
    }

    #[inline(never)]
    pub fn aggregate(&mut self, world: &World, aggregate: &Aggregate, span: Span) -> Flow<Fixed> {
        let mut reduced = None;
        self.each_passing(world, &aggregate.members, span, |machine| {
            reduced = Some(reduce(aggregate.reduction, reduced, machine.number(world, &aggregate.value)?));
            Ok(true)
        })?;
        Ok(Fixed::from_wide(reduced.unwrap_or(0)))
    }
}

/// Takes one more member into an aggregate. It is wide, so that a sum saturates only once, at the end.
#[inline]
pub(crate) fn reduce(reduction: Reduction, so_far: Option<i128>, value: Fixed) -> i128 {
    let value = i128::from(value.raw());
    so_far.map_or(value, |so_far| match reduction {
        Reduction::Sum => so_far + value,
        Reduction::Highest => so_far.max(value),
        Reduction::Lowest => so_far.min(value),
    })
}
