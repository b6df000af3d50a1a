//! A joiner on the network.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bsm::{Engine, Game};

use super::Error;
use super::fetch::{Fetch, Plan};
use crate::limits::TIMEOUT;
use crate::protocol::{Answer, Dismissal, Failure, JoinSettings, Joining, LinkId, Peer, TICK};
use crate::quic::{Network, Notice};
use crate::{Invite, Words};

/// A connection that broke is made anew this often at most.
const REDIAL_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub struct JoinOptions {
    pub name: Words,
    pub engine: Engine,
    /// How long the connection may carry nothing, and then how long a new one is tried for.
    pub timeout: Duration,
    /// Without this, nothing is fetched.
    pub fetch: Option<Fetch>,
}

impl Default for JoinOptions {
    fn default() -> Self {
        Self { name: "player".into(), engine: Engine::default(), timeout: TIMEOUT, fetch: None }
    }
}

pub(super) struct Joined {
    pub peer: Peer,
    pub fetched: Vec<PathBuf>,
    address: SocketAddr,
    fingerprint: [u8; 32],
    timeout: Duration,
    link: LinkId,
    dialled: Instant,
    /// Since when nothing has come from the host, and why, once a connection has broken.
    lost: Option<(Instant, Words)>,
}

impl Joined {
    pub fn new(
        mut game: Game,
        invite: &Invite,
        options: JoinOptions,
        network: &mut Network,
        began: Instant,
    ) -> Result<Self, Error> {
        let JoinOptions { name, engine, timeout, mut fetch } = options;
        let (settings, mut fetched) =
            (JoinSettings { name, secret: invite.secret, engine, timeout }, Vec::new());
        loop {
            let (mut handshake, answer) =
                Handshake::with_any_address(&game, &settings, invite, network, began)?;
            let theirs = match answer {
                Answer::Admitted(peer) => {
                    let (Handshake { link, address, .. }, fingerprint) = (handshake, invite.fingerprint);
                    return Ok(Self {
                        peer: *peer,
                        fetched,
                        address,
                        fingerprint,
                        timeout,
                        link,
                        dialled: began,
                        lost: None,
                    });
                }
                Answer::Mismatch(theirs) => theirs,
                Answer::Mod(_) | Answer::Texts(_) => return Err(out_of_turn()),
            };
            network.send(handshake.link, handshake.joining.take_output().into());
            let Some(fetch) = fetch.take() else {
                return Err(Error::Mismatch(game.digest().differences(&theirs)));
            };
            let mut plan = Plan::new(&fetch, &game, theirs)?;
            game = handshake.fetch(&mut plan, network)?;
            network.close(handshake.link);
            fetched = plan.keep()?;
        }
    }

    pub fn handle(&mut self, notice: Notice, network: &mut Network) -> Result<(), Error> {
        match notice {
            Notice::Bytes(_, bytes) => {
                self.lost = None;
                self.peer.receive(&bytes)?;
            }
            Notice::Closed(link, why) => {
                network.close(link);
                self.lost.get_or_insert_with(|| (Instant::now(), why.as_str().into()));
                self.peer.disconnected();
            }
            _ => {}
        }
        Ok(())
    }

    pub fn advance(&mut self, now: Duration, network: &mut Network) -> Result<(), Error> {
        let can_go_on = self.peer.is_behind() || self.peer.is_over();
        if let Some((_, why)) =
            self.lost.as_ref().filter(|(since, _)| since.elapsed() > self.timeout && !can_go_on)
        {
            return Err(Error::Lost(why.clone()));
        }
        if self.peer.is_disconnected() && self.dialled.elapsed() > REDIAL_PAUSE {
            network.close(self.link);
            (self.link, self.dialled) = (network.dial(self.address, self.fingerprint)?, Instant::now());
            self.peer.reconnected();
        }
        self.peer.advance(now)?;
        network.send(self.link, self.peer.take_output().into());
        Ok(())
    }
}

struct Handshake {
    joining: Joining,
    link: LinkId,
    address: SocketAddr,
    began: Instant,
    was_answered: bool,
}

impl Handshake {
    /// The host's texts are asked for only if the game does not load without them.
    fn fetch(&mut self, plan: &mut Plan, network: &mut Network) -> Result<Game, Error> {
        self.joining.fetch(plan.wanted());
        self.take_mods(plan, network)?;
        if let Some(game) = plan.load_with_own_texts() {
            return Ok(game);
        }
        self.joining.fetch_texts();
        let Answer::Texts(places) = self.next(network)? else {
            return Err(out_of_turn());
        };
        plan.await_texts(&places);
        self.take_mods(plan, network)?;
        Ok(plan.load_as_host()?)
    }

    fn take_mods(&mut self, plan: &mut Plan, network: &mut Network) -> Result<(), Error> {
        while !plan.is_met() {
            let Answer::Mod(zip) = self.next(network)? else {
                return Err(out_of_turn());
            };
            plan.receive(&zip)?;
        }
        Ok(())
    }

    /// A name may stand for several addresses, of which the host listens on one.
    fn with_any_address(
        game: &Game,
        settings: &JoinSettings,
        invite: &Invite,
        network: &mut Network,
        began: Instant,
    ) -> Result<(Self, Answer), Error> {
        let unreachable =
            |why: &str| Error::Unreachable { address: invite.address.as_str().into(), why: why.into() };
        let mut addresses: Vec<_> =
            invite.address.to_socket_addrs().map_err(|error| unreachable(&error.to_string()))?.collect();
        addresses.sort_by_key(SocketAddr::is_ipv6);
        let mut failure = unreachable("that name has no address");
        for address in addresses {
            let link = match network.dial(address, invite.fingerprint) {
                Ok(link) => link,
                Err(error) => {
                    failure = unreachable(&error.to_string());
                    continue;
                }
            };
            let joining = Joining::new(game.clone(), settings.clone());
            let mut handshake = Self { joining, link, address, began, was_answered: false };
            match handshake.next(network) {
                Err(Error::Lost(why)) if !handshake.was_answered => failure = unreachable(why.as_str()),
                answer => return answer.map(|answer| (handshake, answer)),
            }
        }
        Err(failure)
    }

    fn next(&mut self, network: &mut Network) -> Result<Answer, Error> {
        loop {
            if let Some(answer) = self.joining.advance(self.began.elapsed())? {
                return Ok(answer);
            }
            network.send(self.link, self.joining.take_output().into());
            match network.next(TICK) {
                Some(Notice::Bytes(_, bytes)) => {
                    self.was_answered = true;
                    self.joining.receive(&bytes);
                }
                Some(Notice::Closed(link, why)) => {
                    network.close(link);
                    return Err(Error::Lost(why.as_str().into()));
                }
                _ => {}
            }
        }
    }
}

fn out_of_turn() -> Error {
    Failure::from(Dismissal::OutOfTurn).into()
}
