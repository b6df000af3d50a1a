//! Stats, and the cache that makes them cheap to read again.

use bsm_content::ir::{Bonus, Hop, ModifierId, RecordField, Routine, Source, SourceEnd, Stat};
use bsm_content::{FieldId, TableId};
use bsm_core::Fixed;
use bsm_world::{Datum, Mark, Row, World};

use super::members::each_member;
use super::{Flow, Machine};

/// What modifiers do to one stat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Totals {
    add: Fixed,
    percent: Fixed,
}

impl Totals {
    pub fn take(&mut self, more: Self) {
        (self.add, self.percent) = (self.add + more.add, self.percent + more.percent);
    }

    pub fn on(self, base: Fixed) -> Fixed {
        (base + self.add) * (Fixed::ONE + self.percent / Fixed::HUNDRED)
    }
}

/// Where a part of the totals comes from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Modifier(ModifierId),
    /// A record with a modifier field, or a row that passes on its own.
    Row(TableId, Row),
}

/// A stat on one row.
#[derive(Clone, Copy, Debug, Default)]
struct Reckoning {
    value: Fixed,
    totals: Totals,
    /// What computing it cost the step. A read from the cache costs the same, so the cache is invisible.
    work: u64,
    /// The sum of the revisions of all that it depends on; 0 if it was never computed.
    revision: u64,
}

#[derive(Debug, Default)]
pub(crate) struct StatCache {
    /// The world that the entries belong to.
    lineage: Option<u64>,
    /// By field.
    stats: Vec<Option<Cached>>,
    /// Counts the stats that were stopped. Those are not kept, nor any that read them, so that each
    /// read reports its error.
    failures: u64,
}

#[derive(Debug)]
struct Cached {
    /// All that it depends on.
    fields: Vec<FieldId>,
    tables: Vec<TableId>,
    /// A row's place is its id modulo the length, a power of two. Entries last a step at most, so where a step
    /// reads few rows this stays small enough for the processor's cache.
    places: Vec<(Row, Reckoning)>,
    /// The latest revision, and how many current entries have been pushed out at it.
    evictions: (u64, usize),
}

impl Cached {
    const FIRST_PLACES: usize = 16;

    #[inline]
    fn get(&self, row: Row, revision: u64) -> Option<Reckoning> {
        let (held, known) = self.places[row as usize & (self.places.len() - 1)];
        (held == row && known.revision == revision).then_some(known)
    }

    fn put(&mut self, row: Row, reckoning: Reckoning) {
        let (length, revision) = (self.places.len(), reckoning.revision);
        let (_, evicted) = std::mem::replace(&mut self.places[row as usize & (length - 1)], (row, reckoning));
        if evicted.revision == revision {
            self.evictions = (revision, if self.evictions.0 == revision { self.evictions.1 + 1 } else { 1 });
            if self.evictions.1 > length / 4 {
                // Each entry is in both halves, so it is in whichever is now its place.
                self.places.extend_from_within(..);
                self.evictions.1 = 0;
            }
        }
    }
}

impl Machine<'_> {
    pub fn stat(&mut self, world: &World, stat: FieldId, row: Row) -> Flow<Fixed> {
        if self.trace.is_some() {
            self.traced_stat(world, stat, row)?;
        }
        Ok(self.reckon(world, stat, row)?.value)
    }

    fn cached(&mut self, world: &World, stat: FieldId) -> &mut Cached {
        let cache = &mut self.shared.stats;
        if cache.lineage.replace(world.lineage()) != Some(world.lineage()) {
            cache.stats.clear();
            cache.stats.resize_with(self.content.schema.fields.len(), || None);
        }
        let fresh = || {
            let reads = self.shared.analysis.of_field(self.content, stat);
            Cached {
                fields: reads.fields().map(|(field, _)| field).collect(),
                tables: reads.tables.iter().copied().collect(),
                places: vec![Default::default(); Cached::FIRST_PLACES],
                evictions: (0, 0),
            }
        };
        cache.stats[stat.index()].get_or_insert_with(fresh)
    }

    fn reckon(&mut self, world: &World, field: FieldId, row: Row) -> Flow<Reckoning> {
        let Some(stat) = &self.content.rules.stats[field.index()] else { return Ok(Reckoning::default()) };
        let cached = self.cached(world, field);
        let revision = (cached.fields.iter().map(|&field| world.revision(field)))
            .chain(cached.tables.iter().map(|&table| world.table_revision(table)))
            .fold(u64::from(world.time().step) + 1, u64::wrapping_add);
        if let Some(known) = cached.get(row, revision) {
            return self.shared.ledger.meter.charge(known.work).map(|()| known);
        }

        let (left, failures) = (self.shared.ledger.meter.left, self.shared.stats.failures);
        let computed =
            self.untraced(|it| it.as_stat(stat, row, |machine| machine.compute(world, field, stat, row)));
        let Ok(computed) = computed else {
            if self.shared.ledger.meter.exhausted {
                return computed;
            }
            self.report(world);
            self.shared.stats.failures += 1;
            return Ok(Reckoning {
                value: self.content.schema[field].bounds.fit(Fixed::ZERO),
                ..Reckoning::default()
            });
        };
        if self.shared.stats.failures == failures {
            let work = left - self.shared.ledger.meter.left;
            self.cached(world, field).put(row, Reckoning { work, revision, ..computed });
        }
        Ok(computed)
    }

    /// Makes `walk` an evaluation of its own, on the stat's row.
    pub(super) fn as_stat<T>(&mut self, stat: &Stat, row: Row, walk: impl FnOnce(&mut Self) -> T) -> T {
        let readers_visits =
            std::mem::replace(&mut self.visits_left, self.content.settings.limits.iterations);
        let result =
            self.within(stat.base.scope, row, |machine| machine.apart(Datum::Empty, stat.base.weight, walk));
        self.visits_left = readers_visits;
        result
    }

    fn compute(&mut self, world: &World, field: FieldId, stat: &Stat, row: Row) -> Flow<Reckoning> {
        self.shared.ledger.meter.charge(stat.base.weight + world.marks(stat.base.scope, row).len() as u64)?;
        let (base, mut totals) = (self.number(world, &stat.base.body)?, Totals::default());
        self.gather_all(world, field, stat, row, &mut |(_, part)| totals.take(part))?;
        let value = self.content.schema[field].bounds.fit(totals.on(base));
        Ok(Reckoning { value, totals, ..Reckoning::default() })
    }

    /// Shows `take` what the row's own modifiers do to a stat, and then what each of its sources does.
    pub(super) fn gather_all(
        &mut self,
        world: &World,
        field: FieldId,
        stat: &Stat,
        row: Row,
        take: &mut impl FnMut((Origin, Totals)),
    ) -> Flow {
        for marked in world.marks(stat.base.scope, row) {
            let Mark::Modifier(id) = marked.mark else { break };
            let bonus = &self.content.rules.modifiers[id.index()].bonus;
            take((Origin::Modifier(id), self.apply(world, field, bonus, None, marked.multiplier)?));
        }
        stat.sources
            .iter()
            .try_for_each(|source| self.gather(world, field, (source, &source.hops), row, take))
    }

    /// Follows the remaining hops of a source from `row`. The current scope stays the stat's own row.
    fn gather(
        &mut self,
        world: &World,
        field: FieldId,
        (source, hops): (&Source, &[Hop]),
        row: Row,
        take: &mut impl FnMut((Origin, Totals)),
    ) -> Flow {
        match (hops, source.end) {
            ([Hop::Link(link), rest @ ..], _) => world
                .link(*link, row)
                .map_or(Ok(()), |next| self.gather(world, field, (source, rest), next, take)),
            ([Hop::Each(members), rest @ ..], _) => each_member(world, members, Some(row), |member| {
                self.visit(source.span)?;
                if !world.is_retired(members.table, member) {
                    self.gather(world, field, (source, rest), member, take)?;
                }
                Ok(true)
            }),
            ([], SourceEnd::Stat(other)) => {
                let origin = Origin::Row(self.content.schema[other].table, row);
                self.reckon(world, other, row).map(|inherited| take((origin, inherited.totals)))
            }
            ([], SourceEnd::Bonus(holder)) => {
                let RecordField::Modifiers(bonuses) = &self.content.rules.record_fields[holder.index()]
                else {
                    return Ok(());
                };
                let table = self.content.schema[holder].table;
                let part =
                    self.apply(world, field, &bonuses[row as usize], Some((table, row)), Fixed::ONE)?;
                take((Origin::Row(table, row), part));
                Ok(())
            }
        }
    }

    #[inline]
    fn apply(
        &mut self,
        world: &World,
        stat: FieldId,
        bonus: &Bonus,
        record: Option<(TableId, Row)>,
        mut factor: Fixed,
    ) -> Flow<Totals> {
        let Ok(at) = bonus.changes.binary_search_by_key(&stat, |change| change.stat) else {
            return Ok(Totals::default());
        };
        if let Some(Routine::Formula(scale)) = bonus.scale.map(|id| self.routine(id)) {
            self.shared.ledger.meter.charge(scale.weight)?;
            let itself = record.map_or(Datum::Empty, |(table, row)| Datum::Row(world.handle(table, row)));
            factor *= self.apart(itself, scale.weight, |machine| machine.number(world, &scale.body))?;
        }
        Ok(Totals { add: bonus.changes[at].add * factor, percent: bonus.changes[at].percent * factor })
    }
}
