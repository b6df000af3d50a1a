//! Makes up a whole game from a seed: one that loads, and that uses as much of the language as it can.

pub mod dice;
mod scripts;

use bsm::{Game, Loader};
use itertools::Itertools;
use tempfile::TempDir;

use self::dice::Dice;
use self::scripts::{Scripts, Table};
use crate::support::folder_of;

const GOODS: [&str; 3] = ["grain", "iron", "salt"];

/// The game has up to about `rows` rows in its larger table.
pub fn load(seed: u64, rows: usize) -> Game {
    let folder = write(seed, rows);
    Game::load(&Loader::new(folder.path()))
        .unwrap_or_else(|report| panic!("seed {seed}: {}", report.render(false)))
}

pub fn write(seed: u64, rows: usize) -> TempDir {
    let dice = Dice::new(seed);
    let lands = rows / 2 + dice.below(rows / 2 + 1);
    let sizes = [1 + dice.below(40.max(lands / 20)), lands.max(1)];
    let scripts = |table| Scripts::new(&dice, table);
    let goods = GOODS.iter().map(|good| {
        let (price, cost, allowed) = (dice.number(), scripts(Table::Land).plain().formula(1), scripts(Table::Land).plain().condition(1));
        format!("{good} = {{ price = {price} cost = {cost} allowed = {{ {allowed} }} bonus = {{ add = {{ power = 2 }} scale = n1 }} }}")
    });
    folder_of([
        ("project.bsm", manifest(&dice, sizes)),
        ("setup/realm/rows.bsm", setup(&dice, Table::Realm, sizes)),
        ("setup/land/rows.bsm", setup(&dice, Table::Land, sizes)),
        ("common/goods/goods.bsm", goods.collect::<Vec<_>>().join("\n")),
        (
            "common/actions/actions.bsm",
            (0..4 + dice.below(12)).map(|number| action(&dice, number)).join("\n"),
        ),
        (
            "common/modifiers/modifiers.bsm",
            for_each_table("T_boom = { scope = T add = { power = 3 } percent = { power = 12.5 } }"),
        ),
        (
            "common/formulas/formulas.bsm",
            "lead = { args = { over = fixed } value = n0 subtract = arg:over }".into(),
        ),
        ("common/effects/effects.bsm", "grant = { args = { amount = fixed } add_n2 = arg:amount }".into()),
        (
            "common/tables/tables.bsm",
            for_each_table(
                "T = { on_retire = { other = { add_n3 = 1 } } on_destroy = { peer = { add_n4 = prev.n0 } } }",
            ),
        ),
        ("common/hooks/hooks.bsm", Table::BOTH.map(|table| hook(&dice, table)).join("\n")),
        ("common/commands/commands.bsm", command(&dice)),
        ("events/events.bsm", Table::BOTH.map(|table| event(&dice, table)).join("\n")),
    ])
}

fn for_each_table(text: &str) -> String {
    Table::BOTH.map(|table| text.replace('T', table.name())).join("\n")
}

fn manifest(dice: &Dice, [realms, lands]: [usize; 2]) -> String {
    let numbers =
        "n0 = fixed n1 = fixed n2 = fixed n3 = fixed n4 = fixed big = fixed f0 = bool f1 = bool born = date
        level = { type = int min = -20 max = 40 } held = { type = fixed min = 0 max = 75.5 }";
    let tables = Table::BOTH.map(|table| {
        let (name, other) = (table.name(), table.other().name());
        let sources = if table == Table::Land { "from = { other tech.bonus }" } else { "" };
        format!(
            "{name} = {{ {numbers} label = text kind = {{ link = good }} tech = {{ set = good }} friends = {{ set = {other} }}
            peer = {{ link = {name} reverse = fan }} other = {{ link = {other} reverse = member }}
            stock = {{ type = fixed per = good min = 0 }} opinion = {{ type = int per = {name} }}
            power = {{ type = stat base = {{ value = n0 sum_member = {{ value = n1 }} }} {sources} }} }}"
        )
    });
    let limit = match dice.below(10) {
        0 => format!("iterations = {}", 1 + dice.below(60)),
        1 => format!("iterations = {}", 1 + dice.below(lands)),
        2 => format!("step_work = {}", 1 + dice.below(40 * (lands + realms))),
        3 => format!("while_turns = 2 pending = 20 rows = {}", lands.max(realms) + 3),
        _ => String::new(),
    };
    // No game takes long, however its loops fall.
    let work = if limit.starts_with("step_work") {
        String::new()
    } else {
        format!("step_work = {}", 1_000 * (lands + 100))
    };
    format!(
        "id = random version = \"1.0.0\" calendar = {} start_date = 1600.2.{} step = {}
        limits = {{ {limit} {work} }} globals = {{ {numbers} }} tables = {{ {} }}
        types = {{ good = {{ folder = \"common/goods\" fields = {{
            price = fixed cost = {{ formula = land }} allowed = {{ condition = land }} bonus = {{ modifier = land }} }} }} }}",
        dice.pick(&["days365", "gregorian"]),
        dice.pick(&[1, 25, 27]),
        dice.pick(&["day", "day", "week", "month"]),
        tables.join("\n"),
    )
}

fn setup(dice: &Dice, table: Table, sizes: [usize; 2]) -> String {
    let any = |table: Table| format!("{}{}", table.name(), dice.below(sizes[table as usize]));
    let link = |table| if dice.one_in(8) { "none".into() } else { any(table) };
    // Neighbours often have one owner, and the largest numbers are rare enough to leave some chunks without.
    let (run, giants, mut other) =
        (dice.pick(&[1, 1, 30]), dice.pick(&[3, 2_000, usize::MAX]), String::new());
    let row = |row| {
        if row % run == 0 {
            other = link(table.other());
        }
        let numbers = (0..5).map(|field| format!("n{field} = {}", dice.number())).join(" ");
        let big = if dice.one_in(giants) { dice.giant() } else { format!("{}", dice.below(2_000_000)) };
        let ([f0, f1], [kind, tech, stock]) =
            ([(); 2].map(|()| dice.pick(&["yes", "no"])), [(); 3].map(|()| dice.pick(&GOODS)));
        format!(
            "{}{row} = {{ {numbers} big = {big} f0 = {f0} f1 = {f1} born = {}.2.28 level = {} held = {} kind = {kind} tech = {{ {tech} }} \
            stock = {{ {stock} = 4 }} friends = {{ {} }} peer = {} other = {other} }}",
            table.name(),
            1540 + dice.below(60),
            dice.below(40),
            dice.below(75),
            any(table.other()),
            link(table),
        )
    };
    (0..sizes[table as usize]).map(row).join("\n")
}

fn pulse(dice: &Dice) -> &'static str {
    let rare =
        ["pulse = weekly", "pulse = monthly", "pulse = weekly spread = yes", "pulse = monthly spread = yes"];
    if dice.one_in(4) { dice.pick(&rare) } else { "pulse = daily" }
}

fn action(dice: &Dice, number: usize) -> String {
    let table = dice.pick(&[
        Table::Land,
        Table::Land,
        Table::Land,
        Table::Land,
        Table::Realm,
        Table::Realm,
        Table::Global,
    ]);
    let scripts = Scripts::new(dice, table);
    let trigger = if dice.one_in(3) { String::new() } else { scripts.condition(2) };
    let effect = match dice.below(8) {
        0 => scripts.effects(2),
        1 | 2 if table != Table::Global => scripts.transfer(),
        3 | 4 => scripts.tribute(),
        _ => scripts.arithmetic(2),
    };
    let retired = if table != Table::Global && dice.one_in(8) { "retired = yes" } else { "" };
    format!(
        "action{number} = {{ scope = {} {} {retired}\n trigger = {{ {trigger} }}\n effect = {{ {effect} }} }}",
        table.name(),
        pulse(dice)
    )
}

fn event(dice: &Dice, table: Table) -> String {
    let (scripts, name) = (Scripts::new(dice, table), table.name());
    let option = || {
        format!(
            "option = {{ trigger = {{ {} }} ai_chance = {} effect = {{ {} }} }}",
            scripts.condition(0),
            scripts.value(0),
            scripts.effects(0)
        )
    };
    format!(
        "{name}_news = {{ scope = {name} {} trigger = {{ {} }} chance = {} {} immediate = {{ {} }} {} {} }}",
        pulse(dice),
        scripts.condition(2),
        dice.pick(&["3", "n0"]),
        dice.pick(&["", "once = yes", "cooldown = { days = 3 }"]),
        scripts.effects(1),
        option(),
        option(),
    )
}

fn hook(dice: &Dice, table: Table) -> String {
    let name = table.name();
    format!(
        "on_{name} = {{ scope = {name} effect = {{ {} }} random_events = {{ 1 = {name}_news 3 = none }} }}",
        Scripts::new(dice, table).arithmetic(1)
    )
}

fn command(dice: &Dice) -> String {
    let scripts = Scripts::new(dice, Table::Realm);
    format!(
        "build = {{ scope = realm args = {{ where = {{ link = land }} }} allowed = {{ arg:where.n0 > 5 }}
        effect = {{ arg:where = {{ add_level = 1 }} }} ai = {{ {} trigger = {{ {} }} args = {{ where = member }} chance = 50 }} }}",
        pulse(dice),
        scripts.condition(1),
    )
}
