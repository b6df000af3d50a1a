//! The joiner's side of the handshake.

use std::time::Duration;

use bsm::{Checksum, Digest, Engine, Game};

use super::line::{Line, open_snapshot};
use super::message::{Breakdown, Pass, ToHost, ToPeer};
use super::stream::Frame;
use super::{Dismissal, Failure, Peer, Replica, Secret};
use crate::Words;
use crate::limits::{MAX_FETCH_SIZE, MAX_SNAPSHOT_SIZE};

#[derive(Clone, Debug)]
pub struct JoinSettings {
    pub name: Words,
    /// The invite's.
    pub secret: Secret,
    pub engine: Engine,
    /// See [`TIMEOUT`](crate::limits::TIMEOUT).
    pub timeout: Duration,
}

/// A connection that is not yet a player's.
#[derive(Debug)]
pub struct Joining {
    game: Game,
    settings: JoinSettings,
    line: Line,
    stage: Stage,
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    Greeted,
    Welcomed { pass: Pass, first_step: u32 },
    Loading { pass: Pass, first_step: u32, checksum: Checksum },
    Fetching { mods: usize, room: usize },
    AskedForTexts { room: usize },
    Done,
}

#[derive(Debug)]
pub enum Answer {
    /// The connection is now the peer's.
    Admitted(Box<Peer>),
    /// The host's digest, which differs. Send the output, then close the connection or [`Joining::fetch`].
    Mismatch(Digest),
    /// Answers [`Joining::fetch_texts`] with their places in the host's load order.
    Texts(Vec<u32>),
    /// The next of the mods that were asked for, packed and not yet checked.
    Mod(Vec<u8>),
}

impl Joining {
    pub fn new(game: Game, settings: JoinSettings) -> Self {
        let mut line = Line::default();
        line.greet(&settings, &game, None);
        Self { game, settings, line, stage: Stage::Greeted }
    }

    /// Call [`Self::advance`] until it gives nothing, before the next bytes.
    pub fn receive(&mut self, bytes: &[u8]) {
        self.line.hear(bytes);
    }

    /// Bytes for the host.
    pub fn take_output(&mut self) -> Vec<u8> {
        self.line.take_output()
    }

    /// Asks for mods by their places in the host's digest, in rising order.
    pub fn fetch(&mut self, places: Vec<u32>) {
        self.stage = Stage::Fetching { mods: places.len(), room: MAX_FETCH_SIZE };
        self.line.say(&ToHost::Fetch(places));
    }

    /// Once those have come, asks for the host's mods that are not in its digest.
    pub fn fetch_texts(&mut self) {
        if let Stage::Fetching { mods: 0, room } = self.stage {
            self.stage = Stage::AskedForTexts { room };
            self.line.say(&ToHost::FetchTexts);
        }
    }

    pub fn advance(&mut self, now: Duration) -> Result<Option<Answer>, Failure> {
        self.line.clock.set(now);
        while let Some(frame) = self.line.next(self.room_for_cargo())? {
            if let Some(answer) = self.handle(frame)? {
                return Ok(Some(answer));
            }
        }
        self.line.keep_alive(self.settings.timeout).map(|()| None)
    }

    fn room_for_cargo(&self) -> Option<usize> {
        match self.stage {
            Stage::Loading { .. } => Some(MAX_SNAPSHOT_SIZE),
            Stage::Fetching { mods: 1.., room } => Some(room),
            _ => None,
        }
    }

    fn handle(&mut self, frame: Frame<ToPeer>) -> Result<Option<Answer>, Failure> {
        let answer;
        (self.stage, answer) = match (self.stage, frame) {
            (Stage::Greeted, Frame::Message(ToPeer::Mismatch(breakdown))) => {
                self.line.say(&ToHost::Breakdown(Breakdown::of(&self.game.digest())));
                (Stage::Done, Some(Answer::Mismatch(breakdown.read().map_err(Dismissal::from)?)))
            }
            (Stage::Greeted, Frame::Message(ToPeer::Welcome { pass, first_step, .. })) => {
                (Stage::Welcomed { pass, first_step }, None)
            }
            (Stage::Welcomed { pass, first_step }, Frame::Message(ToPeer::Snapshot { checksum })) => {
                (Stage::Loading { pass, first_step, checksum }, None)
            }
            (Stage::Loading { pass, first_step, checksum }, Frame::Cargo(bytes)) => {
                let simulation = open_snapshot(&bytes, checksum, &self.game, self.settings.engine)?;
                let replica = Replica::new(simulation, pass.player, first_step);
                let peer = Peer::new(replica, self.settings.clone(), pass, std::mem::take(&mut self.line));
                (Stage::Done, Some(Answer::Admitted(Box::new(peer))))
            }
            (Stage::AskedForTexts { room }, Frame::Message(ToPeer::Texts(places))) => {
                (Stage::Fetching { mods: places.len(), room }, Some(Answer::Texts(places)))
            }
            (Stage::Fetching { mods, room }, Frame::Cargo(bytes)) => {
                (Stage::Fetching { mods: mods - 1, room: room - bytes.len() }, Some(Answer::Mod(bytes)))
            }
            _ => return Err(Dismissal::OutOfTurn.into()),
        };
        Ok(answer)
    }
}
