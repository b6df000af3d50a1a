//! A form for each command that the player can send.

use std::collections::BTreeMap;

use bsm::content::ir::{Command, Parameter};
use bsm::content::{Name, TableId, Type};
use bsm::interface::{Cell, Interface, RowId};
use itertools::Itertools;
use serde::Serialize;

use super::Cells;

/// Rows of its table that are tried for an argument, and rows that are offered for it.
const MAX_TRIED: usize = 2_000;
const MAX_OFFERED: usize = 100;

#[derive(Serialize)]
pub struct Form {
    name: Name,
    title: String,
    inputs: Vec<Input>,
    enabled: bool,
}

#[derive(Serialize)]
struct Input {
    name: Name,
    caption: String,
    value: Cell,
    /// For a link.
    choices: Option<Vec<Choice>>,
}

#[derive(Serialize)]
struct Choice {
    cell: Cell,
    /// With the other arguments as they are.
    allowed: bool,
}

pub fn at_hand(interface: &Interface) -> impl Iterator<Item = (&Name, &Command)> {
    let own = interface.own_row().map(|(table, _)| table);
    let commands = interface.content().rules.commands.iter();
    commands.filter(move |(_, command)| command.scope == TableId::GLOBAL || Some(command.scope) == own)
}

/// Beside the first rows of its table, a link offers the `opened` row, so that any row can be given.
pub fn forms(interface: &mut Interface, filled: &BTreeMap<Name, Cells>, opened: Option<&RowId>) -> Vec<Form> {
    let commands =
        at_hand(interface).map(|(name, command)| (name.clone(), command.arguments.clone())).collect_vec();
    let form = |(name, declared): (Name, Vec<Parameter>)| {
        let mut given = filled.get(&name).cloned().unwrap_or_default();
        for parameter @ Parameter { slot, .. } in &declared {
            let default = interface.world().default_of(parameter);
            given.entry(slot.name.clone()).or_insert_with(|| interface.cell(default, slot.of));
        }
        let input = |Parameter { slot, .. }: &Parameter| Input {
            name: slot.name.clone(),
            caption: interface.caption(&slot.name),
            value: given[&slot.name].clone(),
            choices: match slot.of {
                Type::Link(table) => Some(choices(interface, (&name, &given), &slot.name, table, opened)),
                _ => None,
            },
        };
        let inputs = declared.iter().map(input).collect();
        Form { title: interface.caption(&name), enabled: is_allowed(interface, &name, &given), inputs, name }
    };
    commands.into_iter().map(form).collect()
}

/// Those that are allowed come first.
fn choices(
    interface: &mut Interface,
    (command, given): (&str, &Cells),
    argument: &Name,
    table: TableId,
    opened: Option<&RowId>,
) -> Vec<Choice> {
    let current = if let Cell::Row { id, .. } = &given[argument] { Some(id) } else { None };
    let pinned =
        current.into_iter().chain(opened).flat_map(|id| interface.find(id)).filter(|it| it.0 == table);
    let pinned = pinned.map(|(_, row)| row).collect_vec();
    let rows = pinned.iter().copied().chain(interface.world().rows(table, false).rows().take(MAX_TRIED));
    let (rows, mut given) = (rows.unique().collect_vec(), given.clone());
    let tried = rows.into_iter().map(|row| {
        given.insert(argument.clone(), Cell::Row { id: interface.id(table, row), name: String::new() });
        (row, is_allowed(interface, command, &given))
    });
    let kept = tried.sorted_by_key(|(row, allowed)| (!pinned.contains(row), !allowed)).take(MAX_OFFERED);
    let offered = kept.sorted_by_key(|&(row, allowed)| (!allowed, row));
    offered.map(|(row, allowed)| Choice { cell: interface.link(table, row), allowed }).collect()
}

fn is_allowed(interface: &mut Interface, command: &str, given: &Cells) -> bool {
    interface.command(command, given).is_ok_and(|order| interface.refusal(&order).is_none())
}
