//! Completion: the checker is shown a word that nothing has, and says what it would have accepted.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::likeness::Wish;
use super::recheck::write_at;
use super::{Analysis, CURSOR, Meaning, Offer, Symbol, noting_reader};

#[derive(Default)]
pub struct Completion {
    /// The bytes that an offer replaces.
    pub replaced: Range<usize>,
    /// The closest to what is typed first.
    pub offers: Vec<Offer>,
}

impl Analysis {
    /// `text` is the file as it is now, and `offset` lies on a character's edge in it.
    pub fn complete(&mut self, path: &Path, text: &str, offset: usize, most: usize) -> Completion {
        let line = text[..offset].rfind(['\r', '\n']).map_or(0, |end| end + 1);
        if bsm_syntax::comment_in(&text[line..offset]).is_some() {
            return Completion::default();
        }
        let around = |is_part: &dyn Fn(char) -> bool| {
            text[..offset].trim_end_matches(is_part).len()
                ..text.len() - text[offset..].trim_start_matches(is_part).len()
        };
        let in_word = |letter: char| !letter.is_whitespace() && !"{}=<>!?#\";,[]|()@$".contains(letter);
        let (part, word) = (around(&|letter| in_word(letter) && !".:+-".contains(letter)), around(&in_word));
        let operators = ['=', '<', '>'];
        let is_value = text[line..word.start].trim_end().ends_with(operators);
        let is_key =
            text[word.end..].trim_start_matches([' ', '\t', ')', '!', '?', '+', '-']).starts_with(operators);
        // A key such as `harvest.0001` is one name, though it looks like a path.
        for replaced in [part, word.start..word.end].into_iter().dedup() {
            // Alone, it may become a key or stay a member of a list. In a text, its bracket may be open.
            for value in [" = yes", "", "]"].into_iter().skip(usize::from(is_value || is_key)) {
                let rest = &text[word.end..];
                let closing = &rest[..rest.len() - rest.trim_start_matches(')').len()];
                let asked =
                    [&text[..replaced.start], CURSOR, closing, value, &rest[closing.len()..]].concat();
                let wish = Wish {
                    typed: text.get(replaced.start..offset).unwrap_or_default().nfc().collect(),
                    most,
                };
                let offers = self.ask(path, &asked, replaced.start as u32, &wish);
                if !offers.is_empty() {
                    let offers = offers.into_iter().unique_by(|offer| offer.word.clone());
                    return Completion { replaced, offers: wish.closest(offers, |offer| &offer.word) };
                }
            }
        }
        Completion::default()
    }

    fn ask(&mut self, path: &Path, text: &str, cursor: u32, wish: &Wish) -> Vec<Offer> {
        let found = self.document_at(path).zip(self.game.as_mut());
        let Some((document, game)) = found.filter(|(index, game)| game.documents[*index].kind.is_some())
        else {
            return self.ask_manifest(path, text);
        };
        let sources = &self.report.sources;
        let (real, owner) = (game.documents[document].file, game.documents[document].owner);
        let mut reader = game.replace(sources, document, text);
        reader.sink.notebook.write(|notes| notes.wish = wish.clone());
        let focus = write_at(&game.documents[document].writes, cursor).map(|write| write.meaning.clone());
        let changed = Vec::from_iter(focus);
        let callers = Vec::from_iter(changed.iter().filter_map(|it| game.caller(sources, it)));
        game.check(&mut reader, &changed, &callers, owner);
        game.adopt(&mut reader, document, real);
        game.restore(sources, &changed);

        let Some(own) = changed
            .first()
            .filter(|it| matches!(it, Meaning::Record(_, key) | Meaning::Text(key) if key == CURSOR))
        else {
            let notes = reader.sink.notebook.take();
            // Any name will do for a flag, so the checker has none to offer.
            let is_flag = notes.mentions.iter().any(|it| it.symbol.0 == Meaning::Flag(CURSOR.into()));
            let mentions = game.documents.iter().filter(|_| is_flag).flat_map(|document| &document.mentions);
            let flags = mentions.filter_map(|it| match &it.symbol.0 {
                Meaning::Flag(name) => Some(Offer { word: name.clone(), symbol: Some(it.symbol.clone()) }),
                _ => None,
            });
            return notes.offers.into_iter().chain(flags).collect();
        };
        // At the start of an entry: the records that a mod can patch, or the texts that others have.
        let offer = |(meaning, writers): (&Meaning, &Vec<(usize, usize)>)| {
            let first = &game.documents[writers.first()?.0];
            let word = match (meaning, own) {
                (Meaning::Record(kind, key), Meaning::Record(wanted, _))
                    if kind == wanted && first.owner < owner =>
                {
                    key
                }
                (Meaning::Text(key), Meaning::Text(_)) if writers.iter().all(|it| it.0 != document) => key,
                _ => return None,
            };
            Some(Offer { word: word.clone(), symbol: Some(Symbol(meaning.clone())) })
        };
        game.writers.iter().filter_map(offer).sorted_by(|a, b| a.word.cmp(&b.word)).collect()
    }

    /// A manifest decides how all else is read, so this loads anew, and no further than it must.
    fn ask_manifest(&self, path: &Path, text: &str) -> Vec<Offer> {
        if !path.parent().is_some_and(|folder| self.loader.paths().any(|root| root == folder)) {
            return Vec::new();
        }
        let loader = self.loader.clone().with_unsaved([(path.to_owned(), text.into())]);
        let mut reader = noting_reader(Arc::default());
        if loader.declare(&mut reader).is_ok() && reader.sink.notebook.mark().1 == 0 {
            reader = noting_reader(Arc::default());
            _ = loader.check(&mut reader);
        }
        // Symbols are of no use outside the analysis that made them.
        reader.sink.notebook.take().offers.into_iter().map(|offer| Offer { symbol: None, ..offer }).collect()
    }
}
