//! The protocol on QUIC, behind calls that block. Make them from a plain thread, not from async code.

mod fetch;
mod hosting;
mod joined;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use bsm::content::Difference;
use bsm::{Game, Halt, PlayerId, Recorder, Simulation};
use itertools::Itertools;

pub use self::fetch::{Fetch, FetchError};
pub use self::hosting::HostOptions;
use self::hosting::Hosting;
pub use self::joined::JoinOptions;
use self::joined::Joined;
use crate::protocol::{Failure, TICK};
use crate::quic::{INBOX_SIZE, Network, Notice, Postbox};
use crate::{Event, Invite, Replica, Speed};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("can't listen on {0}")]
    Listen(std::net::SocketAddr, #[source] io::Error),
    #[error("can't reach the host at {address}: {why}")]
    Unreachable { address: crate::Words, why: crate::Words },
    #[error("the connection to the host broke: {0}")]
    Lost(crate::Words),
    /// As seen from here.
    #[error("your game is not the host's: {}", .0.iter().join("; "))]
    Mismatch(Vec<Difference>),
    #[error("can't fetch the host's mods")]
    Fetch(#[from] FetchError),
    #[error("can't write the recording")]
    Record(#[source] io::Error),
    #[error(transparent)]
    Protocol(#[from] Failure),
    #[error(transparent)]
    Halt(#[from] Halt),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// One player's part in a networked game, as its host or not.
pub struct Session {
    role: Role,
    network: Network,
    began: Instant,
    recorder: Option<Recorder<Box<dyn Write + Send>>>,
    was_touched: bool,
}

enum Role {
    Host(Box<Hosting>),
    Peer(Box<Joined>),
}

/// Lets another thread cut short the wait in [`Session::advance`].
#[derive(Clone, Debug)]
pub struct Waker(Postbox);

impl Waker {
    pub fn wake(&self) {
        self.0.wake();
    }
}

impl Session {
    /// Listens, and gives the invite. Hosting from a save is hosting a simulation that was resumed.
    pub fn host(simulation: Simulation, options: HostOptions) -> Result<(Self, Invite), Error> {
        let mut network = Network::new(options.settings.timeout)?;
        let (hosting, invite) = Hosting::new(simulation, options, &mut network)?;
        Ok((
            Self {
                role: Role::Host(Box::new(hosting)),
                network,
                began: Instant::now(),
                recorder: None,
                was_touched: true,
            },
            invite,
        ))
    }

    /// Returns once it has the host's state. After a fetch, [`Self::simulation`] has another game than this.
    pub fn join(game: Game, invite: &Invite, options: JoinOptions) -> Result<Self, Error> {
        let (mut network, began) = (Network::new(options.timeout)?, Instant::now());
        let joined = Joined::new(game, invite, options, &mut network, began)?;
        Ok(Self { role: Role::Peer(Box::new(joined)), network, began, recorder: None, was_touched: true })
    }

    /// Handles what has arrived and takes one step at most. With nothing to do it waits, for `patience` or
    /// [`TICK`] at most. Call it again and again, paused or not: a player who does not is taken for gone.
    pub fn advance(&mut self, patience: Duration) -> Result<Vec<Event>, Error> {
        let until_step = match &self.role {
            Role::Host(it) => it.host.until_step(),
            Role::Peer(it) => it.peer.is_behind().then_some(Duration::ZERO),
        };
        // What the caller has done since the last call must not wait to be sent.
        let patience = if self.was_touched { Duration::ZERO } else { patience };
        let mut wait = patience.min(TICK).min(until_step.unwrap_or(TICK));
        for _ in 0..2 * INBOX_SIZE {
            let Some(notice) = self.network.next(std::mem::take(&mut wait)) else { break };
            self.handle(notice)?;
        }
        match &mut self.role {
            Role::Host(it) => it.advance(self.began.elapsed(), &mut self.network)?,
            Role::Peer(it) => it.advance(self.began.elapsed(), &mut self.network)?,
        }
        let events = self.replica_mut().take_events();
        self.was_touched = false;
        if let Some(recorder) = &mut self.recorder {
            let recorded = events.iter().try_for_each(|event| match event {
                Event::Turn(turn) => turn.record(recorder),
                Event::Ended(checksum) => recorder.checksum(*checksum),
                _ => Ok(()),
            });
            recorded.map_err(Error::Record)?;
        }
        Ok(events)
    }

    fn handle(&mut self, notice: Notice) -> Result<(), Error> {
        match &mut self.role {
            Role::Host(it) => it.handle(notice),
            Role::Peer(it) => it.handle(notice, &mut self.network)?,
        }
        Ok(())
    }

    fn role_mut(&mut self) -> &mut Role {
        self.was_touched = true;
        &mut self.role
    }

    /// This player's copy of the game: its state, who is there, and the way to send orders.
    pub fn replica(&self) -> &Replica {
        match &self.role {
            Role::Host(it) => it.host.replica(),
            Role::Peer(it) => it.peer.replica(),
        }
    }

    pub fn replica_mut(&mut self) -> &mut Replica {
        match self.role_mut() {
            Role::Host(it) => it.host.replica_mut(),
            Role::Peer(it) => it.peer.replica_mut(),
        }
    }

    pub fn simulation(&self) -> &Simulation {
        self.replica().simulation()
    }

    pub fn is_host(&self) -> bool {
        matches!(self.role, Role::Host(_))
    }

    /// False from a desync until this peer is restored.
    pub fn is_in_step(&self) -> bool {
        if let Role::Peer(it) = &self.role { it.peer.is_in_step() } else { true }
    }

    /// The zips that [`Fetch`] had to use, which a replay will need too.
    pub fn fetched(&self) -> &[std::path::PathBuf] {
        if let Role::Peer(it) = &self.role { &it.fetched } else { &[] }
    }

    /// Any player may pause, and any may go on. A pause ends when the one who made it leaves.
    pub fn set_paused(&mut self, paused: bool) {
        match self.role_mut() {
            Role::Host(it) => it.host.set_paused(paused),
            Role::Peer(it) => it.peer.set_paused(paused),
        }
    }

    /// False if this is not the host, who alone may.
    pub fn set_speed(&mut self, speed: Speed) -> bool {
        let Role::Host(it) = self.role_mut() else { return false };
        it.host.set_speed(speed);
        true
    }

    /// Drops a player. False if this is not the host, or they are not here.
    pub fn remove(&mut self, player: PlayerId) -> bool {
        if let Role::Host(it) = self.role_mut() { it.host.remove(player) } else { false }
    }

    /// Writes a recording of the game from now on, which [`Self::leave`] finishes.
    pub fn record(&mut self, out: impl Write + Send + 'static) -> Result<(), Error> {
        let recorder = Recorder::new(Box::new(out) as Box<dyn Write + Send>, self.simulation());
        self.recorder = Some(recorder.map_err(Error::Record)?);
        Ok(())
    }

    pub fn waker(&self) -> Waker {
        Waker(self.network.postbox())
    }

    /// The host ends the game for all, and a peer for itself. Go on advancing until [`Self::is_over`].
    pub fn end(&mut self) {
        match self.role_mut() {
            Role::Host(it) => it.host.end(),
            Role::Peer(it) => it.peer.leave(),
        }
    }

    pub fn is_over(&self) -> bool {
        match &self.role {
            Role::Host(it) => it.host.is_over(),
            Role::Peer(it) => it.peer.is_over(),
        }
    }

    /// Ends it if need be, and gives the state to play on alone. A host first waits for all to catch up.
    pub fn leave(mut self) -> Result<Simulation, Error> {
        self.end();
        self.advance(Duration::ZERO)?;
        while !self.is_over() {
            self.advance(TICK)?;
        }
        self.recorder.map(Recorder::end).transpose().map_err(Error::Record)?;
        Ok(match self.role {
            Role::Host(it) => it.host.into_simulation(),
            Role::Peer(it) => it.peer.into_simulation(),
        })
    }
}
