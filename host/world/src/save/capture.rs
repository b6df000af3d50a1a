//! From a world to a [`Save`].

use std::collections::BTreeMap;

use bsm_content::ir::Slot;
use bsm_content::{FieldId, FieldKind, KeyId, TableId, TableKind};

use super::format::{
    Holds, Kind, MarkKind, Place, SavedField, SavedMark, SavedMarks, Scope, Shape, TableAt, Waiting,
};
use super::wire::WireText;
use super::{Origin, QUEUES, Save, SavedTable};
use crate::{CHUNK, Datum, Handle, Mark, Pending, Queue, Row, RowMask, Ticket, World};

impl World {
    /// All shared state. `origin` comes from the digest of this world's content.
    pub fn save(&self, origin: Origin) -> Save {
        let schema = &self.content.schema;
        let mut capture = Capture { world: self, listed: Vec::new(), positions: BTreeMap::new() };
        schema.table_ids().filter(|&id| schema[id].kind.is_shared_state()).for_each(|id| _ = capture.at(id));
        let queues = QUEUES.map(|(queue, _)| {
            let waiting = self.agenda.in_deciding_order(queue).into_iter();
            waiting.map(|(ticket, pending)| capture.waiting(ticket, pending)).collect()
        });
        let players = self.players.iter().map(|&(player, row)| (player.0, capture.place(row))).collect();
        // A table's fields may add the content types that they refer to.
        let mut tables = Vec::new();
        while let Some(&id) = capture.listed.get(tables.len()) {
            tables.push(capture.table(id));
        }
        let calendar = self.content.settings.calendar;
        Save { origin, calendar, seed: self.seed, time: self.time, tables, queues, players }
    }
}

struct Capture<'a> {
    world: &'a World,
    listed: Vec<TableId>,
    positions: BTreeMap<TableId, TableAt>,
}

impl Capture<'_> {
    fn at(&mut self, table: TableId) -> TableAt {
        *self.positions.entry(table).or_insert_with(|| {
            self.listed.push(table);
            self.listed.len() as TableAt - 1
        })
    }

    fn place(&mut self, handle: Handle) -> Place {
        Place { table: self.at(handle.table), row: handle.row }
    }

    fn table(&mut self, id: TableId) -> SavedTable {
        let world = self.world;
        let (declared, table) = (&world.content.schema[id], &world.tables[id.index()]);
        let kind = match declared.kind {
            TableKind::Global => Kind::Global,
            TableKind::State => Kind::State,
            TableKind::Content | TableKind::Local => Kind::Records,
            TableKind::Events(scope) => Kind::Events(self.at(scope)),
            TableKind::Modifiers(scope) => Kind::Modifiers(self.at(scope)),
        };
        let stored = || world.content.schema.stored_fields(id).filter(|_| kind.is_state());
        let named = (0..).map(KeyId).zip(&declared.keys);
        SavedTable {
            shape: Shape {
                name: declared.name.clone(),
                kind,
                fields: stored().filter_map(|it| self.field(it)).collect(),
            },
            existing: RowMask::clone(&table.existing),
            active: RowMask::clone(&table.active),
            keys: table.keys.clone(),
            destroyed: named
                .filter(|&(key, _)| world.named(id, key).is_none())
                .map(|it| it.1.clone())
                .collect(),
            marks: self.marks(id),
            data: stored().map(|field| world.data(field).clone()).collect(),
        }
    }

    fn field(&mut self, id: FieldId) -> Option<SavedField> {
        let field = &self.world.content.schema[id];
        let holds = match field.kind {
            FieldKind::Value(of) => Holds::of(of, |table| self.at(table)),
            FieldKind::Set(table) => Holds::Set(self.at(table)),
            FieldKind::PerKey { key, of } => Holds::PerKey(self.at(key), of.into()),
            FieldKind::Stat | FieldKind::Script(..) | FieldKind::Modifier(_) => return None,
        };
        Some(SavedField {
            name: field.name.clone(),
            holds,
            default: self.world.fields[id.index()].default.raw(),
        })
    }

    fn marks(&self, id: TableId) -> SavedMarks {
        let (table, mut saved) = (&self.world.tables[id.index()], SavedMarks::default());
        let mut positions = BTreeMap::<&Mark, u32>::new();
        for (chunk, rows) in table.existing.chunks() {
            let Some(cells) = table.marks.chunk(chunk) else { break };
            for (lane, marked) in rows.lanes().flat_map(|lane| cells[lane].iter().map(move |it| (lane, it))) {
                let name = *positions.entry(&marked.mark).or_insert_with(|| {
                    let kind = match marked.mark {
                        Mark::Modifier(_) => MarkKind::Modifier,
                        Mark::Cooldown(_) => MarkKind::Cooldown,
                        Mark::Flag(_) => MarkKind::Flag,
                    };
                    saved.names.push((kind, marked.mark.named(&self.world.content).1.into()));
                    saved.names.len() as u32 - 1
                });
                let row = (chunk * CHUNK + lane) as Row;
                saved.marks.push(SavedMark {
                    row,
                    name,
                    ends: marked.ends.0,
                    multiplier: marked.multiplier.raw(),
                });
            }
        }
        saved
    }

    fn waiting(&mut self, ticket: Ticket, pending: &Pending) -> Waiting {
        let world = self.world;
        let (rules, exists) = (&world.content.rules, |row: &Handle| world.resolve(*row).is_some());
        let (actor, slots) = if ticket.queue == Queue::Hooks {
            let hook = &rules.hooks[pending.hook_id().index()];
            (&hook.actor, &hook.scopes)
        } else {
            let event = &rules.events[pending.event_id().index()];
            (&event.actor, &event.saved)
        };
        let (on, recipient) =
            (self.place(pending.on), pending.recipient.filter(exists).map(|it| self.place(it)));
        let scopes = slots.iter().zip(&pending.scopes).filter_map(|(Slot { name, of }, datum)| {
            let scope = match datum {
                Datum::Scalar(value) => Scope::Scalar((*of).into(), value.raw()),
                Datum::Text(text) => Scope::Text(WireText(text.clone())),
                Datum::Row(row) if exists(row) => Scope::Row(self.place(*row)),
                Datum::Row(_) | Datum::Empty => return None,
            };
            Some((name.clone(), scope))
        });
        Waiting { key: actor.key.clone(), due: ticket.due.0, on, recipient, scopes: scopes.collect() }
    }
}
