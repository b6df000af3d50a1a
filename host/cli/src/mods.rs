//! `bsm mods`.

use clap::Args;
use itertools::Itertools;
use serde_json::{Map, json};

use crate::game::GameArgs;
use crate::output::{Outcome, Output, counted};

#[derive(Args)]
pub struct Mods {
    #[command(flatten)]
    game: GameArgs,
}

impl Mods {
    pub fn run(self, output: Output) -> Outcome {
        let game = self.game.load()?;
        let content = game.content();
        let mut lines = vec!["Load order".to_owned()];
        for (position, loaded) in content.mods.iter().enumerate() {
            let note = if loaded.digest.is_some() { "" } else { " (not in the digest)" };
            lines.push(format!("  {}. {} {}{note}", position + 1, loaded.id, loaded.version));
            lines.extend(loaded.changes.iter().map(|record| format!("       changes {record}")));
        }
        lines.push(counted(content.conflicts.len(), "conflict"));
        for conflict in &content.conflicts {
            let outcome =
                conflict.winner.as_ref().map_or("merged".into(), |winner| format!("{winner} overwrites"));
            lines.push(format!(
                "  {}:{}, written by {}: {outcome}",
                conflict.record_type,
                conflict.key,
                conflict.mods.iter().format(" and ")
            ));
            lines.extend(
                conflict.places.iter().map(|&place| format!("       {}", content.sources.locate(place))),
            );
        }
        let document = || {
            let order: Vec<&str> = content.mods.iter().map(|it| it.id.as_str()).collect();
            let changes: Map<_, _> =
                content.mods[1..].iter().map(|it| (it.id.to_string(), json!(it.changes))).collect();
            json!({ "order": order, "conflicts": content.conflicts, "changes": changes })
        };
        output.result(document, lines);
        Ok(true)
    }
}
