//! Measures lockstep over real QUIC on loopback, with each player on a thread of its own.
//!
//! `cargo run --release --example lockstep [latency | crowd | unlimited | idle]`, after `./dev build` for the
//! sample game's Wasm.

#![expect(clippy::float_arithmetic, reason = "these are measurements")]

#[path = "../../../tests/net/relay.rs"]
mod relay;

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use bsm::content::mods_in;
use bsm::{Checksum, Engine, Game, Loader, Simulation};
use bsm_net::{Event, HostOptions, HostSettings, Invite, JoinOptions, Session, Speed};
use relay::Relay;

const SIXTY: Speed = Speed::StepsPerSecond(NonZeroU32::new(60).unwrap());
const ROUND_TRIP: Duration = Duration::from_millis(150);

fn main() {
    let only = std::env::args().nth(1);
    let is_wanted = |part| only.as_deref().is_none_or(|it| it == part);
    if is_wanted("latency") {
        beside_one_player(SIXTY, 240, &[(1, Some(ROUND_TRIP))]);
    }
    if is_wanted("crowd") {
        beside_one_player(SIXTY, 180, &[(31, None)]);
    }
    if is_wanted("unlimited") {
        beside_one_player(Speed::Unlimited, 2_000, &[(1, None), (1, Some(ROUND_TRIP))]);
    }
    if is_wanted("idle") {
        idle_steps();
    }
}

fn load(game: &str, mods: Option<&str>) -> Game {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mods = mods.into_iter().flat_map(|folder| mods_in(&root.join(folder)).unwrap());
    Game::load(&Loader::new(root.join(game)).with_mods(mods))
        .unwrap_or_else(|report| panic!("{}", report.render(false)))
}

/// Each case is a number of joiners, and the round trip that is added for each.
fn beside_one_player(speed: Speed, steps: u32, cases: &[(u32, Option<Duration>)]) {
    let game = load("sample-game", Some("mods"));
    let rate = |joiners, round_trip| {
        play(game.start(1, Engine::default()).unwrap(), joiners, round_trip, speed, steps).rate
    };
    let alone = rate(0, None);
    println!("the sample game with its mods at {speed:?}, in steps a second at the slowest player");
    println!("  alone: {alone:.1}");
    for &(joiners, round_trip) in cases {
        let (rate, added) = (rate(joiners, round_trip), round_trip.unwrap_or_default());
        println!("  {} players, {added:?} round trip: {rate:.1} ({:.1}%)", joiners + 1, 100.0 * rate / alone);
    }
}

fn idle_steps() {
    println!("an idle step at 60 a second, in bytes of UDP payload both ways");
    let ledger = load("tests/net/ledger", None);
    for rows in [10, 10_000, 1_000_000] {
        let mut world = ledger.start(1, Engine::default()).unwrap().world().clone();
        let table = ledger.content().schema.table("field").unwrap();
        (0..rows).for_each(|_| _ = world.create(table).unwrap());
        let simulation = Simulation::new(ledger.clone(), world, Engine::default());
        println!(
            "  {rows} rows: {:.1}",
            play(simulation, 1, Some(Duration::ZERO), SIXTY, 120).bytes_per_step
        );
    }
}

struct Measured {
    rate: f64,
    bytes_per_step: f64,
    checksum: Checksum,
}

/// Gives the slowest player's figures. It panics unless all stay in step to the end.
fn play(
    simulation: Simulation,
    joiners: u32,
    round_trip: Option<Duration>,
    speed: Speed,
    steps: u32,
) -> Measured {
    let settings = HostSettings { players: 1 + joiners, steps: Some(steps), speed, ..Default::default() };
    let game = simulation.game().clone();
    let (host, invite) = Session::host(simulation, HostOptions { settings, ..Default::default() }).unwrap();
    let join = |invite: &Invite| Session::join(game.clone(), invite, JoinOptions::default()).unwrap();
    let joiner = || match round_trip.map(|time| Relay::new(&invite, time / 2)) {
        Some((relay, invite)) => measure(join(&invite), steps, || relay.bytes.load(Relaxed)),
        None => measure(join(&invite), steps, || 0),
    };
    thread::scope(|scope| {
        let joiners: Vec<_> = (0..joiners).map(|_| scope.spawn(joiner)).collect();
        let hosts = measure(host, steps, || 0);
        joiners.into_iter().map(|it| it.join().unwrap()).fold(hosts, |all, one| {
            assert_eq!(all.checksum, one.checksum);
            Measured { rate: all.rate.min(one.rate), ..one }
        })
    })
}

/// From the first step to the last.
fn measure(mut session: Session, steps: u32, bytes: impl Fn() -> usize) -> Measured {
    let mut marks = Vec::new();
    while !session.is_over() {
        for event in session.advance(Duration::MAX).unwrap() {
            match event {
                Event::Turn(turn) if turn.step == 1 || turn.step == steps => {
                    marks.push((Instant::now(), bytes()))
                }
                Event::Desync(_) | Event::Left { .. } | Event::Disconnected => panic!("{event:?}"),
                _ => {}
            }
        }
    }
    let (first, last, between) = (marks[0], marks[1], f64::from(steps - 1));
    let (time, bytes) = (last.0 - first.0, last.1 - first.1);
    let checksum = session.leave().unwrap().world().checksum();
    Measured { rate: between / time.as_secs_f64(), bytes_per_step: bytes as f64 / between, checksum }
}
