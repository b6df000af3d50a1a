//! The threads of a pass, each with buffers and accounts of its own.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bsm_content::ir::{Actor, ActorKind};
use bsm_content::{FieldId, TableId};
use bsm_core::{Counter, Fixed};
use bsm_world::{CHUNK, Data, Spares, World};
use fearless_simd::Level;

use super::batch::{Batch, Pass};
use super::numbers::Unit;
use super::portion::Portion;
use crate::profile::{Cost, Stopwatch};
use crate::row::{Flow, Shared};
use crate::{Journal, Run};

/// Less than this is done before another thread has woken. A unit is about a nanosecond.
const EFFORT_PER_THREAD: usize = 50_000;
/// Each takes under a microsecond. One of rayon's own threads waits awake by itself.
const WAITS_AWAKE: usize = 2_000;

/// One of several threads that share some work.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    pub number: usize,
    pub of: usize,
}

impl Seat {
    pub fn share_of<T>(self, all: &[T]) -> &[T] {
        &all[all.len() * self.number / self.of..all.len() * (self.number + 1) / self.of]
    }
}

/// How many threads the portions are worth, at so much effort for a row.
pub(super) fn threads_for(portions: &[Portion], effort: usize) -> usize {
    let wanted = portions.len().min(effort * portions.len() * CHUNK / EFFORT_PER_THREAD);
    if wanted > 1 { wanted.min(rayon::current_num_threads()) } else { 1 }
}

pub(super) struct Worker<'a> {
    pub seat: Seat,
    pub unit: Unit,
    pub shared: &'a mut Shared,
    pub run: &'a mut Run,
    pub spares: &'a mut Spares<Fixed>,
    stopwatch: Stopwatch,
    /// The interpreter's part of the current lap.
    pub interpreted: Duration,
}

/// A worker's meter, and what it needs for the entries that the interpreter evaluates.
#[derive(Debug)]
struct Desk {
    shared: Shared,
    run: Run,
    spares: Spares<Fixed>,
}

#[derive(Debug)]
pub(super) struct Crew {
    level: Level,
    desks: Vec<Desk>,
}

impl Desk {
    fn new(pass: Pass) -> Self {
        // Its errors are never shown: the interpreter meets them again.
        let (mut shared, nobody) =
            (Shared::default(), Actor { kind: ActorKind::Query, key: "".into(), span: Default::default() });
        let (root, account) = (pass.world.handle(TableId::GLOBAL, 0), shared.ledger.turn_to(&nobody));
        let run =
            Run { saved: Vec::new(), arguments: Vec::new(), root, account, counter: Counter::default() };
        Self { shared, run, spares: Spares::default() }
    }

    fn worker(&mut self, level: Level, pass: Pass, seat: Seat) -> Worker<'_> {
        self.shared.ledger.open(pass.budget, 0);
        self.shared.journal = Journal::default();
        pass.arguments.clone_into(&mut self.run.arguments);
        Worker {
            seat,
            unit: Unit::new(level),
            shared: &mut self.shared,
            run: &mut self.run,
            spares: &mut self.spares,
            stopwatch: Stopwatch::new(pass.is_timed),
            interpreted: Duration::ZERO,
        }
    }
}

impl Worker<'_> {
    /// Adds the time since the last lap to `cost`.
    #[inline]
    pub fn lap(&mut self, cost: &mut Cost) {
        if self.stopwatch.runs() {
            let mut time = Duration::ZERO;
            self.stopwatch.lap(&mut time);
            *cost += Cost {
                time,
                batched: time.saturating_sub(std::mem::take(&mut self.interpreted)),
                ..Cost::default()
            };
        }
    }

    #[inline]
    pub fn charge(&mut self, units: u64) -> Flow {
        self.shared.ledger.meter.charge(units)
    }

    #[inline]
    pub fn work_left(&self) -> u64 {
        self.shared.ledger.meter.left
    }
}

impl Crew {
    pub fn new(level: Level) -> Self {
        Self { level, desks: Vec::new() }
    }

    /// Keeps the chunks of a field's earlier version for the workers to write on.
    pub fn salvage(&mut self, world: &World, field: FieldId, earlier: Data) {
        if let (Data::Numbers(column), Some(desk)) =
            (earlier, self.desks.iter_mut().max_by_key(|desk| desk.spares.wanted()))
        {
            desk.spares.salvage(column, world.rows(world.content().schema[field].table, true).end());
        }
    }

    /// Those of the calling thread, once it has worked.
    pub fn spares(&mut self) -> &mut Spares<Fixed> {
        &mut self.desks[0].spares
    }

    /// Cuts the portions into a run for each thread, and gives each run's result in order.
    pub fn share_out<'w, T: Send>(
        &mut self,
        pass: Pass<'w>,
        portions: &'w [Portion],
        threads: usize,
        each: impl Fn(&mut Batch<'w, '_, '_>, &'w [Portion]) -> Flow<T> + Sync,
    ) -> Flow<Vec<T>> {
        let level = self.level;
        self.desks.resize_with(self.desks.len().max(threads), || Desk::new(pass));
        let work = |desk: &mut Desk, number| {
            let seat = Seat { number, of: threads };
            each(&mut Batch::new(pass, &mut desk.worker(level, pass, seat)), seat.share_of(portions))
        };
        if threads == 1 {
            return Ok(vec![work(&mut self.desks[0], 0)?]);
        }
        let (mut results, busy) = (Vec::from_iter((0..threads).map(|_| None)), &AtomicUsize::new(threads));
        let mut tasks =
            self.desks.iter_mut().zip(&mut results).enumerate().map(|(number, (desk, result))| {
                move || {
                    *result = Some(work(desk, number));
                    busy.fetch_sub(1, Ordering::Relaxed);
                }
            });
        // This thread takes the first run itself, and stays awake for a while, since waking takes long.
        rayon::in_place_scope(|scope| {
            let own = tasks.next();
            tasks.for_each(|mut task| scope.spawn(move |_| task()));
            own.into_iter().for_each(|mut task| task());
            if rayon::current_thread_index().is_none() {
                let waits = (0..WAITS_AWAKE).take_while(|_| busy.load(Ordering::Relaxed) > 0);
                waits.for_each(|_| std::thread::yield_now());
            }
        });
        results.into_iter().flatten().collect()
    }
}
