//! The host's part in finding a desync, and in mending it.

use bsm::World;

use super::seat::Stage;
use super::{Cargo, Host, LinkId};
use crate::limits::{MAX_BRANCHES, MAX_CHECK_INTERVAL, MAX_REPORTED_CELLS, MAX_REPORTS, MAX_STRAYS};
use crate::protocol::message::{ToPeer, in_turn};
use crate::protocol::{Dismissal, Turn, walk};
use crate::{Desync, Event, Findings};

/// A peer that agrees for this many steps begins its count of strays anew.
const FORGIVEN_AFTER: u32 = 10 * MAX_CHECK_INTERVAL;

#[derive(Debug)]
pub(super) struct Comparison {
    world: World,
    asks_left: usize,
    /// For the replay: an earlier state, and the turns from there.
    start: World,
    turns: Vec<Turn>,
}

impl Host {
    /// They compare at the peer's step, or the first after it whose state the host still has.
    pub(super) fn begin_comparison(&mut self, link: LinkId, peers_step: u32) -> Result<(), Dismissal> {
        let Some(seat) = self.seats.get_mut(&link) else { return Ok(()) };
        in_turn(matches!(seat.stage, Stage::Loading | Stage::Playing))?;
        in_turn((seat.progress.step..=seat.sent).contains(&peers_step))?;
        let (count, last) = seat.strays;
        seat.strays = (if peers_step - last > FORGIVEN_AFTER { 1 } else { count + 1 }, peers_step);
        if seat.strays.0 > MAX_STRAYS {
            return Err(Dismissal::KeptStraying);
        }
        seat.progress.step = peers_step;

        let place = self.checkpoints.partition_point(|it| it.time().step < peers_step);
        let world = self.checkpoints.get(place).unwrap_or(self.replica.simulation.world()).clone();
        let earlier =
            self.checkpoints.range(..place).next_back().filter(|it| it.time().step >= self.log.start());
        let (start, step) = (earlier.unwrap_or(&world).clone(), world.time().step);
        let turns = self.log.between(start.time().step, step).cloned().collect();
        seat.send_turns(link, &self.log, &mut self.links);
        self.links.say(link, &ToPeer::Compare { step, checksum: world.checksum() });
        let asks_left = 1 + World::TREE_DEPTH * MAX_BRANCHES;
        seat.stage = Stage::Comparing(Box::new(Comparison { world, asks_left, start, turns }));
        Ok(())
    }

    pub(super) fn answer(&mut self, link: LinkId, path: &[u32]) -> Result<(), Dismissal> {
        let Some(Stage::Comparing(comparison)) = self.seats.get_mut(&link).map(|seat| &mut seat.stage) else {
            return Err(Dismissal::OutOfTurn);
        };
        comparison.asks_left = comparison.asks_left.checked_sub(1).ok_or(Dismissal::Flooded)?;
        self.links.say(link, &ToPeer::Branch(walk::branch(&comparison.world, path)));
        Ok(())
    }

    pub(super) fn end_comparison(&mut self, link: LinkId, findings: Findings) -> Result<(), Dismissal> {
        let Some(seat) = self.seats.get_mut(&link) else { return Ok(()) };
        let Stage::Comparing(comparison) = std::mem::replace(&mut seat.stage, Stage::Packing) else {
            return Err(Dismissal::OutOfTurn);
        };
        let Comparison { world, start, turns, .. } = *comparison;
        in_turn(findings.cells.len() <= MAX_REPORTED_CELLS)?;
        if self.reports < MAX_REPORTS {
            self.reports += 1;
            let findings = Findings { step: world.time().step, host_checksum: world.checksum(), ..findings };
            let start = self.replica.simulation.game().save_of(&start);
            let desync = Desync::new(seat.player, seat.name.clone(), findings, start, turns);
            self.replica.events.push(Event::Desync(Box::new(desync)));
        }
        self.send_snapshot(link);
        Ok(())
    }

    pub(super) fn send_snapshot(&mut self, link: LinkId) {
        let Some(seat) = self.seats.get_mut(&link) else { return };
        seat.send_turns(link, &self.log, &mut self.links);
        (seat.stage, seat.progress.step) = (Stage::Packing, self.replica.step());
        seat.allow_for_lag(self.replica.step());
        self.links.say(link, &ToPeer::Snapshot { checksum: self.replica.checksum() });
        self.links.prepare(link, Cargo::Snapshot(Box::new(self.replica.simulation.save())));
    }
}
