//! `bsm eval`.

use bsm::content::ir::{Routine, RowName, Script, Value, WrittenOrder, WrittenOrderKind};
use bsm::content::{Content, Form, Type};
use bsm::{CellChange, Explanation, QueryError, Refusal, Report, Shown, View};
use clap::Args;
use serde_json::json;

use crate::game::GameArgs;
use crate::output::{Outcome, Output};
use crate::play_through::PlayThrough;
use crate::saved::Keeping;

#[derive(Args)]
#[command(after_help = "Without --steps or --until, it asks before the first step.")]
pub struct Eval {
    #[command(flatten)]
    game: GameArgs,
    /// The row to ask on, such as country:france or "country:#7"
    #[arg(long, value_name = "ROW", default_value = "global")]
    on: String,
    #[command(flatten)]
    asked: Asked,
    /// Show what comes of each entry
    #[arg(long)]
    explain: bool,
    /// The language of any text; by default the game's first
    #[arg(long, value_name = "LANG")]
    language: Option<String>,
    #[command(flatten, next_help_heading = "Before asking")]
    play_through: PlayThrough,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Asked {
    /// A formula, or a path to a value of any type
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    formula: Option<String>,
    #[arg(long, value_name = "TEXT")]
    condition: Option<String>,
    /// List what an effect would change
    #[arg(long, value_name = "EFFECT")]
    what_if: Option<String>,
    /// List what a command or an answer would change: `name = build by = a`, or `by = a option = NAME`
    #[arg(long, value_name = "TEXT", conflicts_with = "on")]
    order: Option<String>,
    /// A value of interface/
    #[arg(long, value_name = "NAME")]
    interface: Option<String>,
}

enum Question {
    Value(Script<Value>, Type),
    Script(Routine),
    Order(WrittenOrder),
}

enum Answer {
    Value(Shown),
    Changes(Vec<CellChange>),
}

impl Eval {
    pub fn run(self, output: Output) -> Outcome {
        let game = self.game.load()?;
        let on = game.content().row_name("--on", &self.on)?;
        let question = self.asked.compile(game.content(), on)?;
        let simulation = self.play_through.play(self.play_through.begin(&game)?, 0, &Keeping::default())?;
        output.diagnostics(&simulation.errors());
        let mut view = simulation.view().forgiving();
        if let Some(language) = &self.language {
            view = view.in_language(language)?;
        }

        let (mut document, lines) = match question.answer(&mut view, on)? {
            Answer::Value(value) => (json!({ "value": value }), vec![value.to_string()]),
            Answer::Changes(changes) if changes.is_empty() => {
                (json!({ "changes": [] }), vec!["no change".into()])
            }
            Answer::Changes(changes) => {
                (json!({ "changes": changes }), changes.iter().map(ToString::to_string).collect())
            }
        };
        let stopped = view.errors();
        output.diagnostics(&stopped);
        document["errors"] = json!(simulation.error_count() + stopped.errors() as u64);
        let explanation = self.explain.then(|| question.explain(&mut view, on)).transpose()?;
        let explained = explanation.as_ref().map(Explanation::to_string).unwrap_or_default();
        if let Some(explanation) = explanation {
            document["explanation"] = json!(explanation);
        }
        output.result(|| document, explained.lines().map(String::from).chain(lines));
        Ok(true)
    }
}

impl Asked {
    fn compile(&self, content: &Content, on: RowName) -> anyhow::Result<Question> {
        let script = |form, flag, text| -> Result<_, Report> {
            content.compile(form, on.table(), flag, text).map(Question::Script)
        };
        Ok(match self {
            Self { condition: Some(text), .. } => script(Form::Condition, "--condition", text)?,
            Self { what_if: Some(text), .. } => script(Form::Effect, "--what-if", text)?,
            Self { order: Some(text), .. } => Question::Order(content.order("--order", text)?),
            Self { interface: Some(name), .. } => {
                let unknown = || QueryError::Unknown("interface value", name.clone());
                Question::Script(content.rules.interface.get(name.as_str()).ok_or_else(unknown)?.clone())
            }
            Self { formula, .. } => {
                let (script, of) =
                    content.compile_value(on.table(), "--formula", formula.as_deref().unwrap_or_default())?;
                Question::Value(script, of)
            }
        })
    }
}

impl Question {
    fn answer(&self, view: &mut View, on: RowName) -> anyhow::Result<Answer> {
        Ok(match self {
            Self::Value(script, of) => Answer::Value(view.value(on, script, *of)?),
            Self::Script(effect @ Routine::Effect(_)) => Answer::Changes(view.what_if(on, effect)?),
            Self::Script(routine) => Answer::Value(view.evaluate(on, routine)?),
            Self::Order(order) => match view.what_if_order(order) {
                Err(QueryError::Refused(Refusal::NotAllowed)) => {
                    let [allowed, _] = view.explain_command(order)?;
                    anyhow::bail!(
                        "the command is not allowed: {}",
                        allowed.failing().to_string().lines().map(str::trim).collect::<Vec<_>>().join("; ")
                    )
                }
                changes => Answer::Changes(changes?),
            },
        })
    }

    fn explain(&self, view: &mut View, on: RowName) -> anyhow::Result<Explanation> {
        Ok(match self {
            Self::Value(Script { body: Value::Scalar(scalar), scope, span, weight }, _) => {
                let formula = Script { body: scalar.clone(), scope: *scope, span: *span, weight: *weight };
                view.explain(on, &Routine::Formula(formula))?
            }
            Self::Script(routine) => view.explain(on, routine)?,
            Self::Order(order) if matches!(order.kind, WrittenOrderKind::Command(..)) => {
                Explanation(view.explain_command(order)?.into_iter().flat_map(|part| part.0).collect())
            }
            Self::Value(..) | Self::Order(_) => Explanation::default(),
        })
    }
}
