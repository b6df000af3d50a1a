//! The interface `tables`: lists, makes, retires and destroys rows.

use bsm_content::TableId;
use bsm_script::{Run, Runner};
use bsm_world::{Row, World};

use super::scripts::{effects_actor, in_turn};
use super::{Interface, Span, handled, opened};
use crate::call::Call;
use crate::fault::{Fault, Outcome};
use crate::fuel;

pub(super) fn link(mut interface: Interface) -> wasmtime::Result<()> {
    interface.function("open", open)?;
    interface.function("all", all)?;
    interface.function("find", find)?;
    interface.function("keys", keys)?;
    interface.function("are-retired", are_retired)?;
    interface.function("create", create)?;
    interface.procedure("retire", |call, rows| end(call, rows, Runner::retire))?;
    interface.procedure("destroy", |call, rows| end(call, rows, Runner::destroy))
}

fn open(call: &mut Call, (name,): (String,)) -> Outcome<u32> {
    let table = call.content.schema.table(&name);
    opened(table.and_then(|table| call.grant.tables.binary_search(&table).ok()), &name, "reads")
}

fn table(call: &Call, handle: u32) -> Outcome<TableId> {
    handled(&call.grant.tables, handle, "table").copied()
}

fn owned_table(call: &Call, handle: u32) -> Outcome<TableId> {
    let table = table(call, handle)?;
    if call.entry().owns.contains(&table) {
        return Ok(table);
    }
    Err(Fault::Undeclared { name: call.content.schema[table].name.to_string(), list: "writes" })
}

fn row_fuel(call: &Call, table: TableId) -> u64 {
    fuel::RESHAPING + fuel::CELL * call.content.schema.row_cells(table)
}

fn all(call: &mut Call, (handle, retired): (u32, bool)) -> Outcome<Vec<Span>> {
    let table = table(call, handle)?;
    let spans = Span::of_mask(call.world.rows(table, retired), call.world.count(table, retired));
    // The mask's own length would not do: it depends on rows that are gone, and so differs after a load.
    call.tank.burn(spans.last().map_or(0, |last| u64::from(last.first + last.count) / 8))?;
    Ok(spans)
}

fn find(call: &mut Call, (handle, key): (u32, String)) -> Outcome<Option<Row>> {
    let table = table(call, handle)?;
    Ok(call.content.schema[table].key(&key).and_then(|key| call.world.named(table, key)))
}

fn keys(call: &mut Call, (handle, spans): (u32, Vec<Span>)) -> Outcome<Vec<String>> {
    let table = table(call, handle)?;
    call.texts(table, &spans, |world, row| world.key(table, row).cloned().unwrap_or_default())
}

fn are_retired(call: &mut Call, (handle, spans): (u32, Vec<Span>)) -> Outcome<Vec<bool>> {
    let table = table(call, handle)?;
    Ok(call.rows(table, &spans, 0)?.iter().map(|row| call.world.is_retired(table, row)).collect())
}

fn create(call: &mut Call, (handle, count): (u32, u32)) -> Outcome<Vec<Span>> {
    let table = owned_table(call, handle)?;
    call.tank.burn(row_fuel(call, table).saturating_mul(count.into()))?;
    let made = (0..count).map(|_| Ok(Span { first: call.world.create(table)?, count: 1 }));
    Ok(Span::covering(made.collect::<Outcome<Vec<_>>>()?))
}

fn end(
    call: &mut Call,
    (handle, spans): (u32, Vec<Span>),
    how: fn(&mut Runner, &mut World, &mut Run),
) -> Outcome {
    let table = owned_table(call, handle)?;
    let rows = call.rows(table, &spans, row_fuel(call, table))?;
    call.with_runner(|runner, world, entry| {
        let actor = effects_actor(entry, "");
        in_turn(runner, world, &actor, table, rows, |runner, world, mut run| how(runner, world, &mut run));
    })
}
