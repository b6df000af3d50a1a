//! The one folder that the page can save to and load from.

use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, UNIX_EPOCH};

use bsm::{Game, Save, SaveFile};
use itertools::Itertools;
use serde::Serialize;

use crate::Failure;

const EXTENSION: &str = "save";
const MAX_NAME_LENGTH: usize = 60;
const AUTOSAVE: &str = "autosave";
/// What the last run left, which this run's first autosave would otherwise replace.
const EARLIER_AUTOSAVE: &str = "autosave-earlier";
const AUTOSAVE_EVERY: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub struct SaveFolder {
    path: PathBuf,
    autosaved: Instant,
    /// Absent until the first autosave.
    writing: Option<JoinHandle<()>>,
}

#[derive(Serialize)]
pub(crate) struct Listed {
    name: String,
    /// In seconds since 1970.
    written: u64,
}

impl SaveFolder {
    /// It is made at the first save.
    pub fn at(path: PathBuf) -> Self {
        Self { path, autosaved: Instant::now(), writing: None }
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.path.clone()
    }

    pub(crate) fn write(&self, name: &str, save: &Save) -> Result<(), Failure> {
        write(self.file(name)?, save)
    }

    pub(crate) fn read(&self, name: &str, game: &Game) -> Result<Save, Failure> {
        // One that was copied here may have any name.
        let is_listed = list(&self.path).iter().any(|it| it.name == name);
        let file = if is_listed { self.unchecked_file(name) } else { self.file(name)? };
        Save::read(&file, game.save_size_limit())
            .map_err(|error| Failure(format!("can't load {name}: {error}")))
    }

    /// That name, or if it is taken, the same with a number.
    pub(crate) fn unused_name(&self, name: &str) -> String {
        let mut names = std::iter::once(name.into()).chain((2..).map(|number| format!("{name}-{number}")));
        names.find(|name| !self.file(name).is_ok_and(|file| file.exists())).unwrap_or_default()
    }

    pub(crate) fn is_autosave_due(&self) -> bool {
        self.autosaved.elapsed() >= AUTOSAVE_EVERY
            && self.writing.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Writes on another thread, while the game goes on.
    pub(crate) fn autosave(&mut self, save: Save) {
        let [file, earlier] = [AUTOSAVE, EARLIER_AUTOSAVE].map(|name| self.unchecked_file(name));
        let before = self.writing.take();
        self.autosaved = Instant::now();
        self.writing = Some(std::thread::spawn(move || {
            match before {
                Some(before) => _ = before.join(),
                None => _ = std::fs::rename(&file, earlier),
            }
            write(file, &save).unwrap_or_else(|failure| tracing::warn!("{failure}"));
        }));
    }

    pub(crate) fn finish_writing(&mut self) {
        _ = self.writing.take().map(JoinHandle::join);
    }

    /// No name can lead out of the folder, or name a device on Windows.
    fn file(&self, name: &str) -> Result<PathBuf, Failure> {
        let name = name.trim();
        let is_plain = |letter: char| letter.is_alphanumeric() || " _-".contains(letter);
        let stem = name.trim_end_matches(char::is_numeric).to_lowercase();
        if !(1..=MAX_NAME_LENGTH).contains(&name.chars().count()) || !name.chars().all(is_plain) {
            Err(Failure(format!(
                "a save's name has 1 to {MAX_NAME_LENGTH} letters, digits, spaces, `-` and `_`"
            )))
        } else if ["con", "prn", "aux", "nul", "com", "lpt"].contains(&stem.as_str()) {
            Err(Failure(format!("a save can't be named {name}, which is a device on Windows")))
        } else {
            Ok(self.unchecked_file(name))
        }
    }

    fn unchecked_file(&self, name: &str) -> PathBuf {
        self.path.join(format!("{name}.{EXTENSION}"))
    }
}

fn write(file: PathBuf, save: &Save) -> Result<(), Failure> {
    let written =
        file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| SaveFile::at(&file)?.write(save));
    written.map_err(|error| Failure(format!("can't write {}: {error}", file.display())))
}

/// Newest first.
pub(crate) fn list(folder: &std::path::Path) -> Vec<Listed> {
    let listed = |entry: std::fs::DirEntry| {
        let name = entry.file_name().to_str()?.strip_suffix(EXTENSION)?.strip_suffix('.')?.to_owned();
        let written = entry.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some((written, name))
    };
    let saves = std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(listed).sorted().rev();
    saves.map(|(written, name)| Listed { name, written: written.as_secs() }).collect()
}

#[cfg(test)]
mod tests {
    use bsm::{Engine, Loader};

    use super::*;

    #[test]
    fn an_autosave_is_due_each_minute_and_spares_that_of_the_last_run() {
        let (folder, dynasty) =
            (tempfile::tempdir().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/dynasty"));
        let game = Game::load(&Loader::new(dynasty)).unwrap();
        let mut simulation = game.start(1, Engine::default()).unwrap();
        let mut saves = SaveFolder::at(folder.path().into());
        saves.write(AUTOSAVE, &simulation.save()).unwrap();
        for _ in 0..2 {
            simulation.step(&[]).unwrap();
            assert!(!saves.is_autosave_due());
            saves.autosaved -= AUTOSAVE_EVERY;
            while saves.writing.as_ref().is_some_and(|it| !it.is_finished()) {
                std::thread::yield_now();
            }
            assert!(saves.is_autosave_due());
            saves.autosave(simulation.save());
        }
        saves.finish_writing();
        let step = |name| {
            let (simulation, _) =
                game.resume(&saves.read(name, &game).unwrap(), Engine::default(), false).unwrap();
            simulation.world().time().step
        };
        assert_eq!([step(EARLIER_AUTOSAVE), step(AUTOSAVE)], [0, 2]);
    }
}
