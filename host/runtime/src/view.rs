//! The local and hypothetical contexts: questions about a world, which never change it.

use bsm_content::ir::{
    Actor, ActorKind, Phrase, Routine, RowName, Script, Value, WrittenOrder, WrittenOrderKind,
};
use bsm_content::{Content, Name, Report, Span, TableId, Type};
use bsm_core::{Date, Fixed};
use bsm_sandbox::Fatal;
use bsm_script::{Line, Run, Runner};
use bsm_world::{CellChange, Datum, Row, Shown, World};

use crate::step::{Step, arguments, find_row};
use crate::{Explanation, Game, Refusal};

/// Each question has the limits of a whole step, and draws that foretell nothing.
#[derive(Debug)]
pub struct View<'a> {
    game: &'a Game,
    world: &'a World,
    runner: Runner,
    language: Name,
    forgiving: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("{0} must be {1}")]
    Argument(String, &'static str),
    /// The question has a mistake in it, or ran into a limit.
    #[error(transparent)]
    Script(#[from] Report),
    #[error("that row does not exist now")]
    NoRow,
    #[error("this runs on a row of `{0}`")]
    WrongTable(Name),
    #[error("there is no {0} named `{1}`")]
    Unknown(&'static str, String),
    #[error("the order would be refused: {0}")]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Machine(#[from] Fatal),
}

/// An event that waits for a player's answer.
#[derive(Clone, Debug)]
pub struct OpenEvent {
    pub key: Name,
    pub title: Option<String>,
    pub desc: Option<String>,
    /// When it is answered for the player.
    pub due: Date,
    /// Those that can be chosen now.
    pub options: Vec<OpenOption>,
}

#[derive(Clone, Debug)]
pub struct OpenOption {
    /// What an answer names.
    pub name: Name,
    pub text: String,
    pub effect: Explanation,
}

impl<'a> View<'a> {
    pub fn new(game: &'a Game, world: &'a World) -> Self {
        let language = game.content.languages().next().cloned().unwrap_or_default();
        Self { game, world, runner: Runner::hypothetical(game.content.clone()), language, forgiving: false }
    }

    /// Text comes in the reference language unless another is chosen.
    pub fn in_language(mut self, language: &str) -> Result<Self, QueryError> {
        let known = self.content().languages().find(|known| *known == language);
        self.language = known.ok_or_else(|| QueryError::Unknown("language", language.into()))?.clone();
        Ok(self)
    }

    /// A question that runs into a limit then does not fail, but ends as it would in the simulation: a formula
    /// is 0, a condition false, and an effect cut short. [`Self::errors`] tells.
    pub fn forgiving(self) -> Self {
        Self { forgiving: true, ..self }
    }

    /// The limits that a forgiving view has run into.
    pub fn errors(&self) -> Report {
        self.runner.journal().report(self.content())
    }

    /// A formula or a path, on a row such as `country:france` or `global`.
    pub fn ask(&mut self, on: &str, text: &str) -> Result<Shown, QueryError> {
        let on = self.content().row_name("row", on)?;
        let (script, of) = self.content().compile_value(on.table(), "formula", text)?;
        self.value(on, &script, of)
    }

    /// What [`Content::compile_value`] gave. Text that is a localization key comes translated.
    pub fn value(&mut self, on: RowName, script: &Script<Value>, of: Type) -> Result<Shown, QueryError> {
        self.question(on, script.scope, script.span, |view, run| {
            match view.runner.datum(view.world, script, run) {
                Datum::Empty if of.is_number() => view.world.show_scalar(of, Fixed::ZERO),
                Datum::Empty => Shown::None,
                Datum::Scalar(value) => view.world.show_scalar(of, value),
                Datum::Text(_) if let Value::Text(wording) = &script.body => {
                    Shown::Text(view.runner.say_text(view.world, wording, &view.language, run))
                }
                Datum::Text(text) => Shown::Text(text.words.to_string()),
                Datum::Row(row) => view.world.show_row(row.table, view.world.resolve(row)),
            }
        })
    }

    /// The answer of a condition or a formula. An effect has none: see [`Self::what_if`].
    pub fn evaluate(&mut self, on: RowName, routine: &Routine) -> Result<Shown, QueryError> {
        self.question(on, routine.scope(), routine.span(), |view, run| match routine {
            Routine::Condition(script) => Shown::Bool(view.runner.holds(view.world, script, run)),
            Routine::Formula(script) => Shown::Text(view.runner.value(view.world, script, run).to_string()),
            Routine::Effect(_) => Shown::None,
        })
    }

    /// A record of `interface/`.
    pub fn interface(&mut self, on: RowName, name: &str) -> Result<Shown, QueryError> {
        let routine = self.content().rules.interface.get(name);
        self.evaluate(on, routine.ok_or_else(|| QueryError::Unknown("interface value", name.into()))?)
    }

    /// What an effect would change.
    pub fn what_if(&mut self, on: RowName, effect: &Routine) -> Result<Vec<CellChange>, QueryError> {
        let Routine::Effect(script) = effect else { return Ok(Vec::new()) };
        self.question(on, script.scope, script.span, |view, run| {
            let mut scratch = view.world.clone();
            view.runner.execute(&mut scratch, script, run);
            view.world.changes_to(&scratch)
        })
    }

    /// What a command or an answer would change, if it were carried out now.
    pub fn what_if_order(&mut self, order: &WrittenOrder) -> Result<Vec<CellChange>, QueryError> {
        let mut scratch = self.world.clone();
        self.within_limits(|view| Step::new(view.game, &mut scratch, &mut view.runner).order(order))???;
        Ok(self.world.changes_to(&scratch))
    }

    /// Each entry of a script, with what comes of it.
    pub fn explain(&mut self, on: RowName, routine: &Routine) -> Result<Explanation, QueryError> {
        self.question(on, routine.scope(), routine.span(), |view, run| view.explained(routine, run))
    }

    /// A command's tooltip: its conditions, and its effect.
    pub fn explain_command(&mut self, order: &WrittenOrder) -> Result<[Explanation; 2], QueryError> {
        let WrittenOrderKind::Command(id, given) = &order.kind else { return Err(Refusal::Malformed.into()) };
        let (command, row) = Step::new(self.game, &mut self.world.clone(), &mut self.runner)
            .addressed(order.by, *id)
            .map(|(_, row)| (&self.game.content.rules.commands[id.index()], row))?;
        let arguments = arguments(self.world, command, given)?;
        self.question(RowName::Slot(command.scope, row), command.scope, command.actor.span, |view, run| {
            run.arguments = arguments;
            let scripts =
                [Routine::Condition(command.allowed.clone()), Routine::Effect(command.effect.clone())];
            scripts.map(|script| view.explained(&script, run))
        })
    }

    /// The events that wait for the answer of this row's player, oldest first.
    pub fn open_events(&mut self, recipient: RowName) -> Result<Vec<OpenEvent>, QueryError> {
        let (row, mut scratch) = (self.row(recipient)?, self.world.clone());
        let (game, language) = (self.game, self.language.clone());
        self.within_limits(|view| {
            let mut step = Step::new(game, &mut scratch, &mut view.runner);
            let open = step.open_choices(recipient.table(), row).into_iter().map(|(ticket, choice)| {
                let (event, mut run) = step.resume(choice);
                let offered = step.offered(event, &mut run);
                let mut say = |phrase: &Phrase| step.runner.say(step.world, phrase, &language, &mut run);
                let (title, desc) =
                    (event.title.as_deref().map(&mut say), event.desc.as_deref().map(&mut say));
                let options = offered.into_iter().filter_map(|option| {
                    let name = option.name.as_ref()?;
                    let text = step.runner.say(step.world, name, &language, &mut run);
                    let lines = step.runner.explain(
                        step.world,
                        &Routine::Effect(option.effect.clone()),
                        &language,
                        &mut run.clone(),
                    );
                    Some(OpenOption {
                        name: name.key.clone(),
                        text,
                        effect: Explanation::new(&game.content.sources, lines),
                    })
                });
                OpenEvent {
                    key: event.actor.key.clone(),
                    title,
                    desc,
                    due: ticket.due,
                    options: options.collect(),
                }
            });
            open.collect()
        })
    }

    fn content(&self) -> &'a Content {
        &self.game.content
    }

    fn row(&self, name: RowName) -> Result<Row, QueryError> {
        find_row(self.world, name).ok_or(QueryError::NoRow)
    }

    fn explained(&mut self, routine: &Routine, run: &mut Run) -> Explanation {
        let lines: Vec<Line> = self.runner.explain(self.world, routine, &self.language, run);
        Explanation::new(&self.content().sources, lines)
    }

    fn question<T>(
        &mut self,
        on: RowName,
        scope: TableId,
        span: Span,
        ask: impl FnOnce(&mut Self, &mut Run) -> T,
    ) -> Result<T, QueryError> {
        let row = self.row(on)?;
        if on.table() != scope {
            return Err(QueryError::WrongTable(self.content().schema[scope].name.clone()));
        }
        self.within_limits(|view| {
            let actor = Actor {
                kind: ActorKind::Query,
                key: view.content().sources.file(span.file).path.as_str().into(),
                span,
            };
            let mut run = view.runner.start_last(view.world, &actor, scope, row);
            ask(view, &mut run)
        })
    }

    /// An answer that ran into a limit is no answer.
    fn within_limits<T>(&mut self, ask: impl FnOnce(&mut Self) -> T) -> Result<T, QueryError> {
        self.runner.open_budget(self.world);
        let answer = ask(self);
        self.runner.close_budget(self.world);
        if self.forgiving || self.runner.journal().errors() == 0 {
            return Ok(answer);
        }
        let stopped = std::mem::replace(&mut self.runner, Runner::hypothetical(self.game.content.clone()));
        Err(stopped.journal().report(self.content()).into())
    }
}
