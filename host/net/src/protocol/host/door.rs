//! The host's side of the handshake. No state of the game is sent before the secret and the digest agree.

use std::time::Duration;

use bsm::PlayerId;
use itertools::Itertools;

use super::seat::Seat;
use super::{Cargo, Host, LinkId};
use crate::limits::{
    MAX_BREAKDOWN_SIZE, MAX_HELLO_SIZE, MAX_PEER_MESSAGE_SIZE, MAX_PLAYERS, MAX_STRANGERS, MAX_VISIT,
    SLOW_WORK,
};
use crate::protocol::message::{Breakdown, Hello, Pass, Resume, ToHost, ToPeer, VERSION, in_turn};
use crate::protocol::{Dismissal, Secret};
use crate::{Event, Words};

/// A connection that is not a player's.
#[derive(Debug)]
pub(super) struct Visitor {
    arrived: Duration,
    stage: Stage,
}

#[derive(Debug)]
enum Stage {
    Connected,
    SameVersion,
    /// From here on it has shown the secret, and its digest differs.
    Mismatched(Words),
    Explained,
    Fetching,
    FetchingTexts,
}

impl Visitor {
    fn is_stranger(&self) -> bool {
        matches!(self.stage, Stage::Connected | Stage::SameVersion)
    }

    pub fn has_told_its_digest(&self) -> bool {
        matches!(self.stage, Stage::Explained | Stage::Fetching | Stage::FetchingTexts)
    }

    pub fn message_limit(&self) -> usize {
        match self.stage {
            Stage::Connected | Stage::SameVersion => MAX_HELLO_SIZE,
            Stage::Mismatched(_) => MAX_BREAKDOWN_SIZE,
            Stage::Explained | Stage::Fetching | Stage::FetchingTexts => MAX_PEER_MESSAGE_SIZE,
        }
    }

    pub fn is_overdue(&self, heard: Duration, now: Duration, timeout: Duration) -> bool {
        if self.is_stranger() {
            return now > self.arrived + timeout;
        }
        now > self.arrived + MAX_VISIT || now > heard + timeout * SLOW_WORK
    }
}

impl Host {
    /// A new connection.
    pub fn opened(&mut self, link: LinkId) {
        // The oldest goes, so that idle connections can't keep an invited player out.
        let strangers =
            self.visitors.iter().filter(|(_, it)| it.is_stranger()).map(|(&link, it)| (it.arrived, link));
        if let Some((_, oldest)) = strangers.clone().min().filter(|_| strangers.count() >= MAX_STRANGERS) {
            self.dismiss(oldest, Dismissal::Crowded);
        }
        self.links.open(link, self.clock.now);
        self.visitors.insert(link, Visitor { arrived: self.clock.now, stage: Stage::Connected });
    }

    pub(super) fn at_the_door(&mut self, link: LinkId, message: ToHost) -> Result<(), Dismissal> {
        let Some(Visitor { stage, .. }) = self.visitors.get_mut(&link) else { return Ok(()) };
        match (&*stage, message) {
            (Stage::Connected, ToHost::Version(VERSION)) => *stage = Stage::SameVersion,
            (Stage::Connected, ToHost::Version(peer)) => {
                return Err(Dismissal::Version { host: VERSION, peer });
            }
            (Stage::SameVersion, ToHost::Hello(hello)) => self.greeted(link, hello)?,
            (Stage::Mismatched(name), ToHost::Breakdown(theirs)) => {
                let differences = self.digest.differences(&theirs.read()?);
                self.replica.events.push(Event::Mismatch { name: name.clone(), differences });
                *stage = Stage::Explained;
            }
            (Stage::Explained, ToHost::Fetch(places)) => {
                // The first place is the game's own, which is never sent.
                in_turn([&0].into_iter().chain(&places).tuple_windows().all(|(a, b)| a < b))?;
                let ids = places.iter().map(|&place| Some(self.digest.mods.get(place as usize)?.id.clone()));
                self.links
                    .prepare(link, Cargo::Mods(ids.collect::<Option<_>>().ok_or(Dismissal::OutOfTurn)?));
                *stage = Stage::Fetching;
            }
            (Stage::Fetching, ToHost::FetchTexts) => {
                let mods = (0..).zip(&self.replica.simulation.game().content().mods);
                let texts = mods.filter(|(_, it)| it.digest.is_none());
                let (places, ids) = texts.map(|(place, it)| (place, it.id.to_string())).unzip();
                self.links.say(link, &ToPeer::Texts(places));
                self.links.prepare(link, Cargo::Mods(ids));
                *stage = Stage::FetchingTexts;
            }
            (_, other) => in_turn(matches!(other, ToHost::Heartbeat))?,
        }
        Ok(())
    }

    fn greeted(
        &mut self,
        link: LinkId,
        Hello { secret, name, digest, resume }: Hello,
    ) -> Result<(), Dismissal> {
        if secret != self.secret || resume.as_ref().is_some_and(|it| it.pass != self.pass(it.pass.player)) {
            return Err(Dismissal::WrongSecret);
        }
        if let Some(old) = resume.as_ref().and_then(|it| self.link_of(it.pass.player)) {
            self.dismiss(old, Dismissal::Disconnected);
        }
        if 1 + self.seats.len() + self.visitors.values().filter(|it| !it.is_stranger()).count() >= MAX_PLAYERS
        {
            return Err(Dismissal::Full);
        }
        match resume {
            None if self.end.is_some() => Err(Dismissal::Over),
            _ if self.digest_hash != digest => {
                self.links.say(link, &ToPeer::Mismatch(Breakdown::of(&self.digest)));
                self.visitors
                    .insert(link, Visitor { arrived: self.clock.now, stage: Stage::Mismatched(name) });
                Ok(())
            }
            Some(resume) => self.welcome_back(link, name, resume),
            None => {
                self.newest_player.0 = self.newest_player.0.checked_add(1).ok_or(Dismissal::Full)?;
                self.welcome(
                    link,
                    Seat::new(self.newest_player, name, self.replica.step(), self.replica.step()),
                );
                self.send_snapshot(link);
                Ok(())
            }
        }
    }

    fn welcome_back(&mut self, link: LinkId, name: Words, resume: Resume) -> Result<(), Dismissal> {
        let Resume { pass: Pass { player, .. }, step, received } = resume;
        in_turn(step <= received && received <= self.log.end())?;
        if received < self.log.start() {
            return Err(Dismissal::AwayTooLong);
        }
        self.queue.give_back(player);
        let mut seat = Seat::new(player, name, step, received);
        seat.allow_for_lag(self.replica.step());
        self.welcome(link, seat);
        Ok(())
    }

    fn welcome(&mut self, link: LinkId, seat: Seat) {
        let (pass, first_step, step) = (self.pass(seat.player), self.replica.first_step, self.replica.step());
        self.links.say(link, &ToPeer::Welcome { pass, first_step, step });
        self.visitors.remove(&link);
        self.seats.insert(link, seat);
    }

    fn pass(&self, player: PlayerId) -> Pass {
        let mut proof = Secret([0; 16]);
        blake3::Hasher::new_keyed(&self.key)
            .update(&player.0.to_le_bytes())
            .finalize_xof()
            .fill(&mut proof.0);
        Pass { player, proof }
    }
}
