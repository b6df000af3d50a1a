//! What one player sees: panels as plain trees, their tooltips, and what their buttons ask for.

mod cells;
mod history;
mod map;
mod panels;
mod presses;
mod tooltips;
mod tree;

use std::sync::Arc;

use bsm_content::ir::{self, Actor, ActorKind, Phrase, WidgetKind};
use bsm_content::{Content, Name, TableId};
use bsm_script::{Nested, Runner};
use bsm_world::{PlayerId, Row, World};

pub use cells::Formulas;
pub use history::History;
pub use presses::Intent;
pub use tree::*;

use crate::simulation::show_player;
use crate::{Game, QueryError, View};

/// Units of work for one panel or tooltip, counted as for `limits.step_work`.
const MAX_WORK: u64 = 20_000_000;

/// From `root` to `this`.
type Scopes<'a> = &'a [(TableId, Row)];

/// It works on its own copy of the world, so nothing that it does can reach the game, and it may be used on
/// another thread while the game goes on.
///
/// ```
/// use bsm::interface::Interface;
/// use bsm::{Engine, Game, Loader, PlayerId};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # std::env::set_current_dir("../..")?;
/// let game = Game::load(&Loader::new("examples/dynasty"))?;
/// let simulation = game.start(7, Engine::default())?;
/// let mut interface = Interface::new(&game, simulation.world(), PlayerId(1));
/// for heading in interface.headings(None) {
///     let panel = interface.panel(heading, &|_| Default::default())?;
///     println!("{} has {} widgets", panel.heading.title, panel.widgets.len());
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Interface {
    game: Game,
    world: World,
    runner: Runner,
    player: PlayerId,
    language: Name,
    history: History,
    formulas: Formulas,
    /// Widgets of the current panel so far.
    drawn: u32,
}

impl Interface {
    pub fn new(game: &Game, world: &World, player: PlayerId) -> Self {
        let mut interface = Self {
            game: game.clone(),
            world: world.clone(),
            runner: Runner::hypothetical(game.content.clone()),
            player,
            language: game.content.languages().next().cloned().unwrap_or_default(),
            history: History::default(),
            formulas: Formulas::default(),
            drawn: 0,
        };
        interface.show_player();
        interface
    }

    /// A language that the game lacks leaves the reference language.
    pub fn in_language(mut self, language: &str) -> Self {
        self.language =
            self.game.content.languages().find(|it| *it == language).cloned().unwrap_or(self.language);
        self
    }

    /// What lasts from one look to the next: the past that charts show, and compiled formulas.
    pub fn remembering(self, history: History, formulas: Formulas) -> Self {
        Self { history, formulas, ..self }
    }

    pub fn game(&self) -> &Game {
        &self.game
    }

    pub fn content(&self) -> &Content {
        &self.game.content
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn language(&self) -> &Name {
        &self.language
    }

    /// The row that the player controls.
    pub fn own_row(&self) -> Option<(TableId, Row)> {
        self.world.row_of(self.player)
    }

    /// For other questions, in the same language and with the same `local`.
    pub fn view(&self) -> View<'_> {
        let view = || View::new(&self.game, &self.world);
        view().in_language(&self.language).unwrap_or_else(|_| view())
    }

    fn show_player(&mut self) {
        show_player(&mut self.world, self.player);
    }

    fn at<'a>(&'a mut self, actor: &'a Actor, scopes: Scopes<'a>) -> Nested<'a> {
        Nested { runner: &mut self.runner, world: &self.world, actor, scopes }
    }

    fn say(&mut self, actor: &Actor, scopes: Scopes, phrase: &Option<Arc<Phrase>>) -> Option<String> {
        let (phrase, language) = (phrase.as_ref()?, self.language.clone());
        Some(self.at(actor, scopes).say(phrase, &language))
    }

    /// Who runs what no panel holds.
    fn asker(&self) -> Actor {
        Actor {
            kind: ActorKind::Query,
            key: "interface".into(),
            span: self.content().schema[TableId::GLOBAL].span,
        }
    }

    /// Gives what follows limits of its own.
    fn begin(&mut self) {
        *self.runner.journal_mut() = Default::default();
        self.runner.open_budget(&self.world);
        self.drawn = 0;
    }

    fn is_spent(&self) -> bool {
        let work = self.content().settings.limits.step_work - self.runner.work_left();
        work > MAX_WORK || self.runner.exhausted() || self.drawn > panels::MAX_WIDGETS
    }

    /// What has been cut short since [`Self::begin`].
    fn fault(&self) -> Option<String> {
        if self.runner.journal().errors() > 0 {
            return Some(self.runner.journal().report(self.content()).render(false));
        }
        let most = panels::MAX_WIDGETS;
        self.is_spent().then(|| {
            format!("the rest is left out, at the limit of {most} widgets or {MAX_WORK} units of work")
        })
    }

    /// An address may be stale, so each of its rows is looked for.
    fn locate<'g>(&mut self, game: &'g Game, address: &Address) -> Result<Located<'g>, QueryError> {
        let unknown = || QueryError::Unknown("widget", format!("{} {}", address.panel, address.widget));
        let panel = game.content.rules.panels.get(&address.panel).ok_or_else(unknown)?;
        let widget = panel.widgets.get(address.widget as usize).ok_or_else(unknown)?;
        let tile =
            if let WidgetKind::Map(map) = &widget.kind { Some(map.listing.body.members.table) } else { None };
        let scopes: Vec<_> =
            widget.scopes.iter().copied().chain(tile).zip(address.rows.iter().copied()).collect();
        if scopes.len() < widget.scopes.len()
            || !scopes.iter().all(|&(table, row)| self.world.exists(table, row))
        {
            return Err(QueryError::NoRow);
        }
        self.begin();
        Ok((&panel.actor, widget, scopes))
    }
}

type Located<'g> = (&'g Actor, &'g ir::Widget, Vec<(TableId, Row)>);

fn inside(scopes: Scopes, table: TableId, row: Row) -> Vec<(TableId, Row)> {
    [scopes, &[(table, row)]].concat()
}
