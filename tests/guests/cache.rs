//! The cache of compiled guests.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::{Ran, bsm, guest, tiny_game};

/// Runs a guest that gives `result`, and returns the cache's entries.
fn run(cache: &Path, result: u32) -> Vec<PathBuf> {
    let game = tiny_game(&guest("", &format!("(call $give (i32.const {result}))")), "");
    let json = Ran::clean(
        bsm("run", game.path()).args(["--steps", "1", "--print", "result"]).env("BSM_CACHE", cache),
    );
    assert_eq!(json["prints"][0], result.to_string());
    let entries = fs::read_dir(cache.join("compiled")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_second_start_compiles_nothing() {
    let cache = TempDir::new().unwrap();
    let [entry] = &run(cache.path(), 1)[..] else { panic!("one guest makes one entry") };
    // Compiling would write the entry anew.
    fs::File::options().write(true).open(entry).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(run(cache.path(), 1).len(), 1);
    assert_eq!(fs::metadata(entry).unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let (cache, other) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let entry = run(cache.path(), 1).remove(0);
    let sound = fs::read(&entry).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 4] ^= 1;
    let anothers = fs::read(&run(other.path(), 2)[0]).unwrap();
    for damaged in [Vec::new(), sound[..sound.len() / 2].to_vec(), flipped, anothers] {
        fs::write(&entry, damaged).unwrap();
        run(cache.path(), 1);
        assert!(fs::read(&entry).unwrap() == sound);
    }
}

#[test]
fn a_cache_that_cannot_be_made_is_done_without() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(run(file.path(), 1).is_empty());
}

#[cfg(unix)]
#[test]
fn only_a_private_folder_is_used() {
    use std::os::unix::fs::PermissionsExt;

    let cache = TempDir::new().unwrap();
    let folder = cache.path().join("compiled");
    run(cache.path(), 1);
    assert_eq!(fs::metadata(&folder).unwrap().permissions().mode() & 0o777, 0o700);
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(run(cache.path(), 2).len(), 1);
    // Only root can give a folder away, and only root could then enter it.
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o700)).unwrap();
    if std::os::unix::fs::chown(&folder, Some(12_345), None).is_ok() {
        assert_eq!(run(cache.path(), 3).len(), 1);
    }
}
