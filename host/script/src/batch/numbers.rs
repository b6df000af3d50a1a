//! A number for each lane, in whichever form is cheapest, and arithmetic on them.

use bsm_content::Bounds;
use bsm_content::ir::{Comparison, Operator, Unary};
use bsm_core::Fixed;
use bsm_world::Mask;
use fearless_simd::Level;

use super::floats::{Floats, Side, to_raw};
use super::kernels::{self, Operand};
use super::lanes::{Lanes, Pool};

#[derive(Clone, Debug)]
pub(super) enum Numbers<'a> {
    Same(Fixed),
    /// As the world stores them.
    Raw(Lanes<'a, i64>),
    Floats(Floats),
}

/// Does the arithmetic of one thread. A result is right under the mask that was given, and arbitrary
/// elsewhere unless the method says otherwise.
#[derive(Debug)]
pub(super) struct Unit {
    pub level: Level,
    pub pool: Pool,
    /// Lanes in the current batch.
    pub length: usize,
}

impl Numbers<'_> {
    pub const ZERO: Self = Self::Same(Fixed::ZERO);

    #[inline]
    pub fn at(&self, lane: usize) -> Fixed {
        match self {
            Self::Same(value) => *value,
            Self::Raw(lanes) => Fixed::from_raw(lanes[lane]),
            Self::Floats(floats) => Fixed::from_raw(to_raw(floats.lanes[lane])),
        }
    }

    pub fn store(&self, level: Level, out: &mut [i64]) {
        match self {
            Self::Same(value) => out.fill(value.raw()),
            Self::Raw(raw) => out.copy_from_slice(raw),
            Self::Floats(floats) => kernels::map(level, out, &floats.lanes, to_raw),
        }
    }

    fn side(&self) -> Option<Side<'_>> {
        match self {
            Self::Same(value) => Side::same(*value),
            Self::Raw(_) => None,
            Self::Floats(floats) => Some(floats.side()),
        }
    }

    /// No lane is larger, if they are small enough to be floats.
    pub fn magnitude(&self) -> Option<u64> {
        match self {
            Self::Same(value) => Side::same(*value).map(|_| value.raw().unsigned_abs()),
            Self::Raw(_) => None,
            Self::Floats(floats) => Some(floats.range.magnitude()),
        }
    }
}

impl Unit {
    pub fn new(level: Level) -> Self {
        Self { level, pool: Pool::of_this_thread(), length: 0 }
    }

    /// As floats, unless they are too large.
    pub fn floated<'a>(&mut self, numbers: Numbers<'a>) -> Numbers<'a> {
        match &numbers {
            Numbers::Raw(raw) => self.floats_of(raw).map_or(numbers, Numbers::Floats),
            _ => numbers,
        }
    }

    pub fn raw<'a>(&mut self, numbers: &Numbers<'a>) -> Lanes<'a, i64> {
        match (numbers, self.level) {
            (Numbers::Raw(raw), _) => raw.clone(),
            (_, level) => self.pool.lanes(self.length, |out| numbers.store(level, out)).0,
        }
    }

    /// How many lanes the mask has, by an instruction that not every processor has.
    #[inline]
    pub fn count(&self, mask: &Mask) -> usize {
        fearless_simd::dispatch!(self.level, _ => mask.count())
    }

    /// In half the room, if they all fit.
    pub fn narrowed(&mut self, numbers: &Numbers) -> Option<Lanes<'static, i32>> {
        let (level, raw) = (self.level, self.raw(numbers));
        let (lanes, beyond) = self.pool.lanes(self.length, |out| {
            kernels::map_noting(
                level,
                out,
                &raw,
                #[inline(always)]
                |raw| (raw as i32, (raw as u64).wrapping_add(1 << 31)),
            )
        });
        (beyond >> 32 == 0).then_some(lanes)
    }

    /// A value for each lane under the mask, and zero elsewhere.
    #[inline]
    pub fn each(&mut self, mask: &Mask, mut value: impl FnMut(usize) -> Fixed) -> Numbers<'static> {
        let fill = |out: &mut [i64]| {
            out.fill(0);
            mask.lanes().for_each(|lane| out[lane] = value(lane).raw());
        };
        Numbers::Raw(self.pool.lanes(self.length, fill).0)
    }

    pub fn apply<'a>(
        &mut self,
        operator: Operator,
        left: Numbers<'a>,
        right: Numbers<'a>,
        mask: &Mask,
    ) -> Numbers<'a> {
        match (operator, &left, &right) {
            (_, Numbers::Same(left), Numbers::Same(right)) => {
                return Numbers::Same(operator.apply(*left, *right));
            }
            (Operator::Set, ..) | (Operator::Add, Numbers::Same(Fixed::ZERO), _) => return right,
            _ => {}
        }
        let (left, right) = (self.floated(left), self.floated(right));
        match left.side().zip(right.side()).and_then(|(left, right)| self.float_apply(operator, left, right))
        {
            Some(floats) => Numbers::Floats(floats),
            None => self.each(mask, |lane| operator.apply(left.at(lane), right.at(lane))),
        }
    }

    /// The same, with `left` kept outside the mask.
    pub fn apply_under<'a>(
        &mut self,
        operator: Operator,
        left: Numbers<'a>,
        right: Numbers<'a>,
        mask: &Mask,
    ) -> Numbers<'a> {
        let left = self.floated(left);
        let (add, right) = match (operator, right) {
            (Operator::Add, right) => (true, right),
            (Operator::Subtract, Numbers::Same(value)) if value != Fixed::MIN => {
                (true, Numbers::Same(-value))
            }
            (_, right) => (false, self.apply(operator, left.clone(), right, mask)),
        };
        let right = self.floated(right);
        if let Some(floats) =
            left.side().zip(right.side()).and_then(|(left, right)| self.float_blend(add, left, right, mask))
        {
            return Numbers::Floats(floats);
        }
        let (kept, operator) = (self.raw(&left), if add { Operator::Add } else { Operator::Set });
        let fill = |out: &mut [i64]| {
            out.copy_from_slice(&kept);
            mask.lanes().for_each(|lane| out[lane] = operator.apply(left.at(lane), right.at(lane)).raw());
        };
        Numbers::Raw(self.pool.lanes(self.length, fill).0)
    }

    pub fn unary<'a>(&mut self, unary: Unary, of: Numbers<'a>, mask: &Mask) -> Numbers<'a> {
        match (unary, self.floated(of)) {
            (_, Numbers::Same(value)) => Numbers::Same(unary.apply(value)),
            (Unary::Pow(0), _) => Numbers::Same(Fixed::ONE),
            (Unary::Pow(exponent), of) => (1..exponent)
                .fold(of.clone(), |product, _| self.apply(Operator::Multiply, product, of.clone(), mask)),
            (_, Numbers::Floats(of)) if let Some(floats) = self.float_unary(unary, &of) => {
                Numbers::Floats(floats)
            }
            (_, of) => self.each(mask, |lane| unary.apply(of.at(lane))),
        }
    }

    /// What [`Bounds::fit`] does.
    pub fn fit<'a>(&mut self, bounds: Bounds, of: Numbers<'a>, mask: &Mask) -> Numbers<'a> {
        let floats = match self.floated(of) {
            Numbers::Same(value) => return Numbers::Same(bounds.fit(value)),
            Numbers::Floats(floats) if !bounds.whole => floats,
            Numbers::Floats(floats) if let Some(whole) = self.float_trunc(&floats) => whole,
            of => return self.each(mask, |lane| bounds.fit(of.at(lane))),
        };
        let [least, most] = floats.range.0;
        let limits = [
            (Operator::AtLeast, bounds.min, least < bounds.min),
            (Operator::AtMost, bounds.max, most > bounds.max),
        ];
        let reached = limits.into_iter().filter(|(.., may_be_passed)| *may_be_passed);
        reached.fold(Numbers::Floats(floats), |of, (operator, limit, _)| {
            self.apply(operator, of, Numbers::Same(limit), mask)
        })
    }

    /// Takes the lanes where the comparison fails out of the mask.
    pub fn keep(&mut self, mask: &mut Mask, left: &Numbers, comparison: Comparison, right: &Numbers) {
        match (left, right) {
            (Numbers::Same(left), Numbers::Same(right)) if comparison.holds(left, right) => {}
            (Numbers::Same(_), Numbers::Same(_)) => *mask = Mask::NONE,
            (Numbers::Same(_), _) => self.keep(mask, right, comparison.mirrored(), left),
            (Numbers::Floats(left), _) if let Some(right) = right.side() => {
                kernels::keep(self.level, mask, &left.lanes, comparison, right.values);
            }
            (_, Numbers::Same(right)) => {
                kernels::keep(self.level, mask, &self.raw(left), comparison, Operand::Same(right.raw()))
            }
            _ => {
                kernels::keep(self.level, mask, &self.raw(left), comparison, Operand::Each(&self.raw(right)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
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
                assert!((range.0[0]..=range.0[1]).contains(&found.at(lane)), "{what:?} left {range:?}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn lanes_agree_with_fixed(left in lanes(), right in lanes(), bits: u64, portable: bool) {
            let mut unit = Unit { length: WORD, ..Unit::new(if portable { Level::baseline() } else { Level::new() }) };
            let [mut all, mut some] = [Mask::NONE; 2];
            (all.0[0], some.0[0]) = (u64::MAX, bits);
            let [left, right] = [&left, &right].map(|raw| Numbers::Raw(Lanes::Borrowed(raw)));
            // Dividing a product by one of its factors gives quotients that are whole or nearly so.
            let product = unit.apply(Operator::Multiply, left.clone(), right.clone(), &all);
            let [first, second] = [&left, &right].map(|side| Numbers::Same(side.at(0)));
            for (a, b) in [(&left, &right), (&left, &second), (&first, &right), (&product, &right), (&product, &second)] {
                for operator in OPERATORS {
                    let exact = |lane| operator.apply(a.at(lane), b.at(lane));
                    assert_lanes(&unit.apply(operator, a.clone(), b.clone(), &all), exact, operator);
                    let kept = |lane| if some.contains(lane) { exact(lane) } else { a.at(lane) };
                    assert_lanes(&unit.apply_under(operator, a.clone(), b.clone(), &some), kept, operator);
                }
            }
            for unary in UNARIES {
                assert_lanes(&unit.unary(unary, left.clone(), &all), |lane| unary.apply(left.at(lane)), unary);
            }
            let [min, max] = [right.at(0).min(right.at(1)), right.at(0).max(right.at(1))];
            for bounds in [Bounds { whole: portable, min, max }, Bounds { whole: true, ..Bounds::NONE }] {
                assert_lanes(&unit.fit(bounds, left.clone(), &all), |lane| bounds.fit(left.at(lane)), bounds);
            }
        }
    }
}
