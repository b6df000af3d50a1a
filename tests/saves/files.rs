//! Writing a save never harms the one before it.
#![cfg(unix)]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

use super::golden;
use crate::support::{Ran, bsm};

const SIGXFSZ: i32 = 25;

fn folder_with_a_save() -> TempDir {
    crate::support::folder_of([("campaign.save", fs::read(golden("format-1.save")).unwrap())])
}

/// Loads and saves over `campaign.save`, where no file may grow past `blocks` of 512 bytes.
fn save_with_room_for(blocks: u32, prelude: &str, folder: &Path) -> Output {
    let script = format!(
        r#"{prelude} ulimit -c 0; ulimit -f {blocks}; exec "$0" run "$1" --steps 1 --load "$2" --save "$2""#
    );
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_bsm")]).arg(golden("game")).arg("campaign.save");
    shell.current_dir(folder).output().unwrap()
}

fn assert_unharmed(folder: &Path) {
    let save = folder.join("campaign.save");
    assert_eq!(fs::read(&save).unwrap(), fs::read(golden("format-1.save")).unwrap());
    Ran::clean(bsm("run", golden("game")).args(["--steps", "1", "--load"]).arg(save));
}

/// The system ends a process with a signal at the very write that passes its limit.
#[test]
fn a_process_killed_while_saving_leaves_the_earlier_save() {
    let folder = folder_with_a_save();
    for blocks in [0, 1, 5] {
        assert_eq!(save_with_room_for(blocks, "", folder.path()).status.signal(), Some(SIGXFSZ));
        assert_unharmed(folder.path());
    }
}

#[test]
fn a_write_that_fails_is_reported_and_leaves_only_the_earlier_save() {
    let folder = folder_with_a_save();
    let output = save_with_room_for(2, "trap '' XFSZ;", folder.path());
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && log.contains("can't write `campaign.save`"), "{log}");
    assert_unharmed(folder.path());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_link_is_written_through() {
    let folder = folder_with_a_save();
    let link = folder.path().join("latest");
    std::os::unix::fs::symlink("campaign.save", &link).unwrap();
    Ran::clean(bsm("run", golden("game")).args(["--steps", "2", "--save"]).arg(&link));
    assert!(link.is_symlink());
    assert_eq!(Ran::clean(&mut bsm("dump", folder.path().join("campaign.save")))["step"], 2);
}

#[test]
fn a_recording_does_not_replace_a_save() {
    let folder = folder_with_a_save();
    assert!(
        !Ran::of(bsm("run", golden("game")).arg("--record").arg(folder.path().join("campaign.save")))
            .succeeded
    );
    assert_unharmed(folder.path());
}
