//! The way in: runs scripts on single rows, and keeps the step's accounts.

use std::sync::Arc;

use bsm_content::ir::{
    Actor, ActorKind, Attempt, Command, Condition, Duration, Effect, Path, Phrase, Routine, Scalar, Script,
    Slot, Wording,
};
use bsm_content::{Code, Content, Diagnostic, FieldId, TableId};
use bsm_core::{Counter, Date, Draw, Fixed, Stream};
use bsm_world::{Datum, Row, World};

use crate::actions::Plans;
use crate::batch::Batcher;
use crate::profile::Stopwatch;
use crate::row::{Flow, Machine, Shared, Trace};
use crate::{Journal, Line, Run, Spent};

/// How whole-table passes run. Every engine gives the same state, errors and work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// A chunk of rows at a time, with the widest vector instructions that this processor has.
    #[default]
    Batch,
    /// The same with only the instructions that every processor of its kind has.
    Portable,
    /// A row at a time: the reference.
    Interpreter,
}

/// Runs the scripts of one game. It holds caches and counts, and none of the state.
#[derive(Debug)]
pub struct Runner {
    pub(crate) content: Arc<Content>,
    pub(crate) engine: Engine,
    pub(crate) shared: Shared,
    // Both are made at first use, since most runners only answer one question.
    pub(crate) batcher: Option<Box<Batcher>>,
    pub(crate) plans: Option<Plans>,
}

impl Runner {
    pub fn new(content: Arc<Content>, engine: Engine) -> Self {
        let mut runner = Self { content, engine, shared: Shared::default(), batcher: None, plans: None };
        runner.shared.ledger.open(runner.content.settings.limits.step_work, 0);
        runner
    }

    /// For a scratch copy of the world: it draws from streams of its own, and logs nothing.
    pub fn hypothetical(content: Arc<Content>) -> Self {
        let mut runner = Self::new(content, Engine::default());
        (runner.shared.ledger.hypothetical, runner.shared.journal.silent) = (true, true);
        runner
    }

    pub fn journal(&self) -> &Journal {
        &self.shared.journal
    }

    pub fn journal_mut(&mut self) -> &mut Journal {
        &mut self.shared.journal
    }

    /// From now on, times what runs.
    pub fn start_profile(&mut self) {
        self.shared.ledger.start_profile(Stopwatch::new(true));
    }

    /// What each script and guest has taken since [`Self::start_profile`].
    pub fn profile(&self) -> impl Iterator<Item = &Spent> {
        self.shared.ledger.profile()
    }

    /// Begins a step, or anything else that gets the whole of `limits.step_work`.
    pub fn open_budget(&mut self, world: &World) {
        self.shared.ledger.open(self.content.settings.limits.step_work, world.time().step);
        self.shared.journal.begin_step();
    }

    /// Ends it. If the work ran out, one error names who did the most.
    pub fn close_budget(&mut self, world: &World) {
        let (Shared { ledger, journal, .. }, rules) = (&mut self.shared, &self.content.rules);
        let last = ledger.settle();
        let Some((actor, work)) = ledger.meter.exhausted.then(|| ledger.costliest(last)).flatten() else {
            return;
        };
        journal.error(world, Code::StepWorkLimit, actor.span, |diagnostic| {
            let named = |actor: &Actor| {
                format!("{} `{}` of mod `{}`", actor.kind.name(), actor.key, self.content.sources.owner(actor.span))
            };
            let event = rules.events.get(&actor.key).filter(|_| actor.kind == ActorKind::Event);
            let callers = event.map_or(&[][..], |event| &event.queued_by);
            let queued_by = callers.first().map_or(String::new(), |caller| format!(", queued by {}", named(caller)));
            let message = format!(
                "the rest of the step was dropped at `limits.step_work` ({}): {work} units went to {}{queued_by}",
                self.content.settings.limits.step_work,
                named(actor),
            );
            callers.iter().fold(Diagnostic { message, ..diagnostic }, |it, caller| it.with(caller.span, "this queues it"))
        });
    }

    /// Whether the step's work has run out, so that no script will run until the next.
    pub fn exhausted(&self) -> bool {
        self.shared.ledger.meter.exhausted
    }

    pub fn work_left(&self) -> u64 {
        self.shared.ledger.meter.left
    }

    /// Counts work that is not a script's. False if the step's work has run out.
    pub fn charge(&mut self, actor: &Actor, units: u64) -> bool {
        self.shared.ledger.turn_to(actor);
        self.shared.ledger.meter.charge(units).is_ok()
    }

    /// The actor's stream of draws, for a guest that numbers its own.
    pub fn stream(&mut self, world: &World, actor: &Actor) -> Stream {
        let account = self.shared.ledger.turn_to(actor);
        self.shared.ledger.stream(account, world.seed())
    }

    /// Begins a run on a row. A later run of the same actor there, in this step, gets other draws.
    #[inline]
    pub fn start(&mut self, world: &World, actor: &Actor, table: TableId, row: Row) -> Run {
        let account = self.shared.ledger.turn_to(actor);
        let earlier = self.shared.ledger.count_run(account, row);
        self.run(world, account, table, row, earlier)
    }

    /// Begins a run that draws nothing.
    #[inline]
    pub fn start_test(&mut self, world: &World, actor: &Actor, table: TableId, row: Row) -> Run {
        let account = self.shared.ledger.turn_to(actor);
        self.run(world, account, table, row, 0)
    }

    /// Begins a run that is known to be the actor's last on this row in this step.
    #[inline]
    pub fn start_last(&mut self, world: &World, actor: &Actor, table: TableId, row: Row) -> Run {
        let account = self.shared.ledger.turn_to(actor);
        self.run(world, account, table, row, self.shared.ledger.runs(account, row))
    }

    #[inline]
    fn run(&mut self, world: &World, account: usize, table: TableId, row: Row, earlier: u32) -> Run {
        let counter = Counter { step: world.time().step, row, run: earlier, number: 0 };
        self.shared.ledger.count_row(account);
        Run { saved: Vec::new(), arguments: Vec::new(), root: world.handle(table, row), account, counter }
    }

    #[inline]
    pub(crate) fn machine<'a>(&'a mut self, run: &'a mut Run) -> Machine<'a> {
        Machine::new(&self.content, &mut self.shared, run)
    }

    /// False if it is stopped.
    pub fn holds(&mut self, world: &World, script: &Script<Condition>, run: &mut Run) -> bool {
        self.machine(run)
            .evaluate(world, script, |machine| machine.holds(world, &script.body))
            .unwrap_or(false)
    }

    /// Zero if it is stopped.
    pub fn value(&mut self, world: &World, script: &Script<Scalar>, run: &mut Run) -> Fixed {
        self.machine(run)
            .evaluate(world, script, |machine| machine.number(world, &script.body))
            .unwrap_or_default()
    }

    /// A value of any type; empty if it is stopped.
    pub fn datum(&mut self, world: &World, script: &Script<bsm_content::ir::Value>, run: &mut Run) -> Datum {
        self.machine(run)
            .evaluate(world, script, |machine| machine.datum(world, &script.body))
            .unwrap_or_default()
    }

    /// The date that lies the duration from today; today if it is stopped.
    pub fn date_after(&mut self, world: &World, script: &Script<Duration>, run: &mut Run) -> Date {
        self.machine(run)
            .evaluate(world, script, |machine| machine.after(world, &script.body))
            .unwrap_or(world.time().date)
    }

    pub fn row(&mut self, world: &World, script: &Script<Path>, run: &mut Run) -> Option<Row> {
        self.machine(run).evaluate(world, script, |machine| Ok(machine.row(world, &script.body))).flatten()
    }

    /// Writes that were made before it is stopped stay.
    pub fn execute(&mut self, world: &mut World, script: &Script<Vec<Effect>>, run: &mut Run) {
        self.change(world, script, run, |machine, world| machine.effects(world, &script.body));
    }

    fn change<S>(
        &mut self,
        world: &mut World,
        script: &Script<S>,
        run: &mut Run,
        walk: impl FnOnce(&mut Machine, &mut World) -> Flow,
    ) {
        let mut machine = self.machine(run);
        let done = machine.begin(world, script).and_then(|()| walk(&mut machine, world));
        machine.finish(world, done);
    }

    /// What `retire = yes` does on the run's row.
    pub fn retire(&mut self, world: &mut World, run: &mut Run) {
        self.change(world, &self.no_script(run), run, |machine, world| machine.retire(world));
    }

    /// What `destroy = yes` does on the run's row.
    pub fn destroy(&mut self, world: &mut World, run: &mut Run) {
        self.change(world, &self.no_script(run), run, |machine, world| machine.destroy(world));
    }

    /// A stat of the run's row.
    pub fn stat(&mut self, world: &World, stat: FieldId, run: &mut Run) -> Fixed {
        let (script, path) = (self.no_script(run), Path::this(run.root.table));
        self.machine(run)
            .evaluate(world, &script, |machine| machine.number(world, &Scalar::Stat(path, stat)))
            .unwrap_or_default()
    }

    /// Stands for an evaluation that no content wrote.
    fn no_script(&self, run: &Run) -> Script<()> {
        Script {
            body: (),
            scope: run.root.table,
            span: self.shared.ledger.actor(run.account).span,
            weight: 1,
        }
    }

    /// Whether anything that it has ever run may have depended on chance.
    pub fn has_drawn(&self) -> bool {
        self.shared.ledger.has_drawn()
    }

    /// The run's next draw.
    pub fn draw(&mut self, world: &World, run: &mut Run) -> Draw {
        self.machine(run).draw(world)
    }

    /// The arguments that a command's `ai` sends it with, if it does.
    pub fn attempt(
        &mut self,
        world: &World,
        command: &Command,
        attempt: &Script<Attempt>,
        run: &mut Run,
    ) -> Option<Vec<Datum>> {
        self.machine(run)
            .evaluate(world, attempt, |machine| machine.attempt(world, command, attempt))
            .flatten()
    }

    /// A phrase in a language, with the values that it shows.
    pub fn say(&mut self, world: &World, phrase: &Phrase, language: &str, run: &mut Run) -> String {
        let script = self.no_script(run);
        let said = self.machine(run).evaluate(world, &script, |machine| machine.say(world, phrase, language));
        said.unwrap_or_else(|| phrase.key.to_string())
    }

    /// A text value in a language; empty if it is stopped.
    pub fn say_text(&mut self, world: &World, text: &Wording, language: &str, run: &mut Run) -> String {
        let script = self.no_script(run);
        self.machine(run)
            .evaluate(world, &script, |machine| machine.say_text(world, text, language))
            .unwrap_or_default()
    }

    /// Each entry of a script with what comes of it. An effect runs on a copy of the world, and shows its
    /// random branches with their odds.
    pub fn explain(&mut self, world: &World, script: &Routine, language: &str, run: &mut Run) -> Vec<Line> {
        let mut trace = Trace::new(language);
        let mut machine = self.machine(run);
        machine.trace = Some(&mut trace);
        match script {
            Routine::Condition(script) => {
                machine.evaluate(world, script, |it| it.holds(world, &script.body).map(drop))
            }
            Routine::Formula(script) => {
                machine.evaluate(world, script, |it| it.number(world, &script.body).map(drop))
            }
            Routine::Effect(script) => {
                machine.evaluate(world, script, |it| it.effects(&mut world.clone(), &script.body))
            }
        };
        trace.lines
    }
}

/// The scopes that an event or hook starts with: of those `given`, the ones that it declares alike.
pub fn passed_scopes<'a>(
    declared: &[Slot],
    given: impl IntoIterator<Item = (&'a Slot, Datum)>,
) -> Vec<Datum> {
    let mut scopes = vec![Datum::Empty; declared.len()];
    for (slot, datum) in given {
        if let Some(at) = declared.iter().position(|it| it.name == slot.name && it.of.fits(slot.of)) {
            scopes[at] = datum;
        }
    }
    scopes
}
