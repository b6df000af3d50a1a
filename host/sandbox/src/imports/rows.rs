//! The rows that a guest names, as spans.

use std::ops::Range;

use bsm_world::{CHUNK, Mask, Row, RowMask};

use super::Span;
use crate::fault::{Fault, Outcome};

/// In the mask of one chunk.
const WORDS: usize = CHUNK / 64;
const FEWEST_IN_A_PASS: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows<'a> {
    spans: &'a [Span],
    len: u64,
}

impl Span {
    /// Wide, because a guest's span may run past the last row that there can be.
    fn range(self) -> Range<u64> {
        self.first.into()..u64::from(self.first) + u64::from(self.count)
    }

    /// Joins neighbours.
    pub fn covering(rows: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut spans = Vec::<Self>::new();
        for span in rows {
            match spans.last_mut() {
                Some(last) if last.range().end == span.range().start => last.count += span.count,
                _ => spans.push(span),
            }
        }
        spans
    }

    /// Finds the runs of a mask a word at a time, and looks no further than the last of its `count` rows.
    pub fn of_mask(mask: &RowMask, mut count: u32) -> Vec<Self> {
        let is_needed = |word: &u64| {
            let before = count;
            count -= word.count_ones();
            before > 0
        };
        let words = mask.0.iter().flat_map(|chunk| chunk.0).take_while(is_needed).enumerate();
        Self::covering(words.flat_map(|(index, mut word)| {
            std::iter::from_fn(move || {
                let first = (word != 0).then(|| word.trailing_zeros())?;
                let count = (word >> first).trailing_ones();
                word &= u64::MAX.unbounded_shl(first + count);
                Some(Self { first: index as Row * 64 + first, count })
            })
        }))
    }
}

impl<'a> Rows<'a> {
    pub fn new(spans: &'a [Span]) -> Self {
        Self { spans, len: spans.iter().map(|span| u64::from(span.count)).sum() }
    }

    pub fn len(self) -> u64 {
        self.len
    }

    pub fn iter(self) -> impl Iterator<Item = Row> + 'a {
        self.spans.iter().flat_map(|span| span.range().map(|row| row as Row))
    }

    /// The rows in stretches that lie within one block of `size`: the block, and the places in it.
    fn stretches(self, size: u64) -> impl Iterator<Item = (usize, Range<usize>)> + 'a {
        self.spans.iter().filter(|span| span.count > 0).flat_map(move |span| {
            let Range { start, end } = span.range();
            (start / size..end.div_ceil(size)).map(move |block| {
                let place = |row: u64| row.saturating_sub(block * size).min(size) as usize;
                (block as usize, place(start)..place(end))
            })
        })
    }

    pub fn chunks(self) -> impl Iterator<Item = (usize, Range<usize>)> + 'a {
        self.stretches(CHUNK as u64)
    }

    /// The rows as bits: each word of a mask that they touch, and their bits in it.
    fn words(self) -> impl Iterator<Item = (usize, u64)> + 'a {
        self.stretches(64).map(|(word, bits)| (word, u64::MAX >> (64 - bits.len()) << bits.start))
    }

    pub fn first_missing(self, existing: &RowMask) -> Option<u64> {
        self.words().find_map(|(word, bits)| {
            let missing = bits & !existing.0.get(word / WORDS).map_or(0, |chunk| chunk.0[word % WORDS]);
            (missing != 0).then(|| word as u64 * 64 + u64::from(missing.trailing_zeros()))
        })
    }

    /// The same rows as a mask, where that keeps their order and a pass over it is worth setting up.
    pub fn as_mask(self) -> Option<RowMask> {
        let chunks = self.spans.iter().rfind(|span| span.count > 0)?.range().end.div_ceil(CHUNK as u64);
        let ascending = || self.spans.is_sorted_by(|a, b| a.range().end <= b.range().start);
        (self.len >= chunks.max(FEWEST_IN_A_PASS) && ascending()).then(|| {
            let mut mask = RowMask(vec![Mask::NONE; chunks as usize]);
            self.words().for_each(|(word, bits)| mask.0[word / WORDS].0[word % WORDS] |= bits);
            mask
        })
    }

    /// Checks that a list has one item for each row.
    pub fn go_with<T>(self, items: &[T]) -> Outcome {
        if items.len() as u64 == self.len {
            return Ok(());
        }
        Err(Fault::BadArgument(format!("it passed {} values for {} rows", items.len(), self.len)))
    }

    /// Each row with its item.
    pub fn with<T>(self, items: Vec<T>) -> Outcome<impl Iterator<Item = (Row, T)>> {
        self.go_with(&items)?;
        Ok(self.iter().zip(items))
    }
}
