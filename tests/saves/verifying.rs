//! `bsm verify` passes on the real games, and fires on an engine that is broken on purpose.

use bsm::content::ir::Operator;
use bsm::{Divergence, Engine, Fixed, Simulation, Verifier, VerifyError, Way, World};
use itertools::Itertools;

use super::{harbour, harbour_orders};
use crate::support::{Ran, bsm, in_repository};

fn assert_verifies(game: &str, mods: &str, steps: u32) {
    let mut verify = bsm("verify", in_repository(game));
    let result = Ran::clean(verify.arg("--mods").arg(in_repository(mods)).arg(format!("--steps={steps}")));
    assert!(result["ok"] == true && result["step"] == steps, "{result}");
}

#[test]
fn it_passes_on_the_sample_game_with_its_mods() {
    assert_verifies("sample-game", "mods", 70);
}

#[test]
fn it_passes_on_dynasty_with_its_mods() {
    assert_verifies("examples/dynasty", "examples/dynasty-mods", 70);
}

/// What `verify` finds if, beside the sound ways, one more does this to the world in step 12.
fn divergence_after(slip: fn(&mut World)) -> Divergence {
    let step = move |simulation: &mut Simulation, orders: &[_]| {
        let outcomes = simulation.step(orders)?;
        if simulation.world().time().step == 12 {
            let mut world = simulation.world().clone();
            slip(&mut world);
            *simulation = Simulation::new(simulation.game().clone(), world, Engine::Batch);
        }
        Ok(outcomes)
    };
    let (game, mut ways) = (harbour(), Way::all());
    ways.push(Way { name: "broken".into(), engine: Engine::Batch, threads: 1, step: Box::new(step) });
    let mut verifier =
        Verifier::new(ways, |engine| game.start(1, engine).map_err(VerifyError::from)).unwrap();
    let divergence = (0..20).find_map(|_| {
        verifier.step(&harbour_orders(verifier.reference())).unwrap();
        verifier.compare().err()
    });
    divergence.filter(|it| it.step == 12 && it.way == "broken").unwrap()
}

#[test]
fn it_names_the_cell_that_is_off_by_the_least_amount() {
    let found = divergence_after(|world| {
        let schema = &world.content().schema;
        let gold = schema[schema.table("town").unwrap()].fields["gold"];
        world.write(gold, 1, Operator::Add, Fixed::from_raw(1));
    });
    let change = found.changes.into_iter().exactly_one().unwrap();
    assert_eq!([change.table, change.row, change.field], ["town", "bath", "gold"]);
    let [from, to] = [change.from, change.to].map(|it| it.to_string().parse::<f64>().unwrap());
    assert!(from < to);
}

#[test]
fn it_names_state_that_is_no_field() {
    let found = divergence_after(|world| {
        let town = world.content().schema.table("town").unwrap();
        world.clear_mark(town, 3, &bsm::world::Mark::Flag("chartered".into()));
        let (ticket, _) = world.agenda().queue(bsm::world::Queue::Hooks).next().unwrap();
        world.dequeue(ticket);
    });
    let cells = found.changes.iter().map(|it| format!("{}:{}.{}", it.table, it.row, it.field));
    assert_eq!(cells.collect_vec(), ["town:rye.flag:chartered", "town:rye.hook:on_tide"]);
}
