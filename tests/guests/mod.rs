//! Guests, packed mods and the digest, through the `bsm` command. `./dev guests` builds the Wasm that these tests load.

mod building;
mod cache;
mod digest;
mod in_c;
mod loading;
mod misdeeds;
mod packing;
mod pinned;
mod sample_game;

use std::path::PathBuf;

use tempfile::TempDir;

use crate::support::{Ran, bsm, copy_of, folder_of, in_repository};

fn probe() -> PathBuf {
    in_repository("tests/guests/probe")
}

#[cfg(target_os = "linux")]
fn under_ulimit(limit: &str, command: &std::process::Command) -> std::process::Command {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!(r#"ulimit {limit} && exec "$@""#), "sh"]);
    shell.arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell
}

/// The game `tiny`, whose daily system `tick` is this Wasm and may write `global.result`.
fn tiny_game(wasm: &[u8], limits: &str) -> TempDir {
    let manifest = format!(
        r#"id = tiny  version = "1.0.0"  wasm = "tiny.wasm"  limits = {{ {limits} }}
        globals = {{ result = fixed }}
        systems = {{ tick = {{ pulse = daily writes = {{ global.result }} }} }}"#
    );
    folder_of([("project.bsm", manifest.as_bytes()), ("tiny.wasm", wasm)])
}

/// A whole guest in text form. `$give` writes a whole number to `global.result`.
fn guest_text(items: &str, body: &str) -> String {
    format!(
        r#"(module
            (import "bsm:guest/fields@0.1.0" "open" (func $open (param i32 i32) (result i32)))
            (import "bsm:guest/fields@0.1.0" "write-numbers" (func $write (param i32 i32 i32 i32 i32)))
            {items}
            (memory (export "memory") 1)
            (data (i32.const 0) "\00\00\00\00\01\00\00\00")
            (data (i32.const 16) "global.result")
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024))
            (func $give (param $whole i32)
                (i64.store (i32.const 8) (i64.mul (i64.extend_i32_s (local.get $whole)) (i64.const 100000)))
                (call $write (call $open (i32.const 16) (i32.const 13))
                    (i32.const 0) (i32.const 1) (i32.const 8) (i32.const 1)))
            (func (export "bsm:guest/entry@0.1.0#run") (param i32 i32 i32 i32) (local $n i32) {body}))"#
    )
}

fn guest(items: &str, body: &str) -> Vec<u8> {
    wat::parse_str(guest_text(items, body)).unwrap()
}
