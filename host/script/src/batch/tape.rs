//! Arithmetic that is written down first, and then done on a block of lanes at a time while that is in registers.
//!
//! It is a stack machine on whole numbers in floats. `floats` says when each kernel is exact.

#![allow(clippy::float_arithmetic, reason = "every result is proved exact, and is tested against `Fixed`")]

use std::rc::Rc;

use bsm_core::Fixed;
use bsm_world::{CHUNK, Mask};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::floats::factor;
use super::lanes::{Buffer, WORD};

/// How many values may wait under the running one.
pub(super) const DEPTH: usize = 3;

const SCALE: f64 = Fixed::SCALE as f64;
/// In a block. Their operations overlap, and share the cost of finding the kernel.
const VECTORS: usize = 8;
/// The bit of each lane.
const BITS: [u64; WORD] = {
    let (mut bits, mut lane) = ([0; WORD], 0);
    while lane < WORD {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The running value is its left side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kernel {
    /// Puts the running value on the stack, and begins another.
    Begin,
    Add,
    Subtract,
    SubtractFrom,
    AtLeast,
    AtMost,
    Multiply,
    Divide,
    DivideInto,
    Modulo,
    /// Its right side is the [`factor`] that stands for a constant.
    Scale,
    /// Its right side is a constant.
    ModuloBy,
    LongMultiply,
    LongDivide,
    /// Outside the instruction's mask, these four give their left side, or mirrored their right.
    AddUnder,
    AddToUnder,
    SetUnder,
    KeepUnder,
    Abs,
    Floor,
    Ceiling,
    Round,
    Trunc,
    Sqrt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Constant,
    Held,
    Stack,
}

/// It is flat and needs no dropping, so that writing one is a few plain stores.
#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub kernel: Kernel,
    /// Of the right side.
    pub source: Source,
    pub constant: f64,
    /// Positions in the tape's lists.
    pub held: usize,
    pub mask: usize,
}

#[derive(Debug, Default)]
pub(super) struct Tape {
    pub instructions: Vec<Instruction>,
    pub held: Vec<Rc<Buffer>>,
    pub masks: Vec<Mask>,
    /// Made at first use.
    stack: Option<Box<Stack>>,
}

/// How much a tape held at some time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Holdings {
    pub buffers: usize,
    masks: usize,
}

#[derive(Debug)]
#[repr(align(64))]
struct Stack([[f64; WORD]; DEPTH]);

impl Kernel {
    /// The same with its sides swapped.
    #[inline]
    pub fn mirrored(self) -> Option<Self> {
        match self {
            Self::Add | Self::AtLeast | Self::AtMost | Self::Multiply => Some(self),
            Self::Subtract => Some(Self::SubtractFrom),
            Self::Divide => Some(Self::DivideInto),
            Self::AddUnder => Some(Self::AddToUnder),
            Self::SetUnder => Some(Self::KeepUnder),
            _ => None,
        }
    }
}

impl Tape {
    #[inline]
    pub fn holdings(&self) -> Holdings {
        Holdings { buffers: self.held.len(), masks: self.masks.len() }
    }

    /// Lets go of what it has taken since.
    #[inline]
    pub fn release(&mut self, since: Holdings) {
        self.held.truncate(since.buffers);
        self.masks.truncate(since.masks);
    }

    /// Runs the instructions from a [`Kernel::Begin`] on, and takes them off.
    pub fn run(&mut self, level: Level, start: usize, out: &mut [f64]) {
        dispatch!(level, simd => run(simd, self, start, out));
        self.instructions.truncate(start);
    }
}

/// Written out, since a loop that is not unrolled would keep the vectors in memory.
macro_rules! for_vectors {
    ($at:ident => $each:expr) => {
        for_vectors!($at => $each; 0 1 2 3 4 5 6 7)
    };
    ($at:ident => $each:expr; $($position:literal)*) => {
        [$({
            let $at: usize = $position;
            $each
        }),*]
    };
}

#[inline(always)]
fn run<S: Simd>(
    simd: S,
    Tape { instructions, held, masks, stack }: &mut Tape,
    start: usize,
    out: &mut [f64],
) {
    let Some((first, rest)) = instructions[start..].split_first() else { return };
    let (width, stack) =
        (S::f64s::LEN, &mut **stack.get_or_insert_with(|| Box::new(Stack([[0.0; WORD]; _]))));
    let (held, masks, length) = (&held[..], &masks[..], VECTORS * width);
    for (out, lane) in out.chunks_exact_mut(length).zip((0..CHUNK).step_by(length)) {
        let lanes_of =
            |it: &Instruction| &held[it.held].lanes::<f64>()[lane % CHUNK / length * length..][..length];
        let mut running = match first.source {
            Source::Held => for_vectors!(at => lanes_of(first).vector(simd, at)),
            _ => for_vectors!(at => first.constant.vector(simd, at)),
        };
        let mut depth = 0;
        for instruction in rest {
            if instruction.kernel == Kernel::Begin {
                for_vectors!(at => running[at].store_slice(&mut stack.0[depth][at * width..][..width]));
                depth += 1;
            }
            let right = match instruction.source {
                Source::Constant => {
                    running = step(simd, instruction, running, instruction.constant, (masks, lane));
                    continue;
                }
                Source::Held => lanes_of(instruction),
                Source::Stack => {
                    depth -= 1;
                    &stack.0[depth][..length]
                }
            };
            running = step(simd, instruction, running, right, (masks, lane));
        }
        for_vectors!(at => running[at].store_slice(&mut out[at * width..][..width]));
    }
}

/// A block of the right side, which is fetched a vector at a time to spare registers.
trait Vectors: Copy {
    fn vector<S: Simd>(self, simd: S, at: usize) -> S::f64s;
}

impl Vectors for f64 {
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S, _: usize) -> S::f64s {
        S::f64s::splat(simd, self)
    }
}

impl Vectors for &[f64] {
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S, at: usize) -> S::f64s {
        S::f64s::from_slice(simd, &self[at * S::f64s::LEN..][..S::f64s::LEN])
    }
}

#[inline(always)]
fn step<S: Simd>(
    simd: S,
    instruction: &Instruction,
    running: [S::f64s; VECTORS],
    right: impl Vectors,
    (masks, lane): (&[Mask], usize),
) -> [S::f64s; VECTORS] {
    let (zero, scale) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, SCALE));
    let whole = const { factor(1.0, SCALE) };
    macro_rules! each {
        (|$a:ident| $result:expr) => {
            for_vectors!(at => { let $a = running[at]; $result })
        };
        (|$a:ident, $b:ident| $result:expr) => {
            for_vectors!(at => { let ($a, $b) = (running[at], right.vector(simd, at)); $result })
        };
        (|$a:ident, $b:ident, $mask:ident| $result:expr) => {{
            let bits = S::u64s::splat(simd, masks[instruction.mask].0[lane % CHUNK / WORD] >> (lane % WORD));
            for_vectors!(at => {
                let bit = S::u64s::from_slice(simd, &BITS[at * S::u64s::LEN..][..S::u64s::LEN]);
                let ($a, $b, $mask) = (running[at], right.vector(simd, at), (bits & bit).simd_eq(bit));
                $result
            })
        }};
    }
    match instruction.kernel {
        Kernel::Begin => for_vectors!(at => right.vector(simd, at)),
        Kernel::Add => each!(|a, b| a + b),
        Kernel::Subtract => each!(|a, b| a - b),
        Kernel::SubtractFrom => each!(|a, b| b - a),
        Kernel::AtLeast => each!(|a, b| a.max(b)),
        Kernel::AtMost => each!(|a, b| a.min(b)),
        Kernel::Multiply => each!(|a, b| (a * b * whole).trunc()),
        Kernel::Divide => each!(|a, b| b.simd_eq(zero).select(zero, (a * scale / b).trunc())),
        Kernel::DivideInto => each!(|b, a| b.simd_eq(zero).select(zero, (a * scale / b).trunc())),
        Kernel::Modulo => each!(|a, b| b.simd_eq(zero).select(zero, a - (a / b).trunc() * b)),
        Kernel::Scale => each!(|a, ratio| (a * ratio).trunc()),
        Kernel::ModuloBy => {
            let ratio = factor(1.0, instruction.constant);
            each!(|a, b| a - (a * ratio).trunc() * b)
        }
        Kernel::LongMultiply => each!(|a, b| long_mul_div(simd, a, b, scale)),
        Kernel::LongDivide => each!(|a, b| long_mul_div(simd, a, scale, b)),
        Kernel::AddUnder => each!(|a, b, mask| a + mask.select(b, zero)),
        Kernel::AddToUnder => each!(|b, a, mask| a + mask.select(b, zero)),
        Kernel::SetUnder => each!(|a, b, mask| mask.select(b, a)),
        Kernel::KeepUnder => each!(|b, a, mask| mask.select(b, a)),
        Kernel::Abs => each!(|a| a.abs()),
        Kernel::Floor => each!(|a| (a / scale).floor() * scale),
        Kernel::Ceiling => each!(|a| (a / scale).ceil() * scale),
        Kernel::Round => each!(|a| ((a + (scale * 0.5).copysign(a)) * whole).trunc() * scale),
        Kernel::Trunc => each!(|a| (a * whole).trunc() * scale),
        Kernel::Sqrt => each!(|a| (a.max(zero) * scale).sqrt().trunc()),
    }
}

/// `a * b / divisor`, cut toward zero. The fused operations recover what the product's rounding lost, and the
/// remainder says if the rounded quotient went past the true one.
#[inline(always)]
fn long_mul_div<S: Simd>(simd: S, a: S::f64s, b: S::f64s, divisor: S::f64s) -> S::f64s {
    let (product, zero) = (a * b, S::f64s::splat(simd, 0.0));
    let quotient = (product / divisor).round_ties_even();
    let remainder = (-quotient).mul_add_precise(divisor, product) + a.mul_add_precise(b, -product);
    let went_past = (remainder * divisor * quotient).simd_lt(zero);
    let cut = quotient - went_past.select(S::f64s::splat(simd, 1.0).copysign(quotient), zero);
    divisor.simd_eq(zero).select(zero, cut)
}
