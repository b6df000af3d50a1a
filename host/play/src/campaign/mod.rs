//! A game in progress, with its past, its saves, and what the player should be told.

mod alone;
mod status;
mod together;

use std::path::PathBuf;
use std::time::Duration;

use bsm::content::ir::RowName;
use bsm::interface::{Formulas, History, Interface};
use bsm::world::Queue;
use bsm::{Engine, Game, Order, PlayerId, Report, Save, Simulation, World};
use bsm_net::{Invite, Session};
use itertools::Itertools;

use self::alone::Alone;
use self::status::News;
pub(crate) use self::status::{Pace, Speed, Status};
use self::together::{Company, Together};
use crate::frame::Drawer;
use crate::{Failure, SaveFolder};

const MAX_WAITING: usize = 200;
/// Who plays alone, or hosts.
const FIRST_PLAYER: PlayerId = PlayerId(1);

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
        Self::new(Box::new(Alone::new(simulation, FIRST_PLAYER)), saves)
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
                let name = self.saves.unused_name("before-reload");
                self.saves.write(&name, &self.own_save())?;
                lines.extend(report.losses.iter().map(|loss| format!("Dropped {loss}")));
                lines.push(format!("The game as it was is saved as {name}."));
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
        let asked = self.asked && asked_players(simulation.world(), 0).all(|it| it == mode.player());
        Snapshot {
            game: simulation.game().clone(),
            world: simulation.world().clone(),
            player: mode.player(),
            history: self.history.clone(),
            formulas: self.formulas.clone(),
            waiting: mode.waiting(),
            saves: self.saves.path(),
            status: Status { news, pace: mode.pace(), asked, errors, company: mode.company() },
            drawer: with_drawer.then(|| Drawer::of(simulation)),
        }
    }

    /// Takes a step if one is due, and says how long it can be left alone.
    pub(crate) fn advance(&mut self) -> Duration {
        let (before, arrivals) = (self.step_number(), self.mode.simulation().world().agenda().arrivals());
        let idle = self.mode.advance(&mut self.news);
        if self.step_number() != before {
            self.asked = asked_players(self.mode.simulation().world(), arrivals)
                .contains(&self.mode.player())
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
        self.saves.write(name, &self.own_save())?;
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
        if self.step_number() != self.saved_step {
            self.saves.write("before-load", &self.own_save())?;
        }
        self.mode = Box::new(Alone::new(simulation, FIRST_PLAYER));
        (self.saved_step, self.asked) = (self.step_number(), false);
        self.begin_anew();
        if !report.notes.is_empty() {
            self.news.tell(report.notes.iter().map(|note| format!("Since the save, {note}")).join("\n"));
        }
        Ok(())
    }

    /// The last thing before the program ends.
    pub(crate) fn close(&mut self) {
        // The page has shown these as done.
        let has_orders = self.mode.waiting().iter().any(|order| matches!(order, Order::Send(_)));
        if has_orders && self.step().is_err() {
            tracing::warn!("what you did since the last step is not in the save");
        }
        self.mode.leave();
        self.autosave();
        self.saves.finish_writing();
    }

    /// With this player as the first, so that they keep their row when they load it or host from it.
    fn own_save(&self) -> Save {
        let (simulation, player) = (self.mode.simulation(), self.mode.player());
        if player == FIRST_PLAYER {
            return simulation.save();
        }
        let mut world = simulation.world().clone();
        let [own, first] = [player, FIRST_PLAYER].map(|it| world.row_of(it));
        for (player, row) in [(player, None), (FIRST_PLAYER, own), (player, first)] {
            world.control(player, row);
        }
        self.game().save_of(&world)
    }

    fn step_number(&self) -> u32 {
        self.mode.simulation().world().time().step
    }

    fn autosave(&mut self) {
        let step = self.step_number();
        if std::mem::replace(&mut self.saved_step, step) != step {
            self.saves.autosave(self.own_save());
        }
    }

    /// Earlier states and compiled formulas belong to the content and the campaign that they came from.
    fn begin_anew(&mut self) {
        (self.history, self.formulas) = Default::default();
        self.history.note(self.mode.simulation().world());
        self.news.change().edition += 1;
    }
}

/// Those for whose answer an event has come to wait since then.
fn asked_players(world: &World, arrivals: u64) -> impl Iterator<Item = PlayerId> {
    let new = world.agenda().queue(Queue::Choices).filter(move |(ticket, _)| ticket.arrival >= arrivals);
    new.filter_map(|(_, choice)| choice.recipient)
        .filter_map(|it| world.player_of(it.table, world.resolve(it)?))
}
