//! Sets of rows as bits.

use std::ops::{BitAnd, BitOr, Sub};

use crate::{CHUNK, Row};

/// One bit for each row of a chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mask(pub [u64; CHUNK / 64]);

impl Mask {
    pub const NONE: Self = Self([0; CHUNK / 64]);

    pub const ALL: Self = Self([u64::MAX; CHUNK / 64]);

    /// The lanes under `count`.
    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|word| !u64::MAX.unbounded_shl(count.saturating_sub(word * 64) as u32)))
    }

    /// One past the last lane.
    pub fn end(&self) -> usize {
        let last = self.0.iter().rposition(|&word| word != 0);
        last.map_or(0, |word| (word + 1) * 64 - self.0[word].leading_zeros() as usize)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn contains(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, lane: usize, on: bool) {
        self.0[lane / 64] = self.0[lane / 64] & !(1 << (lane % 64)) | u64::from(on) << (lane % 64);
    }

    /// In ascending order.
    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.0.iter().enumerate().flat_map(|(index, &word)| Bits(word).map(move |bit| index * 64 + bit))
    }

    /// The lanes that pass `test`, which sees them in ascending order.
    #[inline]
    pub fn filter(&self, mut test: impl FnMut(usize) -> bool) -> Self {
        let mut passing = Self::NONE;
        for (index, (&word, out)) in self.0.iter().zip(&mut passing.0).enumerate() {
            *out = Bits(word).fold(0, |bits, bit| bits | u64::from(test(index * 64 + bit)) << bit);
        }
        passing
    }

    #[inline]
    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| join(self.0[index], other.0[index])))
    }
}

#[derive(Clone)]
struct Bits(u64);

impl Iterator for Bits {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let bit = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(bit)
    }
}

impl BitAnd for Mask {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

impl BitOr for Mask {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
}

impl Sub for Mask {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

/// A set of rows of one table: a [`Mask`] for each chunk.
#[derive(Clone, Debug, Default)]
pub struct RowMask(pub Vec<Mask>);

impl RowMask {
    #[inline]
    pub fn contains(&self, row: Row) -> bool {
        self.0.get(row as usize / CHUNK).is_some_and(|mask| mask.contains(row as usize % CHUNK))
    }

    #[inline]
    pub fn set(&mut self, row: Row, on: bool) {
        let chunk = row as usize / CHUNK;
        if chunk >= self.0.len() {
            self.0.resize(chunk + 1, Mask::NONE);
        }
        self.0[chunk].set(row as usize % CHUNK, on);
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Mask::count).sum()
    }

    /// One past the last row.
    pub fn end(&self) -> usize {
        self.0
            .iter()
            .rposition(|mask| !mask.is_empty())
            .map_or(0, |chunk| chunk * CHUNK + self.0[chunk].end())
    }

    pub fn chunk(&self, index: usize) -> Mask {
        self.0.get(index).copied().unwrap_or_default()
    }

    /// The chunks that hold any row, with their positions.
    #[inline]
    pub fn chunks(&self) -> impl Iterator<Item = (usize, &Mask)> + Clone {
        self.0.iter().enumerate().filter(|(_, mask)| !mask.is_empty())
    }

    /// In ascending order.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = Row> + Clone + '_ {
        self.chunks().flat_map(|(chunk, mask)| mask.lanes().map(move |lane| (chunk * CHUNK + lane) as Row))
    }
}

impl FromIterator<Row> for RowMask {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        let mut mask = Self::default();
        rows.into_iter().for_each(|row| mask.set(row, true));
        mask
    }
}
