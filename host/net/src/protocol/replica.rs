//! One player's copy of the game: what the host and every other peer have in common.

use bsm::content::ir::RowName;
use bsm::world::Datum;
use bsm::{Checksum, Order, PlayerId, Simulation, World};

use super::Turn;
use super::outbox::Outbox;
use crate::limits::MAX_ORDER_SIZE;
use crate::{BadOrder, Event, Status, Ticket};

/// It never lends its simulation for writing: a step, a reload or a loaded save on one side would be a desync.
#[derive(Debug)]
pub struct Replica {
    pub(super) simulation: Simulation,
    pub(super) player: PlayerId,
    pub(super) first_step: u32,
    pub(super) status: Status,
    pub(super) outbox: Outbox,
    pub(super) events: Vec<Event>,
}

impl Replica {
    pub(super) fn new(mut simulation: Simulation, player: PlayerId, first_step: u32) -> Self {
        simulation.set_local_player(player);
        let (status, outbox) = (Status::default(), Outbox::new());
        Self { simulation, player, first_step, status, outbox, events: Vec::new() }
    }

    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    pub(super) fn into_simulation(self) -> Simulation {
        self.simulation
    }

    /// Who sits at this machine.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// The last step that was taken here.
    pub fn step(&self) -> u32 {
        self.simulation.world().time().step
    }

    /// The step that the host began at: 0, or that of its save.
    pub fn first_step(&self) -> u32 {
        self.first_step
    }

    /// Who is there, and how fast the game goes.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Sends an order for the first step that is still open. An [`Event::Outcome`] tells how it went.
    pub fn send(&mut self, order: &Order) -> Result<Ticket, BadOrder> {
        self.send_at(0, order)
    }

    /// Sends an order for this step, or the first one still open after it. The game waits for an order that is
    /// given more than [`MAX_LEAD`](crate::limits::MAX_LEAD) steps ahead, or before the game begins.
    pub fn send_at(&mut self, step: u32, order: &Order) -> Result<Ticket, BadOrder> {
        let bytes = order.to_bytes(self.simulation.game().content()).map_err(BadOrder::Malformed)?;
        if bytes.len() > MAX_ORDER_SIZE { Err(BadOrder::TooLarge) } else { Ok(self.outbox.add(step, bytes)) }
    }

    /// Asks for a row, or gives up the one that this player has.
    pub fn control(&mut self, row: Option<RowName>) -> Result<Ticket, BadOrder> {
        self.send(&Order::Control(self.player, row))
    }

    /// See [`Simulation::start_profile`].
    pub fn start_profile(&mut self) {
        self.simulation.start_profile();
    }

    /// See [`Simulation::set_local`].
    pub fn set_local(&mut self, name: &str, value: Datum) -> bool {
        self.simulation.set_local(name, value)
    }

    /// Changes the state here alone, to see how a game handles a desync.
    pub fn corrupt(&mut self, change: impl FnOnce(&mut World)) {
        let mut world = self.simulation.world().clone();
        change(&mut world);
        self.simulation.restore(world);
    }

    /// What has happened since this was last called.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    pub(super) fn checksum(&self) -> Checksum {
        self.simulation.world().checksum()
    }

    /// Says whether it is new.
    pub(super) fn set_status(&mut self, status: Status) -> bool {
        let (before, now) = (std::mem::replace(&mut self.status, status), &self.status);
        let joined = now.players.iter().filter(|it| it.id != self.player && before.player(it.id).is_none());
        self.events.extend(joined.map(|it| Event::Joined { player: it.id, name: it.name.clone() }));
        let is_new = before != *now;
        self.events.extend(is_new.then_some(Event::Status));
        is_new
    }

    /// The state has come through this turn, by taking it or by a snapshot.
    pub(super) fn passed(&mut self, turn: &Turn) {
        self.events.push(Event::Turn(turn.clone()));
        let own = turn.orders.iter().filter(|it| it.player == self.player);
        self.events.extend(own.filter_map(|it| Some(Event::Outcome(it.ticket?, it.outcome))));
    }
}
