//! The contract is not Rust's alone: builds the mod `tally` from C, and runs it.

use std::process::Command;

use wit_bindgen_core::Files;
use wit_bindgen_core::wit_parser::Resolve;

use super::{Ran, bsm, copy_of, folder_of, in_repository, probe};

#[test]
fn a_mod_in_c_runs() {
    // What `wit-bindgen c wit --world guest` does.
    let (mut resolve, mut files) = (Resolve::new(), Files::default());
    let (package, _) = resolve.push_dir(in_repository("wit")).unwrap();
    let world = resolve.select_world(&[package], Some("guest")).unwrap();
    wit_bindgen_c::Opts::default().build().generate(&mut resolve, world, &mut files).unwrap();
    let bindings = folder_of(files.iter());

    let tally = copy_of(&in_repository("tests/guests/tally"));
    let mut clang = Command::new("clang");
    clang.args(["--target=wasm32-wasi", "-O2", "-nostartfiles", "-Wl,--no-entry", "-I."]);
    clang.args(["guest.c", "guest_component_type.o"]).current_dir(bindings.path());
    clang.arg(tally.path().join("tally.c")).arg("-o").arg(tally.path().join("tally.wasm"));
    assert!(clang.status().expect("`./dev test` says what to install for clang").success());

    let prints = ["--print", "thing:a.tally", "--print", "thing:b.tally"];
    let json =
        Ran::clean(bsm("run", probe()).arg("--mod").arg(tally.path()).args(["--steps", "4"]).args(prints));
    assert_eq!(json["prints"], serde_json::json!(["60", "600"]));
}
