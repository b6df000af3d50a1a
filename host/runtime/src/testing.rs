//! Runs the tests that content brings in `tests/`.

use bsm_content::ir::{Condition, ContentTest, Node, Routine, RowName, Script, TestStep};
use bsm_content::{Span, TableId};
use bsm_script::Engine;
use bsm_world::{PlayerId, World};
use serde::Serialize;

use crate::step::find_row;
use crate::{Game, Halt, Order, Simulation};

#[derive(Clone, Debug, Serialize)]
pub struct TestResult {
    pub name: String,
    #[serde(rename = "mod")]
    pub owner: String,
    pub ok: bool,
    /// Where and why it failed, safe for a terminal; empty if it passed.
    pub message: String,
}

enum Failure {
    At(Span, String),
    Halt(Halt),
}

impl<E: Into<Halt>> From<E> for Failure {
    fn from(halt: E) -> Self {
        Self::Halt(halt.into())
    }
}

impl Game {
    /// Runs one of [`Rules::tests`](bsm_content::Rules::tests) on a world of its own.
    pub fn test(&self, test: &ContentTest, engine: Engine) -> TestResult {
        let (span, why) = match Trial::begin(self, test, engine).and_then(Trial::run) {
            Ok(()) => (None, String::new()),
            Err(Failure::At(span, why)) => (Some(span), why),
            Err(Failure::Halt(halt)) => (Some(test.actor.span), halt.to_string()),
        };
        let sources = &self.content.sources;
        let place = |span| bsm_content::printable(&sources.locate(span).to_string()).into_owned();
        TestResult {
            name: test.actor.key.to_string(),
            owner: sources.owner(test.actor.span).to_string(),
            ok: span.is_none(),
            message: span.map_or_else(String::new, |span| format!("{}: {}", place(span), why.trim_end())),
        }
    }
}

struct Trial<'a> {
    test: &'a ContentTest,
    simulation: Simulation,
    first_world: World,
    /// For the next step.
    orders: Vec<Order>,
    players: u32,
    errors_accounted_for: u64,
}

impl<'a> Trial<'a> {
    fn begin(game: &Game, test: &'a ContentTest, engine: Engine) -> Result<Self, Failure> {
        let of_game = if test.from_game { &game.content.rules.setup[..] } else { &[] };
        let world = World::new(game.content.clone(), test.seed, test.start_date, &[of_game, &test.setup]);
        let mut simulation = Simulation::new(game.clone(), world, engine);
        if test.from_game {
            simulation.generate()?;
            simulation.begin()?;
        }
        let first_world = simulation.world.clone();
        Ok(Self { test, simulation, first_world, orders: Vec::new(), players: 0, errors_accounted_for: 0 })
    }

    fn run(mut self) -> Result<(), Failure> {
        self.test.script.iter().try_for_each(|step| self.take(step))?;
        self.expect_errors(0, self.test.actor.span)
    }

    fn take(&mut self, step: &Node<TestStep>) -> Result<(), Failure> {
        let actor = &self.test.actor;
        match &step.kind {
            TestStep::Do(effect) => self.simulation.on_one_budget(|step| {
                let mut run = step.runner.start(step.world, actor, TableId::GLOBAL, 0);
                step.runner.execute(step.world, effect, &mut run);
            }),
            TestStep::Expect(condition) => self.expect(condition, step.span)?,
            TestStep::ExpectErrors(count) => self.expect_errors(*count, step.span)?,
            TestStep::Steps(count) => {
                for _ in 0..*count {
                    self.simulation.step(&std::mem::take(&mut self.orders))?;
                }
            }
            TestStep::Order(order) => {
                // Otherwise a test that expects a refusal would pass for the wrong reason.
                if [&self.first_world, &self.simulation.world]
                    .iter()
                    .all(|it| find_row(it, order.by).is_none())
                {
                    return Err(Failure::At(
                        step.span,
                        "the row that sends this is not in the test's world".into(),
                    ));
                }
                self.orders.push(Order::Send(order.clone()));
            }
            TestStep::Player(row) => {
                self.players += 1;
                let taken =
                    self.simulation.on_one_budget(|step| step.control(PlayerId(self.players), Some(*row)));
                taken.map_err(|refusal| {
                    Failure::At(step.span, format!("no player can take this row: {refusal}"))
                })?;
            }
        }
        Ok(())
    }

    fn expect(&mut self, condition: &Script<Condition>, span: Span) -> Result<(), Failure> {
        let holds = self.simulation.on_one_budget(|step| {
            let mut run = step.runner.start_last(step.world, &self.test.actor, TableId::GLOBAL, 0);
            step.runner.holds(step.world, condition, &mut run)
        });
        if holds {
            return Ok(());
        }
        let global = RowName::Slot(TableId::GLOBAL, 0);
        let why = match self.simulation.view().explain(global, &Routine::Condition(condition.clone())) {
            Ok(explanation) => explanation.failing().to_string(),
            Err(stopped) => stopped.to_string(),
        };
        Err(Failure::At(span, format!("this `expect` is false\n{why}{}", self.new_errors())))
    }

    fn expect_errors(&mut self, expected: u64, span: Span) -> Result<(), Failure> {
        let found = self.simulation.error_count() - self.errors_accounted_for;
        if found != expected {
            let why = format!("run-time errors: expected {expected}, found {found}\n{}", self.new_errors());
            return Err(Failure::At(span, why));
        }
        self.errors_accounted_for += found;
        Ok(())
    }

    fn new_errors(&self) -> String {
        let any = self.simulation.error_count() > self.errors_accounted_for;
        if any { self.simulation.errors().to_string() } else { String::new() }
    }
}
