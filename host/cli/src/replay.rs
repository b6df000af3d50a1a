//! `bsm replay`.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use bsm::SaveFile;
use clap::Args;
use serde_json::json;

use crate::ending::Prints;
use crate::game::{Engine, ModArgs};
use crate::output::{Outcome, Output};
use crate::progress::Progress;
use crate::saved::cannot;

#[derive(Args)]
#[command(override_usage = "bsm replay [OPTIONS] [GAME] <RECORDING>")]
pub struct Replay {
    /// The game's folder or zip [default: .]
    #[arg(value_name = "GAME")]
    first: PathBuf,
    /// A file from --record
    #[arg(value_name = "RECORDING")]
    second: Option<PathBuf>,
    #[command(flatten)]
    mods: ModArgs,
    /// Stop after this many steps
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// Write a save at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Play it with other content or another release too, to see if it comes to the same states
    #[arg(long)]
    any_digest: bool,
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    #[command(flatten)]
    prints: Prints,
}

impl Replay {
    pub fn run(self, output: Output) -> Outcome {
        let (game, recording) = game_and(&self.first, self.second.as_deref());
        let game = bsm::Game::load(&self.mods.loader(game)?)?;
        let ending = self.prints.compile(&game)?;
        let file = File::open(recording).with_context(|| cannot("read", recording))?;
        let save = self.save.as_ref().map(|path| SaveFile::at(path).with_context(|| cannot("write", path)));
        let (save, began) = (save.transpose()?, Instant::now());
        let replay = self.play(&file, &game).with_context(|| cannot("replay", recording))?;

        let (simulation, checked) = (replay.simulation(), replay.checked());
        if replay.was_cut_off() {
            let checked = checked.map_or("none".into(), |step| format!("up to step {step}"));
            let step = simulation.world().time().step;
            tracing::warn!("the recording is cut off after step {step}; its checksums cover {checked}");
        }
        if let Some((file, path)) = save.zip(self.save.as_ref()) {
            file.write(&simulation.save()).with_context(|| cannot("write", path))?;
        }
        let more = [("checked", json!(checked)), ("cut_off", json!(replay.was_cut_off()))];
        ending.show(output, simulation, began.elapsed(), more)?;
        Ok(true)
    }

    fn play<'a>(&self, mut file: &'a File, game: &bsm::Game) -> anyhow::Result<bsm::Replay<&'a File>> {
        let mut progress = Progress::new(file.metadata()?.len());
        let mut replay = bsm::Replay::new(file, game, self.engine.into(), self.any_digest)?;
        for _ in 0..self.steps.unwrap_or(u32::MAX) {
            if !replay.step()? {
                break;
            }
            progress.reach(|| file.stream_position().unwrap_or(0), replay.simulation());
        }
        Ok(replay)
    }
}

/// Reads `[GAME] WORD`. Clap's `allow_missing_positional` would refuse a flag between the two.
pub fn game_and<'a>(first: &'a Path, second: Option<&'a Path>) -> (&'a Path, &'a Path) {
    second.map_or((Path::new("."), first), |second| (first, second))
}
