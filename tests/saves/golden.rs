//! Files that an earlier release wrote. See `golden/README.md`.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use super::golden;
use crate::support::{Ran, bsm};

/// Later releases may dump more, never less.
fn assert_holds(found: &Value, expected: &Value) {
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&found[key], value, "{key}"));
}

#[test]
fn the_save_of_format_1_opens_whole() {
    let expected: Value = serde_json::from_slice(&fs::read(golden("format-1.json")).unwrap()).unwrap();
    assert_holds(&Ran::clean(&mut bsm("dump", golden("format-1.save"))), &expected);
    for kind in ["retired", "marks", "events", "hooks", "choices"] {
        assert!(expected[kind][0] != Value::Null, "it has no {kind}");
    }

    let folder = TempDir::new().unwrap();
    let (mut run, again) = (bsm("run", golden("game")), folder.path().join("again.save"));
    Ran::clean(run.args(["--steps", "0", "--load"]).arg(golden("format-1.save")).arg("--save").arg(&again));
    Ran::clean(bsm("diff", golden("format-1.save")).arg(&again));
    Ran::clean(bsm("verify", golden("game")).args(["--steps", "30", "--load"]).arg(golden("format-1.save")));
}

#[test]
fn the_recording_plays_to_the_state_of_the_save() {
    let folder = TempDir::new().unwrap();
    let (mut replay, end) = (bsm("replay", golden("game")), folder.path().join("end.save"));
    let played =
        Ran::clean(replay.arg(golden("format-1.replay")).arg("--any-digest").arg("--save").arg(&end));
    assert!(played["checked"] == played["step"] && played["cut_off"] == false, "{played}");
    Ran::clean(bsm("diff", golden("format-1.save")).arg(&end));
}
