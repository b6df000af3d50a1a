//! What the checker writes down for an editor as it goes. An ordinary load takes no notes.

use std::cell::RefCell;
use std::path::PathBuf;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::likeness::Wish;
use crate::mods::Kind;
use crate::read::{Reader, Word};
use crate::{FieldId, Name, Span, TableId, Type};

/// Put for the word under the cursor. Nothing has this name, so the checker says what it would accept.
pub(crate) const CURSOR: &str = "\u{E000}";

/// What a word stands for. It has a meaning only to the analysis that gave it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub(crate) Meaning);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    Table(TableId),
    Field(FieldId),
    Reverse(FieldId),
    Record(Kind, Name),
    /// A localization key.
    Text(Name),
    Flag(Name),
    /// Without its `@`. It holds in one file.
    Constant(Name),
    /// `scope:name` or `arg:name`. It holds in one record.
    Variable(Name, Type),
    BuiltIn(Name),
}

/// A word that the checker understood.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    pub span: Span,
    pub symbol: Symbol,
    /// The table that it was read on.
    pub scope: Option<TableId>,
}

/// A word that may stand at the cursor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Offer {
    pub word: Name,
    pub symbol: Option<Symbol>,
}

#[derive(Default)]
pub(crate) struct Notes {
    pub mentions: IndexSet<Mention, FxBuildHasher>,
    pub offers: Vec<Offer>,
    pub wish: Wish,
    /// For each named script and text, a place in a record whose check reaches it.
    pub reached_from: FxHashMap<Meaning, Span>,
    /// Where each mod lies, by the owner of its files.
    pub roots: FxHashMap<Name, PathBuf>,
}

/// Notes are taken even where the checker only looks.
#[derive(Default)]
pub(crate) struct Notebook(Option<RefCell<Notes>>);

impl Notebook {
    pub fn open() -> Self {
        Self(Some(RefCell::default()))
    }

    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn write(&self, write: impl FnOnce(&mut Notes)) {
        if let Some(notes) = &self.0 {
            write(&mut notes.borrow_mut());
        }
    }

    pub fn take(&self) -> Notes {
        self.0.as_ref().map(RefCell::take).unwrap_or_default()
    }

    /// A point that [`Self::forget_since`] can go back to.
    pub fn mark(&self) -> (usize, usize) {
        self.0.as_ref().map(RefCell::borrow).map_or((0, 0), |it| (it.mentions.len(), it.offers.len()))
    }

    pub fn forget_since(&self, (mentions, offers): (usize, usize)) {
        self.write(|notes| {
            notes.mentions.truncate(mentions);
            notes.offers.truncate(offers);
        });
    }

    /// What comes before the cursor in `word`, if that holds the cursor.
    pub fn before_cursor<'w>(&self, word: &'w str) -> Option<&'w str> {
        self.0.as_ref().and(word.strip_suffix(CURSOR))
    }

    /// Offers `words` if one of `written` is the cursor.
    #[inline]
    pub fn offer_at<'w, const N: usize>(
        &self,
        written: impl IntoIterator<Item = &'w Word>,
        words: [&str; N],
    ) {
        if self.is_open() && written.into_iter().any(|word| word.text == CURSOR) {
            self.offer("", words);
        }
    }

    pub fn offer<S: AsRef<str>>(&self, typed: &str, words: impl IntoIterator<Item = S>) {
        let offer = |word: S| Some(Offer { word: word.as_ref().strip_prefix(typed)?.into(), symbol: None });
        self.write(|notes| notes.offers.extend(words.into_iter().filter_map(offer)));
    }
}

impl Reader {
    #[inline]
    pub fn note(&self, word: &Word, scope: Option<TableId>, meaning: impl FnOnce() -> Meaning) {
        self.sink.notebook.write(|notes| {
            let meaning = meaning();
            if matches!(meaning, Meaning::Record(Kind::Script(_), _) | Meaning::Text(_)) {
                let site = self.calls.first().map_or(word.span, |call| call.site);
                notes.reached_from.entry(meaning.clone()).or_insert(site);
            }
            notes.mentions.insert(Mention { span: word.span, symbol: Symbol(meaning), scope });
        });
    }
}
