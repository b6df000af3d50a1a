//! `.workspace.bsm`: where the game of a mod lies on this machine.
//!
//! Its name is hidden, so it is neither packed nor in the digest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bsm_syntax::Tree;

use crate::loader::{read_limited, unreadable};
use crate::mods::{GAME_MANIFEST, MOD_MANIFEST, add_file};
use crate::read::{Block, Entries, Reader, Word};
use crate::{Loader, Report};

pub const WORKSPACE_FILE: &str = ".workspace.bsm";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    pub game: PathBuf,
    /// The other mods that are worked with, and then this one.
    pub mods: Vec<PathBuf>,
}

/// The folder of the game or mod that a file belongs to.
pub fn root_of(file: &Path) -> Option<&Path> {
    file.ancestors()
        .skip(1)
        .find(|folder| [GAME_MANIFEST, MOD_MANIFEST].iter().any(|it| folder.join(it).is_file()))
}

pub fn is_manifest(file: &Path) -> bool {
    file.ends_with(GAME_MANIFEST) || file.ends_with(MOD_MANIFEST)
}

impl Workspace {
    /// For the folder of a game or a mod. Without the file, a game stands alone and a mod has no game.
    pub fn of(root: &Path) -> Result<Self, Report> {
        let (path, is_mod) = (root.join(WORKSPACE_FILE), is_mod(root));
        let bytes = match read_limited(&path) {
            Err(_) if !is_mod && !path.exists() => Vec::new(),
            read => read.map_err(|error| {
                let mut report = unreadable(&path, "this mod's setting", &error);
                let help =
                    "this is a mod: write `game = \"PATH\"` in that file, or give the game and `--mod`";
                report.diagnostics.iter_mut().for_each(|it| it.help = Some(help.into()));
                report
            })?,
        };
        let mut reader = Reader::new(Arc::default());
        let file = add_file(&mut reader, "", &path.to_string_lossy(), Tree::parse(&bytes));
        let mut entries = Entries::new(reader.entries(&Block::of_file(&reader.sources, file)), file.start());
        let beside = |word: &Word| root.join(word.text.replace('\\', "/"));
        let game = match is_mod {
            true => reader.require(&mut entries, "game").and_then(|it| reader.word(&it.value).map(beside)),
            false => Ok(root.to_owned()),
        };
        let mods = reader.take(&mut entries, "mods").map(|it| reader.words(&it.value)).unwrap_or_default();
        reader.close(entries, "a workspace");
        let mods = mods.iter().map(beside).chain(is_mod.then(|| root.to_owned())).collect();
        match (game, reader.sink.finish()) {
            (Ok(game), report) if report.errors() == 0 => Ok(Self { game, mods }),
            (_, report) => Err(report),
        }
    }

    pub fn loader(&self) -> Loader {
        Loader::new(&self.game).with_mods(&self.mods)
    }
}

fn is_mod(root: &Path) -> bool {
    root.join(MOD_MANIFEST).is_file() && !root.join(GAME_MANIFEST).is_file()
}

impl Loader {
    /// For a game, that game alone. For the folder of a mod, that mod on the game of its [`Workspace`].
    pub fn around(path: &Path) -> Result<Self, Report> {
        if is_mod(path) { Workspace::of(path).map(|it| it.loader()) } else { Ok(Self::new(path)) }
    }
}
