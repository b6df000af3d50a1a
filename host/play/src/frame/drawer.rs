//! What a modder wants to know of the running game.

use bsm::content::Conflict;
use bsm::{Game, Report, Simulation, World};
use serde::Serialize;

const MAX_LISTED: usize = 100;

/// The part that only the simulation itself has.
pub struct Drawer {
    errors: Report,
    profile: Vec<Cost>,
}

#[derive(Serialize)]
pub struct Contents {
    mods: Vec<Mod>,
    conflicts: Vec<Conflict>,
    /// At run time, and then the warnings from loading.
    errors: Report,
    profile: Vec<Cost>,
    digest: String,
    /// Left out while the game runs, since it takes a pass over all state.
    checksum: Option<String>,
}

#[derive(Serialize)]
struct Mod {
    id: String,
    version: String,
    in_digest: bool,
    changes: Vec<String>,
}

#[derive(Serialize)]
struct Cost {
    kind: &'static str,
    name: String,
    place: String,
    microseconds: u64,
    rows: u64,
}

impl Drawer {
    pub fn of(simulation: &Simulation) -> Self {
        let sources = &simulation.game().content().sources;
        let costs = simulation.profile().scripts.into_iter().take(MAX_LISTED).map(|spent| Cost {
            kind: spent.actor.kind.name(),
            name: spent.actor.key.to_string(),
            place: sources.locate(spent.actor.span).to_string(),
            microseconds: spent.cost.time.as_micros() as u64,
            rows: spent.cost.rows,
        });
        Self { errors: simulation.errors(), profile: costs.collect() }
    }

    pub fn contents(self, game: &Game, at_rest: Option<&World>) -> Contents {
        let (content, Self { mut errors, profile }) = (game.content(), self);
        errors.diagnostics.extend(content.warnings.diagnostics.iter().take(MAX_LISTED).cloned());
        errors.diagnostics.truncate(MAX_LISTED);
        let loaded = content.mods.iter().map(|it| Mod {
            id: it.id.to_string(),
            version: it.version.to_string(),
            in_digest: it.digest.is_some(),
            changes: it.changes.iter().take(MAX_LISTED).cloned().collect(),
        });
        Contents {
            mods: loaded.collect(),
            conflicts: content.conflicts.iter().take(MAX_LISTED).cloned().collect(),
            digest: game.digest().to_string(),
            checksum: at_rest.map(|world| world.checksum().to_string()),
            errors,
            profile,
        }
    }
}
