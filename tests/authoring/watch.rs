//! `--watch`, and reloading through the library.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use bsm::{Engine, Game, Loader};

use super::{workshop, write};
use crate::support::folder_of;

struct Watched(Child, Receiver<String>);

impl Watched {
    fn start(folder: &Path, args: &str) -> Self {
        let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), channel());
        let mut command = Command::new(env!("CARGO_BIN_EXE_bsm"));
        command.args(args.split(' ')).current_dir(folder).env("BSM_CACHE", env!("CARGO_TARGET_TMPDIR"));
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        Self(child, lines)
    }

    /// The next line with these words.
    #[track_caller]
    fn says(&self, words: &str) -> String {
        let (mut skipped, end) = (Vec::new(), Instant::now() + Duration::from_secs(30));
        loop {
            match self.1.recv_timeout(end.saturating_duration_since(Instant::now())) {
                Ok(line) if line.contains(words) => return line,
                Ok(line) => skipped.push(line),
                Err(_) => panic!("no {words:?} in {skipped:#?}"),
            }
        }
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn number_after(line: &str, words: &str) -> u64 {
    line.split(words).nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

const PROJECT: &str = "id = count version = \"1.0.0\" globals = { total = int other = int }";

fn adding(amount: &str) -> String {
    format!("count = {{ scope = global pulse = daily effect = {{ add_total = {amount} add_other = 1 }} }}")
}

#[test]
fn check_and_test_run_again() {
    let folder = workshop();
    let [check, test] =
        ["check", "test"].map(|it| Watched::start(folder.path(), &format!("{it} baharat --watch")));
    check.says("0 errors");
    test.says(" passed, ");
    // In a folder that is new, and then again in that one.
    let file = folder.path().join("shire/interface/deep/x.bsm");
    write(&file, "x = { scope = twon }");
    check.says("did you mean `town`");
    test.says("did you mean `town`");
    write(&file, "");
    check.says("0 errors");
    test.says(" passed, ");

    // In a mod that the workspace names only now.
    write(&folder.path().join("lib/mod.bsm"), r#"id = lib version = "1.0.0""#);
    write(&folder.path().join("baharat/.workspace.bsm"), r#"game = "../shire" mods = { "../lib" }"#);
    check.says("2 mods");
    write(&folder.path().join("lib/interface/x.bsm"), "x = { scope = twon }");
    check.says("did you mean `town`");
}

#[test]
fn a_running_game_takes_new_rules_and_keeps_its_state() {
    let folder = folder_of([("project.bsm", PROJECT), ("common/actions/a.bsm", &adding("1"))]);
    let (game, rule) = (
        Watched::start(folder.path(), "run --watch --speed 200 --print total"),
        folder.path().join("common/actions/a.bsm"),
    );
    game.says("step 1 ");

    write(&rule, &adding("totl"));
    game.says("did you mean `total`");
    game.says("the old rules go on");
    write(&rule, &adding("1000"));
    let changed = number_after(&game.says("reloaded"), "step ");

    // Dropping a field would lose its value.
    write(&rule, "");
    write(&folder.path().join("project.bsm"), &PROJECT.replace("other = int", ""));
    let status = game.says("total: ");
    assert_eq!(number_after(&status, "total: "), changed + 1000 * (number_after(&status, "step ") - changed));
    game.says("global.other");
    game.says("the old rules go on");
}

#[test]
fn a_running_game_takes_new_wasm() {
    let (sample, plague) =
        (crate::support::in_repository("sample-game"), crate::support::in_repository("mods/plague"));
    let (folder, wasm) = (crate::support::copy_of(&plague), fs::read(plague.join("plague.wasm")).unwrap());
    let game = Watched::start(&sample, &format!("run --watch --speed 200 --mod {}", folder.path().display()));
    game.says("step 1");
    fs::write(folder.path().join("plague.wasm"), &wasm[..100]).unwrap();
    game.says("bad-guest");
    game.says("the old rules go on");
    // The same with an empty custom section, so other bytes.
    fs::write(folder.path().join("plague.wasm"), [&wasm[..], &[0, 2, 1, b'x']].concat()).unwrap();
    game.says("`plague` has changed");
    game.says("reloaded");
}

#[test]
fn a_networked_game_refuses_to_watch() {
    let folder = workshop();
    for args in ["host shire --listen 127.0.0.1:0 --players 2 --watch", "join shire invite --watch"] {
        Watched::start(folder.path(), args).says("can't be used in a networked game");
    }
}

#[test]
fn the_library_reloads() {
    let folder = folder_of([("project.bsm", PROJECT), ("common/actions/a.bsm", &adding("1"))]);
    let load = || Game::load(&Loader::new(folder.path())).unwrap();
    let mut simulation = load().start(0, Engine::default()).unwrap();
    simulation.step(&[]).unwrap();
    write(&folder.path().join("common/actions/a.bsm"), &adding("10"));
    simulation.reload(&load(), false).unwrap();
    simulation.step(&[]).unwrap();
    assert_eq!(simulation.view().ask("global", "total").unwrap().to_string(), "11");

    write(&folder.path().join("common/actions/a.bsm"), "");
    write(&folder.path().join("project.bsm"), &PROJECT.replace("other = int", ""));
    assert!(simulation.reload(&load(), false).is_err());
    simulation.step(&[]).unwrap();
    assert_eq!(simulation.reload(&load(), true).unwrap().losses.len(), 1);
    assert_eq!(simulation.view().ask("global", "total").unwrap().to_string(), "21");
}
