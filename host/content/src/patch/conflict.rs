//! Finds the records that more than one mod writes.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::mods::Kind;
use crate::read::Reader;
use crate::{Code, Diagnostic, Name, Schema, Span};

/// Two or more mods, the game aside, write one record.
#[derive(Clone, Debug, Serialize)]
pub struct Conflict {
    #[serde(rename = "type")]
    pub record_type: String,
    pub key: String,
    pub kind: ConflictKind,
    pub mods: Vec<String>,
    pub winner: Option<String>,
    #[serde(skip)]
    pub places: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ConflictKind {
    /// Something that one mod wrote is replaced or deleted by another.
    Overwrite,
    /// All of them take effect.
    Merged,
}

pub(super) struct Write {
    pub by: Name,
    pub span: Span,
    /// The mods whose work it took away; `None` for all before it.
    pub displaced: Option<Vec<Name>>,
}

#[derive(Default)]
struct Writes {
    of_game: bool,
    writes: Vec<Write>,
}

/// What mods other than the game wrote, by record.
#[derive(Default)]
pub(super) struct History(IndexMap<(Kind, Name), Writes, FxBuildHasher>);

impl History {
    pub fn add(&mut self, kind: Kind, key: &Name, of_game: bool, write: Write) {
        let record = self.0.entry((kind, key.clone())).or_default();
        record.of_game |= of_game;
        record.writes.push(write);
    }

    pub fn changes_to_game(&self, schema: &Schema, by: &str) -> Vec<String> {
        let changed = self
            .0
            .iter()
            .filter(|(_, record)| record.of_game && record.writes.iter().any(|write| write.by == by));
        changed.map(|((kind, key), _)| format!("{}:{key}", kind.name(schema))).collect()
    }

    /// Warns of each overwrite, at its winner.
    pub fn conflicts(&self, reader: &mut Reader, schema: &Schema) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for ((kind, key), Writes { writes, .. }) in &self.0 {
            let mods: Vec<&Name> = writes.iter().map(|write| &write.by).dedup().collect();
            if mods.len() < 2 {
                continue;
            }
            let losers = |write: &Write| -> Vec<&Name> {
                let earlier = mods.iter().copied().take_while(|&other| *other != write.by);
                earlier
                    .filter(|other| {
                        write.displaced.as_ref().is_none_or(|displaced| displaced.contains(other))
                    })
                    .collect()
            };
            let winner = writes.iter().rev().find(|write| !losers(write).is_empty());
            let record_type = kind.name(schema);
            if let Some(winner) = winner {
                let losers = losers(winner).iter().join("` and `");
                let message =
                    format!("`{}` overwrites what `{losers}` wrote in the {record_type} `{key}`", winner.by);
                let others = writes.iter().filter(|write| write.span != winner.span);
                let warning = Diagnostic::new(Code::Overwrite, winner.span, message);
                reader
                    .warn(others.fold(warning, |it, write| {
                        it.with(write.span, format!("written by `{}`", write.by))
                    }));
            }
            conflicts.push(Conflict {
                record_type: record_type.into(),
                key: key.to_string(),
                kind: if winner.is_some() { ConflictKind::Overwrite } else { ConflictKind::Merged },
                mods: mods.iter().map(ToString::to_string).collect(),
                winner: winner.map(|write| write.by.to_string()),
                places: writes.iter().map(|write| write.span).collect(),
            });
        }
        conflicts
    }
}
