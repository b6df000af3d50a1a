//! The tools that authors use: `new`, `fmt`, `doc`, `--watch`, the language server and the tutorial.

mod analysis;
mod client;
mod completion;
mod doc;
mod fmt;
mod lsp;
mod neovim;
mod new;
mod tutorial;
mod watch;

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::Ran;

/// `bsm ARGS --json` in a folder.
fn bsm_in(folder: &Path, args: &str) -> Command {
    let mut bsm = Command::new(env!("CARGO_BIN_EXE_bsm"));
    bsm.args(args.split(' ')).arg("--json").current_dir(folder).env("BSM_CACHE", env!("CARGO_TARGET_TMPDIR"));
    bsm
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// A new game in `shire/`, and in `baharat/` a mod that patches it and is not in ASCII.
fn workshop() -> TempDir {
    let folder = TempDir::new().unwrap();
    Ran::clean(&mut bsm_in(folder.path(), "new game shire"));
    Ran::clean(&mut bsm_in(folder.path(), "new mod baharat --for shire"));
    let files = [
        (
            "common/crops/baharat.bsm",
            "# Worth its weight in gold.\nçiğdem = { name = çiğdem price = 9 }\nwheat.price = 4\n",
        ),
        ("localization/en.bsm", "en = { çiğdem = \"Saffron 🌼\" }\n"),
        (
            "common/actions/tithe.bsm",
            "sell_harvest.effect += { if = { limit = { crop = çiğdem } subtract_gold = 1 } }\n",
        ),
    ];
    files.iter().for_each(|(path, text)| write(&folder.path().join("baharat").join(path), text));
    folder
}
