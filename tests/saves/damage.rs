//! Saves that were damaged by accident, or on purpose.

use std::fs;
use std::process::Command;

use bsm::{Calendar, Engine, LoadError, Save, SaveError};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::forge::{forge, try_out};
use super::sections::{pack, sealed, unpack, unsealed};
use super::{golden, harbour};
use crate::support::{Ran, folder_of};

const LIMIT: u64 = 1 << 30;

fn golden_save() -> Vec<u8> {
    fs::read(golden("format-1.save")).unwrap()
}

fn refusal(bytes: &[u8]) -> SaveError {
    Save::from_bytes(bytes, LIMIT).unwrap_err()
}

#[test]
fn every_truncation_and_bit_flip_is_refused() {
    let mut save = golden_save();
    Save::from_bytes(&save, LIMIT).unwrap();
    let is_noticed = |bytes: &[u8], at| match refusal(bytes) {
        SaveError::NotASave => at < 8,
        other => matches!(other, SaveError::Damaged),
    };
    for at in 0..save.len() {
        assert!(is_noticed(&save[..at], at), "cut at {at}");
        for bit in 0..8 {
            save[at] ^= 1 << bit;
            assert!(is_noticed(&save, at), "bit {bit} of byte {at}");
            save[at] ^= 1 << bit;
        }
    }
    save.push(0);
    assert!(is_noticed(&save, save.len()));
}

#[test]
fn every_truncation_behind_the_hash_is_refused() {
    let save = golden_save();
    (0..unsealed(&save).len()).for_each(|at| drop(refusal(&sealed(save[..at].into()))));
}

#[test]
fn a_forged_save_is_refused_or_sound() {
    let (game, honest) = (harbour(), Save::from_bytes(&golden_save(), LIMIT).unwrap());
    let byte = prop_oneof![0..4_u8, Just(255), any::<u8>()];
    let edit =
        (any::<u8>(), any::<u16>(), vec(byte, 1..3)).prop_map(|(a, b, new)| (a, b, new.len() as u8, new));
    let (edits, sections, mut runner) =
        (vec(edit, 1..3), unpack(&golden_save()), TestRunner::deterministic());
    let forged = (0..300).map(|_| forge(&sections, &edits.new_tree(&mut runner).unwrap().current()));
    let taken = forged.filter(|bytes| try_out(&game, &honest, bytes)).count();
    assert!((15..285).contains(&taken), "{taken} were taken");
}

/// A length of 4 GiB is tried at many places in every section: an allocation that large would end
/// the process, or with overcommit show in its peak of virtual memory.
#[test]
#[cfg(target_os = "linux")]
fn a_forged_length_allocates_nothing_large() {
    const INNER: &str = "BSM_TEST_FORGED_LENGTHS";
    if std::env::var_os(INNER).is_none() {
        // The peak is the whole process's, so the test runs again alone.
        let mut alone = Command::new(std::env::current_exe().unwrap());
        let output = alone.arg("a_forged_length_allocates_nothing_large").env(INNER, "1").output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && text.contains("1 passed"), "{text}");
    }
    let peak_kib = || -> u64 {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmPeak:")?.strip_suffix("kB")?.trim().parse().ok())
            .unwrap()
    };
    let (save, length) = (golden_save(), (4_u64 << 30).to_le_bytes());
    let (sections, before, limit) = (unpack(&save), peak_kib(), Save::size_limit(&Default::default()));
    let sizes = sections.iter().map(|section| section.1.len()).chain([unsealed(&pack(&sections)).len()]);
    let mut refused = 0;
    for (section, size) in sizes.enumerate() {
        // Each kind of length shows early in its section.
        let places = 0..size.saturating_sub(7).min(64) as u16;
        let forged = places.map(|at| forge(&sections, &[(section as u8, at, 8, length.into())]));
        refused += forged.filter(|bytes| Save::from_bytes(bytes, limit).is_err()).count();
    }
    assert!(refused > 500 && peak_kib() - before < 64 << 10, "{refused}, {before} to {} KiB", peak_kib());
}

#[test]
fn a_save_that_unpacks_past_the_limit_is_refused() {
    let mut sections = unpack(&golden_save());
    sections[0].1 = vec![0; 20 << 20];
    assert!(matches!(Save::from_bytes(&pack(&sections), 16 << 20), Err(SaveError::TooLarge(_))));
}

#[test]
fn a_later_format_is_named_and_an_unknown_section_is_passed_over() {
    let mut later = unsealed(&golden_save()).to_vec();
    later[8] = 200;
    assert!(matches!(refusal(&sealed(later)), SaveError::Newer(200)));

    let mut sections = unpack(&golden_save());
    sections.push(("thumbnail".into(), vec![1, 2, 3]));
    let [with, without] = [pack(&sections), golden_save()].map(|it| Save::from_bytes(&it, LIMIT).unwrap());
    assert_eq!(with.changes_to(&without).count(), 0);
}

#[test]
fn a_save_with_no_calendar_is_read_as_days365() {
    let mut sections = unpack(&golden_save());
    sections.retain(|section| section.0 != "calendar");
    let save = Save::from_bytes(&pack(&sections), LIMIT).unwrap();
    let refusal = harbour().resume(&save, Engine::default(), true).unwrap_err();
    assert!(matches!(refusal, LoadError::Calendar { saved: Calendar::Days365, game: Calendar::Gregorian }));

    let folder = folder_of([("old.save", pack(&sections))]);
    assert_eq!(
        Ran::clean(&mut crate::support::bsm("dump", folder.path().join("old.save")))["calendar"],
        "days365"
    );
}
