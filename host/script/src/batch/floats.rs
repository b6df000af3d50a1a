//! Fixed-point arithmetic in floating-point lanes, where that is exact.
//!
//! A lane holds a number's raw value, which is a whole number. Vector units multiply and divide those far
//! faster as `f64` than as `i64`. Each function here gives the very result that [`Fixed`] does, or `None`.

#![allow(clippy::float_arithmetic, reason = "every result is proved exact, and is tested against `Fixed`")]

use bsm_content::ir::{Operator, Unary};
use bsm_core::Fixed;
use bsm_world::Mask;

use super::kernels::{self, Operand};
use super::lanes::Lanes;
use super::numbers::Unit;

/// No lane is larger. It leaves three of a float's 53 bits for rounding errors to fall into.
const LARGEST: u64 = 1 << 50;
const SCALE: f64 = Fixed::SCALE as f64;
/// Added to a whole number under 2^51, this leaves that number in the low bits of the float.
const SHIFT: f64 = (3_u64 << 51) as f64;

/// Every lane lies within it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range(pub [Fixed; 2]);

#[derive(Clone, Debug)]
pub(super) struct Floats {
    pub lanes: Lanes<'static, f64>,
    pub range: Range,
}

/// One side of an operation.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub values: Operand<'a, f64>,
    range: Range,
}

impl Range {
    pub fn magnitude(self) -> u64 {
        self.0[0].raw().unsigned_abs().max(self.0[1].raw().unsigned_abs())
    }

    /// Holds what `exact` gives anywhere in both, with room for its rounding and for the cut toward zero.
    fn around(self, right: Self, exact: impl Fn(f64, f64) -> f64) -> Self {
        let ([least, most], [low, high]) = [self, right].map(|it| it.0.map(|end| end.raw() as f64)).into();
        let corners = [exact(least, low), exact(least, high), exact(most, low), exact(most, high)];
        let ends = corners.into_iter().fold([f64::MAX, f64::MIN], |[a, b], it| {
            [if it < a { it } else { a }, if it > b { it } else { b }]
        });
        Self([ends[0] - 2.0, ends[1] + 2.0].map(|end| Fixed::from_raw(end as i64)))
    }

    fn join(self, other: Self) -> Self {
        Self([self.0[0].min(other.0[0]), self.0[1].max(other.0[1])])
    }

    fn after(self, operator: Operator, right: Self) -> Self {
        let ([least, most], [low, high]) = (self.0, right.0);
        match operator {
            Operator::Set | Operator::Add | Operator::AtLeast | Operator::AtMost => {
                Self([operator.apply(least, low), operator.apply(most, high)])
            }
            Operator::Subtract => Self([least - high, most - low]),
            Operator::Modulo => {
                let under = Fixed::from_raw(right.magnitude() as i64);
                Self([least.max(-under).min(Fixed::ZERO), most.min(under).max(Fixed::ZERO)])
            }
            Operator::Divide if low <= Fixed::ZERO && high >= Fixed::ZERO => {
                let largest = Fixed::from_raw((self.magnitude() as i64).saturating_mul(Fixed::SCALE));
                Self([-largest, largest])
            }
            Operator::Divide => self.around(right, |a, b| a * SCALE / b),
            Operator::Multiply => self.around(right, |a, b| a * b * (1.0 / SCALE)),
        }
    }
}

impl Floats {
    pub fn side(&self) -> Side<'_> {
        Side { values: Operand::Each(&self.lanes), range: self.range }
    }
}

impl Side<'_> {
    pub fn same(value: Fixed) -> Option<Self> {
        let range = Range([value; 2]);
        (range.magnitude() <= LARGEST).then_some(Self { values: Operand::Same(value.raw() as f64), range })
    }
}

#[inline(always)]
pub(super) fn to_raw(lane: f64) -> i64 {
    (lane + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

/// `trunc(n * factor(a, b))` is `n * a / b` cut toward zero, for a whole `n` with `|n * a| <= LARGEST`. The
/// factor is a hair too large: enough that a whole quotient is reached, and too little to reach the next.
fn factor(numerator: i64, denominator: i64) -> f64 {
    let ratio = numerator as f64 / denominator as f64;
    ratio.abs().next_up().copysign(ratio)
}

/// `a * b / divisor`, cut toward zero, if that is at most `LARGEST`. The fused operations recover what the
/// product's rounding lost, and the remainder says if the rounded quotient went past the true one.
#[inline(always)]
fn long_mul_div(a: f64, b: f64, divisor: f64) -> f64 {
    let product = a * b;
    let quotient = (product / divisor).round_ties_even();
    let remainder = (-quotient).mul_add(divisor, product) + a.mul_add(b, -product);
    let went_past = remainder * divisor * quotient < 0.0;
    let cut = quotient - if went_past { 1_f64.copysign(quotient) } else { 0.0 };
    if divisor == 0.0 { 0.0 } else { cut }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Unit {
    pub fn floats_of(&mut self, raw: &[i64]) -> Option<Floats> {
        let level = self.level;
        let (lanes, bits) = self.pool.lanes(raw.len(), |out| {
            let float = |raw: i64| f64::from_bits(SHIFT.to_bits().wrapping_add(raw as u64)) - SHIFT;
            // The sign in the lowest bit, and the size above it: all these together bound every lane.
            kernels::map_noting(
                level,
                out,
                raw,
                #[inline(always)]
                |raw| (float(raw), (raw << 1 ^ raw >> 63) as u64),
            )
        });
        let most = (bits >> 1) as i64;
        let range = Range([if bits & 1 == 1 { !most } else { 0 }, most].map(Fixed::from_raw));
        (range.magnitude() <= LARGEST).then_some(Floats { lanes, range })
    }

    fn measured(&self, lanes: Lanes<'static, f64>) -> Option<Floats> {
        let range = Range(kernels::extremes(self.level, &lanes).map(|it| Fixed::from_raw(it as i64)));
        (range.magnitude() <= LARGEST).then_some(Floats { lanes, range })
    }

    /// A range that is worked out may be far too wide, so the lanes themselves have the last word.
    fn within(&self, lanes: Lanes<'static, f64>, range: Range) -> Option<Floats> {
        if range.magnitude() <= LARGEST { Some(Floats { lanes, range }) } else { self.measured(lanes) }
    }

    pub fn float_apply(&mut self, operator: Operator, left: Side, right: Side) -> Option<Floats> {
        let (level, sides, range) =
            (self.level, [left.values, right.values], left.range.after(operator, right.range));
        let is_short =
            |factor: u64| left.range.magnitude().checked_mul(factor).is_some_and(|it| it <= LARGEST);
        let constant = right.range.0[0].raw();
        // By a constant, both are one multiplication with a ratio.
        let ratio = match (operator, right.values) {
            (Operator::Multiply, Operand::Same(_)) => Some((constant, Fixed::SCALE)),
            (Operator::Divide, Operand::Same(_)) if constant != 0 => Some((Fixed::SCALE, constant)),
            _ => None,
        };
        let ratio = ratio.filter(|&(above, below)| {
            let [above, below] = [above, below].map(i64::unsigned_abs);
            is_short(above) || is_short(above / greatest_common_divisor(above, below))
        });
        let mut is_long = false;
        let (lanes, ()) = self.pool.lanes(self.length, |out| {
            macro_rules! each {
                (|$a:pat_param, $b:pat_param| $result:expr) => {
                    kernels::zip(
                        level,
                        out,
                        sides,
                        #[inline(always)]
                        move |$a: f64, $b: f64| $result,
                    )
                };
            }
            match (operator, ratio) {
                (_, Some((above, below))) => {
                    let ratio = factor(above, below);
                    each!(|a, _| (a * ratio).trunc());
                }
                (Operator::Set, _) => each!(|_, b| b),
                (Operator::Add, _) => each!(|a, b| a + b),
                (Operator::Subtract, _) => each!(|a, b| a - b),
                (Operator::AtLeast, _) => each!(|a, b| if a > b { a } else { b }),
                (Operator::AtMost, _) => each!(|a, b| if a < b { a } else { b }),
                (Operator::Multiply, _) if is_short(right.range.magnitude()) => {
                    let ratio = factor(1, Fixed::SCALE);
                    each!(|a, b| (a * b * ratio).trunc());
                }
                // A rounded quotient of whole numbers this small never reaches the next whole number.
                (Operator::Divide, _) if is_short(Fixed::SCALE as u64) => {
                    each!(|a, b| if b == 0.0 { 0.0 } else { (a * SCALE / b).trunc() });
                }
                (Operator::Modulo, _) if matches!(right.values, Operand::Same(_)) && constant != 0 => {
                    let ratio = factor(1, constant);
                    each!(|a, b| a - (a * ratio).trunc() * b);
                }
                (Operator::Modulo, _) => each!(|a, b| if b == 0.0 { 0.0 } else { a - (a / b).trunc() * b }),
                (Operator::Multiply, _) => (is_long, ()) = (true, each!(|a, b| long_mul_div(a, b, SCALE))),
                (Operator::Divide, _) => (is_long, ()) = (true, each!(|a, b| long_mul_div(a, SCALE, b))),
            }
        });
        // A tight range lets the next operation take its short way.
        if is_long { self.measured(lanes) } else { self.within(lanes, range) }
    }

    /// Under the mask `right`, or with `add` the sum of both; elsewhere `left`.
    pub fn float_blend(&mut self, add: bool, left: Side, right: Side, mask: &Mask) -> Option<Floats> {
        let (level, sides) = (self.level, [left.values, right.values]);
        let blend = if add { kernels::blend::<true> } else { kernels::blend::<false> };
        let (lanes, ()) = self.pool.lanes(self.length, |out| blend(level, out, sides, mask));
        let changed = if add { left.range.after(Operator::Add, right.range) } else { right.range };
        self.within(lanes, left.range.join(changed))
    }

    pub fn float_unary(&mut self, unary: Unary, of: &Floats) -> Option<Floats> {
        let whole = factor(1, Fixed::SCALE);
        let range = match (unary, of.range.0) {
            (Unary::Abs, _) => Range([Fixed::ZERO, Fixed::from_raw(of.range.magnitude() as i64)]),
            (_, ends) => Range(ends.map(|end| unary.apply(end))),
        };
        match unary {
            Unary::Abs => self.float_map(of, range, f64::abs),
            Unary::Floor => self.float_map(
                of,
                range,
                #[inline(always)]
                |a| (a / SCALE).floor() * SCALE,
            ),
            Unary::Ceiling => self.float_map(
                of,
                range,
                #[inline(always)]
                |a| (a / SCALE).ceil() * SCALE,
            ),
            Unary::Round => self.float_map(
                of,
                range,
                #[inline(always)]
                move |a| ((a + (SCALE / 2.0).copysign(a)) * whole).trunc() * SCALE,
            ),
            // The root of a whole number this small is rounded to a whole one only if it is that.
            Unary::Sqrt if of.range.magnitude() <= LARGEST / Fixed::SCALE as u64 => self.float_map(
                of,
                range,
                #[inline(always)]
                |a| if a > 0.0 { (a * SCALE).sqrt().trunc() } else { 0.0 },
            ),
            Unary::Sqrt | Unary::Pow(_) => None,
        }
    }

    pub fn float_trunc(&mut self, of: &Floats) -> Option<Floats> {
        let whole = factor(1, Fixed::SCALE);
        self.float_map(
            of,
            Range(of.range.0.map(Fixed::trunc)),
            #[inline(always)]
            move |a| (a * whole).trunc() * SCALE,
        )
    }

    #[inline(always)]
    fn float_map(&mut self, of: &Floats, range: Range, each: impl Fn(f64) -> f64) -> Option<Floats> {
        let level = self.level;
        let (lanes, ()) = self.pool.lanes(self.length, |out| kernels::map(level, out, &of.lanes, each));
        self.within(lanes, range)
    }
}
