//! Evaluates panels, widget by widget.

use bsm_content::ir::{self, Actor, Group, Place, Press, Series, WidgetId, WidgetKind};
use bsm_content::{TableId, TableKind};
use bsm_world::Row;

use super::{Address, Body, Heading, Interface, MapChoice, Panel, RowId, Scopes, Widget, inside};
use crate::QueryError;

/// Widgets and chart lines in one panel. A map counts as `MAP_WIDGETS`.
pub(super) const MAX_WIDGETS: u32 = 5_000;
const MAP_WIDGETS: u32 = 500;

/// What stays the same through one panel.
#[derive(Clone, Copy)]
struct Drawing<'a> {
    panel: &'a ir::Panel,
    maps: &'a dyn Fn(&Address) -> MapChoice,
}

impl Interface {
    /// The panels that are visible now, in load order. Those at the side are about the `opened` row
    /// if that is of their table.
    pub fn headings(&mut self, opened: Option<&RowId>) -> Vec<Heading> {
        let (game, opened) = (self.game.clone(), opened.and_then(|row| self.find(row).ok()));
        let heading = |panel: &ir::Panel| {
            self.begin();
            let scopes = [(panel.scope, self.subject(panel, opened)?)];
            let is_due = panel.place != Place::Start || self.own_row().is_none();
            if !is_due || panel.visible.as_ref().is_some_and(|it| !self.at(&panel.actor, &scopes).holds(it)) {
                return None;
            }
            let key = panel.actor.key.clone();
            let title = self.say(&panel.actor, &scopes, &panel.title).unwrap_or_else(|| self.caption(&key));
            Some(Heading { key, place: panel.place, title, on: self.id(panel.scope, scopes[0].1) })
        };
        game.content.rules.panels.values().filter_map(heading).collect()
    }

    fn subject(&mut self, panel: &ir::Panel, opened: Option<(TableId, Row)>) -> Option<Row> {
        match (opened, &panel.on) {
            (Some((table, row)), _) if table == panel.scope && panel.place == Place::Side => Some(row),
            (_, Some(on)) => self.at(&panel.actor, &[]).row(on),
            _ if self.content().schema[panel.scope].kind == TableKind::Global => Some(0),
            _ => self.own_row().filter(|(table, _)| *table == panel.scope).map(|(_, row)| row),
        }
    }

    /// `maps` says what the player chose to see of each map.
    pub fn panel(
        &mut self,
        heading: Heading,
        maps: &dyn Fn(&Address) -> MapChoice,
    ) -> Result<Panel, QueryError> {
        let game = self.game.clone();
        let panel = game.content.rules.panels.get(&heading.key);
        let panel = panel.ok_or_else(|| QueryError::Unknown("panel", heading.key.to_string()))?;
        let on = self.find(&heading.on)?;
        if on.0 != panel.scope {
            return Err(QueryError::WrongTable(game.content.schema[panel.scope].name.clone()));
        }
        self.begin();
        let widgets = self.widgets(Drawing { panel, maps }, &[on], &panel.outermost);
        Ok(Panel { heading, widgets: widgets.into_iter().flatten().collect(), fault: self.fault() })
    }

    fn widgets(&mut self, drawing: Drawing, scopes: Scopes, ids: &[WidgetId]) -> Vec<Option<Widget>> {
        ids.iter().map(|&id| self.widget(drawing, scopes, id)).collect()
    }

    fn widget(&mut self, drawing: Drawing, scopes: Scopes, id: WidgetId) -> Option<Widget> {
        let (actor, widget) = (&drawing.panel.actor, &drawing.panel.widgets[id.index()]);
        self.drawn += if let WidgetKind::Map(_) = widget.kind { MAP_WIDGETS } else { 1 };
        if self.is_spent() || widget.visible.as_ref().is_some_and(|it| !self.at(actor, scopes).holds(it)) {
            return None;
        }
        let rows = scopes.iter().map(|(_, row)| *row).collect();
        let address = Address { panel: actor.key.clone(), widget: id.0, rows };
        let (mut text, mut has_tooltip) = (self.say(actor, scopes, &widget.text), widget.tooltip.is_some());
        let body = match &widget.kind {
            WidgetKind::Row(group) => Body::Row { children: self.group(drawing, scopes, group)? },
            WidgetKind::Column(group) => Body::Column { children: self.group(drawing, scopes, group)? },
            WidgetKind::Label(reading, style) => {
                has_tooltip |= reading.as_ref().is_some_and(|it| it.of.is_number())
                    || !self.numbers_in(&widget.text).is_empty();
                let format = reading.as_ref().map(|it| it.format).unwrap_or_default();
                Body::Label {
                    value: reading.as_ref().map(|it| self.read(actor, scopes, it)),
                    format,
                    style: *style,
                }
            }
            WidgetKind::Bar(reading, ends) => {
                has_tooltip = true;
                let [min, max] = ends.each_ref().map(|end| self.at(actor, scopes).number(end).to_string());
                Body::Bar { value: self.read(actor, scopes, reading), format: reading.format, min, max }
            }
            WidgetKind::Chart(listing, lines) => {
                Body::Chart(self.chart(actor, scopes, listing.as_ref(), lines))
            }
            WidgetKind::Map(map) => {
                Body::Map(Box::new(self.map(actor, scopes, map, &(drawing.maps)(&address))))
            }
            WidgetKind::List(list) => {
                let ((members, total), table) =
                    (self.at(actor, scopes).list(&list.listing), list.listing.body.members.table);
                let item = |row| {
                    (!self.is_spent())
                        .then(|| self.widgets(drawing, &inside(scopes, table, row), &list.children))
                };
                let items = members.into_iter().map_while(item).collect();
                let headings = list.headings.iter().flat_map(|it| self.say(actor, scopes, &Some(it.clone())));
                Body::List { headings: headings.collect(), items, total }
            }
            WidgetKind::Button(press) => {
                has_tooltip |= matches!(press, Press::Command(..));
                let intent = self.intent(actor, scopes, press);
                text = text.or_else(|| Some(self.title_of(intent.as_ref().ok(), press)));
                let enabled = intent.as_ref().is_ok_and(|intent| self.is_possible(intent));
                Body::Button { enabled, chosen: intent.is_ok_and(|intent| self.is_done(&intent)) }
            }
        };
        Some(Widget { address, text, has_tooltip, body })
    }

    /// `None` if its `on` is empty.
    fn group(&mut self, drawing: Drawing, scopes: Scopes, group: &Group) -> Option<Vec<Widget>> {
        let scopes = match &group.on {
            Some(on) => inside(scopes, on.body.table, self.at(&drawing.panel.actor, scopes).row(on)?),
            None => scopes.to_vec(),
        };
        Some(self.widgets(drawing, &scopes, &group.children).into_iter().flatten().collect())
    }

    fn chart(
        &mut self,
        actor: &Actor,
        scopes: Scopes,
        listing: Option<&ir::Script<ir::Listing>>,
        lines: &[Series],
    ) -> super::Chart {
        let members: Vec<_> = match listing {
            Some(it) => self
                .at(actor, scopes)
                .list(it)
                .0
                .into_iter()
                .map(|row| Some((it.body.members.table, row)))
                .collect(),
            None => vec![None],
        };
        let mut chart = self.empty_chart();
        for (member, line) in itertools::iproduct!(members, lines) {
            self.drawn += 1;
            if self.is_spent() {
                break;
            }
            let scopes: Vec<_> = scopes.iter().copied().chain(member).collect();
            let text = match member {
                Some((table, row)) if line.text.is_none() => self.name(table, row),
                _ => self.series_title(actor, Some(&scopes), line),
            };
            let row = member.map(|(_, row)| row);
            chart
                .lines
                .push(super::ChartLine { row, ..self.chart_line(actor, &scopes, &line.reading, text) });
        }
        chart
    }

    /// Its `text`, if there is a row to say that on, and else the caption of its value.
    pub(super) fn series_title(&mut self, actor: &Actor, scopes: Option<Scopes>, series: &Series) -> String {
        let said = scopes.and_then(|scopes| self.say(actor, scopes, &series.text));
        said.unwrap_or_else(|| self.caption(self.content().sources.text(series.reading.script.span)))
    }
}
