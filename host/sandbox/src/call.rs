//! What one call of a guest holds, and the checks that its host functions share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bsm_content::ir::GuestEntry;
use bsm_content::{Content, FieldKind, Name, TableId, TableKind};
use bsm_core::Stream;
use bsm_script::Runner;
use bsm_world::{Row, World};

use crate::fault::{Fault, Outcome};
use crate::fuel::{self, Tank};
use crate::imports::{Rows, Span, Value};
use crate::limiter::Limiter;

/// An entry of a manifest, with what follows from its declarations.
#[derive(Debug)]
pub(crate) struct Grant {
    /// A position in `Rules::guest_entries`.
    pub entry: usize,
    /// The tables whose rows it may list. A guest's handles are positions in this list and in the entry's
    /// own, never the game's ids, which a mod outside the digest can shift.
    pub tables: Vec<TableId>,
}

/// A store cannot borrow, so it owns the world and the runner for the length of the call.
pub(crate) struct Call {
    pub content: Arc<Content>,
    pub grant: Arc<Grant>,
    pub world: World,
    pub runner: Runner,
    pub stream: Stream,
    pub tank: Tank,
    pub limiter: Limiter,
    /// A handler's arguments or scopes.
    pub given: Vec<Value>,
    /// By the handle of a script: the names of the values that the guest passes to it, if it has said.
    pub passed: BTreeMap<u32, Vec<Name>>,
    /// Bytes so far.
    pub logged: u64,
}

impl Grant {
    pub fn new(content: &Content, position: usize) -> Self {
        let (schema, rules) = (&content.schema, &content.rules);
        let entry = &rules.guest_entries[position];
        let fields =
            entry.reads.iter().flat_map(|&field| [Some(schema[field].table), schema[field].kind.target()]);
        let callees = entry.calls.iter().map(|it| (it.target.scope(rules), it.target.slots(rules)));
        let scripts = callees.chain(entry.role.subject(rules)).flat_map(|(scope, slots)| {
            slots.into_iter().map(|slot| FieldKind::Value(slot.of).target()).chain([Some(scope)])
        });
        let tables: BTreeSet<_> = fields.chain(scripts).flatten().chain(entry.owns.iter().copied()).collect();
        Self { entry: position, tables: tables.into_iter().collect() }
    }

    pub fn entry<'a>(&self, content: &'a Content) -> &'a GuestEntry {
        &content.rules.guest_entries[self.entry]
    }
}

impl Call {
    pub fn entry(&self) -> &GuestEntry {
        self.grant.entry(&self.content)
    }

    /// Takes over the count from the store, and pays for the memory that the guest has gained.
    pub fn take_fuel(&mut self, left: u64) -> Outcome {
        self.tank.left = left;
        self.tank.burn(self.limiter.take_fuel())
    }

    /// Runs scripts, which count their own work, and leaves the guest no more fuel than the step still has.
    pub fn with_runner<T>(
        &mut self,
        run: impl FnOnce(&mut Runner, &mut World, &GuestEntry) -> T,
    ) -> Outcome<T> {
        let entry = self.grant.entry(&self.content);
        self.tank.settle(&mut self.runner, &entry.actor);
        let result = run(&mut self.runner, &mut self.world, entry);
        // What follows is the guest's own time again.
        self.runner.charge(&entry.actor, 0);
        self.tank = Tank::new(self.tank.left, &self.runner);
        if self.runner.exhausted() { Err(Fault::Fuel) } else { Ok(result) }
    }

    /// Pays for a number of rows, at `each` beyond the common rate.
    pub fn pay_for<'a>(&mut self, spans: &'a [Span], each: u64) -> Outcome<Rows<'a>> {
        let rows = Rows::new(spans);
        self.tank.burn(rows.len().saturating_mul(fuel::ROW + each))?;
        // This keeps the host's answer in proportion to the memory that it must fit in.
        self.room_for(rows.len().saturating_mul(size_of::<u64>() as u64))?;
        Ok(rows)
    }

    /// The same for rows that must all exist.
    pub fn rows<'a>(&mut self, table: TableId, spans: &'a [Span], each: u64) -> Outcome<Rows<'a>> {
        let rows = self.pay_for(spans, each)?;
        rows.first_missing(self.world.rows(table, true)).map_or(Ok(rows), |row| Err(self.no_row(table, row)))
    }

    /// A row that a link, a set or an argument may refer to.
    pub fn target(&self, table: TableId, row: Row) -> Outcome<Row> {
        let rules = &self.content.rules;
        let exists = match self.content.schema[table].kind {
            TableKind::Events(on) => {
                rules.events.get_index(row as usize).is_some_and(|(_, it)| it.scope == on)
            }
            TableKind::Modifiers(on) => rules.modifiers.get(row as usize).is_some_and(|it| it.scope == on),
            _ => self.world.exists(table, row),
        };
        if exists { Ok(row) } else { Err(self.no_row(table, row.into())) }
    }

    fn no_row(&self, table: TableId, row: u64) -> Fault {
        Fault::BadArgument(format!("`{}` has no row {row}", self.content.schema[table].name))
    }

    /// Refuses to build an answer that could not fit in the guest's memory.
    pub fn room_for(&self, bytes: u64) -> Outcome {
        let limit = self.content.settings.limits.guest_memory;
        if bytes <= limit { Ok(()) } else { Err(Fault::Memory(limit)) }
    }
}
