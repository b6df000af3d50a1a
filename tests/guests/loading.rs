//! What is refused before any of it runs.

use super::{Ran, bsm, guest, guest_text, tiny_game};

#[track_caller]
fn assert_refused(wasm: &[u8], limits: &str, why: &str) {
    let game = tiny_game(wasm, limits);
    for command in ["check", "run"] {
        let ran = Ran::of(&mut bsm(command, game.path()));
        let diagnostic = &ran.json["diagnostics"][0];
        assert!(
            !ran.succeeded && diagnostic["code"] == "bad-guest" && diagnostic["mod"] == "tiny",
            "{ran:#?}"
        );
        let message = diagnostic["message"].as_str().unwrap();
        assert!(
            message.starts_with("the Wasm of mod `tiny` is refused") && message.contains(why),
            "{message}"
        );
    }
}

/// A sound guest with one stretch of its text replaced.
fn guest_with(old: &str, new: &str) -> Vec<u8> {
    wat::parse_str(guest_text("", "").replace(old, new)).unwrap()
}

#[test]
fn a_file_that_is_no_module() {
    assert_refused(b"", "", "not a WebAssembly module");
    assert_refused(b"<html>404</html>", "", "not a WebAssembly module");
    assert_refused(b"\0asm\x0d\0\x01\0", "", "it is a component");
    let whole = guest("", "");
    assert_refused(&whole[..whole.len() / 2], "", "it is damaged");
}

#[test]
fn imports_beyond_the_contract() {
    let clock =
        r#"(import "wasi_snapshot_preview1" "clock_time_get" (func (param i32 i64 i32) (result i32)))"#;
    assert_refused(&guest(clock, ""), "", "it imports `wasi_snapshot_preview1.clock_time_get`");
    assert_refused(&guest(r#"(import "bsm:guest/fields@0.1.0" "peek" (func))"#, ""), "", "`peek`");
    assert_refused(&guest(r#"(import "bsm:guest/context@0.1.0" "log" (func))"#, ""), "", "`log`");
    assert_refused(&guest(r#"(import "bsm:guest/context@0.1.0" "log" (global i32))"#, ""), "", "no function");
}

#[test]
fn another_version_of_the_contract() {
    let why = "built for version 0.2.0 of the guest contract, and this host has 0.1.0";
    assert_refused(&guest_with("@0.1.0", "@0.2.0"), "", why);
    assert_refused(&guest_with("entry@0.1.0", "entry@0.2.0"), "", why);
}

#[test]
fn missing_and_mistaken_exports() {
    assert_refused(&guest_with("#run", "#walk"), "", "does not export `bsm:guest/entry@0.1.0#run`");
    assert_refused(&guest_with(r#"(export "memory")"#, ""), "", "does not export `memory`");
    assert_refused(&guest_with("(param i32 i32 i32 i32) (local", "(local"), "", "does not fit the contract");
}

#[test]
fn code_that_would_run_uncounted() {
    assert_refused(&guest("(func $early) (start $early)", ""), "", "start function");
    assert_refused(&guest(r#"(func (export "_initialize"))"#, ""), "", "`_initialize`");
}

#[test]
fn proposals_that_are_not_allowed() {
    let why = "a part of WebAssembly that guests may not";
    assert_refused(&guest("(memory 1)", ""), "", why);
    assert_refused(&guest("", "(drop (i32.atomic.load (i32.const 0)))"), "", why);
    assert_refused(&guest("", "(drop (i32x4.relaxed_trunc_f32x4_s (v128.const i64x2 0 0)))"), "", why);
    assert_refused(&guest("", "(return_call $give (i32.const 0))"), "", why);
    assert_refused(&guest("(table 1 funcref)", "(drop (table.grow (ref.null func) (i32.const 1)))"), "", why);
}

#[test]
fn sizes_past_the_limits() {
    assert_refused(&guest("", ""), "guest_size = 100", "`limits.guest_size` is 100");
    assert_refused(&guest("", ""), "guest_memory = 65535", "65536 bytes of memory");
    assert_refused(&guest("(table 11 funcref)", ""), "guest_table = 10", "11 table entries");
    let wide = format!("(func (local {}))", "i32 ".repeat(1_000));
    assert_refused(&guest(&wide, ""), "guest_stack = 1000", "1008 values of stack for one function");
}
