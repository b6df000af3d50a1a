//! Many effects over one chunk while it is in cache, and then over the next.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bsm_content::FieldId;
use bsm_world::{Data, Mask};
use itertools::Itertools;

use super::batch::{Batch, Pass};
use super::crew::{Crew, threads_for};
use super::job::{Job, Selection};
use super::portion::Portion;
use super::shared_column::SharedColumns;
use super::uses::{Dependence, Uses};
use crate::profile::Cost;
use crate::row::Flow;

/// Jobs on the same rows that give the same result chunk by chunk as one after another.
#[derive(Debug)]
pub(super) struct Sweep {
    /// Which set of rows.
    pub audience: usize,
    /// Each with the position of its effect.
    jobs: Vec<(usize, Job)>,
    stages: Vec<Stage>,
    uses: Uses,
    /// Whether it adds to shared cells.
    shares: bool,
}

/// It takes all rows before the next takes any.
#[derive(Debug)]
struct Stage {
    jobs: Range<usize>,
    /// For a row. None where the order of its additions matters, so that it stays on one thread.
    effort: usize,
}

/// What one effect has come to so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Progress {
    pub cost: Cost,
    /// From its first job to its second, by portion: the selected lanes and the guard's answers.
    handed_on: Vec<[Mask; 2]>,
}

/// What one thread did.
struct Part {
    first_chunk: usize,
    /// By job, from the first of its stages on.
    progress: Vec<Progress>,
    columns: Vec<(FieldId, Data)>,
    shared: SharedColumns,
}

impl Sweep {
    /// Puts effects, each with its audience, into few sweeps. A job passes others only where neither can tell.
    pub fn arrange<'a>(effects: impl Iterator<Item = (usize, &'a [Job])>) -> Vec<Self> {
        let mut sweeps: Vec<Self> = Vec::new();
        for (effect, (audience, jobs)) in effects.enumerate() {
            let mut earliest = 0;
            for job in jobs {
                let position = Self::place(&mut sweeps, earliest, audience, job);
                sweeps[position].uses.include(&job.uses);
                sweeps[position].jobs.push((effect, job.clone()));
                earliest = position + 1;
            }
        }
        for Self { jobs, stages, uses, .. } in &mut sweeps {
            let is_ordered = uses.0.values().any(|used| used.in_order);
            let effort = if is_ordered { 0 } else { jobs.iter().map(|(_, job)| job.effort).sum() };
            stages.push(Stage { jobs: 0..jobs.len(), effort });
        }
        sweeps.into_iter().coalesce(Self::followed_by).collect()
    }

    /// Sweeps that only add to shared cells become stages of one, which keeps those cells at hand.
    #[allow(clippy::result_large_err, reason = "the form that `coalesce` takes")]
    fn followed_by(mut self, next: Self) -> Result<Self, (Self, Self)> {
        let only_adds = |it: &Self| it.shares && it.uses.0.values().all(|used| !used.writes);
        let reads_additions = next
            .uses
            .0
            .iter()
            .any(|(field, used)| used.reads && self.uses.0.get(field).is_some_and(|it| it.shares));
        let waits = next.jobs.iter().any(|(_, job)| matches!(job.rows, Selection::HandedOn));
        if self.audience != next.audience
            || !only_adds(&self)
            || !only_adds(&next)
            || reads_additions
            || waits
        {
            return Err((self, next));
        }
        self.uses.include(&next.uses);
        let (start, effort) = (self.jobs.len(), next.stages[0].effort);
        self.jobs.extend(next.jobs);
        self.stages.push(Stage { jobs: start..self.jobs.len(), effort });
        Ok(self)
    }

    /// The last sweep that can take the job, or else a new one as early as can be.
    fn place(sweeps: &mut Vec<Self>, earliest: usize, audience: usize, job: &Job) -> usize {
        let (shares, mut position) = (job.shared_fields().next().is_some(), sweeps.len());
        while position > earliest {
            let sweep = &sweeps[position - 1];
            match sweep.uses.dependence_of(&job.uses) {
                Dependence::After => break,
                _ if (sweep.audience, sweep.shares) == (audience, shares) => return position - 1,
                Dependence::InOrAfter => break,
                Dependence::None => position -= 1,
            }
        }
        sweeps.insert(
            position,
            Self { audience, jobs: Vec::new(), stages: Vec::new(), uses: Uses::default(), shares },
        );
        position
    }

    /// Gives the new values of every field that it changes, and the work that it counts as.
    pub fn run(
        &self,
        pass: Pass,
        crew: &mut Crew,
        portions: &[Portion],
        progress: &mut [Progress],
    ) -> Flow<(Vec<(FieldId, Data)>, u64)> {
        let (mut columns, mut work) = (Vec::<(FieldId, Data)>::new(), 0_u64);
        let mut shared = Mutex::new(SharedColumns::default());
        let threads = |stage: &Stage| threads_for(portions, stage.effort);
        for stages in self.stages.chunk_by(|a, b| threads(a) == 1 && threads(b) == 1) {
            let parts = crew.share_out(pass, portions, threads(&stages[0]), |batch, portions| {
                let shared = match batch.worker.seat.number {
                    0 => std::mem::take(&mut *shared.lock().unwrap_or_else(PoisonError::into_inner)),
                    _ => SharedColumns::of_additions(),
                };
                self.run_part(batch, (stages, portions), shared, progress)
            })?;
            let mut sums = None::<SharedColumns>;
            for part in parts {
                for ((effect, _), more) in self.jobs[stages[0].jobs.start..].iter().zip(part.progress) {
                    work = work.saturating_add(more.cost.work);
                    progress[*effect].cost += more.cost;
                    match &mut progress[*effect].handed_on {
                        earlier if earlier.is_empty() => *earlier = more.handed_on,
                        earlier => earlier.extend(more.handed_on),
                    }
                }
                for (field, data) in part.columns {
                    match columns.iter_mut().find(|(changed, _)| *changed == field) {
                        Some((_, earlier)) => earlier.adopt(&data, part.first_chunk),
                        None => columns.push((field, data)),
                    }
                }
                match &mut sums {
                    Some(sums) => sums.add(pass.world, part.shared)?,
                    None => sums = Some(part.shared),
                }
            }
            shared = Mutex::new(sums.unwrap_or_default());
        }
        let shared = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        columns.extend(shared.into_data(pass.world, crew.spares()));
        Ok((columns, work))
    }

    fn run_part<'w>(
        &self,
        batch: &mut Batch<'w, '_, '_>,
        (stages, portions): (&[Stage], &'w [Portion]),
        shared: SharedColumns,
        so_far: &[Progress],
    ) -> Flow<Part> {
        let first_chunk = portions.first().map_or(0, |portion| portion.first_chunk);
        let mut part = Part { first_chunk, progress: Vec::new(), columns: Vec::new(), shared };
        part.progress.reserve(stages.iter().map(|stage| stage.jobs.len()).sum());
        for Stage { jobs, .. } in stages {
            let start = part.progress.len();
            part.progress.resize_with(start + jobs.len(), Progress::default);
            for (done, portion) in portions.iter().enumerate() {
                if start == 0 || portions.len() > 1 {
                    batch.turn_to(portion, portions.len() - done);
                }
                for ((effect, job), progress) in
                    self.jobs[jobs.clone()].iter().zip(&mut part.progress[start..])
                {
                    run_job(job, batch, portion, &mut part.shared, &so_far[*effect], progress)?;
                    batch.worker.lap(&mut progress.cost);
                }
                batch.add_shared(&mut part.shared)?;
                batch.store(&portion.mask, &mut part.columns);
                batch.worker.lap(&mut part.progress[start + jobs.len() - 1].cost);
            }
        }
        Ok(part)
    }
}

#[inline]
fn run_job(
    job: &Job,
    batch: &mut Batch,
    portion: &Portion,
    shared: &mut SharedColumns,
    so_far: &Progress,
    progress: &mut Progress,
) -> Flow {
    let (mut mask, work_left) = (portion.mask, batch.worker.work_left());
    match &job.rows {
        Selection::Trigger(check, weight) => {
            progress.cost.rows += portion.count;
            batch.evaluation(portion.count * weight, *weight, |batch| batch.keep(check, &mut mask))?;
        }
        Selection::HandedOn => [mask, batch.guard] = so_far.handed_on[portion.position],
    }
    if let selected @ 1.. = batch.worker.unit.count(&mask) as u64 {
        batch.evaluation(selected * job.row_weight, job.visit_weight, |batch| match &job.guard {
            Some(guard) => batch.add_guarded(guard, &job.statements, &mask, shared),
            None => batch.execute(&job.statements, &mask),
        })?;
    }
    if job.hands_on {
        progress.handed_on.push([mask, batch.guard]);
    }
    progress.cost.work += work_left - batch.worker.work_left();
    Ok(())
}
