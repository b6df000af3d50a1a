//! Items in order of their dates, and then of their numbers.

use std::collections::VecDeque;

use bsm_core::Date;
use imbl::ordmap::DiffItem;
use triomphe::Arc;

/// The most items on a page.
const PAGE: usize = 128;
/// In a key: the date's last page, which takes new items.
const OPEN: u64 = u64::MAX;

/// A persistent map of pages. A change to a clone copies one page, and most changes leave the map as it is.
#[derive(Clone, Debug)]
pub(crate) struct Timetable<T> {
    /// By date, and a number that none on the page exceeds. No page is empty.
    pages: imbl::OrdMap<(Date, u64), Page<T>>,
    len: usize,
}

#[derive(Clone, Debug)]
struct Page<T>(Arc<VecDeque<(u64, T)>>);

/// The very same page, which is all that [`Timetable::numbered_from`] needs to know.
impl<T> PartialEq for Page<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Default for Timetable<T> {
    fn default() -> Self {
        Self { pages: imbl::OrdMap::new(), len: 0 }
    }
}

impl<T: Clone> Timetable<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// `number` is higher than any before it on that date.
    pub fn push(&mut self, date: Date, number: u64, item: T) {
        self.len += 1;
        match self.pages.get_mut(&(date, OPEN)) {
            Some(page) if page.0.len() < PAGE => Arc::make_mut(&mut page.0).push_back((number, item)),
            _ => {
                let full = self.pages.insert((date, OPEN), Page(Arc::new([(number, item)].into())));
                self.pages.extend(full.map(|page| ((date, number - 1), page)));
            }
        }
    }

    /// Takes the first item, if it is due by `date` and its number is under `below`.
    pub fn pop_due(&mut self, date: Date, below: u64) -> Option<(u64, T)> {
        let (key, page) = self.pages.get_min()?;
        if key.0 <= date && page.0[0].0 < below { self.take(*key, 0) } else { None }
    }

    pub fn remove(&mut self, date: Date, number: u64) -> Option<(u64, T)> {
        let (key, page) = self.pages.get_next(&(date, number)).filter(|(key, _)| key.0 == date)?;
        self.take(*key, page.0.binary_search_by_key(&number, |entry| entry.0).ok()?)
    }

    fn take(&mut self, key: (Date, u64), at: usize) -> Option<(u64, T)> {
        let page = Arc::make_mut(&mut self.pages.get_mut(&key)?.0);
        let taken = page.remove(at)?;
        if page.is_empty() {
            self.pages.remove(&key);
        }
        self.len -= 1;
        Some(taken)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Date, u64, &T)> {
        self.pages.iter().flat_map(entries)
    }

    /// The items from a number on, none of which `earlier` has. What the two share costs nothing.
    pub fn numbered_from<'a>(
        &'a self,
        first: u64,
        earlier: &'a Self,
    ) -> impl Iterator<Item = (Date, u64, &'a T)> {
        let changed = earlier.pages.diff(&self.pages).filter_map(|change| match change {
            DiffItem::Add(key, page) | DiffItem::Update { new: (key, page), .. } => Some((key, page)),
            DiffItem::Remove(..) => None,
        });
        changed.flat_map(entries).filter(move |entry| entry.1 >= first)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Date, u64, &T) -> bool) {
        for (date, number, item) in std::mem::take(self).iter() {
            if keep(date, number, item) {
                self.push(date, number, item.clone());
            }
        }
    }
}

fn entries<'a, T>((key, page): (&'a (Date, u64), &'a Page<T>)) -> impl Iterator<Item = (Date, u64, &'a T)> {
    page.0.iter().map(|(number, item)| (key.0, *number, item))
}

/// Whether it is time to sweep out entries that no longer count. Each sweep is paid for by those that it removes.
pub(crate) fn is_mostly_stale(entries: usize, live: usize) -> bool {
    entries > 2 * live + PAGE
}
