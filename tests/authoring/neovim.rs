//! The language server under a real editor, set up with the lines that the manual gives.

use std::process::Command;

use super::{tutorial, workshop, write};
use crate::support::in_repository;

#[test]
fn neovim_edits_a_mod() {
    let (folder, manual) = (workshop(), std::fs::read_to_string(in_repository("docs/editors.md")).unwrap());
    let init = folder.path().join("init.lua");
    write(&init, manual.split("```lua\n").nth(1).unwrap().split("```").next().unwrap());
    let mut neovim = Command::new("nvim");
    neovim.args(["--headless", "-n", "-i", "NONE", "-u"]).arg(init).arg("baharat/common/actions/tithe.bsm");
    neovim.arg("-S").arg(in_repository("tests/authoring/neovim.lua")).current_dir(folder.path());
    neovim.env("PATH", tutorial::path_with_bsm()).env("HOME", folder.path());
    let ran = neovim.output().expect("`./dev test` installs Neovim");
    let said = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.success() && said.contains("all is well"), "{said}");
}
