//! `bsm verify`.

use bsm::{Divergence, Order, Refusal, Simulation, Verifier, Way};
use clap::Args;
use serde_json::json;

use crate::game::BuiltGameArgs;
use crate::output::{Outcome, Output, counted};
use crate::play_through::{Course, Stepper};
use crate::saved::Beginning;

#[derive(Args)]
#[command(after_help = "Without --steps or --until, it runs for one game year.")]
pub struct Verify {
    #[command(flatten)]
    game: BuiltGameArgs,
    #[command(flatten)]
    course: Course,
    #[command(flatten)]
    beginning: Beginning,
}

impl Verify {
    pub fn run(self, output: Output) -> Outcome {
        let (game, ways) = (self.game.load()?, Way::all());
        let names: Vec<_> = ways.iter().map(|way| way.name.clone()).collect();
        let mut verifier = Verifier::new(ways, |engine| self.beginning.begin(&game, engine))?;
        let plan = self.course.plan(verifier.reference(), 1)?;
        let done = verifier.compare().map_err(Into::into).and_then(|()| plan.follow(&mut verifier));
        output.diagnostics(&verifier.reference().errors());

        let Err(error) = done else {
            let world = verifier.reference().world();
            let (step, checksum) = (world.time().step, world.checksum().to_string());
            let head = format!("ok: these agree at every step, up to {}", counted(step, "step"));
            let lines = [head].into_iter().chain(names.iter().map(|name| format!("  {name}")));
            output.result(|| json!({ "ok": true, "step": step, "changes": [], "checksum": checksum }), lines);
            return Ok(true);
        };
        let head = error.to_string();
        let Divergence { step, way, changes, .. } = error.downcast()?;
        let lines = [head].into_iter().chain(changes.iter().map(|change| format!("  {change}")));
        output.result(|| json!({ "ok": false, "step": step, "changes": changes, "way": way }), lines);
        Ok(false)
    }
}

impl Stepper for Verifier {
    fn simulation(&self) -> &Simulation {
        self.reference()
    }

    fn step(&mut self, orders: &[Order]) -> anyhow::Result<Vec<Result<(), Refusal>>> {
        let outcomes = Verifier::step(self, orders)?;
        self.compare()?;
        Ok(outcomes)
    }
}
