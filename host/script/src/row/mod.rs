//! The row interpreter: one script on one row, entry by entry.

mod ai;
mod condition;
mod effect;
mod members;
mod nested;
mod stat;
mod text;
mod trace;
mod value;

use bsm_content::ir::{RecordField, Routine, RoutineId, Script, Value};
use bsm_content::{Code, Content, Diagnostic, FieldId, Span, TableId};
use bsm_core::{Counter, Draw};
use bsm_world::{Datum, Full, Handle, Link, Row, World};

pub(crate) use condition::Tally;
pub use effect::RESHAPING_WORK;
pub(crate) use members::each_member;
pub use nested::Nested;
pub(crate) use stat::StatCache;
pub(crate) use trace::Trace;
pub use trace::{Finding, Line};
pub(crate) use value::{read_clock, reduce};

use crate::access::Analysis;
use crate::journal::Journal;
use crate::ledger::{Ledger, Stop};

pub(crate) type Flow<T = ()> = Result<T, Stop>;

/// One run of an action, event, hook or command on one row: what lasts from one of its scripts to the next.
#[derive(Clone, Debug)]
pub struct Run {
    pub saved: Vec<Datum>,
    pub arguments: Vec<Datum>,
    pub(crate) root: Handle,
    pub(crate) account: usize,
    /// Of the next draw.
    pub(crate) counter: Counter,
}

/// What outlives any one evaluation.
#[derive(Debug, Default)]
pub(crate) struct Shared {
    pub ledger: Ledger,
    pub journal: Journal,
    pub analysis: Analysis,
    pub stats: StatCache,
    pub phrases: text::Phrases,
    /// The scopes before the current one, innermost last.
    pub outer: Vec<Scope>,
}

/// Its row is emptied when that is destroyed, so a scope never needs a second look.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub table: TableId,
    pub row: Link,
}

pub(crate) struct Machine<'a> {
    pub content: &'a Content,
    pub shared: &'a mut Shared,
    pub run: &'a mut Run,
    pub this: Scope,
    /// What is left of `limits.iterations`.
    pub visits_left: u64,
    /// What a visit costs the step.
    pub weight: u64,
    /// Where the arguments of the current routine begin.
    first_argument: usize,
    pub trace: Option<&'a mut Trace>,
    /// Why the evaluation stopped, unless it was for the step's work.
    fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug)]
struct Fault {
    span: Span,
    cause: Cause,
}

#[derive(Clone, Copy, Debug)]
enum Cause {
    Iterations,
    WhileTurns,
    Full(Full),
    LongText,
}

impl<'a> Machine<'a> {
    pub fn new(content: &'a Content, shared: &'a mut Shared, run: &'a mut Run) -> Self {
        let this = Scope { table: run.root.table, row: Link::NONE };
        Self {
            content,
            shared,
            run,
            this,
            visits_left: 0,
            weight: 1,
            first_argument: 0,
            trace: None,
            fault: None,
        }
    }

    /// One evaluation, from the run's row. `None` if it was stopped; any error is then in the journal.
    #[inline]
    pub fn evaluate<S, T>(
        &mut self,
        world: &World,
        script: &Script<S>,
        walk: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Option<T> {
        let result = self.begin(world, script).and_then(|()| walk(self));
        self.finish(world, result)
    }

    #[inline]
    pub fn begin<S>(&mut self, world: &World, script: &Script<S>) -> Flow {
        self.this.row = world.resolve(self.run.root).into();
        (self.visits_left, self.weight) = (self.content.settings.limits.iterations, script.weight);
        self.shared.ledger.meter.charge(script.weight)
    }

    #[inline]
    pub fn finish<T>(&mut self, world: &World, result: Flow<T>) -> Option<T> {
        if result.is_err() {
            self.report(world);
        }
        result.ok()
    }

    #[cold]
    fn report(&mut self, world: &World) {
        let Some(Fault { span, cause }) = self.fault.take() else { return };
        let (limits, Shared { ledger, journal, .. }) = (&self.content.settings.limits, &mut *self.shared);
        let code = match cause {
            Cause::Iterations => Code::IterationLimit,
            Cause::WhileTurns => Code::WhileLimit,
            Cause::Full(_) | Cause::LongText => Code::StateLimit,
        };
        journal.error(world, code, span, |diagnostic| {
            let why = match cause {
                Cause::Iterations => {
                    format!("it would visit more members than `limits.iterations` ({})", limits.iterations)
                }
                Cause::WhileTurns => {
                    format!("this `while` would turn more than `limits.while_turns` ({})", limits.while_turns)
                }
                Cause::Full(full) => full.to_string(),
                Cause::LongText => {
                    format!("this text would be longer than {} cells", bsm_content::Text::MAX_COMPOSED_CELLS)
                }
            };
            let (actor, root) = (ledger.actor(self.run.account), self.run.root);
            let row =
                world.resolve(root).map_or("a destroyed row".into(), |row| world.label(root.table, row));
            let message = format!("{} `{}` was stopped on `{row}`: {why}", actor.kind.name(), actor.key);
            let diagnostic = Diagnostic { message, ..diagnostic };
            if actor.span == span { diagnostic } else { diagnostic.with(actor.span, "running this") }
        });
    }

    #[cold]
    fn stop<T>(&mut self, span: Span, cause: Cause) -> Flow<T> {
        self.fault = Some(Fault { span, cause });
        Err(Stop)
    }

    /// Counts a member or a turn against the evaluation's own limit.
    #[inline]
    fn count_visit(&mut self, span: Span) -> Flow {
        if self.visits_left == 0 {
            return self.stop(span, Cause::Iterations);
        }
        self.visits_left -= 1;
        Ok(())
    }

    /// Counts a member or a turn against both limits.
    #[inline]
    fn visit(&mut self, span: Span) -> Flow {
        self.count_visit(span)?;
        self.shared.ledger.meter.charge(self.weight)
    }

    #[inline]
    fn within<T>(&mut self, table: TableId, row: Row, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.among(table, |machine| {
            machine.this.row = Some(row).into();
            walk(machine)
        })
    }

    /// One change of scope, in which `walk` sets the row, as often as it likes.
    #[inline(always)]
    fn among<T>(&mut self, table: TableId, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.shared.outer.push(self.this);
        self.this.table = table;
        let result = walk(self);
        self.this = self.shared.outer.pop().unwrap_or(self.this);
        result
    }

    /// Adds the arguments of a call, each read in the caller's scope. [`Self::unbind`] takes them off.
    fn bind(&mut self, world: &World, arguments: &[Value]) -> Flow<usize> {
        let before = self.run.arguments.len();
        for argument in arguments {
            match self.datum(world, argument) {
                Ok(datum) => self.run.arguments.push(datum),
                Err(stop) => return self.unbind(before, Err(stop)),
            }
        }
        Ok(before)
    }

    fn unbind<T>(&mut self, before: usize, result: T) -> T {
        self.run.arguments.truncate(before);
        result
    }

    /// Runs a script that was checked alone: it sees no saved scope of its caller, and `record` as `self`.
    fn apart<T>(&mut self, record: Datum, weight: u64, walk: impl FnOnce(&mut Self) -> T) -> T {
        let (saved, before) = (std::mem::take(&mut self.run.saved), self.run.arguments.len());
        let callers = (self.first_argument, self.weight);
        (self.first_argument, self.weight) = (before, weight);
        self.run.arguments.push(record);
        let result = walk(self);
        ((self.first_argument, self.weight), self.run.saved) = (callers, saved);
        self.unbind(before, result)
    }

    fn routine(&self, id: RoutineId) -> &'a Routine {
        &self.content.rules.routines[id.index()]
    }

    /// What a record has in a script field, and the record as `self`.
    fn record_script(&self, world: &World, field: FieldId, record: Row) -> Option<(&'a Routine, Datum)> {
        let RecordField::Scripts(scripts) = &self.content.rules.record_fields[field.index()] else {
            return None;
        };
        let itself = Datum::Row(world.handle(self.content.schema[field].table, record));
        Some((self.routine(scripts[record as usize]?), itself))
    }

    pub fn draw(&mut self, world: &World) -> Draw {
        let counter = self.run.counter;
        self.run.counter.number = counter.number.wrapping_add(1);
        self.shared.ledger.stream(self.run.account, world.seed()).draw(counter)
    }
}
