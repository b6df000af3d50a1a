//! A game in progress, with its past, its saves, and what the player should be told.

mod alone;
mod status;
mod together;

use std::path::PathBuf;
use std::time::Duration;

use bsm::content::ir::RowName;
use bsm::interface::{Formulas, History, Interface};
use bsm::world::Queue;
use bsm::{Engine, Game, Order, PlayerId, Report, Simulation, World};
use bsm_net::{Invite, Session};
use itertools::Itertools;

use self::alone::Alone;
use self::status::News;
pub(crate) use self::status::{Pace, Speed, Status};
use self::together::{Company, Together};
use crate::frame::Drawer;
use crate::{Failure, SaveFolder};

const MAX_WAITING: usize = 200;

pub struct Campaign {
    mode: Box<dyn Mode>,
    history: History,
    formulas: Formulas,
    saves: SaveFolder,
    /// Of the last autosave, or of the start.
    saved_step: u32,
    /// It pauses by itself on reaching this step.
    pause_at: Option<u32>,
    /// Whether it last paused for an event.
    asked: bool,
    news: News,
}

/// Who takes the steps: this machine alone, or a lockstep session.
trait Mode: Send {
    fn simulation(&self) -> &Simulation;
    fn player(&self) -> PlayerId;
    /// The player's orders that no step has carried out yet.
    fn waiting(&self) -> Vec<Order>;
    fn send(&mut self, order: Order) -> Result<(), Failure>;
    fn pace(&self) -> Pace;
    fn set_paused(&mut self, paused: bool);
    fn set_speed(&mut self, speed: Speed) -> Result<(), Failure>;
    fn start_profile(&mut self);
    /// Takes a step if one is due, and says how long it can be left alone. `None` once a session is over.
    fn advance(&mut self, news: &mut News) -> Option<Duration>;
    /// For what would be a desync among others.
    fn alone(&mut self) -> Result<&mut Alone, Failure>;
    fn company(&self) -> Option<Company>;
    /// Lets the others know that this player goes.
    fn leave(&mut self);
}

/// All that a request reads. It shares its data with the running game.
pub(crate) struct Snapshot {
    game: Game,
    pub world: World,
    player: PlayerId,
    history: History,
    formulas: Formulas,
    pub waiting: Vec<Order>,
    pub saves: PathBuf,
    pub status: Status,
    pub drawer: Option<Drawer>,
}

impl Snapshot {
    pub fn interface(&self, language: &str) -> Interface {
        let interface = Interface::new(&self.game, &self.world, self.player).in_language(language);
        interface.remembering(self.history.clone(), self.formulas.clone())
    }
}

impl Campaign {
    /// It begins paused.
    pub fn alone(simulation: Simulation, saves: SaveFolder) -> Self {
        Self::new(Box::new(Alone::new(simulation, PlayerId(1))), saves)
    }

    /// A host has an invite to show, and begins paused. The files of a desync go to `reports`.
    pub fn together(session: Session, invite: Option<&Invite>, reports: PathBuf, saves: SaveFolder) -> Self {
        Self::new(Box::new(Together::new(session, invite, reports)), saves)
    }

    fn new(mode: Box<dyn Mode>, saves: SaveFolder) -> Self {
        let (mut history, formulas, news): (History, _, _) = Default::default();
        history.note(mode.simulation().world());
        let saved_step = mode.simulation().world().time().step;
        Self { mode, history, formulas, saves, saved_step, pause_at: None, asked: false, news }
    }

    pub fn game(&self) -> &Game {
        self.mode.simulation().game()
    }

    pub fn pause_after(&mut self, steps: u32) {
        self.pause_at = Some(self.step_number().saturating_add(steps));
    }

    /// Asks for this row, from the next step on.
    pub fn play_as(&mut self, row: RowName) -> Result<(), Failure> {
        let order = Order::Control(self.mode.player(), Some(row));
        self.snapshot(false)
            .interface("")
            .refusal(&order)
            .map_or_else(|| self.send(order), |it| Err(it.into()))
    }

    /// Goes on under changed content. If that fails, the old content stays and the page shows why.
    pub fn reload(&mut self, loaded: Result<Game, Report>) {
        let carry_over = || -> Result<(), Failure> {
            let (simulation, report) =
                self.mode.simulation().carried_over(&loaded?, Engine::default(), true)?;
            let mut lines = vec!["Reloaded.".to_owned()];
            if !report.losses.is_empty() {
                self.saves.write("before-reload", &self.mode.simulation().save())?;
                lines.extend(report.losses.iter().map(|loss| format!("Dropped {loss}")));
                lines.push("The game as it was is saved as before-reload.".into());
            }
            self.mode.alone()?.carry_on(simulation);
            self.begin_anew();
            self.news.tell(lines.join("\n"));
            Ok(())
        };
        let problem = { carry_over }().err().map(|failure| failure.0);
        self.news.change().problem = problem;
    }

    pub(crate) fn version(&self) -> u64 {
        self.news.version
    }

    pub(crate) fn snapshot(&mut self, with_drawer: bool) -> Snapshot {
        if with_drawer {
            self.mode.start_profile();
        }
        let (mode, simulation) = (&self.mode, self.mode.simulation());
        let (news, errors) = (self.news.clone(), simulation.error_count());
        Snapshot {
            game: simulation.game().clone(),
            world: simulation.world().clone(),
            player: mode.player(),
            history: self.history.clone(),
            formulas: self.formulas.clone(),
            waiting: mode.waiting(),
            saves: self.saves.path(),
            status: Status { news, pace: mode.pace(), asked: self.asked, errors, company: mode.company() },
            drawer: with_drawer.then(|| Drawer::of(simulation)),
        }
    }

    /// Takes a step if one is due, and says how long it can be left alone.
    pub(crate) fn advance(&mut self) -> Duration {
        let (before, arrivals) = (self.step_number(), self.mode.simulation().world().agenda().arrivals());
        let idle = self.mode.advance(&mut self.news);
        if self.step_number() != before {
            self.asked = is_asked_since(self.mode.simulation().world(), self.mode.player(), arrivals)
                || self.asked && self.mode.pace().paused;
            if self.asked {
                self.mode.set_paused(true);
            }
            self.after_step();
        }
        idle.unwrap_or_else(|| {
            let (game, world) = (self.game().clone(), self.mode.simulation().world().clone());
            self.mode =
                Box::new(Alone::new(Simulation::new(game, world, Engine::default()), self.mode.player()));
            self.news.tell("You are on your own now, and can play on.".into());
            Duration::ZERO
        })
    }

    pub(crate) fn step(&mut self) -> Result<(), Failure> {
        self.mode.alone()?.step(&mut self.news);
        self.after_step();
        Ok(())
    }

    fn after_step(&mut self) {
        self.history.note(self.mode.simulation().world());
        if self.pause_at == Some(self.step_number()) {
            self.mode.set_paused(true);
        }
        if self.saves.is_autosave_due() {
            self.autosave();
        }
        self.news.change();
    }

    pub(crate) fn set_pace(&mut self, paused: Option<bool>, speed: Option<Speed>) -> Result<(), Failure> {
        self.news.change();
        self.asked &= paused.is_none();
        paused.into_iter().for_each(|paused| self.mode.set_paused(paused));
        speed.map_or(Ok(()), |speed| self.mode.set_speed(speed))
    }

    pub(crate) fn send(&mut self, order: Order) -> Result<(), Failure> {
        if self.mode.waiting().len() >= MAX_WAITING {
            return Err(Failure(format!("{MAX_WAITING} orders wait already: let the game take a step")));
        }
        self.news.change();
        self.mode.send(order)
    }

    pub(crate) fn save(&mut self, name: &str) -> Result<(), Failure> {
        self.saves.write(name, &self.mode.simulation().save())?;
        if !self.mode.waiting().is_empty() {
            self.news.tell("What you did since the last step is not in the save.".into());
        }
        self.news.change();
        Ok(())
    }

    pub(crate) fn load(&mut self, name: &str) -> Result<(), Failure> {
        self.mode.alone()?;
        let (simulation, report) =
            self.game().resume(&self.saves.read(name, self.game())?, Engine::default(), false)?;
        self.mode = Box::new(Alone::new(simulation, PlayerId(1)));
        (self.saved_step, self.asked) = (self.step_number(), false);
        self.begin_anew();
        if !report.notes.is_empty() {
            self.news.tell(report.notes.iter().map(|note| format!("Since the save, {note}")).join("\n"));
        }
        Ok(())
    }

    /// The last thing before the program ends.
    pub(crate) fn close(&mut self) {
        self.mode.leave();
        self.autosave();
        self.saves.finish_writing();
    }

    fn step_number(&self) -> u32 {
        self.mode.simulation().world().time().step
    }

    fn autosave(&mut self) {
        let step = self.step_number();
        if std::mem::replace(&mut self.saved_step, step) != step {
            self.saves.autosave(self.mode.simulation());
        }
    }

    /// Earlier states and compiled formulas belong to the content and the campaign that they came from.
    fn begin_anew(&mut self) {
        (self.history, self.formulas) = Default::default();
        self.history.note(self.mode.simulation().world());
        self.news.change().edition += 1;
    }
}

/// Whether an event has come to wait for this player's answer.
fn is_asked_since(world: &World, player: PlayerId, arrivals: u64) -> bool {
    let new = world.agenda().queue(Queue::Choices).filter(|(ticket, _)| ticket.arrival >= arrivals);
    let mut recipients = new.filter_map(|(_, choice)| choice.recipient);
    recipients.any(|it| world.resolve(it).and_then(|row| world.player_of(it.table, row)) == Some(player))
}
