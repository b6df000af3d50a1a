//! The modder's console: a formula, a condition or a what-if on any row.

use bsm::content::Form;
use bsm::content::ir::RowName;
use bsm::interface::{Cell, RowId, Tooltip};
use bsm::{Explanation, Reason, Shown, Verdict};
use serde::Deserialize;

use crate::Failure;
use crate::campaign::Snapshot;
use crate::frame::{Tip, Viewer};

#[derive(Deserialize)]
pub struct Question {
    viewer: Viewer,
    on: RowId,
    kind: Kind,
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Formula,
    Condition,
    WhatIf,
}

impl Question {
    pub fn answer(self, snapshot: &Snapshot) -> Result<Tip, Failure> {
        let (mut interface, _) = self.viewer.interface(snapshot);
        let (table, row) = interface.find(&self.on)?;
        let on = RowName::Slot(table, row);
        let tooltip = match self.kind {
            Kind::Formula => Tooltip { title: None, ..interface.value_tooltip(&self.on, &self.text)? },
            Kind::Condition => {
                let condition =
                    interface.content().compile(Form::Condition, table, "condition", &self.text)?;
                let holds = interface.view().evaluate(on, &condition)? == Shown::Bool(true);
                let breakdown = interface.view().explain(on, &condition)?;
                Tooltip { value: Some(Cell::Bool(holds)), breakdown, ..Tooltip::default() }
            }
            Kind::WhatIf => {
                let effect = interface.content().compile(Form::Effect, table, "effect", &self.text)?;
                let verdict = Verdict::Effect { changes: interface.view().what_if(on, &effect)? };
                let (text, place, inner) = Default::default();
                let all = Reason { text, is_quoted: true, place, verdict, inner };
                Tooltip { effect: Explanation(vec![all]), ..Tooltip::default() }
            }
        };
        Ok(Tip::new(&mut interface, tooltip))
    }
}
