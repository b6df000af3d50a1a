//! Orders that wait at the host for their step.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bsm::content::TableId;
use bsm::content::ir::RowName;
use bsm::world::Row;
use bsm::{Order, PlayerId, Simulation};

use crate::Ticket;
use crate::limits::MAX_WAITING_ORDERS;
use crate::protocol::Dismissal;
use crate::protocol::outbox::weight;

/// Players whose rows are remembered while they are away.
const MAX_AWAY: usize = 1_024;

#[derive(Debug)]
pub(super) struct Due {
    pub player: PlayerId,
    pub ticket: Option<Ticket>,
    pub order: Order,
    pub bytes: Vec<u8>,
}

impl Due {
    /// The row that it asks for.
    fn claim(&self, simulation: &Simulation) -> Option<(TableId, Row)> {
        match self.order {
            Order::Control(_, row) => Some((row?.table(), simulation.find_row(row?)?)),
            Order::Send(_) => None,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    /// By step and then by arrival, each with the time of that.
    waiting: BTreeMap<(u32, u64), (Due, Duration)>,
    arrivals: u64,
    weights: BTreeMap<PlayerId, u32>,
    /// Those who lose their rows in the next step, and whether they might return.
    leaving: BTreeMap<PlayerId, bool>,
    /// The rows that they had.
    away: BTreeMap<PlayerId, RowName>,
    /// Those who ask for that row in the next step.
    returning: BTreeSet<PlayerId>,
}

impl Queue {
    pub fn add(
        &mut self,
        player: PlayerId,
        ticket: Ticket,
        at: u32,
        order: Order,
        bytes: Vec<u8>,
        now: Duration,
    ) -> Result<(), Dismissal> {
        let held = self.weights.entry(player).or_default();
        *held += weight(&bytes);
        self.arrivals += 1;
        self.waiting.insert((at, self.arrivals), (Due { player, ticket: Some(ticket), order, bytes }, now));
        if *held > MAX_WAITING_ORDERS { Err(Dismissal::Flooded) } else { Ok(()) }
    }

    /// The player has gone. Their orders are dropped: on coming back they send them again.
    pub fn free(&mut self, player: PlayerId) {
        self.waiting.retain(|_, (due, _)| due.player != player);
        self.weights.remove(&player);
        self.returning.remove(&player);
        self.leaving.entry(player).or_insert(true);
    }

    /// For a player in a save, whose number another may get.
    pub fn free_for_good(&mut self, player: PlayerId) {
        self.leaving.insert(player, false);
    }

    pub fn give_back(&mut self, player: PlayerId) {
        if self.leaving.get(&player) == Some(&true) {
            self.leaving.remove(&player);
        }
        self.returning.insert(player);
    }

    /// The orders of the next step, with changes of control first.
    ///
    /// One who asks for another's row waits until that player `was_heard_since`. So one who comes back after
    /// a crash gets their row as soon as their old connection is given up, and nobody gets a living player's.
    pub fn take_due(
        &mut self,
        simulation: &Simulation,
        step: u32,
        was_heard_since: impl Fn(PlayerId, Duration) -> bool,
    ) -> Vec<Due> {
        let mut all = self.comings_and_goings(simulation);
        let due = ..=(step, u64::MAX);
        // A row that nobody holds yet goes to the first who asks.
        let mut claims: BTreeMap<_, _> =
            all.iter().filter_map(|it| Some((it.claim(simulation)?, it.player))).collect();
        let mut held_back = BTreeSet::new();
        for (it, arrived) in self.waiting.range(due).map(|(_, waiting)| waiting) {
            let Some(row) = it.claim(simulation) else { continue };
            let first = *claims.entry(row).or_insert(it.player);
            let mut rivals = simulation.world().player_of(row.0, row.1).into_iter().chain([first]);
            if rivals.any(|rival| rival != it.player && !was_heard_since(rival, *arrived)) {
                held_back.insert(it.player);
            }
        }
        for (_, (it, _)) in self.waiting.extract_if(due, |_, (it, _)| !held_back.contains(&it.player)) {
            self.weights.entry(it.player).and_modify(|held| *held -= weight(&it.bytes));
            all.push(it);
        }
        // So that the result does not hang on whose bytes came first.
        all.sort_by_key(|it| matches!(it.order, Order::Send(_)).then_some(it.player));
        all
    }

    fn comings_and_goings(&mut self, simulation: &Simulation) -> Vec<Due> {
        let mut changes = Vec::new();
        for (player, might_return) in std::mem::take(&mut self.leaving) {
            let Some(row) = simulation.row_of(player) else { continue };
            changes.push((player, None));
            self.away.extend(might_return.then_some((player, row)));
        }
        let returning = std::mem::take(&mut self.returning).into_iter();
        changes.extend(returning.filter_map(|player| Some((player, Some(self.away.remove(&player)?)))));
        while self.away.len() > MAX_AWAY {
            self.away.pop_first();
        }
        let due = |(player, row)| {
            let order = Order::Control(player, row);
            Some(Due {
                player,
                ticket: None,
                bytes: order.to_bytes(simulation.game().content()).ok()?,
                order,
            })
        };
        changes.into_iter().filter_map(due).collect()
    }
}
