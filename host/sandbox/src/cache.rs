//! Keeps compiled guests in a folder of the user's own, so that a second start compiles nothing.
//!
//! Wasmtime's own cache has no checksum: it would run a damaged entry. Here an entry is the code and then
//! its hash. A cache that cannot be read or written only makes a start slower.

use std::fs::{self, DirBuilder};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

/// Beyond this many entries, the oldest are removed.
const MAX_ENTRIES: usize = 256;
const EXTENSION: &str = "guest";

pub(crate) fn compile(engine: &Engine, component: &[u8]) -> wasmtime::Result<Component> {
    let Some(folder) = folder() else { return Component::new(engine, component) };
    let key = key(engine, component);
    let entry = folder.join(key.to_string()).with_extension(EXTENSION);
    if let Some(cached) = read(engine, &entry, key) {
        return Ok(cached);
    }
    let compiled = Component::new(engine, component)?;
    if let Err(error) = write(&folder, &entry, key, &compiled.serialize()?) {
        tracing::debug!("{} was not written: {error}", entry.display());
    }
    Ok(compiled)
}

/// `None` if there is no folder that is this user's alone.
fn folder() -> Option<PathBuf> {
    let base =
        std::env::var_os("BSM_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("bsm")))?;
    let folder = base.join("compiled");
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).ok()?;
    #[cfg(unix)]
    if !is_private(&folder).ok()? {
        tracing::warn!("{} is open to other users, so compiled guests are not kept there", folder.display());
        return None;
    }
    Some(folder)
}

/// A new file shows who this user is. The mode alone is not enough for root, who can enter anyone's folder.
#[cfg(unix)]
fn is_private(folder: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let (found, own) = (fs::metadata(folder)?, tempfile::tempfile_in(folder)?.metadata()?);
    Ok(found.mode() & 0o077 == 0 && found.uid() == own.uid())
}

/// Covers Wasmtime's version and settings, and this processor's features.
fn key(engine: &Engine, component: &[u8]) -> blake3::Hash {
    let mut settings = std::hash::DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    blake3::Hasher::new().update(&settings.finish().to_le_bytes()).update(component).finalize()
}

/// Keyed, so that a sound entry under another's name counts as damaged too.
fn checksum(key: blake3::Hash, code: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.as_bytes(), code)
}

#[allow(
    unsafe_code,
    reason = "the only way to load compiled code; docs/sandbox.md has the time that it saves"
)]
fn read(engine: &Engine, entry: &Path, key: blake3::Hash) -> Option<Component> {
    let bytes = fs::read(entry).ok()?;
    let (code, stored) = bytes.split_last_chunk()?;
    if checksum(key, code) != *stored {
        return None;
    }
    // SAFETY: these are the bytes that `Component::serialize` gave: only this user can write to the
    // folder, and the checksum rules out damage.
    unsafe { Component::deserialize(engine, code) }.ok()
}

fn write(folder: &Path, entry: &Path, key: blake3::Hash, code: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(code)?;
    file.write_all(checksum(key, code).as_bytes())?;
    file.persist(entry)?;

    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut entries: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION)).collect();
    entries.sort_by_cached_key(|path| fs::metadata(path).and_then(|it| it.modified()).ok());
    entries.iter().rev().skip(MAX_ENTRIES).try_for_each(fs::remove_file)
}
