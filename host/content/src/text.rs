//! Text as the simulation holds it: never translated, so that peers in different languages agree.

use std::sync::Arc;

use bsm_core::Fixed;

use crate::{Name, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    /// The text itself, or a localization key.
    pub words: Name,
    /// Present if `words` is a key: the values that its translation shows as `[arg:name]`.
    pub inserts: Option<Arc<Vec<Insert>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub name: Name,
    pub value: Inserted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Inserted {
    Scalar(Type, Fixed),
    Text(Text),
}

impl Text {
    /// The most cells that one composed text may count.
    pub const MAX_COMPOSED_CELLS: u64 = 256;

    pub fn plain(words: impl Into<Name>) -> Self {
        Self { words: words.into(), inserts: None }
    }

    pub fn key(key: impl Into<Name>) -> Self {
        let words: Name = key.into();
        Self { inserts: (!words.is_empty()).then(Arc::default), words }
    }

    pub fn inserts(&self) -> &[Insert] {
        self.inserts.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Equality as scripts see it: a `loc` is its key.
    pub fn reads_as(&self, other: &Self) -> bool {
        self.words == other.words && self.inserts() == other.inserts()
    }

    /// What it counts toward `limits.cells`: one for every 8 bytes begun, and one for each insert.
    pub fn cells(&self) -> u64 {
        let inserted = self.inserts().iter().map(|insert| match &insert.value {
            Inserted::Scalar(..) => 1,
            Inserted::Text(text) => 1 + text.cells(),
        });
        self.words.len().div_ceil(8) as u64 + inserted.sum::<u64>()
    }
}
