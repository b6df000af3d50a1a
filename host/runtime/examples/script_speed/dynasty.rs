//! Plays `examples/dynasty` while the dead come to outnumber the living. Each line has the best of 25 years.

use anyhow::{Context, Result, ensure};
use bsm::{Engine, Game, Loader};

use crate::{best_of, folder_of, seconds};

const GAME: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/dynasty");

pub fn play(people: u32, years: u32) -> Result<()> {
    let size = folder_of(&[
        ("mod.bsm", "id = size version = \"1.0.0\""),
        ("common/formulas/size.bsm", &format!("starting_population = {people}")),
    ])?;
    let game = Game::load(&Loader::new(GAME).with_mods([size.path()]))?;
    let person = game.content().schema.table("person").context("the game has no people")?;
    let mut simulation = game.start(1, Engine::default())?;
    println!("years  living  retired  steps a second");
    for year in (25..=years).step_by(25) {
        let a_year =
            best_of(25, || seconds(|| Ok((0..365).try_for_each(|_| simulation.step(&[]).map(drop))?)))?;
        let [living, all] = [false, true].map(|retired| simulation.world().count(person, retired));
        println!("{year:5} {living:7} {:8} {:15.0}", all - living, 365.0 / a_year);
    }
    ensure!(simulation.error_count() == 0, simulation.errors());
    println!("checksum {}", simulation.world().checksum());
    Ok(())
}
