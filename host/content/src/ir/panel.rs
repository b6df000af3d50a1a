//! The panels of `interface/`, checked.

use std::sync::Arc;

use serde::Serialize;

use super::{Actor, CommandId, Condition, Members, Path, Phrase, Scalar, Script, Value};
use crate::schema::id;
use crate::{FieldId, KeyId, TableId, Type};

id!(
    /// A position in [`Panel::widgets`].
    WidgetId
);

#[derive(Debug)]
pub struct Panel {
    pub actor: Actor,
    pub scope: TableId,
    pub place: Place,
    pub title: Option<Arc<Phrase>>,
    /// Read on `global`. Without it, the panel is about `global` or the player's row.
    pub on: Option<Script<Path>>,
    pub visible: Option<Script<Condition>>,
    /// All of them, at any depth.
    pub widgets: Vec<Widget>,
    pub outermost: Vec<WidgetId>,
}

/// Where a front end is asked to put a panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// A strip that is always in sight.
    Top,
    /// One of the tabs.
    Main,
    /// Beside the tabs. It is also what opens for any row of its table.
    Side,
    /// A tab while the player has no row.
    Start,
}

/// Its scripts run from the panel's row, inside the rows of the lists around it.
#[derive(Debug)]
pub struct Widget {
    /// From `root` to `this`.
    pub scopes: Vec<TableId>,
    pub text: Option<Arc<Phrase>>,
    pub tooltip: Option<Arc<Phrase>>,
    pub visible: Option<Script<Condition>>,
    pub kind: WidgetKind,
}

#[derive(Debug)]
pub enum WidgetKind {
    Row(Group),
    Column(Group),
    Label(Option<Reading>, Emphasis),
    /// With its lower and upper end.
    Bar(Reading, Box<[Script<Scalar>; 2]>),
    /// With a listing, each line is drawn for each member.
    Chart(Option<Script<Listing>>, Vec<Series>),
    Map(Box<Map>),
    List(List),
    Button(Press),
}

#[derive(Debug)]
pub struct Group {
    /// The row that its children are about, if that is another.
    pub on: Option<Script<Path>>,
    pub children: Vec<WidgetId>,
}

#[derive(Debug)]
pub struct List {
    pub listing: Script<Listing>,
    /// Makes it a table, with a column for each child.
    pub headings: Vec<Arc<Phrase>>,
    pub children: Vec<WidgetId>,
}

/// The members of a collection of the row that `owner` leads to, highest first.
#[derive(Debug)]
pub struct Listing {
    pub owner: Path,
    pub members: Members,
    pub order_by: Option<Scalar>,
    pub max: usize,
}

/// A value, and how to show it.
#[derive(Clone, Debug)]
pub struct Reading {
    pub script: Script<Value>,
    pub of: Type,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Format {
    pub decimals: Option<u8>,
    /// Show `+` before a positive number.
    pub sign: bool,
    /// Show 0.25 as 25%.
    pub percent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Emphasis {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
}

/// A chart's line, or a map's layer.
#[derive(Clone, Debug)]
pub struct Series {
    pub text: Option<Arc<Phrase>>,
    pub reading: Reading,
    /// For a value that is a row: `0xRRGGBB` by key.
    pub colors: Vec<(KeyId, u32)>,
}

/// All but its listing is read on the members.
#[derive(Debug)]
pub struct Map {
    pub listing: Script<Listing>,
    /// `x` and `y`. Without them, the members fill a square in order.
    pub position: Option<[Script<Scalar>; 2]>,
    /// A line runs between neighbors that differ in this.
    pub border: Option<Script<Path>>,
    pub layers: Vec<Series>,
    pub press: Option<Press>,
}

#[derive(Debug)]
pub enum Press {
    /// Sent by the player's row.
    Command(CommandId, Vec<Script<Value>>),
    SetLocal(Vec<(FieldId, Script<Value>)>),
    /// Takes control of a row.
    Play(Script<Path>),
}
