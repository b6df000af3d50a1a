//! Turns localization keys into text for people. Nothing here can reach the state.

use std::sync::Arc;

use bsm_content::ir::{Phrase, Piece, Plural, Slot, Style, Value, Wording};
use bsm_content::{Content, Inserted, Name, TableId, Text, Type};
use bsm_core::Fixed;
use bsm_world::{Datum, Row, World};
use fixed_decimal::{Decimal, SignDisplay, SignedRoundingMode, UnsignedRoundingMode};
use icu_plurals::{PluralCategory, PluralRules};
use rustc_hash::FxHashMap;

use super::{Flow, Machine};

/// Texts may show each other, through fields that the checker can't foresee. Past either limit the rest
/// is cut, with an ellipsis.
const MAX_DEPTH: u32 = 8;
const MAX_PIECES: u32 = 1_000;

#[derive(Default)]
struct Speech<'a> {
    language: &'a str,
    words: String,
    depth: u32,
    pieces: u32,
}

/// Texts that have been read, so that one shown on many rows is checked once.
#[derive(Debug, Default)]
pub(crate) struct Phrases(FxHashMap<Name, Vec<Reading>>);

#[derive(Debug)]
struct Reading {
    phrase: Phrase,
    language: Name,
    pieces: Arc<[Piece]>,
}

impl Phrases {
    fn pieces(&mut self, content: &Content, phrase: &Phrase, language: &str) -> Arc<[Piece]> {
        let readings = self.0.entry(phrase.key.clone()).or_default();
        let fits = |Reading { phrase: known, language: spoken, .. }: &&Reading| {
            (&known.scopes, &known.saved, &known.arguments)
                == (&phrase.scopes, &phrase.saved, &phrase.arguments)
                && spoken == language
        };
        if let Some(known) = readings.iter().find(fits) {
            return known.pieces.clone();
        }
        let pieces: Arc<[Piece]> = content.pieces(phrase, language).into();
        readings.push(Reading { phrase: phrase.clone(), language: language.into(), pieces: pieces.clone() });
        pieces
    }
}

impl Machine<'_> {
    /// A phrase, in the scopes that it was checked for.
    pub fn say(&mut self, world: &World, phrase: &Phrase, language: &str) -> Flow<String> {
        let mut speech = Speech { language, ..Speech::default() };
        self.phrase(world, phrase, &mut speech).map(|()| speech.words)
    }

    /// A text value. One in a field speaks of the row that has the field.
    pub fn say_text(&mut self, world: &World, wording: &Wording, language: &str) -> Flow<String> {
        let mut speech = Speech { language, ..Speech::default() };
        self.wording(world, wording, &mut speech).map(|()| speech.words)
    }

    /// What a row is called.
    pub(super) fn say_row(
        &mut self,
        world: &World,
        table: TableId,
        row: Row,
        language: &str,
    ) -> Flow<String> {
        let mut speech = Speech { language, ..Speech::default() };
        self.name_of(world, table, row, &mut speech).map(|()| speech.words)
    }

    fn wording(&mut self, world: &World, wording: &Wording, speech: &mut Speech) -> Flow {
        let text = self.text(world, wording)?.unwrap_or_default();
        match wording {
            Wording::Field(path, _) if let Some(row) = self.row(world, path) => {
                self.within(path.table, row, |machine| machine.stored_text(world, &text, speech))
            }
            _ => self.stored_text(world, &text, speech),
        }
    }

    fn phrase(&mut self, world: &World, phrase: &Phrase, speech: &mut Speech) -> Flow {
        speech.depth += 1;
        for piece in self.shared.phrases.pieces(self.content, phrase, speech.language).iter() {
            speech.pieces += 1;
            if speech.depth > MAX_DEPTH || speech.pieces > MAX_PIECES {
                speech.words.push('…');
                break;
            }
            self.piece(world, piece, speech)?;
        }
        speech.depth -= 1;
        Ok(())
    }

    fn piece(&mut self, world: &World, piece: &Piece, speech: &mut Speech) -> Flow {
        match piece {
            Piece::Words(words) => speech.words += words,
            Piece::Value(Value::Scalar(scalar), of, style) => {
                let value = self.number(world, scalar)?;
                speech.words += &if of.is_number() {
                    styled(value, style, speech.language)
                } else {
                    world.show_scalar(*of, value).to_string()
                };
            }
            Piece::Value(Value::Text(wording), ..) => self.wording(world, wording, speech)?,
            Piece::Value(Value::Row(path), ..) => {
                self.row(world, path).map_or(Ok(()), |row| self.name_of(world, path.table, row, speech))?;
            }
            Piece::Varying(path, index) => {
                let (Some(row), varying) = (self.row(world, path), &self.content.rules.texts[*index]) else {
                    return Ok(());
                };
                self.within(path.table, row, |machine| {
                    machine.apart(Datum::Empty, 1, |machine| {
                        for (trigger, phrase) in &varying.cases {
                            if machine.holds(world, &trigger.body)? {
                                return machine.phrase(world, phrase, speech);
                            }
                        }
                        Ok(())
                    })
                })?;
            }
        }
        Ok(())
    }

    /// A row shows as its `name` field if it has one, else as its key.
    fn name_of(&mut self, world: &World, table: TableId, row: Row, speech: &mut Speech) -> Flow {
        let name = self.content.schema[table].fields.get("name").map(|&field| world.text(field, row));
        match name.filter(|name| !name.words.is_empty()) {
            Some(name) => self.within(table, row, |machine| machine.stored_text(world, &name, speech)),
            None => {
                speech.words += &world.label(table, row);
                Ok(())
            }
        }
    }

    fn stored_text(&mut self, world: &World, text: &Text, speech: &mut Speech) -> Flow {
        if text.inserts.is_none() {
            speech.words += &text.words;
            return Ok(());
        }
        let (arguments, values): (Vec<Slot>, Vec<Datum>) = (text.inserts().iter())
            .map(|insert| match &insert.value {
                Inserted::Scalar(of, value) => {
                    (Slot { name: insert.name.clone(), of: *of }, Datum::Scalar(*value))
                }
                Inserted::Text(text) => {
                    (Slot { name: insert.name.clone(), of: Type::Loc }, Datum::Text(text.clone()))
                }
            })
            .unzip();
        let phrase =
            Phrase { key: text.words.clone(), scopes: vec![self.this.table], saved: Vec::new(), arguments };
        self.apart(Datum::Empty, 1, |machine| {
            machine.run.arguments.pop();
            machine.run.arguments.extend(values);
            machine.phrase(world, &phrase, speech)
        })
    }
}

fn styled(value: Fixed, style: &Style, language: &str) -> String {
    let mut decimal = Decimal::from(value.raw());
    decimal.multiply_pow10(-5);
    decimal.trim_end();
    decimal.trim_start();
    if let Some(position) = style.decimals.map(|decimals| -i16::from(decimals)) {
        decimal.round_with_mode(position, SignedRoundingMode::Unsigned(UnsignedRoundingMode::HalfExpand));
        decimal.pad_end(position);
    }
    decimal.apply_sign_display(if style.sign { SignDisplay::ExceptZero } else { SignDisplay::Negative });
    if style.plurals.is_empty() {
        return decimal.to_string();
    }
    let locale = language.replace('_', "-").parse().unwrap_or(icu_locale_core::Locale::UNKNOWN);
    let category =
        match PluralRules::try_new_cardinal(locale.into()).map(|rules| rules.category_for(&decimal)) {
            Ok(PluralCategory::Zero) => Plural::Zero,
            Ok(PluralCategory::One) => Plural::One,
            Ok(PluralCategory::Two) => Plural::Two,
            Ok(PluralCategory::Few) => Plural::Few,
            Ok(PluralCategory::Many) => Plural::Many,
            Ok(PluralCategory::Other) | Err(_) => Plural::Other,
        };
    let words_for = |wanted| style.plurals.iter().find(|(plural, _)| *plural == wanted);
    words_for(category)
        .or_else(|| words_for(Plural::Other))
        .map(|(_, words)| words.clone())
        .unwrap_or_default()
}
