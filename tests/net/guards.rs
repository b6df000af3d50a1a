//! Peers, and hosts, that do not keep to the protocol.

use std::time::Duration;

use bsm::world::save::wire;
use bsm::{Checksum, Engine, PlayerId};
use bsm_net::limits::{
    MAX_HELLO_SIZE, MAX_ORDER_SIZE, MAX_PEER_MESSAGE_SIZE, MAX_PLAYERS, MAX_SNAPSHOT_SIZE, MAX_STRANGERS,
    MAX_TEXT_SIZE, TIMEOUT,
};
use bsm_net::protocol::message::{Hello, Pass, Progress, Resume, ToHost, ToPeer, VERSION};
use bsm_net::protocol::{Failure, JoinSettings, Joining, LinkId, Secret};
use bsm_net::{BadOrder, Dismissal, Event, HostSettings, Ticket};

use super::pretend::{Pretend, SECRET, State};
use super::{add, ledger, order};

fn framed(encode: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut body = Vec::new();
    encode(&mut body);
    [&(body.len() as u32).to_le_bytes()[..], &body].concat()
}

fn say(message: ToHost) -> Vec<u8> {
    framed(|out| wire::put(out, &message))
}

fn greeting(secret: Secret, digest: [u8; 32], resume: Option<Resume>) -> Vec<u8> {
    [say(ToHost::Version(VERSION)), say(ToHost::Hello(Hello { secret, name: "odd".into(), digest, resume }))]
        .concat()
}

fn digest() -> [u8; 32] {
    ledger().digest().hash().into()
}

/// A game with an honest peer, and a connection for the test to write to.
fn game() -> (Pretend, LinkId) {
    let mut net = Pretend::new(HostSettings::default());
    net.admit();
    let link = net.connect();
    (net, link)
}

/// Why the host dropped the connection. It asserts that the game went on.
fn dropped(net: &mut Pretend) -> Dismissal {
    let why = |event: &Event| match event {
        Event::TurnedAway(why) | Event::Left { why, .. } => Some(why.clone()),
        _ => None,
    };
    net.run_until("it is dropped", |it| it.events.iter().rev().take(8).any(|event| why(event).is_some()));
    let before = net.step();
    net.run_for(1_000);
    assert!(net.step() > before + 150 && net.peer(0).is_some());
    net.finish();
    net.events.iter().find_map(why).unwrap()
}

fn as_stranger(bytes: &[u8]) -> Dismissal {
    let (mut net, link) = game();
    net.host.receive(link, bytes);
    let why = dropped(&mut net);
    assert!(!net.received(link).windows(7).any(|it| it == b"BSMSAVE"), "it was sent the state");
    why
}

fn as_player(bytes: &[u8]) -> Dismissal {
    let (mut net, link) = game();
    net.host.receive(link, &greeting(SECRET, digest(), None));
    net.run_for(50);
    net.host.receive(link, bytes);
    dropped(&mut net)
}

fn sent(at: u32, bytes: Vec<u8>) -> Vec<u8> {
    say(ToHost::Order { ticket: Ticket(1), at, bytes })
}

#[test]
fn a_stranger_is_sent_no_state() {
    let forged = Resume { pass: Pass { player: PlayerId(2), proof: SECRET }, step: 0, received: 0 };
    assert_eq!(as_stranger(&greeting(Secret([8; 16]), digest(), None)), Dismissal::WrongSecret);
    assert_eq!(as_stranger(&greeting(SECRET, digest(), Some(forged))), Dismissal::WrongSecret);
    assert_eq!(as_stranger(&say(ToHost::Version(99))), Dismissal::Version { host: VERSION, peer: 99 });
    assert_eq!(as_stranger(&say(ToHost::Fetch(vec![1]))), Dismissal::OutOfTurn);
    assert_eq!(as_stranger(b"GET / HTTP/1.1\r\n"), Dismissal::TooLarge(MAX_HELLO_SIZE as u64));
    assert_eq!(as_stranger(&[]), Dismissal::Silent);
    let other_digest = greeting(SECRET, [0; 32], None);
    assert_eq!(as_stranger(&[other_digest, say(ToHost::Ask(Vec::new()))].concat()), Dismissal::OutOfTurn);
}

#[test]
fn a_malformed_player_is_dropped() {
    let too_long = (MAX_PEER_MESSAGE_SIZE as u32 + 1).to_le_bytes();
    assert_eq!(as_player(&too_long), Dismissal::TooLarge(MAX_PEER_MESSAGE_SIZE as u64));
    assert_eq!(as_player(&sent(0, vec![0; MAX_ORDER_SIZE + 1])), Dismissal::TooLarge(MAX_ORDER_SIZE as u64));
    assert!(matches!(as_player(&sent(0, vec![1, 2, 3])), Dismissal::Malformed(_)));
    assert!(matches!(as_player(&framed(|out| out.extend([0xff; 12]))), Dismissal::Malformed(_)));
    assert_eq!(as_player(&[0xff; 4]), Dismissal::OutOfTurn);
    assert_eq!(
        as_player(&say(ToHost::Progress(Progress { step: 1 << 20, orders_through: 0 }))),
        Dismissal::OutOfTurn
    );
    assert_eq!(as_player(&say(ToHost::Strayed { step: u32::MAX })), Dismissal::OutOfTurn);
    assert_eq!(as_player(&say(ToHost::Ask(Vec::new()))), Dismissal::OutOfTurn);
}

#[test]
fn a_flood_is_dropped() {
    let bytes = add(1, 1).to_bytes(ledger().content()).unwrap();
    assert_eq!(as_player(&sent(u32::MAX, bytes.clone()).repeat(3_000)), Dismissal::Flooded);
    assert_eq!(as_player(&say(ToHost::Pause(true)).repeat(10_000)), Dismissal::Flooded);

    // Few wait at any time, but they come at ten times the rate.
    let (mut net, link) = game();
    net.host.receive(link, &greeting(SECRET, digest(), None));
    while net.host.replica().status().players.len() == 3 || net.now < 100 {
        net.host.receive(link, &sent(0, bytes.clone()).repeat(50));
        net.tick();
        assert!(net.now < 1_000);
    }
    assert_eq!(dropped(&mut net), Dismissal::Flooded);
}

#[test]
fn one_who_talks_but_takes_no_step_is_dropped() {
    let (mut net, link) = game();
    let step = net.step();
    net.host.receive(link, &greeting(SECRET, digest(), None));
    net.run_for(50);
    net.run_until("it is dropped", |it| {
        it.host.receive(link, &say(ToHost::Progress(Progress { step, orders_through: u32::MAX })));
        it.host.replica().status().players.len() == 2
    });
    assert!(net.now < TIMEOUT.as_millis() as u64 + 1_000);
    assert_eq!(dropped(&mut net), Dismissal::Stalled);
}

#[test]
fn idle_connections_keep_nobody_out_and_a_full_game_does() {
    let mut net = Pretend::new(HostSettings { players: 99, ..Default::default() });
    (0..3 * MAX_STRANGERS).for_each(|_| _ = net.connect());
    (1..MAX_PLAYERS).for_each(|_| _ = net.admit());
    let crowded_out = net.events.iter().filter(|it| matches!(it, Event::TurnedAway(Dismissal::Crowded)));
    assert_eq!(crowded_out.count(), 2 * MAX_STRANGERS + 1);
    let last = net.join();
    net.run_for(100);
    assert!(matches!(net.members[last].state, State::Failed(Failure::Dismissed(Dismissal::Full))));
}

#[test]
fn a_name_stays_text() {
    let (mut net, link) = game();
    let hello =
        framed(|out| wire::put(out, &(1_u32, SECRET, "\u{1b}[2J\ninvite: x".repeat(50), digest(), 0_u8)));
    net.host.receive(link, &[say(ToHost::Version(VERSION)), hello].concat());
    net.run_for(100);
    let name = net.replica(0).status().players[2].name.to_string();
    assert!(name.starts_with("\\u{1b}[2J\\ninvite") && name.len() <= MAX_TEXT_SIZE, "{name}");
}

#[test]
fn an_order_that_is_too_large_is_not_sent() {
    let mut net = Pretend::new(HostSettings::default());
    let mut large = order("name = proclaim by = c0 args = { words = x }");
    if let bsm::Order::Send(bsm::content::ir::WrittenOrder {
        kind: bsm::content::ir::WrittenOrderKind::Command(_, given),
        ..
    }) = &mut large
    {
        *given = vec![given[0].clone(); MAX_ORDER_SIZE];
    }
    assert!(matches!(net.host.replica_mut().send(&large), Err(BadOrder::TooLarge)));
}

#[test]
fn a_joiner_does_not_trust_its_host() {
    let answered = |cargo: &[u8]| {
        let settings =
            JoinSettings { name: "x".into(), secret: SECRET, engine: Engine::default(), timeout: TIMEOUT };
        let mut joining = Joining::new(ledger().clone(), settings);
        let welcome =
            ToPeer::Welcome { pass: Pass { player: PlayerId(2), proof: SECRET }, first_step: 0, step: 0 };
        for message in [welcome, ToPeer::Snapshot { checksum: Checksum([0; 32]) }] {
            joining.receive(&framed(|out| wire::put(out, &message)));
        }
        joining.receive(cargo);
        joining.advance(Duration::ZERO).map(drop).unwrap_err()
    };
    let header = |size: usize| (size as u32 | 1 << 31).to_le_bytes();
    let save = ledger().start(1, Engine::default()).unwrap().save().to_bytes();
    assert!(matches!(answered(&header(MAX_SNAPSHOT_SIZE + 1)), Failure::BadHost(Dismissal::TooLarge(_))));
    assert!(matches!(answered(&[&header(3)[..], b"abc"].concat()), Failure::Unreadable(_)));
    assert!(matches!(answered(&[&header(save.len())[..], &save].concat()), Failure::WrongSnapshot));
}
