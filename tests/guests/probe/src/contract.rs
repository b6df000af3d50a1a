//! Uses every function of the contract rightly. What it reads it checks here; tests/ checks what it writes.

use bsm_guest::{Calendar, now};

use crate::game::*;
use crate::thing;

pub fn copy_fields(_: Global) {
    let (from, to) = (thing("a"), thing("b"));
    to.set_amount(from.amount() * fixed!(1000));
    to.set_pieces(from.pieces() - 1);
    to.set_ready(!from.ready());
    to.set_since(Date(from.since().0 + 1));
    to.set_label(from.label() + "ş");
    to.set_heading(from.heading());
    to.set_parent(from.parent());
    from.set_parent(None);
}

pub fn change_collections(_: Global) {
    let (a, b) = (thing("a"), thing("b"));
    let [wood, stone] = ["wood", "stone"].map(|key| Kind::find(key).unwrap());
    assert_eq!(Kind::all().keys(), ["wood", "stone"]);
    assert_eq!(Kind::all().mass(), [fixed!(1.5), fixed!(4)]);
    assert!(wood.like().iter().eq([stone]));
    assert!(a.child().iter().eq([b]) && b.child().is_empty());

    assert!(a.tag().iter().eq([wood]));
    a.remove_tag(wood);
    Thing::all().add_tag(&[stone, wood]);

    assert!(Thing::all().tag().iter().eq([[stone], [wood]]));
    assert!(Thing::all().child().iter().eq([&[b][..], &[]]));

    assert_eq!(Thing::all().stock(stone), [fixed!(7), fixed!(0)]);
    assert!(a.stock_keys().iter().eq([stone]));
    a.clear_stock();
    Thing::all().set_stock(wood, &[fixed!(1), fixed!(2)]);
    a.set_opinion(b, a.opinion(b) + 1);
}

pub fn change_rows(_: Global) {
    let (a, b) = (thing("a"), thing("b"));
    a.destroy();
    b.retire();
    assert!(b.is_retired() && Thing::find("a").is_none() && Thing::all().is_empty());

    // The first takes the slot that was freed, and the rest run over several of the host's chunks.
    let made = Thing::create_many(5_000);
    assert!(made.iter().map(Thing::slot).eq([0].into_iter().chain(2..=5_000)));
    assert_eq!((Thing::all().len(), Thing::all_with_retired().len()), (5_000, 5_001));
    for rows in made.chunks() {
        rows.set_pieces(&rows.iter().map(|row| row.slot().into()).collect::<Vec<_>>());
    }
    let scattered: Rows<Thing> = [4_000, 1_023, 1_024, 7, 7].map(Thing::from_slot).into_iter().collect();
    assert_eq!(scattered.pieces(), [4_000, 1_023, 1_024, 7, 7]);

    let rows = Row_::create_many(2);
    assert_eq!((rows.len(), rows.len_()), (2, vec![0, 0]));
}

pub fn call_scripts(_: Global) {
    let (a, b, stone) = (thing("a"), thing("b"), Kind::find("stone"));
    let (all, backwards) = (Thing::all(), Rows::from_iter([b, a, b]));
    assert_eq!(all.is_big(), [false, true]);
    assert_eq!(backwards.is_big(), [true, false, true]);
    assert_eq!(all.scaled(2, stone), [fixed!(14), fixed!(104)]);
    assert_eq!(backwards.scaled(1, None), [fixed!(50), fixed!(5), fixed!(50)]);
    GLOBAL.set_result(a.might());
    all.give(1);
    backwards.give(10);
    a.trigger_gift(fixed!(2.5), 3);
    b.raise_on_gift(a, fixed!(9));
}

pub fn on_gift(receiver: Thing, giver: Option<Thing>, worth: Option<Fixed>) {
    receiver.set_parent(giver);
    receiver.set_amount(worth.unwrap_or(fixed!(-1)));
}

pub fn rename(renamed: Thing, to: String, under: Option<Thing>, pieces: i64) {
    renamed.set_label(to);
    renamed.set_parent(under);
    renamed.set_pieces(pieces);
}

pub fn read_context(_: Global) {
    let time = now();
    assert_eq!((time.calendar, time.start), (Calendar::Gregorian, time.calendar.parse("1500.2.28").unwrap()));
    assert_eq!((time.date.0 - time.start.0, time.date.0 - time.previous.0), (time.step as i32, 1));

    let (all, draws) = (Thing::all(), Thing::all().draws(0));
    assert_eq!(draws, [thing("a").draw(0), thing("b").draw(0)]);
    assert!(draws[0] != draws[1] && draws != all.draws(1));
    let within = |draw: Draw| draw.between(fixed!(0), fixed!(100), fixed!(0.00001));
    all.set_amount(&draws.into_iter().map(within).collect::<Vec<_>>());
}
