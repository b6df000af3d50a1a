//! Conditions.

use bsm_content::Span;
use bsm_content::ir::{Branch, Condition, Quantified, Quantity, Routine, Test, Value};
use bsm_core::Fixed;
use bsm_world::World;

use super::{Flow, Machine};

/// How many members of an `any_` were looked at, and how many of those passed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub seen: i64,
    pub passed: i64,
}

impl Tally {
    /// Counts a member, and says whether a later one could still change the answer.
    #[inline]
    pub fn count(&mut self, quantity: &Quantity, passes: bool) -> bool {
        (self.seen, self.passed) = (self.seen + 1, self.passed + i64::from(passes));
        match quantity {
            Quantity::Any => !passes,
            Quantity::All => passes,
            Quantity::Count(..) | Quantity::Percent(..) => true,
        }
    }

    /// `wanted` is the right side of `count` or `percent`.
    #[inline]
    pub fn meets(self, quantity: &Quantity, wanted: Option<Fixed>) -> bool {
        let (comparison, actual) = match quantity {
            Quantity::Any => return self.passed > 0,
            Quantity::All => return self.passed == self.seen,
            Quantity::Count(comparison, _) => (comparison, Fixed::from_int(self.passed)),
            Quantity::Percent(comparison, _) => {
                (comparison, Fixed::from_int(self.passed * 100) / Fixed::from_int(self.seen))
            }
        };
        wanted.is_some_and(|wanted| comparison.holds(actual, wanted))
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub fn holds(&mut self, world: &World, condition: &Condition) -> Flow<bool> {
        if self.trace.is_some() {
            self.traced_condition(world, condition)
        } else {
            self.test(world, condition)
        }
    }

    /// Most entries are comparisons, which are worth not making a call for.
    #[inline(always)]
    pub(super) fn test(&mut self, world: &World, condition: &Condition) -> Flow<bool> {
        let Test::Compare(left, comparison, right, _) = &condition.kind else {
            return self.list(world, condition);
        };
        Ok(match (self.scalar(world, left)?, self.scalar(world, right)?) {
            (Some(left), Some(right)) => comparison.holds(left, right),
            _ => false,
        })
    }

    /// A list of entries, or else what is rarer and needs more of the stack.
    #[inline(never)]
    fn list(&mut self, world: &World, condition: &Condition) -> Flow<bool> {
        // The answer of an entry that ends the list, and the list's answer then.
        let (parts, decisive, answer) = match &condition.kind {
            Test::All(parts) => (&parts[..], false, false),
            Test::Any(parts) => (&parts[..], true, true),
            Test::Not(inner) => (std::slice::from_ref(&**inner), true, false),
            Test::Always(answer) => return Ok(*answer),
            _ => return self.rarer_test(world, condition),
        };
        for part in parts {
            if self.holds(world, part)? == decisive {
                return Ok(answer);
            }
        }
        Ok(!answer)
    }

    #[inline(never)]
    fn rarer_test(&mut self, world: &World, condition: &Condition) -> Flow<bool> {
        Ok(match &condition.kind {
            Test::Always(_) | Test::All(_) | Test::Any(_) | Test::Not(_) | Test::Compare(..) => {
                unreachable!("`test` and `list` take these")
            }
            Test::Same(sides, wanted) => self.same(world, &sides.0, &sides.1)? == Some(*wanted),
            Test::Exists(Value::Row(path)) => self.row(world, path).is_some(),
            Test::Exists(value) => world.holds_value(&self.datum(world, value)?),
            Test::Contains(it) => match (self.row(world, &it.row), self.row(world, &it.key)) {
                (Some(row), Some(member)) => world.set(it.field, row).contains(member),
                _ => false,
            },
            Test::HasMark(path, mark) => match (self.row(world, path), self.mark(world, mark)) {
                (Some(row), Some(mark)) => world.mark(path.table, row, &mark).is_some(),
                _ => false,
            },
            Test::In(path, inner) => match self.row(world, path) {
                Some(row) => self.within(path.table, row, |machine| machine.holds(world, inner))?,
                None => false,
            },
            Test::Quantified(any) => self.quantified(world, any, condition.span)?.0,
            Test::If(branches) => match self.branch(world, branches)? {
                Some(chosen) => self.holds(world, chosen)?,
                None => true,
            },
            Test::With(arguments, inner) => {
                let before = self.bind(world, arguments)?;
                let holds = self.holds(world, inner);
                self.unbind(before, holds)?
            }
            Test::Record(path, field, wanted) => {
                match self.row(world, path).map(|row| self.record_script(world, *field, row)) {
                    Some(Some((Routine::Condition(script), record))) => {
                        self.shared.ledger.meter.charge(script.weight - 1)?;
                        self.apart(record, script.weight, |machine| machine.holds(world, &script.body))?
                            == *wanted
                    }
                    Some(_) => *wanted,
                    None => false,
                }
            }
            Test::Labelled(_, inner) => self.holds(world, inner)?,
        })
    }

    /// `None` if either side is empty.
    fn same(&mut self, world: &World, left: &Value, right: &Value) -> Flow<Option<bool>> {
        Ok(match (left, right) {
            (Value::Row(left), Value::Row(right)) => {
                self.row(world, left).zip(self.row(world, right)).map(|(a, b)| a == b)
            }
            (Value::Text(left), Value::Text(right)) => {
                self.text(world, left)?.zip(self.text(world, right)?).map(|(a, b)| a.reads_as(&b))
            }
            _ => None,
        })
    }

    #[inline(never)]
    pub(super) fn quantified(&mut self, world: &World, any: &Quantified, span: Span) -> Flow<(bool, Tally)> {
        let wanted = match &any.quantity {
            Quantity::Count(_, wanted) | Quantity::Percent(_, wanted) => self.scalar(world, wanted)?,
            Quantity::Any | Quantity::All => None,
        };
        let mut tally = Tally::default();
        self.each_passing(world, &any.members, span, |machine| {
            Ok(tally.count(&any.quantity, machine.holds(world, &any.body)?))
        })?;
        Ok((tally.meets(&any.quantity, wanted), tally))
    }

    /// A `limit` or a branch's `trigger`. It decides what a tooltip shows, and is not shown itself.
    #[inline(always)]
    pub(super) fn passes(&mut self, world: &World, limit: &Option<Condition>) -> Flow<bool> {
        match limit {
            Some(limit) => self.passes_limit(world, limit),
            None => Ok(true),
        }
    }

    #[inline(never)]
    fn passes_limit(&mut self, world: &World, limit: &Condition) -> Flow<bool> {
        self.untraced(|machine| machine.test(world, limit))
    }

    #[inline]
    pub(super) fn branch<'b, T>(&mut self, world: &World, branches: &'b [Branch<T>]) -> Flow<Option<&'b T>> {
        for branch in branches {
            if self.passes(world, &branch.limit)? {
                return Ok(Some(&branch.body));
            }
        }
        Ok(None)
    }
}
