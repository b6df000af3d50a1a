//! Begins a campaign and steps it with a file of commands, for `run`, `eval` and `verify`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bsm::content::{Settings, printable};
use bsm::{Civil, Date, Game, Order, PlayerId, Refusal, Simulation};
use clap::Args;

use crate::game::Engine;
use crate::output::wrong_usage;
use crate::progress::Progress;
use crate::saved::{Beginning, Keeper, Keeping};

/// As a number of years.
pub const ENDLESS: i64 = i64::MAX;

#[derive(Args)]
pub struct PlayThrough {
    #[command(flatten)]
    pub course: Course,
    #[command(flatten)]
    pub beginning: Beginning,
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
}

impl PlayThrough {
    pub fn begin(&self, game: &Game) -> anyhow::Result<Simulation> {
        let mut simulation = self.beginning.begin(game, self.engine.into())?;
        simulation.set_local_player(PlayerId(1));
        Ok(simulation)
    }

    /// `years` pass if no flag says how long to run.
    pub fn play(&self, simulation: Simulation, years: i64, keeping: &Keeping) -> anyhow::Result<Simulation> {
        let plan = self.course.plan(&simulation, years)?;
        let mut kept = (keeping.open(&simulation)?, simulation);
        plan.follow(&mut kept)?;
        let (keeper, simulation) = kept;
        keeper.finish(&simulation).map(|()| simulation)
    }
}

/// What a [`Plan`] is followed with.
pub trait Stepper {
    const SHOWS_PROGRESS: bool = true;

    fn simulation(&self) -> &Simulation;
    /// What came of each order.
    fn step(&mut self, orders: &[Order]) -> anyhow::Result<Vec<Result<(), Refusal>>>;

    /// Called between steps. True if the simulation now has other content.
    fn take_new_rules(&mut self) -> bool {
        false
    }
}

impl Stepper for (Keeper, Simulation) {
    fn simulation(&self) -> &Simulation {
        &self.1
    }

    fn step(&mut self, orders: &[Order]) -> anyhow::Result<Vec<Result<(), Refusal>>> {
        let (keeper, simulation) = self;
        let outcomes = simulation.step(orders)?;
        keeper.record(orders, simulation).map(|()| outcomes)
    }
}

/// How far to go, and with which orders.
#[derive(Args)]
pub struct Course {
    /// Take this many steps
    #[arg(long, value_name = "N", conflicts_with = "until")]
    steps: Option<u32>,
    /// Step until this date, such as 1500.1.1, is reached
    #[arg(long, value_name = "DATE")]
    until: Option<Civil>,
    /// A file of commands, each `STEP = { name = COMMAND by = ROW args = { ... } }`
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
    /// Be the player of this row, such as country:france, from the first step on
    #[arg(long = "as", value_name = "ROW")]
    player: Option<String>,
}

pub struct Plan<'a> {
    course: &'a Course,
    steps: u32,
    /// By step, counted from the start of the campaign.
    orders: BTreeMap<u32, Vec<Order>>,
}

impl Course {
    /// `years` pass if no flag says how long to run.
    pub fn plan(&self, simulation: &Simulation, years: i64) -> anyhow::Result<Plan<'_>> {
        let (game, time) = (simulation.game(), simulation.world().time());
        let steps = self.step_count(&game.content().settings, time.date, years)?;
        Ok(Plan { course: self, steps, orders: self.orders(game, time.step + 1, PlayerId(1))? })
    }

    pub fn has_end(&self) -> bool {
        self.steps.is_some() || self.until.is_some()
    }

    /// For a networked game, where --steps counts from the step that the host began at.
    pub fn last_step(&self, simulation: &Simulation, first_step: u32) -> anyhow::Result<Option<u32>> {
        let time = simulation.world().time();
        let steps = self.step_count(&simulation.game().content().settings, time.date, ENDLESS)?;
        Ok(self
            .has_end()
            .then(|| steps.saturating_add(if self.until.is_some() { time.step } else { first_step })))
    }

    /// What the file of commands has, by step.
    pub fn commands(&self, game: &Game) -> anyhow::Result<BTreeMap<u32, Vec<Order>>> {
        let mut orders = BTreeMap::<u32, Vec<Order>>::new();
        for (step, order) in
            self.commands.as_ref().map(|path| game.content().orders(path)).transpose()?.into_iter().flatten()
        {
            orders.entry(step).or_default().push(Order::Send(order));
        }
        Ok(orders)
    }

    fn step_count(&self, settings: &Settings, from: Date, years: i64) -> anyhow::Result<u32> {
        let Settings { calendar, start_date, stride, .. } = *settings;
        let end = match (self.steps, self.until) {
            (Some(steps), _) => return Ok(steps),
            (_, Some(until)) => {
                calendar.date(until).map_err(|error| wrong_usage(format!("--until {until}: {error}")))?
            }
            _ if years == ENDLESS => return Ok(u32::MAX),
            _ => calendar.add(from, years, bsm::TimeUnit::Years),
        };
        if end < from {
            let which = if from == start_date { "the start date" } else { "the date of the save" };
            return Err(wrong_usage(format!("--until lies before {which}, {}", calendar.civil(from))));
        }
        let dates = std::iter::successors(Some(from), |&date: &Date| calendar.step(date, stride));
        Ok(dates.take_while(|&date| date < end).count() as u32)
    }

    /// Those before step `first` are behind a loaded save, or a late joiner.
    pub fn orders(
        &self,
        game: &Game,
        first: u32,
        player: PlayerId,
    ) -> anyhow::Result<BTreeMap<u32, Vec<Order>>> {
        let mut orders = self.commands(game)?;
        if let Some(row) = &self.player {
            let control = Order::Control(player, Some(game.content().row_name("--as", row)?));
            orders.entry(first).or_default().insert(0, control);
        }
        let ahead = orders.split_off(&first);
        if !orders.is_empty() {
            tracing::warn!("the game is at step {}, so the commands up to there are not sent", first - 1);
        }
        Ok(ahead)
    }

    /// A refused command is part of the game. A player with no row is not what was asked for.
    pub fn refused(&self, game: &Game, order: &Order, refusal: Refusal) -> anyhow::Result<()> {
        let Order::Send(order) = order else {
            anyhow::bail!("--as {}: {refusal}", self.player.as_deref().unwrap_or_default());
        };
        let place =
            order.span.map_or("an order".into(), |span| game.content().sources.locate(span).to_string());
        tracing::warn!("{}: this changed nothing, since {refusal}", printable(&place));
        Ok(())
    }

    pub fn warn_of_unsent(&self, first: Option<u32>) {
        if let Some(first) = first.filter(|_| self.commands.is_some()) {
            tracing::warn!("the run ended before step {first}, so the commands from there on were not sent");
        }
    }
}

impl Plan<'_> {
    pub fn follow<S: Stepper>(mut self, stepper: &mut S) -> anyhow::Result<()> {
        let mut progress = Progress::new(self.steps.into());
        for taken in 1..=self.steps {
            let step = stepper.simulation().world().time().step + 1;
            let sent = self.orders.remove(&step).unwrap_or_default();
            for (order, outcome) in sent.iter().zip(stepper.step(&sent)?) {
                outcome
                    .or_else(|refusal| self.course.refused(stepper.simulation().game(), order, refusal))?;
            }
            if S::SHOWS_PROGRESS {
                progress.reach(|| taken.into(), stepper.simulation());
            }
            if stepper.take_new_rules() {
                self.orders = self.course.commands(stepper.simulation().game())?.split_off(&(step + 1));
            }
        }
        drop(progress);
        self.course.warn_of_unsent(self.orders.keys().next().copied());
        Ok(())
    }
}
