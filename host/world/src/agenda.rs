//! What waits for a later phase: queued events, raised hooks, and events open to a player's choice.

use bsm_content::TableId;
use bsm_content::ir::{EventId, HookId};
use bsm_core::Date;

use crate::timetable::{Timetable, is_mostly_stale};
use crate::{Column, Datum, Full, Handle, Row, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Queue {
    Events,
    Hooks,
    Choices,
}

/// A place in a queue: by due date, and then by the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    pub queue: Queue,
    pub due: Date,
    /// Only its order is part of the state.
    pub arrival: u64,
}

#[derive(Clone, Debug)]
pub struct Pending {
    /// A hook's id in the queue of hooks, else an event's.
    script: u32,
    /// It exists: destroying a row drops what waits on it.
    pub on: Handle,
    pub scopes: Vec<Datum>,
    /// Whose player may answer, for an open choice.
    pub recipient: Option<Handle>,
}

impl Pending {
    pub fn event(event: EventId, on: Handle, scopes: Vec<Datum>) -> Self {
        Self { script: event.0, on, scopes, recipient: None }
    }

    pub fn hook(hook: HookId, on: Handle, scopes: Vec<Datum>) -> Self {
        Self { script: hook.0, on, scopes, recipient: None }
    }

    pub fn event_id(&self) -> EventId {
        EventId(self.script)
    }

    pub fn hook_id(&self) -> HookId {
        HookId(self.script)
    }

    pub fn row(&self) -> Row {
        self.on.row
    }
}

#[derive(Clone, Debug, Default)]
pub struct Agenda {
    /// By queue. What waited on a destroyed row stays here, unseen, until it is due or swept out.
    queues: [Timetable<Pending>; 3],
    /// By table.
    slots: Vec<Column<Slot>>,
    len: usize,
    arrivals: u64,
}

/// What waits on one slot of a table.
#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    waiting: usize,
    /// Whatever arrived before this was for a row that is gone.
    dropped_before: u64,
}

fn is_dropped(slots: &[Column<Slot>], arrival: u64, pending: &Pending) -> bool {
    arrival < slots[pending.on.table.index()].value(pending.on.row).dropped_before
}

impl Agenda {
    pub(crate) fn new(tables: usize) -> Self {
        Self { slots: vec![Column::default(); tables], ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Everything that arrives from now on has an `arrival` of at least this.
    pub fn arrivals(&self) -> u64 {
        self.arrivals
    }

    /// One queue, in order.
    pub fn queue(&self, queue: Queue) -> impl Iterator<Item = (Ticket, &Pending)> {
        self.still_waiting(queue, self.queues[queue as usize].iter())
    }

    /// What one queue has gained since an earlier version of it, in order.
    pub(crate) fn since<'a>(
        &'a self,
        earlier: &'a Self,
        queue: Queue,
    ) -> impl Iterator<Item = (Ticket, &'a Pending)> {
        let [now, then] = [self, earlier].map(|agenda| &agenda.queues[queue as usize]);
        self.still_waiting(queue, now.numbered_from(earlier.arrivals, then))
    }

    fn still_waiting<'a>(
        &'a self,
        queue: Queue,
        entries: impl Iterator<Item = (Date, u64, &'a Pending)>,
    ) -> impl Iterator<Item = (Ticket, &'a Pending)> {
        let kept = entries.filter(|&(_, arrival, pending)| !is_dropped(&self.slots, arrival, pending));
        kept.map(move |(due, arrival, pending)| (Ticket { queue, due, arrival }, pending))
    }

    /// One queue in the only order that is part of the state.
    pub(crate) fn in_deciding_order(&self, queue: Queue) -> Vec<(Ticket, &Pending)> {
        let mut waiting: Vec<_> = self.queue(queue).collect();
        if queue == Queue::Choices {
            // An answer goes to the oldest, whatever its deadline.
            waiting.sort_by_key(|(ticket, _)| ticket.arrival);
        }
        waiting
    }

    /// Accounts for what was taken from a queue. `None` if it had been dropped.
    #[inline]
    fn release(&mut self, (arrival, pending): (u64, Pending)) -> Option<Pending> {
        if is_dropped(&self.slots, arrival, &pending) {
            return None;
        }
        self.slots[pending.on.table.index()].get_mut(pending.on.row).waiting -= 1;
        self.len -= 1;
        Some(pending)
    }

    pub(crate) fn drop_row(&mut self, table: TableId, row: Row) {
        let Self { queues, slots, len, arrivals } = self;
        let waiting = slots[table.index()].value(row).waiting;
        if waiting == 0 {
            return;
        }
        *slots[table.index()].get_mut(row) = Slot { waiting: 0, dropped_before: *arrivals };
        *len -= waiting;
        if is_mostly_stale(queues.iter().map(Timetable::len).sum(), *len) {
            for queue in queues {
                queue.retain(|_, arrival, pending| !is_dropped(slots, arrival, pending));
            }
        }
    }
}

impl World {
    pub fn agenda(&self) -> &Agenda {
        &self.agenda
    }

    pub fn enqueue(&mut self, queue: Queue, due: Date, pending: Pending) -> Result<(), Full> {
        if self.agenda.len() as u64 >= self.limits().pending {
            return Err(Full::Pending(self.limits().pending));
        }
        let agenda = &mut self.agenda;
        agenda.slots[pending.on.table.index()].get_mut(pending.on.row).waiting += 1;
        agenda.queues[queue as usize].push(due, agenda.arrivals, pending);
        (agenda.len, agenda.arrivals) = (agenda.len + 1, agenda.arrivals + 1);
        Ok(())
    }

    pub fn dequeue(&mut self, ticket: Ticket) -> Option<Pending> {
        let taken = self.agenda.queues[ticket.queue as usize].remove(ticket.due, ticket.arrival)?;
        self.agenda.release(taken)
    }

    /// Takes the first of a queue, if it is due and came before `arrivals` did.
    pub fn dequeue_due(&mut self, queue: Queue, arrivals: u64) -> Option<Pending> {
        loop {
            let taken = self.agenda.queues[queue as usize].pop_due(self.time.date, arrivals)?;
            if let Some(pending) = self.agenda.release(taken) {
                return Some(pending);
            }
        }
    }
}
