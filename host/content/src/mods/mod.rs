//! Finds a game's and its mods' files, in load order.

mod folders;
mod manifest;
mod order;
mod pack;
mod package;

use std::path::{Path, PathBuf};

use bsm_syntax::Tree;
pub(crate) use folders::{BUILT_IN_FOLDERS, Folders, Kind};
pub(crate) use manifest::{GAME_MANIFEST, GameSettings, MOD_MANIFEST, Manifest};
pub use pack::{Identity, Packed, pack};
pub use package::is_zip;
use package::{Package, Unreadable};
pub(crate) use package::{inner_path, is_hidden};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::diagnostic::{Checked, Reported};
use crate::editing::Unsaved;
use crate::limits::{MAX_FILE_SIZE, MAX_WASM_FILE_SIZE};
use crate::read::{Reader, WORTH_A_THREAD};
use crate::{Code, Diagnostic, FileId};

/// A mod, or the game itself.
pub(crate) struct OpenMod {
    pub manifest: Manifest,
    package: Package,
    /// In load order, once [`Self::read_files`] has run.
    pub files: Vec<(FileId, Kind)>,
    pub wasm: Vec<u8>,
}

/// The game and then its mods, in load order.
pub(crate) fn open_all(
    reader: &mut Reader,
    game: &Path,
    mods: &[PathBuf],
    unsaved: &Unsaved,
) -> Checked<(GameSettings, Vec<OpenMod>)> {
    let mut settings = GameSettings::default();
    let mut opened = vec![OpenMod::new(reader, game, Package::open_with(game, unsaved), Some(&mut settings))];
    opened
        .extend(mods.iter().map(|path| OpenMod::new(reader, path, Package::open_with(path, unsaved), None)));
    let opened: Vec<OpenMod> = opened.into_iter().collect::<Checked<_>>()?;
    let order = order::load_order(reader, &opened.iter().map(|it| &it.manifest).collect::<Vec<_>>())?;
    let mut opened: Vec<_> = opened.into_iter().map(Some).collect();
    Ok((settings, order.into_iter().filter_map(|index| opened[index].take()).collect()))
}

/// Parses a file and reports its syntax errors.
pub(crate) fn add_file(reader: &mut Reader, owner: &str, path: &str, tree: Tree) -> FileId {
    let file = reader.sources.add(owner, path, tree);
    reader.sink.syntax_errors(file);
    reader.define_constants(file);
    file
}

/// Reports what is wrong with a file that has no text to show.
pub(crate) fn report_file(
    reader: &mut Reader,
    owner: &str,
    path: &str,
    diagnostic: impl FnOnce(crate::Span) -> Diagnostic,
) -> Reported {
    let file = reader.sources.add(owner, path, Tree::parse(b""));
    reader.report(diagnostic(file.start()))
}

impl OpenMod {
    fn new(
        reader: &mut Reader,
        path: &Path,
        package: Result<Package, Unreadable>,
        game: Option<&mut GameSettings>,
    ) -> Checked<Self> {
        let (what, name) = if game.is_some() { ("game", GAME_MANIFEST) } else { ("mod", MOD_MANIFEST) };
        let label = path.to_string_lossy();
        let opened = package.and_then(|mut package| {
            let named =
                |error: Unreadable| Unreadable { message: format!("`{name}`: {}", error.message), ..error };
            Ok((package.read(name, MAX_FILE_SIZE).map_err(named)?, package))
        });
        let (bytes, package) = opened.map_err(|Unreadable { code, message }| {
            report_file(reader, &label, name, |span| {
                Diagnostic::new(code, span, format!("can't load the {what} `{label}`: {message}"))
            })
        })?;
        let tree = Tree::parse(&bytes);
        let (owner, garbled) =
            (manifest::peek_id(&tree).unwrap_or_else(|| label.into()), !tree.errors().is_empty());
        reader.sink.notebook.write(|notes| _ = notes.roots.entry(owner.clone()).or_insert(path.into()));
        let file = add_file(reader, &owner, name, tree);
        // Everything else would be judged against declarations that may be misread.
        if garbled {
            return Err(Reported);
        }
        Ok(Self {
            manifest: Manifest::read(reader, file, game)?,
            package,
            files: Vec::new(),
            wasm: Vec::new(),
        })
    }

    pub fn read_files(&mut self, reader: &mut Reader, folders: &Folders) {
        let (owner, own_manifest) =
            (self.manifest.id.text.clone(), reader.sources.file(self.manifest.file).path.clone());
        let mut by_lower_case: FxHashMap<String, String> = FxHashMap::default();
        let mut read = Vec::new();
        for path in self.package.paths().map(String::from).collect::<Vec<_>>() {
            let lower = path.to_lowercase();
            let mut report = |code, message: String| {
                report_file(reader, &owner, &path, |span| Diagnostic::new(code, span, message))
            };
            if lower.ends_with(".bsm.txt") {
                report(Code::IgnoredFile, format!("`{path}` is not loaded: take `.txt` off its name"));
            }
            if !lower.ends_with(".bsm") || path == own_manifest {
                continue;
            }
            if let Some(other) = by_lower_case.insert(lower, path.clone()) {
                report(
                    Code::PathClash,
                    format!(
                        "`{path}` and `{other}` differ only in case, so some systems take them for one file"
                    ),
                );
            } else if let Some(kind) = folders.kind_of(&path) {
                match self.package.read(&path, MAX_FILE_SIZE) {
                    Ok(bytes) => read.push((bytes, path, kind)),
                    Err(Unreadable { code, message }) => {
                        report(code, format!("can't read `{path}`: {message}"));
                        if code == Code::LoadLimit {
                            break;
                        }
                    }
                }
            } else {
                let file = reader.sources.add(owner.clone(), &path, Tree::parse(b""));
                let ignored = Diagnostic::new(
                    Code::IgnoredFile,
                    file.start(),
                    format!("`{path}` is not loaded: it is in no known folder"),
                );
                let ignored = reader.sink.suggest(
                    ignored,
                    path.rsplit_once('/').map_or("", |it| it.0),
                    folders.0.keys(),
                );
                reader.warn(ignored);
            }
        }
        let is_much = read.iter().map(|file| file.0.len()).sum::<usize>() >= WORTH_A_THREAD;
        let parse = |(bytes, path, kind): (Vec<u8>, _, _)| (Tree::parse(&bytes), path, kind);
        let parsed: Vec<_> = if is_much {
            read.into_par_iter().map(parse).collect()
        } else {
            read.into_iter().map(parse).collect()
        };
        self.files.extend(
            parsed.into_iter().map(|(tree, path, kind)| (add_file(reader, &owner, &path, tree), kind)),
        );
    }

    pub fn read_wasm(&mut self, reader: &mut Reader) {
        let Some(wasm) = &self.manifest.wasm else { return };
        let path = inner_path(&wasm.text).unwrap_or_default();
        let (code, why) = match self.package.read(&path, MAX_WASM_FILE_SIZE) {
            Ok(bytes) if bytes.len() <= MAX_WASM_FILE_SIZE => return self.wasm = bytes,
            Ok(_) => {
                (Code::LoadLimit, format!("it is larger than the limit of {} MiB", MAX_WASM_FILE_SIZE >> 20))
            }
            Err(Unreadable { code, message }) => (code, message),
        };
        let diagnostic =
            Diagnostic::new(code, wasm.span, format!("can't read {wasm} of mod {}: {why}", self.manifest.id));
        reader.report(
            diagnostic
                .help("a mod's Wasm lies inside its folder, and `bsm build` makes it from a Cargo crate"),
        );
    }

    /// A mod that only adds text, interface or tests is left out of the digest, and `if_mod` can't see it.
    pub fn touches_simulation(&self) -> bool {
        self.manifest.touches_simulation() || self.files.iter().any(|(_, kind)| kind.is_simulation())
    }
}
