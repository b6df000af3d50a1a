//! The player who puts the orders in order.

mod door;
mod links;
mod queue;
mod seat;
mod steps;
mod strays;

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use bsm::{Checksum, Digest, Halt, Order, PlayerId, Save, Simulation, World};

use self::door::Visitor;
use self::links::Links;
pub use self::links::{LinkId, Output};
use self::queue::Queue;
use self::seat::{Seat, Stage};
use super::log::Log;
use super::message::{ToHost, ToPeer, in_turn};
use super::outbox::weight;
use super::stream::Room;
use super::time::Clock;
use super::{Dismissal, Replica, Secret};
use crate::limits::{MAX_FETCH_SIZE, MAX_ORDER_SIZE, MAX_PEER_MESSAGE_SIZE, MAX_SNAPSHOT_SIZE};
use crate::{Event, Player, Presence, Speed, Status, Ticket, Words};

const HOST: PlayerId = PlayerId(1);

#[derive(Clone, Debug)]
pub struct HostSettings {
    pub name: Words,
    /// The first step waits for this many, the host among them. More can join later.
    pub players: u32,
    /// The game ends after this many steps.
    pub steps: Option<u32>,
    pub speed: Speed,
    /// A desync is caught within this many steps.
    pub check_interval: NonZeroU32,
    /// See [`TIMEOUT`](crate::limits::TIMEOUT).
    pub timeout: Duration,
}

impl Default for HostSettings {
    fn default() -> Self {
        Self {
            name: "host".into(),
            players: 1,
            steps: None,
            speed: Speed::default(),
            check_interval: NonZeroU32::new(10).unwrap(),
            timeout: crate::limits::TIMEOUT,
        }
    }
}

/// What takes long to make ready, and so is left to the caller and its threads.
#[derive(Debug)]
pub enum Cargo {
    /// Deliver [`Save::to_bytes`].
    Snapshot(Box<Save>),
    /// Deliver each of the mods with these ids, packed.
    Mods(Vec<String>),
}

#[derive(Debug)]
pub struct Host {
    replica: Replica,
    settings: HostSettings,
    digest: Digest,
    digest_hash: blake3::Hash,
    secret: Secret,
    /// Signs the passes. Unlike the secret, it never leaves this machine.
    key: [u8; 32],
    clock: Clock,

    /// Each link is a visitor's or a seat's.
    links: Links,
    visitors: BTreeMap<LinkId, Visitor>,
    seats: BTreeMap<LinkId, Seat>,
    newest_player: PlayerId,

    queue: Queue,
    log: Log,
    /// The states at the latest checked steps, in case a peer finds that its own differs.
    checkpoints: VecDeque<World>,
    reports: u32,

    has_begun: bool,
    paused_by: Option<PlayerId>,
    next_step_due: Duration,
    /// The last checksum, once the game has ended.
    end: Option<Checksum>,
}

impl Host {
    /// `secret` goes in the invite, and `key` nowhere. Both must be random.
    pub fn new(simulation: Simulation, settings: HostSettings, secret: Secret, key: [u8; 32]) -> Self {
        let (world, digest) = (simulation.world().clone(), simulation.game().digest());
        let mut queue = Queue::default();
        // Those who played when a save was made are not here, and take their rows anew.
        let absent = world.players().map(|(player, ..)| player).filter(|&player| player != HOST);
        absent.for_each(|player| queue.free_for_good(player));
        Self {
            replica: Replica::new(simulation, HOST, world.time().step),
            settings,
            digest_hash: digest.hash(),
            digest,
            secret,
            key,
            clock: Clock::default(),
            links: Links::default(),
            visitors: BTreeMap::new(),
            seats: BTreeMap::new(),
            newest_player: HOST,
            queue,
            log: Log::after(world.time().step),
            checkpoints: [world].into(),
            reports: 0,
            has_begun: false,
            paused_by: None,
            next_step_due: Duration::ZERO,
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
        self.paused_by = paused.then_some(HOST);
    }

    pub fn set_speed(&mut self, speed: Speed) {
        if std::mem::replace(&mut self.settings.speed, speed) != speed {
            self.next_step_due = self.next_step_due.min(self.clock.now + self.step_interval());
        }
    }

    /// Drops a player, who can join anew with the invite. False if they are not here.
    pub fn remove(&mut self, player: PlayerId) -> bool {
        self.link_of(player).map(|link| self.dismiss(link, Dismissal::Removed)).is_some()
    }

    /// Takes no more steps. Go on calling [`Self::advance`] until [`Self::is_over`].
    pub fn end(&mut self) {
        if self.end.is_none() {
            let checksum = *self.end.insert(self.replica.checksum());
            self.replica.events.push(Event::Ended(checksum));
        }
    }

    /// Whether the game has ended, and every other player has come to the same state or gone.
    pub fn is_over(&self) -> bool {
        self.end.is_some() && self.seats.is_empty()
    }

    /// What the transport must do, in order.
    pub fn take_output(&mut self) -> Vec<Output> {
        self.links.take_output()
    }

    pub fn receive(&mut self, link: LinkId, bytes: &[u8]) {
        self.links.hear(link, bytes, self.clock.now);
        loop {
            let limit = self.visitors.get(&link).map_or(MAX_PEER_MESSAGE_SIZE, Visitor::message_limit);
            let handled = match self.links.next(link, Room { message: limit, cargo: None }) {
                Ok(None) => return,
                Ok(Some(message)) => self.handle(link, message),
                Err(why) => Err(why),
            };
            if let Err(why) = handled {
                return self.dismiss(link, why);
            }
        }
    }

    /// The connection broke, or the other side closed it.
    pub fn closed(&mut self, link: LinkId) {
        self.dismiss(link, Dismissal::Disconnected);
    }

    /// Answers an [`Output::Prepare`] with its parts, or with why they can't be had.
    pub fn deliver(&mut self, link: LinkId, cargo: Result<Vec<Arc<[u8]>>, String>) {
        let limit = if self.seats.contains_key(&link) { MAX_SNAPSHOT_SIZE } else { MAX_FETCH_SIZE };
        let fitting = cargo.and_then(|parts| match parts.iter().map(|part| part.len()).sum::<usize>() {
            size if size > limit => Err(format!("it is larger than the limit of {} MiB", limit >> 20)),
            _ => Ok(parts),
        });
        match fitting {
            Ok(parts) => parts.into_iter().for_each(|part| self.links.ship(link, part)),
            Err(why) => return self.dismiss(link, Dismissal::Unavailable(why.as_str().into())),
        }
        if let Some(seat) = self.seats.get_mut(&link) {
            seat.stage = Stage::Loading;
        }
    }

    /// Takes one step at most, and says whether it did. Give it all the bytes that have arrived first.
    pub fn advance(&mut self, now: Duration) -> Result<bool, Halt> {
        self.clock.set(now);
        self.drop_the_overdue();
        while let Some((ticket, at, bytes)) = self.replica.outbox.next(self.replica.step(), self.clock.now) {
            if self.take_order(HOST, ticket, at, bytes).is_err() {
                self.deny(HOST, ticket);
            }
        }
        self.has_begun |= self.awaited() == 0;
        let stepped = self.until_step() == Some(Duration::ZERO);
        if stepped {
            self.take_step()?;
        }
        if self.has_begun && self.steps_left() == Some(0) {
            self.end();
        }
        self.inform();
        Ok(stepped)
    }

    fn handle(&mut self, link: LinkId, message: ToHost) -> Result<(), Dismissal> {
        let now = self.clock.now;
        let Some(seat) = self.seats.get_mut(&link) else {
            return self.links.count_message(link, now).and_then(|()| self.at_the_door(link, message));
        };
        let player = seat.player;
        match &message {
            ToHost::Order { bytes, .. } if seat.orders.spend(weight(bytes), now) => {}
            ToHost::Order { .. } => return Err(Dismissal::Flooded),
            ToHost::Progress(progress) if progress.step > seat.progress.step => {}
            _ => self.links.count_message(link, now)?,
        }
        match message {
            ToHost::Order { ticket, at, bytes } => self.take_order(player, ticket, at, bytes)?,
            ToHost::Progress(progress) => seat.progressed(progress, self.replica.step())?,
            ToHost::Pause(paused) => self.paused_by = paused.then_some(player),
            ToHost::Strayed { step } => self.begin_comparison(link, step)?,
            ToHost::Ask(path) => self.answer(link, &path)?,
            ToHost::Found(findings) => self.end_comparison(link, findings)?,
            ToHost::Goodbye => return Err(Dismissal::Goodbye),
            other => in_turn(matches!(other, ToHost::Heartbeat))?,
        }
        Ok(())
    }

    fn take_order(
        &mut self,
        player: PlayerId,
        ticket: Ticket,
        at: u32,
        bytes: Vec<u8>,
    ) -> Result<(), Dismissal> {
        if bytes.len() > MAX_ORDER_SIZE {
            return Err(Dismissal::TooLarge(MAX_ORDER_SIZE as u64));
        }
        let order = Order::from_bytes(&bytes, self.replica.simulation.game().content())?;
        self.queue.add(player, ticket, at.max(self.next_step()), order, bytes, self.clock.now)
    }

    fn link_of(&self, player: PlayerId) -> Option<LinkId> {
        self.seats.iter().find(|(_, seat)| seat.player == player).map(|(&link, _)| link)
    }

    /// Players that the first step still waits for.
    fn awaited(&self) -> u32 {
        let ready = self.seats.values().filter(|seat| matches!(seat.stage, Stage::Playing)).count() as u32;
        if self.has_begun { 0 } else { self.settings.players.saturating_sub(ready + 1) }
    }

    fn dismiss(&mut self, link: LinkId, why: Dismissal) {
        self.links.say(link, &ToPeer::Dismissed(why.clone()));
        self.links.close(link);
        if self.visitors.remove(&link).is_some_and(|visitor| !visitor.has_told_its_digest()) {
            self.replica.events.push(Event::TurnedAway(why));
        } else if let Some(Seat { player, name, .. }) = self.seats.remove(&link) {
            self.queue.free(player);
            self.paused_by.take_if(|pauser| *pauser == player);
            if self.end.is_some() && why == Dismissal::Goodbye {
                return;
            }
            let left = ToPeer::Left { player, name: name.clone(), why: why.clone() };
            let listening = self.seats.iter().filter(|(_, seat)| seat.is_listening());
            listening.for_each(|(&link, _)| self.links.say(link, &left));
            self.replica.events.push(Event::Left { player, name, why });
        }
    }

    fn drop_the_overdue(&mut self) {
        let (now, timeout, next, lead) =
            (self.clock.now, self.settings.timeout, self.next_step(), self.lead());
        let mut overdue = Vec::new();
        for (&link, seat) in &mut self.seats {
            let holds_up = self.end.is_some() || seat.holds_up(next, lead);
            seat.holding_up_since = holds_up.then(|| seat.holding_up_since.unwrap_or(now));
            overdue.extend(seat.overdue(self.links.heard(link), now, timeout).map(|why| (link, why)));
        }
        let visitors =
            self.visitors.iter().filter(|(link, it)| it.is_overdue(self.links.heard(**link), now, timeout));
        overdue.extend(visitors.map(|(&link, _)| (link, Dismissal::Silent)));
        overdue.into_iter().for_each(|(link, why)| self.dismiss(link, why));
    }

    /// Tells each player what they have not been told.
    fn inform(&mut self) {
        let host = Player { id: HOST, name: self.settings.name.clone(), presence: Presence::Playing };
        let mut players: Vec<_> =
            self.seats.values().map(|seat| seat.shown(self.clock.now)).chain([host]).collect();
        players.sort_by_key(|player| player.id);
        let status = Status {
            players,
            awaited: self.awaited(),
            paused_by: self.paused_by,
            speed: self.settings.speed,
        };
        let is_new = self.replica.set_status(status);

        for (&link, seat) in &mut self.seats {
            seat.knows_status &= !is_new;
            if !seat.is_listening() {
                continue;
            }
            if !std::mem::replace(&mut seat.knows_status, true) {
                self.links.say(link, &ToPeer::Status(self.replica.status.clone()));
            }
            seat.send_turns(link, &self.log, &mut self.links);
            if let Some(checksum) = self.end.filter(|_| !std::mem::replace(&mut seat.knows_end, true)) {
                self.links.say(link, &ToPeer::End(checksum));
            }
        }
        self.links.send_heartbeats(self.clock.now);
    }
}
