//! Gives any bytes to a real host or peer at some stage of a connection.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use bsm::content::ir::Operator;
use bsm::world::save::wire;
use bsm::{Engine, Fixed, Game, Loader};
use bsm_net::protocol::message::{Hello, ToHost, VERSION};
use bsm_net::protocol::{Answer, Cargo, Host, JoinSettings, Joining, LinkId, Output, Peer, Secret};
use bsm_net::{HostSettings, limits};

static GAME: LazyLock<Game> = LazyLock::new(|| {
    Game::load(&Loader::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/net/ledger"))).unwrap()
});
const SECRET: Secret = Secret([0; 16]);
const LINK: LinkId = LinkId(1);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&stage, mut rest)) = data.split_first() else { return };
    // Each piece has its length in one byte. All but the odd ones get a true header, to reach what lies behind.
    let pieces = std::iter::from_fn(|| {
        let (&size, after) = rest.split_first()?;
        let piece;
        (piece, rest) = after.split_at(usize::from(size).min(after.len()));
        Some(if size == u8::MAX { piece.to_vec() } else { framed(piece) })
    });
    if stage < 128 { to_host(stage % 5, pieces) } else { to_peer(stage % 4, pieces) }
});

fn framed(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_le_bytes(), body].concat()
}

fn say(host: &mut Host, message: ToHost) {
    let mut body = Vec::new();
    wire::put(&mut body, &message);
    host.receive(LINK, &framed(&body));
}

fn new_host() -> Host {
    let mut host =
        Host::new(GAME.start(0, Engine::Interpreter).unwrap(), HostSettings::default(), SECRET, [0; 32]);
    host.opened(LINK);
    host
}

/// Lets it take a step, and gives what it sends.
fn advance(host: &mut Host, now: Duration) -> Vec<u8> {
    host.advance(now).unwrap();
    let mut sent = Vec::new();
    for output in host.take_output() {
        match output {
            Output::Send(_, bytes) => sent.extend(&*bytes),
            Output::Prepare(link, Cargo::Snapshot(save)) => {
                host.deliver(link, Ok(vec![save.to_bytes().into()]))
            }
            Output::Prepare(link, Cargo::Mods(_)) => host.deliver(link, Ok(Vec::new())),
            Output::Close(_) => {}
        }
    }
    sent
}

fn to_host(stage: u8, pieces: impl Iterator<Item = Vec<u8>>) {
    let mut host = new_host();
    if stage > 0 {
        say(&mut host, ToHost::Version(VERSION));
    }
    if stage > 1 {
        let digest = if stage == 2 { [0; 32] } else { GAME.digest().hash().into() };
        say(&mut host, ToHost::Hello(Hello { secret: SECRET, name: "".into(), digest, resume: None }));
        (0..2).for_each(|_| _ = advance(&mut host, Duration::ZERO));
    }
    if stage > 3 {
        say(&mut host, ToHost::Strayed { step: 1 });
    }
    for (count, piece) in (0..).zip(pieces) {
        host.receive(LINK, &piece);
        advance(&mut host, limits::HEARTBEAT * count);
    }
    host.closed(LINK);
    assert!(host.advance(Duration::MAX).unwrap(), "the game must go on once the peer has gone");
}

fn to_peer(stage: u8, pieces: impl Iterator<Item = Vec<u8>>) {
    let settings = JoinSettings {
        name: "".into(),
        secret: SECRET,
        engine: Engine::Interpreter,
        timeout: limits::TIMEOUT,
    };
    let mut joining = Joining::new(GAME.clone(), settings);
    if stage == 0 {
        _ = { pieces }.try_for_each(|piece| {
            joining.receive(&piece);
            joining.advance(Duration::ZERO).map(drop)
        });
        return;
    }
    let mut host = new_host();
    host.set_paused(true);
    host.receive(LINK, &joining.take_output());
    (0..2).for_each(|_| joining.receive(&advance(&mut host, Duration::ZERO)));
    let Ok(Some(Answer::Admitted(mut peer))) = joining.advance(Duration::ZERO) else {
        panic!("it was not admitted")
    };
    if stage > 1 {
        stray(&mut peer, &mut host, stage);
    }
    _ = { pieces }.try_for_each(|piece| {
        peer.receive(&piece)?;
        peer.advance(Duration::ZERO).map(drop)
    });
}

/// Brings a peer to where it has found a desync, or to the beginning of its walk.
fn stray(peer: &mut Peer, host: &mut Host, rounds: u8) {
    let schema = &GAME.content().schema;
    let luck = schema[schema.table("country").unwrap()].fields["luck"];
    peer.replica_mut().corrupt(|world| world.write(luck, 0, Operator::Add, Fixed::ONE));
    host.end();
    for _ in 1..rounds {
        host.receive(LINK, &peer.take_output());
        peer.receive(&advance(host, Duration::ZERO)).unwrap();
        peer.advance(Duration::ZERO).unwrap();
    }
    assert!(!peer.is_in_step());
}
