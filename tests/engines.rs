//! Every engine gives the same state, errors and work, on any number of threads.

use bsm::{Engine, Game};
use rayon::ThreadPoolBuilder;

use crate::random_game;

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
