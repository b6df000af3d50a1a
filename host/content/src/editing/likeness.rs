//! How well a name answers what is typed.

/// Lower is closer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    StartsWith,
    Contains,
    /// In order, and in any case.
    HasLetters,
}

impl Likeness {
    pub fn of(name: &str, typed: &str) -> Option<Self> {
        if name.starts_with(typed) {
            return Some(if name == typed { Self::Same } else { Self::StartsWith });
        }
        let mut letters = name.chars().flat_map(char::to_lowercase);
        let has_letters =
            typed.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted));
        has_letters.then(|| if name.contains(typed) { Self::Contains } else { Self::HasLetters })
    }
}

/// What is typed of a word, and how many offers for it are wanted.
#[derive(Clone, Default)]
pub(crate) struct Wish {
    pub typed: String,
    pub most: usize,
}

impl Wish {
    /// The closest first, and otherwise in their order. It looks no further than it must.
    pub fn closest<T>(&self, all: impl IntoIterator<Item = T>, name: impl Fn(&T) -> &str) -> Vec<T> {
        let mut by_likeness = [const { Vec::new() }; 4];
        for item in all {
            let has_enough = by_likeness[Likeness::StartsWith as usize].len() >= self.most;
            if has_enough && self.typed.is_empty() {
                break;
            }
            if (!has_enough || name(&item) == self.typed)
                && let Some(likeness) = Likeness::of(name(&item), &self.typed)
            {
                by_likeness[likeness as usize].push(item);
            }
        }
        by_likeness.into_iter().flatten().take(self.most).collect()
    }
}
