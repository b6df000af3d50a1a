//! `bsm build` and `--build`, on the example in `docs/writing-a-game.md`.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::{Ran, bsm, folder_of, in_repository};

/// Each file is the block that follows its name in the manual.
fn farms() -> TempDir {
    let manual = fs::read_to_string(in_repository("docs/writing-a-game.md")).unwrap().replace('\r', "");
    let files = ["project.bsm", "common/formulas/crop.bsm", "Cargo.toml", "src/lib.rs"].map(|name| {
        let block = manual.split_once(&format!("\n`{name}`")).unwrap().1.split_once("```").unwrap().1;
        let text = block.split_once('\n').unwrap().1.split_once("```").unwrap().0;
        (name, text.to_owned())
    });
    let lock = ("Cargo.lock", fs::read_to_string(in_repository("Cargo.lock")).unwrap());
    folder_of(files.into_iter().chain([lock]))
}

/// Shares the dependencies that `./dev guests` has built.
fn building(command: &str, folder: &Path) -> Command {
    let mut bsm = bsm(command, folder);
    bsm.env("CARGO_TARGET_DIR", in_repository("target/guests")).env("CARGO_NET_OFFLINE", "true");
    bsm
}

#[test]
fn the_manuals_game_builds_and_runs_until_a_field_is_misspelt() {
    let farms = farms();
    let run = || {
        let mut run = building("run", farms.path());
        run.args(["--steps", "365", "--print", "count_farm = { grain >= 12.5 }"]);
        run
    };
    let unbuilt = Ran::of(&mut run());
    assert!(!unbuilt.succeeded && unbuilt.log.contains("farms.wasm"), "{unbuilt:#?}");
    assert_eq!(Ran::clean(run().arg("--build"))["prints"][0], "100");

    let source = farms.path().join("src/lib.rs");
    fs::write(&source, fs::read_to_string(&source).unwrap().replace("set_grain", "set_grian")).unwrap();
    let misspelt = Ran::of(&mut building("build", farms.path()));
    assert!(!misspelt.succeeded && misspelt.log.contains("no method named `set_grian`"), "{misspelt:#?}");
    assert_eq!(Ran::clean(&mut run())["prints"][0], "100");
}

#[test]
fn only_a_crate_is_built() {
    assert_eq!(Ran::clean(&mut bsm("build", in_repository("mods/spices")))["built"], serde_json::json!([]));
    let in_c = Ran::of(&mut bsm("build", in_repository("tests/guests/tally")));
    assert!(!in_c.succeeded && in_c.log.contains("it has no Cargo.toml"), "{in_c:#?}");
}
