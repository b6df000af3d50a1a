//! Any save with a right hash is refused, or plays and saves like any other.
#![no_main]

#[path = "../../tests/saves/forge.rs"]
mod forge;
#[path = "../../tests/saves/sections.rs"]
mod sections;

use std::sync::LazyLock;

use bsm::{Game, Loader, Save};

const GOLDEN: &[u8] = include_bytes!("../../tests/saves/golden/format-1.save");

static GIVEN: LazyLock<(Game, Save, sections::Sections)> = LazyLock::new(|| {
    let loader = Loader::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/saves/golden/game"));
    (Game::load(&loader).unwrap(), Save::from_bytes(GOLDEN, u64::MAX).unwrap(), sections::unpack(GOLDEN))
});

libfuzzer_sys::fuzz_target!(|edits: Vec<forge::Edit>| {
    let (game, honest, sections) = &*GIVEN;
    forge::try_out(game, honest, &forge::forge(sections, &edits));
});
