//! Any game either fails to load with an error, or runs alike on both engines.
#![no_main]

#[allow(dead_code)]
#[path = "../../tests/cases/archive.rs"]
mod archive;

use std::fs;
use std::path::{Component, Path};

use archive::Archive;
use bsm::content::ir::{ContentTest, TestStep};
use bsm::{Engine, Game, Loader};
use tempfile::TempDir;

const STEPS: u64 = 40;
/// A step at the default limit may rightly take longer than the fuzzer waits.
const STEP_WORK: u64 = 20_000;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut archive =
        Archive::of_case(text).on(Archive::of_case(include_str!("../../tests/cases/world.base")));
    archive
        .files
        .iter_mut()
        .filter(|file| file.0 == "game/project.bsm")
        .for_each(|file| limit_work(&mut file.1));
    let Some(folder) = write(&archive) else { return };
    let mut paths = archive.game_arguments().into_iter().step_by(2).map(|path| folder.path().join(path));
    match Game::load(&Loader::new(paths.next().unwrap()).with_mods(paths)) {
        Err(report) => assert!(report.errors() > 0 && !report.render(false).contains('\x1b')),
        Ok(game) if game.content().settings.limits.step_work <= STEP_WORK => {
            assert_eq!(play(&game, Engine::Batch), play(&game, Engine::Interpreter));
        }
        Ok(_) => {}
    }
});

fn limit_work(project: &mut String) {
    let limits = format!("limits = {{ step_work = {STEP_WORK} ");
    if !project.contains("limits") {
        project.extend([&limits, "}"]);
    } else if !project.contains("step_work") {
        *project = project.replacen("limits = {", &limits, 1);
    }
}

/// `None` if a path would leave the folder, or is one that no file can have.
fn write(archive: &Archive) -> Option<TempDir> {
    let folder = TempDir::new().unwrap();
    for (path, bytes) in archive.bytes() {
        Path::new(path).components().all(|part| matches!(part, Component::Normal(_))).then_some(())?;
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent()?).and_then(|()| fs::write(&path, bytes)).ok()?;
    }
    Some(folder)
}

/// All that can be seen of a short campaign and of the game's tests.
fn play(game: &Game, engine: Engine) -> Vec<String> {
    let mut simulation = game.start(1, engine).unwrap();
    (0..STEPS).take_while(|_| simulation.step(&[]).is_ok()).count();
    let tests = game.content().rules.tests.iter().filter(|test| is_short(test));
    let outcomes = tests.map(|test| game.test(test, engine).message);
    outcomes.chain([simulation.world().checksum().to_string(), simulation.errors().to_string()]).collect()
}

fn is_short(test: &ContentTest) -> bool {
    test.script.iter().map(|it| if let TestStep::Steps(count) = it.kind { count } else { 0 }).sum::<u64>()
        <= STEPS
}
