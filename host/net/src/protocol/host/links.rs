//! The host's ends of its connections.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::Cargo;
use crate::limits::{HEARTBEAT, MESSAGE_BURST, MESSAGE_RATE};
use crate::protocol::Dismissal;
use crate::protocol::message::{ToHost, ToPeer};
use crate::protocol::stream::{self, Frame, Reader, Room};
use crate::protocol::time::Allowance;

/// Names a connection. The transport chooses it, and never uses one twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(pub u64);

/// What the host asks of its transport.
#[derive(Debug)]
pub enum Output {
    Send(LinkId, Arc<[u8]>),
    /// After what was sent on it.
    Close(LinkId),
    /// Answer with [`Host::deliver`](super::Host::deliver), now or later.
    Prepare(LinkId, Cargo),
}

/// A link that has gone is passed over in silence.
#[derive(Debug, Default)]
pub(super) struct Links {
    open: BTreeMap<LinkId, Link>,
    output: Vec<Output>,
}

#[derive(Debug)]
struct Link {
    reader: Reader,
    messages: Allowance,
    heard: Duration,
    /// Messages that will leave as one write.
    unsent: Vec<u8>,
    heartbeat_due: Duration,
}

impl Link {
    fn flush(&mut self, id: LinkId, output: &mut Vec<Output>) {
        if !self.unsent.is_empty() {
            output.push(Output::Send(id, std::mem::take(&mut self.unsent).into()));
        }
    }
}

impl Links {
    pub fn open(&mut self, id: LinkId, now: Duration) {
        let (reader, messages) = (Reader::default(), Allowance::new(MESSAGE_RATE, MESSAGE_BURST));
        self.open.insert(
            id,
            Link { reader, messages, heard: now, unsent: Vec::new(), heartbeat_due: now + HEARTBEAT },
        );
    }

    pub fn close(&mut self, id: LinkId) {
        if let Some(mut link) = self.open.remove(&id) {
            link.flush(id, &mut self.output);
            self.output.push(Output::Close(id));
        }
    }

    pub fn hear(&mut self, id: LinkId, bytes: &[u8], now: Duration) {
        if let Some(link) = self.open.get_mut(&id) {
            link.reader.push(bytes);
            link.heard = now;
        }
    }

    /// When bytes last came.
    pub fn heard(&self, id: LinkId) -> Duration {
        self.open.get(&id).map_or(Duration::ZERO, |link| link.heard)
    }

    pub fn next(&mut self, id: LinkId, room: Room) -> Result<Option<ToHost>, Dismissal> {
        match self.open.get_mut(&id).map_or(Ok(None), |link| link.reader.next(room))? {
            Some(Frame::Message(message)) => Ok(Some(message)),
            Some(Frame::Cargo(_)) => Err(Dismissal::OutOfTurn),
            None => Ok(None),
        }
    }

    pub fn count_message(&mut self, id: LinkId, now: Duration) -> Result<(), Dismissal> {
        let is_allowed = self.open.get_mut(&id).is_none_or(|link| link.messages.spend(1, now));
        if is_allowed { Ok(()) } else { Err(Dismissal::Flooded) }
    }

    pub fn say(&mut self, id: LinkId, message: &ToPeer) {
        if let Some(link) = self.open.get_mut(&id) {
            stream::put(&mut link.unsent, message);
        }
    }

    pub fn prepare(&mut self, id: LinkId, cargo: Cargo) {
        self.output.push(Output::Prepare(id, cargo));
    }

    pub fn ship(&mut self, id: LinkId, cargo: Arc<[u8]>) {
        if let Some(link) = self.open.get_mut(&id) {
            link.unsent.extend(stream::cargo_header(cargo.len()));
            link.flush(id, &mut self.output);
            self.output.push(Output::Send(id, cargo));
        }
    }

    pub fn send_heartbeats(&mut self, now: Duration) {
        for link in self.open.values_mut() {
            if link.unsent.is_empty() && link.heartbeat_due <= now {
                stream::put(&mut link.unsent, &ToPeer::Heartbeat);
            }
            if !link.unsent.is_empty() {
                link.heartbeat_due = now + HEARTBEAT;
            }
        }
    }

    pub fn take_output(&mut self) -> Vec<Output> {
        self.open.iter_mut().for_each(|(&id, link)| link.flush(id, &mut self.output));
        std::mem::take(&mut self.output)
    }
}
