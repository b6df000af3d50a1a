//! A joiner's end of its connection to the host.

use std::time::Duration;

use bsm::{Checksum, Engine, Game, Halt, LoadError, Save, SaveError, Simulation};

use super::message::{Hello, Resume, ToHost, ToPeer, VERSION};
use super::stream::{self, Frame, Reader, Room};
use super::time::Clock;
use super::{Dismissal, JoinSettings};
use crate::limits::{HEARTBEAT, MAX_HOST_MESSAGE_SIZE, SLOW_WORK};

/// Why a joiner can't go on.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the host closed this player's connection: {0}")]
    Dismissed(Dismissal),
    #[error("the host is at fault: {0}")]
    BadHost(#[from] Dismissal),
    #[error("the host's snapshot can't be read")]
    Unreadable(#[from] SaveError),
    #[error("the host's snapshot can't be loaded")]
    Unloadable(#[from] LoadError),
    #[error("the host's snapshot does not have the checksum that the host gave for it")]
    WrongSnapshot,
    #[error(transparent)]
    Halt(#[from] Halt),
}

#[derive(Debug, Default)]
pub(super) struct Line {
    pub clock: Clock,
    reader: Reader,
    output: Vec<u8>,
    heard: Duration,
    spoke: Duration,
}

impl Line {
    /// Begins anew, on a new connection.
    pub fn greet(&mut self, settings: &JoinSettings, game: &Game, resume: Option<Resume>) {
        (self.reader, self.output, self.heard) = (Reader::default(), Vec::new(), self.clock.now);
        let (secret, name, digest) = (settings.secret, settings.name.clone(), game.digest().hash().into());
        self.say(&ToHost::Version(VERSION));
        self.say(&ToHost::Hello(Hello { secret, name, digest, resume }));
    }

    pub fn say(&mut self, message: &ToHost) {
        self.spoke = self.clock.now;
        stream::put(&mut self.output, message);
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    pub fn hear(&mut self, bytes: &[u8]) {
        self.heard = self.clock.now;
        self.reader.push(bytes);
    }

    pub fn next(&mut self, cargo: Option<usize>) -> Result<Option<Frame<ToPeer>>, Failure> {
        loop {
            match self.reader.next(Room { message: MAX_HOST_MESSAGE_SIZE, cargo })? {
                Some(Frame::Message(ToPeer::Heartbeat)) => {}
                Some(Frame::Message(ToPeer::Dismissed(why))) => return Err(Failure::Dismissed(why)),
                frame => return Ok(frame),
            }
        }
    }

    /// Sends a heartbeat if one is due, and fails if the host has long sent none.
    pub fn keep_alive(&mut self, timeout: Duration) -> Result<(), Failure> {
        if self.clock.since(self.spoke) >= HEARTBEAT {
            self.say(&ToHost::Heartbeat);
        }
        if self.clock.since(self.heard) > timeout * SLOW_WORK {
            Err(Dismissal::Silent.into())
        } else {
            Ok(())
        }
    }
}

pub(super) fn open_snapshot(
    bytes: &[u8],
    checksum: Checksum,
    game: &Game,
    engine: Engine,
) -> Result<Simulation, Failure> {
    let (simulation, _) = game.resume(&Save::from_bytes(bytes, game.save_size_limit())?, engine, false)?;
    if simulation.world().checksum() == checksum { Ok(simulation) } else { Err(Failure::WrongSnapshot) }
}
