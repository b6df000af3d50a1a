//! Every engine gives the same state, errors and work, on any number of threads.

use bsm::{Engine, Game, Loader};
use itertools::Itertools;
use rayon::ThreadPoolBuilder;

use crate::random_game;
use crate::support::folder_of;

/// Set this to try more games than CI has time for.
const MORE: &str = "BSM_MORE_GAMES";

/// All that could differ, after each step.
fn history(game: &Game, engine: Engine, steps: usize) -> Vec<String> {
    let mut simulation = game.start(1, engine).unwrap();
    let step = |_| {
        simulation.step(&[]).unwrap();
        format!(
            "{} after {} units of work\n{}",
            simulation.world().checksum(),
            simulation.work_done(),
            simulation.errors().render(false)
        )
    };
    (0..steps).map(step).collect()
}

fn assert_engines_agree(games: u64, rows: usize, steps: usize) {
    let games = games * std::env::var(MORE).map_or(1, |factor| factor.parse().unwrap());
    let [one, three] = [1, 3].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for seed in (0..games).map(|game| game * 100_000 + rows as u64) {
        let game = random_game::load(seed, rows);
        let expected = history(&game, Engine::Interpreter, steps);
        for (engine, pool) in [(Engine::Batch, &one), (Engine::Portable, &one), (Engine::Batch, &three)] {
            let found = pool.install(|| history(&game, engine, steps));
            if let Some(step) = (0..steps).find(|&step| found[step] != expected[step]) {
                let (folder, threads) = (random_game::write(seed, rows).keep(), pool.current_num_threads());
                let (found, expected) = (&found[step], &expected[step]);
                panic!(
                    "step {} of {folder:?} (seed {seed}), {engine:?} on {threads} threads:\n{found}\nbut the interpreter:\n{expected}",
                    step + 1
                );
            }
        }
    }
}

#[test]
fn on_small_games() {
    assert_engines_agree(300, 40, 8);
}

#[test]
fn on_games_of_a_few_batches() {
    assert_engines_agree(60, 400, 5);
}

#[test]
fn on_games_that_are_worth_threads() {
    assert_engines_agree(12, 6_000, 3);
}

/// Random games are too small for threads to share a census, or the additions between two guards.
#[test]
fn on_many_members_of_few_owners() {
    let project = r#"id = many version = "1.0.0" limits = { while_turns = 100000 iterations = 10000000 }
        tables = {
            realm = { gold = fixed stock = fixed score = fixed }
            land = { worth = fixed debt = fixed owner = { link = realm reverse = holding } }
        }"#;
    let start = "on_start = { scope = global effect = { while = { count = 2100 create_realm = {
        set_stock = 20
        while = { count = 40 create_land = {
            random = { chance = 95 set_owner = prev }
            random = { name = drawn min = -50 max = 100 step = 0.25 }
            set_worth = scope:drawn
        } }
    } } } }";
    let long =
        (0..40).map(|n| format!("add = {{ value = worth multiply = 0.{n} }} max = owner.score")).join(" ");
    let taxed = "if = { limit = { worth > 0 } owner = { add_stock = { value = prev.worth multiply = 0.1 add = prev.debt max = 9 } } }
        else = { owner = { subtract_stock = 1 } }";
    let rationed = "if = { limit = { owner.stock > 25 } add_debt = 2 owner = { subtract_stock = 3 } } else = { subtract_debt = 1 }";
    let effects = [
        ("land", format!("add_worth = {{ {long} modulo = 7 }}")),
        ("land", taxed.into()),
        ("land", rationed.into()),
        ("land", format!("{taxed} owner = {{ add_gold = prev.worth }}")),
        ("realm", "set_score = { sum_holding = { value = worth } highest_holding = { limit = { debt > 0 } value = worth } lowest_holding = { value = debt } }".into()),
    ];
    let action = |(number, (table, effect))| {
        format!("a{number} = {{ scope = {table} pulse = daily effect = {{ {effect} }} }}")
    };
    let actions = effects.into_iter().enumerate().map(action).join("\n");
    let folder = folder_of([
        ("project.bsm", project),
        ("common/hooks/start.bsm", start),
        ("common/actions/all.bsm", &actions),
    ]);
    let game =
        Game::load(&Loader::new(folder.path())).unwrap_or_else(|report| panic!("{}", report.render(false)));
    let expected = history(&game, Engine::Interpreter, 3);
    assert!(expected.iter().all(|step| step.lines().count() == 1), "{expected:?}");
    for threads in [1, 2, 3] {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| history(&game, Engine::Batch, 3)), expected, "on {threads} threads");
    }
}
