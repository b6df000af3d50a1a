//! How a row with no player picks the arguments of a command.

use bsm_content::ir::{Attempt, Candidates, Command, Script};
use bsm_core::Fixed;
use bsm_world::{Datum, World};

use super::members::each_member;
use super::{Flow, Machine};

impl Machine<'_> {
    /// The arguments to send the command with, if it is to be sent.
    pub fn attempt(
        &mut self,
        world: &World,
        command: &Command,
        attempt: &Script<Attempt>,
    ) -> Flow<Option<Vec<Datum>>> {
        let mut allowed = Vec::new();
        self.combine(world, command, attempt, &mut allowed)?;
        let Some(picked) = self.draw(world).pick(allowed.iter().map(|(_, weight)| *weight)) else {
            return Ok(None);
        };
        self.run.arguments = allowed.swap_remove(picked).0;
        let chance = self.number(world, &attempt.body.chance)?;
        Ok(self.draw(world).chance(chance).then(|| std::mem::take(&mut self.run.arguments)))
    }

    /// Tries every candidate for the next argument, and notes each whole set that is allowed.
    fn combine(
        &mut self,
        world: &World,
        command: &Command,
        attempt: &Script<Attempt>,
        allowed: &mut Vec<(Vec<Datum>, Fixed)>,
    ) -> Flow {
        let chosen = self.run.arguments.len();
        let mut try_with = |machine: &mut Self, datum| {
            machine.run.arguments.push(datum);
            let tried = machine.combine(world, command, attempt, allowed);
            machine.unbind(chosen, tried)
        };
        match attempt.body.candidates.get(chosen) {
            Some(Candidates::One(value)) => self.datum(world, value).and_then(|datum| try_with(self, datum)),
            Some(Candidates::Each(owner, members)) => {
                each_member(world, members, self.row(world, owner), |row| {
                    self.visit(attempt.span)?;
                    if !world.is_retired(members.table, row) {
                        try_with(self, Datum::Row(world.handle(members.table, row)))?;
                    }
                    Ok(true)
                })
            }
            None => {
                self.shared.ledger.meter.charge(command.allowed.weight)?;
                if self.holds(world, &command.allowed.body)? {
                    allowed.push((self.run.arguments.clone(), self.number(world, &attempt.body.weight)?));
                }
                Ok(())
            }
        }
    }
}
