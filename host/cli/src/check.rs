//! `bsm check`.

use std::path::PathBuf;

use bsm::Game;
use bsm::content::check_syntax;
use clap::Args;
use serde_json::json;

use crate::game::ModArgs;
use crate::output::{Outcome, Output, counted, tally, wrong_usage};

#[derive(Args)]
pub struct Check {
    /// The game; with --syntax, any files and folders
    #[arg(value_name = "GAME", default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    mods: ModArgs,
    /// Only parse: files of any extension, and the .bsm and .txt files in folders
    #[arg(long, conflicts_with_all = ["mod", "mods"])]
    syntax: bool,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Check again after every change
    #[arg(long, conflicts_with = "syntax")]
    watch: bool,
}

impl Check {
    pub fn run(self, output: Output) -> Outcome {
        let watcher = self.watch.then(|| self.mods.watcher(&self.paths[0])).transpose()?;
        crate::watch::repeat(watcher, output, || self.check(output))
    }

    fn check(&self, output: Output) -> Outcome {
        let (report, what) = match &self.paths[..] {
            paths if self.syntax => {
                let (report, files) = check_syntax(paths);
                (report, counted(files, "file"))
            }
            [game] => match self.mods.loader(game).and_then(|loader| Game::load(&loader)) {
                Ok(game) => {
                    let content = game.content();
                    (
                        content.warnings.clone(),
                        format!("{} and {}", content.mods[0].id, counted(content.mods.len() - 1, "mod")),
                    )
                }
                Err(report) => (report, game.display().to_string()),
            },
            _ => return Err(wrong_usage("give one game, and each mod with --mod")),
        };
        if !output.json {
            output.diagnostics(&report);
        }
        output.result(|| json!({ "diagnostics": report }), [format!("{what}: {}", tally(&report))]);
        Ok(if self.deny_warnings { report.diagnostics.is_empty() } else { report.errors() == 0 })
    }
}
