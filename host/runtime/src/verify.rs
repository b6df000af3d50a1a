//! Proves determinism by playing one campaign in several ways at once.

use std::num::NonZeroUsize;

use bsm_script::Engine;
use bsm_world::save::{LoadError, Save, SaveError};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, dispatcher};

use crate::{CellChange, Halt, Order, Refusal, Shown, Simulation};

/// As much as a main thread has.
const STACK: usize = 8 << 20;
/// Of one divergence.
const MAX_CHANGES: usize = 1_000;

/// What comes of a step, beside the state.
type Outcomes = Vec<Result<(), Refusal>>;
type Step = dyn FnMut(&mut Simulation, &[Order]) -> Result<Outcomes, VerifyError> + Send;

/// One way to play.
pub struct Way {
    pub name: String,
    pub engine: Engine,
    pub threads: usize,
    /// Takes one step.
    pub step: Box<Step>,
}

/// The first step after which two ways disagree.
#[derive(Clone, Debug, thiserror::Error)]
#[error("at step {step}, {reference} and {way} differ")]
pub struct Divergence {
    pub step: u32,
    /// The name of the first way.
    pub reference: String,
    /// The name of the way that differs from the first.
    pub way: String,
    /// From the first way's state to that one's. There is at least one, and at most a thousand.
    pub changes: Vec<CellChange>,
}

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    #[error(transparent)]
    Halt(#[from] Halt),
    #[error("a save can't be read")]
    Save(#[from] SaveError),
    #[error("a save can't be loaded")]
    Load(#[from] LoadError),
    #[error("can't start threads")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl Way {
    pub fn plain(name: &str, engine: Engine, threads: usize) -> Self {
        let name = format!("{name} on {threads} thread{}", if threads == 1 { "" } else { "s" });
        Self { name, engine, threads, step: Box::new(|simulation, orders| Ok(simulation.step(orders)?)) }
    }

    /// At the start and after each step it goes through the bytes of a save, which leaves it no cache.
    pub fn saved_and_loaded() -> Self {
        let mut is_first = true;
        let step = move |simulation: &mut Simulation, orders: &[Order]| {
            if std::mem::take(&mut is_first) {
                save_and_load(simulation)?;
            }
            let outcomes = simulation.step(orders)?;
            save_and_load(simulation).map(|()| outcomes)
        };
        let name = "a save and a load at every step".into();
        Self { name, engine: Engine::default(), threads: 1, step: Box::new(step) }
    }

    /// What `bsm verify` compares. The first is the reference.
    pub fn all() -> Vec<Self> {
        // Several even on one core, and an odd number, so that work is split unevenly.
        let several = std::thread::available_parallelism().map_or(1, NonZeroUsize::get).clamp(3, 7) | 1;
        vec![
            Self::plain("the interpreter", Engine::Interpreter, 1),
            Self::plain("the batch engine", Engine::Batch, 1),
            Self::plain("the batch engine", Engine::Batch, several),
            Self::plain("the portable engine", Engine::Portable, 2),
            Self::saved_and_loaded(),
        ]
    }
}

/// Only the count of errors is carried across, to be compared.
fn save_and_load(simulation: &mut Simulation) -> Result<(), VerifyError> {
    let game = &simulation.game;
    let save = Save::from_bytes(&simulation.save().to_bytes(), game.save_size_limit())?;
    let (mut loaded, _) = game.resume(&save, Engine::default(), false)?;
    std::mem::swap(loaded.runner.journal_mut(), simulation.runner.journal_mut());
    *simulation = loaded;
    Ok(())
}

pub struct Verifier {
    runs: Vec<Run>,
}

struct Run {
    way: Way,
    place: Place,
    simulation: Simulation,
    outcomes: Outcomes,
}

/// Where a way runs: on threads of its own, and with no log unless it is the reference.
struct Place {
    pool: ThreadPool,
    log: Dispatch,
}

impl Place {
    fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(|| dispatcher::with_default(&self.log, work))
    }
}

impl Verifier {
    /// `start` begins the campaign, once for each way. The others are compared with the first.
    ///
    /// # Panics
    /// If there is no way.
    pub fn new<E: From<VerifyError> + Send>(
        ways: Vec<Way>,
        start: impl Fn(Engine) -> Result<Simulation, E> + Sync,
    ) -> Result<Self, E> {
        assert!(!ways.is_empty(), "there is nothing to verify");
        let mut log = Some(dispatcher::get_default(Dispatch::clone));
        let run = |way: Way| {
            let pool = ThreadPoolBuilder::new().num_threads(way.threads).stack_size(STACK).build();
            let log = log.take().unwrap_or_else(|| Dispatch::new(NoSubscriber::new()));
            let (place, engine) = (Place { pool: pool.map_err(VerifyError::from)?, log }, way.engine);
            let simulation = place.run(|| start(engine))?;
            Ok(Run { way, place, simulation, outcomes: Vec::new() })
        };
        Ok(Self { runs: ways.into_iter().map(run).collect::<Result<_, E>>()? })
    }

    pub fn reference(&self) -> &Simulation {
        &self.runs[0].simulation
    }

    /// Takes a step in every way, and gives what the reference made of each order.
    pub fn step(&mut self, orders: &[Order]) -> Result<Outcomes, VerifyError> {
        for Run { way, place, simulation, outcomes } in &mut self.runs {
            *outcomes = place.run(|| (way.step)(simulation, orders))?;
        }
        Ok(self.runs[0].outcomes.clone())
    }

    /// Compares the states, the counts of errors, and what came of the last orders.
    pub fn compare(&self) -> Result<(), Divergence> {
        let summary = |run: &Run| {
            [
                ("checksum", run.simulation.world.checksum().to_string()),
                ("errors", run.simulation.error_count().to_string()),
                ("orders", format!("{:?}", run.outcomes)),
            ]
        };
        let expected = summary(&self.runs[0]);
        let mut others = self.runs[1..].iter().map(|run| (run, summary(run)));
        let Some((run, found)) = others.find(|(_, found)| *found != expected) else { return Ok(()) };
        let (from, to) = (self.reference().save(), run.simulation.save());
        let mut changes: Vec<_> =
            from.clock_changes_to(&to).into_iter().chain(from.changes_to(&to)).take(MAX_CHANGES).collect();
        if changes.is_empty() {
            let differing = expected.into_iter().zip(found).filter(|(from, to)| from != to);
            changes.extend(differing.map(|((field, from), (_, to))| CellChange {
                table: "global".into(),
                row: "global".into(),
                field: field.into(),
                from: Shown::Text(from),
                to: Shown::Text(to),
            }));
        }
        let [reference, way] = [&self.runs[0], run].map(|run| run.way.name.clone());
        Err(Divergence { step: from.time().step, reference, way, changes })
    }
}
