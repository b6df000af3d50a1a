//! The files that the editor has open, and its way of naming places: URLs, lines, and UTF-16 units.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bsm::content::editing::{Analysis, Unsaved};
use bsm::content::{FileId, Span, is_zip};
use bsm_syntax::{Extent, Tree};
use lsp_types::{Location, Position, Range, TextDocumentContentChangeEvent, Url};
use tempfile::TempDir;

pub struct Document {
    pub url: Url,
    pub version: i32,
    pub text: Arc<str>,
}

#[derive(Default)]
pub struct Documents {
    /// By [`path_of`].
    pub open: BTreeMap<PathBuf, Document>,
    /// Holds copies of files in zips, for the editor to show.
    unpacked: OnceCell<Option<TempDir>>,
}

impl Document {
    pub fn new(url: Url, version: i32, text: &str) -> Self {
        // The parser drops a byte-order mark, and the editor counts it.
        let text =
            text.strip_prefix('\u{FEFF}').map_or_else(|| text.into(), |rest| format!(" {rest}").into());
        Self { url, version, text }
    }

    pub fn changed(&self, version: i32, changes: Vec<TextDocumentContentChangeEvent>) -> Self {
        let mut text = self.text.to_string();
        for change in changes {
            let [start, end] =
                change.range.map_or([0, text.len()], |it| [it.start, it.end].map(|it| offset(&text, it)));
            text.replace_range(start..end.max(start), &change.text);
        }
        Self::new(self.url.clone(), version, &text)
    }

    pub fn parse(&self) -> Tree {
        Tree::parse(self.text.as_bytes())
    }
}

impl Documents {
    pub fn unsaved(&self) -> Unsaved {
        self.open.iter().map(|(path, document)| (path.clone(), document.text.clone())).collect()
    }

    /// As the editor spells it, if it has the file open.
    pub fn url(&self, path: &Path) -> Option<Url> {
        self.open.get(path).map(|document| document.url.clone()).or_else(|| Url::from_file_path(path).ok())
    }

    pub fn location(&self, analysis: &Analysis, span: Span) -> Option<Location> {
        let path = analysis.path(span.file);
        let is_packed = path.ancestors().any(|it| is_zip(it) && it.is_file());
        let url = self.url(&if is_packed { self.unpack(analysis, span.file)? } else { path })?;
        Some(Location::new(url, range_in(analysis, span)))
    }

    fn unpack(&self, analysis: &Analysis, file: FileId) -> Option<PathBuf> {
        let (folder, file) =
            (self.unpacked.get_or_init(|| TempDir::new().ok()).as_ref()?, analysis.sources().file(file));
        // An id is a stranger's text, and a path in a mod never leaves it.
        let owner = file.owner.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let path = folder.path().join(owner).join(&file.path);
        std::fs::create_dir_all(path.parent()?)
            .and_then(|()| std::fs::write(&path, file.tree.text()))
            .ok()?;
        Some(path)
    }
}

/// One spelling for each file, also if it is not saved yet. A buffer that is no file goes by its URL.
pub fn path_of(url: &Url) -> PathBuf {
    url.to_file_path().map_or_else(|()| url.as_str().into(), |path| resolved(&path))
}

pub fn resolved(path: &Path) -> PathBuf {
    let through =
        |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(through).map_or_else(|| path.to_owned(), |path| path.components().collect())
}

/// A position past the end of its line, or of the text, means that end.
pub fn offset(text: &str, position: Position) -> usize {
    let mut start = 0;
    for _ in 0..position.line {
        let Some(end) = text[start..].find(['\r', '\n']) else { return text.len() };
        start += end + if text[start + end..].starts_with("\r\n") { 2 } else { 1 };
    }
    let mut units = 0;
    let ends = |letter: char| {
        units += letter.len_utf16() as u32;
        units > position.character || matches!(letter, '\r' | '\n')
    };
    text[start..].find(ends).map_or(text.len(), |length| start + length)
}

pub fn range(tree: &Tree, extent: Extent) -> Range {
    let position = |offset: u32| {
        let before = &tree.text()[tree.line_at(offset).start as usize..offset as usize];
        let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position::new(tree.position(offset).line - 1, units as u32)
    };
    Range::new(position(extent.start), position(extent.end))
}

pub fn range_in(analysis: &Analysis, span: Span) -> Range {
    range(&analysis.sources().file(span.file).tree, span.extent)
}
