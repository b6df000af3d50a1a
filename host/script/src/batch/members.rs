//! Iterators: the members of all lanes are laid end to end, evaluated as batches, and folded back.

use std::ops::Range;

use bsm_content::ir::{Collection, Quantity, Reduction};
use bsm_core::Fixed;
use bsm_world::{CHUNK, Link, Mask};

use super::batch::{Batch, Rows};
use super::lanes::{Lanes, WORD};
use super::numbers::Numbers;
use super::portion::Portion;
use super::program::{Aggregate, Iteration, Place, Quantified};
use crate::row::{Flow, Tally, each_member, reduce};

/// From this many rows on, a table is run down chunk by chunk, rather than gathered for many lanes at once.
const LONG_TABLE: u32 = 200;

/// The members of one lane, in a batch of members.
struct Segment {
    lane: usize,
    members: Range<usize>,
}

/// A batch of members.
struct Members<'a> {
    rows: Rows<'a>,
    present: Mask,
    segments: &'a [Segment],
}

/// What is made of each lane's members.
trait Fold {
    type Total: Copy + Default;

    fn stops_early(&self) -> bool;

    /// Takes the admitted members into their lanes' totals, and gives how many the interpreter would not visit.
    fn take(
        &self,
        batch: &mut Batch,
        members: &Members,
        admitted: &Mask,
        totals: &mut Totals<Self::Total>,
    ) -> Flow<usize>;
}

struct Totals<T> {
    by_lane: Vec<T>,
    /// The lanes whose later members can't matter.
    decided: Mask,
    /// No member has made more visits of its own.
    most_inner_visits: u64,
}

/// Members that wait for their batch to fill.
struct Gathered {
    rows: Vec<Link>,
    segments: Vec<Segment>,
}

impl<'w> Batch<'w, '_, '_> {
    pub fn quantified(&mut self, any: &Quantified, mask: &Mask) -> Flow<Mask> {
        let (wanted, present) = (self.number(&any.wanted.0, mask)?, self.passing(&any.wanted.1, mask)?);
        let tallies = self.fold(&any.iteration, any, mask)?;
        Ok(present.filter(|lane| tallies[lane].meets(&any.quantity, Some(wanted.at(lane)))))
    }

    pub fn aggregate(&mut self, aggregate: &Aggregate, mask: &Mask) -> Flow<Numbers<'w>> {
        if let Some(totals) = self.aggregate_by_census(aggregate, mask)? {
            return Ok(totals);
        }
        let totals = self.fold(&aggregate.iteration, aggregate, mask)?;
        Ok(self.worker.unit.each(mask, |lane| Fixed::from_wide(totals[lane].unwrap_or(0))))
    }

    fn fold<F: Fold>(&mut self, iteration: &Iteration, fold: &F, mask: &Mask) -> Flow<Vec<F::Total>> {
        let (Some(first), true) = (mask.lanes().next(), iteration.is_uniform) else {
            return self.fold_each(iteration, fold, mask);
        };
        let (mut one, before) = (Mask::NONE, self.worker.work_left());
        one.set(first, true);
        let mut totals = self.fold_each(iteration, fold, &one)?;
        self.worker.charge((before - self.worker.work_left()).saturating_mul(mask.count() as u64 - 1))?;
        let total = totals[first];
        totals.fill(total);
        Ok(totals)
    }

    fn fold_each<F: Fold>(&mut self, iteration: &Iteration, fold: &F, mask: &Mask) -> Flow<Vec<F::Total>> {
        let by_lane = vec![F::Total::default(); self.worker.unit.length];
        let mut totals = Totals { by_lane, decided: Mask::NONE, most_inner_visits: 0 };
        let longest = match iteration.members.collection {
            Collection::Table(table)
                if self.pass.world.count(table, iteration.members.retired) >= LONG_TABLE =>
            {
                self.fold_table(iteration, fold, mask, &mut totals)
            }
            _ => self.fold_gathered(iteration, fold, mask, &mut totals),
        }?;
        let visits = (longest as u64).saturating_mul(totals.most_inner_visits.saturating_add(1));
        self.most_visits = self.most_visits.saturating_add(visits);
        Ok(totals.by_lane)
    }

    /// Runs down the table for each lane. Gives the most members that any lane saw, as the next does.
    fn fold_table<F: Fold>(
        &mut self,
        iteration: &Iteration,
        fold: &F,
        mask: &Mask,
        totals: &mut Totals<F::Total>,
    ) -> Flow<usize> {
        let portions = Portion::cut(self.pass.world.rows(iteration.members.table, iteration.members.retired));
        let mut longest = 0;
        for lane in mask.lanes() {
            let mut taken = 0;
            for portion in &portions {
                let segments = &[Segment { lane, members: 0..portion.mask.end() }];
                taken += self.take_members(
                    iteration,
                    fold,
                    &Members { rows: portion.rows(), present: portion.mask, segments },
                    totals,
                )?;
                if totals.decided.contains(lane) {
                    break;
                }
            }
            longest = longest.max(taken);
        }
        Ok(longest)
    }

    fn fold_gathered<F: Fold>(
        &mut self,
        iteration: &Iteration,
        fold: &F,
        mask: &Mask,
        totals: &mut Totals<F::Total>,
    ) -> Flow<usize> {
        let (world, owners) = (self.pass.world, self.rows(iteration.owner));
        let (mut gathered, mut longest) =
            (Gathered { rows: Vec::with_capacity(CHUNK), segments: Vec::new() }, 0);
        for lane in mask.lanes() {
            // A long list is looked at in growing pieces, so that little is done past the member that decides.
            let mut piece = if fold.stops_early() { WORD } else { CHUNK };
            let (mut start, mut taken) = (gathered.rows.len(), 0);
            let mut end = CHUNK.min(start + piece);
            each_member(
                world,
                &iteration.members,
                owners.at(lane),
                #[inline(always)]
                |row| {
                    if gathered.rows.len() == end {
                        gathered.segments.push(Segment { lane, members: start..end });
                        taken += end - start;
                        self.take_gathered(iteration, fold, &mut gathered, totals)?;
                        piece = CHUNK.min(2 * piece);
                        (start, end) = (0, piece);
                        if totals.decided.contains(lane) {
                            return Ok(false);
                        }
                    }
                    gathered.rows.push(Some(row).into());
                    Ok(true)
                },
            )?;
            gathered.segments.push(Segment { lane, members: start..gathered.rows.len() });
            longest = longest.max(taken + gathered.rows.len() - start);
        }
        self.take_gathered(iteration, fold, &mut gathered, totals).map(|()| longest)
    }

    #[inline(never)]
    fn take_gathered<F: Fold>(
        &mut self,
        iteration: &Iteration,
        fold: &F,
        Gathered { rows, segments }: &mut Gathered,
        totals: &mut Totals<F::Total>,
    ) -> Flow {
        if let count @ 1.. = rows.len() {
            rows.resize(count.next_multiple_of(WORD), Link::NONE);
            let members =
                Members { rows: Rows::Each(Lanes::Borrowed(rows)), present: Mask::first(count), segments };
            self.take_members(iteration, fold, &members, totals)?;
        }
        rows.clear();
        segments.clear();
        Ok(())
    }

    /// Gives how many are visited.
    #[inline(never)]
    fn take_members<F: Fold>(
        &mut self,
        iteration: &Iteration,
        fold: &F,
        members: &Members,
        totals: &mut Totals<F::Total>,
    ) -> Flow<usize> {
        let (world, table, length) =
            (self.pass.world, iteration.members.table, members.present.end().next_multiple_of(WORD));
        let outer: Vec<_> = iteration.outer.iter().map(|&place| (place, self.rows(place))).collect();
        let own_length = std::mem::replace(&mut self.worker.unit.length, length);

        let mut batch = Batch::new(self.pass, self.worker);
        (batch.own, batch.weight) = (members.rows.clone(), self.weight);
        for (place, rows) in outer {
            let spread = |out: &mut [Link]| {
                out.fill(Link::NONE);
                members.segments.iter().for_each(|it| out[it.members.clone()].fill(rows.at(it.lane).into()));
            };
            let rows = match members.segments {
                [only] => Rows::Same(rows.at(only.lane)),
                _ => Rows::Each(batch.worker.unit.pool.lanes(length, spread).0),
            };
            batch.rows.extend(self.pass.places.known(Place::Outer(place)).map(|place| (place, rows)));
        }
        let mut admitted = members.present;
        // Only sets and values per key hold retired rows that are not wanted.
        let is_unsorted = matches!(iteration.members.collection, Collection::Set(_) | Collection::Keys(_));
        if is_unsorted && !iteration.members.retired && world.count(table, true) != world.count(table, false)
        {
            admitted = admitted
                .filter(|lane| members.rows.at(lane).is_some_and(|row| !world.is_retired(table, row)));
        }
        batch.keep(&iteration.limit, &mut admitted)?;
        let visits =
            batch.worker.unit.count(&members.present) - fold.take(&mut batch, members, &admitted, totals)?;
        batch.worker.charge(visits as u64 * batch.weight)?;
        totals.most_inner_visits = totals.most_inner_visits.max(batch.most_visits);
        drop(batch);

        self.worker.unit.length = own_length;
        Ok(visits)
    }
}

/// The bits of a mask in a range, a word at a time, each with the lane of its lowest bit.
#[inline]
fn words(mask: &Mask, Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (start / WORD..end.div_ceil(WORD)).map(move |word| {
        let (first, past) = (start.max(word * WORD), end.min((word + 1) * WORD));
        (first, (mask.0[word] >> (first % WORD)) & !u64::MAX.unbounded_shl((past - first) as u32))
    })
}

impl Fold for Quantified {
    type Total = Tally;

    fn stops_early(&self) -> bool {
        matches!(self.quantity, Quantity::Any | Quantity::All)
    }

    fn take(
        &self,
        batch: &mut Batch,
        members: &Members,
        admitted: &Mask,
        totals: &mut Totals<Tally>,
    ) -> Flow<usize> {
        let passing = batch.passing(&self.body, admitted)?;
        let is_any = matches!(self.quantity, Quantity::Any);
        let (deciding, mut spared) = (if is_any { passing } else { *admitted - passing }, 0);
        let count = |mask, range| words(mask, range).map(|(_, bits)| bits.count_ones()).sum::<u32>();
        for Segment { lane, members: range } in members.segments {
            let tally = &mut totals.by_lane[*lane];
            if !self.stops_early() {
                tally.seen += i64::from(count(admitted, range.clone()));
                tally.passed += i64::from(count(&passing, range.clone()));
            } else if let Some((first, bits)) = words(&deciding, range.clone()).find(|&(_, bits)| bits != 0) {
                tally.count(&self.quantity, is_any);
                totals.decided.set(*lane, true);
                spared += count(&members.present, first + bits.trailing_zeros() as usize + 1..range.end);
            }
        }
        Ok(spared as usize)
    }
}

impl Fold for Aggregate {
    type Total = Option<i128>;

    fn stops_early(&self) -> bool {
        false
    }

    fn take(
        &self,
        batch: &mut Batch,
        members: &Members,
        admitted: &Mask,
        totals: &mut Totals<Option<i128>>,
    ) -> Flow<usize> {
        if admitted.is_empty() {
            return Ok(0);
        }
        let values = batch.number(&self.value, admitted)?;
        let (values, is_everyone) =
            (batch.worker.unit.raw(&values), *admitted == Mask::first(members.present.end()));
        for Segment { lane, members } in members.segments {
            let total = &mut totals.by_lane[*lane];
            if self.reduction == Reduction::Sum {
                let wide = |&value: &i64| i128::from(value);
                let sum: i128 = if is_everyone {
                    values[members.clone()].iter().map(wide).sum()
                } else {
                    members
                        .clone()
                        .map(|member| wide(&(values[member] * i64::from(admitted.contains(member)))))
                        .sum()
                };
                *total = Some(total.unwrap_or(0) + sum);
                continue;
            }
            for member in members.clone().filter(|&member| admitted.contains(member)) {
                *total = Some(reduce(self.reduction, *total, Fixed::from_raw(values[member])));
            }
        }
        Ok(0)
    }
}
