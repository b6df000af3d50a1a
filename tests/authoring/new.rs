//! `bsm new`. The tutorial's test builds the projects with Wasm.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::{bsm_in, write};
use crate::support::{Ran, in_repository};

#[track_caller]
pub fn assert_sound(project: &Path) {
    for command in ["check --deny-warnings", "fmt --check", "run --steps 40"] {
        Ran::clean(&mut bsm_in(project, command));
    }
    let id = Ran::clean(&mut bsm_in(project, "mods"))["order"].as_array().unwrap().last().cloned().unwrap();
    let tests = Ran::clean(&mut bsm_in(project, "test"));
    assert!(tests["tests"].as_array().unwrap().iter().any(|test| test["mod"] == id), "{tests:#}");
}

#[test]
fn new_projects_are_sound() {
    let folder = TempDir::new().unwrap();
    let new = |args: &[&str]| Ran::clean(bsm_in(folder.path(), "new").args(args));
    assert_eq!(new(&["game", "games/Büyük Oyun"])["id"], "büyük_oyun");
    new(&["mod", "mods/salt", "--for", "games/Büyük Oyun"]);
    new(&["mod", "2nd", "--id", "second", "--for", in_repository("examples/dynasty").to_str().unwrap()]);
    ["games/Büyük Oyun", "mods/salt", "2nd"]
        .iter()
        .for_each(|project| assert_sound(&folder.path().join(project)));
}

#[test]
fn nothing_is_overwritten() {
    let folder = TempDir::new().unwrap();
    let refused = |args, why| {
        let ran = Ran::of(&mut bsm_in(folder.path(), args));
        assert!(!ran.succeeded && ran.log.contains(why), "{ran:#?}");
    };
    write(&folder.path().join("a/tests/towns.bsm"), "mine");
    refused("new game a", "already has `tests/towns.bsm`");
    assert_eq!(fs::read_dir(folder.path().join("a")).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(folder.path().join("a/tests/towns.bsm")).unwrap(), "mine");

    Ran::clean(&mut bsm_in(folder.path(), "new game b"));
    refused("new game b", "is a game or a mod already");
    refused("new mod b/inner --for b", "is a game or a mod already");
    refused("new mod c --for nowhere", "can't load the game");
}
