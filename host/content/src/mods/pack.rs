//! One game or mod on its own, for the tools that build and pack it.

use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::Arc;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipWriter};

use super::manifest::GAME_MANIFEST;
use super::package::{Package, Unreadable, inner_path};
use super::{GameSettings, OpenMod, report_file};
use crate::diagnostic::{Checked, Reported};
use crate::limits::MAX_MOD_SIZE;
use crate::read::Reader;
use crate::{Code, Diagnostic, Name, Report};

/// Nothing here tells when or where a zip was made.
const ENTRY: SimpleFileOptions =
    SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated).system(System::Unix);

/// What a manifest says of its own game or mod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub id: Name,
    pub version: semver::Version,
    /// Relative to the mod, and inside it.
    pub wasm: Option<String>,
}

/// A game or mod as a zip, which loads to the same digest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed {
    pub identity: Identity,
    pub bytes: Vec<u8>,
}

impl Identity {
    /// Reads only the manifest of a folder or zip.
    pub fn of(path: &Path) -> Result<Self, Report> {
        with_opened(path, |_, _, identity| Ok(identity))
    }
}

/// Zips a folder, or a zip anew. The same files always give the same bytes.
///
/// It leaves out hidden files, other zips, and the source and output of a Cargo crate.
pub fn pack(path: &Path) -> Result<Packed, Report> {
    with_opened(path, |reader, mut open, identity| {
        open.read_wasm(reader);
        if reader.sink.has_errors() {
            return Err(Reported);
        }
        let bytes =
            zip(&mut open.package, identity.wasm.as_deref()).map_err(|Unreadable { code, message }| {
                let message = format!("can't pack `{}`: {message}", path.display());
                report_file(reader, "", &path.to_string_lossy(), |span| Diagnostic::new(code, span, message))
            })?;
        Ok(Packed { identity, bytes })
    })
}

fn with_opened<T>(
    path: &Path,
    work: impl FnOnce(&mut Reader, OpenMod, Identity) -> Checked<T>,
) -> Result<T, Report> {
    let mut reader = Reader::new(Arc::default());
    let package = Package::open(path);
    let is_game = package.as_ref().is_ok_and(|it| it.paths().any(|path| path == GAME_MANIFEST));
    let mut settings = is_game.then(GameSettings::default);
    let done = OpenMod::new(&mut reader, path, package, settings.as_mut()).and_then(|open| {
        let manifest = &open.manifest;
        let wasm = manifest.wasm.as_ref().map(|wasm| match inner_path(&wasm.text) {
            Some(path) => Ok(path),
            None => reader.fail(Code::Unreadable, wasm.span, format!("the path {wasm} leaves the mod")),
        });
        let identity = Identity {
            id: manifest.id.text.clone(),
            version: manifest.version.clone(),
            wasm: wasm.transpose()?,
        };
        work(&mut reader, open, identity)
    });
    let report = reader.sink.finish();
    done.ok().filter(|_| report.errors() == 0).ok_or(report)
}

fn zip(package: &mut Package, wasm: Option<&str>) -> Result<Vec<u8>, Unreadable> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let paths = package.paths().filter(|&path| Some(path) == wasm || is_for_players(path));
    for path in paths.map(String::from).collect::<Vec<_>>() {
        let bytes = package.read(&path, MAX_MOD_SIZE as usize)?;
        zip.start_file(path, ENTRY)?;
        zip.write_all(&bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn is_for_players(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    !(["cargo.toml", "cargo.lock", "thumbs.db", "desktop.ini"].contains(&&*name)
        || [".rs", ".zip", "~"].iter().any(|end| name.ends_with(end)))
}
