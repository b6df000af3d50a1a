//! What panels evaluate to, through the library.

use std::collections::{BTreeMap, BTreeSet};

use bsm::content::ir::RowName;
use bsm::interface::{Address, Body, Cell, History, Intent, Interface, Panel};
use bsm::{Engine, Game, Loader, Order, PlayerId, Simulation};
use serde_json::{Value, json};

use crate::support::{folder_of, in_repository};

const PLAYER: PlayerId = PlayerId(1);

/// The player has town `a`.
fn playing(panel: &str) -> Simulation {
    let folder = folder_of([
        (
            "project.bsm",
            "id = game version = \"1.0.0\" local = { chosen = { link = town } } limits = { iterations = 150 }
             tables = { town = { grain = fixed liege = { link = town reverse = vassal } } mill = { } }",
        ),
        ("setup/town/t.bsm", "a = { grain = 5 } b = { grain = 9 liege = a } c = { grain = 7 liege = a }"),
        ("common/actions/a.bsm", "grow = { scope = town pulse = daily effect = { add_grain = 1 } }"),
        ("common/hooks/h.bsm", "on_start = { scope = global effect = { while = { count = 100 create_mill = { } } } }"),
        (
            "common/commands/c.bsm",
            "give = { scope = town args = { to = { link = town } } allowed = { arg:to.grain < 9 } effect = { arg:to = { add_grain = 10 } } }
             gamble = { scope = town effect = { random = { chance = 50 add_grain = 1 } } }",
        ),
        ("interface/p.bsm", &format!("p = {{ scope = town panel = {{ {panel} }} }}")),
    ]);
    let game = Game::load(&Loader::new(folder.path())).unwrap_or_else(|it| panic!("{}", it.render(false)));
    let mut simulation = game.start(0, Engine::default()).unwrap();
    simulation.step(&[Order::Control(PLAYER, Some(game.content().row_name("", "town:a").unwrap()))]).unwrap();
    simulation
}

fn interface(simulation: &Simulation) -> Interface {
    Interface::new(simulation.game(), simulation.world(), PLAYER)
}

fn drawn(interface: &mut Interface) -> Panel {
    let heading = interface.headings(None).remove(0);
    interface.panel(heading, &|_| Default::default()).unwrap()
}

/// One property of each widget in the panel's first list, by member.
fn in_list(panel: &Panel, pointer: &str) -> Value {
    let Body::List { items, .. } = &panel.widgets[0].body else { panic!("{panel:?}") };
    let part = |widget| json!(widget).pointer(pointer).cloned();
    items.iter().map(|item| json!(item.iter().map(part).collect::<Vec<_>>())).collect()
}

fn address(panel: &Panel, member: usize, column: usize) -> Address {
    serde_json::from_value(in_list(panel, "/address")[member][column].clone()).unwrap()
}

#[test]
fn a_list_is_ordered_cut_and_sees_the_rows_around_it() {
    let panel = drawn(&mut interface(&playing(
        "list = { of = town order_by = grain max = 2
            label = { value = { value = grain subtract = prev.grain } }
            label = { visible = { grain > 8 } value = root.grain } }",
    )));
    assert_eq!(in_list(&panel, "/value/value"), json!([["4", "6"], ["2", null]]));
    assert!(matches!(panel.widgets[0].body, Body::List { total: 3, .. }));
}

#[test]
fn a_button_says_why_not_and_gives_its_order() {
    let mut simulation =
        playing("list = { of = vassal button = { command = { name = give args = { to = this } } } }");
    let mut interface = interface(&simulation);
    let panel = drawn(&mut interface);
    assert_eq!(in_list(&panel, "/enabled"), json!([[false], [true]]));
    let tooltip = interface.tooltip(&address(&panel, 0, 0), &Default::default()).unwrap();
    assert_eq!(tooltip.failing.to_string(), "arg:to.grain < 9: false, with 10\n");

    let Some(Intent::Order(order)) = interface.press(&address(&panel, 1, 0)).unwrap() else { panic!() };
    assert_eq!(simulation.step(&[order]).unwrap(), [Ok(())]);
    assert_eq!(simulation.view().ask("town:c", "grain").unwrap().to_string(), "19");
}

#[test]
fn set_local_reaches_only_the_interface() {
    let simulation = playing(
        "list = { of = vassal button = { set_local = { chosen = this } } label = { value = local.chosen.grain } }",
    );
    let mut interface = interface(&simulation);
    let at = address(&drawn(&mut interface), 1, 0);
    let Some(Intent::SetLocal(cells)) = interface.press(&at).unwrap() else { panic!() };
    interface.set_local("chosen", &cells["chosen"]).unwrap();
    let panel = drawn(&mut interface);
    assert_eq!(in_list(&panel, "/chosen"), json!([[false, null], [true, null]]));
    assert_eq!(in_list(&panel, "/value/value")[0][1], "8");
    assert_eq!(interface.world().checksum(), simulation.world().checksum());
    assert!(interface.set_local("chosen", &Cell::Bool(true)).is_err());
}

#[test]
fn orders_are_foreseen_up_to_the_first_that_draws() {
    let mut interface = interface(&playing("label = { value = grain }"));
    let (town, row) = interface.own_row().unwrap();
    let to_self = BTreeMap::from([("to".into(), interface.link(town, row))]);
    let give = interface.command("give", &to_self).unwrap();
    let gamble = interface.command("gamble", &BTreeMap::new()).unwrap();
    assert_eq!(interface.foresee(&[gamble.clone(), give.clone()]), 0);
    assert_eq!(interface.foresee(&[give, gamble]), 1);
    assert_eq!(json!(drawn(&mut interface).widgets[0])["value"]["value"], "16");
}

#[test]
fn a_chart_has_the_past_at_even_intervals() {
    let (mut simulation, mut history) = (playing("chart = { line = { value = grain } }"), History::default());
    for _ in 0..1000 {
        history.note(simulation.world());
        simulation.step(&[]).unwrap();
    }
    let panel = drawn(&mut interface(&simulation).remembering(history, Default::default()));
    let Body::Chart(chart) = &panel.widgets[0].body else { panic!() };
    assert_eq!(chart.steps, (1..=1001).step_by(8).collect::<Vec<_>>());
    assert_eq!(
        chart.lines[0].values,
        chart.steps.iter().map(|step| Some((5 + step).to_string())).collect::<Vec<_>>()
    );
}

#[test]
fn a_panel_ends_at_its_limits() {
    let fault = |panel| drawn(&mut interface(&playing(panel))).fault.unwrap();
    let nested =
        "list = { of = mill list = { of = mill list = { of = mill list = { of = mill row = { } } } } }";
    assert!(fault(nested).contains("5000 widgets"));
    assert!(fault("label = { value = { count_mill = { } count_mill = { } } }").contains("limits.iterations"));
}

#[test]
fn every_panel_of_the_examples_is_drawn_in_every_language() {
    let sample = ["mods/plague", "mods/spices", "examples/almanac"].map(in_repository);
    for (loader, own) in [
        (Loader::new(in_repository("sample-game")).with_mods(sample), "country:brevia"),
        (Loader::new(in_repository("examples/dynasty")), "person:aldric"),
    ] {
        let game = Game::load(&loader).unwrap();
        let (mut simulation, content) = (game.start(0, Engine::default()).unwrap(), game.content());
        let own: RowName = content.row_name("", own).unwrap();
        let mut seen = BTreeSet::new();
        for _ in 0..2 {
            for (language, table) in
                content.languages().flat_map(|it| content.schema.table_ids().map(move |table| (it, table)))
            {
                let mut interface = interface(&simulation).in_language(language);
                for heading in interface.headings(Some(&interface.id(table, 0))) {
                    let panel = interface.panel(heading, &|_| Default::default()).unwrap();
                    assert!(panel.fault.is_none() && !panel.widgets.is_empty(), "{panel:?}");
                    seen.insert(panel.heading.key);
                }
            }
            simulation.step(&[Order::Control(PLAYER, Some(own))]).unwrap();
        }
        assert_eq!(seen.len(), content.rules.panels.len());
    }
}
