//! `bsm host` and `bsm join`, each a process of its own.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use bsm_net::{JoinOptions, Session};
use serde_json::{Value, json};

use super::desyncs::spoil;
use super::{ledger, ledger_folder};
use crate::support::{Ran, bsm, copy_of, folder_of, in_repository};

/// It is killed if it is dropped.
struct Running {
    child: Child,
    lines: Receiver<String>,
    log: String,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let ((sender, lines), stderr) = (mpsc::channel(), BufReader::new(child.stderr.take().unwrap()));
        thread::spawn(move || stderr.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines, log: String::new() }
    }

    /// `None` once it has ended.
    #[track_caller]
    fn next_line(&mut self) -> Option<String> {
        let line = self.lines.recv_timeout(Duration::from_secs(120));
        assert!(line != Err(mpsc::RecvTimeoutError::Timeout), "it says nothing after:\n{}", self.log);
        line.ok().inspect(|line| self.log += &format!("{line}\n"))
    }

    /// Gives the rest of the next line that has these words.
    #[track_caller]
    fn wait_for(&mut self, words: &str) -> String {
        while let Some(line) = self.next_line() {
            if let Some((_, rest)) = line.split_once(words) {
                return rest.into();
            }
        }
        panic!("no {words:?} in:\n{}", self.log)
    }

    fn type_in(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    #[track_caller]
    fn finish(mut self) -> Value {
        while self.next_line().is_some() {}
        let json = serde_json::from_reader(self.child.stdout.take().unwrap()).unwrap();
        assert!(self.child.wait().unwrap().success(), "{}", self.log);
        json
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn in_folder(folder: &Path, command: &str, game: &Path, flags: &str) -> Command {
    let mut bsm = bsm(command, game);
    bsm.current_dir(folder).args(flags.split_whitespace());
    bsm
}

#[test]
fn the_sample_game_comes_to_one_checksum_through_every_kind_of_joining() {
    let [game, mods] = ["sample-game", "mods"].map(in_repository);
    let work = folder_of([
        ("brevia.bsm", "3 = { name = study by = brevia args = { subject = bookkeeping } }"),
        ("turkish/mod.bsm", "id = turkish version = \"1.0.0\""),
        ("turkish/localization/tr.bsm", "tr = { brevia = \"Brevistan\" }"),
    ]);
    let bare = |command, flags: &str| in_folder(work.path(), command, &game, flags);
    let modded = |command, flags: &str| {
        let mut bsm = bare(command, flags);
        bsm.arg("--mods").arg(&mods);
        bsm
    };
    let mut host = Running::start(&mut modded(
        "host",
        "--as aldmark --speed 40 --console --timeout 4 --record host.replay",
    ));
    let invite = host.wait_for("invite: ");

    let changed = copy_of(&mods.join("spices"));
    fs::write(changed.path().join("common/goods/more.bsm"), "salt = { name = brevia base_price = 1 }")
        .unwrap();
    let wrong_mods = |flags: &str| {
        let mut bsm = bare("join", &format!("{invite} --mod turkish {flags} --mod"));
        bsm.arg(changed.path());
        bsm
    };
    let refused = Ran::of(&mut wrong_mods(""));
    let differences = [
        "you are missing the mod `plague` 1.0.0",
        "your `spices` has the extra file `common/goods/more.bsm`",
    ];
    assert!(!refused.succeeded && refused.json["differences"] == json!(differences), "{refused:#?}");
    host.wait_for("you have the extra mod `plague`");

    let wrong_secret = format!("{}{}", &invite[..invite.len() - 32], "0".repeat(32));
    let refused = Ran::of(&mut modded("join", &wrong_secret));
    assert!(!refused.succeeded && refused.log.contains("secret is wrong"), "{refused:#?}");

    let flags = "--fetch-mods --fetch-into fetched --as brevia --commands brevia.bsm --record mended.replay";
    let mended = Running::start(&mut wrong_mods(flags));
    host.wait_for("the game begins");
    assert!(changed.path().join("common/goods/more.bsm").exists());

    let mut killed = Running::start(&mut modded("join", &format!("{invite} --as corvany --console")));
    assert_ne!(killed.wait_for("joined as player 3 at step "), "0");
    killed.type_in("send name = study by = brevia args = { subject = bookkeeping }");
    killed.wait_for("its sender does not control that row");
    drop(killed);
    let flags = format!("{invite} --as corvany --mod turkish --console --record returned.replay");
    let mut returned = Running::start(&mut modded("join", &flags));
    host.wait_for("player 3 (player) left");
    returned.type_in("send name = study by = brevia args = { subject = bookkeeping }");
    returned.wait_for("its sender does not control that row");
    host.type_in("who");
    host.wait_for("(player): country:corvany");

    host.type_in("speed max");
    thread::sleep(Duration::from_millis(300));
    host.type_in("quit");
    let [hosts, others @ ..] = [host, mended, returned].map(Running::finish);
    let replayed = |mut bsm: Command| Ran::clean(&mut bsm);
    let replays = [
        modded("replay", "host.replay"),
        bare("replay", "mended.replay --mods fetched"),
        modded("replay", "returned.replay"),
    ];
    for other in others.into_iter().chain(replays.map(replayed)) {
        assert_eq!([&other["step"], &other["checksum"]], [&hosts["step"], &hosts["checksum"]]);
    }
    assert_eq!(hosts["desyncs"], json!([]));
}

#[test]
fn a_game_from_a_save_ends_as_it_would_alone() {
    let orders =
        "25 = { name = add by = c1 args = { n = 5 } }  300 = { name = add by = c1 args = { n = 6 } }";
    let (work, game) = (folder_of([("orders.bsm", orders)]), ledger_folder());
    let bsm = |command, flags: &str| in_folder(work.path(), command, &game, flags);
    Ran::clean(&mut bsm("run", "--steps 20 --seed 4 --save start.save"));
    let flags = "--load start.save --steps 300 --as c1 --commands orders.bsm --print country:c1.total";
    let alone = Ran::clean(&mut bsm("run", flags));
    assert_eq!(alone["prints"], json!(["11"]));

    let mut host = Running::start(&mut bsm("host", &format!("{flags} --players 3")));
    let invite = host.wait_for("invite: ");
    let joiners =
        ["--steps 300", ""].map(|flags| Running::start(&mut bsm("join", &format!("{invite} {flags}"))));
    for ended in joiners.into_iter().chain([host]).map(Running::finish) {
        assert_eq!(ended["checksum"], alone["checksum"]);
    }
}

#[test]
fn a_spoiled_cell_is_named_in_the_hosts_report() {
    let (work, game) = (tempfile::tempdir().unwrap(), ledger_folder());
    let mut host = Running::start(&mut in_folder(work.path(), "host", &game, "--steps 500"));
    let invite = host.wait_for("invite: ").parse().unwrap();
    let mut session = Session::join(ledger().clone(), &invite, JoinOptions::default()).unwrap();
    while !session.is_over() {
        let before = session.replica().step();
        session.advance(Duration::MAX).unwrap();
        if (before, session.replica().step()) == (41, 42) {
            spoil(session.replica_mut(), "country", "heirlooms", 3);
        }
    }
    let (ours, hosts) = (session.leave().unwrap(), host.finish());
    assert_eq!(hosts["checksum"], ours.world().checksum().to_string());

    let folder = work.path().join(hosts["desyncs"][0]["report"].as_str().unwrap());
    let report: Value = serde_json::from_slice(&fs::read(folder.join("report.json")).unwrap()).unwrap();
    assert_eq!(report["step"], 50);
    assert_eq!(
        report["cells"],
        json!([{ "table": "country", "row": "c3", "field": "heirlooms", "host": "0", "peer": "1" }])
    );
    let replayed = Ran::clean(bsm("replay", &game).arg(folder.join("steps.replay")));
    assert_eq!(replayed["checksum"], report["host_checksum"]);
}

#[test]
fn a_networked_game_takes_no_new_content() {
    let output = bsm("host", ledger_folder()).arg("--watch").output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("networked game")
    );
}
