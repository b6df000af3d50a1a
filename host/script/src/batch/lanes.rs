//! One value for each row of a batch, in buffers that are used over and over while they are in cache.

use std::ops::Deref;
use std::rc::Rc;

use bsm_world::CHUNK;
use bytemuck::Pod;

/// A batch has a whole number of words of lanes, so that no loop has a tail.
pub(super) const WORD: usize = 64;

#[derive(Debug)]
#[repr(align(64))]
pub(super) struct Buffer([u64; CHUNK]);

impl Buffer {
    #[inline(always)]
    pub fn lanes<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Lanes<'a, T> {
    Borrowed(&'a [T]),
    /// With its number of lanes.
    Pooled(Rc<Buffer>, usize),
}

impl<T: Pod> Deref for Lanes<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(lanes) => lanes,
            Self::Pooled(buffer, length) => &buffer.lanes()[..*length],
        }
    }
}

impl<'a, T: Pod> Lanes<'a, T> {
    /// As another type of the same size.
    pub fn cast<U: Pod>(self) -> Lanes<'a, U> {
        match self {
            Self::Borrowed(lanes) => Lanes::Borrowed(bytemuck::cast_slice(lanes)),
            Self::Pooled(buffer, length) => Lanes::Pooled(buffer, length),
        }
    }
}

/// A buffer is free when only the pool holds it. The one used last is at the end, and is tried first.
#[derive(Debug, Default)]
pub(super) struct Pool(Vec<Rc<Buffer>>);

impl Pool {
    /// `fill` must write every lane: they hold whatever was there before.
    #[inline]
    pub fn lanes<T: Pod, R>(
        &mut self,
        length: usize,
        fill: impl FnOnce(&mut [T]) -> R,
    ) -> (Lanes<'static, T>, R) {
        let (buffer, result) = self.filled(length, fill);
        (Lanes::Pooled(buffer, length), result)
    }

    #[inline]
    pub fn filled<T: Pod, R>(&mut self, length: usize, fill: impl FnOnce(&mut [T]) -> R) -> (Rc<Buffer>, R) {
        let mut buffer = self.take();
        let cells = &mut Rc::get_mut(&mut buffer).expect("nobody else holds a free buffer").0;
        let result = fill(&mut bytemuck::cast_slice_mut(cells)[..length]);
        self.0.push(buffer.clone());
        (buffer, result)
    }

    fn take(&mut self) -> Rc<Buffer> {
        match self.0.iter().rposition(|buffer| Rc::strong_count(buffer) == 1) {
            Some(free) => self.0.remove(free),
            None => Self::allocate(),
        }
    }

    /// Kept apart so that no other stack frame has room for a buffer.
    #[cold]
    #[inline(never)]
    fn allocate() -> Rc<Buffer> {
        Rc::new(Buffer([0; CHUNK]))
    }
}
