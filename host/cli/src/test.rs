//! `bsm test`.

use bsm::TestResult;
use clap::Args;
use serde_json::json;

use crate::game::{BuiltGameArgs, Engine};
use crate::output::{Outcome, Output};

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    game: BuiltGameArgs,
    /// Run only the tests whose names hold this text
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    /// Test again after every change
    #[arg(long)]
    watch: bool,
}

impl Test {
    pub fn run(self, output: Output) -> Outcome {
        let watcher = self.watch.then(|| self.game.watcher()).transpose()?;
        crate::watch::repeat(watcher, output, || self.test(output))
    }

    fn test(&self, output: Output) -> Outcome {
        let game = self.game.load()?;
        let chosen = game.content().rules.tests.iter().filter(|test| test.actor.key.contains(&self.filter));
        let tests: Vec<TestResult> = chosen.map(|test| game.test(test, self.engine.into())).collect();
        let passed = tests.iter().filter(|test| test.ok).count();
        let failed = tests.len() - passed;
        if tests.is_empty() && !self.filter.is_empty() {
            tracing::warn!("no test has `{}` in its name", bsm::content::printable(&self.filter));
        }
        let lines = tests.iter().flat_map(|test| {
            let head = format!("{} {}: {}", if test.ok { "ok    " } else { "FAILED" }, test.owner, test.name);
            std::iter::once(head).chain(test.message.lines().map(|line| format!("       {line}")))
        });
        let document = || json!({ "passed": passed, "failed": failed, "tests": tests });
        output.result(document, lines.chain([format!("{passed} passed, {failed} failed")]));
        Ok(failed == 0)
    }
}
