//! `bsm build`, and `--build`: has Cargo compile a guest, and puts it where the manifest says.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use bsm::content::Identity;
use clap::Args;
use serde_json::{Value, json};

use crate::output::{Outcome, Output};

const TARGET: &str = "wasm32-unknown-unknown";
/// Given on the command line, so that a guest's `Cargo.toml` needs none of it.
const PROFILE: [&str; 5] = ["inherits='release'", "codegen-units=1", "debug=false", "lto=true", "strip=true"];

#[derive(Args)]
#[command(after_help = "Building runs the crate's own code with your rights, so build only what you trust.")]
pub struct Build {
    /// The folders of games and mods, each with its Cargo.toml
    #[arg(value_name = "DIR", default_value = ".")]
    folders: Vec<PathBuf>,
}

impl Build {
    pub fn run(self, output: Output) -> Outcome {
        let (mut built, mut lines) = (Vec::new(), Vec::new());
        for folder in &self.folders {
            let Identity { id, wasm, .. } = Identity::of(folder)?;
            let Some(wasm) = wasm else {
                lines.push(format!("{id} has no `wasm`, so there is nothing to build"));
                continue;
            };
            let file = build(folder, &wasm)?.display().to_string();
            lines.push(format!("built {file}"));
            built.push(file);
        }
        output.result(|| json!({ "built": built }), lines);
        Ok(true)
    }
}

/// Builds those that are Cargo crates, and leaves zips and the rest as they are.
pub fn crates_among<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    for folder in paths.filter(|path| is_crate(path)) {
        if let Some(wasm) = Identity::of(folder)?.wasm {
            build(folder, &wasm)?;
        }
    }
    Ok(())
}

fn is_crate(folder: &Path) -> bool {
    folder.join("Cargo.toml").is_file()
}

fn build(folder: &Path, wasm: &str) -> Result<PathBuf> {
    let destination = folder.join(wasm);
    let built = compile(folder).with_context(|| format!("can't build `{}`", folder.display()))?;
    let place = || {
        fs::create_dir_all(destination.parent().unwrap_or(folder))?;
        let bytes = fs::read(built)?;
        // Under --watch, a write is a change, and a change is a build.
        if fs::read(&destination).is_ok_and(|old| old == bytes) {
            Ok(())
        } else {
            crate::fmt::replace(&destination, &bytes)
        }
    };
    place().with_context(|| format!("can't write `{}`", destination.display()))?;
    Ok(destination)
}

/// Cargo's own messages go to standard error.
fn compile(folder: &Path) -> Result<PathBuf> {
    ensure!(is_crate(folder), "it has no Cargo.toml, and only a guest in Rust is built here");
    crate::sdk::refresh(folder)?;
    let mut cargo = Command::new("cargo");
    cargo.env("PATH", path_to_toolchain(folder)?).current_dir(folder).stderr(Stdio::inherit());
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--target", TARGET, "--profile=guest"]);
    cargo.arg("--message-format=json-render-diagnostics");
    cargo.args(PROFILE.map(|setting| format!("--config=profile.guest.{setting}")));
    if let Some(home) = dirs::home_dir() {
        // The places of panics are in the Wasm, and would tell every player the author's user name.
        let flag = format!("--remap-path-prefix={}=~", home.display());
        cargo.arg(format!("--config=target.{TARGET}.rustflags={}", json!([flag])));
    }
    let ran = cargo.output().context("can't run `cargo`")?;
    ensure!(ran.status.success(), "Cargo failed");

    // The crate itself comes after all that it depends on.
    let messages =
        serde_json::Deserializer::from_slice(&ran.stdout).into_iter::<Value>().map_while(Result::ok);
    let files = messages.filter_map(|message| Some(PathBuf::from(message["filenames"][0].as_str()?)));
    files.last().filter(|file| file.extension().is_some_and(|it| it == "wasm")).context("Cargo made no Wasm")
}

/// The `PATH` whose Rust has the Wasm target: the user's own, or else with the one that `./dev` installs.
fn path_to_toolchain(folder: &Path) -> Result<OsString> {
    let own = env::var_os("PATH").unwrap_or_default();
    let installed = dirs::home_dir().map(|home| home.join(".cache/bsm/toolchain/bin"));
    let extended = env::join_paths(installed.into_iter().chain(env::split_paths(&own)))?;
    for path in [own, extended] {
        let mut rustc = Command::new("rustc");
        rustc.env("PATH", &path).current_dir(folder).args(["--print=target-libdir", "--target", TARGET]);
        if rustc.output().is_ok_and(|ran| Path::new(String::from_utf8_lossy(&ran.stdout).trim()).is_dir()) {
            return Ok(path);
        }
    }
    bail!("this needs Rust with its Wasm target: see https://rustup.rs, and run `rustup target add {TARGET}`")
}
