//! Times each feature of scripts on a table of 20,000 rows and on one of 200,000, each in a process of its own.
//!
//! Times are per row, or per call for what should not depend on the table's size, so a growth of 1 is ideal.
//! Each is then done once by the `bsm` command, whose time per row includes starting, making the rows and saving.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use bsm::content::Form;
use bsm::{Engine, Game, Loader, Order, Simulation};
use itertools::Itertools;
use tempfile::TempDir;

use crate::{best_of, folder_of, seconds};
use Work::{Checksum, Effect, Explain, WhatIf};

const ROWS: u32 = 20_000;
const ROUNDS: usize = 3;
const CALLS: usize = 50;
const ORDER: &str = "name = work by = town:capital";

const PROJECT: &str = "id = features version = \"1.0.0\"
    limits = { iterations = 1000000000 while_turns = 100000000 step_work = 100000000000 pending = 2000000 }
    tables = {
        item = {
            n = fixed name = text
            home = { link = town reverse = resident } ruler = { link = town reverse = subject }
            traits = { set = trait } friend = { set = item }
            stock = { type = fixed per = trait } opinion = { type = fixed per = item }
            skill = { type = stat base = n from = { traits.bonus home } }
        }
        town = { skill = stat fan = { set = item } fame = { type = fixed per = item } }
    }
    globals = { out = fixed }
    types = { trait = { folder = \"common/traits\" fields = { bonus = { modifier = item } } } }";

/// Towns of 20, which the capital rules. Each item has two traits, and its forerunner as a friend.
const POPULATE: &str = "while = { count = { value = rows divide = 20 } create_town = { while = { count = 20
    create_item = {
        set_home = prev set_ruler = town:capital add_traits = a add_traits = c add_friend = scope:last
        random = { name = n min = 0 max = 100 } set_n = scope:n save_scope_as = last
    }
} } }";

#[derive(Clone, Copy)]
enum Work {
    /// As a command, and then this many more steps.
    Effect(&'static str, usize),
    WhatIf(&'static str),
    Explain(&'static str),
    /// Of the state after a step with this command; only the checksum is timed.
    Checksum(&'static str),
}

const FAME: &str = "every_item = { ruler = { set_fame(prev) = 1 } }";
const EVENTS: &str = "every_item = { while = { count = 4 trigger_event = { id = e days = 9000 } } }";

/// A name, an effect that prepares the world, and what is timed.
#[rustfmt::skip]
const CASES: &[(&str, &str, Work)] = &[
    ("every, table", "", Effect("every_item = { limit = { n > 50 } add_n = 1 }", 0)),
    ("every, reverse", "", Effect("every_town = { every_resident = { add_n = 1 } }", 0)),
    ("every, set", "", Effect("every_item = { every_friend = { add_n = 1 } }", 0)),
    ("any", "", Effect("if = { limit = { any_item = { n < 0 } } add_out = 1 }", 0)),
    ("sum and count", "", Effect("add_out = { sum_item = { value = n } count_item = { n > 50 } }", 0)),
    ("sum, one long reverse", "", Effect("add_out = { on = town:capital sum_subject = { value = n } }", 0)),
    ("random", "", Effect("random_item = { weight = n add_n = 1 }", 0)),
    ("ordered, first", "", Effect("ordered_item = { order_by = n add_n = 1 }", 0)),
    ("ordered, all", "", Effect("ordered_item = { order_by = n max = all add_n = 1 }", 0)),
    ("while", "", Effect("while = { count = rows add_out = 1 }", 0)),
    ("draws", "", Effect("every_item = { random = { chance = 50 add_n = 1 } random_list = { 1 = { } 2 = { add_n = 1 } } }", 0)),
    ("sets, short", "", Effect("every_item = { add_traits = b if = { limit = { has_traits = b } remove_traits = b } }", 0)),
    ("sets, one long", "", Effect("ordered_item = { order_by = n max = all ruler = { add_fan = prev } } town:capital = { clear_fan = yes }", 0)),
    ("links, one long reverse", "", Effect("ordered_item = { order_by = n max = all set_ruler = none } every_item = { set_ruler = town:capital }", 0)),
    ("per key, of a type", "", Effect("every_item = { add_stock(a) = 2 add_stock(c) = stock(a) }", 0)),
    ("per key, of a table", "", Effect("every_item = { every_friend = { add_opinion(prev) = 1 } } every_item = { clear_opinion = yes }", 0)),
    ("per key, one long", "", Effect("ordered_item = { order_by = n max = all ruler = { add_fame(prev) = 1 } }", 0)),
    ("flags", "", Effect("every_item = { set_flag = f if = { limit = { has_flag = f } clear_flag = f } }", 0)),
    ("flags that end", "", Effect("every_item = { set_flag = { flag = f days = { value = n modulo = 9 } } }", 10)),
    ("modifiers that end", "", Effect("every_item = { add_modifier = { modifier = m days = 1 } }", 1)),
    ("stats, read twice", "", Effect("add_out = { sum_item = { value = skill add = skill } }", 0)),
    ("stats, between writes", "", Effect("every_item = { set_n = { value = skill modulo = 100 } }", 0)),
    ("text", "", Effect("every_item = { set_name = \"Ann\" set_name = \"Bo\" }", 0)),
    ("create and destroy", "", Effect("while = { count = rows create_item = { set_ruler = town:capital set_n = -1 } } every_item = { limit = { n < 0 } destroy = yes }", 0)),
    ("create and retire", "", Effect("while = { count = rows create_item = { set_ruler = town:capital retire = yes } }", 0)),
    ("5 events a row", "", Effect("every_item = { while = { count = 5 trigger_event = { id = e days = { value = n modulo = 9 } } } }", 10)),
    ("events, dropped", "", Effect("while = { count = rows create_item = { trigger_event = { id = e days = 99 } destroy = yes } }", 0)),
    ("hooks", "", Effect("every_item = { raise = h }", 0)),
    ("what-if, a number", "", WhatIf("add_n = 1")),
    ("what-if, a flag", "", WhatIf("set_flag = { flag = f days = 5 }")),
    ("what-if, a set", "", WhatIf("add_friend = this")),
    ("what-if, one of many keys", FAME, WhatIf("ruler = { add_fame(prev) = 1 }")),
    ("what-if, a stat", "", WhatIf("add_n = { value = skill add = 1 }")),
    ("what-if, create", "", WhatIf("create_item = { set_ruler = town:capital }")),
    ("what-if, destroy", "", WhatIf("destroy = yes")),
    ("what-if, an event", EVENTS, WhatIf("trigger_event = e")),
    ("tooltip of an effect", "", Explain("add_n = 1 set_flag = f random = { chance = 5 retire = yes }")),
    ("checksum, a cell changed", "", Checksum("item:first = { add_n = 1 }")),
    ("checksum, a column changed", "", Checksum("every_item = { add_n = 1 }")),
    ("checksum, 4 events a row", EVENTS, Checksum("item:first = { add_n = 1 }")),
];

pub fn compare(filter: &str) -> Result<()> {
    println!(
        "{:27} {:>10} {:>10} {:>13} {:>11} {:>27}",
        "",
        ROWS,
        ROWS * 10,
        "growth",
        "peak MB",
        "whole command, ns/row"
    );
    for &(name, prepare, work) in CASES.iter().filter(|case| case.0.contains(filter)) {
        let run = |rows: u32| -> Result<(f64, f64)> {
            let output =
                Command::new(std::env::current_exe()?).args(["feature", name, &rows.to_string()]).output()?;
            let figures =
                String::from_utf8(output.stdout)?.split_whitespace().flat_map(str::parse).collect_tuple();
            figures.with_context(|| format!("{name}: {}", String::from_utf8_lossy(&output.stderr)))
        };
        let ((small, less), (large, more)) = (run(ROWS)?, run(ROWS * 10)?);
        let unit = if matches!(work, WhatIf(_) | Explain(_)) { "ns/call" } else { "ns/row" };
        let [short, long] =
            [through_command(prepare, work, ROWS)?, through_command(prepare, work, ROWS * 10)?];
        println!(
            "{name:27} {small:10.1} {large:10.1} {unit:7} {:5.1} {less:6.0} {more:4.0} {short:20.0} {long:6.0}",
            large / small
        );
    }
    Ok(())
}

/// Runs the `bsm` that was built with this program.
fn through_command(prepare: &str, work: Work, rows: u32) -> Result<f64> {
    let folder = write_game(prepare, work, rows)?;
    let mut bsm = Command::new(std::env::current_exe()?.with_file_name("../bsm"));
    let run = |steps: usize| format!("run . --commands .orders --save .save --steps {steps}");
    match work {
        Effect(_, more) => bsm.args(run(1 + more).split(' ')),
        Checksum(_) => bsm.args(run(1).split(' ')),
        WhatIf(effect) => bsm.args(["eval", ".", "--on", "item:first", "--what-if", effect]),
        Explain(effect) => bsm.args(["eval", ".", "--on", "item:first", "--explain", "--what-if", effect]),
    };
    let taken = seconds(|| {
        let output = bsm.current_dir(&folder).output()?;
        ensure!(output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned());
        Ok(())
    })?;
    Ok(taken * 1e9 / f64::from(rows))
}

/// Prints the nanoseconds for a row or call, and the process's peak memory in MB.
pub fn measure(name: &str, rows: u32) -> Result<()> {
    let &(_, prepare, work) = CASES.iter().find(|case| case.0 == name).context("there is no such case")?;
    let game = Game::load(&Loader::new(write_game(prepare, work, rows)?.path()))?;
    let mut simulation = game.start(1, Engine::default())?;
    let best = best_of(ROUNDS, || round(&game, &mut simulation, work))?;
    ensure!(simulation.error_count() == 0, simulation.errors());
    let units = if matches!(work, WhatIf(_) | Explain(_)) { CALLS as f64 } else { rows.into() };
    println!("{} {}", best * 1e9 / units, peak_megabytes().unwrap_or(f64::NAN));
    Ok(())
}

fn write_game(prepare: &str, work: Work, rows: u32) -> Result<TempDir> {
    let command = if let Effect(effect, _) | Checksum(effect) = work { effect } else { "" };
    let hooks = format!(
        "on_start = {{ scope = global effect = {{ item:first = {{ save_scope_as = last }} {POPULATE} {prepare} }} }}
        h = {{ scope = item effect = {{ add_n = 1 }} }}"
    );
    folder_of(&[
        (".orders", &format!("1 = {{ {ORDER} }}")),
        ("project.bsm", PROJECT),
        ("common/formulas/f.bsm", &format!("rows = {rows}")),
        (
            "common/traits/t.bsm",
            "a = { bonus = { add = { skill = 1 } } } b = { } c = { bonus = { percent = { skill = 5 } } }",
        ),
        ("common/modifiers/m.bsm", "m = { scope = item add = { skill = 1 } }"),
        ("common/hooks/h.bsm", &hooks),
        ("common/commands/c.bsm", &format!("work = {{ scope = global effect = {{ {command} }} }}")),
        ("events/e.bsm", "e = { scope = item immediate = { add_n = 1 } }"),
        ("setup/town/t.bsm", "capital = { }"),
        ("setup/item/i.bsm", "first = { ruler = capital }"),
    ])
}

fn round(game: &Game, simulation: &mut Simulation, work: Work) -> Result<f64> {
    let content = game.content();
    let orders = [Order::Send(content.order("order", ORDER)?)];
    match work {
        Effect(_, more) => seconds(|| {
            ensure!(simulation.step(&orders)? == [Ok(())], "the command was refused");
            Ok((0..more).try_for_each(|_| simulation.step(&[]).map(drop))?)
        }),
        Checksum(_) => {
            simulation.step(&orders)?;
            seconds(|| Ok(_ = std::hint::black_box(simulation.world().checksum())))
        }
        WhatIf(effect) | Explain(effect) => {
            let on = content.row_name("row", "item:first")?;
            let (effect, mut view) =
                (content.compile(Form::Effect, on.table(), "effect", effect)?, simulation.view());
            let mut call = || -> Result<()> {
                let lines = match work {
                    Explain(_) => view.explain(on, &effect)?.0.len(),
                    _ => view.what_if(on, &effect)?.len(),
                };
                ensure!(lines > 0, "nothing changed");
                Ok(())
            };
            seconds(|| (0..CALLS).try_for_each(|_| call()))
        }
    }
}

/// Only Linux tells it this way.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}
