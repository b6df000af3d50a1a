//! Saving, loading and going on equals the unbroken run.

use std::collections::BTreeSet;

use bsm::content::ir::RowName;
use bsm::{Engine, Game, Order, PlayerId, Simulation};

use super::{harbour, harbour_orders, load};
use crate::random_game;

/// Cuts a campaign before each step, and plays each save for `ahead` steps. Gives the dates of the cuts.
fn assert_any_cut_holds(
    name: &str,
    game: &Game,
    [steps, ahead]: [usize; 2],
    orders: impl Fn(&Simulation) -> Vec<Order>,
) -> Vec<String> {
    let (mut unbroken, mut dates) = (game.start(7, Engine::default()).unwrap(), Vec::new());
    let mut resumed = Vec::new();
    for step in 0..steps {
        let bytes = unbroken.save().to_bytes();
        let loaded = load(game, &bytes);
        assert_eq!(loaded.world().checksum(), unbroken.world().checksum(), "{name}, cut at {step}");
        assert!(loaded.save().to_bytes() == bytes, "{name}, cut at {step}: one state gave two files");
        resumed.push((step, loaded));
        resumed.retain(|(cut, _)| step - cut < ahead);
        dates.push(game.content().settings.calendar.civil(unbroken.world().time().date).to_string());

        let sent = orders(&unbroken);
        let after_step = |simulation: &mut Simulation| {
            let (errors, outcomes) = (simulation.error_count(), simulation.step(&sent).unwrap());
            (
                outcomes,
                simulation.error_count() - errors,
                simulation.world().checksum(),
                simulation.world().cells(),
            )
        };
        let expected = after_step(&mut unbroken);
        for (cut, simulation) in &mut resumed {
            assert_eq!(after_step(simulation), expected, "{name}, cut at {cut}, step {}", step + 1);
        }
    }
    dates
}

#[test]
fn with_every_kind_of_state() {
    let dates = assert_any_cut_holds("harbour", &harbour(), [45, 10], harbour_orders);
    assert!(dates.contains(&"1600.2.29".into()));
}

#[test]
fn in_random_games() {
    let factor = std::env::var("BSM_MORE_GAMES").map_or(1, |factor| factor.parse().unwrap());
    let mut dates = BTreeSet::new();
    for seed in 0..24 * factor {
        let game = random_game::load(seed, if seed % 24 == 0 { 2_100 } else { 30 });
        // With a player, events stay open.
        let realm = RowName::Slot(game.content().schema.table("realm").unwrap(), 0);
        let orders = |_: &Simulation| vec![Order::Control(PlayerId(1), Some(realm))];
        dates.extend(assert_any_cut_holds(&format!("seed {seed}"), &game, [7, 4], orders));
    }
    // Only monthly steps get as far as July.
    assert!(dates.contains("1600.2.29") && dates.contains("1600.7.1"), "{dates:?}");
}

#[test]
fn in_a_game_that_is_decoded_on_threads() {
    assert_any_cut_holds("large", &random_game::load(1, 12_000), [2, 1], |_| Vec::new());
}

#[test]
fn a_running_game_is_carried_over_with_its_local_values() {
    let mut simulation = super::harbour_after(25);
    let (world, content) = (simulation.world(), simulation.game().content().clone());
    let town = content.schema.table("town").unwrap();
    let rye = world.handle(town, world.named(town, content.schema[town].key("rye").unwrap()).unwrap());
    assert!(simulation.set_local("chosen", bsm::world::Datum::Row(rye)));

    let (carried, report) = simulation.carried_over(&harbour(), Engine::default(), false).unwrap();
    assert_eq!((carried.world().checksum(), report), (simulation.world().checksum(), Default::default()));
    let chosen = content.schema[bsm::content::TableId::LOCAL].fields["chosen"];
    assert_eq!(carried.world().show_row(town, carried.world().link(chosen, 0)).to_string(), "rye");
}
