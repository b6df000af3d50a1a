//! The checker, which is also the compiler: records in, IR out.

mod calls;
mod condition;
mod control;
mod editor;
mod effect;
mod events;
mod formula;
mod game;
mod graph;
mod guests;
mod library;
mod literal;
mod migrations;
mod ordering;
mod orders;
mod panels;
mod parts;
mod path;
mod query;
mod records;
mod rules;
mod stats;
mod tests;
mod text;
mod value;

pub(crate) use editor::Context;
pub(crate) use game::{check_all, check_plain_defaults};
use graph::{Graph, Shape, Target};
pub(crate) use library::Library;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Checked, Reported};
use crate::ir::{Actor, EventId, Script, Slot};
use crate::limits::{MAX_EXPANDED_ENTRIES, MAX_SCRIPT_DEPTH, MAX_SCRIPT_ENTRIES};
use crate::read::{Reader, Word};
use crate::{Code, Diagnostic, Form, KeyId, Name, NameMap, NameSet, Schema, Settings, Span, TableId};

/// A script costs the step one more unit for every so many entries that it has.
const ENTRIES_PER_UNIT: u64 = 16;

/// Bytes of stack that one block or call may take in an unoptimised build. A caller's thread may have few.
const STACK_FOR_A_LEVEL: usize = 256 << 10;

struct Checker<'a> {
    reader: &'a mut Reader,
    schema: &'a Schema,
    settings: &'a Settings,
    library: &'a Library,
    usage: &'a mut Usage,
    env: Env,
    record: RecordEnv,
}

/// What all the scripts of a game do, for the checks that need to have seen them all.
#[derive(Default)]
struct Usage {
    graph: Graph,
    called: FxHashSet<(Form, Name)>,
    /// Entries that calls have expanded to.
    expanded: u64,
    /// The call at which they passed the limit.
    expansion_stopped: Option<Span>,
    flags: Marks,
    scopes: Marks,
    queuers: Vec<(EventId, Actor)>,
    /// The texts of `loc` values that are checked already, by the table that they were checked on.
    texts: FxHashSet<(TableId, Name)>,
}

/// Names that are read, and names that are set.
#[derive(Default)]
struct Marks {
    read: NameMap<Span>,
    set: NameSet,
}

/// What the scripts of one record share.
#[derive(Clone, Default)]
struct RecordEnv {
    actor: Option<Actor>,
    /// Whether `local` can be read.
    is_local: bool,
    /// Whether it runs daily or weekly on every row of a table.
    is_hot: bool,
    saved: Vec<Slot>,
    /// How many of `saved` come from the caller.
    passed: usize,
    /// Whether a saved scope was read before any entry that saves it was seen.
    missed_saved: bool,
    /// Saved in an entry that has a mistake.
    lost: Vec<Name>,
    arguments: Vec<Slot>,
    /// The rows that only the current test has.
    test_keys: FxHashMap<(TableId, Name), KeyId>,
}

/// Where in one script the checker is.
#[derive(Default)]
struct Env {
    /// From `root` to `this`.
    scopes: Vec<Scope>,
    depth: u32,
    first_item: u64,
    /// Set once it is over a limit, so that no more of it is expanded.
    abandoned: bool,
    iterator: Option<Span>,
    whole_table_aggregate: Option<Span>,
    /// The paths that an `exists` has tested.
    guarded: NameSet,
    shape: Shape,
}

#[derive(Clone, Copy)]
struct Scope {
    table: TableId,
    /// Where its row was destroyed, if it surely was.
    destroyed: Option<Span>,
}

impl<'a> Checker<'a> {
    fn new(
        reader: &'a mut Reader,
        schema: &'a Schema,
        settings: &'a Settings,
        library: &'a Library,
        usage: &'a mut Usage,
    ) -> Self {
        Self { reader, schema, settings, library, usage, env: Env::default(), record: RecordEnv::default() }
    }

    fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        self.reader.fail(code, span, message)
    }

    fn warn(&mut self, code: Code, span: Span, message: impl Into<String>) {
        if !self.is_test() {
            self.reader.warn(Diagnostic::new(code, span, message));
        }
    }

    fn is_test(&self) -> bool {
        self.record.actor.as_ref().is_some_and(|actor| actor.kind == crate::ir::ActorKind::Test)
    }

    /// Tries a reading that may not be the one meant, and reports nothing.
    fn quietly<T>(&mut self, read: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let was_quiet = std::mem::replace(&mut self.reader.quiet, true);
        let result = read(self).ok();
        self.reader.quiet = was_quiet;
        result
    }

    /// The table of the current scope.
    fn here(&self) -> TableId {
        self.env.scopes.last().map_or(TableId::GLOBAL, |scope| scope.table)
    }

    fn within<T>(&mut self, table: TableId, check: impl FnOnce(&mut Self) -> T) -> T {
        self.env.scopes.push(Scope { table, destroyed: None });
        let checked = check(self);
        self.env.scopes.pop();
        checked
    }

    /// Checks the scripts of one record. They share their saved scopes, and one may be read in an entry
    /// before the one that saves it: so if that was seen, all is checked again with the scope known.
    fn in_record<T>(&mut self, record: RecordEnv, mut check: impl FnMut(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.record, record);
        loop {
            let (reported, shapes, known) =
                (self.reader.sink.mark(), self.usage.graph.mark(), self.record.saved.len());
            let checked = check(self);
            if !std::mem::take(&mut self.record.missed_saved) || self.record.saved.len() == known {
                self.record = outer;
                return checked;
            }
            self.reader.sink.take_since(reported);
            self.usage.graph.forget_since(shapes);
        }
    }

    /// Checks what one evaluation runs.
    fn script<T>(
        &mut self,
        scope: TableId,
        span: Span,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<Script<T>> {
        self.script_for(&[], scope, span, check)
    }

    /// The same, for a script that others reach through `targets`.
    fn script_for<T>(
        &mut self,
        targets: &[Target],
        scope: TableId,
        span: Span,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<Script<T>> {
        let scopes = vec![Scope { table: scope, destroyed: None }];
        let env =
            Env { scopes, first_item: self.reader.items_read, shape: Shape::at(span), ..Env::default() };
        let outer = std::mem::replace(&mut self.env, env);
        let body = check(self);
        let Env { first_item, mut shape, abandoned, .. } = std::mem::replace(&mut self.env, outer);
        let entries = self.reader.items_read - first_item;
        if !abandoned {
            shape.own.entries = entries;
            self.usage.graph.add(shape, targets);
        }
        Ok(Script { body: body?, scope, span, weight: 1 + entries / ENTRIES_PER_UNIT })
    }

    /// Goes one block or call deeper, if the script is still within the limits.
    fn deeper<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.env.depth += 1;
        self.env.shape.own.depth = self.env.shape.own.depth.max(self.env.depth);
        let checked = self
            .within_limits(span)
            .and_then(|()| stacker::maybe_grow(STACK_FOR_A_LEVEL, 16 * STACK_FOR_A_LEVEL, || check(self)));
        self.env.depth -= 1;
        checked.and_then(|checked| self.within_limits(span).map(|()| checked))
    }

    fn within_limits(&mut self, span: Span) -> Checked<()> {
        if self.env.abandoned {
            return Err(Reported);
        }
        let message = if self.env.depth > MAX_SCRIPT_DEPTH {
            graph::too_deep()
        } else if self.reader.items_read - self.env.first_item > MAX_SCRIPT_ENTRIES {
            graph::too_large()
        } else {
            return Ok(());
        };
        self.env.abandoned = true;
        // Even a reading that is only being tried must say so, since nothing after it is checked.
        let was_quiet = std::mem::take(&mut self.reader.quiet);
        let failed = self.fail(Code::LoadLimit, span, message);
        self.reader.quiet = was_quiet;
        failed
    }

    /// Counts what an expansion read toward the limit for the whole game.
    fn expanding<T>(&mut self, name: &Word, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.usage.expansion_stopped.is_some() {
            return Err(Reported);
        }
        let (expanded, read) = (self.usage.expanded, self.reader.items_read);
        let checked = check(self);
        self.usage.expanded = expanded + 1 + self.reader.items_read - read;
        if self.usage.expanded > MAX_EXPANDED_ENTRIES {
            self.usage.expansion_stopped = Some(self.site(name.span));
        }
        checked
    }

    /// Where a mistake in the current entry would be reported.
    fn site(&self, span: Span) -> Span {
        self.reader.calls.first().map_or(span, |call| call.site)
    }
}
