//! Checks one file again, against what the whole check knew of the others.

use std::collections::BTreeSet;
use std::sync::Arc;

use bsm_syntax::{Op, Tree};
use itertools::Itertools;

use super::{Deed, Document, Game, Meaning, Mention, Write, noting_reader};
use crate::localization::Localization;
use crate::mods::{Kind, add_file};
use crate::patch::{self, Patched, split_key};
use crate::read::{Block, Item, Reader, Term};
use crate::{Diagnostic, FileId, Loader, Sources, Span, check};

impl Game {
    pub(super) fn list_documents(&mut self, sources: &Arc<Sources>) {
        let mut reader = self.reader(sources);
        for (owner, open) in self.mods.iter().enumerate() {
            let files = open.files.iter().map(|&(file, kind)| (file, Some(kind)));
            for (file, kind) in [(open.manifest.file, None)].into_iter().chain(files) {
                let (writes, mentions) = Default::default();
                self.documents.push(Document { file, kind, owner, writes, mentions, far_reaching: None });
            }
        }
        (0..self.documents.len())
            .for_each(|index| self.adopt(&mut reader, index, self.documents[index].file));
    }

    pub(super) fn file_mentions(&mut self, mentions: impl IntoIterator<Item = Mention>) {
        for mention in mentions {
            if let Some(&document) = self.document_of.get(&mention.span.file) {
                self.documents[document].mentions.push(mention);
            }
        }
    }

    /// What a later mod replaces is never checked, but its words are still uses of what they name.
    pub(super) fn note_overwritten(&mut self, sources: &Arc<Sources>) {
        for last in 0..self.mods.len() - 1 {
            let owners = |documents: &[(usize, usize)]| {
                documents.iter().map(|&(it, _)| self.documents[it].owner).collect_vec()
            };
            let is_patched_later =
                |owners: Vec<usize>| owners.contains(&last) && owners.last() != Some(&last);
            let patched = self.writers.iter().filter(|(_, documents)| is_patched_later(owners(documents)));
            let records: Vec<Meaning> = patched.map(|(meaning, _)| meaning.clone()).collect();
            let mut reader = self.reader(sources);
            self.check(&mut reader, &records, &[], last);
            self.file_mentions(reader.sink.notebook.take().mentions);
            self.restore(sources, &records);
        }
    }

    pub(super) fn reader(&self, sources: &Arc<Sources>) -> Reader {
        let mut reader = noting_reader(sources.clone());
        (reader.constants, reader.present) = (self.constants.clone(), self.present.clone());
        reader
    }

    /// Parses a text, and makes it the document's current version.
    pub(super) fn replace(&mut self, sources: &Arc<Sources>, document: usize, text: &str) -> Reader {
        let (mut reader, old) = (self.reader(sources), sources.file(self.documents[document].file));
        self.constants = Arc::default();
        let file = add_file(&mut reader, &old.owner, &old.path, Tree::parse(text.as_bytes()));
        self.constants = reader.constants.clone();
        self.adopt(&mut reader, document, file);
        reader
    }

    pub(super) fn adopt(&mut self, reader: &mut Reader, index: usize, file: FileId) {
        let document = &mut self.documents[index];
        let writes = document.kind.map(|kind| writes_in(reader, file, kind)).unwrap_or_default();
        for old in std::mem::replace(&mut document.writes, writes) {
            self.writers.entry(old.meaning).or_default().retain(|writer| writer.0 != index);
        }
        for (position, new) in document.writes.iter().enumerate() {
            let writers = self.writers.entry(new.meaning.clone()).or_default();
            writers.insert(writers.partition_point(|writer| writer.0 <= index), (index, position));
        }
        document.file = file;
        self.document_of.insert(file, index);
    }

    /// The declarations alone, with what needs no other file. Scripts go on being checked against the old ones.
    pub(super) fn recheck_manifest(
        &mut self,
        sources: &Arc<Sources>,
        document: usize,
        text: &str,
        loader: &Loader,
    ) -> Vec<Diagnostic> {
        self.replace(sources, document, text);
        self.documents[document].mentions.clear();
        let (mut reader, file) = (Reader::new(sources.clone()), self.documents[document].file);
        if let Ok((settings, _, declared)) = loader.declare(&mut reader) {
            check::check_plain_defaults(&mut reader, &settings.simulation, declared);
        }
        // The loader has read the text into a file of its own.
        let mut found = reader.sink.finish().diagnostics;
        found.retain(|it| sources.file(it.span.file).tree.text() == text);
        found.iter_mut().for_each(|it| it.move_to(file.at(it.span.extent)));
        found
    }

    pub(super) fn recheck(
        &mut self,
        sources: &Arc<Sources>,
        document: usize,
        text: &str,
        blamed: &[Meaning],
    ) -> Vec<Diagnostic> {
        let written =
            |game: &Self| game.documents[document].writes.iter().map(|it| it.meaning.clone()).collect_vec();
        let before = written(self);
        let mut reader = self.replace(sources, document, text);
        let changed = written(self).into_iter().chain(before).unique().collect_vec();
        let shows_values =
            |it: &&Write| matches!(it.meaning, Meaning::Record(..)) || sources.text(it.entry).contains('[');
        let reached = self.documents[document].writes.iter().filter(shows_values);
        let callers = reached
            .filter_map(|write| self.caller(sources, &write.meaning))
            .chain(blamed.to_vec())
            .collect_vec();
        self.check(&mut reader, &changed, &callers, self.mods.len());

        let (notes, file) = (reader.sink.notebook.take(), self.documents[document].file);
        self.documents[document].mentions =
            notes.mentions.into_iter().filter(|it| it.span.file == file).collect();
        self.reached_from.extend(notes.reached_from);
        reader.sink.finish().diagnostics.into_iter().filter(|it| self.concerns(document, it)).collect()
    }

    /// Defines `changed` anew and checks them and `callers`, as the mods up to the `last` leave them.
    pub(super) fn check(
        &mut self,
        reader: &mut Reader,
        changed: &[Meaning],
        callers: &[Meaning],
        last: usize,
    ) {
        let all = changed.iter().chain(callers).unique().cloned().collect_vec();
        let patched = self.redefine(reader, changed, &all, last);
        let record = |meaning: &Meaning| match meaning {
            Meaning::Record(kind, key) => Some((*kind, patched.get(*kind, key)?)),
            _ => None,
        };
        let records = all.iter().filter_map(record).sorted_by_key(|(kind, record)| (*kind, record.key.span));
        self.context.check(reader, &records.collect_vec(), |script| self.reached_from.contains_key(&script));
    }

    /// Takes back a [`Self::check`] that was only a question.
    pub(super) fn restore(&mut self, sources: &Arc<Sources>, changed: &[Meaning]) {
        self.redefine(&mut self.reader(sources), changed, changed, self.mods.len());
    }

    /// Patches with only the files that write `wanted`.
    fn redefine(
        &mut self,
        reader: &mut Reader,
        changed: &[Meaning],
        wanted: &[Meaning],
        last: usize,
    ) -> Patched {
        let writers: BTreeSet<usize> =
            wanted.iter().filter_map(|it| self.writers.get(it)).flatten().map(|it| it.0).collect();
        self.mods.iter_mut().for_each(|open| open.files.clear());
        for document in writers.into_iter().map(|it| &self.documents[it]).filter(|it| it.owner <= last) {
            self.mods[document.owner].files.extend(document.kind.map(|kind| (document.file, kind)));
        }
        let patched = patch::apply(reader, &self.context.schema, &self.context.declarations, &self.mods);
        let texts = Localization::read_again(reader, &self.mods);
        for meaning in changed {
            match meaning {
                Meaning::Record(kind, key) => {
                    self.context.redefine(reader, *kind, key, patched.get(*kind, key))
                }
                Meaning::Text(key) => self.context.library.localization.redefine(key, &texts),
                _ => {}
            }
        }
        patched
    }

    /// A record whose check reaches this named script or text.
    pub(super) fn caller(&self, sources: &Arc<Sources>, callee: &Meaning) -> Option<Meaning> {
        self.record_at(sources, *self.reached_from.get(callee)?)
    }

    pub(super) fn record_at(&self, sources: &Arc<Sources>, place: Span) -> Option<Meaning> {
        let document = &self.documents[*self.document_of.get(&place.file)?];
        let holder = |writes: &[Write]| Some(write_at(writes, place.extent.start)?.meaning.clone());
        if document.file == place.file {
            return holder(&document.writes);
        }
        holder(&writes_in(&mut self.reader(sources), place.file, document.kind?))
    }

    pub(super) fn concerns(&self, document: usize, diagnostic: &Diagnostic) -> bool {
        let mut places = diagnostic.inner().into_iter().chain([diagnostic.span]);
        places.any(|place| self.document_of.get(&place.file) == Some(&document))
    }
}

pub(super) fn write_at(writes: &[Write], offset: u32) -> Option<&Write> {
    writes[..writes.partition_point(|write| write.entry.extent.start <= offset)].last()
}

fn writes_in(reader: &mut Reader, file: FileId, kind: Kind) -> Vec<Write> {
    let was_quiet = std::mem::replace(&mut reader.quiet, true);
    let mut items = reader.raw(&Block::of_file(&reader.sources, file));
    if kind == Kind::Localization {
        let texts = |language: Item| {
            if let Term::Block(texts) = &language.value { reader.raw(texts) } else { Vec::new() }
        };
        items = items.into_iter().flat_map(texts).collect();
    }
    reader.quiet = was_quiet;
    let write = |item: Item| {
        // A word that stands alone is a record that is being typed.
        let whole =
            item.key.as_ref().or(if let Term::Word(word) = &item.value { Some(word) } else { None })?;
        let (key, meaning) = match kind {
            Kind::Localization => (whole.clone(), Meaning::Text(whole.text.clone())),
            _ => {
                let key = whole.part(split_key(&whole.text).0, &reader.sources);
                (key.clone(), Meaning::Record(kind, key.text))
            }
        };
        let deed = match item.value.is_bare("delete") && kind != Kind::Localization {
            _ if key.text != whole.text || item.op != Some(Op::Assign) => Deed::Patches,
            true => Deed::Deletes,
            false => Deed::Defines,
        };
        Some(Write { meaning, key: key.span, entry: item.span, deed })
    };
    items.into_iter().filter_map(write).collect()
}
