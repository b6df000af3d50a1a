//! Exact results, on guests in text form whose bytes no compiler changes. They hold for every build of the
//! host, and changing one needs a new simulation version.

use super::{Ran, bsm, guest, tiny_game};

fn step(wasm: &[u8], limits: &str) -> Ran {
    Ran::of(bsm("run", tiny_game(wasm, limits).path()).args(["--steps", "1", "--print", "result"]))
}

#[track_caller]
fn assert_gives(ran: &Ran, result: &str) {
    assert!(ran.json["errors"] == 0 && ran.json["prints"][0] == result, "{ran:#?}");
}

/// Loops, calls, grows its memory, fills some of it and calls the host.
fn busy() -> Vec<u8> {
    let body = "
        (loop $again (br_if $again (i32.lt_u (local.tee $n (call $next (local.get $n))) (i32.const 1000))))
        (drop (memory.grow (i32.const 2)))
        (memory.fill (i32.const 4096) (i32.const 7) (i32.const 5000))
        (call $give (local.get $n))";
    guest("(func $next (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))", body)
}

const BUSY_FUEL: u64 = 72_160;

#[test]
fn fuel() {
    assert_gives(&step(&busy(), &format!("guest_fuel = {BUSY_FUEL}")), "1000");
    step(&busy(), &format!("guest_fuel = {}", BUSY_FUEL - 1)).had_error("it used up `limits.guest_fuel`");
}

#[test]
fn each_way_that_one_system_fails_is_told() {
    let now = r#"(import "bsm:guest/context@0.1.0" "now" (func $now (param i32)))"#;
    let by_step = "(call $now (i32.const 64)) (if (i32.eq (i32.load (i32.const 80)) (i32.const 1)) (then unreachable)) (loop br 0)";
    let game = tiny_game(&guest(now, by_step), "guest_fuel = 10000000");
    let ran = Ran::of(bsm("run", game.path()).args(["--steps", "3"]));
    assert_eq!(ran.json["errors"], 3);
    for words in ["(on 1.1.2)", "`limits.guest_fuel`", "(2 times, first on 1.1.3)"] {
        assert!(ran.log.contains(words), "{}", ran.log);
    }
}

#[test]
fn fuel_is_work_of_the_step() {
    let work = BUSY_FUEL.div_ceil(10);
    assert_gives(&step(&busy(), &format!("step_work = {work}")), "1000");
    let short = step(&busy(), &format!("step_work = {}", work - 1));
    short.had_error("went to system `tiny/tick` of mod `tiny`");
    assert_eq!(short.json["prints"][0], "0");
}

#[test]
fn a_system_that_loops_forever() {
    let ran = step(&guest("", "(call $give (i32.const 1)) (loop $again (br $again))"), "");
    ran.had_error("system `tick` of mod `tiny` was rolled back: it used up `limits.guest_fuel`");
    assert_eq!(ran.json["prints"][0], "0");
}

/// Goes that many calls deep, by turns directly and through its table.
fn diver(depth: u32) -> Vec<u8> {
    let items = "
        (table funcref (elem $dive))
        (func $dive (param $left i32) (result i32)
            (if (i32.eqz (local.get $left)) (then (return (i32.const 0))))
            (local.set $left (i32.sub (local.get $left) (i32.const 1)))
            (i32.add (i32.const 1)
                (if (result i32) (i32.and (local.get $left) (i32.const 1))
                    (then (call $dive (local.get $left)))
                    (else (call_indirect (param i32) (result i32) (local.get $left) (i32.const 0))))))";
    // Twice, to show that the height comes down again.
    guest(
        items,
        &format!("(call $give (i32.add (call $dive (i32.const {depth})) (call $dive (i32.const {depth}))))"),
    )
}

#[test]
fn stack_height() {
    const DEEPEST: u32 = 5_553;
    assert_gives(&step(&diver(DEEPEST), ""), &(2 * DEEPEST).to_string());
    step(&diver(DEEPEST + 1), "").had_error("its stack grew higher than `limits.guest_stack`");
}

/// Were the native stack to overflow first, the run would end with a fatal error.
#[test]
fn the_count_stops_the_largest_frames_before_the_native_stack_does() {
    let each = |text: &dyn Fn(usize) -> String| (1..=500).map(text).collect::<String>();
    let in_locals = format!(
        "(func $dive (param v128) (local {}) {} (call $dive (local.get 0)) {})",
        each(&|_| "v128 ".into()),
        each(&|at| format!("(local.set {at} (v128.load offset={at} (i32.const 0)))")),
        each(&|at| format!("(v128.store offset={at} (i32.const 0) (local.get {at}))")),
    );
    // It has no locals, but an optimiser computes each value once and keeps it across the call.
    let stores = each(&|at| {
        format!("(v128.store (i32.const 64) (i32x4.mul (local.get 0) (v128.const i64x2 {at} 3)))")
    });
    let in_common = format!("(func $dive (param v128) {stores} (call $dive (local.get 0)) {stores})");
    for dive in [in_locals, in_common] {
        for limits in ["", "guest_stack = 4000000"] {
            step(&guest(&dive, "(call $dive (v128.load (i32.const 0)))"), limits)
                .had_error("`limits.guest_stack`");
        }
    }
}

#[test]
fn memory() {
    let grow = |pages: u32| guest("", &format!("(call $give (memory.grow (i32.const {pages})))"));
    assert_gives(&step(&grow(3), "guest_memory = 262144"), "1");
    step(&grow(4), "guest_memory = 262144").had_error("more memory than `limits.guest_memory`");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_that_the_system_refuses_stops_the_run() {
    let game =
        tiny_game(&guest("", "(call $give (memory.grow (i32.const 30000)))"), "guest_memory = 2000000000");
    let mut run = bsm("run", game.path());
    run.args(["--steps", "1", "--print", "result"]);
    assert_gives(&Ran::of(&mut run), "1");
    let refused = Ran::of(&mut super::under_ulimit("-d 1000000", &run));
    let why = "this machine could not run the Wasm of mod `tiny`";
    assert!(!refused.succeeded && refused.log.contains(why), "{refused:#?}");
}

#[test]
fn nans_are_canonical() {
    // The operands come from memory, so that no compiler folds them. Plain x86 sets the sign bit here.
    let zero = "(f32.load (i32.const 0))";
    let vector = "(v128.load (i32.const 64))";
    let with_payload = "(f32.reinterpret_i32 (i32.or (i32.load (i32.const 0)) (i32.const 0x7fc00123)))";
    for nan in [
        format!("(f32.div {zero} {zero})"),
        format!("(f32.add {with_payload} {zero})"),
        format!("(f32x4.extract_lane 2 (f32x4.div {vector} {vector}))"),
    ] {
        let ran = step(&guest("", &format!("(call $give (i32.reinterpret_f32 {nan}))")), "");
        assert_gives(&ran, &0x7fc0_0000.to_string());
    }
}

#[test]
fn traps_and_bad_pointers_are_rolled_back() {
    let write = |rows: &str| format!("(call $write (i32.const 0) {rows} (i32.const 8) (i32.const 1))");
    for (deed, why) in [
        ("unreachable".into(), "unreachable"),
        ("(drop (i32.load (i32.const 65536)))".into(), "out of bounds memory access"),
        ("(drop (i32.div_u (i32.const 1) (i32.load (i32.const 0))))".into(), "divide by zero"),
        (write("(i32.const 65532) (i32.const 1)"), "out of bounds"),
        (write("(i32.const 1) (i32.const 1)"), "not aligned"),
        ("(i32.store (i32.const 16) (i32.const -1)) (call $give (i32.const 2))".into(), "invalid utf-8"),
        // A span that runs past the last possible row.
        (
            "(i64.store (i32.const 0) (i64.const 0x9ffffffff)) (call $give (i32.const 2))".into(),
            "no row 4294967295",
        ),
        (
            format!("(drop (memory.grow (i32.const 400))) {}", write("(i32.const 0) (i32.const 3000000)")),
            "at once",
        ),
    ] {
        let ran = step(&guest("", &format!("(call $give (i32.const 1)) {deed}")), "");
        ran.had_error(why);
        assert_eq!(ran.json["prints"][0], "0", "{deed}");
    }
}

#[test]
fn a_module_may_lack_imports_and_globals() {
    let bare = r#"(module (memory (export "memory") 1)
        (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 8))
        (func (export "bsm:guest/entry@0.1.0#run") (param i32 i32 i32 i32) unreachable))"#;
    step(&wat::parse_str(bare).unwrap(), "").had_error("unreachable");
}
