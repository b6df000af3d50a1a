//! The batch engine: runs a script on up to a chunk of rows at once.
//!
//! A pass only tries. It counts work on meters of its own and writes to copies, and where it meets a limit, an
//! error or a sum that might saturate, it stops with nothing changed and the interpreter takes over.

#[allow(clippy::module_inception, reason = "the type that the engine is named for")]
mod batch;
mod census;
mod crew;
mod evaluate;
mod floats;
mod formulas;
mod job;
mod kernels;
mod lanes;
mod lower;
mod members;
mod numbers;
mod portion;
mod program;
mod shared;
mod shared_column;
mod sweep;
mod tape;
mod terms;
mod uses;

use bsm_content::ir::{Action, Condition, Effect, Scalar, Script};
use bsm_content::{Content, TableId};
use bsm_core::Fixed;
use bsm_world::{CHUNK, Datum, Mask, RowMask, World};
use fearless_simd::Level;

use self::batch::{Batch, Pass};
use self::census::Censuses;
use self::crew::{Crew, threads_for};
use self::job::Job;
pub use self::job::Unbatched;
use self::lower::Lowering;
use self::portion::Portion;
use self::program::Places;
use self::sweep::{Progress, Sweep};
use crate::access::Analysis;
use crate::ledger::Stop;
use crate::profile::Cost;
use crate::row::Flow;

/// Under one row in this many of a table that it writes, an effect would spend its time copying columns.
const TOO_SPARSE: usize = 64;

#[derive(Debug)]
pub(crate) struct Batcher {
    crew: Crew,
    places: Places,
    analysis: Analysis,
}

/// What a pass is given besides its script and its rows.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub arguments: &'a [Datum],
    /// What is left of `limits.step_work`.
    pub budget: u64,
    pub is_timed: bool,
}

/// An effect with its trigger, ready to be arranged.
#[derive(Debug)]
pub(crate) struct Prepared {
    jobs: Vec<Job>,
    written: Vec<TableId>,
}

/// Effects in a row, ready to run.
#[derive(Debug)]
pub(crate) struct Arrangement {
    sweeps: Vec<Sweep>,
    effects: usize,
}

impl Prepared {
    pub fn pays_on(&self, world: &World, rows: usize) -> bool {
        self.written
            .iter()
            .all(|&table| world.rows(table, true).0.len().saturating_sub(1) * CHUNK <= rows * TOO_SPARSE)
    }
}

impl Arrangement {
    /// Each effect comes with the position of its set of rows.
    pub fn new<'a>(effects: impl ExactSizeIterator<Item = (usize, &'a Prepared)>) -> Self {
        Self {
            effects: effects.len(),
            sweeps: Sweep::arrange(effects.map(|(rows, effect)| (rows, &effect.jobs[..]))),
        }
    }
}

impl Batcher {
    pub fn new(level: Level) -> Self {
        Self { crew: Crew::new(level), places: Places::default(), analysis: Analysis::default() }
    }

    fn lowering<'a>(&'a mut self, content: &'a Content, table: TableId) -> Lowering<'a> {
        Lowering::new(content, &mut self.analysis, &mut self.places, table)
    }

    /// The rows on which a condition holds, and what finding that cost.
    pub fn select(
        &mut self,
        world: &World,
        script: &Script<Condition>,
        rows: &RowMask,
        terms: Terms,
    ) -> Flow<(RowMask, Cost)> {
        let mut lowering = self.lowering(world.content(), script.scope);
        let (check, effort) = (lowering.check(&script.body), lowering.found.effort(script.weight));
        let (portions, mut selected) = (Portion::cut(rows), RowMask::default());
        let (masks, cost) = self.ask(world, terms, &portions, (script.weight, effort), |batch, mask| {
            batch.passing(&check, mask)
        })?;
        portions.iter().zip(masks).for_each(|(portion, mask)| portion.add_to(&mut selected, &mask));
        Ok((selected, cost))
    }

    /// A formula's value on each row, and what finding that cost.
    pub fn values(
        &mut self,
        world: &World,
        script: &Script<Scalar>,
        rows: &RowMask,
        terms: Terms,
    ) -> Flow<(Vec<Fixed>, Cost)> {
        let mut lowering = self.lowering(world.content(), script.scope);
        let (number, effort) = (lowering.number(&script.body), lowering.found.effort(script.weight));
        let (values, cost) =
            self.ask(world, terms, &Portion::cut(rows), (script.weight, effort), |batch, mask| {
                let values = batch.number(&number, mask)?;
                Ok(mask.lanes().map(|lane| values.at(lane)).collect::<Vec<_>>())
            })?;
        Ok((values.concat(), cost))
    }

    /// Evaluates something that writes nothing on each portion.
    fn ask<T: Send>(
        &mut self,
        world: &World,
        terms: Terms,
        portions: &[Portion],
        (weight, effort): (u64, usize),
        question: impl Fn(&mut Batch, &Mask) -> Flow<T> + Sync,
    ) -> Flow<(Vec<T>, Cost)> {
        let censuses = Censuses::default();
        let pass = Pass::new(world, &self.places, &censuses, terms);
        let parts =
            self.crew.share_out(pass, portions, threads_for(portions, effort), |batch, portions| {
                let answers = portions.iter().enumerate().map(|(done, portion)| {
                    batch.turn_to(portion, portions.len() - done);
                    batch.evaluation(portion.count * weight, weight, |batch| question(batch, &portion.mask))
                });
                let answers = answers.collect::<Flow<Vec<T>>>()?;
                let (rows, work) =
                    (portions.iter().map(|it| it.count).sum(), terms.budget - batch.worker.work_left());
                let mut cost = Cost { rows, work, ..Cost::default() };
                batch.worker.lap(&mut cost);
                Ok((answers, cost))
            })?;
        let cost: Cost = parts.iter().map(|(_, cost)| *cost).sum();
        terms.budget.checked_sub(cost.work).ok_or(Stop)?;
        Ok((parts.into_iter().flat_map(|(answers, _)| answers).collect(), cost))
    }

    /// An effect alone, or as that of an action.
    pub fn prepare(
        &mut self,
        content: &Content,
        action: Option<&Action>,
        effect: &Script<Vec<Effect>>,
    ) -> Result<Prepared, Unbatched> {
        let mut lowering = self.lowering(content, effect.scope);
        lowering.drawer = action.map(|action| &action.actor);
        let jobs = job::jobs(lowering, action.map(|action| &action.trigger), effect)?;
        let shared = jobs.iter().flat_map(Job::shared_fields).map(|field| content.schema[field].table);
        Ok(Prepared { written: shared.chain([effect.scope]).collect(), jobs })
    }

    /// Runs the effects on their sets of rows, and gives what each cost.
    pub fn run(
        &mut self,
        world: &mut World,
        arrangement: &Arrangement,
        audiences: &[Portions],
        terms: Terms,
    ) -> Flow<Vec<Cost>> {
        let (mut progress, mut originals) = (vec![Progress::default(); arrangement.effects], Vec::new());
        let mut budget = terms.budget;
        let outcome = arrangement.sweeps.iter().try_for_each(|sweep| {
            let censuses = Censuses::default();
            let pass = Pass::new(world, &self.places, &censuses, Terms { budget, ..terms });
            let (columns, work) =
                sweep.run(pass, &mut self.crew, &audiences[sweep.audience].0, &mut progress)?;
            budget = budget.checked_sub(work).ok_or(Stop)?;
            for (field, data) in columns {
                let before = world.replace(field, data);
                if originals.iter().any(|(kept, _)| *kept == field) {
                    self.crew.salvage(world, field, before);
                } else {
                    originals.push((field, before));
                }
            }
            Ok(())
        });
        for (field, original) in originals {
            let unwanted = if outcome.is_ok() { original } else { world.replace(field, original) };
            self.crew.salvage(world, field, unwanted);
        }
        outcome.map(|()| progress.into_iter().map(|progress| progress.cost).collect())
    }
}

/// A set of rows, cut into batches.
#[derive(Debug, Default)]
pub(crate) struct Portions(Vec<Portion>);

impl From<&RowMask> for Portions {
    fn from(rows: &RowMask) -> Self {
        Self(Portion::cut(rows))
    }
}
