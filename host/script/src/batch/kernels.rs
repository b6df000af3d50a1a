//! The loops over lanes. Each is compiled for several instruction sets, and `level` picks one.

use bsm_content::ir::Comparison;
use bsm_world::Mask;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8, i32x16, i64x8, u8x64};

use super::lanes::WORD;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand<'a, T> {
    Same(T),
    Each(&'a [T]),
}

#[inline(always)]
pub(super) fn map<T: Copy, U>(level: Level, out: &mut [U], input: &[T], each: impl Fn(T) -> U) {
    dispatch!(level, _ => map_lanes(out, input, each));
}

#[inline(always)]
fn map_lanes<T: Copy, U>(out: &mut [U], input: &[T], each: impl Fn(T) -> U) {
    for (out, &value) in out.iter_mut().zip(input) {
        *out = each(value);
    }
}

/// Maps each lane to a value and some bits, and gives all those bits together.
#[inline(always)]
pub(super) fn map_noting<T: Copy, U>(
    level: Level,
    out: &mut [U],
    input: &[T],
    each: impl Fn(T) -> (U, u64),
) -> u64 {
    dispatch!(level, _ => {
        let mut noted = 0;
        for (out, &value) in out.iter_mut().zip(input) {
            let bits;
            (*out, bits) = each(value);
            noted |= bits;
        }
        noted
    })
}

/// The least and the greatest.
pub(super) fn extremes(level: Level, values: &[f64]) -> [f64; 2] {
    dispatch!(level, simd => {
        // Several of each, so that no step waits for the one before.
        let [mut least, mut most] = [[f64x8::splat(simd, values[0]); 2]; 2];
        for pair in values.as_chunks::<8>().0.as_chunks::<2>().0 {
            for half in 0..2 {
                let lanes = f64x8::load_array_ref(simd, &pair[half]);
                (least[half], most[half]) = (least[half].min(lanes), most[half].max(lanes));
            }
        }
        [least[0].min(least[1]).reduce_min(), most[0].max(most[1]).reduce_max()]
    })
}

/// Gives a word of lanes as vectors, so that a loop is compiled apart for each kind of operand.
trait Words<T>: Copy {
    type Word: Copy;

    fn word(self, index: usize) -> Self::Word;
    fn vector<S: Simd, V: SimdBase<S, Element = T>>(simd: S, word: Self::Word, at: usize) -> V;
}

#[derive(Clone, Copy)]
struct Splat<T>(T);

impl<T: Copy> Words<T> for Splat<T> {
    type Word = T;

    #[inline(always)]
    fn word(self, _: usize) -> T {
        self.0
    }

    #[inline(always)]
    fn vector<S: Simd, V: SimdBase<S, Element = T>>(simd: S, word: T, _: usize) -> V {
        V::splat(simd, word)
    }
}

impl<'a, T> Words<T> for &'a [T] {
    type Word = &'a [T; WORD];

    #[inline(always)]
    fn word(self, index: usize) -> Self::Word {
        &self.as_chunks().0[index]
    }

    #[inline(always)]
    fn vector<S: Simd, V: SimdBase<S, Element = T>>(simd: S, word: Self::Word, at: usize) -> V {
        V::from_slice(simd, &word[at..at + V::LEN])
    }
}

macro_rules! as_words {
    ($operand:ident => $body:expr) => {
        match $operand {
            Operand::Same(value) => {
                let $operand = Splat(value);
                $body
            }
            Operand::Each($operand) => $body,
        }
    };
}

/// A type of lane that vectors compare.
pub(super) trait Compared: Copy {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
}

impl Compared for u8 {
    type Vector<S: Simd> = u8x64<S>;
}

impl Compared for i32 {
    type Vector<S: Simd> = i32x16<S>;
}

impl Compared for i64 {
    type Vector<S: Simd> = i64x8<S>;
}

impl Compared for f64 {
    type Vector<S: Simd> = f64x8<S>;
}

/// Takes the lanes where the comparison fails out of the mask.
pub(super) fn keep<T: Compared>(
    level: Level,
    mask: &mut Mask,
    left: &[T],
    comparison: Comparison,
    right: Operand<T>,
) {
    #[inline(always)]
    fn run<S: Simd, T: Compared, R: Words<T>>(
        simd: S,
        mask: &mut Mask,
        (left, right): (&[T], R),
        flip: u64,
        test: impl Fn(T::Vector<S>, T::Vector<S>) -> u64,
    ) {
        let length = <T::Vector<S>>::LEN;
        for (index, (left, kept)) in left.as_chunks::<WORD>().0.iter().zip(&mut mask.0).enumerate() {
            let (right, mut bits) = (right.word(index), 0);
            for at in (0..WORD / length).map(|vector| vector * length) {
                bits |= test(<&[T]>::vector(simd, left, at), R::vector(simd, right, at)) << at;
            }
            *kept &= bits ^ flip;
        }
    }
    use Comparison::*;
    let flip = if matches!(comparison, NotEqual | LessOrEqual | GreaterOrEqual) { u64::MAX } else { 0 };
    as_words!(right => dispatch!(level, simd => match comparison {
        Equal | NotEqual => run(simd, mask, (left, right), flip, #[inline(always)] |a, b| a.simd_eq(b).to_bitmask()),
        Greater | LessOrEqual => run(simd, mask, (left, right), flip, #[inline(always)] |a, b| a.simd_gt(b).to_bitmask()),
        Less | GreaterOrEqual => run(simd, mask, (left, right), flip, #[inline(always)] |a, b| a.simd_lt(b).to_bitmask()),
    }));
}
