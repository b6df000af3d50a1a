//! The real protocol on a clock and a network of make-believe.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bsm::{Engine, Simulation};
use bsm_net::protocol::{
    Answer, Cargo, Failure, Host, JoinSettings, Joining, LinkId, Output, Peer, Secret, Turn,
};
use bsm_net::{Event, HostSettings, Replica};

use super::ledger;
use crate::random_game::dice::Dice;

pub const SECRET: Secret = Secret([7; 16]);
/// Times here are in milliseconds.
pub const TICK: u64 = 5;

pub struct Pretend {
    pub now: u64,
    pub dice: Dice,
    pub host: Host,
    /// All that the host has told.
    pub events: Vec<Event>,
    pub members: Vec<Member>,
    /// Each write takes between these times to arrive, and may arrive in two parts.
    pub delay: (u64, u64),
    pub packing_time: u64,
    timeout: Duration,
    wires: Vec<Wire>,
    packing: BTreeMap<(u64, LinkId), Vec<u8>>,
}

pub struct Member {
    pub state: State,
    pub link: LinkId,
    pub events: Vec<Event>,
    /// It does nothing at all before this time.
    pub busy_until: u64,
    pub step_time: u64,
    /// After its connection broke.
    pub redials_at: u64,
}

pub enum State {
    Joining(Box<Joining>),
    Playing(Box<Peer>),
    Failed(Failure),
    Killed,
}

/// Each way a list of what arrives when, where `None` is the end of the connection.
#[derive(Default)]
struct Wire {
    to_host: VecDeque<(u64, Option<Vec<u8>>)>,
    to_peer: VecDeque<(u64, Option<Vec<u8>>)>,
    is_cut: bool,
}

pub fn turns(events: &[Event]) -> impl Iterator<Item = &Turn> {
    events.iter().filter_map(|event| if let Event::Turn(turn) = event { Some(turn) } else { None })
}

impl Pretend {
    pub fn new(settings: HostSettings) -> Self {
        Self::of(ledger().start(1, Engine::default()).unwrap(), settings, 0)
    }

    pub fn of(simulation: Simulation, settings: HostSettings, seed: u64) -> Self {
        Self {
            now: 0,
            dice: Dice::new(seed),
            timeout: settings.timeout,
            host: Host::new(simulation, settings, SECRET, [9; 32]),
            events: Vec::new(),
            members: Vec::new(),
            delay: (10, 10),
            packing_time: 0,
            wires: Vec::new(),
            packing: BTreeMap::new(),
        }
    }

    /// A connection with nothing behind it but the test.
    pub fn connect(&mut self) -> LinkId {
        let link = LinkId(self.wires.len() as u64);
        self.wires.push(Wire::default());
        self.host.opened(link);
        link
    }

    pub fn join(&mut self) -> usize {
        self.join_as("guest", SECRET)
    }

    pub fn join_as(&mut self, name: &str, secret: Secret) -> usize {
        let settings =
            JoinSettings { name: name.into(), secret, engine: Engine::Interpreter, timeout: self.timeout };
        let joining = Joining::new(self.host.replica().simulation().game().clone(), settings);
        let (state, link) = (State::Joining(Box::new(joining)), self.connect());
        self.members.push(Member {
            state,
            link,
            events: Vec::new(),
            busy_until: 0,
            step_time: 0,
            redials_at: 0,
        });
        self.members.len() - 1
    }

    /// Joins, and returns before the new peer has said that it is ready.
    pub fn admit(&mut self) -> usize {
        let member = self.join();
        self.run_until("it is admitted", |it| it.peer(member).is_some());
        member
    }

    pub fn peer(&mut self, member: usize) -> Option<&mut Peer> {
        if let State::Playing(peer) = &mut self.members[member].state { Some(peer) } else { None }
    }

    pub fn replica(&mut self, member: usize) -> &mut Replica {
        self.peer(member).expect("it should be playing").replica_mut()
    }

    pub fn step(&self) -> u32 {
        self.host.replica().step()
    }

    /// Loses some or all of what is on its way. Each side learns of it after a time, or never.
    pub fn cut(&mut self, member: usize, host_learns: Option<u64>, peer_learns: Option<u64>) {
        let wire = &mut self.wires[self.members[member].link.0 as usize];
        for (way, learns) in [(&mut wire.to_host, host_learns), (&mut wire.to_peer, peer_learns)] {
            if !wire.is_cut {
                way.truncate(self.dice.below(way.len() + 1));
            }
            way.extend(learns.map(|after| (self.now + after, None)));
        }
        wire.is_cut = true;
    }

    /// What has come for a connection that [`Self::connect`] made.
    pub fn received(&self, link: LinkId) -> Vec<u8> {
        self.wires[link.0 as usize].to_peer.iter().filter_map(|(_, bytes)| bytes.clone()).flatten().collect()
    }

    pub fn run_for(&mut self, time: u64) {
        (0..time / TICK).for_each(|_| self.tick());
    }

    #[track_caller]
    pub fn run_until(&mut self, what: &str, mut holds: impl FnMut(&mut Self) -> bool) {
        let deadline = self.now + 120_000;
        while !holds(self) {
            assert!(
                self.now < deadline,
                "it never came to pass that {what}: {:#?}",
                self.host.replica().status()
            );
            self.tick();
        }
    }

    /// Ends the game, and asserts that every peer still playing comes to the host's state.
    #[track_caller]
    pub fn finish(&mut self) {
        self.host.end();
        self.run_until("all are done", |it| {
            it.host.is_over()
                && (0..it.members.len()).all(|member| it.peer(member).is_none_or(|peer| peer.is_over()))
        });
        let checksum = self.host.replica().simulation().world().checksum();
        for member in &self.members {
            if let State::Playing(peer) = &member.state {
                assert_eq!(peer.replica().simulation().world().checksum(), checksum);
            }
        }
    }

    pub fn tick(&mut self) {
        self.now += TICK;
        (0..self.members.len()).for_each(|member| self.tick_member(member));
        for link in (0..self.wires.len() as u64).map(LinkId) {
            while let Some((_, arrival)) =
                self.wires[link.0 as usize].to_host.pop_front_if(|it| it.0 <= self.now)
            {
                match arrival {
                    Some(bytes) => self.host.receive(link, &bytes),
                    None => self.host.closed(link),
                }
            }
        }
        while let Some(entry) = self.packing.first_entry().filter(|it| it.key().0 <= self.now) {
            self.host.deliver(entry.key().1, Ok(vec![entry.remove().into()]));
        }
        self.host.advance(Duration::from_millis(self.now)).unwrap();
        self.events.extend(self.host.replica_mut().take_events());
        for output in self.host.take_output() {
            match output {
                Output::Send(link, bytes) => self.write(link, false, Some(bytes.to_vec())),
                Output::Close(link) => self.write(link, false, None),
                Output::Prepare(link, Cargo::Snapshot(save)) => {
                    self.packing.insert((self.now + self.packing_time, link), save.to_bytes());
                }
                Output::Prepare(link, Cargo::Mods(_)) => self.host.deliver(link, Err("it has none".into())),
            }
        }
    }

    fn tick_member(&mut self, index: usize) {
        if self.members[index].busy_until > self.now {
            return;
        }
        if self.members[index].redials_at <= self.now
            && self.peer(index).is_some_and(|peer| peer.is_disconnected())
        {
            self.members[index].link = self.connect();
            self.peer(index).unwrap().reconnected();
        }
        let (member, now) = (&mut self.members[index], self.now);
        let link = member.link;
        match member.take_turn(&mut self.wires[link.0 as usize], now) {
            Ok(output) if output.is_empty() => {}
            Ok(output) => self.write(link, true, Some(output)),
            Err(failure) => {
                member.state = State::Failed(failure);
                self.write(link, true, None);
            }
        }
    }

    fn write(&mut self, link: LinkId, to_host: bool, bytes: Option<Vec<u8>>) {
        let wire = &mut self.wires[link.0 as usize];
        if wire.is_cut {
            return;
        }
        let parts = match bytes {
            Some(mut bytes) if self.dice.below(4) == 0 => {
                let rest = bytes.split_off(self.dice.below(bytes.len()));
                vec![Some(bytes), Some(rest)]
            }
            whole => vec![whole],
        };
        for part in parts {
            let delay = self.delay.0 + self.dice.below((self.delay.1 - self.delay.0) as usize + 1) as u64;
            if to_host { &mut wire.to_host } else { &mut wire.to_peer }.push_back((self.now + delay, part));
        }
    }
}

impl Member {
    /// Gives the bytes for the host.
    fn take_turn(&mut self, wire: &mut Wire, now: u64) -> Result<Vec<u8>, Failure> {
        let time = Duration::from_millis(now);
        let mut arrivals = std::iter::from_fn(|| wire.to_peer.pop_front_if(|it| it.0 <= now)).map(|it| it.1);
        match &mut self.state {
            State::Joining(joining) => {
                match arrivals.next() {
                    Some(Some(bytes)) => joining.receive(&bytes),
                    Some(None) => return Err(Failure::Dismissed(bsm_net::Dismissal::Disconnected)),
                    None => {}
                }
                let (answer, output) = (joining.advance(time)?, joining.take_output());
                if let Some(Answer::Admitted(peer)) = answer {
                    self.state = State::Playing(peer);
                }
                Ok(output)
            }
            State::Playing(peer) => {
                for arrival in arrivals {
                    match arrival {
                        Some(bytes) => peer.receive(&bytes)?,
                        None => peer.disconnected(),
                    }
                }
                // A quick machine, which can catch up with a host that takes a step on every tick.
                for _ in 0..4 {
                    if peer.advance(time)? {
                        self.busy_until = now + self.step_time;
                    }
                    if self.busy_until > now || !peer.is_behind() {
                        break;
                    }
                }
                self.events.extend(peer.replica_mut().take_events());
                Ok(peer.take_output())
            }
            State::Failed(_) | State::Killed => Ok(Vec::new()),
        }
    }
}
