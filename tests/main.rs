//! Tests of the whole product. They are one binary, since each would link Wasmtime anew.

mod authoring;
mod cases;
mod dynasty;
mod engines;
mod guests;
mod language;
mod net;
mod play;
mod profile;
mod random_game;
mod saves;
mod support;
