//! What stands outside the simulation: tests, orders from files, and text for people.

use std::sync::Arc;

use bsm_core::{Date, Fixed};

use super::{Actor, CommandId, Condition, Effect, Phrase, Rows, Script, Value};
use crate::{KeyId, Name, Span, TableId, Text, Type};

#[derive(Debug)]
pub struct ContentTest {
    pub actor: Actor,
    pub seed: u64,
    pub start_date: Date,
    /// `world = game`.
    pub from_game: bool,
    pub setup: Vec<Rows>,
    pub script: Vec<super::Node<TestStep>>,
}

#[derive(Debug)]
pub enum TestStep {
    Do(Script<Vec<Effect>>),
    Expect(Script<Condition>),
    ExpectErrors(u64),
    Steps(u64),
    /// Sent for the next step.
    Order(WrittenOrder),
    /// A new player takes control of a row.
    Player(RowName),
}

/// A row as a file or a command line names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowName {
    Key(TableId, KeyId),
    /// `"#7"`.
    Slot(TableId, u32),
}

impl RowName {
    pub fn table(self) -> TableId {
        let (Self::Key(table, _) | Self::Slot(table, _)) = self;
        table
    }
}

/// What a player sends, before its rows are looked up.
#[derive(Clone, Debug)]
pub struct WrittenOrder {
    pub by: RowName,
    pub kind: WrittenOrderKind,
    /// Absent if it comes from no file.
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum WrittenOrderKind {
    /// With a value for every argument.
    Command(CommandId, Vec<WrittenArgument>),
    /// Answers the oldest open event that offers this option.
    Choose(Name),
}

#[derive(Clone, Debug)]
pub enum WrittenArgument {
    Scalar(Fixed),
    Text(Text),
    Row(Option<RowName>),
}

/// A record of `common/texts`: the first phrase whose trigger holds.
#[derive(Debug)]
pub struct VaryingText {
    pub scope: TableId,
    pub cases: Vec<(Script<Condition>, Arc<Phrase>)>,
}

/// One part of a translation.
#[derive(Clone, Debug)]
pub enum Piece {
    Words(String),
    Value(Value, Type, Style),
    /// A varying text, by its position, on the row that the path leads to.
    Varying(super::Path, usize),
}

/// What follows `|` in `[gold|+1]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Style {
    /// Show `+` before a positive number.
    pub sign: bool,
    pub decimals: Option<u8>,
    /// `[n|one=child|other=children]` shows the words of the number's plural category instead.
    pub plurals: Vec<(Plural, String)>,
}

/// The categories of CLDR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plural {
    Zero,
    One,
    Two,
    Few,
    Many,
    Other,
}
