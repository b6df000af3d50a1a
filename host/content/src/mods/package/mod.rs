//! The files of one mod, whether they lie in a folder or in a zip.

mod archive;
mod folder;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use self::archive::Archive;
use self::folder::Folder;
use crate::Code;
use crate::editing::Unsaved;
use crate::limits::{MAX_FILES, MAX_MOD_SIZE, MAX_PATH_SIZE};

pub(crate) struct Package {
    store: Store,
    bytes_read: u64,
    /// What an editor has in place of a file, or of none yet.
    unsaved: BTreeMap<String, Arc<str>>,
}

enum Store {
    Folder(Folder),
    Archive(Archive),
}

/// Why a mod, or one of its files, can't be read.
pub(crate) struct Unreadable {
    pub code: Code,
    pub message: String,
}

impl Unreadable {
    fn new(message: impl Into<String>) -> Self {
        Self { code: Code::Unreadable, message: message.into() }
    }

    fn past_limit(message: String) -> Self {
        Self { code: Code::LoadLimit, message }
    }

    fn too_large() -> Self {
        Self::past_limit(format!("the mod is larger than the limit of {} MiB", MAX_MOD_SIZE >> 20))
    }

    fn too_many_files() -> Self {
        Self::past_limit(format!("it holds more than the limit of {MAX_FILES} files"))
    }

    fn link_leaves(name: &str) -> Self {
        Self::new(format!("`{name}` is a link that leaves the mod"))
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl Package {
    pub fn open(path: &Path) -> Result<Self, Unreadable> {
        let store = match path.metadata()? {
            it if it.is_dir() => Store::Folder(Folder::open(path)?),
            it if !it.is_file() => return Err(Unreadable::new("it is neither a folder nor a zip")),
            it if it.len() > MAX_MOD_SIZE => return Err(Unreadable::too_large()),
            _ => Store::Archive(Archive::open(std::fs::read(path)?)?),
        };
        Ok(Self { store, bytes_read: 0, unsaved: BTreeMap::new() })
    }

    /// The same, with those of an editor's files that lie in this folder.
    pub fn open_with(path: &Path, unsaved: &Unsaved) -> Result<Self, Unreadable> {
        let inside = |(file, text): (&PathBuf, &Arc<str>)| {
            let name = inner_path(&file.strip_prefix(path).ok()?.to_string_lossy())?;
            let mut folders = name.match_indices('/').map(|(end, _)| &name[..end]).chain([&*name]);
            let is_read = !folders.any(|it| is_skipped(it, |other| path.join(other).exists()));
            is_read.then(|| (name.clone(), text.clone()))
        };
        Ok(Self { unsaved: unsaved.iter().filter_map(inside).collect(), ..Self::open(path)? })
    }

    /// As [`inner_path`] gives them, in byte order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let paths = match &self.store {
            Store::Folder(folder) => itertools::Either::Left(folder.files.0.keys()),
            Store::Archive(archive) => itertools::Either::Right(archive.files.0.keys()),
        };
        paths.merge(self.unsaved.keys()).dedup().map(String::as_str)
    }

    /// Reads a file, or its first `limit + 1` bytes if it is longer than `limit`.
    pub fn read(&mut self, name: &str, limit: usize) -> Result<Vec<u8>, Unreadable> {
        let file: Box<dyn Read> = match &mut self.store {
            _ if let Some(text) = self.unsaved.get(name) => Box::new(text.as_bytes()),
            Store::Folder(folder) => Box::new(folder.file(name)?),
            Store::Archive(archive) => Box::new(archive.file(name)?),
        };
        let mut bytes = Vec::new();
        let outcome = file
            .take((limit as u64).min(MAX_MOD_SIZE.saturating_sub(self.bytes_read)) + 1)
            .read_to_end(&mut bytes);
        // A damaged file counts too, or many of them could be unpacked without end.
        self.bytes_read += bytes.len() as u64;
        outcome?;
        if self.bytes_read > MAX_MOD_SIZE { Err(Unreadable::too_large()) } else { Ok(bytes) }
    }
}

/// Where each file is, by its path in the mod.
struct Listing<Place>(BTreeMap<String, Place>);

impl<Place> Listing<Place> {
    fn new() -> Self {
        Self(BTreeMap::new())
    }

    fn add(&mut self, name: String, place: Place) -> Result<(), Unreadable> {
        if self.0.len() == MAX_FILES {
            return Err(Unreadable::too_many_files());
        }
        if name.len() > MAX_PATH_SIZE {
            let start = &name[..name.floor_char_boundary(60)];
            let message = format!("the path `{start}...` is longer than the limit of {MAX_PATH_SIZE} bytes");
            return Err(Unreadable::past_limit(message));
        }
        if self.0.contains_key(&name) {
            return Err(Unreadable::new(format!("it holds `{name}` twice")));
        }
        self.0.insert(name, place);
        Ok(())
    }

    fn find(&self, name: &str) -> Result<&Place, Unreadable> {
        self.0.get(name).ok_or_else(|| Unreadable::new("there is no such file"))
    }
}

/// The one spelling of a relative path: with `/`, without `.` and `..`, in NFC. `None` if it leaves the mod.
pub(crate) fn inner_path(written: &str) -> Option<String> {
    if is_absolute(written) {
        return None;
    }
    let mut parts = Vec::new();
    for part in written.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    let path = parts.join("/");
    Some(if path.is_ascii() { path } else { path.nfc().collect() })
}

/// On any system.
fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', ..])
}

/// By its name alone.
pub fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip"))
}

pub(crate) fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// Whether a path, with all below it, is no part of the mod: it is hidden, or is Cargo's output.
fn is_skipped(path: &str, exists: impl Fn(&str) -> bool) -> bool {
    let (parent, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    is_hidden(name.as_ref())
        || name == "target" && (parent.is_empty() || exists(&format!("{parent}Cargo.toml")))
}
