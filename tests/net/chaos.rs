//! Games of 2 to 8 under delay, broken connections, crashes, desyncs and pauses, each made from a seed.
//!
//! `NET_SEEDS=0..1000` runs those seeds, and `NET_SEEDS=17..18` replays one that failed.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use bsm::{Engine, PlayerId, Recorder, Refusal, Replay};
use bsm_net::{Event, HostSettings, Replica, Speed, Ticket};
use itertools::Itertools;

use super::desyncs::spoil;
use super::pretend::{Pretend, State, TICK, turns};
use super::{add, ask, country, ledger};

type Outcome = Result<(), Refusal>;

const CHAOS_TIME: u64 = 8_000;
const TIMEOUT: u64 = 3_000;
const LONGEST_DELAY: usize = 300;

/// A person, who outlives the processes that they play in. The first is the host.
struct Person {
    member: Option<usize>,
    has_asked_for_row: bool,
    starts_at: u64,
}

struct Given {
    member: Option<usize>,
    country: usize,
    n: u64,
    is_foreign: bool,
}

struct Chaos {
    net: Pretend,
    people: Vec<Person>,
    given: BTreeMap<(PlayerId, Ticket), Given>,
    spoiled: usize,
    pauses: usize,
}

impl Chaos {
    fn new(seed: u64) -> Self {
        let count = 2 + seed as usize % 7;
        let settings = HostSettings {
            speed: Speed::StepsPerSecond(NonZeroU32::new(40).unwrap()),
            players: 1 + seed as u32 / 7 % 2,
            timeout: Duration::from_millis(TIMEOUT),
            ..Default::default()
        };
        let mut net = Pretend::of(ledger().start(seed, Engine::default()).unwrap(), settings, seed);
        let least = net.dice.below(LONGEST_DELAY / 2) as u64;
        net.delay = (least, least + net.dice.below(LONGEST_DELAY / 2) as u64);
        net.packing_time = net.dice.below(400) as u64;
        let person =
            |_| Person { member: None, has_asked_for_row: false, starts_at: net.dice.below(3_000) as u64 };
        let people = (0..count).map(person).collect();
        Self { net, people, given: BTreeMap::new(), spoiled: 0, pauses: 0 }
    }

    fn replica(&mut self, person: usize) -> Option<&mut Replica> {
        match self.people[person].member {
            _ if person == 0 => Some(self.net.host.replica_mut()),
            member => Some(self.net.peer(member?)?.replica_mut()),
        }
    }

    /// Starts a process for each who lacks one, and asks for their row.
    fn keep_all_playing(&mut self) {
        for index in 0..self.people.len() {
            let person = &mut self.people[index];
            if index > 0 && person.member.is_none() && person.starts_at <= self.net.now {
                (person.member, person.has_asked_for_row) = (Some(self.net.join()), false);
            }
            if !person.has_asked_for_row
                && let Some(replica) = self.replica(index)
            {
                replica.control(Some(country(index))).unwrap();
                self.people[index].has_asked_for_row = true;
            }
        }
    }

    fn give_order(&mut self, person: usize) {
        let (n, is_foreign) = (self.given.len() as u64 + 1, self.net.dice.below(10) == 0);
        let (country, member) =
            (if is_foreign { (person + 1) % 8 } else { person }, self.people[person].member);
        let Some(replica) = self.replica(person) else { return };
        let key = (replica.player(), replica.send(&add(country, n)).unwrap());
        self.given.insert(key, Given { member, country, n, is_foreign });
    }

    fn misbehave(&mut self) {
        let Self { net, people, .. } = self;
        let person = net.dice.below(people.len());
        let [what, soon, later] = [800, 500, 2 * TIMEOUT as usize].map(|bound| net.dice.below(bound) as u64);
        let host_learns = (later % 2 == 0).then_some(soon);
        match (what, people[person].member) {
            (20..150, _) => self.give_order(person),
            (0, None) => net.host.set_paused(true),
            (1..6, _) => net.host.set_paused(false),
            (6, _) => net
                .host
                .set_speed(NonZeroU32::new(soon as u32 / 4).map_or(Speed::Unlimited, Speed::StepsPerSecond)),
            (7, Some(member)) => {
                net.cut(member, host_learns, None);
                net.members[member].state = State::Killed;
                // Not before its last words have arrived, which would pass for a sign of life.
                (people[person].member, people[person].starts_at) =
                    (None, net.now + LONGEST_DELAY as u64 + soon);
            }
            (_, Some(member)) if net.peer(member).is_some() => match what {
                0 => net.peer(member).unwrap().set_paused(true),
                8..11 => {
                    net.cut(member, host_learns, Some(soon));
                    net.members[member].redials_at = net.now + later;
                }
                11 => net.members[member].busy_until = net.now + later,
                12 => net.members[member].step_time = soon / 16,
                13 if self.spoiled < 4 => {
                    self.spoiled += 1;
                    spoil(net.replica(member), "country", "heirlooms", person as u32);
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// All that each player was told of each of their orders.
    fn outcomes(&self) -> BTreeMap<(Option<usize>, Ticket), Vec<Outcome>> {
        let members = self.net.members.iter().enumerate().map(|(index, it)| (Some(index), &it.events));
        let mut outcomes = BTreeMap::<_, Vec<_>>::new();
        for (member, events) in members.chain([(None, &self.net.events)]) {
            for event in events {
                if let Event::Outcome(ticket, outcome) = *event {
                    outcomes.entry((member, ticket)).or_default().push(outcome);
                }
            }
        }
        outcomes
    }

    fn is_alive(&self, member: Option<usize>) -> bool {
        member.is_none_or(|member| !matches!(self.net.members[member].state, State::Killed))
    }

    fn is_calm(&mut self) -> bool {
        let (step, now) = (self.net.step(), self.net.now);
        let all_are_there = self.net.members.iter().all(|it| it.busy_until <= now && it.redials_at <= now)
            && self.net.host.replica().status().players.len() == self.people.len()
            && (0..self.people.len())
                .all(|person| self.replica(person).is_some_and(|it| it.step() + 200 > step));
        let mut living = self.given.iter().filter(|(_, given)| self.is_alive(given.member));
        let outcomes = all_are_there.then(|| self.outcomes());
        outcomes
            .is_some_and(|outcomes| living.all(|(key, given)| outcomes.contains_key(&(given.member, key.1))))
    }

    fn play(&mut self) {
        while self.net.now < CHAOS_TIME {
            self.keep_all_playing();
            self.misbehave();
            let was_paused = self.net.host.replica().status().paused_by.is_some();
            self.net.tick();
            self.pauses += usize::from(!was_paused && self.net.host.replica().status().paused_by.is_some());
        }
        self.net.host.set_speed(Speed::StepsPerSecond(NonZeroU32::new(50).unwrap()));
        self.net.members.iter_mut().for_each(|member| member.step_time = 0);
        // So that every cut has been noticed.
        while self.net.now < CHAOS_TIME + 500 || !self.is_calm() {
            let failed = self
                .net
                .members
                .iter()
                .find_map(|it| if let State::Failed(why) = &it.state { Some(why) } else { None });
            assert!(failed.is_none(), "a peer failed: {failed:?}");
            assert!(
                self.net.now < 100 * CHAOS_TIME,
                "it never calmed down: {:#?}",
                self.net.host.replica().status()
            );
            self.net.host.set_paused(false);
            self.keep_all_playing();
            self.net.run_for(20 * TICK);
        }
        self.net.finish();
        assert!(
            self.people
                .iter()
                .filter_map(|it| it.member)
                .all(|it| matches!(self.net.members[it].state, State::Playing(_)))
        );
    }

    fn check_orders(&self) {
        let entries = turns(&self.net.events).flat_map(|turn| turn.orders.iter());
        let played = entries.filter_map(|it| Some((it.player, it.ticket?))).collect_vec();
        let by_player = played.iter().sorted_by_key(|(player, _)| player);
        assert!(by_player.is_sorted_by(|a, b| a < b), "an order was doubled, or passed an earlier one");
        let (mut totals, mut outcomes) = ([0; 8], self.outcomes());
        for (key, given) in &self.given {
            assert!(!given.is_foreign || !played.contains(key), "{key:?} commanded another's row");
            totals[given.country] += if played.contains(key) { given.n } else { 0 };
            if self.is_alive(given.member) {
                let told = outcomes.remove(&(given.member, key.1)).unwrap_or_default();
                assert_eq!(told, [if given.is_foreign { Err(Refusal::NotYours) } else { Ok(()) }], "{key:?}");
                assert_eq!(played.contains(key), !given.is_foreign, "{key:?} was lost");
            }
        }
        for (country, total) in totals.into_iter().enumerate() {
            assert_eq!(
                ask(self.net.host.replica().simulation(), &format!("country:c{country}.total")),
                total.to_string()
            );
        }
    }

    fn check_recordings(&self, seed: u64) {
        let mut recorder =
            Recorder::new(Vec::new(), &ledger().start(seed, Engine::default()).unwrap()).unwrap();
        turns(&self.net.events).for_each(|turn| turn.record(&mut recorder).unwrap());
        let recording = recorder.finish(self.net.host.replica().simulation()).unwrap();
        let mut replay = Replay::new(&recording[..], ledger(), Engine::default(), false).unwrap();
        while replay.step().unwrap() {}
        assert_eq!(replay.checked(), Some(self.net.step()));

        for member in self.people.iter().filter_map(|it| it.member) {
            let steps = turns(&self.net.members[member].events).map(|turn| turn.step).collect_vec();
            assert!(
                steps.iter().rev().copied().eq((0..=self.net.step()).rev().take(steps.len())),
                "{steps:?}"
            );
        }
    }

    /// Only what was spoiled on purpose may differ.
    fn check_desyncs(&self) {
        for event in self.net.members.iter().flat_map(|it| &it.events).chain(&self.net.events) {
            if let Event::Desync(desync) = event {
                let cells = &desync.findings.cells;
                assert!(
                    !cells.is_empty() && cells.iter().all(|it| it.field.as_str() == "heirlooms"),
                    "{desync}"
                );
            }
        }
    }
}

/// What a game came to, and how much of each trouble it had.
fn play(seed: u64) -> (String, [usize; 6]) {
    let mut chaos = Chaos::new(seed);
    chaos.play();
    chaos.check_orders();
    chaos.check_recordings(seed);
    chaos.check_desyncs();
    let Pretend { members, host, .. } = &chaos.net;
    let count = |wanted: fn(&&Event) -> bool| members.iter().flat_map(|it| &it.events).filter(wanted).count();
    let tally = [
        chaos.net.step() as usize,
        chaos.given.len(),
        count(|it| matches!(it, Event::Reconnected)),
        members.iter().filter(|it| matches!(it.state, State::Killed)).count(),
        count(|it| matches!(it, Event::Restored { .. })),
        chaos.pauses,
    ];
    (host.replica().simulation().world().checksum().to_string(), tally)
}

#[test]
fn all_end_on_one_checksum_with_no_order_lost_or_doubled() {
    let seeds = std::env::var("NET_SEEDS").unwrap_or("0..21".into());
    let (from, to) = seeds.split("..").map(|it| it.parse().unwrap()).collect_tuple().expect("FROM..TO");
    let mut sums = [0; 6];
    for seed in from..to {
        let (_, tally) = std::panic::catch_unwind(|| play(seed))
            .unwrap_or_else(|_| panic!("NET_SEEDS={seed}..{}", seed + 1));
        sums.iter_mut().zip(tally).for_each(|(sum, count)| *sum += count);
    }
    println!("steps, orders, reconnections, crashes, desyncs and pauses: {sums:?}");
    assert!(to - from < 20 || !sums.contains(&0));
}

#[test]
fn a_seed_plays_the_same_again() {
    assert_eq!(play(5), play(5));
    assert_ne!(play(5), play(12));
}
