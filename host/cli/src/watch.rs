//! `--watch`: does a command again whenever a file changes, or gives a running game the new rules.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use anyhow::Result;
use bsm::content::printable;
use bsm::{Game, LoadReport, Order, Refusal, Simulation, Watcher};
use clap::Args;
use itertools::Itertools;

use crate::ending::Prints;
use crate::game::BuiltGameArgs;
use crate::output::{Outcome, Output};
use crate::play_through::{Course, Stepper};

/// Between the lines that say how a watched game stands.
const STATUS_EVERY: Duration = Duration::from_secs(1);

/// Does `work` once, or with a watcher after every change, until the process is stopped.
pub fn repeat(watcher: Option<Watcher>, output: Output, mut work: impl FnMut() -> Outcome) -> Outcome {
    let Some(mut watcher) = watcher else { return work() };
    loop {
        until_it_works(&mut watcher, output, &mut work)?;
        wait(&mut watcher);
    }
}

/// Shows each failure and waits for a change. Only wrong usage ends it, since no file can mend that.
pub fn until_it_works<T>(
    watcher: &mut Watcher,
    output: Output,
    mut work: impl FnMut() -> Result<T>,
) -> Result<T> {
    loop {
        match work() {
            Err(error) if !error.is::<clap::Error>() => _ = output.failure(error),
            done => return done,
        }
        wait(watcher);
    }
}

fn wait(watcher: &mut Watcher) {
    eprintln!("waiting for a change; Ctrl-C stops");
    watcher.wait();
    eprintln!();
}

#[derive(Args)]
pub struct Watching {
    /// Keep running, and take changed content and Wasm between steps
    #[arg(long, group = "carried", conflicts_with = "record")]
    pub watch: bool,
    /// Steps in a second, with --watch
    #[arg(long, value_name = "N", default_value = "10", requires = "watch")]
    pub speed: NonZeroU32,
}

/// A game that runs at a pace that a person can follow.
pub struct Live<'a> {
    pub simulation: Simulation,
    sources: Sources<'a>,
    watcher: Watcher,
    pace: Duration,
    next_step: Instant,
    next_status: Instant,
    /// Each reload starts a new count.
    earlier_errors: u64,
    errors_shown: usize,
}

/// All that is read again after a change.
pub struct Sources<'a> {
    pub game: &'a BuiltGameArgs,
    pub prints: &'a Prints,
    pub course: &'a Course,
    pub allow_loss: bool,
    pub output: Output,
}

impl Sources<'_> {
    /// What the flags say must fit the new rules too.
    pub fn load(&self) -> Result<Game> {
        let game = self.game.load()?;
        self.prints.compile(&game)?;
        self.course.commands(&game)?;
        Ok(game)
    }
}

impl<'a> Live<'a> {
    pub fn new(simulation: Simulation, sources: Sources<'a>, watcher: Watcher, speed: NonZeroU32) -> Self {
        let (pace, now) = (Duration::from_secs(1) / speed.get(), Instant::now());
        Self {
            simulation,
            sources,
            watcher,
            pace,
            next_step: now,
            next_status: now,
            earlier_errors: 0,
            errors_shown: 0,
        }
    }

    pub fn error_count(&self) -> u64 {
        self.earlier_errors + self.simulation.error_count()
    }

    fn reload(&mut self) -> Result<()> {
        let errors = self.error_count();
        let LoadReport { notes, losses } =
            self.simulation.reload(&self.sources.load()?, self.sources.allow_loss)?;
        (self.earlier_errors, self.errors_shown) = (errors, 0);
        notes.iter().for_each(|note| tracing::info!("{}", printable(note)));
        losses.iter().for_each(|loss| tracing::warn!("dropped {}", printable(loss)));
        Ok(())
    }

    fn show_status(&mut self) {
        let mut errors = self.simulation.errors();
        let shown = std::mem::replace(&mut self.errors_shown, errors.diagnostics.len());
        errors.diagnostics.drain(..shown.min(self.errors_shown));
        self.sources.output.diagnostics(&errors);

        let (mut view, step) = (self.simulation.view(), self.simulation.world().time().step);
        let mut value = |text: &str| view.ask("global", text).map_or("?".into(), |value| value.to_string());
        let date = value("date");
        let values =
            self.sources.prints.texts().iter().map(|text| format!("  {text}: {}", value(text))).join("");
        eprintln!("{}", printable(&format!("{date}  step {step}{values}")));
        self.next_status = Instant::now() + STATUS_EVERY;
    }
}

impl Stepper for Live<'_> {
    const SHOWS_PROGRESS: bool = false;

    fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    fn step(&mut self, orders: &[Order]) -> Result<Vec<Result<(), Refusal>>> {
        std::thread::sleep(self.next_step.saturating_duration_since(Instant::now()));
        self.next_step = Instant::now().max(self.next_step) + self.pace;
        let outcomes = self.simulation.step(orders)?;
        if Instant::now() >= self.next_status {
            self.show_status();
        }
        Ok(outcomes)
    }

    fn take_new_rules(&mut self) -> bool {
        if !self.watcher.changed() {
            return false;
        }
        self.show_status();
        let (step, reloaded) = (self.simulation.world().time().step, self.reload());
        let has_reloaded = reloaded.is_ok();
        match reloaded {
            Ok(()) => eprintln!("reloaded after step {step}"),
            Err(error) => {
                Output { json: false, ..self.sources.output }.failure(error);
                eprintln!("the old rules go on");
            }
        }
        has_reloaded
    }
}
