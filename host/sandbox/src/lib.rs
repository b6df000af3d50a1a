//! Runs the Wasm of games and mods, which nobody has to trust, to the same result on every machine.
//!
//! Loading tests a module against the contract in `wit/` (`inspect`), makes it count its own stack
//! (`rewrite`) and compiles it (`engine`, `cache`). Each call then gets a fresh instance, a ration of
//! `fuel` and the functions in `imports`, which check everything that they are given. This crate does
//! not know the order of a step.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod cache;
mod call;
mod contract;
mod engine;
mod fault;
mod fuel;
mod imports;
mod inspect;
mod limiter;
mod rewrite;
mod sandbox;

pub use fault::Fatal;
pub use sandbox::{Sandbox, Subject};

/// The libraries that decide how much fuel a guest uses.
pub const ENGINE_VERSIONS: &str = "wasmtime 48.0.12, wit-component 0.254.2";
