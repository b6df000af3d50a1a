//! The second game, `examples/dynasty`, with and without its mods.

mod state;
mod stats;

use std::path::PathBuf;

use bsm::{Engine, Game, Loader, Order, PlayerId};
use rayon::prelude::*;
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Ran, bsm, folder_of, in_repository};

fn dynasty() -> PathBuf {
    in_repository("examples/dynasty")
}

/// A mod that only sets the starting population.
fn population(people: u32) -> TempDir {
    folder_of([
        ("mod.bsm", "id = population version = \"1.0.0\"".into()),
        ("common/formulas/people.bsm", format!("starting_population = {people}")),
    ])
}

fn with_mods(command: &str) -> std::process::Command {
    let mut bsm = bsm(command, dynasty());
    bsm.arg("--mods").arg(in_repository("examples/dynasty-mods"));
    bsm
}

#[test]
fn it_has_no_warning_and_passes_its_tests() {
    Ran::clean(bsm("check", dynasty()).arg("--deny-warnings"));
    Ran::clean(with_mods("check").arg("--deny-warnings"));
    for engine in ["batch", "interpreter"] {
        let alone = Ran::clean(bsm("test", dynasty()).args(["--engine", engine]));
        let modded = Ran::clean(with_mods("test").args(["--engine", engine]));
        assert!(alone["passed"].as_u64() >= Some(10) && modded["passed"].as_u64() > alone["passed"].as_u64());
    }
}

#[test]
fn both_mods_change_one_event_and_one_formula() {
    let conflicts = Ran::clean(&mut with_mods("mods"))["conflicts"].clone();
    let merged = conflicts.as_array().unwrap().iter().map(|it| json!([it["key"], it["kind"]]));
    assert_eq!(merged.collect::<Vec<_>>(), [json!(["death_risk", "merged"]), json!(["plot.0001", "merged"])]);

    let test = "both = {
        setup = {
            holding = { town = { building = { infirmary = 5 } } }
            house = { red = { feud = { white = 3 } } white = { } }
            person = { a = { born = 1570.1.1 home = town house = red } }
        }
        expect = { person:a.death_risk = 3.25 }
    }";
    let both = folder_of([("mod.bsm", "id = both version = \"1.0.0\""), ("tests/both.bsm", test)]);
    let ran = Ran::clean(with_mods("test").arg("--mod").arg(both.path()).args(["--filter", "both"]));
    assert_eq!(ran["passed"], 1);
}

#[test]
fn both_engines_give_one_checksum() {
    let [batch, interpreter] = ["batch", "interpreter"].map(|engine| {
        Ran::clean(with_mods("run").args(["--until", "1610.1.1", "--seed", "3", "--engine", engine]))
    });
    assert_eq!(batch["checksum"], interpreter["checksum"]);
}

#[test]
fn after_200_years_new_people_live_and_rule() {
    let small = population(400);
    (1..=3).into_par_iter().for_each(|seed| {
        let mut run = with_mods("run");
        run.arg("--mod").arg(small.path()).args(["--until", "1800.1.1", "--seed", &seed.to_string()]);
        let asked = [
            "count_person = { }",
            "births",
            "highest_person = { value = age }",
            "count_title = { holder.is_retired = no }",
        ];
        let ran = Ran::clean(run.args(asked.iter().flat_map(|formula| ["--print", formula])));
        let [living, births, oldest, rulers] =
            [0, 1, 2, 3].map(|at| ran["prints"][at].as_str().unwrap().parse::<u32>().unwrap());
        assert!((300..600).contains(&living) && births > 1000 && oldest < 115 && rulers == 4, "{ran}");
    });
}

/// A value for every pair would be 20 GB.
#[cfg(target_os = "linux")]
#[test]
fn opinions_among_50_000_people_fit_in_half_a_gigabyte() {
    let large = population(50_000);
    let mut run = std::process::Command::new("sh");
    run.args(["-c", "ulimit -d 500000 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_bsm"), "run", "--json"]);
    run.arg(dynasty()).arg("--mod").arg(large.path()).args(["--steps", "30", "--threads", "1"]);
    let ran = Ran::clean(run.args(["--print", "sum_person = { count_opinion = { } }"]));
    assert!(ran["prints"][0].as_str().unwrap().parse::<u32>().unwrap() > 25_000);
}

#[test]
fn an_event_reads_right_in_each_language() {
    let start = "on_start.effect += {
        person:edith = { set_gold = 22 trigger_event = { id = plot.0002 scopes = { victim = person:matilda } } }
    }";
    let plot = folder_of([("mod.bsm", "id = plot version = \"1.0.0\""), ("common/hooks/plot.bsm", start)]);
    let game = Game::load(&Loader::new(dynasty()).with_mods([plot.path()])).unwrap();
    let edith = game.content().row_name("row", "person:edith").unwrap();
    let mut simulation = game.start(1, Engine::default()).unwrap();
    simulation.step(&[Order::Control(PlayerId(1), Some(edith))]).unwrap();

    let shown = ["en", "pl"].map(|language| {
        let open = simulation.view().in_language(language).unwrap().open_events(edith).unwrap().remove(0);
        let options: Vec<_> = open.options.iter().map(|option| option.text.as_str()).collect();
        format!("{} {}", open.desc.unwrap(), options.join("/"))
    });
    assert_eq!(shown[0], "Matilda knows, and she wants gold. You have 22 crowns. Pay/Beg for mercy");
    assert_eq!(shown[1], "Matilda wie i żąda złota. Masz 22 korony. Zapłać/Błagaj o litość");
}

#[test]
fn a_mods_system_can_run_between_two_of_the_games() {
    let manifest = |id: &str, systems: &str| {
        format!("id = {id} version = \"1.0.0\" wasm = \"a.wasm\" systems = {{ {systems} }}")
    };
    let game =
        folder_of([("project.bsm", manifest("game", "sow = { pulse = daily } reap = { pulse = daily }"))]);
    let locusts =
        folder_of([("mod.bsm", manifest("locusts", "eat = { pulse = daily after = sow before = reap }"))]);
    let content = Loader::new(game.path()).with_mods([locusts.path()]).without_wasm().load().unwrap();
    let systems: Vec<_> = content.rules.guest_entries.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(systems, ["sow", "eat", "reap"]);
}
