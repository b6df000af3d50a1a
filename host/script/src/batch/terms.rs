//! Arithmetic on the numbers of a batch: put on the tape where floats are exact, and else done lane by lane.

use std::convert::identity;
use std::rc::Rc;

use bsm_content::Bounds;
use bsm_content::ir::{Operator, Unary};
use bsm_core::Fixed;
use bsm_world::Mask;

use super::floats::{Floats, Range};
use super::lanes::{Buffer, Lanes};
use super::numbers::{Numbers, Unit};
use super::tape::{DEPTH, Instruction, Kernel, Source};

/// Numbers that the tape holds, or is yet to work out. The latter lie on it in the order of their making, so only
/// the latest can be used, or the latest two as a left and a right side, and each only once.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub(super) struct Term {
    form: Form,
    /// How much of the stack its instructions need.
    depth: usize,
    /// Among what the tape holds, or of its first instruction.
    position: usize,
    pub range: Range,
}

/// A whole word, like each part of a term: a copy that reads across narrower writes stalls the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
enum Form {
    /// Its range has the value.
    Constant,
    Floats,
    /// Too large for floats.
    Raw,
    Planned,
}

impl Term {
    pub const ZERO: Self = Self { form: Form::Constant, depth: 0, position: 0, range: Range([0.0; 2]) };

    #[inline(always)]
    fn constant(self) -> Option<Fixed> {
        (self.form == Form::Constant).then(|| self.range.ends()[0])
    }

    #[inline(always)]
    fn instruction(self, kernel: Kernel) -> Instruction {
        let source = if self.form == Form::Constant { Source::Constant } else { Source::Held };
        Instruction { kernel, source, constant: self.range.0[0], held: self.position, mask: 0 }
    }
}

impl Unit {
    #[inline(always)]
    pub fn constant(&mut self, value: Fixed) -> Term {
        match Range::of(value) {
            Some(range) => Term { range, ..Term::ZERO },
            None => Term {
                form: Form::Raw,
                depth: 0,
                position: self.hold_raw(&Numbers::Same(value)),
                range: Range::WIDE,
            },
        }
    }

    #[inline(always)]
    pub fn hold_floats(&mut self, lanes: Rc<Buffer>, range: Range) -> Term {
        self.tape.held.push(lanes);
        Term { form: Form::Floats, depth: 0, position: self.tape.held.len() - 1, range }
    }

    #[cold]
    fn hold_raw(&mut self, numbers: &Numbers) -> usize {
        self.tape.held.push(self.pool.filled(self.length, |out| numbers.store(self.level, out)).0);
        self.tape.held.len() - 1
    }

    pub fn hold(&mut self, numbers: Numbers) -> Term {
        match self.floated(numbers) {
            Numbers::Same(value) => self.constant(value),
            Numbers::Floats(Floats { lanes, range }) => self.hold_floats(lanes, range),
            raw => Term { form: Form::Raw, depth: 0, position: self.hold_raw(&raw), range: Range::WIDE },
        }
    }

    #[inline(always)]
    pub fn settle(&mut self, Term { form, position, range, .. }: Term) -> Numbers<'static> {
        let held = || self.tape.held[position].clone();
        match form {
            Form::Constant => Numbers::Same(range.ends()[0]),
            Form::Floats => Numbers::Floats(Floats { lanes: held(), range }),
            Form::Raw => Numbers::Raw(Lanes::Pooled(held(), self.length)),
            Form::Planned => Numbers::Floats(Floats { lanes: self.run(position), range }),
        }
    }

    fn run(&mut self, start: usize) -> Rc<Buffer> {
        self.pool.filled(self.length, |out| self.tape.run(self.level, start, out)).0
    }

    /// In a form that can be used again.
    #[inline(always)]
    pub fn worked_out(&mut self, term: Term) -> Term {
        if term.form != Form::Planned {
            return term;
        }
        let lanes = self.run(term.position);
        self.hold_floats(lanes, term.range)
    }

    /// The same, with a range that is not too wide.
    fn tightened(&mut self, term: Term) -> Term {
        if term.form != Form::Planned {
            return term;
        }
        let lanes = self.run(term.position);
        let range = self.measured(&lanes);
        self.hold_floats(lanes, range)
    }

    /// Neither side is raw. `adjust` completes the instruction.
    #[inline(always)]
    fn plan(
        &mut self,
        kernel: Kernel,
        [left, right]: [Term; 2],
        range: Range,
        adjust: impl FnOnce(Instruction) -> Instruction,
    ) -> Term {
        let (position, depth, instruction) = match kernel.mirrored() {
            Some(mirrored) if right.form == Form::Planned && left.form != Form::Planned => {
                (right.position, right.depth, left.instruction(mirrored))
            }
            Some(mirrored) if right.form == Form::Planned && right.depth < DEPTH => {
                let popping = Instruction { source: Source::Stack, ..left.instruction(mirrored) };
                (left.position, left.depth.max(right.depth + 1), popping)
            }
            _ => {
                let instruction = self.worked_out(right).instruction(kernel);
                if left.form == Form::Planned {
                    (left.position, left.depth, instruction)
                } else {
                    self.tape.instructions.push(left.instruction(Kernel::Begin));
                    (self.tape.instructions.len() - 1, 0, instruction)
                }
            }
        };
        self.tape.instructions.push(adjust(instruction));
        Term { form: Form::Planned, depth, position, range }
    }

    /// The result is right under the mask, and arbitrary elsewhere.
    #[inline(always)]
    pub fn apply(&mut self, operator: Operator, left: Term, right: Term, mask: &Mask) -> Term {
        let is_from_zero = operator == Operator::Add && left.constant() == Some(Fixed::ZERO);
        if is_from_zero || operator == Operator::Set && left.form != Form::Planned {
            return right;
        }
        if operator != Operator::Set && left.form != Form::Raw && right.form != Form::Raw {
            if let (Some(left), Some(right)) = (left.constant(), right.constant()) {
                return self.constant(operator.apply(left, right));
            }
            let is_swapped = operator == Operator::Multiply && left.form == Form::Constant;
            let (left, right) = if is_swapped { (right, left) } else { (left, right) };
            let (kernel, by) = Kernel::of(operator, [left.range, right.range], right.form == Form::Constant);
            if let Some(range) =
                left.range.after(operator, right.range).fitting().filter(|_| !kernel.is_long())
            {
                let scaling =
                    |it| if kernel == Kernel::Scale { Instruction { constant: by, ..it } } else { it };
                return self.plan(kernel, [left, right], range, scaling);
            }
        }
        self.apply_with_care(operator, left, right, mask)
    }

    /// Looks at the lanes, which may allow a short kernel after all.
    #[inline(never)]
    fn apply_with_care(&mut self, operator: Operator, left: Term, right: Term, mask: &Mask) -> Term {
        let (right, left) = (self.tightened(right), self.tightened(left));
        if operator == Operator::Set {
            return right;
        }
        if left.form != Form::Raw && right.form != Form::Raw {
            let (kernel, constant) =
                Kernel::of(operator, [left.range, right.range], right.form == Form::Constant);
            let range = left.range.after(operator, right.range);
            let planned = self.plan(kernel, [left, right], range, |it| Instruction { constant, ..it });
            if let Some(result) = self.checked(planned) {
                return result;
            }
        }
        let (left, right) = (self.settle(left), self.settle(right));
        let result = self.each(mask, |lane| operator.apply(left.at(lane), right.at(lane)));
        self.hold(result)
    }

    /// `None` if some lane of the result is too large to be exact.
    #[inline(always)]
    fn checked(&mut self, planned: Term) -> Option<Term> {
        let term = if planned.range.fitting().is_some() { planned } else { self.tightened(planned) };
        term.range.fitting().and(Some(term))
    }

    /// The same as [`Self::apply`], with `left` kept outside the mask.
    #[inline(always)]
    pub fn apply_under(&mut self, operator: Operator, left: Term, right: Term, mask: &Mask) -> Term {
        let (operator, left, right) = match (operator, right.constant()) {
            (Operator::Add | Operator::Set, _) => (operator, left, right),
            (Operator::Subtract, Some(value)) => (Operator::Add, left, self.constant(-value)),
            _ => {
                let right = if left.form == Form::Planned { self.worked_out(right) } else { right };
                let left = self.worked_out(left);
                (Operator::Set, left, self.apply(operator, left, right, mask))
            }
        };
        match left.range.join(left.range.after(operator, right.range)).fitting() {
            Some(range) => self.plan_under(operator, [left, right], range, mask),
            None => self.apply_under_with_care(operator, left, right, mask),
        }
    }

    #[inline(always)]
    fn plan_under(&mut self, operator: Operator, sides: [Term; 2], range: Range, mask: &Mask) -> Term {
        let kernel = if operator == Operator::Add { Kernel::AddUnder } else { Kernel::SetUnder };
        self.tape.masks.push(*mask);
        let mask = self.tape.masks.len() - 1;
        self.plan(kernel, sides, range, |it| Instruction { mask, ..it })
    }

    #[inline(never)]
    fn apply_under_with_care(&mut self, operator: Operator, left: Term, right: Term, mask: &Mask) -> Term {
        let (right, left) = (self.tightened(right), self.tightened(left));
        if left.form != Form::Raw && right.form != Form::Raw {
            let range = left.range.join(left.range.after(operator, right.range));
            let planned = self.plan_under(operator, [left, right], range, mask);
            if let Some(result) = self.checked(planned) {
                return result;
            }
        }
        let (left, right, level) = (self.settle(left), self.settle(right), self.level);
        let fill = |out: &mut [i64]| {
            left.store(level, out);
            mask.lanes().for_each(|lane| out[lane] = operator.apply(left.at(lane), right.at(lane)).raw());
        };
        let result = Numbers::Raw(self.pool.lanes(self.length, fill).0);
        self.hold(result)
    }

    pub fn unary(&mut self, unary: Unary, of: Term, mask: &Mask) -> Term {
        if let Some(value) = of.constant() {
            return self.constant(unary.apply(value));
        }
        let kernel_for = |of: Term| Kernel::of_unary(unary, of.range.fitting()?);
        let of = if kernel_for(of).is_some() { of } else { self.tightened(of) };
        match (unary, kernel_for(of)) {
            (_, Some((kernel, range))) => self.plan(kernel, [of, Term::ZERO], range, identity),
            (Unary::Pow(0), _) => self.constant(Fixed::ONE),
            (Unary::Pow(exponent), _) => {
                (1..exponent).fold(of, |product, _| self.apply(Operator::Multiply, product, of, mask))
            }
            _ => self.by_lane(of, mask, |it| unary.apply(it)),
        }
    }

    fn by_lane(&mut self, of: Term, mask: &Mask, each: impl Fn(Fixed) -> Fixed) -> Term {
        let of = self.settle(of);
        let result = self.each(mask, |lane| each(of.at(lane)));
        self.hold(result)
    }

    /// What [`Bounds::fit`] does.
    pub fn fit(&mut self, bounds: Bounds, mut of: Term, mask: &Mask) -> Term {
        match of.form {
            Form::Constant => return self.constant(bounds.fit(of.range.ends()[0])),
            Form::Raw => return self.by_lane(of, mask, |it| bounds.fit(it)),
            _ if bounds.whole => {
                of = self.plan(Kernel::Trunc, [of, Term::ZERO], of.range.map(Fixed::trunc), identity)
            }
            _ => {}
        }
        let [least, most] = of.range.ends();
        let limits = [
            (Operator::AtLeast, bounds.min, least < bounds.min),
            (Operator::AtMost, bounds.max, most > bounds.max),
        ];
        let reached = limits.into_iter().filter(|(.., may_be_passed)| *may_be_passed);
        reached.fold(of, |of, (operator, limit, _)| {
            let limit = self.constant(limit);
            self.apply(operator, of, limit, mask)
        })
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::lanes::WORD;
    use super::*;

    const OPERATORS: [Operator; 8] = {
        use Operator::*;
        [Set, Add, Subtract, Multiply, Divide, Modulo, AtLeast, AtMost]
    };
    const UNARIES: [Unary; 7] = {
        use Unary::*;
        [Abs, Round, Floor, Ceiling, Sqrt, Pow(0), Pow(3)]
    };

    /// Lanes of one size, so that every way through is taken, with many on or beside a round number.
    fn lanes() -> impl Strategy<Value = Vec<i64>> {
        (0..64_u32, prop::sample::select(vec![1, 3, 25_000, 50_000, 100_000])).prop_flat_map(
            |(shift, grain)| {
                let lane = (any::<i64>(), -1..=1_i64)
                    .prop_map(move |(bits, off)| ((bits >> shift) / grain * grain).saturating_add(off));
                prop::collection::vec(lane, WORD)
            },
        )
    }

    fn assert_lanes(found: &Numbers, expected: impl Fn(usize) -> Fixed, what: impl std::fmt::Debug) {
        for lane in 0..WORD {
            assert_eq!(found.at(lane), expected(lane), "{what:?} in lane {lane}");
            if let Numbers::Floats(Floats { range, .. }) = found {
                let [least, most] = range.ends();
                assert!((least..=most).contains(&found.at(lane)), "{what:?} left {range:?}");
            }
        }
    }

    fn unit(portable: bool) -> Unit {
        let mut unit = Unit::new(if portable { Level::baseline() } else { Level::new() });
        unit.length = WORD;
        unit
    }

    fn mask(bits: u64) -> Mask {
        Mask(std::array::from_fn(|word| if word == 0 { bits } else { 0 }))
    }

    /// A random formula over the leaves, with its value in each lane.
    fn formula(
        unit: &mut Unit,
        leaves: &[Term],
        dice: &mut impl Iterator<Item = usize>,
        depth: u32,
    ) -> (Term, [Fixed; WORD]) {
        let ([kind, which], all) = ([(); 2].map(|()| dice.next().unwrap_or(0)), mask(u64::MAX));
        if depth == 0 || kind % 8 == 7 {
            let leaf = leaves[which % leaves.len()];
            return (leaf, std::array::from_fn(|lane| unit.settle(leaf).at(lane)));
        }
        let (left, a) = formula(unit, leaves, dice, depth - 1);
        if kind % 8 == 1 {
            let unary = UNARIES[which % UNARIES.len()];
            return (unit.unary(unary, left, &all), a.map(|it| unary.apply(it)));
        }
        let ((right, b), operator) =
            (formula(unit, leaves, dice, depth - 1), OPERATORS[which % OPERATORS.len()]);
        let taken = if kind % 8 == 2 { mask(kind as u64) } else { all };
        let apply = if taken == all { Unit::apply } else { Unit::apply_under };
        let exact = |lane| if taken.contains(lane) { operator.apply(a[lane], b[lane]) } else { a[lane] };
        (apply(unit, operator, left, right, &taken), std::array::from_fn(exact))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn lanes_agree_with_fixed(left in lanes(), right in lanes(), bits: u64, portable: bool) {
            let (mut unit, all, some) = (unit(portable), mask(u64::MAX), mask(bits));
            let [first, second] = [&left, &right].map(|raw| unit.constant(Fixed::from_raw(raw[0])));
            let [left, right] = [&left, &right].map(|raw| unit.hold(Numbers::Raw(Lanes::Borrowed(raw))));
            // Dividing a product by one of its factors gives quotients that are whole or nearly so.
            let product = unit.apply(Operator::Multiply, left, right, &all);
            let product = unit.worked_out(product);
            for (left, right) in [(left, right), (left, second), (first, right), (product, right), (product, second)] {
                let (a, b) = (unit.settle(left), unit.settle(right));
                for operator in OPERATORS {
                    let exact = |lane| operator.apply(a.at(lane), b.at(lane));
                    let found = unit.apply(operator, left, right, &all);
                    assert_lanes(&unit.settle(found), exact, operator);
                    let kept = |lane| if some.contains(lane) { exact(lane) } else { a.at(lane) };
                    let found = unit.apply_under(operator, left, right, &some);
                    assert_lanes(&unit.settle(found), kept, operator);
                }
            }
            let (a, b) = (unit.settle(left), unit.settle(right));
            for unary in UNARIES {
                let found = unit.unary(unary, left, &all);
                assert_lanes(&unit.settle(found), |lane| unary.apply(a.at(lane)), unary);
            }
            let [min, max] = [b.at(0).min(b.at(1)), b.at(0).max(b.at(1))];
            for bounds in [Bounds { whole: portable, min, max }, Bounds { whole: true, ..Bounds::NONE }] {
                let found = unit.fit(bounds, left, &all);
                assert_lanes(&unit.settle(found), |lane| bounds.fit(a.at(lane)), bounds);
            }
        }

        #[test]
        fn nested_formulas_agree_with_fixed(raw in [lanes(), lanes(), lanes()], shift in 0..48, dice in prop::collection::vec(any::<usize>(), 256), portable: bool) {
            let (mut unit, raw) = (unit(portable), raw.map(|lanes| Vec::from_iter(lanes.iter().map(|it| it >> shift))));
            let mut leaves = Vec::from_iter(raw.iter().map(|raw| unit.hold(Numbers::Raw(Lanes::Borrowed(raw)))));
            leaves.extend([raw[0][0], 125_000].map(|raw| unit.constant(Fixed::from_raw(raw))));
            let (found, expected) = formula(&mut unit, &leaves, &mut dice.into_iter(), 6);
            assert_lanes(&unit.settle(found), |lane| expected[lane], "a formula");
            assert!(unit.tape.instructions.is_empty());
        }
    }
}
