//! What panels evaluate to: plain data, for any front end to draw.

use bsm_content::Name;
use bsm_content::ir::{Emphasis, Format, Place};
use bsm_world::{Moment, Row};
use serde::{Deserialize, Serialize};

use crate::Explanation;

/// A row of any table.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct RowId {
    pub table: Name,
    pub row: Row,
    /// With it, a later row in the same slot is not found.
    pub born: Option<Moment>,
}

/// A load or a reload changes `born`, and leaves the row the same.
impl PartialEq for RowId {
    fn eq(&self, other: &Self) -> bool {
        (&self.table, self.row) == (&other.table, other.row)
    }
}

/// One value, with its text translated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "lowercase")]
pub enum Cell {
    Empty,
    /// In decimal.
    Number(String),
    Bool(bool),
    Date(String),
    Text(String),
    Row {
        id: RowId,
        name: String,
    },
}

/// A panel that is to be shown, before its widgets are evaluated.
#[derive(Clone, Debug, Serialize)]
pub struct Heading {
    pub key: Name,
    pub place: Place,
    pub title: String,
    pub on: RowId,
}

#[derive(Clone, Debug, Serialize)]
pub struct Panel {
    #[serde(flatten)]
    pub heading: Heading,
    pub widgets: Vec<Widget>,
    /// Why it is not whole, if it ran into a limit.
    pub fault: Option<String>,
}

/// Names one widget on one row, to ask for its tooltip or to press it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub panel: Name,
    pub widget: u32,
    /// From `root` to `this`. A map's tile has its own row as one more.
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Widget {
    pub address: Address,
    pub text: Option<String>,
    pub has_tooltip: bool,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Body {
    Row {
        children: Vec<Widget>,
    },
    Column {
        children: Vec<Widget>,
    },
    Label {
        value: Option<Cell>,
        format: Format,
        style: Emphasis,
    },
    Bar {
        value: Cell,
        format: Format,
        min: String,
        max: String,
    },
    Chart(Chart),
    Map(Box<Map>),
    List {
        headings: Vec<String>,
        /// For each member, its widgets. One that is not visible leaves a gap, so that columns line up.
        items: Vec<Vec<Option<Widget>>>,
        /// With the members that `max` left out.
        total: usize,
    },
    Button {
        enabled: bool,
        /// For `set_local`: whether `local` has those values already.
        chosen: bool,
    },
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Chart {
    /// Oldest first. The last is today.
    pub dates: Vec<String>,
    pub steps: Vec<u32>,
    pub lines: Vec<ChartLine>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChartLine {
    pub text: String,
    pub format: Format,
    /// The member that it is drawn for, if the chart has an `of`.
    pub row: Option<Row>,
    /// By date; `None` before its row was made.
    pub values: Vec<Option<String>>,
}

/// What the player chose to see of a map.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct MapChoice {
    pub layer: usize,
    /// A field or formula to color by instead.
    pub formula: Option<String>,
    /// All of the map if absent.
    pub window: Option<Area>,
}

/// In the map's own `x` and `y`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    pub left: i32,
    pub top: i32,
    pub width: u32,
    pub height: u32,
}

/// A grid of tiles, line by line. Where there are more places than tiles, a tile shows its first member.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Map {
    pub table: Name,
    pub layers: Vec<String>,
    pub whole: Area,
    pub window: Area,
    /// Places along a tile's side.
    pub scale: u32,
    pub columns: u32,
    pub rows: Vec<Option<Row>>,
    /// What each means is in the legend.
    pub shades: Vec<Option<u32>>,
    /// Empty if the map has no `border`.
    pub regions: Vec<Option<Row>>,
    /// Empty unless the tiles are few.
    pub names: Vec<String>,
    pub legend: Legend,
    /// What is wrong with the chosen formula.
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Legend {
    #[default]
    None,
    /// Shades run from 0 to 100.
    Range { low: Cell, high: Cell, format: Format },
    /// The first few of the shades in use.
    Kinds { kinds: Vec<Kind> },
}

#[derive(Clone, Debug, Serialize)]
pub struct Kind {
    pub shade: u32,
    pub value: Cell,
    /// `#rrggbb`, if the layer gives one.
    pub color: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tooltip {
    pub title: Option<String>,
    pub text: Option<String>,
    pub value: Option<Cell>,
    pub format: Format,
    pub breakdown: Explanation,
    /// The value over time.
    pub past: Option<Chart>,
    /// Why a button is disabled.
    pub refusal: Option<String>,
    pub failing: Explanation,
    pub effect: Explanation,
}
