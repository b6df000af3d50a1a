//! What the page shows. It says what is in sight, and only that is evaluated and sent.

mod commands;
mod drawer;
mod events;
mod sheet;
mod table;
mod tips;
mod wording;

use std::collections::BTreeMap;

use bsm::content::ir::Place;
use bsm::content::{FieldKind, Name, TableId, Type};
use bsm::interface::{Address, Cell, Heading, Interface, MapChoice, Panel, RowId};
use serde::{Deserialize, Serialize};

pub use drawer::Drawer;
pub use tips::{Tip, TipRequest};

use crate::campaign::{Snapshot, Status};
use crate::{Failure, saves};

pub type Cells = BTreeMap<Name, Cell>;

/// What every request says of the page that sends it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Viewer {
    language: String,
    locals: Cells,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Look {
    /// The version that the page shows, if it only waits for a newer one.
    pub since: Option<u64>,
    pub drawer: bool,
    saves: bool,
    viewer: Viewer,
    /// The first, if there is no such tab.
    tab: Option<TabId>,
    opened: Option<RowId>,
    /// Whether the fields of the opened row are unfolded.
    fields: bool,
    /// By `PANEL/WIDGET`.
    maps: BTreeMap<String, MapChoice>,
    table: table::Choice,
    /// By command: the arguments that the player has filled in.
    forms: BTreeMap<Name, Cells>,
    tip: Option<tips::Subject>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "key", rename_all = "lowercase")]
enum TabId {
    Panel(Name),
    Tables,
    Commands,
}

#[derive(Serialize)]
struct Tab {
    id: TabId,
    /// The page has its own words for its own tabs.
    title: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Main {
    Panel(Panel),
    Table(table::Page),
    Commands(Vec<commands::Form>),
}

#[derive(Serialize)]
pub struct Frame {
    #[serde(flatten)]
    status: Status,
    title: String,
    date: String,
    step: u32,
    language: Name,
    languages: Vec<Name>,
    own: Option<Cell>,
    /// The row of each player in `company`.
    seats: Vec<Cell>,
    tabs: Vec<Tab>,
    tab: TabId,
    top: Vec<Panel>,
    main: Main,
    sheet: Option<sheet::Sheet>,
    side: Vec<Panel>,
    events: Vec<events::Event>,
    /// The orders for the next step.
    waiting: Vec<String>,
    tip: Option<Tip>,
    saves: Option<Vec<saves::Listed>>,
    drawer: Option<drawer::Contents>,
}

impl Viewer {
    /// With the orders that wait carried out already, as far as their outcome is sure. Says how many that are.
    pub fn interface(&self, snapshot: &Snapshot) -> (Interface, usize) {
        let mut interface = snapshot.interface(&self.language);
        for (name, cell) in &self.locals {
            // A value that a reload has left without a place is no fault.
            _ = interface.set_local(name, cell);
        }
        let foreseen = interface.foresee(&snapshot.waiting);
        (interface, foreseen)
    }
}

impl Look {
    pub fn frame(self, snapshot: Snapshot) -> Result<Frame, Failure> {
        let (mut interface, foreseen) = self.viewer.interface(&snapshot);
        let interface = &mut interface;
        let headings = interface.headings(self.opened.as_ref());
        let placed = |place| headings.iter().filter(move |it| it.place == place);
        let tabs = tabs(interface, placed(Place::Start).chain(placed(Place::Main)));
        let tab =
            self.tab.clone().filter(|id| tabs.iter().any(|tab| tab.id == *id)).unwrap_or(tabs[0].id.clone());
        let main = match &tab {
            TabId::Panel(key) if let Some(heading) = headings.iter().find(|it| it.key == *key) => {
                Main::Panel(self.panel(interface, heading)?)
            }
            TabId::Commands => Main::Commands(commands::forms(interface, &self.forms, self.opened.as_ref())),
            _ => Main::Table(self.table.page(interface)?),
        };
        let top = placed(Place::Top).map(|it| self.panel(interface, it)).collect::<Result<_, _>>()?;
        let side: Vec<Panel> =
            placed(Place::Side).map(|it| self.panel(interface, it)).collect::<Result<_, _>>()?;
        let sheet = self.opened.as_ref().and_then(|opened| {
            let has_panel = side.iter().any(|panel| panel.heading.on == *opened);
            sheet::Sheet::of(interface, opened, self.fields || !has_panel)
        });
        let (game, time) = (interface.game().clone(), interface.world().time());
        let seat = |it: &bsm_net::Player| {
            interface.world().row_of(it.id).map_or(Cell::Empty, |(table, row)| interface.link(table, row))
        };
        let seats = snapshot.status.company.iter().flat_map(|it| &it.players).map(seat).collect();
        Ok(Frame {
            seats,
            title: interface.caption(&game.content().mods[0].id),
            date: game.content().settings.calendar.civil(time.date).to_string(),
            step: time.step,
            language: interface.language().clone(),
            languages: game.content().languages().cloned().collect(),
            own: interface.own_row().map(|(table, row)| interface.link(table, row)),
            events: events::open(interface, &snapshot.waiting[foreseen..]),
            waiting: snapshot.waiting.iter().map(|order| events::order_title(interface, order)).collect(),
            tip: self.tip.as_ref().and_then(|subject| subject.tip(interface).ok()),
            saves: self.saves.then(|| saves::list(&snapshot.saves)),
            drawer: snapshot
                .drawer
                .map(|drawer| drawer.contents(&game, snapshot.status.pace.paused.then_some(&snapshot.world))),
            status: snapshot.status,
            tabs,
            tab,
            top,
            main,
            sheet,
            side,
        })
    }

    fn panel(&self, interface: &mut Interface, heading: &Heading) -> Result<Panel, Failure> {
        let choice =
            |at: &Address| self.maps.get(&format!("{}/{}", at.panel, at.widget)).cloned().unwrap_or_default();
        Ok(interface.panel(heading.clone(), &choice)?)
    }
}

fn tabs<'a>(interface: &Interface, panels: impl Iterator<Item = &'a Heading>) -> Vec<Tab> {
    let panels = panels.map(|it| Tab { id: TabId::Panel(it.key.clone()), title: Some(it.title.clone()) });
    let commands = commands::at_hand(interface).next().map(|_| TabId::Commands);
    panels.chain([TabId::Tables].into_iter().chain(commands).map(|id| Tab { id, title: None })).collect()
}

/// The tables whose rows the page offers to play: that of `local.player`, or else those that can send a
/// command or answer an event.
fn playable_tables(interface: &Interface) -> Vec<TableId> {
    let (schema, rules) = (&interface.content().schema, &interface.content().rules);
    match schema[TableId::LOCAL].fields.get("player").map(|&field| schema[field].kind) {
        Some(FieldKind::Value(Type::Link(table))) => vec![table],
        _ => {
            let asking = rules.events.values().filter(|event| !event.options.is_empty());
            let senders =
                rules.commands.values().map(|command| command.scope).filter(|&it| it != TableId::GLOBAL);
            senders.chain(asking.map(|event| event.recipient.body.table)).collect()
        }
    }
}

fn can_play(interface: &Interface, table: TableId, row: u32) -> bool {
    let world = interface.world();
    !world.is_retired(table, row)
        && world.player_of(table, row).is_none()
        && playable_tables(interface).contains(&table)
}
