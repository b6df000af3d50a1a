//! Everything that one row holds.

use bsm::Date;
use bsm::content::{FieldKind, Name, TableId, Type};
use bsm::interface::{Cell, Interface, RowId};
use bsm::world::{Datum, Row};
use serde::Serialize;

use super::can_play;
use super::table::columns;

/// Of one set, reverse or value per key.
const MAX_MEMBERS: usize = 12;

#[derive(Serialize)]
pub struct Sheet {
    id: RowId,
    name: String,
    /// What its table is called.
    kind: String,
    playable: bool,
    values: Vec<Value>,
    collections: Vec<Collection>,
}

#[derive(Serialize)]
struct Value {
    name: Name,
    caption: String,
    cell: Cell,
}

#[derive(Serialize)]
struct Collection {
    caption: String,
    /// Each with its value, if it has one.
    members: Vec<(Cell, Cell)>,
    total: usize,
}

impl Sheet {
    /// `None` if the row is gone.
    pub fn of(interface: &mut Interface, id: &RowId, with_fields: bool) -> Option<Self> {
        let (table, row) = interface.find(id).ok()?;
        let mut sheet = Self {
            id: id.clone(),
            name: interface.name(table, row),
            kind: interface.caption(&id.table),
            playable: can_play(interface, table, row),
            values: Vec::new(),
            collections: Vec::new(),
        };
        if with_fields {
            for (name, reading) in columns(interface, table) {
                sheet.values.push(Value {
                    caption: interface.caption(&name),
                    cell: interface.value(&reading, row),
                    name,
                });
            }
            sheet.collections = collections(interface, table, row);
            sheet.collections.extend(marks(interface, table, row));
        }
        Some(sheet)
    }
}

fn collections(interface: &mut Interface, table: TableId, row: Row) -> Vec<Collection> {
    let world = interface.world().clone();
    let schema = &world.content().schema;
    let mut collection =
        |name: &str, of: (TableId, Type), total, members: &mut dyn Iterator<Item = (Row, Datum)>| {
            let caption = interface.caption(name);
            let member = |(row, value)| (interface.link(of.0, row), interface.cell(value, of.1));
            Collection { caption, members: members.take(MAX_MEMBERS).map(member).collect(), total }
        };
    let (mut all, alone) = (Vec::new(), |row| (row, Datum::Empty));
    for (name, &field) in &schema[table].fields {
        match schema[field].kind {
            FieldKind::Set(of) => {
                let set = world.set(field, row);
                all.push(collection(name, (of, Type::Bool), set.len(), &mut set.rows().map(alone)));
            }
            FieldKind::PerKey { key, of } => {
                let keyed = world.keyed(field, row);
                let mut values = keyed.iter().map(|(key, value)| (key, Datum::Scalar(value)));
                all.push(collection(name, (key, of), keyed.len(), &mut values));
            }
            _ => {}
        }
    }
    for (name, &link) in &schema[table].reverses {
        let (active, _) = world.referrers(link, row);
        all.push(collection(
            name,
            (schema[link].table, Type::Bool),
            active.len(),
            &mut active.rows().map(alone),
        ));
    }
    all.retain(|collection| collection.total > 0);
    all
}

/// Modifiers, flags and cooldowns, each with its end.
fn marks(interface: &mut Interface, table: TableId, row: Row) -> Vec<Collection> {
    let (world, mut all) = (interface.world().clone(), Vec::<Collection>::new());
    for marked in world.marks(table, row) {
        let (kind, key) = marked.mark.named(world.content());
        let ends = if marked.ends == Date::NEVER { Datum::Empty } else { Datum::Scalar(marked.ends.into()) };
        let (caption, member) =
            (interface.caption(kind), (Cell::Text(interface.caption(key)), interface.cell(ends, Type::Date)));
        match all.last_mut().filter(|last| last.caption == caption) {
            Some(last) => {
                last.total += 1;
                last.members.extend((last.total <= MAX_MEMBERS).then_some(member));
            }
            None => all.push(Collection { caption, members: vec![member], total: 1 }),
        }
    }
    all
}
