//! An aggregate over a reverse, for all owners at once: one pass down the members' columns, which is many
//! times as fast as fetching each owner's members.

use bsm_content::FieldId;
use bsm_content::ir::{Collection, Reduction};
use bsm_core::Fixed;
use bsm_world::{Link, Mask};

use super::batch::Batch;
use super::numbers::Numbers;
use super::portion::Portion;
use super::program::Aggregate;
use crate::ledger::Stop;
use crate::row::Flow;

/// A pass over this many rows takes as long as fetching one member.
const ADVANTAGE: usize = 8;
/// Totals that one thread keeps at a time.
const MOST_KEPT: usize = 1 << 22;

/// The totals of the aggregates that have had their pass, by owner.
#[derive(Default)]
pub(super) struct Censuses {
    /// By the aggregate's address.
    totals: rustc_hash::FxHashMap<usize, Vec<Fixed>>,
    kept: usize,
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

        let address = std::ptr::from_ref(aggregate).addr();
        if !self.censuses.totals.contains_key(&address) {
            let slots = world.rows(owner_table, true).end();
            let rows = slots + world.count(iteration.members.table, iteration.members.retired) as usize;
            if visits * self.batches_left * ADVANTAGE < rows || self.censuses.kept + slots > MOST_KEPT {
                return Ok(None);
            }
            let totals = match aggregate.reduction {
                Reduction::Sum => self.census(aggregate, link, slots, 0, i64::checked_add),
                Reduction::Highest => self.census(aggregate, link, slots, i64::MIN, |most, it| {
                    (it != i64::MIN).then(|| most.max(it))
                }),
                Reduction::Lowest => self.census(aggregate, link, slots, i64::MAX, |least, it| {
                    (it != i64::MAX).then(|| least.min(it))
                }),
            }?;
            self.censuses.totals.insert(address, totals);
            self.censuses.kept += slots;
        }
        self.worker.charge(visits as u64 * self.weight)?;
        self.most_visits = self.most_visits.saturating_add(longest as u64);
        let totals = &self.censuses.totals[&address];
        Ok(Some(
            self.worker
                .unit
                .each(mask, |lane| owners.at(lane).map_or(Fixed::ZERO, |owner| totals[owner as usize])),
        ))
    }

    /// `empty` is the total of no members. It stops where `reduce` has no answer, at the very ends of the range.
    #[inline(never)]
    fn census(
        &mut self,
        aggregate: &Aggregate,
        link: FieldId,
        slots: usize,
        empty: i64,
        reduce: impl Fn(i64, i64) -> Option<i64>,
    ) -> Flow<Vec<Fixed>> {
        let (iteration, own_length) = (&aggregate.iteration, self.worker.unit.length);
        let portions = Portion::cut(self.pass.world.rows(iteration.members.table, iteration.members.retired));
        // One more for the members of nobody.
        let (mut totals, mut members) = (vec![empty; slots + 1], Batch::new(self.pass, self.worker));
        for portion in &portions {
            members.turn_to(portion, 1);
            let admitted = members.passing(&iteration.limit, &portion.mask)?;
            let count = members.worker.unit.count(&admitted);
            if count == 0 {
                continue;
            }
            let (owners, values) = (members.links(link), members.stored_number(&aggregate.value, &admitted)?);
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
        Ok(totals
            .into_iter()
            .map(|total| if total == empty { Fixed::ZERO } else { Fixed::from_raw(total) })
            .collect())
    }
}
