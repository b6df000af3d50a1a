//! A game with one player.

use std::time::{Duration, Instant};

use bsm::{Order, PlayerId, Simulation};

use super::{Company, Mode, News, Pace, Speed};
use crate::Failure;

/// How long to wait when only a request can change anything.
const IDLE: Duration = Duration::from_secs(3600);

pub struct Alone {
    simulation: Simulation,
    player: PlayerId,
    waiting: Vec<Order>,
    pace: Pace,
    next_step: Instant,
    is_profiled: bool,
}

impl Alone {
    /// The rows of any other players go to the AI.
    pub fn new(simulation: Simulation, player: PlayerId) -> Self {
        let others = simulation.world().players().filter(|it| it.0 != player);
        let waiting = others.map(|(other, ..)| Order::Control(other, None)).collect();
        let pace = Pace { paused: true, speed: Speed::USUAL };
        Self { simulation, player, waiting, pace, next_step: Instant::now(), is_profiled: false }
    }

    /// The same campaign under other content. Orders name their commands and tables, so they carry over too.
    pub fn carry_on(&mut self, simulation: Simulation) {
        let (old, new) = (self.simulation.game().content(), simulation.game().content());
        let carried = |order: &Order| Order::from_bytes(&order.to_bytes(old).ok()?, new).ok();
        self.waiting = self.waiting.iter().filter_map(carried).collect();
        (self.simulation, self.is_profiled) = (simulation, false);
    }

    pub fn step(&mut self, news: &mut News) {
        match self.simulation.step(&std::mem::take(&mut self.waiting)) {
            Ok(outcomes) => outcomes.into_iter().filter_map(Result::err).for_each(|it| news.refused(it)),
            Err(halt) => (news.change().problem, self.pace.paused) = (Some(halt.to_string()), true),
        }
    }
}

impl Mode for Alone {
    fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    fn player(&self) -> PlayerId {
        self.player
    }

    fn waiting(&self) -> Vec<Order> {
        self.waiting.clone()
    }

    fn send(&mut self, order: Order) -> Result<(), Failure> {
        self.waiting.push(order);
        Ok(())
    }

    fn pace(&self) -> Pace {
        self.pace
    }

    fn set_paused(&mut self, paused: bool) {
        (self.pace.paused, self.next_step) = (paused, Instant::now());
    }

    fn set_speed(&mut self, speed: Speed) -> Result<(), Failure> {
        (self.pace.speed, self.next_step) = (speed, Instant::now());
        Ok(())
    }

    fn start_profile(&mut self) {
        if !std::mem::replace(&mut self.is_profiled, true) {
            self.simulation.start_profile();
        }
    }

    fn advance(&mut self, news: &mut News) -> Option<Duration> {
        if self.pace.paused {
            return Some(IDLE);
        }
        let now = Instant::now();
        if now >= self.next_step {
            let interval =
                self.pace.speed.rate().map_or(Duration::ZERO, |rate| Duration::from_secs(1) / rate.get());
            self.next_step = (self.next_step + interval).max(now);
            self.step(news);
        }
        Some(self.next_step.saturating_duration_since(Instant::now()))
    }

    fn alone(&mut self) -> Result<&mut Alone, Failure> {
        Ok(self)
    }

    fn company(&self) -> Option<Company> {
        None
    }

    fn leave(&mut self) {
        self.set_paused(true);
    }
}
