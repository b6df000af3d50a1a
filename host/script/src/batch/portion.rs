//! Cuts a set of rows into batches.

use bsm_world::{CHUNK, Link, Mask, Row, RowMask};

use super::batch::Rows;
use super::lanes::{Lanes, WORD};

/// Under one wanted row in this many, gathering them beats running the whole chunk.
const SPARSE: usize = 6;

/// The wanted rows of one chunk, or of several that have few.
#[derive(Debug)]
pub(super) struct Portion {
    pub position: usize,
    pub first_chunk: usize,
    pub mask: Mask,
    pub count: u64,
    /// The row of each lane, or nothing if the lanes are the chunk's own.
    listed: Vec<Link>,
}

impl Portion {
    /// In ascending order. No chunk is in two, so threads can each write their own.
    pub fn cut(rows: &RowMask) -> Vec<Self> {
        let mut portions: Vec<Self> = Vec::with_capacity(rows.0.len());
        for (chunk, mask) in rows.chunks() {
            let count = mask.count();
            let fresh = Self {
                position: portions.len(),
                first_chunk: chunk,
                mask: *mask,
                count: count as u64,
                listed: Vec::new(),
            };
            if count * SPARSE >= mask.end().saturating_sub(WORD) {
                portions.push(fresh);
                continue;
            }
            let open = match portions.last_mut() {
                Some(last) if !last.listed.is_empty() && last.listed.len() + count <= CHUNK => last,
                _ => portions.push_mut(fresh),
            };
            open.listed.extend(mask.lanes().map(|lane| Link::from(Some((chunk * CHUNK + lane) as Row))));
        }
        for portion in portions.iter_mut().filter(|portion| !portion.listed.is_empty()) {
            (portion.mask, portion.count) = (Mask::first(portion.listed.len()), portion.listed.len() as u64);
            portion.listed.resize(portion.listed.len().next_multiple_of(WORD), Link::NONE);
        }
        portions
    }

    pub fn rows(&self) -> Rows<'_> {
        if self.listed.is_empty() {
            Rows::Chunk(self.first_chunk)
        } else {
            Rows::Each(Lanes::Borrowed(&self.listed))
        }
    }

    /// Adds the rows of some of its lanes to a set.
    pub fn add_to(&self, rows: &mut RowMask, lanes: &Mask) {
        if self.listed.is_empty() {
            rows.0.resize(rows.0.len().max(self.first_chunk + 1), Mask::NONE);
            rows.0[self.first_chunk] = *lanes;
        } else {
            lanes.lanes().for_each(|lane| rows.set(self.listed[lane].raw(), true));
        }
    }
}
