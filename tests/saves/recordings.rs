//! Recordings, whole and not, and the orders in them.

use std::fs;
use std::num::NonZeroU32;

use bsm::{Engine, Game, Order, Recorder, Replay, ReplayError};
use tempfile::TempDir;

use super::{golden, harbour, harbour_after, harbour_orders};
use crate::support::{Ran, bsm, copy_of};

const STEPS: u32 = 8;

/// With a checksum every other step. The orders of step `forgotten` are carried out and left out.
fn recording(forgotten: Option<u32>) -> Vec<u8> {
    let mut simulation = harbour_after(0);
    let mut recorder =
        Recorder::new(Vec::new(), &simulation).unwrap().checksum_every(NonZeroU32::new(2).unwrap());
    for step in 1..=STEPS {
        let orders = harbour_orders(&simulation);
        simulation.step(&orders).unwrap();
        recorder.record(if forgotten == Some(step) { &[] } else { &orders }, &simulation).unwrap();
    }
    recorder.finish(&simulation).unwrap()
}

fn play<'a>(game: &Game, bytes: &'a [u8]) -> Result<Replay<&'a [u8]>, ReplayError> {
    let mut replay = Replay::new(bytes, game, Engine::default(), false)?;
    while replay.step()? {}
    Ok(replay)
}

#[test]
fn one_that_is_cut_off_plays_as_far_as_it_goes() {
    let (game, bytes) = (harbour(), recording(None));
    let checksums: Vec<_> = (0..=STEPS).map(|steps| harbour_after(steps).world().checksum()).collect();
    let mut reached = Vec::new();
    // No frame is as short as this stride.
    for end in (0..bytes.len() - 20).step_by(7).chain(bytes.len() - 20..=bytes.len()) {
        match play(&game, &bytes[..end]) {
            Err(ReplayError::NotARecording | ReplayError::NoStart) => assert!(reached.is_empty()),
            played => {
                let replay = played.unwrap();
                let world = replay.simulation().world();
                assert_eq!(world.checksum(), checksums[world.time().step as usize]);
                assert_eq!(replay.was_cut_off(), end < bytes.len());
                reached.push(world.time().step);
            }
        }
    }
    reached.dedup();
    assert_eq!(reached, Vec::from_iter(0..=STEPS));
}

#[test]
fn damage_to_any_byte_is_noticed() {
    let (game, mut bytes) = (harbour(), recording(None));
    for at in 0..bytes.len() {
        bytes[at] ^= 1 << (at % 8);
        assert!(play(&game, &bytes).is_err(), "byte {at}");
        bytes[at] ^= 1 << (at % 8);
    }
}

#[test]
fn a_mismatch_names_its_step() {
    let error = play(&harbour(), &recording(Some(3))).unwrap_err();
    assert!(matches!(error, ReplayError::Mismatch { step: 4, agreed: Some(2) }), "{error}");
}

#[test]
fn it_holds_its_digest_and_may_start_from_a_save() {
    let folder = TempDir::new().unwrap();
    let (file, mut run) = (folder.path().join("campaign.replay"), bsm("run", golden("game")));
    run.args(["--steps", "30", "--checksum-every", "1", "--load"]).arg(golden("format-1.save"));
    let ran = Ran::clean(run.arg("--record").arg(&file));
    let played = Ran::clean(bsm("replay", golden("game")).arg(&file).args(["--engine", "interpreter"]));
    assert_eq!((&played["checksum"], &played["checked"]), (&ran["checksum"], &ran["step"]));

    let changed = copy_of(&golden("game"));
    fs::write(
        changed.path().join("common/actions/more.bsm"),
        "tithe = { scope = town pulse = daily trigger = { step = 47 } effect = { add_gold = 1 } }",
    )
    .unwrap();
    let refused = Ran::of(bsm("replay", changed.path()).arg(&file));
    assert!(!refused.succeeded && refused.log.contains("`harbour` has changed"), "{refused:?}");
    let differing = Ran::of(bsm("replay", changed.path()).arg(&file).arg("--any-digest"));
    assert!(!differing.succeeded && differing.json["step"] == 47, "{differing:?}");
}

#[test]
fn a_damaged_order_is_refused_or_harmless() {
    let mut simulation = harbour_after(2);
    let content = simulation.game().content().clone();
    let bytes = harbour_orders(&simulation)[0].to_bytes(&content).unwrap();
    assert_eq!(Order::from_bytes(&bytes, &content).unwrap().to_bytes(&content).unwrap(), bytes);
    let mut readable = Vec::new();
    for at in 0..bytes.len() {
        assert!(Order::from_bytes(&bytes[..at], &content).is_err());
        for byte in [0, 1, 2, 255] {
            readable.extend(Order::from_bytes(&[&bytes[..at], &[byte], &bytes[at + 1..]].concat(), &content));
        }
    }
    simulation.step(&readable).unwrap();
    assert_eq!(
        super::load(simulation.game(), &simulation.save().to_bytes()).world().checksum(),
        simulation.world().checksum()
    );
}
