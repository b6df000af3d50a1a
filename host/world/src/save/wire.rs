//! Values as bytes, for saves, recordings and orders. Nothing else knows of `bincode`.
//!
//! Integers are little-endian and of fixed width, which keeps what a decoded list takes in memory close to
//! what it took in bytes. Decode text only as a [`Name`], and bytes only as `&[u8]`: for a `String`,
//! `bincode` allocates the stated length before it looks at what is there.

use std::sync::Arc;

use bincode::config::{Config, standard};
use bincode::error::DecodeError;
use bsm_content::{Insert, Inserted, Name, Text, Type};
use bsm_core::Fixed;
use serde::{Deserialize, Serialize};

/// Why bytes are not the value that they should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl From<&str> for Malformed {
    fn from(why: &str) -> Self {
        Self(why.into())
    }
}

#[inline]
pub(super) fn ensure(holds: bool, otherwise: &str) -> Result<(), Malformed> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn config() -> impl Config {
    standard().with_fixed_int_encoding()
}

/// Appends a value.
pub fn put(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    bincode::serde::encode_into_std_write(value, out, config()).expect("every list here knows its length");
}

/// Takes a value off the front.
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Malformed> {
    let (value, read) =
        bincode::serde::borrow_decode_from_slice(bytes, config()).map_err(|error| match error {
            DecodeError::UnexpectedEnd { .. } => Malformed::from("it ends too soon"),
            DecodeError::Utf8 { .. } => "a text is not UTF-8".into(),
            DecodeError::OtherString(why) => Malformed(why),
            _ => "it holds a value of no known kind".into(),
        })?;
    *bytes = &bytes[read..];
    Ok(value)
}

/// Decodes a value that is all of the bytes.
pub fn whole<'a, T: Deserialize<'a>>(mut bytes: &'a [u8]) -> Result<T, Malformed> {
    let value = take(&mut bytes)?;
    ensure(bytes.is_empty(), "it goes on past its end").map(|()| value)
}

/// A [`Text`], for use in a type that derives its encoding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "FlatText", try_from = "FlatText")]
pub struct WireText(pub Text);

/// The inserts are one list, each followed by its own, so that no nesting can exhaust the decoder's stack.
#[derive(Serialize, Deserialize)]
struct FlatText {
    words: Name,
    inserts: Option<Vec<(Name, Part)>>,
}

#[derive(Serialize, Deserialize)]
enum Part {
    Fixed(i64),
    Int(i64),
    Bool(i64),
    Date(i64),
    Plain(Name),
    /// With how many inserts of its own follow.
    Key(Name, u32),
}

impl From<WireText> for FlatText {
    fn from(WireText(text): WireText) -> Self {
        let inserts = text.inserts.as_ref().map(|inserts| {
            let mut parts = Vec::new();
            flatten(inserts, &mut parts);
            parts
        });
        Self { words: text.words, inserts }
    }
}

fn flatten(inserts: &[Insert], parts: &mut Vec<(Name, Part)>) {
    for Insert { name, value } in inserts {
        let part = match value {
            Inserted::Scalar(Type::Int, value) => Part::Int(value.raw()),
            Inserted::Scalar(Type::Bool, value) => Part::Bool(value.raw()),
            Inserted::Scalar(Type::Date, value) => Part::Date(value.raw()),
            Inserted::Scalar(_, value) => Part::Fixed(value.raw()),
            Inserted::Text(Text { words, inserts: None }) => Part::Plain(words.clone()),
            Inserted::Text(text) => Part::Key(text.words.clone(), text.inserts().len() as u32),
        };
        parts.push((name.clone(), part));
        if let Inserted::Text(text) = value {
            flatten(text.inserts(), parts);
        }
    }
}

impl TryFrom<FlatText> for WireText {
    type Error = Malformed;

    fn try_from(FlatText { words, inserts }: FlatText) -> Result<Self, Malformed> {
        let Some(parts) = inserts else { return Ok(Self(Text::plain(words))) };
        let too_long = "a composed text is too long";
        ensure(parts.len() as u64 <= Text::MAX_COMPOSED_CELLS, too_long)?;
        let (mut parts, mut inserts) = (parts.into_iter(), Vec::new());
        while parts.len() > 0 {
            inserts.push(next_insert(&mut parts)?);
        }
        let text = Text { words, inserts: Some(Arc::new(inserts)) };
        ensure(text.inserts().is_empty() || text.cells() <= Text::MAX_COMPOSED_CELLS, too_long)?;
        Ok(Self(text))
    }
}

fn next_insert(parts: &mut std::vec::IntoIter<(Name, Part)>) -> Result<Insert, Malformed> {
    let (name, part) = parts.next().ok_or("a composed text lacks an insert")?;
    let scalar = |of, raw| Inserted::Scalar(of, Fixed::from_raw(raw));
    let value = match part {
        Part::Fixed(raw) => scalar(Type::Fixed, raw),
        Part::Int(raw) => scalar(Type::Int, raw),
        Part::Bool(raw) => scalar(Type::Bool, raw),
        Part::Date(raw) => scalar(Type::Date, raw),
        Part::Plain(words) => Inserted::Text(Text::plain(words)),
        Part::Key(words, count) => {
            let inserts = (0..count).map(|_| next_insert(parts)).collect::<Result<_, _>>()?;
            Inserted::Text(Text { words, inserts: Some(Arc::new(inserts)) })
        }
    };
    Ok(Insert { name, value })
}
