//! The members of many sets, side by side.

use std::ops::Index;

use crate::Row;
use crate::wit::fields;

/// What a set or a reverse holds for each of some [`Rows`](crate::Rows): `groups[n]` belongs to the nth.
#[derive(Clone, Debug)]
pub struct Groups<R> {
    /// Where each group begins in `members`, and then where the last one ends.
    bounds: Vec<u32>,
    members: Vec<R>,
}

impl<R> Groups<R> {
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[R]> + Clone {
        (0..self.len()).map(|group| &self[group])
    }

    /// The members of all groups, one group after another.
    pub fn members(&self) -> &[R] {
        &self.members
    }
}

impl<R> Index<usize> for Groups<R> {
    type Output = [R];

    #[inline]
    fn index(&self, group: usize) -> &[R] {
        &self.members[self.bounds[group] as usize..self.bounds[group + 1] as usize]
    }
}

impl<R: Row> From<fields::Groups> for Groups<R> {
    fn from(fields::Groups { bounds, members }: fields::Groups) -> Self {
        Self { bounds, members: members.into_iter().map(R::from_slot).collect() }
    }
}
