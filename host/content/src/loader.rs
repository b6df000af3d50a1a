//! From folders and zips to checked content.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bsm_syntax::Tree;

use crate::check::Context;
use crate::declare::Declared;
use crate::diagnostic::{Checked, Reported};
use crate::digest::ModDigest;
use crate::editing::Unsaved;
use crate::limits::MAX_FILE_SIZE;
use crate::localization::Localization;
use crate::mods::{self, GameSettings, OpenMod};
use crate::patch::Patched;
use crate::read::Reader;
use crate::{Code, Content, Diagnostic, Mod, Report, Rules, check, declare, patch};

/// Says what to load.
#[derive(Clone, Debug)]
pub struct Loader {
    game: PathBuf,
    mods: Vec<PathBuf>,
    read_wasm: bool,
    unsaved: Unsaved,
}

impl Loader {
    pub fn new(game: impl Into<PathBuf>) -> Self {
        Self { game: game.into(), mods: Vec::new(), read_wasm: true, unsaved: Unsaved::new() }
    }

    /// Mods load in the order given, except where one must wait for another.
    pub fn with_mods(mut self, mods: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.mods.extend(mods.into_iter().map(Into::into));
        self
    }

    /// For tools that run before a guest is built: `.wasm` files are not read, and count as empty.
    pub fn without_wasm(mut self) -> Self {
        self.read_wasm = false;
        self
    }

    /// For editors: these texts are read in place of the files at their paths, which need not exist.
    pub fn with_unsaved(mut self, files: impl IntoIterator<Item = (PathBuf, Arc<str>)>) -> Self {
        self.unsaved.extend(files);
        self
    }

    pub fn unsaved(&self) -> &Unsaved {
        &self.unsaved
    }

    /// The game and then the mods, as given.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.game).chain(&self.mods).map(PathBuf::as_path)
    }

    /// Fails with every error, and the warnings beside them.
    pub fn load(&self) -> Result<Content, Report> {
        let mut reader = Reader::new(Arc::default());
        let loaded = self.load_with(&mut reader);
        let report = reader.sink.finish();
        match loaded {
            Ok(content) if report.errors() == 0 => Ok(Content { warnings: report, ..content }),
            _ => Err(report),
        }
    }

    /// Reads the manifests.
    pub(crate) fn declare(&self, reader: &mut Reader) -> Checked<(GameSettings, Vec<OpenMod>, Declared)> {
        let (game, mods) = mods::open_all(reader, &self.game, &self.mods, &self.unsaved)?;
        let manifests: Vec<_> = mods.iter().map(|open| &open.manifest).collect();
        let declared = declare::declare(reader, &manifests, game.simulation.calendar)?;
        Ok((game, mods, declared))
    }

    /// Reads and checks all the rest. Only a broken manifest stops it.
    pub(crate) fn check(&self, reader: &mut Reader) -> Checked<(Context, Rules, Vec<OpenMod>, Patched)> {
        let (game, mut mods, declared) = self.declare(reader)?;
        for open in &mut mods {
            open.read_files(reader, &declared.folders);
            if self.read_wasm {
                open.read_wasm(reader);
            }
        }
        let present =
            mods.iter().enumerate().filter(|&it| counts(it)).map(|(_, open)| open.manifest.id.text.clone());
        reader.present = Some(Arc::new(present.collect()));

        let (schema, declarations) = (&declared.schema, &declared.declarations);
        let (localization, patched) = reader.both(
            |reader| Localization::read(reader, &game.languages, &mods),
            |reader| patch::apply(reader, schema, declarations, &mods),
        );
        let (context, rules) =
            check::check_all(reader, &game.simulation, declared, localization, &patched, &mods);
        Ok((context, rules, mods, patched))
    }

    fn load_with(&self, reader: &mut Reader) -> Checked<Content> {
        let (Context { settings, schema, library, .. }, mut rules, mods, mut patched) = self.check(reader)?;
        if reader.sink.has_errors() {
            return Err(Reported);
        }
        let loaded = mods.iter().enumerate().zip(std::mem::take(&mut patched.changes)).map(
            |((index, open), changes)| Mod {
                id: open.manifest.id.text.clone(),
                version: open.manifest.version.clone(),
                changes,
                digest: counts((index, open)).then(|| ModDigest::of(open, &reader.sources)),
            },
        );
        let loaded = loaded.collect();
        let guest = |open: OpenMod| {
            Some(crate::ir::Guest {
                span: open.manifest.wasm?.span,
                mod_id: open.manifest.id.text,
                bytes: open.wasm,
            })
        };
        rules.guests = mods.into_iter().filter_map(guest).collect();
        let (conflicts, sources) = (patched.conflicts, reader.sources.clone());
        Ok(Content {
            settings,
            schema,
            rules,
            mods: loaded,
            conflicts,
            warnings: Report::default(),
            sources,
            library,
        })
    }
}

/// Whether the simulation can notice the mod at this place in the load order.
fn counts((index, open): (usize, &OpenMod)) -> bool {
    index == 0 || open.touches_simulation()
}

/// The folders and zips that a folder holds, in byte order of their names.
pub fn mods_in(folder: &Path) -> Result<Vec<PathBuf>, Report> {
    let listed = folder
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>());
    let mut paths = listed.map_err(|error| unreadable(folder, "the folder of mods", &error))?;
    paths.retain(|path| {
        (path.is_dir() || mods::is_zip(path)) && !path.file_name().is_some_and(mods::is_hidden)
    });
    paths.sort_by_cached_key(|path| {
        unicode_normalization::UnicodeNormalization::nfc(&*path.to_string_lossy()).collect::<String>()
    });
    Ok(paths)
}

/// Those of `paths` that are files, and the files with one of these extensions in those that are folders.
/// A path that can't be listed comes with the reason.
pub fn script_files(paths: &[PathBuf], extensions: &[&str]) -> Vec<(PathBuf, std::io::Result<()>)> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let extension = entry.path().extension().unwrap_or_default();
        entry.file_type().is_file()
            && (entry.depth() == 0 || extensions.iter().any(|it| extension.eq_ignore_ascii_case(it)))
    };
    let is_skipped = |entry: &walkdir::DirEntry| {
        let is_cargos = entry.file_name() == "target" && entry.path().with_file_name("Cargo.toml").exists();
        entry.depth() > 0 && (is_cargos || mods::is_hidden(entry.file_name()))
    };
    let mut files = Vec::new();
    for root in paths {
        let walk = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        files.extend(walk.filter_entry(|entry| !is_skipped(entry)).filter_map(|entry| match entry {
            Ok(entry) => is_wanted(&entry).then(|| (entry.into_path(), Ok(()))),
            // An editor's lock file is a link to nowhere.
            Err(error)
                if error.depth() > 0
                    && error.path().and_then(Path::file_name).is_some_and(mods::is_hidden) =>
            {
                None
            }
            Err(error) => Some((
                error.path().unwrap_or(root).to_owned(),
                Err(error.into_io_error().unwrap_or(std::io::Error::other("its links form a loop"))),
            )),
        }));
    }
    files
}

/// Parses files of any extension, and the `.bsm` and `.txt` files in folders. Gives the number of files too.
pub fn check_syntax(paths: &[PathBuf]) -> (Report, usize) {
    let (mut reader, files) = (Reader::new(Arc::default()), script_files(paths, &["bsm", "txt"]));
    let count = files.len();
    for (path, listed) in files {
        let shown = path.to_string_lossy();
        match listed.and_then(|()| read_limited(&path)) {
            Ok(bytes) => reader.sink.syntax_errors(reader.sources.add("", shown, Tree::parse(&bytes))),
            Err(error) => drop(mods::report_file(&mut reader, "", &shown, |span| {
                Diagnostic::new(Code::Unreadable, span, format!("can't read `{shown}`: {error}"))
            })),
        }
    }
    (reader.sink.finish(), count)
}

/// Reads no more than it takes for the parser to refuse a file that is too large.
pub fn read_limited(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(
        &mut std::io::Read::take(std::fs::File::open(path)?, MAX_FILE_SIZE as u64 + 1),
        &mut bytes,
    )?;
    Ok(bytes)
}

pub(crate) fn unreadable(path: &Path, what: &str, error: &std::io::Error) -> Report {
    let (mut reader, shown) = (Reader::new(Arc::default()), path.to_string_lossy());
    mods::report_file(&mut reader, "", &shown, |span| {
        Diagnostic::new(Code::Unreadable, span, format!("can't read {what} `{shown}`: {error}"))
    });
    reader.sink.finish()
}
