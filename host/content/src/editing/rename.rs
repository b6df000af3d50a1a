//! Renaming. The checker is asked about the result, so a rename is refused before it breaks the game.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use bsm_syntax::Extent;
use itertools::Itertools;

use super::{Analysis, Meaning, Mention, Symbol};
use crate::read::Word;
use crate::{Diagnostic, FileId, Span, TableKind, is_zip};

/// How often the checker may find more words to change.
const MAX_ROUNDS: usize = 4;

impl Analysis {
    /// The name within the mentioned word, or why that can't be renamed.
    pub fn renamable(&self, mention: &Mention) -> Result<Span, String> {
        let name = self.name(&mention.symbol);
        match (&mention.symbol.0, self.schema()) {
            (Meaning::BuiltIn(_), _) => Err(format!("`{name}` is a word of the language")),
            (Meaning::Table(table), Some(schema))
                if !matches!(schema[*table].kind, TableKind::State | TableKind::Content) =>
            {
                Err(format!("`{name}` is a word of the language"))
            }
            _ => self
                .names_in(mention.span, &name)
                .next()
                .ok_or_else(|| format!("`{name}` is not written out here")),
        }
    }

    /// The places that take the new name. The analysis must have had no edit since it was made.
    pub fn rename(&self, mention: &Mention, new: &str) -> Result<Vec<Span>, String> {
        self.renamable(mention)?;
        let old = self.name(&mention.symbol);
        self.check_name(mention, new)?;
        let occurrences = self.occurrences(mention).into_iter();
        let mut places: BTreeSet<Span> = occurrences.flat_map(|span| self.names_in(span, &old)).collect();
        for _ in 0..MAX_ROUNDS {
            let edits = places.iter().map(|span| (span.file, span.extent)).into_group_map();
            let edits: BTreeMap<PathBuf, _> = edits.into_iter().map(|it| (self.path(it.0), it)).collect();
            if let Some(zip) =
                edits.keys().flat_map(|path| path.ancestors()).find(|it| is_zip(it) && it.is_file())
            {
                return Err(format!("`{old}` is also in `{}`, which can't be edited", zip.display()));
            }
            let texts = edits
                .iter()
                .map(|(path, (file, extents))| (path.clone(), self.replaced(*file, extents, new).into()));
            let after = self.loader.clone().with_unsaved(texts).analyse();
            let mut known = self.report.diagnostics.iter().map(|it| self.signature(it)).counts();
            let mut is_known = |signature| {
                known
                    .get_mut(&signature)
                    .is_some_and(|left| std::mem::replace(left, left.saturating_sub(1)) > 0)
            };
            let broken =
                after.report.diagnostics.iter().filter(|it| !is_known(after.signature(it))).collect_vec();
            let Some(first) = broken.first() else { return Ok(places.into_iter().collect()) };

            // A use that no note told of now shows as a word that names nothing.
            let missed = broken.iter().filter(|it| it.is_error()).filter_map(|it| {
                let span = it.inner().unwrap_or(it.span);
                let path = after.path(span.file);
                let extents = edits.get(&path).map_or(&[][..], |it| &it.1);
                let start =
                    offset_before(after.names_in(span, &old).next()?.extent.start, extents, new.len());
                Some(self.file(&path)?.at(Extent { start, end: start + old.len() as u32 }))
            });
            let missed = missed
                .filter(|&span| self.names_in(span, &old).next() == Some(span) && !places.contains(&span))
                .collect_vec();
            if missed.is_empty() {
                return Err(format!(
                    "that would break {}: {}",
                    after.sources().locate(first.span),
                    first.message
                ));
            }
            places.extend(missed);
        }
        Err(format!("not all uses of `{old}` can be found"))
    }

    fn check_name(&self, mention: &Mention, new: &str) -> Result<(), String> {
        let (mut reader, meaning) =
            (crate::read::Reader::new(self.report.sources.clone()), &mention.symbol.0);
        // Keys may have a suffix of digits, and localization keys any dots.
        let is_suffix = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let parts = new.split('.').enumerate().filter(|&(at, part)| at == 0 || !is_suffix(part));
        let has_dots = matches!(meaning, Meaning::Record(..) | Meaning::Text(_));
        let mut parts = if has_dots { parts.map(|it| it.1).collect() } else { vec![new] }.into_iter();
        if parts.any(|part| reader.name(&Word::new(part, mention.span)).is_err()) {
            return Err(format!("`{new}` can't be a name: use letters, digits and `_`"));
        }
        // These would merge with their namesake, which is no error to the checker.
        let namesake = match meaning {
            Meaning::Record(kind, _) => Meaning::Record(*kind, new.into()),
            Meaning::Text(_) => Meaning::Text(new.into()),
            Meaning::Flag(_) => Meaning::Flag(new.into()),
            Meaning::Constant(_) => Meaning::Constant(new.into()),
            Meaning::Variable(word, of) => {
                Meaning::Variable(format!("{}:{new}", word.split(':').next().unwrap_or_default()).into(), *of)
            }
            _ => return Ok(()),
        };
        match self.occurrences(&Mention { symbol: Symbol(namesake), ..mention.clone() }).first() {
            Some(&taken) => Err(format!("`{new}` is already in use, at {}", self.sources().locate(taken))),
            None => Ok(()),
        }
    }

    /// A name ends its word, as in `add_gold`, unless the word is quoted, a patch or an expression.
    fn names_in(&self, span: Span, name: &str) -> impl Iterator<Item = Span> + use<> {
        let text = self.sources().file(span.file).tree.text().get(span.extent.range()).unwrap_or_default();
        let is_part = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
        let is_whole =
            |&at: &usize| !text[..at].ends_with(is_part) && !text[at + name.len()..].starts_with(is_part);
        let starts = match text.trim_end_matches('"').strip_suffix(name) {
            Some(before) if !before.ends_with(char::is_alphanumeric) => vec![before.len()],
            _ => text.match_indices(name).map(|it| it.0).filter(is_whole).collect(),
        };
        let (base, length) = (span.extent.start, name.len() as u32);
        starts
            .into_iter()
            .map(move |at| span.file.at(Extent { start: base + at as u32, end: base + at as u32 + length }))
    }

    fn replaced(&self, file: FileId, extents: &[Extent], new: &str) -> String {
        let (text, mut copied) = (self.sources().file(file).tree.text(), 0);
        let kept = |extent: &Extent| {
            &text[std::mem::replace(&mut copied, extent.end as usize)..extent.start as usize]
        };
        let parts = extents.iter().map(kept).collect_vec();
        parts.into_iter().chain([&text[copied..]]).join(new)
    }

    /// What stays the same of a diagnostic through a rename.
    fn signature(&self, diagnostic: &Diagnostic) -> (crate::Code, PathBuf, u32) {
        (diagnostic.code, self.path(diagnostic.span.file), self.sources().locate(diagnostic.span).line)
    }
}

/// Where an offset lay before each of `extents` was replaced by `length` bytes.
fn offset_before(offset: u32, extents: &[Extent], length: usize) -> u32 {
    let undo = |offset: u32, it: &Extent| {
        if it.start < offset { (offset + it.end - it.start).saturating_sub(length as u32) } else { offset }
    };
    extents.iter().fold(offset, undo)
}
