//! The three contexts and a player's orders, as a game that embeds the library uses them.

use bsm::content::{Code, Form};
use bsm::world::Datum;
use bsm::{Engine, Fixed, Game, Loader, Order, PlayerId, QueryError, Refusal, Simulation, Verdict};

use crate::support::folder_of;

const FILES: [(&str, &str); 6] = [
    (
        "project.bsm",
        r#"id = base  version = "1.0.0"  languages = { en tr }  limits = { while_turns = 3 }
        tables = { country = { gold = fixed luck = fixed } }  local = { zoom = int }"#,
    ),
    ("setup/country/c.bsm", "a = { gold = 10 }  b = { }"),
    (
        "common/commands/c.bsm",
        "spend = { scope = country args = { n = fixed } allowed = { gold >= arg:n }
            effect = { subtract_gold = arg:n trigger_event = thanks } }
        gamble = { scope = country effect = { random = { name = x min = 0 max = 1000000 } set_luck = scope:x } }",
    ),
    (
        "events/e.bsm",
        "thanks = { scope = country title = left option = { name = take effect = { add_gold = 1 } } }",
    ),
    ("interface/i.bsm", "zoomed = { scope = country formula = { value = gold multiply = local.zoom } }"),
    ("localization/all.bsm", r#"en = { left = "[gold] left" take = "Take" }  tr = { left = "[gold] kaldı" }"#),
];

fn start() -> Simulation {
    Game::load(&Loader::new(folder_of(FILES).path())).unwrap().start(1, Engine::default()).unwrap()
}

fn order(simulation: &Simulation, text: &str) -> Order {
    Order::Send(simulation.game().content().order("order", text).unwrap())
}

fn ask(simulation: &Simulation, formula: &str) -> String {
    simulation.view().ask("country:a", formula).unwrap().to_string()
}

#[test]
fn a_player_sends_a_command_and_answers_its_event() {
    let mut simulation = start();
    let a = simulation.game().content().row_name("row", "a").unwrap();
    let spend = order(&simulation, "name = spend by = a args = { n = 6 }");
    let [first, second] = [1, 2].map(|player| Order::Control(PlayerId(player), Some(a)));
    let outcomes = simulation.step(&[spend.clone(), spend, first, second]).unwrap();
    assert_eq!(outcomes, [Ok(()), Err(Refusal::NotAllowed), Ok(()), Err(Refusal::Taken)]);

    let open = simulation.view().in_language("tr").unwrap().open_events(a).unwrap();
    assert_eq!((open.len(), open[0].title.as_deref()), (1, Some("4 kaldı")));
    assert_eq!(open[0].options[0].text, "Take");

    let answer = order(&simulation, "by = a option = take");
    assert_eq!(simulation.step(&[answer.clone(), answer]).unwrap(), [Ok(()), Err(Refusal::NotOffered)]);
    assert_eq!(ask(&simulation, "gold"), "5");
}

#[test]
fn local_state_is_read_by_the_interface_and_is_no_part_of_the_checksum() {
    let mut simulation = start();
    let (a, before) =
        (simulation.game().content().row_name("row", "a").unwrap(), simulation.world().checksum());
    assert!(simulation.set_local("zoom", Datum::Scalar(Fixed::from_int(3))));
    assert_eq!(simulation.view().interface(a, "zoomed").unwrap().to_string(), "30");
    assert_eq!(simulation.world().checksum(), before);

    let refused =
        simulation.game().content().compile(Form::Effect, a.table(), "effect", "add_gold = local.zoom");
    assert_eq!(refused.unwrap_err().diagnostics[0].code, Code::WrongContext);
}

#[test]
fn a_what_if_changes_nothing_and_foretells_no_draw() {
    let mut real = start();
    let gamble = real.game().content().order("order", "name = gamble by = a").unwrap();
    real.step(&[Order::Send(gamble.clone())]).unwrap();

    // On the same step and row, so that only the stream differs.
    let mut idle = start();
    idle.step(&[]).unwrap();
    let before = idle.world().checksum();
    let changes = idle.view().what_if_order(&gamble).unwrap();
    assert_eq!((changes.len(), changes[0].field.as_str()), (1, "luck"));
    assert_ne!(changes[0].to.to_string(), ask(&real, "luck"));
    assert_eq!((idle.world().checksum(), ask(&idle, "luck")), (before, "0".into()));
}

#[test]
fn a_refused_command_is_explained() {
    let simulation = start();
    let spend = simulation.game().content().order("order", "name = spend by = a args = { n = 11 }").unwrap();
    let [allowed, _] = simulation.view().explain_command(&spend).unwrap();
    assert!(matches!(allowed.0[0].verdict, Verdict::Condition { holds: false, .. }));
    assert_eq!(allowed.failing().to_string(), "gold >= arg:n: false, with 10 and 11\n");
}

#[test]
fn a_question_past_a_limit_fails_unless_the_view_forgives() {
    let simulation = start();
    let content = simulation.game().content();
    let a = content.row_name("row", "a").unwrap();
    let effect =
        content.compile(Form::Effect, a.table(), "effect", "while = { count = 9 add_gold = 1 }").unwrap();
    assert!(matches!(simulation.view().what_if(a, &effect), Err(QueryError::Script(_))));

    let mut view = simulation.view().forgiving();
    assert_eq!(view.what_if(a, &effect).unwrap()[0].to_string(), "country:a.gold: 10 -> 13");
    assert_eq!((view.errors().diagnostics[0].code, simulation.error_count()), (Code::WhileLimit, 0));
}
