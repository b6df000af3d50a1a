//! The translations of all mods, by language and key.

use crate::mods::{Kind, OpenMod};
use crate::read::{Block, Entry, Reader, Word};
use crate::{Code, Diagnostic, Name, NameMap, NameSet};

/// The first language is the reference.
#[derive(Debug, Default)]
pub(crate) struct Localization(NameMap<NameMap<Word>>);

impl Localization {
    pub fn read(reader: &mut Reader, declared: &NameSet, mods: &[OpenMod]) -> Self {
        let mut all = Self(declared.iter().map(|language| (language.clone(), NameMap::default())).collect());
        for (index, open) in mods.iter().enumerate() {
            for &(file, _) in open.files.iter().filter(|file| file.1 == Kind::Localization) {
                for language in reader.entries(&Block::of_file(&reader.sources, file)) {
                    if index == 0 && !declared.contains(&language.key.text) {
                        let message = format!("{} is not among the game's `languages`", language.key);
                        let stray = reader.sink.suggest(
                            Diagnostic::new(Code::StrayText, language.key.span, message),
                            &language.key.text,
                            declared,
                        );
                        reader.warn(stray);
                    }
                    all.add_all(reader, &language);
                }
            }
        }
        for (key, text) in
            all.0.values().skip(1).flatten().filter(|(key, _)| !all.reference().contains_key(*key))
        {
            let stray = Diagnostic::new(
                Code::StrayText,
                text.span,
                format!("`{key}` is not in the reference language, so nothing can use it"),
            );
            let stray = reader.sink.suggest(stray, key, all.reference().keys());
            reader.warn(stray);
        }
        all
    }

    /// Only the texts of these mods' listed files, with no look at the reference language.
    pub fn read_again(reader: &mut Reader, mods: &[OpenMod]) -> Self {
        let mut all = Self::default();
        for &(file, _) in mods.iter().flat_map(|open| &open.files).filter(|file| file.1 == Kind::Localization)
        {
            for language in reader.entries(&Block::of_file(&reader.sources, file)) {
                all.add_all(reader, &language);
            }
        }
        all
    }

    /// Takes what `fresh` has for a key, in every language.
    pub fn redefine(&mut self, key: &Name, fresh: &Self) {
        self.0.values_mut().for_each(|texts| drop(texts.swap_remove(key)));
        for (language, text) in fresh.by_language(key) {
            self.0.entry(language.clone()).or_default().insert(key.clone(), text.clone());
        }
    }

    fn add_all(&mut self, reader: &mut Reader, language: &Entry) {
        let texts = reader.open(language).map(|texts| texts.rest).unwrap_or_default();
        texts.into_iter().for_each(|text| self.add(reader, &language.key.text, text));
    }

    fn add(&mut self, reader: &mut Reader, language: &Name, entry: Entry) {
        // A key whose text is broken is still defined, so that its uses are not blamed.
        let text =
            reader.assignment(&entry).and_then(|()| reader.word(&entry.value)).map(|it| it.text.clone());
        let earlier = self
            .0
            .entry(language.clone())
            .or_default()
            .insert(entry.key.text.clone(), Word::new(text.unwrap_or_default(), entry.span));
        if let Some(earlier) =
            earlier.filter(|it| reader.sources.owner(it.span) == reader.sources.owner(entry.span))
        {
            reader.twice(&entry.key, earlier.span);
        }
    }

    pub fn languages(&self) -> impl Iterator<Item = &Name> {
        self.0.keys()
    }

    pub fn reference(&self) -> &NameMap<Word> {
        &self.0[0]
    }

    /// A missing translation falls back to the reference text.
    pub fn text(&self, language: &str, key: &str) -> Option<&Word> {
        self.0.get(language).and_then(|texts| texts.get(key)).or_else(|| self.reference().get(key))
    }

    pub fn by_language<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (&'a Name, &'a Word)> {
        self.0.iter().filter_map(move |(language, texts)| Some((language, texts.get(key)?)))
    }

    pub fn translations<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Word> {
        self.0.values().filter_map(move |texts| texts.get(key))
    }
}
