//! A player other than the host.

use std::time::Duration;

use bsm::{Checksum, Order, Refusal, Simulation, World};
use itertools::Itertools;

use super::line::{Line, open_snapshot};
use super::log::Log;
use super::message::{Pass, Progress, Resume, ToHost, ToPeer, in_turn};
use super::stream::Frame;
use super::walk::Walk;
use super::{Dismissal, Failure, JoinSettings, Replica, Turn};
use crate::limits::{HEARTBEAT, MAX_LOG_SIZE, MAX_PLAYERS, MAX_SNAPSHOT_SIZE};
use crate::{Desync, Event, Findings};

/// One that is behind reports its progress after this many steps.
const REPORT_INTERVAL: u32 = 8;

#[derive(Debug)]
pub struct Peer {
    replica: Replica,
    settings: JoinSettings,
    pass: Pass,
    line: Line,
    link: Link,
    /// The last state whose checksum was the host's.
    agreed: World,
    /// From that state on.
    log: Log,
    health: Health,
    reported: Option<(Progress, Duration)>,
    wants_pause: Option<bool>,
    /// The checksum after the last turn, once the host has ended the game.
    end: Option<Checksum>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Link {
    Open,
    Broken,
    Greeted,
    /// The turns up to this step will show which of the orders that were sent got through.
    Resuming(u32),
    Closed,
}

#[derive(Debug)]
enum Health {
    InStep,
    /// The checksum differed at this step, and the host is yet to say where to compare.
    Strayed(u32),
    /// It steps on to `findings.step`, and then walks.
    Comparing(Findings, Option<Walk>),
    /// With the snapshot's checksum, once that is announced.
    Restoring(Option<Checksum>),
}

impl Peer {
    pub(super) fn new(replica: Replica, settings: JoinSettings, pass: Pass, line: Line) -> Self {
        Self {
            agreed: replica.simulation.world().clone(),
            log: Log::after(replica.step()),
            replica,
            settings,
            pass,
            line,
            link: Link::Open,
            health: Health::InStep,
            reported: None,
            wants_pause: None,
            end: None,
        }
    }

    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    pub fn replica_mut(&mut self) -> &mut Replica {
        &mut self.replica
    }

    pub fn into_simulation(self) -> Simulation {
        self.replica.into_simulation()
    }

    pub fn set_paused(&mut self, paused: bool) {
        self.wants_pause = Some(paused);
    }

    /// False from a checksum that differs until the state is restored.
    pub fn is_in_step(&self) -> bool {
        matches!(self.health, Health::InStep)
    }

    /// Once the game has ended, or after [`Self::leave`]. Send the last output, and close the connection.
    pub fn is_over(&self) -> bool {
        self.link == Link::Closed
    }

    /// Whether [`Self::advance`] has a step to take.
    pub fn is_behind(&self) -> bool {
        let goal = match &self.health {
            Health::InStep => self.log.end(),
            Health::Comparing(findings, _) => findings.step,
            _ => 0,
        };
        self.replica.step() < goal && !self.is_over()
    }

    /// An order that is not yet in a turn is dropped.
    pub fn leave(&mut self) {
        if std::mem::replace(&mut self.link, Link::Closed) != Link::Closed {
            self.line.say(&ToHost::Goodbye);
        }
    }

    /// Bytes for the host.
    pub fn take_output(&mut self) -> Vec<u8> {
        self.line.take_output()
    }

    /// Whether it waits for [`Self::reconnected`].
    pub fn is_disconnected(&self) -> bool {
        self.link == Link::Broken
    }

    /// The connection broke. It can still take the turns that it has.
    pub fn disconnected(&mut self) {
        if !matches!(self.link, Link::Broken | Link::Closed) {
            self.link = Link::Broken;
            self.replica.events.push(Event::Disconnected);
        }
    }

    /// Goes on as the same player over a new connection, with no order lost or doubled.
    pub fn reconnected(&mut self) {
        if self.is_disconnected() {
            let resume = Resume { pass: self.pass, step: self.replica.step(), received: self.log.end() };
            self.line.greet(&self.settings, self.replica.simulation.game(), Some(resume));
            (self.link, self.reported) = (Link::Greeted, None);
        }
    }

    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.line.hear(bytes);
        while !matches!(self.link, Link::Broken | Link::Closed) {
            let is_awaited = matches!(self.health, Health::Restoring(Some(_)));
            match self.line.next(is_awaited.then_some(MAX_SNAPSHOT_SIZE)) {
                Ok(None) => break,
                Ok(Some(Frame::Message(message))) => self.handle(message)?,
                Ok(Some(Frame::Cargo(bytes))) => self.restore(&bytes)?,
                Err(Failure::Dismissed(Dismissal::Silent)) => self.disconnected(),
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    /// Takes one step at most, and says whether it did.
    pub fn advance(&mut self, now: Duration) -> Result<bool, Failure> {
        self.line.clock.set(now);
        if self.reported.is_none() && self.link == Link::Open && self.is_in_step() {
            // What came right behind the first snapshot has not been read yet.
            self.receive(&[])?;
        }
        let stepped = self.is_behind();
        if stepped {
            self.take_step()?;
        }
        if let Some(checksum) = self.end.filter(|_| self.is_in_step() && !self.is_behind() && !self.is_over())
            && self.check(checksum)
        {
            self.replica.events.push(Event::Ended(checksum));
            self.leave();
        }
        if matches!(self.link, Link::Resuming(step) if step <= self.log.end()) {
            self.link = Link::Open;
            self.replica.outbox.send_again();
        }
        if self.link == Link::Open {
            self.walk();
            self.speak();
        }
        if !matches!(self.link, Link::Broken | Link::Closed) {
            self.line.keep_alive(self.settings.timeout)?;
        }
        Ok(stepped)
    }

    fn handle(&mut self, message: ToPeer) -> Result<(), Dismissal> {
        in_turn(matches!(message, ToPeer::Welcome { .. }) == (self.link == Link::Greeted))?;
        match (message, &mut self.health) {
            (ToPeer::Welcome { step, .. }, health) => {
                self.link = Link::Resuming(step);
                self.replica.events.push(Event::Reconnected);
                let noticed = match health {
                    Health::InStep => return Ok(()),
                    Health::Strayed(noticed) | Health::Comparing(Findings { noticed, .. }, _) => *noticed,
                    Health::Restoring(_) => self.replica.step(),
                };
                self.stray(noticed);
            }
            (ToPeer::Turn(turn), _) => self.keep(turn)?,
            (ToPeer::Denied(ticket), _) => {
                in_turn(self.replica.outbox.settle(ticket))?;
                self.replica.events.push(Event::Outcome(ticket, Err(Refusal::NotYours)));
            }
            (ToPeer::Status(status), _) if status.players.len() <= MAX_PLAYERS => {
                _ = self.replica.set_status(status)
            }
            (ToPeer::Left { player, name, why }, _) => {
                self.replica.events.push(Event::Left { player, name, why })
            }
            (ToPeer::End(checksum), _) => self.end = Some(checksum),
            (ToPeer::Compare { step, checksum }, &mut Health::Strayed(noticed)) => {
                in_turn((self.replica.step()..=self.log.end()).contains(&step))?;
                let findings = Findings::new(self.agreed.time().step, noticed, step, checksum);
                self.health = Health::Comparing(findings, None);
            }
            (ToPeer::Branch(branch), Health::Comparing(_, Some(walk))) => {
                walk.answered(self.replica.simulation.world(), branch)?;
            }
            (ToPeer::Snapshot { checksum }, Health::Restoring(announced @ None)) => {
                *announced = Some(checksum)
            }
            _ => return Err(Dismissal::OutOfTurn),
        }
        Ok(())
    }

    fn keep(&mut self, turn: Turn) -> Result<(), Dismissal> {
        in_turn(turn.step.checked_sub(1) == Some(self.log.end()) && self.end.is_none())?;
        let own = turn.orders.iter().filter(|it| it.player == self.replica.player);
        in_turn(own.filter_map(|it| it.ticket).all(|ticket| self.replica.outbox.settle(ticket)))?;
        self.log.push(turn);
        if self.log.size() > 2 * MAX_LOG_SIZE { Err(Dismissal::Flooded) } else { Ok(()) }
    }

    fn take_step(&mut self) -> Result<(), Failure> {
        let Some(turn) = self.log.between(self.replica.step(), u32::MAX).next().cloned() else {
            return Ok(());
        };
        let content = self.replica.simulation.game().content();
        let orders = turn.orders.iter().map(|entry| Order::from_bytes(&entry.bytes, content));
        let orders: Vec<_> = orders.try_collect().map_err(Dismissal::from)?;
        self.replica.simulation.step(&orders)?;
        self.replica.passed(&turn);
        if let Some(checksum) = turn.checksum.filter(|_| self.is_in_step()) {
            self.check(checksum);
        }
        Ok(())
    }

    fn check(&mut self, hosts: Checksum) -> bool {
        let agrees = self.replica.checksum() == hosts;
        if agrees {
            self.agree()
        } else {
            self.stray(self.replica.step())
        }
        agrees
    }

    fn agree(&mut self) {
        (self.agreed, self.health) = (self.replica.simulation.world().clone(), Health::InStep);
        self.log.forget_through(self.replica.step());
    }

    fn stray(&mut self, noticed: u32) {
        self.health = Health::Strayed(noticed);
        // With no connection, it is said once the host has welcomed this peer back.
        if matches!(self.link, Link::Open | Link::Resuming(_)) {
            self.line.say(&ToHost::Strayed { step: self.replica.step() });
        }
    }

    fn walk(&mut self) {
        let Health::Comparing(findings, walk) = &mut self.health else { return };
        if self.replica.step() < findings.step {
            return;
        }
        let walk = walk.get_or_insert_with(Walk::new);
        walk.next_level().into_iter().for_each(|path| self.line.say(&ToHost::Ask(path)));
        let Some((cells, is_complete)) = walk.finish() else { return };
        let findings =
            Findings { peer_checksum: self.replica.checksum(), cells, is_complete, ..findings.clone() };
        self.line.say(&ToHost::Found(findings.clone()));
        let turns = self.log.between(0, findings.step).cloned().collect();
        let (game, name) = (self.replica.simulation.game(), self.settings.name.clone());
        let desync = Desync::new(self.replica.player, name, findings, game.save_of(&self.agreed), turns);
        self.replica.events.push(Event::Desync(Box::new(desync)));
        self.health = Health::Restoring(None);
    }

    fn restore(&mut self, snapshot: &[u8]) -> Result<(), Failure> {
        let Health::Restoring(Some(checksum)) = self.health else { return Err(Dismissal::OutOfTurn.into()) };
        let loaded = open_snapshot(snapshot, checksum, self.replica.simulation.game(), self.settings.engine)?;
        let (before, step) = (self.replica.step(), loaded.world().time().step);
        in_turn((before..=self.log.end()).contains(&step))?;
        self.replica.simulation.restore(loaded.world().clone());
        self.log.between(before, step).for_each(|turn| self.replica.passed(turn));
        self.agree();
        self.reported = None;
        self.replica.events.push(Event::Restored { step });
        Ok(())
    }

    /// Orders go before the progress that lets the host take their step.
    fn speak(&mut self) {
        let (now, received) = (self.line.clock.now, self.log.end());
        while let Some((ticket, at, bytes)) = self.replica.outbox.next(received, now) {
            self.line.say(&ToHost::Order { ticket, at, bytes });
        }
        if let Some(paused) = self.wants_pause.take() {
            self.line.say(&ToHost::Pause(paused));
        }
        let progress = Progress {
            step: self.replica.step(),
            orders_through: self.replica.outbox.sent_through(received),
        };
        let is_due = |(last, then): (Progress, Duration)| {
            let can_wait =
                self.is_behind() && progress.step - last.step < REPORT_INTERVAL && now < then + HEARTBEAT;
            progress != last && !can_wait
        };
        if self.is_in_step() && self.reported.is_none_or(is_due) {
            self.line.say(&ToHost::Progress(progress));
            self.reported = Some((progress, now));
        }
    }
}
