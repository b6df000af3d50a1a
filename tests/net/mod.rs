//! Multiplayer: the protocol on a network of make-believe, and real processes on loopback.

mod chaos;
mod desyncs;
mod guards;
mod pace;
mod pretend;
mod processes;
mod relay;
mod sessions;

use std::path::PathBuf;
use std::sync::LazyLock;

use bsm::content::ir::RowName;
use bsm::{Game, Loader, Order, Simulation};

use crate::support::in_repository;

fn ledger_folder() -> PathBuf {
    in_repository("tests/net/ledger")
}

fn ledger() -> &'static Game {
    static GAME: LazyLock<Game> = LazyLock::new(|| {
        Game::load(&Loader::new(ledger_folder())).unwrap_or_else(|it| panic!("{}", it.render(false)))
    });
    &GAME
}

fn country(number: usize) -> RowName {
    ledger().content().row_name("test", &format!("c{number}")).unwrap()
}

fn order(text: &str) -> Order {
    Order::Send(ledger().content().order("test", text).unwrap())
}

fn add(country: usize, n: u64) -> Order {
    order(&format!("name = add by = c{country} args = {{ n = {n} }}"))
}

fn ask(simulation: &Simulation, formula: &str) -> String {
    simulation.view().ask("global", formula).unwrap().to_string()
}
