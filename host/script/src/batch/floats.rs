//! When fixed-point arithmetic in floating-point lanes is exact.
//!
//! A lane holds a number's raw value, which is a whole number. Vector units multiply and divide those far
//! faster as `f64` than as `i64`. A kernel that is chosen here gives the very result that [`Fixed`] does, as
//! long as that result is in a [`Range`] that fits.

#![allow(clippy::float_arithmetic, reason = "every result is proved exact, and is tested against `Fixed`")]

use std::rc::Rc;

use bsm_content::ir::{Operator, Unary};
use bsm_core::Fixed;

use super::kernels;
use super::lanes::Buffer;
use super::numbers::Unit;
use super::tape::Kernel;

/// No lane is larger. It leaves three of a float's 53 bits for rounding errors to fall into.
const LARGEST: f64 = (1_u64 << 50) as f64;
const SCALE: f64 = Fixed::SCALE as f64;
/// Added to a whole number under 2^51, this leaves that number in the low bits of the float.
const SHIFT: f64 = (3_u64 << 51) as f64;

/// Every lane lies within it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range(pub [f64; 2]);

#[derive(Clone, Debug)]
pub(super) struct Floats {
    pub lanes: Rc<Buffer>,
    pub range: Range,
}

// There is no NaN here, and the standard `min` and `max` take time to look for one.
fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Range {
    /// Of numbers that are not floats.
    pub const WIDE: Self = Self([i64::MIN as f64, i64::MAX as f64]);

    #[inline]
    pub fn of(value: Fixed) -> Option<Self> {
        Self([value.raw() as f64; 2]).fitting()
    }

    #[inline]
    pub fn fitting(self) -> Option<Self> {
        (self.magnitude() <= LARGEST).then_some(self)
    }

    #[inline]
    pub fn magnitude(self) -> f64 {
        max(-self.0[0], self.0[1])
    }

    pub fn ends(self) -> [Fixed; 2] {
        self.0.map(|end| Fixed::from_raw(end as i64))
    }

    /// For a function that never falls.
    pub fn map(self, each: impl Fn(Fixed) -> Fixed) -> Self {
        Self(self.ends().map(|end| each(end).raw() as f64))
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self([min(self.0[0], other.0[0]), max(self.0[1], other.0[1])])
    }

    /// With room for rounding, and for the cut toward zero.
    #[inline]
    fn times(self, [low, high]: [f64; 2]) -> Self {
        let [a, b, c, d] = [self.0[0] * low, self.0[0] * high, self.0[1] * low, self.0[1] * high];
        Self([min(min(a, b), min(c, d)) - 2.0, max(max(a, b), max(c, d)) + 2.0])
    }

    #[inline(always)]
    pub fn after(self, operator: Operator, right: Self) -> Self {
        let ([least, most], [low, high]) = (self.0, right.0);
        match operator {
            Operator::Set => right,
            Operator::Add => Self([least + low, most + high]),
            Operator::Subtract => Self([least - high, most - low]),
            Operator::AtLeast => Self([max(least, low), max(most, high)]),
            Operator::AtMost => Self([min(least, low), min(most, high)]),
            Operator::Modulo => {
                Self([min(max(least, -right.magnitude()), 0.0), max(min(most, right.magnitude()), 0.0)])
            }
            Operator::Divide if low < 1.0 && high > -1.0 => self.times([-SCALE, SCALE]),
            Operator::Divide => self.times([SCALE / low, SCALE / high]),
            Operator::Multiply => self.times([low * (1.0 / SCALE), high * (1.0 / SCALE)]),
        }
    }

    /// Whether no lane passes `LARGEST` when multiplied by so much.
    #[inline]
    fn is_short(self, by: f64) -> bool {
        self.magnitude() * by < LARGEST
    }
}

impl Kernel {
    /// With the constant that it takes, where the right side is one. [`Operator::Set`] needs no kernel.
    #[inline(always)]
    pub fn of(operator: Operator, [left, right]: [Range; 2], is_constant: bool) -> (Self, f64) {
        let by = right.0[0];
        let (above, below) = if operator == Operator::Divide { (SCALE, by) } else { (by, SCALE) };
        let kernel = match (operator, is_constant && by != 0.0) {
            (Operator::Set, _) => unreachable!("its result is its right side"),
            (Operator::Add, _) => Self::Add,
            (Operator::Subtract, _) => Self::Subtract,
            (Operator::AtLeast, _) => Self::AtLeast,
            (Operator::AtMost, _) => Self::AtMost,
            (Operator::Multiply | Operator::Divide, true)
                if left.is_short(above.abs()) || left.is_short(reduced(above, below)) =>
            {
                return (Self::Scale, factor(above, below));
            }
            (Operator::Multiply, _) if left.is_short(right.magnitude()) => Self::Multiply,
            (Operator::Multiply, _) => Self::LongMultiply,
            // A rounded quotient of whole numbers this small never reaches the next whole number.
            (Operator::Divide, _) if left.is_short(SCALE) => Self::Divide,
            (Operator::Divide, _) => Self::LongDivide,
            (Operator::Modulo, true) => Self::ModuloBy,
            (Operator::Modulo, false) => Self::Modulo,
        };
        (kernel, by)
    }

    pub fn is_long(self) -> bool {
        matches!(self, Self::LongMultiply | Self::LongDivide)
    }

    pub fn of_unary(unary: Unary, of: Range) -> Option<(Self, Range)> {
        let kernel = match unary {
            Unary::Abs => return Some((Self::Abs, Range([0.0, of.magnitude()]))),
            Unary::Floor => Self::Floor,
            Unary::Ceiling => Self::Ceiling,
            Unary::Round => Self::Round,
            // The root of a whole number this small is rounded to a whole one only if it is that.
            Unary::Sqrt if of.is_short(SCALE) => Self::Sqrt,
            Unary::Sqrt | Unary::Pow(_) => return None,
        };
        Some((kernel, of.map(|end| unary.apply(end)).fitting()?))
    }
}

#[inline(always)]
pub(super) fn to_raw(lane: f64) -> i64 {
    (lane + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

/// `trunc(n * factor(a, b))` is `n * a / b` cut toward zero, for a whole `n` with `|n * a| <= LARGEST`. The
/// factor is a hair too large: enough that a whole quotient is reached, and too little to reach the next.
#[inline(always)]
pub(super) const fn factor(numerator: f64, denominator: f64) -> f64 {
    f64::from_bits((numerator / denominator).to_bits() + 1)
}

/// The size of a fraction's numerator in its lowest terms.
fn reduced(numerator: f64, denominator: f64) -> f64 {
    let (mut divisor, mut rest) = (numerator.abs() as u64, denominator.abs() as u64);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    numerator.abs() / divisor as f64
}

impl Unit {
    pub fn floats_of(&mut self, raw: &[i64]) -> Option<Floats> {
        let level = self.level;
        let (lanes, bits) = self.pool.filled(raw.len(), |out| {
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
        let range = Range([if bits & 1 == 1 { !most } else { 0 }, most].map(|end| end as f64)).fitting()?;
        Some(Floats { lanes, range })
    }

    /// A range that is worked out may be far too wide, so the lanes themselves have the last word.
    pub fn measured(&self, lanes: &Buffer) -> Range {
        Range(kernels::extremes(self.level, &lanes.lanes()[..self.length]))
    }
}
