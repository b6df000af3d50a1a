//! Walks down the checksum tree beside the host, a level at a time, to the cells that differ.

use std::collections::{BTreeMap, VecDeque};

use bsm::World;
use bsm::world::Branch as Own;
use itertools::{EitherOrBoth, Itertools};

use super::Dismissal;
use super::message::Branch;
use crate::limits::{MAX_BRANCHES, MAX_REPORTED_CELLS};
use crate::{CellDifference, Words};

type Path = Vec<u32>;

pub(super) fn branch(world: &World, path: &[u32]) -> Branch {
    match world.branch(path) {
        Own::Hashes(hashes) => Branch::Hashes(hashes),
        Own::Cells(cells) => {
            let words = |text: String| Words::from(&*text);
            let cells =
                cells.into_iter().map(|it| ([it.table, it.row, it.field].map(words), words(it.value)));
            Branch::Cells(cells.collect())
        }
    }
}

#[derive(Debug)]
pub(super) struct Walk {
    asked: VecDeque<Path>,
    /// What differs in each branch of this level.
    below: Vec<Vec<Path>>,
    cells: Vec<Vec<CellDifference>>,
    is_complete: bool,
}

impl Walk {
    pub fn new() -> Self {
        Self { asked: VecDeque::new(), below: vec![vec![Path::new()]], cells: Vec::new(), is_complete: true }
    }

    /// What to ask for, once the level above is all answered.
    pub fn next_level(&mut self) -> Vec<Path> {
        if !self.asked.is_empty() {
            return Vec::new();
        }
        let level = share_out(std::mem::take(&mut self.below), MAX_BRANCHES, &mut self.is_complete);
        self.asked.extend(level.iter().cloned());
        level
    }

    pub fn answered(&mut self, world: &World, hosts: Branch) -> Result<(), Dismissal> {
        let path = self.asked.pop_front().ok_or(Dismissal::OutOfTurn)?;
        match (hosts, branch(world, &path)) {
            (Branch::Hashes(hosts), Branch::Hashes(own)) => {
                let differing = unequal(hosts, own).map(|(number, ..)| [&path[..], &[number]].concat());
                self.below.push(differing.take(MAX_BRANCHES + 1).collect());
            }
            (Branch::Cells(hosts), Branch::Cells(own)) => {
                let cell = |([table, row, field], host, peer): ([Words; 3], _, _)| CellDifference {
                    table,
                    row,
                    field,
                    host,
                    peer,
                };
                self.cells.push(unequal(hosts, own).map(cell).take(MAX_REPORTED_CELLS + 1).collect());
            }
            _ => return Err(Dismissal::OutOfTurn),
        }
        Ok(())
    }

    /// The cells, and whether they are all that differ, once there is nothing more to ask.
    pub fn finish(&mut self) -> Option<(Vec<CellDifference>, bool)> {
        self.asked.is_empty().then(|| {
            let cells = share_out(std::mem::take(&mut self.cells), MAX_REPORTED_CELLS, &mut self.is_complete);
            (cells, self.is_complete)
        })
    }
}

/// Takes from each list in turn, so that a field that differs everywhere does not hide one that differs once.
fn share_out<T>(lists: Vec<Vec<T>>, most: usize, is_complete: &mut bool) -> Vec<T> {
    let ranked = lists.into_iter().flat_map(|list| list.into_iter().enumerate()).enumerate();
    let mut ranked = ranked.sorted_by_key(|(_, (rank, _))| *rank).collect_vec();
    *is_complete &= ranked.len() <= most;
    ranked.truncate(most);
    ranked.into_iter().sorted_by_key(|(place, _)| *place).map(|(_, (_, item))| item).collect()
}

/// Each key whose value is not the same on both sides.
fn unequal<K: Ord, V: PartialEq>(
    hosts: Vec<(K, V)>,
    own: Vec<(K, V)>,
) -> impl Iterator<Item = (K, Option<V>, Option<V>)> {
    let paired =
        BTreeMap::from_iter(hosts).into_iter().merge_join_by(BTreeMap::from_iter(own), |a, b| a.0.cmp(&b.0));
    paired.filter_map(|pair| match pair {
        EitherOrBoth::Both((key, a), (_, b)) => (a != b).then_some((key, Some(a), Some(b))),
        EitherOrBoth::Left((key, a)) => Some((key, Some(a), None)),
        EitherOrBoth::Right((key, b)) => Some((key, None, Some(b))),
    })
}
