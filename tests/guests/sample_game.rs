//! The sample game with its mods.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Ran, bsm, copy_of, folder_of, in_repository};

fn with_mods(command: &str) -> Command {
    let mut bsm = bsm(command, in_repository("sample-game"));
    bsm.arg("--mods").arg(in_repository("mods"));
    bsm
}

const PRICE: usize = 0;
const PEOPLE: usize = 1;
const SURVIVORS: usize = 2;

fn play(run: &mut Command, seed: &str) -> Value {
    run.args(["--steps", "400", "--seed", seed]);
    for print in ["value = price(grain)", "sum_province = { value = population }"] {
        run.args(["--print", print]);
    }
    Ran::clean(run.args(["--print", "count_province = { has_flag = plague_survivors }"]))
}

/// A copy of a game or mod whose manifest ends before its `systems`.
fn without_systems(folder: &str, manifest: &str) -> TempDir {
    let copy = copy_of(&in_repository(folder));
    let manifest = copy.path().join(manifest);
    let text = fs::read_to_string(&manifest).unwrap();
    fs::write(&manifest, text.split_once("\nsystems = ").unwrap().0).unwrap();
    copy
}

#[test]
fn it_has_no_warnings() {
    Ran::clean(with_mods("check").arg("--deny-warnings"));
}

#[test]
fn its_content_tests_pass_alone_and_with_the_mods() {
    let passed = |mut test: Command| Ran::clean(&mut test)["passed"].as_u64().unwrap();
    let alone = passed(bsm("test", in_repository("sample-game")));
    assert!(alone > 0 && passed(with_mods("test")) > alone);
}

#[test]
fn the_mods_overlap_on_one_record() {
    let json = Ran::clean(&mut with_mods("mods"));
    let [conflict] = &json["conflicts"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!((&conflict["key"], &conflict["kind"]), (&json!("growth"), &json!("merged")));
    assert_eq!(conflict["mods"], json!(["plague", "spices"]));
}

#[test]
fn a_seed_gives_one_game_on_every_engine() {
    let first = play(&mut with_mods("run"), "7");
    assert_eq!(first, play(&mut with_mods("run"), "7"));
    assert_eq!(first, play(with_mods("run").args(["--engine", "interpreter"]), "7"));
}

#[test]
fn another_seed_gives_another_game() {
    let [first, second] = ["7", "8"].map(|seed| play(&mut with_mods("run"), seed));
    assert_ne!(first["prints"][PRICE], second["prints"][PRICE]);
    assert_ne!(first["prints"][PEOPLE], second["prints"][PEOPLE]);
}

#[test]
fn each_guests_systems_matter() {
    let prints = |game: &Path, plague: &Path| {
        let mut run = bsm("run", game);
        play(run.arg("--mod").arg(plague).arg("--mod").arg(in_repository("mods/spices")), "7")["prints"]
            .take()
    };
    let (game, plague) = (in_repository("sample-game"), in_repository("mods/plague"));
    let whole = prints(&game, &plague);

    let no_market = prints(without_systems("sample-game", "project.bsm").path(), &plague);
    assert_eq!(no_market[PRICE], "1");
    assert_ne!(whole[PRICE], "1");

    let no_contagion = prints(&game, without_systems("mods/plague", "mod.bsm").path());
    assert_eq!(no_contagion[SURVIVORS], "1");
    assert_ne!(whole[SURVIVORS], "1");
}

#[test]
fn a_mod_sets_the_size_of_the_world() {
    let larger = folder_of([
        ("mod.bsm", r#"id = larger version = "1.0.0""#),
        ("common/formulas/world.bsm", "map_width = 70 map_height = 30 free_towns = 14"),
    ]);
    let mut run = with_mods("run");
    run.arg("--mod").arg(larger.path()).args(["--steps", "40"]);
    run.args(["--print", "count_country = { capital.owner = this }"]);
    run.args(["--print", "count_province = { any_neighbor = { count >= 4 } }"]);
    assert_eq!(Ran::clean(&mut run)["prints"], json!(["20", (68 * 28).to_string()]));
}

#[cfg(target_os = "linux")]
#[test]
fn it_runs_alike_in_8_gb_of_address_space() {
    let mut shell = super::under_ulimit("-v 8000000", &with_mods("run"));
    assert_eq!(play(&mut shell, "7"), play(&mut with_mods("run"), "7"));
}
