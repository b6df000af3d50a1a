//! `bsm digest`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use serde_json::json;

use crate::game::GameArgs;
use crate::output::{Outcome, Output};

#[derive(Args)]
pub struct Digest {
    #[command(flatten)]
    game: GameArgs,
    /// Store what the digest is made of, for another player's --against
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
    /// Say what differs from another player's --write, and exit 1 if anything does
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
}

impl Digest {
    pub fn run(self, output: Output) -> Outcome {
        let theirs = self.against.as_deref().map(read).transpose()?;
        let ours = self.game.load()?.digest();
        if let Some(path) = &self.write {
            fs::write(path, serde_json::to_string_pretty(&ours)? + "\n")
                .with_context(|| format!("can't write `{}`", path.display()))?;
        }
        let digest = ours.to_string();
        let differences: Vec<_> =
            theirs.iter().flat_map(|theirs| ours.differences(theirs)).map(|it| it.to_string()).collect();
        let alike =
            (theirs.is_some() && differences.is_empty()).then_some("no differences: you can play together");
        let lines = [&digest].into_iter().chain(&differences).map(String::as_str).chain(alike);
        output.result(|| json!({ "digest": digest, "differences": differences }), lines);
        Ok(differences.is_empty())
    }
}

fn read(path: &Path) -> anyhow::Result<bsm::Digest> {
    let bytes = fs::read(path).with_context(|| format!("can't read `{}`", path.display()))?;
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .with_context(|| format!("`{}` is not a file from `bsm digest --write`", path.display()))
}
