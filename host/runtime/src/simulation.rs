//! One campaign, from step to step.

use bsm_content::ir::{Operator, Role};
use bsm_content::{FieldId, FieldKind, Report, TableId, Type};
use bsm_sandbox::Fatal;
use bsm_script::{Engine, Runner};
use bsm_world::{Datum, PlayerId, Row, World};

use crate::step::Step;
use crate::{Fixed, Game, LoadError, LoadReport, Order, Refusal, View};

#[derive(Debug)]
pub struct Simulation {
    pub(crate) game: Game,
    pub(crate) world: World,
    pub(crate) runner: Runner,
    engine: Engine,
    /// Who sits at this machine.
    pub(crate) local_player: Option<PlayerId>,
}

/// Why a game can't go on. No script or guest can cause this.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    #[error("the calendar ends with the year 999999")]
    CalendarEnded,
    #[error(transparent)]
    Machine(#[from] Fatal),
}

impl Simulation {
    /// Goes on from any state of this game.
    pub fn new(game: Game, world: World, engine: Engine) -> Self {
        Self { runner: Runner::new(game.content.clone(), engine), engine, game, world, local_player: None }
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    /// A clone of it is a cheap snapshot.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The stored numbers of a field such as `country.gold`, each with its row, without retired rows.
    /// `None` if there is no such `fixed` or `int` field. [`Self::view`] reads anything else.
    pub fn column(&self, name: &str) -> Option<impl Iterator<Item = (Row, Fixed)> + use<'_>> {
        let ((table, field), schema) = (name.split_once('.')?, &self.game.content.schema);
        let table = schema.table(table)?;
        let field = *schema[table].fields.get(field)?;
        let is_number = matches!(schema[field].kind, FieldKind::Value(of) if of.is_number());
        is_number.then(|| {
            self.world.rows(table, false).rows().map(move |row| (row, self.world.scalar(field, row)))
        })
    }

    /// Goes on under changed content or Wasm, by the rules for loading a save: see [`Game::resume`]. If that
    /// fails, nothing has changed. [`Self::errors`] starts anew.
    ///
    /// A networked game can't be reloaded, since its session lends its simulation only to be read.
    pub fn reload(&mut self, game: &Game, allow_loss: bool) -> Result<LoadReport, LoadError> {
        let report;
        (*self, report) = self.carried_over(game, self.engine, allow_loss)?;
        Ok(report)
    }

    /// Asks questions, which change nothing.
    pub fn view(&self) -> View<'_> {
        View::new(&self.game, &self.world)
    }

    /// Takes one step with these orders, and says for each whether it was carried out.
    pub fn step(&mut self, orders: &[Order]) -> Result<Vec<Result<(), Refusal>>, Halt> {
        if !self.world.advance() {
            return Err(Halt::CalendarEnded);
        }
        let outcomes = self.on_one_budget(|step| step.phases(orders))?;
        self.show_local_player();
        Ok(outcomes)
    }

    /// How many errors scripts and guests have had, repeats included.
    pub fn error_count(&self) -> u64 {
        self.runner.journal().errors()
    }

    /// Each distinct error once, with how often it came.
    pub fn errors(&self) -> Report {
        self.runner.journal().report(&self.game.content)
    }

    /// From now on `local.player`, if the game declares that link, follows this player's row.
    pub fn set_local_player(&mut self, player: PlayerId) {
        self.local_player = Some(player);
        self.show_local_player();
    }

    /// Writes a field of `local`. False if there is no such field, or the value is not of its type.
    pub fn set_local(&mut self, name: &str, value: Datum) -> bool {
        write_local(&mut self.world, name, value)
    }

    pub(crate) fn local_field(&self, name: &str) -> Option<(FieldId, Type)> {
        local_field(&self.world, name)
    }

    fn show_local_player(&mut self) {
        self.local_player.into_iter().for_each(|player| show_player(&mut self.world, player));
    }

    pub(crate) fn generate(&mut self) -> Result<(), Fatal> {
        self.on_one_budget(|step| step.call_guests(|role| role == Role::WorldGeneration))
    }

    pub(crate) fn begin(&mut self) -> Result<(), Fatal> {
        self.on_one_budget(|step| step.start_hook())
    }

    /// Gives some work the whole of `limits.step_work`.
    pub(crate) fn on_one_budget<T>(&mut self, work: impl FnOnce(&mut Step) -> T) -> T {
        self.runner.open_budget(&self.world);
        let done = work(&mut Step::new(&self.game, &mut self.world, &mut self.runner));
        self.runner.close_budget(&self.world);
        done
    }
}

pub(crate) fn write_local(world: &mut World, name: &str, value: Datum) -> bool {
    let Some((field, of)) = local_field(world, name) else { return false };
    match (value, of) {
        (Datum::Empty, _) => world.clear(field, 0),
        (Datum::Row(row), Type::Link(table)) if row.table == table => {
            world.set_link(field, 0, world.resolve(row))
        }
        (Datum::Text(text), Type::Text | Type::Loc) => return world.set_text(field, 0, text).is_ok(),
        (Datum::Scalar(value), Type::Fixed | Type::Int | Type::Bool | Type::Date) => {
            world.write(field, 0, Operator::Set, value);
        }
        _ => return false,
    }
    true
}

/// Points `local.player` at this player's row.
pub(crate) fn show_player(world: &mut World, player: PlayerId) {
    if let Some((field, Type::Link(linked))) = local_field(world, "player") {
        let row = world.row_of(player).filter(|&(table, _)| table == linked);
        world.set_link(field, 0, row.map(|(_, row)| row));
    }
}

fn local_field(world: &World, name: &str) -> Option<(FieldId, Type)> {
    let schema = &world.content().schema;
    let field = *schema[TableId::LOCAL].fields.get(name)?;
    if let FieldKind::Value(of) = schema[field].kind { Some((field, of)) } else { None }
}
