//! Events, commands and tooltips, one row at a time, beside the same random rules in Lua 5.4.
//!
//! Lua has its best case: rows are its own tables, each event or command is one function, and the loop is in Lua.
//! It catches no error and computes in doubles. It runs bare, and then with the count hook that a game needs to
//! stop a runaway mod, as bsm always can. All three must reach the same answer.

use std::convert::identity;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bsm::content::ir::RowName;
use bsm::{Engine, Game, Loader, Order};
use itertools::Itertools;

use crate::twins::{BOOLS, NUMBERS, Place, Twin, Writer};
use crate::{best_of, folder_of, seconds};

/// Of each kind.
const RULES: u64 = 100;
/// Commands or tooltips in a step.
const ASKED: u64 = 2_000;
const ROUNDS: usize = 10;
const STEPS: usize = 5;

const HERE: Place = Place { bsm: "", lua: "p" };
const ARGUMENT: Place = Place { bsm: "arg:where.", lua: "p" };

/// A command or tooltip, and what it is given.
struct Asked {
    rule: u64,
    province: u64,
    owner: u64,
    amount: u64,
}

pub fn compare(seed: u64, provinces: u64) -> Result<()> {
    println!("{:10} {:>9} {:>16} {:>16}", "a step", "bsm", "Lua 5.4, bare", "with a limit");
    for workload in ["events", "commands", "tooltips"] {
        let (folder, asked) = write_game(seed, provinces, workload == "events")?;
        let (ours, answer) = run(&Game::load(&Loader::new(folder.path()))?, workload, &asked)?;
        let micros = |round: f64| round / STEPS as f64 * 1e6;
        print!("{workload:10} {:6.0} µs", micros(ours));
        for mode in ["bare", "limited"] {
            let (theirs, expected) = run_lua(folder.path(), workload, mode)?;
            ensure!(
                (answer - expected).abs() < expected * 1e-6,
                "{workload}: bsm has {answer}, Lua {expected}"
            );
            print!(" {:6.0} µs {:5.2}x", micros(theirs), theirs / ours);
        }
        println!();
    }
    Ok(())
}

fn run_lua(folder: &Path, workload: &str, mode: &str) -> Result<(f64, f64)> {
    let mut lua = Command::new("lua5.4");
    lua.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/script_speed/one_row.lua")).arg(folder);
    let output = lua.args([&ROUNDS.to_string(), &STEPS.to_string(), workload, mode]).output();
    let output = output.context("this needs the program `lua5.4`")?;
    let figures = String::from_utf8(output.stdout)?.split_whitespace().flat_map(str::parse).collect_tuple();
    figures.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The seconds of the best round, and the answer.
fn run(game: &Game, workload: &str, asked: &[Asked]) -> Result<(f64, f64)> {
    let (content, mut simulation, mut lines) = (game.content(), game.start(1, Engine::default())?, 0);
    let province = content.schema.table("province").context("there are no provinces")?;
    let order = |Asked { rule, province, owner, amount }: &Asked| {
        let text = format!(
            "name = c{rule} by = country{owner} args = {{ where = province{province} amount = {amount} }}"
        );
        content.order("order", &text).map(Order::Send)
    };
    let orders: Vec<_> = asked.iter().filter(|_| workload == "commands").map(order).try_collect()?;
    let mut step = || -> Result<()> {
        if workload != "tooltips" {
            return Ok(simulation.step(&orders).map(drop)?);
        }
        let mut view = simulation.view();
        for it in asked {
            let on = RowName::Slot(province, it.province as u32);
            lines += view.explain(on, &content.rules.interface[it.rule as usize])?.0.len();
        }
        Ok(())
    };
    let best = best_of(ROUNDS, || seconds(|| (0..STEPS).try_for_each(|_| step())))?;
    let total = "sum_country = { value = out } sum_province = { value = out }";
    Ok((best, simulation.view().ask("global", total)?.to_string().parse::<f64>()? + lines as f64))
}

fn write_game(seed: u64, provinces: u64, with_chains: bool) -> Result<(tempfile::TempDir, Vec<Asked>)> {
    let mut writer = Writer::new(seed);
    let mut lua = String::from(
        "local queue = ...
        local random, format, texts = math.random, string.format, { bonus = 'Bonus' }
        local countries, provinces, events, commands, tooltips, asked = {}, {}, {}, {}, {}, {}\n",
    );
    let mut both = |twins: Vec<Twin>| {
        lua.extend(twins.iter().flat_map(|twin| [&twin.lua, "\n"]));
        twins.iter().map(|twin| &twin.bsm).join("\n")
    };
    let countries = provinces.div_ceil(20);
    let owners = (0..provinces).map(|_| writer.below(countries)).collect_vec();
    let country_rows = both((0..countries).map(|id| row(&mut writer, id, None)).collect());
    let province_rows =
        both((0..).zip(&owners).map(|(id, &owner)| row(&mut writer, id, Some(owner))).collect());
    let [events, commands, tooltips] =
        [event, command, tooltip].map(|rule| both((0..RULES).map(|id| rule(&mut writer, id)).collect()));
    let chains = both((0..provinces).filter(|_| with_chains).map(|id| chain(&mut writer, id)).collect());
    let mut asked = Vec::new();
    for _ in 0..ASKED {
        let [rule, province, amount] = [RULES, provinces, 60].map(|bound| writer.below(bound));
        writeln!(lua, "asked[#asked + 1] = {{ {rule}, provinces[{province}], {amount} }}")?;
        asked.push(Asked { rule, province, owner: owners[province as usize], amount });
    }
    lua += "return { countries = countries, provinces = provinces, asked = asked,
        events = events, commands = commands, tooltips = tooltips }";

    let fields = (0..NUMBERS)
        .map(|n| format!("n{n} = fixed"))
        .chain((0..BOOLS).map(|b| format!("b{b} = bool")))
        .join(" ");
    let project = format!(
        "id = one_row version = \"1.0.0\" tables = {{
            country = {{ {fields} out = fixed }}
            province = {{ {fields} out = fixed owner = {{ link = country }} }}
        }}"
    );
    let folder = folder_of(&[
        ("project.bsm", &project),
        ("setup/country/rows.bsm", &country_rows),
        ("setup/province/rows.bsm", &province_rows),
        ("events/rules.bsm", &events),
        ("common/commands/rules.bsm", &commands),
        ("interface/rules.bsm", &tooltips),
        ("common/hooks/start.bsm", &format!("on_start = {{ scope = global effect = {{ {chains} }} }}")),
        ("localization/en.bsm", "en = { bonus = \"Bonus\" o0 = \"Yes\" o1 = \"No\" o2 = \"Later\" }"),
        ("game.lua", &lua),
    ])?;
    Ok((folder, asked))
}

/// A province has an owner, and a country has none.
fn row(writer: &mut Writer, id: u64, owner: Option<u64>) -> Twin {
    let (mut bsm, mut lua) = match owner {
        Some(owner) => (
            format!("province{id} = {{ owner = country{owner}"),
            format!("provinces[{id}] = {{ out = 0.0, owner = countries[{owner}]"),
        ),
        None => (format!("country{id} = {{"), format!("countries[{id}] = {{ out = 0.0")),
    };
    for n in 0..NUMBERS {
        let value = writer.below(400) as f64 / 4.0;
        bsm += &format!(" n{n} = {value}");
        lua += &format!(", n{n} = {value:.2}");
    }
    for b in 0..BOOLS {
        let value = writer.below(4) > 0;
        bsm += &format!(" b{b} = {}", if value { "yes" } else { "no" });
        lua += &format!(", b{b} = {value}");
    }
    Twin { bsm: bsm + " }", lua: lua + " }" }
}

/// Queues a random event on the current province.
fn next_event(writer: &mut Writer) -> Twin {
    let (id, days) = (writer.below(RULES), 1 + writer.below(10));
    Twin {
        bsm: format!("trigger_event = {{ id = e{id} days = {days} }}"),
        lua: format!("queue({id}, p, {days})"),
    }
}

fn chain(writer: &mut Writer, province: u64) -> Twin {
    let Twin { bsm, lua } = next_event(writer);
    Twin {
        bsm: format!("province:province{province} = {{ {bsm} }}"),
        lua: format!("do local p = provinces[{province}] {lua} end"),
    }
}

/// The two sides draw different options, so all three options have the same effect.
fn event(writer: &mut Writer, id: u64) -> Twin {
    let (trigger, immediate, effect) =
        (writer.condition(HERE, 3), writer.effects(HERE), writer.effects(HERE));
    let (mut options, mut weights, next) = (String::new(), String::new(), next_event(writer));
    for option in 0..3 {
        let (offered, chance) = (writer.condition(HERE, 2), writer.steps(HERE, 2, identity));
        let [offered, lua_offered] = if option == 0 { ["", "true"] } else { [&*offered.bsm, &offered.lua] };
        options += &format!(
            " option = {{ name = o{option} trigger = {{ {offered} }} ai_chance = {{ value = 1 {} }} effect = {{ {} }} }}",
            chance.bsm, effect.bsm
        );
        weights += &format!(
            " local w{option} = 0 if {lua_offered} then local v = 1 {} w{option} = v end",
            chance.lua
        );
    }
    Twin {
        bsm: format!(
            "e{id} = {{ scope = province trigger = {{ {} }} immediate = {{ {} }} {options} after = {{ {2} }} on_dropped = {{ {2} }} }}",
            trigger.bsm, immediate.bsm, next.bsm
        ),
        lua: format!(
            "events[{id}] = function(p)
                if {} then
                    {} {weights}
                    local drawn = random() * (w0 + w1 + w2)
                    if drawn < w0 then {2} elseif drawn < w0 + w1 then {2} else {2} end
                end
                {3}
            end",
            trigger.lua, immediate.lua, effect.lua, next.lua
        ),
    }
}

fn command(writer: &mut Writer, id: u64) -> Twin {
    let (allowed, cost, effect) =
        (writer.condition(ARGUMENT, 4), writer.steps(ARGUMENT, 4, identity), writer.effects(HERE));
    Twin {
        bsm: format!(
            "c{id} = {{
                scope = country args = {{ where = {{ link = province }} amount = fixed }}
                allowed = {{ arg:where.owner = this n0 >= arg:amount {} }}
                effect = {{ add_out = {{ value = arg:amount {} }} arg:where = {{ {} }} }}
            }}",
            allowed.bsm, cost.bsm, effect.bsm
        ),
        lua: format!(
            "commands[{id}] = function(c, p, amount)
                if p.owner == c and c.n0 >= amount and {} then local v = amount {} c.out = c.out + v {} end
            end",
            allowed.lua, cost.lua, effect.lua
        ),
    }
}

/// A formula's breakdown: for each step its words, and as text the total before and after it.
fn tooltip(writer: &mut Writer, id: u64) -> Twin {
    let Twin { bsm, lua } = writer.steps(HERE, 7, |Twin { bsm, lua }| {
        let (bsm, words) = match bsm.strip_prefix("add = ") {
            Some(value) => (format!("add = {{ desc = bonus value = {value} }}"), "texts.bonus".into()),
            None => (bsm.clone(), format!("'{bsm}'")),
        };
        let line = format!(
            "before, after = after, format('%.14g', v) lines[#lines + 1] = {{ {words}, before, after }}"
        );
        Twin { bsm, lua: format!("{lua} {line}") }
    });
    Twin {
        bsm: format!("t{id} = {{ scope = province formula = {{ {bsm} }} }}"),
        lua: format!(
            "tooltips[{id}] = function(p) local v, lines, after, before = 0, {{}}, '0' {lua} return lines end"
        ),
    }
}
