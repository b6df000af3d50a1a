//! The probe uses the whole contract, and then breaks each of its rules to no effect.

use std::process::Command;

use tempfile::TempDir;

use super::{Ran, bsm, folder_of, probe};

/// The probe's handlers that must fail, and what each error says.
const MISDEEDS: &[(&str, &str)] = &[
    ("loop_forever", "it used up `limits.guest_fuel`"),
    ("recurse", "its stack grew higher than `limits.guest_stack` (100000)"),
    ("hoard_memory", "it needed more memory than `limits.guest_memory` (33554432 bytes)"),
    ("panic_halfway", "it panicked at tests/guests/probe/src/misdeeds.rs:"),
    ("flood_log", "it logged more than `limits.guest_log` (65536 bytes)"),
    ("use_missing_row", "`thing` has no row 99"),
    ("link_to_missing_row", "`thing` has no row 99"),
    ("pass_too_few_values", "it passed 1 values for 2 rows"),
    ("write_impossible_date", "day -1 is not in the calendar"),
    ("use_bad_handle", "77 is not the handle of a field"),
    ("read_as_wrong_type", "`global.result` is not a link"),
    ("pass_wrong_argument", "`by` must be a number"),
    ("read_undeclared", "`thing.secret` is not in its `reads` or `writes`"),
    ("write_undeclared", "`thing.secret` is not in its `writes`"),
    ("create_undeclared", "`thing` is not in its `writes`"),
    ("call_undeclared", "`thing.is_big` is not in its `calls`"),
];

/// A mod that raises a hook at the start, and after it one whose handler is sound.
fn raising(hook: Option<&str>) -> TempDir {
    let raise = hook.map_or(String::new(), |hook| format!("raise = {hook}"));
    folder_of([
        ("mod.bsm", r#"id = picker version = "1.0.0""#.to_owned()),
        ("common/hooks/pick.bsm", format!("on_start.effect += {{ {raise} raise = count_in_static }}")),
    ])
}

fn run(picker: &TempDir) -> Command {
    let mut run = bsm("run", probe());
    run.arg("--mod").arg(picker.path()).args(["--steps", "2", "--print", "result"]);
    run
}

#[test]
fn the_whole_contract_works_on_both_engines() {
    for engine in ["batch", "interpreter"] {
        assert_eq!(Ran::clean(bsm("test", probe()).args(["--engine", engine]))["passed"], 8);
    }
}

#[test]
fn another_mod_may_reorder_arguments_and_scopes_and_add_to_them() {
    let shuffler = folder_of([
        ("mod.bsm", r#"id = shuffler version = "1.0.0""#),
        (
            "common/formulas/f.bsm",
            "scaled = {
                scope = thing args = { more = { type = fixed default = 3 } like = { link = kind } by = fixed }
                value = amount multiply = arg:by add = arg:like.mass add = arg:more subtract = 3
            }",
        ),
        ("common/hooks/h.bsm", "on_gift.scopes = { witness = thing worth = fixed giver = thing }"),
    ]);
    assert_eq!(Ran::clean(bsm("test", probe()).arg("--mod").arg(shuffler.path()))["passed"], 8);
}

#[test]
fn a_new_argument_with_no_default_is_named() {
    let adder = folder_of([
        ("mod.bsm", r#"id = adder version = "1.0.0""#),
        (
            "common/effects/e.bsm",
            "give = { scope = thing args = { pieces = int extra = { type = int required = yes } } add_pieces = arg:extra }",
        ),
    ]);
    Ran::of(run(&raising(Some("call_scripts"))).arg("--mod").arg(adder.path()))
        .had_error("`give` now needs `extra` too");
}

/// The state is what it would be had the guest never been called, so it cannot differ between builds.
#[test]
fn a_misdeed_is_named_and_leaves_no_trace() {
    let untouched = Ran::clean(&mut run(&raising(None)));
    assert_eq!(untouched["prints"][0], "1");
    for (hook, why) in MISDEEDS {
        let ran = Ran::of(&mut run(&raising(Some(hook))));
        ran.had_error(&format!("handler `{hook}` of mod `probe` was rolled back: {why}"));
        assert_eq!(ran.json["checksum"], untouched["checksum"], "{hook}");
    }
}

#[test]
fn calls_at_random_give_one_result_on_every_engine() {
    const CALLS: u64 = 1_000;
    let daily = "act = { scope = global pulse = daily effect = { raise = act_at_random } }";
    let picker =
        folder_of([("mod.bsm", r#"id = picker version = "1.0.0""#), ("common/actions/act.bsm", daily)]);
    let [batch, interpreter] = ["batch", "interpreter"].map(|engine| {
        let mut run = bsm("run", probe());
        run.arg("--mod").arg(picker.path()).args(["--engine", engine, "--steps", &CALLS.to_string()]);
        Ran::of(&mut run).json
    });
    let failed = batch["errors"].as_u64().unwrap();
    assert!((CALLS / 10..CALLS * 9 / 10).contains(&failed), "many must fail, and many not: {batch}");
    assert_eq!(batch, interpreter);
}

#[test]
fn a_panic_gives_its_message() {
    Ran::of(&mut run(&raising(Some("panic_halfway")))).had_error(": out of cheese");
}

#[test]
fn a_flood_of_the_log_is_cut_short() {
    let log = Ran::of(&mut run(&raising(Some("flood_log")))).log;
    assert_eq!(log.matches("probe: all work").count(), 65_536 / 211);
}

#[test]
fn a_cold_cache_gives_what_a_warm_one_does() {
    let cache = TempDir::new().unwrap();
    let hooks: Vec<_> =
        MISDEEDS.iter().map(|(hook, _)| *hook).chain(["call_scripts", "read_context"]).collect();
    let picker = raising(Some(&hooks.join(" raise = ")));
    let [cold, warm] = [(); 2].map(|()| Ran::of(run(&picker).env("BSM_CACHE", cache.path())).json);
    assert_eq!(cold["errors"], MISDEEDS.len());
    assert_eq!(cold, warm);
}
