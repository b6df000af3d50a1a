//! Saves, recordings and `bsm verify`. What updating a mod does to a save is in `tests/cases/saves/`.

mod cuts;
mod damage;
mod files;
mod forge;
mod golden;
mod recordings;
mod sections;
mod verifying;

use std::path::PathBuf;

use bsm::{Engine, Game, Loader, Order, PlayerId, Save, Simulation};

use crate::support::in_repository;

fn golden(file: &str) -> PathBuf {
    in_repository("tests/saves/golden").join(file)
}

/// A game with every kind of state.
fn harbour() -> Game {
    Game::load(&Loader::new(golden("game"))).unwrap()
}

/// What the player of York sends for the step that comes next.
fn harbour_orders(simulation: &Simulation) -> Vec<Order> {
    let (content, step) = (simulation.game().content(), simulation.world().time().step + 1);
    let control =
        (step == 1).then(|| Order::Control(PlayerId(1), Some(content.row_name("", "york").unwrap())));
    let sent = content.orders(&golden("commands.bsm")).unwrap().into_iter().filter(|it| it.0 == step);
    control.into_iter().chain(sent.map(|it| Order::Send(it.1))).collect()
}

fn harbour_after(steps: u32) -> Simulation {
    let mut simulation = harbour().start(1, Engine::default()).unwrap();
    for _ in 0..steps {
        simulation.step(&harbour_orders(&simulation)).unwrap();
    }
    simulation
}

fn load(game: &Game, bytes: &[u8]) -> Simulation {
    let save = Save::from_bytes(bytes, game.save_size_limit()).unwrap();
    let (simulation, report) = game.resume(&save, Engine::default(), false).unwrap();
    assert_eq!(report, Default::default());
    simulation
}
