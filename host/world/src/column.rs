//! One field of every row, in shared chunks that are copied when written.

use std::sync::OnceLock;

// Unlike the standard `Arc` it has no weak count, so a write tests for sharing with one plain load.
use triomphe::Arc;

use crate::{Link, Row};

/// Rows in a chunk.
pub const CHUNK: usize = 1024;

#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Chunk<T> {
    cells: [T; CHUNK],
    /// Dropped by any write.
    hash: OnceLock<blake3::Hash>,
}

/// Cells that were never written, and those of destroyed rows, hold `T::default()`.
#[derive(Clone, Debug)]
pub struct Column<T> {
    chunks: Arc<Vec<Arc<Chunk<T>>>>,
}

/// Chunks that no column needs any more. To write over one saves allocating and copying another.
#[derive(Debug, Default)]
pub struct Spares<T> {
    /// Each with how many of its cells may be other than the default.
    chunks: Vec<(Arc<Chunk<T>>, usize)>,
    /// How many were asked for and not yet made up. No more are kept, so none lies idle for long.
    wanted: usize,
}

impl<T> Spares<T> {
    /// Bounds what is kept after a time when snapshots held every old chunk, so that none was made up.
    const MOST: usize = 8_192;

    pub fn wanted(&self) -> usize {
        self.wanted
    }

    fn take(&mut self) -> Option<(Arc<Chunk<T>>, usize)> {
        self.wanted = (self.wanted + 1).min(Self::MOST - self.chunks.len().saturating_sub(1));
        self.chunks.pop()
    }

    /// Takes what only this column holds. It has no row from `end` on.
    pub fn salvage(&mut self, column: Column<T>, end: usize) {
        let chunks = Arc::try_unwrap(column.chunks).unwrap_or_default().into_iter().enumerate();
        let unique =
            chunks.filter(|(_, chunk)| chunk.is_unique()).take(self.wanted).inspect(|_| self.wanted -= 1);
        self.chunks
            .extend(unique.map(|(index, chunk)| (chunk, end.saturating_sub(index * CHUNK).min(CHUNK))));
    }
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { chunks: Arc::default() }
    }
}

impl<T: Clone + Default> Column<T> {
    /// `None` stands for the default.
    #[inline]
    pub fn get(&self, row: Row) -> Option<&T> {
        self.chunk(row as usize / CHUNK).map(|cells| &cells[row as usize % CHUNK])
    }

    #[inline]
    pub fn value(&self, row: Row) -> T {
        self.get(row).cloned().unwrap_or_default()
    }

    /// The value on each linked row, and the default where a link is empty.
    pub fn gather(&self, links: &[Link], out: &mut [T]) {
        let pairs = out.iter_mut().zip(links);
        match &self.chunks[..] {
            [only] => pairs.for_each(|(out, link)| {
                *out = only.cells.get(link.raw() as usize).cloned().unwrap_or_default()
            }),
            _ => pairs.for_each(|(out, link)| *out = self.value(link.raw())),
        }
    }

    /// Takes another version's chunks, from `first` on.
    pub(crate) fn adopt(&mut self, other: &Self, first: usize) {
        if let Some(later @ [_, ..]) = other.chunks.get(first..) {
            let chunks = Arc::make_mut(&mut self.chunks);
            chunks.resize_with(first, Self::blank);
            chunks.extend_from_slice(later);
        }
    }

    /// `None` stands for a chunk of defaults.
    #[inline]
    pub fn chunk(&self, index: usize) -> Option<&[T; CHUNK]> {
        self.chunks.get(index).map(|chunk| &chunk.cells)
    }

    #[inline]
    pub fn get_mut(&mut self, row: Row) -> &mut T {
        &mut self.chunk_mut(row as usize / CHUNK)[row as usize % CHUNK]
    }

    #[inline]
    pub fn chunk_mut(&mut self, index: usize) -> &mut [T; CHUNK] {
        if index >= self.chunks.len() || !self.chunks.is_unique() || !self.chunks[index].is_unique() {
            self.own(index);
        }
        let chunks = Arc::get_mut(&mut self.chunks).expect("the list was just made unique");
        let chunk = Arc::get_mut(&mut chunks[index]).expect("the chunk was just made unique");
        chunk.hash.take();
        &mut chunk.cells
    }

    /// The first `length` cells of a chunk, all of which the caller must write. The column has no row from `end` on.
    pub fn overwrite(&mut self, index: usize, length: usize, end: usize, spares: &mut Spares<T>) -> &mut [T] {
        if let Some(chunk) = Arc::make_mut(&mut self.chunks).get_mut(index)
            && !chunk.is_unique()
            && let Some((mut spare, used)) = spares.take()
        {
            let rest = length..end.saturating_sub(index * CHUNK).clamp(length.max(used), CHUNK);
            let cells = &mut Arc::get_mut(&mut spare).expect("nobody else holds a spare").cells;
            cells[rest.clone()].clone_from_slice(&chunk.cells[rest]);
            *chunk = spare;
        }
        &mut self.chunk_mut(index)[..length]
    }

    /// Kept apart so that a write's stack frame has no room for a chunk.
    #[cold]
    #[inline(never)]
    fn own(&mut self, index: usize) {
        let chunks = Arc::make_mut(&mut self.chunks);
        if index >= chunks.len() {
            chunks.resize(index + 1, Self::blank());
        }
        Arc::make_mut(&mut chunks[index]);
    }

    fn blank() -> Arc<Chunk<T>> {
        Arc::new(Chunk { cells: std::array::from_fn(|_| T::default()), hash: OnceLock::new() })
    }

    /// Whether two versions of a column share a chunk, and so agree on it without a look inside.
    pub fn shares_chunk(&self, other: &Self, index: usize) -> bool {
        self.chunk(index).map(std::ptr::from_ref) == other.chunk(index).map(std::ptr::from_ref)
    }

    /// Hashes a chunk, unless it has not changed since it was last hashed.
    pub(crate) fn hash(&self, index: usize, hash: impl FnOnce(&[T; CHUNK]) -> blake3::Hash) -> blake3::Hash {
        match self.chunks.get(index) {
            Some(chunk) => *chunk.hash.get_or_init(|| hash(&chunk.cells)),
            None => hash(&Self::blank().cells),
        }
    }
}
