//! What editors and the generated manual know of a game. All of it is learnt from the checker.
//!
//! An [`Analysis`] is a whole check that took notes, and that goes on despite errors. After an edit it checks
//! again only the records of that file and of those that it is asked to, so the rest shows in the next analysis.

mod complete;
mod describe;
mod edits;
mod help;
mod likeness;
mod lookup;
mod notes;
mod recheck;
mod rename;
mod workspace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use complete::Completion;
pub use describe::{Category, Description, Keyword};
pub use likeness::Likeness;
pub(crate) use notes::{CURSOR, Meaning, Notebook};
pub use notes::{Mention, Offer, Symbol};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
pub use workspace::{WORKSPACE_FILE, Workspace, is_manifest, root_of};

use crate::check::Context;
use crate::mods::{Kind, OpenMod, inner_path};
use crate::read::{Constants, Reader};
use crate::{Diagnostic, FileId, Loader, Name, NameSet, Report, Schema, Sources, Span};

/// The text of files that an editor has changed, by their paths on disk.
pub type Unsaved = BTreeMap<PathBuf, Arc<str>>;

pub struct Analysis {
    loader: Loader,
    report: Report,
    /// By the owner of a file.
    roots: FxHashMap<Name, PathBuf>,
    /// Absent if a manifest is too broken to go on from.
    game: Option<Game>,
}

struct Game {
    context: Context,
    /// In load order.
    mods: Vec<OpenMod>,
    constants: Arc<Constants>,
    present: Option<Arc<NameSet>>,
    /// In load order, each mod's manifest first.
    documents: Vec<Document>,
    /// The position in `documents` of every version of a file.
    document_of: FxHashMap<FileId, usize>,
    /// What writes each record and text, in load order: a document, and a position in its `writes`.
    writers: FxHashMap<Meaning, Vec<(usize, usize)>>,
    reached_from: FxHashMap<Meaning, Span>,
    /// What edited documents write or wrote, each with its document, until other files have followed.
    edited: FxHashMap<Meaning, usize>,
}

/// A file, through its edits.
struct Document {
    file: FileId,
    /// Absent for a manifest.
    kind: Option<Kind>,
    /// Its mod's position in the load order.
    owner: usize,
    writes: Vec<Write>,
    mentions: Vec<Mention>,
    /// Its diagnostics that only a whole check finds. Worked out when it is opened.
    far_reaching: Option<Vec<Diagnostic>>,
}

/// A definition or a patch of a record or a text.
#[derive(Clone)]
struct Write {
    meaning: Meaning,
    key: Span,
    entry: Span,
    deed: Deed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Deed {
    Defines,
    Patches,
    Deletes,
}

impl Loader {
    pub fn analyse(&self) -> Analysis {
        let (loader, mut reader) = (self.clone().without_wasm(), noting_reader(Arc::default()));
        let checked = loader.check(&mut reader);
        let (constants, present, sources) = (reader.constants, reader.present, reader.sources);
        let notes = reader.sink.notebook.take();
        let game = checked.ok().map(|(mut context, _, mods, _)| {
            // Shared, they would be copied at every edit.
            context.library.forget_constants();
            let ((documents, document_of, writers, edited), reached_from) =
                (Default::default(), notes.reached_from);
            let mut game = Game {
                context,
                mods,
                constants,
                present,
                documents,
                document_of,
                writers,
                reached_from,
                edited,
            };
            game.list_documents(&sources);
            game.file_mentions(notes.mentions);
            game.note_overwritten(&sources);
            game
        });
        let mut analysis = Analysis { loader, report: reader.sink.finish(), roots: notes.roots, game };
        self.unsaved().keys().for_each(|path| _ = analysis.find_far_reaching(path));
        analysis
    }
}

fn noting_reader(sources: Arc<Sources>) -> Reader {
    let mut reader = Reader::new(sources);
    reader.sink.notebook = Notebook::open();
    reader
}

impl Analysis {
    /// What `bsm check` would say, except about Wasm.
    pub fn report(&self) -> &Report {
        &self.report
    }

    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    pub fn sources(&self) -> &Sources {
        &self.report.sources
    }

    /// Absent if a manifest is too broken to go on from. Only the report tells anything then.
    pub fn schema(&self) -> Option<&Schema> {
        self.game.as_ref().map(|game| &game.context.schema)
    }

    /// The ids and versions of the game and its mods, in load order.
    pub fn mods(&self) -> impl Iterator<Item = (&Name, &semver::Version)> {
        self.game
            .iter()
            .flat_map(|game| &game.mods)
            .map(|open| (&open.manifest.id.text, &open.manifest.version))
    }

    /// Where a file lies. For one in a zip, this goes on below the zip's own path.
    pub fn path(&self, file: FileId) -> PathBuf {
        let file = self.sources().file(file);
        let root = self.roots.get(&file.owner).map_or(Path::new(file.owner.as_str()), PathBuf::as_path);
        // Loading composes the accents in a name, which the disk may hold apart.
        let apart = (!file.path.is_ascii()).then(|| root.join(file.path.nfd().collect::<String>()));
        let composed = root.join(&file.path);
        apart.filter(|apart| !composed.exists() && apart.exists()).unwrap_or(composed)
    }

    /// The latest version of a file that is loaded.
    pub fn file(&self, path: &Path) -> Option<FileId> {
        Some(self.game.as_ref()?.documents[self.document_at(path)?].file)
    }

    fn document_at(&self, path: &Path) -> Option<usize> {
        let inside =
            |(owner, root)| Some((owner, inner_path(&path.strip_prefix(root).ok()?.to_string_lossy())?));
        let (owner, inner) = self.roots.iter().filter_map(inside).min_by_key(|(_, inner)| inner.len())?;
        let mut files =
            self.game.as_ref()?.documents.iter().map(|document| self.sources().file(document.file));
        files.position(|file| file.path == inner && file.owner == *owner)
    }
}

impl Diagnostic {
    /// To where its text is in a later version of the file.
    fn move_to(&mut self, span: Span) {
        if let Some(fix) = self.fix.as_mut().filter(|fix| fix.span == self.span) {
            fix.span = span;
        }
        self.span = span;
    }

    /// For a mistake that stands at a call: where it is in the named script or text.
    pub fn inner(&self) -> Option<Span> {
        self.related.first().filter(|(_, what)| what.starts_with("in `")).map(|&(span, _)| span)
    }
}
