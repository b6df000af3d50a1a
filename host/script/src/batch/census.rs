//! An aggregate over a reverse, for all owners at once: one pass down the members' columns, which is many
//! times as fast as fetching each owner's members.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bsm_content::FieldId;
use bsm_content::ir::{Collection, Reduction};
use bsm_core::Fixed;
use bsm_world::{CHUNK, Link, Mask, Row};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::batch::Batch;
use super::crew::Seat;
use super::numbers::Numbers;
use super::portion::Portion;
use super::program::Aggregate;
use crate::ledger::Stop;
use crate::row::{Flow, reduce};

/// A pass over this many rows takes as long as fetching one member.
const ADVANTAGE: usize = 8;
/// Totals that one pass keeps.
const MOST_KEPT: usize = 1 << 22;

/// The totals by owner over each part of the members. Each thread takes a part of its own first.
type Census = Arc<[OnceLock<Flow<Vec<i64>>>]>;

/// Those of one pass, for all its threads.
#[derive(Default)]
pub(super) struct Censuses(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// By the aggregate's address.
    censuses: FxHashMap<usize, Census>,
    totals: usize,
}

impl Censuses {
    /// The aggregate's census. If it has none yet, `parts` says how many a new one gets, if it pays.
    fn of(
        &self,
        aggregate: &Aggregate,
        slots: usize,
        parts: impl FnOnce() -> Option<usize>,
    ) -> Option<Census> {
        let Kept { censuses, totals } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let address = std::ptr::from_ref(aggregate).addr();
        if let Some(census) = censuses.get(&address) {
            return Some(census.clone());
        }
        let parts = parts().filter(|parts| *totals + parts * slots <= MOST_KEPT)?;
        *totals += parts * slots;
        Some(censuses.entry(address).or_insert((0..parts).map(|_| OnceLock::new()).collect()).clone())
    }
}

impl<'w> Batch<'w, '_, '_> {
    /// `None` where too few of the members are asked about.
    pub fn aggregate_by_census(&mut self, aggregate: &Aggregate, mask: &Mask) -> Flow<Option<Numbers<'w>>> {
        let (world, iteration) = (self.pass.world, &aggregate.iteration);
        let (Collection::Reverse(link), true) = (iteration.members.collection, iteration.is_plain) else {
            return Ok(None);
        };
        let Some(owner_table) = world.content().schema[link].kind.target() else { return Ok(None) };
        let (owners, mut visits, mut longest) = (self.rows(iteration.owner), 0, 0);
        mask.lanes().filter_map(|lane| owners.at(lane)).for_each(|owner| {
            let (active, retired) = world.referrers(link, owner);
            let members = active.len() + if iteration.members.retired { retired.len() } else { 0 };
            (visits, longest) = (visits + members, longest.max(members));
        });

        let (slots, Seat { number, of: threads }) = (world.rows(owner_table, true).end(), self.worker.seat);
        let parts = || {
            let members = world.count(iteration.members.table, iteration.members.retired) as usize;
            let pays = visits * self.batches_left * threads * ADVANTAGE >= slots + members;
            pays.then(|| (members / (ADVANTAGE * slots.max(CHUNK))).clamp(1, threads))
        };
        let Some(census) = self.pass.censuses.of(aggregate, slots, parts) else { return Ok(None) };
        let empty = match aggregate.reduction {
            Reduction::Sum => 0,
            Reduction::Highest => i64::MIN,
            Reduction::Lowest => i64::MAX,
        };
        let mut parts = SmallVec::<[&[i64]; 4]>::new();
        for part in (0..census.len()).map(|turn| (number + turn) % census.len()) {
            let (seat, totals) = (Seat { number: part, of: census.len() }, || vec![empty; slots + 1]);
            let taken = census[part].get_or_init(|| match aggregate.reduction {
                Reduction::Sum => self.census(aggregate, link, seat, totals(), i64::checked_add),
                Reduction::Highest => self
                    .census(aggregate, link, seat, totals(), |most, it| (it != empty).then(|| most.max(it))),
                Reduction::Lowest => self.census(aggregate, link, seat, totals(), |least, it| {
                    (it != empty).then(|| least.min(it))
                }),
            });
            parts.push(taken.as_deref().map_err(|_| Stop)?);
        }
        self.worker.charge(visits as u64 * self.weight)?;
        self.most_visits = self.most_visits.saturating_add(longest as u64);
        let total = |owner: Row| {
            let totals = parts.iter().map(|totals| totals[owner as usize]).filter(|&total| total != empty);
            totals
                .fold(None, |so_far, total| Some(reduce(aggregate.reduction, so_far, Fixed::from_raw(total))))
        };
        Ok(Some(
            self.worker
                .unit
                .each(mask, |lane| Fixed::from_wide(owners.at(lane).and_then(total).unwrap_or(0))),
        ))
    }

    /// Takes a part of the members into the totals, whose last is for the members of nobody. It stops where
    /// `reduce` has no answer, at the very ends of the range.
    #[inline(never)]
    fn census(
        &mut self,
        aggregate: &Aggregate,
        link: FieldId,
        part: Seat,
        mut totals: Vec<i64>,
        reduce: impl Fn(i64, i64) -> Option<i64>,
    ) -> Flow<Vec<i64>> {
        let (iteration, own_length) = (&aggregate.iteration, self.worker.unit.length);
        let portions = Portion::cut(self.pass.world.rows(iteration.members.table, iteration.members.retired));
        let (slots, mut members) = (totals.len() - 1, Batch::new(self.pass, self.worker));
        for portion in part.share_of(&portions) {
            members.turn_to(portion, 1);
            let admitted = members.passing(&iteration.limit, &portion.mask)?;
            let count = members.worker.unit.count(&admitted);
            if count == 0 {
                continue;
            }
            let (owners, values) = (members.links(link), members.number(&aggregate.value, &admitted)?);
            let (owners, values, totals) =
                (&*owners, &*members.worker.unit.raw(&values), &mut totals[..=slots]);
            let mut take = |(owner, &value): (&Link, &i64)| {
                let total = &mut totals[slots.min(owner.raw() as usize)];
                reduce(*total, value).map(|reduced| *total = reduced).ok_or(Stop)
            };
            if count == admitted.end() {
                owners[..count].iter().zip(values).try_for_each(take)?;
            } else {
                admitted.lanes().try_for_each(|lane| take((&owners[lane], &values[lane])))?;
            }
        }
        drop(members);
        self.worker.unit.length = own_length;
        Ok(totals)
    }
}
