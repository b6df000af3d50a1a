//! Finding a desync, and mending it.

use bsm::content::ir::Operator;
use bsm::content::{FieldId, TableId, Text};
use bsm::world::{Datum, Mark, Marked, Pending, Queue};
use bsm::{Date, Engine, Fixed, PlayerId, Replay, World};
use bsm_net::limits::{MAX_REPORTED_CELLS, MAX_STRAYS};
use bsm_net::protocol::Failure;
use bsm_net::{Desync, Dismissal, Event, HostSettings, Replica};
use itertools::Itertools;

use super::pretend::{Pretend, State};
use super::{ask, ledger};

fn find(world: &World, table: &str, field: &str) -> (TableId, FieldId) {
    let schema = &world.content().schema;
    let table = schema.table(table).unwrap();
    (table, schema[table].fields[field])
}

/// Adds 1 to a cell, on one side alone.
pub fn spoil(replica: &mut Replica, table: &str, field: &str, row: u32) {
    replica.corrupt(|world| world.write(find(world, table, field).1, row, Operator::Add, Fixed::ONE));
}

fn desyncs(events: &[Event]) -> Vec<&Desync> {
    events
        .iter()
        .filter_map(|it| if let Event::Desync(desync) = it { Some(&**desync) } else { None })
        .collect()
}

/// A game of two with 5,000 fields, whose peer has come to step 23.
fn game_of_two() -> Pretend {
    let mut simulation = ledger().start(1, Engine::default()).unwrap();
    let mut world = simulation.world().clone();
    (0..5_000).for_each(|_| _ = world.create(find(&world, "field", "acres").0).unwrap());
    simulation.restore(world);
    let mut net = Pretend::of(simulation, HostSettings { players: 2, ..Default::default() }, 0);
    let member = net.admit();
    net.members[member].step_time = 10;
    net.run_until("it is at step 23", |it| it.replica(0).step() == 23);
    net.members[member].step_time = 0;
    net
}

fn report_of(change: impl FnOnce(&mut World)) -> Vec<String> {
    let mut net = game_of_two();
    net.replica(0).corrupt(change);
    net.run_for(500);
    net.finish();
    let [hosts, peers] =
        [&net.events, &net.members[0].events].map(|it| desyncs(it).into_iter().exactly_one().unwrap());
    assert_eq!(hosts.to_json(), peers.to_json());
    assert_eq!((peers.findings.agreed, peers.findings.noticed, peers.findings.step), (20, 30, 30));
    for desync in [hosts, peers] {
        let recording = desync.write_replay(Vec::new()).unwrap();
        let mut replay = Replay::new(&recording[..], ledger(), Engine::default(), false).unwrap();
        assert_eq!(replay.simulation().world().time().step, 20);
        while replay.step().unwrap() {}
        assert_eq!(replay.simulation().world().checksum(), desync.findings.host_checksum);
    }
    peers.to_string().lines().skip(2).map(|line| line.trim().to_owned()).collect()
}

#[test]
fn one_cell_among_thousands_is_named() {
    let report =
        report_of(|world| world.write(find(world, "field", "acres").1, 4_321, Operator::Set, 7.into()));
    assert_eq!(report, ["field:#4321.acres: the host has 0, the peer 7"]);
}

#[test]
fn every_kind_of_state_is_named() {
    let report = report_of(|world| {
        let (country, motto) = find(world, "country", "motto");
        world.set_text(motto, 1, Text::plain("a\u{1b}[2J")).unwrap();
        world.insert(find(world, "country", "friend").1, 2, 3).unwrap();
        world.write_keyed(find(world, "country", "owed").1, 3, 4, Operator::Set, 5.into()).unwrap();
        let flag = Marked { mark: Mark::Flag("odd".into()), ends: Date::NEVER, multiplier: Fixed::ONE };
        world.set_mark(country, 4, flag).unwrap();
        world.control(PlayerId(9), Some((country, 5)));
        world.retire(find(world, "field", "acres").0, 6);
        world.destroy(find(world, "field", "acres").0, 2_000);
        let event = Pending::event(bsm::content::ir::EventId(0), world.handle(country, 7), Vec::new());
        world.enqueue(Queue::Events, Date::NEVER, event).unwrap();
    });
    let expected = [
        "country:c5.player: the host has nothing, the peer 9",
        "global.events(1): the host has nothing, the peer offer on country:c7, due forever",
        "country:c4.flag:odd: the host has nothing, the peer forever",
        "country:c1.motto: the host has , the peer a\\u{1b}[2J",
        "country:c2.friend(c3): the host has nothing, the peer yes",
        "country:c3.owed(c4): the host has nothing, the peer 5",
        "field:#6.retired: the host has no, the peer yes",
        "field:#2000.exists: the host has yes, the peer nothing",
    ];
    for line in expected {
        assert!(report.iter().any(|it| it == line), "no {line:?} in {report:#?}");
    }
}

#[test]
fn a_field_that_differs_everywhere_does_not_hide_one_that_differs_once() {
    let report = report_of(|world| {
        (0..5_000).for_each(|row| world.write(find(world, "field", "acres").1, row, Operator::Set, 1.into()));
        world.write(find(world, "country", "heirlooms").1, 7, Operator::Set, 2.into());
    });
    assert!(report.contains(&"country:c7.heirlooms: the host has 0, the peer 2".into()), "{report:#?}");
    assert!(report.len() <= MAX_REPORTED_CELLS + 1 && report.last().unwrap() == "and more");
}

#[test]
fn a_desync_after_the_last_step_is_caught_and_what_is_local_stays() {
    let mut net = game_of_two();
    net.host.set_paused(true);
    net.run_for(500);
    assert!(net.replica(0).set_local("zoom", Datum::Scalar(3.into())));
    spoil(net.replica(0), "country", "heirlooms", 0);
    net.finish();
    assert_eq!(desyncs(&net.events).len(), 1);
    assert_eq!(ask(net.replica(0).simulation(), "local.zoom"), "3");
}

#[test]
fn one_who_keeps_straying_is_dropped() {
    let mut net = game_of_two();
    net.run_until("it is dropped", |it| {
        it.peer(0).map(|peer| spoil(peer.replica_mut(), "country", "heirlooms", 0)).is_none()
    });
    assert!(matches!(net.members[0].state, State::Failed(Failure::Dismissed(Dismissal::KeptStraying))));
    assert_eq!(desyncs(&net.events).len(), MAX_STRAYS as usize);
}

#[test]
fn no_path_leads_to_what_is_local() {
    let mut simulation = ledger().start(1, Engine::default()).unwrap();
    let all = |world: &World| {
        let paths = (0..=World::TREE_DEPTH).flat_map(|depth| {
            (0..depth).map(|_| [0, 1, 2, 3, 5, 6, 7, 8, u32::MAX]).multi_cartesian_product()
        });
        paths.map(|path| world.branch(&path)).collect_vec()
    };
    let before = all(simulation.world());
    assert!(simulation.set_local("zoom", Datum::Scalar(3.into())));
    assert!(before == all(simulation.world()));
}
