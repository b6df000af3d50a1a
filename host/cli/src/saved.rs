//! The flags for the files that a campaign comes from and goes to.

use std::fs::File;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::Context;
use bsm::content::printable;
use bsm::{Engine, Game, LoadReport, Order, Recorder, Save, SaveFile, Simulation};
use clap::{ArgGroup, Args};

use crate::output::wrong_usage;

#[derive(Args)]
#[command(group(ArgGroup::new("carried").multiple(true)))]
pub struct Beginning {
    /// The seed of a new campaign [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Go on from a save
    #[arg(long, value_name = "FILE", group = "carried")]
    load: Option<PathBuf>,
    /// Load even if the game has no place for something in the save, which is then dropped
    #[arg(long, requires = "carried")]
    pub allow_loss: bool,
}

impl Beginning {
    pub fn begin(&self, game: &Game, engine: Engine) -> anyhow::Result<Simulation> {
        let Some(path) = &self.load else { return Ok(game.start(self.seed.unwrap_or(0), engine)?) };
        let save = read_save(path, game.save_size_limit())?;
        let (simulation, LoadReport { notes, losses }) =
            game.resume(&save, engine, self.allow_loss).with_context(|| cannot("load", path))?;
        notes.iter().for_each(|note| tracing::warn!("since the save, {}", printable(note)));
        losses.iter().for_each(|loss| tracing::warn!("dropped {}", printable(loss)));
        if self.seed.is_some_and(|seed| seed != save.seed()) {
            tracing::warn!("--seed has no effect: the save goes on with its own, {}", save.seed());
        }
        Ok(simulation)
    }
}

pub fn read_save(path: &Path, limit: u64) -> anyhow::Result<Save> {
    Save::read(path, limit).with_context(|| cannot("read", path))
}

pub fn cannot(verb: &str, path: &Path) -> String {
    format!("can't {verb} `{}`", path.display())
}

#[derive(Args, Default)]
pub struct Keeping {
    /// Write a save at the end
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Write a recording for `bsm replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Steps between the checksums of a recording [default: 30]
    #[arg(long, value_name = "N", requires = "record")]
    checksum_every: Option<NonZeroU32>,
}

/// Writes the files that [`Keeping`] names.
pub struct Keeper {
    save: Option<(PathBuf, SaveFile)>,
    recorder: Option<(PathBuf, Recorder<File>)>,
}

impl Keeping {
    pub fn of(save: Option<PathBuf>, record: Option<PathBuf>) -> Self {
        Self { save, record, checksum_every: None }
    }

    /// Fails now if a file could not be written later.
    pub fn open(&self, simulation: &Simulation) -> anyhow::Result<Keeper> {
        if self.save.is_some() && self.save == self.record {
            return Err(wrong_usage("--save and --record name the same file"));
        }
        let save = |path: &PathBuf| -> anyhow::Result<_> {
            Ok((path.clone(), SaveFile::at(path).with_context(|| cannot("write", path))?))
        };
        let recorder = |path: &PathBuf| -> anyhow::Result<_> {
            anyhow::ensure!(!Save::is_at(path), "--record would overwrite the save `{}`", path.display());
            let recorder = File::create(path).and_then(|file| Recorder::new(file, simulation));
            let recorder = recorder.with_context(|| cannot("write", path))?;
            Ok((path.clone(), self.checksum_every.into_iter().fold(recorder, Recorder::checksum_every)))
        };
        Ok(Keeper {
            save: self.save.as_ref().map(save).transpose()?,
            recorder: self.record.as_ref().map(recorder).transpose()?,
        })
    }
}

impl Keeper {
    /// Call it after every step.
    pub fn record(&mut self, orders: &[Order], simulation: &Simulation) -> anyhow::Result<()> {
        self.record_with(|recorder| recorder.record(orders, simulation))
    }

    pub fn record_with(
        &mut self,
        write: impl FnOnce(&mut Recorder<File>) -> std::io::Result<()>,
    ) -> anyhow::Result<()> {
        let Some((path, recorder)) = &mut self.recorder else { return Ok(()) };
        write(recorder).with_context(|| cannot("write", path))
    }

    pub fn finish(self, simulation: &Simulation) -> anyhow::Result<()> {
        if let Some((path, file)) = self.save {
            file.write(&simulation.save()).with_context(|| cannot("write", &path))?;
        }
        if let Some((path, recorder)) = self.recorder {
            recorder.finish(simulation).with_context(|| cannot("write", &path))?;
        }
        Ok(())
    }
}
