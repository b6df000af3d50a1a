//! Values on their way to a front end and back.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use bsm_content::ir::{Actor, Format, Phrase, Piece, Reading, Value, Wording};
use bsm_content::{FieldKind, Name, Report, TableId, Text, Type};
use bsm_core::Fixed;
use bsm_world::{Datum, Row};

use super::{Cell, Interface, RowId, Scopes};
use crate::simulation::write_local;
use crate::{Game, QueryError, Refusal};

const MAX_FORMULAS: usize = 1_000;

/// Formulas that a player typed, or that stand for a field, each compiled once. It belongs to one [`Game`],
/// and a clone shares it.
#[derive(Clone, Debug, Default)]
pub struct Formulas(Arc<Mutex<BTreeMap<(TableId, String), Compiled>>>);

type Compiled = Result<Reading, Report>;

impl Formulas {
    fn compile(&self, game: &Game, table: TableId, text: &str) -> Compiled {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MAX_FORMULAS {
            known.clear();
        }
        let compile = || {
            let (script, of) = game.content.compile_value(table, "formula", text)?;
            Ok(Reading { script, of, format: Format::default() })
        };
        known.entry((table, text.into())).or_insert_with(compile).clone()
    }
}

impl Interface {
    /// A field, a path or a formula, on rows of `table`.
    pub fn formula(&self, table: TableId, text: &str) -> Compiled {
        self.formulas.compile(&self.game, table, text)
    }

    /// What [`Self::formula`] gave, on each of some rows that exist. It stops early at the limit of work.
    pub fn data(&mut self, reading: &Reading, rows: impl IntoIterator<Item = Row>) -> Vec<Datum> {
        self.begin();
        let (actor, table) = (self.asker(), reading.script.scope);
        let datum = |row| (!self.is_spent()).then(|| self.at(&actor, &[(table, row)]).datum(&reading.script));
        rows.into_iter().map_while(datum).collect()
    }

    /// The same on one row, ready to show.
    pub fn value(&mut self, reading: &Reading, row: Row) -> Cell {
        self.read(&self.asker(), &[(reading.script.scope, row)], reading)
    }

    /// A row shows as its `name` field if it has one, else as its key.
    pub fn name(&mut self, table: TableId, row: Row) -> String {
        let (actor, language) = (self.asker(), self.language.clone());
        self.at(&actor, &[]).say_row(table, row, &language)
    }

    /// What a table, field, script or modifier is called: the text whose key is its name, or else that name
    /// as words.
    pub fn caption(&self, name: &str) -> String {
        let phrase = Phrase {
            key: name.into(),
            scopes: vec![TableId::GLOBAL],
            saved: Vec::new(),
            arguments: Vec::new(),
        };
        match &self.content().pieces(&phrase, &self.language)[..] {
            [Piece::Words(words)] if words != name && !words.contains('[') => words.clone(),
            _ => {
                let mut letters = name.chars().map(|letter| if letter == '_' { ' ' } else { letter });
                letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
            }
        }
    }

    pub fn id(&self, table: TableId, row: Row) -> RowId {
        RowId {
            table: self.content().schema[table].name.clone(),
            row,
            born: Some(self.world.birth(table, row)),
        }
    }

    pub fn find(&self, id: &RowId) -> Result<(TableId, Row), QueryError> {
        let is_there = |&table: &TableId| {
            self.world.exists(table, id.row)
                && id.born.is_none_or(|born| self.world.birth(table, id.row) <= born)
        };
        let table = self.content().schema.table(&id.table).filter(is_there);
        table.map(|table| (table, id.row)).ok_or(QueryError::NoRow)
    }

    pub fn link(&mut self, table: TableId, row: Row) -> Cell {
        Cell::Row { id: self.id(table, row), name: self.name(table, row) }
    }

    pub fn cell(&mut self, datum: Datum, of: Type) -> Cell {
        match (datum, of) {
            (Datum::Empty, _) => Cell::Empty,
            (Datum::Scalar(value), Type::Bool) => Cell::Bool(value != Fixed::ZERO),
            (Datum::Scalar(value), Type::Date) => Cell::Date(self.world.show_scalar(of, value).to_string()),
            (Datum::Scalar(value), _) => Cell::Number(value.to_string()),
            (Datum::Text(text), _) => {
                let (actor, language) = (self.asker(), self.language.clone());
                Cell::Text(self.at(&actor, &[]).say_text(&Wording::Literal(text), &language))
            }
            (Datum::Row(it), _) => self.world.resolve(it).map_or(Cell::Empty, |row| self.link(it.table, row)),
        }
    }

    /// Writes a field of `local`, in this interface alone.
    pub fn set_local(&mut self, name: &str, cell: &Cell) -> Result<(), QueryError> {
        let unknown = || QueryError::Unknown("field of `local`", name.into());
        let (_, _, of) = self.local_fields().find(|(known, ..)| *known == name).ok_or_else(unknown)?;
        let datum = self.datum(cell, of)?;
        write_local(&mut self.world, name, datum).then_some(()).ok_or_else(unknown)
    }

    pub fn locals(&mut self) -> BTreeMap<Name, Cell> {
        let types: Vec<Type> = self.local_fields().map(|(.., of)| of).collect();
        self.local_data()
            .into_iter()
            .zip(types)
            .map(|((name, datum), of)| (name, self.cell(datum, of)))
            .collect()
    }

    pub(super) fn local_data(&self) -> Vec<(Name, Datum)> {
        let world = &self.world;
        let datum = |field, of| match of {
            Type::Link(table) => {
                world.link(field, 0).map_or(Datum::Empty, |row| Datum::Row(world.handle(table, row)))
            }
            Type::Text | Type::Loc => Datum::Text(world.text(field, 0)),
            _ => Datum::Scalar(world.scalar(field, 0)),
        };
        self.local_fields().map(|(name, field, of)| (name.clone(), datum(field, of))).collect()
    }

    fn local_fields(&self) -> impl Iterator<Item = (&Name, bsm_content::FieldId, Type)> {
        let schema = &self.content().schema;
        schema[TableId::LOCAL].fields.iter().filter_map(|(name, &field)| match schema[field].kind {
            FieldKind::Value(of) => Some((name, field, of)),
            _ => None,
        })
    }

    pub(super) fn read(&mut self, actor: &Actor, scopes: Scopes, reading: &Reading) -> Cell {
        let language = self.language.clone();
        if let Value::Text(wording) = &reading.script.body {
            return Cell::Text(self.at(actor, scopes).say_text(wording, &language));
        }
        let datum = self.at(actor, scopes).datum(&reading.script);
        self.cell(datum, reading.of)
    }

    /// A cell may come from anywhere, so it is held to its type here.
    pub(super) fn datum(&self, cell: &Cell, of: Type) -> Result<Datum, QueryError> {
        let datum = match (cell, of) {
            (Cell::Empty, _) => Some(Datum::Empty),
            (Cell::Number(text), Type::Fixed | Type::Int) => {
                Fixed::parse_literal(text.trim()).ok().map(|it| Datum::Scalar(it.value))
            }
            (Cell::Bool(yes), Type::Bool) => Some(Datum::Scalar((*yes).into())),
            (Cell::Date(text), Type::Date) => {
                self.content().settings.calendar.parse(text.trim()).ok().map(|it| Datum::Scalar(it.into()))
            }
            (Cell::Text(text), Type::Text | Type::Loc) => Some(Datum::Text(Text::plain(text))),
            (Cell::Row { id, .. }, Type::Link(linked)) => match self.find(id)? {
                (table, row) if table == linked => Some(Datum::Row(self.world.handle(table, row))),
                _ => None,
            },
            _ => None,
        };
        datum.ok_or(Refusal::Malformed.into())
    }
}
