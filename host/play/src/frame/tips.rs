//! Tooltips, for whatever the pointer or the focus is on.

use bsm::content::Name;
use bsm::content::ir::Format;
use bsm::interface::{Address, Cell, Chart, Interface, MapChoice, RowId, Tooltip};
use serde::{Deserialize, Serialize};

use super::wording::{Line, lines};
use super::{Cells, Viewer};
use crate::Failure;
use crate::campaign::Snapshot;

#[derive(Deserialize)]
pub struct TipRequest {
    viewer: Viewer,
    subject: Subject,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Widget {
        address: Address,
        #[serde(default)]
        map: MapChoice,
    },
    Value {
        on: RowId,
        formula: String,
    },
    Command {
        name: Name,
        arguments: Cells,
    },
}

/// A [`Tooltip`] in words.
#[derive(Serialize)]
pub struct Tip {
    title: Option<String>,
    text: Option<String>,
    value: Option<Cell>,
    format: Format,
    breakdown: Vec<Line>,
    past: Option<Chart>,
    refusal: Option<String>,
    failing: Vec<Line>,
    effect: Vec<Line>,
}

impl TipRequest {
    pub fn tip(self, snapshot: &Snapshot) -> Result<Tip, Failure> {
        self.subject.tip(&mut self.viewer.interface(snapshot).0)
    }
}

impl Subject {
    pub fn tip(&self, interface: &mut Interface) -> Result<Tip, Failure> {
        let tooltip = match self {
            Self::Widget { address, map } => interface.tooltip(address, map),
            Self::Value { on, formula } => interface.value_tooltip(on, formula),
            Self::Command { name, arguments } => {
                interface.command(name, arguments).and_then(|order| interface.order_tooltip(&order))
            }
        };
        Ok(Tip::new(interface, tooltip?))
    }
}

impl Tip {
    pub fn new(interface: &mut Interface, tooltip: Tooltip) -> Self {
        let Tooltip { title, text, value, format, breakdown, past, refusal, failing, effect } = tooltip;
        let [breakdown, failing, effect] = [breakdown, failing, effect].map(|it| lines(interface, &it));
        Self { title, text, value, format, breakdown, past, refusal, failing, effect }
    }
}
