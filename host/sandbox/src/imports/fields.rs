//! The interface `fields`: reads and writes every kind of field.

use bsm_content::ir::{Operator, Path, Scalar, Script};
use bsm_content::{Bounds, FieldId, FieldKind, TableId, Type};
use bsm_core::Fixed;
use bsm_world::{Data, Link, Row, RowMap, World};

use super::wire::Groups;
use super::{Interface, Rows, Span, handled, opened, scripts, values};
use crate::call::Call;
use crate::fault::{Fault, Outcome};
use crate::fuel;

pub(super) fn link(mut interface: Interface) -> wasmtime::Result<()> {
    interface.function("open", open)?;
    interface.function("read-numbers", read_numbers)?;
    interface.procedure("write-numbers", write_numbers)?;
    interface.function("read-links", read_links)?;
    interface.procedure("write-links", write_links)?;
    interface.function("read-reverses", read_reverses)?;
    interface.function("read-texts", read_texts)?;
    interface.procedure("write-texts", write_texts)?;
    interface.function("read-members", read_members)?;
    interface.procedure("insert", insert)?;
    interface.procedure("remove", remove)?;
    interface.procedure("clear", clear)?;
    interface.function("read-keyed", read_keyed)?;
    interface.procedure("write-keyed", write_keyed)
}

/// A field that the manifest declares.
#[derive(Clone, Copy)]
struct Field {
    id: FieldId,
    table: TableId,
    kind: FieldKind,
}

fn open(call: &mut Call, (name,): (String,)) -> Outcome<u32> {
    let schema = &call.content.schema;
    let find = |(table, field): (&str, &str)| {
        call.entry().reads.binary_search(schema[schema.table(table)?].fields.get(field)?).ok()
    };
    opened(name.split_once('.').and_then(find), &name, "reads` or `writes")
}

fn readable(call: &Call, handle: u32) -> Outcome<Field> {
    let id = *handled(&call.entry().reads, handle, "field")?;
    Ok(Field { id, table: call.content.schema[id].table, kind: call.content.schema[id].kind })
}

fn writable(call: &Call, handle: u32) -> Outcome<Field> {
    let field = readable(call, handle)?;
    if call.entry().writes.binary_search(&field.id).is_ok() {
        return Ok(field);
    }
    Err(Fault::Undeclared { name: call.content.schema.qualified(field.id), list: "writes" })
}

fn mistaken<T>(call: &Call, field: Field, wanted: &str) -> Outcome<T> {
    Err(Fault::BadArgument(format!("`{}` is not {wanted}", call.content.schema.qualified(field.id))))
}

fn read_numbers(call: &mut Call, (handle, spans): (u32, Vec<Span>)) -> Outcome<Vec<i64>> {
    let field = readable(call, handle)?;
    let rows = call.rows(field.table, &spans, 0)?;
    match call.world.data(field.id) {
        Data::Numbers(column) => {
            let mut numbers = Vec::with_capacity(rows.len() as usize);
            for (chunk, lanes) in rows.chunks() {
                match column.chunk(chunk) {
                    Some(cells) => numbers.extend_from_slice(bytemuck::cast_slice(&cells[lanes])),
                    None => numbers.resize(numbers.len() + lanes.len(), 0),
                }
            }
            Ok(numbers)
        }
        Data::Bools(_) => Ok(rows.iter().map(|row| call.world.scalar(field.id, row).raw()).collect()),
        _ if field.kind == FieldKind::Stat => {
            let body = Scalar::Stat(Path::this(field.table), field.id);
            let script = Script { body, scope: field.table, span: call.entry().actor.span, weight: 1 };
            scripts::values(call, &script, &[], rows)
        }
        _ => mistaken(call, field, "a number"),
    }
}

fn write_numbers(call: &mut Call, (handle, spans, numbers): (u32, Vec<Span>, Vec<i64>)) -> Outcome {
    let field = writable(call, handle)?;
    let rows = call.rows(field.table, &spans, 0)?;
    match field.kind {
        FieldKind::Value(Type::Fixed | Type::Int) => {
            rows.go_with(&numbers)?;
            let bounds = call.content.schema[field.id].bounds;
            copy_in(&mut call.world, field.id, bounds, rows, bytemuck::cast_slice(&numbers));
        }
        FieldKind::Value(of @ (Type::Bool | Type::Date)) => {
            for (row, raw) in rows.with(numbers)? {
                call.world.write(field.id, row, Operator::Set, call.scalar(of, raw)?);
            }
        }
        _ => return mistaken(call, field, "a stored number"),
    }
    Ok(())
}

fn copy_in(world: &mut World, field: FieldId, bounds: Bounds, rows: Rows, mut numbers: &[Fixed]) {
    for (chunk, lanes) in rows.chunks() {
        let (Some(cells), Some(given)) = (world.numbers_mut(field, chunk), numbers.split_off(..lanes.len()))
        else {
            return;
        };
        if bounds == Bounds::NONE {
            cells[lanes].copy_from_slice(given);
        } else {
            cells[lanes].iter_mut().zip(given).for_each(|(cell, &number)| *cell = bounds.fit(number));
        }
    }
}

fn read_links(call: &mut Call, (handle, spans): (u32, Vec<Span>)) -> Outcome<Vec<Row>> {
    let field = readable(call, handle)?;
    let FieldKind::Value(Type::Link(_)) = field.kind else { return mistaken(call, field, "a link") };
    let rows = call.rows(field.table, &spans, 0)?;
    Ok(rows.iter().map(|row| Link::from(call.world.link(field.id, row)).raw()).collect())
}

fn write_links(call: &mut Call, (handle, spans, targets): (u32, Vec<Span>, Vec<Row>)) -> Outcome {
    let field = writable(call, handle)?;
    let FieldKind::Value(Type::Link(to)) = field.kind else { return mistaken(call, field, "a link") };
    for (row, target) in call.rows(field.table, &spans, fuel::RESHAPING)?.with(targets)? {
        let target = (target != Link::NONE.raw()).then(|| call.target(to, target)).transpose()?;
        call.world.set_link(field.id, row, target);
    }
    Ok(())
}

fn read_reverses(call: &mut Call, (handle, spans): (u32, Vec<Span>)) -> Outcome<Groups> {
    let field = readable(call, handle)?;
    let (FieldKind::Value(Type::Link(to)), Some(_)) = (field.kind, &call.content.schema[field.id].reverse)
    else {
        return mistaken(call, field, "a link with a `reverse`");
    };
    groups(call, to, &spans, |world, row| world.referrers(field.id, row).0)
}

fn read_texts(call: &mut Call, (handle, spans): (u32, Vec<Span>)) -> Outcome<Vec<String>> {
    let field = readable(call, handle)?;
    let FieldKind::Value(Type::Text | Type::Loc) = field.kind else { return mistaken(call, field, "text") };
    call.texts(field.table, &spans, |world, row| world.text(field.id, row).words)
}

fn write_texts(call: &mut Call, (handle, spans, texts): (u32, Vec<Span>, Vec<String>)) -> Outcome {
    let field = writable(call, handle)?;
    let FieldKind::Value(of @ (Type::Text | Type::Loc)) = field.kind else {
        return mistaken(call, field, "text");
    };
    for (row, words) in call.rows(field.table, &spans, fuel::RESHAPING)?.with(texts)? {
        call.world.set_text(field.id, row, values::text(of, words))?;
    }
    Ok(())
}

/// The table of a set's members, or of the keys of values per key.
fn member_table(call: &Call, field: Field) -> Outcome<TableId> {
    match field.kind {
        FieldKind::Set(table) | FieldKind::PerKey { key: table, .. } => Ok(table),
        _ => mistaken(call, field, "a set or a value per key"),
    }
}

fn read_members(call: &mut Call, (handle, spans): (u32, Vec<Span>)) -> Outcome<Groups> {
    let field = readable(call, handle)?;
    member_table(call, field)?;
    if let FieldKind::Set(_) = field.kind {
        groups(call, field.table, &spans, |world, row| world.set(field.id, row))
    } else {
        groups(call, field.table, &spans, |world, row| world.keyed(field.id, row))
    }
}

fn groups<V: Copy>(
    call: &mut Call,
    table: TableId,
    spans: &[Span],
    members_of: impl Fn(&World, Row) -> &RowMap<V>,
) -> Outcome<Groups> {
    let rows = call.rows(table, spans, fuel::LOOKUP)?;
    let (mut bounds, mut members) = (Vec::with_capacity(rows.len() as usize + 1), Vec::new());
    bounds.push(0);
    for row in rows.iter() {
        let group = members_of(&call.world, row);
        call.tank.burn(group.len() as u64 * fuel::ROW)?;
        group.rows().for_each(|member| members.push(member));
        call.room_for(size_of_val(members.as_slice()) as u64)?;
        bounds.push(members.len() as u32);
    }
    Ok(Groups { bounds, members })
}

fn insert(call: &mut Call, (handle, spans, members): (u32, Vec<Span>, Vec<Row>)) -> Outcome {
    let field = writable(call, handle)?;
    let FieldKind::Set(of) = field.kind else { return mistaken(call, field, "a set") };
    for (row, member) in call.rows(field.table, &spans, fuel::RESHAPING)?.with(members)? {
        call.world.insert(field.id, row, call.target(of, member)?)?;
    }
    Ok(())
}

fn remove(call: &mut Call, (handle, spans, members): (u32, Vec<Span>, Vec<Row>)) -> Outcome {
    let field = writable(call, handle)?;
    let of = member_table(call, field)?;
    for (row, member) in call.rows(field.table, &spans, fuel::RESHAPING)?.with(members)? {
        call.world.remove(field.id, row, call.target(of, member)?);
    }
    Ok(())
}

fn clear(call: &mut Call, (handle, spans): (u32, Vec<Span>)) -> Outcome {
    let field = writable(call, handle)?;
    member_table(call, field)?;
    for row in call.rows(field.table, &spans, fuel::RESHAPING)?.iter() {
        let entries = call.world.set(field.id, row).len() + call.world.keyed(field.id, row).len();
        call.tank.burn(entries as u64 * fuel::RESHAPING)?;
        call.world.clear(field.id, row);
    }
    Ok(())
}

fn read_keyed(call: &mut Call, (handle, spans, keys): (u32, Vec<Span>, Vec<Row>)) -> Outcome<Vec<i64>> {
    let field = readable(call, handle)?;
    let FieldKind::PerKey { key: per, .. } = field.kind else {
        return mistaken(call, field, "a value per key");
    };
    let cells = call.rows(field.table, &spans, fuel::LOOKUP)?.with(keys)?;
    cells.map(|(row, key)| Ok(call.world.keyed_value(field.id, row, call.target(per, key)?).raw())).collect()
}

fn write_keyed(
    call: &mut Call,
    (handle, spans, keys, numbers): (u32, Vec<Span>, Vec<Row>, Vec<i64>),
) -> Outcome {
    let field = writable(call, handle)?;
    let FieldKind::PerKey { key: per, of } = field.kind else {
        return mistaken(call, field, "a value per key");
    };
    let rows = call.rows(field.table, &spans, fuel::RESHAPING)?;
    rows.go_with(&numbers)?;
    for ((row, key), raw) in rows.with(keys)?.zip(numbers) {
        call.world.write_keyed(
            field.id,
            row,
            call.target(per, key)?,
            Operator::Set,
            call.scalar(of, raw)?,
        )?;
    }
    Ok(())
}
