//! One row, and many.

use std::fmt::Debug;
use std::marker::PhantomData;

use crate::Draw;
use crate::wit::types::Span;
use crate::wit::{context, tables};

/// Rows in one of [`Rows::chunks`]: few enough that several columns stay in the processor's cache.
const CHUNK: u32 = 2_048;

/// A row of a table, or a record of a content type. [`bindings!`](crate::bindings) makes a type for each.
pub trait Row: Copy + Ord + Debug {
    #[doc(hidden)]
    fn table() -> tables::Table;

    fn from_slot(slot: u32) -> Self;

    /// Its place in its table. Slots are dense, so they can index a `Vec`; a destroyed row's is used again.
    fn slot(self) -> u32;

    /// All that are not retired, in ascending order.
    fn all() -> Rows<Self> {
        Rows::from_spans(tables::all(Self::table(), false))
    }

    fn all_with_retired() -> Rows<Self> {
        Rows::from_spans(tables::all(Self::table(), true))
    }

    /// What content calls `table:key`. A mod may have deleted it.
    fn find(key: &str) -> Option<Self> {
        tables::find(Self::table(), key).map(Self::from_slot)
    }

    /// Empty for a row that was made while the game ran.
    fn key(self) -> String {
        Rows::from(self).keys().remove(0)
    }

    fn is_retired(self) -> bool {
        Rows::from(self).are_retired()[0]
    }

    /// Makes a row with defaults. Like `retire` and `destroy`, it needs the whole table in `writes`.
    fn create() -> Self {
        Self::from_slot(Self::create_many(1).spans[0].first)
    }

    fn create_many(count: u32) -> Rows<Self> {
        Rows::from_spans(tables::create(Self::table(), count))
    }

    fn retire(self) {
        Rows::from(self).retire();
    }

    fn destroy(self) {
        Rows::from(self).destroy();
    }

    /// See [`Rows::draws`].
    fn draw(self, number: u32) -> Draw {
        Rows::from(self).draws(number)[0]
    }
}

/// Rows of one table, in any order. Its methods take and give one value for each, in that order.
#[derive(Clone, Debug)]
pub struct Rows<R> {
    pub(crate) spans: Vec<Span>,
    table: PhantomData<R>,
}

impl<R: Row> Rows<R> {
    fn from_spans(spans: Vec<Span>) -> Self {
        Self { spans, table: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.spans.iter().map(|span| span.count as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = R> + Clone + '_ {
        self.spans.iter().flat_map(|span| span.first..span.first + span.count).map(R::from_slot)
    }

    pub fn push(&mut self, row: R) {
        match self.spans.last_mut() {
            Some(last) if last.first + last.count == row.slot() => last.count += 1,
            _ => self.spans.push(Span { first: row.slot(), count: 1 }),
        }
    }

    /// The rows whose answer is true, as in `countries.those(countries.is_rich())`.
    pub fn those(&self, answers: impl IntoIterator<Item = bool>) -> Self {
        self.iter().zip(answers).filter_map(|(row, keep)| keep.then_some(row)).collect()
    }

    /// A few thousand rows at a time: the fastest way through a large table.
    pub fn chunks(&self) -> impl Iterator<Item = Self> + use<R> {
        let (mut chunks, mut room) = (Vec::<Self>::new(), 0);
        for &Span { mut first, mut count } in &self.spans {
            while count > 0 {
                if room == 0 {
                    chunks.push(Self::default());
                    room = CHUNK;
                }
                let (taken, last) = (count.min(room), chunks.len() - 1);
                chunks[last].spans.push(Span { first, count: taken });
                (first, count, room) = (first + taken, count - taken, room - taken);
            }
        }
        chunks.into_iter()
    }

    pub fn keys(&self) -> Vec<String> {
        tables::keys(R::table(), &self.spans)
    }

    pub fn are_retired(&self) -> Vec<bool> {
        tables::are_retired(R::table(), &self.spans)
    }

    pub fn retire(&self) {
        tables::retire(R::table(), &self.spans);
    }

    pub fn destroy(&self) {
        tables::destroy(R::table(), &self.spans);
    }

    /// A random draw for each row. In one call, the same slot and `number` always give the same draw, in
    /// any table: give each use a number of its own.
    pub fn draws(&self, number: u32) -> Vec<Draw> {
        let words = context::draw(&self.spans, number);
        words
            .as_chunks()
            .0
            .iter()
            .map(|&[high, low]| Draw(u128::from(high) << 64 | u128::from(low)))
            .collect()
    }
}

impl<R: Row> Default for Rows<R> {
    fn default() -> Self {
        Self::from_spans(Vec::new())
    }
}

impl<R: Row> From<R> for Rows<R> {
    fn from(row: R) -> Self {
        Self::from_spans(vec![Span { first: row.slot(), count: 1 }])
    }
}

impl<R: Row> FromIterator<R> for Rows<R> {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        let mut all = Self::default();
        rows.into_iter().for_each(|row| all.push(row));
        all
    }
}
