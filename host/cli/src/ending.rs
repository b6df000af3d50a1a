//! What a command that simulates prints at its end.

use std::time::Duration;

use bsm::content::ir::{RowName, Script, Value};
use bsm::content::{TableId, TableKind, Type};
use bsm::{Game, Simulation};
use clap::Args;
use itertools::Itertools;
use serde_json::json;

use crate::output::{Output, counted};

#[derive(Args)]
pub struct Prints {
    /// Print a formula on `global` at the end; repeatable
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    print: Vec<String>,
}

pub struct Ending<'a> {
    texts: &'a [String],
    formulas: Vec<(Script<Value>, Type)>,
}

impl Prints {
    pub fn texts(&self) -> &[String] {
        &self.print
    }

    /// Call it before the first step, so that a mistake does not cost a long run.
    pub fn compile(&self, game: &Game) -> anyhow::Result<Ending<'_>> {
        let content = game.content();
        let compile = |text: &String| content.compile_value(TableId::GLOBAL, "--print", text);
        let formulas = self.print.iter().map(compile).try_collect()?;
        if content.warnings.warnings() > 0 {
            tracing::warn!("{}: `bsm check` shows them", counted(content.warnings.warnings(), "warning"));
        }
        Ok(Ending { texts: &self.print, formulas })
    }
}

impl Ending<'_> {
    /// The run-time errors, the formulas and a summary. `more` is added to the JSON.
    pub fn show<'a>(
        &self,
        output: Output,
        simulation: &Simulation,
        took: Duration,
        more: impl IntoIterator<Item = (&'a str, serde_json::Value)>,
    ) -> anyhow::Result<()> {
        output.diagnostics(&simulation.errors());
        let (game, world, mut view) = (simulation.game(), simulation.world(), simulation.view().forgiving());
        let (content, global) = (game.content(), RowName::Slot(TableId::GLOBAL, 0));
        let prints: Vec<_> =
            self.formulas.iter().map(|(script, of)| view.value(global, script, *of)).try_collect()?;
        let stopped = view.errors();
        output.diagnostics(&stopped);
        let (date, step) =
            (content.settings.calendar.civil(world.time().date).to_string(), world.time().step);
        let (digest, checksum, errors) = (
            game.digest().to_string(),
            world.checksum().to_string(),
            simulation.error_count() + stopped.errors() as u64,
        );

        let tables =
            content.schema.table_ids().filter(|&table| content.schema[table].kind == TableKind::State);
        let rows =
            tables.map(|table| format!("{} {}", world.count(table, false), content.schema[table].name));
        let summary = [
            format!(
                "loaded    {}",
                content.mods.iter().map(|it| format!("{} {}", it.id, it.version)).join(", ")
            ),
            format!("date      {date}, after {} in {took:.2?}", counted(step, "step")),
            format!("rows      {}", rows.format(", ")),
            format!("errors    {errors}"),
            format!("digest    {digest}"),
            format!("checksum  {checksum}"),
        ];
        let printed = self.texts.iter().zip(&prints).map(|(formula, value)| format!("{formula}: {value}"));
        let mut document = json!({ "date": date, "step": step, "checksum": checksum, "digest": digest, "errors": errors, "prints": prints });
        more.into_iter().for_each(|(key, value)| document[key] = value);
        output.result(|| document, printed.chain(summary));
        Ok(())
    }
}
