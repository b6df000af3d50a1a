//! Runs the `bsm` command on folders that a test makes.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// `bsm COMMAND GAME --json`, with a cache that is not the user's.
pub fn bsm(command: &str, game: impl AsRef<OsStr>) -> Command {
    let mut bsm = Command::new(env!("CARGO_BIN_EXE_bsm"));
    bsm.arg(command).arg(game).arg("--json").env("BSM_CACHE", env!("CARGO_TARGET_TMPDIR"));
    bsm
}

#[derive(Debug)]
pub struct Ran {
    pub succeeded: bool,
    pub json: Value,
    pub log: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?}: {}\n{log}", output.status);
        Self {
            succeeded: output.status.success(),
            json: serde_json::from_slice(&output.stdout).unwrap(),
            log,
        }
    }

    /// The JSON of a command that must succeed with no error at run time.
    #[track_caller]
    pub fn clean(command: &mut Command) -> Value {
        let ran = Self::of(command);
        assert!(ran.succeeded && ran.json.get("errors").is_none_or(|errors| errors == 0), "{ran:#?}");
        ran.json
    }

    /// Asserts that the game went on after one error, whose message holds these words.
    #[track_caller]
    pub fn had_error(&self, words: &str) {
        assert!(
            self.succeeded && self.json["errors"] == 1 && self.log.contains(words),
            "no {words:?} in {self:#?}"
        );
    }
}

pub fn folder_of(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

pub fn copy_of(source: &Path) -> TempDir {
    let paths = walkdir::WalkDir::new(source).into_iter().map(|entry| entry.unwrap().into_path());
    let files = paths.filter(|path| path.is_file());
    folder_of(files.map(|path| (path.strip_prefix(source).unwrap().to_owned(), fs::read(path).unwrap())))
}
