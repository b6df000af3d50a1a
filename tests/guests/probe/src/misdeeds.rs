//! Breaks one rule each. Every one first makes a write, which must not last.

use std::hint::black_box;
use std::sync::atomic::{AtomicI32, Ordering};

use bsm_guest::wit::types::{Span, Value};
use bsm_guest::wit::{fields, scripts};

use crate::game::*;
use crate::thing;

const FIRST_ROW: &[Span] = &[Span { first: 0, count: 1 }];

macro_rules! misdeeds {
    ($($name:ident => $deed:expr;)*) => {$(
        pub fn $name(_: Global) {
            GLOBAL.set_result(1);
            let _ = $deed;
        }
    )*};
}

misdeeds! {
    loop_forever => while black_box(true) {};
    recurse => deeper(0);
    hoard_memory => std::iter::repeat_with(|| black_box(Vec::<u8>::with_capacity(1 << 20))).take(999).collect::<Vec<_>>();
    panic_halfway => change_everything_and_panic();
    flood_log => while black_box(true) { bsm_guest::log("all work and no play ".repeat(10)) };
    use_missing_row => Thing::from_slot(99).set_amount(1);
    link_to_missing_row => thing("a").set_parent(Thing::from_slot(99));
    pass_too_few_values => Thing::all().set_amount(&[Fixed::ONE]);
    write_impossible_date => thing("a").set_since(Date(-1));
    use_bad_handle => fields::read_numbers(77, FIRST_ROW);
    read_as_wrong_type => fields::read_links(fields::open("global.result"), FIRST_ROW);
    pass_wrong_argument => {
        let scaled = scripts::open(scripts::Kind::Formula, "thing.scaled");
        scripts::evaluate(scaled, FIRST_ROW, &[Value::Row(0), Value::Empty])
    };
    read_undeclared => Thing::from_slot(0).secret();
    write_undeclared => thing("a").set_secret(1);
    create_undeclared => Thing::create();
    call_undeclared => thing("a").is_big();
}

fn deeper(depth: u64) -> u64 {
    static NEXT: fn(u64) -> u64 = deeper;
    black_box(&NEXT)(depth + 1).rotate_left(depth as u32)
}

fn change_everything_and_panic() {
    let (a, b) = (thing("a"), thing("b"));
    a.set_label("changed");
    a.give(1);
    a.trigger_gift(Fixed::ONE, 30_u32);
    a.raise_on_gift(b, None);
    Thing::create().set_parent(a);
    b.destroy();
    panic!("out of {}", "cheese");
}

/// No misdeed, since it cannot work.
pub fn count_in_static(_: Global) {
    static CALLS: AtomicI32 = AtomicI32::new(0);
    GLOBAL.set_result(GLOBAL.result() + Fixed::from(CALLS.fetch_add(1, Ordering::Relaxed) + 1));
}
