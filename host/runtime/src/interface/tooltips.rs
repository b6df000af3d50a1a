//! Tooltips. They are worked out only when they are asked for.

use std::sync::Arc;

use bsm_content::ir::{Actor, Phrase, Piece, Reading, Script, Value, WidgetKind};
use bsm_script::{Finding, Line};
use bsm_world::Datum;

use super::{Address, Intent, Interface, MapChoice, RowId, Scopes, Tooltip};
use crate::{Explanation, Order, QueryError, Refusal};

impl Interface {
    /// `map` matters only for a tile of a map.
    pub fn tooltip(&mut self, address: &Address, map: &MapChoice) -> Result<Tooltip, QueryError> {
        let game = self.game.clone();
        let (actor, widget, scopes) = self.locate(&game, address)?;
        let (own, tile) = scopes.split_at(widget.scopes.len());
        let mut tooltip = match (&widget.kind, tile) {
            (WidgetKind::Label(Some(reading), _) | WidgetKind::Bar(reading, _), _) => {
                Tooltip { title: self.say(actor, own, &widget.text), ..self.breakdown(actor, own, reading) }
            }
            (WidgetKind::Label(None, _), _) => self.breakdown_of_text(actor, own, &widget.text),
            (WidgetKind::Map(drawn), &[(table, row)]) => {
                let reading = self.layer(drawn, map).0.reading;
                Tooltip { title: Some(self.name(table, row)), ..self.breakdown(actor, &scopes, &reading) }
            }
            (WidgetKind::Button(press), _) => match self.intent(actor, own, press) {
                Ok(Intent::Order(order)) => self.order_tooltip(&order)?,
                Ok(Intent::SetLocal(_)) => Tooltip::default(),
                Err(_) => {
                    Tooltip { refusal: Some("you play no row that can do this".into()), ..Tooltip::default() }
                }
            },
            _ => Tooltip::default(),
        };
        tooltip.text = self.say(actor, own, &widget.tooltip).or(tooltip.text);
        Ok(tooltip)
    }

    /// The breakdown and the past of any field or formula.
    pub fn value_tooltip(&mut self, on: &RowId, formula: &str) -> Result<Tooltip, QueryError> {
        let on = self.find(on)?;
        let reading = self.formula(on.0, formula)?;
        self.begin();
        let tooltip = self.breakdown(&self.asker(), &[on], &reading);
        Ok(Tooltip { title: Some(self.caption(formula)), refusal: self.fault(), ..tooltip })
    }

    /// What is in a command's way, and what it would do.
    pub fn order_tooltip(&mut self, order: &Order) -> Result<Tooltip, QueryError> {
        let ([title, text], refusal) = (self.describe(order), self.refusal(order));
        let [allowed, effect] = match (order, refusal) {
            (Order::Send(order), None | Some(Refusal::NotAllowed)) => self.view().explain_command(order)?,
            _ => Default::default(),
        };
        let failing = if refusal.is_some() { allowed.failing() } else { Explanation::default() };
        let refusal = refusal.filter(|_| failing.0.is_empty()).map(|it| it.to_string());
        Ok(Tooltip { title, text, refusal, failing, effect, ..Tooltip::default() })
    }

    fn breakdown(&mut self, actor: &Actor, scopes: Scopes, reading: &Reading) -> Tooltip {
        let language = self.language.clone();
        let lines = self.at(actor, scopes).explain(&reading.script, &language);
        let past = reading.of.is_number().then(|| {
            let mut chart = self.empty_chart();
            chart.lines.push(self.chart_line(actor, scopes, reading, String::new()));
            chart
        });
        let (value, breakdown) =
            (self.read(actor, scopes, reading), Explanation::new(&self.content().sources, lines));
        Tooltip { value: Some(value), format: reading.format, breakdown, past, ..Tooltip::default() }
    }

    /// A line for each number that a text shows, with its steps inside.
    fn breakdown_of_text(&mut self, actor: &Actor, scopes: Scopes, text: &Option<Arc<Phrase>>) -> Tooltip {
        let language = self.language.clone();
        let numbers = self.numbers_in(text);
        let line = |body| {
            let script = Script { body, scope: scopes[0].0, span: actor.span, weight: 1 };
            let Datum::Scalar(after) = self.at(actor, scopes).datum(&script) else { return None };
            let (inner, finding) = (
                self.at(actor, scopes).explain(&script, &language),
                Finding::Step { before: Default::default(), after },
            );
            Some(Line { span: actor.span, text: Some(String::new()), finding, inner })
        };
        let lines = numbers.into_iter().filter_map(line).collect();
        Tooltip { breakdown: Explanation::new(&self.content().sources, lines), ..Tooltip::default() }
    }

    pub(super) fn numbers_in(&self, text: &Option<Arc<Phrase>>) -> Vec<Value> {
        let pieces = text.iter().flat_map(|text| self.content().pieces(text, &self.language));
        let number = |piece| match piece {
            Piece::Value(value, of, style) if of.is_number() && style.plurals.is_empty() => Some(value),
            _ => None,
        };
        pieces.filter_map(number).collect()
    }
}
