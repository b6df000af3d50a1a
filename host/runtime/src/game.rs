//! A game and its mods, ready to run.

use std::sync::Arc;

use bsm_content::{Content, Digest, Loader, Report};
use bsm_sandbox::{ENGINE_VERSIONS, Sandbox};
use bsm_script::Engine;
use bsm_world::World;

use crate::{Halt, Simulation};

/// Checked content and compiled guests. It holds no state, and a clone shares all of it.
#[derive(Clone, Debug)]
pub struct Game {
    pub(crate) content: Arc<Content>,
    pub(crate) sandbox: Arc<Sandbox>,
}

impl Game {
    /// Fails with every error, and the warnings beside them.
    pub fn load(loader: &Loader) -> Result<Self, Report> {
        let content = Arc::new(loader.load()?);
        match Sandbox::load(&content) {
            Ok(sandbox) => Ok(Self { content, sandbox: Arc::new(sandbox) }),
            Err(mut report) => {
                report.diagnostics.extend_from_slice(&content.warnings.diagnostics);
                Err(report)
            }
        }
    }

    pub fn content(&self) -> &Arc<Content> {
        &self.content
    }

    /// What two players must share to play together.
    pub fn digest(&self) -> Digest {
        self.content.digest(ENGINE_VERSIONS)
    }

    /// A new campaign: the setup, then the guests' world generation, then the hook `on_start`.
    pub fn start(&self, seed: u64, engine: Engine) -> Result<Simulation, Halt> {
        let Content { settings, rules, .. } = &*self.content;
        let world = World::new(self.content.clone(), seed, settings.start_date, &[&rules.setup]);
        let mut simulation = Simulation::new(self.clone(), world, engine);
        simulation.generate()?;
        simulation.begin()?;
        Ok(simulation)
    }
}
