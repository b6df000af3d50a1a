//! Saving a campaign and going on with it, under the same content or another.

use bsm_content::{FieldKind, TableId, TableKind, Type};
use bsm_script::Engine;
use bsm_world::save::{LoadError, LoadReport, Opened, Origin, Save};
use bsm_world::{Datum, World};

use crate::{Game, Simulation};

impl Game {
    /// Goes on with a saved campaign, after the effects of the migrations that are due. If the game has no
    /// place for something that the save holds, that is an error unless `allow_loss` is set.
    pub fn resume(
        &self,
        save: &Save,
        engine: Engine,
        allow_loss: bool,
    ) -> Result<(Simulation, LoadReport), LoadError> {
        let Opened { world, report, migrations } = save.open(&self.content, &self.origin(), allow_loss)?;
        let mut simulation = Simulation::new(self.clone(), world, engine);
        for migration in migrations.into_iter().map(|at| &self.content.rules.migrations[at]) {
            simulation.on_one_budget(|step| {
                let mut run = step.runner.start(step.world, &migration.actor, TableId::GLOBAL, 0);
                step.runner.execute(step.world, &migration.effect, &mut run);
            });
        }
        Ok((simulation, report))
    }

    /// For [`Save::from_bytes`] and [`Save::read`]: any state of this game fits.
    pub fn save_size_limit(&self) -> u64 {
        Save::size_limit(&self.content.settings.limits)
    }

    /// Of an earlier state that was kept. See [`Simulation::save`].
    pub fn save_of(&self, world: &World) -> Save {
        world.save(self.origin())
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin::from(&self.digest())
    }
}

impl Simulation {
    /// Cheap: the work is in [`Save::to_bytes`], which another thread may do.
    pub fn save(&self) -> Save {
        self.game.save_of(&self.world)
    }

    /// The same campaign under changed content, by the rules of [`Game::resume`]. It also keeps the local
    /// player, and each value of `local` that still has a place.
    pub fn carried_over(
        &self,
        game: &Game,
        engine: Engine,
        allow_loss: bool,
    ) -> Result<(Self, LoadReport), LoadError> {
        let (mut carried, report) = game.resume(&self.save(), engine, allow_loss)?;
        carried.local_player = self.local_player;
        carried.keep_local(&self.world);
        Ok((carried, report))
    }

    /// Goes on from another state of the same game, and keeps what is local.
    pub fn restore(&mut self, world: World) {
        let old = std::mem::replace(&mut self.world, world);
        self.keep_local(&old);
    }

    fn keep_local(&mut self, old: &World) {
        let schema = &old.content().schema;
        for (name, &field) in &schema[TableId::LOCAL].fields {
            let FieldKind::Value(of) = schema[field].kind else { continue };
            let value = match of {
                Type::Link(table) => {
                    old.link(field, 0).and_then(|row| same_row(old, table, row, &self.world))
                }
                Type::Text | Type::Loc => Some(Datum::Text(old.text(field, 0))),
                _ if self.local_field(name).is_some_and(|(_, now)| now.fits(of)) => {
                    Some(Datum::Scalar(old.scalar(field, 0)))
                }
                _ => None,
            };
            value.map(|value| self.set_local(name, value));
        }
        self.local_player.into_iter().for_each(|player| self.set_local_player(player));
    }
}

fn same_row(old: &World, table: TableId, row: u32, new: &World) -> Option<Datum> {
    let schema = &new.content().schema;
    let now = schema.table(&old.content().schema[table].name)?;
    let row = match schema[now].kind {
        TableKind::State | TableKind::Global => new.exists(now, row).then_some(row)?,
        _ => new.named(now, schema[now].key(old.key(table, row)?)?)?,
    };
    Some(Datum::Row(new.handle(now, row)))
}
