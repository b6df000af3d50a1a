//! The files of a game and its mods, and places in them.

use bsm_syntax::{Extent, Tree};
use serde::Serialize;

use crate::Name;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// A stretch of one file. Spans order by load order, then by position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub extent: Extent,
}

#[derive(Debug)]
pub struct File {
    /// The id of its mod, or what stands for one where there is none.
    pub owner: Name,
    /// Relative to its mod, with `/`.
    pub path: String,
    pub tree: Tree,
}

/// A span as people read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Location<'a> {
    #[serde(rename = "mod")]
    pub owner: &'a str,
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Location<'_> {
    /// The mod and the file.
    pub fn path(&self) -> String {
        let separator = if self.owner.is_empty() { "" } else { ": " };
        format!("{}{separator}{}", self.owner, self.file)
    }
}

impl std::fmt::Display for Location<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}:{}", self.path(), self.line, self.column)
    }
}

/// Only grows, so that a formula typed after loading has a place like any other script.
#[derive(Debug, Default)]
pub struct Sources(boxcar::Vec<File>);

impl Sources {
    pub fn add(&self, owner: impl Into<Name>, path: impl Into<String>, tree: Tree) -> FileId {
        FileId(self.0.push(File { owner: owner.into(), path: path.into(), tree }) as u32)
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.0[id.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.0.iter().map(|(_, file)| file)
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).tree.text()[span.extent.range()]
    }

    pub fn locate(&self, span: Span) -> Location<'_> {
        let file = self.file(span.file);
        let position = file.tree.position(span.extent.start);
        Location { owner: &file.owner, file: &file.path, line: position.line, column: position.column }
    }

    /// The id of the mod that wrote this.
    pub fn owner(&self, span: Span) -> &Name {
        &self.file(span.file).owner
    }
}

impl FileId {
    pub fn at(self, extent: Extent) -> Span {
        Span { file: self, extent }
    }

    /// For what is wrong with the file as a whole.
    pub fn start(self) -> Span {
        self.at(Extent::default())
    }
}
