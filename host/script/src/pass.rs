//! Passes: one script over many rows of a table, on whichever engine can run it.

use bsm_content::ir::{Actor, Condition, Effect, Scalar, Script};
use bsm_core::Fixed;
use bsm_world::{Datum, Row, RowMask, World};
use fearless_simd::Level;

use crate::access::Reader;
use crate::batch::{Arrangement, Batcher, Terms};
use crate::profile::Cost;
use crate::row::Flow;
use crate::{Engine, Run, Runner};

/// On fewer rows than this, a script that does not iterate is over before it could be lowered.
const FEW_ROWS: usize = 12;

impl Runner {
    /// The batch engine, unless this runner is the reference.
    pub(crate) fn batcher<'a>(&mut self, arguments: &'a [Datum]) -> Option<(&mut Batcher, Terms<'a>)> {
        let level = match self.engine {
            Engine::Batch => Level::new,
            Engine::Portable => Level::baseline,
            Engine::Interpreter => return None,
        };
        let terms =
            Terms { arguments, budget: self.work_left(), is_timed: self.shared.ledger.stopwatch.runs() };
        Some((self.batcher.get_or_insert_with(|| Box::new(Batcher::new(level()))), terms))
    }

    /// Tries something that writes nothing in batches, and counts its work if that ends well.
    fn ask_batched<T>(
        &mut self,
        (actor, arguments, rows): (&Actor, &[Datum], &RowMask),
        walk: impl FnOnce(&mut Reader),
        ask: impl FnOnce(&mut Batcher, Terms) -> Flow<(T, Cost)>,
    ) -> Option<T> {
        self.shared.ledger.turn_to(actor);
        if rows.count() < FEW_ROWS {
            let mut reader = self.shared.analysis.reader(&self.content);
            walk(&mut reader);
            reader.reads.iterates.then_some(())?;
        }
        self.shared.ledger.restart_stopwatch();
        let (batcher, terms) = self.batcher(arguments)?;
        let (answer, cost) = ask(batcher, terms).ok()?;
        self.shared.ledger.charge_batch(actor, cost);
        Some(answer)
    }

    fn start_with(
        &mut self,
        world: &World,
        (actor, arguments): (&Actor, &[Datum]),
        table: bsm_content::TableId,
        row: Row,
    ) -> Run {
        Run { arguments: arguments.to_vec(), ..self.start_test(world, actor, table, row) }
    }

    /// The rows on which a condition holds.
    pub fn select(
        &mut self,
        world: &World,
        actor: &Actor,
        script: &Script<Condition>,
        arguments: &[Datum],
        rows: &RowMask,
    ) -> RowMask {
        let batched = self.ask_batched(
            (actor, arguments, rows),
            |reader| reader.condition(&script.body),
            |batcher, terms| batcher.select(world, script, rows, terms),
        );
        batched.unwrap_or_else(|| {
            let passes = |&row: &_| {
                let mut run = self.start_with(world, (actor, arguments), script.scope, row);
                self.holds(world, script, &mut run)
            };
            rows.rows().filter(passes).collect()
        })
    }

    /// A formula's value on each row, in ascending order.
    pub fn values(
        &mut self,
        world: &World,
        actor: &Actor,
        script: &Script<Scalar>,
        arguments: &[Datum],
        rows: &RowMask,
    ) -> Vec<Fixed> {
        let batched = self.ask_batched(
            (actor, arguments, rows),
            |reader| reader.scalar(&script.body),
            |batcher, terms| batcher.values(world, script, rows, terms),
        );
        batched.unwrap_or_else(|| {
            let value = |row| {
                let mut run = self.start_with(world, (actor, arguments), script.scope, row);
                self.value(world, script, &mut run)
            };
            rows.rows().map(value).collect()
        })
    }

    /// Runs an effect on each row that still exists at its turn, in ascending order.
    pub fn execute_on(
        &mut self,
        world: &mut World,
        actor: &Actor,
        script: &Script<Vec<Effect>>,
        arguments: &[Datum],
        rows: &RowMask,
    ) {
        if self.execute_batched(world, actor, script, arguments, rows).is_some() {
            return;
        }
        let taken = world.now();
        for row in rows.rows() {
            if world.still_exists(script.scope, row, taken) {
                let mut run =
                    Run { arguments: arguments.to_vec(), ..self.start(world, actor, script.scope, row) };
                self.execute(world, script, &mut run);
            }
        }
    }

    /// It draws nothing, and nor does any other run of a guest's effect, so these runs need no counting.
    fn execute_batched(
        &mut self,
        world: &mut World,
        actor: &Actor,
        script: &Script<Vec<Effect>>,
        arguments: &[Datum],
        rows: &RowMask,
    ) -> Option<()> {
        let count = Some(rows.count()).filter(|&count| count >= FEW_ROWS)?;
        self.shared.ledger.restart_stopwatch();
        let (batcher, terms) = self.batcher(arguments)?;
        let prepared = match batcher.prepare(world.content(), None, script) {
            Ok(prepared) => Some(prepared).filter(|it| it.pays_on(world, count))?,
            Err(why) => {
                self.shared.ledger.note_unbatched(actor, why);
                return None;
            }
        };
        let costs = batcher
            .run(world, &Arrangement::new([(0, &prepared)].into_iter()), &[rows.into()], terms)
            .ok()?;
        self.shared.ledger.charge_batch(actor, costs[0]);
        Some(())
    }
}
