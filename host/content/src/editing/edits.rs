//! Mends the report after an edit, with no whole check.

use std::path::Path;

use bsm_syntax::Extent;

use super::{Analysis, Game, Meaning};
use crate::Diagnostic;

/// How many records are checked again because they showed a mistake in the edited file's scripts.
const MAX_BLAMED_CALLERS: usize = 32;

impl Analysis {
    /// Takes a file's new text, and mends its diagnostics. False if only a new analysis can, as for a new file.
    pub fn edit(&mut self, path: &Path, text: &str) -> bool {
        let (Some(document), Some(before)) = (self.document_at(path), self.file(path)) else { return false };
        let text = text.trim_start_matches('\u{FEFF}');
        self.find_far_reaching(path);
        if self.sources().file(before).tree.text() != text {
            self.note_edited(document);
            self.renew(document, path, text);
            self.note_edited(document);
        }
        true
    }

    /// Mends the diagnostics of those files that the edits since the last call may have changed, and names them.
    pub fn follow_edits<'p>(&mut self, files: impl Iterator<Item = &'p Path>) -> Vec<&'p Path> {
        let edited = self.game.as_mut().map(|game| std::mem::take(&mut game.edited)).unwrap_or_default();
        let follow = |path: &&Path| {
            let (Some(document), Some(game)) = (self.document_at(path), &self.game) else { return false };
            let is_others = |meaning: &Meaning| edited.get(meaning).is_some_and(|&by| by != document);
            // A word that was not understood is no mention, and may be understood now.
            let is_touched = edited.values().any(|&by| by != document)
                && (self.report.diagnostics.iter().any(|it| game.concerns(document, it))
                    || game.documents[document].mentions.iter().any(|it| is_others(&it.symbol.0)));
            let (sources, file) = (self.report.sources.clone(), game.documents[document].file);
            if is_touched && game.documents[document].kind.is_some() {
                self.renew(document, path, sources.file(file).tree.text());
            }
            is_touched
        };
        files.filter(|_| !edited.is_empty()).filter(follow).collect()
    }

    /// Sets apart the file's diagnostics that only a whole check finds. That can't be told once others are edited.
    pub(super) fn find_far_reaching(&mut self, path: &Path) -> Option<()> {
        let (document, sources) = (self.document_at(path)?, self.report.sources.clone());
        let state = Some(&self.game.as_ref()?.documents[document]).filter(|it| it.far_reaching.is_none())?;
        let file = state.file;
        let mut own =
            Vec::from_iter(self.report.diagnostics.iter().filter(|it| it.span.file == file).cloned());
        if !own.is_empty() {
            self.renew(document, path, sources.file(file).tree.text());
            let (near, now) = (&self.report.diagnostics, self.file(path)?);
            own.iter_mut().for_each(|it| it.move_to(now.at(it.span.extent)));
            own.retain(|it| !is_among(near, it));
            self.report.diagnostics.extend(own.iter().cloned());
        }
        self.game.as_mut()?.documents[document].far_reaching = Some(own);
        Some(())
    }

    fn note_edited(&mut self, document: usize) {
        if let Some(Game { documents, edited, .. }) = &mut self.game {
            edited.extend(documents[document].writes.iter().map(|write| (write.meaning.clone(), document)));
        }
    }

    fn renew(&mut self, document: usize, path: &Path, text: &str) {
        let Some(game) = &mut self.game else { return };
        let (sources, diagnostics) = (&self.report.sources, &mut self.report.diagnostics);
        let shift = Shift::between(sources.file(game.documents[document].file).tree.text(), text);
        let stale: Vec<Diagnostic> = diagnostics.extract_if(.., |it| game.concerns(document, it)).collect();
        let found = if game.documents[document].kind.is_some() {
            let calls = stale.iter().filter(|it| it.inner().is_some()).take(MAX_BLAMED_CALLERS);
            let blamed = Vec::from_iter(calls.filter_map(|it| game.record_at(sources, it.span)));
            game.recheck(sources, document, text, &blamed)
        } else {
            game.recheck_manifest(
                sources,
                document,
                text,
                &self.loader.clone().with_unsaved([(path.into(), text.into())]),
            )
        };

        let state = &mut game.documents[document];
        if let Some(kept) = &mut state.far_reaching {
            kept.retain_mut(|it| {
                let moved = shift.of(it.span.extent).map(|extent| it.move_to(state.file.at(extent)));
                moved.is_some() && !is_among(&found, it)
            });
        }
        diagnostics.extend(found.into_iter().chain(state.far_reaching.iter().flatten().cloned()));
    }
}

fn is_among(diagnostics: &[Diagnostic], wanted: &Diagnostic) -> bool {
    diagnostics.iter().any(|it| (it.span, it.code) == (wanted.span, wanted.code))
}

/// Where the text before and after an edit went.
struct Shift {
    /// What was replaced.
    old: Extent,
    new_end: u32,
}

impl Shift {
    fn between(old: &str, new: &str) -> Self {
        let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let [old_rest, new_rest] = [old, new].map(|text| text.as_bytes()[start..].iter().rev());
        let same = old_rest.zip(new_rest).take_while(|(a, b)| a == b).count();
        Self {
            old: Extent { start: start as u32, end: (old.len() - same) as u32 },
            new_end: (new.len() - same) as u32,
        }
    }

    fn is_nothing(&self) -> bool {
        self.old.start == self.old.end && self.old.end == self.new_end
    }

    fn of(&self, extent: Extent) -> Option<Extent> {
        let moved = |offset: u32| offset - self.old.end + self.new_end;
        match extent {
            _ if extent.end < self.old.start || self.is_nothing() => Some(extent),
            _ if extent.start > self.old.end => {
                Some(Extent { start: moved(extent.start), end: moved(extent.end) })
            }
            _ => None,
        }
    }
}
