//! This player's orders, from when they are given until a turn holds them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::time::Allowance;
use crate::Ticket;
use crate::limits::{MAX_LEAD, MAX_WAITING_ORDERS, ORDER_RATE, ORDER_UNIT};

/// Orders for later steps than this stay here, and leave room at the host for those of now.
const HORIZON: u32 = 2 * MAX_LEAD;

/// What an order counts for in the limits.
pub(super) fn weight(bytes: &[u8]) -> u32 {
    bytes.len().div_ceil(ORDER_UNIT).max(1) as u32
}

/// It keeps within the host's limits, so that an honest player is never taken for a flood.
#[derive(Debug)]
pub(super) struct Outbox {
    tickets: u64,
    /// By step, which is 0 for as soon as can be.
    unsent: BTreeMap<(u32, Ticket), Vec<u8>>,
    sent: BTreeMap<Ticket, (u32, Vec<u8>)>,
    sent_weight: u32,
    allowance: Allowance,
}

impl Outbox {
    pub fn new() -> Self {
        let allowance = Allowance::new(ORDER_RATE, ORDER_RATE);
        Self { tickets: 0, unsent: BTreeMap::new(), sent: BTreeMap::new(), sent_weight: 0, allowance }
    }

    pub fn add(&mut self, at: u32, bytes: Vec<u8>) -> Ticket {
        self.tickets += 1;
        self.unsent.insert((at, Ticket(self.tickets)), bytes);
        Ticket(self.tickets)
    }

    /// The next order that may go to a host that has taken `step`.
    pub fn next(&mut self, step: u32, now: Duration) -> Option<(Ticket, u32, Vec<u8>)> {
        let (&(at, ticket), bytes) = self.unsent.first_key_value()?;
        let weight = weight(bytes);
        if at > step.saturating_add(HORIZON) || self.is_full() || !self.allowance.spend(weight, now) {
            return None;
        }
        let (_, bytes) = self.unsent.pop_first()?;
        self.sent_weight += weight;
        self.sent.insert(ticket, (at, bytes.clone()));
        Some((ticket, at, bytes))
    }

    fn is_full(&self) -> bool {
        self.unsent.values().next().is_some_and(|next| self.sent_weight + weight(next) > MAX_WAITING_ORDERS)
    }

    /// The last step that the host may take before more orders reach it.
    pub fn sent_through(&self, step: u32) -> u32 {
        let Some((&(at, _), _)) = self.unsent.range((1, Ticket(0))..).next() else { return u32::MAX };
        // Only a step makes room, so with more orders than fit, the rest come a step late.
        if self.is_full() { (at - 1).max(step.saturating_add(1)) } else { at - 1 }
    }

    /// The host has put it in a turn, or denied it. False if it was not waited for.
    pub fn settle(&mut self, ticket: Ticket) -> bool {
        self.sent.remove(&ticket).map(|(_, bytes)| self.sent_weight -= weight(&bytes)).is_some()
    }

    /// The host forgets the orders of one whose connection broke. Call this once every missed turn is settled.
    pub fn send_again(&mut self) {
        let sent = std::mem::take(&mut self.sent).into_iter();
        self.unsent.extend(sent.map(|(ticket, (at, bytes))| ((at, ticket), bytes)));
        self.sent_weight = 0;
    }
}
