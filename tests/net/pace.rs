//! When steps are taken, and whose orders are in them.

use std::num::NonZeroU32;

use bsm::{Engine, Order, PlayerId, Refusal};
use bsm_net::limits::{MAX_LEAD, MAX_WAITING_ORDERS};
use bsm_net::{Dismissal, Event, HostSettings, Presence, Speed};
use itertools::Itertools;

use super::pretend::{Pretend, State, turns};
use super::{add, ask, country, ledger, order};

fn at_speed(rate: u32, players: u32) -> Pretend {
    let speed = NonZeroU32::new(rate).map_or(Speed::Unlimited, Speed::StepsPerSecond);
    Pretend::new(HostSettings { players, speed, ..Default::default() })
}

fn steps_in(net: &mut Pretend, time: u64) -> u32 {
    let before = net.step();
    net.run_for(time);
    net.step() - before
}

fn outcomes(events: &[Event]) -> Vec<Result<(), Refusal>> {
    let all = events.iter().filter_map(|it| {
        if let Event::Outcome(ticket, outcome) = *it { Some((ticket, outcome)) } else { None }
    });
    all.sorted_by_key(|it| it.0).map(|it| it.1).collect()
}

#[test]
fn the_round_trip_does_not_bound_the_speed() {
    let mut net = at_speed(60, 2);
    net.delay = (75, 75);
    assert_eq!(steps_in(&mut net, 1_000), 0);
    net.admit();
    net.run_for(500);
    assert!((599..=601).contains(&steps_in(&mut net, 10_000)));
    net.finish();
}

#[test]
fn the_game_waits_for_a_slow_peer() {
    let mut net = at_speed(0, 2);
    let slow = net.admit();
    net.members[slow].step_time = 100;
    net.run_for(20_000);
    assert!(net.step() - net.replica(slow).step() <= MAX_LEAD);
    assert!((99..=101).contains(&steps_in(&mut net, 10_000)));
    net.finish();
}

#[test]
fn anyone_pauses_until_another_goes_on_or_they_leave() {
    let mut net = at_speed(50, 3);
    let [first, second] = [net.admit(), net.admit()];
    net.peer(first).unwrap().set_paused(true);
    net.run_for(100);
    assert_eq!(steps_in(&mut net, 60_000), 0);
    assert_eq!(net.replica(second).status().paused_by, Some(PlayerId(2)));
    net.peer(second).unwrap().set_paused(false);
    assert!((45..=51).contains(&steps_in(&mut net, 1_000)));
    net.peer(first).unwrap().set_paused(true);
    net.run_for(100);
    net.peer(first).unwrap().leave();
    assert!(steps_in(&mut net, 1_000) > 0);
}

#[test]
fn a_late_joiner_catches_up_while_the_others_play_on() {
    let mut net = at_speed(0, 1);
    net.packing_time = 5_000;
    let late = net.join();
    net.members[late].step_time = 5;
    assert_eq!(steps_in(&mut net, 5_000), 1_000);
    // It is no faster than the host, which so must slow down for it, but never stops.
    assert!((0..8).all(|_| steps_in(&mut net, 1_000) >= 90));
    net.run_for(4_000);
    assert!(net.step() - net.replica(late).step() <= MAX_LEAD);
    net.finish();
}

#[test]
fn orders_for_a_step_come_in_that_step_as_they_would_alone() {
    let mut net = Pretend::new(HostSettings { players: 2, steps: Some(600), ..Default::default() });
    net.delay = (50, 200);
    let member = net.admit();
    let mut alone = ledger().start(1, Engine::default()).unwrap();
    for step in 1..=600 {
        // More than may be sent at once, and in all more than may wait.
        let count = if step % 200 == 1 { 1_500 } else { 3 };
        let mut orders = vec![add(1, step.into()); count];
        if step == 1 {
            orders.push(Order::Control(PlayerId(2), Some(country(1))));
        }
        orders.iter().for_each(|order| _ = net.replica(member).send_at(step, order).unwrap());
        alone.step(&orders).unwrap();
    }
    net.run_until("it is over", |it| it.host.is_over());
    assert_eq!(net.replica(member).simulation().world().checksum(), alone.world().checksum());
}

#[test]
fn more_orders_than_fit_in_a_step_come_in_the_next() {
    let mut net = at_speed(10, 2);
    let (member, count) = (net.admit(), 3 * MAX_WAITING_ORDERS);
    net.replica(member).control(Some(country(1))).unwrap();
    let order = add(1, 1);
    (0..count).for_each(|_| _ = net.replica(member).send_at(5, &order).unwrap());
    net.run_for(10_000);
    assert_eq!(ask(net.replica(member).simulation(), "country:c1.total"), count.to_string());
}

#[test]
fn a_player_commands_only_their_own_row() {
    let mut net = at_speed(10, 2);
    net.host.replica_mut().control(Some(country(0))).unwrap();
    let member = net.admit();
    net.run_for(500);
    let orders = [
        (Order::Control(PlayerId(2), Some(country(0))), Err(Refusal::Taken)),
        (Order::Control(PlayerId(1), None), Err(Refusal::NotYours)),
        (Order::Control(PlayerId(2), Some(country(1))), Ok(())),
        (add(0, 1), Err(Refusal::NotYours)),
        (add(1, 2), Ok(())),
        (add(2, 4), Err(Refusal::NotYours)),
        (order("by = c0 option = decline"), Err(Refusal::NotYours)),
        (order("name = ring"), Ok(())),
    ];
    orders.iter().for_each(|(order, _)| _ = net.replica(member).send(order).unwrap());
    net.host.replica_mut().send(&add(1, 8)).unwrap();
    net.run_for(500);
    assert_eq!(outcomes(&net.members[member].events), orders.map(|it| it.1));
    assert_eq!(outcomes(&net.events), [Ok(()), Err(Refusal::NotYours)]);
    assert_eq!(ask(net.host.replica().simulation(), "sum_country = { value = total }"), "2");
}

#[test]
fn the_ai_answers_for_one_who_went_silent_and_they_can_come_back() {
    let mut net = at_speed(50, 2);
    let gone = net.admit();
    net.replica(gone).control(Some(country(1))).unwrap();
    net.run_until("an offer waits for them", |it| it.replica(gone).step() > 33);
    let offers_taken = |net: &Pretend, row| {
        ask(
            net.host.replica().simulation(),
            &format!("value = country:c{row}.luck divide = 1000 floor = yes"),
        )
    };
    assert_eq!([offers_taken(&net, 0), offers_taken(&net, 1)], ["1", "0"]);

    net.cut(gone, None, None);
    net.members[gone].state = State::Killed;
    net.run_for(5_000);
    assert_eq!(net.host.replica().status().players[1].presence, Presence::HoldingUp);
    net.run_for(7_000);
    assert!(net.events.iter().any(|it| matches!(it, Event::Left { why: Dismissal::Silent, .. })));
    assert!(net.step() > 150 && offers_taken(&net, 0) == offers_taken(&net, 1));

    let back = net.admit();
    net.replica(back).control(Some(country(1))).unwrap();
    net.run_for(500);
    assert_eq!(outcomes(&net.members[back].events), [Ok(())]);
    net.finish();
}

#[test]
fn one_who_died_asking_for_a_row_does_not_keep_it_from_their_return() {
    let mut net = at_speed(50, 1);
    net.host.set_paused(true);
    let [dead, back] = [net.admit(), net.admit()];
    net.replica(dead).control(Some(country(1))).unwrap();
    net.run_for(100);
    net.cut(dead, None, None);
    net.members[dead].state = State::Killed;
    net.replica(back).control(Some(country(1))).unwrap();
    net.run_for(100);
    net.host.set_paused(false);
    net.run_for(12_000);
    assert_eq!(outcomes(&net.members[back].events), [Ok(())]);
}

#[test]
fn the_players_of_a_save_take_their_rows_anew() {
    let mut saved = ledger().start(1, Engine::default()).unwrap();
    saved.step(&[1, 2, 3].map(|id| Order::Control(PlayerId(id), Some(country(id as usize))))).unwrap();
    let mut net = Pretend::of(saved, HostSettings { players: 2, steps: Some(5), ..Default::default() }, 0);
    let member = net.admit();
    net.replica(member).control(Some(country(3))).unwrap();
    net.run_until("it is over", |it| it.host.is_over());
    let players =
        net.replica(member).simulation().world().players().map(|(id, _, row)| (id.0, row)).collect_vec();
    assert_eq!(players, [(1, 1), (2, 3)]);
    assert_eq!(turns(&net.events).map(|it| it.step).collect_vec(), [2, 3, 4, 5, 6]);
}
