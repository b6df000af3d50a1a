//! A number for each lane, in whichever form is cheapest.

use std::cell::RefCell;

use bsm_content::ir::Comparison;
use bsm_core::Fixed;
use bsm_world::Mask;
use fearless_simd::Level;

use super::floats::{Floats, Range, to_raw};
use super::kernels::{self, Operand};
use super::lanes::{Lanes, Pool};
use super::tape::{Holdings, Tape};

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
    pub tape: Tape,
    /// Lanes in the current batch.
    pub length: usize,
}

thread_local! {
    /// The room of a unit, between passes. It stays with its thread, so its buffers need no atomic count.
    static RESTING: RefCell<(Pool, Tape)> = RefCell::default();
}

impl Drop for Unit {
    fn drop(&mut self) {
        // A pass that was stopped leaves its last formula behind.
        self.tape.instructions.clear();
        self.tape.release(Holdings::default());
        RESTING.set((std::mem::take(&mut self.pool), std::mem::take(&mut self.tape)));
    }
}

impl Numbers<'_> {
    pub const ZERO: Self = Self::Same(Fixed::ZERO);

    #[inline]
    pub fn at(&self, lane: usize) -> Fixed {
        match self {
            Self::Same(value) => *value,
            Self::Raw(lanes) => Fixed::from_raw(lanes[lane]),
            Self::Floats(floats) => Fixed::from_raw(to_raw(floats.lanes.lanes()[lane])),
        }
    }

    pub fn store(&self, level: Level, out: &mut [i64]) {
        match self {
            Self::Same(value) => out.fill(value.raw()),
            Self::Raw(raw) => out.copy_from_slice(raw),
            Self::Floats(floats) => kernels::map(level, out, floats.lanes.lanes(), to_raw),
        }
    }

    /// `None` unless they are floats, or could be.
    #[inline]
    pub fn range(&self) -> Option<Range> {
        match self {
            Self::Same(value) => Range::of(*value),
            Self::Raw(_) => None,
            Self::Floats(floats) => Some(floats.range),
        }
    }
}

impl Unit {
    pub fn new(level: Level) -> Self {
        let (pool, tape) = RESTING.take();
        Self { level, pool, tape, length: 0 }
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

    /// Takes the lanes where the comparison fails out of the mask.
    pub fn keep(&mut self, mask: &mut Mask, left: &Numbers, comparison: Comparison, right: &Numbers) {
        match (left, right) {
            (Numbers::Same(left), Numbers::Same(right)) if comparison.holds(left, right) => {}
            (Numbers::Same(_), Numbers::Same(_)) => *mask = Mask::NONE,
            (Numbers::Same(_), _) => self.keep(mask, right, comparison.mirrored(), left),
            (Numbers::Floats(left), Numbers::Floats(right)) => {
                kernels::keep(
                    self.level,
                    mask,
                    &left.lanes.lanes::<f64>()[..self.length],
                    comparison,
                    Operand::Each(right.lanes.lanes()),
                );
            }
            // Rounding a larger one leaves it beyond every lane.
            (Numbers::Floats(left), Numbers::Same(right)) => {
                kernels::keep(
                    self.level,
                    mask,
                    &left.lanes.lanes()[..self.length],
                    comparison,
                    Operand::Same(right.raw() as f64),
                );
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
