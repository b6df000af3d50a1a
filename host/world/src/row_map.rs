//! Sets of rows and values per key, in ascending order.

use itertools::Itertools;
use smallvec::SmallVec;
use triomphe::Arc;

use crate::{CHUNK, Row};

/// Above this many entries, a list is split into pages.
const LIST_LIMIT: usize = CHUNK;

pub type RowSet = RowMap<()>;

/// One sorted list while it is short, and then one for each chunk of rows, so that a change never shifts
/// more than a chunk's worth, nor copies more of a clone.
#[derive(Clone, Debug)]
pub struct RowMap<V>(Entries<V>);

#[derive(Clone, Debug)]
enum Entries<V> {
    List(List<V>),
    Paged(Arc<Pages<V>>),
}

/// Most are very short, and those lie in their column, which saves a read of memory.
type List<V> = SmallVec<[(Row, V); 2]>;
type Page<V> = Option<Arc<List<V>>>;

#[derive(Clone, Debug)]
struct Pages<V> {
    /// By chunk.
    pages: Vec<Page<V>>,
    len: usize,
}

impl<V> Default for RowMap<V> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<V> RowMap<V> {
    pub const EMPTY: Self = Self(Entries::List(SmallVec::new_const()));
}

impl<V: Copy> RowMap<V> {
    /// The rows are in ascending order, and none is there twice.
    #[inline]
    pub(crate) fn from_sorted(entries: &[(Row, V)]) -> Self {
        if entries.len() <= LIST_LIMIT {
            Self(Entries::List(List::from_slice(entries)))
        } else {
            Self::paged(entries)
        }
    }

    fn paged(entries: &[(Row, V)]) -> Self {
        let mut paged = Pages { pages: Vec::new(), len: entries.len() };
        for page in entries.chunk_by(|a, b| a.0 as usize / CHUNK == b.0 as usize / CHUNK) {
            paged.page_mut(page[0].0).extend_from_slice(page);
        }
        Self(Entries::Paged(Arc::new(paged)))
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Entries::List(list) => list.len(),
            Entries::Paged(paged) => paged.len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(&self, row: Row) -> Option<V> {
        let list = match &self.0 {
            Entries::List(list) => &list[..],
            Entries::Paged(paged) => paged.page(row as usize / CHUNK),
        };
        list.binary_search_by_key(&row, |entry| entry.0).ok().map(|at| list[at].1)
    }

    #[inline]
    pub fn contains(&self, row: Row) -> bool {
        self.get(row).is_some()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Row, V)> + Clone + '_ {
        match &self.0 {
            Entries::List(list) => Iter { page: list.iter(), later: [].iter() },
            Entries::Paged(paged) => Iter { page: [].iter(), later: paged.pages.iter() },
        }
    }

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = Row> + Clone + '_ {
        self.iter().map(|(row, _)| row)
    }

    /// Puts a value in, or with `None` takes it out.
    pub(crate) fn put(&mut self, row: Row, value: Option<V>) {
        let outgrown = match &mut self.0 {
            Entries::List(list) => {
                put_in_list(list, row, value);
                list.len() > LIST_LIMIT
            }
            Entries::Paged(paged) => {
                let paged = Arc::make_mut(paged);
                let page = paged.page_mut(row);
                let before = page.len();
                put_in_list(page, row, value);
                paged.len = page.len() + paged.len - before;
                paged.len < LIST_LIMIT / 2
            }
        };
        if outgrown {
            *self = Self::from_sorted(&self.iter().collect_vec());
        }
    }
}

impl<V: Copy + PartialEq> RowMap<V> {
    /// The rows on which two maps disagree, in order. Pages that they share cost nothing.
    pub(crate) fn differences(&self, other: &Self) -> Vec<Row> {
        let (Entries::Paged(a), Entries::Paged(b)) = (&self.0, &other.0) else {
            return disagreements(self.iter(), other.iter()).collect();
        };
        let pages = (0..a.pages.len().max(b.pages.len())).map(|chunk| (a.page(chunk), b.page(chunk)));
        let apart = pages.filter(|(a, b)| !std::ptr::eq(*a, *b));
        apart.flat_map(|(a, b)| disagreements(a.iter().copied(), b.iter().copied())).collect()
    }
}

impl<V: Copy + PartialEq> PartialEq for RowMap<V> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Entries::List(a), Entries::List(b)) => a == b,
            _ => self.len() == other.len() && self.differences(other).is_empty(),
        }
    }
}

impl<V: Copy> Pages<V> {
    #[inline]
    fn page(&self, chunk: usize) -> &[(Row, V)] {
        self.pages.get(chunk).and_then(Option::as_ref).map_or(&[], |page| &page[..])
    }

    fn page_mut(&mut self, row: Row) -> &mut List<V> {
        let chunk = row as usize / CHUNK;
        if chunk >= self.pages.len() {
            self.pages.resize(chunk + 1, None);
        }
        Arc::make_mut(self.pages[chunk].get_or_insert_default())
    }
}

fn put_in_list<V>(list: &mut List<V>, row: Row, value: Option<V>) {
    match (list.binary_search_by_key(&row, |entry| entry.0), value) {
        (Ok(at), Some(value)) => list[at].1 = value,
        (Ok(at), None) => drop(list.remove(at)),
        (Err(at), Some(value)) => list.insert(at, (row, value)),
        (Err(_), None) => {}
    }
    if list.len() < list.capacity() / 4 {
        // To less than its capacity, this shrinks it.
        list.grow(list.len() * 2);
    }
}

fn disagreements<V: PartialEq>(
    a: impl Iterator<Item = (Row, V)>,
    b: impl Iterator<Item = (Row, V)>,
) -> impl Iterator<Item = Row> {
    let pairs = a.merge_join_by(b, |a, b| a.0.cmp(&b.0));
    pairs.filter(|pair| pair.as_ref().both().is_none_or(|(a, b)| a != b)).map(|pair| pair.into_left().0)
}

#[derive(Clone)]
struct Iter<'a, V> {
    page: std::slice::Iter<'a, (Row, V)>,
    later: std::slice::Iter<'a, Page<V>>,
}

impl<V: Copy> Iterator for Iter<'_, V> {
    type Item = (Row, V);

    #[inline]
    fn next(&mut self) -> Option<(Row, V)> {
        loop {
            if let Some(&entry) = self.page.next() {
                return Some(entry);
            }
            self.page = self.later.find_map(Option::as_ref)?.iter();
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.page.len(), None)
    }
}
